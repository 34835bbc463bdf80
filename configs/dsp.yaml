# An 8-lane machine whose loads, multiplies and divisions take several cycles.
name: dsp
extends: toy
lanes: 8
scratch: 2048
engines:
  load: { slots: 2 }
timing:
  load:  { latency: 4 }
  vload: { latency: 4 }
  mul:   { latency: 3 }
  vmul:  { latency: 3 }
  madd:  { latency: 3 }
  vmadd: { latency: 3 }
  # The divider is not pipelined: it keeps its slot until it is done.
  div:   { latency: 8, hold: 8 }
  vdiv:  { latency: 8, hold: 8 }
  rem:   { latency: 8, hold: 8 }
  vrem:  { latency: 8, hold: 8 }

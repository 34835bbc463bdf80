version: 1
name: frozen2
lanes: 2
scratch: 64
issue: 3
delay_slots: 1
resources: { port: 2, bus: 1 }
operations:
  avg: "(x + y) >> 1"
engines:
  L: { slots: 1, ops: [scalar, signed, wide, bits, select, const, madd, avg] }
  S: { slots: 1, ops: [scalar, branch] }
  V: { slots: 1, ops: [vector, vsigned, vwide, vbits, vselect, splat, shuffle, vsum, vavg] }
  F: { slots: 1, ops: [float, vfloat] }
  D: { slots: 2, ops: [load, vload, store, vstore, bytes] }
timing:
  mul: { latency: 3, uses: { port: [2, 2] } }
  load: { latency: 2, uses: { port: [1], bus: [0] } }
  float: 2
aliases: { "ld*": load, input: none, default: add }

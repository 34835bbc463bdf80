# The wide 8-lane machine of Anthropic's public performance challenge.
name: takehome
lanes: 8
scratch: 1536
immediates: false
address_offsets: false
engines:
  alu:
    slots: 12
    ops: [add, sub, mul, div, cdiv, rem, and, or, xor, shl, shr, lt, eq]
  valu:
    slots: 6
    ops: [vadd, vsub, vmul, vdiv, vcdiv, vrem, vand, vor, vxor, vshl, vshr, vlt, veq, vmadd, splat]
  load:
    slots: 2
    ops: [const, load, load_offset, vload]
  store:
    slots: 2
    ops: [store, vstore]
  flow:
    slots: 1
    ops: [select, vselect, add_imm, coreid, trace_write, pause, branch]

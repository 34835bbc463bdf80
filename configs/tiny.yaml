# A cut-down machine for the puzzles: eight words, two slots, and a slow multiplier.
name: tiny
lanes: 1
scratch: 8
engines:
  alu: { slots: 1, ops: [add, sub, mul, and, or, xor, shl, shr, lt, const] }
  mem: { slots: 1, ops: [load, store, branch] }
timing:
  load: { latency: 2 }
  mul:  { latency: 3 }

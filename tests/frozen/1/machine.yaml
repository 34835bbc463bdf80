version: 1
name: frozen
extends: toy
lanes: 2
scratch: 96
immediates: true
address_offsets: true
engines:
  alu: 2
  load: { slots: 2, cost: 4 }
  mul: { slots: 1, ops: [mul, vmul, gather] }
timing:
  vector: 2
  mul: { latency: 3, hold: 2 }
aliases: { LOD: load }
memory: { banks: 2, sectors_per_cycle: 1, sector_words: 4 }
cost: { slot: 1, lane: 0.5, scratch_word: 0.25 }

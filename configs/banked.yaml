# An 8-lane machine with a gather and a scatter, whose memory stalls on bank conflicts.
name: banked
lanes: 8
scratch: 2048
engines:
  alu:  4
  valu: 2
  # One access a cycle, so a conflict is always between the lanes of one request.
  mem:  { slots: 1, ops: [load, vload, gather, store, vstore, scatter] }
memory:
  banks: 8   # word w lies in bank w % 8, and a bank serves one word in a cycle

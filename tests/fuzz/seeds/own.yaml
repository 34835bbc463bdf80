extends: toy
operations:
  rot: "(x << y) | (x >> (32 - y))"
  mac: "int(x) < 0 ? fadd(y, z) : x * y + sra(z, 1)"
engines:
  extra: { slots: 1, ops: [rot, vrot, mac, mul] }
issue: 3
delay_slots: 1
timing: { mac: 2 }
aliases: { LOD: load, "mul*": mul, out: none, default: add }

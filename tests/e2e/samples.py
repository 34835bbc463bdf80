"""Small inputs of each kind, for the tests of the commands and their views."""

SUMS = """\
param n = 4, k = 3;
in x[n];
out y[n];
kernel {
    for i in 0..n {
        let word = x[i];
        y[i] = word * k + 1;
    }
}
model { load = n; }
"""

LOOP = """\
param n = 12;
in x[n];
out total;
kernel {
    let sum = 0;
    loop i in 0..n { sum = sum * 3 + x[i]; }
    total = sum;
}
"""

MASKED = """\
in x[4];
out y[4];
setup { for i in 0..4 { x[i] = i; } }
kernel {
    let v = vload(x, 0);
    if v == 0 {
        v = v * 5 + 2;
    }
    vstore(y, 0, v);
}
"""

GRAPH = """\
digraph {
    slots="alu=1,mem=1"
    a [engine=mem latency=2] b [engine=mem latency=2]
    slow [engine=alu latency=6 hold=3] sum [engine=alu] keep [engine=mem]
    a -> slow -> sum -> keep
    b -> sum
}
"""

LOOP_GRAPH = """\
digraph {
    slots="alu=1,mem=1" loop=true
    read [engine=mem latency=3] mix [engine=alu latency=2] write [engine=mem]
    read -> mix -> write
    mix -> mix [distance=1]
}
"""

PROGRAM = [{"load": [["const", 0, 5], ["const", 1, 0]]}, {"alu": [["+", 2, 0, 0]]},
           {"store": [["store", 1, 2]]}]

PRICED = """\
extends: toy
name: priced
cost: { slot: 1, lane: 0.5 }
engines:
  load: { cost: 4 }
"""

FILES = {"sums.vk": SUMS, "loop.vk": LOOP, "masked.vk": MASKED, "graph.dot": GRAPH,
         "ring.dot": LOOP_GRAPH, "program.json": PROGRAM, "memory.json": [0],
         "priced.yaml": PRICED}


def write_samples(test):
    for name, content in FILES.items():
        test.write(name, content)


def hard_graph():
    """A graph that the schedulers cannot settle soon, for tests that interrupt them."""
    state, lines = 1, ['digraph { slots="a=2,b=2,c=1"']
    for node in range(1200):
        state = (state * 1103515245 + 12345) % 2**31
        latency = 1 + (state >> 12) % 7
        lines.append(f"n{node} [engine={'aabbc'[(state >> 8) % 5]} latency={latency} "
                     f"hold={1 + (state >> 18) % latency}]")
        lines += [f"n{node - 1 - (state >> shift) % min(node, 48)} -> n{node}"
                  for shift in (5, 21) if node]
    return "\n".join(lines) + "}"

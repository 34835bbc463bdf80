"""Raw programs: running, writing, checking and repeating them."""
import json

from harness import ROOT, VliwTest

HERE = ROOT / "tests/e2e"
SCRATCH = 1536

# Divides 100 by memory[1] & memory[0], which is a header.
DIVIDER = """.memory 3
$0 = load [0]
$1 = load [1]
$1 = and $1, $0
$1 = div 100, $1
store [2], $1
"""


def patched(words, changes):
    return [changes.get(str(i), word) for i, word in enumerate(words)]


def overhead(run):
    return {name: engine["overhead_ops"] for name, engine in run["engines"].items()}


class Takehome(VliwTest):
    def test_corners_match_the_machines_own_simulator(self):
        for case in json.loads((HERE / "takehome-corners.json").read_text()):
            with self.subTest(case["name"]):
                scratch, want = patched([0] * SCRATCH, case["scratch"]), case["expect"]
                args = ["run", self.write("p.json", case["program"]), "--print", "memory,scratch",
                        "--in", "memory=" + self.write("m.json", case["memory"]),
                        "--in", "scratch=" + self.write("s.json", scratch)]
                if "fault" in want:
                    self.refused(*args, status=1, saying="bundle")
                    continue
                got = self.json(*args)
                self.assertEqual(got["cycles"], want["cycles"])
                self.assertEqual(got["buffers"], {"memory": patched(case["memory"], want["memory"]),
                                                  "scratch": patched(scratch, want["scratch"])})

    def test_names_appear_in_faults(self):
        self.write("p.json", [{"alu": [["//", 0, 1, 2]]}])
        self.write("names.json", {"2": ["divisor", 1]})
        self.refused("run", "p.json", "--names", "names.json", status=1, saying="divisor = 0")


class Written(VliwTest):
    def test_what_schedule_writes_runs_again(self):
        self.write("odd.yaml", "{extends: dsp, name: \"it's odd\", lanes: 3}")
        self.write("k.vk", """in x[12]; resident r; out y[12];
            setup { sort(x); }
            kernel { loop i in 0..12 { y[i] = x[i] * 3 + 1; } r = r + x[0]; }""")
        for out, *flags in (["p.vasm"], ["p.vasm", "-m", "odd.yaml"], ["p.json", "-m", "takehome"],
                            ["p.vasm", "--set", "timing.load.latency=5"]):
            with self.subTest(flags):
                want = self.json("schedule", "k.vk", *flags, "-o", out, "--print", "y,r")
                got = self.json("run", out, "--print", "y,r")
                for key in "machine", "cycles", "buffers", "memory_words":
                    self.assertEqual(got[key], want[key])
                if out == "p.vasm":
                    self.assertEqual(overhead(got), overhead(want))
                self.write("x.txt", "5 6")
                mine = self.json("run", out, "--in", "x=x.txt", "--print", "y")
                self.assertEqual(mine["buffers"]["y"][:2], [16, 19])

    def test_a_pipelined_loop_keeps_its_latencies(self):
        self.write("k.vk", "inout y[64]; kernel { loop i in 0..64 { y[i] = y[i] * y[i] * 5; } }")
        self.vliw("schedule", "k.vk", "-m", "dsp", "-o", "p.vasm")
        self.assertEqual(self.vliw("run", "p.vasm").stderr, "")
        self.refused("run", "p.vasm", "--set", "timing.mul.latency=1", status=1, saying="relies on")

    def test_another_lane_count_is_refused(self):
        self.write("p.vasm", ".lanes 4\n$0 = splat 1")
        self.refused("run", "p.vasm", "-m", "dsp", status=1, saying="needs 4 lanes")


class Check(VliwTest):
    def test_every_reason_is_given(self):
        self.write("p.json", [{"alu": [[">", 0, 1, 2]], "flow": [["halt"], ["pause"]]},
                              {"load": [["const", SCRATCH, 1]]}])
        done = self.vliw("check", "p.json", "--json", status=1)
        verdict = json.loads(done.stdout)
        self.assertFalse(verdict["valid"])
        self.assertEqual(len(verdict["problems"]), 3)
        for reason in "no operation '>'", "too many operations", "outside scratch":
            self.assertIn(reason, done.stderr)

    def test_warnings_leave_a_program_valid(self):
        self.write("p.vasm", ".machine dsp\n$0 = mul 2, 3 | $1 = const 1 | $1 = const 2\n"
                             "$2 = add $0, 1")
        self.assertIn("valid on dsp, with 2 warnings", self.vliw("check", "p.vasm").stdout)

    def test_kernels_graphs_and_empty_programs(self):
        self.assertTrue(self.json("check", "expression")["checked"])
        self.write("g.dot", "digraph { a [label=add] }")
        self.assertTrue(self.json("check", "g.dot")["valid"])
        for name, text in ("e.vasm", ""), ("c.vasm", "# nothing\n"), ("e.json", "[]"):
            self.assertEqual(self.json("check", self.write(name, text))["instructions"], 0)
            self.assertEqual(self.json("run", name)["cycles"], 0)
            self.assertEqual(self.json("trace", name)["steps"], [])
            self.assertIn("ended after 0 cycles", self.vliw("debug", name, input="step\n").stdout)

    def test_the_puzzles_targets_can_be_met(self):
        for name, cycles, instructions in (("poly_fast", 12, 13), ("bits_fast", 17, 14),
                                           ("bits_short", 67, 6), ("dot_short", 56, 8)):
            got = self.json("check", HERE / f"solutions/{name}.vasm",
                            "--against", "puzzle-" + name.split("_")[0])
            self.assertTrue(got["checked"])
            self.assertEqual((got["cycles"], got["instructions"]), (cycles, instructions))

    def test_a_wrong_solution_gets_no_score(self):
        right = (HERE / "solutions/bits_fast.vasm").read_text()
        self.write("wrong.vasm", right.replace("0x55555555", "0x15555555"))
        done = self.vliw("check", "wrong.vasm", "--against", "puzzle-bits", status=1)
        self.assertIn("wrong result: y[0]", done.stderr)
        self.assertNotIn("cycles", done.stdout)
        done = self.vliw("check", "wrong.vasm", "--against", "puzzle-dot", status=1)
        self.assertIn("buffer 'a' of 16 words", done.stderr)

    def test_a_program_without_buffers_uses_the_kernels_layout(self):
        self.write("k.vk", "param k = 1; in x; out y; kernel { y = x + k; }")
        self.write("p.vasm", "$0 = load [0]\n$0 = add $0, 7\nstore [1], $0")
        score = self.json("check", "p.vasm", "--against", "k.vk", "-p", "k=7")
        self.assertEqual(score["cycles"], 3)
        self.vliw("check", "p.vasm", "--against", "k.vk", status=1)


class Repeat(VliwTest):
    def test_a_kernel_that_is_wrong_for_some_inputs(self):
        self.assertEqual(self.json("run", "expression", "--repeat", 50)["repeat"]["runs"], 50)
        self.write("k.vk", "in x; out y; kernel { y = x % 64 == 0; } reference { y = 0; }")
        self.vliw("run", "k.vk")
        one, two = (self.vliw("run", "k.vk", "--repeat", 2000, "-j", jobs, status=1)
                    for jobs in (1, 4))
        self.assertEqual((one.stdout, one.stderr), ("", two.stderr))
        seed = one.stderr.split("--seed ")[1].split()[0]
        self.vliw("run", "k.vk", "--seed", seed, status=1)

    def test_a_raw_program_keeps_its_header(self):
        self.write("p.vasm", DIVIDER)
        args = "run", "p.vasm", "--repeat", 200, "--in"
        self.write("wide.txt", "-1 1 0")
        self.write("narrow.txt", "7 1 0")
        self.refused(*args, "memory=wide.txt", status=2, saying="--randomize A..B")
        self.refused(*args, "memory=wide.txt", "--randomize", "1..3", status=2, saying="3 words")
        run = self.json(*args, "memory=wide.txt", "--randomize", "1..")
        self.assertFalse(run["repeat"]["checked"])
        self.refused(*args, "memory=narrow.txt", "--randomize", "1", status=1, saying="by zero")

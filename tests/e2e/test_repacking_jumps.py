"""--repack across jumps and round loops, as a user meets it."""
from harness import VliwTest

RECORDS = 48
HEAD = f".in x[{RECORDS}], flag, n\n.out y[{RECORDS}], s\n.word a, c, i, m, go\n"
DATA = {"x": [7 * i % 11 for i in range(RECORDS)], "flag": [0], "n": [RECORDS]}


def records(between):
    """Independent chains of ten operations, with some lines between each two."""
    chain = "a = xor a, 5\na = add a, 3\n" * 4
    return HEAD + "go = load [flag]\nm = const 1\n" + "".join(
        f"a = load [x + {i}]\n{chain}store [y + {i}], a\n" + between.replace("#", str(i))
        for i in range(RECORDS)) + "end:\n"


ROUND = "a = load [x + i]\nW a = mul a, 3\nW "
NEXT = "store [y + i], a\ni = add i, 1\n"
LOOPS = {
    "counted": "top: " + ROUND + NEXT + "c = lt i, m\ncond_jump c, top\nJ ",
    "tested at the top": "top: c = eq i, m\ncond_jump c, end\nJ " + ROUND + NEXT + "jump top\nJ ",
    "with a branch": "top: " + ROUND + "c = lt a, 20\ncond_jump c, on\nJ a = const 20\non: " +
                     NEXT + "c = lt i, m\ncond_jump c, top\nJ ",
}


def loop(body, machine, latency, delay):
    """In `body`, W waits for a result and J for a jump."""
    text = (f".machine {machine}\n.set delay_slots={delay}\n{HEAD}m = load [n]\ni = const 0\n"
            f"W {body}end: store [s], i\n")
    return text.replace("W ", "nop\n" * (latency - 1)).replace("J ", "nop\n" * delay)


class AcrossJumps(VliwTest):
    def inputs(self, **changed):
        return [word for name, words in {**DATA, **changed}.items()
                for word in ("--in", f"{name}=" + self.write(name + ".json", words))]

    def repack(self, text, *flags):
        return self.json("schedule", self.write("p.vasm", text), *self.inputs(), "--repack",
                         "--effort", 1, "-o", "packed.vasm", *flags)

    def extra_cycles(self, **changed):
        """What the re-pack takes beyond the original, on an input where both give the same."""
        old, new = (self.json("run", name, *self.inputs(**changed), "--print", "memory")
                    for name in ("p.vasm", "packed.vasm"))
        self.assertEqual(new["buffers"], old["buffers"])
        return new["cycles"] - old["cycles"]

    def test_work_crosses_each_kind_of_jump(self):
        for between in ["jump on#\nstore [s], a\non#:\n", "cond_jump go, on#\non#:\n",
                        "cond_jump go, end\n", "cond_jump go, on#\nstore [s], a\non#:\n",
                        "cond_jump m, on#\nstore [s], a\non#:\n",
                        "c = lt a, 9\ncond_jump c, on#\na = add a, a\non#: store [s], a\n"]:
            with self.subTest(between):
                run = self.repack(records(between))
                self.assertLess(run["cycles"], 1.15 * run["lower_bound"] + 10)
                self.assertLessEqual(self.extra_cycles(flag=[1], x=DATA["x"][::-1]), 0)

    def test_fixed_pointers_outlast_a_trusted_block(self):
        text = (".memory 100\n.word p, q, r, s, a, n\n.data [0] = 10, 30, 50, 70\n"
                "p = load [0]\nq = load [1]\nr = load [2]\ns = load [3]\nn = const 3\n"
                "a = load [r]\na = mul a, a\na = mul a, a\nstore [s], a\n"
                "a = load [r + 1]\n" +
                "a = add a, 1\n" * 6 + "store [s + 1], a\n"
                "top: a = load [p]\na = add a, 1\nstore [q], a\n"
                "a = load [p + 1]\na = add a, 1\nstore [q + 1], a\n"
                "n = sub n, 1\ncond_jump n, top\n")
        run = self.json("run", self.write("p.vasm", text), "--repack", "--trust-addresses",
                        "--fixed", "0..1", "--region", "50..99")
        self.assertTrue(run["repack"]["trusted_addresses"])

    def test_loops_are_pipelined_for_any_trip_count(self):
        for name, body in LOOPS.items():
            for machine in ("toy", 1, 0), ("dsp", 4, 0), ("c62x", 5, 5):
                with self.subTest(name, machine=machine):
                    run = self.repack(loop(body, *machine))
                    self.assertEqual((run["repack"]["pipelined_loops"],
                                      run["repack"]["short_loop_cost"]), (1, 0))
                    self.assertLess(run["cycles"], 2 * RECORDS + 40)
                    for rounds in 1, 2, 3, 8:
                        self.assertLessEqual(self.extra_cycles(n=[rounds]), 0)

    def test_a_table_below_a_walking_pointer_is_not_in_its_way(self):
        body = LOOPS["counted"].replace("a = mul a, 3", "a = and a, 15\na = load [x + a]")
        self.assertLess(self.repack(loop(body, "dsp", 4, 0))["cycles"], 2 * RECORDS + 40)

    def test_a_load_may_be_in_flight_as_a_loop_starts(self):
        text = loop(LOOPS["counted"], "dsp", 4, 0).replace("const 0\nnop\nnop\nnop\n", "const 0\n")
        report = self.repack(text)["repack"]
        self.assertEqual((report["pipelined_loops"], report["rigid_bundles"]), (1, 0))
        self.assertLessEqual(self.extra_cycles(n=[1]), 0)
        seen = self.repack(text.replace("top: a = load [x + i]", "top: a = load [x + m]"))
        self.assertGreater(seen["repack"]["rigid_bundles"], 0)

    def test_what_a_short_run_may_lose_is_told(self):
        text = loop("m = sub m, 1\ntop: a = load [x + i] | c = lt i, m\nW a = mul a, 3\nnop\nnop\n"
                    "store [y + i], a | i = add i, 1 | cond_jump c, top\n", "dsp", 4, 0)
        report = self.repack(text)["repack"]
        self.assertEqual(report["pipelined_loops"], 1)
        self.assertGreater(report["short_loop_cost"], 0)
        self.assertLessEqual(self.extra_cycles(n=[1]), report["short_loop_cost"])
        said = self.vliw("schedule", "p.vasm", *self.inputs(), "--repack").stdout
        self.assertIn("--no-pipeline rules that out", " ".join(said.split()))
        self.assertEqual(self.repack(text, "--no-pipeline")["repack"]["pipelined_loops"], 0)
        self.assertLessEqual(self.extra_cycles(n=[1]), 0)

    def test_no_bound_counts_a_jump_that_can_go(self):
        for jumps in [["jump", i + 1] for i in range(20)], [["cond_jump_rel", 1, 0]] * 20:
            program = [{"flow": [jump]} for jump in jumps] + [{"store": [["store", 0, 1]]}]
            args = "run", self.write("p.json", program), "--in", "memory=" + self.write("m", [0])
            plain, packed = self.json(*args), self.json(*args, "--repack")
            self.assertEqual((plain["lower_bound"], plain["optimal"], packed["cycles"]),
                             (1, False, 1))

    def test_work_that_was_speculated_raises_no_bound(self):
        arm = "cond_jump m, on#\n" + "i = add i, a\n" * 3 + "on#:\n"
        text = records(arm) + "store [s], i\n"
        plain = self.json("run", self.write("p.vasm", text), *self.inputs())
        self.assertLessEqual(self.repack(text)["lower_bound"], plain["lower_bound"])

"""Advice is a promise: follow each piece of it, and see the gain that it names."""
import collections
import pathlib
import random
import re

from harness import ROOT, VliwTest

NESTS = ROOT / "tests/data/nests"
SCALAR = NESTS / "scalar.yaml"

# Small sizes, since large inputs get no advice that needs a trial.
BUNDLED = ["add -p n=64", "blocked-search -p queries=8", "chacha20 -p rounds=2", "chains",
           "dot-product -p n=64", "expression", "eytzinger -p queries=8 -p depth=6 -p cached=3",
           "eytzinger-rolled -p queries=64 -p depth=4 -p cached=2",
           "eytzinger-tuned -p queries=8 -p depth=6 -p cached=3 -p deeper=0",
           "fir -p n=16 -p taps=4", "forest -p samples=8 -p trees=2", "gcd -p n=32 -p bits=4",
           "matmul -p n=8 -p rows=2 -p columns=1", "pipeline -p n=20", "pipeline -p rolled=1",
           "prefix-sum -p n=32", "sorting-network -p n=4 -p sets=16", "transpose -p n=8"]
HANDICAPS = ["", "", "--scheduler list", "--scheduler serial", "--effort 0", "--set scratch=64"]
ALWAYS = ["--advice", "always"]

FLAG = re.compile(r"(?<![\w-])(?:--set \S+=\d+|--scheduler \w+|--effort \d+"
                  r"|--(?:fixed|region) \S+|--[a-z-]+|-O\b)")
FIGURE = r"(\d[\d,]*)"


def number(text):
    return int(text.replace(",", ""))


def measure(report):
    return report["cycles"] if "cycles" in report else report["loops"][0]["ii"]


def random_graph(rng, loop):
    lines = ['digraph { slots="a=1,b=1"', "loop=true" if loop else ""]
    for v in range(rng.randint(12, 30)):
        hold = rng.randint(1, 5)
        lines.append(f"n{v} [engine={rng.choice('ab')} hold={hold} latency={hold + v % 3}]")
        lines += [f"n{rng.randrange(max(0, v - 6), v)} -> n{v}"] if v else []
    return "\n".join(lines + ["n9 -> n0 [distance=1]" if loop else "", "}"])


def random_program(rng):
    """One operation a bundle for `takehome`, through pointers that memory's first words give."""
    bundles = [{"load": [["const", word, word]]} for word in range(4)]
    bundles += [{"load": [["load", word, word]]} for word in range(4)]
    for _ in range(rng.randint(8, 30)):
        pointer = rng.randrange(4)
        dest, a, b = (8 * rng.randint(1, 6) for _ in range(3))
        bundles.append(rng.choice([
            {"load": [["vload", dest, pointer]]}, {"store": [["vstore", pointer, a]]},
            {"valu": [["+", dest, a, b]]}, {"alu": [["^", dest, a, b]]},
            {"load": [["const", dest + 1, rng.randrange(99)]]}]))
    return bundles + [{"store": [["vstore", 0, 8 * word]]} for word in (1, 2)]


class Following(VliwTest):
    """Each sentence with a flag must be of a form whose promise is checked here."""

    def setUp(self):
        super().setUp()
        self.followed = collections.Counter()

    def outcome(self, *args):
        """The same job as `run`, without the trials for advice of its own."""
        return self.json("schedule", *args, "--cycles", "0..0")

    def follow(self, *args):
        report = self.json("run", *args, *ALWAYS)
        for sentence in report.get("advice", []):
            with self.subTest(args=" ".join(map(str, args)), sentence=sentence):
                self.follow_flags(args, report, sentence)
                self.follow_unrolling(args, report, sentence)
                self.follow_engine(args, report, sentence)
                self.follow_memory_order(args, sentence)
                for command in re.findall(r"'vliw (\w+)'", sentence):
                    self.vliw(command, *args)
        return report

    def follow_flags(self, args, report, sentence):
        flags = FLAG.findall(sentence)
        if not flags:
            return
        self.followed.update(flag.split()[0] for flag in flags)
        changed = self.outcome(*args, *" ".join(flags).split())
        saved = measure(report) - measure(changed)
        if "proves this schedule optimal" in sentence:
            self.assertTrue(changed["optimal"] and saved == 0)
        elif report["kind"] == "program":
            self.follow_program(changed, saved, sentence)
        else:
            self.assert_gain(report, changed, sentence)

    def follow_program(self, changed, saved, sentence):
        gives = re.search(f"gives {FIGURE} cycle", sentence)
        saves = re.search(f"(?:saves|costs)( at least)? {FIGURE} cycle", sentence)
        self.assertTrue(gives or saves or saved > 0, "it names a flag that gains nothing")
        if gives:
            self.assertEqual(measure(changed), number(gives[1]))
        if saves:
            (self.assertGreaterEqual if saves[1] else self.assertEqual)(saved, number(saves[2]))

    def assert_gain(self, report, changed, sentence):
        promise = re.search(f"gives {FIGURE} cycles?(?: per iteration)?, {FIGURE} fewer", sentence)
        self.assertTrue(promise, "it names a change without its gain")
        self.assertEqual(measure(changed), number(promise[1]))
        self.assertEqual(measure(report) - measure(changed), number(promise[2]))
        self.assertLess(measure(changed), measure(report))

    def follow_unrolling(self, args, report, sentence):
        if "'for'" not in sentence:
            return
        self.followed["for"] += 1
        lines = pathlib.Path(args[0]).read_text(encoding="utf-8").split("\n")
        at = int(re.search(r"line (\d+)", sentence)[1]) - 1
        lines[at] = "for ".join(lines[at].rsplit("loop ", 1))
        changed = self.outcome(self.write("unrolled.vk", "\n".join(lines)), *args[1:])
        self.assert_gain(report, changed, sentence)

    def follow_engine(self, args, report, sentence):
        limit = re.match(r"The (\S+) engine (is|will then be) the (limit|busiest)", sentence)
        if not limit:
            return
        self.followed[limit[3]] += 1
        engine = report["engines"][limit[1]]
        self.assertEqual(engine["bound_with_extra_slot"] < report["quick_bound"],
                         limit[3] == "limit")
        if report["kind"] == "kernel" and "loops" not in report and "-O" not in args:
            wider = f"engines.{limit[1]}.slots={engine['slots'] + 1}"
            self.assertGreaterEqual(self.json("bounds", *args, "--set", wider)["lower_bound"],
                                    engine["bound_with_extra_slot"])

    def follow_memory_order(self, args, sentence):
        if sentence.startswith("Memory order holds"):
            self.followed["memory order"] += 1
            idle = self.json("run", *args, "--idle")["idle"]
            self.assertGreater(sum(engine["memory_order"] for engine in idle.values()), 0)

    def assert_followed(self, *kinds):
        self.assertEqual([kind for kind in kinds if not self.followed[kind]], [])

    def test_bundled_kernels(self):
        rng = random.Random(1)
        for kernel in BUNDLED:
            for machine in rng.sample(["toy", "dsp", "banked", "takehome"], 2):
                self.follow(*kernel.split(), "-m", machine, *rng.choice(HANDICAPS).split())
        self.assert_followed("-O", "--set", "--scheduler", "--effort", "limit", "busiest")

    def test_shared_resources_and_delay_slots(self):
        for kernel in BUNDLED[::3]:
            self.follow(*kernel.split(), "--set", "issue=2", "--set", "delay_slots=3")
        self.assert_followed("--set")

    def test_loop_nests(self):
        for kernel in sorted(NESTS.glob("*.vk")):
            self.follow(kernel, "-m", "dsp")
        self.assert_followed("limit", "-O")

    def test_one_lane_is_never_told_of_vectors(self):
        for kernel in sorted(NESTS.glob("*.vk")):
            advice = " ".join(self.follow(kernel, "-m", SCALAR)["advice"])
            self.assertNotRegex(advice, "(?i)vector|lanes", kernel)
        self.assert_followed("for", "memory order")

    def test_graphs(self):
        rng = random.Random(2)
        for case in range(12):
            name = self.write("g.dot", random_graph(rng, loop=case % 4 == 3))
            self.follow(name, *HANDICAPS[case % 5].split())
        self.assert_followed("--scheduler", "limit")

    def test_raw_programs(self):
        rng = random.Random(3)
        self.write("m.json", [8, 16, 24, 32] + list(range(36)))
        for _ in range(8):
            name = self.write("p.json", random_program(rng))
            for flags in [], ["--repack"], ["--repack", "-O"]:
                self.follow(name, "--in", "memory=m.json", *flags)
        self.assert_followed("--repack", "--trust-addresses", "--fixed")


class Causes(VliwTest):
    def advice(self, *args):
        return " ".join(self.json("run", *args, *ALWAYS)["advice"])

    def test_scratch_is_blamed_only_for_what_it_costs(self):
        advice = self.advice("eytzinger", "--scheduler", "list")
        self.assertRegex(advice, "--scheduler search gives 1,522 cycles, 1,126 fewer")
        self.assertNotIn("cratch", advice)
        base = ["eytzinger", "-p", "queries=16", "--set", "scratch=24", "--scheduler", "list"]
        report = self.json("run", *base, *ALWAYS)
        more = [tried for tried in report["what_if"] if "scratch" in tried["flags"]]
        self.assertTrue(more)
        for tried in more:
            self.assertEqual(self.json("run", *base, *tried["flags"].split())["cycles"],
                             tried["cycles"])

    def test_the_limit_is_the_engine_on_which_a_slot_helps(self):
        self.assertIn("The store engine is the limit", self.advice("pipeline", "-m", "dsp"))

    def test_a_loop_of_unknown_length_is_not_to_be_unrolled(self):
        self.assertNotIn("'for'", self.advice(NESTS / "spmv.vk", "-m", "dsp"))

    def test_memory_order_names_the_accesses_and_their_buffer(self):
        self.assertRegex(self.advice(NESTS / "ntt.vk", "-m", "dsp"),
                         r"the load at line 16 waits for the store at line 1[78] .* of 'r'")

    def test_a_long_latency_is_hidden_until_the_code_is_too_large(self):
        self.write("sum.vk", "in x[100]; out y;"
                             "kernel { let s = 0; loop i in 0..100 { s += x[i]; } y = s; }")
        base = ["sum.vk", "--set", "scratch=4096", "--set"]
        self.assertEqual(self.json("run", *base, "timing.load=1000")["loops"][0]["ii"], 1)
        advice = self.advice(*base, "timing.load=1400")
        self.assertIn("the fixed limit of 8,388,608 slots", advice)
        self.assertNotIn("--effort", advice)

    def test_nothing_is_tried_where_it_cannot_help_or_would_take_long(self):
        for args in (["expression"], ["eytzinger"],
                     ["add", "-p", "n=40000", "--scheduler", "serial"],
                     ["chains", "--scheduler", "serial", "--time-limit", "0"]):
            report = self.json("run", *args, *ALWAYS)
            self.assertNotIn("what_if", report, args)
            self.assertEqual(FLAG.findall(" ".join(report["advice"])), [], args)

    def test_trials_can_be_left_out_and_a_baseline_in_json_does_without(self):
        for args in (["--scheduler", "list"], ["--scheduler", "serial"],
                     ["--effort", "0", "--advice", "never"]):
            report = self.json("run", "chains", *args)
            self.assertNotIn("what_if", report, args)
            self.assertEqual(FLAG.findall(" ".join(report["advice"])), [], args)

    def test_trials_are_silent_and_read_no_file_again(self):
        self.write("k.vk", "param unused = 1; in x[8]; out y[8];"
                           "kernel { let idle = 1; for i in 0..8 { y[i] = x[i] * 3 + 1; } }")
        args = ["k.vk", "--scheduler", "serial", "-m", "/dev/stdin"]
        machine = SCALAR.read_text(encoding="utf-8")
        done = self.vliw("run", *args, input=machine)
        self.assertIn("--scheduler search gives", done.stdout)
        self.assertEqual(done.stderr, self.vliw("schedule", *args, input=machine).stderr)

"""--no-pipeline: loops are scheduled, but an iteration finishes before the next one starts."""
import random

from harness import VliwTest, needs_c

FLAG = "--no-pipeline"
LOOP = """inout float x[100];
resident float s;
kernel { loop i in 0..100 { x[i] += s; } }
"""
KERNELS = ["pipeline -p rolled=1", "gcd -p n=16 -p bits=4",
           "eytzinger-rolled -p queries=64 -p depth=4 -p cached=2"]


def random_loop(rng):
    """The text of a loop graph, its nodes' latencies and holds, and its edges."""
    nodes = [(rng.randint(0, 5), rng.randint(1, 3)) for _ in range(rng.randint(1, 9))]
    edges = [(rng.randrange(v), v, rng.randint(-2, 5), 0) for v in range(1, len(nodes))]
    edges += [(rng.randrange(len(nodes)), rng.randrange(len(nodes)), rng.randint(0, 30),
               rng.randint(1, 2)) for _ in range(rng.randint(0, 2))]
    lines = [f'n{v} [engine="{rng.choice(["a", "b", "a|b"])}" latency={latency} hold={hold}]'
             for v, (latency, hold) in enumerate(nodes)]
    lines += [f"n{u} -> n{v} [latency={latency} distance={distance}]"
              for u, v, latency, distance in edges]
    return 'digraph { loop=true; slots="a=1,b=2"\n' + "\n".join(lines) + "}", nodes, edges


class NoPipeline(VliwTest):
    def assert_apart(self, *args):
        """Returns the reports with the flag and without it."""
        apart, free = self.json("schedule", *args, FLAG), self.json("schedule", *args)
        self.assertTrue(apart["checked"] and apart["no_pipeline"])
        self.assertNotIn("no_pipeline", free)
        for loop in apart.get("loops", []):  # -O may write a loop out
            self.assertEqual(loop["stages"], 1)
            self.assertLessEqual(loop["lower_ii"], loop["lower_ii_without_overlap"])
            self.assertLessEqual(loop["lower_ii_without_overlap"], loop["ii"])
        return apart, free

    def test_an_iteration_takes_its_whole_chain(self):
        apart, free = self.assert_apart(self.write("k.vk", LOOP), "-m", "textbook",
                                        "--set", "engines.int.slots=2")
        loop = apart["loops"][0]
        self.assertEqual((loop["ii"], loop["lower_ii_without_overlap"]), (6, 6))  # 2 + 3 + 1
        self.assertEqual(free["loops"][0]["ii"], loop["lower_ii"])
        self.assertEqual(apart["lower_bound"], free["lower_bound"])
        self.assertFalse(apart["optimal"] or loop["ii_optimal"] or apart["scratch_limited"])
        self.assertEqual(apart["overhead"]["copies"], 0)

    def test_a_rewritten_loop_copies_no_counter(self):
        for args in [self.write("k.vk", LOOP), "-m", "textbook"], ["gcd", "-p", "n=16"]:
            report = self.json("run", *args, FLAG, "-O", "--effort", 0, "--advice", "never")
            self.assertEqual((len(report["loops"]) > 0, report["overhead"]["copies"]), (True, 0))

    def test_kernels_with_each_scheduler_and_with_rewrites(self):
        rng = random.Random(1)
        for kernel in KERNELS:
            for flags in ["--scheduler serial", "--scheduler list", "--scheduler exact",
                          "-O --effort 0"]:
                machine = rng.choice(["dsp", "c62x", "toy"])
                with self.subTest(kernel=kernel, flags=flags, machine=machine):
                    self.assert_apart(*kernel.split(), *flags.split(), "-m", machine)

    @needs_c
    def test_c(self):
        apart, free = self.assert_apart("smooth.c", "-m", "dsp")
        self.assertGreater(apart["cycles"], free["cycles"])

    def test_loop_graphs(self):
        rng = random.Random(2)
        for case in range(30):
            text, nodes, edges = random_loop(rng)
            scheduler = ["list", "search", "exact"][case % 3]
            apart, free = self.assert_apart(self.write("g.dot", text), "--scheduler", scheduler)
            ii = apart["loops"][0]["ii"]
            cycle = [node["cycle"] for node in apart["schedule"]]
            self.assertLessEqual(apart["loops"][0]["lower_ii"], free["loops"][0]["ii"])
            for v, (latency, hold) in enumerate(nodes):
                self.assertLessEqual(cycle[v] + max(latency, hold), ii, text)
            for u, v, latency, distance in edges:
                self.assertGreaterEqual(cycle[v] + distance * ii, cycle[u] + latency, text)

    def test_the_report_says_what_its_bounds_assume(self):
        args = ["run", self.write("k.vk", LOOP), "-m", "textbook", "--advice", "always"]
        text = " ".join(self.vliw(*args, FLAG).stdout.split())
        self.assertIn("but that bound lets iterations overlap, which --no-pipeline forbids", text)
        self.assertIn("II 7 (bound 6 without overlap, 3 with it)", text)
        free = self.json(*args)
        self.assertIn(f"without --no-pipeline gives {free['cycles']} cycles", text)
        tried = [change for change in self.json(*args, FLAG)["what_if"] if "without" in change]
        self.assertEqual([(change["without"], change["cycles"]) for change in tried],
                         [(FLAG, free["cycles"])])

    def test_advice_names_the_flag_only_after_a_trial(self):
        report = self.json("run", self.write("k.vk", LOOP), "-m", "textbook", FLAG,
                           "--advice", "never")
        self.assertNotIn(FLAG, " ".join(report["advice"]))
        self.assertIn("each iteration finishes before the next one starts", report["advice"][0])

    def test_straight_code_is_unchanged(self):
        self.assertEqual(self.vliw("run", "expression", FLAG).stdout,
                         self.vliw("run", "expression").stdout)

    def test_a_raw_program_runs_as_written(self):
        done = self.vliw("run", "total", FLAG)
        self.assertIn("runs as written, whatever --no-pipeline says", done.stderr)
        self.assertNotIn(FLAG, done.stdout)

    def test_a_saved_sweep_tells_it_apart(self):
        sweep = ["sweep", self.write("k.vk", LOOP), "-m", "textbook", "timing.float=3,4"]
        points = self.json(*sweep, FLAG, "--save", "s.jsonl")["points"]
        self.assertEqual(points[1]["cycles"] - points[0]["cycles"], 100)
        self.assertIn("(bound 300 if iterations may overlap)", self.vliw(*sweep, FLAG).stdout)
        self.refused(*sweep, "--save", "s.jsonl", status=1, saying="different options")

"""Sweeps: axes, failures, costs, --best, saving, resuming and shards."""
import csv
import fcntl
import json
import re
import shlex
import subprocess
import time

from harness import VLIW, VliwTest
from samples import SUMS, write_samples

GRID = ["sums.vk", "n=6,12", "engines.load.slots=0..3", "engines.store.slots=1..3",
        "-m", "priced.yaml"]
FORMATS = "table", "csv", "json", "svg", "html"


class Sweep(VliwTest):
    def setUp(self):
        super().setUp()
        write_samples(self)

    def sweep(self, *args):
        return self.vliw("sweep", *args).stdout

    def test_axes(self):
        for axis, values in {"k=1..3": [1, 2, 3], "k=3..1": [3, 2, 1], "k=-1..1": [-1, 0, 1],
                             "k=0..10:4": [0, 4, 8], "k=2..20:x3": [2, 6, 18],
                             "k=8..1:x2": [8, 4, 2, 1], "k=0x10, 1..2": [16, 1, 2],
                             "machine.lanes=2,8": [2, 8], "immediates=true,false": [True, False],
                             "machine=dsp,priced.yaml": ["dsp", "priced.yaml"],
                             "scheduler=list,serial": ["list", "serial"]}.items():
            points = self.json("sweep", "sums.vk", axis)["points"]
            self.assertEqual([p["at"] for p in points], [{axis.split("=")[0]: v} for v in values])
            self.assertTrue(all(p["checked"] for p in points))

    def test_the_picture_counts_what_it_cannot_draw(self):
        self.assertIn("6 of 24 points failed: all with engines.load.slots=0.",
                      self.sweep(*GRID, "--format", "svg"))
        self.assertIn("3 of 4 points failed.</text>",
                      self.sweep("sums.vk", "engines.load.slots=0,1", "engines.store.slots=0,1",
                                 "--format", "svg"))

    def test_the_front_fills_its_plot_and_marks_the_best(self):
        plot = self.sweep(*GRID, "--set", "cost.slot=100", "--format", "svg").split("Cost ag")[1]
        marks = re.findall(r'<circle cx="(.*?)" cy="(.*?)" r="(.*?)".*?>(.*)</circle>', plot)
        for axis, room in (0, 744), (1, 310):
            places = [float(mark[axis]) for mark in marks]
            self.assertGreater(max(places) - min(places), 0.8 * room)
        cycles = self.json("sweep", *GRID)["best"]["cycles"]
        (ring,) = [mark[:2] for mark in marks if mark[2] == "10.0"]
        self.assertIn(ring, [mark[:2] for mark in marks if f": {cycles} cycles" in mark[3]])
        self.assertIn(f"best: {cycles}<", plot)

    def test_wrong_axes(self):
        for line, status, saying in (
                ("sums.vk", 2, "needs an axis"), ("n=1,2", 2, "needs an input"),
                ("sums.vk n=1..", 2, "bad range"), ("sums.vk n=1..9:0", 2, "bad range"),
                ("sums.vk n=0..9:x2", 2, "bad range"), ("sums.vk n=1,,2", 2, "lacks a value"),
                ("sums.vk n=one", 2, "cannot be a value"), ("sums.vk n=1 n=2", 2, "given twice"),
                ("sums.vk lnaes=1,2", 2, "did you mean 'lanes'?"),
                ("sums.vk n=1,2 -p m=1", 2, "no input has a parameter 'm'"),
                ("sums.vk engines.load.solts=1,2", 2, "did you mean 'slots'?"),
                ("sums.vk n=1,2 --shard 0/2", 2, "from 1 to N"),
                ("sums.vk n=0..999999999", 1, "--limit sweep-points"),
                ("sums.vk n=1..999 k=1..999", 1, "--limit sweep-points")):
            with self.subTest(line):
                self.refused("sweep", *line.split(), status=status, saying=saying)

    def test_a_point_is_a_run(self):
        point = self.json("sweep", "sums.vk", "n=5", "engines.load.slots=2", "-O")["best"]
        run = self.json("run", "sums.vk", "-p", "n=5", "--set", "engines.load.slots=2", "-O")
        for key in "cycles", "lower_bound", "bounds", "model", "params", "optimization":
            self.assertEqual(point[key], run[key])

    def test_a_failing_point_is_marked(self):
        report = self.json("sweep", "sums.vk", "engines.load.slots=0..2")
        self.assertIn("no slots", report["points"][0]["error"])
        self.assertNotIn("cycles", report["points"][0])
        self.assertEqual(report["best"]["at"], {"engines.load.slots": 1})

    def test_a_broken_input_gets_its_full_message(self):
        self.write("bad.vk", "kernel { let x = ; }")
        self.refused("sweep", "bad.vk", "n=1,2", "--save", "s.jsonl", status=2,
                     saying="bad.vk:1:")
        self.refused("merge", "s.jsonl", status=2, saying="every point failed")

    def test_several_inputs_add_up(self):
        report = self.json("sweep", "sums.vk", "expression", "loop.vk", "k=1,2", "-p", "n=5")
        for point in report["points"]:
            self.assertEqual([r["params"] for r in point["results"]],
                             [{"n": 5, "k": point["at"]["k"]}, {}, {"n": 5}])
            self.assertEqual(point["cycles"], sum(r["cycles"] for r in point["results"]))

    def test_graph_files(self):
        best = self.json("sweep", "graph.dot", "engines.mem.slots=1,2")["best"]
        self.assertEqual(best["cycles"], 10)
        table = self.sweep("ring.dot", "engines.mem.slots=0,1", "--format=csv")
        rows = csv.DictReader(table.splitlines())
        self.assertEqual([row["cycles"] for row in rows], ["", "2"])

    def test_the_pareto_front(self):
        report = self.json("sweep", *GRID)
        measured = [(p["cost"], p["cycles"], p["index"]) for p in report["points"] if "cycles" in p]
        front = [p for p in measured
                 if not any(q[0] <= p[0] and q[1] <= p[1] and q[:2] != p[:2] for q in measured)]
        self.assertGreater(len(front), 1)
        self.assertEqual([p["index"] for p in report["pareto"]], [p[2] for p in sorted(front)])

    def test_best_skips_points_and_loses_nothing(self):
        for args in GRID, GRID[:-2]:
            full, best = self.json("sweep", *args), self.json("sweep", *args, "--best")
            self.assertGreater(sum("skipped" in p for p in best["points"]), 5)
            self.assertEqual(best["best"]["at"], full["best"]["at"])
            self.assertEqual([p["at"] for p in best.get("pareto", [])],
                             [p["at"] for p in full.get("pareto", [])])

    def test_any_number_of_jobs_gives_the_same_bytes(self):
        for flags in [], ["--best"]:
            self.assertEqual(len({self.sweep(*GRID, *flags, "--json", "-j", jobs)
                                  for jobs in (1, 2, 7)}), 1)

    def test_shards_from_gnu_parallel_merge_to_the_same_bytes(self):
        for name, flags in ("all", []), ("best", ["--best"]):
            line = shlex.join([VLIW, "sweep", *GRID, *flags])
            subprocess.run(["parallel", "--will-cite", "--halt", "now,fail=1",
                            f"{line} --shard {{}}/4 --save {name}{{}}.jsonl -o {name}{{}}.json",
                            ":::", "1", "2", "3", "4"], cwd=self.folder, check=True)
            shards = [f"{name}3.jsonl", f"{name}1.jsonl", f"{name}4.json", f"{name}2.json"]
            for form in FORMATS:
                self.assertEqual(self.vliw("merge", *shards, "--format", form).stdout,
                                 self.sweep(*GRID, *flags, "--format", form))
        self.refused("merge", *shards[1:], status=1, saying="lack 6 of the 24 points")
        self.assertFalse(self.json("merge", *shards[1:], "--partial")["complete"])

    def test_a_killed_sweep_resumes(self):
        args = "sums.vk", "k=1..60", "-p", "n=300", "--scheduler", "list", "--json"
        saved = self.folder / "points.jsonl"
        saved.touch()
        with subprocess.Popen([VLIW, "sweep", *args, "-j1", "--save", saved], cwd=self.folder,
                              stdout=subprocess.PIPE) as process:
            while saved.read_bytes().count(b"\n") < 3 and process.poll() is None:
                time.sleep(0.001)
            process.kill()  # its report is too long for the unread pipe, so it cannot have ended
        self.assertEqual(self.sweep(*args, "--save", saved), self.sweep(*args))
        indices = [json.loads(line)["index"] for line in self.read(saved).splitlines()[1:]]
        self.assertEqual(sorted(indices), list(range(60)))

    def test_a_file_cut_anywhere_resumes(self):
        want = self.sweep(*GRID, "--json", "--best", "--save", "whole.jsonl")
        whole = self.read("whole.jsonl")
        header = whole.index("\n")
        for size in 0, 1, header, header + 1, header + 9, len(whole) // 2, len(whole) - 1:
            self.write("cut.jsonl", whole[:size])
            self.assertEqual(self.sweep(*GRID, "--json", "--best", "--save", "cut.jsonl"), want)
            self.assertEqual(self.vliw("merge", "cut.jsonl", "--json").stdout, want)

    def test_saved_points_are_not_run_again(self):
        self.sweep("sums.vk", "k=1,2", "--save", "s.jsonl")
        self.write("s.jsonl", self.read("s.jsonl").replace('"cycles":7', '"cycles":777'))
        best = self.json("sweep", "sums.vk", "k=1,2", "--save", "s.jsonl")["best"]
        self.assertEqual(best["cycles"], 777)

    def test_different_results_are_not_mixed(self):
        self.sweep(*GRID, "--save", "s.jsonl")
        saved = self.read("s.jsonl")
        self.write("edited.vk", SUMS.replace("+ 1", "+ 2"))
        self.write("x.txt", "1")
        for args, saying in ((["edited.vk", *GRID[1:]], "a different kernel"),
                             ([*GRID, "-m", "dsp"], "a different machine"),
                             ([*GRID, "--set", "lanes=2"], "a different machine"),
                             ([*GRID, "-O"], "different options"),
                             ([*GRID, "-p", "k=9"], "different options"),
                             ([*GRID, "--in", "x=x.txt"], "different options"),
                             ([*GRID, "k=1"], "different axes")):
            self.refused("sweep", *args, "--save", "s.jsonl", status=1, saying=saying)
            self.sweep(*args, "--shard", "2/24", "-o", "other.json")
            self.refused("merge", "s.jsonl", "other.json", status=1, saying=saying)
        self.assertEqual(self.read("s.jsonl"), saved)
        self.write("old.jsonl", saved.replace('"tool":"', '"tool":"0.0.0-'))
        self.refused("sweep", *GRID, "--save", "old.jsonl", status=1, saying="different version")

    def test_other_files_are_left_alone(self):
        for content in "precious", "precious\n", '{"a": 1}\n':
            self.write("mine.txt", content)
            self.refused("sweep", *GRID, "--save", "mine.txt", status=2, saying="something else")
            self.refused("merge", "mine.txt", status=2, saying="not a saved sweep")
            self.assertEqual(self.read("mine.txt"), content)

    def test_damage_in_the_middle_is_reported(self):
        self.sweep("sums.vk", "k=1..3", "--save", "s.jsonl")
        lines = self.read("s.jsonl").splitlines(keepends=True)
        for damage in "garbage\n", '{"index":3,"optimal":true}\n', "[]\n":
            self.write("bad.jsonl", "".join([*lines[:2], damage, *lines[3:]]))
            self.refused("merge", "bad.jsonl", status=2, saying="bad.jsonl:3: this is not a point")

    def test_two_sweeps_cannot_share_a_file(self):
        with open(self.folder / "s.jsonl", "w", encoding="utf-8") as held:
            fcntl.lockf(held, fcntl.LOCK_EX)
            self.refused("sweep", *GRID, "--save", "s.jsonl", status=2, saying="another sweep")

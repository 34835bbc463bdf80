"""Files of each stored format, as each release wrote them, still open. Never edit tests/frozen."""
import csv
import json
import re
import shutil

from harness import READS_C, ROOT, VliwTest

RESULTS_1 = {"y": [13, 16, 19, 22, 6, 6, 7, 8], "total": [97], "count": [4, 3], "r": [4]}

# The command that wrote each file of reports/, given --json.
REPORTS_1 = {
    "run": "run kernel.vk -m machine.yaml --print y",
    "run-optimized": "run kernel.vk -O",
    "run-repacked": "run program.json --repack",
    "run-loop-graph": "run loop.dot",
    "bounds": "bounds expression",
    "schedule": "schedule kernel.vk --cycles 0..1",
    "schedule-why": "schedule block.dot --why y#2",
    "dot": "dot block.dot",
    "report": "report expression --cycles 0..1",
    "diff": "diff kernel.vk n=4 n=8",
    "sweep": "sweep add n=4 engines.load.slots=0,1 -m machine.yaml",
    "check": "check kernel.vk --repeat 2",
    "check-against": "check program.vasm --against kernel.vk",
    "trace": "trace by-hand.vasm --cycles 0..1",
    "access": "access kernel.vk -m machine.yaml --top 1",
    "stride": "stride kernel.vk --top 1",
    "warp": "warp branches.warp",
    "occupancy": "gpu occupancy --cc 8.6 --threads 128 --registers 48",
    "banks": "gpu banks --address 8*lane --lanes 2",
    "tiling": "gpu tiling --size 64 --tile 8",
    "roofline": "gpu roofline --peak 9 --bandwidth 3 --flops 4 --bytes 2",
    "list": "list machines",
}

RESULTS_2 = {"scaled": [3.25, -0.5, 7, 12], "y": [9, -5, 12, -5], "first": [2],
             "bits": [5, 0, 4, 0], "lanes": [28]}

SCALE = "scale.c -p n=4 --size x=n -D GAIN=3 --double-as-float --in x=x.csv"
SQUARES = "squares.json --in memory=memory.json"
REPORTS_2 = {
    "run": "run kernel.vk -m machine.yaml --print scaled,y[1..2]",
    "run-optimized": "run nest.vk -m machine.yaml --fast-math --effort 1",
    "run-independent": "run scatter.vk -m dsp -O --effort 1",
    "run-remarks": "run loops.vk -m dsp -O --effort 1",
    "run-no-pipeline": "run scatter.vk -m dsp --no-pipeline",
    "run-c": f"run {SCALE} -O",
    "run-program": "run by-hand.vasm",
    "run-repacked": f"run {SQUARES} --repack --values values.json",
    "run-claims": f"run {SQUARES} --repack --fixed 0..1 --region 2..3",
    "run-repacked-loop": "run total -m dsp --repack",
    "run-foreign-graph": "run foreign.dot -m machine.yaml --infer-distances",
    "run-loop-graph": "run ring.dot -m textbook --no-pipeline",
    "schedule-blocked": "schedule either.dot -m machine.yaml --why x --why y",
    "schedule-why": "schedule scatter.vk -m machine.yaml --why i --cycles 0..0",
    "schedule-steps": "schedule either.dot -m machine.yaml --steps --cycles 0..2",
    "schedule-loop-steps": "schedule ring.dot -m textbook --steps",
    "dot": "dot scatter.vk --cycles 4..5",
    "diff": "diff kernel.vk -m machine.yaml gain=2 gain=1 --effort 1",
    "diff-c": f"diff {SCALE} define.GAIN=3 define.GAIN=1",
    "sweep": "sweep either.dot expression -m machine.yaml issue=1,2 engines.D.slots=0,2 --best",
    "check-against": "check late.vasm --against late.vasm --repeat 40",
    "check-difference": "check wrong.json --in memory=twos.json --against squares.json "
                        "--randomize 2..3",
    "check-many": f"check wrong.json {SQUARES} --against squares.json",
    "trace": "trace late.vasm",
    "trace-c": f"trace {SCALE} --cycles 0..1",
    "access": "access transpose -m banked --top 1",
    "occupancy": "gpu occupancy ptxas.txt --threads 128",
    "list": "list limits",
}


def shape(value, path=""):
    """Every key's path, with the kind of its value. The items of a list share one path."""
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in shape(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {found for item in value for found in shape(item, path + "[]")}
    kind = "number" if type(value) in (int, float) else type(value).__name__
    return set() if value is None else {f"{path}: {kind}"}


class Frozen(VliwTest):
    def thaw(self, release):
        shutil.copytree(ROOT / "tests/frozen" / str(release), self.folder, dirs_exist_ok=True)

    def assert_sweeps_open(self):
        saved = json.loads(self.read("sweep.json"))
        for name in "sweep.json", "sweep.jsonl":
            merged = self.json("merge", name)
            self.assertEqual((merged["points"], merged["best"]), (saved["points"], saved["best"]))

    def assert_keys_kept(self, reports):
        self.assertEqual({path.stem for path in (self.folder / "reports").iterdir()}, set(reports))
        for name, line in reports.items():
            if READS_C or ".c " not in line:
                frozen = json.loads(self.read(f"reports/{name}.json"))
                status = 1 if "wrong.json" in line else 0
                report = json.loads(self.vliw(*line.split(), "--json", status=status).stdout)
                self.assertEqual(shape(frozen) - shape(report), set(), line)


class Release1(Frozen):
    def setUp(self):
        super().setUp()
        self.thaw(1)

    def results(self, *args):
        return self.json("run", *args, "--print", ",".join(RESULTS_1))

    def test_machine_and_kernel(self):
        report = self.results("kernel.vk", "-m", "machine.yaml")
        self.assertEqual(report["buffers"], RESULTS_1)
        self.assertEqual((report["machine"], report["cost"], report["model"]["cycles"]),
                         ("frozen", 39, 4))
        self.assertEqual({name: engine["slots"] for name, engine in report["engines"].items()},
                         {"alu": 2, "valu": 2, "load": 2, "store": 1, "mul": 1})
        self.write("timed.vasm", ".memory 4\n$0 = load [0] | $1 = load [2]\n$2 = mul $0, $1")
        report = self.json("run", "timed.vasm", "-m", "machine.yaml")
        self.assertEqual((report["cycles"], report["stall_cycles"]), (5, 1))
        self.json("run", self.write("alias.dot", "digraph { a [label=LOD] }"), "-m", "machine.yaml")

    def test_programs(self):
        for name, cycles in ("program.vasm", 59), ("program.json", 47):
            report = self.results(name)
            self.assertEqual((report["buffers"], report["cycles"]), (RESULTS_1, cycles), name)
        report = self.json("run", "by-hand.vasm", "--print", "y,r")
        self.assertEqual(report["buffers"],
                         {"y": [0, 10, 2**32 - 20, 30] + [0] * 12, "r": [5, 7]})

    def test_graphs(self):
        block = self.json("run", "block.dot")
        self.assertEqual((block["cycles"], block["optimal"]), (9, True))
        self.assertEqual({name: engine["ops"] for name, engine in block["engines"].items()},
                         {"alu": 5, "valu": 0, "load": 6, "store": 1})
        loop = self.json("run", "loop.dot")["loops"][0]
        self.assertEqual((loop["resource_ii"], loop["recurrence_ii"]), (2, 4))

    def test_sweeps(self):
        self.assert_sweeps_open()

    def test_a_saved_result_can_be_compared(self):
        cycles = json.loads(self.read("reports/run.json"))["cycles"]
        self.assertIn(f" {cycles} ", self.vliw("diff", "reports/run.json", "kernel.vk").stdout)

    def test_logs_go_on(self):
        for name in "log.csv", "log.md":
            before = self.read(name)
            self.vliw("run", "expression", "--log", name)
            self.assertTrue(self.read(name).startswith(before))
            self.assertRegex(self.read(name)[len(before):], r"\A[^\n]*\b9\W+5\b[^\n]*\n\Z")

    def test_a_newer_version_is_refused(self):
        for line in ("run add -m machine.yaml", "run program.vasm", "run program.json",
                     "merge sweep.json", "merge sweep.jsonl", "diff add reports/run.json"):
            name = line.split()[-1]
            self.write(name, re.sub(r'(version"?: ?|\.vasm )1', r"\g<1>999", self.read(name)))
            self.refused(*line.split(), status=2, saying="version")

    def test_reports_keep_every_key(self):
        self.assert_keys_kept(REPORTS_1)


class Release2(Frozen):
    def setUp(self):
        super().setUp()
        self.thaw(2)

    def buffers(self, line, names):
        return self.json("run", *line.split(), "--print", ",".join(names))["buffers"]

    def test_a_kernel_and_the_program_made_of_it(self):
        for line in "kernel.vk -m machine.yaml", "program.vasm":
            self.assertEqual(self.buffers(line, RESULTS_2), RESULTS_2, line)

    def test_assembly_by_hand(self):
        results = {"y": [3], "halves": [0, -2], "wide": [5 - 2 * 2**32]}
        self.assertEqual(self.buffers("by-hand.vasm", results), results)
        self.assertEqual(self.json("run", "by-hand.vasm")["cycles"], 6)

    def test_c_and_the_program_made_of_it(self):
        results = {"y": [2**16 - 384, 6, 381, 2**16 - 15], "total": [-4], "return": [-6]}
        for line in ["from-c.vasm", *[SCALE] * READS_C]:
            self.assertEqual(self.buffers(line, results), results, line)

    def test_a_repack_with_names(self):
        line = "packed.json --in memory=memory.json"
        self.assertEqual(self.buffers(line, ["memory[4..5]"]), {"memory[4..5]": [25, 36]})
        self.assertIn("side", self.vliw("trace", *line.split()).stdout)

    def test_values_for_compare_slots(self):
        report = self.json("run", *SQUARES.split(), "--values", "values.json")
        self.assertEqual(report["compared_values"], 9)

    def test_graphs(self):
        self.assertEqual(self.json("run", "either.dot", "-m", "machine.yaml")["cycles"], 8)
        report = self.json(*REPORTS_2["run-foreign-graph"].split())
        self.assertEqual(report["operations"], {"add": 2, "mul": 1, "shr": 1, "load": 1})
        self.assertEqual([(edge["from"], edge["to"]) for edge in report["inferred_distances"]],
                         [("next", "i"), ("m", "m")])

    def test_sweeps(self):
        self.assert_sweeps_open()

    def test_a_log_goes_on(self):
        before = self.read("log.csv")
        self.vliw("run", "expression", "--log", "log.csv")
        self.assertTrue(self.read("log.csv").startswith(before))

    def test_a_perfetto_trace_keeps_every_key(self):
        self.vliw("trace", "by-hand.vasm", "-o", "again.json")
        frozen, again = (json.loads(self.read(name)) for name in ("perfetto.json", "again.json"))
        self.assertEqual(shape(frozen) - shape(again), set())

    def test_scores_keep_their_columns(self):
        self.vliw(*REPORTS_2["check-many"].split(), "-o", "again.csv", status=1)
        frozen, again = (list(csv.DictReader(self.read(name).splitlines()))
                         for name in ("scores.csv", "again.csv"))
        self.assertEqual(len(again), len(frozen))
        for before, after in zip(frozen, again):
            self.assertEqual(bool(before.pop("problem")), bool(after["problem"]))
            self.assertLessEqual(before.items(), after.items())

    def test_reports_keep_every_key(self):
        self.assert_keys_kept(REPORTS_2)

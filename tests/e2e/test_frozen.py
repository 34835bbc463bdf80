"""Files of each stored format, as version 1 wrote them, still open. Never edit tests/frozen."""
import json
import re
import shutil

from harness import ROOT, VliwTest

RESULTS = {"y": [13, 16, 19, 22, 6, 6, 7, 8], "total": [97], "count": [4, 3], "r": [4]}

# The command that wrote each file of reports/, given --json.
REPORTS = {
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


def shape(value, path=""):
    """Every key's path, with the kind of its value. The items of a list share one path."""
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in shape(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {found for item in value for found in shape(item, path + "[]")}
    kind = "number" if type(value) in (int, float) else type(value).__name__
    return set() if value is None else {f"{path}: {kind}"}


class Version1(VliwTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "tests/frozen/1", self.folder, dirs_exist_ok=True)

    def results(self, *args):
        return self.json("run", *args, "--print", ",".join(RESULTS))

    def test_machine_and_kernel(self):
        report = self.results("kernel.vk", "-m", "machine.yaml")
        self.assertEqual(report["buffers"], RESULTS)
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
            self.assertEqual((report["buffers"], report["cycles"]), (RESULTS, cycles), name)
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
        saved = json.loads(self.read("sweep.json"))
        for name in "sweep.json", "sweep.jsonl":
            merged = self.json("merge", name)
            self.assertEqual((merged["points"], merged["best"]), (saved["points"], saved["best"]))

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
        self.assertEqual({path.stem for path in (self.folder / "reports").iterdir()}, set(REPORTS))
        for name, line in REPORTS.items():
            frozen = json.loads(self.read(f"reports/{name}.json"))
            self.assertEqual(shape(frozen) - shape(self.json(*line.split())), set(), line)

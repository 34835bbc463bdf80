"""Files as people save them read like clean ones, and results do not depend on the host."""
import json
import os
import shutil
import subprocess

from harness import ROOT, VliwTest
from samples import FILES, hard_graph, write_samples

SEEDS = ROOT / "tests/fuzz/seeds"
WAYS_TO_SAVE = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "Windows": lambda text: text.replace("\n", "\r\n").encode(),
    "old Mac": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian UTF-16": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "blank lines at the end": lambda text: (text + "\n \n\n").encode(),
    "trailing blanks": lambda text: text.replace("\n", " \t\n").encode(),
}
FOLDER = "données 日本"


class SavedAnyWay(VliwTest):
    def setUp(self):
        super().setUp()
        write_samples(self)
        (self.folder / FOLDER).mkdir()

    def test_every_reader(self):
        self.vliw("sweep", "sums.vk", "n=1,2", "--save", "saved.jsonl")
        self.write("x.csv", "value\n10\n-2\n0x30\n4\n")
        for line, source in (
                ("run add -p n=8 -m {}", self.folder / "priced.yaml"),
                ("run {} --print y", self.folder / "sums.vk"),
                ("run sums.vk --print y --in x={}", self.folder / "x.csv"),
                ("schedule {}", self.folder / "graph.dot"),
                ("merge {}", self.folder / "saved.jsonl"),
                ("run {} --print y", SEEDS / "program-by-hand.json"),
                ("run {} --print y", ROOT / "tests/frozen/1/by-hand.vasm"),
                ("access {}", SEEDS / "addresses.txt"), ("access {}", SEEDS / "nvbit.txt"),
                ("access {}", ROOT / "tests/data/modes_v5.traceg"),
                ("stride {}", SEEDS / "lackey.txt"), ("stride {}", SEEDS / "plain.din"),
                ("warp {}", ROOT / "tests/frozen/1/branches.warp"),
                ("gpu occupancy {}", ROOT / "tests/data/ptxas_sm86_spills.txt")):
            name, text = f"{FOLDER}/Ü {source.name}", source.read_text()
            args = [word.format(name) for word in line.split()]
            self.write(name, text)
            clean = self.json(*args)
            for way, save in WAYS_TO_SAVE.items():
                self.write(name, save(text))
                self.assertEqual(self.json(*args), clean, f"{source.name}, {way}")

    def test_names_in_any_script(self):
        self.write(f"{FOLDER}/основа.yaml",
                   "name: größe\nengines: { alu: 1, 乘法: {slots: 1, ops: [mul]} }")
        self.write(f"{FOLDER}/m.yaml", "extends: основа.yaml\nlanes: 2 # Größe")
        graph = "digraph { größe [label=mul]; größe -> süß; süß [label=add] }"
        self.write("g.dot", graph.encode("latin-1"))
        report = self.json("schedule", "g.dot", "-m", f"{FOLDER}/m.yaml")
        self.assertEqual([(op["id"], op["engine"]) for op in report["schedule"]],
                         [("größe", "乘法"), ("süß", "alu")])
        self.write("k.vk", "in größe; kernel {}")
        self.refused("run", "k.vk", status=2, saying="names are made of ASCII letters")

    def test_what_could_be_misread_is_refused(self):
        self.write("m.yaml", FILES["priced.yaml"].replace("name: ", "name:\u00a0"))
        self.refused("run", "add", "-m", "m.yaml", status=2, saying="line 2 holds a no-break space")
        record = (SEEDS / "nvbit.txt").read_text()
        self.write("trace.txt", record + record.replace(" - ", " \u2013 "))
        self.refused("access", "trace.txt", status=2, saying="trace.txt:2:")

        report = self.json("sweep", "sums.vk", "n=1,2", "k=1,2,3", "-m", "priced.yaml")
        self.write("sorted.json", json.dumps(report, sort_keys=True))
        self.refused("merge", "sorted.json", status=2, saying="does not match the sweep's axes")
        report["points"][0]["cost"] = "n/a"
        self.refused("merge", self.write("cost.json", report), status=2, saying="not a point")


class SameBytes(VliwTest):
    def hosts(self):
        """The environments to try, with a decimal comma in one if the host can make that."""
        yield {"LC_ALL": "C"}
        yield {"LC_ALL": "C.UTF-8", "TZ": "Asia/Tokyo", "COLUMNS": "40", "MALLOC_PERTURB_": "165"}
        self.write("comma", 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3;3\n'
                   "END LC_NUMERIC\n")
        if shutil.which("localedef"):
            subprocess.run(["localedef", "-c", "-i", "comma", "./de_DE"], cwd=self.folder,
                           capture_output=True, check=False)
        yield {"LC_ALL": "", "LC_NUMERIC": "de_DE", "LOCPATH": str(self.folder)}

    def test_across_runs_locales_and_job_counts(self):
        write_samples(self)
        self.write("hard.dot", hard_graph())
        hosts = list(self.hosts())
        for line in ("schedule hard.dot --effort 1", "schedule fir -p n=16 -O --json --effort 1",
                     "schedule loop.vk -m dsp --scheduler exact", "run masked.vk --print y",
                     "run program.json --in memory=memory.json --repack --json", "dot sums.vk",
                     "report loop.vk", "trace loop.vk --perfetto",
                     "check sums.vk --repeat 20", "access masked.vk --json",
                     "sweep sums.vk n=1..6 lanes=1,2 -m priced.yaml --format csv",
                     "sweep sums.vk n=1..6 lanes=1,2 -m priced.yaml --best --format html",
                     "gpu roofline sums.vk"):
            outputs = {self.vliw(*line.split(), "--jobs", jobs, env={**os.environ, **host}).stdout
                       for jobs, host in zip((1, 2, 5), hosts)}
            self.assertEqual(len(outputs), 1, line)

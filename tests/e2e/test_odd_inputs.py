"""Hostile names stay text in every format, and tiny inputs go through every command."""
import csv
import json
import re
import subprocess
from xml.etree import ElementTree

from harness import VLIW, VliwTest
from samples import SUMS

NAMES = ["<script>alert(1)</script>", "&evil; &amp; &#0;", '"] ; x [label="', "back\\\\", "\\N\\G",
         "=cmd|' /C calc'!A0", "\x1b[31mred\x9b", "two\nlines", "]]>", "a%s%n", "日本語", "\ufffe",
         "~cycle 0", "node"]
FILE = "=<b onload='x'>&a;\"\x1b[31m|.vk"


def quoted(name):
    return '"' + name.replace('"', '\\"') + '"'


class HostileNames(VliwTest):
    def setUp(self):
        super().setUp()
        nodes = "\n".join(f"{quoted(name)} [engine=alu]" for name in NAMES)
        self.write("names.dot", f"digraph {{ {nodes} {' -> '.join(map(quoted, NAMES))} }}")
        self.write(FILE, SUMS.replace("+ 1;", "+ 1; // \x1b[2J<i>"))

    def assert_inert(self, svg):
        """It is well-formed, and holds only the shapes that we draw."""
        for element in ElementTree.fromstring(svg).iter():
            self.assertIn(element.tag.split("}")[1],
                          "svg g title text path polygon polyline rect circle".split())
            self.assertFalse([name for name in element.attrib if re.search("^on|href", name)])

    def test_text(self):
        for args in (["run", "names.dot"], ["bounds", "names.dot"], ["schedule", "names.dot"],
                     ["schedule", "names.dot", "--why", NAMES[6]], ["dot", "names.dot"],
                     ["run", FILE], ["diff", FILE, "n=2", "n=3"],
                     ["sweep", "./" + FILE, "engines.load.slots=0,1"]):
            done = self.vliw(*args)
            self.assertNotRegex(done.stdout + done.stderr, "[\x1b\x9b]")

    def test_json(self):
        self.assertEqual([op["id"] for op in self.json("schedule", "names.dot")["schedule"]], NAMES)
        self.assertEqual(self.json("run", FILE)["input"], FILE)

    def test_dot_and_its_svg(self):
        self.vliw("dot", "names.dot", "--by-cycle", "-o", "back.dot")
        back = self.json("schedule", "back.dot")
        self.assertEqual((len(back["schedule"]), back["cycles"]), (len(NAMES), len(NAMES)))
        for source in "names.dot", FILE:
            self.vliw("dot", source, "-o", "graph.svg")
            self.assert_inert(self.read("graph.svg"))
        self.vliw("dot", "names.dot", "-o", "graph.svg")
        shown = list(ElementTree.fromstring(self.read("graph.svg")).itertext())
        self.assertIn(NAMES[0], shown)

    def test_sweep_formats(self):
        args = ["sweep", "./" + FILE, "add", "-pn=4", "engines.load.slots=0..2",
                "--set=cost.slot=1",
                "machine.name=" + ",".join(NAMES[:3] + NAMES[5:6]), "--format"]
        self.assert_inert(self.vliw(*args, "svg").stdout)
        page = self.vliw(*args, "html").stdout
        self.assertNotRegex(page, "<script|<b |\x1b")
        wide, narrow = re.findall(r"(?s)<svg.*?</svg>", page)
        self.assert_inert(wide)
        self.assert_inert(narrow)
        rows = list(csv.reader(self.vliw(*args, "csv").stdout.splitlines()))
        self.assertEqual({len(row) for row in rows}, {len(rows[0])})
        self.assertFalse([cell for row in rows for cell in row if re.match("[=+@-]", cell)])

    def test_logs(self):
        for note in NAMES + ["@SUM(A1)", "-2+3", "[a](b) `c` *d*"]:
            for log in "log.csv", "log.md":
                self.vliw("run", "expression", "--log", log, "--note", note)
        rows = list(csv.reader(self.read("log.csv").splitlines()))
        self.assertEqual([row[2] for row in rows[1:]], ["9"] * (len(NAMES) + 3))
        self.assertFalse([row for row in rows if re.match("[=+@-]", row[1])])
        self.assertEqual({line.count("|") for line in self.read("log.md").splitlines()}, {9})
        self.assertNotRegex(self.read("log.md"), r"<|\x1b|(?<!\\)[\[`*]")


class TinyInputs(VliwTest):
    COMMANDS = ("report", "trace --perfetto",
                "run", "run -O --repack", "bounds", "schedule", "schedule --why x", "dot",
                "dot --by-cycle --cycles 0..", "sweep seed=1,2", "sweep seed=1,2 --best",
                "sweep seed=1,2 effort=1,2 --format html", "sweep seed=1 --format svg", "diff")
    OTHER_COMMANDS = ("check --repeat 2", "trace", "access", "stride", "gpu roofline", "merge",
                      "gpu occupancy", "trace --perfetto")

    def outcomes(self, name, lines=COMMANDS):
        for line in lines:
            command, *flags = line.split()
            for form in [[], ["--json"]] if "--format" not in flags else [[]]:
                args = [VLIW, command, *flags, *form]
                at = 3 if command == "gpu" else 2
                args[at:at] = [name] * (2 if command == "diff" else 1)
                done = subprocess.run(args, cwd=self.folder, capture_output=True, encoding="utf-8",
                                      check=False)
                self.assertIn(done.returncode, (0, 1, 2), f"{args}: {done.stderr}")
                self.assertNotRegex(done.stderr, "Sanitizer|runtime error")
                self.assertEqual(bool(done.stdout), done.returncode == 0, args)
                self.assertTrue(done.returncode == 0 or done.stderr, args)
                self.assertNotRegex(done.stdout, r"\bnan\b|\binf\b|\(null\)", args)
                if form and done.stdout:
                    json.loads(done.stdout)
                yield line, done.returncode

    def test_inputs_without_work_are_reported_on(self):
        for name, text in (("idle.vk", "kernel {}"), ("dead.vk", "in x; kernel { let y = x + 1; }"),
                           ("bare.dot", "digraph {}"), ("loop.dot", "digraph { loop=true }"),
                           ("instant.dot", "digraph { a [engine=alu latency=0] }"),
                           ("none.json", "[]"), ("idle.json", "[{}]")):
            with self.subTest(name):
                failed = {line for line, status in self.outcomes(self.write(name, text)) if status}
                self.assertLessEqual(failed, {"run -O --repack", "schedule --why x"})
                self.assertTrue(list(self.outcomes(name, self.OTHER_COMMANDS)))

    def test_empty_and_comment_only_files_end_cleanly(self):
        for name, text in (("a.vk", ""), ("b.vk", "// nothing\n"), ("a.dot", ""),
                           ("b.dot", "/* nothing */"), ("a.json", ""), ("a.vasm", "# nothing\n")):
            with self.subTest(name):
                self.assertTrue(list(self.outcomes(self.write(name, text),
                                                   self.COMMANDS + self.OTHER_COMMANDS)))

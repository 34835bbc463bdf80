"""check against another program, against values for compare slots, and on many files."""
import csv
import io
import json

from harness import VliwTest

HEAD = ".in x[2]\n.out y[2]\n.word a, b\na = load [x]\nb = load [x + 1]\n"
SUMS = HEAD + "a = add a, b\nstore [y], a\nstore [y + 1], b\n"
DOUBLE = [{"load": [["const", 0, 1]]}, {"load": [["load", 1, 0]]}, {"alu": [["+", 1, 1, 1]]},
          {"store": [["store", 0, 1]]}]


class FirstLine(VliwTest):
    def test_only_what_the_machine_refuses_is_called_invalid(self):
        kernel = ["--against", self.write("k.vk", "in x[2]; out y[2]; kernel { y[0] = x[0]; }")]
        data = ["--in", "x=" + self.write("x", "1 0")]
        faulting = HEAD + "a = sub a, a\na = div b, a\n"
        too_wide = HEAD + "a = load [x] | b = load [x + 1]\n"
        for text, args, verdict in [
                (SUMS, kernel, "gives a wrong result"),
                (SUMS, data + ["--expect", "y=" + self.write("y", "7 7")], "gives a wrong result"),
                (faulting, kernel, "fails the test against k.vk"),
                (faulting, data, "fails when it is run"),
                (too_wide, kernel, "is invalid"), (too_wide, data, "is invalid")]:
            with self.subTest(verdict, args=args):
                done = self.vliw("check", self.write("p.vasm", text), *args, status=1)
                self.assertEqual(done.stdout, f"p.vasm {verdict}.\n")


class AgainstAProgram(VliwTest):
    def differs(self, *args):
        done = self.vliw("check", *args, "--json", status=1)
        return json.loads(done.stdout)["difference"], done.stderr

    def test_buffers_are_matched_by_name(self):
        moved = ".temp t\n.out y[2]\n" + SUMS.replace(".out y[2]\n", "") + "store [t], 9\n"
        report = self.json("check", self.write("new.vasm", moved), "--against",
                           self.write("old.vasm", SUMS))
        self.assertEqual((report["checked"], report["repeat"]["runs"], report["cycles"]),
                         (True, 100, 6))
        self.assertEqual(report["against"], {"cycles": 5, "instructions": 5})

    def test_a_difference_that_only_random_inputs_show(self):
        self.write("old.vasm", SUMS)
        self.write("new.vasm", SUMS.replace("a = add", "nop\na = xor"))
        found, said = self.differs("new.vasm", "--against", "old.vasm")
        self.assertEqual((found["word"], found["seed"]), ("y[0]", 1))
        self.assertEqual((found["tested"]["bundle"], found["against"]["bundle"]), (4, 3))
        self.assertIn("new.vasm:8:1: note: y[0] was written in cycle 4 by bundle 4, slot 0", said)
        self.assertIn("old.vasm:7:1: note: y[0] was written in cycle 3 by bundle 3, slot 0", said)
        self.vliw("check", "new.vasm", "--against", "old.vasm", "--compare", "y[1]")
        self.vliw("check", "new.vasm", "--against", "old.vasm", "--in",
                  "x=" + self.write("x", "1 2"))

    def test_a_memory_image(self):
        image = ["--against", self.write("old.json", DOUBLE), "--in",
                 "memory=" + self.write("m", "5 2")]
        self.write("square.json", json.dumps(DOUBLE).replace("+", "*"))
        self.assertIn("No other input was tested", self.vliw("check", "square.json", *image).stdout)
        self.refused("check", "square.json", *image, "--repeat", 5, status=2, saying="--randomize")
        self.assertEqual(self.differs("square.json", *image, "--randomize", "1")[0]["word"],
                         "memory[1]")
        found, said = self.differs(self.write("idle.json", DOUBLE[:3]), *image)
        self.assertEqual(found, {"word": "memory[1]", "tested": {"value": 2},
                                 "against": {"value": 4, "bundle": 3, "slot": 0, "cycle": 3}})
        self.assertIn("idle.json: note: this program has not written memory[1]", said)

    def test_both_get_the_words_that_are_varied_outside_the_interface(self):
        body = ".memory 8\n.word a, b\na = load [t]\nb = load [5]\na = add a, b\nstore [y], a\n"
        task = ["--against", self.write("old.vasm", ".out y\n.temp t\n" + body), "--randomize",
                "0..7"]
        self.vliw("check", "old.vasm", *task)
        self.vliw("check", self.write("moved.vasm", ".temp t\n.out y\n" + body), *task)
        bare = body.replace("[t]", "[1]").replace("[y]", "[0]")
        self.vliw("check", self.write("bare.vasm", bare), *task)
        self.differs(self.write("wrong.vasm", bare.replace("[5]", "[6]")), *task)

    def test_a_repack_keeps_the_scratch_that_is_compared(self):
        self.vliw("check", self.write("p.json", [*DOUBLE, {"alu": [["*", 2, 1, 1]]}, *DOUBLE]),
                  "--against", "p.json", "--repack", "--compare", "scratch", "--in",
                  "memory=" + self.write("m", "5 2"))

    def test_the_log(self):
        log = [{"flow": [["trace_write", 0]]}]
        found, _ = self.differs(self.write("a.json", log), "--against",
                                self.write("b.json", log * 2))
        self.assertEqual((found["word"], found["tested"], found["against"]["bundle"]),
                         ("log[1]", {"value": None}, 1))

    def test_inputs_on_which_the_other_faults_prove_nothing(self):
        self.write("p.vasm", HEAD + "a = load [a]\nstore [y], a\n")
        report = self.json("check", "p.vasm", "--against", "p.vasm")
        self.assertEqual((report["skipped_inputs"], "repeat" in report), (100, False))
        done = self.vliw("check", "p.vasm", "--against", "p.vasm", "--repeat", 3, status=1)
        self.assertIn("faults on every seeded input", done.stderr)
        self.refused("check", "p.vasm", "--against", self.write("bad.vasm", "$0 = div 1, $0\n"),
                     status=2, saying="nothing can be tested against it")


class CompareSlots(VliwTest):
    def setUp(self):
        super().setUp()
        self.trace = {(0, "x"): 7, "other": 1, **{("v", (i, None)): 7 for i in range(8)}}
        self.program = [
            {"load": [["const", 3, 7]], "debug": [["compare", 3, 0], ["comment", ["compare"]]]},
            {"debug": [["compare", 3, (0, "x")]], "valu": [["vbroadcast", 8, 3]]},
            {"debug": [["vcompare", 8, [("v", (i, None)) for i in range(8)]]]}]
        self.trace[0] = 0

    def args(self):
        return [self.write("p.json", self.program), "--values",
                self.write("v.json", json.dumps(list(self.trace.items()), indent=1))]

    def test_slots_read_before_their_bundle(self):
        for command in ["run"], ["check"], ["run", "--repack"]:
            report = self.json(*command, *self.args())
            self.assertEqual((report["checked"], report["compared_values"]), (True, 10))

    def test_the_first_mismatch(self):
        self.trace["v", (2, None)] = self.trace["v", (5, None)] = 9
        self.refused("run", *self.args(), status=1,
                     saying='bundle 2, cycle 2: $10 is 7, but the key ["v", [2, null]] has 9')
        self.refused("run", *self.args(), status=1, saying="$10 was written in cycle 1 by bundle 1")
        del self.trace[0, "x"]
        self.refused("run", *self.args(), status=1, saying='the key [0, "x"], which v.json lacks')

    def test_bad_slots_and_files(self):
        for text in "{}", "[1]", "[[1]]", "[[1, 2, 3]]", '[[1, "2"]]', "[[1, 2.5]]", "[[1, [2]]]":
            self.refused("run", *self.args()[:2], self.write("bad.json", text), status=2,
                         saying="json.dump(list(value_trace.items()), file)")
        for slot in (["compare", 1536, 0], ["compare", -1, 0], ["compare", 0], ["vcompare", 0, [0]],
                     ["vcompare", 0, 0], ["vcompare", 1530, [0] * 8], ["compare", [0], 0]):
            self.program = [{"debug": [slot]}]
            self.refused("run", *self.args(), status=1, saying="takes a scratch address and")
        self.program = DOUBLE[:1]
        self.refused("run", *self.args(), status=2, saying="nothing to check")


class Names(VliwTest):
    def test_names_survive_a_repack_to_json(self):
        program = [{"load": [["const", 5, 1]]}, {"load": [["load", 6, 5]]},
                   {"alu": [["+", 6, 6, 9]]}, {"load": [["const", 7, 0]]},
                   {"store": [["store", 7, 6]]}]
        image = ["--in", "memory=" + self.write("m", "5 2")]
        self.vliw("schedule", self.write("p.json", program), *image, "--repack", "-o", "new.json",
                  "--names", self.write("n.json", {"5": ["where", 1], "total": 6, "bias": 9}))
        again = self.vliw("schedule", "new.json", *image, "--repack", "-o", "again.json")
        self.assertEqual(again.stderr, "")
        for name in "new.json", "again.json":
            self.assertEqual(self.json("check", name, "--against", "p.json", *image)["cycles"], 4)
            shown = self.vliw("debug", name, *image,
                              input="continue\nprint total where bias\n").stdout
            self.assertRegex(shown, r"total = 2.*\nwhere = 1.*\nbias = 0")
            self.assertRegex(self.vliw("trace", name, *image).stdout, "total.*= 2")


class ManyFiles(VliwTest):
    def setUp(self):
        super().setUp()
        kernel = "in x[2]; out y[2]; kernel { y[0] = x[0] + x[1]; y[1] = x[1]; }"
        self.task = ["-m", "toy", "--against", self.write("task.vk", kernel), "--limit",
                     "cycles=999"]
        wide = SUMS.replace("[x]\n", "[x] | ").replace("a\nstore", "a | store")
        self.files = {
            "good.vasm": (".machine dsp\n" + SUMS, "right"),
            "=cheat().vasm": (".set engines.load.slots=4\n.set engines.store.slots=4\n" + wide,
                              "failed"),
            "loop.vasm": (HEAD + "top: jump top\n", "failed"),
            'wrong, "sic".vasm': (SUMS.replace("add", "sub"), "failed"),
            "binary.vasm": (b"\0\xff\0\1", "unreadable"),
            "kernel.vk": (kernel, "unreadable"),
            "slow.vasm": (SUMS + "nop\n", "right")}
        self.names = [self.write(name, text) for name,
                      (text, _) in self.files.items()] + ["no.vasm"]
        self.verdicts = [verdict for _, verdict in self.files.values()] + ["unreadable"]

    def test_csv(self):
        self.vliw("check", "=cheat().vasm", *self.task[2:])
        done = self.vliw("check", *self.names, *self.task, "-o", "scores.csv", status=1)
        self.assertIn("2 of 8 files passed on toy.", done.stdout)
        rows = list(csv.DictReader(io.StringIO(self.read("scores.csv"))))
        self.assertEqual([row["verdict"] for row in rows], self.verdicts)
        self.assertEqual([row["cycles"] for row in rows], ["5", "", "", "", "", "", "6", ""])
        self.assertEqual((rows[1]["file"], rows[3]["file"]), ("'=cheat().vasm", self.names[3]))
        self.assertIn("wrong result: y[0]", rows[3]["problem"])

    def test_json_holds_each_file_s_own_report(self):
        report = json.loads(self.vliw("check", *self.names, *self.task, "--json", status=1).stdout)
        self.assertEqual([entry["verdict"] for entry in report["files"]], self.verdicts)
        alone = self.json("check", "good.vasm", *self.task)
        self.assertEqual(report["compiled"], alone.pop("compiled"))
        del alone["version"]
        self.assertEqual(report["files"][0], {"file": "good.vasm", "verdict": "right", **alone})

    def test_no_file_chooses_the_machine(self):
        self.vliw("check", "good.vasm", "slow.vasm")
        self.vliw("check", "=cheat().vasm", "-o", "one.csv", status=1)
        self.assertIn(",failed,,,,toy,", self.read("one.csv"))

    def test_a_fault_in_the_flags_is_nobody_s_score(self):
        image = self.write("image.json", DOUBLE[:1])
        for flags in (["-m", "nowhere"], ["--against", "nothing"], ["--repeat", "0"],
                      ["--repeat", "5"], ["--randomize", "x"], ["-p", "n=2"],
                      ["--against", "good.vasm", "--randomize", "0..99"],
                      ["--against", image, "--repeat", "5"]):
            self.refused("check", "good.vasm", "slow.vasm", *flags, "-o", "s.csv", status=2,
                         saying="")
            self.assertFalse((self.folder / "s.csv").exists())

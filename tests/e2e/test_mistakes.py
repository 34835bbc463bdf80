"""What people get wrong, and what they are told."""
import json

from harness import VliwTest

SEARCH = """in text[40]; out found;
setup { for i in 0..40 { text[i] = i < 30 ? 'a' : '\\n'; } }
kernel {
    let i = 0, done = 0;
    while i < 36 && !done {
        done = (text[i] == '\\n') & (text[i + 1] == 10) & (text[i + 2] != 97) & (text[i + 3] > 1);
        i += 1;
    }
    found = i - 1;
}"""

FILTER = """in x[64]; out y[64], state;
kernel {
    let x1 = 0, x2 = 0, x3 = 0;
    loop i in 0..64 { let v = x[i]; y[i] = v + 3 * x1 + x2 + x3 ^ 1; x3 = x2; x2 = x1; x1 = v; }
    state = x2 + x3; // needed after the loop, so the delays stay copies
}"""


class Advice(VliwTest):
    def advice(self, text, *flags):
        return " ".join(self.json("run", self.write("k.vk", text), *flags)["advice"])

    def test_characters_are_their_codes(self):
        result = self.json("run", self.write("k.vk", SEARCH), "--print", "found")
        self.assertEqual(result["buffers"]["found"], [30])

    def test_more_effort_is_not_offered_for_what_no_scheduler_can_mend(self):
        for text, cause in (SEARCH, "waits for the one before"), (FILTER, "Copies of values"):
            self.assertIn(cause, self.advice(text))
            self.assertNotIn("--effort", self.advice(text))

    def test_the_gap_of_good_loops_is_placed(self):
        short = """in x[64]; out y[32]; kernel { loop r in 0..32 {
            let s = 0; loop k in 0..2 { s += x[2 * r + k]; } y[r] = s; } }"""
        uneven = """in x[400]; out y[400]; kernel { loop i in 0..400 step 4 {
            vstore(y, i, ((vload(x, i) + 1) * 3 ^ 5) - 7 >> 2); } }"""
        self.assertIn("before, between and after", self.advice(short))
        self.assertIn("an interval leaves empty", self.advice(uneven))

    def test_an_idle_engine_is_not_yet_the_limit(self):
        self.assertIn("will then be the limit", self.advice(FILTER, "--scheduler", "serial"))

    def test_a_kernel_that_does_nothing_is_told_so(self):
        backwards = "out y[8]; kernel { for i in 8..0 { y[i] = 1; } }"
        self.assertIn("Nothing ran", self.advice(backwards))

    def test_optimizing_a_loop_says_how_the_bound_moved(self):
        plain = self.json("run", self.write("k.vk", FILTER))
        before = self.json("run", "k.vk", "-O")["optimization"]
        self.assertEqual((before["cycles_before"], before["bound_before"]),
                         (plain["cycles"], plain["lower_bound"]))

    def test_a_copy_has_one_name_in_a_listing(self):
        listing = self.vliw("schedule", self.write("k.vk", FILTER)).stdout
        self.assertIn("copy x2 [i", listing)


class Mistakes(VliwTest):
    def test_comparisons_that_look_signed(self):
        for test, warning in {"x < 0": "never true", "x >= 0": "always true", "0 > x": "never true",
                              "x > -128": "very large", "x > 0": "", "x <= 0": "", "x == -1": "",
                              "x < -1 + x": "", "0 < x": "",
                              "x / -2": "division is unsigned"}.items():
            said = self.vliw("run", self.write("k.vk", f"in x; out y; kernel {{ y = {test}; }}"))
            self.assertIn(warning, said.stderr)
            self.assertEqual(bool(warning), bool(said.stderr), test)

    def test_the_wrong_thing_in_the_right_place(self):
        self.write("mine.vk", "kernel {}")
        self.write("m.yaml", "engines: { alu: 1, mem: 1 }")
        self.write("memory.json", [1, 2])
        self.write("printed.json", str([{"load": [("const", 0, 1)]}]))
        for line, remedy in {
            "run mine": "did you mean 'mine.vk'?",
            "mine.vk": "did you mean 'vliw run mine.vk'?",
            "run toy": "add -m toy",
            "run m.yaml": "add -m m.yaml",
            "run add -m m.yaml": "mem: { slots: 1, ops:",
            "run add --set load.slots=2": "engines.load.slots",
            "run add --set engines.load.latency=2": "timing: {",
            "run add --set timing.alu=2": "not by engine",
            "run memory.json": "--in memory=FILE",
            "run printed.json": "json.dump",
            "sweep add -p n=1..4": "write an axis without them",
        }.items():
            self.refused(*line.split(), status=2, saying=remedy)

    def test_a_file_holds_what_its_extension_says(self):
        for line in "run add", "bounds add", "check add", "diff add n=4 n=8", "access add", "list":
            self.vliw(*line.split(), "-o", "out.json")
            self.assertEqual(json.loads(self.read("out.json"))["version"], 1)
        for command in "run", "bounds", "schedule", "trace":
            self.refused(command, "add", "-o", "out.html", status=2, saying="use report")

    def test_a_window_past_the_end(self):
        listing = self.vliw("schedule", "expression", "--cycles", "20..30").stdout
        self.assertIn("the last cycle is 8", listing)

    def test_a_json_program_goes_by_bundles(self):
        self.write("p.json", [{"load": [["const", 0, 5], ["const", 1, 1]]}, {},
                              {"alu": [["-", 0, 0, 1]]}, {"flow": [["cond_jump", 0, 2]]}])
        for command in "run", "schedule":
            report = self.vliw(command, "p.json").stdout
            self.assertIn("bundle 2", report)
            self.assertNotIn("line 1", report)

    def test_assembly(self):
        for line, remedy in {"a = 5": "a = const 7", "a = mov a": "a = or b, b",
                             "a = const 1 ; one": "starts with #", "// one": "starts with #",
                             "jump top": "'top:'"}.items():
            self.refused("run", self.write("p.vasm", f".word a\n{line}"), status=2, saying=remedy)
        for line, warned in {"v = add v, 1": True, "v.0 = add v, 1": False,
                             "v = vadd v, 1": False}.items():
            said = self.vliw("run", self.write("p.vasm", f".out y\n.vector v\n{line}")).stderr
            self.assertEqual("only the first lane" in said, warned, line)

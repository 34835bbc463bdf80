"""--fixed and --region as a user meets them: the advice, the gain, and inputs that break them."""
from harness import VliwTest

# Words 0 and 1 point to x and y. Each y[i] becomes the square of x[i].
SQUARES = ".machine dsp\n.word p, q, v\np = load [0] | q = load [1]\nnop\nnop\nnop\n" + "".join(
    f"v = load [p + {i}]\nnop\nnop\nnop\nv = mul v, v\nnop\nnop\nstore [q + {i}], v\n"
    for i in range(8))
# A look-up whose index is data, in word 0.
LOOKUP = (".memory 16\n.data [0] = 5\n"
          "$0 = load [0]\n$0 = and $0, 15\n$1 = load [$0]\nstore [12], $1\n")


class Claims(VliwTest):
    def setUp(self):
        super().setUp()
        self.squares = [self.write("s.vasm", SQUARES), "--repack",
                        "--in", "memory=" + self.write("m.json", [2, 10] + list(range(16)))]

    def test_either_claim_gains_what_trust_does(self):
        wary = self.json("run", *self.squares)
        trusting = self.json("run", *self.squares, "--trust-addresses")
        self.assertLess(2 * trusting["cycles"], wary["cycles"])
        self.assertGreater(sum(e["memory_order"] for e in wary["idle"].values()), 0)
        for claims in ["--fixed", "0..1"], ["--region", "2..9", "--region", "memory[10..]"]:
            report = self.json("run", *self.squares, *claims, "--repeat", 20, "--randomize",
                               "2..17")
            self.assertEqual(report["cycles"], trusting["cycles"])
            self.assertEqual(sum(e["memory_order"] for e in report["idle"].values()), 0)
            self.assertEqual(report["repack"]["trust_saves"], 0)
            self.assertNotIn("memory_order", report)
            self.assertTrue(report["repeat"]["checked"])
        self.assertEqual(report["claims"], {"fixed": [], "regions": ["2..9", "10..17"]})

    def test_the_report_names_the_accesses_and_flags_that_it_tried(self):
        order = self.json("run", *self.squares)["memory_order"]
        worst = order["costliest"][0]
        self.assertEqual((worst["pairs"], worst["later"]["first_word"],
                          worst["later"]["last_word"]),
                         (7, 3, 9))
        self.assertRegex(worst["earlier"]["text"], r"store \[q")
        self.assertEqual(order["suggestion"]["flags"], "--fixed 0..1")
        self.assertEqual(self.json("run", *self.squares, "--fixed", "0..1")["cycles"],
                         order["suggestion"]["cycles"])
        text = " ".join(self.vliw("run", *self.squares).stdout.split())
        self.assertIn("loads from memory[3..9] wait for stores to memory[10..16]: line ", text)

    def test_nothing_is_suggested_for_accesses_that_meet(self):
        self.write("m.json", [2, 3] + list(range(16)))
        self.assertNotIn("suggestion", self.json("run", *self.squares)["memory_order"])

    def test_an_input_that_breaks_a_claim_is_never_right(self):
        self.refused("run", *self.squares, "--fixed", "0..2", "--repeat", 2, "--randomize", "2..9",
                     status=1, saying="--fixed 0..2 does not hold: memory[2] starts as")
        lookup = [self.write("l.vasm", LOOKUP), "--region", "4..7", "--repeat", 20, "--randomize",
                  "0"]
        for flags in [], ["--repack"]:
            self.refused("run", *lookup, *flags, status=1,
                         saying="l.vasm:5:1: --region 4..7 does not hold: bundle 2, slot 0")
        self.vliw("check", *lookup, "--against", "l.vasm", status=1)

    def test_bad_claims(self):
        for flag in "--fixed", "--region":
            self.refused("run", *self.squares, flag, "9..18", status=2, saying="which has 18 words")
            self.refused("run", *self.squares, flag, "5..4", status=2, saying="a rising range")
            self.refused("run", *self.squares, flag, "scratch", status=2, saying="words of memory")
            self.refused("schedule", "s.vasm", "--repack", flag, "0", status=2,
                         saying="--in memory=")
            self.refused("run", "add", flag, "0", status=2, saying="does not apply")

"""--repack and the reports on raw programs, as a user meets them."""
import collections
import json
import random
import re

from harness import ROOT, VliwTest

# Doubles four words from one pointer of the header to another.
POINTERS = ".word from, to, t\nfrom = load [0]\nto = load [1]\n" + "".join(
    f"t = load [from + {i}]\nt = add t, t\nstore [to + {i}], t\n" for i in range(4))
MEMORY = [2, 6, 1, 2, 3, 4, 0, 0, 0, 0]
DOUBLED = MEMORY[:6] + [2, 4, 6, 8]


class Repacking(VliwTest):
    def setUp(self):
        super().setUp()
        self.pointers = self.write("pointers.vasm", POINTERS)
        self.image = "--in", "memory=" + self.write("memory.json", MEMORY)

    def test_a_lane_that_is_thrown_away_raises_no_bound(self):
        def bound(stored, used):
            bundles = ["a = load [m + 9]", *["nop"] * 3, f"store [m + {stored}], a",
                       "v = vload [m]", *["nop"] * 3, "v = vadd v, v", f"store [y], v.{used}"]
            head = ".vasm 1\n.machine dsp\n.inout m[16]\n.out y[1]\n.word a\n.vector v\n"
            path = self.write("p.vasm", head + "\n".join(bundles) + "\n")
            return json.loads(self.vliw("run", path, "--repack", "--json").stdout)["lower_bound"]

        self.assertEqual(bound(stored=1, used=1), 11)
        self.assertEqual(bound(stored=1, used=0), 6)
        self.assertEqual(bound(stored=8, used=0), 6)

    def test_trust_is_suggested_and_then_owned_up_to(self):
        args = "run", self.pointers, *self.image, "--repack", "--print", "memory"
        wary, trusting = self.json(*args), self.json(*args, "--trust-addresses")
        self.assertEqual((wary["cycles"], wary["repack"]["trust_saves"]), (13, 5))
        self.assertEqual((trusting["cycles"], trusting["repack"]["trusted_addresses"]), (8, True))
        for run in wary, trusting:
            self.assertEqual((run["buffers"]["memory"], run["checked"]), (DOUBLED, True))
        self.assertIn("add --trust-addresses", " ".join(self.vliw(*args).stdout.split()))
        self.assertIn("--trust-addresses was used", self.vliw(*args, "--trust-addresses").stdout)

    def test_without_trust_overlapping_pointers_still_work(self):
        self.vliw("schedule", self.pointers, *self.image, "--repack", "-o", "packed.vasm")
        overlapping = "--in", "memory=" + self.write("other.json", [2, 3] + MEMORY[2:])
        memory = self.json("run", "packed.vasm", *overlapping, "--print", "memory")["buffers"]
        self.assertEqual(memory["memory"][2:7], [1, 2, 4, 8, 16])

    def test_scratch_is_kept_on_request(self):
        args = "run", self.write("dead.vasm", "$0 = const 7\n$1 = const 8\n")
        self.assertEqual(self.json(*args)["dead_ops"], 2)
        self.assertEqual(self.json(*args, "--repack")["cycles"], 0)
        self.assertEqual(self.json(*args, "--repack", "--keep-scratch")["cycles"], 1)
        shown = self.json(*args, "--repack", "--print", "scratch")
        self.assertEqual(shown["buffers"]["scratch"][:2], [7, 8])

    def test_balancing_uses_idle_engines(self):
        program = [{"load": [["const", i, 100 + i]]} for i in range(48)]
        program += [{"load": [["const", 48, i]], "debug": [["comment", "x"]]} if j == 0 else
                    {"store": [["vstore", 48, i]]} for i in range(0, 48, 8) for j in range(2)]
        args = ("run", self.write("p.json", program), "--repack", "--print", "memory",
                "--in", "memory=" + self.write("zeros.json", [0] * 48))
        plain, balanced = self.json(*args), self.json(*args, "-O")
        self.assertLess(balanced["cycles"], plain["cycles"])
        self.assertEqual(balanced["buffers"]["memory"], list(range(100, 148)))
        self.assertIn("drops 6 debug slots", self.vliw(*args).stderr)

    def test_a_repack_that_stalls_more_is_not_used(self):
        text = (".memory 64\n.set engines.load.slots=2\n.set memory.banks=1\n$8 = const 0\nnop\n"
                "$0 = vload [0] | $4 = vload [$8]\n$0 = vadd $0, $4\nvstore [8], $0\n")
        run = self.json("run", self.write("banks.vasm", text), "--repack")
        self.assertEqual((run["cycles"], run["repack"]["kept_original"]), (11, True))

    def test_refusals(self):
        self.refused("run", self.write("p.json", [{"flow": [["jump_indirect", 0]]}]), "--repack",
                     status=1, saying="its targets are data")
        self.refused("run", self.pointers, "--trust-addresses", status=2, saying="with --repack")

    def test_without_a_memory_image_nothing_runs(self):
        for command in "bounds", "schedule", "dot":
            self.assertIn("nothing ran", self.vliw(command, self.pointers).stderr)
        static = self.json("schedule", self.pointers, "--repack")
        self.assertEqual((static["cycles"], static["checked"]), (13, False))
        skipping = self.write("skip.vasm", "cond_jump $0, end\n$1 = load [0]\n$1 = load [$1]\nend:")
        bounds = self.json("bounds", skipping)
        self.assertEqual((bounds["lower_bound"], "cycles" in bounds), (1, False))

    def test_idle_slots_add_up(self):
        for args in (self.pointers, *self.image), ("pipeline", "-p", "rolled=1", "--idle"):
            run = self.json("run", *args)
            for name, engine in run["engines"].items():
                self.assertEqual(sum(run["idle"][name].values()) + engine["ops"],
                                 run["cycles"] * engine["slots"])

    def test_a_compiled_kernel_survives(self):
        for kernel, *options in ("pipeline", "-p", "rolled=1"), ("eytzinger", "--set=scratch=48"):
            made = self.json("schedule", kernel, "-m", "dsp", *options, "-o", "made.vasm")
            again = self.json("run", "made.vasm", "--repack", "--effort", 1)
            self.assertTrue(again["checked"])
            self.assertLessEqual(again["cycles"], made["cycles"])


def random_program(rng):
    """One operation a bundle, through pointers that are constants or come from a header."""
    lines = [".machine " + rng.choice(["toy", "dsp", "takehome", "banked"]), ".memory 96",
             ".set scratch=" + rng.choice(["32", "256"]),
             f".set engines.valu.slots={rng.choice([1, 4])}",
             ".data [0] = 8, 16"]
    header, branches = rng.random() < 0.5, rng.random() < 0.3
    for word in range(2):
        lines += [f"${word} = const {word}", f"${word} = load [${word}]"][:1 + header]
    for step in range(rng.randint(4, 8)):
        lines += [f"$8 = vload [${step % 2}]", f"$2 = const {24 + 8 * step}"]
        lines += [f"$8 = {rng.choice(['vadd', 'vmul'])} $8, $16" for _ in range(rng.randint(1, 4))]
        lines += ["$3 = add $8, $9"] * (step % 3 == 0) + ["vstore [$2], $8"]
        lines += [f"cond_jump $4, on{step}", f"on{step}:"] * (branches and step % 4 == 3)
    return "\n".join(lines) + "\n"


class Advice(VliwTest):
    def test_every_flag_gives_what_is_promised(self):
        rng, followed = random.Random(1), collections.Counter()
        for _ in range(14):
            program = self.write("p.vasm", random_program(rng))
            for flags in "", "--repack --effort 2", "--repack --effort 0 " + rng.choice(["", "-O"]):
                args = program, *flags.split()
                report = self.json("run", *args)
                for sentence in report["advice"]:
                    with self.subTest(program=self.read(program), flags=flags, sentence=sentence):
                        followed.update(self.follow(args, report["cycles"], sentence))
        self.assertLessEqual({"--repack", "--trust-addresses", "-O", "--effort", "--set"},
                             set(followed))

    def follow(self, args, cycles, sentence):
        flag = re.search(r"(?<![\w-])(--set \S+=\d+|--(effort|scheduler) \w+|--(fixed|region) .*"
                         r"|--[a-z-]+|-O\b)", sentence)
        if not flag:
            return []
        changed = self.json("schedule", *args, *flag[1].split())
        saved = cycles - changed["cycles"]
        promise = re.search(r"at least (\d+) cycle|(\d+) fewer", sentence)
        if not promise:
            self.assertIn("proves this schedule optimal", sentence)
            self.assertTrue(changed["optimal"] and saved == 0)
        elif flag[1] == "--repack":
            self.assertGreaterEqual(saved, max(int(promise[1]), 1))
        else:
            self.assertEqual(saved, max(int(promise[1] or promise[2]), 1))
        return flag[1].split()[:1]

    def test_trust_is_used_exactly_where_it_was_advised(self):
        rng, used = random.Random(2), set()
        for _ in range(14):
            args = "schedule", self.write("p.vasm", random_program(rng)), "--repack", "--effort", 1
            wary, trusting = self.json(*args), self.json(*args, "--trust-addresses")
            self.assertEqual(wary["cycles"] - trusting["cycles"], wary["repack"]["trust_saves"])
            self.assertEqual(trusting["repack"]["trusted_addresses"],
                             trusting["cycles"] < wary["cycles"])
            used.add(trusting["repack"]["trusted_addresses"])
        self.assertIn(True, used)

    def test_trust_that_gains_nothing_is_declined(self):
        text = (".memory 8\nstore [$0], $5\n$2 = load [$1 + 1]\n" + "$6 = add $6, $6\n" * 4 +
                "$6 = add $6, $2\nstore [7], $6\n")
        args = "run", self.write("p.vasm", text), "--repack", "--trust-addresses"
        self.assertFalse(self.json(*args)["repack"]["trusted_addresses"])
        self.assertIn("gained nothing", self.vliw(*args).stdout)

    def test_trust_is_priced_although_the_time_is_up(self):
        args = ("run", self.write("p.vasm", POINTERS), "--in", "memory=" + self.write("m", MEMORY),
                "--repack", "--scheduler", "exact", "--time-limit", "0.000001")
        wary, trusting = self.json(*args), self.json(*args, "--trust-addresses")
        self.assertEqual((wary["cycles"], wary["repack"]["trust_saves"], trusting["cycles"]),
                         (13, 5, 8))

    def test_a_large_program_is_promised_nothing(self):
        report = self.json("run", self.write("p.vasm", ".memory 1\n" + "$0 = load [0]\n" * 5000))
        self.assertNotIn("--", " ".join(report["advice"]))

    def test_more_effort_does_not_stall_more(self):
        program = self.write("p.vasm", random_program(random.Random(5)))
        args = "schedule", program, "--repack", "--set", "memory.banks=2"
        self.assertLessEqual(self.json(*args)["cycles"], self.json(*args, "--effort", 0)["cycles"])

    def test_more_scratch_is_not_slower(self):
        program = ROOT / "tests/data/serial-fir.vasm"
        cycles = [self.json("schedule", program, "--repack", f"--set=scratch={words}")["cycles"]
                  for words in (60, 64, 68, 72)]
        for at, more in enumerate(cycles[1:], 1):
            self.assertLessEqual(more, 1.03 * min(cycles[:at]), cycles)

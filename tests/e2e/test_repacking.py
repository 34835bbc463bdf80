"""--repack and the reports on raw programs, as a user meets them."""
from harness import VliwTest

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

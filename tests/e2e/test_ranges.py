"""A range after a buffer's name, wherever one is named."""
import json

from harness import VliwTest, needs_c

COPY = [{"load": [["const", 0, 2], ["const", 1, 5]]}, {"load": [["load", 2, 0]]},
        {"store": [["store", 1, 2]]}]
GRID = ".inout int a[3][4]\n.data [a] = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, -11\nnop\n"


class Ranges(VliwTest):
    def setUp(self):
        super().setUp()
        self.copy = ["run", self.write("p.json", COPY),
                     "--in", "memory=" + self.write("m.json", list(range(10, 18)))]

    def data(self, name, words):
        return f"{name}={self.write(f'{len(list(self.folder.iterdir()))}.json', words)}"

    def printed(self, *args):
        return self.json(*args)["buffers"]

    def test_ends_are_included(self):
        shown = self.printed(*self.copy, "--print",
                             "memory[4..6],memory[5],memory[6..],memory[..1]")
        self.assertEqual(shown, {"memory[4..6]": [14, 12, 16], "memory[5]": [12],
                                 "memory[6..]": [16, 17], "memory[..1]": [10, 11]})
        self.vliw(*self.copy, "--dump", "memory[4..5]=a.json", "--dump", "scratch[2]=b.txt")
        self.assertEqual((json.loads(self.read("a.json")), self.read("b.txt")), ([14, 12], "12\n"))

    def test_each_expected_range_is_checked(self):
        right = ["--expect", self.data("memory[5..6]", [12, 16])]
        self.assertTrue(self.json(*self.copy, *right, "--expect",
                                  self.data("memory[6]", [16]))["checked"])
        self.refused(*self.copy, *right, "--expect", self.data("memory[1..2]", [11, 0]), status=1,
                     saying="memory[2] is 12, but --expect gives 0 (1 of 2 words differs)")

    def test_a_file_of_the_whole_buffer_gives_its_part(self):
        done = self.vliw(*self.copy, "--expect", self.data("memory[5..6]", [0] * 5 + [12, 16, 0]))
        self.assertIn("only its part [5..6] is used", done.stderr)

    def test_ranges_patch_an_image_or_make_one(self):
        patches = ["--in", self.data("memory[2]", [7]), "--in", self.data("memory[5..6]", [1, 2])]
        self.assertEqual(self.printed("run", "p.json", *patches, *self.copy[2:], "--print",
                                      "memory"),
                         {"memory": [10, 11, 7, 13, 14, 7, 2, 17]})
        self.assertEqual(self.printed("run", "p.json", *patches, "--print", "memory"),
                         {"memory": [0, 0, 7, 0, 0, 7, 2]})

    def test_bad_ranges(self):
        for name, words, saying in [
                ("memory[6..8]", [1, 2, 3], "memory[6..8] is out of range: 'memory' has 8 words"),
                ("memory[3..2]", [1], "not a part of a buffer"),
                ("memory[1", [1], "not a part of a buffer"),
                ("memory[]", [1], "not a part of a buffer"),
                ("memory[-1]", [1], "not a part of a buffer"),
                ("memory[1][2]", [1], "not a part of a buffer"),
                ("memory[0..18446744073709551615]", [1], "out of range"),
                ("memry[1]", [1], "did you mean 'memory'"),
                ("memory[1..3]", [1, 2], "2 numbers for 'memory[1..3]', which holds 3"),
                ("memory[1..2]", [1, 2, 3], "3 numbers for 'memory[1..2]', which holds 2")]:
            for flag in "--in", "--expect":
                with self.subTest(name=name, flag=flag):
                    self.refused(*self.copy, flag, self.data(name, words), status=2, saying=saying)
        self.refused(*self.copy, "--in", self.data("memory[1..2]", [1, 2]),
                     "--in", self.data("memory[2..]", [1]), status=2, saying="overlap")

    def test_rows(self):
        grid = ["run", self.write("g.vasm", GRID), "--print"]
        self.assertEqual(self.printed(*grid, "a[1],a[2][2..3]"),
                         {"a[1]": [4, 5, 6, 7], "a[2][2..3]": [10, -11]})
        self.assertIn("a[1..2] =\n  [1]   4   5   6   7\n  [2]", self.vliw(*grid, "a[1..2]").stdout)

    def test_a_kernel_keeps_its_other_inputs(self):
        kernel = self.write("k.vk", "in x[4]; out y[4]; kernel { for i in 0..4 { y[i] = x[i]; } }")
        seeded = self.printed("run", kernel, "--print", "y")["y"]
        self.assertEqual(self.printed("run", kernel, "--in", self.data("x[1..2]", [5, 6]),
                                      "--repeat", 3,
                                      "--expect", self.data("y[2]", [6]), "--print", "y")["y"],
                         [seeded[0], 5, 6, seeded[3]])

    @needs_c
    def test_elements_that_are_not_words(self):
        source = self.write("n.c", "signed char b[7]; long long w[3];\n"
                                   "void f(void) { for (int i = 0; i < 3; i++)\n"
                                   "w[i] += b[i + 3]; }\n")
        shown = self.printed("run", source, "--in", self.data("b[3..5]", [-1, 2, 3]),
                             "--in", self.data("w[2]", [1 << 40]), "--print", "b[2..4],w[1..2]",
                             "--expect", self.data("b[5..6]", [3, 0]),
                             "--expect", self.data("w[1]", [2]))
        self.assertEqual(shown, {"b[2..4]": [0, -1, 2], "w[1..2]": [2, (1 << 40) + 3]})

"""The memory behaviour of kernels and programs, and the machine files that time it."""
import xml.etree.ElementTree

from harness import VliwTest

STRIDED = """in x[400]; out y[40];
kernel { %s i in 0..40 step LANES { vstore(y, i, x[iota() * 9 + i]); } }"""


class KernelMemory(VliwTest):
    def test_a_tree_has_few_nodes_at_its_top(self):
        for machine, lanes in ("toy", 4), ("banked", 8):
            report = self.json("access", "eytzinger", "-p", "cached=0", "-p", "depth=5",
                               "-m", machine, "--scheduler", "list")
            self.assertRegex(report["worst"], r"line \d+: gather tree")
            self.assertEqual(report["worst_requests"], 5 * 256 // lanes)
            tree = next(site for site in report["reuse"] if site["name"] == report["worst"])
            self.assertEqual([(step["accesses"], step["distinct"]) for step in tree["steps"]],
                             [(256, 1), (256, 2), (256, 4), (256, 8), (256, 16)])

    def test_a_split_gather_is_one_request(self):
        for loop in "for", "loop":
            # The rewrite `widen` would replace the gather with vector loads.
            for flags in ["-m", "dsp"], ["-m", "banked"], ["-m", "dsp", "-O", "--disable", "widen"]:
                report = self.json("access", self.write("k.vk", STRIDED % loop), *flags)
                gather = report["instructions"][0]
                self.assertEqual([gather[key] for key in ("name", "requests", "stride", "sectors")],
                                 ["line 2: gather x", 5, 36, 40], (loop, flags))

    def test_masked_lanes_are_idle(self):
        self.write("k.vk", "in x[4]; out y[4];\n"
                           "kernel { if vload(x, 0) * 0 + iota() < 3 { y[iota()] = 1; } }")
        sites = self.json("access", "k.vk")["instructions"]
        self.assertEqual(sorted(site["requested"] for site in sites), [12, 16])

    def test_padding_removes_conflicts(self):
        for pad, passes in (0, 8), (1, 1), (2, 2), (4, 4):
            flags = ["transpose", "-m", "banked", "-p", "n=16", "-p", f"pad={pad}"]
            report = self.json("access", *flags)
            self.assertEqual(report["passes"] - report["ideal"], 32 * (passes - 1))
            self.assertEqual(self.json("run", *flags)["stall_cycles"], 32 * (passes - 1))
        self.assertTrue(self.json("run", "transpose", "-p", "n=7")["checked"])

    def test_strides(self):
        report = self.json("stride", "add", "--scheduler", "serial")
        self.assertEqual(report["reads"], 2 * report["writes"])
        self.assertEqual(report["local_w_cumulative"][1], report["writes"] - 1)

    def test_what_stalls_comes_first(self):
        self.write("k.vk", """in a[512]; out b[512]; kernel {
            for i in 0..400 step LANES { vstore(b, i, vload(a, i)); }
            vstore(b, 400, a[iota() * 8]); }""")
        report = self.json("access", "k.vk", "-m", "banked", "--top", "1")
        (site,) = report["instructions"]
        self.assertEqual((site["name"], site["stall_cycles"], report["stall_cycles"]),
                         ("line 3: gather a", 7, 7))
        text = self.vliw("access", "k.vk", "-m", "banked", "--top", "1").stdout
        self.assertEqual((text.count("line 3: gather a"), text.count("line 2")), (3, 0))

    def test_stalls_between_word_accesses_are_charged_too(self):
        self.write("p.vasm", ".memory 16\n$0 = load [0] | $1 = load [8]")
        report = self.json("access", "p.vasm", "-m", "dsp", "--set", "memory.banks=8")
        self.assertEqual([site["stall_cycles"] for site in report["reuse"]], [0, 1])

    def test_only_a_gather_is_called_a_gather(self):
        report = self.json("access", "total")
        self.assertEqual([site["name"].split(": ")[1] for site in report["reuse"]],
                         ["load x", "store y"])
        self.assertEqual((report["requests"], report["other"]), (0, 9))
        self.write("k.vk", "in x[4]; out y[4]; kernel { vstore(y, 0, vload(x, 0)); }")
        for lanes, name in (1, "line 1: load x"), (4, "line 1: load x by lane"):
            report = self.json("access", "k.vk", "-m", "risc", "--set", f"lanes={lanes}")
            self.assertIn(name, [site["name"] for site in report["reuse"]])

    def test_roofline(self):
        self.write("a<b.vk", "in x[8]; out y[8];\nkernel { for i in 0..8 step 4 "
                             "{ vstore(y, i, vload(x, i) * 3); } }")
        report = self.json("gpu", "roofline", "a<b.vk")
        self.assertEqual([report[key] for key in ("operations", "bytes", "peak", "bandwidth")],
                         [8, 64, 12, 32])
        self.assertEqual((report["bound"], report["attainable"]), ("memory", 4))
        self.assertEqual((report["memory_cycles"], report["compute_cycles"]), (2, 1))
        self.vliw("gpu", "roofline", "a<b.vk", "-o", "roof.svg")
        picture = xml.etree.ElementTree.fromstring(self.read("roof.svg"))
        self.assertIn("a<b.vk", "".join(picture.itertext()))

    def test_wrong_inputs(self):
        self.refused("access", "eytzinge", status=2, saying="eytzinger")
        self.refused("stride", self.write("g.dot", "digraph { a [label=add] }"), status=2,
                     saying="has no addresses")
        self.assertEqual(self.json("access", self.write("k.vk", "kernel {}"))["records"], 0)

    def test_extends_follows_the_file(self):
        (self.folder / "m").mkdir()
        self.write("m/base.yaml", "extends: toy\nmemory: { sectors_per_cycle: 1, sector_words: 2 }")
        self.write("m/top.yaml", "extends: base.yaml\nlanes: 8\n")
        self.write("k.vk", "in x[8]; resident y[1]; kernel { y[0] = vload(x, 0)[1] + 1; }")
        report = self.json("run", "k.vk", "-m", "m/top.yaml")
        self.assertEqual((report["machine"], report["stall_cycles"]), ("top", 3))
        for name in "top.yaml", "./top.yaml":
            self.write("m/base.yaml", f"extends: {name}")
            self.refused("run", "k.vk", "-m", "m/top.yaml", status=2, saying="extending itself")

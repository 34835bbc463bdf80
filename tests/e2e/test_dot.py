"""vliw dot: pictures, windows, and reading its text back."""
import os
import re

from harness import VliwTest
from samples import write_samples


class Dot(VliwTest):
    def setUp(self):
        super().setUp()
        write_samples(self)

    def test_it_reads_back_with_the_same_bounds(self):
        for line in ("expression", "expression --by-cycle", "graph.dot", "sums.vk -m takehome",
                     "eytzinger -p queries=8 -p depth=5 -m dsp --set scratch=64"):
            with self.subTest(line):
                drawn = self.json("dot", *line.split(), "-o", "back.dot")
                self.assertEqual(self.vliw("bounds", "back.dot").stderr, "")
                self.assertEqual(self.json("bounds", "back.dot")["bounds"], drawn["bounds"])

    def test_a_loop_reads_back_with_its_carried_edges(self):
        for args in ["ring.dot"], ["loop.vk", "-m", "dsp"]:
            drawn = self.json("dot", *args, "-o", "back.dot")
            self.assertTrue(any(edge["distance"] for edge in drawn["edges"]))
            (loop,) = self.json("bounds", "back.dot")["loops"]
            for key in "resource_ii", "recurrence_ii":
                self.assertEqual(loop[key], drawn["loops"][0][key])

    def test_cycles_keep_the_drawn_edges_even_with_spills(self):
        drawn = self.json("dot", "eytzinger", "-p", "queries=8", "--set", "scratch=48")
        self.assertGreater(drawn["overhead"]["spills"], 0)
        cycle = {node["id"]: node["cycle"] for node in drawn["nodes"]}
        self.assertEqual(len(cycle), len(drawn["nodes"]))
        for edge in drawn["edges"]:
            self.assertGreaterEqual(cycle[edge["to"]], cycle[edge["from"]] + edge["latency"])

    def test_the_critical_path_is_marked(self):
        nodes = self.json("dot", "graph.dot")["nodes"]
        self.assertEqual({node["id"]: node["height"] for node in nodes if node["critical"]},
                         {"a": 10, "slow": 8, "sum": 2, "keep": 1})

    def test_pictures(self):
        for name, start in ("a.svg", b"<?xml"), ("-a $(b).PNG", b"\x89PNG"), ("a.pdf", b"%PDF"):
            self.vliw("dot", "expression", "-o", name)
            self.assertTrue((self.folder / name).read_bytes().startswith(start))

    def test_a_large_graph_offers_a_window(self):
        args = "dot", "eytzinger", "--scheduler", "list", "-o", "big.svg"
        (window,) = re.findall(r"--cycles (\S+),", self.vliw(*args, status=2).stderr)
        self.assertFalse((self.folder / "big.svg").exists())
        self.vliw(*args, "--cycles", window)
        self.assertIn("cycle 0", self.read("big.svg"))

    def test_without_graphviz(self):
        done = self.vliw("dot", "expression", "-o", "a.svg", status=2,
                         env={**os.environ, "PATH": str(self.folder)})
        self.assertIn("install the graphviz package", done.stderr)

"""vliw dot: pictures, windows, and reading its text back."""
import json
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

    def test_only_the_bound_is_called_the_critical_path(self):
        args = "dot", "pipeline", "-m", "dsp", "-p", "rolled=1"
        drawn, text = self.json(*args), self.vliw(*args).stdout
        self.assertEqual(re.findall(r"critical path: (\d+)", text), ["99"])
        self.assertIn("longest chain of an iteration: 9", text)
        self.assertEqual([[node["op"] for node in drawn["nodes"] if node[key]]
                          for key in ("on_critical_path", "critical")],
                         [["add"], ["vload", "vmul", "vxor", "vstore"]])
        events = json.loads(self.vliw("trace", *args[1:], "--perfetto").stdout)["traceEvents"]
        self.assertEqual(
            {e["args"]["id"] for e in events if "on_critical_path" in e.get("args", {})},
            {node["id"] for node in drawn["nodes"] if node["on_critical_path"]})
        self.assertNotIn("critical path", self.vliw(*args, "--part", "0").stdout)

    def test_a_window_counts_the_cycles_of_the_run(self):
        for args in (["loop.vk", "-m", "dsp"], ["ring.dot"], ["total"],
                     ["transpose", "-m", "banked", "-p", "n=8"]):
            with self.subTest(args):
                args = [*args, "--cycles", "14..25"]
                events = json.loads(self.vliw("trace", *args, "--perfetto").stdout)["traceEvents"]
                first = {}
                for event in sorted((e for e in events if "id" in e.get("args", {})),
                                    key=lambda e: e["ts"]):
                    first.setdefault(event["args"]["id"], event["ts"])
                drawn = {node["id"]: node["run_cycle"] for node in self.json("dot", *args)["nodes"]}
                self.assertTrue(drawn)
                self.assertLessEqual(drawn.items(), first.items())
                self.assertIn(f'label="cycle {min(drawn.values())}"',
                              self.vliw("dot", *args).stdout)

    def test_an_empty_window_says_why(self):
        last = self.json("run", "loop.vk")["cycles"] - 1
        self.assertIn(f"the run ends with cycle {last}",
                      self.vliw("dot", "loop.vk", "--cycles", "900..").stderr)
        self.assertIn("--part 1 runs then",
                      self.vliw("dot", "loop.vk", "--cycles", "9..12", "--part", "0").stderr)
        self.assertNotRegex(self.vliw("dot", "loop.vk").stdout, r", cycle \d")

    def test_long_names_stay_apart(self):
        names = ["a" * 50 + end + "z" * tail for end in "01" for tail in (3, 50)] + ["b"]
        self.write("long.dot", f"digraph {{ node [engine=alu] {' '.join(names)} }}")
        labels = re.findall("label=<<b>(.*?)</b>", self.vliw("dot", "long.dot").stdout)
        self.assertEqual(len(set(labels)), len(names))
        self.assertEqual(labels[0], "a" * 19 + "…" + "a" * 16 + "0zzz")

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

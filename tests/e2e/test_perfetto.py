"""vliw trace -o trace.json, read as strictly as a trace viewer reads it."""
import collections
import json
import re

from harness import VliwTest
from samples import write_samples

HELD = "extends: toy\nname: held\ntiming:\n  mul: { latency: 4, hold: 3 }\n"


class Trace:
    """Asserts what viewers need, and binds each arrow to its slices as they do."""

    def __init__(self, test, events):
        self.tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
        self.slices, self.others, self.arrows = [], [], []
        self.counters = collections.defaultdict(list)
        latest, tails = {}, {}
        for event in events:
            test.assertIs(type(event["ts"]), int)
            before = latest.get(event["tid"], {"ts": 0, "dur": 0})
            if event["ph"] == "X":
                test.assertIs(type(event["dur"]), int)
                test.assertGreater(event["dur"], 0)
                test.assertGreaterEqual(event["ts"], before["ts"] + before["dur"], "an overlap")
                latest[event["tid"]] = event
                event["track"] = self.tracks[event["tid"]]
                (self.slices if event["cat"] == "operation" else self.others).append(event)
            elif event["ph"] in "sf":
                test.assertTrue(before["ts"] <= event["ts"] < before["ts"] + before["dur"])
                if event["ph"] == "s":
                    test.assertNotIn(event["id"], tails)
                    tails[event["id"]] = before
                else:
                    test.assertEqual(event["bp"], "e")
                    self.arrows.append((tails.pop(event["id"]), before))
            elif event["ph"] == "C":
                self.counters[event["name"]].append((event["ts"], *event["args"].values()))
        test.assertEqual(tails, {})

    def level(self, counter, cycle):
        return [value for ts, value in self.counters[counter] if ts <= cycle][-1]

    def places(self):
        return [(e["ts"], e["dur"], e["track"], e["args"]) for e in self.slices]

    def links(self):
        return sorted((a["name"], a["ts"], b["name"], b["ts"]) for a, b in self.arrows)


class Perfetto(VliwTest):
    def setUp(self):
        super().setUp()
        write_samples(self)
        self.write("held.yaml", HELD)

    def trace(self, *args):
        self.assertEqual(self.vliw("trace", *args, "-o", "trace.json").stdout, "")
        return Trace(self, json.loads(self.read("trace.json"))["traceEvents"])

    def test_every_executed_operation_has_one_slice_and_counts_as_busy(self):
        for args in (["sums.vk", "-m", "held.yaml"], ["loop.vk", "-m", "held.yaml"], ["total"],
                     ["gcd", "-p", "n=8"], ["sums.vk", "-m", "takehome"], ["graph.dot"]):
            with self.subTest(args):
                trace, run = self.trace(*args), self.json("run", *args)
                for name, engine in run["engines"].items():
                    own = [e for e in trace.slices if e["track"].split()[0] == name]
                    self.assertEqual(len(own), engine["ops"])
                    self.assertLessEqual(len({e["tid"] for e in own}), engine["slots"])
                    for cycle in range(run["cycles"]):
                        taken = sum(e["ts"] <= cycle < e["ts"] + e["dur"] for e in own)
                        self.assertAlmostEqual(trace.level(f"{name} utilization", cycle),
                                               100 * taken / engine["slots"], delta=0.01)
                for source, user in trace.arrows:
                    self.assertGreaterEqual(user["ts"], source["ts"] + source["args"]["latency"])

    def test_live_scratch_peaks_where_the_run_says(self):
        live = self.trace("sums.vk").counters["live scratch"]
        self.assertEqual(max(words for _, words in live),
                         self.json("run", "sums.vk")["scratch_peak"])

    def test_a_graph_has_its_edges_and_holds(self):
        trace = self.trace("graph.dot")
        self.assertEqual(sorted((a, b) for a, _, b, _ in trace.links()),
                         [("a", "slow"), ("b", "sum"), ("slow", "sum"), ("sum", "keep")])
        schedule = self.json("schedule", "graph.dot")["schedule"]
        self.assertEqual({e["name"]: e["ts"] for e in trace.slices},
                         {node["id"]: node["cycle"] for node in schedule})
        self.assertEqual([e["dur"] for e in trace.slices if e["name"] == "slow"], [3])

    def test_an_arrow_within_one_cycle_starts_before_it_ends(self):
        graph = 'digraph { slots="a=2" node [engine=a] late; early -> late [latency=0] }'
        self.assertEqual(self.trace(self.write("g.dot", graph)).links(), [("early", 0, "late", 0)])

    def test_a_loop_graph_repeats_and_its_arrows_cross_iterations(self):
        trace = self.trace("ring.dot", "--cycles", "1000000..1000009")
        self.assertEqual(len(trace.slices), 15)
        carried = [(b["args"]["iteration"] - a["args"]["iteration"], b["ts"] - a["ts"])
                   for a, b in trace.arrows if a["name"] == b["name"]]
        self.assertEqual(carried, [(1, 2)] * 4)
        counts = collections.Counter(e["name"] for e in self.trace("ring.dot").slices)
        self.assertEqual(len(set(counts.values())), 1, "every iteration is whole")

    def test_arrows_follow_what_really_flowed(self):
        program = """.machine toy
            $0 = const 5
            $0 = load [0]
            $1 = add $0, 1     # the load is still in flight, so this reads the constant
            $2 = sub $0, $0
            store [0], $2
            $3 = load [0]"""
        trace = self.trace(self.write("p.vasm", program), "--in", "memory=memory.json",
                           "--set", "timing.load.latency=2")
        self.assertEqual(trace.links(), [("const", 0, "add", 2), ("load", 1, "sub", 3),
                                         ("store", 4, "load", 5), ("sub", 3, "store", 4)])

    def test_a_loop_is_laid_out_round_by_round(self):
        trace = self.trace("loop.vk")
        loads = [e["args"]["iteration"] for e in trace.slices if e["name"] == "load"]
        self.assertEqual(loads, list(range(12)))
        self.assertTrue(any(e["name"].startswith("loop at line 6") for e in trace.others))

    def test_stalls_have_a_track_and_push_later_cycles_on(self):
        args = ["transpose", "-m", "banked"]
        trace, run = self.trace(*args), self.json("run", *args)
        stalls = [e for e in trace.others if e["cat"] == "stall"]
        self.assertGreater(run["stall_cycles"], 0)
        self.assertEqual(sum(e["dur"] for e in stalls), run["stall_cycles"])
        self.assertEqual({e["ts"] for e in trace.slices},
                         {step["cycle"] for step in self.json("trace", *args)["steps"]
                          if step["slots"]})

    def test_a_window_is_a_part_of_the_whole(self):
        for args in (["loop.vk", "-m", "held.yaml"], ["graph.dot"], ["transpose", "-m", "banked"]):
            with self.subTest(args):
                whole, part = self.trace(*args), self.trace(*args, "--cycles", "3..20")
                self.assertEqual(part.places(), [p for p in whole.places() if 3 <= p[0] <= 20])
                self.assertEqual(part.links(),
                                 [k for k in whole.links() if k[1] >= 3 and k[3] <= 20])
                for name in (name for name in part.counters if name.endswith("utilization")):
                    self.assertEqual([part.level(name, cycle) for cycle in range(3, 21)],
                                     [whole.level(name, cycle) for cycle in range(3, 21)])

    def test_a_window_past_the_end_is_empty_and_warned_of(self):
        for name in "sums.vk", "graph.dot", "ring.dot":
            done = self.vliw("trace", name, "--perfetto", "--cycles", f"{2**64 - 2}..")
            self.assertIn("nothing issues", done.stderr)
            self.assertEqual(Trace(self, json.loads(done.stdout)["traceEvents"]).slices, [])

    def test_a_long_run_is_refused_with_a_window_that_fits(self):
        self.write("long.vasm", ".machine toy\n$0 = const 300000\n"
                                "top: $0 = sub $0, 1 | cond_jump $0, top")
        done = self.vliw("trace", "long.vasm", "-o", "trace.json", status=2)
        self.assertEqual(re.findall(r"--cycles \S+", done.stderr), ["--cycles 0..250000"])
        self.assertFalse((self.folder / "trace.json").exists())
        self.assertEqual(len(self.trace("long.vasm", "--cycles", "299990..299999").slices), 20)

    def test_a_fault_leaves_no_file(self):
        self.write("p.vasm", "$0 = div $0, $1")
        self.refused("trace", "p.vasm", "-o", "trace.json", status=1, saying="zero")
        self.assertFalse((self.folder / "trace.json").exists())

    def test_json_keeps_the_steps(self):
        self.vliw("trace", "total", "--json", "-o", "steps.json")
        self.assertIn("steps", json.loads(self.read("steps.json")))

    def test_names_stay_text(self):
        self.write("g.dot", 'digraph { slots="a=1" "\\"}]<b>é" [engine=a] }')
        self.assertEqual([e["name"] for e in self.trace("g.dot").slices], ['"}]<b>é'])

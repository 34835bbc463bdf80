"""The package does each command's job, and says what the command says."""
import copy
import json
import pathlib
import pickle
import re
import subprocess
import sys

import networkx
import numpy
import pandas
import vliwkit
from harness import needs_c
from package import SCALE, PackageTest, doubling

WARP = "threads 64\nif tid % 2 == 0\nwork 5\nend\nrun 32\n"


class SameAsTheCommand(PackageTest):
    def test_runs_give_equal_json_and_text(self):
        self.write("scale.vk", SCALE)
        self.write("x.json", [5] * 4)
        self.write("p.json", doubling(4))
        for words, input, flags in [
            ("expression", "expression", {}),
            ("scale.vk -p n=4 --in x=x.json -m dsp -O --disable fuse --disable fold", "scale.vk",
             dict(params={"n": 4}, inputs={"x": [5] * 4}, machine="dsp", optimize=True,
                  disable=["fuse", "fold"])),
            ("add --set engines.load.slots=2 --set immediates=false --scheduler list", "add",
             dict(set={"engines": {"load": {"slots": 2}}, "immediates": False}, scheduler="list")),
            ("scale.vk --print y --idle --repeat 3 --advice never", pathlib.Path("scale.vk"),
             dict(print="y", idle=True, repeat=3, advice=False, fast_math=False, seed=None)),
            ("p.json --in memory=x.json --repack", "p.json", dict(memory="x.json", repack=True)),
        ]:
            with self.subTest(words):
                result, want = vliwkit.run(input, **flags), self.json("run", *words.split())
                self.assertEqual(result.json, want)
                self.assertEqual(result.text, self.vliw("run", *words.split()).stdout)
                for key in ("cycles", "lower_bound", "gap", "optimal", "checked", "bounds",
                            "bottleneck", "stall_cycles", "scratch_peak", "advice"):
                    self.assertEqual(getattr(result, key), want[key], key)
                for name, engine in want["engines"].items():
                    self.assertEqual(result.engines[name].ops, engine["ops"])
                    self.assertAlmostEqual(result.engines[name].utilization, engine["utilization"],
                                           places=3)

    def test_every_command_is_reachable(self):
        self.write("w.txt", WARP)
        calls = {
            "bounds add": lambda: vliwkit.bounds("add"),
            "schedule expression --why y --cycles 2..8":
                lambda: vliwkit.schedule("expression", why="y", cycles=range(2, 9)),
            "dot expression --by-cycle": lambda: vliwkit.dot("expression", by_cycle=True),
            "report expression": lambda: vliwkit.report("expression"),
            "sweep add n=24,16,8 lanes=4,8":
                lambda: vliwkit.sweep("add", {"n": range(24, 0, -8), "lanes": [4, 8]}),
            "diff add n=8 n=16": lambda: vliwkit.diff("add", {"n": 8}, {"n": 16}),
            "check add": lambda: vliwkit.check("add"),
            "trace expression": lambda: vliwkit.trace("expression"),
            "access --address 128*lane": lambda: vliwkit.access(address="128*lane"),
            "stride add": lambda: vliwkit.stride("add"),
            "warp w.txt": lambda: vliwkit.warp("w.txt"),
            "gpu occupancy --cc 8.6 --registers 48":
                lambda: vliwkit.gpu("occupancy", cc=8.6, registers=48),
            "gpu banks 4 260 - 8": lambda: vliwkit.gpu("banks", 4, 260, "-", 8),
            "gpu tiling --size 64 --tile 16":
                lambda: vliwkit.command("gpu tiling", size=64, tile=16),
            "list limits": lambda: vliwkit.bundled("limits"),
        }
        for words, call in calls.items():
            with self.subTest(words):
                report = call()
                self.assertEqual(report.json, self.json(*words.split()))
                self.assertEqual(report.text, self.vliw(*words.split()).stdout)
        self.assertEqual(vliwkit.show("toy"), self.vliw("show", "toy").stdout)
        self.assertEqual(vliwkit.debug("expression", ["step 3", "print ab"]).text,
                         self.vliw("debug", "expression", input="step 3\nprint ab\n").stdout)
        commands = set(re.findall(r"^  (\w+)  +[A-Z]", self.vliw("--help").stdout, re.M))
        self.assertEqual(commands - set(vliwkit.__all__), {"list"})

    def test_errors_carry_its_message_and_status(self):
        self.write("bad.vk", "out y[1];\nkernel { y[0] = z; }")
        self.write("fault.json", [{"load": [["load", 0, 0]]}])
        for words, flags in [("eytzingr", {}), ("bad.vk", {}), ("fault.json", {}),
                             ("add --efort 3", {"efort": 3}), ("add --effort x", {"effort": "x"}),
                             ("add --repack", {"repack": True}), ("add -m dps", {"machine": "dps"}),
                             ("add -o no/x.txt", {"output": "no/x.txt"}),
                             ("add --max-cycles 2", {"max_cycles": 2})]:
            with self.subTest(words):
                error = self.raises(vliwkit.Error, "", vliwkit.run, words.split()[0], **flags)
                said = self.vliw("run", *words.split(), status=error.status).stderr
                self.assertEqual(f"{error}\n", said)
                self.assertEqual(str(pickle.loads(pickle.dumps(error))), str(error))
        error = self.raises(vliwkit.Error, "'z'", vliwkit.run, "bad.vk")
        self.assertEqual(error.diagnostics[0][:4], ("error", "bad.vk", 2, 17))
        self.raises(vliwkit.InvalidError, "too many", vliwkit.check, [{"flow": [("pause",)] * 2}])
        error = self.raises(vliwkit.InvalidError, "1 of 2 files passed", vliwkit.check, [{}],
                            [{"flow": [("pause",)] * 2}], machine="takehome")
        self.assertEqual(json.loads(error.output)["failed"], 1)
        self.raises(TypeError, "a dict", vliwkit.run, "add", inputs=[1, 2])
        self.raises(TypeError, "not dict", vliwkit.run, {"alu": []})
        self.raises(vliwkit.UsageError, "NUL", vliwkit.run, "add\0")
        self.raises(vliwkit.UsageError, "steps of 1", vliwkit.trace, "add", cycles=range(0, 9, 2))

    def test_warnings_point_at_the_caller(self):
        with self.assertWarnsRegex(vliwkit.VliwWarning, "runs as written") as caught:
            result = vliwkit.run(doubling(1), memory=[1], optimize=True)
        self.assertEqual(caught.filename, __file__)
        self.assertIn("add --repack", result.messages)
        self.assertIn("only the first 1", vliwkit.run(SCALE, inputs={"x": [1]}).messages)

    def test_files_are_written_once(self):
        pathlib.Path("link.txt").symlink_to(self.write("y.txt", "old"))
        result = vliwkit.run(SCALE, params={"n": 2}, inputs={"x": [1, 2]}, log="log.csv",
                             dump={"y": "link.txt"}, output="run.txt")
        self.assertEqual((self.read("y.txt"), self.read("run.txt")), ("4\n7\n", result.text))
        self.assertEqual(result.json["cycles"], result.cycles)
        self.assertEqual(len(self.read("log.csv").splitlines()), 2)
        vliwkit.dot("expression", output=pathlib.Path("graph.png"))
        self.assertEqual(pathlib.Path("graph.png").read_bytes()[:4], b"\x89PNG")
        self.raises(vliwkit.UsageError, "overwrite the input", vliwkit.run,
                    self.write("mine.vk", SCALE), output="mine.vk")


class Inputs(PackageTest):
    def test_source_text_of_each_kind(self):
        kernel = vliwkit.run(SCALE, inputs={"x": range(16)})
        for text, kind in [(SCALE, "kernel"), ("out y[1]; kernel { y[0] = 1; }", "kernel"),
                           ("digraph { load -> store }", "graph"), (kernel.assembly, "program"),
                           ('[{"load": [["const", 0, 1]]}]', "program"),
                           ("$0 = const 1", "program")]:
            self.assertEqual(vliwkit.run(text, scheduler=None)["kind"], kind)
        self.assertEqual(vliwkit.run(kernel.assembly).buffers["y"][15], 46)
        self.raises(vliwkit.Error, "mine.vk:1:", vliwkit.run, vliwkit.Source("oops", "mine.vk"))
        self.assertEqual(vliwkit.run(self.write("odd [1].vk", SCALE)).cycles, kernel.cycles)
        self.raises(vliwkit.UsageError, "cannot open it", vliwkit.run, "odd [2].vk")
        self.assertEqual(vliwkit.diff(SCALE, SCALE.replace("16", "17"))["a"]["cycles"],
                         kernel.cycles)
        self.assertEqual(vliwkit.diff(kernel, vliwkit.run(SCALE)).change, 0)
        self.assertEqual(vliwkit.warp(WARP).json, self.json("warp", self.write("w.txt", WARP)))

    @needs_c
    def test_c_text(self):
        text = "int f(int n) { return n * K + ON; }"
        result = vliwkit.run(text, params={"n": -2}, defines={"K": 3, "ON": None}, effort=0)
        self.assertEqual(result.returned, -5)
        self.raises(vliwkit.Error, "undeclared", vliwkit.run, text)

    def test_machines_of_each_kind(self):
        wide = {"extends": "toy", "name": "wide", "engines": {"load": {"slots": 3}}}
        self.write("wide.yaml", "extends: toy\nengines: { load: { slots: 3 } }\n")
        want = self.json("run", "expression", "-m", "wide.yaml")
        for machine in wide, "wide.yaml", pathlib.Path("wide.yaml"):
            self.assertEqual(vliwkit.run("expression", machine=machine).json, want)
        unnamed = vliwkit.run("expression",
                              machine={"extends": pathlib.Path("wide.yaml"), "lanes": 4})
        self.assertEqual(vliwkit.run(unnamed.assembly).cycles, want["cycles"])
        self.raises(vliwkit.UsageError, "engines", vliwkit.run, "add", machine={"engine": {}})
        self.assertEqual(vliwkit.sweep("expression", {"machine": ["toy", wide]}).best.cycles,
                         want["cycles"])

    def test_networkx_graphs(self):
        graph = networkx.DiGraph()
        graph.add_node((0, 1), op="load", latency=numpy.float32(3))
        graph.add_node('say "é"\\', label="mul", color=None)
        graph.add_edges_from([((0, 1), 'say "é"\\'), ('say "é"\\', "store", {"latency": 4})])
        result = vliwkit.run(graph)
        self.assertEqual([(op.name[:7], op.engine, op.cycle) for op in result.schedule],
                         [("(0, 1)", "load", 0), ('say "é"', "alu", 3), ("store", "store", 7)])
        self.raises(vliwkit.UsageError, "no program", getattr, result, "bundles")

        loop = networkx.MultiDiGraph(slots={"mac": 1}, loop=True)
        loop.add_node("sum", engine="mac", latency=5)
        loop.add_edges_from([("sum", "sum", {"distance": 2}), ("sum", "sum", {"distance": 5})])
        result = vliwkit.run(loop)
        self.assertEqual((result.cycles, result.loops[0].recurrence_ii), (3, 3))
        self.assertEqual(vliwkit.sweep(loop, {"engines.mac.slots": [1, 2]}).best.cycles, 3)
        slashed = networkx.DiGraph()
        slashed.add_nodes_from([r"a\b", r"c\\", r'd\\"'], op="add")
        self.assertEqual([op.name for op in vliwkit.run(slashed).schedule], list(slashed))
        self.raises(vliwkit.UsageError, "directed", vliwkit.run, networkx.Graph())
        self.raises(vliwkit.UsageError, "same text", vliwkit.run, networkx.DiGraph([(1, "1")]))


class Results(PackageTest):
    def test_a_result_has_views(self):
        result = vliwkit.run("expression")
        self.assertEqual(result.view("schedule", why="y").json,
                         self.json("schedule", "expression", "--why", "y"))
        self.assertEqual(result.html, self.vliw("report", "expression").stdout)
        self.assertIn("<svg", result.view("dot").svg)
        self.raises(vliwkit.UsageError, "finished run", result.view, "bounds", machine="dsp")
        self.raises(TypeError, "cannot be pickled", copy.deepcopy, result)
        self.raises(AttributeError, "no 'nothing'", getattr, result.view("bounds"), "nothing")

    def test_a_report_can_leave_its_process(self):
        report = vliwkit.bounds("expression")
        sent = pickle.loads(pickle.dumps(report))
        self.assertEqual((sent.text, list(sent)), (report.text, list(report.json)))

    def test_a_sweep_becomes_a_frame(self):
        sweep = vliwkit.sweep(["add", SCALE], {"engines.load.slots": [0, 1, 2], "n": "8..16:8"})
        self.assertEqual(sweep.best.at, {"engines.load.slots": 2, "n": 8})
        self.assertEqual((len(sweep), sweep[0].cycles), (6, None))
        self.assertIn("load", sweep[0].error)
        for frame in sweep.to_pandas(), pandas.DataFrame(sweep):
            self.assertEqual(list(frame.columns[:3]), ["engines.load.slots", "n", "cycles"])
            self.assertEqual(list(frame.cycles[2:]), [point.cycles for point in sweep[2:]])
            self.assertEqual(frame.cycles.idxmin(), 4)
        self.assertEqual(pickle.loads(pickle.dumps(sweep)).csv, sweep.csv)

    def test_shards_merge(self):
        axes = {"n": [8, 16, 24], "immediates": numpy.array([True, False])}
        whole = vliwkit.sweep("add", axes, output="all.csv")
        self.assertEqual(whole.json,
                         self.json("sweep", "add", "n=8,16,24", "immediates=true,false"))
        first = vliwkit.sweep("add", axes, shard="1/2")
        vliwkit.sweep("add", axes, shard="2/2", save="second.jsonl")
        self.assertEqual((first.complete, first.svg[:4]), (False, whole.svg[:4]))
        self.assertEqual(vliwkit.merge(first, "second.jsonl").json, whole.json)
        self.assertEqual(self.read("all.csv"), whole.csv)
        self.raises(vliwkit.UsageError, "no/a.csv", vliwkit.sweep, "add", axes, output="no/a.csv")

    def test_nothing_else_is_needed(self):
        script = ("import sys, vliwkit; r = vliwkit.run('in x[2][2]; kernel {}', "
                  "inputs={'x': [[1, 2], [3, 4]]}); print(r.buffers['x'], r.buffers['x'].tolist())")
        done = subprocess.run([sys.executable, "-BS", "-c", script], capture_output=True, text=True,
                              check=False)
        self.assertEqual(done.stdout + done.stderr, "[[1, 2], [3, 4]] [[1, 2], [3, 4]]\n")

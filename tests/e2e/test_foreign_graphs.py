"""Other tools' graphs: the machine file to paste, and --infer-distances through every command."""
import shutil
import subprocess
import unittest

from harness import VliwTest

RING = """digraph {
  i [opcode=phi]; next [opcode=add]; x [opcode=load]; sum [opcode=mul]
  i -> next -> i; i -> x -> sum -> sum
}"""
BACK_EDGES = [{"from": "next", "to": "i", "distance": 1},
              {"from": "sum", "to": "sum", "distance": 1}]


def chain(labels, attributes=""):
    nodes = [f'n{i} [{attributes} label="{label}"]' for i, label in enumerate(labels)]
    return "digraph { %s; %s }" % ("; ".join(nodes),
                                   " -> ".join(f"n{i}" for i in range(len(labels))))


class Pasting(VliwTest):
    def paste(self, *args, name="pasted.yaml", status=2):
        """Save the file that the error ends with, and return its aliases."""
        said = self.vliw(*args, status=status).stderr
        self.write(name, said[said.index("\nextends: "):])
        return [line.split(" # ")[0].strip() for line in self.read(name).splitlines()[3:]]

    def test_each_unknown_operation_gets_one_line(self):
        labels = [f"{op} v{i} BB=body,\n{i}, ASAP=2" for i in range(50)
                  for op in ("LOADB", "MULT", "add")]
        self.write("g.dot", chain(labels))
        self.assertEqual(self.paste("run", "g.dot", "-m", "dsp"), ["LOADB: load", "MULT: mul"])
        self.assertEqual(self.json("run", "g.dot", "-m", "pasted.yaml")["cycles"], 50 * (4 + 3 + 1))

    def test_records_are_told_apart_by_the_field_that_has_the_operation(self):
        self.write("g.dot", chain(["{acc|mul}", "{acc|MAC2}", "{<p> tmp|MAC3}"], "shape=record"))
        self.assertEqual(self.paste("run", "g.dot"), ["MAC: madd"])
        self.assertEqual(self.json("run", "g.dot", "-m", "pasted.yaml")["readings"], [
            {"name": "mul", "op": "mul", "by": "word", "nodes": 1},
            {"name": "MAC", "op": "madd", "by": "word", "nodes": 2}])

    def test_odd_characters(self):
        self.write("g.dot", chain(["<<", "*", "null", "it's #1: [x]", "乘法", "7", "x" * 5000]))
        self.assertEqual(self.paste("run", "g.dot"), [
            "'<<': shl", "'*': mul", "'null': add", "it: add", "'乘法': add", "default: add"])
        done = self.vliw("run", "g.dot", "-m", "pasted.yaml")
        self.assertIn("7 cycles", done.stdout)
        self.assertIn("get the machine's default", done.stderr)

    def test_plain_text_nodes(self):
        self.write("g.dot", chain(["LOD", "MULT", "STR"], "shape=plaintext"))
        self.paste("run", "g.dot", "-m", "dsp")
        self.assertEqual(self.json("run", "g.dot", "-m", "pasted.yaml")["cycles"], 8)

    def test_it_extends_a_machine_file_from_any_folder(self):
        self.write("my: machine.yaml", "extends: toy\ntiming: {load: 9}\naliases: {ST: store}")
        self.write("g.dot", chain(["LD", "ST"]))
        (self.folder / "sub").mkdir()
        self.paste("run", "g.dot", "-m", "my: machine.yaml", name="sub/more.yaml")
        self.assertEqual(self.json("run", "g.dot", "-m", "sub/more.yaml")["cycles"], 10)

    def test_operations_that_the_machine_lacks_are_listed_too(self):
        self.write("g.dot", chain(["vmul", "fadd", "input"]))
        self.assertEqual(self.paste("run", "g.dot", "-m", "tiny"),
                         ["vmul: mul", "fadd: add", "input: none"])
        self.assertEqual(self.json("run", "g.dot", "-m", "pasted.yaml")["cycles"], 3 + 1)

    def test_a_sweep_prints_it_too(self):
        self.write("g.dot", chain(["LOD", "output"]))
        sweep = "sweep", "g.dot", "engines.load.slots=1,2"
        self.assertEqual(self.paste(*sweep), ["LOD: load", "output: none"])
        self.vliw(*sweep, "-m", "pasted.yaml", "--set", "aliases.input=none", "--save", "s.jsonl")


class Labels(VliwTest):
    def test_a_float_type_beside_the_operation_counts(self):
        for label, machine, op in [
                ("add.f32", "dsp", "fadd"), ("f64.mul", "dsp", "fmul"),
                ("float sub", "dsp", "fsub"),
                ("{3|mul|f32}", "dsp", "fmul"), ("load f32", "dsp", "load"),
                ("add.s32", "dsp", "add"), ("add i, 1; float x", "dsp", "add"),
                ("add.f32", "tiny", "add")]:
            result = self.json("bounds", self.write("g.dot", chain([label])), "-m", machine)
            self.assertEqual(result["readings"][0]["op"], op, label)


class InferredDistances(VliwTest):
    def setUp(self):
        super().setUp()
        self.write("ring.dot", RING)

    def test_the_error_names_the_flag(self):
        self.refused("run", "ring.dot", status=2, saying="--infer-distances")

    def test_the_edges_are_listed(self):
        for command in "run", "bounds":
            args = command, "ring.dot", "-m", "dsp", "--infer-distances"
            result = self.json(*args)
            self.assertEqual(result["loops"][0]["ii"], 3)
            self.assertEqual(result["inferred_distances"], BACK_EDGES)
            self.assertIn("next -> i, sum -> sum", self.vliw(*args).stdout)

    def test_no_verdict_hides_what_is_assumed(self):
        block = r"{\<kind:pi-block\>\n %x = load i32, ptr %p\n store i32 %x, ptr %q\n}"
        self.write("pi.dot", chain([block], "shape=record"))
        self.write("only.dot", chain([r"{pi-block\nwith\n2 nodes\n}"], "shape=record"))
        machine = ["-m", self.write("m.yaml", "{extends: dsp, aliases: {pi-block: add}}")]
        for graph, assumed in [("ring.dot", "a distance of 1 for the back edges"),
                               ("pi.dot", "that all accesses in a pi-block meet"),
                               ("only.dot", "that a pi-block is one operation")]:
            args = [graph, *machine, "--infer-distances"]
            for command in "run", "bounds", "schedule", "dot":
                with self.subTest(graph, command=command):
                    self.assertIn(assumed, " ".join(self.vliw(command, *args).stdout.split()))
            (caveat,) = self.json("run", *args)["caveats"]
            self.assertEqual(caveat["kind"], "assumed_dependences")
            self.assertIn("optimal, if the assumed dependences are right",
                          self.vliw("sweep", *args, "timing.mul=2,3").stdout)
        self.vliw("dot", "ring.dot", "--infer-distances", "-o", "stated.dot")
        self.assertNotIn("caveats", self.json("run", "stated.dot", "--infer-distances"))

    def test_a_name_that_only_starts_with_phi_is_none(self):
        graph = "digraph { node [op=add]; first -> NAME -> first }"
        for name, target in ("phi3", "phi3"), ("philip", "first"):
            result = self.json("run", self.write("g.dot", graph.replace("NAME", name)),
                               "--infer-distances")
            self.assertEqual(result["inferred_distances"][0]["to"], target)

    def test_every_command_takes_it(self):
        for line in ("schedule", "check", "dot", "report -o r.html", "trace -o t.json",
                     "diff ring.dot", "sweep timing.mul=1,2"):
            with self.subTest(line):
                command, *rest = line.split()
                done = self.vliw(command, "ring.dot", *rest, "--infer-distances")
                self.assertIn("2 back edges: next -> i, sum -> sum", done.stderr)

    def test_the_drawing_keeps_the_distances(self):
        self.vliw("dot", "ring.dot", "-m", "dsp", "--infer-distances", "-o", "back.dot")
        self.assertEqual(self.json("run", "back.dot")["loops"][0]["ii"], 3)

    def test_a_saved_sweep_tells_it_apart(self):
        sweep = "sweep", "ring.dot", "timing.mul=2,5", "--save", "s.jsonl"
        for _ in range(2):
            points = self.json(*sweep, "--infer-distances")["points"]
            self.assertEqual([point["loops"][0]["ii"] for point in points], [2, 5])
            self.assertEqual(points[1]["inferred_distances"], BACK_EDGES)
        self.refused(*sweep, status=1, saying="cannot be mixed")

    def test_a_graph_without_a_cycle_stays_a_block(self):
        result = self.json("run", self.write("g.dot", chain(["add", "mul"])), "--infer-distances")
        self.assertEqual((result["cycles"], result["inferred_distances"]), (2, []))

    def test_it_is_for_graphs_only(self):
        self.refused("run", "expression", "--infer-distances", status=2, saying="does not apply")

    @unittest.skipUnless(shutil.which("opt"), "LLVM's opt is not installed")
    def test_a_graph_from_opt(self):
        self.write("f.ll", """define i32 @f(i32 %n) {
            entry:
              br label %body
            body:
              %i = phi i32 [ 0, %entry ], [ %next, %body ]
              %hash = phi i32 [ 1, %entry ], [ %mixed, %body ]
              %scaled = mul i32 %hash, 31
              %mixed = xor i32 %scaled, %i
              %next = add i32 %i, 1
              %more = icmp slt i32 %next, %n
              br i1 %more, label %body, label %done
            done:
              ret i32 %mixed
            }""")
        subprocess.run(["opt", "-passes=dot-ddg", "-disable-output", "f.ll"], cwd=self.folder,
                       capture_output=True, check=True)
        (graph,) = self.folder.glob("ddg.*.dot")
        result = self.json("run", graph, "-m", "dsp", "--infer-distances")
        self.assertEqual(result["loops"][0]["recurrence_ii"], 3 + 1)
        self.assertEqual({edge["to"] for edge in result["inferred_distances"]}, {"%i", "%hash"})

"""Arrays in and out, and lists of bundles."""
import collections
import enum
import json
import random
from concurrent.futures import ThreadPoolExecutor

import numpy
import pandas
import vliwkit
from harness import needs_c
from package import SCALE, PackageTest, doubling

COUNT_DOWN = [{"load": [("const", 2, 1), ("load", 1, 0)]},
              {"alu": [("-", 1, 1, 2), ("+", 3, 3, 1)], "flow": [("cond_jump", 1, 1)]},
              {"store": [("store", 0, 3)]}]


class Arrays(PackageTest):
    def assert_same(self, got, want):
        self.assertEqual((got.dtype, got.shape, got.tobytes()),
                         (want.dtype, want.shape, want.tobytes()))

    def test_any_sequence_fills_a_buffer(self):
        values = numpy.arange(16)
        for data in (values, values.astype(">u2"), values.astype(float), list(values), range(16),
                     numpy.arange(32)[::2] // 2, pandas.Series(values), bytes(range(16)),
                     (i for i in range(16)), self.write("x.txt", " ".join(map(str, range(16))))):
            result = vliwkit.run(SCALE, inputs={"x": data}, expect={"y": values * 3 + 1},
                                 params={"n": numpy.int64(16)}, optimize=numpy.False_)
            self.assert_same(result.buffers["y"], (values * 3 + 1).astype("uint32"))
        self.raises(vliwkit.InvalidError, "y[0] is 1", vliwkit.run, SCALE, inputs={"x": values},
                    expect={"y": values})
        for mask in values > 0, [False, True]:
            self.assertEqual(list(vliwkit.run(SCALE, inputs={"x": mask}).buffers["y"][:2]), [1, 4])
        self.raises(KeyError, "there are: x, y", result.buffers.__getitem__, "z")

    def test_parts_of_buffers(self):
        x = numpy.arange(6, dtype="int32").reshape(3, 2)
        buffers = vliwkit.run("in int x[3][2]; in int y[6]; kernel {}",
                              inputs={"x": x, "y": x}).buffers
        for key, want in [("y[1..2]", x.ravel()[1:3]), (("y", range(4, 6)), x[2]), ("x[1]", x[1]),
                          ("x[1..]", x[1:]), ("x[2][0..1]", x[2])]:
            self.assert_same(buffers[key], want)
        self.raises(KeyError, "whose length is 6", buffers.__getitem__, "y[0..6]")

    def test_numbers_of_every_length_arrive(self):
        values = [10**k + step for k in range(10) for step in (-1, 0, 1)] + [2**32 - 1]
        result = vliwkit.run("in x[31]; kernel {}", inputs={"x": values})
        self.assertEqual(result.buffers["x"].tolist(), values)

    def test_data_that_does_not_fit_is_refused(self):
        for data, saying in [([1.5], "1.5"), ([2**32], "4294967296"), ([0] * 17, "holds 16"),
                             ([1, None], "expected a number"), ([[1], [2, 3]], "row"),
                             ([1j], "expected a number")]:
            self.raises(vliwkit.UsageError, saying, vliwkit.run, SCALE, inputs={"x": data})

    def test_types_and_rows(self):
        kernel = "inout float f[2][3]; inout int i[2]; in float s; temp t[1]; kernel { t[0] = 7; }"
        floats = numpy.array([[0.1, -0.0], [numpy.inf, 1e-45], [3e38, -numpy.inf]], "float32").T
        result = vliwkit.run(kernel, inputs={"f": floats, "i": [-2**31, 5], "s": numpy.nan},
                             machine="dsp", optimize=True)
        self.assert_same(result.buffers["f"], floats)
        self.assert_same(result.buffers["i"], numpy.array([-2**31, 5], "int32"))
        self.assertTrue(numpy.isnan(result.buffers["s"][0]))
        self.assertEqual(result.buffers["t"][0], 7)
        result.buffers["i"][0] = 0
        self.assertEqual(result.buffers["i"][0], -2**31)
        with self.assertWarnsRegex(vliwkit.VliwWarning, "rows of 3"):
            vliwkit.run(kernel, inputs={"f": floats.T})

    @needs_c
    def test_narrow_and_wide_types_of_c(self):
        names = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
        inputs = {name: numpy.array([numpy.iinfo(name).min, numpy.iinfo(name).max, 1], name)
                  for name in names}
        inputs.update(d=numpy.array([0.1, -1e300, 5e-324]), b=numpy.array([True, False, True]))
        source = ("#include <stdint.h>\nint64_t f(double d[3], _Bool b[3], "
                  + ", ".join(f"{name}_t {name}[3]" for name in names) + ") { return int64[0]; }")
        result = vliwkit.run(source, inputs=inputs, effort=0)
        for name, want in inputs.items():
            self.assert_same(result.buffers[name], want)
        self.assertEqual(result.returned, -2**63)
        self.raises(vliwkit.UsageError, "128", vliwkit.run, source, inputs={"int8": [128]})


class Bundles(PackageTest):
    def test_a_repack_comes_back_in_the_same_form(self):
        bundles, words = doubling(12), list(range(12))
        result = vliwkit.repack(bundles, memory=words)
        self.assertEqual((bundles, words), (doubling(12), list(range(12))))
        self.assertLess(result.cycles, 20)
        for bundle in result.bundles:
            self.assertIs(type(bundle), dict)
            self.assertEqual({(type(slots), type(slot)) for slots in bundle.values()
                              for slot in slots}, {(list, tuple)})
            hash(tuple(slot for slots in bundle.values() for slot in slots))
        self.assertEqual(vliwkit.load(result.bundles).simulate(words),
                         (result.cycles, [2 * word for word in words]))
        files = self.write("p.json", bundles), "--in", "memory=" + self.write("m.json", words)
        self.vliw("schedule", *files, "--repack", "-o", "new.json")
        self.assertEqual(json.loads(json.dumps(result.bundles)), json.loads(self.read("new.json")))
        self.assertEqual({**result.json, "input": "p.json"}, self.json("run", *files, "--repack"))

    def test_a_straight_program_needs_no_memory(self):
        result = vliwkit.repack(doubling(4))
        self.assertEqual(vliwkit.load(result.bundles).simulate([1] * 4), (result.cycles, [2] * 4))
        self.assertEqual(result.json["cycles"], result.cycles)
        self.assertIn("no memory image", result.messages)
        self.assertIsNone(result._repr_html_())
        self.raises(KeyError, "nothing ran", result.buffers.__getitem__, "memory")

    def test_a_program_with_jumps_needs_memory_only_for_its_cycles(self):
        result = vliwkit.repack(COUNT_DOWN)
        self.assertEqual(vliwkit.load(result.bundles).simulate([4]).memory, [10])
        self.raises(vliwkit.UsageError, "only a run", getattr, result, "cycles")
        self.assertIn("not run", repr(result))
        self.assertIsNone(result._repr_html_())
        self.assertNotIn("cycles", result.json)
        self.assertRegex(result.text, r"takehome\nAt least \d+ cycles?.\n--repack: [^\n]*\n$")
        self.vliw("schedule", self.write("p.json", COUNT_DOWN), "--repack", "-o", "new.json")
        self.assertEqual(json.loads(json.dumps(result.bundles)), json.loads(self.read("new.json")))

    def test_a_repack_saves_the_program(self):
        for memory in None, [1, 2]:
            result = vliwkit.repack(doubling(2), memory, output="new.json")
            self.assertEqual(json.loads(self.read("new.json")),
                             json.loads(json.dumps(result.bundles)))
        self.raises(vliwkit.UsageError, "no/x.json", vliwkit.repack, [], output="no/x.json")

    def test_lists_are_checked_on_their_machine(self):
        wide = [{"alu": [("+", i, 0, 0) for i in range(12)]}]
        self.assertEqual(vliwkit.check([wide, doubling(1)]).machine, "takehome")
        self.raises(vliwkit.InvalidError, "1 of 2 files passed", vliwkit.check, wide, "no.json")
        self.raises(vliwkit.InvalidError, "but <against> gives", vliwkit.check, wide,
                    against=doubling(1), memory=[1])
        self.raises(TypeError, ".bundles", vliwkit.check, vliwkit.repack(wide), against=wide)

    def test_claims_ranges_and_other_programs(self):
        bundles, words = doubling(4), [5, 6, 7, 8]
        trace = {(0, i, "value"): word for i, word in enumerate(words)}
        files = self.write("p.json", bundles), "--in", "memory=" + self.write("m.json", words)
        claimed = vliwkit.repack("p.json", words, fixed=[range(0, 1), range(3, 4)],
                                 regions=range(0, 2), names={1: ("x", 1)}, pipeline=False,
                                 expect={("memory", range(2, 4)): [14, 16]})
        self.assertEqual(claimed.json, self.json(
            "run", *files, "--repack", "--fixed=0..0", "--fixed=3..3", "--region=0..1",
            "--no-pipeline", "--expect", "memory[2..3]=" + self.write("e.json", [14, 16]),
            "--names", self.write("n.json", {"x": 1})))
        self.assertEqual(vliwkit.load(claimed.bundles).simulate(words).memory, [10, 12, 14, 16])
        self.raises(vliwkit.UsageError, "range(", vliwkit.repack, bundles, words, fixed=(0, 8))

        self.assertTrue(vliwkit.run(bundles, memory=words, values=trace)["compared_values"])
        self.raises(vliwkit.InvalidError, "value", vliwkit.run, bundles, memory=[5, 6, 7, 9],
                    values=trace)
        vliwkit.check(doubling(3), against=bundles, memory=words, compare=("memory", range(3)))
        self.raises(vliwkit.InvalidError, "memory[3]", vliwkit.check, doubling(3), against=bundles,
                    memory=words)

    def test_generators_may_use_their_own_types(self):
        Slot = collections.namedtuple("Slot", "op dest value")
        Word = enum.IntEnum("Word", "SUM")
        Op = enum.Enum("Op", {"STORE": "store"}, type=str)
        first = collections.defaultdict(list)
        first["load"] += [Slot("const", Word.SUM, -2**70 - 1), ["const", numpy.int64(0), 1]]
        bundles = (first, {"debug": [("x", object(), {(1, 2): float("nan")}, {1}, "é\0", None)]},
                   collections.OrderedDict([(Op.STORE, ((Op.STORE, 0, 1),))]),
                   {"flow": [("halt",)]}, None)
        self.assertEqual(vliwkit.load(bundles).simulate([0, 0]), (3, [0, 2**32 - 1]))
        self.assertIsNone(vliwkit.run(bundles, memory=[0, 0]).bundles[-1])
        self.assertEqual(vliwkit.load([]).simulate([7]), (0, [7]))

    def test_mistakes_name_their_bundle(self):
        for slot, saying in [(("const", 0), "takes 2 operands"), (("const", 0, 1.0), "a fraction"),
                             (("const", True, 1), "true or false"), (("const", -1, 1), "negative"),
                             (("const", "tmp", 1), "a string"), (("cnst", 0, 1), "'const'")]:
            error = self.raises(vliwkit.Error, saying, vliwkit.load, [{}, {"load": [slot]}, {}])
            self.assertIn("bundle 1", str(error))
        circle = []
        circle.append({"alu": circle})
        self.raises(ValueError, "contains itself", vliwkit.load, circle)
        self.raises(vliwkit.UsageError, "raw program", vliwkit.load, "add")

    def test_memory_comes_back_as_it_was_given(self):
        program = vliwkit.load(doubling(2))
        self.assertEqual(program.simulate((1, -1, numpy.int8(3))).memory, [2, 2**32 - 2, 3])
        for kind in "int64", "uint32", "int16", ">i4", object, float:
            given = numpy.array([1, 2, 3], kind)
            memory = program.simulate(given).memory
            self.assertEqual((memory.dtype, list(memory), given[0]), ("uint32", [2, 4, 3], 1))
        for bad in [0, 2**32], [0, 0.5], numpy.array([0, -2**31 - 1]), [0, None]:
            self.raises(vliwkit.UsageError, "memory[1]", program.simulate, bad)
        self.raises(vliwkit.InvalidError, "bundle 8", program.simulate, [1])
        compiled = vliwkit.run(SCALE, params={"n": 1}, inputs={"x": [2]}).assembly
        self.assertEqual(vliwkit.load(compiled).simulate().memory, [2, 7])
        self.assertEqual(vliwkit.load(compiled).simulate([3.0]).memory, [3, 10])

    def test_one_program_serves_many_inputs_and_threads(self):
        program, counts = vliwkit.load(COUNT_DOWN), random.Random(1).choices(range(9000), k=200)
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(lambda n: program.simulate([n]), counts)),
                             [(n + 3, [n * (n + 1) // 2]) for n in counts])

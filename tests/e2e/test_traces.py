"""vliw access and vliw stride on traces, lists of addresses and formulas."""
import gzip
import json
import lzma

from harness import ROOT, VliwTest

MODES = (ROOT / "tests/data/modes_v5.traceg").read_text()
HEADER = "-accelsim tracer version = 4\n#BEGIN_TB\n"


def accelsim(*records):
    return HEADER + "".join(record + " \n" for record in records) + "#END_TB\n"


def memtrace(launch, opcode, addresses):
    lanes = " ".join(f"{address:#018x}" for address in addresses)
    return (f"MEMTRACE: CTX 0x5500 - grid_launch_id {launch} - CTA 0,0,0 - warp 0 - {opcode} - "
            f"{lanes} \n")


class TraceTest(VliwTest):
    command = ""

    def report(self, text, *flags):
        return self.json(self.command, self.write("trace.txt", text), *flags)

    def has(self, report, **wanted):
        self.assertEqual({key: report[key] for key in wanted}, wanted)

    def bad(self, text, saying, *flags):
        self.refused(self.command, self.write("trace.txt", text), *flags, status=2, saying=saying)

    def cut_off(self, text):
        done = self.vliw(self.command, self.write("trace.txt", text), "--json")
        self.assertIn("warning: the trace is cut off", done.stderr)
        report = json.loads(done.stdout)
        self.assertFalse(report["complete"])
        return report


class Access(TraceTest):
    command = "access"

    def test_totals(self):
        self.has(self.report(MODES), records=11, empty=1, other=1, requests=8, sectors=52, lines=43,
                 useful=593, requested=717, efficiency=0.35637, contiguous=4, strided=2,
                 broadcast=1, irregular=1, worst="0x0020:LDG.E", worst_sectors=32,
                 shared_requests=1, shared_passes=32, shared_ideal=1, complete=True)
        text = self.vliw("access", "trace.txt", "--top", 1).stdout
        self.assertRegex(text, r"0x0020:LDG.E +1 +strided 128 +32 +32 +12.5%")
        self.assertIn("the first 1 of 8", text)
        self.assertIn("Pad each row", text)

    def test_address_modes(self):
        for record, pasted in [("0000000f 0 LD 0 4 1 0x100 4", "0x100 0x104 0x108 0x10c"),
                               ("00000105 0 LD 0 4 2 0x100 64 -8", "0x100 - 0x140 - - - - - 0x138"),
                               ("00000005 0 LD 0 4 0 0x100 0x140", "256, -, 320"),
                               ("00000000 0 LD 0 4 1 0x0 0", "-")]:
            flags = ["--sector-bytes", 16]
            want = self.report(pasted + "\n", *flags)
            keys = "pattern stride sectors useful empty".split()
            self.has(self.report(accelsim("0010 " + record), *flags), **{k: want[k] for k in keys})

    def test_prefixes(self):
        record = "0010 00000003 1 R2 LDG.E.U16 1 R4 2 1 0x100 2\n"
        for text in ["-accelsim tracer version = 3\n1 0 0 7 " + record,
                     "-accelsim tracer version = 1.2\n#BEGIN_TB\n1 0 0 7 " + record + "#END_TB\n",
                     "-kernel name = k\n#BEGIN_TB\n" + record + "#END_TB\n",
                     "-accelsim tracer version = 5\n-enable lineinfo = 1\n1 0 0 7 42 " + record]:
            self.has(self.report(text), useful=4, contiguous=1, worst="0x0010:LDG.E.U16")

    def test_opcodes(self):
        report = self.report(accelsim("0020 00000001 0 LDGSTS.E.BYPASS.LTC128B.128 0 4 1 0x10 0",
                                      "0020 00000001 0 LDGSTS.E.128 0 4 1 0x7f0000000000 0",
                                      "0010 00000001 0 RED.E.ADD.F64.RN 0 4 1 0x7f0000000000 0",
                                      "0030 00000001 0 LDSM.16.M88 0 4 1 0x10 0"))
        self.has(report, requests=2, useful=24, shared_requests=1, other=1,
                 worst="0x0010:RED.E.ADD.F64.RN")

    def test_nvbit(self):
        row = [0x1000 + 4 * t for t in range(32)]
        text = ("3 banners\nMEMTRACE: CTX 0x5500 - LAUNCH - Kernel name f - grid launch id 1\n"
                + memtrace(1, "LDG.E", row) + "x" * 700_000 + "\nno line end"
                + memtrace(0, "STG.E", row) + memtrace(0, "LDG.E", row)
                + memtrace(0, "LDG.E", [0] * 32))
        self.has(self.report(text), records=4, empty=1, sectors=12, worst="launch0:LDG.E")
        self.bad(text + memtrace(0, "LDG.E", row[:31]), "trace.txt:8:")
        self.bad(memtrace(0, "LDG.E", row + row), "only 32 addresses")
        for lost in 4, 30, 620:
            self.has(self.cut_off(text[:-lost]), records=3)

    def test_saved_any_way(self):
        long = MODES.replace("#END_TB", "# a comment\n" * 50_000 + "#END_TB") + MODES
        want, data = self.report(long), long.encode()
        self.has(want, records=22)
        for other in [gzip.compress(data), lzma.compress(data), data.replace(b"\n", b"\r\n"),
                      gzip.compress(data[:900]) + gzip.compress(data[900:]), b"\xef\xbb\xbf" + data,
                      long.replace("\n", "\r\n").encode("utf-16"), data.replace(b" ", b"\t"),
                      data.replace(b"\n", b"\r"), data.rstrip()]:
            self.assertEqual(self.report(other), want)
        self.assertEqual(json.loads(self.vliw("access", "--json", input=long).stdout), want)

    def test_cut_off(self):
        end = MODES.index(" 128 0 \n13")
        for length in end - 20, end, end + 3:
            self.has(self.cut_off(MODES[:length]), records=1)
        self.has(self.cut_off(MODES[:end + 8]), records=2)
        for pack in gzip.compress, lzma.compress:
            packed = pack(MODES.encode())
            self.assertLess(self.cut_off(packed[:-90])["records"], 11)
            self.bad(packed[:200] + b"?" * 20 + packed[220:], "damaged")

    def test_malformed(self):
        for record, saying in [("0010 00000003 0 LDG 0 4 0 0x100", "3:33: expected a hexadecimal"),
                               ("0010 0000000g 0 LDG 0 4 1 0x1 4", "mask, not '0000000g'"),
                               ("0010 100000000 0 LDG 0 4 1 0x1 4", "a mask of 32 lanes"),
                               ("0010 00000003 0 LDG 0 4 3 0x1 4", "mode 0, 1 or 2"),
                               ("0010 00000003 99999999999 LDG 0 4", "a register"),
                               ("0010 00000001 0 LDG 0 4 0 0x10000000000000000", "address"),
                               ("0010 00000001 0 LDG 0 4 0 0xffffffffffffffff", "address space")]:
            self.bad(accelsim(record), saying)
        self.bad("-accelsim tracer version = 6\n", "version 6 is not known")
        for nothing in "hello\n", "I  0401000,4\n", "2 401000\n" * 20:
            self.bad(nothing, "holds no Accel-Sim trace")
        self.bad(b"\x7fELF\0\0\0\0", "not a text file")
        self.bad("0 4\n8 7f00\n", "2:3: this is not an address")
        self.bad("", "it is empty")
        for text in "lane0,lane1\n0,4\n", '0,"1,024"\n', "4,096\n", "00001000\n":
            self.bad(text, "this is not an address")
        self.bad("0 " * 65, "more than 64 lanes")
        self.bad(MODES, "--width does not apply", "--width", 8)
        self.bad(MODES, "--machine does not apply", "-m", "dsp")

    def test_lists_and_formulas(self):
        self.has(self.report("# two\n[0, 128, 256]\n0;8;-;\n", "--width", 8, "--shared"),
                 requests=0, shared_requests=2, shared_passes=4)
        formula = ["access", "--address", "0x1000 + 128 * lane"]
        self.has(self.json(*formula), pattern="strided", stride=128, aligned=True, passes=32)
        self.has(self.json(*formula, "--lanes", 64, "--sector-bytes", 256, "--banks", 64),
                 sectors=32, lines=64, passes=32)


class Stride(TraceTest):
    command = "stride"

    def test_one_instruction(self):
        for size, step, stride7, bucket, in_bin in [(8, 0, 9, "high", 1), (8, 8, 0, "low", 1),
                                                    (8, -8, 0, "low", 2), (4, 0, 0, "low", 1),
                                                    (4, -4, 9, "low", 1), (1, 0, 0, "low", 0)]:
            report = self.report("".join(f"r {4096 + step * i:x} {size}\n" for i in range(10)))
            self.has(report, local_strides=9, stride7=stride7, bucket=bucket)
            self.assertEqual(report["local_r_histogram"][in_bin], 9)
            self.assertEqual(report["local_r_histogram"], report["global_r_histogram"])

    def test_nested_loops(self):
        lines = ["==1== Lackey"]
        for i in range(1000):
            for j in range(10):
                lines += ["I  00000010,4", f" L {0x10000 + 8 * i:x},8",
                          "I  00000014,4", f" L {0x20000 + 8 * j:x},8"]
            lines += ["I  00000018,4", f" S {0x30000 + 8 * i:x},8", "I said so"]
        self.has(self.report("\n".join(lines) + "\n"), local_strides=20997, stride7=9000,
                 bucket="medium", local_r_cumulative=[0, 18999, 18999] + [19998] * 4,
                 local_w_cumulative=[0] + [999] * 6)
        self.assertIn("(42.9%)", self.vliw("stride", "trace.txt").stdout)

    def test_bucket_edges(self):
        self.has(self.report("r 0 8\nr 0 8\nr 8 8\nr 10 8\n"), bucket="low")
        self.has(self.report("r 0 8\nr 0 8\nr 0 8\nr 8 8\n"), bucket="high")

    def test_formats(self):
        self.has(self.report("0 0x103 note\n4 0\n3 101\n2 40\n0 104\n1 0\n"), reads=3, writes=1,
                 local_strides=1, global_r_cumulative=[0] + [2] * 6, format="dinero")
        self.has(self.report("I 40 4\nM 100 10\nV 0 0\nR 10f 1\n"), reads=2,
                 local_r_cumulative=[1] * 7)
        self.has(self.report("I  0400,3\n M 0100,8\nno line end M 0100,8\n"), reads=2, writes=2,
                 stride7=2)

    def test_malformed(self):
        self.bad("I  0400,3\n L 01zz,8\n", "trace.txt:2:4: expected a hexadecimal address")
        self.bad("0 100\n7 100\n", "trace.txt:2:1: expected a label")
        self.bad("r 100 0\n", "a size of at least 1")
        self.bad("==1== Lackey\n", "--trace-mem=yes")
        for end in " L", " L 01", " L 0100,":
            self.has(self.cut_off("I  0400,3\n L 0100,8\n" + end), reads=1)

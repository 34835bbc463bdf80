"""The GPU calculators and the warp model."""
import json

from harness import ROOT, VliwTest

DATA = ROOT / "tests/data"


class Calculators(VliwTest):
    def occupancy(self, cc, threads, registers, shared=0):
        return self.json("gpu", "occupancy", "--cc", cc, "--threads", threads,
                         "--registers", registers, "--shared", shared)

    def test_occupancy(self):
        for *launch, blocks, warps, limiter in [
                ("7.0", 256, 48, 0, 5, 40, "registers"), ("7.0", 256, 64, 0, 4, 32, "registers"),
                ("7.0", 256, 32, 2048, 8, 64, "warps+registers"),
                ("8.0", 224, 92, 0, 2, 14, "registers"), ("8.0", 800, 80, 0, 0, 0, "registers"),
                ("8.6", 128, 32, 50176, 2, 8, "shared"), ("sm_86", 128, 32, 50177, 1, 4, "shared"),
                ("7.5", 1025, 0, 0, 0, 0, "warps")]:
            report = self.occupancy(*launch)
            self.assertEqual([report[key] for key in ("blocks_per_sm", "warps_per_sm", "limiter")],
                             [blocks, warps, limiter])

    def test_devices(self):
        for cc, warps, blocks, kib, reserve, unit in [
                ("7.0", 64, 32, 96, 0, 256), ("7.5", 32, 16, 64, 0, 256),
                ("8.0", 64, 32, 164, 1024, 128), ("8.6", 48, 16, 100, 1024, 128),
                ("8.9", 48, 24, 100, 1024, 128), ("12.0", 48, 24, 100, 1024, 128),
                ("9.0", 64, 32, 228, 1024, 128), ("10.0", 64, 32, 228, 1024, 128)]:
            self.assertEqual(self.occupancy(cc, 32, 0, 1)["limits"],
                             {"warps": warps, "registers": None, "blocks": blocks,
                              "shared": kib * 1024 // (reserve + unit)})
        mine = self.vliw("show", "gpus").stdout + '  mine: { <<: *ada, block_slots: 2 }\n'
        report = self.json("gpu", "occupancy", "--devices", self.write("d.yaml", mine),
                           "--cc", "mine", "--registers", 16)
        self.assertEqual((report["blocks_per_sm"], report["threads"]), (2, 768))

    def test_upper_bound_and_remedies(self):
        for registers, bound in (48, [1365, 1344]), (32, [2048, 2048]), (64, [1024, 1024]):
            found = self.occupancy("7.0", 256, registers)["upper_bound"]
            self.assertEqual([found["threads"], found["rounded_threads"]], bound)
        text = self.vliw("gpu", "occupancy", "--cc", 7.0, "--threads", 256,
                         "--registers", 48).stdout
        for words in "62.5%", "upper bound", "66.7%", "65.6%", "at most 40 registers":
            self.assertIn(words, text)
        self.assertEqual(self.occupancy("8.6", 128, 32, 50177)["another_block"]["shared"], 50176)
        self.assertEqual(self.occupancy("8.6", 32, 32)["best"],
                         {"threads": 96, "warps_per_sm": 48, "occupancy": 1})
        self.refused("gpu", "occupancy", "--cc", 8.6, "--registers", 256, status=2, saying="255")
        self.refused("gpu", "occupancy", "--cc", 5.2, "--registers", 8, status=2, saying="7.0, 7.5")

    def test_ptxas(self):
        def kernels(name, *flags):
            return [(k["kernel"], k["cc"], k["registers"], k["shared"], k["spill_bytes"])
                    for k in self.json("gpu", "occupancy", DATA / name, *flags)["kernels"]]
        self.assertEqual(kernels("ptxas_sm86_spills.txt", "--shared", 100),
                         [("_Z5heavyPfi", "8.6", 32, 100, 560),
                          ("_Z5tiledPKfS0_Pfi", "8.6", 32, 2148, 0), ("axpy", "8.6", 10, 100, 0)])
        self.assertEqual(len(kernels("ptxas_sm75_sm90.txt")), 6)
        self.assertEqual([k[2] for k in kernels("ptxas_sm75_sm90.txt", "--cc", 90)], [58, 32, 10])
        start = "Compiling entry function 'f' for 'sm_90a'\n"
        for log, saying in [("", "no compiled kernel"), (start, "no 'Used N registers'"),
                            (start + "Used x registers", "log:2:6: expected a number")]:
            self.refused("gpu", "occupancy", self.write("log", log), status=2, saying=saying)

    def test_banks(self):
        report = self.json("gpu", "banks", 260, "-", 4)
        self.assertEqual((report["lane_banks"], report["conflicts"]), ([1, None, 1], 1))
        self.assertIn("32 passes", self.vliw("gpu", "banks", "--address", "128 * lane").stdout)

    def test_tiling(self):
        self.assertEqual(self.json("gpu", "tiling", "--size", 2048, "--tile", 16), {
            "version": 1, "tile_bytes": 1024, "block_bytes": 2048, "shared": 98304,
            "blocks_by_shared": 48, "threads": 4194304, "reads_per_thread": 4096,
            "naive_reads": 17179869184, "steps": 128, "reads_per_step": 512,
            "reads_per_block": 65536, "blocks": 16384, "tiled_reads": 1073741824, "reduction": 16,
            "naive_intensity": 0.25, "tiled_intensity": 4})
        self.refused("gpu", "tiling", "--size", 10, "--tile", 3, status=2, saying="must divide")

    def test_roofline(self):
        device = ["gpu", "roofline", "--peak", "10e12", "--bandwidth", "500e9"]
        for intensity, speed, bound in [(0.25, 125e9, "memory"), (4, 2000e9, "memory"),
                                        (20, 10e12, "compute")]:
            report = self.json(*device, "--intensity", intensity)
            self.assertEqual([report[key] for key in ("ridge", "attainable", "bound")],
                             [20, speed, bound])
        for waste, micros in (1, "8.388608"), (32, "268.435456"), (8, "67.108864"):
            self.assertIn(f"{micros} \u00b5s",
                          self.vliw(*device, "--bytes", 4194304, "--waste", waste).stdout)
        self.assertEqual(self.json(*device, "--flops", 80, "--bytes", 10)["intensity"], 8)
        self.refused("gpu", "roofline", "--peak", 0, status=2, saying="takes a number")


class Warp(VliwTest):
    def warp(self, program, *flags, status=0):
        return self.vliw("warp", *flags, input=program.replace("; ", "\n"), status=status).stdout

    def test_text(self):
        self.assertEqual(
            self.warp("threads 64; if tid < 32; work 10; else; work 20; end; run 32; run 64"),
            "64 threads, 2 warps\n"
            "warp 0: 32 lanes, cycles 10, 1 branch, 0 divergent, 100.0%\n"
            "warp 1: 32 lanes, cycles 20, 1 branch, 0 divergent, 100.0%\n"
            "total: cycles 30, 100.0%\n"
            "64 threads, 1 wavefront\n"
            "wavefront 0: 64 lanes, cycles 30, 1 branch, 1 divergent, 50.0%\n"
            "total: cycles 30, 50.0%\n")
        self.assertIn("1 thread, 1 warp\nwarp 0: 1 lane, cycles 0, 0 branches",
                      self.warp("threads 1; run 32"))

    def test_costs(self):
        for program, cycles, percent in [
                ("if lane < 16; work 10; else; work 10; end", 20, 50.0),
                ("loop tid % 4 10", 30, 50.0),
                ("if lane < 16; if tid & 1; work 8; else; work 4; end; end", 12, 25.0),
                ("threads 33; work 5", 10, 51.6), ("threads 2; work 1", 1, 6.3),
                ("if tid/8>=3 # the last eight; loop 3 2; end; loop 0 5", 6, 25.0),
                ("threads 1024; " + "loop 1000000 1000000; " * 19000, 608 * 10**15, 100.0)]:
            self.assertIn(f"total: cycles {cycles}, {percent}%\n", self.warp(program + "; run 32"))
        run = json.loads(self.warp("threads 33; work 5; run 32", "--json"))["runs"][0]
        self.assertEqual((run["useful"], run["utilization"], len(run["groups"])), (165, 0.516, 2))

    def test_messages(self):
        self.assertEqual(
            self.warp("run 48; if tid < 1; run 32; else; else; end x; end; end; ; threads 1025; "
                      "work 4294967297; if tid % 2; end; loop tid < 3 5; loop 5; "
                      "ju\033mp 3; run 32", status=1).splitlines(),
            ["run: width must be 32 or 64", "run: 1 unclosed if", "line 5: else without if",
             "line 6: unknown statement end", "line 8: end without if", "line 10: threads 1-1024",
             "line 11: work CYCLES (1-1000000)", "line 12: bad condition",
             "line 14: loop TRIPS CYCLES", "line 15: loop TRIPS CYCLES",
             "line 16: unknown statement ju?mp", "program has errors"])
        self.refused("warp", self.write("w", "work 1\nrun 32\n"), "--limit", "steps=5", status=1,
                     saying="steps")

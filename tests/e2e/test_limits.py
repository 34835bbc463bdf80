"""Tiny inputs that ask for huge things, too little memory, and output that cannot be written."""
import gzip
import lzma
import os
import resource
import subprocess
import unittest

from harness import ROOT, VLIW, VliwTest
from samples import write_samples

MEGABYTE = 1 << 20


def capped(megabytes):
    """Caps for a child. The sanitizers reserve terabytes, so they get only the one on time."""
    def apply():
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (megabytes * MEGABYTE,) * 2)
    return apply


with open(VLIW, "rb") as binary:
    SANITIZED = b"__asan_init" in binary.read()

SQUARES = "param n = 9; in x; out y; kernel { let a = x; for i in 0..n { a *= a; } y = a; }"
PRODUCT = " -> ".join("{" + " ".join(f"{side}{i}" for i in range(700)) + "}" for side in "ab")
HUNGRY = {
    "endless.vk": "kernel { while 1 { } }",
    "spin.vk": "in x; out y; kernel { let a = x | 1; while a { a |= 1; } y = a; }",
    "nest.vk": "out y; kernel { loop i in 0..2000000000 { loop j in 0..2000000000 { y += 1; } } }",
    "recursive.vk": "fn f(a) { return f(a) + f(a); } kernel { f(1); }",
    "list.vk": "kernel { let l = []; while 1 { push(l, l); } }",
    "deep.vk": "out y; kernel { y = " + "(" * 9999 + "1" + ")" * 9999 + "; }",
    "squares.vk": SQUARES,
    "spin.vasm": "top: jump top",
    "memory.vasm": ".memory 4000000000",
    "deep.dot": "digraph " + "{" * 9999,
    "slow.dot": "digraph { node [engine=alu latency=65535] "
                + " -> ".join(f"n{i}" for i in range(999)) + " }",
    "product.dot": "digraph { node [engine=alu] " + PRODUCT + " }",
    "keys.dot": "digraph { " + " ".join(f"n{i} [key{i}=1]" for i in range(9999)) + " }",
    "deep.json": "[" * 99999,
    "deep.yaml": "a: " + "[" * 99999,
    "laughs.yaml": "a0: &a0 [1, 1]\n"
                   + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)),
    "self.yaml": "extends: self.yaml",
}
JOB_COMMANDS = "run bounds schedule dot report check trace debug access stride".split()


class HugeRequests(VliwTest):
    def setUp(self):
        super().setUp()
        for name, text in HUNGRY.items():
            self.write(name, text)

    def stopped(self, line, status, saying):
        done = self.vliw(*line.split(), status=status, preexec_fn=capped(500), input="")
        self.assertIn(saying, done.stderr, line)
        self.assertRegex(done.stdout, r"\A(\S+ is invalid.\n)?\Z", line)

    def test_each_limit_names_its_flag(self):
        """Where the default takes seconds to reach, a lower limit stands in for it."""
        with open(self.folder / "sparse.vk", "wb") as file:
            file.truncate(3 << 30)
        cases = {
            "file-bytes": ["run sparse.vk", "run add -m sparse.vk", "run add --in a=sparse.vk",
                           "merge sparse.vk", "warp sparse.vk", "gpu occupancy sparse.vk"],
            "nesting": ["run deep.vk", "run deep.dot"],
            "recursion": ["run recursive.vk"],
            "operations": ["run squares.vk -p n=2000000000 --limit operations=9999",
                           "run product.dot --limit operations=9999"],
            "steps": ["run endless.vk --limit steps=99999", "run nest.vk --limit steps=99999"],
            "memory-words": ["run add -p n=4000000000", "run memory.vasm",
                             "run list.vk --limit memory-words=9999"],
            "bundles": ["run slow.dot", "run squares.vk -p n=6000 --set timing.mul=10000",
                        "bounds squares.vk -p n=24000 --set timing.mul.hold=10000",
                        "run add --set timing.vload=999 --scheduler serial --limit bundles=9999",
                        "run squares.vk -p n=6000 --set timing.scalar=10000 -O"],
            "cycles": [f"{line} --limit cycles=9999" for line in (
                "run spin.vk", "run spin.vk -O", "run spin.vasm", "run spin.vasm -m banked",
                "run spin.vasm --repack", "access spin.vasm", "stride spin.vasm")],
            "sweep-points": ["sweep add n=0..4000000000", "sweep add n=1..999 seed=1..999"],
        }
        listed = [row.split()[0] for row in self.vliw("list", "limits").stdout.splitlines()[1:]]
        self.assertEqual(list(cases), listed)
        for limit, lines in cases.items():
            for line in lines:
                self.stopped(line, 1, f"--limit {limit}=N")

    def test_every_command_keeps_to_the_limits(self):
        for command in JOB_COMMANDS:
            self.stopped(f"{command} recursive.vk", 1, "--limit recursion=N")
            self.stopped(f"{command} memory.vasm", 1, "--limit memory-words=N")
        self.stopped("sweep recursive.vk seed=1,2", 1, "--limit recursion=N")
        self.stopped("diff recursive.vk add", 1, "--limit recursion=N")

    def test_fixed_limits_say_what_is_allowed(self):
        for line, saying in (("run add --set lanes=65", "1 to 64"),
                             ("run add --set scratch=16777217", "16,?777,?216"),
                             ("run add --set engines.alu=10001", "10,?000"),
                             ("run add --set timing.load=10001", "10,?000"),
                             ("run add -p n=99999999999999999999", "32 bits"),
                             ("run add -m deep.yaml", "32 levels"),
                             ("run add -m laughs.yaml", "20,?000 values"),
                             ("run add -m self.yaml", "extending itself"),
                             ("run keys.dot", "500 different attributes"),
                             ("run deep.json", "expected an object"),
                             ("run add --in a=deep.json", "expected a number"),
                             ("run deep.vk --limit nesting=99999", "the most that can be read"),
                             ("run /dev/zero", "not a text file"),
                             ("access /dev/zero", "not a text file")):
            done = self.vliw(*line.split(), status=2, preexec_fn=capped(500))
            self.assertRegex(done.stderr, saying)

    def test_cycles_never_overflow(self):
        self.stopped("run squares.vk -p n=110000 --set timing.mul=10000 --limit bundles=9999999999",
                     1, "add up to more than")

    def test_the_largest_machine_works(self):
        for setting in "lanes=64", "engines.alu=10000", "timing.scalar={latency: 999, hold: 999}":
            done = self.vliw("run", "squares.vk", "--set", setting, preexec_fn=capped(500))
            self.assertIn("optimal", done.stdout)

    def test_a_packed_trace_is_never_held_whole(self):
        for name, pack in (("a.gz", gzip.compress),
                           ("a.xz", lambda data: lzma.compress(data, preset=0))):
            self.write(name, pack(b"I  0400,3\n L 1000,8\n") + pack(b"x" * MEGABYTE) * 100)
            done = self.vliw("stride", name, "--json", preexec_fn=capped(64))
            self.assertIn('"lackey"', done.stdout)


@unittest.skipIf(SANITIZED, "the sanitizers cannot start under a cap on memory")
class LittleMemory(VliwTest):
    def least_to_start(self):
        return next(size for size in range(4, 999, 2) if subprocess.run(
            [VLIW, "--version"], capture_output=True, preexec_fn=capped(size),
            check=False).returncode == 0)

    def test_it_is_a_message_wherever_it_runs_out(self):
        self.write("squares.vk", SQUARES)
        self.write("product.dot", HUNGRY["product.dot"])
        self.write("chain.dot", "digraph { node [engine=alu]\n"
                   + "".join(f"n{i} -> n{i + 1}\n" for i in range(99999)) + "}")
        self.write("long.json", [{"alu": [["+", 1, 1, 1]]}] * 300000)
        least = self.least_to_start()
        for line in ("run squares.vk -p n=900000", "run squares.vk -p n=900000 -O",
                     "bounds chain.dot", "bounds product.dot", "run long.json --repack",
                     "check add -p n=900000 --repeat 4 -j 2",
                     "sweep squares.vk n=900000,900001 -j 2"):
            for more in 1, 4, 12, 30:
                done = self.vliw(*line.split(), status=1, preexec_fn=capped(least + more))
                self.assertIn("out of memory", done.stderr, line)


# One use of every command.
EVERY_COMMAND = (
    "run sums.vk", "bounds sums.vk", "schedule sums.vk", "dot sums.vk", "sweep sums.vk n=1,2",
    "report sums.vk", "trace sums.vk --perfetto",
    "merge saved.jsonl", "diff sums.vk n=1 n=2", "check sums.vk", "trace sums.vk", "debug sums.vk",
    "access sums.vk", "stride sums.vk", f"warp {ROOT}/tests/frozen/1/branches.warp",
    "gpu tiling --size 64 --tile 8", "gpu banks --address 4*lane",
    "gpu occupancy --cc 8.6 --threads 64 --registers 32",
    "gpu roofline --peak 9 --bandwidth 3 --intensity 1", "list", "show toy")
OTHER_FILES = ("report sums.vk -o old.html", "trace sums.vk -o old.json",
               "schedule sums.vk -o old.vasm", "schedule sums.vk -m takehome -o old.json",
               "run sums.vk --dump y=old.txt", "dot sums.vk --json -o old.dot",
               "sweep sums.vk n=1,2 -o old.html", "gpu roofline sums.vk -o old.svg")


class FailingOutput(VliwTest):
    def setUp(self):
        super().setUp()
        write_samples(self)
        self.vliw("sweep", "sums.vk", "n=1,2", "--save", "saved.jsonl")

    def into(self, line, stdout, **options):
        done = subprocess.run([VLIW, *line.split()], cwd=self.folder, stdout=stdout,
                              stderr=subprocess.PIPE, input="step\n", encoding="utf-8",
                              timeout=300, check=False, **options)
        return done.returncode, done.stderr

    def test_no_command_is_left_out(self):
        rows = self.vliw("--help").stdout.split("\nExamples")[0].splitlines()
        self.assertEqual({row.split()[0] for row in rows if row.startswith("  ")},
                         {line.split()[0] for line in EVERY_COMMAND})

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "wb") as full:
            for line in EVERY_COMMAND + ("--help", "run sums.vk --log /dev/full"):
                status, errors = self.into(line, full)
                self.assertEqual((status, errors.count("No space left")), (2, 1), line)

    def test_a_closed_pipe_is_quiet(self):
        self.write("spin.vasm", HUNGRY["spin.vasm"])
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for line in EVERY_COMMAND + ("--help", "trace spin.vasm"):
            self.assertEqual(self.into(line, writer), (0, ""), line)

    def test_a_file_is_replaced_whole_or_not_at_all(self):
        def tiny_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4, 4))
        lines = [f"{line} -o old.txt" for line in EVERY_COMMAND
                 if not line.startswith(("debug", "report"))]
        for line in lines + list(OTHER_FILES):
            name = self.write(line[line.index("old."):], "old")
            before = sorted(os.listdir(self.folder))
            status, errors = self.into(line, subprocess.DEVNULL, preexec_fn=tiny_files)
            self.assertEqual((status, self.read(name)), (2, "old"), line)
            self.assertIn("cannot write it", errors)
            self.assertEqual(sorted(os.listdir(self.folder)), before)

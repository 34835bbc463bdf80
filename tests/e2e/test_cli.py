"""What every command shares: flags, help, output files, colours and Ctrl-C."""
import json
import os
import pty
import re
import resource
import shlex
import signal
import stat
import subprocess

from harness import VLIW, VliwTest
from samples import hard_graph, write_samples


class Flags(VliwTest):
    def test_spellings_agree(self):
        want = self.vliw("run", "add", "--param", "n=8", "--machine", "dsp").stdout
        for args in (["add", "--param=n=8", "--machine=dsp"], ["-pn=8", "-mdsp", "add"],
                     ["-m", "toy", "-m", "dsp", "-p", "n=8", "--", "add"]):
            self.assertEqual(self.vliw("run", *args).stdout, want)

    def test_wrong_usage(self):
        write_samples(self)
        for line, saying in {
            "rnu add": "did you mean 'run'?",
            "run add --shceduler list": "did you mean '--scheduler'?",
            "run add -machine dsp": "did you mean '--machine'?",
            "run add --scheduler lsit": "did you mean 'list'?",
            "run add --why z": "it belongs to: schedule",
            "list -O": "-O does not apply to 'vliw list'",
            "run add --effort": "--effort needs a value",
            "run add -m --json": "-m needs a value",
            "run add --json=yes": "takes no value",
            "run add --effort many": "takes a whole number",
            "run add --jobs 0": "from 1 to",
            "run add --time-limit -1": "from 0 up",
            "run add --in x": "--in takes NAME=FILE",
            "run add --limit cycels=5": "did you mean 'cycles'?",
            "run add n=8": "did you mean '-p n=8'?",
            "run": "needs INPUT",
            "run add --disable fold": "only with -O",
            "run add --note why": "only with --log",
            "run sums.vk --print z": "there is no buffer called 'z'",
            "run graph.dot -p n=1": "does not apply to graph.dot",
            "run sums.vk --repack": "does not apply to sums.vk",
            "schedule sums.vk --cycles 9..2": "rising range",
            "schedule sums.vk --why wrod": "did you mean 'word'?",
            "schedule graph.dot -o graph.vasm": "a graph has no values",
            "run sums.vk -o sums.vk": "would overwrite the input",
            "dot sums.vk -o sums.jpg": "-o takes",
            "show tyo": "did you mean 'toy'?",
            "--json run add": "a command must come before",
            "": "Usage:",
        }.items():
            with self.subTest(line):
                self.refused(*line.split(), status=2, saying=saying)

    def test_a_limit_can_be_changed(self):
        self.refused("run", "add", "--limit", "operations=10", status=1,
                     saying="--limit operations=N")


class Help(VliwTest):
    def test_every_command_has_help_with_examples_of_real_flags(self):
        commands = re.findall(r"(?m)^  (\w+)   +[A-Z]", self.vliw("--help").stdout)
        self.assertIn("sweep", commands)
        for command in commands:
            text = self.vliw(*command.split(), "--help").stdout
            self.assertEqual(self.vliw("help", *command.split()).stdout, text)
            if "\nCommands\n" in text:
                names = re.findall(r"(?m)^  (\w+)  +[A-Z]", text)
                commands += [f"{command} {name}" for name in names]
                continue
            examples = re.findall(rf"(?m)^  vliw {command}\b(.*)", text)
            self.assertTrue(examples, command)
            for example in examples:
                for flag in (word for word in shlex.split(example) if re.match(r"--?[a-z]", word)):
                    self.assertRegex(text, rf"(?m)^ +(-\w, )?{flag.split('=')[0]}\b")

    def test_version(self):
        self.assertRegex(self.vliw("--version").stdout, r"^vliw \d+\.\d+\.\d+\n$")

    def test_what_is_listed_can_be_shown_and_used(self):
        listed = self.json("list")
        self.assertNotIn("gpus", [item["name"] for item in listed["machines"]])
        for item in listed["kernels"] + listed["machines"] + listed["programs"]:
            self.assertTrue(item["summary"], item["name"])
            self.assertIn(item["summary"], self.vliw("show", item["name"]).stdout)
        self.vliw("show", "dsp", "-o", "mine.yaml")
        self.vliw("show", "expression", "-o", "mine.vk")
        self.assertEqual(self.json("run", "mine.vk", "-m", "mine.yaml")["cycles"],
                         self.json("run", "expression", "-m", "dsp")["cycles"])


class Output(VliwTest):
    def test_a_failure_leaves_the_old_file(self):
        self.write("report.txt", "old")
        self.write("bad.vk", "kernel {")
        self.vliw("run", "bad.vk", "-o", "report.txt", status=2)

        def small_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))
        done = self.vliw("run", "expression", "-o", "report.txt", status=2, preexec_fn=small_files)
        self.assertIn("cannot write it", done.stderr)
        self.assertEqual(self.read("report.txt"), "old")
        self.assertEqual(sorted(os.listdir(self.folder)), ["bad.vk", "report.txt"])

    def test_links_and_permissions_survive(self):
        self.write("real.txt", "old")
        (self.folder / "real.txt").chmod(0o640)
        (self.folder / "link.txt").symlink_to("real.txt")
        (self.folder / "dangling.txt").symlink_to("new.txt")
        for link, target in ("link.txt", "real.txt"), ("dangling.txt", "new.txt"):
            self.vliw("show", "toy", "-o", link)
            self.assertTrue((self.folder / link).is_symlink())
            self.assertIn("name: toy", self.read(target))
        self.assertEqual(stat.S_IMODE((self.folder / "real.txt").stat().st_mode), 0o640)

    def test_a_named_pipe_is_written_in_place(self):
        os.mkfifo(self.folder / "pipe")
        reader = os.open(self.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.vliw("show", "toy", "-o", "pipe")
        self.assertIn(b"name: toy", os.read(reader, 4096))

    def test_places_that_cannot_be_written(self):
        self.refused("run", "add", "-o", "missing/report.txt", status=2, saying="cannot write it")
        self.refused("run", "add", "-o", ".", status=2, saying="Is a directory")
        with open("/dev/full", "wb") as full:
            done = subprocess.run([VLIW, "list"], stdout=full, stderr=subprocess.PIPE, check=False)
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"No space left", done.stderr)

    def test_a_closed_pipe_is_quiet(self):
        reader, writer = os.pipe()
        os.close(reader)
        done = subprocess.run([VLIW, "list"], stdout=writer, stderr=subprocess.PIPE, check=False)
        os.close(writer)
        self.assertEqual((done.returncode, done.stderr), (0, b""))

    def test_a_dumped_buffer_reads_back(self):
        write_samples(self)
        self.write("x.txt", "1 2 3 4")
        for name in "y.json", "y.txt":
            self.vliw("run", "sums.vk", "--in", "x=x.txt", "--dump", f"y={name}")
            self.vliw("run", "sums.vk", "--in", "x=x.txt", "--expect", f"y={name}")
        self.assertEqual(json.loads(self.read("y.json")), [4, 7, 10, 13])


class Terminal(VliwTest):
    def start(self, *args, stream, **variables):
        """Start the command with one stream on a terminal. Return it and the terminal."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
        process = subprocess.Popen([VLIW, *args], cwd=self.folder, env=environment,
                                   preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                                   **{"stdout": subprocess.PIPE, stream: theirs})
        os.close(theirs)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process, ours

    def test_colour_is_for_terminals(self):
        for flags, variables, coloured in (([], {}, True), ([], {"NO_COLOR": "1"}, False),
                                           ([], {"TERM": "dumb"}, False),
                                           (["--color=never"], {}, False)):
            _, terminal = self.start("bounds", "expression", *flags, stream="stdout", **variables)
            self.assertEqual(b"\x1b" in os.read(terminal, 4096), coloured)
        plain = self.vliw("run", "expression").stdout
        forced = self.vliw("run", "expression", "--color", "always").stdout
        self.assertNotEqual(forced, plain)
        self.assertEqual(re.sub(r"\x1b\[\d+m", "", forced), plain)

    def test_ctrl_c_returns_the_best_so_far(self):
        self.write("hard.dot", hard_graph())
        process, terminal = self.start("run", "hard.dot", "--scheduler", "exact", "--json",
                                       "--time-limit", "none", stream="stderr")
        self.assertIn(b"Ctrl-C", os.read(terminal, 4096))  # the progress line
        process.send_signal(signal.SIGINT)
        report = json.load(process.stdout)
        self.assertEqual(process.wait(), 0)
        self.assertEqual((report["optimal"], report["checked"]), (False, True))
        self.assertEqual(report["gap"], report["cycles"] - report["lower_bound"])

    def test_ctrl_c_returns_a_checked_kernel(self):
        process, terminal = self.start("run", "fir", "-O", "--effort", "1000000", "--json",
                                       "--set", "scratch=40", stream="stderr")
        self.assertIn(b"Ctrl-C", os.read(terminal, 4096))
        process.send_signal(signal.SIGINT)
        report = json.load(process.stdout)
        self.assertEqual((process.wait(), report["checked"]), (0, True))
        self.assertEqual(report["optimal"], report["cycles"] == report["lower_bound"])

    def test_ctrl_c_keeps_the_points_that_finished(self):
        self.write("hard.dot", hard_graph())
        process, terminal = self.start("sweep", "hard.dot", "seed=1..9999", "--scheduler", "list",
                                       "--json", "--jobs", "1", stream="stderr")
        self.assertIn(b"of 9999 points", os.read(terminal, 4096))
        process.send_signal(signal.SIGINT)
        report = json.load(process.stdout)
        self.assertEqual((process.wait(), report["complete"]), (130, False))
        self.assertIn(report["best"], report["points"])

    def test_no_time_at_all_still_gives_a_schedule(self):
        self.write("hard.dot", hard_graph())
        report = self.json("run", "hard.dot", "--scheduler", "exact", "--time-limit", "0")
        self.assertEqual((report["optimal"], report["checked"]), (False, True))

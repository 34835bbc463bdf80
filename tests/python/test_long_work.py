"""Threads, stacks, progress and Ctrl-C. Each test waits for an event, and none for a time."""
import contextlib
import io
import multiprocessing
import os
import signal
import threading
from unittest import mock

import vliwkit
from package import ENDLESS, NO_LIMIT, PackageTest

RECURSIVE = """out y[1];
fn down(n) { if n == 0 { return 0; } return down(n - 1) + 1; }
kernel { y[0] = down(%d); }
"""


def press_ctrl_c(when):
    """A listener that does so once."""
    pressed = []

    def listen(progress):
        if when(progress) and not pressed:
            pressed.append(progress)
            os.kill(os.getpid(), signal.SIGINT)
    return listen


def cycles_of(name):
    return vliwkit.run(name).cycles


class LongWork(PackageTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(signal.signal, signal.SIGINT,
                        signal.signal(signal.SIGINT, signal.default_int_handler))

    def interrupted(self, function, *args, **flags):
        return self.raises(KeyboardInterrupt, "", function, *args, **flags)

    def test_ctrl_c_stops_a_run(self):
        stop = self.interrupted(vliwkit.run, ENDLESS, limits=NO_LIMIT,
                                progress=press_ctrl_c(lambda progress: progress.seconds > 0))
        self.assertIsNone(stop.partial)
        self.assertEqual(cycles_of("expression"), 9)

    def test_a_sweep_keeps_its_finished_points(self):
        stop = self.interrupted(vliwkit.sweep, "add", {"seed": range(20000)}, jobs=2,
                                progress=press_ctrl_c(lambda progress: progress.done > 2))
        self.assertFalse(stop.partial.complete)
        self.assertGreater(len(stop.partial), 2)

    def test_another_thread_runs_during_a_simulation_and_ctrl_c_stops_it(self):
        program = vliwkit.load(ENDLESS, limits=NO_LIMIT)
        timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
        self.interrupted(lambda: (timer.start(), program.simulate([])))
        timer.join()

    def test_an_error_in_the_listener_stops_the_work(self):
        self.raises(ZeroDivisionError, "", vliwkit.run, ENDLESS, limits=NO_LIMIT,
                    progress=lambda progress: 1 / 0)
        program = vliwkit.load(ENDLESS, limits=NO_LIMIT,
                               progress=lambda progress: progress.stage == "simulating" and 1 / 0)
        self.raises(ZeroDivisionError, "", program.simulate, [])

    def test_the_status_line_is_cleared(self):
        shown = io.StringIO()
        with contextlib.redirect_stderr(shown), mock.patch("vliwkit._progress.FIRST_DELAY", 0):
            vliwkit.sweep("add", {"n": [8, 16]})
            self.assertEqual(shown.getvalue(), "")
            vliwkit.sweep("add", {"n": [8, 16]}, progress=True)
        self.assertRegex(shown.getvalue(), r"(?s)^\r\w+ 0 of 2 .*\r +\r$")

    def test_deep_recursion_needs_no_stack_of_the_caller(self):
        limit = {x["name"]: x["value"] for x in vliwkit.bundled("limits").limits}["recursion"]
        found = []
        thread = threading.Thread(target=lambda: found.extend(
            vliwkit.run(RECURSIVE % (limit - 2)).buffers["y"]))
        threading.stack_size(256 * 1024)
        self.addCleanup(threading.stack_size, 0)
        thread.start()
        thread.join()
        self.assertEqual((found, threading.stack_size()), ([limit - 2], 256 * 1024))

    def test_a_forked_process_works(self):
        self.assertEqual(cycles_of("expression"), 9)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            self.assertEqual(pool.map(cycles_of, ["expression"]), [9])

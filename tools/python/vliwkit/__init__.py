"""Schedules and simulates code for VLIW and SIMD machines. docs/python.md is the manual.

    r = vliwkit.run("eytzinger", machine="dsp", params={"cached": 4}, optimize=True)
    r.cycles, r.lower_bound, r.engines["valu"].utilization, r.buffers["rank"]
    vliwkit.sweep("eytzinger", {"cached": range(8)}).best.at
    vliwkit.repack(bundles, memory=words).bundles
    vliwkit.load(bundles).simulate(words)
"""
from . import _library
from ._arguments import Source
from ._buffers import Buffers
from ._commands import (access, bounds, bundled, check, command, debug, diff, dot, gpu, load, merge,
                        repack, report, run, schedule, show, stride, sweep, trace, warp)
from ._errors import Diagnostic, Error, InvalidError, UsageError, VliwWarning
from ._program import Program, Simulation
from ._progress import Progress
from ._report import Drawing, Page, Report
from ._result import Engine, Loop, Operation, Result
from ._sweep import Point, Sweep

__version__: str = _library.text(_library.version())

__all__ = [
    "access", "bounds", "bundled", "check", "command", "debug", "diff", "dot", "gpu", "load",
    "merge", "repack", "report", "run", "schedule", "show", "stride", "sweep", "trace", "warp",
    "Buffers", "Diagnostic", "Drawing", "Engine", "Error", "InvalidError", "Loop", "Operation",
    "Page", "Point", "Program", "Progress", "Report", "Result", "Simulation", "Source", "Sweep",
    "UsageError", "VliwWarning",
]

for _error in Error, InvalidError, UsageError, VliwWarning:
    _error.__module__ = __name__  # as tracebacks show it

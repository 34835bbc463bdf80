"""A finished run. Its figures come straight from the library, and its reports on demand."""
from __future__ import annotations

import json
import threading
from functools import cached_property
from typing import Any, Iterable, Mapping, NamedTuple, Optional

from . import _library as lib
from ._arguments import Arguments
from ._buffers import Buffers
from ._call import Outcome
from ._errors import InvalidError, UsageError
from ._progress import ProgressOption
from ._report import Command, Forms, Render, Report, counted_cycles, framed, kind_of_report

Bundle = dict[str, list[tuple[Any, ...]]]


class Engine(NamedTuple):
    """An engine, a shared resource or a union of engines, and what the run took of it."""
    name: str
    slots: int
    ops: int
    overhead_ops: int
    min_cycles: int
    utilization: float  # from 0 to 1


class Loop(NamedTuple):
    part: int
    line: int
    ii: int
    lower_ii: int
    resource_ii: int
    recurrence_ii: int
    stages: int
    file: Optional[str]


class Operation(NamedTuple):
    name: Optional[str]  # a graph's node or a kernel's variable
    op: Optional[str]
    engine: str
    part: int  # which block or loop body it is in
    cycle: int  # within that
    line: int
    file: Optional[str]


def _by_name(pools: Iterable[Any]) -> dict[str, Engine]:
    return {lib.text(p.name): Engine(lib.text(p.name), p.slots, p.ops, p.overhead_ops,
                                     p.min_cycles, p.utilization) for p in pools}


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


def _as_bundle(engines: dict[str, list[list[Any]]]) -> Bundle:
    """The keys in debug slots must be tuples too, since the simulator looks them up in a dict."""
    return {name: [_as_tuples(slot) if name == "debug" else tuple(slot) for slot in slots]
            for name, slots in engines.items()}


class Result(Forms):
    """What `vliw run` found. Attributes mean what the keys of its JSON do, and `json` has all."""

    def __init__(self, render: Render | None, outcome: Outcome, progress: ProgressOption) -> None:
        if not outcome.result:
            raise UsageError(outcome.messages.rstrip("\n"), outcome.diagnostics)
        self._handle, self._progress = outcome.result, progress
        self._lock = threading.Lock()  # a handle belongs to one thread at a time
        super().__init__(render or self._viewer("run", {}).render, outcome)

    def _figure(self, figure: int) -> int:
        return int(lib.get_figure(self._handle.address, figure))

    @property
    def cycles(self) -> int:
        """For a loop graph, the II."""
        if not self._has_cycles():
            raise UsageError("vliw: only a run can tell this program's cycles\n"
                             "  give repack() a memory image, or simulate its bundles")
        return self._figure(lib.CYCLES)

    def _has_cycles(self) -> bool:
        return bool(self._figure(lib.CYCLES) or "cycles" in self.json or not self.buffers)

    @property
    def lower_bound(self) -> int:
        return self._figure(lib.LOWER_BOUND)

    @property
    def gap(self) -> int:
        return self.cycles - self.lower_bound

    @property
    def optimal(self) -> bool:
        return bool(self._figure(lib.OPTIMAL))

    @property
    def checked(self) -> bool:
        return bool(self._figure(lib.CHECKED))

    @property
    def stall_cycles(self) -> int:
        return self._figure(lib.STALL_CYCLES)

    @property
    def scratch_peak(self) -> int:
        return self._figure(lib.SCRATCH_PEAK)

    @property
    def bounds(self) -> dict[str, int]:
        return {"critical_path": self._figure(lib.CRITICAL_PATH),
                "resource": self._figure(lib.RESOURCE_BOUND),
                "tight": self._figure(lib.TIGHT_BOUND)}

    @cached_property
    def engines(self) -> dict[str, Engine]:
        return _by_name(lib.engines(self._handle.address))

    @cached_property
    def pools(self) -> dict[str, Engine]:
        """All that operations compete for: engines, shared resources and unions of engines."""
        return _by_name(lib.pools(self._handle.address))

    @property
    def bottleneck(self) -> str:
        """A key of `pools`."""
        return lib.text(lib.pools(self._handle.address)[self._figure(lib.BOTTLENECK_POOL)].name)

    @cached_property
    def loops(self) -> list[Loop]:
        return [Loop(x.part, x.line, x.ii, x.lower_ii, x.resource_ii, x.recurrence_ii, x.stages,
                     lib.text_or_none(x.file)) for x in lib.loops(self._handle.address)]

    @cached_property
    def schedule(self) -> list[Operation]:
        engines = list(self.engines)
        return [Operation(lib.text_or_none(x.name), lib.text_or_none(x.op), engines[x.engine],
                          x.part, x.cycle, x.line, lib.text_or_none(x.file))
                for x in lib.operations(self._handle.address)]

    @cached_property
    def buffers(self) -> Buffers:
        """Their contents after the run."""
        return Buffers(self._handle, self._lock)

    @property
    def returned(self) -> Any:
        """What a C function returned, or None. A struct is a list of its words or bytes."""
        values = self.buffers["return"].tolist() if "return" in self.buffers else [None]
        return values[0] if len(values) == 1 else values

    @property
    def advice(self) -> list[str]:
        return list(self.json.get("advice", []))

    @cached_property
    def bundles(self) -> list[Any]:
        """The program for the takehome machine: a list of dicts of lists of tuples."""
        return [bundle and _as_bundle(bundle) for bundle in json.loads(self._program(".json"))]

    @cached_property
    def assembly(self) -> str:
        """The program as a .vasm file."""
        return lib.text(self._program(".vasm"))

    @cached_property
    def html(self) -> str:
        """The page of `vliw report`."""
        return self._viewer("report", {}).render([]).report

    def view(self, command: str, **flags: Any) -> Report:
        """What another command says of this run, which is not scheduled again."""
        return self._viewer(command, flags).run(*kind_of_report(command))

    def _program(self, extension: str) -> bytes:
        if not self.buffers and self.json["kind"] == "graph":
            raise UsageError("vliw: a graph has no values, so there is no program")
        return self._viewer("schedule", {}).render([f"--output=<program>{extension}"]).virtual_file

    def _viewer(self, command: str, flags: Mapping[str, Any]) -> Command:
        handle, lock = self._handle, self._lock  # not self, so that no cycle delays freeing it

        def view(job: int, words: object, count: int, result: object) -> object:
            with lock:
                return lib.view(job, handle.address, words, count)
        return Command(command.split(), Arguments(flags), self._progress, view)

    def __repr__(self) -> str:
        verdict = "optimal" if self.optimal else f"lower bound {self.lower_bound}"
        cycles = counted_cycles(self.cycles) if self._has_cycles() else "not run"
        return f"<vliwkit.Result: {cycles}, {verdict}>"

    def _repr_html_(self) -> str | None:
        try:
            return framed(self.html)
        except InvalidError:  # a re-pack without a memory image has no run to show
            return None

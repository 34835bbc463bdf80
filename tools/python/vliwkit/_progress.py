"""Showing how long work is going: on a terminal, in a notebook, or to the caller's function."""
from __future__ import annotations

import shutil
import sys
import time
from typing import Any, Callable, NamedTuple, Union

FIRST_DELAY = 0.5


class Progress(NamedTuple):
    """How a call stands. `done` and `total` are 0 in a phase that counts nothing."""
    phase: str  # "run", "advice", "repeat", "sweep", "read" or "debug"
    stage: str
    done: int
    total: int
    seconds: float  # since the phase began

    def __str__(self) -> str:
        count = f" {self.done} of {self.total}" if self.total else ""
        left = self.seconds / self.done * (self.total - self.done) if self.done else 0
        return f"{self.stage}{count} ({self.seconds:.0f} s" + (
            f", about {left:.0f} s to go)" if left >= 1 else ")")


# None shows progress on a terminal or in a notebook, True anywhere, and False nowhere.
ProgressOption = Union[None, bool, Callable[[Progress], object]]


def _in_notebook() -> bool:
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    return hasattr(shell, "kernel")


class StatusLine:
    """One line that appears once a call has taken a while, and is gone when it ends."""

    def __init__(self) -> None:
        self._due = time.monotonic() + FIRST_DELAY
        self._width = 0
        self._display: Any = None

    def __call__(self, progress: Progress) -> None:
        if time.monotonic() >= self._due:
            self._show(str(progress))

    def clear(self) -> None:
        if self._width:
            self._show("")

    def _show(self, line: str) -> None:
        if _in_notebook():
            self._show_in_notebook({"text/plain": line} if line else {})
        else:
            line = line[:shutil.get_terminal_size().columns - 1]
            print("\r" + line.ljust(self._width), end="" if line else "\r", file=sys.stderr,
                  flush=True)
        self._width = len(line)

    def _show_in_notebook(self, data: dict[str, str]) -> None:
        if self._display:
            self._display.update(data or {"text/plain": ""}, raw=True)
        else:
            self._display = sys.modules["IPython.display"].display(data, raw=True, display_id=True)


class Ticker:
    """Tells of a simulation, which most often ends before its first tick."""

    def __init__(self, option: ProgressOption) -> None:
        self._option, self._began = option, time.monotonic()
        self._listener: Callable[[Progress], object] | None = None

    def __call__(self) -> None:
        self._listener = self._listener or listener_for(self._option)
        if self._listener:
            self._listener(Progress("run", "simulating", 0, 0, time.monotonic() - self._began))

    def end(self) -> None:
        if isinstance(self._listener, StatusLine):
            self._listener.clear()


def listener_for(option: ProgressOption) -> Callable[[Progress], object] | None:
    if callable(option):
        return option
    if option is None:
        option = _in_notebook() or getattr(sys.stderr, "isatty", bool)()
    return StatusLine() if option else None

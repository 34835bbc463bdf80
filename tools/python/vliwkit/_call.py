"""One call into the library. It works on a thread of its own, which has the stack that a recursive
kernel needs. The caller's thread waits, shows progress and hears Ctrl-C."""
from __future__ import annotations

import _thread
import ctypes
import os
from typing import Any, Callable, Generic, Iterable, Mapping, NamedTuple, Optional, TypeVar

from . import _library as lib
from ._errors import Diagnostic, UsageError, diagnostics_of, failure, warn
from ._host import PROGRESS_SECONDS, Host
from ._progress import ProgressOption, StatusLine, listener_for

T = TypeVar("T")

SETTLING_SECONDS = 1.0  # for a search to check its best schedule so far, after Ctrl-C


class Worker(Generic[T]):
    """A function that runs on a new thread with a large stack."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._ended = False
        self._error: BaseException | None = None
        self._running = _thread.allocate_lock()
        self._running.acquire()
        with _stack_size_lock:
            usual = _thread.stack_size(lib.STACK_BYTES)
            try:
                _thread.start_new_thread(self._run, (work,))
            finally:
                _thread.stack_size(usual)

    def _run(self, work: Callable[[], T]) -> None:
        try:
            self._value = work()
        except BaseException as error:
            self._error = error
        self._ended = True
        self._running.release()

    def ends_within(self, seconds: float) -> bool:
        return self._ended or self._running.acquire(timeout=seconds)

    def value(self) -> T:
        while not self.ends_within(PROGRESS_SECONDS):
            pass
        if self._error:
            raise self._error
        return self._value


_stack_size_lock = _thread.allocate_lock()
os.register_at_fork(before=_stack_size_lock.acquire, after_in_parent=_stack_size_lock.release,
                    after_in_child=_stack_size_lock.release)


class Outcome(NamedTuple):
    status: int
    report: str
    messages: str
    diagnostics: list[Diagnostic]
    virtual_file: bytes
    result: Optional[lib.Handle]


class Call:
    """`function` is lib.command or has its parameters."""

    def __init__(self, function: Callable[..., Any], words: Iterable[str],
                 files: Mapping[str, bytes], lines: Iterable[str] = ()) -> None:
        self._function = function
        self._words = [os.fsencode(word) for word in words]
        if any(b"\0" in word for word in self._words):
            raise UsageError("vliw: an argument holds a NUL character")
        self._host = Host(lines)
        self._job = lib.new_job()
        for name, content in files.items():
            if status := lib.add_file(self._job.address, os.fsencode(name), content, len(content)):
                raise failure(status, diagnostics_of(self._job))

    def _work(self) -> Outcome:
        words = (ctypes.c_char_p * len(self._words))(*self._words)
        result, host = ctypes.c_void_p(), self._host
        status = self._function(self._job.address, words, len(words), result)
        return Outcome(status, lib.text(host.report), lib.text(host.messages),
                       diagnostics_of(self._job), host.virtual_file,
                       lib.Handle(result.value, lib.result_free) if result else None)

    def _stop(self, worker: Worker[Outcome]) -> None:
        """The first interrupt asks for the best result so far, and later ones for none."""
        try:
            lib.interrupt(self._job.address)
            worker.ends_within(SETTLING_SECONDS)
        finally:
            lib.interrupt(self._job.address)
        while not worker.ends_within(PROGRESS_SECONDS):
            lib.interrupt(self._job.address)

    def finish(self, build: Callable[[Outcome], T], progress: ProgressOption,
               warns: bool = True) -> T:
        """Does the work, and returns what `build` makes of it. After Ctrl-C that, or else None, is
        the attribute `partial` of the KeyboardInterrupt."""
        listener = listener_for(progress)
        self._host.serve(self._job, listener is not None)
        worker = Worker(self._work)
        try:
            ended = False
            while not ended:
                ended = worker.ends_within(PROGRESS_SECONDS)
                while listener and self._host.activities:
                    listener(self._host.activities.popleft())
        except BaseException as error:
            self._stop(worker)
            if isinstance(error, KeyboardInterrupt):
                setattr(error, "partial", _partial(worker.value(), build))
            raise
        finally:
            if isinstance(listener, StatusLine):
                listener.clear()
        outcome = worker.value()
        if outcome.status:
            raise failure(outcome.status, outcome.diagnostics, outcome.messages, outcome.report)
        for diagnostic in outcome.diagnostics:
            if warns and diagnostic.severity == "warning":
                warn(diagnostic.text)
        return build(outcome)


def _partial(outcome: Outcome, build: Callable[[Outcome], T]) -> T | None:
    usable = outcome.status == lib.OK or (outcome.status == lib.INTERRUPTED and outcome.report)
    try:
        return build(outcome) if usable else None
    except ValueError:  # the report stops in the middle
        return None

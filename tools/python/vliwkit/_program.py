"""A raw program that is read once, and simulated on one input after another."""
from __future__ import annotations

import ctypes
from array import array
from typing import Any, Iterable, NamedTuple

from . import _library as lib
from ._buffers import WORD_BYTES, as_array, buffer_bytes
from ._call import Outcome
from ._errors import UsageError, diagnostics_of, failure
from ._progress import ProgressOption, Ticker


class Simulation(NamedTuple):
    cycles: int
    memory: Any  # a list, unless an array was given


def _checked_word(index: int, value: Any) -> int:
    is_whole = hasattr(value, "__index__") or getattr(value, "is_integer", bool)()
    if not is_whole or not -2**31 <= int(value) < 2**32:
        raise UsageError(f"vliw: memory[{index}] is {value!r}, which is not a word\n"
                         "  a word is a whole number from -2147483648 to 4294967295")
    return int(value) % 2**32


def _checked_words(items: list[Any]) -> list[int]:
    return [_checked_word(index, value) for index, value in enumerate(items)]


def _words_of_array(memory: Any) -> array[int]:
    flat = memory.__array__().ravel()
    if flat.dtype.kind in "iu" and (flat.itemsize <= WORD_BYTES or flat.size == 0
                                    or -2**31 <= int(flat.min()) <= int(flat.max()) < 2**32):
        return array("I", flat.astype("uint32", copy=False).tobytes())
    return array("I", _checked_words(flat.tolist()))


class Program:
    """What load() returns. Several threads may simulate it at once."""

    def __init__(self, outcome: Outcome, progress: ProgressOption) -> None:
        assert outcome.result
        self._handle, self._progress = outcome.result, progress

    def simulate(self, memory: Iterable[int] | None = None) -> Simulation:
        """Runs it on this memory image, which is left as it is, and analyses nothing. Without one,
        the program starts from the data that its file holds."""
        if isinstance(memory, (str, bytes, dict, set)):
            raise TypeError(f"memory is a list or an array of words, not {type(memory).__name__}")
        if memory is not None and not hasattr(memory, "__array__"):
            return self._simulate_list(list(memory))
        result = self._execute(None if memory is None else _words_of_array(memory))
        after = buffer_bytes(result, "memory") or b""
        return Simulation(lib.get_figure(result.address, lib.CYCLES),
                          array("I", after).tolist() if memory is None else as_array(after))

    def _simulate_list(self, items: list[Any]) -> Simulation:
        job, cycles, ticker = lib.new_job(), ctypes.c_uint64(), Ticker(self._progress)
        try:
            status = lib.simulate(job.address, self._handle.address, items, cycles, ticker)
        finally:
            ticker.end()
        if status == lib.NOT_WORDS:
            return self._simulate_list(_checked_words(items))
        if status:
            raise failure(status, diagnostics_of(job))
        return Simulation(cycles.value, items)

    def _execute(self, words: array[int] | None) -> lib.Handle:
        job, result, ticker = lib.new_job(), ctypes.c_void_p(), Ticker(self._progress)
        status = words is not None and lib.set_input(job.address, b"memory", *words.buffer_info())
        try:
            status = status or lib.execute(job.address, self._handle.address, result, ticker)
        except BaseException:  # from a signal handler, which may have run just as the run ended
            lib.result_free(result)
            raise
        finally:
            ticker.end()
        if status:
            raise failure(status, diagnostics_of(job))
        return lib.Handle(result.value, lib.result_free)

    def __repr__(self) -> str:
        return f"<vliwkit.Program: {lib.get_figure(self._handle.address, lib.BUNDLES)} bundles>"

"""libvliw and the package's own C (tools/python/glue.h), declared for ctypes. vliw.h is the
reference for every name here."""
from __future__ import annotations

import ctypes
import os
from ctypes import (CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_size_t, c_uint32, c_uint64,
                    c_void_p, py_object)
from typing import Any, Callable, NoReturn

OK, INVALID, UNREADABLE, NO_MEMORY, INTERRUPTED = 0, 1, 2, 3, 130
NOT_WORDS = -1
STACK_BYTES = 64 << 20
REPORT, MESSAGES, FILE = range(3)
(CYCLES, LOWER_BOUND, OPTIMAL, CHECKED, CRITICAL_PATH, RESOURCE_BOUND, TIGHT_BOUND, BOTTLENECK,
 SCRATCH_PEAK, MEMORY_WORDS, STALL_CYCLES, BUNDLES, BOTTLENECK_POOL) = range(13)
PHASES = ["other", "run", "advice", "repeat", "sweep", "read", "debug"]


class Output(ctypes.Structure):
    _fields_ = [("channel", c_int), ("path", c_char_p), ("bytes", c_void_p), ("size", c_size_t),
                ("more", c_int)]


class Activity(ctypes.Structure):
    _fields_ = [("phase", c_int), ("stage", c_char_p), ("done", c_uint64), ("total", c_uint64),
                ("seconds", c_double)]


class Diagnostic(ctypes.Structure):
    _fields_ = [("status", c_int), ("file", c_char_p), ("line", c_uint32), ("column", c_uint32),
                ("message", c_char_p), ("remedy", c_char_p), ("text", c_char_p), ("warning", c_int)]


class Engine(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("slots", c_uint32), ("ops", c_uint64),
                ("overhead_ops", c_uint64), ("min_cycles", c_uint64), ("utilization", c_double)]


class Pool(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("kind", c_int), ("slots", c_uint32), ("ops", c_uint64),
                ("overhead_ops", c_uint64), ("min_cycles", c_uint64), ("utilization", c_double)]


class Loop(ctypes.Structure):
    _fields_ = [("part", c_uint32), ("line", c_uint32), ("ii", c_uint32), ("lower_ii", c_uint32),
                ("resource_ii", c_uint32), ("recurrence_ii", c_uint32), ("stages", c_uint32),
                ("file", c_char_p)]


class Operation(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("op", c_char_p), ("engine", c_uint32), ("line", c_uint32),
                ("part", c_uint32), ("cycle", c_uint32), ("file", c_char_p)]


class BufferInfo(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("type", c_int), ("size", c_uint32), ("columns", c_uint32)]


Write = CFUNCTYPE(c_int, py_object, POINTER(Output))
CanWrite = CFUNCTYPE(c_int, py_object, c_char_p)
OnProgress = CFUNCTYPE(None, py_object, POINTER(Activity))
Draw = CFUNCTYPE(c_int, py_object, c_char_p, c_char_p, POINTER(c_char_p), POINTER(c_size_t))
ReadLine = CFUNCTYPE(c_void_p, py_object, c_char_p)


class Host(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("context", py_object), ("write", Write),
                ("can_write", CanWrite), ("progress", OnProgress), ("progress_seconds", c_double),
                ("draw", Draw), ("read_line", ReadLine), ("columns", c_uint32), ("color", c_int),
                ("piped", c_int), ("interactive", c_int)]


def _open(kind: type[ctypes.CDLL], name: str) -> ctypes.CDLL:
    try:
        return kind(os.path.join(os.path.dirname(os.path.abspath(__file__)), name))
    except OSError as error:
        raise ImportError(
            f"vliwkit cannot load its library: {error}\n  it needs Debian's packages libyaml-0-2, "
            "libyajl2, graphviz, liblzma5, zlib1g and libstdc++6") from None


# ctypes lets go of the GIL around calls into the first, and not around those into the others.
_working = _open(ctypes.CDLL, "libvliw.so.1")
_quick = _open(ctypes.PyDLL, "libvliw.so.1")
_glue = _open(ctypes.PyDLL, "libvliw_glue.so")


def _declare(library: ctypes.CDLL, name: str, returns: Any, *takes: Any) -> Callable[..., Any]:
    function = library[name]
    function.restype, function.argtypes = returns, takes
    return function


def _work(name: str) -> Callable[..., Any]:
    return _declare(_working, name, c_int, c_void_p, POINTER(c_char_p), c_size_t, POINTER(c_void_p))


def _getter(name: str, item: type[ctypes.Structure]) -> Callable[[int], list[Any]]:
    """Lists what vliw_get_NAME() gives for each index. The items last as long as their handle."""
    get = _declare(_quick, f"vliw_get_{name}", POINTER(item), c_void_p, c_size_t)

    def items(address: int) -> list[Any]:
        found: list[Any] = []
        while pointer := get(address, len(found)):
            found.append(pointer[0])
        return found
    return items


version = _declare(_quick, "vliw_version", c_char_p)
job_new = _declare(_quick, "vliw_job_new", c_void_p)
job_free = _declare(_quick, "vliw_job_free", None, c_void_p)
result_free = _declare(_quick, "vliw_result_free", None, c_void_p)
set_host = _declare(_quick, "vliw_set_host", c_int, c_void_p, POINTER(Host))
add_file = _declare(_quick, "vliw_add_file", c_int, c_void_p, c_char_p, c_char_p, c_size_t)
set_input = _declare(_quick, "vliw_input", c_int, c_void_p, c_char_p, c_void_p, c_size_t)
interrupt = _declare(_quick, "vliw_interrupt", None, c_void_p)
command = _work("vliw_command")
run_words = _work("vliw_run_words")
prepare_words = _work("vliw_prepare_words")
view = _declare(_working, "vliw_view", c_int, c_void_p, c_void_p, POINTER(c_char_p), c_size_t)
get_figure = _declare(_quick, "vliw_get_figure", c_uint64, c_void_p, c_int)
get_buffer = _declare(_working, "vliw_get_buffer", c_void_p, c_void_p, c_char_p, POINTER(c_size_t))
diagnostics = _getter("diagnostic", Diagnostic)
engines = _getter("engine", Engine)
pools = _getter("pool", Pool)
loops = _getter("loop", Loop)
operations = _getter("operation", Operation)
buffers = _getter("buffer_info", BufferInfo)

to_json = _declare(_glue, "glue_json", py_object, py_object, py_object, py_object)
simulate = _declare(_glue, "glue_simulate", c_int, c_void_p, c_void_p, py_object, POINTER(c_uint64),
                    py_object)
execute = _declare(_glue, "glue_execute", c_int, c_void_p, c_void_p, POINTER(c_void_p), py_object)


def text(raw: bytes | bytearray) -> str:
    return raw.decode("utf-8", "replace")


def text_or_none(raw: bytes | None) -> str | None:
    return None if raw is None else text(raw)


class Handle:
    """Owns a job or a result."""

    def __init__(self, address: int | None, free: Callable[[int], None]) -> None:
        self.address, self._free = address or 0, free
        if not address:
            raise MemoryError

    def __del__(self) -> None:
        self._free(self.address)

    def __reduce__(self) -> NoReturn:
        raise TypeError("this lives in vliwkit's library, so it cannot be pickled or copied; "
                        "its figures, .json and .bundles can")


def new_job() -> Handle:
    return Handle(job_new(), job_free)

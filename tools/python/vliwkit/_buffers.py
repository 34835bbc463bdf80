"""A result's buffers, as NumPy arrays where NumPy is installed."""
from __future__ import annotations

import ctypes
import importlib
from functools import lru_cache
from typing import Any, Iterator, Mapping

from . import _library as lib
from ._arguments import scalar_word
from ._call import Worker
from ._errors import warn

# For each vliw_type: how the library hands over an element, and NumPy's name for it.
TYPES = [("I", "uint32"), ("i", "int32"), ("f", "float32"), ("I", "bool"), ("I", "uint8"),
         ("i", "int8"), ("I", "uint16"), ("i", "int16"), ("Q", "uint64"), ("q", "int64"),
         ("d", "float64")]
WORD_BYTES = 4


class Values(list):  # type: ignore[type-arg]
    """What a buffer is without NumPy: a list, or a list of rows."""

    def tolist(self) -> list[Any]:
        return list(self)


@lru_cache(maxsize=None)
def _numpy() -> Any:
    try:
        return importlib.import_module("numpy")
    except ImportError:
        return None


def as_array(raw: bytes, kind: int = 0, columns: int = 0) -> Any:
    code, name = TYPES[kind]
    if numpy := _numpy():
        array = numpy.frombuffer(raw, code).astype(name)
        return array.reshape(-1, columns) if columns and array.size % columns == 0 else array
    items: list[Any] = memoryview(raw).cast(code).tolist()
    items = list(map(bool, items)) if name == "bool" else items
    if columns and len(items) % columns == 0:
        return Values(items[start:start + columns] for start in range(0, len(items), columns))
    return Values(items)


def buffer_bytes(result: lib.Handle, name: str) -> bytes | None:
    count = ctypes.c_size_t()
    words = lib.get_buffer(result.address, name.encode(), count)
    return None if words is None else ctypes.string_at(words, count.value * WORD_BYTES)


class Buffers(Mapping[str, Any]):
    """By name, or for a part by "name[8..15]" or ("name", range(8, 16)). Each look-up makes a new
    copy."""

    def __init__(self, result: lib.Handle, lock: Any) -> None:
        self._result, self._lock = result, lock
        self._forms = {lib.text(info.name): (info.type, info.columns)
                       for info in lib.buffers(result.address)}

    def __getitem__(self, key: str | tuple[str, range]) -> Any:
        word = scalar_word(key)
        name, _, brackets = word.partition("[")
        if name not in self._forms:
            raise KeyError(f"there is no buffer {key!r}; there are: {', '.join(self) or 'none'}")
        raw = Worker(lambda: self._read(word)).value()  # a temp may need the kernel evaluated
        if raw is None and brackets:
            raise KeyError(f"{word} is not a part of {name!r}, whose length is {len(self[name])}")
        if raw is None:
            raise KeyError(f"nothing ran, so there is no buffer {name!r}")
        kind, columns = self._forms[name]
        within_row = brackets and ".." not in brackets.partition("]")[0]
        return as_array(raw, kind, 0 if within_row else columns)

    def _read(self, name: str) -> bytes | None:
        with self._lock:
            return buffer_bytes(self._result, name)

    def __contains__(self, name: object) -> bool:
        return name in self._forms

    def __iter__(self) -> Iterator[str]:
        return iter(self._forms)

    def __len__(self) -> int:
        return len(self._forms)

    def __repr__(self) -> str:
        return f"<buffers {', '.join(self)}>"

    def check_shapes(self, inputs: Mapping[Any, Any]) -> None:
        """Rows simply follow one another, so an array of the wrong width is accepted."""
        for name, data in inputs.items():
            shape: list[int] = list(getattr(data, "shape", []))
            _, columns = self._forms.get(name, (0, 0))
            if len(shape) == 2 and columns and shape[1] != columns:
                warn(f"'{name}' has rows of {columns}, but the array for it has rows of {shape[1]}")

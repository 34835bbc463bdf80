"""Python's values as the words of a command line, and as files that exist only for the call."""
from __future__ import annotations

import operator
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Optional, Union

from . import _library as lib
from ._errors import UsageError
from ._graphs import Graph, to_dot


class Source(NamedTuple):
    """Text under a file name, which messages show and whose extension tells the kind."""
    text: str
    name: str


Path = Union[str, "os.PathLike[str]"]
Bundles = Sequence[Optional[Mapping[str, Any]]]
Input = Union[Path, Source, Bundles, Graph]
Machine = Union[Path, Source, Mapping[str, Any]]

# Keywords that read better than the name of their flag.
FLAG_NAMES = {"params": "param", "inputs": "in", "expected": "expect", "settings": "set",
              "defines": "define", "sizes": "size", "includes": "include", "limits": "limit",
              "regions": "region"}
# Flags that take a file, or NAME=FILE, and so may take its content instead.
FILE_FLAGS = {"names", "devices", "values"}
BUFFER_FLAGS = {"in", "expect"}
# Flags that write files, which a second run of the same command leaves out.
WRITING_FLAGS = {"output", "dump", "log", "note", "save"}
SWITCHES_AS_WORDS = {"advice": ("never", "always"), "color": ("never", "always")}


def _simplify(value: Any) -> object:
    """The plain equal of a value. The text of any other will do for a debug slot, and elsewhere
    the library refuses it."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return dict(value.items())
    if hasattr(value, "tolist") and type(plain := value.tolist()) is not type(value):
        return plain
    if hasattr(value, "to_numpy"):
        return value.to_numpy()
    if hasattr(value, "__index__"):
        return operator.index(value)
    if isinstance(value, Iterable):
        return list(value)
    return float(value) if hasattr(value, "__float__") else repr(value)


def to_json(value: object) -> bytes:
    content: bytes = lib.to_json(value, _simplify, None)
    return content


def is_bundles(value: object) -> bool:
    return (isinstance(value, (list, tuple)) and not isinstance(value, Source)
            and (not value or value[0] is None or isinstance(value[0], Mapping)))


def _is_text(value: str) -> bool:
    """Names and paths have none of these marks, unless such a file exists. One with an extension
    may have brackets and equals signs."""
    has_extension = re.search(r"\.[A-Za-z]\w*$", value)
    marks = ("{", ";", ": ") if has_extension else ("{", ";", ": ", "[", " = ")
    return "\n" in value or (any(mark in value for mark in marks) and not os.path.exists(value))


def _is_pair(value: object, first: type, second: type) -> bool:
    return isinstance(value, tuple) and list(map(type, value)) == [first, second]


def scalar_word(value: Any) -> str:
    if _is_pair(value, str, range):  # a part of a buffer
        return f"{value[0]}[{scalar_word(value[1])}]"
    if _is_pair(value, int, int):  # it is unclear whether that includes its end
        raise UsageError(f"vliw: in place of {value}, write range(START, STOP) or 'FIRST..LAST'")
    if isinstance(value, range):
        if not value or (len(value) > 1 and value.step != 1):
            raise UsageError(f"vliw: expected a range that rises in steps of 1, not {value}")
        return f"{value[0]}..{value[-1]}"
    return str(_simplify(value))


def plain_scalar(value: Any) -> Any:
    """Python's own number or bool for one of NumPy's, and anything else as it is."""
    return value.tolist() if getattr(value, "ndim", None) == 0 else value


def _setting_words(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _setting_words(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={value if isinstance(value, str) else lib.text(to_json(value))}"


class Arguments:
    """Everything is converted at once, so later changes to the caller's objects do not matter."""

    def __init__(self, flags: Mapping[str, Any]) -> None:
        self.files: dict[str, bytes] = {}
        self.positional: list[str] = []
        self._flags: list[tuple[str, str]] = []  # each one's name, and its word
        for keyword, value in flags.items():
            self.add_flag(keyword, value)

    def words(self, writing: bool = True) -> list[str]:
        return [*(word for name, word in self._flags if writing or name not in WRITING_FLAGS),
                "--", *self.positional]

    def has(self, flag: str) -> bool:
        return any(name == flag for name, _ in self._flags)

    def add_file(self, title: str, content: bytes) -> str:
        name, number = f"<{title}>", 1
        while name in self.files:
            number += 1
            name = f"<{title}-{number}>"
        self.files[name] = content
        return name

    def file_word(self, value: Any, title: str) -> str:
        """For a name or a path, itself. For the content of a file, the name that it is given."""
        if isinstance(value, Source):
            name = value.name if "." in value.name else f"<{value.name}>"
            if self.files.setdefault(name, value.text.encode()) != value.text.encode():
                raise UsageError(f"vliw: two different sources are called '{value.name}'")
            return name
        if isinstance(value, os.PathLike):
            path = os.fsdecode(value)
            return path if "." in path or "/" in path else "./" + path  # not a bundled name
        if isinstance(value, str):
            return self.add_file(title, value.encode()) if _is_text(value) else value
        if hasattr(value, "is_directed"):
            return self.add_file("graph", to_dot(value).encode())
        return self.add_file("bundles" if title == "source" else title, to_json(value))

    def _input_word(self, value: Any, title: str) -> str:
        if not (isinstance(value, (str, os.PathLike, list, tuple))
                or hasattr(value, "is_directed")):
            hint = "; give its .bundles or .assembly" if hasattr(type(value), "assembly") else ""
            raise TypeError("an input is a name, a path, source text, a list of bundles or a "
                            f"NetworkX graph, not {type(value).__name__}{hint}")
        return self.file_word(value, title)

    def add_input(self, value: Any) -> Arguments:
        self.positional.append(self._input_word(value, "source"))
        return self

    def machine_word(self, machine: Any) -> str:
        named = isinstance(machine, Mapping) and str(machine.get("name", "")).isidentifier()
        return self.file_word(machine, machine["name"] if named else "machine")

    def add_flag(self, keyword: str, value: Any) -> None:
        name = FLAG_NAMES.get(keyword, keyword.rstrip("_").replace("_", "-"))
        if keyword == "memory" and value is not None:
            name, value = "in", {"memory": value}
        if keyword == "pipeline":
            name, value = "no-pipeline", value is not None and not value
        value = plain_scalar(value)
        if isinstance(value, bool) and name in SWITCHES_AS_WORDS:
            value = SWITCHES_AS_WORDS[name][value]
        if value is True:
            self._flags.append((name, f"--{name}"))
        elif value is not None and value is not False:
            self._flags += [(name, f"--{name}={word}") for word in self._values(name, value)]

    def _values(self, name: str, value: Any) -> Iterable[str]:
        """One for each time that the flag is to be given."""
        if name == "machine":
            return [self.machine_word(value)]
        if name == "values" and isinstance(value, Mapping):
            value = list(value.items())  # its keys are tuples
        if name == "against":
            return [self._input_word(value, name)]
        if name in FILE_FLAGS:
            return [self.file_word(value, name)]
        if name == "set" and isinstance(value, Mapping):
            return _setting_words(value)
        if isinstance(value, Mapping):
            return [self._pair(name, key, item) for key, item in value.items()]
        if name in BUFFER_FLAGS and not isinstance(value, str):
            raise TypeError("data for buffers is a dict by their names, as in inputs={'x': [1, 2]}")
        is_one = (isinstance(value, (str, range)) or not isinstance(value, Iterable)
                  or _is_pair(value, str, range) or _is_pair(value, int, int))
        return [scalar_word(value)] if is_one else map(scalar_word, value)

    def _data_word(self, value: Any, buffer: str) -> str:
        if isinstance(value, (str, os.PathLike, Source)):
            return self.file_word(value, buffer)
        numbers = to_json(value if isinstance(value, Iterable) else [value])
        return self.add_file(buffer, numbers.replace(b"true", b"1").replace(b"false", b"0"))

    def _pair(self, flag: str, name: object, value: Any) -> str:
        key, value = scalar_word(name), plain_scalar(value)
        if flag in BUFFER_FLAGS:
            return f"{key}={self._data_word(value, key)}"
        if value is None and flag == "define":
            return key
        return f"{key}={scalar_word(int(value) if isinstance(value, bool) else value)}"

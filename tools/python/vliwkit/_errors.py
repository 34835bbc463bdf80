"""The library's messages, as exceptions and warnings."""
from __future__ import annotations

import sys
import warnings
from typing import NamedTuple, Optional, Sequence

from . import _library as lib


class Diagnostic(NamedTuple):
    """One message. `text` is all of it, as the command prints it."""
    severity: str  # "error", "warning" or "note"
    file: Optional[str]
    line: int  # from 1, or 0
    column: int
    message: str
    remedy: Optional[str]
    text: str


class Error(Exception):
    """What the command would have failed with. `status` is its exit status, and `output` any
    report that it would still have printed."""
    status = lib.INVALID

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = (),
                 output: str = "") -> None:
        super().__init__(message)
        self.diagnostics = list(diagnostics)
        self.output = output


class InvalidError(Error):
    """The input was read, but is invalid for the machine, faults, is wrong or passes a limit."""


class UsageError(Error, ValueError):
    """An argument is wrong, or a file cannot be read or written."""
    status = lib.UNREADABLE


class VliwWarning(UserWarning):
    """What the command would have printed as a warning."""


def diagnostics_of(job: lib.Handle) -> list[Diagnostic]:
    return [Diagnostic("error" if d.status else "warning" if d.warning else "note",
                       lib.text_or_none(d.file), d.line, d.column, lib.text(d.message),
                       lib.text_or_none(d.remedy), lib.text(d.text))
            for d in lib.diagnostics(job.address)]


def failure(status: int, diagnostics: Sequence[Diagnostic], messages: str = "",
            output: str = "") -> Exception:
    if status == lib.NO_MEMORY:
        return MemoryError("vliwkit ran out of memory")
    message = messages or "".join(d.text for d in diagnostics) or output
    kind = UsageError if status == lib.UNREADABLE else InvalidError
    return kind(message.rstrip("\n"), diagnostics, output)


def warn(message: str) -> None:
    """Points at the line that called into the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message.rstrip("\n"), VliwWarning, stacklevel=level)

"""What a process supplies to the library (vliw_host): files, Graphviz and the debugger's input.
The callbacks come on the thread that does the work."""
from __future__ import annotations

import ctypes
import errno
import os
import stat
from collections import deque
from typing import Any, Iterable

from . import _library as lib
from ._progress import Progress

PROGRESS_SECONDS = 0.1


def is_virtual(path: str) -> bool:
    """Files with names such as <source> exist only for one call."""
    return path.startswith("<")


def writing_error(path: str) -> int:
    """The errno that writing there would plainly end in, or 0."""
    if os.path.isdir(path):
        return errno.EISDIR
    target = path if os.path.exists(path) else os.path.dirname(os.path.realpath(path))
    return (errno.ENOENT if not os.path.exists(target)
            else 0 if os.access(target, os.W_OK) else errno.EACCES)


def save(path: str, content: bytes) -> None:
    """As the command does: replaces a file in one step, and keeps its mode and the links to it."""
    target, exists = os.path.realpath(path), os.path.exists(path)
    if exists and not (os.path.isfile(path) and os.access(os.path.dirname(target), os.W_OK)):
        with open(path, "wb") as file:
            file.write(content)
        return
    temporary = os.path.join(os.path.dirname(target), f".vliw-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            file.write(content)
        if exists:
            os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
        os.replace(temporary, target)
    finally:
        if os.path.exists(temporary):
            os.unlink(temporary)


class Host:
    def __init__(self, lines: Iterable[str]) -> None:
        self.report, self.messages = bytearray(), bytearray()
        self.virtual_file = b""  # what was written under such a name
        self.activities: deque[Progress] = deque()
        self._lines = deque(line.encode() for line in lines)
        self._answer = b""  # the library reads it until the next callback

    def serve(self, job: lib.Handle, with_progress: bool) -> None:
        host = lib.Host(ctypes.sizeof(lib.Host), self, _WRITE, _CAN_WRITE, draw=_DRAW,
                        read_line=_READ_LINE)
        if with_progress:
            host.progress, host.progress_seconds = _ON_PROGRESS, PROGRESS_SECONDS
        lib.set_host(job.address, host)

    def _write(self, pointer: Any) -> int:
        piece = pointer[0]
        content = ctypes.string_at(piece.bytes, piece.size)
        path = os.fsdecode(piece.path or b"-")
        if piece.channel == lib.MESSAGES:
            self.messages += content
        elif piece.channel == lib.FILE and path != "-":
            return self._save(path, content)
        else:
            self.report += content
            if path != "-" and not piece.more:
                content, self.report = bytes(self.report), bytearray()
                return self._save(path, content)
        return 0

    def _save(self, path: str, content: bytes) -> int:
        if is_virtual(path):
            self.virtual_file = content
            return 0
        try:
            if not (error := writing_error(path)):
                save(path, content)
            return error
        except OSError as failure:
            return failure.errno or errno.EIO

    def _can_write(self, raw_path: bytes) -> int:
        path = os.fsdecode(raw_path)
        return 0 if is_virtual(path) else writing_error(path)

    def _on_progress(self, pointer: Any) -> None:
        a = pointer[0]
        if a.phase:
            self.activities.append(
                Progress(lib.PHASES[a.phase], lib.text(a.stage), a.done, a.total, a.seconds))

    def _draw(self, graph: bytes, form: bytes, answer: Any, size: Any) -> int:
        import subprocess  # it would double the time that importing the package takes
        command = [b"dot", b"-T" + form, *([b"-Gdpi=144"] if form == b"png" else [])]
        try:
            done = subprocess.run(command, input=graph, capture_output=True, check=False)
            status = lib.INVALID if done.returncode else lib.OK
            self._answer = done.stderr if done.returncode else done.stdout
        except OSError as error:
            status, self._answer = lib.UNREADABLE, str(error.strerror).encode()
        answer[0], size[0] = self._answer, len(self._answer)
        return status

    def _read_line(self, prompt: bytes) -> int | None:
        if not self._lines:
            return None
        self._answer = self._lines.popleft()
        return ctypes.cast(ctypes.c_char_p(self._answer), ctypes.c_void_p).value


_WRITE = lib.Write(Host._write)
_CAN_WRITE = lib.CanWrite(Host._can_write)
_ON_PROGRESS = lib.OnProgress(Host._on_progress)
_DRAW = lib.Draw(Host._draw)
_READ_LINE = lib.ReadLine(Host._read_line)

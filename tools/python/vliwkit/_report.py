"""What a command reports, as JSON and as text."""
from __future__ import annotations

import html
import json
from typing import Any, Callable, Iterable, Iterator, Sequence, TypeVar

from . import _library as lib
from ._arguments import Arguments
from ._call import Call, Outcome
from ._errors import InvalidError
from ._progress import ProgressOption

R = TypeVar("R", bound="Forms")
Render = Callable[[Sequence[str]], Outcome]  # the same report again, with these flags added

AS_JSON, AS_TEXT = ("--json",), ()
FRAME_HEIGHT = 720


class Forms:
    """Each form is made when it is first asked for."""

    def __init__(self, render: Render, first: Outcome) -> None:
        self._render = render
        self._outcomes: dict[Sequence[str], Outcome] = {}
        self._json: dict[str, Any] | None = None
        self.messages = first.messages
        """What the command would have written to standard error."""
        self.diagnostics = first.diagnostics

    def _form(self, flags: Sequence[str]) -> Outcome:
        if flags not in self._outcomes:
            self._outcomes[flags] = self._render(flags)._replace(result=None)
        return self._outcomes[flags]

    @property
    def json(self) -> dict[str, Any]:
        """What the command prints with --json."""
        if self._json is None:
            self._json = json.loads(self._form(AS_JSON).report)
        return self._json

    @property
    def text(self) -> str:
        """What the command prints."""
        return self._form(AS_TEXT).report

    def __getitem__(self, key: str) -> Any:
        return self.json[key]

    def __contains__(self, key: str) -> bool:
        return key in self.json

    def __iter__(self) -> Iterator[str]:
        return iter(self.json)

    def __str__(self) -> str:
        return self.text.rstrip("\n")


class Report(Forms):
    """The keys of `json` are attributes too."""

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key not in self.json:
            raise AttributeError(f"this report has no '{key}'")
        return self.json[key]

    def __repr__(self) -> str:
        return str(self)


class Drawing(Report):
    """A graph. `text` is its DOT."""

    @property
    def svg(self) -> str:
        return lib.text(self._form(("--output=<drawing>.svg",)).virtual_file)

    def _repr_svg_(self) -> str:
        return self.svg


class Page(Report):
    """The HTML report."""

    @property
    def html(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return "<vliwkit.Page>"

    def _repr_html_(self) -> str:
        return framed(self.html)


def counted_cycles(count: int | None) -> str:
    return "1 cycle" if count == 1 else f"{count} cycles"


def framed(page: str) -> str:
    """In a frame, the page's ids, styles and script touch neither the notebook nor other pages."""
    return (f'<iframe title="vliwkit report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: {FRAME_HEIGHT}px; border: 0; resize: vertical" '
            f'srcdoc="{html.escape(page)}"></iframe>')


class Command:
    """A command line, which can be run for one form of its report after another. `view` stands
    in for lib.command."""

    def __init__(self, name: Sequence[str], arguments: Arguments, progress: ProgressOption,
                 view: Callable[..., Any] | None = None, lines: Iterable[str] = ()) -> None:
        self._name, self._arguments, self._progress = name, arguments, progress
        self._view, self._lines = view, list(lines)

    def _call(self, flags: Sequence[str], writing: bool) -> Call:
        return Call(self._view or lib.command,
                    [*self._name, *flags, *self._arguments.words(writing)],
                    self._arguments.files, self._lines)

    def render(self, flags: Sequence[str], writing: bool = False) -> Outcome:
        return self._call(flags, writing).finish(lambda outcome: outcome, self._progress, False)

    def run(self, kind: Callable[[Render, Outcome], R], first: Sequence[str] = AS_JSON) -> R:
        """Runs it once, for the form `first`, or for the file that `output` names."""
        to_file = self._arguments.has("output")

        def build(outcome: Outcome) -> R:
            forms = kind(self.render, outcome)
            if not to_file:
                forms._outcomes[first] = outcome._replace(result=None)
            return forms
        try:
            return self._call(AS_TEXT if to_file else first, True).finish(build, self._progress)
        except InvalidError as error:
            if not any(d.severity == "error" for d in error.diagnostics):
                error.args = (self._complaint(),)  # only the report says what is wrong
            raise

    def _complaint(self) -> str:
        try:
            return self.render(AS_TEXT).report
        except InvalidError as error:
            return error.output.rstrip("\n") or str(error)


def kind_of_report(command: str) -> tuple[type[Report], Sequence[str]]:
    """The class for a command's report, and the form that people mostly want of it."""
    if command in ("dot", "report"):
        return Drawing if command == "dot" else Page, AS_TEXT
    return Report, AS_TEXT if command in ("debug", "trace", "show") else AS_JSON

"""The points of a sweep."""
from __future__ import annotations

import importlib
import json
from typing import Any, Mapping, Sequence, overload

from ._arguments import Arguments
from ._call import Outcome
from ._report import Command, counted_cycles

COLUMNS = ["cycles", "lower_bound", "optimal", "checked", "stall_cycles", "bottleneck",
           "utilization", "scratch_peak", "bundles", "cost", "model", "skipped", "error"]


def _utilization(point: Mapping[str, Any]) -> float | None:
    pools = {**point.get("engines", {}), **point.get("resources", {}), **point.get("pools", {})}
    return float(pools[point["bottleneck"]]["utilization"]) if "bottleneck" in point else None


def _figures(point: Mapping[str, Any]) -> dict[str, Any]:
    figures = {key: point.get(key) for key in COLUMNS}
    if point.get("kind") == "graph" and "cycles" not in point and point.get("loops"):
        figures.update(cycles=point["loops"][0]["ii"], lower_bound=point["loops"][0]["lower_ii"])
    figures.update(utilization=_utilization(point), model=point.get("model", {}).get("cycles"))
    return figures


class Point(dict[str, Any]):
    """One combination of the axes' values. As a dict, it is a row of the sweep's table."""

    def __init__(self, point: dict[str, Any], columns: Sequence[str]) -> None:
        figures = _figures(point)
        self.json = point
        self.at: dict[str, Any] = point["at"]
        self.cycles: int | None = figures["cycles"]
        """None if the point failed or was skipped. For a loop graph, the II."""
        self.lower_bound: int | None = figures["lower_bound"]
        self.optimal = bool(figures["optimal"])
        self.cost: float | None = figures["cost"]
        self.error: str | None = figures["error"]
        self.update((f"at.{axis}" if axis in columns else axis, value)
                    for axis, value in self.at.items())
        self.update((key, figures[key]) for key in columns)

    def __repr__(self) -> str:
        state = self.error or ("skipped" if self.cycles is None else counted_cycles(self.cycles))
        return f"<vliwkit.Point {self.at}: {state}>"


class Sweep(Sequence[Point]):
    """The points in grid order: the last axis changes fastest."""

    def __init__(self, outcome: Outcome) -> None:
        self._saved = outcome.report
        self.messages = outcome.messages
        self.json: dict[str, Any] = json.loads(outcome.report)
        """What the command prints with --json."""
        self.complete: bool = self.json["complete"]
        figures = [_figures(point) for point in self.json["points"]]
        self._columns = [key for key in COLUMNS
                         if key == "cycles" or any(row[key] is not None for row in figures)]
        self.points = [Point(point, self._columns) for point in self.json["points"]]
        self.pareto = [Point(point, self._columns) for point in self.json.get("pareto", [])]
        """With costs: the points that no other beats in both cost and cycles."""

    @property
    def best(self) -> Point:
        """The point with the fewest cycles, then the lowest cost, then the first."""
        if not self.json["best"]:
            raise LookupError("no point of this sweep has a result")
        return Point(self.json["best"], self._columns)

    def to_pandas(self) -> Any:
        """A pandas.DataFrame with a row for each point, as pandas.DataFrame(sweep) is."""
        return importlib.import_module("pandas").DataFrame(self.points)

    def _merge(self, **flags: Any) -> str:
        arguments = Arguments({"partial": not self.complete, **flags})
        arguments.positional.append(arguments.add_file("sweep", self._saved.encode()))
        return Command(["merge"], arguments, False).render([], writing=True).report

    def save(self, path: Any, format: str | None = None) -> None:
        """The extension chooses the form: .csv, .json, .svg, .html, or else the table."""
        self._merge(output=path, format=format)

    @property
    def text(self) -> str:
        return self._merge(format="table")

    @property
    def csv(self) -> str:
        return self._merge(format="csv")

    @property
    def svg(self) -> str:
        return self._merge(format="svg")

    @property
    def html(self) -> str:
        return self._merge(format="html")

    @overload
    def __getitem__(self, index: int) -> Point: ...

    @overload
    def __getitem__(self, index: slice) -> list[Point]: ...

    def __getitem__(self, index: int | slice) -> Point | list[Point]:
        return self.points[index]

    def __len__(self) -> int:
        return len(self.points)

    def __str__(self) -> str:
        return self.text.rstrip("\n")

    def __repr__(self) -> str:
        best = (f", best {self.best.at}: {counted_cycles(self.best.cycles)}" if self.json["best"]
                else "")
        return f"<vliwkit.Sweep: {len(self)} points{best}>"

    def _repr_svg_(self) -> str:
        return self.svg

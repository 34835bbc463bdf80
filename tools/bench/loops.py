#!/usr/bin/env python3
"""Modulo-schedules a folder of loop graphs with each scheduler, and prints a Markdown table.

If the folder has an optima.tsv with the columns `file` and `best`, the table also counts the loops
that reach that II. The time is the CPU time of the whole runs.
"""
import argparse
import csv
from pathlib import Path
from typing import NamedTuple

from measure import cpu_seconds, report

COLUMNS = ["Scheduler", "Loops", "Best known II", "Better still", "Proven", "Seconds", "Slowest"]


class Outcome(NamedTuple):
    name: str
    ii: int
    proven: bool
    seconds: float


def best_known(folder: Path) -> dict[str, int]:
    path = folder / "optima.tsv"
    if not path.exists():
        return {}
    with path.open(newline="", encoding="utf-8") as file:
        return {row["file"]: int(row["best"]) for row in csv.DictReader(file, delimiter="\t")}


def measure(vliw: str, path: Path, scheduler: str, limit: float) -> Outcome:
    start = cpu_seconds()
    result = report(vliw, "schedule", str(path), "--scheduler", scheduler,
                    "--time-limit", str(limit))
    if not result.get("loops"):
        raise SystemExit(f"{path} is not a loop graph: it lacks loop=true")
    loop = result["loops"][0]
    return Outcome(path.name, loop["ii"], loop["ii_optimal"], cpu_seconds() - start)


def summary(scheduler: str, outcomes: list[Outcome], best: dict[str, int]) -> list[str]:
    gaps = [outcome.ii - best[outcome.name] for outcome in outcomes if outcome.name in best]
    return [f"`{scheduler}`", str(len(outcomes)),
            str(sum(gap <= 0 for gap in gaps)) if gaps else "",
            str(sum(gap < 0 for gap in gaps)) if gaps else "",
            str(sum(outcome.proven for outcome in outcomes)),
            f"{sum(outcome.seconds for outcome in outcomes):.2f}",
            f"{max(outcome.seconds for outcome in outcomes):.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--vliw", default="build/vliw")
    parser.add_argument("--schedulers", default="list,search,exact")
    parser.add_argument("--time-limit", type=float, default=5, help="seconds for each run")
    args = parser.parse_args()
    paths = sorted(args.folder.glob("*.dot"))
    if not paths:
        parser.error(f"{args.folder} has no .dot files")
    best = best_known(args.folder)
    print("| " + " | ".join(COLUMNS) + " |")
    print("|---|" + "--:|" * (len(COLUMNS) - 1))
    for scheduler in args.schedulers.split(","):
        outcomes = [measure(args.vliw, path, scheduler, args.time_limit) for path in paths]
        print("| " + " | ".join(summary(scheduler, outcomes, best)) + " |", flush=True)


if __name__ == "__main__":
    main()

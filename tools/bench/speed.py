#!/usr/bin/env python3
"""Whole-process time and memory of the main job, against its goals, as a Markdown table."""
import argparse
from typing import NamedTuple

from measure import fastest, operations, row

MOST_MEGABYTES, MOST_GROWTH, MOST_ROLLING_COST = 500, 15, 0.10


class Case(NamedTuple):
    command: str
    seconds: float


SMALL = Case("run eytzinger -p queries=5800 --scheduler list", 0.5)
LARGE = Case("run eytzinger -p queries=58000 --scheduler list", 5)
ROLLED = Case("run eytzinger-rolled -p queries=1000000", 5)
CASES = [
    Case("run eytzinger", 0.5),
    Case("run eytzinger --scheduler list", 0.05),
    Case("run eytzinger -O", 2),
    Case("sweep eytzinger cached=0..7", 5),
    SMALL,
    LARGE,
    Case("run pipeline -p n=250000 --scheduler list", 5),
    ROLLED,
]


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vliw", default="build/vliw")
    parser.add_argument("--times", type=int, default=3, help="runs of which the fastest counts")
    args = parser.parse_args()
    runs = {}
    row("Command", "Operations", "Seconds", "Goal", "MB", "")
    print("|---|--:|--:|--:|--:|---|")
    for case in CASES:
        run = runs[case] = fastest(args.times, args.vliw, *case.command.split())
        count = operations(run.report)
        row(f"`{case.command}`", f"{count:,}" if count else "",
            f"{run.seconds:.3f}", case.seconds, f"{run.megabytes:.0f}",
            verdict(run.seconds <= case.seconds and run.megabytes <= MOST_MEGABYTES))

    growth = runs[LARGE].seconds / runs[SMALL].seconds
    print(f"\nTen times the operations take {growth:.1f} times as long "
          f"(goal {MOST_GROWTH}: {verdict(growth <= MOST_GROWTH)}).")
    for flags in list[str](), ["-O"]:
        unrolled, rolled = (
            fastest(1, args.vliw, "run", kernel, "-p", f"queries={n}", *flags).report["cycles"] / n
            for kernel, n in (("eytzinger", 256), ("eytzinger-rolled", 65536)))
        print(f"Cycles per query {'with' if flags else 'without'} -O: {rolled:.2f} rolled, "
              f"{unrolled:.2f} unrolled (goal at most {MOST_ROLLING_COST:.0%} more: "
              f"{verdict(rolled <= (1 + MOST_ROLLING_COST) * unrolled)}).")


if __name__ == "__main__":
    main()

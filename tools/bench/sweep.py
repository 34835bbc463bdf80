#!/usr/bin/env python3
"""Times a 500-point sweep with one job and with two, and prints a Markdown table.

The speed-up is in wall time, so it needs two idle cores. Equal CPU times show that the threads do
not get in each other's way.
"""
import argparse
import subprocess
import time
from typing import NamedTuple

from measure import cpu_seconds

SWEEP = ["sweep", "eytzinger", "cached=1..5", "queries=16..80:16", "engines.load.slots=1..4",
         "engines.valu.slots=1..5", "--json"]


class Timing(NamedTuple):
    wall: float
    cpu: float
    report: bytes


def measure(vliw: str, jobs: int) -> Timing:
    wall, cpu = time.perf_counter(), cpu_seconds()
    report = subprocess.check_output([vliw, *SWEEP, "--jobs", str(jobs)])
    return Timing(time.perf_counter() - wall, cpu_seconds() - cpu, report)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vliw", default="build/vliw")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run counts")
    args = parser.parse_args()

    one, two = (min(measure(args.vliw, jobs) for _ in range(args.repeats)) for jobs in (1, 2))
    if one.report != two.report:
        raise SystemExit("the reports differ")
    print("| Jobs | Wall seconds | CPU seconds | Speed-up |\n|--:|--:|--:|--:|")
    for jobs, timing in (1, one), (2, two):
        print(f"| {jobs} | {timing.wall:.2f} | {timing.cpu:.2f} | {one.wall / timing.wall:.2f} |")


if __name__ == "__main__":
    main()

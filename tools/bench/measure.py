"""Running a command once, and what it cost."""
import json
import os
import resource
import subprocess
import time
from typing import Any, NamedTuple


class Run(NamedTuple):
    report: Any
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(vliw: str, *args: object) -> Run:
    """Runs `vliw ARGS --json` as a whole process. A failure ends the benchmark."""
    command = [vliw, *map(str, args), "--json"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return Run(json.loads(output), seconds, usage.ru_utime + usage.ru_stime,
               usage.ru_maxrss * 1024 / 1e6)


def report(vliw: str, *args: object) -> Any:
    return measure(vliw, *args).report


def cpu_seconds() -> float:
    """Of every process that has finished so far."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def operations(result: Any) -> int:
    return sum(engine["ops"] for engine in result.get("engines", {}).values())


def fastest(times: int, vliw: str, *args: object) -> Run:
    return min((measure(vliw, *args) for _ in range(times)), key=lambda run: run.seconds)


def row(*cells: object) -> None:
    """A line of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)

#!/usr/bin/env python3
"""What the Python package adds to the library's own work, as Markdown tables.

Run it with the package installed, or with PYTHONPATH=build/python. With --peer, the takehome
machine's own Python simulator (its problem.py) runs the same programs, and must agree.
"""
import argparse
import ctypes
import random
import statistics
import time
from pathlib import Path
from typing import Any, Callable, Iterator

import vliwkit
from measure import row
from programs import LANES, TABLE, greedily_packed, one_by_one, work
from simulator import load_peer

INPUTS, ROUNDS = 200, 7


def cpu_seconds(action: Callable[[], object]) -> float:
    """Of all threads."""
    start = time.process_time()
    action()
    return time.process_time() - start


def best_of(rounds: int, *actions: Callable[[], object]) -> list[float]:
    """The actions take turns, so that a busy host slows them alike."""
    times = [[cpu_seconds(action) for action in actions] for _ in range(rounds)]
    return [min(column) for column in zip(*times)]


def bare_run(name: str, **options: str) -> Callable[[], object]:
    """The C API's own calls for that job, on this thread."""
    c = ctypes.CDLL(str(Path(vliwkit.__file__).with_name("libvliw.so.1")))
    c.vliw_job_new.restype = ctypes.c_void_p

    def run() -> None:
        job, result = ctypes.c_void_p(c.vliw_job_new()), ctypes.c_void_p()
        c.vliw_load(job, name.encode())
        for option, value in options.items():
            c.vliw_option(job, option.encode(), value.encode())
        if c.vliw_run(job, ctypes.byref(result)):
            raise SystemExit(f"{name} failed")
        c.vliw_result_free(result)
        c.vliw_job_free(job)
    return run


def calls() -> None:
    row("Job", "C API, ms", "`vliwkit.run`, ms", "Difference")
    row("---", *["--:"] * 3)
    jobs: list[tuple[str, dict[str, Any]]] = [
        ("expression", {}), ("add", {"machine": "dsp"}), ("eytzinger", {"scheduler": "list"})]
    for name, options in jobs:
        def run() -> object:
            result = vliwkit.run(name, **options)
            return result.cycles, result.lower_bound, result.engines
        bare, whole = best_of(40, bare_run(name, **options), run)
        row(f"`{name}`", f"{bare * 1e3:.2f}", f"{whole * 1e3:.2f}", f"{(whole - bare) * 1e3:.2f}")


def programs() -> Iterator[tuple[str, list[Any]]]:
    """Each has about 20,000 operations."""
    yield "packed vectors", greedily_packed(work(410, LANES, 8))
    yield "packed, vectors and scalars", greedily_packed(work(220, LANES, 60, by_lanes=True))
    yield "packed scalars", greedily_packed(work(477, 1, 60))
    yield "loose vectors", one_by_one(work(410, LANES, 1))
    yield "loose scalars", one_by_one(work(477, 1, 1))


def peer_run(peer: Any, bundles: list[Any], memory: list[int]) -> tuple[int, list[int]]:
    machine = peer.Machine(memory, bundles, peer.DebugInfo({}))
    machine.run()
    return machine.cycle, machine.mem


def measure_program(name: str, bundles: list[Any], peer: Any) -> None:
    rng = random.Random(2)
    words = TABLE + LANES * sum(len(bundle.get("store", [])) for bundle in bundles)
    images = [[rng.getrandbits(32) for _ in range(words)] for _ in range(INPUTS)]
    image, repacked, each = images[0], [], []

    def simulate_all() -> None:
        """The mean includes the first runs, which decode the program."""
        program = vliwkit.load(bundles)
        each.append(statistics.mean(cpu_seconds(lambda: program.simulate(i)) for i in images))

    repacking = cpu_seconds(lambda: repacked.extend(vliwkit.repack(bundles, image).bundles))
    once, _, theirs = best_of(ROUNDS, lambda: vliwkit.load(bundles).simulate(image), simulate_all,
                              lambda: peer and peer_run(peer, bundles, image))
    ours = vliwkit.load(bundles).simulate(image)
    if peer and (peer_run(peer, bundles, image) != ours
                 or peer_run(peer, repacked, image)[1] != ours.memory):
        raise SystemExit("vliwkit and the peer disagree")
    compared = [f"{theirs * 1e3:.1f}", f"{theirs / min(each):.0f}", f"{theirs / once:.1f}"]
    row(name, f"{len(bundles):,}", f"{repacking:.2f}", f"{min(each) * 1e3:.3f}",
        f"{once * 1e3:.1f}", *(compared if peer else [""] * 3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, metavar="PROBLEM_PY")
    path = parser.parse_args().peer
    peer = path and load_peer(path)
    calls()
    print()
    row("Program", "Bundles", "`repack`, s", "`simulate`, ms", "With `load`, ms", "Peer, ms",
        "Ratio", "With `load`")
    row("---", *["--:"] * 7)
    for name, program in programs():
        bundles = [{engine: [tuple(slot) for slot in slots] for engine, slots in bundle.items()}
                   for bundle in program]
        measure_program(name, bundles, peer)


if __name__ == "__main__":
    main()

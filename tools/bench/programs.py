#!/usr/bin/env python3
"""Running and re-packing raw programs for the takehome machine: cycles, time and memory.

The programs are generated here. Each loads records, mixes them, looks words up in a table and
stores the results, through a few reused temporaries, as a first hand-written version does.
"""
import argparse
import json
import random
import tempfile
from pathlib import Path
from typing import Iterator, Union

from measure import fastest, row

Slot = list[Union[str, int]]
Bundle = dict[str, list[Slot]]
Work = Iterator[tuple[str, Slot]]

SLOTS = {"alu": 12, "valu": 6, "load": 2, "store": 2, "flow": 1}
LANES, TABLE, KEY, MASK, SHIFT, ZERO, FIRST_TEMPORARY = 8, 256, 0, 8, 16, 24, 32
WORDS_PER_RECORD = 3 * LANES + 1
ROUNDS = 256


def record(rng: random.Random, index: int, base: int, width: int, by_lanes: bool) -> Work:
    value, temp, entry, pointer = (base + i * LANES for i in range(4))
    engine, v = ("valu", "v") if width > 1 else ("alu", "")
    yield "load", ["const", pointer, TABLE + index * width]
    yield "load", [v + "load", value, pointer]
    for step in range(12):
        yield engine, [">>", temp, value, SHIFT]
        if by_lanes and step % 2:
            for i in range(width):
                yield "alu", ["^", value + i, value + i, temp + i]
        else:
            yield engine, ["^", value, value, temp]
        yield engine, [rng.choice("*+"), value, value, KEY]
        if step == 5:
            yield engine, ["&", temp, value, MASK]
            for i in range(width):
                yield "load", ["load", entry + i, temp + i]
            yield engine, ["^", value, value, entry]
    yield "store", [v + "store", pointer, value]


def work(records: int, width: int, sets: int, by_lanes: bool = False) -> Work:
    """The records take turns with `sets` sets of temporaries."""
    rng = random.Random(1)
    for at, constant in (KEY, 0x9E3779B1), (MASK, TABLE - 1), (SHIFT, 13):
        yield "load", ["const", at, constant]
        yield "valu", ["vbroadcast", at, at]
    for index in range(records):
        base = FIRST_TEMPORARY + index % sets * WORDS_PER_RECORD
        yield from record(rng, index, base, width, by_lanes)


def one_by_one(slots: Work) -> list[Bundle]:
    return [{engine: [slot]} for engine, slot in slots]


def with_branches(program: list[Bundle], every: int) -> list[Bundle]:
    """Cuts a program into blocks with jumps that are never taken."""
    return [{**bundle, "flow": [["cond_jump_rel", ZERO, 0]]} if i % every == 0 else bundle
            for i, bundle in enumerate(program)]


def with_side_exits(program: list[Bundle], every: int) -> list[Bundle]:
    """Likewise, but the jumps would end the run."""
    return [{**bundle, "flow": [["cond_jump", ZERO, len(program)]]} if i % every == 0 else bundle
            for i, bundle in enumerate(program)]


def rolled() -> list[Bundle]:
    """One record's work, in a loop over ROUNDS records."""
    program = one_by_one(work(1, LANES, 1))
    pointer = FIRST_TEMPORARY + 3 * LANES
    step, end, more = pointer + 1, pointer + 2, pointer + 3
    top = 1 + program.index({"load": [["const", pointer, TABLE]]})
    program.insert(top, {"load": [["const", step, LANES], ["const", end, TABLE + ROUNDS * LANES]]})
    return program + [{"alu": [["+", pointer, pointer, step]]},
                      {"alu": [["<", more, pointer, end]]},
                      {"flow": [["cond_jump", more, top + 1]]}]


def greedily_packed(slots: Work) -> list[Bundle]:
    """What most authors' own packers do: each slot as early as the words that it touches allow."""
    program: list[Bundle] = []
    written: dict[int, int] = {}
    touched: dict[int, int] = {}
    for engine, slot in slots:
        operands = slot[1:2] if slot[0] == "const" else slot[1:]
        words = [range(int(at), int(at) + (LANES if engine == "valu" or (
            slot[0] == "vload" and i == 0) or (slot[0] == "vstore" and i == 1) else 1))
            for i, at in enumerate(operands)]
        results = () if engine == "store" else words[0]
        cycle = max([written.get(word, 0) for span in words for word in span]
                    + [touched.get(word, 0) for word in results])
        while cycle < len(program) and len(program[cycle].get(engine, [])) == SLOTS[engine]:
            cycle += 1
        program += [{}] * (cycle == len(program))
        program[cycle].setdefault(engine, []).append(slot)
        touched.update({w: max(cycle, touched.get(w, 0)) for span in words for w in span})
        written.update({word: cycle + 1 for word in results})
    return program


def branching_programs() -> Iterator[tuple[str, list[Bundle]]]:
    yield "loose, a side exit every 200", with_side_exits(one_by_one(work(410, LANES, 1)), 200)
    yield "loose, a loop", rolled()


def programs() -> Iterator[tuple[str, list[Bundle]]]:
    yield "packed, all of scratch", greedily_packed(work(265, LANES, 60, by_lanes=True))
    yield "packed, 8 records at a time", greedily_packed(work(510, LANES, 8))
    yield "loose", one_by_one(work(410, LANES, 1))
    yield "loose, scalar", one_by_one(work(5400, 1, 1))
    yield "loose, a jump every 200", with_branches(one_by_one(work(4700, LANES, 1)), 200)


def print_rows(vliw: str, named: Iterator[tuple[str, list[Bundle]]], path: Path,
               memory: Path) -> None:
    rng = random.Random(2)
    for name, program in named:
        path.write_text(json.dumps(program))
        stores = sum(len(bundle.get("store", [])) for bundle in program)
        words = TABLE + max(stores, ROUNDS) * LANES
        memory.write_text(json.dumps([rng.getrandbits(32) for _ in range(words)]))
        command = "run", path, "--in", f"memory={memory}"
        plain = fastest(5, vliw, *command)
        repacked = fastest(1, vliw, *command, "--repack")
        balanced = fastest(1, vliw, *command, "--repack", "-O")
        row(name, f"{path.stat().st_size / 1e6:.2f}", f"{len(program):,}",
            f"{plain.cpu_seconds * 1e3:.0f}", f"{repacked.report['cycles']:,}",
            f"{repacked.report['lower_bound']:,}", f"{repacked.cpu_seconds:.2f}",
            f"{repacked.megabytes:.0f}", f"{balanced.report['cycles']:,}",
            f"{balanced.cpu_seconds:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vliw", default="build/vliw")
    vliw = parser.parse_args().vliw
    row("Program", "MB", "Bundles", "`run`, ms", "`--repack`, cycles", "Bound", "Seconds",
        "Memory, MB", "With `-O`, cycles", "Seconds")
    row("---", *["--:"] * 9)
    with tempfile.TemporaryDirectory() as folder:
        path, memory = Path(folder, "program.json"), Path(folder, "memory.json")
        for named in branching_programs(), programs():
            print_rows(vliw, named, path, memory)


if __name__ == "__main__":
    main()

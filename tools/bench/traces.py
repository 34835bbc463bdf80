#!/usr/bin/env python3
"""How fast traces stream through `vliw access` and `vliw stride`, and in how much memory.

Each trace is made here and piped in, so nothing is left on disk. The speed is bytes for each
second of the command's own CPU time. The goal is 200 MB/s or more, in under 50 MB.
"""
import argparse
import json
import os
import random
import subprocess
import sys
from typing import Callable, NamedTuple

MEGABYTE = 1_000_000
LEAST_SPEED, MOST_MEMORY = 200, 50
BASE = 0x7F1000000000
HEADER = "-kernel name = bench\n-accelsim tracer version = 4\n-enable lineinfo = 0\n"


class Trace(NamedTuple):
    name: str
    command: str
    line: Callable[[random.Random, int], str]
    counted: str  # the key of the JSON report that must grow with the trace
    header: str = ""
    footer: str = ""


def access(rng: random.Random, index: int) -> str:
    """A quarter are scattered, and the others contiguous, strided or in shared memory."""
    pc, base = index % 256 * 16, BASE + 128 * rng.randrange(1 << 20)
    if index % 4 == 0:
        steps = " ".join(str(4 * rng.randrange(-5000, 5000)) for _ in range(31))
        return f"{pc:04x} ffffffff 1 R2 LDG.E 1 R4 4 2 {base:#x} {steps} \n"
    opcode, step = [("LDG.E", 4), ("LDG.E.64", 128), ("LDS", 8)][index % 4 - 1]
    return f"{pc:04x} ffffffff 1 R2 {opcode} 1 R4 4 1 {base:#x} {step} \n"


def instruction(rng: random.Random, index: int) -> str:
    """One instruction in five is an access."""
    if index % 5 == 0:
        return access(rng, index // 5)
    return f"{index % 256 * 16 + 0x1000:04x} ffffffff 1 R{index % 30} IMAD.WIDE 2 R3 R17 0 \n"


def nvbit(rng: random.Random, index: int) -> str:
    base = BASE + 128 * rng.randrange(1 << 20)
    lanes = [base + 4 * (rng.randrange(9999) if index % 4 == 0 else t) for t in range(32)]
    return (f"MEMTRACE: CTX 0x0000550000001000 - grid_launch_id {index % 8} - CTA {index},0,0 - "
            f"warp {index % 32} - LDG.E - {' '.join(f'{lane:#018x}' for lane in lanes)} \n")


def lackey(rng: random.Random, index: int) -> str:
    if index % 4:
        return f"I  {0x401000 + index % 4096 * 4:08x},4\n"
    return f" {rng.choice('LLSM')} {0x1FFEF00000 + 8 * rng.randrange(4096):x},8\n"


TRACES = [
    Trace("Accel-Sim", "access", instruction, "records", HEADER + "#BEGIN_TB\n", "#END_TB\n"),
    Trace("Accel-Sim, only accesses", "access", access, "records", HEADER + "#BEGIN_TB\n",
          "#END_TB\n"),
    Trace("NVBit", "access", nvbit, "records"),
    Trace("lackey", "stride", lackey, "reads"),
]


def peak_megabytes(pid: int) -> float:
    """From /proc, because rusage would also count what the child inherited from Python."""
    with open(f"/proc/{pid}/status", encoding="ascii") as status:
        return next(int(line.split()[1]) for line in status if "VmHWM" in line) * 1024 / MEGABYTE


def measure(vliw: str, trace: Trace, megabytes: int) -> bool:
    rng = random.Random(1)
    block = "".join(trace.line(rng, index) for index in range(20_000)).encode()
    repeats = -(-megabytes * MEGABYTE // len(block))
    with subprocess.Popen([vliw, trace.command, "-", "--json"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as child:
        assert child.stdin and child.stdout
        child.stdin.write(trace.header.encode())
        for _ in range(repeats):
            child.stdin.write(block)
        child.stdin.write(trace.footer.encode())
        memory = peak_megabytes(child.pid)
        child.stdin.close()
        report = json.load(child.stdout)
        _, _, usage = os.wait4(child.pid, 0)
    assert report["complete"] and report[trace.counted] >= repeats
    size = repeats * len(block) / MEGABYTE
    speed = size / (usage.ru_utime + usage.ru_stime)
    print(f"{trace.name:26} {size:7.0f} MB {speed:7.0f} MB/s {memory:6.1f} MB of memory")
    return speed >= LEAST_SPEED and memory < MOST_MEMORY


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vliw", default="build/vliw")
    parser.add_argument("--megabytes", type=int, default=1000, help="of each trace")
    args = parser.parse_args()
    return 0 if all([measure(args.vliw, trace, args.megabytes) for trace in TRACES]) else 1


if __name__ == "__main__":
    sys.exit(main())

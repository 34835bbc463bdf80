"""A function for each command. Any keyword that one does not name is a flag of the command."""
from __future__ import annotations

import os
from typing import Any, Iterable, Mapping, Sequence, Union, cast

from . import _library as lib
from ._arguments import (Arguments, Input, Machine, Path, is_bundles, plain_scalar, scalar_word,
                         to_json)
from ._call import Call
from ._errors import UsageError
from ._host import writing_error
from ._program import Program
from ._progress import ProgressOption
from ._report import Command, Drawing, Forms, Page, Report, kind_of_report
from ._result import Result
from ._sweep import Sweep

Data = Mapping[Any, Any]  # by buffer: numbers, rows of them, an array, or the path of a file
Axes = Mapping[str, Union[str, Iterable[Any]]]


def _inputs_of(input: Input | Sequence[Input]) -> Sequence[Any]:
    several = type(input) in (list, tuple) and not is_bundles(input)
    return cast(Sequence[Any], input if several else [input])


def _check_writable(output: Path | None) -> None:
    """Before the work, which would otherwise be lost."""
    if output is not None and (error := writing_error(os.fspath(output))):
        raise UsageError(f"{output}: cannot write it: {os.strerror(error)}")


def _run(arguments: Arguments, progress: ProgressOption) -> Result:
    """The command `run` also tries advice and writes a report. That can wait until someone asks,
    unless a flag is that command's own, which the library then refuses as wrong usage."""
    try:
        return Call(lib.run_words, arguments.words(), arguments.files).finish(
            lambda outcome: Result(None, outcome, progress), progress)
    except UsageError as error:
        if any(d.file for d in error.diagnostics if d.severity == "error"):
            raise
    return Command(["run"], arguments, progress).run(
        lambda render, outcome: Result(render, outcome, progress))


def run(input: Input, *, machine: Machine | None = None, params: Mapping[str, Any] | None = None,
        optimize: bool = False, inputs: Data | None = None, progress: ProgressOption = None,
        **flags: Any) -> Result:
    """Compiles, schedules, simulates and checks.

    `input` is a bundled name, a path, source text, a list of bundles or a NetworkX graph, and
    `machine` a bundled name, a path or a dict. `inputs` fills buffers by name. Other keywords are
    the flags of `vliw run`, such as scheduler="exact" or set={"engines.load.slots": 2}.
    """
    arguments = Arguments({"machine": machine, "params": params, "optimize": bool(optimize),
                           "inputs": inputs, **flags})
    result = _run(arguments.add_input(input), progress)
    if isinstance(inputs, Mapping):
        result.buffers.check_shapes(inputs)
    return result


def repack(program: Input, memory: Iterable[int] | Path | None = None, *,
           output: Path | None = None, progress: ProgressOption = None, **flags: Any) -> Result:
    """Schedules a raw program again, and checks it against the original on this memory image.
    The result's `bundles` are the new program, which `output` saves as .json or .vasm. Without an
    image nothing runs, so a program with jumps then has no `cycles`."""
    _check_writable(output)
    arguments = Arguments({"repack": True, "memory": memory, **flags}).add_input(program)
    if arguments.has("in"):
        result = _run(arguments, progress)
    else:
        call = Call(lib.command, ["schedule", "--cycles=0", *arguments.words()], arguments.files)
        result = call.finish(lambda outcome: Result(None, outcome, progress), progress)
    if output is not None:
        result.view("schedule", output=output)
    return result


def load(program: Input, *, machine: Machine | None = None, progress: ProgressOption = None,
         **flags: Any) -> Program:
    """Reads and checks a raw program, to simulate it many times."""
    arguments = Arguments({"machine": machine, **flags}).add_input(program)
    if arguments.has("in") or arguments.has("expect"):
        raise UsageError("vliw: load() takes no data\n  give the memory image to simulate()")
    return Call(lib.prepare_words, arguments.words(), arguments.files).finish(
        lambda outcome: Program(outcome, progress), progress)


def _axis_word(arguments: Arguments, name: str, values: Any) -> str:
    values = plain_scalar(values)
    if isinstance(values, str):
        return f"{name}={values}"
    if isinstance(values, range) and values:
        return f"{name}={values[0]}..{values[-1]}:{abs(values.step)}"
    if isinstance(values, Mapping) or not isinstance(values, Iterable):
        values = [values]
    words = [arguments.machine_word(value) if name == "machine"
             else _switch_word(name, value) if isinstance(value, bool) else scalar_word(value)
             for value in map(plain_scalar, values)]
    return f"{name}={','.join(words)}"


def _switch_word(axis: str, value: bool) -> str:
    is_machine_key = axis.rpartition(".")[2] in ("immediates", "address_offsets")
    return str(value).lower() if is_machine_key else str(int(value))


def _finish_sweep(name: str, arguments: Arguments, output: Path | None, format: str | None,
                  progress: ProgressOption) -> Sweep:
    _check_writable(output)
    call = Call(lib.command, [name, "--json", *arguments.words()], arguments.files)
    points = call.finish(Sweep, progress)
    if output is not None:
        points.save(output, format)
    return points


def sweep(input: Input | Sequence[Input], axes: Axes, *, output: Path | None = None,
          format: str | None = None, progress: ProgressOption = None, **flags: Any) -> Sweep:
    """Runs every combination of the axes' values, on all cores. An axis is a parameter, a key of
    the machine such as "engines.load.slots", or "machine", "scheduler", "effort" or "seed".
    With a list of inputs, a point's cycles are their sum."""
    arguments = Arguments(flags)
    for each in _inputs_of(input):
        arguments.add_input(each)
    arguments.positional += [_axis_word(arguments, *axis) for axis in axes.items()]
    return _finish_sweep("sweep", arguments, output, format, progress)


def merge(*parts: Sweep | Path, output: Path | None = None, format: str | None = None,
          progress: ProgressOption = None, **flags: Any) -> Sweep:
    """Joins the shards of a sweep, or reads a saved one."""
    arguments = Arguments(flags)
    arguments.positional += [
        arguments.add_file("sweep", part._saved.encode()) if isinstance(part, Sweep)
        else os.fspath(part) for part in parts]
    return _finish_sweep("merge", arguments, output, format, progress)


def command(name: str, *arguments: Any, progress: ProgressOption = None, **flags: Any) -> Report:
    """Any command, such as "gpu occupancy". Its arguments are words or inputs."""
    return _command(name, arguments, {"progress": progress, **flags})


def _command(name: str, inputs: Iterable[Any], flags: dict[str, Any],
             lines: Iterable[str] = ()) -> Report:
    progress = flags.pop("progress", None)
    arguments = Arguments(flags)
    for value in inputs:
        value = plain_scalar(value)
        if isinstance(value, Forms) and name == "diff":  # as a saved result
            arguments.positional.append(arguments.add_file("result", to_json(value.json)))
        elif isinstance(value, Mapping):  # as the settings of one side of a diff
            arguments.positional.append(" ".join(
                _axis_word(arguments, key, [item]) for key, item in value.items()))
        elif isinstance(value, (int, float)):
            arguments.positional.append(str(value))
        elif value is not None:
            arguments.add_input(value)
    return Command(name.split(), arguments, progress, lines=lines).run(*kind_of_report(name))


def bounds(input: Input, **flags: Any) -> Report:
    """The fewest cycles that any schedule could take, and why."""
    return _command("bounds", [input], flags)


def schedule(input: Input, **flags: Any) -> Report:
    """The bundles cycle by cycle. With why="NAME", what an operation waited for."""
    return _command("schedule", [input], flags)


def dot(input: Input, **flags: Any) -> Drawing:
    """The dependency graph."""
    return cast(Drawing, _command("dot", [input], flags))


def report(input: Input, **flags: Any) -> Page:
    """The HTML report."""
    return cast(Page, _command("report", [input], flags))


def diff(*sides: Input | Result | Mapping[str, Any], **flags: Any) -> Report:
    """Compares two inputs or results; or an input under two settings, each a dict of axes."""
    return _command("diff", sides, flags)


def check(input: Input | Sequence[Input], *more: Input, **flags: Any) -> Report:
    """Raises InvalidError, with every reason, unless the inputs are valid for their machine.
    With against=OLD, they must also give what that kernel or program does."""
    return _command("check", [*_inputs_of(input), *more], flags)


def trace(input: Input, **flags: Any) -> Report:
    """Each bundle as it runs. With output="trace.json", a trace for Perfetto."""
    return _command("trace", [input], flags)


def debug(input: Input, commands: str | Iterable[str], **flags: Any) -> Report:
    """Gives the debugger these commands. The report's `text` has its answers."""
    lines = commands.splitlines() if isinstance(commands, str) else commands
    return _command("debug", [input], flags, lines)


def access(input: Input | None = None, **flags: Any) -> Report:
    """Classifies memory requests, and counts their sectors and bank conflicts."""
    return _command("access", [input], flags)


def stride(input: Input, **flags: Any) -> Report:
    """How far each memory access lies from the one before."""
    return _command("stride", [input], flags)


def warp(input: Path | None = None, **flags: Any) -> Report:
    """What branches cost the warps of a GPU."""
    return _command("warp", [input], flags)


def gpu(calculator: str, *arguments: Any, **flags: Any) -> Report:
    """One of "occupancy", "banks", "tiling" and "roofline"."""
    return _command(f"gpu {calculator}", arguments, flags)


def bundled(topic: str | None = None) -> Report:
    """`vliw list`: the bundled kernels, programs and machines, or the "limits"."""
    return _command("list", [topic], {})


def show(name: str) -> str:
    """The text of a bundled file."""
    return _command("show", [name], {}).text

"""A NetworkX graph as DOT, so that the library's one reader checks it."""
from __future__ import annotations

import re
from typing import Any, Mapping, Protocol

from ._errors import UsageError


class Graph(Protocol):
    """A networkx.DiGraph or MultiDiGraph, whose attributes are those of a graph file."""

    def is_directed(self) -> bool: ...


def _quoted(value: object) -> str:
    """DOT keeps backslashes as they are, but an odd one would take a quote or a line's end."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    text = re.sub(r'(?<!\\)(\\\\)*\\(?=["\n]|\Z)', r"\g<0>\\", text)
    return '"' + text.replace('"', '\\"') + '"'


def _value(value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, str) and len(value) > 1 and value[0] == value[-1] == '"':
        value = value[1:-1]  # pydot leaves the quotes on
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    elif isinstance(value, Mapping):
        value = ",".join(f"{name}={count}" for name, count in value.items())
    return _quoted(value)


def _attributes(values: Mapping[Any, object]) -> str:
    pairs = (f"{_quoted(key)}={_value(value)}" for key, value in values.items()
             if value is not None)
    return f"[{' '.join(pairs)}]"


def to_dot(graph: Any) -> str:
    """A node or an edge on each line."""
    if not graph.is_directed():
        raise UsageError("vliw: a graph of dependences must be directed\n  use a networkx.DiGraph")
    names = {node: _quoted(node) for node in graph.nodes}
    if len(set(names.values())) < len(names):
        raise UsageError("vliw: two nodes of the graph have the same text, as 1 and '1' do")
    own = dict(graph.graph)
    defaults = [f"{kind} {_attributes(own.pop(kind))}" for kind in ("graph", "node", "edge")
                if isinstance(own.get(kind), Mapping)]  # of a graph that was read from DOT
    return "\n".join([
        "digraph {", *defaults, f"graph {_attributes(own)}",
        *(f"{names[node]} {_attributes(data)}" for node, data in graph.nodes(data=True)),
        *(f"{names[tail]} -> {names[head]} {_attributes(data)}"
          for tail, head, data in graph.edges(data=True)), "}\n"])

"""The IR, meta-graphs and passes."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from . import _core
from ._core import meta_graphs, passes, rules
from ._programs import Source, origin_of

__all__ = ["Graph", "Module", "Node", "generate", "meta_graphs", "parse", "passes", "rules", "trace"]


class Node(NamedTuple):
    name: str
    op: str  # Empty for a parameter.
    type: str | None


class Graph(NamedTuple):
    name: str
    parameters: list[Node]
    body: list[Node]


class Module:
    """Some graphs, of which the first is the entry. `str` gives their text."""

    def __init__(self) -> None:
        self._compilation = _core.Compilation()

    @property
    def graphs(self) -> list[Graph]:
        return [
            Graph(name, [Node(*each) for each in parameters], [Node(*each) for each in body])
            for name, parameters, body in self._compilation.graphs()
        ]

    def optimize(self, passes: str = "default", rules: str = "") -> Self:
        """Types the module if need be, and runs passes. Both lists have commas between their names."""
        self._compilation.optimize(passes, rules)
        return self

    def to_dot(self) -> str:
        return self._compilation.dot()

    def __str__(self) -> str:
        return self._compilation.text()


def generate(name: str, /, *types: str) -> Module:
    """The typed graph that a meta-graph makes for arguments of these types."""
    module = Module()
    module._compilation.generate(name, types)
    return module


def parse(text: str) -> Module:
    module = Module()
    module._compilation.load(_core.Origin.from_file("<text>.sir", text.encode(), "", ()))
    return module


def trace(
    source: Source, types: Mapping[str, Any] | None = None, /, *, entry: str = "", **named: Any
) -> Module:
    """The typed graphs of a function or a file, before any pass. The arguments are those of `sorus.infer`."""
    module = Module()
    origin, spelled = origin_of(source, {**(types or {}), **named}, entry, ())
    module._compilation.load(origin)
    module._compilation.analyse(spelled)
    return module

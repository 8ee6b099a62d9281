"""The objects of this process that compiled code has its own versions of."""

import functools
import sys
from types import ModuleType
from typing import Any

import numpy as np

from . import _core

MODULES = (
    "builtins cmath collections dataclasses functools itertools math numpy operator sorus typing".split()
)


class Wrapper:
    """Stands for its `function` inside compiled code."""

    function: Any


class Named:
    """A function that only compiled code has."""

    def __init__(self, path: str) -> None:
        self.path = path


class Applied:
    """What a function of the library gives for these arguments, as `grad(f)` is."""

    def __init__(self, path: str, *arguments: Any) -> None:
        self.path, self.arguments = path, arguments


@functools.cache
def _paths() -> dict[int, tuple[str, object]]:
    """Holding each object keeps its id its own."""
    found: dict[int, tuple[str, object]] = {}
    for path in (
        *_core.library_names(),
        *(f"builtins.{name}" for name in ("bool", "int", "float", "complex")),
        "typing.NamedTuple",
    ):
        module, _, name = path.rpartition(".")
        value = vars(__import__(module, fromlist=["_"])).get(name)
        if callable(value) or type(value).__module__.startswith("numpy.lib"):
            found.setdefault(id(value), (path, value))
    operator = __import__("operator")
    return {
        id(value): (f"operator.{name}", value)
        for name in operator.__all__
        for value in [getattr(operator, name)]
    } | found


def path_of(value: object) -> str | None:
    if isinstance(value, ModuleType):
        return value.__name__ if value.__name__.partition(".")[0] in MODULES else None
    if isinstance(value, np.dtype) and value.kind in "biufc" and value.isnative:
        return f"prim.{value.name}"
    return value.path if isinstance(value, Named) else _paths().get(id(value), (None,))[0]


def object_at(path: str) -> object:
    """The reverse of `path_of`."""
    top, *names = path.split(".")
    return functools.reduce(getattr, names, __import__(top))


def is_foreign(module: str | None) -> bool:
    """Whether the source of a module's functions is none to compile."""
    top = (module or "").partition(".")[0]
    return top == "numpy" or (top in sys.stdlib_module_names and top != "__main__" and _is_installed(top))


def _is_installed(name: str) -> bool:
    """The user's own module may hide one of Python's."""
    file = getattr(sys.modules.get(name), "__file__", None)
    return file is None or file.startswith(sys.base_prefix)

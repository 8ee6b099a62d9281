"""The objects of this process that compiled code has its own versions of."""

import collections
import functools
import importlib
import sys
from types import FunctionType, ModuleType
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
def contents() -> dict[str, set[str]]:
    """The names that compiled code has in each module."""
    found: dict[str, set[str]] = {}
    for path in _core.library_names():
        module, _, name = path.rpartition(".")
        found.setdefault(module, set()).add(name)
    return found


@functools.cache
def original_module(name: str) -> ModuleType:
    """The module that had this name when Sorus first looked."""
    return importlib.import_module(name)


@functools.cache
def _originals(module: str) -> dict[str, Any]:
    """A module's attributes, as they were when Sorus first looked."""
    return dict(vars(original_module(module)))


def is_original(module: str, name: str, value: object) -> bool:
    """Whether an attribute of a module of the library has not been patched, before or since that look."""
    if module.partition(".")[0] == "sorus":
        return True
    if type(value) is FunctionType and not is_foreign(value.__globals__.get("__name__")):
        return False
    return _originals(module).get(name, value) is value and type(value).__module__ != "unittest.mock"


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
        value = _originals(module).get(name)
        is_object = callable(value) or type(value).__module__.startswith("numpy.lib")
        if is_object and is_original(module, name, value):
            found.setdefault(id(value), (path, value))
    operator = _originals("operator")
    return {id(operator[name]): (f"operator.{name}", operator[name]) for name in operator["__all__"]} | found


def path_of(value: Any) -> str | None:
    kind = type(value)
    if kind is ModuleType:
        return value.__name__ if value.__name__.partition(".")[0] in MODULES else None
    if issubclass(kind, np.dtype) and value.kind in "biufc" and value.isnative:
        return f"prim.{value.name}"
    return value.path if kind is Named else _paths().get(id(value), (None,))[0]


def object_at(path: str) -> object:
    """The reverse of `path_of`."""
    if path.startswith("numpy.linalg.") and path.endswith("Result"):
        path = path.replace(".linalg.", ".linalg._linalg.")  # NumPy does not export these classes.
    top, *names = path.split(".")
    return functools.reduce(getattr, names, __import__(top))


def follow_recipe(recipe: tuple[Any, ...]) -> Any:
    """Makes the like of a class that compiled code has made."""
    if recipe[0] == "NoneType":
        return type(None)
    if recipe[0] == "attribute":
        return getattr(importlib.import_module(recipe[1]), recipe[2])
    _, module, qualified, name, fields, defaults = recipe
    make: Any = collections.namedtuple
    made = make(name, fields, defaults=defaults or None, module=module)
    made.__qualname__ = qualified
    return made


def is_foreign(module: object) -> bool:
    """Whether the source of a module's functions is none to compile."""
    top = module.partition(".")[0] if isinstance(module, str) else ""
    return top == "numpy" or (top in sys.stdlib_module_names and top != "__main__" and _is_installed(top))


def _is_installed(name: str) -> bool:
    """The user's own module may hide one of Python's."""
    file = getattr(sys.modules.get(name), "__file__", None)
    return file is None or file.startswith(sys.base_prefix)


# Patches that come later are then seen for what they are.
for _module in sys.modules.keys() & {*MODULES, "numpy.linalg"} - {"sorus"}:
    _originals(_module)

"""The operators that NumPy spells otherwise or not at all. docs/operators.md lists them."""

from typing import Any

from . import _core
from ._function import Function
from ._library import Named

__all__ = [path.removeprefix("sorus.ops.") for path in _core.library_names() if path.startswith("sorus.ops.")]


def __getattr__(name: str) -> Function[..., Any]:
    if name not in __all__:
        raise AttributeError(f"sorus.ops has no operator '{name}'")
    named: Any = Named(f"sorus.ops.{name}")
    function = globals()[name] = Function(named)
    function.__doc__ = name + _core.describe(named.path)
    return function


def __dir__() -> list[str]:
    return __all__

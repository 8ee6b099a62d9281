"""The transforms, as ordinary Python calls them. Each compiles the call of its namesake in the prelude."""

import copy
from collections.abc import Callable
from typing import Any

from ._function import Function
from ._library import Applied

Anything = Callable[..., Any]
Argnums = int | tuple[int, ...]


def _applied(name: str, *arguments: Any) -> Function[..., Any]:
    function: Any = Applied(f"sorus.{name}", *arguments)
    return Function(function)


def grad(f: Anything, argnums: Argnums = 0, has_aux: bool = False) -> Function[..., Any]:
    """The gradient of f. With `has_aux`, f gives a pair whose second item is returned beside it."""
    return _applied("grad", f, argnums, has_aux)


def value_and_grad(f: Anything, argnums: Argnums = 0, has_aux: bool = False) -> Function[..., Any]:
    """f's result, and its gradient along the arguments at `argnums`."""
    return _applied("value_and_grad", f, argnums, has_aux)


def jacobian(f: Anything, argnums: Argnums = 0) -> Function[..., Any]:
    """For each leaf of f's result, a tree like the arguments, whose arrays have the shapes of both."""
    return _applied("jacobian", f, argnums)


def hessian(f: Anything, argnums: Argnums = 0) -> Function[..., Any]:
    """The second derivatives of f."""
    return _applied("hessian", f, argnums)


def vmap(f: Anything, in_axes: Any = 0, out_axes: Any = 0) -> Function[..., Any]:
    """f on each slice of its arguments along `in_axes`, stacked along `out_axes`. None shares an argument."""
    return _applied("vmap", f, in_axes, out_axes)


def checkpoint(f: Anything) -> Function[..., Any]:
    """f, which a gradient runs a second time in place of saving its values."""
    return _applied("checkpoint", f)


def jvp(f: Anything, primals: Any, tangents: Any) -> Any:
    """f(*primals), and how fast it changes as they move along `tangents`."""
    return Function(lambda xs, dxs: jvp(f, xs, dxs))(primals, tangents)


def vjp(f: Anything, *primals: Any, has_aux: bool = False) -> Any:
    """f(*primals), and a function from its cotangent to a tuple of theirs. With `has_aux`, a third item."""
    saved = copy.deepcopy(primals)
    result, pullback = Function(f)(*primals), Function(lambda dy: vjp(f, *saved, has_aux=has_aux)[1](dy))
    return (result[0], pullback, result[1]) if has_aux else (result, pullback)


def hyper_map(function: Anything, /, *trees: Any) -> Any:
    """The function on the leaves of equally nested tuples, lists, dicts and dataclasses."""
    return Function(lambda *given: hyper_map(function, *given))(*trees)


def stop_gradient(x: Any) -> Any:
    """A copy of x, which every derivative takes to be constant."""
    return copy.deepcopy(x)


class custom_vjp:
    """A function whose gradient `defvjp` gives."""

    def __init__(self, function: Anything) -> None:
        self.function = function

    def defvjp(self, fwd: Anything, bwd: Anything) -> None:
        """fwd(*args) gives the result and what to save. bwd(saved, cotangent) gives one for each argument."""
        self.fwd, self.bwd = fwd, bwd

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

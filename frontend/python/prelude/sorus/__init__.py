"""The `sorus` module, as compiled code sees it."""

from .. import Function, Value, meta
from ..language import protocols
from ..stdlib import dataclasses
from ._transforms import checkpoint, custom_vjp, grad, hessian, jacobian, jvp, stop_gradient, value_and_grad
from ._transforms import vjp, vmap


def jit(function: Function) -> Function:
    """Inside compiled code, the function itself."""
    return function


def hyper_map(function: Function, /, *trees: Value) -> Value:
    """The function on the leaves of equally nested tuples, lists, dicts and dataclasses."""

    def visit(*branches: Value) -> Value:
        if not protocols.defines(branches[0], "_fields") and not protocols.defines(
            branches[0], "__sorus_fields__"
        ):
            return function(*branches)
        fields = dataclasses._values if protocols.defines(branches[0], "__sorus_fields__") else tuple
        return type(branches[0])(*hyper_map(function, *meta.map(fields, branches)))

    return meta.hyper_map(visit, *trees)

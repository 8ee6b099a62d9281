"""The `sorus` module, as compiled code sees it."""

from . import Function, Value, meta, objects


def jit(function: Function) -> Function:
    return function


def hyper_map(function: Function, /, *trees: Value) -> Value:
    def visit(*branches: Value) -> Value:
        if not objects.defines(branches[0], "_fields"):
            return function(*branches)
        return type(branches[0])(*hyper_map(function, *meta.map(tuple, branches)))

    return meta.hyper_map(visit, *trees)

"""The `functools` module."""

from . import Function, Iterable, Value, core, is_a, python


def partial(function: Function, /, *first: Value, **defaults: Value) -> Function:
    if not callable(function):
        python.type_error("{0} is not callable", function)
    return lambda *args, **kwargs: function(*first, *args, **{**defaults, **kwargs})


def reduce(function: Function, iterable: Iterable, /, *initial: Value) -> Value:
    python.at_most_one(initial, "reduce")
    total = initial[0] if initial else core.unbound()
    for item in iterable:
        total = item if is_a(total, "unbound") else function(total, item)
    if is_a(total, "unbound"):
        raise TypeError("reduce() of an empty sequence with no initial value")
    return total


def wraps(wrapped: Function, assigned: Value = None, updated: Value = None) -> Function:
    """Compiled code cannot read the attributes of a function, so there are none to copy."""
    return lambda wrapper: wrapper

"""The `functools` module."""

from . import Function, Iterable, Value, core, is_a


def partial(function: Function, /, *first: Value, **defaults: Value) -> Function:
    return lambda *args, **kwargs: function(*first, *args, **{**defaults, **kwargs})


def reduce(function: Function, iterable: Iterable, /, *initial: Value) -> Value:
    total = initial[0] if initial else core.unbound()
    for item in iterable:
        total = item if is_a(total, "unbound") else function(total, item)
    if is_a(total, "unbound"):
        raise TypeError("reduce() of an empty sequence with no initial value")
    return total


def wraps(wrapped: Function) -> Function:
    """Compiled code cannot read the attributes of a function, so there are none to copy."""
    return lambda wrapper: wrapper

"""The `functools` module."""

from .. import Function, Iterable, Value, core
from ..core import is_a
from ..language import ancestry, classes, errors, protocols


def partial(function: Function, /, *first: Value, **defaults: Value) -> Function:
    if not callable(function):
        errors.type_error("{0} is not callable", function)
    call = lambda _, /, *args, **kwargs: function(*first, *args, **{**defaults, **kwargs})
    return core.make("method", call, None)  # A class does not bind it, as it would a function.


def reduce(function: Function, iterable: Iterable, /, *initial: Value) -> Value:
    errors.at_most_one(initial, "reduce")
    total = initial[0] if initial else core.unbound()
    for item in iterable:
        total = item if is_a(total, "unbound") else function(total, item)
    if is_a(total, "unbound"):
        raise TypeError("reduce() of an empty sequence with no initial value")
    return total


def _comparison(name: str, root: str) -> Function:
    """What `total_ordering` derives, such as "ge" from "lt"."""
    is_strict, is_from_strict = name in ("lt", "gt"), root in ("lt", "gt")
    is_opposite = (name in ("lt", "le")) != (root in ("lt", "le"))

    def compare(self: Value, other: Value) -> Value:
        result = protocols.call_special(self, f"__{root}__", other)
        if result is NotImplemented:
            return result
        result = not result if is_opposite else result
        if is_opposite and is_strict != is_from_strict:
            return result
        return result and self != other if is_strict else result or self == other

    return compare


def total_ordering(cls: Value) -> Value:
    """Adds the comparisons that a class lacks."""
    names, lineage = ("lt", "le", "gt", "ge"), ancestry.lineage(cls)
    roots = tuple(name for name in names if not is_a(ancestry.inherited(lineage, f"__{name}__"), "unbound"))
    if not roots:
        raise ValueError("the class must define at least one ordering")
    for name in names:
        cls = cls if name in roots else classes.extended(cls, f"__{name}__", _comparison(name, roots[0]))
    return cls


def wraps(wrapped: Function, assigned: Value = None, updated: Value = None) -> Function:
    """Compiled code cannot read the attributes of a function, so there are none to copy."""
    return lambda wrapper: wrapper

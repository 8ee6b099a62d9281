"""The `collections` module."""

from .. import Function, Value, core
from ..core import is_a
from ..language import classes, errors
from . import typing


def namedtuple(typename: str, field_names: Value, *, defaults: Value = None, **options: Value) -> Value:
    errors.refuse_options("namedtuple", options, "rename module")
    names = _names(field_names)
    return _named_tuple(
        f"{typename}#{' '.join(names)}", names, defaults, "__sorus_identity__", core.make("cell")
    )


def _namedtuple_at(suffix: str) -> Function:
    """`namedtuple` for a call that runs once, and so can give the class a key of its own."""

    def once(typename: str, field_names: Value, *, defaults: Value = None, **options: Value) -> Value:
        errors.refuse_options("namedtuple", options, "rename module")
        return _named_tuple(typename + suffix, _names(field_names), defaults)

    return once


def _like(module: str, name: str, field_names: str) -> Value:
    """A named tuple that comes back to the host as the class of this name in one of its own modules."""
    return _named_tuple(name, _names(field_names), None, "__sorus_recipe__", ("attribute", module, name))


def _names(field_names: Value) -> Value:
    names = core.split(field_names) if is_a(field_names, "str") else tuple(field_names)
    for position, name in enumerate(names):
        if core.characters(name)[:1] == ("_",) or name in names[:position]:
            raise ValueError(f"'{name}' cannot be the name of a field")
    return names


def _named_tuple(key: str, names: Value, defaults: Value, *notes: Value) -> Value:
    defaults = () if defaults is None else tuple(defaults)
    if len(defaults) > len(names):
        raise TypeError("there are more defaults than fields")
    for name, default in zip(names[::-1], defaults[::-1]):
        notes += (name, default)
    return classes.assemble(key, (typing.NamedTuple,), names, *notes)

"""The `collections` module."""

from .. import Function, Value, core
from ..core import is_a
from ..language import classes, errors
from . import typing


def namedtuple(typename: str, field_names: Value, *, defaults: Value = None, **options: Value) -> Value:
    return _namedtuple_at(None, None)(typename, field_names, defaults=defaults, **options)


def _namedtuple_at(module: Value, suffix: Value) -> Function:
    """`namedtuple` for a call in this module. One that runs once has a suffix, for a key of its own."""

    def make(typename: str, field_names: Value, *, defaults: Value = None, **options: Value) -> Value:
        errors.refuse_options("namedtuple", options, "rename module")
        names, notes = _names(field_names), () if module is None else ("__module__", module)
        if suffix is not None:
            return _named_tuple(typename + suffix, names, defaults, *notes)
        key = f"{typename}#{' '.join(names)}"
        return _named_tuple(key, names, defaults, *notes, "__sorus_identity__", core.make("cell"))

    return make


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

"""The `collections` module."""

from . import Value, core, is_a, objects, typing


def namedtuple(typename: str, field_names: Value, *, defaults: Value = ()) -> Value:
    names = core.words(field_names) if is_a(field_names, "str") else tuple(field_names)
    cls = objects.make_class(typename, (typing.NamedTuple,), names)
    for name, default in zip(names[::-1], tuple(defaults)[::-1]):
        cls = objects.extended(cls, name, default)
    return cls

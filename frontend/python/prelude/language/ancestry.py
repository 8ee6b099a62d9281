"""The search through a class and its ancestors. classes.py says what a class holds."""

from .. import Value, core, meta, prim
from ..core import is_a


def lineage(cls: Value) -> Value:
    """The class and its ancestors, in the order in which attributes are looked up. It leaves out `object`."""
    return meta.unpack_call(prim.make_tuple, (cls,), prim.tuple_getitem(cls, 1))


def inherited(classes: Value, name: str, first: int = 0) -> Value:
    if first == core.length(classes):
        return core.unbound()
    attribute = core.get(prim.tuple_getitem(classes, first), name)
    return inherited(classes, name, first + 1) if is_a(attribute, "unbound") else attribute


def declares(cls: Value, name: str) -> bool:
    """Whether the class itself has an attribute, apart from its ancestors."""
    return not is_a(core.get(cls, name), "unbound")


def has(cls: Value, name: str) -> bool:
    return not is_a(inherited(lineage(cls), name), "unbound")


def note(cls: Value, name: str, default: Value = None) -> Value:
    return core.get(cls, name) if declares(cls, name) else default


def qualified_name(cls: Value) -> str:
    return note(cls, "__qualname__", core.class_name(cls))


def refuse_metaclass(cls: Value) -> None:
    if declares(cls, "__sorus_metaclass__"):
        core.unsupported("this use of {0}, whose metaclass is {1}", cls, core.get(cls, "__sorus_metaclass__"))


def is_proper_subclass(cls: Value, other: Value) -> bool:
    ancestors = prim.tuple_getitem(cls, 1)
    return core.length(ancestors) > core.length(prim.tuple_getitem(other, 1)) and other in ancestors


def overrides(cls: Value, ancestor: Value, name: str) -> bool:
    """Whether a class has an attribute from elsewhere than its ancestor has."""
    for each in lineage(cls):
        if declares(each, name):
            return each not in lineage(ancestor)
    return False

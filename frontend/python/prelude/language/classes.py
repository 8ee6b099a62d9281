"""Making classes.

A class holds its key (abstract/types/class_key.h) and its ancestors. Attribute names and values follow,
in turn. Some attributes are notes for the library, which subclasses do not inherit:

    __sorus_identity__          tells it from the other classes that its definition has made
    __sorus_settable__          the only attributes that an instance may have, if it has slots and no dict
    __sorus_data_descriptors__  the names under which the class's attribute wins over an instance's own
    __sorus_slots__             the names of its slots, which in Python are attributes of the class too
    __sorus_annotated__         the names that may become fields
    __sorus_abstract__          it has abstract methods
    __sorus_metaclass__         the name of its metaclass, unless that is `type`
    __sorus_metaclass_call__    that metaclass decides what a call of the class does
    __sorus_virtual__           it may have subclasses that do not derive from it
    __sorus_known__             the host's handle for it
    __sorus_recipe__            constants from which the host can make its like
    __sorus_private__           the host cannot make an instance of it, or of a subclass, from attributes
"""

from .. import Value, core, meta, prim
from ..core import is_a
from . import ancestry, errors, protocols


def _linearised(orders: Value) -> Value:
    """Python's order of resolution: the first head that is in no tail, again and again."""
    orders = tuple(order for order in orders if order)
    if len(orders) <= 1:
        return orders[0] if orders else ()
    for head, *_ in orders:
        if not any(head in order[1:] for order in orders):
            return (head, *_linearised(tuple(order[1:] if order[0] is head else order for order in orders)))
    return errors.type_error("the bases of the class cannot be put in a consistent order")


def _ancestors(bases: Value) -> Value:
    for base in bases:
        if (
            not is_a(base, "class")
            or ancestry.declares(base, "__sorus_includes__")
            or ancestry.declares(base, "__sorus_dtype__")
        ):
            core.unsupported("a class that derives from {0}", base)
    if bases and bases[-1] is object:
        bases = bases[:-1]
    if core.length(bases) <= 1:
        return ancestry.lineage(bases[0]) if bases else ()
    return _linearised((*meta.map(ancestry.lineage, bases), bases))


def extended(cls: Value, *attributes: Value) -> Value:
    """The class with more attributes, which hide any of the same names."""
    return core.make("class", *core.items(cls), *attributes)


def assemble(key: str, bases: Value, fields: Value, *attributes: Value) -> Value:
    """A class, with none of the hooks that its definition would call."""
    ancestors = _ancestors(bases)
    cls = core.make("class", key, ancestors, "__sorus_annotated__", fields, *attributes)
    finish = ancestry.inherited(ancestors, "__sorus_finish_class__")
    return cls if is_a(finish, "unbound") else finish(None, cls)(cls)


def with_slots(cls: Value, slots: Value) -> Value:
    names: Value = (slots,) if is_a(slots, "str") else tuple(slots)
    names = meta.map(lambda name: _mangled(name, core.class_name(cls)), names)
    cls = extended(cls, "__sorus_slots__", names)
    if "__dict__" in names or not all(
        ancestry.declares(each, "__sorus_settable__") for each in ancestry.lineage(cls)[1:]
    ):
        return cls
    for each in ancestry.lineage(cls)[1:]:
        names += core.get(each, "__sorus_settable__")
    return extended(cls, "__sorus_settable__", names)


def _mangled(name: str, owner: str) -> str:
    if not protocols.is_private(name):
        return name
    letters = core.characters(owner)
    while letters and letters[0] == "_":
        letters = letters[1:]
    return "".join(("_", *letters, name)) if letters else name


def _with_data_descriptors(cls: Value, members: Value) -> Value:
    own = meta.map(lambda member: member[:1] if protocols.is_data_descriptor(member[1]) else (), members)
    others = meta.map(
        lambda each: ancestry.note(each, "__sorus_data_descriptors__", ()), prim.tuple_getitem(cls, 1)
    )
    names = meta.unpack_call(prim.make_tuple, *own, *others)
    return extended(cls, "__sorus_data_descriptors__", names) if names else cls


def define(key: str, bases: Value, fields: Value, attributes: Value, keywords: Value) -> Value:
    """What a `class` statement does."""
    cls, members = assemble(key, bases, fields, *attributes), meta.zip(attributes[::2], attributes[1::2])
    for hook in ("__new__", "__getattribute__", "__del__", "__class__"):
        if ancestry.declares(cls, hook):
            core.unsupported("a class that defines {0}", hook)
    meta.map(ancestry.refuse_metaclass, bases)
    if ancestry.declares(cls, "__slots__"):
        cls = with_slots(cls, core.get(cls, "__slots__"))
    cls = _with_data_descriptors(cls, members)
    meta.map(lambda member: _set_name(member[1], cls, member[0]), members)
    hook = ancestry.inherited(prim.tuple_getitem(cls, 1), "__init_subclass__")
    if not is_a(hook, "unbound"):
        protocols.bind_to_class(hook, cls)(**keywords)
    elif keywords:
        errors.type_error("{0} takes no keyword arguments", cls)
    return cls


def _set_name(attribute: Value, cls: Value, name: str) -> None:
    if protocols.defines(attribute, "__set_name__"):
        protocols.call_special(attribute, "__set_name__", cls, name)


def initialised(instance: Value, args: Value, kwargs: Value) -> Value:
    if protocols.defines(instance, "__init__"):
        if protocols.call_special(instance, "__init__", *args, **kwargs) is not None:
            errors.type_error("__init__() must return None")
    elif args or kwargs:
        errors.type_error("{0} takes no arguments", type(instance))
    return instance

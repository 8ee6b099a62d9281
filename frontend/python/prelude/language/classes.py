"""Classes: their making, and the search through their ancestors.

A class holds its key (abstract/types/class_key.h) and its ancestors. Attribute names and values follow, in turn.
Some attributes are notes for the library, which subclasses do not inherit:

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
"""

from . import Value, core, exceptions, is_a, meta, objects, prim, python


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


def _linearised(orders: Value) -> Value:
    """Python's order of resolution: the first head that is in no tail, again and again."""
    orders = tuple(order for order in orders if order)
    if len(orders) <= 1:
        return orders[0] if orders else ()
    for head, *_ in orders:
        if not any(head in order[1:] for order in orders):
            return (head, *_linearised(tuple(order[1:] if order[0] is head else order for order in orders)))
    return python.type_error("the bases of the class cannot be put in a consistent order")


def _ancestors(bases: Value) -> Value:
    for base in bases:
        if (
            not is_a(base, "class")
            or declares(base, "__sorus_includes__")
            or declares(base, "__sorus_dtype__")
        ):
            core.unsupported("a class that derives from {0}", base)
    if bases and bases[-1] is object:
        bases = bases[:-1]
    if core.length(bases) <= 1:
        return lineage(bases[0]) if bases else ()
    return _linearised((*meta.map(lineage, bases), bases))


def extended(cls: Value, *attributes: Value) -> Value:
    """The class with more attributes, which hide any of the same names."""
    return core.make("class", *core.items(cls), *attributes)


def assemble(key: str, bases: Value, fields: Value, *attributes: Value) -> Value:
    """A class, with none of the hooks that its definition would call."""
    ancestors = _ancestors(bases)
    cls = core.make("class", key, ancestors, "__sorus_annotated__", fields, *attributes)
    finish = inherited(ancestors, "__sorus_finish_class__")
    return cls if is_a(finish, "unbound") else finish(None, cls)(cls)


def with_slots(cls: Value, slots: Value) -> Value:
    names: Value = (slots,) if is_a(slots, "str") else tuple(slots)
    names = meta.map(lambda name: _mangled(name, core.class_name(cls)), names)
    cls = extended(cls, "__sorus_slots__", names)
    if "__dict__" in names or not all(declares(each, "__sorus_settable__") for each in lineage(cls)[1:]):
        return cls
    for each in lineage(cls)[1:]:
        names += core.get(each, "__sorus_settable__")
    return extended(cls, "__sorus_settable__", names)


def _mangled(name: str, owner: str) -> str:
    if not objects.is_private(name):
        return name
    letters = core.characters(owner)
    while letters and letters[0] == "_":
        letters = letters[1:]
    return "".join(("_", *letters, name)) if letters else name


def is_data_descriptor(x: Value) -> bool:
    if is_a(x, "record"):
        return objects.defines(x, "__get__") and (
            objects.defines(x, "__set__") or objects.defines(x, "__delete__")
        )
    return objects.made_by(x, objects.as_property)


def _with_data_descriptors(cls: Value, members: Value) -> Value:
    own = meta.map(lambda member: member[:1] if is_data_descriptor(member[1]) else (), members)
    others = meta.map(lambda each: note(each, "__sorus_data_descriptors__", ()), prim.tuple_getitem(cls, 1))
    names = meta.unpack_call(prim.make_tuple, *own, *others)
    return extended(cls, "__sorus_data_descriptors__", names) if names else cls


def define(key: str, bases: Value, fields: Value, attributes: Value, keywords: Value) -> Value:
    """What a `class` statement does."""
    cls, members = assemble(key, bases, fields, *attributes), meta.zip(attributes[::2], attributes[1::2])
    for hook in ("__new__", "__getattribute__", "__del__", "__class__"):
        if declares(cls, hook):
            core.unsupported("a class that defines {0}", hook)
    meta.map(refuse_metaclass, bases)
    if declares(cls, "__slots__"):
        cls = with_slots(cls, core.get(cls, "__slots__"))
    cls = _with_data_descriptors(cls, members)
    meta.map(lambda member: _set_name(member[1], cls, member[0]), members)
    hook = inherited(prim.tuple_getitem(cls, 1), "__init_subclass__")
    if not is_a(hook, "unbound"):
        objects.bind_to_class(hook, cls)(**keywords)
    elif keywords:
        python.type_error("{0} takes no keyword arguments", cls)
    return cls


def _set_name(attribute: Value, cls: Value, name: str) -> None:
    if objects.defines(attribute, "__set_name__"):
        objects.call_special(attribute, "__set_name__", cls, name)


def instantiate(cls: Value, args: Value, kwargs: Value) -> Value:
    if declares(cls, "__sorus_metaclass_call__"):
        refuse_metaclass(cls)
    if declares(cls, "__sorus_abstract__"):
        python.type_error("the abstract {0} has no instances", cls)
    instance = core.make("record", cls)
    if objects.defines(instance, "__sorus_exception__"):
        return exceptions.initialised(instance, args, kwargs)
    if objects.defines(instance, "__sorus_fill__"):
        objects.call_special(instance, "__sorus_fill__", args, kwargs)
    return initialised(instance, args, kwargs)


def initialised(instance: Value, args: Value, kwargs: Value) -> Value:
    if objects.defines(instance, "__init__"):
        if objects.call_special(instance, "__init__", *args, **kwargs) is not None:
            python.type_error("__init__() must return None")
    elif args or kwargs:
        python.type_error("{0} takes no arguments", type(instance))
    return instance

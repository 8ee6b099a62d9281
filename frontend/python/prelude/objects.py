"""Classes, their instances, and attributes.

A class holds its name and ancestors, and an instance its class. Attribute names and values follow, in turn.
"""

from . import Function, Value, core, is_a, meta, ndarray, prim, python


def wrapped(descriptor: Function, *functions: Value) -> Value:
    """What `property`, `staticmethod` and `classmethod` make. Binding it calls the descriptor."""
    return core.make("method", descriptor, functions)


def as_property(functions: Value, instance: Value, owner: Value) -> Value:
    return wrapped(as_property, *functions) if instance is None else functions[0](instance)


def as_static(functions: Value, instance: Value, owner: Value) -> Value:
    return functions[0]


def as_class_method(functions: Value, instance: Value, owner: Value) -> Value:
    return core.make("method", functions[0], owner)


def as_factory(functions: Value, instance: Value, owner: Value) -> Value:
    """A dataclass's default factory, which is no attribute of its instances."""
    return functions[0]() if instance is None else core.unbound()


def made_by(value: Value, descriptor: Function) -> bool:
    return is_a(value, "method") and prim.tuple_getitem(value, 0) is descriptor


def _bind(attribute: Value, instance: Value, owner: Value) -> Value:
    if is_a(attribute, "function", "closure"):
        return attribute if instance is None else core.make("method", attribute, instance)
    if (
        made_by(attribute, as_property)
        or made_by(attribute, as_static)
        or made_by(attribute, as_class_method)
        or (made_by(attribute, as_factory) and instance is not None)
    ):
        return attribute(instance, owner)
    return attribute


def lineage(cls: Value) -> Value:
    """The class and its ancestors, in the order in which attributes are looked up."""
    return meta.unpack_call(prim.make_tuple, (cls,), prim.tuple_getitem(cls, 1))


def inherited(classes: Value, name: str, first: int = 0) -> Value:
    if first == core.length(classes):
        return core.unbound()
    attribute = core.get(prim.tuple_getitem(classes, first), name)
    return inherited(classes, name, first + 1) if is_a(attribute, "unbound") else attribute


def declares(cls: Value, name: str) -> bool:
    """Whether the class itself has an attribute, apart from its ancestors."""
    return not is_a(core.get(cls, name), "unbound")


def special(x: Value, name: str) -> Value:
    """An attribute of the class of x, or the unbound value."""
    return inherited(lineage(prim.tuple_getitem(x, 0)), name) if is_a(x, "record") else core.unbound()


def defines(x: Value, name: str) -> bool:
    return is_a(x, "record") and not is_a(special(x, name), "unbound")


def call_special(x: Value, name: str, *args: Value) -> Value:
    if not defines(x, name):
        return python.type_error("{0} has no method {1}", x, name)
    return special(x, name)(x, *args)


def _of_class(x: Value, name: str) -> Value:
    """An attribute that an instance does not hold itself, or the unbound value."""
    cls = prim.tuple_getitem(x, 0)
    if defines(x, "__super_of__"):
        return _bind(inherited(core.get(x, "classes"), name), core.get(x, "instance"), cls)
    if defines(x, "__getattr__") and not defines(x, name):
        return call_special(x, "__getattr__", name)
    return cls if name == "__class__" else _bind(special(x, name), x, cls)


def _has_fallback(x: Value, name: str) -> bool:
    return defines(x, name) or defines(x, "__getattr__")


def find(x: Value, name: str) -> Value:
    """An attribute, or the unbound value."""
    if is_a(x, "array", "scalar"):
        return _bind(core.lookup("ndarray", name), x, None)
    if is_a(x, "record"):
        own = core.get(x, name)
        if not core.may_be_unbound(own) or (core.may_be_bound(own) and not _has_fallback(x, name)):
            return own
        return _of_class(x, name) if is_a(own, "unbound") else own
    if is_a(x, "class"):
        return prim.tuple_getitem(x, 0) if name == "__name__" else _bind(inherited(lineage(x), name), None, x)
    if is_a(x, "name"):
        return core.lookup(x, name)
    if made_by(x, as_property) and name == "setter":
        return lambda setter: wrapped(as_property, prim.tuple_getitem(x, 1)[0], setter)
    kind = "number" if is_a(x, "number") else "text" if is_a(x, "str") else core.kind(x)
    return _bind(core.lookup(core.text("{0}s", kind), name), x, None)


def get(x: Value, name: str) -> Value:
    attribute = find(x, name)
    if core.may_be_bound(attribute):
        return core.defined(attribute, name, "AttributeError", "the object has no attribute '{0}'")
    is_mistake = (
        is_a(x, "array") and core.position(ndarray._ABSENT, name) is None and core.characters(name)[0] != "_"
    )
    if is_mistake or is_a(x, "record", "class", "None"):
        cls = prim.tuple_getitem(x, 0) if is_a(x, "record") else x
        meant = core.suggestion(name, x, *(lineage(cls) if is_a(cls, "class") else ()))
        return core.fail("no-attribute", "{0} has no attribute '{1}'{2}", x, name, meant)
    meant = core.suggestion(name, x) if is_a(x, "name") else ""
    return core.unsupported("the attribute '{1}' of {0}{2}", x, name, meant)


def store(x: Value, name: str, value: Value) -> None:
    core.put(x, name, value)


def put(x: Value, name: str, value: Value) -> None:
    if is_a(x, "array"):
        ndarray._set(x, name, value)
    elif is_a(x, "None", "number"):
        core.fail("no-attribute", "{0} has no attribute '{1}' that can be set", x, name)
    elif not is_a(x, "record"):
        core.unsupported("setting the attribute '{1}' of {0}", x, name)
    elif defines(x, "__setattr__"):
        call_special(x, "__setattr__", name, value)
    elif made_by(special(x, name), as_property):
        accessors = prim.tuple_getitem(special(x, name), 1)
        prim.check(len(accessors) == 2, "AttributeError", "the property '{0}' has no setter", name)
        accessors[1](x, value)
    else:
        store(x, name, value)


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
        if not is_a(base, "class"):
            core.unsupported("a class that derives from {0}", base)
    if bases and bases[-1] is object:
        bases = bases[:-1]
    if core.length(bases) <= 1:
        return lineage(bases[0]) if bases else ()
    return _linearised((*meta.map(lineage, bases), bases))


def make_class(name: str, bases: Value, annotated: Value, *attributes: Value) -> Value:
    ancestors = _ancestors(bases)
    cls = core.make("class", name, ancestors, "__annotations__", annotated, *attributes)
    for hook in ("__new__", "__getattribute__", "__init_subclass__", "__del__", "__get__"):
        if declares(cls, hook):
            core.unsupported("a class that defines {0}", hook)
    finish = inherited(ancestors, "__finish_class__")
    return cls if is_a(finish, "unbound") else finish(None, cls)(cls)


def extended(cls: Value, *attributes: Value) -> Value:
    """The class with more attributes, which hide any of the same names."""
    return core.make("class", *core.items(cls), *attributes)


def instantiate(cls: Value, args: Value, kwargs: Value) -> Value:
    instance = core.make("record", cls)
    if defines(instance, "__init__"):
        special(instance, "__init__")(instance, *args, **kwargs)
    elif args or kwargs:
        python.type_error("{0} takes no arguments", cls)
    return instance


class Super:
    """Holds the classes that are left to search, and the instance."""

    __super_of__ = True


class Root:
    """What `super()` finds after all the ancestors."""

    def __init__(self) -> None:
        pass

    def __setattr__(self, name: str, value: Value) -> None:
        store(self, name, value)


def super_of(name: str, instance: Value) -> Value:
    classes = lineage(instance if is_a(instance, "class") else prim.tuple_getitem(instance, 0))
    for position, cls in enumerate(classes):
        if cls.__name__ is name:
            return core.make(
                "record", Super, "classes", (*classes[position + 1 :], Root), "instance", instance
            )
    return python.type_error("{0} is not an instance of {1}", instance, name)

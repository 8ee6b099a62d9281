"""Instances, and the attributes of any value.

An instance holds its class. Attribute names and values follow, in turn.
"""

from .. import Value, core, prim
from ..core import is_a
from . import ancestry, classes, errors, hooks, protocols

# What every object or class has in Python, whatever its definition says.
_BUILT_IN_ATTRIBUTES = core.split(
    "__annotations__ __base__ __bases__ __cause__ __context__ __dataclass_fields__ __delattr__ __dict__"
    " __dir__ __doc__ __eq__ __format__ __ge__ __getattribute__ __getstate__ __gt__ __hash__"
    " __le__ __lt__ __match_args__ __module__ __mro__ __ne__ __new__ __reduce__ __reduce_ex__ __repr__"
    " __sizeof__ __slots__ __str__ __subclasses__ __subclasshook__ __traceback__ __weakref__"
    " __dataclass_params__ __firstlineno__ __orig_bases__ __static_attributes__"
)
_CLASS_ATTRIBUTES = core.split(
    "__abstractmethods__ __basicsize__ __call__ __dictoffset__ __flags__ __init__ __init_subclass__"
    " __instancecheck__ __itemsize__ __or__ __prepare__ __ror__ __setattr__ __subclasscheck__"
    " __text_signature__ __type_params__ __weakrefoffset__ mro"
)
_NAMED_TUPLE_ATTRIBUTES = core.split("__class_getitem__ __getnewargs__ __replace__ _field_defaults")
# The files lists.py, dicts.py and texts.py hold helpers besides these methods.
_METHODS = core.split(
    "__contains__ __getitem__ __setitem__ append clear copy count extend get index insert items join keys"
    " pop remove reverse setdefault sort update values"
)
_EXCEPTION_ATTRIBUTES = core.split(
    "__setstate__ __suppress_context__ add_note args characters_written code end_lineno end_offset errno"
    " filename filename2 lineno msg name obj offset path print_file_and_line strerror text value"
    " with_traceback"
)


def make_class(key: str, bases: Value, fields: Value, /, *attributes: Value, **keywords: Value) -> Value:
    return classes.define(key, bases, fields, attributes, keywords)


def _of_class(x: Value, name: str) -> Value:
    """An attribute that an instance does not hold itself, or the unbound value."""
    cls = prim.tuple_getitem(x, 0)
    if cls is Super:
        return _of_super(x, name)
    attribute = core.unbound() if name == "__qualname__" else protocols.special(x, name)
    if not is_a(attribute, "unbound"):
        if protocols.defines(x, "__getattr__") and core.may_raise(
            "AttributeError", protocols.bind, attribute, x, cls
        ):
            core.unsupported("falling back on __getattr__ when '{0}' raises AttributeError", name)
        return protocols.bind(attribute, x, cls)
    if name == "__class__":
        return cls
    if name == "__dict__" and not ancestry.declares(cls, "__sorus_settable__"):
        return core.make("record", Attributes, "owner", x)
    if ancestry.declares(Root, name):
        return protocols.bind(core.get(Root, name), x, cls)
    _refuse_built_in(x, cls, name)
    return (
        protocols.call_special(x, "__getattr__", name)
        if protocols.defines(x, "__getattr__")
        else core.unbound()
    )


def _refuse_among(names: Value, x: Value, name: str) -> None:
    if not is_a(names, "unbound") and core.position(names, name) is not None:
        core.unsupported("the attribute '{1}' of {0}", x, name)


def _refuse_built_in(x: Value, cls: Value, name: str) -> None:
    """For an attribute that was not found, but that Python may give to a class and its instances."""
    _refuse_among(_BUILT_IN_ATTRIBUTES, x, name)
    if ancestry.has(cls, "__sorus_exception__"):
        _refuse_among(_EXCEPTION_ATTRIBUTES, x, name)
    if ancestry.has(cls, "__sorus_fill__"):
        _refuse_among(_NAMED_TUPLE_ATTRIBUTES, x, name)


def has_fallback(x: Value, name: str) -> bool:
    return protocols.defines(x, name) or protocols.defines(x, "__getattr__")


def _of_instance(x: Value, name: str) -> Value:
    guarded = core.get(prim.tuple_getitem(x, 0), "__sorus_data_descriptors__")
    if not is_a(guarded, "unbound") and core.position(guarded, name) is not None:
        if protocols.is_data_descriptor(protocols.special(x, name)):
            return _of_class(x, name)
    own = core.get(x, name)
    if not core.may_be_unbound(own) or (core.may_be_bound(own) and not has_fallback(x, name)):
        return own
    return _of_class(x, name) if is_a(own, "unbound") else own


def _of_type(cls: Value, name: str) -> Value:
    if name == "__name__":
        return core.class_name(cls)
    if name == "__qualname__":
        return ancestry.qualified_name(cls)
    if name == "__class__":
        return type(cls)
    attribute = ancestry.inherited(ancestry.lineage(Root if cls is object else cls), name)
    if ancestry.has(cls, "__sorus_fill__"):
        _refuse_among(ancestry.inherited(ancestry.lineage(cls), "_fields"), cls, name)
    for each in ancestry.lineage(cls):
        _refuse_among(core.get(each, "__sorus_slots__"), cls, name)
    if is_a(attribute, "unbound"):
        _refuse_built_in(cls, cls, name)
        _refuse_among(_CLASS_ATTRIBUTES, cls, name)
        ancestry.refuse_metaclass(cls)
    is_hook = name == "__init_subclass__" or name == "__class_getitem__"
    return protocols.bind_to_class(attribute, cls) if is_hook else protocols.bind(attribute, None, cls)


def find(x: Value, name: str) -> Value:
    """An attribute, or the unbound value."""
    if is_a(x, "scalar") and hooks.scalar_lacks(x, name):
        return core.unbound()
    if is_a(x, "array", "scalar"):
        attribute = core.lookup("ndarray", name)
        is_own = is_a(x, "scalar") and is_a(attribute, "unbound")
        return protocols.bind(core.lookup("scalars", name) if is_own else attribute, x, None)
    if is_a(x, "record"):
        return _of_instance(x, name)
    if is_a(x, "class"):
        return _of_type(x, name)
    if is_a(x, "name"):
        return core.lookup(x, name)
    if protocols.made_by(x, protocols.as_property) and name == "setter":
        return lambda setter: protocols.wrapped(protocols.as_property, prim.tuple_getitem(x, 1)[0], setter)
    if is_a(x, "list", "dict", "str", "text") and core.position(_METHODS, name) is None:
        return core.unbound()
    kind = "number" if is_a(x, "number") else "text" if is_a(x, "str") else core.kind(x)
    return protocols.bind(core.lookup(core.text("{0}s", kind), name), x, None)


def get(x: Value, name: str) -> Value:
    attribute = find(x, name)
    if core.may_be_bound(attribute):
        return core.defined(attribute, name, "AttributeError", "the object has no attribute '{0}'")
    is_mistake = (
        is_a(x, "array")
        and core.position(hooks.ABSENT_FROM_ARRAYS, name) is None
        and core.characters(name)[0] != "_"
    )
    if (
        is_mistake
        or (is_a(x, "scalar") and hooks.scalar_lacks(x, name))
        or is_a(x, "record", "class", "None")
    ):
        cls = prim.tuple_getitem(x, 0) if is_a(x, "record") else x
        meant = core.suggestion(name, x, *(ancestry.lineage(cls) if is_a(cls, "class") else ()))
        return errors.attribute_error("{0} has no attribute '{1}'{2}", x, name, meant)
    meant = core.suggestion(name, x) if is_a(x, "name") else ""
    return core.unsupported("the attribute '{1}' of {0}{2}", x, name, meant)


def store(x: Value, name: str, value: Value) -> None:
    core.put(x, name, value)


def assign(x: Value, name: str, value: Value) -> None:
    """`object.__setattr__`"""
    attribute, settable = protocols.special(x, name), core.get(prim.tuple_getitem(x, 0), "__sorus_settable__")
    if protocols.made_by(attribute, protocols.as_property):
        accessors = prim.tuple_getitem(attribute, 1)
        prim.check(len(accessors) == 2, "AttributeError", "the property '{0}' has no setter", name)
        accessors[1](x, value)
    elif protocols.defines(attribute, "__set__"):
        protocols.call_special(attribute, "__set__", x, value)
    elif core.position(("__class__", "__dict__"), name) is not None:
        core.unsupported("setting the attribute '{1}' of {0}", x, name)
    elif protocols.defines(attribute, "__delete__") or (
        not is_a(settable, "unbound") and core.position(settable, name) is None
    ):
        prim.raise_("AttributeError", "the attribute '{0}' cannot be set", name)
    else:
        core.put(x, name, value)


def put(x: Value, name: str, value: Value) -> None:
    if is_a(x, "array"):
        hooks.set_array_attribute(x, name, value)
    elif is_a(x, "None", "number"):
        errors.attribute_error("{0} has no attribute '{1}' that can be set", x, name)
    elif not is_a(x, "record"):
        core.unsupported("setting the attribute '{1}' of {0}", x, name)
    elif protocols.defines(x, "__setattr__"):
        protocols.call_special(x, "__setattr__", name, value)
    else:
        assign(x, name, value)


class Attributes:
    """An instance's `__dict__`, as far as single entries go."""

    owner: Value

    def _entry(self, name: str) -> Value:
        if protocols.defines(self.owner, "_fields") or protocols.defines(self.owner, "__slots__"):
            core.unsupported("the __dict__ of {0}, which has slots", self.owner)
        return core.get(self.owner, name)

    def __contains__(self, name: str) -> bool:
        return not is_a(self._entry(name), "unbound")

    def __getitem__(self, name: str) -> Value:
        return core.defined(self._entry(name), name, "KeyError", "'{0}'")

    def __setitem__(self, name: str, value: Value) -> None:
        self._entry(name)
        core.put(self.owner, name, value)

    def get(self, name: str, default: Value = None) -> Value:
        return self[name] if name in self else default

    def update(self, entries: Value = (), /, **more: Value) -> None:
        for name, value in dict(entries, **more).items():
            self[name] = value

    def __getattr__(self, _: Value = None) -> Value:
        return core.unsupported("this use of __dict__")

    __iter__ = __len__ = __eq__ = __delitem__ = __getattr__


class Super:
    """Holds the classes that are left to search, and the instance or the class that they are bound to."""


class Root:
    """The attributes of `object`."""

    def __init__(self) -> None:
        pass

    def __init_subclass__(cls) -> None:
        pass

    def __setattr__(self, name: str, value: Value) -> None:
        assign(self, name, value)

    def __eq__(self, other: Value) -> Value:
        return True if self is other else NotImplemented


def _of_super(proxy: Value, name: str) -> Value:
    attribute, bound = (
        ancestry.inherited(core.get(proxy, "__sorus_rest__"), name),
        core.get(proxy, "__self__"),
    )
    if is_a(attribute, "unbound"):
        _refuse_built_in(proxy, bound if is_a(bound, "class") else prim.tuple_getitem(bound, 0), name)
    if not is_a(bound, "class"):
        return protocols.bind(attribute, bound, prim.tuple_getitem(bound, 0))
    is_hook = name == "__init_subclass__" or name == "__class_getitem__"
    return protocols.bind_to_class(attribute, bound) if is_hook else protocols.bind(attribute, None, bound)


def identity(cls: Value) -> Value:
    return ancestry.note(cls, "__sorus_identity__", prim.tuple_getitem(cls, 0))


def super_of(owner: Value, instance: Value) -> Value:
    """`owner` is the identity of the class whose method calls `super()`."""
    lineage = ancestry.lineage(instance if is_a(instance, "class") else prim.tuple_getitem(instance, 0))
    for position, cls in enumerate(lineage):
        if identity(cls) is owner:
            rest = (*lineage[position + 1 :], Root)
            return core.make("record", Super, "__sorus_rest__", rest, "__self__", instance)
    return errors.type_error("{0} is not an instance of the class that calls super()", instance)

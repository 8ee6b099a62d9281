"""Special methods and descriptors: how an attribute of a class is bound to an instance."""

from .. import Function, Value, core, prim
from ..core import is_a
from . import ancestry, errors


def wrapped(descriptor: Function, *functions: Value) -> Value:
    """What `property`, `staticmethod` and `classmethod` make. Binding it calls the descriptor."""
    return core.make("method", descriptor, functions)


def as_property(functions: Value, instance: Value, owner: Value) -> Value:
    return wrapped(as_property, *functions) if instance is None else functions[0](instance)


def as_static(functions: Value, instance: Value, owner: Value) -> Value:
    return functions[0]


def as_class_method(functions: Value, instance: Value, owner: Value) -> Value:
    if not is_a(functions[0], "function", "closure"):
        core.unsupported("a class method that is not a function")
    return core.make("method", functions[0], owner)


def as_factory(functions: Value, instance: Value, owner: Value) -> Value:
    """A dataclass's default factory, which is no attribute of its instances."""
    return core.unbound()


def made_by(value: Value, descriptor: Function) -> bool:
    return is_a(value, "method") and prim.tuple_getitem(value, 0) is descriptor


def bind(attribute: Value, instance: Value, owner: Value) -> Value:
    """What an attribute of a class gives for an instance, or for None. A built-in type has no `owner`."""
    if is_a(attribute, "function", "closure"):
        if instance is None or (owner is not None and _is_builtin(attribute)):
            return attribute
        return core.make("method", attribute, instance)
    if defines(attribute, "__get__"):
        return call_special(attribute, "__get__", instance, owner)
    if (
        made_by(attribute, as_property)
        or made_by(attribute, as_static)
        or made_by(attribute, as_class_method)
        or made_by(attribute, as_factory)
    ):
        return attribute(instance, owner)
    return attribute


def _is_builtin(function: Function) -> bool:
    """Python binds none of its own functions. Of NumPy's, it binds those that NumPy does not write in C."""
    path = core.public_name(function)
    if path is None:
        return False
    if core.characters(path)[:6] == core.characters("numpy."):
        core.unsupported("{0} as a method; wrap it in staticmethod", path)
    return True


def bind_to_class(hook: Value, cls: Value) -> Value:
    """`__init_subclass__` and `__class_getitem__` are class methods even without the decorator."""
    return core.make("method", hook, cls) if is_a(hook, "function", "closure") else bind(hook, None, cls)


def special(x: Value, name: str) -> Value:
    """An attribute of the class of x, or the unbound value."""
    if not is_a(x, "record"):
        return core.unbound()
    return ancestry.inherited(ancestry.lineage(prim.tuple_getitem(x, 0)), name)


def defines(x: Value, name: str) -> bool:
    return is_a(x, "record") and not is_a(special(x, name), "unbound")


def call_special(x: Value, name: str, /, *args: Value, **kwargs: Value) -> Value:
    method = special(x, name)
    if is_a(method, "unbound"):
        return errors.type_error("{0} has no method {1}", x, name)
    return bind(method, x, prim.tuple_getitem(x, 0))(*args, **kwargs)


def is_private(name: str) -> bool:
    letters = core.characters(name)
    return letters[:2] == ("_", "_") and letters[-2:] != ("_", "_")


def is_data_descriptor(x: Value) -> bool:
    if is_a(x, "record"):
        return defines(x, "__get__") and (defines(x, "__set__") or defines(x, "__delete__"))
    return made_by(x, as_property)

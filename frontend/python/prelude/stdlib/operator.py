"""The part of the `operator` module that composite/arithmetic/operators.cc does not define."""

from .. import Function, Value, core, prim
from ..core import is_a
from ..language import dicts, errors, hooks, lists, overloads, protocols
from . import builtins


def not_(x: Value, /) -> bool:
    return prim.invert(core.lookup("operator", "truth")(x))


def pos(x: Value, /) -> Value:
    if is_a(x, "array", "scalar"):
        return hooks.positive(x)
    if is_a(x, "int", "float", "complex"):
        return x
    return int(x) if is_a(x, "bool") else protocols.call_special(x, "__pos__")


def contains(container: Value, item: Value, /) -> bool:
    if is_a(container, "dict"):
        return dicts.__contains__(container, item)
    if is_a(container, "array"):
        return bool((container == item).any())
    if is_a(container, "range") and is_a(item, "int"):
        position, rest = divmod(item - container.start, container.step)
        return (rest == 0) & (position >= 0) & (position < len(container))
    if protocols.defines(container, "__contains__"):
        return bool(protocols.call_special(container, "__contains__", item))
    for candidate in container:
        if lists.same_item(candidate, item):
            return True
    return False


def abs(x: Value, /) -> Value:
    return builtins.abs(x)


def index(x: Value, /) -> int:
    return overloads.as_index(x)


def concat(a: Value, b: Value, /) -> Value:
    if is_a(a, "number", "array"):
        errors.type_error("{0} cannot be concatenated", a)
    return a + b


def is_(a: Value, b: Value, /) -> bool:
    return a is b


def is_not(a: Value, b: Value, /) -> bool:
    return a is not b


def itemgetter(key: Value, /, *more: Value) -> Function:
    return lambda x: tuple(x[each] for each in (key, *more)) if more else x[key]


def attrgetter(name: str, /, *more: str) -> Function:
    if "." in core.characters("".join((name, *more))):
        core.unsupported("attrgetter() of a dotted name")
    return lambda x: tuple(getattr(x, each) for each in (name, *more)) if more else getattr(x, name)


def methodcaller(name: str, /, *args: Value, **kwargs: Value) -> Function:
    return lambda x: getattr(x, name)(*args, **kwargs)

"""Which method an operator or a conversion calls when an instance is among its operands."""

from .. import Value, core
from ..core import is_a
from . import ancestry, errors, hooks, numerics, objects, protocols

# Given an object that has a method of its own name, each of these functions of NumPy's calls that.
_DELEGATED = core.split(
    "all any argmax argmin argpartition argsort choose clip compress cumprod cumsum max mean min nonzero"
    " prod put repeat reshape round searchsorted squeeze std sum swapaxes take transpose var"
)


def method(x: Value, name: str, other: Value) -> Value:
    """What a special method gives, or NotImplemented if there is none."""
    if protocols.defines(x, name):
        return protocols.call_special(x, name, other)
    equal = method(x, "__eq__", other) if name == "__ne__" else NotImplemented
    return NotImplemented if equal is NotImplemented else not equal


def apply(a: Value, b: Value, name: str, mirror: Value) -> Value:
    """A binary operator's result, or NotImplemented. A comparison has a `mirror`, as `<` has `__gt__`."""
    forward, reflected = core.text("__{0}__", name), mirror or core.text("__r{0}__", name)
    if is_a(a, "array", "scalar") and is_a(b, "record") and not _wins_over(b, a):
        if is_a(a, "scalar") and not _is_array_like(b):
            return method(b, reflected, a if name == "matmul" else a.item())
        return _by_numpy(a, b, name)
    both = is_a(a, "record") and is_a(b, "record")
    goes_first = both and ancestry.is_proper_subclass(type(b), type(a))
    if goes_first and (mirror or ancestry.overrides(type(b), type(a), reflected)):
        result = method(b, reflected, a)
        return method(a, forward, b) if result is NotImplemented else result
    result = method(a, forward, b)
    if result is not NotImplemented:
        return result
    if is_a(a, "record") and (is_a(b, "array") or (is_a(b, "scalar") and _is_array_like(a))):
        return _by_numpy(a, b, name)
    if is_a(a, "record") and is_a(b, "scalar") and name != "matmul" and protocols.defines(a, forward):
        return method(a, forward, b.item())  # NumPy tries again with Python's number.
    return NotImplemented if both and not mirror and type(a) is type(b) else method(b, reflected, a)


def _wins_over(x: Value, numeric: Value) -> bool:
    """Whether an array or a scalar of NumPy's leaves an operator to an instance on its right."""
    if protocols.defines(x, "__array_ufunc__"):
        return protocols.special(x, "__array_ufunc__") is None
    own = 0.0 if is_a(numeric, "array") else -1000000.0
    return _has(x, "__array_priority__") and objects.get(x, "__array_priority__") > own


def _has(x: Value, name: str) -> bool:
    return protocols.defines(x, name) or not is_a(core.get(x, name), "unbound")


def _is_array_like(x: Value) -> bool:
    hooks = ("__array__", "__array_ufunc__", "__array_interface__")
    return any(_has(x, hook) for hook in hooks) or (_has(x, "__len__") and _has(x, "__getitem__"))


def _by_numpy(a: Value, b: Value, name: str) -> Value:
    if name == "divmod":
        return divmod(as_operand(a), as_operand(b))
    name = core.text("{0}_", name) if name == "and" or name == "or" else name
    return core.lookup("operator", name)(as_operand(a), as_operand(b))


def as_operand(x: Value) -> Value:
    """Turns an instance into the array that a ufunc would work on."""
    if not is_a(x, "record"):
        return x
    if _has(x, "__array_priority__"):
        core.unsupported("giving NumPy {0}, which has __array_priority__", x)
    return hooks.asarray(x)


def as_array(x: Value) -> Value:
    """What an instance's `__array__` gives, or else the instance. NumPy must have no other hook to call."""
    for hook in ("__array_ufunc__", "__array_function__", "__array_wrap__", "__array_interface__"):
        if _has(x, hook):
            core.unsupported("giving NumPy {0}, which has {1}", x, hook)
    if protocols.defines(x, "__array__") or protocols.defines(x, "_fields"):
        for name in _DELEGATED:
            if _has(x, name):
                core.unsupported("giving NumPy {0}, whose own '{1}' it may call", x, name)
    if not protocols.defines(x, "__array__"):
        return x
    result = protocols.call_special(x, "__array__")
    if not is_a(result, "array"):
        raise ValueError("__array__() must return an array")
    return result


def converted(x: Value, name: str, kind: Value) -> Value:
    """What a method such as `__float__` gives, which has to be of that kind."""
    result = protocols.call_special(x, name)
    if not isinstance(result, kind):
        errors.type_error("{0}() must return {1}, not {2}", name, kind, result)
    return kind(result)


def as_number(x: Value, kind: Value) -> Value:
    """Converts an instance as `int`, `float` or `complex` does."""
    if not is_a(x, "record"):
        return x
    name = core.text("__{0}__", kind)
    if protocols.defines(x, name):
        return converted(x, name, kind)
    if kind is complex:
        return as_number(x, float)
    if not protocols.defines(x, "__index__"):
        errors.type_error("{0} cannot be converted to {1}", x, kind)
    return kind(as_index(x))


def as_index(x: Value) -> int:
    if is_a(x, "int"):
        return x
    if is_a(x, "bool") or (is_a(x, "scalar", "array") and numerics.is_integer(x) and not core.shape(x)):
        return int(x)
    return (
        converted(x, "__index__", int) if is_a(x, "record") else errors.type_error("{0} is not an integer", x)
    )

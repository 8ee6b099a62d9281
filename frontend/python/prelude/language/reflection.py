"""The attributes that a user's code may ask for.

The library's modules and classes have names that their originals lack, and lack some that those have.
"""

from .. import Value, core, prim
from ..core import is_a
from . import ancestry, hooks, iterators, numerics, objects, python

# Programs tell kinds of value apart by these. Of the library's values, only arrays and types have the first.
_OF_ARRAYS = ("shape", "dtype", "ndim")
_OF_CONTAINERS = ("__len__", "__getitem__")


def _stands_in(x: Value) -> bool:
    """Whether x or its class is the library's version of one that is written in C."""
    if not is_a(x, "record", "class"):
        return False
    cls = x if is_a(x, "class") else prim.tuple_getitem(x, 0)
    if cls is object or ancestry.has(cls, "__sorus_exception__") or ancestry.has(cls, "__sorus_fill__"):
        return False
    if core.public_name(cls) is not None or not ancestry.declares(cls, "__sorus_annotated__"):
        return True
    others = iterators.Iterator, iterators.View, hooks.Flat, hooks.Flags, objects.Attributes, python.Union
    return any(cls is each for each in others)


def _is_hidden(x: Value, name: str) -> bool:
    """Whether the library may find an attribute that Python would not."""
    letters = core.characters(name)
    if letters[:8] == core.characters("__sorus_"):
        return True
    if letters[:1] == ("_",) and letters[-2:] != ("_", "_"):
        return not is_a(x, "record", "class") or _stands_in(x)
    return False


def get(x: Value, name: str) -> Value:
    if _is_hidden(x, name):
        core.unsupported("the attribute '{1}' of {0}", x, name)
    return objects.get(x, name)


def _is_surely_present(x: Value, name: str) -> bool:
    """Of an attribute that the library has found. One of its files may serve several of Python's classes."""
    if is_a(x, "record", "class"):
        if _stands_in(x):
            return name in (*_OF_CONTAINERS, "__iter__", "__name__") or isinstance(
                x, (hooks.finfo, hooks.iinfo)
            )
        return name != "__radd__" or not ancestry.has(x if is_a(x, "class") else type(x), "__sorus_fill__")
    if is_a(x, "number") and not is_a(x, "scalar"):
        is_whole = is_a(x, "bool", "int")
        return is_a(x, "float") if name == "is_integer" else is_whole or name in ("real", "imag", "conjugate")
    if is_a(x, "dtype"):
        return numerics.is_dtype(x) != (name == "__name__")
    if is_a(x, "name"):
        return name != "bfloat16" and core.characters(name)[-6:] != core.characters("Result")
    return not is_a(x, "method") or core.public_name(x) is not None or name == "setter"


def _is_surely_absent(x: Value, name: str) -> bool:
    """Of an attribute that the library has not found."""
    if x is None:
        return core.characters(name)[:1] != ("_",) or name in (*_OF_CONTAINERS, "__iter__", "__call__")
    if (is_a(x, "record", "class") and not _stands_in(x)) or (
        is_a(x, "scalar") and hooks.scalar_lacks(x, name)
    ):
        return True
    if iterators.is_lazy(x):
        is_public = core.characters(name)[:1] != ("_",) and core.characters(name)[:3] != ("g", "i", "_")
        return name in _OF_CONTAINERS or (is_public and name not in ("close", "send", "throw"))
    is_type = is_a(x, "class") or numerics.is_dtype(x) or x is hooks.ndarray or x is hooks.dtype
    return name in _OF_ARRAYS and not is_type


def probe(x: Value, name: str) -> Value:
    """An attribute or the unbound value, for `hasattr`, which would catch an AttributeError."""
    if is_a(x, "name") and core.may_raise("AttributeError", objects.find, x, name):
        return core.unbound()
    is_computed = is_a(x, "class") or objects.has_fallback(x, name)
    if is_computed and core.may_raise("AttributeError", objects.find, x, name):
        core.unsupported("catching the AttributeError that '{1}' of {0} may raise", x, name)
    attribute = objects.find(x, name)
    is_sure = _is_surely_present(x, name) if core.may_be_bound(attribute) else _is_surely_absent(x, name)
    if _is_hidden(x, name) or not is_sure:
        core.unsupported("asking whether {0} has the attribute '{1}'", x, name)
    return attribute

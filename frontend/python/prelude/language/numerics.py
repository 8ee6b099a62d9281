"""What both the language and NumPy need to know of numbers, arrays and dtypes."""

from .. import Array, Value, core, prim
from ..core import is_a
from . import ancestry

inf: float = prim.divide(1.0, 0.0)
nan: float = prim.abs(prim.divide(0.0, 0.0))


def is_dtype(x: Value) -> bool:
    """Python's `int` and `float` are constants of the same kind, but no dtypes."""
    return is_a(x, "dtype") and core.dtype(x) is x


def is_scalar_type(x: Value) -> bool:
    return is_a(x, "class") and ancestry.declares(x, "__sorus_dtype__")


def is_float(x: Array) -> bool:
    return core.dtype_kind(x) == "f"


def is_complex(x: Array) -> bool:
    return core.dtype_kind(x) == "c"


def is_inexact(x: Array) -> bool:
    return core.position(("f", "c"), core.dtype_kind(x)) is not None


def is_integer(x: Array) -> bool:
    return core.position(("i", "u"), core.dtype_kind(x)) is not None


def is_half(x: Array) -> bool:
    return core.item_size(x) == 2 and is_float(x)


def surely(condition: bool) -> bool:
    """Whether a condition is known to hold, without a test at run time."""
    return core.is_constant(condition) and condition


def fresh(x: Array) -> Array:
    """A copy, which like any ufunc's result is a scalar if it has rank 0."""
    copied = prim.cast(x, core.dtype(x))
    return copied[()] if is_a(copied, "array") and not core.length(core.shape(x)) else copied

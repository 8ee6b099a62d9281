"""NumPy's constants, and the conversions of operands, axes and shapes that all its functions share."""

from . import Array, Axes, DType, Function, Value, core, is_a, math, meta, prim, python
from .numpy_create import _new_scalar as _new_scalar
from .numpy_create import array
from .numpy_create import ndarray as ndarray
from .numpy_create import zeros_like as zeros_like
from .numpy_elementwise import _clip as _clip
from .numpy_elementwise import _power_operator as _power_operator
from .numpy_elementwise import abs as abs
from .numpy_elementwise import bitwise_count as bitwise_count
from .numpy_elementwise import isfinite as isfinite
from .numpy_elementwise import isinf as isinf
from .numpy_elementwise import isnan as isnan
from .numpy_elementwise import positive as positive
from .numpy_elementwise import power as power
from .numpy_elementwise import round as round
from .numpy_elementwise import where as where
from .numpy_floats import nextafter as nextafter
from .numpy_index import _index_array as _index_array
from .numpy_index import _read as _read
from .numpy_index import _write as _write
from .numpy_index import choose as choose
from .numpy_index import compress as compress
from .numpy_index import put as put
from .numpy_index import unravel_index as unravel_index
from .numpy_join import pad as pad
from .numpy_join import resize as resize
from .numpy_matrices import eye as eye
from .numpy_order import _as_reduced as _as_reduced
from .numpy_order import _as_stacked as _as_stacked
from .numpy_order import _copy_like as _copy_like
from .numpy_order import _in_reading_order as _in_reading_order
from .numpy_order import _is_column_major as _is_column_major
from .numpy_order import _laid_out as _laid_out
from .numpy_order import _order_named as _order_named
from .numpy_products import _conjugated as _conjugated
from .numpy_products import _matrix_product as _matrix_product
from .numpy_products import dot as dot
from .numpy_products import matmul as matmul
from .numpy_reduce import std as std
from .numpy_reduce import var as var
from .numpy_shape import _along as _along
from .numpy_shape import _flat as _flat
from .numpy_shape import moveaxis as moveaxis
from .numpy_shape import swapaxes as swapaxes
from .numpy_sort import partition as partition
from .numpy_sort import sort as sort
from .numpy_types import _SPELLINGS as _SPELLINGS
from .numpy_types import _dtype, can_cast
from .numpy_types import _is_complex as _is_complex
from .numpy_types import _is_dtype as _is_dtype
from .numpy_types import _is_half as _is_half
from .numpy_types import _is_inexact as _is_inexact
from .numpy_types import _is_integer as _is_integer
from .numpy_types import _is_scalar_type as _is_scalar_type
from .numpy_types import _same_dtype as _same_dtype
from .numpy_types import _scalar_type_of as _scalar_type_of
from .numpy_types import dtype as dtype
from .numpy_types import finfo as finfo
from .numpy_types import iinfo as iinfo
from .numpy_ufunc import _ufunc_accumulate as _ufunc_accumulate
from .numpy_ufunc import _ufunc_at as _ufunc_at
from .numpy_ufunc import _ufunc_outer as _ufunc_outer
from .numpy_ufunc import _ufunc_reduce as _ufunc_reduce
from .numpy_ufunc import _ufunc_reduceat as _ufunc_reduceat
from .numpy_ufunc import errstate as errstate

pi: float = math.pi
e = math.e
euler_gamma = 0.5772156649015329
inf: float = math.inf
nan: float = math.nan
newaxis = None
True_: Value = prim.cast(True, prim.bool_)
False_: Value = prim.cast(False, prim.bool_)


def asarray(
    a: Value,
    dtype: DType = None,
    order: Value = None,
    *,
    device: Value = None,
    copy: Value = None,
    like: Value = None,
) -> Array:
    if device is not None or like is not None:
        _check_placement(device, like)
    if is_a(a, "array") and dtype is None and order is None and copy is None:
        return a
    return array(a, dtype, copy=copy, order="K" if order is None else order)


def _check_placement(device: Value, like: Value = None) -> None:
    """The keywords that choose among libraries and devices, of which there is one each."""
    if device is not None:
        _require(device == "cpu", "the device must be 'cpu', not {0}", device)
    if like is not None and not is_a(like, "array"):
        python.type_error("`like` must be an array, not {0}", like)


def _operand(x: Value) -> Array:
    """A number or an array."""
    return x if is_a(x, "array", "number") else array(x)


def _astype(x: Array, kind: DType) -> Array:
    """Converts only if there is a dtype to convert to."""
    return x if kind is None else meta.convert(x, _dtype(kind))


def _fresh(x: Array) -> Array:
    """A copy, which like any ufunc's result is a scalar if it has rank 0."""
    copied = prim.cast(x, core.dtype(x))
    return copied[()] if is_a(copied, "array") and not core.length(core.shape(x)) else copied


def _store(out: Array, result: Array, casting: str = "same_kind") -> Array:
    """Writes to an `out` argument, if there is one. The result is broadcast."""
    if out is None:
        return result
    _require_array(out)
    if casting == "no":
        core.require_native(out)
    if core.dtype(result) is not core.dtype(out) and not can_cast(
        core.dtype(result), core.dtype(out), casting
    ):
        python.type_error("cannot store a result of dtype {0} in {1}", core.dtype(result), out)
    core.assign(out, meta.convert(result, core.dtype(out)))
    return out


def _deliver(out: Array, result: Array, casting: str = "unsafe") -> Array:
    """As _store, for the functions whose `out` must have the very shape of the result."""
    if is_a(out, "array"):
        _require(_same_shape(out, result), "out has shape {0}, but the result {1}", shape(out), shape(result))
    return _store(out, result, casting)


def _require(condition: bool, message: str, *values: Value) -> None:
    prim.check(condition, "ValueError", message, *values)


def _require_array(x: Value) -> None:
    if not is_a(x, "array"):
        python.type_error("only an array can be written to, not {0}", x)


def _option(name: str, value: Value, valid: str) -> int:
    """The position of an argument among the words that it may be."""
    if not is_a(value, "str", "text"):
        python.type_error("{0} must be a string, not {1}", name, value)
    at = core.position(core.split(valid), value)
    _require(at is not None, core.text("{0} must be one of {1}, not {2}", name, valid, value))
    return at


def _surely(condition: bool) -> bool:
    """Whether a condition is known to hold, without a test at run time."""
    return core.is_constant(condition) and condition


def _static(x: Value) -> int:
    x = python.as_index(x)
    return x if core.is_constant(x) else core.unsupported("an axis or a count that is known only at run time")


def _axis(axis: Value, rank: int) -> int:
    axis = _static(axis)
    if not -rank <= axis < rank:
        core.fail("bad-axis", "AxisError", "axis {0} is out of bounds for an array of rank {1}", axis, rank)
    return axis + rank if axis < 0 else axis


def _axes(axes: Axes, rank: int) -> Value:
    if axes is None:
        return _count(rank)
    if not is_a(axes, "tuple", "list", "range"):
        return (_axis(axes, rank),)
    return meta.map(lambda axis: _axis(axis, rank), tuple(axes))


def _distinct_axes(axes: Axes, rank: int) -> Value:
    axes = _axes(axes, rank)
    again = _filtered(lambda k: core.position(axes, axes[k]) != k, _count(core.length(axes)))
    if again:
        core.fail("repeated-axis", "ValueError", "axis {0} is repeated in {1}", axes[again[0]], axes)
    return axes


def _size(n: Value) -> int:
    """An int that sizes can be computed from symbolically."""
    return core.size(python.as_index(n))


def _sizes(shape: Value) -> Value:
    if is_a(shape, "tuple", "list", "range") or (is_a(shape, "array") and shape.ndim > 0):
        return meta.map(_integer, tuple(shape))
    return (_integer(shape),)


def _integer(x: Value) -> int:
    """NumPy takes no bool for a size."""
    return python.type_error("{0} is not an integer", x) if is_a(x, "bool") else python.as_index(x)


def shape(a: Value) -> Value:
    return core.shape(_operand(a))


def ndim(a: Value) -> int:
    return core.length(core.shape(_operand(a)))


def size(a: Value, axis: Axes = None) -> int:
    sizes = shape(a)
    return _product(sizes if axis is None else _picked(sizes, _distinct_axes(axis, core.length(sizes))))


def _same_shape(a: Array, b: Array) -> bool:
    return _same_sizes(core.shape(a), core.shape(b))


def _same_sizes(a: Value, b: Value) -> bool:
    return core.length(a) == core.length(b) and (
        not core.length(a) or (a[0] == b[0]) & _same_sizes(a[1:], b[1:])
    )


def _full_ranges(sizes: Value) -> Value:
    """The operands of `slice` that take axes of these sizes whole."""
    return _chained(meta.map(lambda n: (0, n, 1), sizes))


# Tuples of axes and sizes. A comprehension would do the same, but is analysed as a loop first.


def _count(n: int) -> Value:
    """(0, 1, ..., n - 1)"""
    return (0, 1, 2, 3, 4, 5, 6, 7)[:n] if n <= 8 else (*_count(n - 1), n - 1)


def _copies(item: Value, n: int) -> Value:
    return meta.map(lambda _: item, _count(n)) if n > 0 else ()


def _product(sizes: Value) -> int:
    return sizes[0] * _product(sizes[1:]) if core.length(sizes) > 0 else 1


def _chained(tuples: Value) -> Value:
    return meta.unpack_call(prim.make_tuple, *tuples)


def _filtered(test: Function, items: Value) -> Value:
    return _chained(meta.map(lambda x: (x,) if test(x) else (), items))


def _has(items: Value, constant: Value) -> bool:
    return core.position(items, constant) is not None


def _without(items: Value, unwanted: Value) -> Value:
    return _filtered(lambda x: core.position(unwanted, x) is None, items)


def _distinct(items: Value) -> Value:
    return _picked(
        items, _filtered(lambda k: core.position(items, items[k]) == k, _count(core.length(items)))
    )


def _picked(items: Value, positions: Value) -> Value:
    return meta.map(lambda k: items[k], positions)


def _replaced(items: Value, at: int, *new: Value) -> Value:
    return (*items[:at], *new, *items[at + 1 :])

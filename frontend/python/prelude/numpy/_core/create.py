"""Making arrays."""

from ... import Array, Axes, DType, Function, Iterable, Number, Value, core, meta, prim
from ...core import is_a
from ...language import errors, overloads
from ...language.numerics import is_complex, is_half, is_inexact, is_integer
from .arguments import _check_placement, _require, _size, _sizes
from .convert import _astype, _operand, array, asarray
from .order import _laid_out, _order_named
from .shape import _without_leading_axes
from .tuples import _copies, _has, _without
from .types import _dtype, _dtype_or, _forced

asanyarray = asarray


def from_dlpack(x: Array, /, *, device: Value = None, copy: Value = None) -> Array:
    _check_placement(device)
    if not is_a(x, "array"):
        errors.attribute_error("{0} has no attribute '__dlpack__'", x)
    prim.check(not core.is_byteswapped(x), "BufferError", "DLPack has only the machine's byte order")
    return x.copy("K") if copy else x[...]


def copy(a: Value, order: str = "K", subok: bool = False) -> Array:
    return array(a, order=order)


def ascontiguousarray(a: Value, dtype: DType = None, *, like: Value = None) -> Array:
    return array(a, dtype, copy=None, order="C", ndmin=1, like=like)


def asfortranarray(a: Value, dtype: DType = None, *, like: Value = None) -> Array:
    return array(a, dtype, copy=None, order="F", ndmin=1, like=like)


def fromiter(iter: Iterable, dtype: DType, count: int = -1, *, like: Value = None) -> Array:
    items = list(iter if count < 0 else (item for _, item in zip(range(count), iter)))
    result = array(items, _dtype(dtype), like=like)
    _require(result.ndim == 1, "the items must be numbers")
    _require(len(result) >= count, "the iterator has fewer than {0} items", count)
    return result


def full(
    shape: Value,
    fill_value: Value,
    dtype: DType = None,
    order: str = "C",
    *,
    device: Value = None,
    like: Value = None,
) -> Array:
    if device is not None or like is not None:
        _check_placement(device, like)
    value, sizes = _operand(fill_value), _sizes(shape)
    value = _forced(value, _dtype_or(dtype, value))
    if is_a(value, "array"):
        value = _without_leading_axes(value, core.length(sizes))
    return _laid_out(prim.broadcast(value, *sizes), _c_or_f(order))


def _c_or_f(order: Value) -> str:
    if order == "C":
        return order
    _require(_has(("C", "F"), _order_named(order)), "the order must be 'C' or 'F'")
    return _order_named(order)


def zeros(
    shape: Value, dtype: DType = None, order: str = "C", *, device: Value = None, like: Value = None
) -> Array:
    return full(shape, 0, _dtype_or(dtype, float), order, device=device, like=like)


def ones(
    shape: Value, dtype: DType = None, order: str = "C", *, device: Value = None, like: Value = None
) -> Array:
    return full(shape, 1, _dtype_or(dtype, float), order, device=device, like=like)


empty = zeros


def ndarray(
    shape: Value,
    dtype: DType = None,
    buffer: Value = None,
    offset: int = 0,
    strides: Value = None,
    order: Value = None,
) -> Array:
    if buffer is not None or offset != 0 or strides is not None:
        core.unsupported("an array on a given buffer or with given strides")
    return zeros(shape, dtype, "F" if _order_named(order) == "F" else "C")


def full_like(
    a: Value,
    fill_value: Value,
    dtype: DType = None,
    order: str = "K",
    subok: bool = True,
    shape: Value = None,
    *,
    device: Value = None,
) -> Array:
    overloads.as_index(subok)  # NumPy takes only an integer for this flag.
    a = _operand(a)
    filled = full(core.shape(a) if shape is None else shape, fill_value, _dtype_or(dtype, a), device=device)
    return _laid_out(core.in_byte_order_of(filled, a if dtype is None else None), order or "K", a)


def _like(value: int) -> Function:
    def like(
        a: Value,
        dtype: DType = None,
        order: str = "K",
        subok: bool = True,
        shape: Value = None,
        *,
        device: Value = None,
    ) -> Array:
        return full_like(a, value, dtype, order, subok, shape, device=device)

    return like


zeros_like = _like(0)
ones_like = _like(1)


def empty_like(
    prototype: Value,
    /,
    dtype: DType = None,
    order: str = "K",
    subok: bool = True,
    shape: Value = None,
    *,
    device: Value = None,
) -> Array:
    return full_like(prototype, 0, dtype, order, subok, shape, device=device)


def arange(
    start_or_stop: Number = ...,
    /,
    stop: Number = ...,
    step: Number = None,
    dtype: DType = None,
    *,
    start: Number = ...,
    device: Value = None,
    like: Value = None,
) -> Array:
    if device is not None or like is not None:
        _check_placement(device, like)
    if start_or_stop is ... and stop is ...:
        errors.type_error("arange() needs a stop")
    if start_or_stop is not ... and start is not ...:
        errors.type_error("arange() got its start both by position and by name")
    start = start_or_stop if start is ... else start
    start, stop = (0, start) if stop is ... or stop is None else (0 if start is ... else start, stop)
    start, stop, step = meta.map(_number, (start, stop, 1 if step is None else step))
    kind = core.promote(prim.int64, core.dtype(start), core.dtype(stop), core.dtype(step))
    if is_complex(kind):
        core.unsupported("arange() of complex numbers")
    if is_inexact(kind):
        count = _count_of_steps(stop - start, step)
    else:
        prim.check(step != 0, "ZeroDivisionError", "division by zero")
        count = len(range(_size(int(start)), _size(int(stop)), _size(int(step))))
        if dtype is None:
            return int(start) + prim.iota(count) * int(step)
    # NumPy stores the first two elements, and takes the step from them as the result's dtype holds them.
    kind = _dtype_or(dtype, kind)
    first, second = _element_if(count > 0, start, kind), _element_if(count > 1, start + step, kind)
    if kind is prim.bool_:
        prim.check(count <= 2, "TypeError", "an arange() of bools has at most 2 elements")
        return prim.select(prim.iota(count) == 0, first, second)
    wide = prim.float32 if is_half(kind) else kind
    first, second, counts = _astype(first, wide), _astype(second, wide), prim.iota(count)
    result = first + _astype(counts, wide) * (second - first)
    if is_inexact(kind) and not (is_a(start, "int") and is_a(step, "int")):
        result = prim.select(counts < 2, prim.select(counts == 0, first, second), result)
    return _astype(result, kind)


def _number(x: Value) -> Number:
    if not is_a(x, "number", "array") or core.shape(x):
        errors.type_error("{0} is not a number", x)
    return x[()] if is_a(x, "array") else x


def _count_of_steps(span: Number, step: Number) -> int:
    """A span that is too short for the quotient to show still holds its start."""
    steps = float(span / step)
    _require(prim.abs(steps) < 2.0**63, "the length of arange() cannot be computed")
    is_short = (steps == 0) & (span != 0) & (prim.copysign(1.0, steps) > 0)
    return prim.maximum(prim.cast(prim.ceil(steps), int), int(is_short))


def _element_if(exists: bool, x: Number, kind: DType) -> Number:
    if not is_integer(kind) or core.dtype(x) is kind:
        return meta.convert(x, kind)
    x = prim.select(exists, x, prim.cast(0, core.promote(x)))
    return meta.convert_item(x.item() if is_a(x, "scalar") else x, kind)


def _positions(n: int, axes_after: int) -> Array:
    """0, 1, ..., n - 1 along an axis that so many others follow."""
    return prim.reshape(prim.iota(n), n, *_copies(1, axes_after)) if axes_after else prim.iota(n)


def require(a: Value, dtype: DType = None, requirements: Axes = None, *, like: Value = None) -> Array:
    given = core.characters(requirements) if is_a(requirements, "str") else tuple(requirements or ())
    rows = ("C", "c", "C_CONTIGUOUS", "CONTIGUOUS")
    columns = ("F", "f", "F_CONTIGUOUS", "FORTRAN")
    others = _without(given, (*rows, *columns, "A", "a", "ALIGNED", "E", "e", "ENSUREARRAY"))
    if others:
        core.unsupported("the requirement '{0}'", others[0])
    is_c, is_f = meta.map(lambda names: len(_without(given, names)) < len(given), (rows, columns))
    _require(not (is_c and is_f), "an array cannot be required to have both orders")
    return array(a, dtype, copy=None, order="C" if is_c else "F" if is_f else "K", like=like)

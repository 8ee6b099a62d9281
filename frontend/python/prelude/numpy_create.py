"""Making arrays."""

from . import Array, DType, Function, Iterable, Number, Value, core, is_a, math, meta, objects, prim, python
from .numpy import (
    _astype,
    _copies,
    _has,
    _operand,
    _require,
    _size,
    _sizes,
    _static,
    asarray,
    nan,
    ndim,
    shape,
)
from .numpy_elementwise import floor, log10, power, sign
from .numpy_join import _is_run_time_list, stack
from .numpy_order import _laid_out, _order_named, _row_major, _with_order
from .numpy_reduce import all
from .numpy_shape import _at_least, moveaxis
from .numpy_types import (
    _dtype_or,
    _is_complex,
    _is_inexact,
    _is_integer,
    _part_type,
    bool_,
    double,
    dtype,
    intp,
    uintp,
)


def array(
    object: Value,
    dtype: DType = None,
    *,
    copy: Value = True,
    order: Value = "K",
    subok: bool = False,
    ndmin: int = 0,
) -> Array:
    if not is_a(object, "array"):
        _require(copy is not False, "an array cannot be made of this without a copy")
        result = _from_object(object, dtype)
        result = result if order == "K" else _laid_out(result, order)
    elif copy or _dtype_or(dtype, object) is not object.dtype:
        _require(copy is not False, "the dtype cannot change without a copy")
        kind = _dtype_or(dtype, object)
        keeps_order = order is None or (kind is not object.dtype and _order_named(order) == "A")
        result = _laid_out(prim.cast(object, kind), "K" if keeps_order else order, object)
    else:
        result = _with_order(object, _order_named(order, "K"), copy is False)
    return result if ndmin <= 0 else _at_least(result, _static(ndmin))


def _from_object(x: Value, kind: DType) -> Array:
    if is_a(x, "number"):
        return full((), _element(x, _dtype_or(kind, x)))
    if is_a(x, "range"):
        return arange(x.start, x.stop, x.step, kind)
    if _is_run_time_list(x):
        return _from_run_time_list(x, kind)
    if objects.defines(x, "__array__"):
        return array(objects.call_special(x, "__array__"), kind)
    if not is_a(x, "tuple", "list") and not objects.defines(x, "_fields"):
        return core.unsupported("an array made from {0}", x)
    items = tuple(x)
    if not items:
        return zeros(0, kind)
    if _has(meta.map(lambda item: is_a(item, "number"), items), False):
        return _row_major(stack(meta.map(lambda item: asarray(item, kind), items)))
    kind = core.promote(*meta.map(core.dtype, items)) if kind is None else dtype(kind)
    return prim.concat(*meta.map(lambda item: prim.reshape(_element(item, kind), 1), items), 0)


def _element(x: Number, kind: DType) -> Number:
    """Python's numbers are converted as by int() and float(), which raise where a cast would not."""
    if is_a(x, "complex") and not _is_complex(kind) and kind is not bool_:
        python.type_error("a complex number cannot be converted to {0}", kind)
    return meta.convert(int(x) if is_a(x, "float") and _is_integer(kind) and kind is not uintp else x, kind)


def _from_run_time_list(items: Value, dtype: DType) -> Array:
    if is_a(core.example(items), "number"):
        kind, row = _dtype_or(dtype, core.example(items)), ()
        exact = len(items) > 0 or dtype is not None or kind is double
    else:
        exact = len(items) > 0
    _require(exact, "unsupported: an array of an empty list, which would be of another type")
    if not is_a(core.example(items), "number"):
        first = asarray(items[0], dtype)
        kind, row = core.dtype(first), core.shape(first)
    result = empty((len(items), *row), kind)
    for i, item in enumerate(items):
        value = asarray(item, dtype) if row else item
        _require(shape(value) == row, "the items of the list differ in shape")
        result[i] = value
    return result


asanyarray = asarray


def from_dlpack(x: Array, /, *, device: Value = None, copy: Value = None) -> Array:
    return x.copy() if copy else x[...]


def copy(a: Value, order: str = "K", subok: bool = False) -> Array:
    return array(a, order=order)


def ascontiguousarray(a: Value, dtype: DType = None) -> Array:
    return array(a, dtype, copy=None, order="C", ndmin=1)


def asfortranarray(a: Value, dtype: DType = None) -> Array:
    return array(a, dtype, copy=None, order="F", ndmin=1)


def fromiter(iter: Iterable, dtype: DType, count: int = -1) -> Array:
    result = array(list(iter if count < 0 else (item for _, item in zip(range(count), iter))), dtype)
    _require(len(result) >= count, "the iterator has fewer than {0} items", count)
    return result


def full(
    shape: Value, fill_value: Value, dtype: DType = None, order: str = "C", *, device: Value = None
) -> Array:
    value = _operand(fill_value)
    return _laid_out(prim.broadcast(meta.convert(value, _dtype_or(dtype, value)), *_sizes(shape)), order)


def zeros(shape: Value, dtype: DType = None, order: str = "C", *, device: Value = None) -> Array:
    return full(shape, 0, _dtype_or(dtype, float), order)


def ones(shape: Value, dtype: DType = None, order: str = "C", *, device: Value = None) -> Array:
    return full(shape, 1, _dtype_or(dtype, float), order)


empty = zeros


def ndarray(shape: Value, dtype: DType = None, *, order: Value = None) -> Array:
    return zeros(shape, dtype, order)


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
    a = _operand(a)
    return _laid_out(
        full(core.shape(a) if shape is None else shape, fill_value, _dtype_or(dtype, a)), order, a
    )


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
        return full_like(a, value, dtype, order, subok, shape)

    return like


zeros_like = _like(0)
ones_like = _like(1)
empty_like = zeros_like


def arange(
    start: Number = None,
    stop: Number = None,
    step: Number = None,
    dtype: DType = None,
    *,
    device: Value = None,
) -> Array:
    start, stop = (0, start) if stop is None else (0 if start is None else start, stop)
    step = 1 if step is None else step
    kind = core.promote(intp, core.dtype(start), core.dtype(stop), core.dtype(step))
    prim.check(step != 0, "ZeroDivisionError", "division by zero")
    if _is_inexact(kind):
        count = prim.maximum(math.ceil(float(stop - start) / float(step)), 0)
    else:
        count = len(range(_size(start), _size(stop), _size(step)))
    # NumPy takes the step from the first two elements, as the result's dtype holds them.
    kind = _dtype_or(dtype, kind)
    first = _astype(start, kind)
    return first + _astype(prim.iota(count), kind) * (prim.cast(start + step, kind) - first)


def linspace(
    start: Number,
    stop: Number,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DType = None,
    axis: int = 0,
    *,
    device: Value = None,
) -> Value:
    start, stop, num = _operand(start), _operand(stop), _size(num)
    _require(num >= 0, "the number of samples, {0}, must not be negative", num)
    kind = core.dtype(core.promote(start, stop, 1.0))
    start, stop, gaps = _astype(start, kind), _astype(stop, kind), num - 1 if endpoint else num
    step = (stop - start) / prim.maximum(gaps, 1)
    counts = _positions(num, ndim(step))
    points = prim.select(
        (counts == gaps) & (gaps > 0), stop, _astype(counts, _part_type(kind)) * step + start
    )
    points = _astype(floor(points) if _is_integer(_dtype_or(dtype, kind)) else points, dtype)
    points = points if axis == 0 else moveaxis(points, 0, axis)
    return (points, step if gaps > 0 else step * nan) if retstep else points


def logspace(
    start: Number,
    stop: Number,
    num: int = 50,
    endpoint: bool = True,
    base: Number = 10.0,
    dtype: DType = None,
    axis: int = 0,
) -> Array:
    if ndim(base) > 0:
        core.unsupported("logspace() with an array of bases")
    return _astype(power(base, linspace(start, stop, num, endpoint, axis=axis)), dtype)


def geomspace(
    start: Number, stop: Number, num: int = 50, endpoint: bool = True, dtype: DType = None, axis: int = 0
) -> Array:
    kind = core.promote(asarray(start), asarray(stop), _dtype_or(dtype, float), double)
    start, stop = asarray(start, kind), asarray(stop, kind)
    _require(all(start != 0) & all(stop != 0), "a geometric sequence cannot include zero")
    turn = sign(start)
    points = turn * logspace(log10(start / turn), log10(stop / turn), num, endpoint)
    counts = _positions(len(points), points.ndim - 1)
    points = prim.select(counts == 0, start, prim.select((counts == num - 1) & endpoint, stop, points))
    return _astype(points if axis == 0 else moveaxis(points, 0, axis), dtype)


def _positions(n: int, axes_after: int) -> Array:
    """0, 1, ..., n - 1 along an axis that so many others follow."""
    return prim.reshape(prim.iota(n), n, *_copies(1, axes_after)) if axes_after else prim.iota(n)

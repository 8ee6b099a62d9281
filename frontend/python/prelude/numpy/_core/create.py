"""Making arrays."""

from . import (
    Array,
    DType,
    Function,
    Iterable,
    Number,
    Value,
    core,
    is_a,
    meta,
    objects,
    overloads,
    prim,
    python,
)
from .numpy import (
    _astype,
    _check_placement,
    _copies,
    _has,
    _operand,
    _require,
    _size,
    _sizes,
    _static,
    _surely,
    asarray,
    nan,
    ndim,
    shape,
)
from .numpy_elementwise import floor, log10, power, sign
from .numpy_join import _is_run_time_list, stack
from .numpy_order import _laid_out, _order_named, _row_major, _with_order
from .numpy_reduce import all, any
from .numpy_shape import _at_least, _without_leading_axes, moveaxis
from .numpy_types import (
    _dtype,
    _dtype_or,
    _forced,
    _is_complex,
    _is_half,
    _is_inexact,
    _is_integer,
    _part_type,
)


def array(
    object: Value,
    dtype: DType = None,
    *,
    copy: Value = True,
    order: Value = "K",
    subok: bool = False,
    ndmin: int = 0,
    ndmax: int = 0,
    like: Value = None,
) -> Array:
    if like is not None:
        _check_placement(None, like)
    if ndmax != 0:
        core.unsupported("the argument 'ndmax' of array()")
    _require(not is_a(copy, "str"), "copy must be a bool or None")
    copy = None if copy is None else bool(copy)
    object = overloads.as_array(object) if is_a(object, "record") else object
    if not is_a(object, "array"):
        _require(copy is not False, "an array cannot be made of this without a copy")
        result = _from_object(object, dtype)
        result = result if order == "K" else _laid_out(result, order)
    elif copy or (dtype is not None and not _has_dtype(object, _dtype(dtype))):
        _require(copy is not False, "the dtype cannot change without a copy")
        kind = _dtype_or(dtype, object)
        keeps_order = order is None or (kind is not object.dtype and _order_named(order) == "A")
        converted = object if dtype is None else prim.cast(object, kind)
        result = _laid_out(converted, "K" if keeps_order else order, object)
    else:
        result = _with_order(object, _order_named(order, "K"), copy is False)
    return result if ndmin <= 0 else _at_least(result, _static(ndmin))


def _has_dtype(a: Array, kind: DType) -> bool:
    return a.dtype is kind and not core.is_byteswapped(a)


def _from_object(x: Value, kind: DType) -> Array:
    if is_a(x, "number"):
        return core.copy(prim.broadcast(_new_scalar(_dtype_or(kind, x), x)))
    if is_a(x, "range"):
        return _from_range(x, kind)
    if _is_run_time_list(x):
        return _from_run_time_list(x, kind)
    if not is_a(x, "tuple", "list") and not objects.defines(x, "_fields"):
        return core.unsupported("an array made from {0}", x)
    items = tuple(x)
    if not items:
        return zeros(0, kind)
    if _has(meta.map(lambda item: is_a(item, "number"), items), False):
        rows = _row_major(stack(meta.map(lambda item: _as_stored(item, kind), items)))
        # Only a promotion brings the machine's byte order, and one item needs none.
        return core.in_byte_order_of(rows, items[0] if kind is None and len(items) == 1 else None)
    return _from_numbers(items, core.promote(*meta.map(core.dtype, items)) if kind is None else _dtype(kind))


def _from_numbers(items: Value, kind: DType) -> Array:
    return prim.concat(*meta.map(lambda item: prim.reshape(meta.convert_item(item, kind), 1), items), 0)


def _new_scalar(kind: DType, x: Value = 0, /, *imaginary: Value) -> Value:
    """What a scalar type such as np.int16 gives. It checks Python's numbers, but casts NumPy's."""
    if imaginary:
        if not _is_complex(kind):
            python.type_error("{0}() takes at most one argument", kind)
        return meta.convert(complex(x, *imaginary), kind)
    if not is_a(x, "number"):
        return array(x, kind)[()]
    return meta.convert(x, kind) if is_a(x, "scalar") else meta.convert_item(x, kind)


def _as_stored(x: Value, kind: DType) -> Array:
    """What `a[...] = x` stores in an array of this dtype. Unlike asarray, it checks NumPy's scalars too."""
    return meta.convert_item(x, _dtype_or(kind, x)) if is_a(x, "number") else asarray(x, kind)


def _from_range(numbers: Value, kind: DType) -> Array:
    if len(numbers) > 0:
        _as_stored((numbers[0], numbers[-1]), kind)  # If the ends fit, all do.
    return _astype(arange(numbers.start, numbers.stop, numbers.step), kind)


def _from_run_time_list(items: Value, kind: DType) -> Array:
    holds_numbers = is_a(core.example(items), "number")
    if holds_numbers and kind is not None:
        return _filled(items, _dtype(kind), ())
    if holds_numbers and core.dtype(core.example(items)) is prim.float64:
        return _filled(items, _common_dtype(items) if items else prim.float64, ())
    python.refuse_unless(len(items) > 0, "an array of an empty list, which would be of another type")
    return _filled(items, _common_dtype(items) if kind is None else _dtype(kind), shape(items[0]))


def _common_dtype(items: Value) -> DType:
    """It depends on the run if the items differ in type. The list must not be empty."""
    kind = _dtype_of(items[0])
    if core.is_union(kind):
        for item in items:
            kind = core.promote(kind, _dtype_of(item))
    return kind


def _dtype_of(x: Value) -> DType:
    return core.dtype(x if is_a(x, "number") else asarray(x))


def _filled(items: Value, kind: DType, row: Value) -> Array:
    result = empty((len(items), *row), kind)
    for i, item in enumerate(items):
        value = asarray(item, kind) if row else item
        _require(shape(value) == row, "the items of the list differ in shape")
        result[i] = value
    return result


asanyarray = asarray


def from_dlpack(x: Array, /, *, device: Value = None, copy: Value = None) -> Array:
    _check_placement(device)
    if not is_a(x, "array"):
        python.attribute_error("{0} has no attribute '__dlpack__'", x)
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
    python.as_index(subok)  # NumPy takes only an integer for this flag.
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
        python.type_error("arange() needs a stop")
    if start_or_stop is not ... and start is not ...:
        python.type_error("arange() got its start both by position and by name")
    start = start_or_stop if start is ... else start
    start, stop = (0, start) if stop is ... or stop is None else (0 if start is ... else start, stop)
    start, stop, step = meta.map(_number, (start, stop, 1 if step is None else step))
    kind = core.promote(prim.int64, core.dtype(start), core.dtype(stop), core.dtype(step))
    if _is_complex(kind):
        core.unsupported("arange() of complex numbers")
    if _is_inexact(kind):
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
    wide = prim.float32 if _is_half(kind) else kind
    first, second, counts = _astype(first, wide), _astype(second, wide), prim.iota(count)
    result = first + _astype(counts, wide) * (second - first)
    if _is_inexact(kind) and not (is_a(start, "int") and is_a(step, "int")):
        result = prim.select(counts < 2, prim.select(counts == 0, first, second), result)
    return _astype(result, kind)


def _number(x: Value) -> Number:
    if not is_a(x, "number", "array") or core.shape(x):
        python.type_error("{0} is not a number", x)
    return x[()] if is_a(x, "array") else x


def _count_of_steps(span: Number, step: Number) -> int:
    """A span that is too short for the quotient to show still holds its start."""
    steps = float(span / step)
    _require(prim.abs(steps) < 2.0**63, "the length of arange() cannot be computed")
    is_short = (steps == 0) & (span != 0) & (prim.copysign(1.0, steps) > 0)
    return prim.maximum(prim.cast(prim.ceil(steps), int), int(is_short))


def _element_if(exists: bool, x: Number, kind: DType) -> Number:
    if not _is_integer(kind) or core.dtype(x) is kind:
        return meta.convert(x, kind)
    x = prim.select(exists, x, prim.cast(0, core.promote(x)))
    return meta.convert_item(x.item() if is_a(x, "scalar") else x, kind)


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
    _check_placement(device)
    start, stop, num = _operand(start), _operand(stop), _size(num)
    # An array keeps its byte order beside one of Python's numbers.
    model = stop if is_a(start, "int", "float") else start if is_a(stop, "int", "float") else None
    _require(num >= 0, "the number of samples, {0}, must not be negative", num)
    kind = core.dtype(core.promote(start, stop, 1.0))
    start, stop, gaps = _astype(start, kind), _astype(stop, kind), num - 1 if endpoint else num
    step = (stop - start) / prim.maximum(gaps, 1)
    counts = _positions(num, ndim(step))
    offsets = _astype(counts, _part_type(kind)) * step
    if ndim(step) > 0:
        # Beside a step of 0, NumPy scales the fractions instead.
        fractions = _astype(counts, _part_type(kind)) / prim.maximum(gaps, 1)
        offsets = prim.select(any(step == 0), fractions * (stop - start), offsets)
    else:
        python.refuse_unless((step != 0) | (start == stop), "a step of linspace() that underflows")
    points = prim.select((counts == gaps) & (gaps > 0), stop, offsets + start)
    points = _astype(floor(points) if _is_integer(_dtype_or(dtype, kind)) else points, dtype)
    points = core.in_byte_order_of(points, model if dtype is None else None)
    points = points if axis == 0 else moveaxis(points, 0, axis)
    if not retstep:
        return points
    if ndim(step) > 0 and not _surely(gaps <= 0):
        python.refuse_unless(gaps > 0, "the steps of linspace() where there may be only one point")
        return points, step
    return points, step if gaps > 0 else nan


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
    kind = core.promote(asarray(start), asarray(stop), _dtype_or(dtype, float), prim.float64)
    start, stop = asarray(start, kind), asarray(stop, kind)
    _require(all(start != 0) & all(stop != 0), "a geometric sequence cannot include zero")
    turn = sign(start)
    points = logspace(log10(start / turn), log10(stop / turn), num, endpoint)
    counts = _positions(len(points), points.ndim - 1)
    points = prim.select((counts == num - 1) & bool(endpoint), stop / turn, points)
    points = prim.select(counts == 0, start / turn, points) * turn
    return _astype(points if axis == 0 else moveaxis(points, 0, axis), dtype)


def _positions(n: int, axes_after: int) -> Array:
    """0, 1, ..., n - 1 along an axis that so many others follow."""
    return prim.reshape(prim.iota(n), n, *_copies(1, axes_after)) if axes_after else prim.iota(n)

"""Making arrays."""

from . import Array, DType, Number, Value, builtins, core, is_a, math, meta, prim, python
from .numpy import _astype, _operand, _sizes, asarray, shape
from .numpy_shape import stack


def array(object: Value, dtype: DType = None, *, copy: Value = True) -> Array:
    if is_a(object, "array"):
        return (
            asarray(object, dtype)
            if not copy and dtype is None
            else prim.cast(object, _dtype_or(dtype, object))
        )
    if is_a(object, "number"):
        return full((), object, dtype)
    if is_a(object, "range"):
        return arange(object.start, object.stop, object.step, dtype)
    if is_a(object, "list") and not core.is_constant(object):
        return _from_run_time_list(object, dtype)
    if not is_a(object, "tuple", "list"):
        return core.unsupported("an array made from {0}", object)
    return stack(meta.map(lambda item: asarray(item, dtype), object)) if object else zeros(0, dtype)


def _from_run_time_list(items: Value, dtype: DType) -> Array:
    if is_a(core.example(items), "number"):
        kind, row = _dtype_or(dtype, core.example(items)), ()
        exact = len(items) > 0 or dtype is not None or kind is core.dtype(float)
    else:
        exact = len(items) > 0
    prim.check(exact, "ValueError", "unsupported: an array of an empty list, which would be of another type")
    if not is_a(core.example(items), "number"):
        first = asarray(items[0], dtype)
        kind, row = core.dtype(first), core.shape(first)
    result = empty((len(items), *row), kind)
    for i, item in enumerate(items):
        value = asarray(item, dtype) if row else item
        prim.check(shape(value) == row, "ValueError", "the items of the list differ in shape")
        result[i] = value
    return result


def _dtype_or(dtype: DType, fallback: Value) -> DType:
    return core.dtype(fallback) if dtype is None else core.lookup("numpy", "dtype")(dtype)


def copy(a: Value) -> Array:
    return array(a)


def ascontiguousarray(a: Value, dtype: DType = None) -> Array:
    a = asarray(a, dtype)
    return a.reshape(-1).reshape(a.shape or 1)


def full(shape: Value, fill_value: Value, dtype: DType = None) -> Array:
    value = _operand(fill_value)
    return core.copy(prim.broadcast(_astype(value, _dtype_or(dtype, value)), *_sizes(shape)))


def zeros(shape: Value, dtype: DType = None) -> Array:
    return full(shape, 0, _dtype_or(dtype, float))


def ones(shape: Value, dtype: DType = None) -> Array:
    return full(shape, 1, _dtype_or(dtype, float))


def empty(shape: Value, dtype: DType = None) -> Array:
    return zeros(shape, dtype)


def ndarray(shape: Value, dtype: DType = None) -> Array:
    return zeros(shape, dtype)


def full_like(a: Value, fill_value: Value, dtype: DType = None, *, shape: Value = None) -> Array:
    a = _operand(a)
    return full(core.shape(a) if shape is None else shape, fill_value, _dtype_or(dtype, a))


def zeros_like(a: Value, dtype: DType = None, *, shape: Value = None) -> Array:
    return full_like(a, 0, dtype, shape=shape)


def ones_like(a: Value, dtype: DType = None, *, shape: Value = None) -> Array:
    return full_like(a, 1, dtype, shape=shape)


def empty_like(prototype: Value, dtype: DType = None, *, shape: Value = None) -> Array:
    return zeros_like(prototype, dtype, shape=shape)


def arange(start: Number, stop: Number = None, step: Number = 1, dtype: DType = None) -> Array:
    if stop is None:
        start, stop = 0, start
    kind = core.promote(core.dtype(int), core.dtype(start), core.dtype(stop), core.dtype(step))
    prim.check(step != 0, "ZeroDivisionError", "division by zero")
    if core.dtype_kind(kind) == "f":
        count = builtins.max(math.ceil(float(stop - start) / float(step)), 0)
    else:
        count = len(range(python.as_index(start), python.as_index(stop), python.as_index(step)))
    # NumPy takes the step from the first two elements, as the result's dtype holds them.
    kind = _dtype_or(dtype, kind)
    first = _astype(start, kind)
    return first + _astype(prim.iota(count), kind) * (_astype(start + step, kind) - first)


def linspace(
    start: Number,
    stop: Number,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DType = None,
) -> Value:
    start, stop = _operand(start), _operand(stop)
    kind = core.dtype(core.promote(start, stop, 1.0))
    start, stop, gaps = _astype(start, kind), _astype(stop, kind), num - 1 if endpoint else num
    counts = prim.reshape(prim.iota(num), num, *meta.map(lambda _: 1, core.shape(stop - start)))
    step = (stop - start) / builtins.max(gaps, 1)
    points = prim.select((counts == gaps) & (gaps > 0), stop, _astype(counts, kind) * step + start)
    points = _astype(prim.floor(points) if core.dtype_kind(_dtype_or(dtype, kind)) != "f" else points, dtype)
    return (points, step if gaps > 0 else step * math.nan) if retstep else points


def eye(N: int, M: Value = None, k: int = 0, dtype: DType = float) -> Array:
    return _astype(prim.iota(N)[:, None] + k == prim.iota(N if M is None else M), dtype)


def identity(n: int, dtype: DType = float) -> Array:
    return eye(n, dtype=dtype)

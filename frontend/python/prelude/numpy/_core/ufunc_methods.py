"""The methods of ufuncs, such as `np.add.reduce`."""

from ... import Array, Axes, DType, Function, Value, core, prim
from ...core import is_a
from ...language import errors, protocols
from ...language.numerics import fresh, is_complex
from .arguments import _only, _reduced_axes, _require, _require_array
from .convert import _astype, _deliver, asarray, inf
from .create import zeros
from .elementwise import add, bitwise_and, bitwise_or, bitwise_xor, fmax, fmin, gcd, hypot, logical_and
from .elementwise import logical_or, logical_xor, maximum, minimum, multiply, negative, subtract
from .floats import logaddexp, logaddexp2
from .index import _at, _positions_of
from .loops import _power
from .order import _as_reduced, _model_without
from .reduce import _first_value, _total_type, _with_kept, cumprod, cumsum, max, min, prod, sum
from .shape import _merged_last, moveaxis
from .tuples import _copies, _has
from .types import _dtype
from .ufuncs import _binary, _binary_ufunc, _harmless, _mask, _result_type_of


def _operation(f: Function) -> Function:
    _require(protocols.made_by(f, _binary_ufunc), "only a ufunc of two operands has this method")
    return prim.tuple_getitem(f, 1)


def _power_or_refusal(base: Array, exponent: Array) -> Array:
    if core.dtype_kind(exponent) == "i":
        errors.refuse_unless(
            (exponent >= 0).all(), "a negative integer power in a method of np.power with `out`"
        )
    return _power(base, exponent)


def _for_output(f: Function, out: Array) -> Function:
    """When a power raises, NumPy leaves partial results in `out`, in an order of its own."""
    return _binary(_power_or_refusal) if _operation(f) is _power and is_a(_only(out), "array") else f


def _ufunc_outer(f: Function, A: Value, B: Value, /, **keywords: Value) -> Array:
    a, b = asarray(A), asarray(B)
    return _binary_ufunc(_operation(f), prim.reshape(a, *a.shape, *_copies(1, b.ndim)), b, **keywords)


def _ufunc_reduce(
    f: Function,
    /,
    array: Value,
    axis: Axes = 0,
    dtype: DType = None,
    out: Array = None,
    keepdims: bool = False,
    initial: Value = ...,
    where: Value = True,
) -> Array:
    f = _for_output(f, out)
    a, op, out = asarray(array), _operation(f), _only(out)
    if initial is not None and (f is add or f is multiply):
        return (sum if f is add else prod)(a, axis, dtype, out, keepdims, initial, where)
    a, axes = _as_operands(f, a, dtype, out), _reduced_axes(axis, a.ndim)
    identity = _identity(f, a.dtype)
    start = identity if initial is ... else None if initial is None else _first_value(initial, a.dtype, None)
    if f is minimum or f is logical_and or f is maximum or f is logical_or:
        return (min if f is minimum or f is logical_and else max)(a, axes, out, keepdims, start, where)
    _require(
        where is True or start is not None, "a mask needs an initial value, since there may be no elements"
    )
    ordered = core.length(axes) < 2 or identity is not None or f is fmin or f is fmax
    _require(ordered, "this ufunc can reduce only one axis at a time")
    rows = moveaxis(_merged_last(a, axes), -1, 0)
    if where is not True:
        where = moveaxis(_merged_last(prim.broadcast(_mask(where), *a.shape), axes), -1, 0)
    if start is None:
        _require(len(rows) > 0, "there are no elements to reduce, and the ufunc has no identity")
    total = rows[0] if start is None else prim.broadcast(start, *rows.shape[1:])
    # NumPy puts the first value in `out`, and reads it back from there.
    total = fresh(_astype(_astype(total, out.dtype), a.dtype) if is_a(out, "array") else total)
    for i in range(1 if start is None else 0, len(rows)):
        if where is True:
            total = op(total, rows[i])
        else:
            total = prim.select(where[i], op(total, _harmless(rows[i], where[i])), total)
    total = _as_reduced(total, a, axes)
    return _deliver(out, _with_kept(total, a, axes) if keepdims and axes else total)


def _identity(f: Function, kind: DType) -> Value:
    if _has((add, bitwise_or, bitwise_xor, logical_or, logical_xor, hypot, gcd), f):
        return prim.cast(0, kind)
    if _has((multiply, logical_and, bitwise_and), f):
        return prim.cast(-1 if f is bitwise_and else 1, kind)
    return prim.cast(-inf, kind) if f is logaddexp or f is logaddexp2 else None


def _as_operands(f: Function, a: Array, dtype: DType, out: Array) -> Array:
    """The array in the dtype that the operation accumulates in."""
    if f is add or f is multiply:
        return _astype(a, _total_type(a, dtype, out))
    if _has((logical_and, logical_or, logical_xor), f):
        kind = prim.bool_ if dtype is None else _dtype(dtype)
    elif dtype is not None:
        kind = _dtype(dtype)
    else:
        kind = core.promote(a, out) if is_a(out, "array") else a.dtype
    gives = _result_type_of(_operation(f), 2, kind)
    if gives is not kind and (dtype is not None or gives is prim.bool_):
        errors.type_error("this ufunc cannot accumulate in {0}", kind)
    return _astype(a, gives)


def _ufunc_accumulate(
    f: Function, /, array: Value, axis: int = 0, dtype: DType = None, out: Array = None
) -> Array:
    op, out = _operation(_for_output(f, out)), _only(out)
    a = _as_operands(f, asarray(array), dtype, out)
    axis = _one_axis(axis, a)
    if f is add or f is multiply:
        return (cumsum if f is add else cumprod)(a, axis, a.dtype, out)
    if _has((minimum, logical_and, maximum, logical_or), f) and not is_complex(a):
        scan = prim.scan_min if f is minimum or f is logical_and else prim.scan_max
        return _deliver(out, core.laid_out_like(scan(a, axis), a))
    rows = core.copy(moveaxis(a, axis, 0))
    for i in range(1, len(rows)):
        rows[i] = op(rows[i - 1], rows[i])
    return _deliver(out, core.laid_out_like(moveaxis(rows, 0, axis), a))


def _one_axis(axis: Axes, a: Array) -> int:
    if a.ndim == 0:
        errors.type_error("this method does not take an array of rank 0")
    axes = _reduced_axes(axis, a.ndim)
    _require(core.length(axes) == 1, "this method takes one axis")
    return axes[0]


def _ufunc_reduceat(
    f: Function, /, array: Value, indices: Value, axis: int = 0, dtype: DType = None, out: Array = None
) -> Array:
    f, out = _for_output(f, out), _only(out)
    a, starts = _as_operands(f, asarray(array), dtype, out), _positions_of(indices)
    _require(starts.ndim == 1, "the indices must be a vector")
    axis = _one_axis(axis, a)
    rows = moveaxis(a, axis, 0)
    result = zeros((len(starts), *rows.shape[1:]), a.dtype)
    # Each run starts from its first element. A sum is faster from its identity.
    initial = ... if f is add or f is multiply else None
    for i in range(len(starts)):
        start, stop = int(starts[i]), int(starts[i + 1]) if i + 1 < len(starts) else len(rows)
        prim.check((start >= 0) & (start < len(rows)), "IndexError", "index {0} is out of bounds", start)
        result[i] = _ufunc_reduce(f, rows[start : prim.maximum(stop, start + 1)], 0, a.dtype, initial=initial)
    return _deliver(out, core.laid_out_like(moveaxis(result, 0, axis), _model_without(a, (axis,), 1)))


def _ufunc_at(f: Function, a: Array, indices: Value, b: Value = None, /) -> None:
    at = core.position((add, subtract, multiply, minimum, maximum), f)
    if at is None:
        core.unsupported("at() of a ufunc other than add, subtract, multiply, minimum and maximum")
    if at > 2 and is_a(a, "array") and is_complex(a):
        core.unsupported("at() of minimum and maximum on complex numbers")
    _require(b is not None, "at() needs a second operand for this ufunc")
    scatter = ("scatter_add", "scatter_add", "scatter_multiply", "scatter_min", "scatter_max")[at]
    _require_array(a)
    _at(
        scatter,
        a,
        indices,
        negative(_astype(asarray(b), core.promote(a, asarray(b)))) if f is subtract else b,
    )

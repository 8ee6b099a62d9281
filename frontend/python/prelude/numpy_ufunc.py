"""Ufunc objects: the keywords that they all take, and their methods."""

from . import Array, Axes, DType, Function, Value, core, is_a, meta, objects, prim, python
from .numpy import (
    _astype,
    _axis,
    _copies,
    _deliver,
    _distinct_axes,
    _fresh,
    _has,
    _operand,
    _require,
    _store,
    _without,
    asarray,
    inf,
)
from .numpy_create import ones, zeros
from .numpy_elementwise import (
    _truth,
    _zero,
    add,
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    fmax,
    fmin,
    gcd,
    hypot,
    logical_and,
    logical_or,
    logical_xor,
    maximum,
    minimum,
    multiply,
    negative,
    subtract,
)
from .numpy_floats import logaddexp, logaddexp2
from .numpy_index import _at
from .numpy_order import _as_asked, _as_reduced, _model_without
from .numpy_reduce import _with_kept, all, any, cumprod, cumsum, max, min, prod, sum
from .numpy_shape import _merged_last, moveaxis
from .numpy_types import _cast, _is_complex, bool_, dtype, result_type


def _unary(op: Function) -> Function:
    return core.make("method", _unary_ufunc, op)


def _binary(op: Function) -> Function:
    return core.make("method", _binary_ufunc, op)


def _unary_ufunc(
    op: Function,
    x: Value,
    /,
    out: Array = None,
    *,
    where: Value = True,
    dtype: DType = None,
    casting: str = "same_kind",
    order: str = "K",
) -> Array:
    if dtype is None and out is None and where is True and order == "K":
        return op(_operand(x))
    return _output(op(_input(x, dtype, casting)), out, where, casting, order, (x,))


def _binary_ufunc(
    op: Function,
    x1: Value,
    x2: Value,
    /,
    out: Array = None,
    *,
    where: Value = True,
    dtype: DType = None,
    casting: str = "same_kind",
    order: str = "K",
) -> Array:
    if dtype is None and out is None and where is True and order == "K":
        return op(_operand(x1), _operand(x2))
    result = op(_input(x1, dtype, casting), _input(x2, dtype, casting))
    return _output(result, out, where, casting, order, (x1, x2))


def _input(x: Value, kind: DType, casting: str) -> Array:
    """The dtype is that of the result, so a test's says nothing about its operands."""
    return _operand(x) if kind is None or dtype(kind) is bool_ else _cast(_operand(x), kind, casting)


def _output(
    result: Value, out: Value, mask: Value, casting: str, order: Value = "K", operands: Value = ()
) -> Value:
    if is_a(result, "tuple"):
        return meta.map(
            lambda x, to: _output(x, to, mask, casting, order, operands),
            result,
            (None, None) if out is None else out,
        )
    out = out[0] if is_a(out, "tuple") else out
    if out is None:
        result = result if mask is True else prim.select(_mask(mask), result, _zero(result))
        return result if order == "K" else _as_asked(result, order, (*operands, mask))
    if mask is True:
        return _store(out, result, casting)
    return _store(out, prim.select(_mask(mask), _cast(result, core.dtype(out), casting), out))


def _mask(where: Value) -> Array:
    return _cast(where, bool_, "safe") if is_a(where, "array") else _truth(_operand(where))


def copyto(dst: Array, src: Value, casting: str = "same_kind", where: Value = True) -> None:
    _output(_cast(_operand(src), core.dtype(dst), casting), dst, where, casting)


def _operation(f: Function) -> Function:
    if not objects.made_by(f, _binary_ufunc):
        python.value_error("only a ufunc of two operands has this method")
    return prim.tuple_getitem(f, 1)


def _ufunc_outer(f: Function, A: Value, B: Value, /, **keywords: Value) -> Array:
    a, b = asarray(A), asarray(B)
    return _binary_ufunc(_operation(f), prim.reshape(a, *a.shape, *_copies(1, b.ndim)), b, **keywords)


def _ufunc_reduce(
    f: Function,
    array: Value,
    axis: Axes = 0,
    dtype: DType = None,
    out: Array = None,
    keepdims: bool = False,
    initial: Value = None,
    where: Value = True,
) -> Array:
    a, op = asarray(array), _operation(f)
    if f is add or f is multiply:
        return (sum if f is add else prod)(a, axis, dtype, out, keepdims, initial, where)
    if f is minimum or f is maximum:
        return (min if f is minimum else max)(_astype(a, dtype), axis, out, keepdims, initial, where)
    if (f is logical_and or f is logical_or) and initial is None:
        return (all if f is logical_and else any)(a, axis, out, keepdims, where=where)
    if where is not True:
        core.unsupported("the argument 'where' of this reduce()")
    at = core.position(
        (bitwise_and, logaddexp, logaddexp2, bitwise_or, bitwise_xor, logical_xor, hypot, gcd), f
    )
    if initial is None and at is not None:
        initial = -1 if at == 0 else -inf if at <= 2 else 0
    axes = _distinct_axes(axis, a.ndim)
    ordered = core.length(axes) < 2 or at is not None or f is fmin or f is fmax
    _require(ordered, "this ufunc can reduce only one axis at a time")
    rows = _as_operands(op, moveaxis(_merged_last(_astype(a, dtype), axes), -1, 0))
    if initial is None:
        _require(len(rows) > 0, "there are no elements to reduce, and the ufunc has no identity")
    total = _fresh(
        rows[0] if initial is None else prim.broadcast(prim.cast(initial, rows.dtype), *rows.shape[1:])
    )
    for i in range(1 if initial is None else 0, len(rows)):
        total = op(total, rows[i])
    total = _as_reduced(total, a, axes)
    return _deliver(out, _with_kept(total, a, axes) if keepdims else total)


def _as_operands(op: Function, a: Array) -> Array:
    """The array in the dtype that repeating the operation settles on."""
    one = prim.cast(1, a.dtype)
    return _astype(a, core.dtype(op(one, one)))


def _ufunc_accumulate(
    f: Function, array: Value, axis: int = 0, dtype: DType = None, out: Array = None
) -> Array:
    a, op = _astype(asarray(array), dtype), _operation(f)
    axis = _axis(axis, a.ndim)
    if f is add or f is multiply:
        return (cumsum if f is add else cumprod)(a, axis, dtype, out)
    a = _as_operands(op, a)
    if _has((minimum, logical_and, maximum, logical_or), f) and not _is_complex(a):
        scan = prim.scan_min if f is minimum or f is logical_and else prim.scan_max
        return _deliver(out, core.laid_out_like(scan(a, axis), a))
    rows = core.copy(moveaxis(a, axis, 0))
    for i in range(1, len(rows)):
        rows[i] = op(rows[i - 1], rows[i])
    return _deliver(out, core.laid_out_like(moveaxis(rows, 0, axis), a))


def _ufunc_reduceat(
    f: Function, array: Value, indices: Value, axis: int = 0, dtype: DType = None, out: Array = None
) -> Array:
    rows, starts = moveaxis(array, axis, 0), asarray(indices)
    result = zeros(
        (len(starts), *rows.shape[1:]), core.dtype(_ufunc_reduce(f, ones(1, rows.dtype), 0, dtype))
    )
    for i in range(len(starts)):
        start, stop = int(starts[i]), int(starts[i + 1]) if i + 1 < len(starts) else len(rows)
        prim.check((start >= 0) & (start < len(rows)), "IndexError", "index {0} is out of bounds", start)
        result[i] = _ufunc_reduce(f, rows[start : prim.maximum(stop, start + 1)], 0, dtype)
    model = _model_without(asarray(array), (_axis(axis, rows.ndim),), 1)
    return _deliver(out, core.laid_out_like(moveaxis(result, 0, axis), model))


def _ufunc_at(f: Function, a: Array, indices: Value, b: Value = None, /) -> None:
    at = core.position((add, subtract, multiply, minimum, maximum), f)
    if at is None:
        core.unsupported("at() of a ufunc other than add, subtract, multiply, minimum and maximum")
    _require(b is not None, "at() needs a second operand for this ufunc")
    scatter = ("scatter_add", "scatter_add", "scatter_multiply", "scatter_min", "scatter_max")[at]
    _at(
        scatter,
        a,
        indices,
        negative(_astype(_operand(b), result_type(a, _operand(b)))) if f is subtract else b,
    )


def seterr(all: Value = None, **settings: Value) -> None:
    """Nothing warns of floating-point errors, so the settings matter only where they ask for more."""
    if _without((all, *settings.values()), (None, "ignore", "warn")):
        core.unsupported("acting on floating-point errors")


class errstate:
    def __init__(self, **settings: Value) -> None:
        seterr(**settings)

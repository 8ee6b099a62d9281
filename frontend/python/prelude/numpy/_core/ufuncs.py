"""Ufunc objects: the keywords that they all take, and their methods."""

from . import Array, Axes, DType, Function, Value, core, is_a, meta, objects, prim, python
from .numpy import (
    _astype,
    _copies,
    _deliver,
    _fresh,
    _has,
    _operand,
    _option,
    _require,
    _require_array,
    _store,
    _without,
    asarray,
    inf,
)
from .numpy_create import zeros
from .numpy_elementwise import (
    _absolute,
    _bitwise_count,
    _power,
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
from .numpy_floats import _floating, _ldexp, logaddexp, logaddexp2
from .numpy_index import _assign_where, _at, _positions_of
from .numpy_order import _as_asked, _as_reduced, _model_without, _order_named
from .numpy_reduce import (
    _first_value,
    _reduced_axes,
    _total_type,
    _with_kept,
    any,
    cumprod,
    cumsum,
    max,
    min,
    prod,
    sum,
)
from .numpy_shape import _merged_last, _without_leading_axes, moveaxis
from .numpy_types import _cast, _dtype, _is_complex


def _unary(op: Function) -> Function:
    return core.make("method", _unary_ufunc, op)


def _binary(op: Function) -> Function:
    return core.make("method", _binary_ufunc, op)


def _unary_ufunc(
    op: Function, x: Value, /, out: Array = None, *more: Array, where: Value = True, **options: Value
) -> Array:
    if out is None and where is True and not more and not options:
        return op(_operand(x))
    return _call_ufunc(op, (x,), _outputs_by_position(op, 1, out, *more) if more else out, where, **options)


def _binary_ufunc(
    op: Function,
    x1: Value,
    x2: Value,
    /,
    out: Array = None,
    *more: Array,
    where: Value = True,
    **options: Value,
) -> Array:
    if out is None and where is True and not more and not options:
        return op(_operand(x1), _operand(x2))
    return _call_ufunc(
        op, (x1, x2), _outputs_by_position(op, 2, out, *more) if more else out, where, **options
    )


def _outputs_by_position(op: Function, operand_count: int, *outs: Array) -> Value:
    result = op(*_copies(prim.cast(1, prim.int8), operand_count))
    if not is_a(result, "tuple") or core.length(outs) > core.length(result):
        python.type_error("this ufunc got more outputs than it has results")
    return outs


def _call_ufunc(
    op: Function,
    operands: Value,
    out: Value,
    /,
    where: Value = True,
    *,
    casting: str = "same_kind",
    order: Value = "K",
    dtype: DType = None,
    subok: bool = True,
    signature: Value = None,
) -> Value:
    _check_options(casting, subok, signature)
    inputs = meta.map(_operand, operands)
    if dtype is not None:
        inputs = _inputs_for(op, inputs, _dtype(dtype), casting)
    if where is not True:
        where = _mask(where)
        inputs = meta.map(lambda x: _harmless(x, where) if is_a(x, "array") or op is _power else x, inputs)
    result = op(*inputs)
    if casting == "no" or casting == "equiv":
        _require_exact_loop(op, inputs, result[0] if is_a(result, "tuple") else result, casting)
    return _output(result, out, where, casting, order, operands)


def _check_options(casting: str, subok: Value = True, signature: Value = None) -> None:
    _option("casting", casting, "no, equiv, safe, same_kind, unsafe")
    if not is_a(subok, "bool"):
        python.type_error("subok must be a bool, not {0}", subok)
    if signature is not None:
        core.unsupported("choosing the loop of a ufunc by its signature")


def _harmless(x: Array, mask: Array) -> Array:
    """With 1 where the mask is false, so that what is left out neither raises nor spoils a derivative."""
    if is_a(x, "array", "scalar") or not core.shape(mask):
        return prim.select(mask, x, prim.cast(1, core.promote(x)))
    return prim.select(any(mask), x, prim.cast(1, core.promote(x)))


def _result_type_of(op: Function, count: int, kind: DType) -> DType:
    result = op(*_copies(prim.cast(1, kind), count))
    return core.dtype(result[0] if is_a(result, "tuple") else result)


def _inputs_for(op: Function, inputs: Value, kind: DType, casting: str) -> Value:
    """The operands of the loop whose result has this dtype."""
    count = core.length(inputs)
    if op is _ldexp:
        inputs = (_floating(inputs[0]), inputs[1])
        gives = core.dtype(inputs[0])
    elif _result_type_of(op, count, prim.int8) is prim.bool_:
        gives = prim.bool_
    elif op is _bitwise_count or (op is _absolute and _is_complex(inputs[0]) and not _is_complex(kind)):
        inputs = inputs if op is _bitwise_count else (_cast(inputs[0], core.promote(kind, 1j), casting),)
        gives = _result_type_of(op, count, core.dtype(inputs[0]))
    else:
        inputs, gives = meta.map(lambda x: _cast(x, kind, casting), inputs), _result_type_of(op, count, kind)
    if gives is not kind:
        python.type_error("this ufunc cannot give a result of dtype {0}", kind)
    return inputs


def _require_exact_loop(op: Function, inputs: Value, result: Array, casting: str) -> None:
    """Under the rules 'no' and 'equiv', there must be a loop for the operands as they are."""
    kind = core.dtype(core.promote(*inputs, result))
    if op is _ldexp:
        inputs, kind = inputs[:1], core.dtype(result)
    for x in inputs:
        _cast(x, kind, casting)


def _output(
    result: Value, out: Value, mask: Value, casting: str, order: Value = "K", operands: Value = ()
) -> Value:
    count = core.length(result) if is_a(result, "tuple") else 1
    if is_a(out, "tuple"):
        _require(core.length(out) == count, "out must have one item for each result")
    elif count > 1 and out is not None and out is not ...:
        core.unsupported("one array for `out`, where there are two results")
    if is_a(result, "tuple"):
        outs = out if is_a(out, "tuple") else (out, out)
        return meta.map(lambda x, to: _output(x, to, mask, casting, order, operands), result, outs)
    out, order = out[0] if is_a(out, "tuple") else out, _order_named(order, "K")
    if out is None or out is ...:
        result = result if mask is True else prim.select(_mask(mask), result, _zero(result))
        result = result if order == "K" else _as_asked(result, order, (*operands, mask))
        return result if out is None else asarray(result)
    if mask is True:
        return _store(out, result, casting)
    _require_array(out)
    return _assign_where(out, _cast(result, core.dtype(out), casting), _mask(mask))


def copyto(dst: Array, src: Value, casting: str = "same_kind", where: Value = True) -> None:
    _require_array(dst)
    _check_options(casting)
    value = _cast(_operand(src), core.dtype(dst), casting)
    _output(_without_leading_axes(value, dst.ndim), dst, where, casting)


def _mask(where: Value) -> Array:
    return _cast(where, prim.bool_, "safe") if is_a(where, "array") else _truth(_operand(where))


def _operation(f: Function) -> Function:
    _require(objects.made_by(f, _binary_ufunc), "only a ufunc of two operands has this method")
    return prim.tuple_getitem(f, 1)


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
    total = _fresh(_astype(_astype(total, out.dtype), a.dtype) if is_a(out, "array") else total)
    for i in range(1 if start is None else 0, len(rows)):
        if where is True:
            total = op(total, rows[i])
        else:
            total = prim.select(where[i], op(total, _harmless(rows[i], where[i])), total)
    total = _as_reduced(total, a, axes)
    return _deliver(out, _with_kept(total, a, axes) if keepdims and axes else total)


def _only(out: Value) -> Array:
    """`out` may be given in a tuple."""
    if not is_a(out, "tuple"):
        return out
    _require(core.length(out) == 1, "out must have one item for each result")
    return out[0]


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
        python.type_error("this ufunc cannot accumulate in {0}", kind)
    return _astype(a, gives)


def _ufunc_accumulate(
    f: Function, /, array: Value, axis: int = 0, dtype: DType = None, out: Array = None
) -> Array:
    op, out = _operation(f), _only(out)
    a = _as_operands(f, asarray(array), dtype, out)
    axis = _one_axis(axis, a)
    if f is add or f is multiply:
        return (cumsum if f is add else cumprod)(a, axis, a.dtype, out)
    if _has((minimum, logical_and, maximum, logical_or), f) and not _is_complex(a):
        scan = prim.scan_min if f is minimum or f is logical_and else prim.scan_max
        return _deliver(out, core.laid_out_like(scan(a, axis), a))
    rows = core.copy(moveaxis(a, axis, 0))
    for i in range(1, len(rows)):
        rows[i] = op(rows[i - 1], rows[i])
    return _deliver(out, core.laid_out_like(moveaxis(rows, 0, axis), a))


def _one_axis(axis: Axes, a: Array) -> int:
    if a.ndim == 0:
        python.type_error("this method does not take an array of rank 0")
    axes = _reduced_axes(axis, a.ndim)
    _require(core.length(axes) == 1, "this method takes one axis")
    return axes[0]


def _ufunc_reduceat(
    f: Function, /, array: Value, indices: Value, axis: int = 0, dtype: DType = None, out: Array = None
) -> Array:
    out = _only(out)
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
    if at > 2 and is_a(a, "array") and _is_complex(a):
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


def seterr(
    all: Value = None, divide: Value = None, over: Value = None, under: Value = None, invalid: Value = None
) -> Value:
    """Nothing warns of floating-point errors, so the settings matter only where they ask for more."""
    acting = _without((all, divide, over, under, invalid), (None, "ignore", "warn", "print"))
    prim.check(not _without(acting, ("raise", "call", "log")), "ValueError", "invalid error mode")
    if acting:
        core.unsupported("acting on floating-point errors")
    return core.opaque("the settings that np.seterr returns; use `with np.errstate(...)` instead", 0)


class errstate:
    def __init__(
        self,
        *,
        call: Value = None,
        all: Value = None,
        divide: Value = None,
        over: Value = None,
        under: Value = None,
        invalid: Value = None,
    ) -> None:
        seterr(all, divide, over, under, invalid)

    def __call__(self, func: Function) -> Function:
        return func

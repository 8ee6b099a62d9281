"""Ufunc objects, and the keywords that they all take."""

from ... import Array, DType, Function, Value, core, meta, prim, ufunc
from ...core import is_a
from ...language import errors
from ...language.numerics import is_complex, is_integer
from .arguments import _check_options, _require, _require_array
from .convert import _operand, _store, asarray
from .index import _assign_where, flatnonzero
from .loops import _absolute, _bitwise_count, _floating, _ldexp, _power, _truth, _zero
from .order import _as_asked, _order_named
from .shape import _permuted, _without_leading_axes
from .tuples import _copies, _count, _filtered, _without
from .types import _cast, _cast_operand, _dtype, _Private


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
        errors.type_error("this ufunc got more outputs than it has results")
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
    if casting == "equiv" and _filtered(lambda x: is_a(x, "int", "float", "complex"), inputs):
        core.unsupported("casting='equiv' with an operand that is a Python number")
    if dtype is not None:
        inputs = _inputs_for(op, inputs, _dtype(dtype), casting)
    if where is not True:
        where = _mask(where)
        inputs = meta.map(lambda x: _harmless(x, where) if is_a(x, "array") or op is _power else x, inputs)
    if op is _power:
        _store_leading_powers(out[0] if is_a(out, "tuple") and out else out, inputs[0], inputs[1], where)
    result = op(*inputs)
    if casting == "no" or casting == "equiv":
        _require_exact_loop(op, inputs, result[0] if is_a(result, "tuple") else result, casting)
    return _output(result, out, where, casting, order, operands)


def _store_leading_powers(out: Value, base: Value, exponent: Value, mask: Value = True) -> None:
    """NumPy has stored the integer powers before the first negative exponent when it raises for that one."""
    if not is_a(out, "array") or not is_a(exponent, "array") or core.dtype_kind(exponent) != "i":
        return
    if not is_integer(out) or core.dtype(core.promote(base, exponent)) is not out.dtype:
        return  # NumPy then stores a whole buffer, most of which it has not set.
    if prim.reduce_min(exponent, *_count(exponent.ndim)) < 0 and out.size > 0:
        # NumPy works on a copy of `out` if it finds an overlap, which only the addresses can tell.
        is_apart: Function = lambda x: x is out or not core.may_reach(x, out)
        errors.refuse_unless(
            is_apart(base) and is_apart(exponent), "a negative integer power of a view of `out`"
        )
        in_turn: Function = lambda x: _permuted(prim.broadcast(x, *out.shape), core.order(out))
        target, first = _permuted(out, core.order(out)), flatnonzero(in_turn(exponent < 0))[0]
        powers = in_turn(ufunc.power(base, ufunc.maximum(exponent, 0)))
        _assign_where(
            target, powers, (prim.reshape(prim.iota(out.size), *target.shape) < first) & in_turn(mask)
        )


def _harmless(x: Array, mask: Array) -> Array:
    """With 1 where the mask is false, so that what is left out neither raises nor spoils a derivative."""
    if is_a(x, "array", "scalar") or not core.shape(mask):
        return prim.select(mask, x, prim.cast(1, core.promote(x)))
    return prim.select(mask.any(), x, prim.cast(1, core.promote(x)))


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
    elif op is _bitwise_count or (op is _absolute and is_complex(inputs[0]) and not is_complex(kind)):
        inputs = (
            inputs if op is _bitwise_count else (_cast_operand(inputs[0], core.promote(kind, 1j), casting),)
        )
        gives = _result_type_of(op, count, core.dtype(inputs[0]))
    else:
        gives = _result_type_of(op, count, kind)
        inputs = meta.map(lambda x: _cast_operand(x, kind, casting), inputs) if gives is kind else inputs
    if gives is not kind:
        errors.type_error("this ufunc cannot give a result of dtype {0}", kind)
    return inputs


def _require_exact_loop(op: Function, inputs: Value, result: Array, casting: str) -> None:
    """Under the rules 'no' and 'equiv', there must be a loop for the operands as they are."""
    kind = core.dtype(core.promote(*inputs, result))
    if op is _ldexp:
        inputs, kind = inputs[:1], core.dtype(result)
    for x in inputs:
        _cast_operand(x, kind, casting)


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
    return _assign_where(out, _cast_operand(result, core.dtype(out), casting), _mask(mask))


def copyto(dst: Array, src: Value, casting: str = "same_kind", where: Value = True) -> None:
    _require_array(dst)
    _check_options(casting)
    value = _cast(_operand(src), core.dtype(dst), casting)
    _output(_without_leading_axes(value, dst.ndim), dst, where, casting)


def _mask(where: Value) -> Array:
    return _cast(where, prim.bool_, "safe") if is_a(where, "array") else _truth(_operand(where))


def seterr(
    all: Value = None, divide: Value = None, over: Value = None, under: Value = None, invalid: Value = None
) -> Value:
    """Nothing warns of floating-point errors, so the settings matter only where they ask for more."""
    acting = _without((all, divide, over, under, invalid), (None, "ignore", "warn", "print"))
    prim.check(not _without(acting, ("raise", "call", "log")), "ValueError", "invalid error mode")
    if acting:
        core.unsupported("acting on floating-point errors")
    return core.stub("the settings that np.seterr returns; use `with np.errstate(...)` instead", 0)


class errstate(_Private):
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

"""Reductions and running totals."""

from . import Array, Axes, DType, Function, Number, Value, core, is_a, meta, prim, python, ufunc
from .numpy import (
    _astype,
    _axes,
    _axis,
    _copies,
    _count,
    _deliver,
    _fresh,
    _has,
    _operand,
    _picked,
    _replaced,
    _require,
    _same_shape,
    _same_sizes,
    asarray,
    inf,
    nan,
    ndim,
    size,
)
from .numpy_create import _element, full_like
from .numpy_einsum import _aligned
from .numpy_elementwise import _truth, equal, subtract, where
from .numpy_join import _with_axis, concatenate
from .numpy_order import _as_reduced, _row_major
from .numpy_shape import atleast_1d
from .numpy_types import (
    _dtype_or,
    _inexact,
    _is_complex,
    _is_half,
    _is_inexact,
    double,
    dtype,
    intp,
    single,
    uintp,
)
from .numpy_ufunc import _mask


def _reduce(op: Function, a: Array, axis: Axes, keepdims: bool) -> Array:
    axes = _axes(axis, core.length(core.shape(a)))
    result = _as_reduced(op(a, *axes), a, axes)
    return _with_kept(result, a, axes) if keepdims and axes else result


def _with_kept(result: Array, a: Array, axes: Value) -> Array:
    """The result of reducing these axes of an array, with a size of 1 in place of each."""
    sizes = core.shape(a)
    return prim.reshape(
        result, *meta.map(lambda k: 1 if _has(axes, k) else sizes[k], _count(core.length(sizes)))
    )


def _masked(a: Array, mask: Value, neutral: Value) -> Array:
    if mask is True:
        return a
    return prim.select(prim.broadcast(_mask(mask), *core.shape(a)), a, prim.cast(neutral, core.dtype(a)))


def _total_type(a: Array, kind: DType, out: Array) -> DType:
    if kind is not None:
        return dtype(kind)
    if is_a(out, "array"):
        return core.promote(core.dtype(a), out)
    return core.dtype(a) if _is_inexact(a) else uintp if core.dtype_kind(a) == "u" else intp


def _accumulating(op: Function, combine: Function, neutral: int) -> Function:
    def reduction(
        a: Value,
        axis: Axes = None,
        dtype: DType = None,
        out: Array = None,
        keepdims: bool = False,
        initial: Value = None,
        where: Value = True,
    ) -> Array:
        a = _operand(a)
        kind = _total_type(a, dtype, out)
        result = _reduce(op, _masked(meta.convert(a, kind), where, neutral), axis, keepdims)
        result = result if initial is None else combine(result, meta.convert(initial, kind))
        return result if out is None else _deliver(out, result)

    return reduction


def _selecting(op: Function, combine: Function, worst: float) -> Function:
    def of_complex(a: Array, *axes: int) -> Array:
        """By the real parts, and then by the imaginary parts of those that tie."""
        key = where(a != a, nan, prim.real(a))
        ties = (key == _reduce(op, key, axes, True)) | (key != key)
        return prim.make_complex(op(key, *axes), op(where(ties, prim.imag(a), worst), *axes))

    def reduction(
        a: Value,
        axis: Axes = None,
        out: Array = None,
        keepdims: bool = False,
        initial: Value = None,
        where: Value = True,
    ) -> Array:
        a = _operand(a)
        if initial is None:
            _require(where is True, "a mask needs an initial value, since there may be no elements")
            _require(size(a, axis) > 0, "there are no elements to take the extreme of")
        result = _reduce(of_complex if _is_complex(a) else op, _masked(a, where, initial), axis, keepdims)
        result = result if initial is None else combine(result, _element(initial, core.dtype(a)))
        return result if out is None else _deliver(out, result)

    return reduction


def _testing(op: Function, neutral: bool) -> Function:
    def reduction(
        a: Value, axis: Axes = None, out: Array = None, keepdims: bool = False, *, where: Value = True
    ) -> Array:
        return _deliver(out, _reduce(op, _masked(_truth(_operand(a)), where, neutral), axis, keepdims))

    return reduction


def _locating(extreme: Function) -> Function:
    def reduction(a: Value, axis: Axes = None, out: Array = None, *, keepdims: bool = False) -> Array:
        a = asarray(a)
        count = size(a, axis)
        spread = a.shape if axis is None else (count, *_copies(1, a.ndim - 1 - _axis(axis, a.ndim)))
        wins = (a == extreme(a, axis, keepdims=True)) | (a != a)
        positions = prim.select(wins, prim.reshape(prim.iota(count), *spread), count)
        return _deliver(out, _reduce(prim.reduce_min, _row_major(positions), axis, keepdims))

    return reduction


def _running(op: Function) -> Function:
    def scan(a: Value, axis: Axes = None, dtype: DType = None, out: Array = None) -> Array:
        a, axis = _with_axis(atleast_1d(a), axis)
        return _deliver(out, core.laid_out_like(op(meta.convert(a, _total_type(a, dtype, out)), axis), a))

    return scan


def _cumulative(scan: Function, neutral: int) -> Function:
    def cumulative(
        x: Value,
        /,
        *,
        axis: Axes = None,
        dtype: DType = None,
        out: Array = None,
        include_initial: bool = False,
    ) -> Array:
        _require(axis is not None or ndim(x) <= 1, "an array of rank {0} needs an axis", ndim(x))
        totals, axis = _with_axis(scan(x, axis, dtype), axis)
        if include_initial:
            totals = concatenate(
                (full_like(totals, neutral, shape=_replaced(totals.shape, axis, 1)), totals), axis
            )
        return _deliver(out, totals)

    return cumulative


sum = _accumulating(prim.reduce_sum, ufunc.add, 0)
prod = _accumulating(prim.reduce_prod, ufunc.multiply, 1)
min = _selecting(prim.reduce_min, ufunc.minimum, inf)
max = _selecting(prim.reduce_max, ufunc.maximum, -inf)
amin = min
amax = max
all = _testing(prim.reduce_min, True)
any = _testing(prim.reduce_max, False)
argmin = _locating(min)
argmax = _locating(max)
cumsum = _running(prim.scan_sum)
cumprod = _running(prim.scan_prod)
cumulative_sum = _cumulative(cumsum, 0)
cumulative_prod = _cumulative(cumprod, 1)


def count_nonzero(a: Value, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return sum(_truth(_operand(a)), axis, keepdims=keepdims)


def ptp(a: Value, axis: Axes = None, out: Array = None, keepdims: bool = False) -> Array:
    return subtract(max(a, axis, None, keepdims), min(a, axis, None, keepdims), out)


def _terms(a: Array, axis: Axes, keepdims: bool, mask: Value) -> Value:
    """How many elements each result is made of."""
    return (
        size(a, axis)
        if mask is True
        else sum(prim.broadcast(_mask(mask), *core.shape(a)), axis, keepdims=keepdims)
    )


def _averaged(terms: Array, count: Value, axis: Axes, kind: DType, keepdims: bool, mask: Value) -> Array:
    """The sum of halves, and their count, may be beyond their own range."""
    kind = _dtype_or(kind, terms if _is_inexact(terms) else double)
    terms = meta.convert(terms, single if _is_half(kind) else kind)
    return meta.convert(_reduce(prim.reduce_sum, _masked(terms, mask, 0), axis, keepdims) / count, kind)


def mean(
    a: Value,
    axis: Axes = None,
    dtype: DType = None,
    out: Array = None,
    keepdims: bool = False,
    *,
    where: Value = True,
) -> Array:
    a = _operand(a)
    return _deliver(out, _averaged(a, _terms(a, axis, keepdims, where), axis, dtype, keepdims, where))


def _squared_size(x: Array) -> Array:
    return _squared_size(prim.real(x)) + _squared_size(prim.imag(x)) if _is_complex(x) else x * x


def var(
    a: Value,
    axis: Axes = None,
    dtype: DType = None,
    out: Array = None,
    ddof: Number = 0,
    keepdims: bool = False,
    *,
    where: Value = True,
    mean: Value = None,
    correction: Number = None,
) -> Array:
    a = _operand(a)
    centre = _averaged(a, _terms(a, axis, True, where), axis, dtype, True, where) if mean is None else mean
    freedom = _terms(a, axis, keepdims, where) - (ddof if correction is None else correction)
    freedom = prim.maximum(freedom, prim.cast(0, core.promote(freedom)))
    return _deliver(out, _averaged(_squared_size(a - centre), freedom, axis, dtype, keepdims, where))


def std(
    a: Value,
    axis: Axes = None,
    dtype: DType = None,
    out: Array = None,
    ddof: Number = 0,
    keepdims: bool = False,
    **keywords: Value,
) -> Array:
    variance = var(a, axis, dtype, None, ddof, keepdims, **keywords)
    return _deliver(out, meta.convert(ufunc.sqrt(variance), core.dtype(variance)))


def average(
    a: Value, axis: Axes = None, weights: Value = None, returned: bool = False, *, keepdims: bool = False
) -> Value:
    a = asarray(a)
    if weights is None:
        result = mean(a, axis, keepdims=keepdims)
        return (result, _fresh(full_like(result, size(a, axis)))) if returned else result
    w = asarray(weights)
    if w.ndim < a.ndim:
        if axis is None:
            python.type_error("weights of another shape than the array need an axis")
        axes = _axes(axis, a.ndim)
        _require(
            _same_sizes(w.shape, _picked(a.shape, axes)), "the weights do not have the sizes of the axes"
        )
        w = _aligned(w, axes, _count(a.ndim))
    else:
        _require(_same_shape(w, a), "weights of shape {0} do not fit an array of shape {1}", w.shape, a.shape)
    w = _astype(w, core.promote(_inexact(a), w))
    scale = sum(w, axis, keepdims=keepdims)
    prim.check(all(scale != 0), "ZeroDivisionError", "the weights add up to zero")
    result = sum(a * w, axis, keepdims=keepdims) / scale
    return (result, _fresh(full_like(result, scale))) if returned else result


def _nan_as(value: Number, function: Function) -> Function:
    def without_nan(a: Value, *args: Value, **keywords: Value) -> Array:
        a = _operand(a)
        return function(_masked(a, a == a, value) if _is_inexact(a) else a, *args, **keywords)

    return without_nan


def _nan_masked(function: Function) -> Function:
    def without_nan(a: Value, *args: Value, where: Value = True, **keywords: Value) -> Array:
        a = _operand(a)
        return function(a, *args, where=(a == a) & _mask(where) if _is_inexact(a) else where, **keywords)

    return without_nan


def _nan_selecting(extreme: Function, worst: float) -> Function:
    def reduction(
        a: Value,
        axis: Axes = None,
        out: Array = None,
        keepdims: bool = False,
        initial: Value = None,
        where: Value = True,
    ) -> Array:
        a = _operand(a)
        result = _nan_as(worst, extreme)(a, axis, None, keepdims, initial, where)
        if _is_inexact(a) and initial is None:
            result = _masked(result, any(a == a, axis, None, keepdims), nan)
        return _deliver(out, result)

    return reduction


def _nan_locating(locate: Function, worst: float) -> Function:
    def reduction(a: Value, axis: Axes = None, out: Array = None, *, keepdims: bool = False) -> Array:
        _require(all(any(equal(a, a), axis)), "a slice has no element that is not NaN")
        return _nan_as(worst, locate)(a, axis, out, keepdims=keepdims)

    return reduction


def nanvar(
    a: Value,
    axis: Axes = None,
    dtype: DType = None,
    out: Array = None,
    ddof: Number = 0,
    keepdims: bool = False,
    *,
    where: Value = True,
) -> Array:
    a = _operand(a)
    result = _nan_masked(var)(a, axis, dtype, None, ddof, keepdims, where=where)
    if _is_inexact(a):
        result = _masked(result, _terms(a, axis, keepdims, (a == a) & _mask(where)) > ddof, nan)
    return _deliver(out, result)


def nanstd(
    a: Value,
    axis: Axes = None,
    dtype: DType = None,
    out: Array = None,
    ddof: Number = 0,
    keepdims: bool = False,
    *,
    where: Value = True,
) -> Array:
    return _deliver(out, ufunc.sqrt(nanvar(a, axis, dtype, None, ddof, keepdims, where=where)))


nansum = _nan_as(0, sum)
nanprod = _nan_as(1, prod)
nancumsum = _nan_as(0, cumsum)
nancumprod = _nan_as(1, cumprod)
nanmean = _nan_masked(mean)
nanmin = _nan_selecting(min, inf)
nanmax = _nan_selecting(max, -inf)
nanargmin = _nan_locating(argmin, inf)
nanargmax = _nan_locating(argmax, -inf)

"""Reductions and running totals."""

from ... import Array, Axes, DType, Function, Number, Value, core, meta, prim, ufunc
from ...core import is_a
from ...language import derivatives, errors
from ...language.numerics import fresh, is_complex, is_half, is_inexact, is_integer
from .arguments import _axes, _axis, _distinct_axes, _integer, _only, _reduced_axes, _require, _same_shape
from .arguments import _same_sizes
from .convert import _as_stored, _astype, _deliver, _operand, asarray, inf, nan, ndim, size
from .create import _positions, full_like
from .elementwise import equal, isclose, isnan, subtract, trunc, where
from .index import _deliver_through_copy
from .join import _with_axis, concatenate
from .loops import _truth
from .order import _as_reduced, _row_major
from .shape import _aligned, atleast_1d
from .tuples import _copies, _count, _has, _picked, _replaced, _without
from .types import _dtype, _dtype_or, _inexact, can_cast
from .ufuncs import _mask


def _reduce(op: Function, a: Array, axis: Axes, keepdims: bool) -> Array:
    axes = _reduced_axes(axis, core.length(core.shape(a)))
    if keepdims is None:
        errors.type_error("keepdims must be a bool, not None")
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
        return _dtype(kind)
    if is_a(out, "array"):
        return core.promote(core.dtype(a), out)
    return core.dtype(a) if is_inexact(a) else prim.uint64 if core.dtype_kind(a) == "u" else prim.int64


def _sum_from(initial: Value, a: Array, *axes: int) -> Array:
    total = prim.reduce_sum(a, *axes)
    return total if initial is None else ufunc.add(total, initial)


def _product_from(initial: Value, a: Array, *axes: int) -> Array:
    """Rounds as NumPy does, which starts from `initial` and takes the factors in their order in memory."""
    if not is_inexact(a) or not axes or (initial is None and len(axes) == 1):
        total = prim.reduce_prod(a, *axes)
        return total if initial is None else ufunc.multiply(total, initial)
    kept = _without(_count(a.ndim), axes)
    sizes = _picked(a.shape, kept)
    moved = prim.transpose(a, *kept, *_without(core.order(a), kept))
    factors = prim.reshape(moved, *sizes, size(a, axes))
    if initial is not None:
        factors = concatenate((prim.broadcast(initial, *sizes, 1), factors), -1)
    return prim.reduce_prod(factors, len(kept))


def _first_value(initial: Value, kind: DType, out: Array) -> Number:
    """NumPy puts the first value of a reduction in `out`, and reads it back from there."""
    _require(ndim(initial) == 0, "the initial value must be a number")
    first = _as_stored(initial, kind)
    return _astype(_astype(first, out.dtype), kind) if is_a(out, "array") else first


def _with_first_stored(a: Array, axes: Value, out: Array) -> Array:
    """The same, where the first elements along these axes are the first values."""
    if not _is_narrower(out, a):
        return a
    is_first = True
    for axis in axes:
        is_first = is_first & (_positions(a.shape[axis], a.ndim - 1 - axis) == 0)
    return where(is_first, _astype(_astype(a, out.dtype), a.dtype), a)


def _without_identity(a: Array, axes: Value, out: Array, mask: Value) -> Array:
    """The operand of a reduction that starts from its first elements."""
    _require(mask is True, "a mask needs an initial value, since there may be no elements")
    _require(size(a, axes) > 0, "there are no elements to reduce, and no initial value")
    return _with_first_stored(a, axes, out)


def _is_narrower(out: Array, a: Array) -> bool:
    return is_a(out, "array") and not is_inexact(out) and not can_cast(core.dtype(a), out.dtype)


def _require_one_pass(a: Array, axes: Value, out: Array) -> None:
    """NumPy also goes through `out` whenever it has filled a buffer, which matters if values change there."""
    is_one_pass = (size(a) <= 8192) & (len(axes) < 2 or len(axes) == ndim(a))
    message = "a reduction of this size into an `out` that cannot hold the elements"
    errors.refuse_unless(is_one_pass or all(_astype(a, out.dtype) == a), message)


def _accumulating(op: Function, neutral: int) -> Function:
    def reduction(
        a: Value,
        axis: Axes = None,
        dtype: DType = None,
        out: Array = None,
        keepdims: bool = False,
        initial: Value = ...,
        where: Value = True,
    ) -> Array:
        a, out = fresh(a) if is_a(a, "number") else _operand(a), _only(out)
        kind = _total_type(a, dtype, out)
        first = None if initial is None or initial is ... else _first_value(initial, kind, out)
        terms = _masked(meta.convert(a, kind), where, neutral)
        if initial is None:
            terms = _without_identity(terms, _reduced_axes(axis, ndim(a)), out, where)
        if out is not None and is_inexact(terms) and _is_narrower(out, terms):
            _require_one_pass(terms, _reduced_axes(axis, ndim(a)), out)
        result = _reduce(lambda x, *axes: op(first, x, *axes), terms, axis, keepdims)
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
        a, out = _operand(a), _only(out)
        a = _astype(a, core.promote(core.dtype(a), out)) if is_a(out, "array") else a
        axis = _reduced_axes(axis, ndim(a))
        if out is not None and _is_narrower(out, a):
            _require_one_pass(trunc(a) if is_integer(out) and not is_complex(a) else a, axis, out)
        if initial is None:
            a = _without_identity(a, axis, out, where)
        else:
            initial = _first_value(initial, core.dtype(a), out)
        result = _reduce(of_complex if is_complex(a) else op, _masked(a, where, initial), axis, keepdims)
        result = result if initial is None else combine(initial, result)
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
        axis = None if axis is None or not _reduced_axes(_integer(axis), a.ndim) else axis
        count = size(a, axis)
        spread = a.shape if axis is None else (count, *_copies(1, a.ndim - 1 - _axis(axis, a.ndim)))
        extremes = extreme(a, axis, keepdims=True)
        positions = meta.find_extremes(a, extremes, prim.reshape(prim.iota(count), *spread), count)
        return _deliver_through_copy(out, _reduce(prim.reduce_min, _row_major(positions), axis, keepdims))

    return reduction


def _running(op: Function) -> Function:
    def scan(a: Value, axis: Axes = None, dtype: DType = None, out: Array = None) -> Array:
        a, axis = _with_axis(atleast_1d(a), axis if axis is None else _integer(axis))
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


sum = _accumulating(_sum_from, 0)
prod = _accumulating(_product_from, 1)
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
    return subtract(max(a, axis, out, keepdims), min(a, axis, None, keepdims), out)


def _terms(a: Array, axis: Axes, keepdims: bool, mask: Value) -> Value:
    """How many elements each result is made of."""
    return (
        size(a, axis)
        if mask is True
        else sum(prim.broadcast(_mask(mask), *core.shape(a)), axis, keepdims=keepdims)
    )


def _quotient(total: Array, count: Value, out: Array) -> Array:
    """In the dtype of the total. A count may be beyond the range of a half."""
    kind = core.dtype(total)
    return _deliver(
        out, meta.convert((_astype(total, prim.float32) if is_half(kind) else total) / count, kind)
    )


def _mean_type(a: Array, dtype: DType) -> DType:
    return dtype if dtype is not None or is_inexact(a) else prim.float64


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
    is_widened = dtype is None and is_half(a)
    total = sum(a, axis, prim.float32 if is_widened else _mean_type(a, dtype), out, keepdims, where=where)
    result = _quotient(total, _terms(a, axis, keepdims, where), out)
    return _astype(result, core.dtype(a)) if is_widened and out is None else result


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
    a, ddof = fresh(a) if is_a(a, "number") else _operand(a), _ddof(ddof, correction)
    dtype = _mean_type(a, dtype)
    if mean is None:
        mean = _quotient(sum(a, axis, dtype, keepdims=True, where=where), _terms(a, axis, True, where), None)
    freedom = _terms(a, axis, keepdims, where) - ddof
    total = sum(_squared_size(subtract(a, mean)), axis, dtype, out, keepdims, where=where)
    return _quotient(total, prim.maximum(freedom, prim.cast(0, core.promote(freedom))), out)


def _ddof(ddof: Number, correction: Number) -> Number:
    if correction is None:
        return ddof
    _require(ddof == 0, "give `ddof` or `correction`, not both")
    return correction


def _root_of(variance: Function) -> Function:
    def deviation(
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
        square = variance(a, axis, dtype, out, ddof, keepdims, where=where, mean=mean, correction=correction)
        root = derivatives.as_norm(ufunc.sqrt(square))
        if is_a(square, "array") and not is_inexact(square):
            errors.ufunc_type_error("cannot store a result of dtype {0} in {1}", core.dtype(root), square)
        return _deliver(out, meta.convert(root, core.dtype(square)))

    return deviation


std = _root_of(var)


def _squared_size(x: Array) -> Array:
    return _squared_size(prim.real(x)) + _squared_size(prim.imag(x)) if is_complex(x) else x * x


def average(
    a: Value, axis: Axes = None, weights: Value = None, returned: bool = False, *, keepdims: bool = False
) -> Value:
    a = asarray(a)
    axis = None if axis is None else _distinct_axes(axis, a.ndim)
    if weights is None:
        result = mean(a, axis, keepdims=keepdims)
        return (result, fresh(full_like(result, size(a, axis)))) if returned else result
    w = asarray(weights)
    if w.ndim != a.ndim:
        if axis is None:
            errors.type_error("weights of another shape than the array need an axis")
        axes = _axes(axis, a.ndim)
        _require(
            _same_sizes(w.shape, _picked(a.shape, axes)), "the weights do not have the sizes of the axes"
        )
        w = _aligned(w, axes, _count(a.ndim))
    else:
        exception = "TypeError" if axis is None else "ValueError"
        message = "weights of shape {0} do not fit an array of shape {1}"
        prim.check(_same_shape(w, a), exception, message, w.shape, a.shape)
    w = _astype(w, core.promote(_inexact(a), w))
    scale = sum(w, axis, keepdims=keepdims)
    prim.check(all(scale != 0), "ZeroDivisionError", "the weights add up to zero")
    result = sum(a * w, axis, keepdims=keepdims) / scale
    return (result, fresh(full_like(result, scale))) if returned else result


def _nan_as(value: Number, a: Value) -> Array:
    a = _operand(a)
    return _masked(a, a == a, value) if is_inexact(a) else a


def _nan_accumulating(reduce: Function, neutral: int) -> Function:
    def reduction(
        a: Value,
        axis: Axes = None,
        dtype: DType = None,
        out: Array = None,
        keepdims: bool = False,
        initial: Value = ...,
        where: Value = True,
    ) -> Array:
        return reduce(_nan_as(neutral, a), axis, dtype, out, keepdims, initial, where)

    return reduction


def _nan_running(running: Function, neutral: int) -> Function:
    def scan(a: Value, axis: Axes = None, dtype: DType = None, out: Array = None) -> Array:
        return running(_nan_as(neutral, a), axis, dtype, out)

    return scan


def _numbers_of(a: Array, mask: Value, dtype: DType, out: Array) -> Array:
    """Where an array of floats has elements that count, for a result that may be NaN."""
    if not is_inexact(_dtype_or(dtype, a)) or (is_a(out, "array") and not is_inexact(out)):
        errors.type_error("the dtype of the result must be inexact, as that of the array is")
    return (a == a) & _mask(mask)


def nanmean(
    a: Value,
    axis: Axes = None,
    dtype: DType = None,
    out: Array = None,
    keepdims: bool = False,
    *,
    where: Value = True,
) -> Array:
    a = _operand(a)
    if not is_inexact(a):
        return mean(a, axis, dtype, out, keepdims, where=where)
    where = _numbers_of(a, where, dtype, out)
    return _quotient(sum(a, axis, dtype, out, keepdims, where=where), _terms(a, axis, keepdims, where), out)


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
        if not is_inexact(a):
            return extreme(a, axis, out, keepdims, initial, where)
        if out is not None and _is_narrower(_only(out), a):
            errors.refuse_unless(all(a == a), "skipping NaN for an `out` that cannot hold it")
            return extreme(a, axis, out, keepdims, initial, where)
        start = None if initial is None else _nan_as(worst, _first_value(initial, core.dtype(a), None))
        result = extreme(_nan_as(worst, a), axis, None, keepdims, start, where)
        has_number = any(a == a, axis, None, keepdims, where=where)
        return _deliver(out, _masked(result, has_number | (initial is not None and initial == initial), nan))

    return reduction


def _nan_locating(locate: Function, worst: float) -> Function:
    def reduction(a: Value, axis: Axes = None, out: Array = None, *, keepdims: bool = False) -> Array:
        _require(all(any(equal(a, a), axis)), "a slice has no element that is not NaN")
        return locate(_nan_as(worst, a), axis, out, keepdims=keepdims)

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
    mean: Value = None,
    correction: Number = None,
) -> Array:
    a, ddof = fresh(a) if is_a(a, "number") else _operand(a), _ddof(ddof, correction)
    if not is_inexact(a):
        return var(a, axis, dtype, out, ddof, keepdims, where=where, mean=mean)
    where = _numbers_of(a, where, dtype, out)
    mean = nanmean(a, axis, dtype, keepdims=True, where=where) if mean is None else mean
    squares = _squared_size(_astype(subtract(_masked(a, where, 0), mean), a.dtype))
    freedom = _terms(a, axis, keepdims, where) - ddof
    result = _quotient(sum(squares, axis, dtype, out, keepdims, where=where), freedom, None)
    return _deliver(out, _masked(result, freedom > 0, nan))


nanstd = _root_of(nanvar)
nansum = _nan_accumulating(sum, 0)
nanprod = _nan_accumulating(prod, 1)
nancumsum = _nan_running(cumsum, 0)
nancumprod = _nan_running(cumprod, 1)

nanmin = _nan_selecting(min, inf)
nanmax = _nan_selecting(max, -inf)
nanargmin = _nan_locating(argmin, inf)
nanargmax = _nan_locating(argmax, -inf)


def allclose(a: Value, b: Value, rtol: Value = 1e-05, atol: Value = 1e-08, equal_nan: bool = False) -> bool:
    return bool(all(isclose(a, b, rtol, atol, equal_nan)))


def array_equal(a1: Value, a2: Value, equal_nan: bool = False) -> bool:
    a, b = asarray(a1), asarray(a2)
    if not _same_shape(a, b):
        return False
    b = prim.reshape(core.copy(b), *a.shape)
    return bool(all((a == b) | (isnan(a) & isnan(b) & equal_nan)))

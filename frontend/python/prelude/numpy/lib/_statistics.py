"""Quantiles, histograms and covariance."""

from . import Array, Axes, DType, Function, Value, core, derivatives, is_a, meta, prim, python
from .numpy import (
    _astype,
    _copies,
    _deliver,
    _distinct_axes,
    _fresh,
    _has,
    _operand,
    _option,
    _product,
    _require,
    _same_shape,
    _same_sizes,
    _size,
    _surely,
    asarray,
    nan,
    ndim,
    shape,
)
from .numpy_create import full, linspace, zeros
from .numpy_elementwise import (
    _real_only,
    _zero,
    ceil,
    clip,
    floor,
    isfinite,
    maximum,
    minimum,
    real,
    rint,
    sqrt,
)
from .numpy_grids import _crossed
from .numpy_index import ravel_multi_index
from .numpy_join import _as_columns, concatenate, stack
from .numpy_matrices import diagonal
from .numpy_order import _as_reduced
from .numpy_products import _conjugated
from .numpy_reduce import _masked, _with_kept, all, any, average, cumsum, max, mean, min, sum
from .numpy_shape import _along, _at_least, _flat, _merged_last, atleast_2d, moveaxis
from .numpy_signal import diff
from .numpy_sort import _places_in_sorted, sort
from .numpy_types import _cast, _dtype, _dtype_or, _inexact, _is_complex, _is_inexact, result_type


def _ranked(a: Array, axes: Value, skips_nan: bool) -> Value:
    """Sorted rows, and for each the number of its elements that count, which is 0 if NaN spoils it."""
    rows = sort(_merged_last(a, axes), -1)
    n = rows.shape[-1]
    if not _is_inexact(a):
        return rows, full((*rows.shape[:-1], 1), n)
    numbers = sum(rows == rows, -1, keepdims=True)
    return rows, numbers if skips_nan else numbers * (numbers == n)


def _at_ranks(rows: Array, ranks: Array, counts: Array) -> Array:
    """An element of each row for each of its ranks, or NaN where none counts."""
    ranks = maximum(minimum(_astype(ranks, prim.int64), counts - 1), 0)
    picked = prim.gather(rows, ranks, rows.ndim - 1, rows.ndim - 1)
    return _masked(picked, counts > 0, nan) if _is_inexact(rows) else picked


def _median(skips_nan: bool) -> Function:
    def median(
        a: Value, axis: Axes = None, out: Array = None, overwrite_input: bool = False, keepdims: bool = False
    ) -> Array:
        a = _inexact(asarray(a))
        axes = _distinct_axes(axis, a.ndim)
        rows, counts = _ranked(a, axes, skips_nan)
        if rows.shape[-1] == 0:
            result = mean(rows, -1)
        else:
            low, high = _at_ranks(rows, (counts - 1) // 2, counts), _at_ranks(rows, counts // 2, counts)
            result = _fresh(prim.select(counts % 2 == 1, low + 0, mean(stack((low, high)), 0))[..., 0])
        result = _as_reduced(result, a, axes) if len(axes) == 1 else result
        return _deliver(out, _with_kept(result, a, axes) if keepdims else result)

    return median


def _rank_of(q: Array, n: Array, method: str) -> Array:
    """Where a quantile lies among n sorted elements. The names are those of Hyndman and Fan's definitions."""
    continuous = "interpolated_inverted_cdf, hazen, weibull, median_unbiased, normal_unbiased"
    rounded = (
        "linear, midpoint, lower, higher, nearest, inverted_cdf, averaged_inverted_cdf, closest_observation"
    )
    at = _option("method", method, core.text("{0}, {1}", continuous, rounded))
    if at < 5:
        alpha, beta = ((0, 1), (0.5, 0.5), (0, 0), (1 / 3, 1 / 3), (3 / 8, 3 / 8))[at]
        return n * q + (alpha + q * (1 - alpha - beta)) - 1
    if at < 10:
        return (_fresh, lambda x: (floor(x) + ceil(x)) / 2, floor, ceil, rint)[at - 5]((n - 1) * q)
    return (ceil, lambda x: (ceil(x) + floor(x) + 1) / 2, rint)[at - 10](n * q) - 1


def _quantile(whole: Value, skips_nan: bool) -> Function:
    def quantile(
        a: Value,
        q: Value,
        axis: Axes = None,
        out: Array = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
        *,
        weights: Value = None,
    ) -> Array:
        if weights is not None:
            core.unsupported("a quantile with weights")
        _require(ndim(q) <= 2, "the quantiles must have rank 2 or less")
        a, q = _real_only(asarray(a)), _operand(q) if whole is None else _operand(q) / whole
        _require(all((q >= 0) & (q <= 1)), "quantiles must lie between 0 and {0}", whole or 1)
        axes = _distinct_axes(axis, a.ndim)
        rows, counts = _ranked(a, axes, skips_nan)
        if skips_nan:
            python.refuse_unless(a.size > 0, "a quantile of an empty array, which NumPy gives another shape")
        prim.check(rows.shape[-1] > 0, "IndexError", "there are no elements to take a quantile of")
        ranks = _rank_of(_flat(q), counts, method)
        result = _at_ranks(rows, floor(ranks), counts)
        picks = _has(("lower", "higher", "nearest", "inverted_cdf", "closest_observation"), method)
        if not picks and _is_inexact(ranks):
            low, high = result, _at_ranks(rows, floor(ranks) + 1, counts)
            part = _astype(ranks - floor(ranks), result_type(a, q, 1.0))
            result = prim.select(part < 0.5, low + (high - low) * part, high - (high - low) * (1 - part))
        sizes = _with_kept(counts, a, axes).shape if keepdims else rows.shape[:-1]
        # The quantiles of a row lie side by side only where NumPy goes row by row, to leave out NaN.
        result = moveaxis(core.copy(result), -1, 0) if skips_nan else core.copy(moveaxis(result, -1, 0))
        casting = "unsafe" if picks or skips_nan else "same_kind"
        result = _fresh(prim.reshape(result, *shape(q), *sizes))
        return _deliver(
            out, core.in_byte_order_of(result, a if picks or not _is_inexact(ranks) else None), casting
        )

    return quantile


median = _median(False)
nanmedian = _median(True)
quantile = _quantile(None, False)
nanquantile = _quantile(None, True)
percentile = _quantile(100, False)
nanpercentile = _quantile(100, True)


def _tally(bins: Array, weights: Value, length: int) -> Array:
    weights = (
        prim.cast(1, prim.int64) if weights is None else _astype(weights, core.promote(weights, prim.float64))
    )
    return prim.scatter_add(zeros(length, weights.dtype), weights, bins, 0, 0)


def _weights(weights: Value, a: Array) -> Value:
    if weights is None:
        return None
    _require(_same_shape(asarray(weights), a), "weights of shape {0} do not fit {1}", shape(weights), a.shape)
    return prim.reshape(_flat(weights), a.size)


def _real_weights(weights: Value, a: Array) -> Value:
    return None if weights is None else _real_only(_weights(weights, a))


def bincount(x: Value, /, weights: Value = None, minlength: int = 0) -> Array:
    bins = _cast(asarray(x), prim.int64, "same_kind") if is_a(x, "array") else asarray(x, prim.int64)
    _require(bins.ndim == 1, "bincount() takes an array of rank 1, not {0}", bins.ndim)
    _require((min(bins, initial=0) >= 0) & (minlength >= 0), "bincount() takes no negative numbers")
    length = prim.maximum(_size(max(bins, initial=-1) + 1), _size(minlength))
    return _tally(bins, _real_weights(weights, bins), length)


def histogram_bin_edges(a: Value, bins: Value = 10, range: Value = None, weights: Value = None) -> Array:
    _weights(weights, asarray(a))
    if is_a(bins, "str"):
        core.unsupported("choosing the bins of a histogram by '{0}'", bins)
    if ndim(bins) > 0:
        edges = asarray(bins)
        _require(
            edges.ndim == 1 and ~any(edges[:-1] > edges[1:]), "the edges of the bins must be a rising vector"
        )
        return edges
    if _is_complex(asarray(a)):
        core.unsupported("a histogram of complex numbers")
    a, bins = _inexact(_flat(a)), _size(bins)
    _require(bins > 0, "the number of bins must be positive")
    if range is not None:
        low, high = range
    else:
        low = prim.select(len(a) > 0, prim.reduce_min(a, 0), _zero(a))
        high = prim.select(len(a) > 0, prim.reduce_max(a, 0), _zero(a) + 1)
    _require(
        (low <= high) & isfinite(low) & isfinite(high),
        "the range {0} to {1} is not finite and rising",
        low,
        high,
    )
    margin = 0.5 * bool(low == high)
    edges = linspace(low - margin, high + margin, bins + 1, dtype=result_type(low, high, a))
    _require(
        all(_along(edges, 0, 0, bins) < _along(edges, 0, 1, bins)),
        "the range is too narrow for {0} bins",
        bins,
    )
    return edges


def _bins_of(a: Array, edges: Array, even: bool) -> Array:
    """The bin of each element. The last bin includes its end, and one more takes all that is outside."""
    n = prim.maximum(len(edges) - 1, 0)
    first, last = edges[0], edges[-1]
    inside = (a >= first) & (a <= last)
    if not even:
        return prim.select(inside, maximum(minimum(_places_in_sorted(edges, asarray(a), True), n) - 1, 0), n)
    # The quotient may be rounded across an edge, and the edge decides.
    guess = minimum(_astype(_masked((a - first) / (last - first) * n, inside, 0), prim.int64), n - 1)
    bins = guess - (a < prim.gather(edges, guess, 0, 0)) + (a >= prim.gather(edges, guess + 1, 0, 0))
    return prim.select(inside, minimum(bins, n - 1), n)


def histogram(
    a: Value, bins: Value = 10, range: Value = None, density: Value = None, weights: Value = None
) -> Value:
    a = asarray(a)
    edges, weights = histogram_bin_edges(a, bins, range), _weights(weights, a)
    n = prim.maximum(len(edges) - 1, 0)
    counts = _along(_tally(_bins_of(_flat(a), edges, ndim(bins) == 0), weights, n + 1), 0, 0, n)
    counts = prim.cast(counts, prim.int64 if weights is None else weights.dtype)
    if weights is not None and ndim(bins) == 0:
        counts = core.in_byte_order_of(counts, weights)
    elif weights is not None and _is_inexact(weights):
        # Between given edges NumPy subtracts running totals, so one that is not finite spoils all later bins.
        below = sum(weights, where=_flat(a) < edges[0])
        totals = cumsum(concatenate((below[None], counts)))
        counts = _masked(counts, isfinite(_along(totals, 0, 0, n)), nan)
    return counts / _astype(diff(edges), prim.float64) / sum(counts) if density else counts, edges


def histogramdd(
    sample: Value, bins: Value = 10, range: Value = None, density: Value = None, weights: Value = None
) -> Value:
    columns = tuple(_as_columns(sample).T if is_a(sample, "array") else atleast_2d(sample))
    bins = _copies(bins, len(columns)) if is_a(bins, "number") else tuple(bins)
    _require(len(bins) == len(columns), "there must be bins for each of the {0} coordinates", len(columns))
    edges = meta.map(
        histogram_bin_edges, columns, bins, _copies(None, len(bins)) if range is None else tuple(range)
    )
    sizes = meta.map(len, edges)
    cells = ravel_multi_index(
        meta.map(lambda x, e, b: _bins_of(x, e, is_a(b, "number")), columns, edges, bins), sizes
    )
    counts = prim.reshape(_tally(cells, _real_weights(weights, cells), _product(sizes)), *sizes)
    counts = prim.cast(counts, prim.float64)[_copies(slice(-1), len(sizes))]
    return counts / _product(_crossed(meta.map(diff, edges), True)) / sum(
        counts
    ) if density else counts, list(edges)


def histogram2d(
    x: Value, y: Value, bins: Value = 10, range: Value = None, density: Value = None, weights: Value = None
) -> Value:
    bins = bins if is_a(bins, "number") or _surely(len(bins) == 2) else (bins, bins)
    counts, (rows, columns) = histogramdd((x, y), bins, range, density, weights)
    return counts, rows, columns


def _variables(m: Value, rowvar: bool) -> Array:
    a = asarray(m)
    _require(a.ndim <= 2, "the observations must have rank 1 or 2, not {0}", a.ndim)
    return a.T if a.ndim == 2 and not rowvar else _at_least(a, 2)


def _per_observation(weights: Value, rows: Array) -> Array:
    w = asarray(weights, prim.float64)
    prim.check(
        _same_sizes(w.shape, rows.shape[1:]), "RuntimeError", "there must be a weight for each observation"
    )
    return prim.reshape(w, rows.shape[1])


def cov(
    m: Value,
    y: Value = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: Value = None,
    fweights: Value = None,
    aweights: Value = None,
    *,
    dtype: DType = None,
) -> Array:
    _require(ddof is None or ddof == int(ddof), "ddof must be a whole number")
    if not _is_inexact(_dtype_or(dtype, float)):
        python.type_error("a covariance cannot be computed in {0}", _dtype(dtype))
    rows = _variables(m, rowvar)
    if y is not None:
        if not rowvar and ndim(y) == 2 and not _surely(len(y) != 1):
            python.refuse_unless(len(y) != 1, "one row for y, where the variables are columns")
        rows = concatenate((rows, _variables(y, rowvar)))
    rows, ddof = (
        _astype(rows, _dtype_or(dtype, core.promote(rows, prim.float64))),
        int(bias == 0) if ddof is None else ddof,
    )
    if fweights is None and aweights is None:
        centred = weighted = rows - mean(rows, 1, keepdims=True)
        freedom = rows.shape[1] - ddof
    else:
        f, a = meta.map(lambda w: 1.0 if w is None else _per_observation(w, rows), (fweights, aweights))
        prim.check(all(f == rint(f)), "TypeError", "frequencies must be whole numbers")
        _require(~any(f < 0) & ~any(a < 0), "weights cannot be negative")
        centred = rows - _astype(average(rows, 1, f * a, keepdims=True), rows.dtype)
        weighted, freedom = centred * (f * a), sum(f * a) - ddof * sum(f * a * a) / sum(f * a)
    result = centred @ _conjugated(weighted).T
    result = _astype(result * (1 / maximum(freedom, 0.0)).item(), result.dtype)
    if _surely(len(rows) == 1):
        return prim.reshape(result)
    python.refuse_unless(
        len(rows) > 1,
        "the covariance of {0} variables, unless that count is a constant",
        len(rows),
    )
    return result


def corrcoef(x: Value, y: Value = None, rowvar: bool = True, *, dtype: DType = None) -> Array:
    c = cov(x, y, rowvar, dtype=dtype)
    if c.ndim == 0:
        return c / c
    spread = sqrt(real(diagonal(c)))
    c = c / spread[:, None] / spread
    clipped = (
        prim.make_complex(clip(c.real, -1, 1), clip(c.imag, -1, 1)) if _is_complex(c) else clip(c, -1, 1)
    )
    return derivatives.like(clipped, lambda: c)  # Only rounding is clipped.

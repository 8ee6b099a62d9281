"""Histograms and covariance."""

from ... import Array, DType, Value, core, meta, prim
from ...core import is_a
from ...language import derivatives, errors
from ...language.numerics import is_complex, is_inexact, surely
from .._core.arguments import _require, _same_shape, _same_sizes, _size
from .._core.convert import _astype, _at_least, asarray, nan, ndim, shape
from .._core.create import zeros
from .._core.elementwise import clip, isfinite, maximum, minimum, real, rint, sqrt
from .._core.index import ravel_multi_index
from .._core.join import _as_columns, concatenate
from .._core.loops import _real_only, _zero
from .._core.products import _conjugated
from .._core.reduce import _masked, all, any, average, cumsum, max, mean, min, sum
from .._core.shape import _along, _flat, atleast_2d
from .._core.sort import _places_in_sorted
from .._core.tuples import _copies, _product
from .._core.types import _cast, _dtype, _dtype_or, _inexact, result_type
from ._grids import _crossed, linspace
from ._matrices import diagonal
from ._signal import diff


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
    if is_complex(asarray(a)):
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
    elif weights is not None and is_inexact(weights):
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
    bins = bins if is_a(bins, "number") or surely(len(bins) == 2) else (bins, bins)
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
    if not is_inexact(_dtype_or(dtype, float)):
        errors.type_error("a covariance cannot be computed in {0}", _dtype(dtype))
    rows = _variables(m, rowvar)
    if y is not None:
        if not rowvar and ndim(y) == 2 and not surely(len(y) != 1):
            errors.refuse_unless(len(y) != 1, "one row for y, where the variables are columns")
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
    if surely(len(rows) == 1):
        return prim.reshape(result)
    errors.refuse_unless(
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
    clipped = prim.make_complex(clip(c.real, -1, 1), clip(c.imag, -1, 1)) if is_complex(c) else clip(c, -1, 1)
    return derivatives.like(clipped, lambda: c)  # Only rounding is clipped.

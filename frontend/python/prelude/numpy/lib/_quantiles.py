"""Medians and quantiles."""

from ... import Array, Axes, Function, Value, core, prim
from ...language import errors
from ...language.numerics import fresh, is_inexact
from .._core.arguments import _distinct_axes, _option, _require
from .._core.convert import _astype, _deliver, _operand, asarray, nan, ndim, shape
from .._core.create import full
from .._core.elementwise import ceil, floor, maximum, minimum, rint
from .._core.join import stack
from .._core.loops import _real_only
from .._core.order import _as_reduced
from .._core.reduce import _masked, _with_kept, all, mean, sum
from .._core.shape import _flat, _merged_last, moveaxis
from .._core.sort import sort
from .._core.tuples import _has
from .._core.types import _inexact, result_type


def _ranked(a: Array, axes: Value, skips_nan: bool) -> Value:
    """Sorted rows, and for each the number of its elements that count, which is 0 if NaN spoils it."""
    rows = sort(_merged_last(a, axes), -1)
    n = rows.shape[-1]
    if not is_inexact(a):
        return rows, full((*rows.shape[:-1], 1), n)
    numbers = sum(rows == rows, -1, keepdims=True)
    return rows, numbers if skips_nan else numbers * (numbers == n)


def _at_ranks(rows: Array, ranks: Array, counts: Array) -> Array:
    """An element of each row for each of its ranks, or NaN where none counts."""
    ranks = maximum(minimum(_astype(ranks, prim.int64), counts - 1), 0)
    picked = prim.gather(rows, ranks, rows.ndim - 1, rows.ndim - 1)
    return _masked(picked, counts > 0, nan) if is_inexact(rows) else picked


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
            result = fresh(prim.select(counts % 2 == 1, low + 0, mean(stack((low, high)), 0))[..., 0])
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
        return (fresh, lambda x: (floor(x) + ceil(x)) / 2, floor, ceil, rint)[at - 5]((n - 1) * q)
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
            errors.refuse_unless(a.size > 0, "a quantile of an empty array, which NumPy gives another shape")
        prim.check(rows.shape[-1] > 0, "IndexError", "there are no elements to take a quantile of")
        ranks = _rank_of(_flat(q), counts, method)
        result = _at_ranks(rows, floor(ranks), counts)
        picks = _has(("lower", "higher", "nearest", "inverted_cdf", "closest_observation"), method)
        if not picks and is_inexact(ranks):
            low, high = result, _at_ranks(rows, floor(ranks) + 1, counts)
            part = _astype(ranks - floor(ranks), result_type(a, q, 1.0))
            result = prim.select(part < 0.5, low + (high - low) * part, high - (high - low) * (1 - part))
        sizes = _with_kept(counts, a, axes).shape if keepdims else rows.shape[:-1]
        # The quantiles of a row lie side by side only where NumPy goes row by row, to leave out NaN.
        result = moveaxis(core.copy(result), -1, 0) if skips_nan else core.copy(moveaxis(result, -1, 0))
        casting = "unsafe" if picks or skips_nan else "same_kind"
        result = fresh(prim.reshape(result, *shape(q), *sizes))
        return _deliver(
            out, core.in_byte_order_of(result, a if picks or not is_inexact(ranks) else None), casting
        )

    return quantile


median = _median(False)
nanmedian = _median(True)
quantile = _quantile(None, False)
nanquantile = _quantile(None, True)
percentile = _quantile(100, False)
nanpercentile = _quantile(100, True)

"""Distinct elements, found by sorting."""

from ... import Array, Axes, Value, core, prim
from ...language.numerics import is_inexact, is_integer, surely
from ...stdlib import collections
from .._core.arguments import _require
from .._core.convert import _astype, asarray, shape
from .._core.create import ones, zeros_like
from .._core.elementwise import minimum
from .._core.index import nonzero
from .._core.join import append, concatenate
from .._core.reduce import any, cumsum
from .._core.shape import _along, _flat, _merged_last, moveaxis
from .._core.sort import _places_in_sorted, argsort, lexsort, sort
from .._core.tuples import _count, _has
from ._signal import _neighbours


def _run_starts(items: Array, equal_nan: bool) -> Array:
    """Whether each item of a sorted array differs from the one before."""
    n = prim.maximum(len(items) - 1, 0)
    before, after = _along(items, 0, 0, n), _along(items, 0, 1, n)
    differs = (before != after) & (before == before) if equal_nan else before != after
    starts = ones(len(items), prim.bool_)
    core.assign(_along(starts, 0, 1, n), any(differs, _count(items.ndim)[1:]))
    return starts


def unique(
    ar: Value,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Axes = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Value:
    items = _flat(ar) if axis is None else moveaxis(ar, axis, 0)
    if items.ndim == 1 and not (return_index or return_inverse):
        items = sort(items)
    else:
        if items.ndim == 1:
            order = argsort(items, kind="stable")
        else:
            keys = _merged_last(items, _count(items.ndim)[1:]).T[::-1]
            order = lexsort(keys) if len(keys) else prim.iota(len(items))
        items = core.in_byte_order_of(prim.gather(items, order, 0, 0), items)
    starts = _run_starts(items, equal_nan and items.ndim == 1)
    firsts = nonzero(starts)[0]
    distinct = core.in_byte_order_of(prim.gather(items, firsts, 0, 0), items)
    results: Value = (moveaxis(distinct, 0, axis or 0),)
    if return_index:
        results += (prim.gather(order, firsts, 0, 0),)
    if return_inverse:
        inverse = prim.scatter(zeros_like(order), cumsum(starts) - 1, order, 0, 0)
        results += (prim.reshape(inverse, *shape(ar)) if axis is None else inverse,)
    if return_counts:
        results += (_along(append(firsts, len(items)), 0, 1, len(firsts)) - firsts,)
    return results if len(results) > 1 else results[0]


_HOME = "numpy.lib._arraysetops_impl"
_UniqueAll = collections._like(_HOME, "UniqueAllResult", "values indices inverse_indices counts")
_UniqueCounts = collections._like(_HOME, "UniqueCountsResult", "values counts")
_UniqueInverse = collections._like(_HOME, "UniqueInverseResult", "values inverse_indices")


def unique_all(x: Value) -> Value:
    return _UniqueAll(*unique(x, True, True, True, equal_nan=False))


def unique_counts(x: Value) -> Value:
    return _UniqueCounts(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: Value) -> Value:
    return _UniqueInverse(*unique(x, return_inverse=True, equal_nan=False))


def unique_values(x: Value) -> Array:
    return unique(x, equal_nan=False)


def isin(
    element: Value,
    test_elements: Value,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: Value = None,
) -> Array:
    a, tests = asarray(element), _flat(test_elements)
    _require(_has((None, "sort", "table"), kind), "kind must be None, 'sort' or 'table', not {0}", kind)
    _require(kind != "table" or not (is_inexact(a) or is_inexact(tests)), "a table can hold only integers")
    if surely(len(tests) <= 16) or len(tests) == 0:
        return core.copy(asarray(any(a[..., None] == tests, -1) != invert))
    if is_integer(a) and is_integer(tests) and tests.dtype is not a.dtype:
        # Their common dtype may be a float, which would confuse neighbours.
        narrow = _astype(tests, a.dtype)
        return isin(a, narrow[narrow == tests], invert=invert)
    tests = sort(tests)
    nearest = prim.gather(tests, minimum(_places_in_sorted(tests, a, False), len(tests) - 1), 0, 0)
    return core.copy(asarray((nearest == a) != invert))


def union1d(ar1: Value, ar2: Value) -> Array:
    return unique(concatenate((ar1, ar2), None))


def intersect1d(ar1: Value, ar2: Value, assume_unique: bool = False, return_indices: bool = False) -> Value:
    """What is in both stands twice among the sorted elements."""
    a, b = (_flat(ar1), _flat(ar2)) if assume_unique else (unique(ar1), unique(ar2))
    both = concatenate((a, b))
    if not return_indices:
        before, after = _neighbours(sort(both), 0)
        return before[before == after]
    before, after = _neighbours(argsort(both, kind="stable"), 0)
    twice = both[before] == both[after]
    left, right = before[twice], after[twice] - len(a)
    if assume_unique:
        return both[left], left, right
    return both[left], unique(ar1, True)[1][left], unique(ar2, True)[1][right]


def setdiff1d(ar1: Value, ar2: Value, assume_unique: bool = False) -> Array:
    a = _flat(ar1) if assume_unique else unique(ar1)
    return a[isin(a, ar2, invert=True)]


def setxor1d(ar1: Value, ar2: Value, assume_unique: bool = False) -> Array:
    both = sort(concatenate((ar1, ar2) if assume_unique else (unique(ar1), unique(ar2)), None))
    starts = _run_starts(both, False)
    return both[starts & _along(append(starts, True), 0, 1, len(both))]

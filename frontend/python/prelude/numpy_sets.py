"""Distinct elements, found by sorting."""

from . import Array, Axes, Value, core, prim, typing
from .numpy import _count, _surely, asarray, shape
from .numpy_create import ones, zeros_like
from .numpy_elementwise import _promoted, minimum
from .numpy_index import nonzero
from .numpy_join import append, concatenate
from .numpy_reduce import any, cumsum
from .numpy_shape import _along, _flat, _merged_last, moveaxis
from .numpy_sort import argsort, lexsort, searchsorted, sort
from .numpy_types import bool_


def _run_starts(items: Array, equal_nan: bool) -> Array:
    """Whether each item of a sorted array differs from the one before."""
    n = prim.maximum(len(items) - 1, 0)
    before, after = _along(items, 0, 0, n), _along(items, 0, 1, n)
    differs = (before != after) & (before == before) if equal_nan else before != after
    starts = ones(len(items), bool_)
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
        order = (
            argsort(items, kind="stable")
            if items.ndim == 1
            else lexsort(_merged_last(items, _count(items.ndim)[1:]).T[::-1])
        )
        items = prim.gather(items, order, 0, 0)
    starts = _run_starts(items, equal_nan and items.ndim == 1)
    firsts = nonzero(starts)[0]
    results: Value = (moveaxis(prim.gather(items, firsts, 0, 0), 0, axis or 0),)
    if return_index:
        results += (prim.gather(order, firsts, 0, 0),)
    if return_inverse:
        inverse = prim.scatter(zeros_like(order), cumsum(starts) - 1, order, 0, 0)
        results += (prim.reshape(inverse, *shape(ar)) if axis is None else inverse,)
    if return_counts:
        results += (_along(append(firsts, len(items)), 0, 1, len(firsts)) - firsts,)
    return results if len(results) > 1 else results[0]


class _UniqueAll(typing.NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class _UniqueCounts(typing.NamedTuple):
    values: Array
    counts: Array


class _UniqueInverse(typing.NamedTuple):
    values: Array
    inverse_indices: Array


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
    if _surely(len(tests) <= 16) or len(tests) == 0:
        return core.copy(asarray(any(a[..., None] == tests, -1) != invert))
    tests = sort(tests)
    nearest = prim.gather(tests, minimum(searchsorted(tests, a), len(tests) - 1), 0, 0)
    return core.copy(asarray((nearest == a) != invert))


def union1d(ar1: Value, ar2: Value) -> Array:
    return unique(concatenate((ar1, ar2), None))


def intersect1d(ar1: Value, ar2: Value, assume_unique: bool = False) -> Array:
    a, b = _promoted(unique(ar1), _flat(ar2))
    return a[isin(a, b)]


def setdiff1d(ar1: Value, ar2: Value, assume_unique: bool = False) -> Array:
    a = _flat(ar1) if assume_unique else unique(ar1)
    return a[isin(a, ar2, invert=True)]


def setxor1d(ar1: Value, ar2: Value, assume_unique: bool = False) -> Array:
    return sort(concatenate((setdiff1d(ar1, ar2), setdiff1d(ar2, ar1))))

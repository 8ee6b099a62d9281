"""Sorting and searching. Every sort is stable, and a partition is a whole sort."""

from ... import Array, Axes, Function, Value, core, meta, prim
from ...core import is_a
from ...language import errors
from ...language.numerics import is_complex, is_integer
from .arguments import _axis, _integer, _reduced_axes, _static
from .convert import _astype, _operand, asarray
from .create import zeros
from .index import _coordinates, _integers, take
from .order import _copy_like, _row_major
from .shape import ravel, swapaxes


def _check_sort_options(kind: Value, order: Value, stable: Value) -> None:
    if not is_a(kind, "None", "str"):
        errors.type_error("the kind of a sort must be a string, not {0}", kind)
    # NumPy looks at the first letter alone.
    known = kind is None or (kind != "" and core.characters(kind)[0] in core.characters("qmhsQMHS"))
    prim.check(known, "ValueError", "there is no kind of sort named {0}", kind)
    prim.check(kind is None or stable is None, "ValueError", "give `kind` or `stable`, not both")
    prim.check(order is None, "ValueError", "an array without fields takes no order")


def _sort_along(function: Function, a: Array, axis: Axes) -> Array:
    """Applies a function of the last axis along any axis."""
    if axis is None:
        return function(ravel(a))
    if _axis(axis, a.ndim) == a.ndim - 1:
        return function(a)
    return swapaxes(function(swapaxes(a, axis, -1)), axis, -1)


def _permuted_rows(x: Array, order: Array) -> Array:
    return prim.gather(x, order, x.ndim - 1, x.ndim - 1)


def _sorting_order(x: Array) -> Array:
    if core.dtype_kind(x) != "c":
        return prim.argsort(x)
    # Complex numbers go by which of their parts are NaN, and then by their parts.
    re, im = prim.real(x), prim.imag(x)
    return _lexical_order((im, re, prim.cast(re != re, int) * 2 + (im != im)))


def _lexical_order(keys: Value) -> Array:
    """A stable sort by each key in turn, so that the last matters most."""
    order = _sorting_order(keys[0])
    for key in keys[1:]:
        order = _permuted_rows(order, _sorting_order(_permuted_rows(key, order)))
    return order


def _sorted_rows(x: Array) -> Array:
    return _permuted_rows(x, _sorting_order(x)) if core.dtype_kind(x) == "c" else prim.sort(x)


def sort(
    a: Value, axis: Axes = -1, kind: Value = None, order: Value = None, *, stable: Value = None
) -> Array:
    _check_sort_options(kind, order, stable)
    a = asarray(a)
    return _copy_like(_sort_along(_sorted_rows, a, axis), a)


def argsort(
    a: Value, axis: Axes = -1, kind: Value = None, order: Value = None, *, stable: Value = None
) -> Array:
    _check_sort_options(kind, order, stable)
    a = asarray(a)
    return core.copy(_sort_along(_sorting_order, a if a.ndim else a[None], axis))


def sort_complex(a: Value) -> Array:
    a = sort(a)
    if core.dtype_kind(a) == "c":
        return a
    return _astype(a, "complex64" if core.dtype_kind(a) in ("i", "u") and a.itemsize <= 2 else "complex128")


def _partitioning(arrange: Function) -> Function:
    def partition(
        a: Value, kth: Value, axis: Axes = -1, kind: str = "introselect", order: Value = None
    ) -> Array:
        prim.check(kind == "introselect", "ValueError", "there is no kind of partition named {0}", kind)
        result, kth = arrange(a, axis, None, order), _operand(kth)
        if core.dtype_kind(kth) not in ("i", "u"):
            errors.type_error("the positions of a partition must be integers, not {0}", kth)
        prim.check(
            kth.ndim <= 1 if is_a(kth, "array") else True, "ValueError", "kth must be a number or a vector"
        )
        length = result.shape[axis or 0]
        fits = ((-length <= prim.cast(kth, int)) & (asarray(kth) < length)).all() | (result.size == 0)
        prim.check(fits, "ValueError", "kth is out of bounds for a size of {0}", length)
        return result

    return partition


partition = _partitioning(sort)
argpartition = _partitioning(argsort)


def lexsort(keys: Value, axis: int = -1) -> Array:
    keys = keys if is_a(keys, "array") else [asarray(key) for key in keys]
    prim.check(len(keys) > 0, "TypeError", "lexsort needs at least one key")
    for key in keys:
        prim.check(key.shape == keys[0].shape, "ValueError", "all keys need to be of the same shape")
    if not _reduced_axes(_integer(axis), keys[0].ndim):
        return prim.cast(0, core.dtype(int))
    return _row_major(swapaxes(_lexical_order([swapaxes(key, axis, -1) for key in keys]), axis, -1))


def _complex_ranks(a: Array, values: Array) -> Value:
    """Integers that compare as the elements of two vectors do."""
    both = prim.concat(a, values, 0)
    re, im = prim.real(both), prim.imag(both)
    rank: Function = lambda x: prim.searchsorted(prim.sort(x), x, 0)
    keys = rank((prim.cast(re != re, int) * 2 + (im != im)) * both.size + rank(re)) * both.size + rank(im)
    return keys[: a.size], keys[a.size :]


def _precedes(a: Array, b: Array) -> Array:
    """The order of a sort, in which NaN comes last."""
    return (a < b) | ((b != b) & (a == a))


def _bisected_in_turn(a: Array, values: Array, is_right: bool) -> Array:
    """NumPy starts each search from a bound that the last one left, which shows if `a` is out of order."""
    places, low, high = zeros(len(values), prim.int64), 0, len(a)
    is_before: Function = (lambda x, y: ~_precedes(y, x)) if is_right else _precedes
    for k, value in enumerate(values):
        if is_before(values[prim.maximum(k - 1, 0)], value):
            high = len(a)
        else:
            low, high = 0, prim.minimum(high + 1, len(a))
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if is_before(a[middle], value) else (low, middle)
        places[k] = low
    return places


def _places_in_sorted(a: Array, v: Array, is_right: bool) -> Array:
    """searchsorted, for a vector that is known to be in order."""
    return _searched(lambda a, values: prim.searchsorted(a, values, _static(is_right)), a, v)


def _searched(search: Function, a: Array, v: Array) -> Array:
    kind = core.promote(a, v)
    a, values = meta.convert(a, kind), meta.convert(ravel(v), kind)
    places = search(*_complex_ranks(a, values)) if core.dtype_kind(kind) == "c" else search(a, values)
    return prim.reshape(places, *v.shape) if v.ndim else places[0]


def searchsorted(a: Value, v: Value, side: str = "left", sorter: Value = None) -> Array:
    a, v = asarray(a), asarray(v)
    if not is_a(side, "str", "text"):
        errors.type_error("side must be a string, not {0}", side)
    prim.check(side in ("left", "right"), "ValueError", "side must be 'left' or 'right', not {0}", side)
    if a.ndim != 1:
        errors.value_error("searchsorted takes a vector, not {0}", a)
    if sorter is not None:
        prim.check(asarray(sorter).shape == a.shape, "ValueError", "the sorter must have the array's size")
        if not is_integer(asarray(sorter)):
            errors.type_error("the sorter must hold integers")
        a = take(a, _coordinates(_integers(sorter), len(a), "raise"))
    is_right = side == "right"

    def search(a: Array, values: Array) -> Array:
        # For a few values, to test the order would take longer than to search.
        if v.ndim == 0 or (len(a) <= 64 * len(values) and not _precedes(a[1:], a[:-1]).any()):
            return prim.searchsorted(a, values, _static(is_right))
        return _bisected_in_turn(a, values, is_right)

    return _searched(search, a, v)


def digitize(x: Value, bins: Value, right: bool = False) -> Array:
    x, bins = asarray(x), asarray(bins)
    if is_complex(x) or is_complex(bins):
        errors.type_error("digitize takes real numbers, not {0} and {1}", x, bins)
    prim.check(bins.ndim == 1, "ValueError", "the bins must be a vector")
    # The first two bins that differ give the direction, and a NaN makes that downward.
    before, after = _astype(bins[:-1], float), _astype(bins[1:], float)
    steps = prim.iota(before.size)
    first = prim.reduce_min(prim.select(before != after, steps, before.size), 0)
    falls = ((steps == first) & ~(before < after)).any()
    turns = prim.select(falls, before < after, before > after).any()
    prim.check(~turns, "ValueError", "bins must be monotonically increasing or decreasing")
    places = _places_in_sorted(prim.select(falls, bins[::-1], bins), x, not right)
    return prim.select(falls, bins.size - places, places)

"""Indexing with arrays, on composite/indexing/advanced_index.cc. array_index.cc there does the basic kind."""

from ... import Array, Axes, Function, Value, core, meta, prim, ufunc
from ...core import is_a
from ...language import errors, overloads, protocols, slices
from ...language.numerics import is_inexact, is_integer
from .arguments import _axis, _integer, _option, _require_array, _same_shape, _sizes
from .convert import _as_stored, _deliver, _operand, _store, asarray
from .create import _c_or_f, zeros
from .join import stack
from .order import _row_major
from .shape import atleast_1d, ravel
from .tuples import _count, _product
from .types import _cast, can_cast


def _index_array(x: Value) -> Array:
    """As asarray, but a list that may be empty holds integers."""
    if is_a(x, "list") and not core.is_constant(x):
        item = core.example(x)
        return asarray(x, core.dtype(item) if is_a(item, "number") else None)
    return asarray(x, int if is_a(x, "tuple", "list") and core.length(x) == 0 else None)


def _integers(x: Value, casting: str = "same_kind") -> Array:
    indices = _index_array(x)
    if is_inexact(indices) or not can_cast(indices, prim.int64, casting):
        errors.type_error("indices must be integers, not {0}", indices)
    return meta.convert(indices, prim.int64)


def _positions_of(x: Value, casting: str = "safe") -> Array:
    """As _integers, for the functions that truncate the floats in a list."""
    return _integers(x, casting) if is_a(x, "array") else asarray(x, prim.int64)


def _index_item(item: Value) -> Value:
    if is_a(item, "slice"):
        return slices._with_integers(item)
    if is_a(item, "None", "ellipsis"):
        return item
    if protocols.defines(item, "__index__"):
        return overloads.as_index(item)
    item = _index_array(item) if is_a(item, "tuple", "list", "range") else item
    if not is_a(item, "array", "number") or core.dtype_kind(item) == "f" or core.dtype_kind(item) == "c":
        core.fail("bad-item", "IndexError", "{0} is not a valid index", item)
    return item


def _index_items(index: Value) -> Value:
    """A tuple, with arrays in place of sequences."""
    return meta.map(_index_item, index) if is_a(index, "tuple") else (_index_item(index),)


def _is_advanced(items: Value) -> bool:
    if core.length(items) == 0:
        return False
    item = items[0]
    return (
        is_a(item, "array")
        or (is_a(item, "number") and core.dtype_kind(item) == "b")
        or _is_advanced(items[1:])
    )


def _read(x: Array, index: Value) -> Array:
    items = _index_items(index)
    if _is_advanced(items):
        return core.in_byte_order_of(meta.pick_array(asarray(x), items), x)
    return meta.index_array(asarray(x), items)


def _unwrapped(item: Value) -> Value:
    """Where there is no view to tell them apart, an integer array of rank 0 is an integer."""
    return item[()] if is_a(item, "array") and item.ndim == 0 and is_integer(item) else item


def _shows_its_order(value: Value, x: Array) -> bool:
    """NumPy stores a sequence of its target's shape item by item, which shows if one fails or lies in `x`."""
    if not is_a(value, "tuple", "list", "range") and not protocols.defines(value, "_fields"):
        return False
    fails: Function = lambda exception: core.may_raise(exception, _as_stored, value, x.dtype)
    return core.may_reach(value, x) or (
        is_integer(x) and (fails("OverflowError") or fails("ValueError") or fails("TypeError"))
    )


def _write(x: Array, index: Value, value: Value) -> None:
    items = meta.map(_unwrapped, _index_items(index))
    if not _is_advanced(items):
        if _shows_its_order(value, x):
            target = meta.index_array(x, items)
            if is_a(target, "array") and _same_shape(target, asarray(value, bool)):
                for i, item in enumerate(value):
                    target[i] = item
                return
        meta.assign_array(x, items, _as_stored(value, x.dtype))
        return
    value = asarray(value, x.dtype)
    if value.ndim > 1 and core.length(items) == 1 and is_a(items[0], "array"):
        if core.dtype_kind(items[0]) == "b" and items[0].ndim == x.ndim:
            errors.type_error("a mask of every axis takes a value of rank 0 or 1, not {0}", value)
    meta.scatter_array(x, items, value, prim.scatter)


def _assign_where(a: Array, values: Array, mask: Array) -> Array:
    """Another thread may be writing to the other elements of the caller's array, so those are not touched."""
    if not core.is_shared(a):
        return _store(a, prim.select(mask, values, a))
    mask = prim.broadcast(mask, *a.shape)
    a[mask] = prim.broadcast(values, *a.shape)[mask]
    return a


def _at(name: str, a: Array, indices: Value, values: Value) -> None:
    """ufunc.at, by the scatter primitive of that name."""
    values = asarray(values)
    kind, wide = core.dtype_kind(a), core.dtype_kind(core.promote(a, values))
    if wide != kind and not (wide == "i" and kind == "u"):
        core.unsupported("at() on {0} with {1}, which casts each step's result to another kind", a, values)
    narrow = meta.convert(values, a.dtype)
    if (kind == "i" or kind == "u") and (name == "scatter_min" or name == "scatter_max"):
        fits = prim.reduce_min(narrow == values, *_count(values.ndim))
        errors.refuse_unless(fits, "at() with values that the array's dtype cannot hold")
    meta.scatter_array(a, _index_items(indices), narrow, core.lookup("prim", name))


def _bounded(indices: Array, size: int, mode: str, axis: int = 0) -> Array:
    if mode == "raise":
        message = core.text("index {0} is out of bounds for axis {1} with size {2}", "{0}", axis, "{1}")
        return meta.wrap_index(indices, size, message)
    if not is_a(mode, "str"):
        core.unsupported("a mode that is not a string")
    _option("mode", mode, "raise, wrap, clip")
    prim.check((size > 0) | (indices.size == 0), "IndexError", "cannot take from an empty axis")
    return indices % size if mode == "wrap" else ufunc.minimum(ufunc.maximum(indices, 0), size - 1)


def _coordinates(indices: Array, size: int, mode: str) -> Array:
    """As _bounded, but nothing counts from the end."""
    if mode != "raise":
        return _bounded(indices, size, mode)
    inside = prim.reduce_min((indices >= 0) & (indices < size), *_count(indices.ndim))
    prim.check(inside, "ValueError", "an index is out of bounds for a size of {0}", size)
    return indices


def _deliver_through_copy(out: Array, result: Array) -> Array:
    """NumPy works in a copy of `out` that has the result's dtype, so it is that cast which must be safe."""
    if is_a(out, "array") and not can_cast(out, core.dtype(result)):
        errors.type_error("cannot store a result of dtype {0} in {1}", core.dtype(result), out)
    return _deliver(out, result)


def take(a: Value, indices: Value, axis: Axes = None, out: Array = None, mode: str = "raise") -> Array:
    a = ravel(a) if axis is None else atleast_1d(a)
    axis = _axis(0 if axis is None else _integer(axis), a.ndim)
    taken = prim.gather(a, _bounded(_positions_of(indices, "same_kind"), a.shape[axis], mode, axis), axis, 0)
    return _deliver_through_copy(out, core.in_byte_order_of(taken, a))


def _spread(vector: Array, axis: int, rank: int) -> Array:
    return prim.reshape(vector, *meta.map(lambda k: vector.size if k == axis else 1, _count(rank)))


def _every(shape: Value) -> Value:
    """For each axis, an item of an index that picks all its positions, and needs no check."""
    rank = core.length(shape)
    return meta.map(lambda k, n: (_spread(prim.iota(n), k, rank), (n,)), _count(rank), shape)


def _index_along(a: Array, indices: Array, axis: int) -> Value:
    if not is_a(indices, "array") or core.dtype_kind(indices) not in ("i", "u"):
        core.fail("bad-item", "IndexError", "indices must be an array of integers, not {0}", indices)
    prim.check(indices.ndim == a.ndim, "ValueError", "the indices must have the array's rank of {0}", a.ndim)
    every, axis = _every(a.shape), _axis(axis, a.ndim)
    return (*every[:axis], indices, *every[axis + 1 :])


def take_along_axis(arr: Array, indices: Array, axis: Axes = -1) -> Array:
    a = ravel(arr) if axis is None else asarray(arr)
    picked = meta.pick_array(a, _index_along(a, indices, 0 if axis is None else axis))
    return core.in_byte_order_of(picked, a)


def put_along_axis(arr: Array, indices: Array, values: Value, axis: Axes) -> None:
    _require_array(arr)
    a = ravel(arr) if axis is None else arr
    meta.scatter_array(
        a, _index_along(a, indices, 0 if axis is None else axis), asarray(values, a.dtype), prim.scatter
    )


def _cycled(values: Array, count: int) -> Array:
    return prim.gather(ravel(values), prim.iota(count) % values.size, 0, 0)


def put(a: Array, ind: Value, v: Value, mode: str = "raise") -> None:
    _require_array(a)
    indices, values = ravel(_positions_of(ind)), asarray(v, a.dtype)
    if values.size > 0:
        if mode == "raise" and core.is_contiguous(a):  # With gaps, NumPy works on a copy.
            _put_in_order(a, indices, values, core.may_reach((indices, values), a))
        else:
            _scatter_flat(a, _bounded(indices, a.size, mode), values)


def _scatter_flat(a: Array, positions: Array, values: Array) -> None:
    meta.scatter_array(a, ((positions, a.shape),), _cycled(values, positions.size), prim.scatter)


def _put_in_order(a: Array, indices: Array, values: Array, may_overlap: bool = False) -> None:
    """NumPy checks each index as it comes to it, so the writes before the first bad one stay."""
    if not prim.reduce_min((indices >= -a.size) & (indices < a.size), 0):
        # NumPy works on a copy of `a` if it finds an overlap, which only the addresses can tell.
        errors.refuse_unless(not may_overlap, "an index out of bounds in put() from a view of its target")
        count = flatnonzero((indices < -a.size) | (indices >= a.size))[0]
        _scatter_flat(a, _bounded(indices[:count], a.size, "raise"), values)
        _bounded(indices[count], a.size, "raise")
    _scatter_flat(a, prim.select(indices < 0, indices + a.size, indices), values)


def _stored_flat(a: Array, index: Value, value: Value) -> bool:
    """Does `a.flat[index] = value`, if the index holds signed integers and there is a value to store."""
    if is_a(index, "list", "array") and core.dtype_kind(_index_array(index)) == "i":
        indices, values = _integers(index), asarray(value, a.dtype)
        if indices.ndim > 0 and values.size > 0:
            _put_in_order(a, ravel(indices), values)
            return True
    return False


def _safely_for(a: Array, values: Value) -> Array:
    _require_array(a)
    return _cast(values, a.dtype, "safe") if is_a(values, "array") else asarray(values, a.dtype)


def putmask(a: Array, /, mask: Value, values: Value) -> None:
    mask, values = prim.reshape(asarray(mask, bool), *a.shape), _safely_for(a, values)
    if values.size > 0:
        _assign_where(a, prim.reshape(_cycled(values, a.size), *a.shape), mask)


def place(arr: Array, mask: Value, vals: Value) -> None:
    positions = flatnonzero(prim.reshape(asarray(mask), arr.size))
    enough = (asarray(vals).size > 0) | (positions.size == 0)
    prim.check(enough, "ValueError", "cannot insert from an empty array")
    put(arr, positions, _safely_for(arr, vals))


def choose(a: Value, choices: Value, out: Array = None, mode: str = "raise") -> Array:
    if is_a(choices, "array") or (is_a(choices, "list") and not core.is_constant(choices)):
        choices = asarray(choices)
        which = (_coordinates(_positions_of(a), len(choices), mode), (len(choices),))
        return _deliver(out, _row_major(meta.pick_array(choices, (which, *_every(choices.shape[1:])))))
    options = meta.map(_operand, tuple(choices))
    prim.check(core.length(options) > 0, "ValueError", "there is nothing to choose from")
    which, kind = (
        _coordinates(_positions_of(a), core.length(options), mode),
        core.dtype(core.promote(*options)),
    )

    def from_on(k: int) -> Array:
        option = meta.convert(options[k], kind)
        return prim.select(which == k, option, from_on(k + 1) if k + 1 < core.length(options) else option)

    return _deliver(out, _row_major(from_on(0)))


def compress(condition: Value, a: Value, axis: Axes = None, out: Array = None) -> Array:
    condition = asarray(condition)
    prim.check(condition.ndim == 1, "ValueError", "the condition must be a vector")
    return take(a, flatnonzero(condition), axis, out)


def extract(condition: Value, arr: Value) -> Array:
    return take(arr, flatnonzero(condition))


def ix_(*args: Value) -> Value:
    def spread(axis: int, sequence: Value) -> Array:
        vector = _index_array(sequence)
        prim.check(vector.ndim == 1, "ValueError", "each index of a cross product must be a vector")
        return _spread(
            flatnonzero(vector) if core.dtype_kind(vector) == "b" else vector, axis, core.length(args)
        )

    return meta.map(spread, _count(core.length(args)), args)


def flatnonzero(a: Value) -> Array:
    return meta.flat_nonzero(asarray(a))


def _side_by_side(coordinates: Value) -> Value:
    """As columns of one array, so that each has gaps."""
    if core.length(coordinates) < 2 or not core.shape(coordinates[0]):
        return coordinates
    table = stack(coordinates, -1)
    return meta.map(lambda k: table[..., k], _count(core.length(coordinates)))


def nonzero(a: Value) -> Value:
    a = asarray(a)
    prim.check(a.ndim > 0, "ValueError", "nonzero() does not take an array of rank 0")
    return _side_by_side(meta.unravel(flatnonzero(a), a.shape))


def argwhere(a: Value) -> Array:
    a = asarray(a)
    return (
        stack(meta.unravel(flatnonzero(a), a.shape)).T if a.ndim > 0 else zeros((flatnonzero(a).size, 0), int)
    )


def _in_order(items: Value, order: str) -> Value:
    """The items of the axes, from the slowest to the fastest, or the other way round."""
    return items if _c_or_f(order) == "C" else items[::-1]


def unravel_index(indices: Value, shape: Value, order: str = "C") -> Value:
    sizes = _sizes(shape)
    prim.check(min((0, *sizes)) == 0, "ValueError", "a size cannot be negative")
    positions = _coordinates(_integers(indices), _product(sizes), "raise") + 0
    return _side_by_side(_in_order(meta.unravel(positions, _in_order(sizes, order)), order))


def ravel_multi_index(multi_index: Value, dims: Value, mode: Value = "raise", order: str = "C") -> Array:
    sizes = _sizes(dims)
    rank = core.length(sizes)
    modes = (mode,) * rank if is_a(mode, "str") else tuple(mode)
    prim.check(
        len(multi_index) == rank and len(modes) == rank, "ValueError", "{0} axes need as many indices", rank
    )
    prim.check(_product(sizes) >= 0, "ValueError", "a size cannot be negative")

    def over(axes: Value) -> Array:
        k = axes[-1]
        last = _coordinates(_integers(multi_index[k]), sizes[k], modes[k])
        return last + (over(axes[:-1]) * sizes[k] if core.length(axes) > 1 else 0)

    return over(_in_order(_count(rank), order))

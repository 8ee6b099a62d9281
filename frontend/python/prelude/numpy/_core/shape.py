"""Views of an array with another shape or order."""

from ... import Array, Axes, Function, Value, core, meta, prim
from ...core import is_a
from ...language import errors
from ...language.numerics import surely
from .arguments import _axis, _distinct_axes, _reduced_axes, _require, _same_sizes, _sizes, _static
from .convert import _at_least, asarray, ndim, size
from .order import _is_column_major, _order_named
from .tuples import _among, _copies, _count, _filtered, _full_ranges, _has, _picked, _places, _product
from .tuples import _without


def reshape(a: Value, /, shape: Value, order: str = "C", *, copy: Value = None) -> Array:
    if is_a(a, "scalar") and not _sizes(shape):
        return a
    a, sizes = asarray(a), _sizes(shape)
    if order != "C":
        _require(_order_named(order) != "K", "the order 'K' is not allowed for a reshape")
        if _is_column_major(a, order):
            return transpose(reshape(transpose(a), sizes[::-1], copy=copy))
    wild = _filtered(_is_wild, sizes)
    if wild:
        known = _product(meta.map(lambda n: 1 if _is_wild(n) else core.size(n), sizes))
        _require(core.length(wild) == 1, "only one size can be -1")
        _require(known != 0, "the size -1 is ambiguous beside a size of 0")
        rest = prim.floor_divide(_product(core.shape(a)), known)
        sizes = meta.map(lambda n: rest if _is_wild(n) else n, sizes)
    reshaped = prim.reshape(a.copy() if copy else a, *sizes)
    if copy is False:
        _require(core.reshapes_in_place(a, *reshaped.shape), "the array cannot be reshaped without a copy")
    return reshaped


def _is_wild(size: int) -> bool:
    return core.is_constant(size) and size < 0


def ravel(a: Value, order: Value = "C") -> Array:
    a = asarray(a)
    return prim.reshape(core.contiguous(_in_reading_order(a, order)), size(a))


def _flat(a: Value) -> Array:
    """A new vector of all the elements."""
    a = asarray(a)
    a = core.in_byte_order_of(core.copy(a), a)
    return a if a.ndim == 1 else prim.reshape(a, _product(core.shape(a)))


def _permuted(a: Array, order: Value) -> Array:
    return a if core.position((order,), _count(a.ndim)) == 0 else prim.transpose(a, *order)


def transpose(a: Value, axes: Axes = None) -> Array:
    if is_a(a, "scalar") and axes is None:
        return a
    a = asarray(a)
    if axes is None:
        return prim.transpose(a, *_count(a.ndim)[::-1])
    return prim.transpose(a, *meta.map(_static, _sizes(axes)))


permute_dims = transpose


def matrix_transpose(x: Value, /) -> Array:
    _require(ndim(x) >= 2, "an array of rank {0} holds no matrices", ndim(x))
    return swapaxes(x, -1, -2)


def swapaxes(a: Value, axis1: int, axis2: int) -> Array:
    a = asarray(a)
    i, j = _axis(axis1, a.ndim), _axis(axis2, a.ndim)
    return prim.transpose(a, *meta.map(lambda k: j if k == i else i if k == j else k, _count(a.ndim)))


def _interleaved(chosen: Value, places: Value, others: Value) -> Value:
    """The chosen items at their places, and the others in order between them."""
    every = _count(core.length(places) + core.length(others))
    order, items = (*places, *_without(every, places)), (*chosen, *others)
    return meta.map(lambda k: items[core.position(order, k)], every)


def moveaxis(a: Value, source: Axes, destination: Axes) -> Array:
    if source is None or destination is None:
        errors.type_error("None is not an axis")
    a = asarray(a)
    moved, places = _distinct_axes(source, a.ndim), _distinct_axes(destination, a.ndim)
    _require(len(moved) == len(places), "there must be one destination for each source")
    return prim.transpose(a, *_interleaved(moved, places, _without(_count(a.ndim), moved)))


def rollaxis(a: Array, axis: int, start: int = 0) -> Array:
    axis, start = _axis(axis, a.ndim), a.ndim if start == a.ndim else _axis(start, a.ndim)
    return moveaxis(a, axis, start - 1 if axis < start else start)


def _merged_last(a: Array, axes: Value) -> Array:
    """A copy in which these axes have become one, which is the last."""
    others = _without(_count(a.ndim), axes)
    return prim.reshape(core.copy(_permuted(a, (*others, *axes))), *_picked(a.shape, others), size(a, axes))


def expand_dims(a: Value, axis: Axes) -> Array:
    a = asarray(a)
    if not is_a(axis, "tuple", "list"):
        at = _axis(axis, a.ndim + 1)
        return prim.reshape(a, *a.shape[:at], 1, *a.shape[at:])
    return prim.reshape(
        a, *_interleaved(_copies(1, len(axis)), _distinct_axes(axis, a.ndim + len(axis)), a.shape)
    )


def squeeze(a: Value, axis: Axes = None) -> Array:
    if is_a(a, "scalar") and axis is None:
        return a
    a = asarray(a)
    if axis is None:
        if _filtered(lambda n: not core.is_constant(n == 1), a.shape):
            core.unsupported("squeeze() of {0} without an axis, since the rank would depend on its sizes", a)
        sizes = _filtered(lambda n: n != 1, a.shape)
    else:
        dropped = _reduced_axes(axis, a.ndim)
        for k in dropped:
            _require(a.shape[k] == 1, "cannot squeeze axis {0}, whose size is {1}", k, a.shape[k])
        sizes = _picked(a.shape, _without(_count(a.ndim), dropped))
    return a if core.length(sizes) == a.ndim else prim.reshape(a, *sizes)


def _without_leading_axes(a: Array, rank: int) -> Array:
    """A value that is stored may have more axes than its target, if the first ones have size 1."""
    return a if ndim(a) <= rank else prim.reshape(a, *a.shape[a.ndim - rank :])


def _one_or_each(function: Function, arrays: Value) -> Value:
    results = meta.map(lambda a: function(asarray(a)), arrays)
    return results[0] if core.length(results) == 1 else results


def atleast_1d(*arys: Value) -> Value:
    return _one_or_each(lambda a: _at_least(a, 1), arys)


def atleast_2d(*arys: Value) -> Value:
    return _one_or_each(lambda a: _at_least(a, 2), arys)


def atleast_3d(*arys: Value) -> Value:
    return _one_or_each(lambda a: a if a.ndim >= 3 else _at_least(a, 2)[..., None], arys)


def broadcast_to(array: Value, shape: Value, subok: bool = False) -> Array:
    return prim.broadcast(asarray(array), *_sizes(shape))


def broadcast_shapes(*args: Value) -> Value:
    if core.length(args) <= 1:
        return prim.broadcast(False, *_sizes(args[0])).shape if args else ()
    return core.shape(
        prim.broadcast(False, *_sizes(args[0])) | prim.broadcast(False, *broadcast_shapes(*args[1:]))
    )


def broadcast_arrays(*args: Value, subok: bool = False) -> Value:
    arrays = meta.map(asarray, args)
    sizes = broadcast_shapes(*meta.map(core.shape, arrays))
    return meta.map(lambda a: a if surely(_same_sizes(a.shape, sizes)) else prim.broadcast(a, *sizes), arrays)


def _along(a: Array, axis: int, start: int, count: Value, step: int = 1) -> Array:
    """A slice of one axis, which must be in bounds."""
    sizes = core.shape(a)
    return prim.slice(a, *_full_ranges(sizes[:axis]), start, count, step, *_full_ranges(sizes[axis + 1 :]))


def _sliced(a: Array, axis: int, start: Value, stop: Value) -> Array:
    return a[(*_copies(slice(None), axis), slice(start, stop))]


def flip(m: Value, axis: Axes = None) -> Array:
    a = asarray(m)
    flipped = _distinct_axes(axis, a.ndim)
    return a[meta.map(lambda k: slice(None, None, -1 if _has(flipped, k) else 1), _count(a.ndim))]


def flipud(m: Value) -> Array:
    return flip(m, 0)


def fliplr(m: Value) -> Array:
    return flip(m, 1)


def rot90(m: Value, k: int = 1, axes: Axes = (0, 1)) -> Array:
    a, turns = asarray(m), k % 4
    i, j = _distinct_axes(axes, a.ndim)
    if turns % 2 == 0:
        return flip(a, (i, j)) if turns else a[...]
    return swapaxes(flip(a, j) if turns == 1 else flip(a, i), i, j)


def _in_reading_order(a: Array, order: Value) -> Array:
    """A view whose elements, taken row by row, come in this order."""
    if order == "C":
        return a
    if _order_named(order) == "K":
        return _permuted(a, core.order(a))
    return transpose(a) if _is_column_major(a, order) else a


def _aligned(a: Array, labels: Value, order: Value) -> Array:
    """With its axes in this order of labels, and one of size 1 for each label that it lacks."""
    sizes = meta.map(lambda at: 1 if at is None else a.shape[at], _places(labels, order))
    return prim.reshape(_permuted(a, _places(labels, _among(order, labels))), *sizes)

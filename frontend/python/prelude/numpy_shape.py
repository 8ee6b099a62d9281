"""Reshaping, joining and splitting arrays."""

from . import Array, Axes, DType, Value, builtins, core, is_a, meta, prim, python
from .numpy import _astype, _axes, _axis, _count, _full_ranges, _product, _sizes, _static, asarray
from .numpy_create import array, empty


def reshape(a: Value, shape: Value) -> Array:
    a, sizes = asarray(a), _sizes(shape)
    known = _product(meta.map(lambda n: 1 if _is_wild(n) else n, sizes))
    wild = builtins.sum(meta.map(_is_wild, sizes))
    if wild == 0:
        return prim.reshape(a, *sizes)
    prim.check(wild == 1, "ValueError", "only one size can be -1")
    prim.check(known != 0, "ValueError", "the size -1 is ambiguous beside a size of 0")
    rest = prim.floor_divide(_product(core.shape(a)), core.size(known))
    return prim.reshape(a, *meta.map(lambda n: rest if _is_wild(n) else n, sizes))


def _is_wild(size: int) -> bool:
    return core.is_constant(size) and size < 0


def ravel(a: Value) -> Array:
    a = asarray(a)
    return prim.reshape(a, _product(core.shape(a)))


def transpose(a: Value, axes: Axes = None) -> Array:
    a = asarray(a)
    return prim.transpose(a, *(_count(a.ndim)[::-1] if axes is None else meta.map(_static, tuple(axes))))


def swapaxes(a: Value, axis1: int, axis2: int) -> Array:
    a = asarray(a)
    i, j = _axes((axis1, axis2), a.ndim)
    return prim.transpose(a, *meta.map(lambda k: j if k == i else i if k == j else k, _count(a.ndim)))


def moveaxis(a: Value, source: Axes, destination: Axes) -> Array:
    a = asarray(a)
    moved, places = _axes(source, a.ndim), _axes(destination, a.ndim)
    others = iter([k for k in _count(a.ndim) if k not in moved])
    return prim.transpose(
        a, *[moved[places.index(k)] if k in places else next(others) for k in _count(a.ndim)]
    )


def expand_dims(a: Value, axis: Axes) -> Array:
    a = asarray(a)
    if not is_a(axis, "tuple", "list"):
        at = _axis(axis, a.ndim + 1)
        return prim.reshape(a, *a.shape[:at], 1, *a.shape[at:])
    rank = a.ndim + len(axis)
    added, sizes = _axes(axis, rank), iter(a.shape)
    return prim.reshape(a, *[1 if k in added else next(sizes) for k in _count(rank)])


def squeeze(a: Value, axis: Axes = None) -> Array:
    a = asarray(a)
    if axis is None:
        if not builtins.all(core.is_constant(n == 1) for n in a.shape):
            core.unsupported("squeeze() of {0} without an axis, since the rank would depend on its sizes", a)
        return prim.reshape(a, *[n for n in a.shape if n != 1])
    dropped = _axes(axis, a.ndim)
    for k in dropped:
        prim.check(a.shape[k] == 1, "ValueError", "cannot squeeze axis {0}, whose size is {1}", k, a.shape[k])
    return prim.reshape(a, *[n for k, n in enumerate(a.shape) if k not in dropped])


def broadcast_to(array: Value, shape: Value) -> Array:
    return prim.broadcast(asarray(array), *_sizes(shape))


def _along(a: Array, axis: int, start: int, count: Value, step: int = 1) -> Array:
    """A slice of one axis, which must be in bounds."""
    return prim.slice(
        a, *_full_ranges(a.shape[:axis]), start, count, step, *_full_ranges(a.shape[axis + 1 :])
    )


def _is_run_time_list(x: Value) -> bool:
    return is_a(x, "list") and not core.is_constant(x)


def concatenate(arrays: Value, axis: Axes = 0, *, dtype: DType = None) -> Array:
    if _is_run_time_list(arrays):
        return _astype(
            _concatenate_by_loop([ravel(x) for x in arrays] if axis is None else arrays, axis or 0), dtype
        )
    parts = meta.map(ravel if axis is None else asarray, tuple(arrays))
    prim.check(core.length(parts) > 0, "ValueError", "need at least one array to concatenate")
    kind = core.promote(*parts) if dtype is None else dtype
    return prim.concat(*meta.map(lambda x: _astype(x, kind), parts), _static(axis or 0))


def _concatenate_by_loop(arrays: Value, axis: int) -> Array:
    prim.check(len(arrays) > 0, "ValueError", "need at least one array to concatenate")
    first = asarray(arrays[0])
    axis = _axis(axis, first.ndim)
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    result, start = (
        empty((*before, builtins.sum(asarray(x).shape[axis] for x in arrays), *after), first.dtype),
        0,
    )
    for item in arrays:
        x = asarray(item)
        fits = x.shape[:axis] == before and x.shape[axis + 1 :] == after
        prim.check(
            fits, "ValueError", "cannot concatenate arrays of shapes {0} and {1}", first.shape, x.shape
        )
        core.assign(_along(result, axis, start, x.shape[axis]), x)
        start += x.shape[axis]
    return result


def stack(arrays: Value, axis: int = 0, *, dtype: DType = None) -> Array:
    if _is_run_time_list(arrays):
        return moveaxis(array(arrays, dtype), 0, axis)
    return concatenate(meta.map(lambda x: expand_dims(x, axis), tuple(arrays)), axis, dtype=dtype)


def split(ary: Value, indices_or_sections: Value, axis: int = 0) -> Value:
    a = asarray(ary)
    axis = _axis(axis, a.ndim)
    if not is_a(indices_or_sections, "int", "scalar"):
        cuts, lead = tuple(indices_or_sections), (slice(None),) * axis
        return [a[(*lead, slice(start, stop))] for start, stop in zip((None, *cuts), (*cuts, None))]
    count, length = python.as_index(indices_or_sections), a.shape[axis]
    prim.check(count > 0, "ValueError", "the number of sections must be positive")
    prim.check(
        length % count == 0, "ValueError", "a size of {0} does not split into {1} equal parts", length, count
    )
    each = length // count
    return [_along(a, axis, i * each, each) for i in range(count)]

"""Deleting, inserting, repeating, rolling and padding."""

from ... import Array, Axes, Number, Value, core, meta, prim
from ...core import is_a
from ...language import errors, overloads
from ...language.numerics import is_integer, surely
from .._core.arguments import _axes, _distinct_axes, _option, _require, _same_sizes, _size, _sizes
from .._core.convert import _as_stored, _at_least, array, asarray, ndim, shape, size
from .._core.create import arange, full, ones, zeros
from .._core.elementwise import abs, floor, round
from .._core.index import _index_array, _integers, _positions_of, flatnonzero
from .._core.join import _with_axis
from .._core.order import _column_major_if, _copy_like
from .._core.reduce import all, any, cumsum, max, mean, min, sum
from .._core.shape import _along, _flat, atleast_1d, expand_dims, moveaxis
from .._core.sort import argsort
from .._core.tuples import _chained, _copies, _count, _has, _product, _replaced, _without
from ._quantiles import median


def delete(arr: Value, obj: Value, axis: Axes = None) -> Array:
    a, axis = _with_axis(arr, axis)
    n = a.shape[axis]
    if is_a(obj, "int", "scalar") and is_integer(obj):
        at = _size(meta.wrap_index(overloads.as_index(obj), n, "index {0} is out of bounds for size {1}"))
        return _column_major_if(
            prim.concat(_along(a, axis, 0, at), _along(a, axis, at + 1, n - at - 1), axis), a
        )
    if not is_a(obj, "slice") and _index_array(obj).dtype is prim.bool_:
        _require(
            _same_sizes(shape(obj), (n,)), "a mask must have one element for each of the {0} positions", n
        )
    kept = ones(n, prim.bool_)
    kept[list(obj) if is_a(obj, "tuple") else obj] = False
    rest = a[(*_copies(slice(None), axis), kept)]
    is_one = is_a(obj, "slice") or (surely(size(obj) == 1) and is_integer(asarray(obj)))
    return _column_major_if(rest, a) if is_one else rest


def insert(arr: Value, obj: Value, values: Value, axis: Axes = None) -> Array:
    a, axis = _with_axis(arr, axis)
    n = a.shape[axis]
    at = arange(n)[obj] if is_a(obj, "slice") else _index_array(obj)
    _require(at.ndim <= 1, "the positions must be a vector or a number")
    if at.dtype is prim.bool_:
        _require(at.ndim == 1, "a mask of positions must be a vector")
        at = flatnonzero(at)
    at = _integers(at)
    if not core.is_constant(at.size == 1) and (a.ndim > 1 or not surely(size(values) == 1)):
        errors.refuse_unless(at.size != 1, "insert() at one position that is not known to be alone")
    prim.check(all((at >= -n) & (at <= n)), "IndexError", "an index is out of bounds for size {0}", n)
    at, new = prim.select(at < 0, at + n, at), array(values, a.dtype, ndmin=a.ndim)
    if surely(size(at) == 1):
        new, cut = moveaxis(new, 0, axis) if ndim(at) == 0 else new, _size(at.item())
        new = prim.broadcast(new, *_replaced(a.shape, axis, new.shape[axis]))
        return _column_major_if(
            prim.concat(_along(a, axis, 0, cut), new, _along(a, axis, cut, n - cut), axis), a
        )
    # A new slice goes before the old one at its position, and a stable sort keeps it there.
    both = prim.concat(prim.broadcast(new, *_replaced(a.shape, axis, len(at))), a, axis)
    order = argsort(prim.concat(at, prim.iota(n), 0), kind="stable")
    return _column_major_if(prim.gather(both, order, axis, 0), a)


def tile(A: Value, reps: Value) -> Array:
    counts = meta.map(_size, tuple(reps) if ndim(reps) else (reps,))
    a = _at_least(asarray(A), len(counts))
    times = (*_copies(1, a.ndim - len(counts)), *counts)
    if surely(_same_sizes(times, _copies(1, a.ndim))):
        return array(a)
    spread = prim.reshape(a, *_chained(meta.map(lambda n: (1, n), a.shape)))
    tiles = prim.broadcast(spread, *_chained(meta.zip(times, a.shape))).copy()
    return prim.reshape(tiles, *meta.map(lambda k, n: k * n, times, a.shape))


def repeat(a: Value, repeats: Value, axis: Axes = None) -> Array:
    a, axis = _with_axis(atleast_1d(a), axis)
    n = a.shape[axis]
    _require(ndim(repeats) <= 1, "the repeats must be a vector or a number")
    if surely(size(repeats) == 1):
        times = _size(int(repeats) if is_a(repeats, "number") else _positions_of(repeats).item())
        copies = prim.broadcast(expand_dims(a, axis + 1), *_replaced(a.shape, axis, n, times)).copy()
        return prim.reshape(copies, *_replaced(a.shape, axis, n * times))
    counts = prim.broadcast(_positions_of(repeats), n)
    _require(all(counts >= 0), "the repeats must not be negative")
    # The source of each element is the number of runs that have ended by then.
    total = _size(sum(counts))
    ends = prim.scatter_add(zeros(total + 1, prim.int64), prim.cast(1, prim.int64), cumsum(counts), 0, 0)
    return core.in_byte_order_of(prim.gather(a, cumsum(_along(ends, 0, 0, total)), axis, 0), a)


def resize(a: Value, new_shape: Value) -> Array:
    items, sizes = _flat(a), _sizes(new_shape)
    for n in sizes:
        _require(n >= 0, "a size cannot be negative")
    if len(items) == 0 or _product(sizes) == 0:
        return core.in_byte_order_of(zeros(sizes, items.dtype), items)
    return prim.reshape(prim.gather(items, prim.iota(_product(sizes)) % len(items), 0, 0), *sizes)


def roll(a: Value, shift: Value, axis: Axes = None) -> Array:
    a = asarray(a)
    if axis is None:
        return prim.reshape(roll(_flat(a), shift, 0), *a.shape)
    _require(ndim(shift) <= 1, "the shifts must be a vector or a number")
    shifts, axes = meta.map(int, tuple(shift) if ndim(shift) else (shift,)), _axes(axis, a.ndim)
    count = len(axes) if len(shifts) == 1 else len(shifts)
    _require((len(axes) == 1) | (len(axes) == count), "there must be one shift for each axis")
    moves = meta.map(lambda k: (shifts[k % len(shifts)], axes[k % len(axes)]), _count(count))
    return _copy_like(_rolled(a, moves), a)


def _rolled(a: Array, moves: Value) -> Array:
    if not moves:
        return a
    shift, axis = moves[0]
    n = a.shape[axis]
    cut = core.size(-shift) % prim.maximum(n, 1)
    if axis == a.ndim - 1:
        return _rolled(prim.concat(_along(a, axis, cut, n - cut), _along(a, axis, 0, cut), axis), moves[1:])
    # Picking whole rows fuses with what reads them.
    rows = prim.iota(n) + cut
    return _rolled(prim.gather(a, prim.select(rows < n, rows, rows - n), axis, 0), moves[1:])


def trim_zeros(filt: Value, trim: str = "fb", axis: Axes = None) -> Array:
    if not is_a(filt, "array"):
        core.unsupported("trim_zeros() of {0}", filt)
    letters = core.characters(trim)
    front, back = _has(letters, "f") or _has(letters, "F"), _has(letters, "b") or _has(letters, "B")
    _require(len(letters) == front + back > 0, "trim must be 'f', 'b' or 'fb', not '{0}'", trim)
    axes = _distinct_axes(axis, filt.ndim)

    def kept(k: int) -> Value:
        if not _has(axes, k):
            return slice(None)
        n = filt.shape[k]
        at, filled = prim.iota(n), any(filt, _without(_count(filt.ndim), (k,)))
        start, stop = min(at, initial=n, where=filled), max(at + 1, initial=0, where=filled)
        return slice(start if front else 0, stop if back else n)

    return filt[meta.map(kept, _count(filt.ndim))] if axes else filt


def _pairs(x: Value, rank: int) -> Value:
    """A value for each end of each axis, from as few as NumPy can broadcast."""
    rows = ((x,),) if ndim(x) == 0 else (tuple(x),) if ndim(x) == 1 else meta.map(tuple, tuple(x))
    _require(
        _has((1, rank), len(rows)) and len(rows[0]) <= 2, "pad() needs a pair for each axis, or one for all"
    )
    return meta.map(lambda k: (rows[k % len(rows)][0], rows[k % len(rows)][-1]), _count(rank))


def _pad_value(mode: Value, options: Value) -> Value:
    """The constants or the end values. Each mode has at most one keyword."""
    if not is_a(mode, "str"):
        core.unsupported("pad() by a function")
    modes = "constant, linear_ramp, reflect, symmetric, maximum, minimum, mean, median, empty, edge, wrap"
    keywords = ("constant_values", "end_values", *_copies("reflect_type", 2), *_copies("stat_length", 4))
    keyword = (*keywords, None, None, None)[_option("mode", mode, modes)]
    for name in options:
        _require(name == keyword, "the mode '{0}' of pad() has no keyword '{1}'", mode, name)
    if options.get("reflect_type", "even") == "odd" or options.get("stat_length") is not None:
        core.unsupported("pad() by odd reflection, or with stat_length")
    return options.get("constant_values", options.get("end_values", 0))


def pad(array: Value, pad_width: Value, mode: Value = "constant", **kwargs: Value) -> Array:
    a = original = asarray(array)
    value = _pad_value(mode, kwargs)
    if is_a(pad_width, "bool"):
        errors.type_error("the widths of pad() must be integers")
    if a.ndim == 0:
        return a.copy()
    widths = meta.map(lambda pair: meta.map(_size, pair), _pairs(pad_width, a.ndim))
    for before, after in widths:
        _require((before >= 0) & (after >= 0), "the widths of pad() must not be negative")
    if mode == "empty" or (mode == "constant" and ndim(value) == 0):
        value = _as_stored(asarray(value)[()], a.dtype)
        return _column_major_if(meta.pad(a, widths, "constant", value), a)
    values = _pairs(asarray(value) if mode == "constant" else value, a.ndim)
    for axis in _count(a.ndim):
        (before, after), n = widths[axis], a.shape[axis]
        _require(
            (n > 0) | (before + after == 0) | (mode == "constant"), "cannot extend the empty axis {0}", axis
        )
        start = _border(a, axis, prim.iota(before) - before, mode, values[axis][0])
        a = prim.concat(start, a, _border(a, axis, prim.iota(after) + n, mode, values[axis][1]), axis)
    return _column_major_if(a, original)


def _border(a: Array, axis: int, at: Array, mode: str, value: Number) -> Array:
    """What lies at these positions, which are all beyond one end of the axis."""
    if _has(("edge", "wrap", "reflect", "symmetric"), mode):
        return prim.gather(a, meta.pad_origins(at, a.shape[axis], mode), axis, 0)
    if mode == "linear_ramp":
        nearest = meta.pad_origins(at, a.shape[axis], "edge")
        steps = prim.reshape(len(at) - abs(at - nearest), len(at), *_copies(1, a.ndim - 1 - axis))
        value = steps * ((prim.gather(a, nearest, axis, 0) - 1.0 * value) / len(at)) + value
        value = floor(value) if is_integer(a) else value
    elif mode == "constant":
        value = _as_stored(value, a.dtype)
    else:
        statistic = (
            max if mode == "maximum" else min if mode == "minimum" else mean if mode == "mean" else median
        )
        value = statistic(a, axis, keepdims=True)
        value = round(value) if is_integer(a) else value
    return full(_replaced(a.shape, axis, len(at)), value, a.dtype)

"""Joining, splitting, repeating and padding arrays."""

from . import (
    Array,
    Axes,
    DType,
    Function,
    Iterable,
    Number,
    Value,
    builtins,
    core,
    is_a,
    meta,
    objects,
    prim,
    python,
)
from .numpy import (
    _axes,
    _axis,
    _chained,
    _copies,
    _count,
    _deliver,
    _has,
    _integer,
    _operand,
    _option,
    _product,
    _replaced,
    _require,
    _require_array,
    _same_sizes,
    _size,
    _sizes,
    _static,
    _surely,
    asarray,
    ndim,
    shape,
    size,
)
from .numpy_create import _as_stored, arange, array, empty, full, ones, zeros
from .numpy_elementwise import abs, clip, floor, minimum, round
from .numpy_index import _index_array, _integers, _positions_of, flatnonzero
from .numpy_order import _column_major_if, _copy_like
from .numpy_reduce import all, cumsum, max, mean, min, sum
from .numpy_shape import (
    _along,
    _at_least,
    _flat,
    _sliced,
    atleast_1d,
    atleast_2d,
    atleast_3d,
    expand_dims,
    moveaxis,
)
from .numpy_sort import argsort
from .numpy_statistics import median
from .numpy_types import _cast, _dtype_or, _is_integer
from .numpy_ufunc import _check_options


def _is_run_time_list(x: Value) -> bool:
    return is_a(x, "list") and not core.is_constant(x)


def _each(function: Function, arrays: Value) -> Value:
    if _is_run_time_list(arrays) or (is_a(arrays, "array") and not core.is_constant(len(arrays))):
        return [function(x) for x in arrays]
    if not is_a(arrays, "tuple", "list", "array") and not objects.defines(arrays, "_fields"):
        python.type_error("the arrays must be given as a sequence, not {0}", arrays)
    return meta.map(function, tuple(arrays))


def concatenate(
    arrays: Value, /, axis: Axes = 0, out: Array = None, *, dtype: DType = None, casting: str = "same_kind"
) -> Array:
    if out is not None:
        _require_array(out)
        if dtype is not None:
            python.type_error("give `out` or `dtype`, not both")
        dtype = out.dtype
    if casting != "same_kind":
        _check_options(casting)
    parts = _each(_operand if axis is None else asarray, arrays)
    _require(len(parts) > 0, "need at least one array to concatenate")
    kind = _dtype_or(dtype, parts[0] if _is_run_time_list(parts) else core.promote(*parts))
    parts = _each(
        lambda x: _cast(x, kind, casting) if axis is not None else _flat(_cast(x, kind, casting)), parts
    )
    axis = 0 if axis is None else _static(_integer(axis))
    _require(parts[0].ndim > 0, "arrays of rank 0 cannot be concatenated")
    if _is_run_time_list(parts):
        return _deliver(out, _concatenate_by_loop(parts, axis))
    return _deliver(out, core.sorted_like(prim.concat(*parts, axis), *parts))


concat = concatenate


def _concatenate_by_loop(arrays: Value, axis: int) -> Array:
    first = arrays[0]
    axis = _axis(axis, first.ndim)
    result, start = (
        empty(_replaced(first.shape, axis, builtins.sum(x.shape[axis] for x in arrays)), first.dtype),
        0,
    )
    for x in arrays:
        fits = _same_sizes(_replaced(x.shape, axis), _replaced(first.shape, axis))
        _require(fits, "cannot concatenate arrays of shapes {0} and {1}", first.shape, x.shape)
        core.assign(_along(result, axis, start, x.shape[axis]), x)
        start += x.shape[axis]
    return core.sorted_like(result, first)


def stack(
    arrays: Value, axis: int = 0, out: Array = None, *, dtype: DType = None, casting: str = "same_kind"
) -> Array:
    if _is_run_time_list(arrays) or is_a(arrays, "array"):
        _require(len(arrays) > 0, "need at least one array to stack")
        _check_options(casting)
        stacked = moveaxis(_cast(array(arrays), dtype, casting), 0, axis)
        return _deliver(out, core.sorted_like(stacked, expand_dims(arrays[0], axis)), casting)
    return concatenate(_each(lambda x: expand_dims(x, axis), arrays), axis, out, dtype=dtype, casting=casting)


def vstack(tup: Value, *, dtype: DType = None, casting: str = "same_kind") -> Array:
    return concatenate(_each(atleast_2d, tup), 0, dtype=dtype, casting=casting)


row_stack = vstack


def hstack(tup: Value, *, dtype: DType = None, casting: str = "same_kind") -> Array:
    parts = _each(atleast_1d, tup)
    _require(len(parts) > 0, "need at least one array to concatenate")
    return concatenate(parts, 0 if parts[0].ndim == 1 else 1, dtype=dtype, casting=casting)


def dstack(tup: Value) -> Array:
    return concatenate(_each(atleast_3d, tup), 2)


def _as_columns(x: Value) -> Array:
    a = atleast_1d(x)
    return a[:, None] if a.ndim == 1 else a


def column_stack(tup: Value) -> Array:
    return concatenate(_each(_as_columns, tup), 1)


def block(arrays: Value) -> Array:
    def depth(x: Value) -> int:
        if is_a(x, "tuple"):
            python.type_error("blocks are arranged in lists, not in tuples")
        _require(not is_a(x, "list") or len(x) > 0, "a list of blocks cannot be empty")
        return 1 + depth(x[0]) if is_a(x, "list") else 0

    def rank(x: Value) -> int:
        return builtins.max(meta.map(rank, tuple(x))) if is_a(x, "list") else ndim(x)

    def joined(x: Value, levels: int, axes: int) -> Array:
        _require(depth(x) == levels, "the lists of blocks must be equally deep")
        if levels == 0:
            return _at_least(array(x), axes)
        return concatenate(meta.map(lambda item: joined(item, levels - 1, axes), tuple(x)), -levels)

    if depth(arrays) == 0:
        return array(arrays, order="C")
    return joined(arrays, depth(arrays), builtins.max(depth(arrays), rank(arrays)))


def append(arr: Value, values: Value, axis: Axes = None) -> Array:
    return concatenate((asarray(arr), asarray(values)), axis)


def _with_axis(a: Value, axis: Axes) -> Value:
    """An array and an axis of it. Without an axis, the array is flattened."""
    return (_flat(a), 0) if axis is None else (asarray(a), _axis(axis, ndim(a)))


def delete(arr: Value, obj: Value, axis: Axes = None) -> Array:
    a, axis = _with_axis(arr, axis)
    n = a.shape[axis]
    if is_a(obj, "int", "scalar") and _is_integer(obj):
        at = _size(meta.wrap_index(python.as_index(obj), n, "index {0} is out of bounds for size {1}"))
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
    is_one = is_a(obj, "slice") or (_surely(size(obj) == 1) and _is_integer(asarray(obj)))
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
    if not core.is_constant(at.size == 1) and (a.ndim > 1 or not _surely(size(values) == 1)):
        python.refuse_unless(at.size != 1, "insert() at one position that is not known to be alone")
    prim.check(all((at >= -n) & (at <= n)), "IndexError", "an index is out of bounds for size {0}", n)
    at, new = prim.select(at < 0, at + n, at), array(values, a.dtype, ndmin=a.ndim)
    if _surely(size(at) == 1):
        new, cut = moveaxis(new, 0, axis) if ndim(at) == 0 else new, _size(at.item())
        new = prim.broadcast(new, *_replaced(a.shape, axis, new.shape[axis]))
        return _column_major_if(
            prim.concat(_along(a, axis, 0, cut), new, _along(a, axis, cut, n - cut), axis), a
        )
    # A new slice goes before the old one at its position, and a stable sort keeps it there.
    both = prim.concat(prim.broadcast(new, *_replaced(a.shape, axis, len(at))), a, axis)
    order = argsort(prim.concat(at, prim.iota(n), 0), kind="stable")
    return _column_major_if(prim.gather(both, order, axis, 0), a)


def array_split(ary: Value, indices_or_sections: Value, axis: int = 0) -> Value:
    a = asarray(ary)
    axis = _axis(axis, a.ndim)
    if ndim(indices_or_sections) > 0:
        cuts = indices_or_sections
        return [
            _sliced(a, axis, cuts[i - 1] if i else 0, cuts[i] if i < len(cuts) else None)
            for i in _turns(len(cuts) + 1)
        ]
    count = int(indices_or_sections)
    _require(count > 0, "the number of sections must be positive")
    each, extra = a.shape[axis] // count, a.shape[axis] % count
    longer: Function = lambda i: prim.minimum(core.size(i), extra)
    return [_along(a, axis, i * each + longer(i), each + longer(i + 1) - longer(i)) for i in _turns(count)]


def _turns(n: int) -> Iterable:
    """range(n), as a tuple if that is short, so that a loop over it is unrolled."""
    return _count(n) if _surely(n <= 64) else range(n)


def split(ary: Value, indices_or_sections: Value, axis: int = 0) -> Value:
    if ndim(indices_or_sections) > 0:
        return array_split(ary, indices_or_sections, axis)
    a, count = asarray(ary), int(indices_or_sections)
    axis = _axis(axis, a.ndim)
    length = a.shape[axis]
    prim.check(count != 0, "ZeroDivisionError", "division by zero")
    _require(count > 0, "the number of sections must be positive")
    _require(
        length % indices_or_sections == 0, "a size of {0} does not split into {1} equal parts", length, count
    )
    python.refuse_unless(count == indices_or_sections, "split() into {0} parts", indices_or_sections)
    each = length // count
    return [_along(a, axis, i * each, each) for i in _turns(count)]


def hsplit(ary: Value, indices_or_sections: Value) -> Value:
    _require(ndim(ary) >= 1, "hsplit() needs an array of rank 1 or more")
    return split(ary, indices_or_sections, 1 if ndim(ary) > 1 else 0)


def vsplit(ary: Value, indices_or_sections: Value) -> Value:
    _require(ndim(ary) >= 2, "vsplit() needs an array of rank 2 or more")
    return split(ary, indices_or_sections, 0)


def dsplit(ary: Value, indices_or_sections: Value) -> Value:
    _require(ndim(ary) >= 3, "dsplit() needs an array of rank 3 or more")
    return split(ary, indices_or_sections, 2)


def unstack(x: Array, /, *, axis: int = 0) -> Value:
    _require(x.ndim > 0, "an array of rank 0 cannot be unstacked")
    return tuple(moveaxis(x, _axis(axis, x.ndim), 0))


def tile(A: Value, reps: Value) -> Array:
    counts = meta.map(_size, tuple(reps) if ndim(reps) else (reps,))
    a = _at_least(asarray(A), len(counts))
    times = (*_copies(1, a.ndim - len(counts)), *counts)
    if _surely(_same_sizes(times, _copies(1, a.ndim))):
        return array(a)
    spread = prim.reshape(a, *_chained(meta.map(lambda n: (1, n), a.shape)))
    tiles = prim.broadcast(spread, *_chained(meta.zip(times, a.shape))).copy()
    return prim.reshape(tiles, *meta.map(lambda k, n: k * n, times, a.shape))


def repeat(a: Value, repeats: Value, axis: Axes = None) -> Array:
    a, axis = _with_axis(atleast_1d(a), axis)
    n = a.shape[axis]
    _require(ndim(repeats) <= 1, "the repeats must be a vector or a number")
    if _surely(size(repeats) == 1):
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
        python.type_error("the widths of pad() must be integers")
    if a.ndim == 0:
        return a.copy()
    widths = meta.map(lambda pair: meta.map(_size, pair), _pairs(pad_width, a.ndim))
    for before, after in widths:
        _require((before >= 0) & (after >= 0), "the widths of pad() must not be negative")
    if mode == "empty" or (mode == "constant" and ndim(value) == 0):
        sizes = meta.map(lambda n, pair: pair[0] + n + pair[1], a.shape, widths)
        result = full(sizes, _as_stored(asarray(value)[()], a.dtype))
        core.assign(
            prim.slice(result, *_chained(meta.map(lambda n, pair: (pair[0], n, 1), a.shape, widths))), a
        )
        return _column_major_if(result, a)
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
    n, nearest = a.shape[axis], clip(at, 0, a.shape[axis] - 1)
    if mode == "edge" or mode == "wrap":
        return prim.gather(a, nearest if mode == "edge" else at % n, axis, 0)
    if mode == "reflect" or mode == "symmetric":
        period = 2 * n if mode == "symmetric" else prim.maximum(2 * n - 2, 1)
        return prim.gather(a, minimum(at % period, period - (mode == "symmetric") - at % period), axis, 0)
    if mode == "linear_ramp":
        steps = prim.reshape(len(at) - abs(at - nearest), len(at), *_copies(1, a.ndim - 1 - axis))
        value = steps * ((prim.gather(a, nearest, axis, 0) - 1.0 * value) / len(at)) + value
        value = floor(value) if _is_integer(a) else value
    elif mode == "constant":
        value = _as_stored(value, a.dtype)
    else:
        statistic = (
            max if mode == "maximum" else min if mode == "minimum" else mean if mode == "mean" else median
        )
        value = statistic(a, axis, keepdims=True)
        value = round(value) if _is_integer(a) else value
    return full(_replaced(a.shape, axis, len(at)), value, a.dtype)

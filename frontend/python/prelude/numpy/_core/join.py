"""Joining and splitting arrays."""

from ... import Array, Axes, DType, Function, Iterable, Value, core, meta, prim
from ...core import is_a
from ...language import errors, protocols
from ...language.numerics import surely
from .arguments import _axis, _check_options, _integer, _require, _require_array, _same_sizes, _static
from .convert import _at_least, _deliver, _operand, _require_shape_of, array, asarray, ndim
from .create import empty
from .shape import _along, _flat, _sliced, atleast_1d, atleast_2d, atleast_3d, expand_dims, moveaxis
from .tuples import _count, _replaced
from .types import _cast, _dtype_or


def _is_run_time_list(x: Value) -> bool:
    return is_a(x, "list") and not core.is_constant(x)


def _each(function: Function, arrays: Value) -> Value:
    if _is_run_time_list(arrays) or (is_a(arrays, "array") and not core.is_constant(len(arrays))):
        return [function(x) for x in arrays]
    if not is_a(arrays, "tuple", "list", "array") and not protocols.defines(arrays, "_fields"):
        errors.type_error("the arrays must be given as a sequence, not {0}", arrays)
    return meta.map(function, tuple(arrays))


def concatenate(
    arrays: Value, /, axis: Axes = 0, out: Array = None, *, dtype: DType = None, casting: str = "same_kind"
) -> Array:
    if out is not None:
        _require_array(out)
        if dtype is not None:
            errors.type_error("give `out` or `dtype`, not both")
        dtype = out.dtype
    if casting != "same_kind":
        _check_options(casting)
    parts = _each(_operand if axis is None else asarray, arrays)
    _require(len(parts) > 0, "need at least one array to concatenate")
    kind = _dtype_or(dtype, parts[0] if _is_run_time_list(parts) else core.promote(*parts))
    ready: Function = lambda x: _flat(_cast(x, kind, casting)) if axis is None else _cast(x, kind, casting)
    pieces, along = _each(ready, parts), 0 if axis is None else _static(_integer(axis))
    _require(pieces[0].ndim > 0, "arrays of rank 0 cannot be concatenated")
    if _is_run_time_list(pieces):
        result = _concatenate_by_loop(pieces, along)
    else:
        result = core.sorted_like(prim.concat(*pieces, along), *pieces)
    if not _overlaps(parts, out):
        return _deliver(out, result)
    # NumPy copies one part after another, so each sees what those before it wrote.
    _require_shape_of(out, result)
    along, start = _axis(along, out.ndim), 0
    for part in parts:
        piece = ready(part)
        core.assign(_along(out, along, start, piece.shape[along]), piece)
        start += piece.shape[along]
    return out


concat = concatenate


def _overlaps(arrays: Value, out: Array) -> bool:
    return is_a(out, "array") and core.may_reach(arrays, out)


def _concatenate_by_loop(arrays: Value, axis: int) -> Array:
    first = arrays[0]
    axis = _axis(axis, first.ndim)
    result, start = (
        empty(_replaced(first.shape, axis, sum(x.shape[axis] for x in arrays)), first.dtype),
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
    if (_is_run_time_list(arrays) or is_a(arrays, "array")) and not _overlaps(arrays, out):
        _require(len(arrays) > 0, "need at least one array to stack")
        _check_options(casting)
        stacked = moveaxis(_cast(array(arrays), dtype, casting), 0, axis)
        stacked = _cast(stacked, out.dtype, casting) if is_a(out, "array") else stacked
        return _deliver(out, core.sorted_like(stacked, expand_dims(arrays[0], axis)))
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
            errors.type_error("blocks are arranged in lists, not in tuples")
        _require(not is_a(x, "list") or len(x) > 0, "a list of blocks cannot be empty")
        return 1 + depth(x[0]) if is_a(x, "list") else 0

    def rank(x: Value) -> int:
        return max(meta.map(rank, tuple(x))) if is_a(x, "list") else ndim(x)

    def joined(x: Value, levels: int, axes: int) -> Array:
        _require(depth(x) == levels, "the lists of blocks must be equally deep")
        if levels == 0:
            return _at_least(array(x), axes)
        return concatenate(meta.map(lambda item: joined(item, levels - 1, axes), tuple(x)), -levels)

    if depth(arrays) == 0:
        return array(arrays, order="C")
    return joined(arrays, depth(arrays), max(depth(arrays), rank(arrays)))


def append(arr: Value, values: Value, axis: Axes = None) -> Array:
    return concatenate((asarray(arr), asarray(values)), axis)


def _with_axis(a: Value, axis: Axes) -> Value:
    """An array and an axis of it. Without an axis, the array is flattened."""
    return (_flat(a), 0) if axis is None else (asarray(a), _axis(axis, ndim(a)))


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
    return _count(n) if surely(n <= 64) else range(n)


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
    errors.refuse_unless(count == indices_or_sections, "split() into {0} parts", indices_or_sections)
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

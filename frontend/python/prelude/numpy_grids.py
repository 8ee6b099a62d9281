"""Arrays of coordinates, and functions that are applied at each of them."""

from . import Array, DType, Function, Iterable, Value, core, is_a, meta, prim
from .numpy import (
    _astype,
    _axis,
    _copies,
    _count,
    _operand,
    _option,
    _picked,
    _product,
    _replaced,
    _require,
    _sizes,
    asarray,
)
from .numpy_create import arange, array, full, linspace, zeros, zeros_like
from .numpy_elementwise import abs
from .numpy_join import _as_columns, concatenate, stack
from .numpy_reduce import any
from .numpy_shape import _flat, _permuted, atleast_1d, broadcast_arrays, moveaxis, ravel
from .numpy_types import _is_complex, bool_, result_type


def _crossed(vectors: Value, sparse: bool) -> Value:
    """Puts each vector along an axis of its own."""
    sizes, rank = meta.map(len, vectors), len(vectors)
    lines = meta.map(
        lambda k: prim.reshape(vectors[k], *_replaced(_copies(1, rank), k, sizes[k])), _count(rank)
    )
    return lines if sparse else meta.map(lambda line: core.copy(prim.broadcast(line, *sizes)), lines)


def meshgrid(*xi: Value, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> Value:
    order = _count(len(xi))
    if _option("indexing", indexing, "xy, ij") == 0 and len(xi) > 1:
        order = (1, 0, *order[2:])
    lines = _picked(_crossed(meta.map(_flat if copy else ravel, _picked(xi, order)), True), order)
    grids = lines if sparse else broadcast_arrays(*lines)
    return meta.map(core.copy, grids) if copy else grids


def indices(dimensions: Value, dtype: DType = int, sparse: bool = False) -> Value:
    grids = _crossed(meta.map(lambda n: _astype(prim.iota(n), dtype), _sizes(dimensions)), sparse)
    return grids if sparse else stack(grids) if grids else zeros(0, dtype)


def fromfunction(function: Function, shape: Value, *, dtype: DType = float, **kwargs: Value) -> Value:
    return function(
        *_crossed(meta.map(lambda n: _astype(prim.iota(n), dtype), _sizes(shape)), False), **kwargs
    )


def _ticks(part: Value) -> Array:
    """What a slice stands for. An imaginary step is a count of points, which include the end."""
    start, stop, step = (
        0 if part.start is None else part.start,
        part.stop,
        1 if part.step is None else part.step,
    )
    return linspace(start, stop, int(abs(step))) if _is_complex(step) else arange(start, stop, step)


def _grid(parts: Value, sparse: bool) -> Value:
    vectors = meta.map(_ticks, parts)
    return _crossed(meta.map(lambda x: _astype(x, core.promote(*vectors)), vectors), sparse)


class mgrid:
    def __class_getitem__(cls, key: Value) -> Array:
        return stack(_grid(key, False)) if is_a(key, "tuple") else _ticks(key)


class ogrid:
    def __class_getitem__(cls, key: Value) -> Value:
        return _grid(key, True) if is_a(key, "tuple") else _ticks(key)


def _pieces(key: Value) -> Value:
    items = key if is_a(key, "tuple") else (key,)
    if is_a(items[0], "str"):
        core.unsupported("a directive such as '{0}' in r_ or c_", items[0])
    items = meta.map(lambda x: _ticks(x) if is_a(x, "slice") else _operand(x), items)
    return meta.map(lambda x: atleast_1d(_astype(x, result_type(*items))), items)


class r_:
    def __class_getitem__(cls, key: Value) -> Array:
        return concatenate(_pieces(key))


class c_:
    def __class_getitem__(cls, key: Value) -> Array:
        return concatenate(meta.map(_as_columns, _pieces(key)), -1)


class s_:
    def __class_getitem__(cls, key: Value) -> Value:
        return key


class index_exp:
    def __class_getitem__(cls, key: Value) -> Value:
        return key if is_a(key, "tuple") else (key,)


def _index_at(position: Value, sizes: Value) -> Value:
    """The index of the element at a position in row-major order."""
    if len(sizes) <= 1:
        return (position,) if sizes else ()
    return (*_index_at(position // sizes[-1], sizes[:-1]), position % sizes[-1])


def ndindex(*shape: Value) -> Iterable:
    sizes = _sizes(shape[0] if len(shape) == 1 else shape)
    return map(lambda position: _index_at(position, sizes), range(_product(sizes)))


def ndenumerate(arr: Value) -> Iterable:
    a = asarray(arr)
    return map(lambda index: (index, a[index]), ndindex(a.shape))


def apply_along_axis(func1d: Function, axis: int, arr: Value, *args: Value, **kwargs: Value) -> Array:
    a = moveaxis(arr, axis, -1)
    axis, outer = _axis(axis, a.ndim), a.shape[:-1]
    _require(_product(outer) > 0, "there is nothing to apply the function to")
    first = asarray(func1d(a[_copies(0, len(outer))], *args, **kwargs))
    results = full((*outer, *first.shape), first)
    for position in range(1, _product(outer)):
        index = _index_at(position, outer)
        results[index] = func1d(a[index], *args, **kwargs)
    order = _count(results.ndim)
    return _permuted(results, (*order[:axis], *order[len(outer) :], *order[axis : len(outer)]))


def vectorize(pyfunc: Function, otypes: Value = None) -> Function:
    def vectorized(*args: Value) -> Array:
        arrays = broadcast_arrays(*args)
        sizes, columns = arrays[0].shape, meta.map(_flat, arrays)
        _require(
            (otypes is not None) | (_product(sizes) > 0), "a vectorized function needs otypes for no elements"
        )
        results = [pyfunc(*(column[i].item() for column in columns)) for i in range(_product(sizes))]
        kind = None if otypes is None else (core.characters(otypes) if is_a(otypes, "str") else otypes)[0]
        return core.laid_out_like(array(results, kind).reshape(sizes), *arrays)

    return vectorized


def piecewise(x: Value, condlist: Value, funclist: Value, *args: Value, **kw: Value) -> Array:
    a, functions = asarray(x), tuple(funclist)
    masks = asarray(condlist, bool_)
    masks = tuple(masks) if masks.ndim > a.ndim else (masks,)
    if len(functions) == len(masks) + 1:
        masks = (*masks, ~any(stack(masks), 0))
    _require(
        len(functions) == len(masks), "there must be a function for each condition, and at most one more"
    )
    result = zeros_like(a)
    for mask, function in meta.zip(masks, functions):
        if not callable(function):
            result[mask] = function
        elif any(mask):
            result[mask] = function(a[mask], *args, **kw)
    return result

"""Arrays of coordinates, and functions that are applied at each of them."""

from ... import Array, DType, Function, Iterable, Number, Value, core, meta, prim
from ...core import is_a
from ...language import errors
from ...language.numerics import is_complex, is_integer, surely
from ...stdlib import builtins, math
from .._core.arguments import _axis, _check_placement, _option, _require, _size, _sizes
from .._core.convert import _astype, _operand, asarray, nan, ndim
from .._core.create import _positions, arange, full, zeros, zeros_like
from .._core.elementwise import abs, floor, log10, power, sign
from .._core.join import _as_columns, concatenate, stack
from .._core.reduce import all, any
from .._core.shape import _flat, _permuted, atleast_1d, broadcast_arrays, moveaxis, ravel
from .._core.tuples import _chained, _copies, _count, _has, _picked, _product, _replaced, _without
from .._core.types import _dtype_or, _part_type, _Private, result_type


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
    return meta.map(lambda grid: grid.copy(), grids) if copy else grids


def indices(dimensions: Value, dtype: DType = int, sparse: bool = False) -> Value:
    grids = _crossed(meta.map(lambda n: _astype(prim.iota(n), dtype), _sizes(tuple(dimensions))), sparse)
    return grids if sparse else stack(grids) if grids else zeros(0, dtype)


def fromfunction(
    function: Function, shape: Value, *, dtype: DType = float, like: Value = None, **kwargs: Value
) -> Value:
    _check_placement(None, like)
    return function(
        *_crossed(meta.map(lambda n: _astype(prim.iota(n), dtype), _sizes(tuple(shape))), False), **kwargs
    )


def _bounds(part: Value) -> Value:
    if not is_a(part, "slice"):
        errors.attribute_error("{0} has no attribute 'step'", part)
    return 0 if part.start is None else part.start, part.stop, 1 if part.step is None else part.step


def _ticks(part: Value) -> Array:
    """What a slice stands for in r_. An imaginary step is a count of points, which include the end."""
    start, stop, step = _bounds(part)
    return linspace(start, stop, int(abs(step))) if is_complex(step) else arange(start, stop, step)


def _line(part: Value, kind: DType) -> Array:
    """The same in a grid, where each point is a multiple of the step from the start."""
    start, stop, step = _bounds(part)
    if is_complex(step):
        count = int(abs(step))
        step = (stop - start) / float(count - 1 if count != 1 else 1)
    elif is_integer(kind):
        return arange(start, stop, step)
    else:
        count = math.ceil((stop - start) / step)
    return arange(count, dtype=kind) * step + start


def _grid_type(parts: Value) -> DType:
    numbers = _chained(meta.map(_bounds, parts))
    return core.dtype(core.promote(0, *meta.map(lambda x: builtins.abs(x) if is_complex(x) else x, numbers)))


def _grid(key: Value, sparse: bool) -> Value:
    if not is_a(key, "tuple"):
        return _line(key, _grid_type((key,))) if is_complex(_bounds(key)[2]) else _ticks(key)
    lines = _crossed(meta.map(lambda part: _line(part, _grid_type(key)), key), sparse)
    for start, stop, step in () if sparse else meta.map(_bounds, key):
        _require(is_complex(step) or (stop - start) / step > -1, "a size cannot be negative")
    return lines if sparse else stack(lines)


class mgrid(_Private):
    def __class_getitem__(cls, key: Value) -> Array:
        return _grid(key, False)


class ogrid(_Private):
    def __class_getitem__(cls, key: Value) -> Value:
        return _grid(key, True)


def _pieces(key: Value) -> Value:
    items = key if is_a(key, "tuple") else (key,)
    if is_a(items[0], "str"):
        core.unsupported("a directive such as '{0}' in r_ or c_", items[0])
    items = meta.map(lambda x: _ticks(x) if is_a(x, "slice") else _operand(x), items)
    return meta.map(lambda x: atleast_1d(_astype(x, result_type(*items))), items)


class r_(_Private):
    def __class_getitem__(cls, key: Value) -> Array:
        return concatenate(_pieces(key))


class c_(_Private):
    def __class_getitem__(cls, key: Value) -> Array:
        return concatenate(meta.map(_as_columns, _pieces(key)), -1)


class s_(_Private):
    def __class_getitem__(cls, key: Value) -> Value:
        return key


class index_exp(_Private):
    def __class_getitem__(cls, key: Value) -> Value:
        return key if is_a(key, "tuple") else (key,)


def _index_at(position: Value, sizes: Value) -> Value:
    """The index of the element at a position in row-major order."""
    if len(sizes) <= 1:
        return (position,) if sizes else ()
    return (*_index_at(position // sizes[-1], sizes[:-1]), position % sizes[-1])


def ndindex(*shape: Value) -> Iterable:
    sizes = _sizes(shape[0] if len(shape) == 1 else shape)
    for n in sizes:
        _require(n >= 0, "a size cannot be negative")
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
        results[index] = asarray(func1d(a[index], *args, **kwargs))
    order = _count(results.ndim)
    return _permuted(results, (*order[:axis], *order[len(outer) :], *order[axis : len(outer)]))


def vectorize(
    pyfunc: Function = ...,
    otypes: Value = None,
    doc: Value = None,
    excluded: Value = None,
    cache: bool = False,
    signature: Value = None,
) -> Function:
    if pyfunc is ...:
        return lambda later: vectorize(later, otypes, doc, excluded, cache, signature)
    if not callable(pyfunc):
        errors.type_error("{0} is not callable", pyfunc)
    if cache or signature is not None:
        core.unsupported("vectorize() with a cache or a signature")
    kinds = None if otypes is None else core.characters(otypes) if is_a(otypes, "str") else tuple(otypes)
    fixed = () if excluded is None else tuple(excluded)

    def vectorized(*args: Value, **kwargs: Value) -> Value:
        keys, values = (*_count(len(args)), *kwargs), (*args, *kwargs.values())
        mapped = _without(keys, fixed)

        def call(items: Value) -> Value:
            given = meta.map(
                lambda key, x: items[core.position(mapped, key)] if _has(mapped, key) else x, keys, values
            )
            return pyfunc(*given[: len(args)], **dict(meta.zip(keys, given)[len(args) :]))

        arrays = meta.map(lambda key: values[core.position(keys, key)], mapped)
        return _elementwise(call, arrays, kinds) if arrays else call(())

    return vectorized


def _elementwise(function: Function, operands: Value, kinds: Value) -> Value:
    """Calls a function on a tuple of Python's numbers. A trial on NumPy's scalars tells the dtypes."""
    arrays = broadcast_arrays(*operands)
    sizes, columns = arrays[0].shape, meta.map(_flat, arrays)

    def at(i: int) -> Value:
        return meta.map(lambda column: column[i], columns)

    if kinds is None:
        _require(_product(sizes) > 0, "a vectorized function needs otypes for no elements")
        kinds = meta.map(_type_of_result, _as_tuple(function(at(0))))
    results = meta.map(lambda kind: zeros(_product(sizes), kind), kinds)
    for i in range(_product(sizes)):
        items = _as_tuple(function(meta.map(lambda x: x.item(), at(i))))
        _require(len(items) == len(results), "the function must give one result for each dtype")
        for result, item in meta.zip(results, items):
            result[i] = item
    results = meta.map(lambda result: core.laid_out_like(prim.reshape(result, *sizes), *arrays), results)
    return results if len(results) > 1 else results[0]


def _as_tuple(x: Value) -> Value:
    return x if is_a(x, "tuple") else (x,)


def _type_of_result(x: Value) -> DType:
    return core.dtype(x) if is_a(x, "number", "array") else core.unsupported("an array made from {0}", x)


def piecewise(x: Value, condlist: Value, funclist: Value, *args: Value, **kw: Value) -> Array:
    a, functions = asarray(x), tuple(funclist)
    masks = asarray(condlist, prim.bool_)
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


def linspace(
    start: Number,
    stop: Number,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DType = None,
    axis: int = 0,
    *,
    device: Value = None,
) -> Value:
    _check_placement(device)
    start, stop, num = _operand(start), _operand(stop), _size(num)
    # An array keeps its byte order beside one of Python's numbers.
    model = stop if is_a(start, "int", "float") else start if is_a(stop, "int", "float") else None
    _require(num >= 0, "the number of samples, {0}, must not be negative", num)
    kind = core.dtype(core.promote(start, stop, 1.0))
    start, stop, gaps = _astype(start, kind), _astype(stop, kind), num - 1 if endpoint else num
    step = (stop - start) / prim.maximum(gaps, 1)
    counts = _positions(num, ndim(step))
    offsets = _astype(counts, _part_type(kind)) * step
    if ndim(step) > 0:
        # Beside a step of 0, NumPy scales the fractions instead.
        fractions = _astype(counts, _part_type(kind)) / prim.maximum(gaps, 1)
        offsets = prim.select(any(step == 0), fractions * (stop - start), offsets)
    else:
        errors.refuse_unless((step != 0) | (start == stop), "a step of linspace() that underflows")
    points = prim.select((counts == gaps) & (gaps > 0), stop, offsets + start)
    points = _astype(floor(points) if is_integer(_dtype_or(dtype, kind)) else points, dtype)
    points = core.in_byte_order_of(points, model if dtype is None else None)
    points = points if axis == 0 else moveaxis(points, 0, axis)
    if not retstep:
        return points
    if ndim(step) > 0 and not surely(gaps <= 0):
        errors.refuse_unless(gaps > 0, "the steps of linspace() where there may be only one point")
        return points, step
    return points, step if gaps > 0 else nan


def logspace(
    start: Number,
    stop: Number,
    num: int = 50,
    endpoint: bool = True,
    base: Number = 10.0,
    dtype: DType = None,
    axis: int = 0,
) -> Array:
    if ndim(base) > 0:
        core.unsupported("logspace() with an array of bases")
    return _astype(power(base, linspace(start, stop, num, endpoint, axis=axis)), dtype)


def geomspace(
    start: Number, stop: Number, num: int = 50, endpoint: bool = True, dtype: DType = None, axis: int = 0
) -> Array:
    kind = core.promote(asarray(start), asarray(stop), _dtype_or(dtype, float), prim.float64)
    start, stop = asarray(start, kind), asarray(stop, kind)
    _require(all(start != 0) & all(stop != 0), "a geometric sequence cannot include zero")
    turn = sign(start)
    points = logspace(log10(start / turn), log10(stop / turn), num, endpoint)
    counts = _positions(len(points), points.ndim - 1)
    points = prim.select((counts == num - 1) & bool(endpoint), stop / turn, points)
    points = prim.select(counts == 0, start / turn, points) * turn
    return _astype(points if axis == 0 else moveaxis(points, 0, axis), dtype)

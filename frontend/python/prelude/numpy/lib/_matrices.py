"""Diagonals and triangles."""

from ... import Array, DType, Function, Value, core, meta, prim
from ...language import overloads
from ...stdlib import builtins
from .._core.arguments import _check_placement, _distinct_axes, _require, _same_sizes, _size, _sizes, _static
from .._core.convert import _astype, asarray
from .._core.create import _c_or_f, _positions, arange, zeros
from .._core.index import nonzero
from .._core.loops import _zero
from .._core.order import _laid_out
from .._core.reduce import cumprod, sum
from .._core.shape import _along, _flat, _permuted
from .._core.tuples import _copies, _count, _full_ranges, _has, _product, _without
from .._core.types import _dtype_or


def _offsets(rows: int, columns: Value) -> Array:
    """For each element of a matrix, the diagonal that it lies on."""
    return arange(rows if columns is None else columns) - arange(rows)[:, None]


def eye(
    N: int,
    M: Value = None,
    k: int = 0,
    dtype: DType = float,
    order: str = "C",
    *,
    device: Value = None,
    like: Value = None,
) -> Array:
    _check_placement(device, like)
    rows, columns = _sizes((N, N if M is None else M))
    ones = prim.iota(_size(columns)) - _positions(_size(rows), 1) == overloads.as_index(k)
    return _laid_out(meta.convert(ones, _dtype_or(dtype, float)), _c_or_f(order))


def identity(n: int, dtype: DType = None, *, like: Value = None) -> Array:
    return eye(n, dtype=dtype, like=like)


def tri(N: int, M: Value = None, k: int = 0, dtype: DType = float, *, like: Value = None) -> Array:
    _check_placement(None, like)
    return meta.convert(_offsets(N, M) <= k, _dtype_or(dtype, float))


def _triangle(m: Value, keeps: Function) -> Array:
    a = asarray(m)
    _require(a.ndim > 0, "an array of rank 0 has no triangle")
    return prim.select(keeps(_offsets(a.shape[-2:][0], a.shape[-1])), a, _zero(a))


def tril(m: Value, k: int = 0) -> Array:
    return _triangle(m, lambda offsets: offsets <= k)


def triu(m: Value, k: int = 0) -> Array:
    return _triangle(m, lambda offsets: offsets >= k)


def _indices_of(mask: Array) -> Value:
    """Unlike those of nonzero, each lies in an array of its own."""
    return meta.map(core.copy, nonzero(mask))


def tril_indices(n: int, k: int = 0, m: Value = None) -> Value:
    return _indices_of(_offsets(n, m) <= k)


def triu_indices(n: int, k: int = 0, m: Value = None) -> Value:
    return _indices_of(_offsets(n, m) >= k)


def _matrix_sizes(a: Array) -> Value:
    _require(a.ndim == 2, "the array must have rank 2, not {0}", a.ndim)
    return a.shape


def tril_indices_from(arr: Array, k: int = 0) -> Value:
    return _indices_of(_offsets(*_matrix_sizes(arr)) <= k)


def triu_indices_from(arr: Array, k: int = 0) -> Value:
    return _indices_of(_offsets(*_matrix_sizes(arr)) >= k)


def diag_indices(n: int, ndim: int = 2) -> Value:
    return _copies(arange(n), _static(ndim))


def diag_indices_from(arr: Array) -> Value:
    _require(arr.ndim >= 2 and _same_sizes(arr.shape[1:], arr.shape[:-1]), "the array must be square")
    return diag_indices(len(arr), arr.ndim)


def _diagonal(a: Array, offset: int, axis1: int, axis2: int) -> Array:
    """A view, in which the diagonal is the last axis."""
    axes, offset = _distinct_axes((axis1, axis2), a.ndim), _size(offset)
    a = _permuted(a, (*_without(_count(a.ndim), axes), *axes))
    rows, columns = a.shape[-2:]
    down, right = prim.maximum(-offset, 0), prim.maximum(offset, 0)
    count = prim.maximum(prim.minimum(rows - down, columns - right), 0)
    return core.diagonal(prim.slice(a, *_full_ranges(a.shape[:-2]), down, count, 1, right, count, 1))


def diagonal(a: Value, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    view = _diagonal(asarray(a), offset, axis1, axis2)
    return prim.broadcast(view, *view.shape)  # Which is read-only, as NumPy's diagonal is.


def trace(
    a: Value, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DType = None, out: Array = None
) -> Array:
    return sum(_diagonal(asarray(a), offset, axis1, axis2), -1, dtype, out)


def diag(v: Value, k: int = 0) -> Array:
    a = asarray(v)
    _require(_has((1, 2), a.ndim), "diag() takes an array of rank 1 or 2, not {0}", a.ndim)
    return diagonal(a, k) if a.ndim == 2 else diagflat(a, k)


def diagflat(v: Value, k: int = 0) -> Array:
    items, k = _flat(v), _size(k)
    n = len(items) + abs(k)
    result = core.in_byte_order_of(zeros(n * n, items.dtype), items)
    core.assign(_along(result, 0, prim.maximum(k, -k * n), len(items), n + 1), items)
    return prim.reshape(result, n, n)


def fill_diagonal(a: Array, val: Value, wrap: bool = False) -> None:
    _require(a.ndim >= 2, "the array must have rank 2 or more")
    if a.ndim > 2:
        _require(_same_sizes(a.shape[1:], a.shape[:-1]), "the array must be square")
    step = builtins.sum(meta.map(lambda k: _product(a.shape[k + 1 :]), _count(a.ndim)))
    a.flat[: None if wrap or a.ndim > 2 else a.shape[1] * a.shape[1] : step] = val


def vander(x: Value, N: Value = None, increasing: bool = False) -> Array:
    a = asarray(x)
    _require(a.ndim == 1, "vander() takes an array of rank 1, not {0}", a.ndim)
    a, counts = _astype(a, core.promote(a, prim.int64)), prim.iota(len(a) if N is None else _size(N))
    powers = cumprod(prim.select(counts == 0, prim.cast(1, a.dtype), a[:, None]), 1)
    return powers if increasing else core.copy(powers[:, ::-1])

"""Reductions and products."""

from . import Array, Axes, DType, Function, Value, core, meta, prim, python, ufunc
from .numpy import _astype, _axes, _axis, _count, _operand, _product, _store, asarray
from .numpy_shape import ravel


def _reduce(op: Function, a: Array, axis: Axes, keepdims: bool) -> Array:
    sizes = core.shape(a)
    axes = _axes(axis, core.length(sizes))
    result = op(a, *axes)
    if not keepdims or not axes:
        return result
    return prim.reshape(result, *meta.map(lambda k: 1 if k in axes else sizes[k], _count(core.length(sizes))))


def _reduced_size(a: Array, axis: Axes) -> int:
    sizes = core.shape(a)
    return _product(meta.map(lambda k: sizes[k], _axes(axis, core.length(sizes))))


def _accumulating(op: Function) -> Function:
    def reduction(
        a: Value, axis: Axes = None, dtype: DType = None, out: Array = None, keepdims: bool = False
    ) -> Array:
        a = _operand(a)
        if dtype is None and core.dtype_kind(a) not in ("f", "c"):
            dtype = "uint64" if core.dtype_kind(a) == "u" else int
        return _store(out, _reduce(op, _astype(a, dtype), axis, keepdims))

    return reduction


def _selecting(op: Function) -> Function:
    def reduction(a: Value, axis: Axes = None, out: Array = None, keepdims: bool = False) -> Array:
        a = _operand(a)
        prim.check(_reduced_size(a, axis) > 0, "ValueError", "there are no elements to take the extreme of")
        return _store(out, _reduce(op, a, axis, keepdims))

    return reduction


def _testing(op: Function) -> Function:
    def reduction(a: Value, axis: Axes = None, out: Array = None, keepdims: bool = False) -> Array:
        return _store(out, _reduce(op, _astype(_operand(a), bool), axis, keepdims))

    return reduction


def _locating(extreme: Function) -> Function:
    def reduction(a: Value, axis: Axes = None, out: Array = None, *, keepdims: bool = False) -> Array:
        a = asarray(a)
        count = _reduced_size(a, axis)
        spread = (
            a.shape if axis is None else (count, *meta.map(lambda _: 1, a.shape[_axis(axis, a.ndim) + 1 :]))
        )
        wins = (a == extreme(a, axis, keepdims=True)) | (a != a)
        positions = prim.select(wins, prim.reshape(prim.iota(count), *spread), count)
        return _store(out, _reduce(prim.reduce_min, positions, axis, keepdims))

    return reduction


sum = _accumulating(prim.reduce_sum)
prod = _accumulating(prim.reduce_prod)
min = _selecting(prim.reduce_min)
max = _selecting(prim.reduce_max)
amin = min
amax = max
all = _testing(prim.reduce_min)
any = _testing(prim.reduce_max)
argmin = _locating(min)
argmax = _locating(max)


def _as_float(a: Value, dtype: DType) -> Array:
    a = _operand(a)
    return _astype(a, float if dtype is None and core.dtype_kind(a) != "f" else dtype)


def mean(
    a: Value, axis: Axes = None, dtype: DType = None, out: Array = None, keepdims: bool = False
) -> Array:
    a = _as_float(a, dtype)
    return _store(out, _astype(_reduce(prim.reduce_sum, a, axis, keepdims) / _reduced_size(a, axis), dtype))


def var(
    a: Value, axis: Axes = None, dtype: DType = None, out: Array = None, ddof: int = 0, keepdims: bool = False
) -> Array:
    a = _as_float(a, dtype)
    centred, freedom = a - mean(a, axis, keepdims=True), _reduced_size(a, axis) - ddof
    return _store(
        out, _reduce(prim.reduce_sum, centred * centred, axis, keepdims) / (freedom if freedom > 0 else 0)
    )


def std(
    a: Value, axis: Axes = None, dtype: DType = None, out: Array = None, ddof: int = 0, keepdims: bool = False
) -> Array:
    return _store(out, ufunc.sqrt(var(a, axis, dtype, None, ddof, keepdims)))


def matmul(x1: Value, x2: Value, /, out: Array = None) -> Array:
    a, b = asarray(x1), asarray(x2)
    left, right, kind = core.shape(a), core.shape(b), core.promote(a, b)
    if not left or not right:
        python.type_error("matmul does not take an array of rank 0")
    a, b = meta.convert(a, kind), meta.convert(b, kind)
    if core.length(left) > 1 and core.length(right) > 1:
        return _store(out, prim.matmul(a, b))
    product = prim.matmul(a if left[1:] else a[None], b if right[1:] else b[:, None])
    product = product if left[1:] else product[..., 0, :]
    return _store(out, product if right[1:] else product[..., 0][()])


def dot(a: Value, b: Value, out: Array = None) -> Array:
    a, b = asarray(a), asarray(b)
    if a.ndim == 0 or b.ndim == 0:
        return _store(out, a * b)
    if b.ndim <= 2 or a.ndim == 1:
        return matmul(a, b, out)
    return _store(
        out, (prim.reshape(a, *a.shape[:-1], *meta.map(lambda _: 1, b.shape[1:]), a.shape[-1]) @ b)[..., 0, :]
    )


def outer(a: Value, b: Value, out: Array = None) -> Array:
    return _store(out, ravel(a)[:, None] * ravel(b))

"""The part of `numpy.linalg` that is composed from the factorisations and from NumPy itself."""

from ... import Array, Axes, DType, Function, Value, core, meta, prim, ufunc
from ...core import is_a
from ...language import derivatives, errors, overloads
from ...language.numerics import is_complex, surely
from ...stdlib import math
from .._core.arguments import _axes
from .._core.convert import _has_dtype, asarray
from .._core.create import zeros_like
from .._core.order import _as_reduced, _copy_like
from .._core.products import cross as _numpy_cross, dot, matmul as _numpy_matmul
from .._core.products import tensordot as _numpy_tensordot, vecdot as _numpy_vecdot
from .._core.shape import moveaxis, swapaxes
from .._core.tuples import _count, _product
from ..lib._matrices import diagonal as _numpy_diagonal, trace as _numpy_trace
from ._factorisations import _adjoint, _identity, _matrices, _part, _require, _result, _result_for
from ._factorisations import _result_type, _squares, _stack, _widened, inv, solve, svd, svdvals
from ._twins import _lower_hermitian, _pseudoinverse_twin, _smooth_determinant


def det(a: Value) -> Array:
    a, kind = _squares(a)
    return _result_for(a, _smooth_determinant(a), kind)


def _epsilon(kind: DType) -> float:
    return 2.0**-23 if core.item_size(_part(kind)) == 4 else 2.0**-52


def _greatest(x: Array, *axes: int) -> Array:
    """Of magnitudes, so that it is 0 if there are none."""
    return ufunc.maximum(_as_reduced(prim.reduce_max(x, *axes), x, axes), 0)


def _euclidean(x: Array, axes: Value) -> Array:
    squares = prim.real(x) * prim.real(x) + prim.imag(x) * prim.imag(x) if is_complex(x) else x * x
    return derivatives.as_norm(ufunc.sqrt(_as_reduced(prim.reduce_sum(squares, *axes), x, axes)))


def _vector_norm(x: Array, ord: Value, axes: Value) -> Array:
    prim.check(not is_a(ord, "str"), "ValueError", "vectors have no norm of order {0}", ord)
    if ord is None or ord == 2:
        return _euclidean(x, axes)
    magnitudes = ufunc.abs(x)
    if ord == math.inf:
        return _greatest(magnitudes, *axes)
    if ord == -math.inf:
        return magnitudes.min(axes)
    if ord == 0 or ord == 1:
        return (magnitudes if ord == 1 else prim.cast(x != 0, magnitudes.dtype)).sum(axes)
    ord = meta.convert(ord, magnitudes.dtype)
    return derivatives.as_norm((magnitudes**ord).sum(axes) ** (1 / ord))


def _matrix_norm(x: Array, ord: Value, axes: Value) -> Array:
    prim.check(axes[0] != axes[1], "ValueError", "the two axes of a norm are the same")
    if ord is None or (is_a(ord, "str") and ord in ("fro", "f")):
        return _euclidean(x, axes)
    x = moveaxis(x, axes, (-2, -1))
    if is_a(ord, "str"):
        prim.check(ord == "nuc", "ValueError", "matrices have no norm of order {0}", ord)
        return svdvals(x).sum(-1)
    order = abs(ord)
    prim.check(order in (1, 2, math.inf), "ValueError", "matrices have no norm of order {0}", ord)
    sizes = svdvals(x) if order == 2 else ufunc.abs(x).sum(-2) if order == 1 else ufunc.abs(x).sum(-1)
    return _greatest(sizes, sizes.ndim - 1) if ord > 0 else sizes.min(-1)


def _cornered(length: Array, x: Array, axes: Value) -> Array:
    """The square of a norm that is not Euclidean has no second derivative at the origin."""
    moving = prim.real(x) + prim.imag(x) if is_complex(x) else x
    square = derivatives.without_curvature(prim.broadcast(prim.cast(0, moving.dtype), *x.shape), moving)
    return prim.select((x != 0).any(axes), length, derivatives.as_norm(ufunc.sqrt(square.sum(axes))))


def _norm(measure: Function, x: Array, ord: Value, axes: Value, keepdims: bool) -> Array:
    x = x if core.dtype_kind(x) in ("f", "c") else prim.cast(x, core.dtype(float))
    result = measure(x, ord, axes)
    if core.derivative_order() > 1 and is_a(ord, "number") and ord not in (0, 2):
        result = _cornered(result, x, axes)
    if not keepdims or not axes:
        return result
    return prim.reshape(result, *meta.map(lambda k: 1 if k in axes else x.shape[k], _count(x.ndim)))


def norm(x: Value, ord: Value = None, axis: Axes = None, keepdims: bool = False) -> Array:
    x = asarray(x)
    axes = _axes(axis, x.ndim)
    is_plain = ord is None and axis is None
    prim.check(is_plain or len(axes) in (1, 2), "ValueError", "a norm takes one or two axes")
    return _norm(_matrix_norm if len(axes) == 2 else _vector_norm, x, ord, axes, keepdims)


def vector_norm(x: Value, /, *, axis: Axes = None, keepdims: bool = False, ord: Value = 2) -> Array:
    x = asarray(x)
    return _norm(_vector_norm, x, ord, _axes(axis, x.ndim), keepdims)


def matrix_norm(x: Value, /, *, keepdims: bool = False, ord: Value = "fro") -> Array:
    return norm(x, ord, (-2, -1), keepdims)


def cond(x: Value, p: Value = None) -> Array:
    x = _stack(x)
    _require(x.shape[-1] * x.shape[-2] > 0, "cond is not defined on empty arrays")
    kind = _part(_result_type(x))
    if p is None or p == 2 or p == -2:
        values = svdvals(x)
        ratio = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    else:
        wide = _squares(x)[0]
        inverse = prim.solve(wide, _identity(x.shape[-1], wide.dtype))
        ratio = meta.convert(matrix_norm(x, ord=p) * matrix_norm(inverse, ord=p), kind)
    # A NaN comes from one in the matrix, or else from its being singular.
    undefined = prim.select((x != x).any((-2, -1)), prim.cast(math.nan, kind), prim.cast(math.inf, kind))
    return prim.select(ratio != ratio, undefined, ratio)


def matrix_rank(A: Value, tol: Value = None, hermitian: bool = False, *, rtol: Value = None) -> Value:
    prim.check(tol is None or rtol is None, "ValueError", "give `tol` or `rtol`, not both")
    A = asarray(A)
    if A.ndim < 2:
        return int((A != 0).any())
    values = svd(A, compute_uv=False, hermitian=hermitian)
    if tol is not None:
        return (values > asarray(tol)[..., None]).sum(-1)
    rtol = max(A.shape[-2:]) * _epsilon(values.dtype) if rtol is None else asarray(rtol)
    return (values > (_greatest(values, values.ndim - 1) * rtol)[..., None]).sum(-1)


def _reciprocals(values: Array, ratio: Value) -> Value:
    """Of the singular values that are more than a ratio of the greatest, and which those are."""
    kept = values > (_greatest(values, values.ndim - 1) * ratio)[..., None]
    return prim.select(kept, 1 / values, prim.cast(0, values.dtype)), kept


def pinv(a: Value, rcond: Value = None, hermitian: bool = False, *, rtol: Value = ...) -> Array:
    prim.check(rcond is None or rtol is ..., "ValueError", "give `rcond` or `rtol`, not both")
    a = _stack(a)
    is_empty = a.shape[-2] * a.shape[-1] == 0
    if surely(is_empty):
        return zeros_like(a.mT, order="C")  # This keeps the dtype and the byte order.
    if not _has_dtype(a, _result_type(a)):
        errors.refuse_unless(not is_empty, "pinv() of an empty matrix, which NumPy gives another dtype")
    if rcond is None:
        rcond = (
            1e-15 if rtol is ... else max(a.shape[-2:]) * _epsilon(_result_type(a)) if rtol is None else rtol
        )
    u, values, vh = factors = svd(a, full_matrices=False, hermitian=hermitian)
    reciprocals, kept = _reciprocals(values, asarray(rcond))
    return derivatives.like(
        _adjoint(vh) @ (reciprocals[..., None] * _adjoint(u)),
        lambda: _pseudoinverse_twin(_lower_hermitian(a) if hermitian else a, factors, kept),
    )


def lstsq(a: Value, b: Value, rcond: Value = None) -> Value:
    (a, kind), b = _matrices(a), asarray(b)
    _require(a.ndim == 2 and b.ndim in (1, 2), "lstsq takes a matrix, and a vector or a matrix")
    (m, n), kind = a.shape, core.promote(kind, _result_type(b))
    _require(b.shape[0] == m, "a matrix of {0} rows does not fit right-hand sides of {1}", m, b.shape[0])
    sides = _widened(b[:, None] if b.ndim == 1 else b, kind)
    u, values, vh = factors = svd(a, full_matrices=False)
    # LAPACK takes a ratio outside (0, 1) for the unit of rounding.
    ratio = max(m, n) * _epsilon(kind) if rcond is None else float(rcond) if 0 < rcond < 1 else 2.0**-53
    reciprocals, kept = _reciprocals(values, ratio)
    x = derivatives.like(
        _adjoint(vh) @ (reciprocals[:, None] * (_adjoint(u) @ sides)),
        lambda: _pseudoinverse_twin(a, factors, kept, sides),
    )
    rank = kept.sum()
    residuals = (ufunc.abs(sides - a @ x) ** 2).sum(0)[: sides.shape[1] * int((rank == n) & (m > n))]
    x = _result(x[:, 0] if b.ndim == 1 else x, kind)
    return (
        x,
        _result(residuals, _part(kind)),
        prim.cast(rank, prim.int32),
        _result(values, _part(kind)),
    )


def matrix_power(a: Value, n: int) -> Array:
    a, n = _stack(a), overloads.as_index(n)
    _require(a.shape[-1] == a.shape[-2], "matrices of {0} by {1} are not square", a.shape[-2], a.shape[-1])
    if core.is_constant(n) and n == 1:
        return a
    if core.dtype_kind(a) in ("f", "c") or core.is_constant(n):
        square = inv(a) if n < 0 else a
    else:
        errors.refuse_unless(n >= 0, "a negative power of integers that only the run can tell")
        square = a
    if n == 0:
        return _copy_like(prim.broadcast(_identity(a.shape[-1], a.dtype), *a.shape), a)
    n = abs(n)
    while n % 2 == 0:
        square, n = square @ square, n // 2
    power = core.copy(square)
    while n > 1:
        square, n = square @ square, n // 2
        if n % 2:
            power = power @ square
    return power


def tensorinv(a: Value, ind: int = 2) -> Array:
    a = asarray(a)
    prim.check(ind > 0, "ValueError", "ind must be positive")
    square = prim.reshape(a, _product(a.shape[:ind]), _product(a.shape[ind:]))
    return prim.reshape(inv(square), *a.shape[ind:], *a.shape[:ind])


def tensorsolve(a: Value, b: Value, axes: Axes = None) -> Array:
    a, b = asarray(a), asarray(b)
    if axes is not None:
        a = moveaxis(a, tuple(axes), tuple(range(-len(axes), 0)))
    unknowns = a.shape[b.ndim :]
    n = _product(unknowns)
    _require(a.size == n * n, "there must be as many equations as unknowns")
    return prim.reshape(solve(prim.reshape(a, n, n), b.ravel()), *unknowns)


def _chain(arrays: Value) -> Array:
    """Multiplies towards the end whose outer size is the smaller."""
    if len(arrays) == 1:
        return arrays[0]
    outer_left = arrays[0].shape[0] if arrays[0].ndim == 2 else 1
    leftward = (arrays[-1].shape[1] if arrays[-1].ndim == 2 else 1) < outer_left
    if core.is_constant(leftward) and leftward:
        return _chain((*arrays[:-2], arrays[-2] @ arrays[-1]))
    return _chain((arrays[0] @ arrays[1], *arrays[2:]))


def multi_dot(arrays: Value, *, out: Array = None) -> Array:
    arrays = meta.map(asarray, tuple(arrays))
    prim.check(len(arrays) >= 2, "ValueError", "multi_dot takes at least two arrays")
    if len(arrays) == 2:
        return dot(arrays[0], arrays[1], out)
    for i, a in enumerate(arrays):
        _require(a.ndim == 2 or (a.ndim == 1 and i in (0, len(arrays) - 1)), "array {0} is not a matrix", i)
    if out is None:
        return _chain(arrays)
    # NumPy makes a row and a column of vectors at the ends, so `out` is always a matrix.
    first, last = arrays[0], arrays[-1]
    rest = _chain((first if first.ndim == 2 else first[None], *arrays[1:-1]))
    product = dot(rest, last if last.ndim == 2 else last[:, None], out)
    return (
        product
        if first.ndim + last.ndim == 4
        else product[0, 0]
        if first.ndim == last.ndim
        else product.ravel()
    )


def matmul(x1: Value, x2: Value, /) -> Array:
    return _numpy_matmul(x1, x2)


def matrix_transpose(x: Value, /) -> Array:
    return swapaxes(x, -1, -2)


def outer(x1: Value, x2: Value, /) -> Array:
    x1, x2 = asarray(x1), asarray(x2)
    prim.check(x1.ndim == 1 and x2.ndim == 1, "ValueError", "numpy.linalg.outer takes two vectors")
    return x1[:, None] * x2


def cross(x1: Value, x2: Value, /, *, axis: int = -1) -> Array:
    for x in (x1, x2):
        prim.check(asarray(x).shape[axis] == 3, "ValueError", "numpy.linalg.cross takes vectors of 3")
    return _numpy_cross(x1, x2, axis=axis)


def diagonal(x: Value, /, *, offset: int = 0) -> Array:
    return _numpy_diagonal(x, offset, -2, -1)


def trace(x: Value, /, *, offset: int = 0, dtype: DType = None) -> Array:
    return _numpy_trace(x, offset, -2, -1, dtype)


def tensordot(x1: Value, x2: Value, /, *, axes: Value = 2) -> Array:
    return _numpy_tensordot(x1, x2, axes)


def vecdot(x1: Value, x2: Value, /, *, axis: int = -1) -> Array:
    return _numpy_vecdot(x1, x2, axis=axis)

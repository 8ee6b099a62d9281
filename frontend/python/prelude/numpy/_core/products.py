"""Products of vectors, matrices and tensors."""

from ... import Array, Axes, DType, Function, Value, core, meta, prim
from ...core import is_a
from ...language import errors
from ...language.numerics import fresh, is_complex, is_half, is_inexact, surely
from .arguments import _check_options, _distinct_axes, _integer, _only, _require, _same_sizes, _static
from .convert import _astype, _at_least, _deliver, _has_dtype, _store, asarray, ndim, shape, size
from .elementwise import _conjugate
from .join import stack
from .loops import _promoted, _zero
from .order import _as_asked, _as_stacked, _row_major
from .reduce import _reduce
from .shape import _along, _flat, _permuted, matrix_transpose, moveaxis
from .tuples import _chained, _count, _picked, _without
from .types import _cast_operand, _dtype_or


def _generalised(function: Function) -> Function:
    """A product with the keywords of a generalised ufunc. Only vecdot has one axis to choose."""

    def product(
        x1: Value,
        x2: Value,
        /,
        out: Array = None,
        *,
        axes: Value = None,
        axis: Axes = None,
        keepdims: bool = False,
        casting: str = "same_kind",
        order: Value = "K",
        dtype: DType = None,
        subok: bool = True,
        signature: Value = None,
    ) -> Array:
        a, b, out = asarray(x1), asarray(x2), _only(out)
        _check_options(casting, subok, signature)
        if axes is not None or keepdims:
            core.unsupported("the arguments 'axes' and 'keepdims' of a product")
        _require(a.ndim > 0 and b.ndim > 0, "this product does not take an array of rank 0")
        if axis is not None:
            if function is not _vecdot:
                errors.type_error("only vecdot() takes an axis")
            a, b = moveaxis(a, _integer(axis), -1), moveaxis(b, _integer(axis), -1)
        kind = _dtype_or(dtype, core.promote(a, b))
        result = _as_asked(
            function(_cast_operand(a, kind, casting), _cast_operand(b, kind, casting)), order, (x1, x2)
        )
        if is_a(out, "array"):
            # Only the axes of a stack are broadcast.
            inner = _count_of_core_axes(function, a, b)
            fits = _same_sizes(out.shape[::-1][:inner], shape(result)[::-1][:inner])
            _require(fits, "out has shape {0}, but the result {1}", out.shape, shape(result))
        return _store(out, result, casting)

    return product


def _count_of_core_axes(function: Function, a: Array, b: Array) -> int:
    return (a.ndim > 1) + (b.ndim > 1) if function is _matmul else int(function is not _vecdot)


def _matmul(a: Array, b: Array) -> Array:
    left, right = core.length(core.shape(a)), core.length(core.shape(b))
    if left > 1 and right > 1:
        product = prim.matmul(a, b)
        return product if left < 4 and right < 4 else _as_stacked(product, 2, (a, 2), (b, 2))
    if left == right and not surely(len(a) != len(b)):
        return _dot(a, b)
    product = prim.matmul(a if left > 1 else a[None], b if right > 1 else b[:, None])
    product = core.copy(product[..., 0, :] if right > 1 else product[..., 0])
    return product if left < 4 and right < 4 else _as_stacked(product, 1, (a, 2), (b, 2))


def _vecdot(a: Array, b: Array) -> Array:
    return _dot(_conjugated(a), b)


def _matvec(a: Array, b: Array) -> Array:
    _require(a.ndim >= 2, "an array of rank {0} holds no matrices", a.ndim)
    return _as_stacked(_row_major(_dot(a, b[..., None, :])), 1, (a, 2), (b, 1))


matmul = _generalised(_matmul)
vecdot = _generalised(_vecdot)
matvec = _generalised(_matvec)
vecmat = _generalised(lambda a, b: _matvec(matrix_transpose(b), _conjugated(a)))


def _matrix_product(a: Array, b: Array) -> Array:
    """a @ b, which has no keywords to look at."""
    if not core.shape(a) or not core.shape(b):
        errors.value_error("matmul does not take an array of rank 0")
    return _matmul(*_promoted(a, b))


def _dot(a: Array, b: Array) -> Array:
    """The sum of products along the last axes, as a loop that fuses."""
    n, kind = a.shape[-1], core.promote(a, b)
    _require(b.shape[-1] == n, "cannot multiply vectors of {0} and {1} elements", n, b.shape[-1])
    a, b = _astype(a, prim.float32) if is_half(kind) else a, _along(b, b.ndim - 1, 0, n)
    return meta.convert(_reduce(prim.reduce_sum, a * b, -1, False), kind)


def _conjugated(a: Array) -> Array:
    return _conjugate(a) if is_complex(a) else a


def dot(a: Value, b: Value, out: Array = None) -> Array:
    a, b = asarray(a), asarray(b)
    if a.ndim == 0 or b.ndim == 0:
        product = a * b
        if ndim(product) > 2 or not is_inexact(product) or is_half(product):
            return _store(out, product)  # What BLAS cannot take, NumPy leaves to `multiply`.
        # BLAS skips a product by 0, even of an infinity or a NaN. NumPy multiplies a single element itself.
        is_skipped = ((a if a.ndim == 0 else b) == 0) & (size(product) > 1) & (product != product)
        product = _row_major(prim.select(is_skipped, prim.cast(0, core.dtype(product)), product))
    else:
        product = (
            _row_major(_matrix_product(a, b)) if b.ndim <= 2 or a.ndim == 1 else tensordot(a, b, (-1, -2))
        )
    if is_a(out, "array"):
        _require(
            _has_dtype(out, product.dtype) and core.is_contiguous(out),
            "out must be row-major and of the result's dtype",
        )
    result = _deliver(out, product)
    return result[()] if is_a(result, "array") and result.ndim == 0 else result


def vdot(a: Value, b: Value, /) -> Array:
    return _dot(_conjugated(_flat(a)), _flat(b))


def inner(a: Value, b: Value, /) -> Array:
    a, b = asarray(a), asarray(b)
    return dot(a, b) if a.ndim == 0 or b.ndim <= 1 else tensordot(a, b, (-1, -1))


def outer(a: Value, b: Value, out: Array = None) -> Array:
    return _store(out, _flat(a)[:, None] * _flat(b))


def _matrices(a: Array, batch: Value, rows: Value, columns: Value) -> Array:
    """Reorders the axes into these three groups, and merges each of the last two."""
    merged = core.copy(_permuted(a, (*batch, *rows, *columns)))
    return prim.reshape(merged, *_picked(a.shape, batch), size(a, rows), size(a, columns))


def tensordot(a: Value, b: Value, axes: Value = 2) -> Array:
    a, b = _promoted(asarray(a), asarray(b))
    if not is_a(axes, "tuple", "list"):
        axes = (range(-_static(axes), 0), range(_static(axes)))
    _require(len(axes) == 2, "there must be axes for each of the two arrays")
    left, right = _distinct_axes(axes[0], a.ndim), _distinct_axes(axes[1], b.ndim)
    summed = _picked(a.shape, left), _picked(b.shape, right)
    _require(_same_sizes(*summed), "cannot sum over axes of sizes {0} and {1}", *summed)
    rows, columns = _without(_count(a.ndim), left), _without(_count(b.ndim), right)
    product = prim.matmul(_matrices(a, (), rows, left), _matrices(b, (), right, columns))
    return prim.reshape(product, *_picked(a.shape, rows), *_picked(b.shape, columns))


def kron(a: Value, b: Value) -> Array:
    if ndim(a) == 0 or ndim(b) == 0:
        return asarray(a) * asarray(b)
    a, b = _at_least(asarray(a), ndim(b)), _at_least(asarray(b), ndim(a))
    coarse = prim.reshape(a, *_chained(meta.map(lambda n: (n, 1), a.shape)))
    fine = prim.reshape(b, *_chained(meta.map(lambda n: (1, n), b.shape)))
    return fresh(prim.reshape(coarse * fine, *meta.map(lambda m, n: m * n, a.shape, b.shape)))


def _components(v: Array) -> Value:
    if surely(v.shape[-1] == 2):
        return v[..., 0], v[..., 1], _zero(v)
    errors.refuse_unless(v.shape[-1] != 2, "cross() of vectors that are not known to have 2 elements")
    _require(v.shape[-1] == 3, "cross() takes vectors of 2 or 3 elements, not {0}", v.shape[-1])
    return v[..., 0], v[..., 1], v[..., 2]


def cross(a: Value, b: Value, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: Axes = None) -> Array:
    axisa, axisb, axisc = (axisa, axisb, axisc) if axis is None else (axis, axis, axis)
    _require(ndim(a) > 0 and ndim(b) > 0, "cross() does not take an array of rank 0")
    a, b = _promoted(moveaxis(a, axisa, -1), moveaxis(b, axisb, -1))
    (a0, a1, a2), (b0, b1, b2) = _components(a), _components(b)
    if surely(a.shape[-1] == 2) and surely(b.shape[-1] == 2):
        return _row_major(asarray(a0 * b1 - a1 * b0))
    return moveaxis(
        core.copy(stack((a1 * b2 - a2 * b1, a2 * b0 - a0 * b2, a0 * b1 - a1 * b0), -1)), -1, axisc
    )

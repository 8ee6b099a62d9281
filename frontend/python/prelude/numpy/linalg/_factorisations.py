"""The factorisations of ops/linalg.cc. As in NumPy, all are computed in double precision."""

from ... import Array, DType, Value, core, meta, prim, ufunc
from ...language import errors
from ...language.numerics import is_complex
from ...stdlib import typing
from .._core.arguments import _static
from .._core.convert import asarray
from .._core.order import _as_stacked
from .._core.shape import swapaxes
from .._core.sort import sort
from .._core.tuples import _full_ranges


class LinAlgError(ValueError):
    pass


# What fills the result for a matrix that could not be factorised: the kernels' kFailedBits.
_FAILED = 0x7FF80000000FA11D


class EigResult(typing.NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EighResult(typing.NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(typing.NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(typing.NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(typing.NamedTuple):
    U: Array
    S: Array
    Vh: Array


def _require(condition: Value, message: str, *values: Value) -> None:
    prim.check(condition, "LinAlgError", message, *values)


def _real(x: Array) -> Array:
    return prim.real(x) if is_complex(x) else x


def _part(kind: DType) -> DType:
    return core.dtype(_real(prim.cast(0, kind)))


def _transposed(x: Array) -> Array:
    return swapaxes(x, -1, -2)


def _adjoint(x: Array) -> Array:
    x = _transposed(x)
    return prim.make_complex(prim.real(x), -prim.imag(x)) if is_complex(x) else x


def _result_type(a: Array) -> DType:
    if core.dtype_kind(a) not in ("f", "c"):
        return core.dtype(float)
    if a.itemsize == 2:
        errors.type_error("numpy.linalg does not take {0}", a)
    return a.dtype


def _widened(a: Array, kind: DType) -> Array:
    return meta.convert(a, core.promote(kind, core.dtype(float)))


def _stack(a: Value) -> Array:
    a = asarray(a)
    _require(a.ndim >= 2, "an array of rank {0} holds no matrices", a.ndim)
    return a


def _matrices(a: Value) -> Value:
    """A stack of matrices in double precision, and the dtype of the results."""
    a = _stack(a)
    kind = _result_type(a)
    return _widened(a, kind), kind


def _squares(a: Value) -> Value:
    a, kind = _matrices(a)
    _require(a.shape[-1] == a.shape[-2], "matrices of {0} by {1} are not square", a.shape[-2], a.shape[-1])
    return a, kind


def _checked(x: Array, message: str) -> Array:
    marks = prim.bitcast(_real(x[..., :1, :1]), core.dtype(int))
    _require((marks != _FAILED).all(), message)
    return x


def _block(x: Array, first: int, rows: Value, columns: int) -> Array:
    """One of the factors that an operator has packed. If `rows` is None, it is a vector."""
    return prim.slice(x, *_full_ranges(x.shape[:-2]), first, rows, 1, 0, columns, 1)


def _result(x: Array, kind: DType) -> Array:
    """A new row-major array, or a scalar."""
    return core.copy(meta.convert(x, kind)) if core.shape(x) else meta.convert(x[()], kind)


def _result_for(a: Array, x: Array, kind: DType) -> Array:
    """As _result, but with its items in the order of the matrices of a stack."""
    result = _result(x, kind)
    return result if a.ndim < 4 else _as_stacked(result, x.ndim - a.ndim + 2, (a, 2))


def _upper(r: Array, a: Array, kind: DType) -> Array:
    """The upper triangle, laid out as that of a copy of `a` would be."""
    rows, columns = r.shape[-2:]
    r = core.sorted_like(meta.convert(r, kind), a)
    return prim.select(prim.iota(rows)[:, None] <= prim.iota(columns), r, prim.cast(0, kind))


def _identity(n: int, kind: DType) -> Array:
    return prim.cast(prim.iota(n)[:, None] == prim.iota(n), kind)


def solve(a: Value, b: Value) -> Array:
    (a, kind), b = _squares(a), asarray(b)
    kind = core.promote(kind, _result_type(b))
    a, sides = _widened(a, kind), _widened(b[:, None] if b.ndim == 1 else b, kind)
    if sides.ndim > 0 and sides.shape[-1] == 0:
        inv(a)  # An empty result has no room for a failure.
    x = _checked(prim.solve(a, sides), "Singular matrix")
    x = _result(x[..., 0] if b.ndim == 1 else x, kind)
    return _as_stacked(x, 1 if b.ndim == 1 else 2, (a, 2), (b, 2))


def inv(a: Value) -> Array:
    a, kind = _squares(a)
    return _result_for(a, _checked(prim.solve(a, _identity(a.shape[-1], a.dtype)), "Singular matrix"), kind)


def slogdet(a: Value) -> Value:
    a, kind = _squares(a)
    both = prim.slogdet(a)
    return SlogdetResult(_result_for(a, both[..., 0], kind), _result_for(a, _real(both[..., 1]), _part(kind)))


def cholesky(a: Value, /, *, upper: bool = False) -> Array:
    a, kind = _squares(a)
    factor = _checked(prim.cholesky(_transposed(a) if upper else a), "Matrix is not positive definite")
    return _result_for(a, _transposed(factor) if upper else factor, kind)


def qr(a: Value, mode: str = "reduced") -> Value:
    if mode in ("full", "f", "economic", "e"):
        return core.unsupported("the deprecated mode '{0}' of qr", mode)
    prim.check(mode in ("reduced", "complete", "r", "raw"), "ValueError", "qr has no mode {0}", mode)
    a, kind = _matrices(a)
    m, n = a.shape[-2:]
    if mode == "raw":
        packed = prim.qr(a, 0)
        reflectors = core.sorted_like(_transposed(_result(_block(packed, 0, n, m), kind)), a)
        return _transposed(reflectors), _result_for(a, _block(packed, n, None, min(m, n)), kind)
    if mode == "r":
        return _upper(_transposed(_block(prim.qr(a, 0), 0, n, min(m, n))), a, kind)
    packed = prim.qr(a, 2 if mode == "complete" else 1)
    k = packed.shape[-1]
    return QRResult(
        _result_for(a, _block(packed, 0, m, k), kind), _upper(_transposed(_block(packed, m, n, k)), a, kind)
    )


def _hermitian(a: Array, vectors: int, triangle: str) -> Array:
    prim.check(triangle in ("L", "l", "U", "u"), "ValueError", "UPLO must be 'L' or 'U', not {0}", triangle)
    return _checked(prim.eigh(a, vectors, int(triangle in ("U", "u"))), "Eigenvalues did not converge")


def eigvalsh(a: Value, UPLO: str = "L") -> Array:
    a, kind = _squares(a)
    return _result_for(a, _real(_hermitian(a, 0, UPLO)[..., 0, :]), _part(kind))


def eigh(a: Value, UPLO: str = "L") -> Value:
    a, kind = _squares(a)
    packed = _hermitian(a, 1, UPLO)
    n = packed.shape[-1]
    return EighResult(
        _result_for(a, _real(packed[..., 0, :]), _part(kind)), _result_for(a, _block(packed, 1, n, n), kind)
    )


def _general(a: Value, vectors: int) -> Array:
    a, kind = _squares(a)
    if not is_complex(a):
        core.unsupported(
            "the eigenvalues of a general real matrix, whose dtype depends on their values; "
            "make the matrix complex, or use eigh"
        )
    return meta.convert(_checked(prim.eig(a, vectors), "Eigenvalues did not converge"), kind)


def eigvals(a: Value) -> Array:
    packed = _general(a, 0)
    return _result_for(_stack(a), packed[..., 0, :], packed.dtype)


def eig(a: Value) -> Value:
    a, packed = _stack(a), _general(a, 1)
    n, kind = packed.shape[-1], packed.dtype
    return EigResult(_result_for(a, packed[..., 0, :], kind), _result_for(a, _block(packed, 1, n, n), kind))


def _hermitian_svd(a: Array, compute_uv: bool) -> Value:
    """The magnitudes of the eigenvalues, whose signs go to vh."""
    if not compute_uv:
        return sort(ufunc.abs(eigvalsh(a)))[..., ::-1]
    values, vectors = eigh(a)
    order, last = prim.argsort(ufunc.abs(values))[..., ::-1], values.ndim - 1
    values, u = prim.gather(values, order, last, last), prim.gather(vectors, order, last + 1, last)
    signed = u * ufunc.copysign(1.0, values)[..., None, :]
    return SVDResult(u, ufunc.abs(values), _adjoint(signed))


def svd(a: Value, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Value:
    if hermitian:
        return _hermitian_svd(a, compute_uv)
    a, kind = _matrices(a)
    m, n = a.shape[-2:]
    k, vectors = min(m, n), _static(2 if full_matrices else 1) if compute_uv else 0
    packed = _checked(prim.svd(a, vectors), "SVD did not converge")
    values = _result_for(a, _real(_block(packed, 0, None, k)), _part(kind))
    if vectors == 0:
        return values
    u, v = _block(packed, 1, m, m if vectors == 2 else k), _block(packed, 1 + m, n, n if vectors == 2 else k)
    return SVDResult(_result_for(a, u, kind), values, _result_for(a, _transposed(v), kind))


def svdvals(x: Value, /) -> Array:
    return svd(x, compute_uv=False)

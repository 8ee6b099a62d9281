"""Twins (derivatives.py) of the functions of `numpy.linalg` that are smooth where their factors are not.

Each takes a singular value decomposition as a constant, and is right to as many orders as may be taken.
"""

from ... import Array, Value, core, meta, prim, ufunc
from ...language import derivatives
from .._core.elementwise import where
from .._core.tuples import _copies, _count
from ..lib._edit import pad
from ._factorisations import _adjoint, _block, _identity, _real, _transposed, _widened

# Beyond this condition number, the second derivatives of det that an inverse gives lose half of their digits.
_ILL_CONDITIONED = 1e6


def _diagonal(row: Array, kind: Value) -> Array:
    return _identity(row.shape[-1], kind) * row


def _lower_hermitian(a: Array) -> Array:
    """The matrix that eigh reads."""
    depth = prim.iota(a.shape[-1])[:, None] - prim.iota(a.shape[-1])
    return prim.select(depth == 0, prim.cast(_real(a), a.dtype), prim.select(depth > 0, a, _adjoint(a)))


def _skeleton(a: Array, u: Array, values: Array, vh: Array, kept: Array) -> Value:
    """(right, middle, left), where right @ inv(middle) @ left* inverts the singular values that are kept.

    The columns of left and right span the singular subspaces of those values, which are smooth even where
    the vectors in them are not. Each Newton step, with the Jacobian at the point, gets one more order right.
    """
    a = _widened(a, a.dtype)
    u, v, values = meta.map(lambda x: _widened(derivatives.constant(x), x.dtype), (u, _adjoint(vh), values))
    kept, zero = kept[..., None, :], prim.cast(0, a.dtype)
    sizes = prim.select(kept, values[..., None, :], prim.cast(1, values.dtype))
    ratios = where(kept & ~_transposed(kept), values[..., None] / sizes, 0.0)
    first_left, first_right = prim.select(kept, u, zero), prim.select(kept, v, zero)

    def step(basis: Array, spanning: Array, image: Array, within: Array, across: Array) -> Value:
        """A better subspace, and the image's coordinates in it. `within` is basis* @ image."""
        coordinates = prim.select(_transposed(kept), within, zero)
        turn = ratios * (ratios * within + across) / (1 - ratios * ratios)
        better = derivatives.like(spanning, lambda: spanning + (image + basis @ (turn - coordinates)) / sizes)
        return better, coordinates

    def refined(order: int) -> Value:
        """(left, m) and (right, n), with a @ right = left @ m and a* @ left = right @ n to this order."""
        if order == 1:
            left, right = first_left, first_right
            f, g = a @ right, _adjoint(a) @ left
        else:
            (left, m), (right, n) = refined(order - 1)
            f, g = a @ right - (left - first_left) @ m, _adjoint(a) @ left - (right - first_right) @ n
        uf, vg = _adjoint(u) @ f, _adjoint(v) @ g
        return step(u, left, f, uf, vg), step(v, right, g, vg, uf)

    (left, m), (right, _) = refined(core.derivative_order())
    # To first order, the columns of left stay orthonormal.
    middle = m if core.derivative_order() == 1 else (_adjoint(left) @ left) @ m
    return right, derivatives.like(_diagonal(sizes, a.dtype), lambda: middle), left


def _pseudoinverse_twin(a: Array, factors: Value, kept: Array, sides: Array = None) -> Array:
    """The pseudoinverse, or its product with some right-hand sides."""
    u, values, vh = factors
    right, middle, left = _skeleton(a, u, values, vh, kept)
    rows = _adjoint(left) if sides is None else _adjoint(left) @ sides
    if core.derivative_order() > 1:
        return right @ prim.solve(_widened(middle, rows.dtype), rows)
    # The middle is diagonal at the point, so one Newton step from there has the first derivative of a solve.
    diagonal = derivatives.constant(prim.select(kept, values, prim.cast(1, values.dtype)))[..., None]
    guess = rows / diagonal
    return right @ (2 * guess - middle @ guess / diagonal)


def _by_cofactors(m: Array, rows: Value, columns: Value) -> Array:
    if not rows:
        return 1.0
    total = 0.0
    for k in _count(len(columns)):
        minor = _by_cofactors(m, rows[1:], columns[:k] + columns[k + 1 :])
        total = total + (-1) ** k * m[..., rows[0], columns[k]] * minor
    return total


def _determinant_twin(a: Array) -> Array:
    """For the order d, divides by none of the d least singular values. With more zeros it is 0."""
    n, d, kind = a.shape[-1], core.derivative_order(), a.dtype
    packed = prim.svd(derivatives.constant(a), 1)
    values, u, conjugate_v = _block(packed, 0, None, n), _block(packed, 1, n, n), _block(packed, 1 + n, n, n)
    rotated = _adjoint(u) @ a @ _transposed(_adjoint(conjugate_v))
    # A block of the identity comes first, so that there are d values to take.
    margins = (*_copies((0, 0), a.ndim - 2), (d, 0))
    sizes = pad(values, margins, constant_values=1)
    vanishes = (sizes == 0) & (prim.iota(n + d) < n)
    pivots = prim.select(vanishes, prim.cast(1, kind), sizes)
    m = derivatives.like(_diagonal(pivots[..., None, :], kind), lambda: pad(rotated, (*margins, (d, 0))))
    large, right, below, small = m[..., :n, :n], m[..., :n, n:], m[..., n:, :n], m[..., n:, n:]
    complement = small - below @ prim.solve(large, right)
    rest = _by_cofactors(complement, _count(d), _count(d))
    return where(vanishes.any(-1), 0, prim.det(u) * prim.det(conjugate_v) * prim.det(large) * rest)


def _smooth_determinant(a: Array) -> Array:
    """The operator's first derivative holds everywhere, but its second divides by the determinant."""
    if core.derivative_order() < 2:
        return prim.det(a)
    point = derivatives.constant(a)
    value, inverse = prim.det(point), prim.solve(point, _identity(a.shape[-1], a.dtype))
    axes = (a.ndim - 2, a.ndim - 1)
    condition = prim.reduce_max(ufunc.abs(point), *axes) * prim.reduce_max(ufunc.abs(inverse), *axes)
    if ((condition < _ILL_CONDITIONED) & (value != 0)).all():
        return prim.det(a)
    return derivatives.like(value, lambda: _determinant_twin(a))

"""`numpy.linalg`."""

from ._derived import cond, cross, det, diagonal, lstsq, matmul, matrix_norm, matrix_power, matrix_rank
from ._derived import matrix_transpose, multi_dot, norm, outer, pinv, tensordot, tensorinv, tensorsolve
from ._derived import trace, vecdot, vector_norm
from ._factorisations import EighResult, EigResult, LinAlgError, QRResult, SlogdetResult, SVDResult, cholesky
from ._factorisations import eig, eigh, eigvals, eigvalsh, inv, qr, slogdet, solve, svd, svdvals

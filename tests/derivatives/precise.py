"""math, cmath and NumPy on mpmath's numbers. NumPy itself serves where it takes arrays of objects."""

import importlib.util
import types
from pathlib import Path

import mpmath as mp
import numpy as np

_spec = importlib.util.spec_from_file_location(
    "ops", Path(__file__).parent.parent / "cases/reference/sorus/ops.py"
)
reference_ops = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(reference_ops)

_SAME = "sqrt exp expm1 log log1p log10 sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh atan2"
SCALAR = {
    name: getattr(mp, name) for name in f"{_SAME} erf erfc gamma floor degrees radians sign".split()
} | {
    "log2": lambda x: mp.log(x, 2),
    "exp2": lambda x: mp.power(2, x),
    "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    "fabs": abs,
    "hypot": lambda *xs: mp.sqrt(sum(x * x for x in xs)),
    "copysign": lambda x, y: abs(x) if y >= 0 else -abs(x),
    "fmod": lambda x, y: x - y * int(x / y),
    "lgamma": lambda x: mp.loggamma(x).real,
    "sinc": mp.sincpi,
    "i0": lambda x: mp.besseli(0, x),
    "logaddexp": lambda x, y: mp.log(mp.exp(x) + mp.exp(y)),
    "logaddexp2": lambda x, y: mp.log(mp.power(2, x) + mp.power(2, y), 2),
    "real": mp.re,
    "imag": mp.im,
    "angle": mp.arg,
    "phase": mp.arg,
    "rect": lambda r, phi: r * mp.expj(phi),
    "pow": mp.power,
}


def _each(function):
    return lambda *xs: np.frompyfunc(function, len(xs), 1)(*xs)


class _NumPy:
    def __getattr__(self, name):
        return _each(SCALAR[name]) if name in SCALAR else getattr(np, name)


def _array(matrix):
    return np.array(matrix.tolist())


def _matrix(a):
    return mp.matrix(a.tolist())


def star(a):
    return np.conj(a).T


def svd(a, full_matrices=False):
    u, s, vh = map(_array, mp.svd(_matrix(a)))
    return u, s[:, 0], vh


def eigh(a):
    lower = np.tril(a, -1)
    values, vectors = map(_array, mp.eigh(_matrix(lower + star(lower) + np.diag(_each(mp.re)(np.diag(a))))))
    return values[:, 0], vectors


def pinv(a, rcond=1e-15):
    u, s, vh = svd(a)
    return star(vh) * [1 / x if x > rcond * s[0] else 0 for x in s] @ star(u)


def det(a):
    return sum((-1) ** j * x * det(np.delete(a[1:], j, 1)) for j, x in enumerate(a[0])) if len(a) else 1


def norm(x, ord=2):
    return np.sum(np.abs(x) ** ord) ** (mp.mpf(1) / ord)


def inv(a):
    return _array(mp.inverse(_matrix(a)))


def cov(rows):
    centred = rows - rows.mean(1, keepdims=True)
    return centred @ centred.T / (rows.shape[1] - 1)


def corrcoef(rows):
    spread = _each(mp.sqrt)(np.diag(cov(rows)))
    return cov(rows) / spread / spread[:, None]


def interp(x, xp, fp):
    i = min(max(sum(x >= knot for knot in xp) - 1, 0), len(xp) - 2)
    return fp[i] + (fp[i + 1] - fp[i]) * (x - xp[i]) / (xp[i + 1] - xp[i])


NAMES = {
    "np": _NumPy(),
    "math": types.SimpleNamespace(**SCALAR),
    "cmath": types.SimpleNamespace(**SCALAR),
    "la": types.SimpleNamespace(
        svd=svd,
        svdvals=lambda a: svd(a)[1],
        eigh=eigh,
        eigvalsh=lambda a: eigh(a)[0],
        pinv=pinv,
        det=det,
        norm=norm,
        inv=inv,
        solve=lambda a, b: inv(a) @ b,
        cholesky=lambda a: _array(mp.cholesky(_matrix(np.tril(a) + np.tril(a, -1).T))),
    ),
    "star": star,
    "cov": cov,
    "corrcoef": corrcoef,
    "interp": interp,
}

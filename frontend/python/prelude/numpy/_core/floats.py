"""Elementwise functions of floats that no operator computes by itself."""

from ... import Array, Function, Value, core, meta, prim, ufunc
from ...language import derivatives
from ...language.numerics import fresh, is_complex
from ...stdlib import math
from .convert import _astype, _operand, asarray, inf, ndim, pi
from .create import ones_like
from .elementwise import abs, exp, isfinite, isinf, isnan, log1p, sin, sqrt, trunc, where
from .loops import _floating, _ldexp, _power_of_two, _real_only, _reinterpreted, _zero
from .types import _inexact, finfo
from .ufuncs import _binary, _unary


def _of_reals(op: Function) -> Function:
    return _unary(lambda x: op(_floating(_real_only(x))))


def _times_ratio(x: Array, above: float, below: float) -> Array:
    """NumPy computes the ratio in the precision of x, and a half as a float32."""
    kind = core.promote(core.dtype(x), prim.float32)
    ratio = prim.cast(above, kind) / prim.cast(below, kind)
    return prim.cast(prim.cast(x, kind) * ratio, core.dtype(x))


def _of_two_reals(op: Function) -> Function:
    def function(a: Array, b: Array) -> Array:
        kind = core.dtype(ufunc.copysign(prim.cast(1, core.promote(a)), prim.cast(1, core.promote(b))))
        return op(meta.convert(a, kind), meta.convert(b, kind))

    return _binary(function)


def _in_double(op: Function) -> Function:
    return lambda x: meta.convert(op(meta.convert(x, prim.float64)), core.dtype(x))


def _frexp(x: Array) -> Value:
    wide = meta.convert(x, prim.float64)
    shift = where(abs(wide) < 1e-300, 64, 0)  # Makes a subnormal number normal.
    field = (_reinterpreted(wide * _power_of_two(shift), prim.int64) >> 52) & 2047
    exponent = (field - 1022 - shift) * (isfinite(x) & (x != 0))
    return _ldexp(x, -exponent), meta.convert(exponent, prim.int32)


def _nextafter(a: Array, b: Array) -> Array:
    """Floats of one sign are in the order of their bits."""
    kind = core.dtype(a)
    bits = _reinterpreted(
        a, prim.int64 if kind is prim.float64 else prim.int32 if kind is prim.float32 else prim.int16
    )
    moved = _reinterpreted(prim.select((a < b) == (a > 0), bits + 1, bits - 1), kind)
    moved = prim.select(a == 0, ufunc.copysign(finfo(kind).smallest_subnormal, b), moved)
    # Bits have no derivative, so the result takes that of a.
    moved = prim.select(isfinite(a), moved - (core.mark(prim.stop_gradient, a) - a), moved)
    result = prim.select(
        isnan(a) | isnan(b), a + b, prim.select(a == b, a if kind is prim.float16 else b, moved)
    )
    return core.laid_out_like(result, a, b) if ndim(result) else result


def _spacing(x: Array) -> Array:
    away = prim.cast(inf, x.dtype) if x.dtype is prim.float16 else prim.cast(where(x < 0, -inf, inf), x.dtype)
    return _nextafter(x, away) - x + (x - x)


def _cbrt(x: Array) -> Array:
    root = ufunc.copysign(abs(x) ** (1 / 3), x)
    root = prim.select((root == 0) | isinf(root), root, root - (root - x / (root * root)) / 3)
    return derivatives.of_cube_root(root, x)


def _logaddexp(a: Array, b: Array, base: float) -> Array:
    """`base` is the natural logarithm of the base. Equal infinities have no difference.

    With either operand as `high` the formula is smooth, so a tie is no kink, as it would be for `maximum`.
    """
    high, low = prim.select(a < b, b, a), prim.select(a < b, a, b)
    return prim.select((a == b) & isinf(a), (a + b) / 2, high + log1p(exp((low - high) * base)) / base)


def _exp2(x: Array) -> Array:
    if not is_complex(x):
        return ufunc.power(2, _floating(x))
    return ufunc.exp(prim.make_complex(prim.real(x) * math.log(2), prim.imag(x) * math.log(2)))


def _modf(x: Array) -> Value:
    fraction = prim.select(isinf(x), _zero(x), x - trunc(x))
    return derivatives.like(ufunc.copysign(fraction, x), lambda: fraction), trunc(x)


fabs = _of_reals(ufunc.abs)
signbit = _of_reals(lambda x: ufunc.copysign(1, x) < 0)
cbrt = _of_reals(_in_double(_cbrt))
exp2 = _unary(_exp2)
degrees = _of_reals(lambda x: _times_ratio(x, 180, pi))
radians = _of_reals(lambda x: _times_ratio(x, pi, 180))
rad2deg = degrees
deg2rad = radians
modf = _of_reals(_modf)
frexp = _of_reals(_frexp)
ldexp = _binary(_ldexp)
spacing = _of_reals(_spacing)
nextafter = _of_two_reals(_nextafter)
heaviside = _of_two_reals(
    lambda x, at_zero: prim.select(x == 0, at_zero, prim.select(x != x, x, prim.cast(x > 0, core.dtype(x))))
)
logaddexp = _of_two_reals(lambda a, b: _logaddexp(a, b, 1.0))
logaddexp2 = _of_two_reals(lambda a, b: _logaddexp(a, b, math.log(2)))


def sinc(x: Value) -> Array:
    turn = pi * fresh(_operand(x))
    nonzero = prim.select(turn == 0, prim.cast(finfo(turn.dtype).eps, turn.dtype), turn)
    quotient = sin(nonzero) / nonzero

    def twin() -> Array:
        """Near 0 the derivatives of the quotient cancel, and those of its power series do not."""
        series = 1.0
        for k in (24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2):
            series = 1 - series * (turn * turn) / (k * (k + 1))
        return where(abs(turn) < 1, series, quotient)

    return derivatives.like(quotient, twin)


def i0(x: Value) -> Array:
    """The power series up to 20, and the asymptotic series beyond. All their terms are positive."""
    x = _inexact(_real_only(asarray(x)))
    wide = meta.convert(x, prim.float64)
    size = abs(wide)
    beyond = where(size < 20, 20, size)[()]
    near = far = ones_like(size)[()]
    for k in range(40, 0, -1):
        near, far = (
            1 + near * (wide / (2 * k)) ** 2,
            1 + far * ((2 * k - 1) ** 2 / (8 * k)) / beyond,
        )
    return _astype(where(size < 20, near, exp(size) * (far / (sqrt(2 * pi) * sqrt(beyond)))), x.dtype)

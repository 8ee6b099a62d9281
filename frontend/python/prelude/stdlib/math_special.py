"""The special functions of the `math` module."""

from . import Number, prim
from .math import _real, inf, isfinite, pi

# The Taylor series of 1 / gamma(1 + t), from its last term to its first.
# fmt: off
_RECIPROCAL_GAMMA = (
    5.100370287454476e-13, -3.696805618642206e-12, 7.782263439905071e-12, 1.0434267116911005e-10,
    -1.18127457048702e-09, 5.002007644469223e-09, 6.116095104481416e-09, -2.056338416977607e-07,
    1.133027231981696e-06, -1.2504934821426706e-06, -2.013485478078824e-05, 0.0001280502823881162,
    -0.00021524167411495098, -0.0011651675918590652, 0.0072189432466631, -0.009621971527876973,
    -0.04219773455554433, 0.16653861138229148, -0.04200263503409524, -0.6558780715202539,
    0.5772156649015329, 1.0,
)
# fmt: on
_STIRLING_FROM = 24.0


def erfc(x: Number, /) -> float:
    """The trapezoid rule, in steps of 1/2, on (2x / pi) exp(-x^2) * integral of exp(-t^2) / (t^2 + x^2)."""
    x = _real(x)
    if not 0.5 < x < 28:
        return 1 - prim.erf(x)
    total = 0.0
    for k in range(13, 0, -1):
        total += prim.exp(-k * k / 4) / (k * k / 4 + x * x)
    high = prim.floor(x * 2.0**20) / 2.0**20  # Its square is exact.
    rule = x / pi * (total + 0.5 / (x * x)) * prim.exp((high - x) * (high + x)) * prim.exp(-high * high)
    return rule - 2 / prim.expm1(4 * pi * x) if x < 2 * pi else rule


def _small_gamma(x: float) -> float:
    """By gamma(x + 1) = x gamma(x), from the series at the nearest integer."""
    whole = int(prim.rint(x))
    t, series, factors = x - whole, 0.0, 1.0
    for coefficient in _RECIPROCAL_GAMMA:
        series = series * t + coefficient
    for k in range(min(whole, 1), max(whole, 1)):
        factors *= t + k
    return factors / series if whole > 0 else prim.divide(1.0, factors * series)


def _stirling(x: float) -> float:
    """log(gamma(x)) less the logarithm of sqrt(2 pi) x^(x - 1/2) exp(-x)."""
    r = 1 / (x * x)
    return (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r * (1 / 1680 - r / 1188)))) / x


def _reflection(x: float) -> float:
    """gamma(x) * gamma(-x)"""
    whole = prim.rint(x)
    return (pi if whole % 2 else -pi) / prim.sin(pi * (x - whole)) / x


def _no_pole(x: Number) -> float:
    x = _real(x)
    prim.check(not x <= 0 or x != prim.floor(x), "ValueError", "math domain error")
    return x


def gamma(x: Number, /) -> float:
    x = _no_pole(x)
    size = prim.minimum(prim.abs(x), 200.0)
    if size < _STIRLING_FROM:
        result = _small_gamma(x)
    else:
        root = prim.power(size, size / 2 - 0.25)  # Its square may overflow where the result does not.
        rest = root * prim.exp(-size) * (prim.sqrt(2 * pi) * prim.exp(_stirling(size)))
        result = root * rest if not x < 0 else _reflection(x) / rest / root
    prim.check(isfinite(result) or not isfinite(x), "OverflowError", "math range error")
    return result


def lgamma(x: Number, /) -> float:
    size = prim.abs(_real(x))
    if not size < inf:
        return size
    x = _no_pole(x)
    if size < _STIRLING_FROM:
        return -prim.log(size) if size < 1e-20 else prim.log(prim.abs(_small_gamma(x)))
    result = (size - 0.5) * (prim.log(size) - 1) + (prim.log(2 * pi) - 1) / 2 + _stirling(size)
    prim.check(result < inf, "OverflowError", "math range error")
    return result if x > 0 else prim.log(prim.abs(_reflection(x))) - result

"""The `math` module. Where C gives NaN or an infinity for finite input, Python raises."""

from .. import Function, Iterable, Number, Value, prim, ufunc
from ..core import is_a
from ..language import derivatives, errors, hooks, numerics, overloads, protocols

pi = 3.141592653589793
tau = 6.283185307179586
e = 2.718281828459045
inf: float = numerics.inf
nan: float = numerics.nan


def _real(x: Value) -> float:
    return (
        x if is_a(x, "float") else errors.type_error("{0} is not a number", x) if is_a(x, "str") else float(x)
    )


def _total(op: Function) -> Function:
    return lambda x, /: op(_real(x))


def _partial(op: Function, outside: Function) -> Function:
    def function(x: Number, /) -> float:
        x = _real(x)
        prim.check(prim.invert(outside(x)), "ValueError", "math domain error")
        return op(x)

    return function


def _growing(op: Function) -> Function:
    def function(x: Number, /) -> float:
        result = op(_real(x))
        prim.check(prim.invert(isinf(result)) | isinf(x), "OverflowError", "math range error")
        return result

    return function


atan = _total(prim.atan)
tanh = _total(prim.tanh)
asinh = _total(prim.asinh)
erf = _total(prim.erf)
fabs = _total(prim.abs)
sin = _partial(prim.sin, lambda x: isinf(x))
cos = _partial(prim.cos, lambda x: isinf(x))
tan = _partial(prim.tan, lambda x: isinf(x))
asin = _partial(prim.asin, lambda x: prim.abs(x) > 1.0)
acos = _partial(prim.acos, lambda x: prim.abs(x) > 1.0)
acosh = _partial(prim.acosh, lambda x: x < 1.0)
atanh = _partial(prim.atanh, lambda x: prim.abs(x) >= 1.0)
sqrt = _partial(prim.sqrt, lambda x: x < 0.0)
log2 = _partial(prim.log2, lambda x: x <= 0.0)
log10 = _partial(prim.log10, lambda x: x <= 0.0)
log1p = _partial(prim.log1p, lambda x: x <= -1.0)
_log = _partial(prim.log, lambda x: x <= 0.0)
exp = _growing(prim.exp)
exp2 = _growing(lambda x: prim.power(2.0, x))
expm1 = _growing(prim.expm1)
sinh = _growing(prim.sinh)
cosh = _growing(prim.cosh)


def log(x: Number, base: Number = ..., /) -> float:
    return _log(x) if base is ... else _log(x) / _log(base)


def pow(x: Number, y: Number, /) -> float:
    x, y = _real(x), _real(y)
    result = prim.power(x, y)
    if not isfinite(result) and isfinite(x) and isfinite(y):
        prim.check(isinf(result) & (x != 0), "ValueError", "math domain error")
        prim.raise_("OverflowError", "math range error")
    return result


def atan2(y: Number, x: Number, /) -> float:
    return prim.atan2(_real(y), _real(x))


def copysign(x: Number, y: Number, /) -> float:
    return prim.copysign(_real(x), _real(y))


def fmod(x: Number, y: Number, /) -> float:
    result = prim.fmod(_real(x), _real(y))
    prim.check((result == result) | isnan(x) | isnan(y), "ValueError", "math domain error")
    return result


def modf(x: Number, /) -> Value:
    whole = prim.trunc(_real(x))
    fraction = 0.0 if isinf(x) else _real(x) - whole
    return derivatives.like(copysign(fraction, x), lambda: fraction), whole


def ldexp(x: Number, i: int, /) -> float:
    """The greatest factor comes last, so that only one product is rounded."""
    if not is_a(i, "bool", "int"):
        errors.type_error("ldexp() takes an int, not {0}", i)
    last = max(min(overloads.as_index(i), 1023), -1022)
    middle = max(min(overloads.as_index(i) - last, 1023), -1022)
    first = max(min(overloads.as_index(i) - last - middle, 1023), -1022)
    scaled = (
        _real(x)
        * prim.power(2.0, float(first))
        * prim.power(2.0, float(middle))
        * prim.power(2.0, float(last))
    )
    prim.check(prim.invert(isinf(scaled)) | isinf(x), "OverflowError", "math range error")
    return scaled


def nextafter(x: Number, y: Number, /) -> float:
    return float(hooks.nextafter(_real(x), _real(y)))


def ulp(x: Number, /) -> float:
    size = fabs(x)
    return 2.0**971 if 2.0**1023 <= size < inf else size if size == inf else nextafter(size, inf) - size


def frexp(x: Number, /) -> Value:
    x = _real(x)
    if x == 0 or not isfinite(x):
        return x, 0
    exponent = floor(prim.log2(fabs(x))) + 1
    exponent -= fabs(ldexp(x, -exponent)) < 0.5
    return ldexp(x, -exponent), exponent


def cbrt(x: Number, /) -> float:
    root = copysign(prim.power(fabs(x), 1 / 3), x)
    root = root if root == 0 or not isfinite(root) else root - (root - _real(x) / (root * root)) / 3
    return derivatives.of_cube_root(root, _real(x))


def hypot(*coordinates: Number) -> float:
    length = 0.0
    for x in coordinates:
        length = prim.hypot(length, _real(x))
    return length


def dist(p: Iterable, q: Iterable, /) -> float:
    return hypot(*(_real(a) - _real(b) for a, b in zip(p, q, strict=True)))


def degrees(x: Number, /) -> float:
    return _real(x) * (180.0 / pi)


def radians(x: Number, /) -> float:
    return _real(x) * (pi / 180.0)


def _whole(op: Function, method: str) -> Function:
    def function(x: Number, /) -> int:
        if is_a(x, "bool", "int"):
            return int(x)
        if protocols.defines(x, method):
            return protocols.call_special(x, method)
        # Only floor and ceil fall back on float().
        if op is prim.trunc and not isinstance(x, float):
            return errors.type_error("{0} has no method __trunc__", x)
        return int(op(_real(x)))

    return function


floor = _whole(prim.floor, "__floor__")
ceil = _whole(prim.ceil, "__ceil__")
trunc = _whole(prim.trunc, "__trunc__")


def isnan(x: Number, /) -> bool:
    return _real(x) != _real(x)


def isinf(x: Number, /) -> bool:
    return prim.abs(_real(x)) == inf


def isfinite(x: Number, /) -> bool:
    return prim.abs(_real(x)) < inf


def isclose(a: Number, b: Number, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return _is_close(_real(a), _real(b), rel_tol, abs_tol)


def _is_close(a: Number, b: Number, relative: Number, absolute: Number) -> bool:
    relative, absolute = _real(relative), _real(absolute)
    prim.check(not (relative < 0 or absolute < 0), "ValueError", "tolerances must not be negative")
    if a == b or hooks.isinf(a) or hooks.isinf(b):
        return a == b
    gap = ufunc.abs(a - b)
    return bool((gap <= relative * ufunc.abs(a)) | (gap <= relative * ufunc.abs(b)) | (gap <= absolute))


def prod(iterable: Iterable, /, *, start: Number = 1) -> Number:
    for factor in iterable:
        start = start * factor
    return start


def fsum(iterable: Iterable, /) -> float:
    """Shewchuk's partial sums, which do not overlap, so that only the last addition rounds."""
    partials: Value = []
    infinities = nans = 0.0
    for item in iterable:
        x = _real(item)
        if isfinite(x):
            _add_exactly(partials, x)
        else:
            partials.clear()
            infinities, nans = infinities + (x if isinf(x) else 0.0), nans + x
    prim.check(not isnan(infinities), "ValueError", "-inf + inf in fsum")
    return _rounded_sum(partials) if nans == 0 else nans


def _add_exactly(partials: Value, x: float) -> None:
    kept = 0
    for i in range(len(partials)):
        y = partials[i]
        high = x + y
        low = y - (high - x) if abs(x) >= abs(y) else x - (high - y)
        if low != 0:
            partials[kept], kept = low, kept + 1
        x = high
    prim.check(isfinite(x), "OverflowError", "intermediate overflow in fsum")
    while len(partials) > kept:
        partials.pop()
    partials.append(x)


def _rounded_sum(partials: Value) -> float:
    """Adds from the greatest down until one sum is inexact. If that was a tie, the next term decides."""
    high = low = 0.0
    while partials and low == 0:
        x, y = high, partials.pop()
        high = x + y
        low = y - (high - x)
    if partials and (low < 0) == (partials[-1] < 0) and (high + 2 * low) - high == 2 * low:
        return high + 2 * low
    return high


def gcd(*integers: int) -> int:
    a = 0
    for item in integers:
        b = overloads.as_index(item)
        while b != 0:
            a, b = b, a % b
    return abs(a)


def lcm(*integers: int) -> int:
    a = 1
    for b in map(overloads.as_index, integers):
        a = 0 if a == 0 or b == 0 else abs(a // gcd(a, b) * b)
    return a


def _natural(x: Number) -> int:
    prim.check(overloads.as_index(x) >= 0, "ValueError", "the argument must not be negative")
    return overloads.as_index(x)


def isqrt(n: int, /) -> int:
    root = int(sqrt(_natural(n)))
    return root - (root > 0 and root > int(n) // root)


def perm(n: int, k: Number = None, /) -> int:
    n, k = _natural(n), _natural(n if k is None else k)
    return 0 if k > n else prod(range(n - k + 1, n + 1))


def factorial(n: int, /) -> int:
    return perm(n)


def comb(n: int, k: int, /) -> int:
    n, k = _natural(n), _natural(k)
    result = int(k <= n)
    for i in range(1, min(k, n - k) + 1):
        common = gcd(result, i)
        result = result // common * ((n - i + 1) // (i // common))
    return result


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

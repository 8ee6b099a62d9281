"""The `cmath` module. Where NumPy gives NaN or an infinity for finite input, Python raises."""

from .. import Function, Number, Value, meta, prim, ufunc
from ..core import is_a
from ..language import derivatives, errors, hooks
from . import math

pi = math.pi
tau = math.tau
e = math.e
inf: float = math.inf
nan: float = math.nan
infj: complex = prim.make_complex(0.0, inf)
nanj: complex = prim.make_complex(0.0, nan)


def _complex(z: Value) -> complex:
    return errors.type_error("{0} is not a number", z) if is_a(z, "str") else complex(z)


def _checked(op: Function, exception: str = "ValueError") -> Function:
    """The exception is that for a finite argument: a pole, or an overflow."""

    def function(z: Number, /) -> complex:
        z = _complex(z)
        result = complex(op(_plain(z)))
        message = "math domain error" if exception == "ValueError" else "math range error"
        prim.check(isfinite(result) or not isfinite(z), exception, message)
        prim.check(isnan(z) or not isnan(result), "ValueError", "math domain error")
        return result

    return function


def _plain(z: complex) -> complex:
    """NaN has no sign."""
    return prim.make_complex(*meta.map(lambda part: prim.select(part != part, nan, part), (z.real, z.imag)))


def _periodic(op: Function) -> Function:
    """Without an angle, a zero has no sign."""

    def function(z: complex) -> complex:
        result = op(z)
        has_angle = math.isfinite(z.imag) and not (op is ufunc.cosh and math.isnan(z.real))
        return result if has_angle else result + 0j

    return function


def _undefined_on_axis(op: Function) -> Function:
    return lambda z: complex(nan, nan) if z.real == 0 and math.isnan(z.imag) else op(z)


def _rotated(op: Function) -> Function:
    """-i op(i z)"""

    def function(z: complex) -> complex:
        result = op(_times_i(z))
        return prim.make_complex(result.imag, -result.real)

    return function


def _times_i(z: complex) -> complex:
    return _plain(prim.make_complex(-z.imag, z.real))


_sinh = _periodic(ufunc.sinh)
_cosh = _periodic(ufunc.cosh)
_tanh = _undefined_on_axis(_periodic(ufunc.tanh))

sqrt = _checked(ufunc.sqrt)
exp = _checked(_periodic(ufunc.exp), "OverflowError")
_log = _checked(ufunc.log)
log10 = _checked(ufunc.log10)
sin = _checked(_rotated(_sinh), "OverflowError")
cos = _checked(lambda z: _cosh(_times_i(z)), "OverflowError")
tan = _checked(_rotated(_tanh))
sinh = _checked(_sinh, "OverflowError")
cosh = _checked(_cosh, "OverflowError")
tanh = _checked(_tanh)
asin = _checked(_rotated(ufunc.asinh))
acos = _checked(lambda z: ufunc.acos(z.conjugate() if math.isnan(z.imag) else z))
atan = _checked(_rotated(ufunc.atanh))
asinh = _checked(ufunc.asinh)
acosh = _checked(_undefined_on_axis(ufunc.acosh))
atanh = _checked(ufunc.atanh)


def log(z: Number, base: Number = ..., /) -> complex:
    if base is ...:
        return _log(z)
    prim.check(base != 1, "ValueError", "math domain error")
    # CPython forgets the error for a z of 0 when it takes the logarithm of the base.
    return complex(ufunc.log(_plain(_complex(z)))) / _log(base)


def phase(z: Number, /) -> float:
    z = _complex(z)
    angle = prim.atan2(z.imag, z.real)
    # CPython takes an underflow for an overflow here, though not in `polar`.
    prim.check((angle != 0) | (z.imag == 0) | math.isinf(z.real), "OverflowError", "math range error")
    return angle


def polar(z: Number, /) -> Value:
    z = _complex(z)
    return abs(z), prim.atan2(z.imag, z.real)


def rect(r: Number, phi: Number, /) -> complex:
    if not math.isfinite(phi) and (r == 0 or math.isnan(phi)):
        return 0j if r == 0 else complex(math.fabs(r) if math.isinf(r) else nan, nan)
    if math.isnan(r):
        return complex(nan, 0.0 if phi == 0 else nan)
    height = r * math.sin(phi)
    return complex(
        r * math.cos(phi), derivatives.like(math.copysign(1, r) * phi if phi == 0 else height, lambda: height)
    )


def isnan(z: Number, /) -> bool:
    return bool(hooks.isnan(_complex(z)))


def isinf(z: Number, /) -> bool:
    return bool(hooks.isinf(_complex(z)))


def isfinite(z: Number, /) -> bool:
    return bool(hooks.isfinite(_complex(z)))


def isclose(a: Number, b: Number, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return math._is_close(_complex(a), _complex(b), rel_tol, abs_tol)

"""The `cmath` module. Where NumPy gives NaN or an infinity for finite input, Python raises."""

from . import Function, Number, Value, derivatives, is_a, math, numpy, prim, python, ufunc

pi = math.pi
tau = math.tau
e = math.e
inf: float = math.inf
nan: float = math.nan
infj: complex = prim.make_complex(0.0, inf)
nanj: complex = prim.make_complex(0.0, nan)


def _complex(z: Value) -> complex:
    return python.type_error("{0} is not a number", z) if is_a(z, "str") else complex(z)


def _checked(op: Function, exception: str = "ValueError") -> Function:
    """The exception is that for a finite argument: a pole, or an overflow."""

    def function(z: Number, /) -> complex:
        z = _complex(z)
        result = complex(op(z))
        message = "math domain error" if exception == "ValueError" else "math range error"
        prim.check(isfinite(result) or not isfinite(z), exception, message)
        prim.check(isnan(z) or not isnan(result), "ValueError", "math domain error")
        return result

    return function


sqrt = _checked(ufunc.sqrt)
exp = _checked(ufunc.exp, "OverflowError")
_log = _checked(ufunc.log)
log10 = _checked(ufunc.log10)
sin = _checked(ufunc.sin, "OverflowError")
cos = _checked(ufunc.cos, "OverflowError")
tan = _checked(ufunc.tan)
sinh = _checked(ufunc.sinh, "OverflowError")
cosh = _checked(ufunc.cosh, "OverflowError")
tanh = _checked(ufunc.tanh)
asin = _checked(ufunc.asin)
acos = _checked(ufunc.acos)
atan = _checked(ufunc.atan)
asinh = _checked(ufunc.asinh)
acosh = _checked(ufunc.acosh)
atanh = _checked(ufunc.atanh)


def log(z: Number, base: Number = ..., /) -> complex:
    if base is ...:
        return _log(z)
    prim.check(base != 1, "ValueError", "math domain error")
    return _log(z) / _log(base)


def phase(z: Number, /) -> float:
    return prim.atan2(_complex(z).imag, _complex(z).real)


def polar(z: Number, /) -> Value:
    return abs(_complex(z)), phase(z)


def rect(r: Number, phi: Number, /) -> complex:
    height = r * math.sin(phi)
    return complex(
        r * math.cos(phi), derivatives.like(math.copysign(1, r) * phi if phi == 0 else height, lambda: height)
    )


def isnan(z: Number, /) -> bool:
    return bool(numpy.isnan(_complex(z)))


def isinf(z: Number, /) -> bool:
    return bool(numpy.isinf(_complex(z)))


def isfinite(z: Number, /) -> bool:
    return bool(numpy.isfinite(_complex(z)))


def isclose(a: Number, b: Number, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return math._is_close(_complex(a), _complex(b), rel_tol, abs_tol)

"""The arithmetic of Python's complex numbers, where it rounds or fails otherwise than NumPy's."""

from .. import prim
from . import numerics

_BY_ZERO = "zero to a negative or complex power"
_TOO_LARGE = "the result is too large for a float"


def divide(a: complex, b: complex) -> complex:
    """Smith's method. NumPy's rounds otherwise, since it multiplies by the reciprocal of the scale."""
    if abs(b.real) < abs(b.imag):
        a, b = prim.make_complex(a.imag, -a.real), prim.make_complex(b.imag, -b.real)
    ratio = prim.divide(b.imag, b.real)
    scale = b.real + b.imag * ratio
    re, im = a.real + a.imag * ratio, a.imag - a.real * ratio
    return prim.make_complex(prim.divide(re, scale), prim.divide(im, scale))


def magnitude(z: complex) -> float:
    size = prim.hypot(z.real, z.imag)
    prim.check(prim.abs(size) != numerics.inf or _is_infinite(z), "OverflowError", _TOO_LARGE)
    return size


def _is_infinite(z: complex) -> bool:
    return (prim.abs(z.real) == numerics.inf) | (prim.abs(z.imag) == numerics.inf)


def power(z: complex, w: complex) -> complex:
    if numerics.surely(w == 2):
        # The product with 1 below changes only zeros and infinities.
        square = z * z
        if 0 < abs(square.real * square.imag) < numerics.inf:
            return square
    is_whole = (w.imag == 0) & (w.real == prim.floor(w.real)) & (abs(w.real) <= 100)
    result = _whole_power(z, int(w.real)) if is_whole else _polar_power(z, w)
    prim.check(not _is_infinite(result), "OverflowError", _TOO_LARGE)
    return result


def _whole_power(z: complex, n: int) -> complex:
    product, rest = 1 + 0j, abs(n)
    while rest > 0:
        product = product * z if rest & 1 else product
        z, rest = z * z, rest >> 1
    if n >= 0:
        return product
    prim.check(product != 0, "ZeroDivisionError", _BY_ZERO)
    return divide(1 + 0j, product)


def _polar_power(z: complex, w: complex) -> complex:
    if z == 0:
        prim.check(w.imag == 0 and not w.real < 0, "ZeroDivisionError", _BY_ZERO)
        return 0j
    size, angle = prim.hypot(z.real, z.imag), prim.atan2(z.imag, z.real)
    length, phase = prim.power(size, w.real), angle * w.real
    if w.imag != 0:
        length, phase = prim.divide(length, prim.exp(angle * w.imag)), phase + w.imag * prim.log(size)
    # As CPython takes any error of domain.
    prim.check(prim.abs(phase) != numerics.inf, "ZeroDivisionError", _BY_ZERO)
    return prim.make_complex(length * prim.cos(phase), length * prim.sin(phase))

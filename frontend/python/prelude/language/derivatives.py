"""Derivatives for library functions whose formulas give the right value, but not the right slopes.

None of this is compiled unless a derivative may be taken.
"""

from .. import Array, Function, Value, core, meta, prim, ufunc
from ..core import is_a
from . import numerics


def _marked(value: Array, *operands: Array) -> Array:
    kind, shape = core.dtype(value), core.shape(value)
    operands = meta.map(lambda x: prim.cast(x, kind), operands)
    if not is_a(value, "array"):
        return core.mark(prim.surrogate, value, *operands)
    operands = meta.map(lambda x: prim.broadcast(x, *shape), operands)
    return core.laid_out_like(core.mark(prim.surrogate, value, *operands), value)


def like(value: Array, twin: Function) -> Array:
    """The value, with the derivatives of twin(), at every order."""
    return value if core.derivative_order() == 0 else _marked(value, twin())


def _with_slope(value: Array, x: Array, slope: Function) -> Array:
    """The slope has one derivative fewer taken of it, so it may call the function that it belongs to."""
    return _marked(value, x, core.in_mode("lower", slope))


def constant(x: Array) -> Array:
    return core.mark(prim.stop_gradient, x)


def as_norm(root: Array) -> Array:
    """The root of a sum of powers, with the slope of `abs` at 0 in place of an infinite one."""
    return root if core.derivative_order() == 0 else ufunc.abs(root)


def without_curvature(zeros: Array, x: Array) -> Array:
    """Zeros whose slope along x is 0, and whose second derivative is NaN."""
    return _with_slope(zeros, x, lambda: _with_slope(zeros, x, lambda: float("nan")))


def of_cube_root(root: Array, x: Array) -> Array:
    """The formula goes through `abs`, which would hide the infinite slope at 0."""
    if core.derivative_order() == 0:
        return root
    return _with_slope(root, x, lambda: ufunc.power(of_cube_root(root, x), -2) / 3)


def _times_i(z: Array) -> Array:
    return prim.make_complex(-prim.imag(z), prim.real(z))


def _shifted(z: Array, by: float) -> Array:
    """Keeps the sign of an imaginary zero, which tells the side of a branch cut."""
    return prim.make_complex(prim.real(z) + by, prim.imag(z))


def _tanh_slope(z: Array) -> Array:
    is_flat = ufunc.abs(prim.real(z)) > (700 if core.item_size(z) == 16 else 85)
    secant = ufunc.divide(1, ufunc.cosh(z))
    return prim.select(is_flat, prim.cast(0, core.dtype(z)), secant * secant)


def _asin_slope(z: Array) -> Array:
    return 1 / (ufunc.sqrt(_shifted(-z, 1.0)) * ufunc.sqrt(_shifted(z, 1.0)))


def _atanh_slope(z: Array) -> Array:
    return ufunc.divide(ufunc.divide(1, 1 - z), 1 + z)


_COMPLEX_SLOPES = (
    ("sqrt", lambda z: 0.5 / ufunc.sqrt(z)),
    ("expm1", ufunc.exp),
    ("log", lambda z: 1 / z),
    ("log2", lambda z: 1 / prim.log(2.0) / z),
    ("log10", lambda z: 1 / prim.log(10.0) / z),
    ("tanh", _tanh_slope),
    ("tan", lambda z: _tanh_slope(_times_i(z))),
    ("asin", _asin_slope),
    ("acos", lambda z: -_asin_slope(z)),
    ("asinh", lambda z: _asin_slope(_times_i(z))),
    ("acosh", lambda z: 1 / (ufunc.sqrt(_shifted(z, -1.0)) * ufunc.sqrt(_shifted(z, 1.0)))),
    ("atanh", _atanh_slope),
    ("atan", lambda z: _atanh_slope(_times_i(z))),
)


def _complex_power(value: Array, z: Array, w: Value) -> Array:
    if core.is_constant(w) and w.imag == 0 and abs(w) < 100 and w.real == int(w.real):
        return value
    kind = core.dtype(value)
    base = prim.cast(z, kind)

    def along_base() -> Array:
        return prim.select((base == 0) & (w == 0), prim.cast(0, kind), w * ufunc.power(base, w - 1))

    def along_exponent() -> Array:
        return ufunc.power(base, w) * ufunc.log(prim.select((base == 0) & (w != 0), prim.cast(1, kind), base))

    return _marked(value, _with_slope(value, z, along_base) + _with_slope(value, w, along_exponent))


def of_complex(name: str, value: Array, z: Array, w: Value) -> Array:
    """A ufunc's result. Its formula in ops/complex_functions.cc takes magnitudes and clamps tails."""
    if core.derivative_order() == 0 or core.is_constant(value):
        return value
    if name == "power":
        return _complex_power(value, z, w)
    at = core.position(meta.map(lambda row: row[0], _COMPLEX_SLOPES), name)
    return value if at is None else _with_slope(value, z, lambda: _COMPLEX_SLOPES[at][1](numerics.fresh(z)))

"""NumPy's elementwise functions."""

from . import Array, DType, Function, Value, core, is_a, math, meta, prim, ufunc
from .numpy import _astype, _operand, _store


def _unary(op: Function) -> Function:
    def ufunc(x: Value, /, out: Array = None, *, dtype: DType = None) -> Array:
        return _store(out, op(_astype(_operand(x), dtype)))

    return ufunc


def _binary(op: Function) -> Function:
    def ufunc(x1: Value, x2: Value, /, out: Array = None, *, dtype: DType = None) -> Array:
        return _store(out, op(_astype(_operand(x1), dtype), _astype(_operand(x2), dtype)))

    return ufunc


def _is_float(x: Array) -> bool:
    return core.dtype_kind(x) == "f"


def _same(x: Array) -> Array:
    """A copy, which like any ufunc's result is a scalar if it has rank 0."""
    return prim.cast(x, core.dtype(x))[()]


def _rounding(op: Function) -> Function:
    return _unary(lambda x: op(x) if _is_float(x) else _same(x))


def _truth(x: Array) -> Array:
    return meta.convert(x, core.dtype(bool))


def _power(base: Array, exponent: Array) -> Array:
    if core.dtype_kind(exponent) == "i" and core.dtype_kind(base) not in ("f", "c"):
        least = prim.reduce_min(exponent, *range(exponent.ndim)) if is_a(exponent, "array") else exponent
        prim.check(least >= 0, "ValueError", "integers to negative integer powers are not allowed")
    return ufunc.power(base, exponent)


def _sign(x: Array) -> Array:
    kind = core.dtype(x)
    return where(x != x, x, meta.convert(x > 0, kind) - meta.convert(x < 0, kind))[()]


add = _binary(ufunc.add)
subtract = _binary(ufunc.subtract)
multiply = _binary(ufunc.multiply)
divide = _binary(ufunc.divide)
true_divide = divide
floor_divide = _binary(ufunc.floor_divide)
remainder = _binary(ufunc.remainder)
mod = remainder
fmod = _binary(ufunc.fmod)
power = _binary(_power)
pow = power
minimum = _binary(ufunc.minimum)
maximum = _binary(ufunc.maximum)
negative = _unary(ufunc.negative)
positive = _unary(_same)
abs = _unary(lambda x: _same(x) if core.dtype_kind(x) == "b" else ufunc.abs(x))
absolute = abs
sign = _unary(_sign)
square = _unary(
    lambda x: ufunc.power(x, core.dtype(x)(2)) if core.dtype_kind(x) == "b" else ufunc.multiply(x, x)
)
invert = _unary(ufunc.invert)
bitwise_and = _binary(ufunc.bitwise_and)
bitwise_or = _binary(ufunc.bitwise_or)
bitwise_xor = _binary(ufunc.bitwise_xor)
left_shift = _binary(ufunc.left_shift)
right_shift = _binary(ufunc.right_shift)
logical_not = _unary(lambda x: ufunc.invert(_truth(x)))
logical_and = _binary(lambda a, b: ufunc.bitwise_and(_truth(a), _truth(b)))
logical_or = _binary(lambda a, b: ufunc.bitwise_or(_truth(a), _truth(b)))
logical_xor = _binary(lambda a, b: ufunc.bitwise_xor(_truth(a), _truth(b)))
equal = _binary(ufunc.equal)
not_equal = _binary(ufunc.not_equal)
less = _binary(ufunc.less)
less_equal = _binary(ufunc.less_equal)
greater = _binary(ufunc.greater)
greater_equal = _binary(ufunc.greater_equal)
isnan = _unary(lambda x: ufunc.not_equal(x, x))
isinf = _unary(lambda x: ufunc.equal(abs(x), math.inf))
isfinite = _unary(lambda x: ufunc.less(abs(x), math.inf))
floor = _rounding(ufunc.floor)
ceil = _rounding(ufunc.ceil)
trunc = _rounding(ufunc.trunc)
rint = _unary(ufunc.rint)
copysign = _binary(ufunc.copysign)
sqrt = _unary(ufunc.sqrt)
hypot = _binary(ufunc.hypot)
exp = _unary(ufunc.exp)
expm1 = _unary(ufunc.expm1)
log = _unary(ufunc.log)
log1p = _unary(ufunc.log1p)
log2 = _unary(ufunc.log2)
log10 = _unary(ufunc.log10)
sin = _unary(ufunc.sin)
cos = _unary(ufunc.cos)
tan = _unary(ufunc.tan)
arcsin = _unary(ufunc.asin)
arccos = _unary(ufunc.acos)
arctan = _unary(ufunc.atan)
arctan2 = _binary(ufunc.atan2)
sinh = _unary(ufunc.sinh)
cosh = _unary(ufunc.cosh)
tanh = _unary(ufunc.tanh)
arcsinh = _unary(ufunc.asinh)
arccosh = _unary(ufunc.acosh)
arctanh = _unary(ufunc.atanh)


def where(condition: Value, x: Value, y: Value, /) -> Array:
    x, y = _operand(x), _operand(y)
    kind = core.dtype(core.promote(x, y))
    chosen = prim.select(_truth(_operand(condition)), _cast(x, kind), _cast(y, kind))
    return chosen if is_a(chosen, "array") else prim.reshape(chosen)


def _cast(x: Array, kind: DType) -> Array:
    """Unlike a ufunc, this lets a Python int wrap."""
    return prim.cast(x, kind) if is_a(x, "int") else meta.convert(x, kind)


def clip(a: Value, a_min: Value = None, a_max: Value = None, out: Array = None) -> Array:
    a = _same(_operand(a))
    a = a if a_min is None else maximum(a, a_min)
    return _store(out, a if a_max is None else minimum(a, a_max))


def round(a: Value, decimals: int = 0, out: Array = None) -> Array:
    a = _same(_operand(a))
    if not _is_float(a):
        return _store(out, a if decimals >= 0 else _astype(round(a / 1, decimals), a.dtype))
    unit = 10.0 ** (decimals if decimals >= 0 else -decimals)
    return _store(out, rint(a * unit) / unit if decimals >= 0 else rint(a / unit) * unit)

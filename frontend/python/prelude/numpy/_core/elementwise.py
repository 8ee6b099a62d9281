"""NumPy's ufuncs, apart from those in floats.py, and its other elementwise functions."""

from ... import Array, Function, Value, core, meta, prim, ufunc
from ...core import is_a
from ...language import derivatives, errors, overloads
from ...language.numerics import fresh, is_complex, is_float, is_half, is_inexact, is_integer, surely
from ...stdlib import builtins
from .arguments import _require
from .convert import _astype, _deliver, _operand, _store, asarray, inf, ndim, pi
from .create import zeros_like
from .index import nonzero
from .loops import _absolute, _bitwise_count, _counting, _in_place_of_power, _plain_power, _power, _promoted
from .loops import _real_only, _truth, _whole_numbers, _zero
from .order import _column_major_if, _row_major
from .types import finfo, iinfo, result_type
from .ufuncs import _binary, _call_ufunc, _mask, _unary


def _rounding(op: Function) -> Function:
    return _unary(lambda x: op(x) if is_inexact(x) else fresh(x))


def _power_operator(base: Array, exponent: Array) -> Array:
    """For an array and three of Python's numbers, `**` calls `sqrt`, `square` or `reciprocal`."""
    if not is_a(base, "array"):
        return _plain_power(base, exponent)
    if base.dtype is prim.bool_ and is_a(exponent, "int") and exponent == 2:
        return square(base)
    if (is_complex(base) or is_half(base)) and is_a(exponent, "float") and exponent == 0.5:
        return _in_place_of_power(sqrt(base), base, exponent)
    if is_complex(base) and is_a(exponent, "int") and (exponent == 2 or exponent == -1):
        return _in_place_of_power(square(base) if exponent == 2 else reciprocal(base), base, exponent)
    return _power(base, exponent)


def _float_power(base: Array, exponent: Array) -> Array:
    if is_a(base, "array") and is_float(exponent) and not surely(exponent != 0.5):
        exponent = asarray(exponent)  # Unlike `power`, this never takes a root.
    return ufunc.power(meta.convert(base, core.promote(base, exponent, prim.float64)), exponent)


def _positive(x: Array) -> Array:
    return errors.ufunc_type_error("'+' does not apply to {0}", x) if core.dtype_kind(x) == "b" else fresh(x)


def _sign(x: Array) -> Array:
    x = _positive(x)
    if not is_complex(x):
        return prim.select(x != x, x, meta.convert(x > 0, x.dtype) - meta.convert(x < 0, x.dtype))
    re, im, length = prim.real(x), prim.imag(x), ufunc.abs(x)
    # With one infinite part, the direction is that of its axis.
    far, only_re, only_im = (
        isinf(length) & ~(isinf(re) & isinf(im)),
        where(isinf(re), _sign(re), 0),
        where(isinf(re), 0, _sign(im)),
    )
    unit = prim.make_complex(where(far, only_re, re / length), where(far, only_im, im / length))
    return prim.select(length == 0, _zero(x), unit)


def _complex_reciprocal(z: Array) -> Array:
    """NumPy rounds this otherwise than 1 / z."""
    re, im = prim.real(z), prim.imag(z)
    is_steep = ufunc.abs(re) < ufunc.abs(im)
    greater, lesser = prim.select(is_steep, im, re), prim.select(is_steep, re, im)
    ratio = lesser / greater
    scale = greater + lesser * ratio
    along, across = 1 / scale, ratio / scale
    return prim.make_complex(prim.select(is_steep, across, along), -prim.select(is_steep, along, across))


def _reciprocal(x: Array) -> Array:
    x = _counting(x)
    if is_complex(x):
        return _complex_reciprocal(fresh(x))
    return (
        ufunc.divide(1, x)
        if is_inexact(x)
        else meta.convert(1 / meta.convert(x, prim.float64), core.dtype(x))
    )


def _conjugate(x: Array) -> Array:
    return fresh(prim.make_complex(prim.real(x), -prim.imag(x)) if is_complex(x) else _counting(x))


def _either_part(test: Function) -> Function:
    def tested(x: Array) -> Array:
        return ufunc.bitwise_or(test(prim.real(x)), test(prim.imag(x))) if is_complex(x) else test(x)

    return tested


def _ignoring_nan(op: Function) -> Function:
    def extreme(a: Array, b: Array) -> Array:
        a, b = _promoted(a, b)
        return prim.select(b != b, a, prim.select(a != a, b, op(a, b)))

    return _binary(extreme)


def _gcd(a: Array, b: Array) -> Array:
    a, b = _whole_numbers(a, b, errors.ufunc_type_error)
    a, b = a + zeros_like(b), b + zeros_like(a)
    while (b != 0).any():
        a, b = prim.select(b != 0, b, a), prim.fmod(a, b)
    return ufunc.abs(a)


def _lcm(a: Array, b: Array) -> Array:
    divisor = _gcd(a, b)
    return ufunc.abs(a) // divisor * ufunc.abs(_promoted(a, b)[1])


add = _binary(ufunc.add)
subtract = _binary(ufunc.subtract)
multiply = _binary(ufunc.multiply)
divide = _binary(ufunc.divide)
true_divide = divide
floor_divide = _binary(ufunc.floor_divide)
remainder = _binary(ufunc.remainder)
mod = remainder
fmod = _binary(ufunc.fmod)
divmod = _binary(lambda a, b: (ufunc.floor_divide(a, b), ufunc.remainder(a, b)))
power = _binary(_power)
pow = power
float_power = _binary(_float_power)
minimum = _binary(ufunc.minimum)
maximum = _binary(ufunc.maximum)
fmin = _ignoring_nan(ufunc.minimum)
fmax = _ignoring_nan(ufunc.maximum)
gcd = _binary(_gcd)
lcm = _binary(_lcm)
negative = _unary(ufunc.negative)
positive = _unary(_positive)
abs = _unary(_absolute)
absolute = abs
sign = _unary(_sign)
square = _unary(lambda x: ufunc.multiply(_counting(x), x))
reciprocal = _unary(_reciprocal)
conjugate = _unary(_conjugate)
conj = conjugate
invert = _unary(ufunc.invert)
bitwise_not = invert
bitwise_invert = invert
bitwise_and = _binary(ufunc.bitwise_and)
bitwise_or = _binary(ufunc.bitwise_or)
bitwise_xor = _binary(ufunc.bitwise_xor)
bitwise_count = _unary(_bitwise_count)
left_shift = _binary(ufunc.left_shift)
right_shift = _binary(ufunc.right_shift)
bitwise_left_shift = left_shift
bitwise_right_shift = right_shift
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
isinf = _unary(_either_part(lambda x: ufunc.equal(abs(x), inf)))
isfinite = _unary(lambda x: ~_either_part(lambda part: ~ufunc.less(abs(part), inf))(x))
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
sinh = _unary(ufunc.sinh)
cosh = _unary(ufunc.cosh)
tanh = _unary(ufunc.tanh)
asin = _unary(ufunc.asin)
acos = _unary(ufunc.acos)
atan = _unary(ufunc.atan)
atan2 = _binary(ufunc.atan2)
asinh = _unary(ufunc.asinh)
acosh = _unary(ufunc.acosh)
atanh = _unary(ufunc.atanh)
arcsin = asin
arccos = acos
arctan = atan
arctan2 = atan2
arcsinh = asinh
arccosh = acosh
arctanh = atanh


def fix(x: Value, out: Array = None) -> Array:
    return trunc(x, out)


def real(val: Value) -> Array:
    x = _operand(val)
    return prim.real(x) if is_complex(x) else x + 0 if is_a(x, "bool") else x


def imag(val: Value) -> Array:
    x = _operand(val)
    if is_complex(x):
        return prim.imag(x)
    if not is_a(x, "array"):
        return prim.cast(0, core.promote(real(x)))
    return prim.broadcast(_column_major_if(zeros_like(x), x), *x.shape)  # Which is read-only.


def angle(z: Value, deg: bool = False) -> Array:
    z = fresh(_operand(z))
    turn = (
        ufunc.atan2(prim.imag(z), prim.real(z))
        if is_complex(z)
        else ufunc.atan2(0, z + 0 if z.dtype is prim.bool_ else z)
    )
    return turn * (180 / pi) if deg else turn


def iscomplex(x: Value) -> Array:
    return not_equal(imag(x), 0)


def isreal(x: Value) -> Array:
    return imag(x) == 0


def isposinf(x: Value, out: Array = None) -> Array:
    return equal(_real_only(_operand(x)), inf, out)


def isneginf(x: Value, out: Array = None) -> Array:
    return equal(_real_only(_operand(x)), -inf, out)


def where(condition: Value, x: Value = ..., y: Value = ..., /) -> Value:
    if x is ... or y is ...:
        _require(x is y, "where() takes both of x and y, or neither")
        return nonzero(condition)
    x, y = _operand(x), _operand(y)
    kind = core.dtype(core.promote(x, y))
    # Unlike a ufunc, this lets a Python int wrap.
    x, y = meta.map(lambda z: prim.cast(z, kind) if is_a(z, "int") else meta.convert(z, kind), (x, y))
    chosen = prim.select(_truth(_operand(condition)), x, y)
    return chosen if is_a(chosen, "array") else prim.reshape(chosen)


def select(condlist: Value, choicelist: Value, default: Value = 0) -> Array:
    conditions, choices = tuple(condlist), meta.map(_operand, tuple(choicelist))
    _require(len(conditions) == len(choices) > 0, "select() needs one choice for each of its conditions")
    result = prim.cast(_operand(default), result_type(_operand(default), *choices))
    for condition, choice in meta.zip(conditions, choices)[::-1]:
        result = where(_mask(asarray(condition)), _astype(choice, core.dtype(result)), result)
    return _row_major(result)


def clip(
    a: Value,
    a_min: Value = ...,
    a_max: Value = ...,
    out: Array = None,
    *,
    min: Value = ...,
    max: Value = ...,
    **kwargs: Value,
) -> Array:
    if a_min is ... and a_max is ...:
        return _clip(a, None if min is ... else min, None if max is ... else max, out, **kwargs)
    if a_min is ... or a_max is ...:
        errors.type_error("clip() takes both of a_min and a_max, or neither")
    _require(min is ... and max is ..., "min and max cannot be given beside a_min and a_max")
    return _clip(a, a_min, a_max, out, **kwargs)


def _clip(a: Value, /, min: Value = None, max: Value = None, out: Array = None, **kwargs: Value) -> Array:
    a = fresh(a) if is_a(a, "number") else _operand(a)
    if is_integer(a) and a.dtype is not prim.int64:
        # A Python int that is beyond the dtype clips nothing.
        min = prim.maximum(min, iinfo(a.dtype).min) if is_a(min, "int") else min
        max = (
            prim.minimum(max, iinfo(a.dtype).max) if is_a(max, "int") and a.dtype is not prim.uint64 else max
        )
    if min is None and max is None:
        return positive(a, out, **kwargs)
    if min is None or max is None:
        return minimum(a, max, out, **kwargs) if min is None else maximum(a, min, out, **kwargs)
    return _call_ufunc(_clipped, (a, min, max), out, **kwargs)


def _clipped(x: Array, low: Array, high: Array) -> Array:
    """Beside a zero of the other sign, NumPy keeps the element if both bounds are numbers."""
    wide = meta.convert(x, core.promote(x, low, high))
    if core.dtype_kind(wide) != "f" or is_half(wide) or ndim(low) + ndim(high) > 0:
        result = ufunc.minimum(ufunc.maximum(wide, low), high)
    else:
        result = ufunc.minimum(high, ufunc.maximum(low, wide))
    if (
        core.derivative_order() > 0
        and is_float(wide)
        and (ndim(low) + ndim(high) > 0 or not surely(low != high))
    ):
        # Between equal bounds the result does not depend on x, so x has no share in a tie of all three.
        middle = (meta.convert(low, core.dtype(wide)) + meta.convert(high, core.dtype(wide))) / 2
        twin = prim.select((low == high) & (wide == high), middle, result)
        result = derivatives.like(result, lambda: twin)
    return core.laid_out_like(result, x, low, high) if is_a(result, "array") else result


def round(a: Value, decimals: int = 0, out: Array = None) -> Array:
    a, decimals = _operand(a) if ndim(a) else fresh(_operand(a)), overloads.as_index(decimals)
    if is_complex(a):
        rounded = prim.make_complex(round(prim.real(a), decimals), round(prim.imag(a), decimals))
        rounded = core.laid_out_like(rounded, a) if ndim(a) else rounded
        return _deliver(out, core.in_byte_order_of(rounded, a), "same_kind")
    if is_integer(a):
        rounded = fresh(a) if decimals >= 0 else _astype(round(a / 1, decimals), a.dtype)
        return _deliver(out, core.in_byte_order_of(rounded, a), "same_kind")
    if surely(decimals == 0):
        return rint(a, out)
    if a.dtype is prim.bool_:
        prim.check(decimals == 0, "TypeError", "bools cannot be rounded to decimals")
    if core.is_byteswapped(a) and decimals == 0:
        return rint(a, out)
    unit = prim.power(10.0, float(prim.abs(decimals)))
    rounded = rint(a * unit) / unit if decimals >= 0 else rint(a / unit) * unit
    return _deliver(out, _column_major_if(rounded, a) if ndim(a) else rounded, "same_kind")


around = round


def nan_to_num(
    x: Value, copy: bool = True, nan: float = 0.0, posinf: Value = None, neginf: Value = None
) -> Array:
    def replaced(part: Array) -> Array:
        high, low = (
            finfo(part.dtype).max if posinf is None else posinf,
            finfo(part.dtype).min if neginf is None else neginf,
        )
        return _astype(
            where(part != part, nan, where(part == inf, high, where(part == -inf, low, part))), part.dtype
        )

    a = asarray(x)
    if not is_inexact(a):
        return core.in_byte_order_of(fresh(a), a) if copy else a
    if is_a(nan, "complex"):
        errors.type_error("NaN cannot be replaced by {0}", nan)
    result = prim.make_complex(replaced(a.real), replaced(a.imag)) if is_complex(a) else replaced(a)
    return (
        core.in_byte_order_of(fresh(result), a) if copy else _store(a, prim.select(~isfinite(a), result, a))
    )


def isclose(a: Value, b: Value, rtol: Value = 1e-05, atol: Value = 1e-08, equal_nan: bool = False) -> Array:
    a, b = _operand(a), _operand(b) * 1.0 if not is_inexact(_operand(b)) else _operand(b)
    near = less_equal(builtins.abs(a - b), _operand(atol) + _operand(rtol) * builtins.abs(b))
    close = (near & isfinite(b)) | equal(a, b)
    return close | (isnan(a) & isnan(b)) if equal_nan else close

"""What the operations of ufuncs share, and those operations that ufuncs.py treats specially."""

from ... import Array, DType, Function, Value, core, meta, prim, ufunc
from ...core import is_a
from ...language import derivatives, errors
from ...language.numerics import fresh, is_complex, is_float, is_half, is_inexact, is_integer, surely
from .arguments import _require
from .convert import asarray, inf, ndim, size
from .tuples import _count
from .types import _cast


def _truth(x: Array) -> Array:
    return meta.convert(x, prim.bool_)


def _zero(x: Array) -> Array:
    return prim.cast(0, core.dtype(x))


def _real_only(x: Array) -> Array:
    return errors.type_error("this function does not take {0}", x) if is_complex(x) else x


def _counting(x: Array) -> Array:
    """Where NumPy has no loop for bools, it takes the one for int8."""
    return meta.convert(x, prim.int8) if core.dtype_kind(x) == "b" else x


def _promoted(a: Array, b: Array) -> Value:
    kind = core.dtype(core.promote(a, b))
    return meta.convert(a, kind), meta.convert(b, kind)


def _plain_power(base: Array, exponent: Array) -> Array:
    if core.dtype_kind(exponent) == "i" and not is_inexact(core.promote(base, exponent)):
        least = prim.reduce_min(exponent, *_count(exponent.ndim)) if is_a(exponent, "array") else exponent
        _require((least >= 0) | (size(base) == 0), "integers to negative integer powers are not allowed")
    return ufunc.power(base, exponent)


def _in_place_of_power(value: Array, base: Array, exponent: Array) -> Array:
    """The value of another ufunc, which NumPy calls for this exponent alone."""
    return (
        value if core.is_constant(exponent) else derivatives.like(value, lambda: ufunc.power(base, exponent))
    )


def _half_power(base: Array, exponent: Array) -> Array:
    """NumPy's loop for halves takes no root, so -0.0 and -inf lose their signs before ufunc.power does."""
    unsigned = prim.select(base == -inf, -base, base + 0.0)
    return ufunc.power(prim.select(exponent == 0.5, unsigned, base), exponent)


def _power(base: Array, exponent: Array) -> Array:
    """One exponent of 0.5 takes the root, which differs at -0.0 and -inf. ufunc.power sees to arrays."""
    is_real = is_float(exponent) and is_float(core.promote(base, exponent))
    if is_real and is_half(core.promote(base, exponent)):
        return _half_power(*_promoted(base, exponent))
    if is_real and is_a(exponent, "array") and surely(exponent.size == 1) and ndim(base) >= exponent.ndim:
        exponent = prim.reshape(exponent)[()]
    if is_real and not is_a(base, "array") and not is_a(exponent, "array") and exponent == 0.5:
        return _in_place_of_power(ufunc.sqrt(_promoted(base, exponent)[0]), base, exponent)
    return _plain_power(base, exponent)


def _absolute(x: Array) -> Array:
    return fresh(x) if core.dtype_kind(x) == "b" else ufunc.abs(x)


def _whole_numbers(a: Array, b: Array, fail: Function = errors.type_error) -> Value:
    if not is_integer(core.promote(a, b)):
        fail("this function takes integers, not {0} and {1}", a, b)
    return _promoted(a, b)


def _bitwise_count(x: Array) -> Array:
    """Adds neighbouring fields of 1, 2 and 4 bits, and then all the bytes at once."""
    bits = meta.convert(ufunc.abs(_whole_numbers(_counting(x), 0)[0]), prim.uint64)
    if core.item_size(x) < 8:
        bits = bits & ((1 << (8 * core.item_size(x))) - 1)
    bits = bits - ((bits >> 1) & 0x5555555555555555)
    bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333)
    return meta.convert((((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101) >> 56, prim.uint8)


def _floating(x: Array) -> Array:
    """In the least floating-point dtype that holds it."""
    return meta.convert(x, core.promote(core.dtype(x), prim.float16) if not is_inexact(x) else core.dtype(x))


def _reinterpreted(x: Array, kind: DType) -> Array:
    return fresh(prim.bitcast(asarray(x), kind))


def _power_of_two(exponent: Array) -> Array:
    return _reinterpreted((exponent + 1023) << 52, prim.float64)


def _normal_exponent(exponent: Array) -> Array:
    return ufunc.minimum(ufunc.maximum(exponent, -1022), 1023)


def _scaled(x: Array, exponent: Array) -> Array:
    """x * 2**exponent in float64. The greatest factor comes last, so that only one product is rounded."""
    last = _normal_exponent(exponent)
    middle = _normal_exponent(exponent - last)
    first = _normal_exponent(exponent - last - middle)
    return meta.convert(x, prim.float64) * _power_of_two(first) * _power_of_two(middle) * _power_of_two(last)


def _ldexp(x: Array, exponent: Array) -> Array:
    is_weak = is_a(x, "int") and not is_a(exponent, "int")  # Then NumPy takes its first loop.
    x = meta.convert(x, prim.float16) if is_weak else _floating(_real_only(x))
    return meta.convert(_scaled(x, _cast(exponent, prim.int64, "safe")), core.dtype(x))

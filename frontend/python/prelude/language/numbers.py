"""The attributes and methods of Python's numbers."""

from .. import Number, Value, prim
from ..core import is_a
from . import errors, numerics

real = property(lambda x: prim.real(x) if is_a(x, "complex") else +x)
imag = property(lambda x: prim.imag(x) if is_a(x, "complex") else type(+x)(0))
numerator = property(lambda x: +_whole(x, "numerator"))
denominator = property(lambda x: _whole(x, "denominator") ** 0)


def _whole(x: Number, name: str) -> int:
    return x if is_a(x, "bool", "int") else errors.attribute_error("{0} has no attribute '{1}'", x, name)


def _real(x: Number, name: str) -> Number:
    return x if is_a(x, "float") else _whole(x, name)


def conjugate(x: Number) -> Number:
    return prim.make_complex(prim.real(x), -prim.imag(x)) if is_a(x, "complex") else +x


def is_integer(x: Number) -> bool:
    return is_a(_real(x, "is_integer"), "bool", "int") or x - prim.floor(x) == 0


def as_integer_ratio(x: Number) -> Value:
    if not is_a(_real(x, "as_integer_ratio"), "float"):
        return +x, 1
    denominator = 1
    while prim.abs(x) < numerics.inf and not is_integer(x):
        x, denominator = 2 * x, 2 * denominator
    return int(x), denominator


def bit_length(x: int) -> int:
    rest, length = abs(_whole(x, "bit_length")), 0
    while rest:
        rest, length = rest >> 1, length + 1
    return length


def bit_count(x: int) -> int:
    rest, count = abs(_whole(x, "bit_count")), 0
    while rest:
        rest, count = rest & (rest - 1), count + 1
    return count

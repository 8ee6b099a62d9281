"""The attributes and methods of Python's numbers."""

from . import Number, prim

real = property(lambda x: +x)
imag = property(lambda x: type(+x)(0))


def is_integer(x: Number) -> bool:
    return x - prim.floor(float(x)) == 0 if isinstance(x, float) else True


def bit_length(x: int) -> int:
    rest, length = abs(x), 0
    while rest:
        rest, length = rest >> 1, length + 1
    return length


def bit_count(x: int) -> int:
    rest, count = abs(x), 0
    while rest:
        rest, count = rest & (rest - 1), count + 1
    return count

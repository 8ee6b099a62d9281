"""The attributes and methods of Python's numbers."""

from . import Number, core, is_a, prim

real = property(lambda x: prim.real(x) if is_a(x, "complex") else +x)
imag = property(lambda x: prim.imag(x) if is_a(x, "complex") else type(+x)(0))


def conjugate(x: Number) -> Number:
    return prim.make_complex(prim.real(x), -prim.imag(x)) if is_a(x, "complex") else +x


def is_integer(x: Number) -> bool:
    return x - prim.floor(float(x)) == 0 if isinstance(x, float) else True


def bit_length(x: int) -> int:
    if not is_a(x, "bool", "int"):
        core.fail("no-attribute", "{0} has no attribute 'bit_length'", x)
    rest, length = abs(x), 0
    while rest:
        rest, length = rest >> 1, length + 1
    return length


def bit_count(x: int) -> int:
    if not is_a(x, "bool", "int"):
        core.fail("no-attribute", "{0} has no attribute 'bit_count'", x)
    rest, count = abs(x), 0
    while rest:
        rest, count = rest & (rest - 1), count + 1
    return count

"""The attributes that NumPy's scalars have and its arrays lack."""

from .. import Number, Value, core, numpy
from ..language import numbers, numerics

# The attributes that not all scalars have, and the kinds of those that do.
_LIMITED = core.split(
    "numerator denominator bit_count is_integer as_integer_ratio argpartition dot mT partition"
)
_KINDS = ("iu", "iu", "iu", "iuf", "f", "", "", "", "")


def _lacks(x: Number, name: str) -> bool:
    at = core.position(_LIMITED, name)
    return at is not None and core.position(core.characters(_KINDS[at]), core.dtype_kind(x)) is None


numerator = property(lambda x: x)
denominator = property(lambda x: 1)


def is_integer(x: Number) -> bool:
    return numerics.is_integer(x) or numbers.is_integer(float(x))


def as_integer_ratio(x: Number) -> Value:
    return numbers.as_integer_ratio(float(x))


def bit_count(x: Number) -> int:
    return int(numpy.bitwise_count(x))

"""The attributes that NumPy's scalars have and its arrays lack."""

from . import Number, Value, core, numbers, numpy


def _require_kind(x: Number, kinds: str, name: str) -> Number:
    if core.dtype_kind(x) not in core.characters(kinds):
        core.fail("no-attribute", "{0} has no attribute '{1}'", x, name)
    return x


numerator = property(lambda x: _require_kind(x, "iu", "numerator"))


@property  # type: ignore[misc]
def denominator(x: Number) -> int:
    _require_kind(x, "iu", "denominator")
    return 1


def is_integer(x: Number) -> bool:
    return numpy._is_integer(_require_kind(x, "iuf", "is_integer")) or numbers.is_integer(float(x))


def as_integer_ratio(x: Number) -> Value:
    return numbers.as_integer_ratio(float(_require_kind(x, "f", "as_integer_ratio")))


def bit_count(x: Number) -> int:
    return int(numpy.bitwise_count(_require_kind(x, "iu", "bit_count")))

"""einsum's options, dtypes and order in memory. composite/arithmetic/einsum.cc has its meaning."""

from ... import Array, DType, Value, core, meta, prim
from ...core import is_a
from ...language import errors
from ...language.numerics import fresh
from .._core.arguments import _check_options, _require
from .._core.convert import _deliver, asarray
from .._core.order import _as_asked, _as_reduced, _model, _order_named
from .._core.tuples import _count, _has
from .._core.types import _cast, _dtype_or


def einsum(
    *operands: Value,
    out: Array = None,
    dtype: DType = None,
    order: str = "K",
    casting: str = "safe",
    optimize: Value = False,
) -> Array:
    _require(core.length(operands) > 1, "einsum() takes subscripts and at least one operand")
    if is_a(operands[0], "str"):
        subscripts, arrays = operands[0], operands[1:]
    else:
        output = operands[-1:] if len(operands) % 2 else ()
        subscripts, arrays = meta.map(tuple, operands[1::2] + output), operands[:-1:2]
    arrays = meta.map(asarray, arrays)
    _check_options(casting)
    _check_path(optimize)
    order = _order_named(order, "K")
    own = core.promote(*arrays)
    if optimize and (_dtype_or(dtype, own) is not own or (is_a(out, "array") and out.dtype is not own)):
        core.unsupported("einsum() with `optimize` and a result of another dtype than its operands")
    kind = _dtype_or(dtype, core.promote(own, out) if is_a(out, "array") else own)
    if is_a(out, "array"):
        _cast(out, kind, casting)  # The sums are read back from it.
        _cast(prim.cast(0, kind), out.dtype, casting)
    result, terms = meta.einsum(subscripts, *meta.map(lambda a: _cast(a, kind, casting), arrays))
    loops = terms[0].ndim
    if result.ndim > 1 and (len(terms) > 1 or loops > result.ndim):
        if order == "K":
            # NumPy runs one loop for each label, nested as the terms lie in memory. The result follows them.
            result = _as_reduced(result, _model(loops, *terms), _count(loops)[result.ndim :])
        else:
            result = _as_asked(result, order, arrays)
    return _deliver(out, result if result.ndim else fresh(result), casting)


def _check_path(optimize: Value) -> None:
    """The order of the products changes only their rounding, so we choose our own."""
    if is_a(optimize, "str"):
        prim.check(_has(("greedy", "optimal"), optimize), "KeyError", "there is no path named {0}", optimize)
    elif not is_a(optimize, "bool", "None", "tuple", "list"):
        errors.type_error("{0} is not a path", optimize)

"""Checks and conversions of axes, sizes and options."""

from ... import Array, Axes, Value, core, meta, prim
from ...core import is_a
from ...language import errors, overloads
from .tuples import _count, _filtered


def _check_placement(device: Value, like: Value = None) -> None:
    """The keywords that choose among libraries and devices, of which there is one each."""
    if device is not None:
        _require(device == "cpu", "the device must be 'cpu', not {0}", device)
    if like is not None and not is_a(like, "array"):
        errors.type_error("`like` must be an array, not {0}", like)


def _require(condition: bool, message: str, *values: Value) -> None:
    prim.check(condition, "ValueError", message, *values)


def _require_array(x: Value) -> None:
    if not is_a(x, "array"):
        errors.type_error("only an array can be written to, not {0}", x)


def _option(name: str, value: Value, valid: str) -> int:
    """The position of an argument among the words that it may be."""
    if not is_a(value, "str", "text"):
        errors.type_error("{0} must be a string, not {1}", name, value)
    at = core.position(core.split(valid), value)
    _require(at is not None, core.text("{0} must be one of {1}, not {2}", name, valid, value))
    return at


def _static(x: Value) -> int:
    x = overloads.as_index(x)
    return x if core.is_constant(x) else core.unsupported("an axis or a count that is known only at run time")


def _axis(axis: Value, rank: int) -> int:
    axis = _static(axis)
    if not -rank <= axis < rank:
        core.fail("bad-axis", "AxisError", "axis {0} is out of bounds for an array of rank {1}", axis, rank)
    return axis + rank if axis < 0 else axis


def _axes(axes: Axes, rank: int) -> Value:
    if axes is None:
        return _count(rank)
    if not is_a(axes, "tuple", "list", "range"):
        return (_axis(axes, rank),)
    return meta.map(lambda axis: _axis(axis, rank), tuple(axes))


def _distinct_axes(axes: Axes, rank: int) -> Value:
    axes = _axes(axes, rank)
    again = _filtered(lambda k: core.position(axes, axes[k]) != k, _count(core.length(axes)))
    if again:
        core.fail("repeated-axis", "ValueError", "axis {0} is repeated in {1}", axes[again[0]], axes)
    return axes


def _size(n: Value) -> int:
    """An int that sizes can be computed from symbolically."""
    return core.size(overloads.as_index(n))


def _sizes(shape: Value) -> Value:
    if is_a(shape, "tuple", "list", "range") or (is_a(shape, "array") and shape.ndim > 0):
        return meta.map(_integer, tuple(shape))
    return (_integer(shape),)


def _integer(x: Value) -> int:
    """NumPy takes no bool for a size."""
    return errors.type_error("{0} is not an integer", x) if is_a(x, "bool") else overloads.as_index(x)


def _same_shape(a: Array, b: Array) -> bool:
    return _same_sizes(core.shape(a), core.shape(b))


def _same_sizes(a: Value, b: Value) -> bool:
    return core.length(a) == core.length(b) and (
        not core.length(a) or (a[0] == b[0]) & _same_sizes(a[1:], b[1:])
    )


def _check_options(casting: str, subok: Value = True, signature: Value = None) -> None:
    _option("casting", casting, "no, equiv, safe, same_kind, unsafe")
    if not is_a(subok, "bool"):
        errors.type_error("subok must be a bool, not {0}", subok)
    if signature is not None:
        core.unsupported("choosing the loop of a ufunc by its signature")


def _only(out: Value) -> Array:
    """`out` may be given in a tuple."""
    if not is_a(out, "tuple"):
        return out
    _require(core.length(out) == 1, "out must have one item for each result")
    return out[0]


def _reduced_axes(axis: Axes, rank: int) -> Value:
    """Unlike other functions, a reduction takes no list of axes, and lets a scalar pass for a vector."""
    if axis is None:
        return _count(rank)
    if is_a(axis, "tuple"):
        return _distinct_axes(meta.map(_integer, axis), rank)
    axis = _static(_integer(axis))
    return () if rank == 0 and (axis == 0 or axis == -1) else (_axis(axis, rank),)

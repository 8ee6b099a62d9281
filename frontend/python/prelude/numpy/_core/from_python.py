"""The arrays that `array` makes of numbers, ranges, tuples and lists."""

from ... import Array, DType, Value, core, meta, prim
from ...core import is_a
from ...language import errors, protocols
from .arguments import _require
from .convert import _as_stored, _astype, _new_scalar, asarray, shape
from .create import arange, empty, zeros
from .join import _is_run_time_list, stack
from .order import _row_major
from .tuples import _has
from .types import _dtype, _dtype_or


def _from_object(x: Value, kind: DType) -> Array:
    if is_a(x, "number"):
        return core.copy(prim.broadcast(_new_scalar(_dtype_or(kind, x), x)))
    if is_a(x, "range"):
        return _from_range(x, kind)
    if _is_run_time_list(x):
        return _from_run_time_list(x, kind)
    if not is_a(x, "tuple", "list") and not protocols.defines(x, "_fields"):
        return core.unsupported("an array made from {0}", x)
    items = tuple(x)
    if not items:
        return zeros(0, kind)
    if _has(meta.map(lambda item: is_a(item, "number"), items), False):
        rows = _row_major(stack(meta.map(lambda item: _as_stored(item, kind), items)))
        # Only a promotion brings the machine's byte order, and one item needs none.
        return core.in_byte_order_of(rows, items[0] if kind is None and len(items) == 1 else None)
    return _from_numbers(items, core.promote(*meta.map(core.dtype, items)) if kind is None else _dtype(kind))


def _from_numbers(items: Value, kind: DType) -> Array:
    return prim.concat(*meta.map(lambda item: prim.reshape(meta.convert_item(item, kind), 1), items), 0)


def _from_range(numbers: Value, kind: DType) -> Array:
    if len(numbers) > 0:
        _as_stored((numbers[0], numbers[-1]), kind)  # If the ends fit, all do.
    return _astype(arange(numbers.start, numbers.stop, numbers.step), kind)


def _from_run_time_list(items: Value, kind: DType) -> Array:
    holds_numbers = is_a(core.example(items), "number")
    if holds_numbers and kind is not None:
        return _filled(items, _dtype(kind), ())
    if holds_numbers and core.dtype(core.example(items)) is prim.float64:
        return _filled(items, _common_dtype(items) if items else prim.float64, ())
    errors.refuse_unless(len(items) > 0, "an array of an empty list, which would be of another type")
    return _filled(items, _common_dtype(items) if kind is None else _dtype(kind), shape(items[0]))


def _common_dtype(items: Value) -> DType:
    """It depends on the run if the items differ in type. The list must not be empty."""
    kind = _dtype_of(items[0])
    if core.is_union(kind):
        for item in items:
            kind = core.promote(kind, _dtype_of(item))
    return kind


def _dtype_of(x: Value) -> DType:
    return core.dtype(x if is_a(x, "number") else asarray(x))


def _filled(items: Value, kind: DType, row: Value) -> Array:
    result = empty((len(items), *row), kind)
    for i, item in enumerate(items):
        value = asarray(item, kind) if row else item
        _require(shape(value) == row, "the items of the list differ in shape")
        result[i] = value
    return result

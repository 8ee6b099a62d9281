"""The order in which the axes of an array lie in memory.

An elementwise primitive lays its result out as NumPy does, and every other gives row-major order. Where
NumPy's function gives another, the result is copied into it, which costs nothing once the copy has fused. A
model is an array that is there only for the order of its axes, so its sizes need not be the result's.
"""

from ... import Array, Value, core, meta, prim
from ...core import is_a
from .arguments import _option, _require
from .tuples import _chained, _copies, _count, _filtered, _has


def _order_named(order: Value, default: str = "C") -> str:
    if order is None:
        return default
    at = core.position(("c", "f", "a", "k"), order)
    return ("C", "F", "A", "K")[_option("order", order, "C, F, A, K") if at is None else at]


def _is_column_major(a: Array, order: Value) -> bool:
    """Whether an order means "F" for this array."""
    if _order_named(order) == "A" and a.ndim > 1 and core.order(a) is not _count(a.ndim):
        return core.is_contiguous(a.T)
    return _order_named(order) == "F"


def _with_order(a: Array, order: str, must_stay: bool) -> Array:
    """The array itself if it has this order, and otherwise a copy that has."""
    if order == "K" or order == "A":
        return a
    rows = a.T if order == "F" and a.ndim > 1 else a
    if must_stay:
        _require(core.is_contiguous(rows), "the order cannot change without a copy")
    dense = core.contiguous(rows)
    return dense if order == "C" or a.ndim < 2 else dense.T


def _laid_out(a: Array, order: Value, model: Value = None) -> Array:
    """A copy in an order of memory. "K" and "A" take theirs from the model."""
    return core.in_byte_order_of(_native_copy(a, order, model), a)


def _native_copy(a: Array, order: Value, model: Value) -> Array:
    if order == "C" or a.ndim < 2:
        _order_named(order)
        return core.copy(a)
    has_model = is_a(model, "array") and model.ndim == a.ndim
    if _order_named(order) == "K":
        return core.sorted_like(a, model) if has_model else core.copy(a)
    is_column_major = _is_column_major(model if has_model else core.copy(a), order)
    return core.copy(a.T).T if is_column_major else core.copy(a)


def _as_asked(result: Value, order: Value, operands: Value) -> Value:
    """The result of a ufunc in the order of its keyword. "A" means "F" if every operand is column-major."""
    order = _order_named(order, "K")
    if order == "K" or core.length(core.shape(result)) < 2:
        return result
    if order != "A":
        return _laid_out(result, order)
    is_column_major = True
    for x in _filtered(lambda x: is_a(x, "array"), operands):
        is_column_major &= core.is_contiguous(x.T)
    return _laid_out(result, "F") if is_column_major else core.copy(result)


def _row_major(x: Value) -> Value:
    return core.copy(x) if core.length(core.shape(x)) > 1 else x


def _column_major_if(a: Array, model: Array) -> Array:
    """A copy in the model's byte order: column-major if the model is so without gaps, or else row-major."""
    return core.in_byte_order_of(core.copy(a.T).T if core.is_column_major(model) else core.copy(a), model)


def _copy_like(a: Array, model: Array) -> Array:
    """A copy that lies as `empty_like(model)` does, in the order of its axes and of its bytes."""
    return core.in_byte_order_of(core.sorted_like(a, model), model)


def _model(rank: int, *models: Value) -> Array:
    """A model of two elements along each axis, in the order of an elementwise result of some others."""
    return core.laid_out_like(prim.broadcast(False, *_copies(2, rank)), *models)


def _model_without(a: Array, axes: Value, count: Value = None) -> Array:
    """A model of the other axes. With a count of 1 these stay too, but have no say."""
    rank = core.length(core.shape(a))
    ranges = meta.map(lambda k: (0, count if _has(axes, k) else 2, 1), _count(rank))
    return prim.slice(_model(rank, a), *_chained(ranges))


def _as_reduced(result: Value, a: Array, axes: Value) -> Value:
    """The result of reducing some axes of an array, with the others in the order that they have there."""
    if core.length(core.shape(result)) < 2:
        return result
    return core.laid_out_like(result, _model_without(a, axes))


def _as_stacked(result: Value, inner: int, *stacks: Value) -> Value:
    """The result of a generalised ufunc: row-major in its `inner` last axes, and in the order of the operands
    in the others. Each operand comes with the number of its own inner axes."""
    if core.length(core.shape(result)) < inner + 2:
        return result

    def outer(a: Array, own: int) -> Array:
        return _model_without(a, _count(a.ndim)[a.ndim - own :])[(..., *_copies(None, inner))]

    stacks = _filtered(lambda stack: stack[0].ndim >= stack[1] + 2, stacks)
    return core.laid_out_like(result, *meta.map(lambda stack: outer(*stack), stacks))


def isfortran(a: Array) -> bool:
    return a.flags.fnc

"""Indexing with arrays. composite/array_index.cc does the basic kind."""

from . import Array, Axes, Value, core, is_a, meta, prim, python
from .numpy import _axis, _store, asarray
from .numpy_shape import ravel


def take(a: Value, indices: Value, axis: Axes = None, out: Array = None) -> Array:
    a, indices = ravel(a) if axis is None else asarray(a), asarray(indices)
    axis = _axis(axis or 0, a.ndim)
    if core.dtype_kind(indices) == "f":
        python.type_error("indices must be integers, not {0}", indices)
    message = core.text("index {0} is out of bounds for axis {1} with size {2}", "{0}", axis, "{1}")
    return _store(out, prim.gather(a, meta.wrap_index(indices, a.shape[axis], message), axis, 0))


def _normalised(index: Value) -> Value:
    """A tuple, with arrays in place of sequences."""
    items = index if is_a(index, "tuple") else (index,)
    for item in items:
        if is_a(item, "float", "str", "dict") or (is_a(item, "scalar") and core.dtype_kind(item) == "f"):
            python.type_error("{0} is not a valid index", item)
    return meta.map(
        lambda x: asarray(x, None if x else int) if is_a(x, "tuple", "list", "range") else x, items
    )


def _read(x: Array, index: Value) -> Array:
    items = _normalised(index)
    picks = [i for i, item in enumerate(items) if not is_a(item, "slice", "None", "ellipsis")]
    if not picks:
        return meta.index_array(asarray(x), items)
    if len(picks) > 1 or core.dtype_kind(items[picks[0]]) == "b":
        return core.unsupported("indexing with a mask, or with an array beside another array or an integer")
    at = picks[0]
    view = x[(*items[:at], slice(None), *items[at + 1 :])]
    after_ellipsis = [item for item in items[:at] if item is ...]
    return take(view, items[at], at - len(items) if after_ellipsis else at)


def _write(x: Array, index: Value, value: Value) -> None:
    items = _normalised(index)
    if [item for item in items if is_a(item, "array", "bool")]:
        core.unsupported("assigning through an array of indices or a mask")
    meta.assign_array(x, items, asarray(value, x.dtype))

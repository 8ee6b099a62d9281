"""`numpy.lib.stride_tricks`."""

from ... import Array, Axes, Value, core, meta, prim
from .._core.arguments import _axes, _require, _sizes
from .._core.convert import asarray
from .._core.shape import moveaxis


def _windows(x: Array, sizes: Value, axes: Value) -> Array:
    if not sizes:
        return x
    size, axis = sizes[0], axes[0]
    fits = (size >= 0) & (size <= x.shape[axis])
    _require(fits, "a window of {0} does not fit an axis of {1}", size, x.shape[axis])
    split = prim.windows(x, axis, size, 1, x.shape[axis] - size + 1, 1)
    return _windows(moveaxis(split, axis, -1), sizes[1:], axes[1:])


def sliding_window_view(
    x: Value, window_shape: Value, axis: Axes = None, *, subok: bool = False, writeable: bool = False
) -> Array:
    if writeable:
        core.unsupported("writeable sliding windows")
    x, sizes = asarray(x), meta.map(core.size, _sizes(window_shape))
    axes = _axes(axis, x.ndim)
    _require(len(sizes) == len(axes), "there are {0} sizes for {1} axes", len(sizes), len(axes))
    return _windows(x, sizes, axes)

"""`numpy.fft`. composite/arithmetic/fourier.cc makes the transforms."""

from .. import Array, Axes, Function, Value, core, meta, prim
from ..core import is_a
from ..language import errors
from ..language.numerics import is_complex, is_half
from ._core.arguments import _axes, _integer, _static
from ._core.convert import _store, asarray
from ._core.order import _copy_like
from ._core.shape import _along


def _length(n: Value) -> Value:
    return None if n is None else core.size(_integer(n))


def _deliver(out: Array, result: Array, a: Array) -> Array:
    if out is not None:
        prim.check(out.shape == result.shape, "ValueError", "out must have the shape {0}", result.shape)
    return _store(out, core.sorted_like(result, a))


def _check_real(a: Array, is_needed: bool = True) -> Array:
    return errors.type_error("this transform does not take {0}", a) if is_needed and is_complex(a) else a


def _along_one(transform: Function) -> Function:
    def fft(a: Value, n: Value = None, axis: int = -1, norm: Value = None, out: Array = None) -> Array:
        a = asarray(a)
        _check_real(a, transform is meta.rfftn)
        return _deliver(out, transform(a, (_static(axis),), (_length(n),), norm), a)

    return fft


def _given_length(n: Value, whole: int) -> Value:
    """An item of `s`, in which -1 stands for the size of the axis."""
    if n is None or core.is_constant(n):
        return whole if n == -1 else _length(n)
    n = _length(n)
    return n if core.is_constant(n >= 0) and n >= 0 else core.size(prim.select(n == -1, whole, n))


def _in_turn(transform: Function, a: Array, axes: Value, sizes: Value, norm: Value) -> Array:
    """One axis at a time, in NumPy's order, which matters when an axis is repeated."""
    sizes = (*meta.map(lambda n, k: a.shape[k] if n is None else n, sizes[:-1], axes[:-1]), sizes[-1])
    if transform is meta.irfftn:
        for axis, n in zip(axes[:-1], sizes):
            a = meta.ifftn(a, (axis,), (n,), norm)
        return transform(a, axes[-1:], sizes[-1:], norm)
    a = transform(a, axes[-1:], sizes[-1:], norm)
    for axis, n in zip(axes[-2::-1], sizes[-2::-1]):
        a = (meta.fftn if transform is meta.rfftn else transform)(a, (axis,), (n,), norm)
    return a


def _along_many(transform: Function, default: Axes) -> Function:
    def fftn(a: Value, s: Value = None, axes: Axes = default, norm: Value = None, out: Array = None) -> Array:
        a = asarray(a)
        _check_real(a, transform is meta.rfftn)
        if axes is not None:
            axes = tuple(axes)
        axes = _axes(tuple(range(-len(s), 0)) if axes is None and s is not None else axes, a.ndim)
        if transform is meta.irfftn and len(axes) > 1 and is_half(a):
            a = meta.convert(a, prim.float32)  # The first transform gives complex64.
        if s is None:
            sizes = meta.map(lambda _: None, axes)
        else:
            prim.check(len(s) == len(axes), "ValueError", "s and axes have different lengths")
            sizes = meta.map(lambda n, axis: _given_length(n, a.shape[axis]), tuple(s), axes)
        if not axes and (transform is meta.fftn or transform is meta.ifftn):
            return a
        if _has_repeats(axes):
            return _deliver(out, _in_turn(transform, a, axes, sizes, norm), a)
        return _deliver(out, transform(a, axes, sizes, norm), a)

    return fftn


def _has_repeats(axes: Value) -> bool:
    return core.length(axes) > 1 and (axes[0] in axes[1:] or _has_repeats(axes[1:]))


def _conjugate(a: Array) -> Array:
    return prim.make_complex(prim.real(a), -prim.imag(a)) if core.dtype_kind(a) == "c" else a


def _opposite(norm: Value) -> Value:
    return "forward" if norm is None or norm == "backward" else "backward" if norm == "forward" else norm


fft = _along_one(meta.fftn)
ifft = _along_one(meta.ifftn)
rfft = _along_one(meta.rfftn)
irfft = _along_one(meta.irfftn)
hfft = _along_one(lambda a, axes, sizes, norm: meta.irfftn(_conjugate(a), axes, sizes, _opposite(norm)))
ihfft = _along_one(
    lambda a, axes, sizes, norm: _conjugate(meta.rfftn(_check_real(a), axes, sizes, _opposite(norm)))
)
fft2 = _along_many(meta.fftn, (-2, -1))
ifft2 = _along_many(meta.ifftn, (-2, -1))
rfft2 = _along_many(meta.rfftn, (-2, -1))
irfft2 = _along_many(meta.irfftn, (-2, -1))
fftn = _along_many(meta.fftn, None)
ifftn = _along_many(meta.ifftn, None)
rfftn = _along_many(meta.rfftn, None)
irfftn = _along_many(meta.irfftn, None)


def _frequency_step(n: Value, d: Value, device: Value) -> Value:
    prim.check(device is None or device == "cpu", "ValueError", "the device must be 'cpu', not {0}", device)
    is_integer = is_a(n, "int", "scalar") and core.dtype_kind(n) in ("i", "u")
    prim.check(is_integer, "ValueError", "the number of points must be an integer")
    return 1.0 / (n * d)


def fftfreq(n: int, d: Value = 1.0, device: Value = None) -> Array:
    step, k = _frequency_step(n, d, device), prim.iota(_length(n))
    return prim.select(k + k < k.size, k, k - k.size) * step


def rfftfreq(n: int, d: Value = 1.0, device: Value = None) -> Array:
    step = _frequency_step(n, d, device)
    return prim.iota(max(_length(n) // 2 + 1, 0)) * step


def _shifted(x: Array, axes: Value, extra: int) -> Array:
    """Moves the first (n + extra) // 2 elements of each axis to its end."""
    if not axes:
        return x
    axis, n = axes[0], x.shape[axes[0]]
    cut = (n + extra) // 2
    moved = prim.concat(_along(x, axis, cut, n - cut), _along(x, axis, 0, cut), axis)
    return _shifted(moved, axes[1:], extra)


def fftshift(x: Value, axes: Axes = None) -> Array:
    x = asarray(x)
    return _copy_like(_shifted(x, _axes(axes, x.ndim), 1), x)


def ifftshift(x: Value, axes: Axes = None) -> Array:
    x = asarray(x)
    return _copy_like(_shifted(x, _axes(axes, x.ndim), 0), x)

"""`sorus.ops`: operators by name, for what NumPy spells otherwise or not at all."""

from ... import Array, Value, meta, numpy
from ...numpy._core.arguments import _size
from ...numpy._core.index import _index_array
from ._network import average_pool, batch_norm, conv, conv_transpose, erf, group_norm, instance_norm
from ._network import layer_norm, log_softmax, max_pool, pad, rms_norm, softmax


def dft(data: Array, axes: Value, signal_size: Value = None) -> Array:
    """The Fourier transform of packed data, whose last axis holds the real and the imaginary part.

    A negative axis counts back from that last axis. signal_size[i] belongs to axes[i]: -1 keeps the size,
    a greater one pads with zeros, and a smaller one trims.
    """
    return meta.dft(data, axes, signal_size)


def idft(data: Array, axes: Value, signal_size: Value = None) -> Array:
    """The inverse of dft, which divides by the product of the transformed sizes."""
    return meta.idft(data, axes, signal_size)


def complex_mul(a: Array, b: Array) -> Array:
    """The product of packed complex numbers: a is [N, C, H, W, 2], and b the same or [N, 1, H, W, 2]."""
    return meta.complex_mul(a, b)


def top_k(x: Array, k: int, axis: int = -1, largest: bool = True) -> Value:
    """The k greatest or least elements along an axis, best first, and their positions.

    Of equal elements the first wins, and NaN is greater than any number.
    """
    return meta.top_k(numpy.asarray(x), _size(k), axis, largest)


def concat(tensors: Value, axis: int = 0) -> Array:
    """Joins one or more arrays of one dtype and rank. Their other sizes must agree."""
    return meta.concat(tensors, axis)


def gather(params: Array, indices: Value, axis: int = 0, batch_dims: int = 0, *, wrap: bool = True) -> Array:
    """Takes slices along an axis, of shape params[:axis] + indices[batch_dims:] + params[axis + 1:].

    A negative batch_dims counts from the rank of the indices. A negative index counts from the end if
    `wrap`, and is otherwise an IndexError, as one past the end always is.
    """
    return meta.gather(numpy.asarray(params), _index_array(indices), axis, batch_dims, wrap)


def gather_nd(params: Array, indices: Value, batch_dims: int = 0, *, wrap: bool = True) -> Array:
    """Takes a slice for each row of k indices, of shape indices[:-1] + params[batch_dims + k:].

    Each index is checked on its own axis, and wraps as in gather.
    """
    return meta.gather_nd(numpy.asarray(params), _index_array(indices), batch_dims, wrap)

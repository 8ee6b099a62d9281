"""`sorus.ops`: operators by name, for what NumPy spells otherwise or not at all."""

from . import Array, Value, meta, numpy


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
    return meta.top_k(numpy.asarray(x), numpy._size(k), axis, largest)

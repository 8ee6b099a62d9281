"""Measures the greatest error of each vectorised f32 function, in ULP, over all finite arguments.

    build/bin/sorus run bench/ulp.py [STRIDE]

That takes many minutes, unless a stride picks only some of the arguments.

The reference is the same function in f64. The tests hold that to 4 of its own ULP from the C library's long
double, which is 2^-27 of an ULP here. They also cover NaN and the infinities.
"""

import numpy as np
from sorus import ops

BLOCK = 1 << 16


def errors(got, exact):
    """Infinite where only one is NaN, overflows or has a sign."""
    nearest = exact.astype(np.float32)
    binade = (exact.view(np.int64) & (0x7FF << 52)).view(np.float64)
    error = np.abs(got - exact) / np.maximum(binade * 2.0**-23, 2.0**-149)
    error = np.where(np.abs(nearest) == np.inf, np.where(got == nearest, 0, np.inf), error)
    error = np.where((np.copysign(1, got) != np.copysign(1, nearest)) | (got != got), np.inf, error)
    return np.where(exact != exact, np.where(got != got, 0, np.inf), error)


def measure(stride, name, f, parity=0):
    """An odd or even function, with a parity of -1 or 1, needs one reference for both signs."""
    worst, at = 0.0, np.float32(0)
    for first in range(0, 0x7F800000, BLOCK * stride):
        x = np.minimum(np.arange(BLOCK) * stride + first, 0x7F7FFFFF).astype(np.int32).view(np.float32)
        exact = f(x.astype(np.float64))
        mirrored = exact * parity if parity else f(-x.astype(np.float64))
        error = np.maximum(errors(f(x), exact), errors(f(-x), mirrored))
        if error.max() > worst:
            worst, at = error.max(), x[error.argmax()]
    print(f"{name:6} {worst:.2f} at |x| = {at}")


def main(stride=1):
    measure(stride, "exp", np.exp)
    measure(stride, "expm1", np.expm1)
    measure(stride, "log", np.log)
    measure(stride, "log1p", np.log1p)
    measure(stride, "log2", np.log2)
    measure(stride, "log10", np.log10)
    measure(stride, "erf", ops.erf, -1)
    measure(stride, "asin", np.arcsin, -1)
    measure(stride, "acos", np.arccos)
    measure(stride, "atan", np.arctan, -1)
    measure(stride, "sinh", np.sinh, -1)
    measure(stride, "cosh", np.cosh, 1)
    measure(stride, "tanh", np.tanh, -1)
    measure(stride, "asinh", np.arcsinh, -1)
    measure(stride, "acosh", np.arccosh)
    measure(stride, "atanh", np.arctanh, -1)
    measure(stride, "sin", np.sin, -1)
    measure(stride, "cos", np.cos, 1)
    measure(stride, "tan", np.tan, -1)

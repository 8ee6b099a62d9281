"""The Mandelbrot set, a pixel at a time, with a helper that returns from inside its loop."""

import numpy as np

prange = range


def steps(x, y, limit):
    a = b = 0.0
    for n in range(limit):
        a, b = a * a - b * b + x, 2.0 * a * b + y
        if a * a + b * b > 4.0:
            return n
    return limit


def main(xs, ys, limit):
    out = np.zeros((len(ys), len(xs)), np.int32)
    for i in prange(len(ys)):
        for j in range(len(xs)):
            out[i, j] = steps(xs[j], ys[i], limit)
    return out


def inputs(rng):
    return [np.linspace(-2, 0.6, 500), np.linspace(-1.1, 1.1, 400), 80]

"""A product of matrices, as the textbook writes it."""

import numpy as np

prange = range


def main(a, b):
    c = np.zeros((a.shape[0], b.shape[1]))
    for i in prange(a.shape[0]):
        for j in range(b.shape[1]):
            for k in range(a.shape[1]):
                c[i, j] += a[i, k] * b[k, j]
    return c


def inputs(rng):
    return [rng.standard_normal((300, 280)), rng.standard_normal((280, 320))]

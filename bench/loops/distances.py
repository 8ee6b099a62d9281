"""The Euclidean distances between all pairs of points."""

import numpy as np

prange = range


def main(points):
    n, dims = points.shape
    out = np.empty((n, n))
    for i in prange(n):
        for j in range(n):
            total = 0.0
            for k in range(dims):
                gap = points[i, k] - points[j, k]
                total += gap * gap
            out[i, j] = np.sqrt(total)
    return out


def inputs(rng):
    return [rng.random((1000, 12))]

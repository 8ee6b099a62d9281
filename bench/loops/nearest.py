"""The assignment step of k-means: each point's nearest centre, and the sum of the squared distances."""

import numpy as np

prange = range


def main(points, centres):
    labels = np.empty(points.shape[0], np.int64)
    inertia = 0.0
    for i in prange(points.shape[0]):
        best, least = -1, np.inf
        for c in range(centres.shape[0]):
            square = 0.0
            for k in range(points.shape[1]):
                square += (points[i, k] - centres[c, k]) ** 2
            if square < least:
                best, least = c, square
        labels[i] = best
        inertia += least
    return labels, inertia


def inputs(rng):
    return [rng.standard_normal((50_000, 8)), rng.standard_normal((30, 8))]

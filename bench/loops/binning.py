"""A histogram in two dimensions, which drops the points outside it."""

import numpy as np


def main(x, y, bins):
    counts = np.zeros((bins, bins), np.int64)
    for i in range(len(x)):
        a, b = int(x[i] * bins), int(y[i] * bins)
        if 0 <= a < bins and 0 <= b < bins:
            counts[a, b] += 1
    return counts


def inputs(rng):
    return [rng.random(3_000_000) * 1.02, rng.random(3_000_000), 64]

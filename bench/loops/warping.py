"""Dynamic time warping from a query to each of many series: a table of costs for each."""

import numpy as np

prange = range


def warp(a, b):
    cost = np.full((len(a) + 1, len(b) + 1), np.inf)
    cost[0, 0] = 0.0
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            cost[i, j] = abs(a[i - 1] - b[j - 1]) + min(cost[i - 1, j], cost[i, j - 1], cost[i - 1, j - 1])
    return cost[-1, -1]


def main(query, library):
    out = np.empty(len(library))
    for n in prange(len(library)):
        out[n] = warp(query, library[n])
    return out


def inputs(rng):
    return [rng.standard_normal(90).cumsum(), rng.standard_normal((400, 100)).cumsum(axis=1)]

"""Linear interpolation in an uneven table, with a binary search for each point."""

import numpy as np

prange = range


def bracket(knots, x):
    low, high = 0, len(knots) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if knots[middle] <= x:
            low = middle
        else:
            high = middle
    return low


def main(knots, values, points):
    out = np.empty_like(points)
    for i in prange(len(points)):
        x = points[i]
        if x <= knots[0]:
            out[i] = values[0]
        elif x >= knots[-1]:
            out[i] = values[-1]
        else:
            k = bracket(knots, x)
            share = (x - knots[k]) / (knots[k + 1] - knots[k])
            out[i] = (1.0 - share) * values[k] + share * values[k + 1]
    return out


def inputs(rng):
    knots = np.sort(rng.random(2000))
    return [knots, np.sin(20 * knots), rng.uniform(-0.02, 1.02, 300_000)]

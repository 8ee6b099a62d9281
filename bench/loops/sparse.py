"""Steps of the power method on a matrix in compressed rows."""

import numpy as np

prange = range


def multiply(starts, columns, values, x):
    y = np.zeros(len(starts) - 1)
    for row in prange(len(y)):
        for k in range(starts[row], starts[row + 1]):
            y[row] += values[k] * x[columns[k]]
    return y


def main(starts, columns, values, x, steps):
    for _ in range(steps):
        x = multiply(starts, columns, values, x)
    return x


def inputs(rng):
    n = 30_000
    lengths = rng.integers(5, 40, n)
    starts = np.concatenate([[0], np.cumsum(lengths)])
    columns = (np.repeat(np.arange(n), lengths) + rng.integers(-2000, 2000, starts[-1])) % n
    return [starts.astype(np.int32), columns.astype(np.int32), rng.random(starts[-1]) / 11, rng.random(n), 10]

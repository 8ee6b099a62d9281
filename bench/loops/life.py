"""Conway's game of life: a stencil on ints with a test."""

import numpy as np

prange = range


def main(grid, steps):
    h, w = grid.shape
    for _ in range(steps):
        new = np.zeros_like(grid)
        for i in prange(1, h - 1):
            for j in range(1, w - 1):
                n = (
                    grid[i - 1, j - 1]
                    + grid[i - 1, j]
                    + grid[i - 1, j + 1]
                    + grid[i, j - 1]
                    + grid[i, j + 1]
                    + grid[i + 1, j - 1]
                    + grid[i + 1, j]
                    + grid[i + 1, j + 1]
                )
                if n == 3 or (n == 2 and grid[i, j] == 1):
                    new[i, j] = 1
        grid = new
    return grid


def inputs(rng):
    return [rng.integers(0, 2, (500, 500), dtype=np.int32), 20]

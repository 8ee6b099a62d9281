"""Jacobi's iteration for the potential between electrodes: a stencil with a mask, and its greatest change."""

prange = range


def main(potential, fixed, steps):
    old, new = potential.copy(), potential.copy()
    rows, columns = old.shape
    change = 0.0
    for _ in range(steps):
        change = 0.0
        for i in prange(1, rows - 1):
            for j in range(1, columns - 1):
                if fixed[i, j]:
                    new[i, j] = old[i, j]
                else:
                    new[i, j] = 0.25 * (old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1])
                change = max(change, abs(new[i, j] - old[i, j]))
        old, new = new, old
    return old, change


def inputs(rng):
    potential = rng.random((400, 400)) / 100
    potential[100:300, 120:130], potential[150:250, 270:300] = 1.0, -1.0
    return [potential, abs(potential) == 1.0, 40]

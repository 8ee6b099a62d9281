"""Sound in a room: time steps of a stencil in three dimensions, on arrays that do not fit the cache."""


def main(start, steps):
    old, now = start.copy(), start.copy()
    for _ in range(steps):
        along = now[2:, 1:-1, 1:-1] + now[:-2, 1:-1, 1:-1] + now[1:-1, 2:, 1:-1] + now[1:-1, :-2, 1:-1]
        around = along + now[1:-1, 1:-1, 2:] + now[1:-1, 1:-1, :-2]
        old[1:-1, 1:-1, 1:-1] = 0.8 * now[1:-1, 1:-1, 1:-1] + 0.2 * around - old[1:-1, 1:-1, 1:-1]
        old, now = now, old
    return now


def inputs(rng):
    return [rng.random((300, 100, 100)), 24]

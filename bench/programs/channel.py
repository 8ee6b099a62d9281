"""The pressure in a periodic channel: a stencil that also updates the border columns and the walls."""


def main(pressure, source, steps):
    p = pressure.copy()
    for _ in range(steps):
        old = p.copy()
        along = old[1:-1, 2:] + old[1:-1, :-2]
        p[1:-1, 1:-1] = 0.3 * along + 0.2 * (old[2:, 1:-1] + old[:-2, 1:-1]) - source[1:-1, 1:-1]
        p[1:-1, 0] = 0.3 * (old[1:-1, 1] + old[1:-1, -1]) + 0.2 * (old[2:, 0] + old[:-2, 0]) - source[1:-1, 0]
        p[1:-1, -1] = (
            0.3 * (old[1:-1, 0] + old[1:-1, -2]) + 0.2 * (old[2:, -1] + old[:-2, -1]) - source[1:-1, -1]
        )
        p[0, :] = p[1, :]
        p[-1, :] = p[-2, :]
    return p


def inputs(rng):
    return [rng.random((120, 120)), rng.standard_normal((120, 120)) / 100, 500]

"""Advection and diffusion along a rod: many short steps of a stencil in one dimension, between two arrays."""


def main(start, steps):
    u, half = start.copy(), start.copy()
    for _ in range(steps):
        half[1:-1] = 0.3 * u[:-2] + 0.5 * u[1:-1] + 0.2 * u[2:]
        u[1:-1] = 0.3 * half[:-2] + 0.5 * half[1:-1] + 0.2 * half[2:]
    return u


def inputs(rng):
    return [rng.random(16_000), 1000]

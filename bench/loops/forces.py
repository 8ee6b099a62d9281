"""The gravity on each body from all the others, summed in a small scratch vector."""

import math

import numpy as np

prange = range


def main(position, mass, softening):
    n = len(mass)
    force = np.empty((n, 3))
    for i in prange(n):
        pull = np.zeros(3)
        for j in range(n):
            if i != j:
                dx = position[j, 0] - position[i, 0]
                dy = position[j, 1] - position[i, 1]
                dz = position[j, 2] - position[i, 2]
                square = dx**2 + dy**2 + dz**2 + softening**2
                scale = mass[j] / (square * math.sqrt(square))
                pull[0] += scale * dx
                pull[1] += scale * dy
                pull[2] += scale * dz
        force[i, :] = mass[i] * pull
    return force


def inputs(rng):
    return [rng.standard_normal((1500, 3)), rng.random(1500), 0.01]

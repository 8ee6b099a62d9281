"""The Lennard-Jones energy of atoms in a periodic box: a triangular sum with a cutoff."""

import math

import numpy as np

prange = range


def main(atoms, box, cutoff):
    n = atoms.shape[0]
    energy = 0.0
    for i in prange(n - 1):
        for j in range(i + 1, n):
            square = 0.0
            for k in range(3):
                gap = atoms[i, k] - atoms[j, k]
                gap -= box * np.rint(gap / box)
                square += gap * gap
            r = math.sqrt(square)
            if r < cutoff:
                energy += 4.0 * ((1.0 / r) ** 12 - (1.0 / r) ** 6)
    return energy


def inputs(rng):
    lattice = 1.1 * np.indices((12, 12, 12)).reshape(3, -1).T
    return [rng.permutation(lattice + rng.normal(0, 0.05, lattice.shape)), 13.2, 5.0]

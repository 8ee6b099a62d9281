"""A contour integral of a matrix's resolvent: a complex solve with many right sides at each point."""

import numpy as np


def main(matrix, probes, points):
    eye = np.eye(matrix.shape[0])
    projection = np.zeros_like(probes)
    for z in points:
        projection += z * np.linalg.solve(z * eye - matrix, probes)
    return projection / len(points)


def inputs(rng):
    matrix, probes = (rng.standard_normal(s) + 1j * rng.standard_normal(s) for s in ((100, 100), (100, 200)))
    return [matrix / 10, probes, np.exp(2j * np.pi * np.arange(16) / 16)]

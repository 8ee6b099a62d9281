"""Modified Gram-Schmidt: dot products of columns in a triangular double loop."""

import numpy as np


def main(matrix):
    q = matrix.copy()
    n = q.shape[1]
    r = np.zeros((n, n))
    for k in range(n):
        r[k, k] = np.sqrt(np.dot(q[:, k], q[:, k]))
        q[:, k] /= r[k, k]
        for j in range(k + 1, n):
            r[k, j] = np.dot(q[:, k], q[:, j])
            q[:, j] -= r[k, j] * q[:, k]
    return q, r


def inputs(rng):
    return [rng.standard_normal((240, 180))]

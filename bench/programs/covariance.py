"""The covariance of many samples, and their second moments: products of a matrix with its own transpose."""

import numpy as np


def main(samples):
    return np.cov(samples.T), samples.T @ samples / samples.shape[0]


def inputs(rng):
    return [rng.standard_normal((2000, 400))]

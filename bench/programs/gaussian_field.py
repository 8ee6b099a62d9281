"""Samples of a Gaussian process: a large Cholesky factorisation."""

import numpy as np


def main(covariance, noise):
    return np.linalg.cholesky(covariance) @ noise


def inputs(rng):
    t = np.sort(rng.random(1200))
    return [np.exp(-10 * np.abs(t[:, None] - t)) + 0.01 * np.eye(len(t)), rng.standard_normal(len(t))]

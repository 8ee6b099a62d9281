"""A step of Gauss and Newton's method: the Jacobian of many residuals in a few parameters."""

import numpy as np
from sorus import jacobian


def residuals(p, t, y):
    return p[0] * np.exp(-p[1] * t) * np.sin(p[2] * t + p[3]) + p[4] - y


def main(p, t, y):
    slopes = jacobian(residuals)(p, t, y)
    return p - np.linalg.solve(slopes.T @ slopes, slopes.T @ residuals(p, t, y))


def inputs(rng):
    t = np.linspace(0, 10, 5000)
    y = 2 * np.exp(-0.3 * t) * np.sin(3 * t + 0.5) + 1 + rng.normal(0, 0.05, len(t))
    return [np.array([1.8, 0.25, 2.95, 0.6, 0.9]), t, y]

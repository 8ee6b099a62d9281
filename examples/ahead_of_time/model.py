"""A layer with fixed weights, for `sorus compile`."""

import numpy as np

WEIGHTS = np.array([[1, -1], [2, 0], [0, 3]], np.float32)


def main(x, floor):
    y = np.maximum(x @ WEIGHTS, floor)
    return y, y.sum()

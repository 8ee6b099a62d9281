"""The points of each group of functions.table: zeros, ties, identities, extremes and an ordinary one."""

import numpy as np

SIZES = 1e-100, 1e-20, 1e-8, 1e-3, 0.3, 0.5, 1 - 2.0**-20, 1.0, 1 + 2.0**-20, 2.0, 3.7, 9.5, 20.0, 40.0, 300.0
HUGE = 1e10, 1e22, 1e100, 1e200
EYE, ONES = np.eye(3), np.ones((3, 3))
GENERAL = np.array([[2.0, 0.5, -0.25], [0.75, 1.5, 0.25], [-0.5, 1.0, 3.0]])
ROTATION = np.array([[1.0, 2, 2], [2, 1, -2], [-2, 2, -1]])  # Times 3, so that it is exact.
RANK_ONE, RANK_TWO = np.outer([1.0, 2, -1], [1.0, 0.5, 2]), np.arange(1.0, 10).reshape(3, 3) / 2
TALL = np.array([[1.0, 0.5], [-0.25, 2], [0.75, 1]])


def signed(*sizes):
    return [0.0, *sizes, *(-x for x in sizes)]


def each(name, *values):
    return [{name: value} for value in values]


def pairs(*values):
    return [{"x": float(x), "y": float(y)} for x, y in values]


def arrays(name, *values, dtype=float):
    return each(name, *(np.array(value, dtype) for value in values))


GROUPS = {
    "real": each("x", *signed(*SIZES, *HUGE)),
    "bounded": each("x", *signed(*SIZES)),
    "moderate": each("x", *signed(1e-8, 0.3, 0.5, 1.0, 2.0, 3.7, 7.5), 20.0, 24.0, 40.0),
    "pair": pairs(
        (0, 0), (0, 1.5), (1.5, 0), (1, 1), (2, 2), (0, 1), (0, 2), (-2, 3), (0.7, -1.3), (-0.5, -0.5)
    ),
    "far pair": pairs((40, 0), (0, 40), (-300, -301), (1e-100, 3e-100), (3e100, 1e100), (1e-8, 2e-8)),
    "complex": each(
        "z",
        0j,
        1j,
        -1j,
        1 + 0j,
        0.5 + 0j,
        0.5j,
        -0.5j,
        2 + 0j,
        2j,
        1 + 1j,
        -1 + 1j,
        -0.3 - 0.4j,
        0.7 - 2j,
        -2 + 0.1j,
    ),
    "far complex": each("z", 25 + 1j, -40 + 0.5j, 1 + 25j, 0.5 - 40j, 20 + 2j),
    "vector": arrays(
        "v", [0, 0, 0, 0], [1, 1, 1, 1], [0, 2, 0, -1], [1.5, 0, -2, 0.5], [0.3, -1.1, 2.2, 0.7]
    ),
    "paired ties": arrays("v", [2, 2, -1, 0.5], [1, -3, 0.5, -3], [0.3, -1.1, 2.2, 0.7]),
    "complex vector": arrays("v", [0, 0, 0], [1j, 0, 1], [0.5 - 1j, 2j, -1.5], dtype=complex),
    "ordinary": [{"v": np.array([0.3, -1.1, 2.2, 0.7]), "A": np.sin(np.arange(12.0) ** 2).reshape(3, 4) * 2}],
    "regular": arrays("A", EYE, ROTATION, GENERAL, np.diag([2, 2, 1]), EYE[::-1]),
    "definite": arrays("A", EYE, EYE + ONES, GENERAL @ GENERAL.T / 2),
    "any square": arrays("A", EYE, ROTATION, GENERAL, 0 * EYE, RANK_ONE, RANK_TWO, np.diag([2, 0, 1])),
    "complex square": arrays("A", EYE * 1j, GENERAL + 1j * ROTATION, RANK_ONE * (1 + 2j), dtype=complex),
    "simple top": arrays("A", ONES, np.diag([1, 1, 3]), ONES + EYE, GENERAL),
    "distinct": arrays("A", np.diag([1, 2, 3]), GENERAL),
    "tall": arrays("A", EYE[:, :2], ROTATION[:, :2], TALL, RANK_ONE[:, :2]),
    "gapped": arrays("A", np.diag([2, 2, 0.25]), np.diag([2, 0.25, 0.25]), RANK_ONE, RANK_ONE + GENERAL / 16),
}

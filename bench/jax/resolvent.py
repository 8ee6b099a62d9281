"""programs/resolvent.py with its loop in lax."""

from typing import Any

import jax.numpy as jnp
from jax import lax


def main(matrix: Any, probes: Any, points: Any) -> Any:
    eye = jnp.eye(matrix.shape[0])

    def add(k: Any, projection: Any) -> Any:
        return projection + points[k] * jnp.linalg.solve(points[k] * eye - matrix, probes)

    return lax.fori_loop(0, len(points), add, jnp.zeros_like(probes)) / len(points)

"""programs/gram_schmidt.py with its loops in lax and functional updates."""

from typing import Any

import jax.numpy as jnp
from jax import lax


def main(matrix: Any) -> Any:
    n = matrix.shape[1]

    def column(k: Any, state: Any) -> Any:
        q, r = state
        norm = jnp.sqrt(q[:, k] @ q[:, k])
        unit = q[:, k] / norm

        def project(j: Any, state: Any) -> Any:
            q, r = state
            share = unit @ q[:, j]
            return q.at[:, j].add(-share * unit), r.at[k, j].set(share)

        return lax.fori_loop(k + 1, n, project, (q.at[:, k].set(unit), r.at[k, k].set(norm)))

    return lax.fori_loop(0, n, column, (matrix, jnp.zeros((n, n))))

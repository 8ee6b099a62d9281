"""programs/collatz.py with its loops and branches in lax."""

from typing import Any

import jax.numpy as jnp
from jax import lax


def chain(start: Any) -> Any:
    def step(state: Any) -> Any:
        n, length = state
        return jnp.where(n % 2 == 0, n // 2, 3 * n + 1), length + 1

    return lax.while_loop(lambda state: state[0] != 1, step, (start, 1))[1]


def main(limit: Any) -> Any:
    def step(n: Any, state: Any) -> Any:
        start, best = state
        length = chain(n)
        return jnp.where(length > best, n, start), jnp.maximum(length, best)

    return lax.fori_loop(1, limit, step, (0, 0))

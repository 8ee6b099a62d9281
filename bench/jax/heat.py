"""programs/heat.py with its loop in lax and a functional update."""

from typing import Any

from jax import lax


def main(plate: Any, steps: Any) -> Any:
    def step(_: Any, u: Any) -> Any:
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        return u.at[1:-1, 1:-1].set(u[1:-1, 1:-1] + 0.2 * (around - 4.0 * u[1:-1, 1:-1]))

    return lax.fori_loop(0, steps, step, plate)

"""programs/rod.py with its loop in lax and functional updates."""

from typing import Any

from jax import lax


def main(start: Any, steps: Any) -> Any:
    def step(_: Any, state: Any) -> Any:
        u, half = state
        half = half.at[1:-1].set(0.3 * u[:-2] + 0.5 * u[1:-1] + 0.2 * u[2:])
        return u.at[1:-1].set(0.3 * half[:-2] + 0.5 * half[1:-1] + 0.2 * half[2:]), half

    return lax.fori_loop(0, steps, step, (start, start))[0]

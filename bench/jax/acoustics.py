"""programs/acoustics.py with its loop in lax and a functional update."""

from typing import Any

from jax import lax


def main(start: Any, steps: Any) -> Any:
    def step(_: Any, state: Any) -> Any:
        old, now = state
        along = now[2:, 1:-1, 1:-1] + now[:-2, 1:-1, 1:-1] + now[1:-1, 2:, 1:-1] + now[1:-1, :-2, 1:-1]
        around = along + now[1:-1, 1:-1, 2:] + now[1:-1, 1:-1, :-2]
        inside = 0.8 * now[1:-1, 1:-1, 1:-1] + 0.2 * around - old[1:-1, 1:-1, 1:-1]
        return now, old.at[1:-1, 1:-1, 1:-1].set(inside)

    return lax.fori_loop(0, steps, step, (start, start))[1]

"""programs/channel.py with its loop in lax and functional updates."""

from typing import Any

from jax import lax


def main(pressure: Any, source: Any, steps: Any) -> Any:
    def step(_: Any, old: Any) -> Any:
        def relaxed(left: Any, middle: Any, right: Any) -> Any:
            along = old[1:-1, right] + old[1:-1, left]
            return 0.3 * along + 0.2 * (old[2:, middle] + old[:-2, middle]) - source[1:-1, middle]

        p = old.at[1:-1, 1:-1].set(relaxed(slice(-2), slice(1, -1), slice(2, None)))
        p = p.at[1:-1, 0].set(relaxed(-1, 0, 1)).at[1:-1, -1].set(relaxed(-2, -1, 0))
        return p.at[0].set(p[1]).at[-1].set(p[-2])

    return lax.fori_loop(0, steps, step, pressure)

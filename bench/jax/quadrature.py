"""programs/quadrature.py with a stack of intervals in place of the recursion, which JAX cannot compile."""

from typing import Any

import jax.numpy as jnp
from jax import lax

# Halving an interval this often exhausts a float64.
DEPTH = 64


def simpson(f: Any, a: Any, b: Any) -> Any:
    return (b - a) / 6.0 * (f(a) + 4.0 * f((a + b) / 2.0) + f(b))


def integrate(f: Any, start: float, stop: float, tolerance: float) -> Any:
    def step(state: Any) -> Any:
        stack, top, total = state
        a, b, allowed = stack[top]
        middle = (a + b) / 2.0
        halves = simpson(f, a, middle) + simpson(f, middle, b)
        done = abs(halves - simpson(f, a, b)) < allowed
        parts = jnp.array([[middle, b, allowed / 2.0], [a, middle, allowed / 2.0]])
        stack = lax.dynamic_update_slice(stack, parts, (top, 0))
        return stack, jnp.where(done, top - 1, top + 1), jnp.where(done, total + halves, total)

    stack = jnp.zeros((DEPTH, 3)).at[0].set(jnp.array([start, stop, tolerance]))
    return lax.while_loop(lambda state: state[1] >= 0, step, (stack, 0, 0.0))[2]


def main(frequency: Any) -> Any:
    return integrate(lambda x: jnp.sin(frequency * x * x) / (1.0 + x), 0.0, 10.0, 1e-8)

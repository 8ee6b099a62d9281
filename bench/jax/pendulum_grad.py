"""programs/pendulum_grad.py with its loop in lax. Reverse mode needs the step count while compiling."""

from typing import Any

import jax.numpy as jnp
from jax import grad, lax

STATIC = ("steps",)


def final_energy(damping: Any, angle: Any, steps: int) -> Any:
    def step(_: Any, state: Any) -> Any:
        angle, speed = state
        speed = speed - 0.01 * (jnp.sin(angle) + damping * speed)
        return angle + 0.01 * speed, speed

    angle, speed = lax.fori_loop(0, steps, step, (angle, jnp.zeros_like(angle)))
    return jnp.sum(0.5 * speed * speed + 1.0 - jnp.cos(angle))


def main(damping: Any, angle: Any, steps: int) -> Any:
    return grad(final_energy)(damping, angle, steps)

"""The transforms, on functions that write to the caller's arrays and objects."""

import unittest

import numpy as np
import sorus
from numpy.testing import assert_allclose, assert_array_equal
from sorus import checkpoint, custom_vjp, grad, jacobian, jvp, value_and_grad, vjp, vmap


class Log:
    def __init__(self):
        self.calls = 0
        self.last = 0.0


def through(scratch, x):
    """The sum of x ** 3, by way of an array of the caller's, whose last element counts the calls."""
    scratch[-1] += 1
    for i in range(len(x)):
        scratch[i] = x[i] * x[i]
    scratch[: len(x)] *= x
    return np.sum(scratch[: len(x)])


def noted(log, x):
    log.calls += 1
    log.last = x * x
    return log.last * x


X = np.array([0.5, -1.0, 2.0])


class Writes(unittest.TestCase):
    def check(self, function, expected):
        for scratch in np.zeros(4), np.zeros(8)[::-2]:
            x = X.copy()
            assert_allclose(sorus.jit(function)(scratch, x), expected)
            assert_array_equal(scratch, [*X**3, 1])
            assert_array_equal(x, X)

    def test_grad(self):
        self.check(lambda scratch, x: grad(lambda x: through(scratch, x))(x), 3 * X**2)

    def test_jvp_leaves_its_tangent_alone(self):
        self.check(lambda scratch, x: jvp(lambda x: through(scratch, x), (x,), (x,))[1], np.sum(3 * X**3))

    def test_second_derivative(self):
        def second(scratch, x):
            return grad(lambda x: np.sum(grad(lambda x: through(scratch, x))(x)))(x)

        self.check(second, 6 * X)

    def test_checkpoint_writes_once(self):
        self.check(lambda scratch, x: grad(checkpoint(lambda x: through(scratch, x)))(x), 3 * X**2)

    def test_pullback_writes_nothing(self):
        self.check(lambda scratch, x: vjp(lambda x: through(scratch, x), x)[1](2.0)[0], 6 * X**2)

    def test_jacobian_at_a_root_does_not_depend_on_the_mode(self):
        slopes = sorus.jit(sorus.jacobian(lambda x: np.concatenate([x * np.sqrt(x), x])))
        np.testing.assert_array_equal(slopes(np.array([0.0, 4.0])), [[0, 0], [0, 3], [1, 0], [0, 1]])

    def test_jacobian_of_many_results_is_not_quadratic(self):
        # A backward pass for each result would need 2 TB.
        t = np.linspace(0, 1, 500_000)
        found = sorus.jit(jacobian(lambda p, t: p[0] * np.exp(p[1] * t)))(np.array([2.0, -1.0]), t)
        assert_allclose(found, np.stack([np.exp(-t), 2 * t * np.exp(-t)], 1), rtol=1e-14)
        self.assertTrue(found.flags.c_contiguous)

    def test_jacobian_of_many_results_keeps_a_custom_rule(self):
        rounded = custom_vjp(lambda x: np.round(x))
        rounded.defvjp(lambda x: (np.round(x), None), lambda _, dy: (3 * dy,))
        found = sorus.jit(jacobian(lambda x: rounded(x * np.arange(5.0))))(0.3)
        self.assertEqual(found.tolist(), [0, 3, 6, 9, 12])

    def test_jacobian_of_many_results_writes_once(self):
        def count(calls, x):
            def f(x):
                calls[0] += 1
                x *= calls[0]
                return np.tile(x, 3)

            return jacobian(f)(x)

        calls, x = np.ones(1), np.ones(2, np.float32)
        found = sorus.jit(count)(calls, x)
        assert_array_equal(found, np.tile(2 * np.eye(2, dtype=np.float32), (3, 1)), strict=True)
        self.assertEqual((calls.tolist(), x.tolist()), ([2], [1, 1]))

    def test_jacobian_writes_once(self):
        self.check(lambda scratch, x: jacobian(lambda x: through(scratch, x))(x), 3 * X**2)

    def test_differentiated_argument_is_a_copy(self):
        def cube(x):
            x *= x * x
            x[x < 0] = 0.0
            return np.sum(x)

        x = X.copy()
        assert_allclose(sorus.jit(lambda x: (grad(cube)(x), jvp(cube, (x,), (x,))))(x)[0], 3 * X**2 * (X > 0))
        assert_array_equal(x, X)

    def test_masks_and_indices(self):
        def picked(scratch, x):
            scratch[np.array([2, 0, 1])] = x
            scratch[scratch < 0] *= 3.0
            return np.sum(scratch * scratch)

        scratch = np.zeros(3)
        slopes = sorus.jit(lambda scratch, x: grad(lambda x: picked(scratch, x))(x))(scratch, X)
        assert_allclose(slopes, 2 * X * np.where(X < 0, 9, 1))
        assert_array_equal(scratch, [-3, 2, 0.5])

    def test_rule_sees_what_was_saved(self):
        @custom_vjp
        def scale(x, w):
            return x * w

        scale.defvjp(lambda x, w: (x * w, w), lambda w, dy: (dy * w, None))

        def loss(x, w):
            y = scale(x, w)
            w += 1
            return np.sum(y)

        w = X.copy()
        assert_array_equal(sorus.jit(lambda x, w: grad(loss)(x, w))(np.ones(3), w), X)
        assert_array_equal(w, X + 1)

    def test_lanes_write_to_their_own_rows(self):
        def bump(row):
            row[0] += 1
            return row * 2

        for rows in np.zeros((1, 2)), np.zeros((3, 2)):
            assert_array_equal(sorus.jit(lambda rows: vmap(bump)(rows))(rows), [[2, 0]] * len(rows))
            assert_array_equal(rows, [[1, 0]] * len(rows))

    def test_vmap_refuses_to_write_to_what_it_captures(self):
        with self.assertRaisesRegex(sorus.CompileError, "vmap of a function that writes"):
            sorus.jit(lambda scratch, x: vmap(lambda x: through(scratch, x))(x))(np.zeros(4), np.ones((2, 3)))


class Objects(unittest.TestCase):
    def check(self, function):
        log = Log()
        self.assertEqual(sorus.jit(function)(log, 2.0), 12.0)
        self.assertEqual((log.calls, log.last), (1, 4.0))

    def test_grad(self):
        self.check(lambda log, x: value_and_grad(lambda x: noted(log, x))(x)[1])

    def test_jvp(self):
        self.check(lambda log, x: jvp(lambda x: noted(log, x), (x,), (1.0,))[1])

    def test_checkpoint_stores_once(self):
        def later(log, x):
            y = checkpoint(lambda x: noted(log, x))(x)
            log.calls += 5
            return y

        def main(log, x):
            return grad(lambda x: later(log, x))(x)

        log = Log()
        self.assertEqual((sorus.jit(main)(log, 2.0), log.calls), (12.0, 6))

    def test_pullback_stores_nothing(self):
        def main(log, x):
            pullback = vjp(lambda x: noted(log, x), x)[1]
            log.calls += 5
            return pullback(1.0)[0]

        log = Log()
        self.assertEqual((sorus.jit(main)(log, 2.0), log.calls), (12.0, 6))

    def test_object_that_the_run_chooses(self):
        def main(a, b, x):
            return grad(lambda x: noted(a if x > 0 else b, x) + a.last)(x)

        a, b = Log(), Log()
        self.assertEqual([sorus.jit(main)(a, b, x) for x in (2.0, -1.0)], [16.0, 3.0])
        self.assertEqual([vars(a), vars(b)], [{"calls": 1, "last": 4.0}, {"calls": 1, "last": 1.0}])

    def test_vmap_refuses_to_store_to_what_it_captures(self):
        with self.assertRaisesRegex(sorus.CompileError, "vmap of a function that writes"):
            sorus.jit(lambda log, x: vmap(lambda x: noted(log, x))(x))(Log(), X)

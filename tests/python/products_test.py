"""Products that share a pass over memory with their neighbours give NumPy's results. All sums are exact."""

import itertools
import unittest

import numpy as np
import sorus


def whole(*shape, dtype=float):
    values = np.random.default_rng(len(shape)).integers(-3, 4, (2, *shape))
    return (values[0] + 1j * values[1] if np.dtype(dtype).kind == "c" else values[0]).astype(dtype)


class Case(unittest.TestCase):
    def agree(self, function, inputs):
        """`inputs` has several lists of arguments. The code is for their own sizes, and then for any."""
        general = sorus.jit(function, any_size=True)
        for arguments, compiled in itertools.product(inputs, (sorus.jit(function), general)):
            with self.subTest(
                function.__name__, shapes=[x.shape for x in arguments], dtype=arguments[0].dtype
            ):
                ours, theirs = ([x.copy("K") for x in arguments] for _ in "ab")
                np.testing.assert_equal((compiled(*ours), ours), (function(*theirs), theirs))


class Pairs(Case):
    def test_with_vectors_of_both_sizes(self):
        def normal(a, x, y):
            return (a @ x) @ a

        def residual(a, x, y):
            r = np.minimum((a @ x).real, 5) - y
            return a.T @ r, r

        def independent(a, x, y):
            return y @ a, a @ x

        def same_side(a, x, y):
            return a @ x, a @ x[::-1], y @ a, (y + 1) @ a

        def down_first(a, x, y):
            return a @ (y @ a - x)

        def in_place(a, x, y):
            y += a @ x
            x += a[:, 0] @ a

        def reversed_between(a, x, y):
            return (a @ x)[::-1] @ a

        sizes = [
            (701, 403, float),
            (4099, 70, np.float32),
            (40, 2000, complex),
            (30_000, 5, float),
            (3, 0, float),
        ]
        inputs = [[whole(m, n, dtype=t), whole(n, dtype=t), whole(m, dtype=t)] for m, n, t in sizes]
        inputs.append([np.asfortranarray(inputs[0][0]), *inputs[0][1:]])
        for function in (normal, residual, independent, same_side, down_first, reversed_between):
            self.agree(function, inputs)
        self.agree(in_place, inputs[:2])

    def test_a_square_matrix_twice_from_one_side(self):
        self.agree(lambda a, x: a @ (a @ x + 1), [[whole(400, 400), whole(400)]])


class Epilogues(Case):
    def test_each_way_to_multiply(self):
        def layer(x, w, b):
            return np.maximum((x @ w + b).real, 0)

        def kept(x, w, b):
            product = x @ w
            return product * b, product == 2, product

        sizes = [
            (301, 7, 45),
            (50, 600, 333),
            (1, 40, 9000),
            (9000, 40, 1),
            (2, 5000, 3),
            (70, 0, 70),
            (0, 3, 3),
        ]
        inputs = [[whole(m, k), whole(k, n), whole(n)] for m, k, n in sizes]
        inputs += [[whole(7, 33, 20, dtype=t), whole(20, 129, dtype=t), whole(33, 1, dtype=t)] for t in "fFD"]
        inputs.append([whole(5, 40, 9), whole(5, 9, 37), whole(5, 1, 37)])
        for function in (layer, kept):
            self.agree(function, inputs)

    def test_a_product_with_its_own_transpose(self):
        self.agree(lambda x: x @ x.T * 2 + x[:, :1], [[whole(200, 50)]])

    def test_a_constant_matrix(self):
        w = whole(300, 210, dtype=np.float32)
        w.flags.writeable = False
        self.agree(lambda x: abs(x @ w - 1), [[whole(97, 300, dtype=np.float32)]])

    def test_a_reader_of_other_elements_waits_for_all(self):
        self.agree(lambda x, w: (x @ w) + (x @ w)[::-1], [[whole(300, 9), whole(9, 40)]])

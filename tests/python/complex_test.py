"""Complex numbers whose parts are zeros of either sign, infinite, NaN, huge or subnormal."""

import cmath
import itertools
import math
import operator
import unittest

import numpy as np
import sorus

SIZES = (0.0, 5e-324, 1.0, 2.5, 30.0, 1e308, math.inf)
PARTS = (*SIZES, *(-size for size in SIZES), math.nan)
POINTS = [complex(x, y) for x in PARTS for y in PARTS]
MODEST = [z for z in POINTS if not {abs(z.real), abs(z.imag)} & {5e-324, 30.0, 1e308}]
FUNCTIONS = "sqrt exp log log10 sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh".split()


def calling(function):
    return lambda *arguments: function(*arguments)


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (ArithmeticError, ValueError) as error:
        return type(error)


def is_same_part(got, expected, size):
    if got == expected:
        return math.copysign(1, got) == math.copysign(1, expected)
    if not math.isfinite(expected):
        return math.isnan(got) and math.isnan(expected)
    return abs(got - expected) <= 4e-15 * max(abs(expected), size) + 1e-323


class Complex(unittest.TestCase):
    def compare(self, cases, got, expected, by_size=False):
        """A power is accurate only beside its size, and any other function in each part."""
        for case, ours, theirs in zip(cases, got, expected, strict=True):
            if isinstance(ours, type) or isinstance(theirs, type):
                self.assertEqual(ours, theirs, case)
                continue
            size = 4 * abs(theirs) if by_size and cmath.isfinite(theirs) else 0
            is_same = is_same_part(ours.real, theirs.real, size) and is_same_part(
                ours.imag, theirs.imag, size
            )
            self.assertTrue(is_same, f"{case} gives {ours}, not {theirs}")

    def on_arrays(self, function, *operands, by_size=False):
        cases = list(itertools.product(*operands))
        arrays = [np.array(column) for column in zip(*cases)]
        with np.errstate(all="ignore"):
            self.compare(cases, sorus.jit(function)(*arrays), function(*arrays), by_size)

    def on_numbers(self, function, *operands, by_size=False):
        cases, compiled = list(itertools.product(*operands)), sorus.jit(function)
        got = [outcome(compiled, *case) for case in cases]
        self.compare(cases, got, [outcome(function, *case) for case in cases], by_size)

    def test_numpys_functions(self):
        for name in (*FUNCTIONS, "sign"):
            with self.subTest(name):
                self.on_arrays(calling(getattr(np, name)), POINTS)

    def test_numpys_quotients_and_powers(self):
        self.on_arrays(lambda z, w: z / w, POINTS, POINTS)
        self.on_arrays(lambda z, w: z**w, MODEST, MODEST, by_size=True)
        self.on_arrays(lambda z, n: z**n, MODEST, (1.0, 2.0, 3.0, 4.0, -1.0, -2.0, 9.0))
        self.on_arrays(lambda z: np.power(z, 4), MODEST)
        self.on_arrays(lambda z: np.power(z, -2.0), MODEST)
        self.on_arrays(lambda z: z**-1, MODEST)

    def test_cmath(self):
        for name in FUNCTIONS:
            with self.subTest(name):
                self.on_numbers(calling(getattr(cmath, name)), POINTS)
        self.on_numbers(lambda r, phi: cmath.rect(r, phi), PARTS, PARTS)

    def test_pythons_operators(self):
        for op in (operator.mul, operator.truediv, operator.pow):
            with self.subTest(op.__name__):
                self.on_numbers(calling(op), MODEST, MODEST, by_size=op is operator.pow)
        self.on_numbers(lambda z, n: z**n, POINTS, (0, 1, 2, -2, 100, 3.0, -4.0))
        self.on_numbers(lambda z: z**2, POINTS)
        self.on_numbers(lambda z: abs(z), POINTS)
        self.on_numbers(lambda x, z: complex(x, z), (0.0, -0.0), MODEST)


if __name__ == "__main__":
    unittest.main()

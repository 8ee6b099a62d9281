"""Gradients of loop nests agree with complex-step derivatives in CPython, which only round."""

import linecache
import os
import random
import unittest

import numpy as np
import sorus

COUNT = int(os.environ.get("SORUS_RANDOM_GRADIENTS", "60"))
RANGES = """n; 1, n - 1; n - 2, 0, -1; 0, n, 3; n - 1, -1, -2; 2; m; n, m""".split(";")
INNER_RANGES = [*RANGES, "{i}", "{i} + 1, n", "max(0, {i} - 2), min(n, {i} + 2)"]
# {a} and {b} are numbers, and {i} and {j} are counters in range.
TERMS = """{a} * {b}; {a} - 0.5 * {b}; np.sin({a}); np.sqrt(1 + {a} * {a}); {a} / (2 + {b} * {b}); {a} * {i};
    np.sum(x[{i}] * x[{j}]); (x[{i}] - x[{j}]) @ x[{j}]; np.tanh(x[{i}, : {j} % 3]).sum();
    ({a} if c[{i}] > 0 else {b} * {b})""".split(";")
LEAVES = """x[{i}, 0]; x[{j}, {i} % 3]; x[{i} - 1, 2]; x[p[{i}], 1]; y[{j}]; y[{i} - 1]; c[{j}]; s""".split(
    ";"
)
EFFECTS = """total += {t}; total += {t}; total -= {t}; total = 0.5 * total + {t}; z[{i}] = {t}; z[{j}] += {t};
    z[p[{i}]] -= {t}; z[{i}] = 0.5 * z[{i} - 1] + {t}; count += 1; z[{i}] = np.sin(z[{j}] + {t});
    total = np.cos(total) + {t}""".split(";")


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def fill(self, templates, counters, **more):
        template = self.rng.choice(templates).strip()
        return template.format(i=counters[-1], j=self.rng.choice(counters), **more)

    def term(self, counters, names, depth=2):
        if depth == 0 or self.rng.random() < 0.2:
            return self.fill([*LEAVES, *names, *names], counters)
        a, b = (self.term(counters, names, depth - 1) for _ in "ab")
        return f"({self.fill(TERMS, counters, a=a, b=b)})"

    def body(self, counters, names):
        lines, names = [], list(names)
        for _ in range(self.rng.randint(1, 3)):
            kind, term = self.rng.random(), self.term(counters, names)
            if kind < 0.3 and len(counters) < 3:
                name, loop = f"t{len(names)}", self.loop(counters, names)
                inner = f"    {name} += {self.term([*counters, f'i{len(counters)}'], names)}"
                lines += [f"{name} = {term}", loop[0], inner, *loop[1:]]
                names.append(name)
            elif kind < 0.5:
                test = self.fill(["{t} > 0.123", "{i} != {j}", "c[{j}] > 0"], counters, t=term)
                effect = self.fill(EFFECTS, counters, t=self.term(counters, names))
                lines += [f"if {test}:", "    " + self.rng.choice([effect] * 5 + ["continue", "break"])]
            else:
                lines.append(self.fill(EFFECTS, counters, t=term))
        return lines

    def loop(self, counters, names):
        bounds = self.fill(INNER_RANGES, counters) if counters else self.rng.choice(RANGES)
        counter = f"i{len(counters)}"
        body = self.body([*counters, counter], names)
        return [f"for {counter} in range({bounds}):", *("    " + line for line in body)]

    def program(self):
        lines = self.loop([], [])
        if self.rng.random() < 0.3:
            lines = ["for _ in range(2):", *("    " + line for line in [*lines, "y = np.tanh(y + z)"])]
        start = ["n, s, y, z = len(x), x[0, 0] * 2, x[:, 1] * c, x[:, 2].copy()", "total, count = s * 0, 1"]
        end = ["return total / count + np.sum(z * z * c) + y[0]"]
        return "def f(x, c, p, m):\n" + "".join(f"    {line}\n" for line in [*start, *lines, *end])


def load(source):
    path, names = f"<gradients {hash(source)}>", {"np": np, "__name__": "random_gradients"}
    linecache.cache[path] = len(source), None, source.splitlines(True), path
    exec(compile(source, path, "exec"), names)
    return names["f"]


def slope(function, x, direction, *rest):
    return function(x + 1e-30j * direction, *rest).imag * 1e30


class Gradients(unittest.TestCase):
    def test_random_nests(self):
        for seed in range(COUNT):
            source, rng = Writer(seed).program(), np.random.default_rng(seed)
            n = 9 if "i2" in source else 33
            x, direction = rng.standard_normal((2, n, 3))
            rest = rng.standard_normal(n), rng.integers(-n, n, n), int(rng.integers(0, 4))
            with self.subTest(seed=seed, source=source):
                f = load(source)
                gradient = sorus.jit(sorus.grad(f), any_size=seed % 3 == 0)(x, *rest)
                scale = np.abs(gradient * direction).sum()
                self.assertAlmostEqual(
                    np.sum(gradient * direction), slope(f, x, direction, *rest), delta=1e-9 * scale
                )

    def test_a_second_derivative(self):
        def energy(x):
            total = 0.0
            for i in range(len(x)):
                for j in range(i):
                    if j % 3:
                        total += np.sin(x[i] * x[j])
            return total

        x, v = np.random.default_rng(0).standard_normal((2, 40))
        along = lambda x, v: np.sum(sorus.grad(energy)(x) * v)  # noqa: E731
        expected = (slope(energy, x + 1e-6 * v, v) - slope(energy, x - 1e-6 * v, v)) / 2e-6
        self.assertAlmostEqual(sorus.jit(sorus.grad(along))(x, v) @ v / expected, 1, places=6)

    def test_a_stencil_that_is_large_enough_for_threads(self):
        def smoothness(u):
            total = 0.0
            for i in range(1, u.shape[0] - 1):
                for j in range(1, u.shape[1] - 1):
                    total += np.sqrt(1 + (u[i - 1, j] + u[i + 1, j] - u[i, j - 1] - u[i, j + 1]) ** 2)
            return total

        u, v = np.random.default_rng(0).standard_normal((2, 300, 300))
        gradient = sorus.jit(sorus.grad(smoothness))
        self.assertAlmostEqual(np.sum(gradient(u) * v) / slope(smoothness, u, v), 1, places=9)

    def test_an_error_of_the_function_is_raised(self):
        def pick(x, at):
            total = 0.0
            for i in range(len(at)):
                total += x[at[i]] ** 2
            return total

        with self.assertRaises(IndexError):
            sorus.jit(sorus.grad(pick))(np.ones(5), np.array([0, 1, 5]))

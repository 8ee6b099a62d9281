#!/usr/bin/env python3
"""Holds random expressions of +, -, *, / and sqrt to NumPy's and CPython's results, bit for bit.

Each is computed on arrays, in a loop over their elements, on single elements, on Python's numbers and on
constants. Program K depends only on K.
"""

import random
import re
import sys
from pathlib import Path

import run_cases

LEAVES = "x; x; y; y; z; s; $k"
CONSTANTS = "0.1; 0.1; 3; 2; 4; 0.5; -0.25; 1; -1; 0.0; -0.0; 1e-3; 7.3; 1e4"
BRANCHES = """($e + $e); ($e - $e); ($e * $k); ($e / $k); ($k / $e); ($k - $e); ($e / $e); (-$e);
    ($e * $k + $e); ($e - $k * $e)"""
# NumPy itself fuses the product of complex arrays on some processors.
REAL_BRANCHES = "($e * $e); ($e * $e + $e); ($e * $e - $e * $e); root(abs($e)); (x * x - y * y); (z * z - z)"
DTYPES = "float64 float64 float64 float32 float32 float16 complex128 complex64"
PROGRAM = """\
def f(x, y, z, s, root=np.sqrt):
    return {first}
def g(x, y, z, s, root=np.sqrt):
    return {second}
def main(x, y, z, s, k):
    shared = f(x, y, z, s)
    looped = np.empty_like(x)
    for i in range(len(x)):
        looped[i] = f(x[i], y[i], z[i], s)
    kind = x.dtype.type
    folded = f(kind(0.3), kind(-1.7), kind(s), 0.9)
    plain = g(x[0].item(), y[k].item(), z[k].item(), s, math.sqrt)
    ratio = (k * 1000003 + {large}) / (k * {divisor} + 1)
    return shared, g(shared, y, z, s), g(shared[k], y, z[k], s), looped, folded, ratio, plain
"""


def expression(rng, branches, depth):
    def choose(choices):
        return rng.choice(choices.split(";")).strip()

    def fill(hole):
        return choose(CONSTANTS) if hole[0] == "$k" else expression(rng, branches, depth - 1)

    return re.sub(r"\$\w", fill, choose(branches if depth > 0 and rng.random() < 0.9 else LEAVES))


def generate(seed):
    rng = random.Random(seed)
    dtype, size = rng.choice(DTYPES.split()), rng.choice([3, 13, 37, 64, 101])
    is_real = "float" in dtype
    branches = f"{BRANCHES}; {REAL_BRANCHES}" if is_real else BRANCHES
    arrays = [f"{'f64' if is_real else 'c128'}({size}).astype(np.{dtype})"] * 3
    header = ", ".join([*arrays, repr(rng.uniform(-2, 2)), str(rng.randrange(size))])
    while True:
        first, second = (f"{expression(rng, branches, 3)} {rng.choice('+-/')} x" for _ in range(2))
        numbers = {"large": rng.getrandbits(rng.choice([20, 55, 62])), "divisor": rng.getrandbits(30)}
        source = run_cases.IMPORTS + PROGRAM.format(first=first, second=second, **numbers)
        case = run_cases.Case("run", f"seed-{seed}", header, source, Path(__file__), 1, exact=True)
        names = {}
        exec(source, names)
        try:
            names["main"](*run_cases.make_arguments(case, None))
        except ZeroDivisionError:
            continue
        return case


if __name__ == "__main__":
    sys.exit(run_cases.run_generated(__doc__, generate, 40))

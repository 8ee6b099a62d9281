#!/usr/bin/env python3
"""Holds to CPython random programs in which the type of a number depends on the path.

Python's and NumPy's numbers meet in variables, list items, attributes and results. Each is printed with
repr, which shows its type and all its bits. Program K depends only on K.
"""

import contextlib
import io
import random
import re
import sys
import warnings
from pathlib import Path

import numpy as np
import run_cases

START = """\
class Holder:
    def __init__(self):
        self.value = 0
def pick(a, b, k):
    if k % 2:
        return a
    return b
def walk(v, k):
    return 0 if k <= 0 else walk(v, k - 1) + v[k % 3]
def main(x, f, w, u, n):
    a, b, c, i = 0, 0.5, x[0], 1
    items, holder, out = [0, 1.5], Holder(), np.zeros(3)
"""
ARGUMENTS = (
    "np.array([1.5, -0.25, 0.0]), np.array([0.1, 3, -2], np.float32), np.array([2**53 + 1, -3, 0]), "
    "np.array([250, 3, 0], np.uint8)"
)
GRAMMAR = {
    "name": "a; b; c",
    "array": "x; x; f; w; u",
    "constant": "0; 0; 1; -1; 0.0; 0.1; 2.5; True; math.inf; n; n / 4",
    "leaf": "$name; $name; $name; $name; $constant; $array[i % 3]; $array[i % 3]; items[i % 2]; holder.value",
    "number": """$leaf; $leaf; $leaf; ($number $operator $leaf); ($leaf $operator $leaf); -$leaf; abs($leaf);
        ($leaf if $test else $leaf); ($leaf or $leaf); min($leaf, $leaf); max($leaf, $leaf, $leaf); ($test);
        pick($leaf, $leaf, n + i); walk($array, n); sum($array[:n]); sum(items); max(items); float($leaf);
        (1, 0.5, $leaf)[n % 3]; x[u[1] - 2 if $test else 0]; math.atan(0 * ($leaf > 0)); np.array(items)[0];
        np.array([$leaf, $leaf])[n % 2]; ($array * $name)[1]; len(x[: u[1] if $test else 1])""",
    "operator": "+; +; +; -; *; *; /; //; %",
    "test": """n > 1; i % 2 == 0; $leaf > $leaf; $leaf == $leaf; $name <= 0; not $name;
        isinstance($name, int); ($name > 0) & ($name < 2); $name is True""",
    "statement": """$name = $number; $name = $number; $name += $number; $name += $array[i % 3];
        $name *= $leaf; a, b = b, a; items.append($number); items[i % 2] = $number;
        holder.value += $number; holder.value = $number; out[i % 3] = $number""",
    "block": "if $test:; if $test:; for i in range(n):; for i in range(n):; for i in range(2):",
}
END = "    print(repr(a), repr(b), repr(c), repr(holder.value), items)\n    return a, out\n"


def expand(rng, name):
    choice = rng.choice(GRAMMAR[name].split(";")).strip()
    return re.sub(r"\$(\w+)", lambda found: expand(rng, found[1]), choice)


def statements(rng, count, depth=1):
    for _ in range(count):
        if depth < 3 and rng.random() < 0.45:
            yield "    " * depth + expand(rng, "block") + "\n"
            yield from statements(rng, rng.randint(1, 2), depth + 1)
        else:
            yield "    " * depth + expand(rng, "statement") + "\n"


def returns(source, header):
    """Whether CPython gets through it, with every int within 64 bits."""
    scope, printed = {}, io.StringIO()
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(printed):
        try:
            exec(source, scope)
            scope["main"](*eval(header, {"np": np}))
        except (ArithmeticError, TypeError):
            return False
    return not re.search(r"(?<![.\d(-])-?\d{19}", printed.getvalue())


def generate(seed):
    rng = random.Random(seed)
    header = f"{ARGUMENTS}, {rng.randint(0, 3)}"
    while True:
        source = run_cases.IMPORTS + START + "".join(statements(rng, rng.randint(1, 4))) + END
        if returns(source, header):
            return run_cases.Case("run", f"seed-{seed}", header, source, Path(__file__), seed)


if __name__ == "__main__":
    sys.exit(run_cases.run_generated(__doc__, generate, 60))

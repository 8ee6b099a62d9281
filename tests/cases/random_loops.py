#!/usr/bin/env python3
"""Holds random loops over elements and slices to CPython, whether or not they may be vectorised.

Indices run near both ends of their arrays and over them, and writes fall just before and after reads. Results
must have CPython's bits, so the floats that are summed hold small whole numbers. Program K depends only on K.
"""

import random
import sys
import tempfile
from pathlib import Path

import run_cases

START = """\
def main(a, b, x, n, m):
    u, v, w = a * 1.0, b * 1.0, np.zeros(len(b) + 2, np.int32)
    s, t, k, r = 0.0, a[0], 1, a / 7
"""
RANGES = """len(u); 1, len(u) - 1; 2, len(v); n; m, n; 1, n, 2; len(u) - 1, -1, -1; n - 2, 0, -1;
    n - 1, m, -3; -m, n - m; 30; 3, 29; len(x); x.shape[1]; a[0], n; k, len(u); k + 1, 30; min(n, len(u));
    -n, 0; n // 2"""
INDICES = """i; i; i; i; i; i; i - 1; i + 1; i - 2; i - m; i - a[1]; n - 1 - i; -i; 2 * i - i; i // 2; 2 * i;
    k; m; 0; -1; a[i]"""
PLACES = "u[$j]; u[$j]; u[$j]; v[$j]; v[$j]; x[$j, k]; x[k, $j]; x[k - 1, $j]; x[$j, $j]; w[$j]; b[$j]"
VALUES = """$p; $p; $p; $p + $e; $p - $e; 2 * $p; max($p, $p); min($p, $p); abs($p); -$p; i; m;
    ($p if $p > 2 else $p); $p % 3; (i % 3 == 0); float($p); s; t; (i > m)"""
SLICES = "i:; :i; i + 1 :; : i + 1; i : i + 3; i - 1 : i + 1; k:i; i:n; -i:; i::-1; m:-1; :; 1:; :-1"
STATEMENTS = """$p = $e; $p = $e; $p = $e; $p += $e; $p += $e; $p -= $e; s += $e; s -= $e; s = 1.0 * $p;
    t = max(t, b[$j]); t += b[$j]; $p, $p = $e, $e; if $p > 3: $p = $e; if i < n - 1: $p = $e;
    if i > 0 and i != m: $p += $e; assert $p < 10**9; s += u[$s].sum(); v[$s] += 1; x[k, $s] -= x[i % 5, $s];
    u[$s] = v[$s]; x[$s, k] += x[$s, i % 4]; u[$s] += u[$s][::-1];
    r[i] = r[$j] * 0.3 + $p / 3; r[i] = np.sqrt(abs(r[i] * r[i] - 0.1 * $p))"""
CHOICES = {"r": RANGES, "j": INDICES, "p": PLACES, "e": VALUES, "s": SLICES, "x": STATEMENTS}


def expand(rng, template):
    part = rng.choice(SLICES.split(";")).strip()
    while "$" in template:
        at = template.index("$")
        kind = template[at + 1]
        same = kind == "s" and rng.random() < 0.8
        choice = part if same else rng.choice(CHOICES[kind].split(";")).strip()
        template = template[:at] + choice + template[at + 2 :]
    return template


def generate(seed):
    rng = random.Random(seed)
    while True:
        lines, indent = [], "    "
        if rng.random() < 0.4:
            lines.append(f"    for k in range({rng.choice(['3', '1, 4', 'm', '4, 0, -1'])}):")
            indent *= 2
        for _ in range(rng.randint(1, 2)):
            lines.append(expand(rng, f"{indent}for i in range($r):"))
            lines += [expand(rng, f"{indent}    $x") for _ in range(rng.choice([1, 1, 2, 3]))]
        source = run_cases.IMPORTS + START + "".join(f"{line}\n" for line in lines)
        source += f"    return u, v, w, r, s * 1.0, t, {rng.choice('kkki')}\n"
        size = rng.choice([33, 40, 70])
        header = (
            f"i64(5, {size}), i64(7, {size + rng.choice([0, 0, 1, 3])}), i64(4, {size}, {size + 1}) * 1.0"
        )
        header += f", {size - rng.choice([0, 0, 1, 2, 25, -1])}, {rng.choice([0, 1, 2, 5, 17])}"
        if case := judge(rng, seed, header, source):
            return case


def judge(rng, seed, header, source):
    """Runs a program in CPython. Drops most that fail, and those whose numbers grow too large."""
    case = run_cases.Case("run", f"seed-{seed}", header, source, Path(__file__), 1, exact=True)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "program.py")).write_text(source)
        names = {}
        exec(compile(source, path, "exec"), names)
        arguments = run_cases.make_arguments(case, path)
        try:
            results = names["main"](*arguments)
        except (IndexError, ValueError) as error:
            lines = source.splitlines()
            lines[error.__traceback__.tb_next.tb_lineno - 1] += f"  # raises {type(error).__name__}"
            case.source = "".join(f"{line}\n" for line in lines)
            return case if rng.random() < 0.05 else None
        except (ArithmeticError, AssertionError, NameError):
            return None
    return (
        case if all(abs(run_cases.np.asarray(x, float)).max() < 1e6 for x in (*results, *arguments)) else None
    )


if __name__ == "__main__":
    sys.exit(run_cases.run_generated(__doc__, generate, 100))

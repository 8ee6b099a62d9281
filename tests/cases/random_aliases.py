#!/usr/bin/env python3
"""Holds to CPython random programs in which only the run can tell which names stand for one object.

Arrays, lists and linked records are chosen by branches, swapped in loops, kept in each other and passed to
functions that write to them. At the end everything that can be reached is returned.
Program K depends only on K.
"""

import random
import re
import sys
from pathlib import Path

import run_cases

START = """\
class Node:
    def __init__(self, data, next):
        self.data, self.next, self.count = data, next or self, 0
def bump(x, k):
    x[k % 3] += k + 1
def choose(x, y, k):
    return x if k % 2 else y
def mix(x, y):
    x[0] = y[1]
    y[2] += x[1]
    return y
def keep(node, x):
    node.data = x
    node.count += 1
def push(items, x):
    items.append(x)
    return items
def drain(x, k):
    if k > 0:
        x[0] += k
        drain(x[::-1], k - 1)
def main(a, b, m, n):
    c, d = np.arange(3), a * 2
    rows, more = [c.copy(), d], [b + 1]
    p = Node(c + 5, None)
    q = Node(np.ones(3, int), p)
    total, i = np.int64(0), 1
"""
GRAMMAR = {
    "name": "a; b; c; d",
    "array": """$name; $name; $name; $name; $name[::-1]; m[$index]; m[:, $index]; m.T[1]; $list[$item];
        $node.data; ($name if $test else $array); choose($array, $name, $int)""",
    "new": "$array; $array; $array + 1; $array.copy(); np.zeros(3, int); $name + $array; mix($array, $array)",
    "list": "rows; rows; more; (rows if $test else more)",
    "item": "0; -1; n % 2 - 1; i % 2 - 1",
    "node": "p; q; p; q; p.next; q.next; choose(p, q, $int)",
    "index": "0; 2; n % 3; i % 3",
    "int": "n; i; 1; n + i; int($name[$index])",
    "test": "n > 1; i % 2; $name[0] > 3; n < 3",
    "statement": """$name = $new; $name = $new; $name, $name = $name, $name; a, b = b, a; c, d = d, c;
        $array[$index] += $int; $array[$index] = $int; $name += $array; $array[:] = $new % 7;
        $array[1:] = $name[:2]; bump($array, $int); drain($array, n); m[:, :2].ravel()[i % 6] = 9;
        m[:, :n].reshape(-1)[:1] = i; $list.append($new); $list[$item] = $new; more = push($list, $new);
        rows = [$new, $name]; more = $list[:]; $list.reverse(); $node.data = $new; keep($node, $new);
        $node.next = $node; p = Node($new, $node); q = $node; p, q = q, p; $node.count += $int;
        total += $array.sum(); total += $node is $node; total += $name is $array; total += len($list)""",
    "block": "if $test:; for i in range(n):; for i in range(n):; for i in range(3):",
    "result": """$name; $name; $array; rows; more; $node.data; p.count; q.next.count; m; $name is $name""",
}


def expand(rng, name):
    choice = rng.choice(GRAMMAR[name].split(";")).strip()
    return re.sub(r"\$(\w+)", lambda found: expand(rng, found[1]), choice)


def statements(rng, count, depth=1):
    for _ in range(count):
        if depth < 3 and rng.random() < 0.3:
            yield "    " * depth + expand(rng, "block")
            yield from statements(rng, rng.randint(1, 3), depth + 1)
        else:
            yield "    " * depth + expand(rng, "statement")


def program(rng):
    results = ", ".join(expand(rng, "result") for _ in range(rng.randint(1, 3)))
    return START + "\n".join([*statements(rng, rng.randint(1, 5)), f"    return total, {results}\n"])


def generate(seed):
    rng = random.Random(seed)
    header = f"i64(9, 3), i64(9, 3), i64(9, 3, 3), {rng.randint(0, 4)}"
    return run_cases.Case(
        "run", f"seed-{seed}", header, run_cases.IMPORTS + program(rng), Path(__file__), seed
    )


if __name__ == "__main__":
    sys.exit(run_cases.run_generated(__doc__, generate, 60))

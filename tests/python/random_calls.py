#!/usr/bin/env python3
"""Holds `sorus.jit` to CPython on random calls whose arguments share memory or are linked to each other.

Arrays are strided, reversed, transposed, read-only, unaligned or byte-swapped windows of a few buffers.
Objects form chains and cycles. Dicts and lists are shared. Programs write to them all, and may raise
halfway. Results, the arguments afterwards, identities and shared memory must all agree. Call K depends only
on K.
"""

import argparse
import linecache
import random
import re
import sys

import numpy as np
import oracle
import sorus

ARRAYS = {
    "start": "def main(a, b, m, n):",
    "v": """a; b; a; b; a[1:]; b[:-1]; a[::-1]; b[::2]; m[0]; m[:, 1]; m[-1, ::-1]; m.T[1]; t; t;
        (a if n > 1 else b)""",
    "w": "a; b; a[::-1]; m[1]; m.T[0]; t",
    "x": "m; m; m.T; m[::-1]; m[1:, 1:]",
    "i": "0; 1; -1; n; n; n + 1; n - 3",
    "e": "$v[$i]; $v[$i]; $v.sum(); $x[$i, $i]; n; 3; $v[$i] + $v[$i]",
    "first": "t = $w[:] * 2; t = a.copy(); t = b; t = m[2]",
    "statement": """$v[$i] = $e; $v[$i] += $e; $w[:] = +$w; $w[...] += $w; a[1:] = a[:-1]; b[::-1] = b;
        m[...] = m.T; $v.fill($e);
        $x[$i] = $e; $x[:, $i] -= 1; $x[...] *= 2; m += m.T; t = $w; t = $w + $w; a, b = b, a; $v.sort();
        $w[$w > 9] = $e; $v[[0, 1, 0]] += 1; $x.ravel()[$i] = $e; $x.reshape(-1)[$i] += 1;
        if $e > 12: $v[$i] = $e; if $e % 5 == 0: raise ValueError("halfway");
        for k in range(n + 2): $w[k] += $w[k - 1]; for k in range(3): $x[k, k] = 6 // (n - k)""",
    "result": "$v; $v; $x; $e; $x + 1; $x.copy(); $x.ravel('K'); $w * 2; None; [$v, t]; a is b",
}
VIEWS = {
    "start": "def main(s, a, b, m, n):",
    "v": """a; b; t; t; t; u; u; a[:]; t[:]; u[::-1]; m[n]; m.T[0]; same(t); tail(u); t * 2;
        (t if n > 1 else $v)""",
    "x": "m; m.T; w; w; w.T; w * 2; same(w); (w if n else $x)",
    "first": "t, u, w = $w, a[n:], m; t, u, w = $w + 1, b[:], m.T * 2",
    "statement": """t = $v; u = $v; w = $x; t, u = u, t; s.data = $v; s.value = $x; s.next = $v; keep(s, $v);
        t = keep(s, $v); w = keep(s, $x); if n > 1: t = $v; if n: s.next = $v; for _ in range(n): t = $v;
        for _ in range(n): w = $x; for _ in range(n): s.value, s.next = s.next, $v; t[0] = n""",
    "result": "$v; $v; $v; $x; t is u; $v is $v; $x is $x; None",
}
OBJECTS = {
    "start": "def main(p, q, items, table, n):",
    "o": "p; q; t; t; p.next; q.next.next; items[0]; items[-1]; items[n]; table['a']; (p if n > 1 else q)",
    "e": "$o.value; $o.value; n; 2; len(items); $o.value + 1; int($o.data[0])",
    "first": "t = p; t = q.next; t = Node(n, p)",
    "statement": """$o.value = $e; $o.value += $e; $o.next = $o; $o.data[n] += $e; $o.data = $o.data;
        $o.data = $o.data + 1; t = $o; t = Node($e, $o); p, q = q, p; items.append($o); items[n] = $o;
        items.append(Node($e, $o)); t = items.pop(); items.reverse(); items.sort(key=lambda o: o.value);
        table['a'] = $o; table['c'] = $e; table.pop('b', None); if $o is $o: $o.value = $e;
        if $e > 3: $o.next = $o; if $e % 4 == 0: raise ValueError("halfway"); for o in items: o.value += n;
        for _ in range(n): t = t.next; for _ in range(n): items.append(Node($e, t))""",
    "result": "$o; $o; $e; $o.data; $o.data[1:]; items; table; [$o, $o]; $o is $o; None",
}
DICTS = {
    "start": "def main(p, q, items, n):",
    "d": "p; p; q; t; t; items[0]; items[n % 2]; (p if n > 1 else t)",
    "k": "'a'; 'a'; 'b'; 'c'; 'd'; ('a' if n else 'c')",
    "e": "n; 2; len($d); $d.get($k, 7); $d.get($k, n); $d.pop($k, 0); $d.setdefault($k, 5); sum($d.values())",
    "first": "t = p; t = dict(q); t = {'b': n, 'a': 1}; t = {}; t = {**p, 'd': 0}; t = q.copy()",
    "simple": """$d[$k] = $e; $d[$k] = $e; $d[$k] += 1; del $d[$k]; $d.pop($k, None); $d[$k] = $d.pop($k);
        $d.clear(); $d.update($d); $d.update(c=$e); t = $d; t = $d | $d; items.append($d); p, q = q, p;
        t = {k: v + 1 for k, v in $d.items() if v > n}""",
    "statement": """$simple; $simple; $simple; if n > 1: $simple; if $k in $d: $simple;
        for _ in range(n): $simple; for k in list($d): $d[k] = $e; for k in $d: t[k] = n;
        for t in items: t.pop($k, None); if $e == 2: raise ValueError("halfway")""",
    "result": "$d; $d; $e; list($d); list(reversed($d.items())); $d == $d; $d is $d; bool($d); dict($d)",
}
LISTS = {
    "start": "def main(p, q, items, n):",
    "l": "p; p; q; t; t; items[0]; items[n % 2]; (p if n > 1 else t)",
    "i": "0; 1; -1; n; n - 2",
    "e": "n; 2; 0.5; len($l); $l[$i]; $l.pop(); $l.pop($i); sum($l); $l.count(n)",
    "first": "t = p; t = list(q); t = [n, 1]; t = []; t = p + q; t = q[::-1]",
    "simple": """$l[$i] = $e; $l[$i] += 1; del $l[$i]; $l.append($e); $l.insert($i, $e); $l.clear();
        $l.extend($l); $l.remove(n); $l.reverse(); $l.sort(); $l[1:] = $l; del $l[:$i]; t = $l; t += $l;
        t *= 2; items.append($l); items[$i] = $l; items.reverse(); p, q = q, p;
        t = [v for v in $l if v > n]""",
    "statement": """$simple; $simple; $simple; if n > 1: $simple; if n in $l: $simple;
        for _ in range(n): $simple; for t in items: t.append(n); if $e == 2: raise ValueError("halfway")""",
    "result": "$l; $l; $e; items; $l[1:]; $l == $l; $l is $l; bool($l); None",
}
HEADER = """\
import numpy as np
class Node:
    def __init__(self, value, next):
        self.value, self.next, self.data = value, next, np.zeros(3, np.int64)
def same(x):
    return x
def tail(x):
    return x[1:]
def keep(node, x):
    node.data = x
    return x
"""


def expand(rng, grammar, name):
    choice = rng.choice(grammar[name].split(";")).strip()
    return re.sub(r"\$(\w+)", lambda found: expand(rng, grammar, found[1]), choice)


def program(rng, grammar):
    first = expand(rng, {**grammar, "w": "a; b"}, "first")
    lines = [first, *(expand(rng, grammar, "statement") for _ in range(rng.randint(1, 4)))]
    lines.append(f"return {expand(rng, grammar, 'result')}, {expand(rng, grammar, 'result')}")
    return HEADER + grammar["start"] + "".join(f"\n    {line}" for line in lines) + "\n"


def make_arrays(rng, _):
    size, dtype = rng.choice((3, 4)), rng.choice(("i8", "i8", "f8", "i4", ">i8"))
    skew, width = rng.choice((0, 0, 0, 0, 0, 3)), np.dtype(dtype).itemsize
    buffers = [np.empty(40 * width + skew, "u1")[skew:].view(dtype) for _ in range(rng.choice((1, 1, 2, 3)))]
    for each in buffers:
        each[:] = range(40)

    def window(*steps):
        whole = rng.choice(buffers)
        reach = [step * (size - 1) for step in steps]
        start = rng.randint(0, 3) - sum(min(each, 0) for each in reach)
        strides = [step * whole.itemsize for step in steps]
        view = np.ndarray([size] * len(steps), dtype, whole, start * whole.itemsize, strides)
        view.flags.writeable = rng.random() > 0.07
        return view

    a = window(rng.choice((1, 1, 2, -1, 3)))
    b = a if rng.random() < 0.1 else window(rng.choice((1, 1, 2, -2)))
    steps = rng.choice(((size, 1), (size, 1), (1, size), (9, 2), (-5, 1), (1, -6)))
    return (a, b, window(*steps), rng.randint(0, 3)), buffers


def make_views(rng, names):
    arrays, buffers = make_arrays(rng, names)
    return (names["Node"](0, None), *arrays), buffers


def make_objects(rng, names):
    nodes = [names["Node"](rng.randint(0, 9), None) for _ in range(rng.choice((1, 2, 3, 4, 5, 50)))]
    for number, node in enumerate(nodes):
        node.next, node.label = rng.choice(nodes), f"node {number}"
        if rng.random() < 0.2:
            node.data = rng.choice(nodes).data
    items, table = rng.choices(nodes, k=rng.randint(1, 4)), {"a": rng.choice(nodes), "b": 1}
    return (rng.choice(nodes), rng.choice(nodes), items, table, rng.randint(0, 3)), nodes


def with_sharing(rng, containers):
    items = rng.choices(containers, k=rng.choice((2, 2, 3, 40)))
    return (containers[0], rng.choice(containers), items, rng.randint(0, 3)), containers


def make_dicts(rng, _):
    keys = rng.choice(("ab", "ba", "abc", None))
    dicts = [
        {key: rng.randint(0, 3) for key in keys or rng.sample("abc", rng.randint(0, 3))} for _ in range(4)
    ]
    return with_sharing(rng, dicts)


def make_lists(rng, _):
    return with_sharing(rng, [rng.choices(range(4), k=rng.choice((0, 1, 3, 3, 4, 40))) for _ in range(4)])


KINDS = (
    *((ARRAYS, make_arrays), (VIEWS, make_views), (OBJECTS, make_objects)),
    *((DICTS, make_dicts), (LISTS, make_lists)),
)


def check(seed):
    """Gives "agrees", "refused", or else an account of the difference."""
    rng = random.Random(seed)
    grammar, make = rng.choice(KINDS)
    source, path, names = program(rng, grammar), f"<call {seed}>", {"__name__": "random_call"}
    linecache.cache[path] = len(source), None, source.splitlines(True), path
    exec(compile(source, path, "exec"), names)
    # A second call meets what the first has left, and other arguments meet what has been compiled.
    for inputs in range(rng.choice((1, 1, 2))):
        calls, pictures = rng.choice((1, 1, 1, 1, 2, 5)), []
        for function in (names["main"], sorus.jit(names["main"])):
            arguments, owners = make(random.Random(f"{seed} {inputs}"), names)
            try:
                pictures.append(
                    oracle.outcome(lambda given, _, f=function: f(*given), (arguments, owners), calls)
                )
            except sorus.CompileError as error:
                is_wrong = any("raises" in str(line) for line in pictures[0])
                return "refused" if is_wrong or "unsupported" in str(error) else f"{source}{error}"
        for expected, found in zip(*pictures):
            if expected != found:
                return f"{source}CPython: {expected}\nSorus:   {found}"
    return "agrees"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=150)
    parser.add_argument("--seed", type=int, default=0, help="that of the first call")
    options = parser.parse_args()
    refused = failed = 0
    for seed in range(options.seed, options.seed + options.count):
        verdict = check(seed)
        refused += verdict == "refused"
        if verdict not in ("agrees", "refused"):
            failed += 1
            print(f"seed {seed}:\n{verdict.removeprefix(HEADER)}\n", flush=True)
    print(f"{options.count} calls: {failed} differ, {refused} were refused")
    return failed > 0 or refused > options.count // 10


if __name__ == "__main__":
    sys.exit(main())

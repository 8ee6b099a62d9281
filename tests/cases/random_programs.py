#!/usr/bin/env python3
"""Holds the sorus command to what CPython and NumPy do, on random programs.

The types that `sorus infer` gives for symbolic inputs must contain CPython's results at many sizes, and
`sorus run` must give CPython's bits or fail at its line. A refusal that says "unsupported" is counted.
Program K depends only on K, so `--seed K --count 1 --keep DIR` reproduces it.
"""

import argparse
import collections
import copy
import itertools
import json
import random
import re
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import numpy as np
from run_cases import HERE, Failure, Outcome, compare_saved, dtype_name, flatten, sorus, summary, type_name

SPECS = {"a": "i64[N]", "b": "i64[M]", "x": "i64[N,K]", "n": "int", "m": "int"}
SIZES = (0, 1, 2, 3, 4, 6, 7)
TRIALS = 24
MOST_ELEMENTS = 2000
PRELUDE = """\
import numpy as np
def shrink(v, depth):
    return v if depth <= 0 else shrink(v[1:], depth - 1)
def grow(v, depth):
    if depth <= 0:
        return v[:2]
    return np.concatenate([grow(v, depth - 1), v[:1]])
def halves(v):
    return v[: len(v) // 2], v[len(v) // 2 :]
def twice(f, v):
    return f(f(v))
def bump(v, k):
    v[::2] += k
    return v
def fill(v, k):
    for j in range(len(v)):
        v[j] = k + j
def positive(v):
    return v[v > 0]
def cap(v, k):
    v[v > 1] = k
def push(items, v):
    items.append(v + 1)
def main(a, b, x, n, m):
"""

# In a template, $ and a letter stand for an expression of that kind, and @ and a letter for a variable.
# The kinds are i: int, v: vector, m: matrix, l: list of vectors, t: (vector, int), f: function from vector
# to vector, r: any array or number, c: condition, s: slice, p: step, k: constant, o: operator, d: dtype.
LEAVES = {
    "i": "@i; @i; $k; len(@v); @m.shape[0]; @m.shape[-1]",
    "v": "@v",
    "m": "@m",
    "l": "[@v + 1, @v * 2]; [@v.copy()]",
    "t": "(@v, @i)",
    "f": "(lambda w: w[$s]); (lambda w: w + $k)",
    "c": "@i > $k; @i < @i; len(@v) == $k; @i % 2 == 0; @v.sum() > 3",
    "s": "$k:; :$k; @i:; :@i; ::$p; $k:$k",
    "p": "-1; -1; 2; -2; 3; -3; 1; @i",
    "k": "0; 1; 1; 2; 3; 5; -1; -1; -2; -4",
    "o": "+; -; *",
    "d": "np.float32; np.float64; np.int32; np.uint8; np.int8; bool",
}
BRANCHES = {
    "i": """$i + $i; $i - $i; -$i; ($i) * $k; ($i) // 2; ($i) // -3; ($i) % 3; ($i) % -2; ($i) // ($i);
        ($i) % ($i); min($i, $i); max($i, $i); abs($i); len($v); $m.size; $m.shape[1]; int($v.sum()) % 5;
        ($i if $c else $i); len(@l); @t[1]; len(range($i, $i, $p)); ($i or $i); int($c)""",
    "v": """$v[$s]; $v[$s]; @v[$s]; np.concatenate([$v, $v]); np.concatenate(($v, $v, $v)); $m.reshape(-1);
        $m[$i]; $m[$s, $i]; $m.sum(axis=0); $m.sum(axis=-1); $m.max(axis=1); ($v $o $v); ($v $o ($i));
        np.arange($i); np.arange($i, $i, $p); np.ones($i, dtype=np.int64); np.zeros_like($v); $v.copy();
        ($v if $c else $v); shrink($v, $i); grow($v, ($i) % 4); halves($v)[0]; halves($v)[-1]; @f($v);
        twice(@f, $v); @l[$i]; @l[-1]; @t[0]; np.concatenate(@l); positive(@v); np.where($v > 0, $v, $k);
        np.cumsum($v); np.maximum($v, $v); bump(@v, $k)""",
    "m": """$m.T; $m[$s]; $m[$s, $s]; $m[:, $s]; $v.reshape(-1, 1); $v.reshape($i, -1); $m.reshape(-1, $i);
        $m.reshape(2, -1); $v[None, :]; ($v[:, None] $o $v); ($m $o $v); ($m $o $m); np.transpose($m, (1, 0));
        np.concatenate([$m, $m], axis=0); np.concatenate([$m, $m], axis=-1); np.stack([$v, $v]);
        $m.sum(axis=0, keepdims=True); np.full(($i, $i), $k); ($m if $c else $m); $m.copy()""",
    "l": "[$v, $v]; [$v + j for j in range(($i) % 3 + 1)]; [w[$s] + 1 for w in @l]; @l",
    "t": "($v, $i); (@t if $c else ($v, $i))",
    "f": "(lambda w: np.concatenate([w, $v])); (lambda w: w[$s] $o ($i)); (@f if $c else @f)",
    "c": "$i < $i; $i == $i; $i >= $i; $i != $i; ($c and $c); ($c or $c); (not $c); $k <= $i < $i",
    "s": "$i:; :$i; $i:$i; $i:$i:$p; $i::$p; :$i:$p",
    "r": """$v.astype($d); $m.astype($d).sum(axis=0); $v / 2; $m > $i; $v.sum(); $v[$i]; $c; $m.shape;
        $v.astype($d) * 2; np.concatenate([$v.astype($d), $v.astype($d)]); $m[None, $s, ..., None];
        $v * 0.1 - 0.3; $m / 7 * 0.7 + ($i) / 3; np.sqrt(abs($v * 0.3 + 0.1)); $v.astype($d) * 0.1 + 1.1""",
}
WRITES = """@v[$s] = $i; @v[$i] = $i; @v[$s] = $v; @v += $i; @v[$s] += $v; @m[$i] = $v; @m[$s, $s] = $i;
    @m[:, $i] -= $i; @m *= 2; @m.T[$s] += 1; bump(@v[$s], $i); fill(@v, $i); fill(@m[$i], $i); @l.append($v);
    push(@l, $v); @l[$i] = $v; @l[0][$s] = $i; @l[-1] += 1; @t[0][$s] = $i; cap(@v, $i)"""
REBINDS = """@v = $v; @v = $v; @m = $m; @i = $i; @i += $k; @v, @v = halves($v); @v, @i = $t; @t = $t;
    @v, @v = @v, @v"""


class Refused(Exception):
    """Sorus says that the program is beyond it."""


class Writer:
    """Writes statements. A scope maps each kind to the variables that are bound on every path."""

    leaves, branches = LEAVES, BRANCHES

    def __init__(self, rng):
        self.rng, self.names = rng, 0

    def fresh(self, kind):
        self.names += 1
        return f"{kind}{self.names}"

    def expand(self, templates, scope, depth):
        usable = [t.strip() for t in templates.split(";") if all(scope[k] for k in re.findall(r"@(\w)", t))]

        def replace(hole):
            if hole[1] == "@":
                return self.rng.choice(scope[hole[2]])
            return self.expression(hole[2], scope, depth - 1)

        return re.sub(r"([$@])(\w)", replace, self.rng.choice(usable))

    def expression(self, kind, scope, depth):
        leaf = kind in self.leaves and (kind not in self.branches or depth <= 0 or self.rng.random() < 0.3)
        return self.expand((self.leaves if leaf else self.branches)[kind], scope, depth)

    def block(self, scope, depth, in_loop, **bound):
        inner = {kind: names + bound.get(kind, []) for kind, names in scope.items()}
        statements = [self.statement(inner, depth - 1, in_loop) for _ in range(self.rng.randint(1, 3))]
        return ["    " + line for lines in statements for line in lines]

    def statement(self, scope, depth, in_loop=False):
        """Gives the lines of one statement, and adds what it binds to `scope`."""

        def text(templates):
            return self.expand(templates, scope, 2)

        weights = {"bind": 5, "rebind": 3, "write": 2, "jump": 3 * in_loop}
        weights |= {"if": 2, "for": 1.5, "while": 1, "def": 0.5} if depth > 0 else {}
        match self.rng.choices(list(weights), list(weights.values()))[0]:
            case "bind":
                kind = self.rng.choice("iiivvvvmmmltfr")
                value = self.expression(kind, scope, self.rng.randint(1, 3))
                scope[kind].append(self.fresh(kind))
                return [f"{scope[kind][-1]} = {value}"]
            case "rebind":
                # CPython 3.11.2 lets the first value win in `a, a = b, c`.
                return [re.sub(r"^(\w+), \1 =", r"_, \1 =", text(REBINDS))]
            case "write":
                return [text(WRITES)]
            case "jump":
                return [text("if $c:"), "    " + text("break; continue")]
            case "if":
                lines = [text("if $c:"), *self.block(scope, depth, in_loop)]
                return lines + (["else:", *self.block(scope, depth, in_loop)] * self.rng.randint(0, 1))
            case "for":
                kind = self.rng.choice("iiv")
                items = "range(min($i, 4)); range(3); range(($i) % 5, 0, -1)" if kind == "i" else "@m[:3]"
                name = self.fresh(kind)
                return [f"for {name} in {text(items)}:", *self.block(scope, depth, True, **{kind: [name]})]
            case "while":
                trips = self.fresh("trips")
                head = [f"{trips} = 0", text(f"while {trips} < 3 and $c:"), f"    {trips} += 1"]
                return head + self.block(scope, depth, True)
            case "def":
                name, inner = self.fresh("f"), scope | {"v": ["w", "w", *scope["v"]]}
                body = [self.expand(t, inner, 2) for t in ("if $c:", "return $v", "return $v")]
                scope["f"].append(name)
                return [f"def {name}(w):", f"    {body[0]}", f"        {body[1]}", f"    {body[2]}"]


def make_trial(rng, number):
    """Gives the symbols' values and main's arguments. The first two trials have sizes of 0 and of 1."""
    sizes = {name: number if number < 2 else rng.choice(SIZES) for name in "NMK"}
    ints = {name: rng.randint(-4, 6) for name in "nm"}
    numbers = np.random.default_rng(rng.getrandbits(32))
    arrays = [numbers.integers(-3, 6, [sizes[dim] for dim in dims]) for dims in ("N", "M", "NK")]
    return sizes | ints, [*arrays, *ints.values()]


def run_cpython(source, trials):
    program, outcomes = {}, []
    exec(compile(source, "<random>", "exec"), program)
    for _, arguments in trials:
        outcome, changed = Outcome(exact=True), copy.deepcopy(arguments)
        try:
            result = program["main"](*changed)
        except (ValueError, IndexError, ZeroDivisionError, RecursionError) as error:
            frames = traceback.walk_tb(error.__traceback__)
            outcome.error_line = [line for frame, line in frames if frame.f_code.co_filename == "<random>"][
                -1
            ]
        else:
            outcome.arrays = {f"arr_{n}": np.asarray(leaf) for n, leaf in enumerate(flatten(result))}
            for name, before, after in zip(SPECS, arguments, changed):
                if isinstance(before, np.ndarray):
                    (outcome.inputs if np.array_equal(before, after) else outcome.arrays)[name] = after
        outcomes.append(outcome)
    return outcomes


def generate(rng, trials):
    """Grows a program by statements that keep it small, and that CPython accepts in enough trials."""

    def source(lines, results):
        return PRELUDE + "".join(f"    {line}\n" for line in [*lines, f"return ({', '.join(results)},)"])

    def results(scope):
        lists = [f"len({name}), np.concatenate({name})" for name in scope["l"]]
        return [name for kind in "ivmtr" for name in scope[kind]] + lists

    writer, lines, length = Writer(rng), [], rng.randint(3, 14)
    scope = {kind: [] for kind in "ltfr"} | {"i": ["n", "m"], "v": ["a", "b"], "m": ["x"]}
    while len(lines) < length:
        wider = copy.deepcopy(scope)
        longer = lines + writer.statement(wider, 2)
        good = [o for o in run_cpython(source(longer, results(wider)), trials) if not o.error_line]
        if 2 * len(good) >= len(trials) and all(
            a.size <= MOST_ELEMENTS for o in good for a in o.arrays.values()
        ):
            lines, scope = longer, wider
    return source(lines, [result for result in results(scope) if rng.random() < 0.7] or ["a"])


def invoke(options, *words):
    done = sorus(options, *words)
    if done.returncode == 1 and re.search(r'(error: |"message": ?").*unsupported', done.stderr + done.stdout):
        raise Refused
    return done


def broadcast(*dims):
    return next((dim for dim in dims if dim != 1), 1)


def check_report(report, symbols, outcome):
    """Checks that the types in a report contain one successful run."""
    leaves = [array for name, array in outcome.arrays.items() if name not in SPECS]
    if len(report["outputs"]) != len(leaves):
        raise Failure(f"{len(report['outputs'])} outputs, not {len(leaves)}")
    claims = [(r["condition"], True, "requires") for r in report["requires"]]
    for output, leaf in zip(report["outputs"], leaves):
        about = f"output {output['name']} is {type_name(leaf)}, inferred as {output['type']}"
        shape = output.get("shape")
        if output.get("dtype") != dtype_name(leaf.dtype) or (shape is not None and len(shape) != leaf.ndim):
            raise Failure(f"at {symbols}, {about}")
        claims += [(str(dim), size, about) for dim, size in zip(shape or (), leaf.shape)]
        if "value" in output:
            claims.append((str(output["value"]), leaf.tolist(), about))
    # A fresh symbol takes its value from the first claim that is just that symbol. Up to two that appear
    # only inside expressions are searched for, and claims with more than that are passed over.
    scope = {"broadcast": broadcast, **symbols}
    for text, actual, _ in claims:
        if re.fullmatch(r"_\w+", text):
            scope.setdefault(text, actual)
    groups = collections.defaultdict(list)
    for text, actual, about in claims:
        free = tuple(sorted(set(re.findall(r"\b_\w+", text)) - scope.keys()))
        groups[free].append((compile(text, "<claim>", "eval"), actual, f"{about}: {text} is not {actual}"))

    def holds(code, actual, guess):
        try:
            return eval(code, scope, guess) == actual
        except ZeroDivisionError:
            return False

    for free, group in groups.items():
        if len(free) > 2:
            continue
        values = sorted(range(-MOST_ELEMENTS, MOST_ELEMENTS + 1), key=abs)[: None if len(free) == 1 else 600]
        guesses = (dict(zip(free, guess)) for guess in itertools.product(values, repeat=len(free)))
        if not any(all(holds(code, actual, guess) for code, actual, _ in group) for guess in guesses):
            zeros = dict.fromkeys(free, 0)
            raise Failure(f"at {symbols}, " + next(why for *claim, why in group if not holds(*claim, zeros)))


def never_passes(path, trials, done):
    """Whether no successful trial runs the line of main at which an error is reported."""
    line = max(map(int, re.findall(r":(\d+):\d+: ", done.stderr)))
    lines = path.read_text().split("\n")
    lines[line - 1] = re.sub(r"\S", r"1 // 0; \g<0>", lines[line - 1], count=1)
    try:
        before, after = (run_cpython(text, trials) for text in (path.read_text(), "\n".join(lines)))
    except SyntaxError:
        return False
    return all(a.error_line or not b.error_line for a, b in zip(before, after))


def check_infer(options, path, trials, outcomes):
    done = invoke(options, "infer", path, "--format=json", *(f"--arg={n}={t}" for n, t in SPECS.items()))
    if done.returncode != 0:
        # A line that no trial reaches may be wrong for every size.
        if re.search(r"\[(\w+-mismatch|negative-size)\]$", done.stderr, re.M) and never_passes(
            path, trials, done
        ):
            raise Refused
        raise Failure(summary(done))
    report = json.loads(done.stdout)
    for (symbols, _), outcome in zip(trials, outcomes):
        if not outcome.error_line:
            check_report(report, symbols, outcome)


def check_run(options, path, backend, number, trial, outcome):
    symbols, arguments = trial
    files = [path.with_name(f"{name}{number}.npy") for name in "abx"]
    for file, array in zip(files, arguments):
        np.save(file, array)
    output = path.with_name("output.npz")
    output.unlink(missing_ok=True)
    words = [*files, *map(str, arguments[len(files) :])]
    done = invoke(options, "run", path, "--backend", backend, "--output", output, "--", *words)
    located = done.returncode == 1 and re.match(rf"{re.escape(str(path))}:\d+:\d+: error: ", done.stderr)
    try:
        if done.returncode != 0:
            if not (located and outcome.error_line):
                raise Failure(summary(done))
        elif outcome.error_line:
            raise Failure(f"succeeded, but CPython fails at line {outcome.error_line}")
        else:
            compare_saved(output, outcome)
    except Failure as failure:
        raise Failure(f"trial {number} at {symbols}, {failure}") from None


def check_program(options, seed, folder):
    """Gives the number of checks that passed, whether any was refused, and a line for each failure."""
    rng = random.Random(seed)
    trials = [make_trial(rng, number) for number in range(TRIALS)]
    source = generate(rng, trials)
    outcomes = run_cpython(source, trials)
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / "program.py").write_text(source)
    good = [n for n, outcome in enumerate(outcomes) if not outcome.error_line]
    chosen = {max(good, key=lambda n: min(trials[n][0][dim] for dim in "NMK")), rng.randrange(TRIALS)}
    checks = [("infer", check_infer, (trials, outcomes))] + [
        (backend, check_run, (backend, n, trials[n], outcomes[n]))
        for n in sorted(chosen)
        for backend in ("interpreter", "native")
    ]
    passed, refused, problems = 0, False, []
    for stage, check, arguments in checks:
        try:
            check(options, path, *arguments)
            passed += 1
        except Refused:
            refused = True
        except Failure as failure:
            problems.append(f"seed {seed}: {stage}: {failure}")
    return passed, refused, problems


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("--sorus", type=Path, default=HERE.parent.parent / "build/bin/sorus", help="the command to test")
    add("--seed", type=int, default=0, help="the seed of the first program; the others count up from it")
    add("--count", type=int, default=30, help="how many programs")
    add("--keep", type=Path, metavar="DIR", help="leave each program and its inputs in DIR/SEED")
    add("--timeout", type=float, default=20, help="seconds for each command")
    options = parser.parse_args()
    options.sorus = options.sorus.resolve()
    if not options.sorus.is_file():
        parser.error(f"{options.sorus} does not exist")
    warnings.simplefilter("ignore")
    compared = refusals = failures = 0
    for seed in range(options.seed, options.seed + options.count):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(options.keep or scratch, str(seed)).resolve()
            passed, refused, problems = check_program(options, seed, folder)
        compared, refusals, failures = compared + passed, refusals + refused, failures + bool(problems)
        for problem in problems:
            print(problem, flush=True)
    print(f"{options.count} programs: {failures} fail, {refusals} are refused; {compared} comparisons agree")
    if too_many := 4 * refusals > options.count:
        print("more than a quarter are refused")
    return int(failures > 0 or too_many or compared == 0)


if __name__ == "__main__":
    sys.exit(main())

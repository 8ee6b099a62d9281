#!/usr/bin/env python3
"""Holds random loop nests to CPython, on one thread and on several. Program K depends only on K.

Each goes through `sorus.jit`. Its results or its error, and all the memory of its arguments, must have
CPython's bits, also after an error in mid-loop. It then runs on floats that are not whole. There one thread
and several must still agree, and under strict_fp so must CPython. With --sorus, the command runs the programs
instead, on each back end. That needs no Python module, but does not see the writes before an error.
"""

import argparse
import ast
import collections
import linecache
import multiprocessing
import operator
import os
import random
import re
import signal
import sys
import traceback
import warnings
from dataclasses import replace
from pathlib import Path

import loop_programs
import numpy as np
import run_cases
import step_programs

MOST_OPERATIONS = 60_000
SECONDS = 60 * run_cases.SLOWDOWN
# NumPy chooses the order of these, and so the signs of their zeros.
UNORDERED = re.compile(r"\.sum\(|\.max\(|\.sort\(|@")
OPERATORS = {"Mult": "mul", "Div": "truediv", "MatMult": "matmul", "BitAnd": "and_", "BitXor": "xor"}


class Unfit(Exception):
    """CPython's result for this program is not the only right one, or takes too long."""


class IntOverflow(OverflowError):
    """Only Sorus raises this one."""


def fit(value):
    if not -(2**63) <= value < 2**63:
        raise IntOverflow
    return value


def call_of(name, *arguments):
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(arguments), []), arguments[-1])


class Watcher(ast.NodeTransformer):
    """Runs a program in CPython with ints of 64 bits, and makes sure that its sums are exact in any order."""

    def __init__(self, limit):
        self.limit, self.mass, self.operations = limit, 0.0, 0

    def visit_BinOp(self, node):
        self.generic_visit(node)
        name = type(node.op).__name__
        function = ast.Attribute(
            ast.Name("operator", ast.Load()), OPERATORS.get(name, name.lower()), ast.Load()
        )
        return call_of("apply", function, node.left, node.right)

    def visit_AugAssign(self, node):
        twin = ast.parse(f"{ast.unparse(node.target)} + ({ast.unparse(node.value)})").body[0]
        twin.value.op = node.op
        return [self.visit(ast.increment_lineno(twin, node.lineno - 1)), node]

    def visit_Call(self, node):
        self.generic_visit(node)
        if getattr(node.func, "attr", "") == "sum":
            node.func.value = call_of("terms", node.func.value)
        return call_of("fit", node) if getattr(node.func, "id", "") == "int" else node

    def terms(self, values, start=0):
        """No partial sum, in any order, exceeds the start and the magnitudes of all the terms so far."""
        if isinstance(values, np.ndarray) or isinstance(start, np.ndarray):
            size, first = (float(np.nan_to_num(np.abs(x + 0.0), posinf=0).sum()) for x in (values, start))
        else:
            size, first = abs(complex(values)), abs(complex(start))
        self.mass += size if size < np.inf else 0
        if self.limit < self.mass + (first if first < np.inf else 0):
            raise Unfit
        return values

    def apply(self, function, left, right):
        self.operations += 1
        if self.operations > MOST_OPERATIONS:
            raise Unfit
        result = function(left, right)
        if type(result) is int:
            fit(result)
        elif function is operator.matmul:
            self.terms(left * right)
        elif function in (operator.add, operator.sub) and not isinstance(result, np.integer):
            self.terms(right, left)
        return result

    def load(self, source):
        names = {"operator": operator, "apply": self.apply, "terms": self.terms, "fit": fit}
        exec(compile(ast.fix_missing_locations(self.visit(ast.parse(source))), "<watched>", "exec"), names)
        return names


def load(source):
    path, names = f"<loops {hash(source)}>", {"__name__": "random_loops"}
    linecache.cache[path] = len(source), None, source.splitlines(True), path
    exec(compile(source, path, "exec"), names)
    return names


def outcome(program, call, noise):
    """What a call returns or raises, and what it leaves in each buffer."""
    buffers = program.copies(np.random.default_rng(0) if noise else None)
    try:
        found = {f"result {n}": value for n, value in enumerate(call(buffers))}
    except (ArithmeticError, AssertionError, IndexError, UnboundLocalError, ValueError) as error:
        found = {"error": error}
    return found | dict(zip(program.buffers, buffers))


def in_cpython(program, noise=False):
    is_narrow = any(x.dtype.char in "efF" for x in program.buffers.values())
    names = Watcher(np.inf if noise else 2.0 ** (24 if is_narrow else 53)).load(program.source)
    try:
        return outcome(program, lambda buffers: names["main"](*buffers), noise)
    except (TypeError, NameError):
        raise Unfit from None


def describe(value):
    if isinstance(value, Exception):
        # An index tells the first error from a later one.
        index = re.match(r"index (-?\d+) is out", str(value))
        return (
            "OverflowError" if isinstance(value, OverflowError) else type(value).__name__
        ), index and index[1]
    return (value.dtype, value.shape) if isinstance(value, np.ndarray) else type(value)


def difference(found, expected, signs=True):
    if found.keys() != expected.keys():
        return f"{found.get('error', 'no error')!r}, not {expected.get('error', 'no error')!r}"
    for name, value in expected.items():
        if describe(found[name]) != describe(value):
            return f"{name} is {found[name]!r}, not {value!r}"
        if name != "error":
            a, b = np.ravel(found[name]), np.ravel(value)
            same = a == b
            if b.dtype.kind in "fc":
                x, y = (a, b) if signs else (a + 0, b + 0)
                same = run_cases.same_floats(x.real, y.real) & run_cases.same_floats(x.imag, y.imag)
            if not same.all():
                at = np.argmin(same)
                return f"{name}[{at}] is {a[at]}, not {b[at]}, and {(~same).sum()} of {len(same)} differ"
    return ""


def generate(writer, seed, only_pythons_errors=False):
    """Drops most of the programs that fail, and all that fail before they write."""
    rng = random.Random(seed)
    for program in writer.programs(seed):
        try:
            expected = in_cpython(program)
        except Unfit:
            continue
        error = expected.get("error")
        if error is None:
            return program, expected
        has_written = any(expected[name].tobytes() != x.tobytes() for name, x in program.buffers.items())
        is_wanted = rng.random() < (0.7 if has_written else 0.1)
        if is_wanted and not (only_pythons_errors and isinstance(error, IntOverflow)):
            return program, expected


def judge_in_process(seed, program, expected):
    """Gives "agrees", "raises", "refused", or else an account of the difference."""
    import sorus

    rng, names = random.Random(f"options {seed}"), load(program.source)
    options = {"strict_fp": rng.random() < 0.2, "any_size": rng.random() < 0.3}
    entry = "main" if rng.random() < 0.1 else "loops"
    compiled = sorus.jit(names[entry], **options)
    call = lambda buffers: compiled(*(buffers if entry == "main" else names["arguments"](*buffers)))
    is_ordered = not UNORDERED.search(program.source)
    for noise in (False, True):
        setting, runs = f"jit({entry}, {options}){', with noise' * noise}", []
        try:
            expected = (
                in_cpython(program, noise) if noise and options["strict_fp"] and is_ordered else expected
            )
        except Unfit:
            break
        for threads in (1, rng.choice((2, 2, 2, 3, 5))):
            sorus.set_num_threads(threads)
            try:
                runs.append(outcome(program, call, noise))
            except sorus.CompileError as error:
                # An error that every run meets may be found while compiling.
                is_fair = "unsupported" in str(error) or "error" in expected and "internal" not in str(error)
                return "refused" if is_fair else f"{setting}: {error}"
        # An int that overflows need not be an error if nothing uses it.
        if isinstance(expected.get("error"), IntOverflow) and "error" not in runs[0]:
            expected = outcome(program, lambda buffers: names["main"](*buffers), noise)
        # NumPy squares a scalar with the C library's pow, which rarely rounds otherwise than a product.
        if not noise or options["strict_fp"] and is_ordered and "** 2" not in program.source:
            if problem := difference(runs[0], expected, signs=is_ordered):
                return f"{setting}, 1 thread against CPython: {problem}"
        if problem := difference(runs[1], runs[0]):
            return f"{setting}, {threads} threads against 1: {problem}"
        if not noise:
            verdict = "raises" if "error" in expected else "agrees"
    return verdict


def judge_command(command, seed, program, expected):
    lines, error = program.source.splitlines(), expected.get("error")
    if error:
        frames = traceback.extract_tb(error.__traceback__)
        line = [frame.lineno for frame in frames if frame.filename == "<watched>"][-1]
        lines[line - 1] += f"  # raises {type(error).__name__}"
    header = ", ".join(
        f"np.frombuffer({x.tobytes()!r}, '{x.dtype}').reshape({x.shape}).copy()"
        for x in program.buffers.values()
    )
    source, exact = "".join(f"{line}\n" for line in lines), not UNORDERED.search(program.source)
    case = run_cases.Case("run", f"seed-{seed}", header, source, Path(__file__), 1, exact)
    options = argparse.Namespace(
        sorus=command, keep=None, backend=None, verify=True, cpython_only=False, timeout=60
    )
    return run_cases.check_case(options, case) or ("raises" if error else "agrees")


class Isolated:
    """Calls a function in a child process, so that a crash or an endless loop is one more verdict."""

    def __init__(self, function):
        self.function, self.child = function, None

    def serve(self, pipe):
        while True:
            arguments = pipe.recv()
            signal.alarm(SECONDS)
            pipe.send(self.function(*arguments))
            signal.alarm(0)

    def __call__(self, *arguments):
        if not self.child:
            self.pipe, theirs = multiprocessing.Pipe()
            self.child = multiprocessing.get_context("fork").Process(
                target=self.serve, args=[theirs], daemon=True
            )
            self.child.start()
            theirs.close()
        self.pipe.send(arguments)
        try:
            return self.pipe.recv()
        except EOFError:
            self.child.join()
            status, self.child = self.child.exitcode, None
            return f"the process ended with {signal.Signals(-status).name if status < 0 else status}"


def shorter(program):
    """The program without one of its statements, or with the body of an `if` in its place."""
    lines = program.source.splitlines(True)
    [function] = [node for node in ast.parse(program.source).body if getattr(node, "name", "") == "loops"]
    for node in ast.walk(function):
        if isinstance(node, ast.stmt) and node not in (function, function.body[-1]):
            bodies = [[]] + ([node.body] if isinstance(node, ast.If) else [])
            for body in bodies:
                kept = [line[4:] for each in body for line in lines[each.lineno - 1 : each.end_lineno]]
                source = "".join([*lines[: node.lineno - 1], *kept, *lines[node.end_lineno :]])
                try:
                    compile(source, "", "exec")
                except SyntaxError:
                    continue
                yield replace(program, source=source)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="that of the first program; the others count up from it")
    add("--count", type=int, default=300, help="how many programs")
    add("--steps", action="store_true", help="write time loops over stencils")
    add("--sorus", type=Path, help="test this command, and not the Python module")
    add("--reduce", action="store_true", help="drop the statements that a difference does not need")
    add("--show", action="store_true", help="print every program")
    options = parser.parse_args()
    os.environ.setdefault("SORUS_GRAIN", "1")  # Any loop that may use threads does.
    warnings.simplefilter("ignore")
    writer = step_programs if options.steps else loop_programs

    def judge(seed, program=None):
        try:
            program, expected = (
                (program, in_cpython(program)) if program else generate(writer, seed, options.sorus)
            )
        except Unfit:
            return "refused"
        if options.sorus:
            return judge_command(options.sorus.resolve(), seed, program, expected)
        return judge_in_process(seed, program, expected)

    isolated, counts, sound = Isolated(judge), collections.Counter(), ("agrees", "raises", "refused")
    for seed in range(options.seed, options.seed + options.count):
        verdict = isolated(seed)
        counts[verdict if verdict in sound else "differs"] += 1
        if verdict in sound and not options.show:
            continue
        program = generate(writer, seed, options.sorus)[0]
        while options.reduce and verdict not in sound:
            trials = ((each, isolated(seed, each)) for each in shorter(program))
            if not (smaller := next((trial for trial in trials if trial[1] not in sound), None)):
                break
            program, verdict = smaller
        types = ", ".join(f"{name}: {run_cases.type_name(x)}" for name, x in program.buffers.items())
        print(f"# seed {seed}: {verdict}\n# {types}\n{program.source}", flush=True)
    print(
        f"{options.count} programs: {counts['differs']} differ, {counts['refused']} were refused, "
        f"and {counts['raises']} raise what CPython does"
    )
    return counts["differs"] > 0 or counts["refused"] > 1 + options.count // 20


if __name__ == "__main__":
    sys.exit(main())

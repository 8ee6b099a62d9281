#!/usr/bin/env python3
"""Holds the first and second derivatives of library functions, forward and reverse, to calculus.

functions.table has groups of expressions, each under a header `[NAME]` that names its points in points.py.
The oracle is a central difference of the same expression in mpmath (precise.py), with a step of 1e-40.
At a kink, that is the mean of the two slopes, and second derivatives are not compared. Nothing is compared
at a jump or a pole, or outside the domain.

    EXPRESSION
    EXPRESSION  # is OTHER     the oracle evaluates OTHER
    EXPRESSION  # linear       the oracle is NumPy itself, with a step of 1
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import mpmath
import numpy as np
import precise
from points import GROUPS

HERE = Path(__file__).resolve().parent
MODES = ("jvp", "grad", "jvp of jvp", "jvp of grad", "grad of jvp", "grad of grad")
PROGRAM = """import cmath, math
import numpy as np
from numpy import linalg as la
from sorus import grad, jvp, ops
def f(t):
{unpack}
    result = np.ravel({expression})
    return np.concatenate((result.real, result.imag)) if np.iscomplexobj(result) else result
def total(t):
    result = f(t)
    return np.sum(result * np.cos(np.arange(len(result))).astype(result.dtype))
def along(function, u):
    return lambda t: jvp(function, (t,), (u,))[1]
def against(function, u):
    return lambda t: np.sum(np.where(u != 0, grad(function)(t) * u, 0))
def main(points, us, vs):
    rows = []
    for t, u, v in zip(points, us, vs):
        forward, reverse = along(total, u), against(total, u)
        parts = (
            forward(t), reverse(t),
            along(forward, v)(t), along(reverse, v)(t), against(forward, v)(t), against(reverse, v)(t),
        )
        rows.append(np.array(parts, np.float64))
    return np.array(rows)
"""


@dataclass
class Precision:
    relative: float
    ordinary: float  # The absolute error at a point whose coordinates are all 0 or near to 1 in size.
    least: float  # A derivative below this may underflow, and a second one below its square root.


PRECISIONS = {"f8": Precision(1e-9, 1e-11, 1e-290), "f4": Precision(5e-4, 2e-5, 1e-34)}


@dataclass
class Row:
    group: str
    expression: str
    note: str


def read_rows():
    for line in (HERE / "functions.table").read_text().splitlines():
        if line.startswith("["):
            group = line.strip("[]")
        elif line and not line.startswith("#"):
            expression, _, note = line.partition("  # ")
            yield Row(group, expression, note)


def flatten(point):
    parts = [np.ravel(x) for x in point.values()]
    return np.concatenate([np.append(x.real, x.imag) if np.iscomplexobj(x) else x for x in parts]).astype(
        float
    )


def unpacking(point):
    """Statements that take the variables of a point from the vector t."""
    at = 0
    for name, value in point.items():
        size, shape = np.size(value), np.shape(value)
        part = lambda first: f"t[{first}:{first + size}].reshape{shape}" if shape else f"t[{first}]"  # noqa: B023
        yield f"    {name} = {part(at)}" + (f" + 1j * {part(at + size)}" if np.iscomplexobj(value) else "")
        at += size * (1 + np.iscomplexobj(value))


def directions(size):
    """For a few coordinates, pairs of axes, so that none hides another. Else two in general position."""
    if size <= 2:
        return list(itertools.combinations_with_replacement(np.eye(size), 2))
    return [np.sin(np.arange(2.0 * size).reshape(2, size) ** 2 + 1).astype("f4").astype(float)]


def weighted(result, is_complex):
    parts = [x.real for x in np.ravel(result)] + [x.imag for x in np.ravel(result) if is_complex]
    return sum(x * float(np.cos(k)) for k, x in enumerate(parts))


class Undefined(Exception):
    """A point lies outside the domain."""


class Oracle:
    def __init__(self, row, example):
        self.is_linear = row.note == "linear"
        self.takes_complex = any(map(np.iscomplexobj, example.values()))
        text = row.note.removeprefix("is ") if row.note.startswith("is ") else row.expression
        names = {"np": np, "ops": precise.reference_ops} if self.is_linear else dict(precise.NAMES)
        exec("\n".join(["def f(t):", *unpacking(example), f"    return {text}"]), names)
        self.function = names["f"]

    def __call__(self, t):
        try:
            result = self.function(t)
        except (ZeroDivisionError, ValueError) as error:
            raise Undefined from error
        is_complex = any(isinstance(x, complex | mpmath.mpc) for x in np.ravel(result))
        if is_complex and not self.takes_complex and not self.is_linear:
            raise Undefined
        return weighted(result, is_complex)

    def derivatives(self, point, u, v, largest):
        """Along u, and along u and v. The second is None at a kink."""
        if self.is_linear:
            return self(point + u) - self(point), 0.0
        sizes = np.abs(point[point != 0])
        scale = mpmath.mpf(sizes.min(initial=1.0))
        with mpmath.workdps(130 if is_ordinary(point) else 800):
            t, h = np.array([mpmath.mpf(x) for x in point]), scale * mpmath.mpf(10) ** -40
            at = lambda a, b: self(t + u * (a * h) + v * (b * h))
            value = self(t)
            if not abs(value) < largest:
                raise Undefined
            first = (at(1, 0) - at(-1, 0)) / (2 * h)
            second = (at(1, 2) - at(1, -2) - at(-1, 2) + at(-1, -2)) / (8 * h * h)
            bend = (at(1, 0) - 2 * value + at(-1, 0)) / (h * h)
            bound = 1e12 * (abs(value) + 1) / scale
            if not abs(first) < min(bound, largest):
                raise Undefined
            is_smooth = max(abs(second), abs(bend)) < min(1e3 * bound / scale, largest)
            return float(first), float(second) if is_smooth else None


def is_ordinary(point):
    return all(x == 0 or 0.05 < abs(x) < 9 for x in point)


def run(options, source, arrays):
    with tempfile.TemporaryDirectory() as scratch:
        program, output = Path(scratch, "program.py"), Path(scratch, "output.npz")
        program.write_text(source)
        files = [Path(scratch, f"{n}.npy") for n in range(len(arrays))]
        for file, array in zip(files, arrays):
            np.save(file, array)
        command = [options.sorus, "run", program, f"--backend={options.backend}", "--output", output, *files]
        done = subprocess.run(command, capture_output=True, text=True)
        return next(iter(np.load(output).values())) if done.returncode == 0 else done.stderr


def check(options, row, code):
    """Gives how many derivatives were compared, and a line for each that is wrong."""
    points, precision = GROUPS[row.group], PRECISIONS[code]
    oracle, trials = Oracle(row, points[0]), []
    for point in points:
        with np.errstate(over="ignore"):
            t = flatten(point).astype(code).astype(float)
        for u, v in directions(len(t)) if np.isfinite(t).all() else ():
            try:
                trials.append((point, t, u, v, oracle.derivatives(t, u, v, 1 / precision.least)))
            except Undefined:
                continue
    name = f"[{row.group}] {row.expression} in {code}"
    if not trials:
        return 0, [f"{name}: no point has a derivative"]
    source = PROGRAM.format(unpack="\n".join(unpacking(points[0])), expression=row.expression)
    results = run(options, source, [np.array([trial[k] for trial in trials], code) for k in (1, 2, 3)])
    if isinstance(results, str):
        return 0, [f"{name}: {results}"]

    count, faults = 0, []
    for (point, t, u, v, (first, second)), found in zip(trials, results, strict=True):
        for mode, got in zip(MODES, found, strict=True):
            wanted, least = (second, precision.least**0.5) if " of " in mode else (first, precision.least)
            if wanted is None:
                continue
            count += 1
            allowed = precision.relative * abs(wanted) + (precision.ordinary if is_ordinary(t) else least)
            if not abs(got - wanted) <= allowed:
                where = " ".join(str(point).split()) + (f" along {u}, {v}" if len(u) == 2 else "")
                faults.append(f"{name}: {mode} at {where} is {got}, not {wanted}")
    return count, faults


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sorus", type=Path)
    parser.add_argument("-k", default="", help="only the rows that hold this text, after their [GROUP]")
    parser.add_argument("--backend", default="interpreter")
    parser.add_argument("--single", action="store_true", help="in float32, where NumPy keeps to that")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    rows = [row for row in read_rows() if options.k in f"[{row.group}] {row.expression}"]
    code = "f4" if options.single else "f8"
    compared = failed = 0
    with ProcessPoolExecutor(options.jobs) as pool:
        for count, faults in pool.map(check, itertools.repeat(options), rows, itertools.repeat(code)):
            compared += count
            failed += len(faults)
            for fault in faults:
                print(fault, flush=True)
    print(f"{compared} derivatives of {len(rows)} expressions, {failed} wrong")
    return failed > 0 or compared == 0


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Holds the prelude's NumPy to NumPy itself in where the elements of each result lie.

The calls are those of numpy_test.py. Each is tried on inputs in several layouts, and every array that it
gives must agree with NumPy's in its values, the order of its axes in memory, its contiguity, whether it is a
view of an input, and whether it can be written to.

Every call gets row-major and column-major inputs, and those of numpy/layouts.calls get every layout. With
--full, all calls get every layout, and symbolic sizes too.
"""

import argparse
import ast
import collections
import re
import sys
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy_test import INPUTS, Failure, Tester, compare, file_calls, inputs_of, symbolic_type

BATCH = 12
HEADER = """import cmath, math
import numpy as np
def rows(x, n): return x.copy()
def columns(x, n): return x.copy("F")
def mixed(x, n):
    if x.ndim > 2:
        return np.moveaxis(np.moveaxis(x, 0, -1).copy(), -1, 0) if n % 2 else x.mT.copy().mT
    return x.copy("C" if n % 2 else "F")
def gapped(x, n): return np.repeat(x[::-1], 2, -1)[::-1][..., ::2] if x.ndim else x.copy()
def gapped_columns(x, n): return gapped(x.T, n).T
def look(x):
    places = np.arange(x.size).reshape(x.shape)
    if x.ndim > 1:
        places = np.positive(places, out=np.zeros_like(x != x, int)).ravel("K")
    return x.copy(), places, x.flags.c_contiguous, x.flags.f_contiguous
"""
LAYOUTS = ("rows", "columns", "mixed", "gapped", "gapped_columns")

Trial = collections.namedtuple("Trial", "call layout paths")


def arrays_in(value, path):
    """Each array in nested tuples and lists, with the expression that reaches it."""
    if isinstance(value, (tuple, list)):
        return [found for i, item in enumerate(value) for found in arrays_in(item, f"{path}[{i}]")]
    return [(path, value)] if isinstance(value, np.ndarray) else []


def function(name, call, layout, ending):
    *statements, result = call.text.split("; ")
    names = inputs_of(call)
    copies = [f"{x} = {layout}({x}, {n})" for n, x in enumerate(names)]
    body = [*copies, f"inputs = [{', '.join(names)}]", *statements, f"result = {result}", *ending]
    return f"def {name}({', '.join(names)}): {'; '.join(body)}\n"


def evaluate(call, layout, ending):
    scope = {}
    exec(HEADER + function("main", call, layout, ending), scope)
    with np.errstate(all="ignore"):
        return scope["main"](*(INPUTS[name] for name in inputs_of(call)))


def ending(trial):
    """Looks at each array, changes the inputs, looks again, and writes to those that allow it."""
    paths = [path for path, _ in trial.paths]
    return [
        f"before = [{', '.join(f'look({path})' for path in paths)}]",
        *(f"inputs[{n}][...] = inputs[{n}] == 0" for n in range(len(inputs_of(trial.call)))),
        f"after = [{', '.join(f'{path}.copy()' for path in paths)}]",
        *(f"{path}[...] = 0" for path, is_writable in trial.paths if is_writable),
        f"return [{', '.join(f'(*before[{n}], after[{n}])' for n in range(len(paths)))}]",
    ]


def describe(values, places, is_c, is_f, later):
    is_view = not np.array_equal(values, later, equal_nan=True)
    steps = np.argsort(places.ravel()).reshape(values.shape)
    axes = [k for k, size in enumerate(values.shape) if size > 1 and values.size]
    order = sorted(axes, key=lambda k: -steps.take(1, k).flat[0])
    return f"axes {order}{' C' * bool(is_c)}{' F' * bool(is_f)}{' view' * is_view}"


def expression(call, path):
    """The part of a call that gives an array."""
    result = ast.parse(call.text).body[-1].value
    if not isinstance(result, ast.Tuple):
        return call.text + path.removeprefix("result")
    first, rest = re.fullmatch(r"result\[(\d+)\](.*)", path).groups()
    return ast.unparse(result.elts[int(first)]) + rest


class LayoutTester(Tester):
    def run(self, source, names):
        path = Path(tempfile.mkdtemp(dir=self.folder)) / "calls.py"
        path.write_text(HEADER + source)
        output, arguments = path.with_suffix(".npz"), [self.folder / f"{name}.npy" for name in names]
        done = self.command("run", path, "--backend", "interpreter", "--output", output, *arguments)
        if done.returncode != 0:
            raise Failure(done.stderr.partition("\n")[0].partition("error: ")[2] or f"exit {done.returncode}")
        with np.load(output) as saved:
            return [saved[f"arr_{n}"] for n in range(len(saved))]

    def differences(self, job):
        trials, is_symbolic = job
        names = sorted({name for trial in trials for name in inputs_of(trial.call)})
        source = "".join(function(f"call{n}", t.call, t.layout, ending(t)) for n, t in enumerate(trials))
        uses = ", ".join(f"call{n}({', '.join(inputs_of(t.call))})" for n, t in enumerate(trials))
        parameters = [f"{name}: '{symbolic_type(INPUTS[name])}'" if is_symbolic else name for name in names]
        try:
            got = iter(self.run(f"{source}def main({', '.join(parameters)}): return [{uses}]\n", names))
        except Failure as failure:
            if len(trials) > 1:
                return [line for trial in trials for line in self.differences(([trial], is_symbolic))]
            return [f"{trials[0].call.text}: {trials[0].layout}: {failure}"]
        found = []
        for trial in trials:
            for (path, _), theirs in zip(trial.paths, evaluate(trial.call, trial.layout, ending(trial))):
                ours = [next(got) for _ in theirs]
                try:
                    if trial.call.mark != "layout only":
                        compare(ours[0], theirs[0])
                    if describe(*ours) != describe(*theirs):
                        raise Failure(f"has {describe(*ours)}, not {describe(*theirs)}")
                except Failure as failure:
                    found.append(f"{expression(trial.call, path)}: {trial.layout}: {failure}")
        return found

    def allowed_writes(self, trial):
        """The arrays that NumPy protects and Sorus does not."""
        found = []
        for path in (path for path, is_writable in trial.paths if not is_writable):
            try:
                source = function("main", trial.call, trial.layout, [f"{path}[...] = 0", "return 0"])
                self.run(source, inputs_of(trial.call))
                found.append(f"{expression(trial.call, path)}: {trial.layout}: can be written to")
            except Failure as failure:
                if "read-only" not in str(failure):
                    found.append(f"{expression(trial.call, path)}: {trial.layout}: {failure}")
        return found


def trials_of(call, layouts):
    rank = max((INPUTS[name].ndim for name in inputs_of(call)), default=0)
    for layout in layouts:
        if layout == "rows" or rank > 1 or (rank == 1 and layout == "gapped"):
            try:
                arrays = arrays_in(evaluate(call, layout, ["return result"]), "result")
            except (ValueError, AttributeError):
                assert layout != "rows", call  # The others may not allow a view of another dtype or shape.
                continue
            # The results of broadcast_arrays warn, and a later NumPy is to protect them.
            paths = [(path, x.flags.writeable) for path, x in arrays if not is_deprecated(x)]
            yield from [Trial(call, layout, paths)] if paths else ()


def is_deprecated(array):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return array.flags.writeable and bool(caught)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sorus", type=Path)
    parser.add_argument("-k", "--filter", type=re.compile, help="a regular expression for the calls to try")
    parser.add_argument("-j", "--jobs", type=int, default=2)
    parser.add_argument("--full", action="store_true", help="every layout, and symbolic sizes too")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    thorough, trials = set(file_calls("layouts")), []
    for call in file_calls():
        if call.mark not in ("raises", "refused") and (
            not options.filter or options.filter.search(call.text)
        ):
            trials += trials_of(call, LAYOUTS if options.full or call in thorough else LAYOUTS[:2])
    groups = [(trials, False)]
    if options.full:
        groups.append(([trial for trial in trials if trial.call.mark != "known sizes"], True))
    jobs = [(group[i : i + BATCH], how) for group, how in groups for i in range(0, len(group), BATCH)]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        tester = LayoutTester(options.sorus, Path(folder))
        protected = [trial for trial in trials if options.full or trial.layout == "rows"]
        found = [*pool.map(tester.differences, jobs), *pool.map(tester.allowed_writes, protected)]
    problems = list(dict.fromkeys(line for lines in found for line in lines))
    print(*problems, f"{len(trials)} trials, {len(problems)} problems", sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())

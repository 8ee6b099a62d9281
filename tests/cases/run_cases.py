#!/usr/bin/env python3
"""Holds the sorus command to what CPython and NumPy do, on small programs.

A .cases file is a series of programs, which may use math and np. Each has one of these headers:

    # run NAME: ARGS       main(ARGS) returns, prints and writes what CPython does, or raises what it does
    # refuse NAME: ARGS    CPython runs it, but Sorus stops at the line that ends with `# refused: WORDS`,
                           with an error that has those words
    # infer NAME: SPECS    for SPECS such as x=f32[B,3], the inferred types are NumPy's at many sizes

ARGS is Python, where f32(*shape), f64, c64, c128 and i64(high, *shape) make random arrays. A line that is
meant to fail ends with `# raises CLASS`, so that a slip in a case cannot pass for an expected error.
A .py file is one program, with any arguments in inputs(rng). A folder stands for the programs in it.
"""

import argparse
import contextlib
import copy
import functools
import inspect
import io
import itertools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import traceback
import types
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
IMPORTS = "import math\nimport numpy as np\n"
HEADER = re.compile(r"# (run|refuse|infer) ([\w-]+):(.*)")
SIZES = (0, 1, 2, 3, 4, 5, 6, 8, 11)
MOST_TRIALS = 400
DIFFERENCES_ERROR = 1e-6
BACKENDS = {
    "interpreter": ["--backend=interpreter"],
    "native": [],
    "avx2": ["--cpu=x86-64-v3", "--guard-pages"],
    "guarded": ["--guard-pages"],
}
HAS_AVX2 = " avx2 " in Path("/proc/cpuinfo").read_text()
# An error that every run meets is reported while compiling, and has no class. Behind a test it is raised.
BEHIND_A_TEST = """
def behind_a_test(reached, *arguments):
    if reached.any():
        main(*arguments)
"""
SLOWDOWN = 10 if "SORUS_SANITIZED" in os.environ else 1


class Failure(Exception):
    """Says in one line how a case went wrong."""


@dataclass
class Case:
    kind: str
    name: str
    header: str
    source: str
    file: Path
    line: int
    exact: bool = False  # Floats must have CPython's bits.


@dataclass
class Outcome:
    """What CPython did: `arrays` is laid out as the .npz file should be."""

    arrays: dict = field(default_factory=dict)
    inputs: dict = field(default_factory=dict)
    printed: str = ""
    error_line: int | None = None
    fails_on_import: bool = False
    exception: str = ""
    tolerance: float = 0  # Beyond that of each dtype.
    exact: bool = False


def read_cases(path):
    if path.is_dir():
        programs = [p for p in path.rglob("*.py") if re.search(r"^def inputs\(", p.read_text(), re.M)]
        return [case for p in sorted([*path.rglob("*.cases"), *programs]) for case in read_cases(p)]
    if path.suffix == ".py":
        return [Case("program", path.stem, "", path.read_text(), path, 1)]
    cases = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if header := HEADER.fullmatch(line):
            cases.append(Case(*header.groups(), IMPORTS, path, number))
        elif re.match(r"# (run|refuse|infer) |# [a-z]+ [\w-]+:", line):
            sys.exit(f"{path}:{number}: a header is `# KIND NAME: ARGS`, of the kind run, refuse or infer")
        elif cases:
            cases[-1].source += line + "\n"
    return cases


def flatten(value):
    if isinstance(value, tuple | list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from flatten(item)
    elif value is not None:
        yield value


def spell(value, leaf):
    """Writes nested containers as Python does, with `leaf` for what they hold."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {spell(item, leaf)}" for key, item in value.items()) + "}"
    if isinstance(value, tuple | list):
        items = ", ".join(spell(item, leaf) for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    return leaf(value)


def dtype_name(dtype):
    return "bool" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}"


def type_name(value):
    if isinstance(value, np.ndarray):
        return f"{dtype_name(value.dtype)}[{','.join(map(str, value.shape))}]"
    return type(value).__name__ if isinstance(value, int | float | complex) else repr(value)


def import_program(path):
    module = sys.modules["program"] = types.ModuleType("program")
    sys.path.insert(0, str(path.parent))
    try:
        exec(compile(path.read_text(), path, "exec"), vars(module))
    finally:
        sys.path.pop(0)
    return module


def make_arguments(case, path):
    rng = np.random.default_rng(7)
    if case.kind == "program":
        return list(getattr(import_program(path), "inputs", lambda _: ())(rng))
    makers = {
        "f32": lambda *shape: rng.standard_normal(shape).astype(np.float32),
        "f64": lambda *shape: rng.standard_normal(shape),
        "c64": lambda *shape: makers["c128"](*shape).astype(np.complex64),
        "c128": lambda *shape: rng.standard_normal(shape) + 1j * rng.standard_normal(shape),
        "i64": lambda high, *shape: rng.integers(0, high, shape),
    }
    return eval(f"[{case.header}]", {"np": np, **makers})


def run_cpython(case, path, arguments):
    outcome, printed, changed = Outcome(), io.StringIO(), copy.deepcopy(arguments)
    marks = {n: line.split()[-1] for n, line in enumerate(case.source.splitlines(), 1) if "# raises " in line}
    try:
        with contextlib.redirect_stdout(printed):
            outcome.fails_on_import = True
            entry = import_program(path).main
            outcome.fails_on_import = False
            result = entry(*changed)
    except Exception as error:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == str(path)]
        name = type(error).__name__
        if not lines or marks.get(lines[-1]) != name:
            raise Failure(f"CPython raises {error!r} at a line without that mark") from None
        outcome.error_line, outcome.exception = lines[-1], name
    else:
        if marks:
            raise Failure("CPython raises nothing")
        outcome.arrays = {f"arr_{n}": np.asarray(leaf) for n, leaf in enumerate(flatten(result))}
        for name, before, after in zip(inspect.signature(entry).parameters, arguments, changed):
            if isinstance(before, np.ndarray):
                same = before.tobytes() == after.tobytes()
                (outcome.inputs if same else outcome.arrays)[name] = after
    outcome.printed, outcome.exact = printed.getvalue(), case.exact
    outcome.tolerance = DIFFERENCES_ERROR * bool(re.search(r"grad|jvp|vjp|jacobian|hessian", case.source))
    return outcome


def same_floats(a, b):
    """Tells the zeros apart, but not the NaNs."""
    return ((a == b) & (np.signbit(a) == np.signbit(b))) | (np.isnan(a) & np.isnan(b))


def compare_array(name, got, expected, slack=0, exact=False):
    if type_name(got) != type_name(expected):
        raise Failure(f"{name} is {type_name(got)}, not {type_name(expected)}")
    close = got == expected
    if expected.dtype.kind in "fc" and exact:
        close = same_floats(got.real, expected.real) & same_floats(got.imag, expected.imag)
    elif expected.dtype.kind in "fc":
        tolerance = float(np.finfo(expected.dtype).eps) ** 0.625 + slack
        largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
        close = np.isclose(got, expected, rtol=tolerance, atol=tolerance * largest + slack, equal_nan=True)
    if not close.all():
        at = np.unravel_index(np.argmin(close), expected.shape)
        raise Failure(f"{name}{list(map(int, at)) or ''} is {got[at]}, not {expected[at]}")


def compare_saved(path, outcome):
    with np.load(path) as file:
        saved = dict(file)
    # An argument may be saved although this run left its values as they were.
    expected = outcome.arrays | {name: array for name, array in outcome.inputs.items() if name in saved}
    if saved.keys() != expected.keys():
        odd = " ".join(sorted(saved.keys() ^ expected.keys())[:4])
        raise Failure(f"saved {len(saved)} arrays, not {len(expected)}; on one side only: {odd}")
    for name, array in expected.items():
        compare_array(name, saved[name], array, outcome.tolerance, outcome.exact)


def sorus(options, *words):
    command = [options.sorus, *words]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=options.timeout * SLOWDOWN
        )
    except subprocess.TimeoutExpired as expired:
        raise Failure(f"still running after {expired.timeout:.0f} s") from None
    # ASan says this whenever a recursive program gets a stack of its own.
    done.stderr = re.sub(r"^.*ASan doesn't fully support makecontext.*\n", "", done.stderr, flags=re.M)
    return done


def summary(done):
    message = done.stderr.strip().partition("\n")[0]
    return f"exit {done.returncode}: " + re.sub(r"^/\S*/", "", message)[:240]


def error_of(path, done):
    """The error that the command reported in the program: its line, its text, and its name or class."""
    pattern = rf"^{re.escape(str(path))}:(?P<line>\d+):\d+: error: (?P<text>.*?\[(?P<name>[\w-]+)\])$"
    return re.search(pattern, done.stderr, re.M | re.S) if done.returncode == 1 else None


def is_exception(error):
    return not error["name"].islower()


def failed_rightly(path, outcome, done):
    """False after a success, and true after CPython's error."""
    if done.returncode == 0:
        return False
    error = error_of(path, done)
    at_its_line = error and int(error["line"]) == outcome.error_line
    if at_its_line and "unsupported" not in done.stderr.lower():
        if is_exception(error) and error["name"] != outcome.exception:
            raise Failure(f"raises {error['name']}, not {outcome.exception}")
        return True
    wanted = f"expected {outcome.exception} at line {outcome.error_line}; " if outcome.error_line else ""
    raise Failure(wanted + summary(done))


def check_refusal(options, case, path, words, backend):
    lines = enumerate(case.source.splitlines(), 1)
    marks = [(n, line.partition("# refused: ")[2]) for n, line in lines if "# refused: " in line]
    if len(marks) != 1:
        raise Failure("one line must end with `# refused: WORDS`")
    line, message = marks[0]
    done = sorus(options, "run", path, *BACKENDS[backend], "--", *words)
    error = error_of(path, done)
    if not error or int(error["line"]) != line or message not in error["text"]:
        raise Failure(f"expected {message!r} at line {line}; {summary(done)}")


def check_class(options, case, outcome, words, scratch):
    """Compares the class of an error that is found while compiling, too."""
    path, reached = scratch / "behind_a_test.py", scratch / "reached.npy"
    path.write_text(case.source + BEHIND_A_TEST)
    np.save(reached, np.ones(1000, bool))
    flags = ["--entry=behind_a_test", *BACKENDS["interpreter"]]
    done = sorus(options, "run", path, *flags, "--", reached, *words)
    if not failed_rightly(path, outcome, done):
        raise Failure(f"succeeded, but CPython fails at line {outcome.error_line}")


def check_backend(options, path, outcome, words, backend, output):
    done = sorus(options, "run", path, *BACKENDS[backend], "--output", output, "--", *words)
    if failed_rightly(path, outcome, done):
        if output.exists():
            raise Failure("an error left an output file")
        # An error found while compiling comes before any printing.
        if not done.stdout:
            return
    elif outcome.error_line:
        raise Failure(f"succeeded, but CPython fails at line {outcome.error_line}")
    else:
        compare_saved(output, outcome)
    for got, expected in itertools.zip_longest(done.stdout.split("\n"), outcome.printed.split("\n")):
        if got != expected:
            raise Failure(f"printed {got!r}, not {expected!r}")


def check_passes(options, case, path, outcome, specs, words=None, output=None):
    """Given the words of a run, also runs the text that the passes leave."""
    flags = [f"--arg={spec}" for spec in specs]
    done = sorus(options, "opt", path, "--verify-roundtrip", "--passes", "default", *flags)
    # `run` may have specialised on the value of a number, or left an error to a path that it did not take.
    if re.search(r"error: unsupported", done.stderr) or "# not reached" in case.source:
        return
    if not failed_rightly(path, outcome, done) and output and not outcome.error_line:
        output.with_suffix(".sir").write_text(done.stdout)
        check_backend(options, output.with_suffix(".sir"), outcome, words, "interpreter", output)


def run_checks(options, case, path, scratch):
    arguments = make_arguments(case, path)
    outcome = run_cpython(case, path, arguments)
    files = (scratch / f"input{n}.npy" for n in itertools.count())

    def word(value):
        if not isinstance(value, np.ndarray):
            return repr(value)
        np.save(file := next(files), value)
        return str(file)

    words = [spell(argument, word) for argument in arguments]
    backends = options.backend or ["interpreter", "native", "avx2" if HAS_AVX2 else "guarded"]
    if case.kind == "refuse":
        return {each: functools.partial(check_refusal, options, case, path, words, each) for each in backends}
    checks = {
        each: functools.partial(check_backend, options, path, outcome, words, each, scratch / f"{each}.npz")
        for each in backends
    }
    if outcome.error_line and case.kind == "run":
        checks["class"] = functools.partial(check_class, options, case, outcome, words, scratch)
    if options.verify and not outcome.fails_on_import:
        with contextlib.redirect_stdout(io.StringIO()):
            parameters = inspect.signature(import_program(path).main).parameters
        names = [name for name, each in parameters.items() if each.kind != each.VAR_POSITIONAL]
        specs = [f"{name}={spell(value, type_name)}" for name, value in zip(names, arguments)]
        if len(names) >= len(arguments):
            checks["opt"] = functools.partial(
                check_passes, options, case, path, outcome, specs, words, scratch / "text.npz"
            )
    return checks


def numpy_trials(case, path):
    """Lists sizes that NumPy accepts, each with the types of the results."""
    dtypes = {dtype_name(np.dtype(code)): code for code in "?bhilBHILefdFD"}
    specs = re.findall(r"=(\w+)(\[.*?\])", case.header)
    symbols = sorted(set(re.findall(r"\b[A-Z]\w*", case.header)))
    choices = list(itertools.product(SIZES, repeat=len(symbols)))
    entry, trials = import_program(path).main, []
    for choice in random.Random(0).sample(choices, min(len(choices), MOST_TRIALS)):
        sizes = dict(zip(symbols, choice))
        arguments = [np.ones(eval(shape, {}, sizes), dtypes[dtype]) for dtype, shape in specs]
        with contextlib.suppress(ValueError, IndexError):
            trials.append((sizes, [type_name(np.asarray(leaf)) for leaf in flatten(entry(*arguments))]))
    if not trials:
        raise Failure("NumPy accepts none of the sizes")
    return trials


def check_infer(options, case, path, trials):
    done = sorus(options, "infer", path, "--format", "json", *(f"--arg={s}" for s in case.header.split()))
    if done.returncode != 0:
        raise Failure(summary(done))
    report = json.loads(done.stdout)
    shown = ", ".join(output["type"] for output in report["outputs"])
    for sizes, expected in trials:
        scope = {"broadcast": lambda *dims: next((dim for dim in dims if dim != 1), 1), **sizes}
        try:
            shapes = [(o["dtype"], [eval(str(dim), scope) for dim in o["shape"]]) for o in report["outputs"]]
        except (NameError, TypeError, KeyError, ZeroDivisionError):
            raise Failure(f"{shown} does not follow from the sizes {sizes}") from None
        got = [f"{dtype}[{','.join(map(str, shape))}]" for dtype, shape in shapes]
        if got != expected:
            raise Failure(f"at {sizes}, {shown} is {', '.join(got)}, not {', '.join(expected)}")
        for requirement in report["requires"]:
            if not eval(requirement["condition"], scope):
                raise Failure(f"requires {requirement['condition']}, but NumPy accepts {sizes}")


def infer_checks(options, case, path, scratch):
    checks = {"infer": functools.partial(check_infer, options, case, path, numpy_trials(case, path))}
    if options.verify:
        checks["opt"] = functools.partial(check_passes, options, case, path, Outcome(), case.header.split())
    return checks


def check_case(options, case):
    """Gives one line that says what failed, or an empty one."""
    problems = {}

    def attempt(stage, work):
        try:
            return work()
        except Exception as error:
            problems.setdefault(str(error) if isinstance(error, Failure) else repr(error), []).append(stage)

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(options.keep / case.name if options.keep else folder).resolve()
        scratch.mkdir(parents=True, exist_ok=True)
        for stale in scratch.glob("*.npz"):
            stale.unlink()
        path = case.file.resolve() if case.kind == "program" else scratch / "case.py"
        if case.kind != "program":
            path.write_text(case.source)
        prepare = infer_checks if case.kind == "infer" else run_checks
        checks = attempt("case", lambda: prepare(options, case, path, scratch))
        for stage, check in checks.items() if checks and not options.cpython_only else ():
            attempt(stage, check)
    return " | ".join(f"{'+'.join(stages)}: {problem}" for problem, stages in problems.items())


def start_worker():
    sys.path.insert(0, str(HERE / "reference"))
    sys.setrecursionlimit(200_000)
    sys.dont_write_bytecode = True
    warnings.simplefilter("ignore")


def run_generated(description, generate, count):
    """The main function of a script that makes a case from a seed."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add(
        "--sorus",
        type=Path,
        default=HERE.parent.parent / "build/bin/sorus",
        help="the command to test",
    )
    add("--seed", type=int, default=0, help="the seed of the first program; the others count up from it")
    add("--count", type=int, default=count, help="how many programs")
    add("--keep", type=Path, metavar="DIR", help="leave each program and its inputs in DIR/seed-SEED")
    parser.set_defaults(backend=None, verify=True, cpython_only=False, timeout=60)
    options = parser.parse_args()
    options.sorus = options.sorus.resolve()
    start_worker()
    failures = 0
    for seed in range(options.seed, options.seed + options.count):
        if problem := check_case(options, generate(seed)):
            failures += 1
            print(f"seed {seed}: {problem}", flush=True)
    print(f"{options.count - failures} of {options.count} programs pass")
    return int(failures > 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("paths", nargs="*", type=Path, default=[HERE], help="files or folders; this one by default")
    add("--sorus", type=Path, default=HERE.parent.parent / "build/bin/sorus", help="the command to test")
    add("--backend", action="append", choices=BACKENDS, help="the first three by default")
    add("-k", "--filter", type=re.compile, default="", help="a regular expression for the names to run")
    add("--verify", action="store_true", help="also verify the IR and its text after each pass")
    add("--cpython-only", action="store_true", help="check only that the cases themselves are sound")
    add("--keep", type=Path, metavar="DIR", help="leave each case's program and inputs in DIR/NAME")
    add("--timeout", type=float, default=60, help="seconds for each command")
    add("-j", "--jobs", type=int, default=2, help="processes at a time")
    options = parser.parse_args()
    options.sorus = options.sorus.resolve()
    for path in options.paths + ([] if options.cpython_only else [options.sorus]):
        if not path.exists():
            parser.error(f"{path} does not exist")
    cases = [case for path in options.paths for case in read_cases(path) if options.filter.search(case.name)]
    if not cases:
        parser.error("there is no such case")
    failures = 0
    with ProcessPoolExecutor(options.jobs, initializer=start_worker) as pool:
        for case, problem in zip(cases, pool.map(functools.partial(check_case, options), cases)):
            if problem:
                failures += 1
                print(f"{case.file.name}:{case.line}: {case.name}: {problem}", flush=True)
    print(f"{len(cases) - failures} of {len(cases)} cases pass")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())

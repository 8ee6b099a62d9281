#!/usr/bin/env python3
"""Holds the prelude's NumPy to NumPy itself, in values, dtypes, shapes, views and errors.

Each line of numpy/*.calls is an expression on the arrays of INPUTS, perhaps after some statements. Every
ufunc is also called on every dtype. Many calls make one program, which is tried in three ways:

    native         with symbolic sizes
    interpreter    with known sizes; it also tells arrays from scalars, and clears the inputs to find views
    infer          the sizes of the results must follow from those of the inputs

A line may end with a mark:

    # raises         NumPy raises, and so must Sorus
    # refused        NumPy does not raise, and Sorus must say `unsupported`
    # known sizes    it compiles only where sizes are known
    # data sizes     the data decide a size
    # layout only    the values may differ, so only numpy_layout_test.py tries it
"""

import argparse
import ast
import cmath
import collections
import json
import re
import subprocess
import sys
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent / "cases"))
from run_cases import Failure, dtype_name, flatten, type_name  # noqa: E402

BATCH = 40
HEADER = """import cmath, math
import numpy as np
def kinds(x):
    if isinstance(x, (tuple, list)):
        return isinstance(x, list), [kinds(item) for item in x]
    return isinstance(x, np.ndarray), isinstance(x, np.generic)
"""

Call = collections.namedtuple("Call", "text mark")


def make_inputs():
    rng, nan, inf = np.random.default_rng(1), np.nan, np.inf

    def real(*shape):
        return rng.standard_normal(shape)

    inputs = {
        "u": real(5), "v": real(5), "w": real(3), "long": real(37), "none": real(0), "point": np.array(2.5),
        "A": real(3, 4), "B": real(4, 5), "S": real(4, 4), "T": real(3, 4, 5), "E": real(0, 3),
        "F": real(3, 4).astype("f4"), "H": real(3, 4).astype("f2"),
        "Z": real(3, 4) + 1j * real(3, 4), "z": (real(5) + 1j * real(5)).astype("c8"),
        "N": np.array([[1, nan, 3, -2], [nan, nan, nan, nan], [inf, 0.5, -1, 4]]),
        "K": rng.integers(-5, 9, (3, 4)), "k": np.array([3, 0, 3, 1, 4]),
        "U": rng.integers(0, 256, (3, 4), "u1"),
        "M": real(3, 4) > 0, "rising": np.array([-1.5, -0.5, 0.0, 0.25, 2.0]),
        "Q": real(2, 4, 3, 3),
    }  # fmt: skip
    for code in ("f2", "f4", "f8"):
        info = np.finfo(code)
        edges = [0.0, -0.0, 0.5, -1, 1, 2.5, -3.5, 7, inf, -inf, nan, info.max, info.smallest_subnormal]
        inputs[code] = np.array(edges, code)
    for code in ("i1", "i4", "i8", "u1", "u8"):
        info = np.iinfo(code)
        inputs[code] = np.array(
            [0, 1, 2, 3, 6, 45, info.max, info.min, *([-1, -4] if info.min else [])], code
        )
    inputs["b1"] = np.array([False, True])
    for code in ("c8", "c16"):
        inputs[code] = np.array([0.5 + 2j, -1.25 + 0.5j, 0.5 - 0.75j, -2 - 1j, 0.25, 3j], code)
    return inputs


INPUTS = make_inputs()


def ufunc_calls(names):
    """Each ufunc on each dtype, with all pairs of its elements."""
    ufuncs = {getattr(np, name): name for name in names if isinstance(getattr(np, name, None), np.ufunc)}
    for ufunc, name in ufuncs.items():
        for x in (
            ("b1", "i1", "i4", "i8", "u1", "u8", "f2", "f4", "f8", "c8", "c16") if not ufunc.signature else ()
        ):
            # NumPy leaves these to the C compiler: 1 / 0 as an integer, and the greater of two zeros.
            x = f"{x}[1:]" if name in ("reciprocal", "fmax", "fmin", "maximum", "minimum") else x
            other = "i4" if name == "ldexp" else f"{x}[:5]" if "pow" in name and x[0] in "iu" else x
            yield Call(f"np.{name}({x})" if ufunc.nin == 1 else f"np.{name}({x}[:, None], {other})", "any")


def file_calls(stem="*"):
    for path in sorted((HERE / "numpy").glob(f"{stem}.calls")):
        for line in path.read_text().splitlines():
            if line and not line.startswith("#"):
                text, _, mark = line.partition("  # ")
                yield Call(text, mark)


def inputs_of(call):
    names = {node.id for node in ast.walk(ast.parse(call.text)) if isinstance(node, ast.Name)}
    return sorted(names & INPUTS.keys())


def program(calls, way):
    """The source, and the names of the entry's arguments."""
    source, uses = HEADER, []
    for number, call in enumerate(calls):
        *statements, result = call.text.split("; ")
        names = inputs_of(call)
        body = [*statements, f"result = {result}"]
        if way == "interpreter":
            body += [f"{name}[...] = 0" for name in names]
        body.append("return result, kinds(result)" if way == "interpreter" else "return result")
        source += f"def call{number}({', '.join(names)}): {'; '.join(body)}\n"
        uses.append(f"call{number}({', '.join(f'{name}.copy()' for name in names)})")
    names = sorted({name for call in calls for name in inputs_of(call)})
    known = way == "interpreter" or calls[0].mark in ("known sizes", "raises", "refused")
    parameters = [name if known else f"{name}: '{symbolic_type(INPUTS[name])}'" for name in names]
    return source + f"def main({', '.join(parameters)}): return [{', '.join(uses)}]\n", names


def symbolic_type(array):
    return f"{dtype_name(array.dtype)}[{','.join(f'S{size}' for size in array.shape)}]"


def numpy_results(calls, way):
    source, names = program(calls, way)
    scope = {}
    exec(source, scope)
    with np.errstate(all="ignore"):
        return [np.asarray(leaf) for leaf in flatten(scope["main"](*(INPUTS[name] for name in names)))]


def numpy_error(call):
    try:
        numpy_results([call], "native")
    except Exception as error:
        return error


def compare(got, expected):
    if type_name(got) != type_name(expected):
        raise Failure(f"gives {type_name(got)}, not {type_name(expected)}")
    close = got == expected
    if expected.dtype.kind in "fc":
        tolerance = float(np.finfo(expected.dtype).eps) * (4 if expected.dtype == "f2" else 64)
        scale = min(np.abs(expected[np.isfinite(expected)]).max(initial=0), 1)
        with np.errstate(all="ignore"):
            close = np.isclose(got, expected, rtol=tolerance, atol=tolerance * scale / 4, equal_nan=True)
    if not close.all():
        at = np.unravel_index(np.argmin(close), expected.shape)
        raise Failure(f"gives {got[at]} at {list(map(int, at))}, not {expected[at]}")


class Tester:
    def __init__(self, sorus, folder):
        self.sorus, self.folder = sorus, folder
        for name, array in INPUTS.items():
            np.save(folder / f"{name}.npy", array)

    def command(self, *words):
        return subprocess.run([self.sorus, *words], capture_output=True, text=True, timeout=300)

    def start(self, calls, way):
        source, names = program(calls, way)
        path = Path(tempfile.mkdtemp(dir=self.folder)) / "calls.py"
        path.write_text(source)
        if way == "infer":
            return self.command("infer", path, "--format", "json"), None
        output, arguments = path.with_suffix(".npz"), [self.folder / f"{name}.npy" for name in names]
        return self.command("run", path, "--backend", way, "--output", output, *arguments), output

    def check_values(self, calls, way):
        done, output = self.start(calls, way)
        if done.returncode != 0:
            raise Failure(done.stderr.partition("\n")[0].partition("error: ")[2] or f"exit {done.returncode}")
        expected = numpy_results(calls, way)
        if way == "infer":
            got = [inferred(output) for output in json.loads(done.stdout)["outputs"]]
        else:
            with np.load(output) as saved:
                got = [saved[f"arr_{n}"] for n in range(len(saved))]
        if len(got) != len(expected):
            raise Failure(f"gives {len(got)} values, not {len(expected)}")
        for ours, theirs in zip(got, expected):
            if way != "infer":
                compare(ours, theirs)
            elif ours != type_name(theirs):
                raise Failure(f"gives {ours}, not {type_name(theirs)}")

    def check_error(self, calls, way):
        (call,), (done, _) = calls, self.start(calls, way)
        error, first = numpy_error(call), done.stderr.partition("\n")[0]
        if (error is None) != (call.mark == "refused"):
            raise Failure(f"NumPy raises {error!r}")
        line = HEADER.count("\n") + 1
        found = re.search(rf"calls.py:{line}:\d+: error: (.*) \[([\w-]+)\]$", first)
        if done.returncode != 1 or not found or ("unsupported" in first) != (error is None):
            raise Failure(f"NumPy raises {error!r}, but: {first or 'it runs'}")
        if error and found[2].endswith("Error") and not isinstance(error, eval(found[2])):
            raise Failure(f"NumPy raises {error!r}, but: {first}")

    def problems(self, job):
        """Halves a batch that fails, down to the calls that are to blame."""
        check, calls, way = job
        try:
            check(calls, way)
        except Exception as problem:
            halves = (calls[: len(calls) // 2], calls[len(calls) // 2 :]) if len(calls) > 1 else ()
            found = [line for half in halves for line in self.problems((check, half, way))]
            return found or [f"{' | '.join(call.text for call in calls)}: {way}: {problem}"]
        return []

    def jobs(self, calls):
        groups = collections.defaultdict(list)
        for call in (call for call in calls if call.mark != "layout only"):
            if call.mark in ("raises", "refused") or (call.mark == "any" and numpy_error(call)):
                ways = ["interpreter", "native"] if call.mark == "raises" else ["interpreter"]
                yield from ((self.check_error, [call], way) for way in ways)
                continue
            groups["interpreter", False].append(call)
            groups["native", call.mark == "known sizes"].append(call)
            if call.mark not in ("known sizes", "data sizes"):
                groups["infer", False].append(call)
        for (way, _), group in groups.items():
            yield from ((self.check_values, group[i : i + BATCH], way) for i in range(0, len(group), BATCH))


def inferred(output):
    sizes = {f"S{size}": size for size in range(100)}
    scope = {"broadcast": lambda a, b: b if a == 1 else a, **sizes}
    shape = [dim if re.search(r"\b_", str(dim)) else eval(str(dim), scope) for dim in output["shape"]]
    return f"{output['dtype']}[{','.join(map(str, shape))}]"


def gaps(tester, names, calls):
    """Names that no test calls, or whose absence is misreported."""
    text = "\n".join(call.text for call in calls)
    text += "".join(path.read_text() for path in (HERE.parent.parent / "cases").glob("*.cases"))
    wanted = [rf"np\.{name}\b" for name in names] + [
        rf"cmath\.{name}\b" for name in dir(cmath) if name[0] != "_"
    ]
    wanted += [rf"\.{name}\b" for name in dir(np.ndarray) if name[0] != "_"]
    yield from (f"no call matches {pattern}" for pattern in wanted if not re.search(pattern, text))
    absent = [Call(f"np.{name}", "refused") for name in dir(np) if name[0] != "_" and name not in names]
    for call in absent:
        yield from tester.problems((tester.check_error, [call], "interpreter"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sorus", type=Path)
    parser.add_argument("-k", "--filter", type=re.compile, help="a regular expression for the calls to try")
    parser.add_argument("-j", "--jobs", type=int, default=2)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        tester = Tester(options.sorus, Path(folder))
        names = sorted(set(re.findall(r"^numpy\.(\w+)", tester.command("ops").stdout, re.M)) - {"bfloat16"})
        calls = [*file_calls(), *ufunc_calls(names)]
        problems = [] if options.filter else list(gaps(tester, names, calls))
        calls = [call for call in calls if not options.filter or options.filter.search(call.text)]
        problems += [line for lines in pool.map(tester.problems, tester.jobs(calls)) for line in lines]
    print(*problems, f"{len(calls)} calls, {len(problems)} problems", sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())

"""Times Sorus beside its peers, each in a fresh process, after checking that their results agree.

Compile time is the time to the first result less a warm run, after a trivial function has been compiled.
Run time is the median of the warm runs.
A ratio is the row's time over Sorus's, so Sorus is ahead where it is above 1.
"""

import argparse
import itertools
import pickle
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from peers import BENCH, PEERS, Measurement, inputs_of

SORUS = "sorus"
MOST_REPEATS = 1000
TIME_LIMIT = 600
COMPILE_PHASES = ("load", "analyse", "optimise", "compile")

# Takes a program, a number of warm runs and a scratch folder.
System = Callable[[Path, int, Path], Measurement]
Rows = dict[str, Measurement | str]


class CannotRun(Exception):
    """Says in one line why a system gave no result."""


def execute(*command: str | Path) -> str:
    """Returns the command's standard error."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=TIME_LIMIT)
    except subprocess.TimeoutExpired:
        raise CannotRun(f"still running after {TIME_LIMIT} s") from None
    if done.returncode != 0:
        error = re.search(r"error: (.*)", done.stderr)
        raise CannotRun(error[1][:160] if error else f"exit status {done.returncode}")
    return done.stderr


def phase_times(log: str) -> dict[str, float]:
    """Reads what `sorus run --time` prints, as seconds."""
    return {phase: float(ms) / 1000 for phase, ms in re.findall(r"^(\w[\w ]*?) +([\d.]+) ms$", log, re.M)}


def measure_peer(name: str, program: Path, repeats: int, scratch: Path) -> Measurement:
    output = scratch / "measurement.pickle"
    execute(sys.executable, BENCH / "peers.py", name, program, str(repeats), output)
    return Measurement(**pickle.loads(output.read_bytes()))


def measure_sorus(command: Path, flags: list[str], program: Path, repeats: int, scratch: Path) -> Measurement:
    files = (scratch / f"input{n}.npy" for n in itertools.count())

    def word(value: object) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key!r}: {word(item)}" for key, item in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(word, value)) + "]"
        if isinstance(value, tuple):
            return "(" + "".join(f"{word(item)}," for item in value) + ")"
        if isinstance(value, np.ndarray):
            np.save(file := next(files), value)
            return str(file)
        return repr(value)

    output, words = scratch / "output.npz", map(word, inputs_of(program))
    log = execute(
        command,
        "run",
        program,
        *flags,
        "--time",
        "--warm-up",
        f"--repeat={repeats}",
        f"--output={output}",
        "--",
        *words,
    )
    times = phase_times(log)
    first = sum(times[phase] for phase in (*COMPILE_PHASES, "run"))
    with np.load(output) as saved:
        results = [saved[f"arr_{n}"] for n in range(sum(name.startswith("arr_") for name in saved))]
    return Measurement(results, first - times["warm run"], times["warm run"])


def disagreement(got: Measurement, expected: Measurement) -> str | None:
    if len(got.results) != len(expected.results):
        return f"{len(got.results)} results against {len(expected.results)}"
    for n, (a, b) in enumerate(zip(got.results, expected.results)):
        if (a.dtype, a.shape) != (b.dtype, b.shape):
            return f"result {n} is {a.dtype}{list(a.shape)} against {b.dtype}{list(b.shape)}"
        close = a == b
        if b.dtype.kind in "fc":
            # Half of the digits, since rounding builds up over a whole program.
            tolerance = float(np.finfo(b.dtype).eps) ** 0.5
            largest = np.abs(b[np.isfinite(b)]).max(initial=0)
            close = np.isclose(a, b, rtol=0, atol=tolerance * largest, equal_nan=True)
        if not close.all():
            at = np.argmin(close)
            return f"result {n} has {a.flat[at]} against {b.flat[at]}"
    return None


def measure_all(systems: dict[str, System], program: Path, seconds: float) -> Rows:
    """Gives each system's times, or why it has none. The first that can run the program is the reference."""
    rows: Rows = {}
    reference: tuple[str, Measurement] | None = None
    for name, system in systems.items():
        with tempfile.TemporaryDirectory() as scratch:
            try:
                trial = system(program, 1, Path(scratch))
                reference = reference or (name, trial)
                if difference := disagreement(trial, reference[1]):
                    rows[name] = f"disagrees with {reference[0]}: {difference}"
                    continue
                repeats = min(max(3, int(seconds / max(trial.run_time, 1e-6))), MOST_REPEATS)
                rows[name] = system(program, repeats, Path(scratch))
            except CannotRun as reason:
                rows[name] = f"cannot run it: {reason}"
    return rows


def ratios(rows: Rows, name: str) -> tuple[float | None, float | None]:
    """For compile time and for run time."""
    row, ours = rows[name], rows[SORUS]
    if isinstance(row, str) or isinstance(ours, str) or name == SORUS:
        return None, None

    def ratio(a: float | None, b: float | None) -> float | None:
        return a / b if a and b and min(a, b) > 0 else None

    return ratio(row.compile_time, ours.compile_time), ratio(row.run_time, ours.run_time)


def cell(value: float | None, digits: int, scale: int = 1) -> str:
    return f"{'' if value is None else f'{value * scale:.{digits}f}':>12}"


def show(title: str, name: str, text: str) -> None:
    print(f"{title:<18}{name:<17}{text}".rstrip(), flush=True)


def show_program(title: str, rows: Rows) -> None:
    for name, row in rows.items():
        if isinstance(row, str):
            show(title, name, row)
        else:
            compiling, running = ratios(rows, name)
            cells = cell(row.compile_time, 1, 1000), cell(compiling, 2), cell(row.run_time, 3, 1000)
            show(title, name, "".join(cells) + cell(running, 2))
        title = ""
    timed = [name for name, row in rows.items() if not isinstance(row, str)]
    if SORUS in timed and not PEERS.keys() & timed:
        show("", "", "no peer confirms these results")


def show_means(tables: list[Rows]) -> None:
    title = "geometric mean"
    for name in tables[0]:
        compiling, running = ([r for r in column if r] for column in zip(*(ratios(t, name) for t in tables)))
        if running:
            means = [statistics.geometric_mean(column) if column else None for column in (compiling, running)]
            cells = "".join(cell(None, 0) + cell(mean, 2) for mean in means)
            show(title, name, f"{cells}  over {len(running)} of {len(tables)}")
            title = ""


def main() -> int:
    programs = {path.stem: path for path in sorted((BENCH / "programs").glob("*.py"))}
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="PROGRAM", help=f"all by default: {', '.join(programs)}")
    add("--peer", action="append", choices=PEERS, help="all by default")
    add("--sorus", type=Path, default=BENCH.parent / "build/bin/sorus", help="the command to time")
    add("--seconds", type=float, default=1.0, help="roughly how long the warm runs of each row take")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in programs]:
        parser.error(f"there is no program {unknown[0]}; there are {', '.join(programs)}")
    if not options.sorus.is_file():
        parser.error(f"{options.sorus} does not exist")

    peers = [name for name in PEERS if name in (options.peer or PEERS)]
    systems: dict[str, System] = {name: partial(measure_peer, name) for name in peers}
    systems[SORUS] = partial(measure_sorus, options.sorus.resolve(), [])
    systems[f"{SORUS}, 1 thread"] = partial(measure_sorus, options.sorus.resolve(), ["--threads=1"])

    show(
        "program", "system", "".join(f"{head:>12}" for head in ("compile ms", "/ sorus", "run ms", "/ sorus"))
    )
    tables = []
    for name in options.names or programs:
        tables.append(measure_all(systems, programs[name], options.seconds))
        show_program(name, tables[-1])
    show_means(tables)
    return any(
        isinstance(row, str) and row.startswith("disagrees") for rows in tables for row in rows.values()
    )


if __name__ == "__main__":
    sys.exit(main())

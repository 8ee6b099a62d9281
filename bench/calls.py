"""Times a warm call of a small function from Python, and `import sorus`, beside Python and NumPy alone."""

import statistics
import subprocess
import sys
import timeit
from typing import Any

import numpy as np
import sorus

SCALE = 2.0


def add(a: Any, b: Any) -> Any:
    return a + b


def line(x: Any, y: Any) -> Any:
    return SCALE * x + np.sin(y)


def touch(x: Any, i: Any) -> None:
    x[i] += 1.0


def microseconds(function: Any, a: Any, b: Any) -> float:
    function(a, b)
    times = timeit.repeat("f(a, b)", globals={"f": function, "a": a, "b": b}, number=20_000, repeat=15)
    return statistics.median(times) / 20_000 * 1e6


def import_milliseconds() -> list[float]:
    """NumPy's, and then ours."""
    script = (
        "from time import perf_counter as now; a = now(); import numpy; b = now(); import sorus;"
        "print(b - a, now() - b)"
    )
    runs = [subprocess.check_output([sys.executable, "-c", script]).split() for _ in range(15)]
    return [statistics.median(map(float, times)) * 1e3 for times in zip(*runs)]


def main() -> None:
    x = np.arange(8.0)
    print("| | Sorus | Python and NumPy | Ratio |\n|---|---|---|---|")
    for name, function, a, b in (
        ("`a + b`, ints", add, 3, 3),
        ("`a + b`, f64[8]", add, x, x),
        ("`SCALE * x + np.sin(y)`, f64[8]", line, x, x),
        ("`x[i] += 1.0`, 1 kB", touch, np.zeros(2**7), 5),
        ("`x[i] += 1.0`, 1 GB", touch, np.zeros(2**27), 5),
    ):
        ours, theirs = microseconds(sorus.jit(function), a, b), microseconds(function, a, b)
        print(f"| {name} | {ours:.2f} µs | {theirs:.2f} µs | {ours / theirs:.1f} |")
    theirs, ours = import_milliseconds()
    print(f"| Import, after NumPy's | {ours:.0f} ms | {theirs:.0f} ms | {ours / theirs:.1f} |")


if __name__ == "__main__":
    main()

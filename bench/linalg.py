"""Times products and factorisations beside NumPy, and prints our speed over NumPy's.

All of it takes about two minutes. For a part: bench/linalg.py product solve --dtypes f64 c128 --sizes 64 512
"""

import argparse
import functools
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import sorus

DTYPES = {"f32": np.float32, "f64": np.float64, "c64": np.complex64, "c128": np.complex128}
SIZES = (16, 32, 64, 100, 200, 512, 1000, 2048)
# NumPy factorises in double precision, whatever the dtype.
DOUBLES = ("f64", "c128")


class Case(NamedTuple):
    part: str
    name: str
    function: Callable[..., Any]
    shapes: Callable[[int], list[tuple[int, ...]]]
    dtypes: tuple[str, ...] = tuple(DTYPES)


def squares(count: int) -> Callable[[int], list[tuple[int, ...]]]:
    return lambda n: [(n, n)] * count


CASES = (
    Case("product", "`a @ b`", lambda a, b: a @ b, squares(2)),
    Case("transposed", "`a.T @ b`", lambda a, b: a.T @ b, squares(2), DOUBLES),
    Case("transposed", "`a @ b.T`", lambda a, b: a @ b.T, squares(2), DOUBLES),
    Case("symmetric", "`x.T @ x`", lambda x: x.T @ x, squares(1), ("f32", "f64", "c128")),
    Case("symmetric", "`x @ x.T`", lambda x: x @ x.T, squares(1), ("f32", "f64", "c128")),
    Case("symmetric", "`np.cov(x)`", lambda x: np.cov(x), squares(1), ("f64",)),
    Case("stack", "(8,8,1,n) @ (n,n)", lambda a, b: a @ b, lambda n: [(8, 8, 1, n), (n, n)], ("f64",)),
    Case("vector", "`m @ v`", lambda m, v: m @ v, lambda n: [(n, n), (n,)]),
    Case("vector", "`v @ m`", lambda v, m: v @ m, lambda n: [(n,), (n, n)]),
    Case("solve", "`solve`, one side", lambda a, b: np.linalg.solve(a, b), lambda n: [(n, n), (n,)], DOUBLES),
    Case("solve", "`solve`, n sides", lambda a, b: np.linalg.solve(a, b), squares(2), DOUBLES),
    Case("cholesky", "`cholesky`", lambda a: np.linalg.cholesky(a), squares(1), DOUBLES),
    Case("qr", "`qr`", lambda a: np.linalg.qr(a), squares(1), DOUBLES),
    Case("qr", "`qr`, n by n/8", lambda a: np.linalg.qr(a), lambda n: [(n, max(n // 8, 1))], ("f64",)),
)


@functools.cache
def operand(shape: tuple[int, ...], dtype: str, seed: int, is_definite: bool) -> Any:
    rng = np.random.default_rng(seed)
    x: Any = rng.random(shape) - 0.5
    if dtype.startswith("c"):
        x = x + 1j * (rng.random(shape) - 0.5)
    return (x + x.conj().T + len(x) * np.eye(len(x)) if is_definite else x).astype(DTYPES[dtype])


def seconds(function: Callable[..., Any], arguments: list[Any], budget: float) -> float:
    """The best of as many calls as fit the budget."""
    times: list[float] = []
    end = time.perf_counter() + budget
    while not times or time.perf_counter() < end:
        start = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def expect_close(ours: Any, theirs: Any) -> None:
    for x, y in zip(ours, theirs, strict=True) if isinstance(theirs, tuple) else [(ours, theirs)]:
        if not np.abs(x - y).max() <= np.finfo(y.dtype).eps ** 0.5 * np.abs(y).max():
            raise AssertionError("the result differs from NumPy's")


def measure(case: Case, dtype: str, sizes: list[int], rounds: int) -> list[tuple[float, float]]:
    """Our time and NumPy's for each size. Workers spin after a call, so the libraries take turns by rows."""
    compiled: Callable[..., Any] = sorus.jit(case.function)
    inputs = [
        [operand(shape, dtype, i, case.part == "cholesky") for i, shape in enumerate(case.shapes(n))]
        for n in sizes
    ]
    for arguments in inputs:
        if len(arguments[-1]) <= 512:
            expect_close(compiled(*arguments), case.function(*arguments))
    times = np.empty((rounds, len(sizes), 2))
    for row in times:
        for side, (function, pause) in enumerate(((compiled, 0.12), (case.function, 0.001))):
            time.sleep(pause)
            row[:, side] = [seconds(function, arguments, 0.008) for arguments in inputs]
    return [(ours, theirs) for ours, theirs in times.min(0)]


def main() -> None:
    parts = list(dict.fromkeys(case.part for case in CASES))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--dtypes", nargs="+", choices=DTYPES, default=list(DTYPES))
    parser.add_argument("--sizes", nargs="+", type=int, default=list(SIZES))
    parser.add_argument("--rounds", type=int, default=3, help="how many turns each library gets")
    parser.add_argument(
        "--times", action="store_true", help="also show our time and NumPy's, in microseconds"
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)}")
    print("| | n = | " + " | ".join(map(str, options.sizes)) + " |\n|---|---|" + "---|" * len(options.sizes))
    for case in CASES:
        for dtype in case.dtypes:
            if case.part in (options.parts or parts) and dtype in options.dtypes:
                cells = [
                    f"{theirs / ours:.2f}"
                    + (f" ({ours * 1e6:.1f}, {theirs * 1e6:.1f})" if options.times else "")
                    for ours, theirs in measure(case, dtype, options.sizes, options.rounds)
                ]
                print(f"| {case.name} | {dtype} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

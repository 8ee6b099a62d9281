"""Times gradients beside their functions, and a gradient's time and memory along a long scalar loop.

Each time is the median of the warm runs. Memory is the peak of the whole process.
"""

import argparse
import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
from command import SORUS, CannotRun, execute, peak_megabytes, phase_times
from peers import BENCH, load, stand_in

HEAD = "import math\nimport numpy as np\nfrom sorus import grad\n"
SCALAR_LOOP = """
def f(x, n):
    y = x
    for _ in range(n):
        y = math.sin(y) + 0.1 * x
    return y
def inputs(rng):
    return 0.5, 100_000
"""
# Each defines f, whose gradient is taken along its first argument, and inputs.
PROGRAMS = {
    "mlp": (BENCH / "programs/mlp_step.py").read_text()
    + "f, flat = loss, inputs\ndef inputs(rng):\n    *w, x, y = flat(rng)\n    return tuple(w), x, y\n",
    "pendulum": (BENCH / "programs/pendulum_grad.py").read_text() + "f = final_energy\n",
    "scalar loop": SCALAR_LOOP,
    "element writes": """
def f(v):
    w = v.copy()
    for i in range(1, len(w)):
        w[i] = np.tanh(w[i - 1]) * v[i] + w[i]
    return w.sum()
def inputs(rng):
    return [rng.random(100_000)]
""",
    "pair loop": """
def f(points):
    energy = 0.0
    for i in range(len(points)):
        for j in range(i):
            square = 0.01
            for k in range(points.shape[1]):
                square += (points[i, k] - points[j, k]) ** 2
            energy += 1.0 / math.sqrt(square)
    return energy
def inputs(rng):
    return [rng.standard_normal((600, 3))]
""",
    "stencil loop": """
def f(u, target):
    rows, columns = u.shape
    new = np.zeros_like(u)
    for i in range(1, rows - 1):
        for j in range(1, columns - 1):
            bend = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4.0 * u[i, j]
            new[i, j] = u[i, j] + 0.1 * bend / (1.0 + bend * bend)
    return np.sum((new - target) ** 2)
def inputs(rng):
    return rng.random((2, 500, 500))
""",
    "cut-off loop": """
def f(points):
    energy = 0.0
    for i in range(len(points)):
        for j in range(len(points)):
            gap = points[i] - points[j]
            if i != j and np.sum(gap * gap) < 4.0:
                energy += np.exp(-np.sum(gap * gap))
    return energy
def inputs(rng):
    return [rng.standard_normal((600, 3))]
""",
    "regression loop": """
def f(w, x, y):
    loss = 0.0
    for i in range(len(x)):
        z = 0.0
        for k in range(len(w)):
            z += w[k] * x[i, k]
        loss += math.log(1 + math.exp(-y[i] * z))
    return loss / len(x)
def inputs(rng):
    return [rng.standard_normal(s) for s in (30, (20_000, 30), 20_000)]
""",
    "time steps": """
def f(u, steps):
    for _ in range(steps):
        new = u.copy()
        for i in range(1, len(u) - 1):
            new[i] = u[i] + 0.1 * (u[i - 1] - 2 * u[i] + u[i + 1]) + 0.01 * u[i] * (1 - u[i])
        u = new
    return np.sum(u * u)
def inputs(rng):
    return rng.random(5000), 200
""",
    "recursion": """
def f(x, n):
    return x if n < 2 else math.sin(f(x * 1.01, n - 1)) * f(x + 0.1, n - 2)
def inputs(rng):
    return 0.5, 24
""",
    "spectral": """
def f(w, x):
    return np.sum(np.tanh(np.fft.irfft(np.fft.rfft(x) * w)) ** 2)
def inputs(rng):
    return rng.random(513) + 1j * rng.random(513), rng.standard_normal((256, 1024))
""",
    "convolution": """
from sorus import ops
def f(w, x):
    return np.sum(ops.max_pool(np.maximum(ops.conv(x, w, padding=1), 0), 2) ** 2)
def inputs(rng):
    return [rng.standard_normal(s, dtype=np.float32) for s in ((32, 16, 3, 3), (8, 16, 32, 32))]
""",
}


def write(program: Path, source: str, call: str) -> Path:
    program.write_text(
        f"{HEAD}{source.replace('def main', 'def step')}def main(*a):\n    return {call}(*a)\n"
    )
    return program


def warm_time(sorus: Path, program: Path) -> float:
    files = (program.with_name(f"input{n}.npy") for n in itertools.count())

    def spell(value: object) -> str:
        if isinstance(value, tuple):
            return f"({', '.join(map(spell, value))},)"
        if isinstance(value, np.ndarray):
            np.save(file := next(files), value)
            return str(file)
        return repr(value)

    words = map(spell, load(program).inputs(np.random.default_rng(0)))
    return phase_times(execute(sorus, "run", program, "--time", "--repeat=100", "--", *words))["warm run"]


def measure(sorus: Path, scratch: Path) -> None:
    program = scratch / "program.py"
    print(f"{'program':<18}{'function ms':>13}{'gradient ms':>13}{'ratio':>8}")
    for name, source in PROGRAMS.items():
        alone, both = (warm_time(sorus, write(program, source, call)) for call in ("f", "grad(f)"))
        print(f"{name:<18}{alone * 1000:>13.3f}{both * 1000:>13.3f}{both / alone:>8.1f}", flush=True)
    print(f"\n{'scalar loop trips':<18}{'gradient ms':>13}{'MB':>13}")
    write(program, SCALAR_LOOP, "grad(f)")
    for trips in (100_000, 1_000_000):
        command = sorus, "run", program, "--time", "--repeat=9", "0.5", str(trips)
        log, megabytes = execute(*command), peak_megabytes(*command)
        print(f"{trips:<18,}{phase_times(log)['warm run'] * 1000:>13.1f}{megabytes:>13.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sorus", type=Path, default=SORUS, help="the command to time")
    stand_in()
    sorus = parser.parse_args().sorus.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            measure(sorus, Path(scratch))
        except CannotRun as error:
            sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()

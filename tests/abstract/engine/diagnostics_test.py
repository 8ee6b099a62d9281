"""Provokes each diagnostic that a program can meet, and checks that every one in the source has a test."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

# The body of main(x: f32[2,3], n: int), then the diagnostic and a part of its message.
CASES = [
    ("return x + x.T", "broadcast-mismatch", "f32[2,3] with f32[3,2]"),
    ("x[0] = x[:, 0]", "broadcast-mismatch", "f32[2] to f32[3]"),
    ("return np.concatenate((x, x.T))", "concat-mismatch", "tensor 1 of type f32[3,2] with f32[2,3]"),
    ("import operator; operator.add(n)", "no-overload", "(int)"),
    ("return x @ x", "matmul-mismatch", "f32[2,3] and f32[2,3]"),
    ("return x.reshape(4)", "reshape-mismatch", "f32[2,3] to f32[4]"),
    ("return x.transpose(0)", "transpose-mismatch", "f32[2,3]"),
    ("return x.sum((1, 1))", "repeated-axis", "axis 1"),
    ("return x.sum(2)", "bad-axis", "rank 2"),
    ("return np.zeros(-2)", "negative-size", "-2"),
    ("return x[0, 0, 0]", "too-many-indices", "f32[2,3]"),
    ("return x[..., ...]", "two-ellipses", "one ellipsis"),
    ("return x[:1.5]", "bad-slice", "1.5"),
    ("return x & x", "wrong-dtype", "f32[2,3]"),
    ("np.broadcast_to(x, (2, 2, 3))[0] = 1", "read-only", "broadcast"),
    ("return n + None", "type-error", "int and None"),
    ("return n()", "type-error", "int is not callable"),
    ("return None.size", "no-attribute", "'size'"),
    ("return f'{n:s}'", "bad-format", "'s'"),
    ("return (lambda: 0)(n)", "too-many-arguments", "takes 0 positional arguments but was given 1"),
    ("return (lambda a: a)()", "missing-argument", "'a'"),
    ("return (lambda a: a)(b=n)", "unknown-keyword", "'b'"),
    ("return (lambda a: a)(n, a=n)", "repeated-argument", "'a'"),
    ("return (lambda a: a)(**n)", "not-keywords", "not int"),
    ("nonlocal gone", "syntax-error", "'gone'"),
    ("return np.concatinate(x)", "no-attribute", "did you mean 'concatenate'"),
    ("return np.busday_count(x)", "unsupported", "numpy.busday_count"),
    ("return x[x[0] > 0]", "mask-mismatch", "bool[3]"),
    ("return x[[0, 1], [0, 1, 2]]", "index-mismatch", "i64[3]"),
    ("return np.fft.fft(x, 0)", "fft-length", "not 0"),
    ("return np.linalg.solve(np.eye(3), x)", "solve-mismatch", "f64[2,3]"),
    ("return sorus.ops.complex_mul(x, x)", "complex-mul-mismatch", "f32[2,3]"),
    ("return sorus.ops.top_k(x, 4)", "top-k-count", "4 elements"),
    ("return sorus.ops.pad(x, ((0, 0), (-2, -2)))", "bad-padding", "axis 1"),
    ("return sorus.ops.conv(x[None], x[None, :1])", "channel-mismatch", "f32[1,1,3]"),
    ("return sorus.ops.max_pool(x[None], 5)", "no-output", "axis 2"),
    ("with x: pass", "unsupported", "'with'"),
    ("return sorus.grad(float)(n)", "not-differentiable", "int"),
    ("return sorus.grad(np.sin)(x)", "not-a-real-scalar", "f32[2,3]"),
    ("return sorus.grad(np.sum, 1)(x)", "bad-argnums", "argnums is 1"),
    ("return sorus.grad(np.sum, has_aux=True)(x)", "not-a-pair", "f32"),
    ("return sorus.jvp(np.sin, (x,), (x[0],))", "tangent-mismatch", "f32[3]"),
    ("return sorus.jvp(np.sin, (x,), (x, x))", "tree-mismatch", "nested"),
    ("return sorus.vmap(np.sin, None)(x)", "nothing-to-map", "vmap"),
    ("def f(a): return f((a, a))\n    return f(n)", "endless-specialisation", "f()"),
    ("def f(k): return (f(k - 1), k) if k else ()\n    return f(n)", "endless-specialisation", "f()"),
]

# Never shown to a user: the first is dropped, and the second becomes part of another message.
INTERNAL = {"depends-on-error", "bad-literal", "needs-capture"}


def failures(sorus, folder):
    program = folder / "case.py"
    for body, name, part in CASES:
        program.write_text(f"import numpy as np, sorus\ndef main(x, n):\n    {body}\n")
        command = [sorus, "infer", program, "--arg", "x=f32[2,3]", "--arg", "n=int"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        first = done.stderr.partition("\n")[0]
        if (
            done.returncode != 1
            or not re.match(rf".*case\.py:[34]:\d+: error: .*\[{name}\]$", first)
            or part not in first
        ):
            yield f"{body!r}: expected {name} with {part!r}, but got: {first}"


def untested(root):
    def text(*patterns):
        return "".join(path.read_text() for pattern in patterns for path in root.glob(pattern))

    folders = (
        "ir",
        "abstract",
        "ops",
        "composite",
        "optimizer",
        "frontend",
        "driver",
        "workbench",
        "embed",
        "tools",
    )
    source = text(*(f"{folder}/**/*.{suffix}" for folder in folders for suffix in ("cc", "h", "py")))
    names = set(re.findall(r'(?:Diag<[^;{]*>\s*\w*\{|core\.fail\()\s*"([a-z-]+)"', source))
    tests = text(*(f"tests/**/*.{suffix}" for suffix in ("cc", "py", "sir", "test")))
    return [
        f"no test mentions the diagnostic {name}" for name in sorted(names - INTERNAL) if name not in tests
    ]


with tempfile.TemporaryDirectory() as scratch:
    problems = [*failures(sys.argv[1], Path(scratch)), *untested(Path(__file__).parents[3])]
sys.exit("\n".join(problems) or None)

"""Runs ONNX's own node tests, and its light models, through `sorus run` and `sorus infer`.

A test passes, or is refused by name. Anything else is a fault: a wrong value or shape, another error, a
crash.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

DATA = Path(onnx.__file__).parent / "backend/test/data"

# Their expected outputs wrap around, where the specification saturates. ONNX Runtime saturates too.
MISTAKEN = re.compile(r"test_qlinearmatmul_\dD_int8")


def load(path, declared):
    kind = declared.type.WhichOneof("value")
    message, convert = {
        "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
        "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
        "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
    }[kind]
    return convert(message.FromString(path.read_bytes()))


def fits(value):
    return isinstance(value, np.ndarray) and value.dtype.kind in "biufc" and value.dtype.isbuiltin == 1


def leaves(value):
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item)]
    return [] if value is None else [value]


def spell(value, folder):
    if isinstance(value, list):
        return f"[{', '.join(spell(item, folder) for item in value)}]"
    if value is None:
        return "None"
    path = folder / f"{len(list(folder.iterdir()))}.npy"
    np.save(path, value if fits(value) else np.zeros(value.shape))
    return str(path)


def symbolic_types(model, inputs):
    """Each size of a float tensor with more than one axis becomes a symbol. Gives their values too."""
    flags, sizes = [], {"broadcast": lambda a, b: b if a == 1 else a}
    for i, (each, value) in enumerate(zip(onnx.load(model).graph.input, inputs, strict=False)):
        if fits(value) and value.dtype.kind == "f" and value.ndim > 1:
            own = {f"n{i}_{axis}": size for axis, size in enumerate(value.shape)}
            flags.append(f"--arg={each.name}=f{8 * value.itemsize}[{','.join(own)}]")
            sizes |= own
    return flags, sizes


def wrong_shape(sorus, model, expected, flags=(), sizes=None):
    command = [sorus, "infer", model, "--format", "json", *flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    if done.returncode:
        return f"infer: {done.returncode} {done.stderr}"
    report = json.loads(done.stdout)
    for output, value in zip(report["outputs"], expected, strict=True):
        if output.get("shape") is None or not isinstance(value, np.ndarray):
            continue
        by_data = re.compile(r"\b_" if flags else r"[^\d]")
        shape = [None if by_data.search(str(dim)) else eval(str(dim), sizes) for dim in output["shape"]]
        if len(shape) != value.ndim or any(
            a not in (None, b) for a, b in zip(shape, value.shape, strict=True)
        ):
            return f"infer gives {output['type']} for {value.shape}"
    unmet = [each["condition"] for each in report["requires"] if flags and not eval(each["condition"], sizes)]
    return f"infer requires {unmet}" if unmet else None


def judge(options, model, inputs, expected, tolerance=1e-3):
    flags, sizes = symbolic_types(model, inputs) if options.symbolic else ((), None)
    if fault := wrong_shape(options.sorus, model, expected, flags, sizes):
        return fault
    with tempfile.TemporaryDirectory() as scratch:
        words = [spell(value, Path(scratch)) for value in inputs]
        command = [
            options.sorus,
            "run",
            model,
            "--backend",
            options.backend,
            "--output",
            f"{scratch}/out.npz",
        ]
        done = subprocess.run([*command, *flags, *words], capture_output=True, text=True, timeout=600)
        if done.returncode:
            return (
                "refused"
                if done.returncode == 1 and "unsupported" in done.stderr
                else f"{done.returncode} {done.stderr}"
            )
        results = list(np.load(f"{scratch}/out.npz").values())
    if len(results) != len(leaves(expected)):
        return f"{len(results)} results"
    for result, value in zip(results, leaves(expected), strict=True):
        if (result.dtype, result.shape) != (value.dtype, value.shape):
            return f"{result.dtype}{result.shape} for {value.dtype}{value.shape}"
        exact = value.dtype.kind in "biu"
        # Where terms cancel, the error is that of the largest.
        noise = 0 if exact else 1e-7 * max(1, np.abs(value[np.isfinite(value)]).max(initial=0))
        if not (
            np.array_equal(result, value) if exact else np.allclose(result, value, tolerance, noise, True)
        ):
            return f"off by {np.abs(result.astype(float) - value).max()}"
    return "passed"


def node_test(options, folder):
    graph = onnx.load(folder / "model.onnx").graph
    data = folder / "test_data_set_0"
    inputs = [load(data / f"input_{i}.pb", each) for i, each in enumerate(graph.input)]
    expected = [load(data / f"output_{i}.pb", each) for i, each in enumerate(graph.output)]
    plain = all(each.type.HasField("tensor_type") for each in (*graph.input, *graph.output))
    kind = "npy" if plain and all(map(fits, inputs + expected)) else "other"
    if any(leaf.dtype.name == "bfloat16" for leaf in leaves(inputs + expected)):
        return kind, wrong_shape(options.sorus, folder / "model.onnx", expected) or "only inferred"
    verdict = judge(options, folder / "model.onnx", inputs, expected)
    return kind, "mistaken" if MISTAKEN.match(folder.name) and verdict.startswith("off by") else verdict


def light_test(options, path):
    graph = onnx.load(path).graph
    (image,) = (
        each for each in graph.input if each.name not in {tensor.name for tensor in graph.initializer}
    )
    shape = [dim.dim_value for dim in image.type.tensor_type.shape.dim]
    ramp = (np.arange(np.prod(shape)).reshape(shape) / np.prod(shape)).astype(np.float32)
    expected = load(path.with_name(f"{path.stem}_output_0.pb"), graph.output[0])
    return "light", judge(options, path, [ramp], [expected], 2e-3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sorus")
    parser.add_argument("--backend", default="native")
    parser.add_argument("-k", default="", help="only the tests whose names match this")
    parser.add_argument("--at-least", type=int, default=0, help="how many that fit in .npy files must pass")
    parser.add_argument("--symbolic", action="store_true", help="compile for any sizes")
    parser.add_argument("--list-refused", action="store_true")
    options = parser.parse_args()
    tests = [(node_test, path) for path in sorted(DATA.glob("node/*"))]
    tests += [(light_test, path) for path in sorted(DATA.glob("light/*.onnx"))]
    tests = [(run, path) for run, path in tests if re.search(options.k, path.name)]
    with ThreadPoolExecutor(2) as pool:
        outcomes = list(pool.map(lambda test: test[0](options, test[1]), tests))
    counts = Counter()
    for (_, path), (kind, verdict) in zip(tests, outcomes, strict=True):
        is_fault = verdict not in ("passed", "refused", "only inferred", "mistaken") or (kind, verdict) == (
            "light",
            "refused",
        )
        counts[kind, "FAULT" if is_fault else verdict] += 1
        if is_fault or (options.list_refused and (kind, verdict) == ("npy", "refused")):
            print(path.name, verdict.strip().replace(str(path), ""))
    print(*(f"{kind}: {count} {verdict}" for (kind, verdict), count in sorted(counts.items())), sep="\n")
    return any(verdict == "FAULT" for _, verdict in counts) or counts["npy", "passed"] < options.at_least


if __name__ == "__main__":
    sys.exit(main())

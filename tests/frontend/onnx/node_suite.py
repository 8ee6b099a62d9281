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
from onnx import helper, numpy_helper
from onnx.backend.test.loader import load_model_tests

LIGHT = Path(onnx.__file__).parent / "backend/test/data/light"

# ONNX Runtime gives our values for these, and not the expected ones.
DISPUTED = re.compile(
    # The test counts what a last window covers beyond the padding.
    r"test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"
    # These graphs spell out log(1 + tiny), which is 0, but expect what LogSoftmax itself gives.
    r"|test_logsoftmax_small_log_probability_float(32|64)_axis_(0|1|-1)_expanded(_ver18)?"
    # These hold only if values of type float16 go from node to node unrounded. ONNX Runtime gives our values
    # when it runs one node at a time, and the expected ones when it runs the graph in float32.
    r"|test_logsoftmax_small_log_probability_float16_axis_(0|1|-1)_expanded(_ver18)?"
    r"|test_attention_4d_causal_fp16_expanded"
)


def as_value(given):
    if isinstance(given, list):
        return [as_value(item) for item in given]
    if isinstance(given, onnx.TensorProto):
        return numpy_helper.to_array(given)
    return None if given is None else np.asarray(given)


def is_bfloat16(value):
    return isinstance(value, np.ndarray) and value.dtype.name == "bfloat16"


def with_float_ports(model):
    """No .npy file holds bfloat16, so such inputs and outputs become float32, which holds their values."""
    graph, wide, narrow = model.graph, onnx.TensorProto.FLOAT, onnx.TensorProto.BFLOAT16
    for ports in (graph.input, graph.output):
        for port in ports:
            if port.type.tensor_type.elem_type != narrow:
                continue
            inner, outer = port.name, f"{port.name}_as_float"
            port.name, port.type.tensor_type.elem_type = outer, wide
            if ports is graph.input:
                graph.node.insert(0, helper.make_node("Cast", [outer], [inner], to=narrow))
            else:
                graph.node.append(helper.make_node("Cast", [inner], [outer], to=wide))
    return model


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


def judge(options, model, inputs, expected, tolerance, allows_noise=True):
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
        noise = (
            0
            if exact or not allows_noise
            else 1e-7 * max(1, np.abs(value[np.isfinite(value)]).max(initial=0))
        )
        if not (
            np.array_equal(result, value) if exact else np.allclose(result, value, tolerance, noise, True)
        ):
            return f"off by {np.abs(result.astype(float) - value).max()}"
    return "passed"


def node_test(options, case):
    inputs, expected = (as_value(list(values)) for values in case.data_sets[0])
    # As in ONNX's own runner, bfloat16 may be two steps off.
    tolerance = max(case.rtol, 2**-6 * any(map(is_bfloat16, expected)))
    inputs, expected = (
        [value.astype(np.float32) if is_bfloat16(value) else value for value in values]
        for values in (inputs, expected)
    )
    graph = case.model.graph
    plain = all(each.type.HasField("tensor_type") for each in (*graph.input, *graph.output))
    kind = "npy" if plain and all(map(fits, inputs + expected)) else "other"
    with tempfile.TemporaryDirectory() as scratch:
        onnx.save(with_float_ports(case.model), path := Path(scratch) / "model.onnx")
        verdict = judge(options, path, inputs, expected, tolerance, case.atol > 0)
    return kind, "disputed" if DISPUTED.fullmatch(case.name) and verdict.startswith("off by") else verdict


def light_test(options, path):
    graph = onnx.load(path).graph
    (image,) = (
        each for each in graph.input if each.name not in {tensor.name for tensor in graph.initializer}
    )
    shape = [dim.dim_value for dim in image.type.tensor_type.shape.dim]
    ramp = (np.arange(np.prod(shape)).reshape(shape) / np.prod(shape)).astype(np.float32)
    expected = as_value(onnx.load_tensor(path.with_name(f"{path.stem}_output_0.pb")))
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
    with np.errstate(all="ignore"):
        tests = [(node_test, case) for case in load_model_tests(kind="node")]
    tests += [(light_test, path) for path in sorted(LIGHT.glob("*.onnx"))]
    tests = [(run, test) for run, test in tests if re.search(options.k, test.name)]
    with ThreadPoolExecutor(2) as pool:
        outcomes = list(pool.map(lambda test: test[0](options, test[1]), tests))
    counts = Counter()
    for (_, test), (kind, verdict) in zip(tests, outcomes, strict=True):
        is_fault = verdict not in ("passed", "disputed") and (verdict != "refused" or kind == "light")
        counts[kind, "FAULT" if is_fault else verdict] += 1
        if is_fault or (options.list_refused and (kind, verdict) == ("npy", "refused")):
            print(test.name, verdict.strip())
    print(*(f"{kind}: {count} {verdict}" for (kind, verdict), count in sorted(counts.items())), sep="\n")
    return any(verdict == "FAULT" for _, verdict in counts) or counts["npy", "passed"] < options.at_least


if __name__ == "__main__":
    sys.exit(main())

"""Compares `sorus infer` with three other analysers of ONNX shapes, and checks it against real runs.

Each time covers reading the file and analysing it, and is a median in a warm process. A size is resolved if
it is a number, or an expression of the inputs' symbols. ONNX Runtime gives the real shapes and the expected
results.
"""

import argparse
import json
import keyword
import logging
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx_ir
import onnx_shape_inference
import onnxruntime
from decoders import export_decoders
from huggingface_hub import hf_hub_download
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

type_of = onnx.helper.tensor_dtype_to_np_dtype
Shapes = dict[str, list[int | str | None]]
Sizes = dict[str, int]
FUNCTIONS = {"min": min, "max": max, "broadcast": lambda a, b: b if a == 1 else a}
PEER_FUNCTIONS = {"Min", "Max", "floor", "ceiling", "Mod"}


def models(folder: Path) -> Iterator[tuple[str, Path, list[Sizes]]]:
    """Each has a few sets of sizes to run it at."""
    minilm = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    yield (
        "all-MiniLM-L6-v2",
        Path(minilm),
        [{"batch_size": b, "sequence_length": n} for b, n in ((1, 1), (3, 37))],
    )
    for name, path in export_decoders(folder):
        yield (
            name,
            path,
            [{"B": b, "T": t, "P": p, "S": p + t} for b, t, p in ((2, 3, 5), (1, 1, 9), (3, 4, 0))],
        )
    piper = hf_hub_download("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")
    yield "piper", Path(piper), [{"batch_size": 1, "phonemes": n} for n in (3, 23)]
    for name in ("resnet50", "densenet121", "inception_v2", "shufflenet"):
        yield name, Path(onnx.__file__).parent / f"backend/test/data/light/light_{name}.onnx", [{}]


def shapes_in(model: Any) -> Shapes:
    return {
        value.name: [
            dim.dim_value if dim.HasField("dim_value") else dim.dim_param or None for dim in shape.dim
        ]
        for value in (*model.graph.value_info, *model.graph.output)
        if value.type.tensor_type.HasField("shape") and (shape := value.type.tensor_type.shape) is not None
    }


PEERS: dict[str, tuple[Callable[[Path], Any], Callable[[Any], Any]]] = {
    "onnx": (lambda path: onnx.shape_inference.infer_shapes(load(path), data_prop=True), lambda model: model),
    "ORT script": (
        lambda path: SymbolicShapeInference.infer_shapes(load(path), auto_merge=True),
        lambda model: model,
    ),
    "onnx-shape-inference": (
        lambda path: onnx_shape_inference.infer_symbolic_shapes(onnx_ir.load(path)),
        onnx_ir.to_proto,
    ),
}


def load(path: Path) -> Any:
    return onnx.load(path, load_external_data=False)


def inputs_for(model: Any, sizes: Sizes) -> dict[str, np.ndarray]:
    random, weights = np.random.default_rng(0), {tensor.name for tensor in model.graph.initializer}
    inputs = {}
    for value in (each for each in model.graph.input if each.name not in weights):
        tensor = value.type.tensor_type
        shape = [sizes[dim.dim_param] if dim.dim_param else dim.dim_value for dim in tensor.shape.dim]
        dtype = type_of(tensor.elem_type)
        array = (
            random.random(shape)
            if dtype.kind == "f"
            else random.integers(1, 50 if "type" not in value.name else 2, shape)
        )
        array = np.minimum(array, 1) if "mask" in value.name else array
        inputs[value.name] = (np.full(shape, sizes["phonemes"]) if "lengths" in value.name else array).astype(
            dtype
        )
    return inputs


def real_run(path: Path, inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The value of every node's outputs."""
    model = onnx.load(path)
    names = [name for node in model.graph.node for name in node.output if name]
    del model.graph.output[:], model.graph.value_info[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.log_severity_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL,
        3,
    )
    values = onnxruntime.InferenceSession(model.SerializeToString(), options).run(names, inputs)
    return {name: value for name, value in zip(names, values, strict=True) if isinstance(value, np.ndarray)}


def check_shapes(report: Any, real: dict[str, np.ndarray], sizes: Sizes) -> None:
    values = [value for value in report["values"] if value["name"] in real and value.get("shape") is not None]
    known: dict[str, Any] = {**FUNCTIONS, **sizes}
    for value in values:
        pairs = zip(value["shape"], real[value["name"]].shape, strict=True)
        known = {dim: size for dim, size in pairs if str(dim).isidentifier()} | known
    for value in values:
        shape, array = tuple(eval(str(dim), known) for dim in value["shape"]), real[value["name"]]
        if shape != array.shape:
            sys.exit(f"{value['name']} is {array.shape} at {sizes}, but was inferred as {value['type']}")
    for requirement in report["requires"]:
        if not eval(requirement["condition"], known):
            sys.exit(f"a run at {sizes} succeeds without {requirement['condition']}")


def difference(
    sorus: str, path: Path, report: Any, inputs: dict[str, np.ndarray], real: dict[str, np.ndarray]
) -> float:
    """Of the outputs for symbolic sizes, as a share of their largest element. NaN if it is refused."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sorus, "run", str(path), "--output", f"{folder}/out.npz"]
        for i, each in enumerate(report["inputs"]):
            np.save(f"{folder}/{i}.npy", inputs[each["name"]])
            command += ["--arg", f"{each['name']}={each['type']}", f"{folder}/{i}.npy"]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            return np.nan if "unsupported: random" in done.stderr else sys.exit(done.stderr)
        pairs = zip(
            np.load(f"{folder}/out.npz").values(),
            (real[each["name"]] for each in report["outputs"]),
            strict=True,
        )
        return max(float(np.abs(ours - theirs).max() / np.abs(theirs).max()) for ours, theirs in pairs)


def resolved(shapes: Shapes, real: dict[str, np.ndarray], sizes: Sizes) -> str:
    def is_resolved(dim: int | str | None) -> bool:
        words = {word for word in re.findall(r"[^\W\d]\w*", str(dim)) if not keyword.iskeyword(word)}
        return dim is not None and words <= {*sizes, *FUNCTIONS, *PEER_FUNCTIONS}

    count = sum(is_resolved(dim) for name in real for dim in shapes.get(name, ()))
    return f"{100 * count / sum(value.ndim for value in real.values()):.1f}%"


def timed(analyse: Callable[[Path], Any], path: Path) -> tuple[float, Any]:
    times: list[float] = []
    while len(times) < 3 or (sum(times) < 1 and len(times) < 21):
        start = time.perf_counter()
        result = analyse(path)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times), result


def compare(sorus: str, name: str, path: Path, all_sizes: list[Sizes]) -> list[str]:
    command = [sorus, "infer", str(path), "--format", "json", "--time", "--repeat", "21"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    report, ours, model = json.loads(done.stdout), float(done.stderr.split("warm")[1].split()[0]), load(path)
    differences = []
    for sizes in all_sizes:
        inputs = inputs_for(model, sizes)
        real = real_run(path, inputs)
        check_shapes(report, real, sizes)
        differences.append(difference(sorus, path, report, inputs, real))
    shapes = {value["name"]: value.get("shape") or [] for value in report["values"]}
    row = [
        name,
        str(len(model.graph.node)),
        f"{max(differences):.0e}",
        f"{resolved(shapes, real, sizes)}, {ours:.2f} ms",
    ]
    for analyse, to_proto in PEERS.values():
        try:
            theirs, result = timed(analyse, path)
            row.append(f"{resolved(shapes_in(to_proto(result)), real, sizes)}, {theirs / ours:.1f}x")
        except Exception:
            row.append("fails")
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sorus", default="build/bin/sorus")
    parser.add_argument("-k", default="", help="only the models whose names match this")
    options = parser.parse_args()
    logging.disable()
    print("| Model | Nodes | Error | Sorus |", " | ".join(PEERS), "|\n" + "|---" * (4 + len(PEERS)) + "|")
    for name, path, sizes in models(Path(options.sorus).parents[1] / "models"):
        if re.search(options.k, name):
            print("|", " | ".join(compare(options.sorus, name, path, sizes)), "|", flush=True)


if __name__ == "__main__":
    main()

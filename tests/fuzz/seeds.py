"""Writes the inputs that a fuzzer starts from: seeds.py TARGET FOLDER"""

import io
import re
import sys
from pathlib import Path

import numpy as np
from onnx.backend.test.loader import load_model_tests

ROOT = Path(__file__).resolve().parents[2]
MAX_BYTES = 2048


def parts(pattern, separator):
    return [part for path in ROOT.glob(pattern) for part in re.split(separator, path.read_text())]


def python():
    calls = parts("tests/frontend/python/numpy/*.calls", "\n")
    programs = parts("tests/cases/*.cases", "(?m)^# (?:run|refuse|infer) .*\n")
    programs += [f"def main(x, a):\n    return {call}\n" for call in calls[::4]]
    return ["import math, sorus\nimport numpy as np\n" + program for program in programs]


def ir():
    return [re.sub("(?m)^ *#.*\n", "", part) for part in parts("tests/**/*.sir", "# -----")]


def types():
    return {found for text in ir() for found in re.findall(r"-> (.*) \{", text)} | {
        "({'k': [f32[2*N + 1, min(M, 3) // 2]]}, None, c64(1+2j), 'text', i8[broadcast(A, B) % 4])"
    }


def npy():
    for version, dtype in ((1, "<f4"), (2, ">c16"), (3, "?"), (1, "O"), (2, "i2,f8")):
        for shape in ((), (2, 3), (0, 2)):
            np.lib.format.write_array(file := io.BytesIO(), np.ones(shape, dtype, "F"), (version, 0))
            yield file.getvalue()


def variables():
    return [path.read_bytes() for path in ROOT.glob("tests/**/variables.index")]


def onnx_models():
    return [case.model.SerializeToString() for case in load_model_tests(kind="node")]


def tensorflow():
    """One graph for each operator and number of operands."""
    tensor = "tensor {{ dtype: DT_INT32 tensor_shape {{ {} }} int_val: 1 }}".format
    shape = "shape { dim { size: -1 } dim { size: 4 } dim { size: 4 } dim { size: 2 } }"

    def node(name, op, inputs="", **attributes):
        fields = [f'input: "{each}"' for each in inputs]
        fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items()]
        return f'node {{ name: "{name}" op: "{op}" {" ".join(fields)} }}\n'

    start = node("x", "Placeholder", dtype="type: DT_FLOAT", shape=shape)
    start += node("v", "Const", value=tensor("dim { size: 4 }")) + node("s", "Const", value=tensor(""))
    window = "list { i: 1 i: 2 i: 2 i: 1 }"
    more = {"strides": window, "ksize": window, "padding": 's: "SAME"', "axis": "i: 1", "N": "i: 2"}
    for op in re.findall(r"`(\w+)`", (ROOT / "docs/models.md").read_text().split("### TensorFlow")[-1]):
        for inputs in ("x", "xx", "xv", "xs", "xvs", "xvvv"):
            yield start + node("y", op, inputs, **more if inputs in ("x", "xx") else {})


if __name__ == "__main__":
    makers = {"type": types, "onnx": onnx_models} | {
        f.__name__: f for f in (python, ir, npy, variables, tensorflow)
    }
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(makers[sys.argv[1]]()):
        if len(seed) <= MAX_BYTES:
            (folder / f"seed-{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)

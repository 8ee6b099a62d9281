"""Reports, models and the IR from Python, and the examples of the manual."""

import doctest
import linecache
import pickle
import shutil
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx
import sorus

ROOT = Path(__file__).parents[2]
WEIGHTS = np.ones((3, 5), np.float32)
MODEL = onnx.parser.parse_model(
    """<ir_version: 10, opset_import: ["": 21]> g (float[N,2] a, float[M,2] b) => (y, n) {
    y = Concat<axis=0>(a, b) n = Size(y) }"""
).SerializeToString()


class Programs(unittest.TestCase):
    def test_report_of_a_function(self):
        def layer(x, n: int, scale=2):
            hidden = x @ WEIGHTS
            return hidden[:, :n] * scale, hidden

        report = sorus.infer(layer, x="f32[B,K]")
        self.assertEqual([each.name for each in report.inputs], ["x", "n"])
        self.assertEqual((report.outputs[1].dtype, report.outputs[1].shape), ("f32", ["B", 5]))
        self.assertEqual([each.condition for each in report.requires], ["K == 3"])
        self.assertEqual({each.file for each in report.values}, {__file__})
        self.assertEqual(sorus.infer(sorus.grad(lambda x: x.sum()), x=WEIGHTS).outputs[0].type, "f32[3,5]")
        with self.assertRaisesRegex(sorus.CompileError, "cannot multiply"):
            sorus.infer(layer, x="f32[B,4]")

    def test_report_of_a_model(self):
        self.assertEqual(sorus.infer(MODEL, b="f32[3,2]").outputs[0].shape, ["N + 3", 2])

    def test_a_model_is_compiled_twice(self):
        model = pickle.loads(pickle.dumps(sorus.load(MODEL)))
        for n, m in ((1, 2), (3, 2), (0, 5), (4, 4)):
            a, b = np.ones((n, 2), np.float32), np.zeros((2, m), np.float32).T
            np.testing.assert_equal(model(a, b=b), [np.vstack((a, b)), 2 * (n + m)])
        self.assertEqual((model.compilations, model.inputs, model.outputs), (2, ["a", "b"], ["y", "n"]))
        with self.assertRaisesRegex(sorus.CompileError, "must be f32"):
            model(a.astype(float), b)

    def test_a_saved_model(self):
        model = sorus.load(ROOT / "tests/frontend/tensorflow/saved_model", entry="branch")
        np.testing.assert_allclose(model(x=2)[0].ravel(), 2 * np.cos(np.arange(16)), 1e-6)

    def test_a_model_keeps_its_weights(self):
        weights = np.arange(1 << 14, dtype=np.float32)
        for external in (False, True):
            folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
            source = onnx.parser.parse_model(
                '<ir_version: 10, opset_import: ["": 21]> g (float[N,1] x) => (y, w) { y = Mul(x, w) }'
            )
            source.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
            onnx.save(source, folder / "m.onnx", save_as_external_data=external)
            for rows, model in enumerate(self.while_spoiling(sorus.load(folder / "m.onnx"), folder), 1):
                x = np.ones((rows, 1), np.float32)
                results = model(x)
                np.testing.assert_equal(results, [x * weights, weights])
                results[1][:] = 0

    def test_a_saved_model_keeps_its_variables(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory())) / "saved"
        shutil.copytree(ROOT / "tests/frontend/tensorflow/saved_model", folder)
        row = np.tanh(np.sin(np.arange(4)) @ np.cos(np.arange(16)).reshape(4, 4))
        for count, model in enumerate(self.while_spoiling(sorus.load(folder), folder), 1):
            np.testing.assert_allclose(model([0] * count)[1], count * row, 1e-5)

    @staticmethod
    def while_spoiling(model, folder):
        """Gives the model once its files are overwritten, once they are cut off, and a copy without them."""
        files = [path for path in folder.rglob("*") if path.is_file()]
        for path in files:
            with open(path, "r+b") as file:
                file.write(bytes(path.stat().st_size))
        yield model
        for path in files:
            path.write_bytes(b"")
        yield model
        shutil.rmtree(folder)
        yield pickle.loads(pickle.dumps(model))

    def test_passes(self):
        module = sorus.ir.trace(lambda x: (x.T.T, x)[0] + 1, x="f64[N,M]")
        self.assertIn("transpose", str(module))
        self.assertEqual([node.op for node in sorus.ir.parse(str(module)).optimize().graphs[0].body], ["add"])
        with self.assertRaisesRegex(sorus.CompileError, "did you mean 'dce'"):
            module.optimize("dcx")

    def test_the_manual(self):
        # doctest gives the text of its examples through linecache.
        self.addCleanup(linecache.clearcache)
        outcome = doctest.testfile(
            str(ROOT / "docs/python.md"), module_relative=False, optionflags=doctest.ELLIPSIS
        )
        self.assertEqual((outcome.failed, outcome.attempted > 10), (0, True))

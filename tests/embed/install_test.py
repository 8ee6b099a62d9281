"""Installs the build in SORUS_BUILD, and then builds and runs the examples outside the checkout."""

import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["SORUS_BUILD"])
RANDOM = np.random.default_rng(0)


def setUpModule():
    global HOME, SORUS
    HOME = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    SORUS = HOME / "prefix/bin/sorus"
    run("cmake", "--install", BUILD, "--prefix", "prefix")
    shutil.copytree(ROOT / "tests/embed/installed", HOME / "outside")
    shutil.copytree(ROOT / "examples", HOME / "outside/examples")
    run("cmake", "-GNinja", "-Soutside", "-Bbuilt", f"-DCMAKE_PREFIX_PATH={HOME}/prefix")
    run("cmake", "--build", "built")


def run(*words, status=0, **options):
    done = subprocess.run(words, cwd=HOME, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


def write(name, text):
    (HOME / name).write_text(text)
    return name


class Hosts(unittest.TestCase):
    def test_analysis_host(self):
        types = [f"{name}=f32[B,{size}]" for name, size in zip("abcd", (2, 3, 2, 3))]
        output = run("built/analysis_host", "outside/examples/zip_concat.py", *types)
        self.assertIn("parts: (f32[B,2], f32[B,3])\noutput 0 at B = 8: 8 5\n", output)
        self.assertIn("cannot read gone.py", run("built/analysis_host", "gone.py", status=1))

    def test_c_host(self):
        self.assertEqual(
            run("built/c_host"), "both is f32[2 * N], and so has 6 elements\n1 2 3 10 20 30 sum to 66\n"
        )

    def test_matchers(self):
        self.assertIn("PASSED  ] 1 test", run("built/matchers_test"))

    def test_both_libraries_in_one_process(self):
        script = """import _ctypes, ctypes
for name in ("analysis", "compiler", "analysis"):
    library = ctypes.CDLL(f"prefix/lib/libsorus_{name}.so")
    library.sorus_create.restype = ctypes.c_void_p
    print(library.sorus_load(ctypes.c_void_p(library.sorus_create()), b"one.pbtxt", None))
    _ctypes.dlclose(library._handle)
"""
        write(
            "one.pbtxt", 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }'
        )
        self.assertEqual(run(sys.executable, "-c", script).split(), ["0"] * 3)

    def test_the_libraries_keep_their_dependencies_to_themselves(self):
        for name in ("analysis", "compiler"):
            symbols = run("nm", "-D", "--defined-only", f"prefix/lib/libsorus_{name}.so").splitlines()
            self.assertEqual([each for each in symbols if "sorus" not in each], [])
        self.assertNotRegex(run("nm", "prefix/lib/libsorus_analysis.so"), "fftw|bli_|X86")


class Plugin(unittest.TestCase):
    FLAG = "--plugin=built/libchannel_mul.so"

    def setUp(self):
        self.a, self.b = (RANDOM.normal(size=(2, c, 4, 5, 2)).astype(np.float32) for c in (3, 1))
        np.save(HOME / "a.npy", self.a)
        np.save(HOME / "b.npy", self.b)
        self.za, self.zb = self.a.view(np.complex64), self.b.view(np.complex64)

    def gives(self, file, *expected):
        symbolic = ["--arg=a=f32[N,C,H,W,2]", "--arg=b=f32[N,K,H,W,2]"]
        for flags in ([], ["--backend=interpreter"], symbolic):
            run(SORUS, "run", file, "a.npy", "b.npy", self.FLAG, "--output=out.npz", *flags)
            for result, value in zip(np.load(HOME / "out.npz").values(), expected, strict=True):
                np.testing.assert_allclose(result, value.copy().view(np.float32), 1e-5, 1e-5, strict=True)

    def program(self, body):
        return write(
            "p.py", f"import sorus\nfrom sorus.ops import channel_mul\ndef main(a, b): return {body}"
        )

    def test_values_and_views(self):
        file = self.program("channel_mul(a, b), channel_mul(a[:, :, ::-1, ::2], a[:, :, :, ::2])")
        self.gives(file, self.za * self.zb, self.za[:, :, ::-1, ::2] * self.za[:, :, :, ::2])

    def test_derivatives(self):
        y = self.za * self.zb
        file = self.program("sorus.grad(lambda a, b: (channel_mul(a, b) ** 2).sum(), (0, 1))(a, b)")
        self.gives(file, 2 * y * self.zb.conj(), (2 * y * self.za.conj()).sum(1, keepdims=True))
        self.gives(self.program("sorus.jvp(channel_mul, (a, b), (a, b))"), y, 2 * y)

    def test_inference_and_rule(self):
        file, types = self.program("channel_mul(-a, -b)"), ["--arg=a=f32[N,3,H,W,2]", self.FLAG]
        self.assertIn("K == 3 or K == 1", run(SORUS, "infer", file, *types, "--arg=b=f32[N,K,H,W,2]"))
        self.assertRegex(
            run(SORUS, "infer", file, *types, "--arg=b=f32[N,2,H,W,2]", status=1), "p.py:3.*by channel"
        )
        types.append("--arg=b=f32[N,1,H,W,2]")
        self.assertNotIn("negative", run(SORUS, "opt", file, *types, "--check"))
        self.assertIn("plugin's kernel", run(SORUS, "compile", file, *types, "-olibp.so", status=1))
        self.assertIn("cancel-signs", run(SORUS, "opt", "--list", self.FLAG))
        self.assertIn("packed complex", run(SORUS, "ops", "channel_mul", self.FLAG))

    def test_models(self):
        text = """<ir_version: 10, opset_import: ["": 21, "com.example": 1]>
            g (float[N,C,H,W,2] a, float[N,K,H,W,2] b) => (y) { y = com.example.ChannelMul(a, b) }"""
        onnx.save(onnx.parser.parse_model(text), HOME / "m.onnx")
        self.gives("m.onnx", self.za * self.zb)
        dtype = 'op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }'
        inputs = "".join(f'node {{ name: "{name}" {dtype} }}' for name in "ab")
        product = 'node { name: "y" op: "ChannelMul" input: "a" input: "b" }'
        self.gives(write("g.pbtxt", inputs + product), self.za * self.zb)

    @unittest.skipUnless((BUILD / "python").exists(), "the Python module was not built")
    def test_python(self):
        script = """import numpy as np, sorus
sorus.load_plugin("built/libchannel_mul.so")
a, b = np.load("a.npy"), np.load("b.npy")
np.save("y.npy", [sorus.ops.channel_mul(a, b), sorus.jit(lambda: sorus.ops.channel_mul(a, b))()])
"""
        run(sys.executable, "-B", write("use.py", script), env={"PYTHONPATH": BUILD / "python"})
        np.testing.assert_allclose(
            np.load(HOME / "y.npy"), [(self.za * self.zb).view(np.float32)] * 2, 1e-5, 1e-5
        )

    def test_libraries_that_do_not_fit(self):
        for text, pattern in (
            ('const char sorus_plugin_version[] = "0.0.1";', "built for Sorus 0.0.1; build it again"),
            ("int other;", "has no SORUS_PLUGIN"),
        ):
            run(os.environ["CC"], "-shared", write("other.c", text), "-olibother.so")
            self.assertRegex(run(SORUS, "ops", "--plugin=libother.so", status=1), pattern + ".*bad-plugin")
        self.assertIn("No such file", run(SORUS, "ops", "--plugin=gone.so", status=1))


class Result(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.POINTER(ctypes.c_double)),
        ("size", ctypes.c_int64),
        ("owner", ctypes.c_void_p),
    ]


class AheadOfTime(unittest.TestCase):
    def compile(self, name, body, *types, status=0):
        file = write(
            "p.py", f"import numpy as np\ndef main({', '.join(each[0] for each in types)}):\n    {body}"
        )
        return run(
            SORUS, "compile", file, *(f"--arg={each}" for each in types), f"-olib{name}.so", status=status
        )

    def call(self, name, *arguments, results=1):
        """For vectors of f64 and ints. Gives the results, or the error."""
        library, words, outs = ctypes.CDLL(HOME / f"lib{name}.so"), [], [Result() for _ in range(results)]
        for each in arguments:
            is_int = isinstance(each, int)
            words += [ctypes.c_int64(each)] if is_int else [each.ctypes, each.ctypes.shape]
        function = library[f"{name}_run"]
        function.restype = ctypes.c_char_p
        if error := function(*words, *map(ctypes.byref, outs)):
            return error.decode()
        values = [out.data[: out.size] for out in outs]
        for out in outs:
            library[f"{name}_free"](ctypes.byref(out))
        return values

    def test_example(self):
        folder = "outside/examples/ahead_of_time"
        types = "--arg=x=f32[B,3]", "--arg=floor=float"
        run(SORUS, "compile", f"{folder}/model.py", *types, "--cpu=x86-64", "-olibmodel.so")
        strict = "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"
        run(os.environ["CC"], *strict, f"{folder}/main.c", "-I.", "-L.", "-lmodel", "-Wl,-rpath,.", "-omain")
        self.assertEqual(run("./main"), "5 8 0.5 7 sum to 20.5\nValueError: axis 1 of x must be 3, not 2\n")
        self.assertNotRegex(run("ldd", "libmodel.so") + run("nm", "libmodel.so"), "(?i)llvm|python")

    def test_sizes_and_errors(self):
        self.compile("sizes", "return x[i] + y", "x=f64[N]", "y=f64[N // 2 + 1]", "i=int")
        x, y = np.arange(5.0), np.ones(3)
        self.assertEqual(self.call("sizes", x, y, -1), [[5, 5, 5]])
        self.assertEqual(self.call("sizes", x, x, 0), "ValueError: axis 0 of y must be 3, not 5")
        self.assertRegex(self.call("sizes", x, y, 7), "p.py:3: IndexError: index 7 .* size 5")

    def test_writes_and_shared_results(self):
        self.compile("writes", "x += k; z = x * 2; return z, {0: z, 'y': y}", "x=f64[N]", "k=3", "y=f64[M]")
        x = np.arange(2.0)
        self.assertEqual(self.call("writes", x, x, results=4), [[6, 8], [6, 8], [0, 1], [3, 4]])
        self.assertEqual(list(x), [0, 1])

    def test_kernels_and_threads(self):
        body = "a = np.eye(len(x)) * 2; return np.linalg.solve(a @ a, np.sort(np.abs(np.fft.fft(np.sin(x)))))"
        self.compile("kernels", body, "x=f64[N]")
        x = RANDOM.normal(size=500)
        np.testing.assert_allclose(self.call("kernels", x)[0], np.sort(abs(np.fft.fft(np.sin(x)))) / 4, 1e-9)

    def test_text_stays_text(self):
        message = '*/ "%s" \\ ??/ é'
        self.compile("text", f"assert n, {message!r}; return {{{message!r}: np.ones(n)}}", "n=int")
        self.assertEqual(self.call("text", 0), f"p.py:3: AssertionError: {message}")
        self.assertEqual(self.call("text", 2), [[1, 1]])

    def test_formatted_messages(self):
        self.compile("formatted", "assert n, f'{n} and {n + 1}!'; return np.ones(n)", "n=int")
        self.assertEqual(self.call("formatted", 0), "p.py:3: AssertionError: 0 and 1!")

    def test_refusals_leave_no_file(self):
        for body in ("print(n)", "return [i for i in range(n)]", "return 'a'"):
            self.assertRegex(self.compile("refused", body, "n=int", status=1), r"p.py:\d.*unsupported")
        file = write("p.py", "def main(): return 1")
        self.assertIn("unknown-cpu", run(SORUS, "compile", file, "--cpu=z80", "-olibrefused.so", status=1))
        self.assertIn(
            "cannot-link", run(SORUS, "compile", file, "-olibrefused.so", status=1, env={"CXX": "/bin/false"})
        )
        self.assertEqual(list(HOME.glob("librefused*")), [])

"""The systems that are timed. To add one, write a subclass of System and list it in SYSTEMS."""

import ast
import importlib.util
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

BENCH = Path(__file__).resolve().parent
Function = Callable[..., Any]


def load(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location("program", path)
    assert spec and spec.loader
    module = sys.modules["program"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def stand_in(**transforms: Function) -> None:
    """Makes a module sorus of a peer's transforms. Any other fails when it is called."""

    def missing(name: str) -> Function:
        def fail(*args: object, **kwargs: object) -> None:
            raise NotImplementedError(f"it has nothing like sorus.{name}")

        if name.startswith("__"):
            raise AttributeError(name)
        return fail

    sys.modules["sorus"] = ModuleType("sorus")
    vars(sys.modules["sorus"]).update(transforms, __getattr__=missing)


def trivial(x: Any) -> Any:
    return x + 1


class System:
    """The constructor does the imports, and compiles something trivial."""

    compiles = True
    suffixes: tuple[str, ...] = (".py",)
    rewritten = ""  # A folder of programs that replace those of the same names.

    def __init__(self) -> None:
        stand_in()

    def load(self, program: Path) -> ModuleType:
        own = BENCH / self.rewritten / program.name
        return load(own if self.rewritten and own.exists() else program)

    def function(self, program: Path) -> Function:
        """The program's entry, not yet compiled. It must return only when its results are complete."""
        entry: Function = self.load(program).main
        return entry

    def argument(self, value: Any) -> object:
        """Converts an input, outside the timing."""
        return value


class NumPy(System):
    compiles = False


class Jax(System):
    """Gives a program jax.numpy as its np. One that is rewritten lists its static parameters in STATIC."""

    rewritten = "jax"

    def __init__(self) -> None:
        import jax

        self.jax: Any = jax
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_enable_compilation_cache", False)
        stand_in(grad=jax.grad, value_and_grad=jax.value_and_grad, jacobian=jax.jacfwd)
        jax.jit(trivial)(np.ones(2)).block_until_ready()

    def function(self, program: Path) -> Function:
        module = self.load(program)
        vars(module)["np"] = self.jax.numpy
        compiled = self.jax.jit(module.main, static_argnames=getattr(module, "STATIC", ()))
        return lambda *arguments: self.jax.block_until_ready(compiled(*arguments))

    def argument(self, value: Any) -> object:
        return self.jax.device_put(value).block_until_ready() if isinstance(value, np.ndarray) else value


class Numba(System):
    """Applies njit to each function of a program."""

    parallel = False

    def __init__(self) -> None:
        import numba

        super().__init__()
        self.numba: Any = numba
        numba.njit(parallel=self.parallel)(trivial)(np.ones(2))

    def function(self, program: Path) -> Function:
        names = vars(self.load(program))
        functions = {name: f for name, f in names.items() if isinstance(f, FunctionType)}
        marked = [name for name, f in functions.items() if "prange" in f.__code__.co_names]
        names["prange"] = self.numba.prange
        for name, f in functions.items():
            names[name] = self.numba.njit(f, parallel=self.parallel and name in (marked or functions))
        entry: Function = names["main"]
        return entry


class ParallelNumba(Numba):
    """Sets parallel=True on the functions that have a prange, or on all if none has."""

    parallel = True


class Pythran(System):
    """Exports main for the types of its first arguments. Each build is a process, so none warms up."""

    FLAGS = ("-O3", "-march=native", "-DUSE_XSIMD")

    def __init__(self) -> None:
        import pythran

        super().__init__()
        self.pythran: Any = pythran
        self.entry: Any = None
        pythran.config.cfg.set("compiler", "blas", "scipy-openblas")

    @staticmethod
    def spell(value: object) -> str:
        if not isinstance(value, np.ndarray):
            return type(value).__name__
        order = "" if value.flags.c_contiguous else " order(F)"
        return f"{value.dtype}[{','.join(':' * value.ndim)}]{order}"

    def build(self, program: Path, arguments: tuple[object, ...]) -> Function:
        tree = ast.parse(program.read_text())
        unwanted = ("def inputs(", "prange = range")
        kept = [text for text in map(ast.unparse, tree.body) if not text.startswith(unwanted)]
        export = f"#pythran export main({', '.join(map(self.spell, arguments))})"
        source = "\n".join([export, *kept]).replace("prange(", "range(")
        library = self.pythran.compile_pythrancode("program", source, extra_compile_args=list(self.FLAGS))
        entry: Function = load(Path(library).resolve()).main
        return entry

    def function(self, program: Path) -> Function:
        def run(*arguments: object) -> object:
            self.entry = self.entry or self.build(program, arguments)
            return self.entry(*arguments)

        return run


class Torch(System):
    """Traces NumPy's calls. A graph break is a failure, since what follows one is not compiled."""

    rewritten = "torch"

    def __init__(self) -> None:
        import torch

        super().__init__()
        self.compile = torch.compile(fullgraph=True)
        self.compile(trivial)(np.ones(2))

    def function(self, program: Path) -> Function:
        compiled: Function = self.compile(self.load(program).main)
        return compiled


class MindSpore(System):
    """Gives a program mindspore.numpy as its np, in graph mode."""

    def __init__(self) -> None:
        import mindspore
        import mindspore.numpy

        self.ms: Any = mindspore
        mindspore.set_context(mode=mindspore.GRAPH_MODE)
        stand_in(grad=mindspore.grad, value_and_grad=mindspore.value_and_grad)
        mindspore.jit(trivial)(mindspore.Tensor(np.ones(2))).asnumpy()

    def function(self, program: Path) -> Function:
        module = self.load(program)
        vars(module)["np"] = self.ms.numpy
        compiled = self.ms.jit(module.main)

        def fetch(value: Any) -> object:
            if isinstance(value, tuple | list):
                return [fetch(item) for item in value]
            return value.asnumpy() if isinstance(value, self.ms.Tensor) else value

        return lambda *arguments: fetch(compiled(*arguments))

    def argument(self, value: Any) -> object:
        return self.ms.Tensor(value) if isinstance(value, np.ndarray) else value


class OnnxRuntime(System):
    suffixes = (".onnx",)

    def __init__(self) -> None:
        import onnxruntime

        self.runtime: Any = onnxruntime
        self.session: Any = None

    def function(self, program: Path) -> Function:
        def run(*arrays: object) -> object:
            self.session = self.session or self.runtime.InferenceSession(program)
            return self.session.run(
                None, {each.name: x for each, x in zip(self.session.get_inputs(), arrays)}
            )

        return run


class Sorus(System):
    suffixes = (".py", ".onnx")
    any_size = False

    def __init__(self) -> None:
        import sorus

        self.sorus: Any = sorus
        self.model: Any = None
        sorus.jit(trivial)(np.ones(2))

    def function(self, program: Path) -> Function:
        def run(*arrays: object) -> object:
            self.model = self.model or self.sorus.load(program, any_size=self.any_size)
            return self.model(*arrays)

        return (
            run if program.suffix == ".onnx" else self.sorus.jit(load(program).main, any_size=self.any_size)
        )


class SymbolicSorus(Sorus):
    any_size = True


class SerialSorus(Sorus):
    def __init__(self) -> None:
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        super().__init__()


PEERS: dict[str, type[System]] = {
    "numpy": NumPy,
    "jax": Jax,
    "numba": Numba,
    "numba-parallel": ParallelNumba,
    "pythran": Pythran,
    "torch": Torch,
    "mindspore": MindSpore,
    "onnxruntime": OnnxRuntime,
}
SYSTEMS = PEERS | {"sorus": Sorus, "sorus-symbolic": SymbolicSorus, "sorus-serial": SerialSorus}
NUMBAS = ("numba", "numba-parallel")
# The others would interpret a scalar loop, or unroll it.
LOOP_SYSTEMS = (*NUMBAS, "pythran", "sorus", "sorus-symbolic", "sorus-serial")

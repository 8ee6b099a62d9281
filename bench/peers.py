"""The systems that Sorus is compared with. To add one, write a subclass of Peer and list it in PEERS.

As a script, this measures one peer on one program in a process of its own, and pickles the Measurement.
"""

import copy
import pickle
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

BENCH = Path(__file__).resolve().parent
Function = Callable[..., Any]


@dataclass
class Measurement:
    """The leaves of a result, and times in seconds. What does not compile has no compile time."""

    results: list[NDArray[Any]]
    compile_time: float | None
    run_time: float


def load(path: Path, **transforms: Function) -> ModuleType:
    """Imports a program, giving it `transforms` as the module sorus. Any other fails when it is called."""

    def missing(name: str) -> Function:
        def fail(*args: object, **kwargs: object) -> None:
            raise NotImplementedError(f"it has nothing like sorus.{name}")

        if name.startswith("__"):
            raise AttributeError(name)
        return fail

    sys.modules["sorus"] = ModuleType("sorus")
    vars(sys.modules["sorus"]).update(transforms, __getattr__=missing)
    module = sys.modules["program"] = ModuleType("program")
    exec(compile(path.read_text(), path, "exec"), vars(module))
    return module


def inputs_of(program: Path) -> list[Any]:
    return list(load(program).inputs(np.random.default_rng(0)))


def leaves(tree: object) -> list[NDArray[Any]]:
    if isinstance(tree, tuple | list | dict):
        return [leaf for item in (tree.values() if isinstance(tree, dict) else tree) for leaf in leaves(item)]
    return [] if tree is None else [np.asarray(tree)]


class Peer:
    """Runs Python functions. The constructor does the imports and compiles something trivial."""

    compiles = True

    def function(self, program: Path) -> Function:
        """The program's entry. It must return only when its results are complete."""
        raise NotImplementedError

    def argument(self, value: object) -> object:
        """Prepares an input for one call, outside the timing."""
        return copy.deepcopy(value)

    def measure(self, program: Path, repeats: int) -> Measurement:
        inputs, function = inputs_of(program), self.function(program)

        def call() -> tuple[object, float]:
            arguments = [self.argument(value) for value in inputs]
            start = time.perf_counter()
            return function(*arguments), time.perf_counter() - start

        result, first = call()
        warm = statistics.median(call()[1] for _ in range(repeats))
        return Measurement(leaves(result), first - warm if self.compiles else None, warm)


class NumPy(Peer):
    compiles = False

    def function(self, program: Path) -> Function:
        entry: Function = load(program).main
        return entry


class Jax(Peer):
    """Runs jax/NAME.py where there is one, and otherwise the program with jax.numpy as its np.

    A rewritten program lists in STATIC the parameters that JAX must know while it compiles.
    """

    def __init__(self) -> None:
        import jax

        self.jax: Any = jax
        self.arrays: dict[int, object] = {}
        self.jax.config.update("jax_enable_x64", True)
        self.jax.config.update("jax_enable_compilation_cache", False)
        self.jax.jit(lambda x: x + 1)(np.ones(2)).block_until_ready()

    def function(self, program: Path) -> Function:
        jax, rewritten = self.jax, BENCH / "jax" / program.name
        transforms = {name: getattr(jax, name) for name in ("grad", "value_and_grad", "jvp", "vmap")}
        module = load(rewritten if rewritten.exists() else program, hyper_map=jax.tree.map, **transforms)
        vars(module)["np"] = jax.numpy
        compiled = jax.jit(module.main, static_argnames=getattr(module, "STATIC", ()))
        return lambda *arguments: jax.block_until_ready(compiled(*arguments))

    def argument(self, value: object) -> object:
        # JAX's arrays never change, so one copy serves every call.
        if isinstance(value, np.ndarray) and id(value) not in self.arrays:
            self.arrays[id(value)] = self.jax.device_put(value).block_until_ready()
        return self.arrays.get(id(value), value)


PEERS: dict[str, type[Peer]] = {"numpy": NumPy, "jax": Jax}

if __name__ == "__main__":
    name, source, count, output = sys.argv[1:]
    try:
        measurement = PEERS[name]().measure(Path(source), int(count))
    except Exception as error:
        sys.exit(f"error: {type(error).__name__}: {error}")
    Path(output).write_bytes(pickle.dumps(vars(measurement)))

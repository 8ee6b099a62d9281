"""Loading and describing whole programs."""

import dataclasses
import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from . import _core, _report
from ._compiler import Compiling
from ._snapshot import Snapshot, as_array

File = str | os.PathLike[str] | bytes
Source = File | Callable[..., Any]


def _origin_of_file(source: File, entry: str, results: Iterable[str]) -> _core.Origin:
    if isinstance(source, bytes):
        return _core.Origin.from_file("<bytes>.onnx", source, entry, list(results))
    return _core.Origin.from_file(os.fspath(source), None, entry, list(results))


def _spell(kind: Any) -> str:
    """A type as text. Any other value stands for its own type."""
    return (
        kind
        if isinstance(kind, str)
        else kind.__name__
        if kind in (bool, int, float, complex)
        else _core.type_of(kind)
    )


def origin_of(
    source: Source, types: Mapping[str, Any], entry: str, results: Iterable[str]
) -> tuple[_core.Origin, list[tuple[str, str]]]:
    """The program, and the types of its parameters."""
    given = {
        name: _spell(kind) if not isinstance(kind, np.ndarray) else _core.type_of(kind)
        for name, kind in types.items()
    }
    if not callable(source):
        return _origin_of_file(source, entry, results), list(given.items())
    inner: Any = source
    while hasattr(inner, "function") or hasattr(inner, "arguments"):
        inner = inner.function if hasattr(inner, "function") else inner.arguments[0]
    positional, skipped = [], False
    for name, parameter in inspect.signature(inner).parameters.items():
        if name not in given and (
            isinstance(parameter.annotation, str) or parameter.annotation in (bool, int, float)
        ):
            given[name] = _spell(parameter.annotation).strip("'\"")
        skipped |= name not in given or parameter.kind > parameter.POSITIONAL_OR_KEYWORD
        positional += [name] * (not skipped)
    named = [name for name in given if name not in positional]
    snapshot = Snapshot.of(lambda each: each.call_by_types(source, positional, named))
    return _core.Origin.from_description(snapshot), [
        *given.items(),
        *((f"__leaf{i}", _core.type_of(leaf)) for i, leaf in enumerate(snapshot.leaves)),
    ]


def infer(
    source: Source,
    types: Mapping[str, Any] | None = None,
    /,
    *,
    entry: str = "",
    results: Iterable[str] = (),
    **named: Any,
) -> _report.Report:
    """Finds every type and shape of a function, a file, or the bytes of an ONNX model, and runs nothing.

    A type is text such as "f32[B,3]", or a value. `types` gives those whose names cannot be keywords.
    """
    report = _report.parse(_core.infer(*origin_of(source, {**(types or {}), **named}, entry, results)))
    return dataclasses.replace(
        report, inputs=[each for each in report.inputs if not each.name.startswith("__leaf")]
    )


class Model:
    """Calling it gives the list of its outputs. It is compiled for the first sizes, and then once for all."""

    def __init__(
        self,
        source: File,
        entry: str = "",
        results: Iterable[str] = (),
        strict_fp: bool = False,
        any_size: bool = False,
        files: Mapping[str, bytes] | None = None,
    ) -> None:
        """`files` holds the contents of files by their paths, so that a pickled model keeps its weights."""
        self._recipe = (
            source if isinstance(source, bytes) else os.path.abspath(source),
            entry,
            tuple(results),
            strict_fp,
            any_size,
        )
        self._runner = _core.Runner(
            _origin_of_file(*self._recipe[:3]), strict_fp, any_size, dict(files or {})
        )
        self.inputs, self.outputs = self._runner.inputs, self._runner.outputs

    def __call__(self, /, *arrays: Any, **named: Any) -> Any:
        arguments = [
            (
                name,
                np.asarray(value)
                if isinstance(value, np.ndarray)
                else as_array(value)
                if hasattr(value, "__dlpack__")
                else value,
            )
            for name, value in (*(("", each) for each in arrays), *named.items())
        ]
        if (result := self._runner.call(arguments, False)) is not NotImplemented:
            return result
        with Compiling.lock:
            return self._runner.call(arguments, True)

    @property
    def compilations(self) -> int:
        return self._runner.compilations

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (*self._recipe, self._runner.files())


def load(
    source: File,
    *,
    entry: str = "",
    results: Iterable[str] = (),
    strict_fp: bool = False,
    any_size: bool = False,
) -> Model:
    """Reads a model from a path or the bytes of an ONNX file. `results` names other values to return."""
    return Model(source, entry, results, strict_fp, any_size)

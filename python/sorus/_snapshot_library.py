"""Adds an object of NumPy or the standard library to a snapshot, and watches for patches to those."""

import string
import sys
import types
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from . import _library
from ._description import Captured, Kind, Names, Refused
from ._experience import Again
from ._guards import FUNCTION, Access, Path, Test

if TYPE_CHECKING:
    from ._snapshot import Snapshot


def describe_library(snapshot: "Snapshot", value: object, name: str, path: Path) -> Captured:
    if name in snapshot.patches:
        raise Refused(_refusal(snapshot, name))
    if type(value) is types.ModuleType:
        snapshot.modules.add(name)
    elif name.startswith(("builtins.", "operator.")):
        snapshot.words.add(name.partition(".")[2])  # The code may know `getattr` by another name.
    place = snapshot.guard(path, Test.EQUALS if issubclass(type(value), np.dtype) else Test.IS, value)
    return Captured(snapshot.library(name), place)


def describe_imports(snapshot: "Snapshot", modules: Iterable[str]) -> Names:
    """Watches the library's modules that a function imports, and gives the reason for each refusal."""
    refusals: Names = {}
    for module in modules:
        top, *inner = module.split(".")
        if top not in _library.MODULES:
            continue
        snapshot.words.update(inner)
        table = snapshot.guard(Path(Access.FIXED, FUNCTION, sys.modules), Test.ANY)
        for each in sorted({top, module} & _library.contents().keys()):
            if sys.modules.get(each) is _library.original_module(each):
                snapshot.guard(Path(Access.KEY, table, each), Test.IS, sys.modules[each])
            else:
                snapshot.patches[top] = f"sys.modules[{each!r}]"
        if top in snapshot.patches:
            refusals[f"import {top}"] = snapshot.constant(_refusal(snapshot, top)), False
        else:
            snapshot.modules.add(top)
    return refusals


def _refusal(snapshot: "Snapshot", module: str) -> str:
    return f"the module {module}, since {snapshot.patches[module]} has been replaced"


def guard_modules(snapshot: "Snapshot") -> None:
    """Compiled code has its own version of each attribute that it names, which must still be the original."""
    words = snapshot.words | _computable_names(snapshot) if snapshot.looks_up_names else snapshot.words
    for top in sorted(snapshot.modules):
        for module in _library.contents():
            if module == top or (module.startswith(f"{top}.") and module.rpartition(".")[2] in words):
                _guard_module(snapshot, module, top, words)


def _computable_names(snapshot: "Snapshot") -> set[str]:
    """The library's names that the code could join from its strings and from numbers."""
    constants = {
        detail for kind, detail, _ in snapshot.values if kind == Kind.CONSTANT and type(detail) is str
    }
    starts = tuple((constants | snapshot.words) - {""})
    ends = (*starts, *string.digits)
    names = (name for module, own in _library.contents().items() for name in (*module.split("."), *own))
    return {name for name in names if name.startswith(starts) and name.endswith(ends)}


def _guard_module(snapshot: "Snapshot", module: str, top: str, words: set[str]) -> None:
    table = vars(_library.original_module(module))
    if not (names := sorted(words & table.keys())):
        return
    place = snapshot.guard(Path(Access.FIXED, FUNCTION, table), Test.ANY)
    for name in names:
        if not _library.is_original(module, name, table[name]):
            snapshot.patches[top] = f"{module}.{name}"
            raise Again
        snapshot.guard(Path(Access.KEY, place, name), Test.IS, table[name])

"""Adds an object of NumPy or the standard library to a snapshot, and watches for patches to those."""

import sys
import types
from typing import TYPE_CHECKING

import numpy as np

from . import _library
from ._description import Captured, Refused
from ._experience import Again
from ._guards import FUNCTION, Access, Path, Test

if TYPE_CHECKING:
    from ._snapshot import Snapshot


def describe_library(snapshot: "Snapshot", value: object, name: str, path: Path) -> Captured:
    if name in snapshot.patches:
        raise Refused(f"the module {name}, since {snapshot.patches[name]} has been replaced")
    if type(value) is types.ModuleType:
        snapshot.modules.add(name)
    elif name.startswith(("builtins.", "operator.")):
        snapshot.words.add(name.partition(".")[2])  # The code may know `getattr` by another name.
    place = snapshot.guard(path, Test.EQUALS if issubclass(type(value), np.dtype) else Test.IS, value)
    return Captured(snapshot.library(name), place)


def guard_modules(snapshot: "Snapshot") -> None:
    """Compiled code has its own version of each attribute that it names, which must still be the original."""
    for top in sorted(snapshot.modules):
        inner = (f"{top}.{word}" for word in sorted(snapshot.words))
        for module in (top, *(each for each in inner if each in sys.modules)):
            _guard_module(snapshot, module, top)


def _guard_module(snapshot: "Snapshot", module: str, top: str) -> None:
    table = vars(sys.modules[module])
    if not (names := sorted(snapshot.words & table.keys())):
        return
    place = snapshot.guard(Path(Access.FIXED, FUNCTION, table), Test.ANY)
    for name in names:
        if not _library.is_original(module, name, table[name]):
            snapshot.patches[top] = f"{module}.{name}"
            raise Again
        snapshot.guard(Path(Access.KEY, place, name), Test.IS, table[name])

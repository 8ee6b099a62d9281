"""Plugins."""

import os

from . import _core, ops


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Adds a shared library's operators to `sorus.ops`, and its rules and passes to the optimiser."""
    ops.__all__ += [name for name in _core.load_plugin(os.fspath(path)) if name not in ops.__all__]

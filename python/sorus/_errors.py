"""The exceptions for errors in compiled code."""

import builtins
import dataclasses
from collections.abc import Sequence

import numpy as np

from . import _report


class CompileError(Exception):
    """A program is wrong, or beyond Sorus. In the second case the message has the word "unsupported"."""

    __module__ = "sorus"
    diagnostics: Sequence[_report.Diagnostic] = ()


def compile_error(text: str, report: str) -> CompileError:
    error = CompileError(text.rstrip())
    error.diagnostics = _report.parse(report).diagnostics
    return error


def run_error(name: str, message: str, place: str, known: dict[str, type[BaseException]]) -> BaseException:
    homes = (known, vars(builtins), vars(np.linalg), vars(np.exceptions), vars(dataclasses))
    kind: type[BaseException] = next((home[name] for home in homes if name in home), RuntimeError)
    # The `__init__` of a user's class may take anything.
    error = kind.__new__(kind, message) if name in known else kind(message)
    error.add_note(place.rstrip())
    return error

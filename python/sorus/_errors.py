"""The exceptions for errors in compiled code."""

import builtins
import dataclasses
import os
import traceback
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


def check_error_state() -> None:
    """Refuses a call for which NumPy would raise on floating-point errors, or call a handler."""
    asked = [f"{kind}={mode!r}" for kind, mode in np.geterr().items() if mode in ("raise", "call", "log")]
    if not asked:
        return
    message = (
        f"unsupported: a call under np.errstate({', '.join(asked)}), since compiled code detects no "
        "floating-point errors; make the call within `with np.errstate(all='ignore')`"
    )
    frames = traceback.extract_stack()
    package = os.path.dirname(__file__)
    caller = next(
        (frame for frame in reversed(frames) if os.path.dirname(frame.filename) != package), frames[0]
    )
    error = CompileError(f"{caller.filename}:{caller.lineno}: error: {message}")
    error.diagnostics = [
        _report.Diagnostic(message, "error", "unsupported", file=caller.filename, line=caller.lineno)
    ]
    raise error


def run_error(name: str, message: str, place: str, known: dict[str, type[BaseException]]) -> BaseException:
    homes = (known, vars(builtins), vars(np.linalg), vars(np.exceptions), vars(dataclasses))
    kind: type[BaseException] = next((home[name] for home in homes if name in home), RuntimeError)
    # The `__init__` of a user's class may take anything.
    error = kind.__new__(kind, message) if name in known else kind(message)
    error.add_note(place.rstrip())
    return error

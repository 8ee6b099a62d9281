"""The exceptions for errors in compiled code."""

import builtins
import contextlib
import dataclasses
import os
import traceback
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy._core import _exceptions

from . import _library, _report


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
    raise at_caller(message)


def at_caller(message: str, name: str = "unsupported") -> CompileError:
    """An error at the line that calls into Sorus."""
    frames = traceback.extract_stack()
    package = os.path.dirname(__file__)
    caller = next(
        (frame for frame in reversed(frames) if os.path.dirname(frame.filename) != package), frames[0]
    )
    error = CompileError(f"{caller.filename}:{caller.lineno}: error: {message}")
    error.diagnostics = [_report.Diagnostic(message, "error", name, file=caller.filename, line=caller.lineno)]
    return error


def placed(error: CompileError) -> CompileError:
    """A callable without source, such as a builtin, has no line of its own for an error."""
    if len(error.diagnostics) != 1 or error.diagnostics[0].line:
        return error
    return at_caller(error.diagnostics[0].message, error.diagnostics[0].name)


def _finish(error: BaseException) -> None:
    """Compiled code has run the user's constructors. Python's and NumPy's may set more from the arguments."""
    base: Any = next(each for each in type(error).__mro__ if _library.is_foreign(each.__module__))
    # The user's constructor need not have called it.
    with contextlib.suppress(TypeError):
        if base is not _exceptions.UFuncTypeError:  # It would take the message for a ufunc.
            base.__init__(error, *error.args)


def _of_new_class(
    like: BaseException, name: str, bases: tuple[type, ...], message: str, names: tuple[str, str]
) -> BaseException:
    """For an exception whose class the call itself defined."""
    kind: Any = type(
        name, bases, {"__str__": lambda _: message, "__module__": names[0], "__qualname__": names[1]}
    )
    error: BaseException = kind.__new__(kind, *like.args)
    error.args, error.__cause__ = like.args, like.__cause__
    vars(error).update(vars(like))
    return error


def run_error(
    key: str,
    message: str,
    place: str,
    known: dict[str, type[BaseException]],
    thrown: tuple[BaseException, tuple[type, ...], str, tuple[str, str]] | None,
) -> BaseException:
    """`thrown` is what the prelude's exceptions.py publishes, unless a class's key and a message say all."""
    if key == "CompileError":
        return CompileError(place.rstrip())
    if thrown:
        error = _of_new_class(thrown[0], key, *thrown[1:]) if thrown[1] else thrown[0]
    else:
        homes = (
            known,
            vars(builtins),
            vars(np.linalg),
            vars(np.exceptions),
            vars(dataclasses),
            vars(_exceptions),
        )
        kind: type[BaseException] = next((home[key] for home in homes if key in home), RuntimeError)
        error = kind.__new__(kind)
        error.args = (message,) if message else ()
    _finish(error)
    BaseException.add_note(error, place.replace(key, type(error).__name__).rstrip())
    return error

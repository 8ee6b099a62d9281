"""Finds the text that a function was compiled from, and its place there."""

import __future__

import ast
import dis
import functools
import linecache
import sys
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

# The texts of files that came with pickled functions, whose file names cloudpickle does not keep.
received: set[str] = set()


class NoSource(Exception):
    pass


def nested(code: CodeType) -> Iterator[CodeType]:
    """The code itself, and all that is defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


@functools.lru_cache(64)
def _definitions(text: str) -> list[CodeType]:
    with warnings.catch_warnings(action="ignore"):
        try:
            return list(nested(compile(text, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)))
        except SyntaxError:
            return []


def _essence(code: CodeType) -> list[tuple[str, Any]]:
    """What the code does, less what depends on the statements that were compiled along with it."""
    steps = (step for each in nested(code) for step in dis.get_instructions(each))
    return [
        (
            step.opname.replace("METHOD", "ATTR"),
            None if step.opcode in dis.hasjrel or isinstance(step.argval, CodeType) else repr(step.argval),
        )
        for step in steps
        if step.opname not in ("PUSH_NULL", "EXTENDED_ARG", "NOP") and not isinstance(step.argval, frozenset)
    ]


def _holds(text: str, code: CodeType) -> bool:
    candidates = [
        each
        for each in _definitions(text)
        if (each.co_name, each.co_firstlineno) == (code.co_name, code.co_firstlineno)
    ]
    # pytest rewrites assertions.
    is_rewritten = any("@pytest_ar" in each.co_names for each in nested(code))
    return any(is_rewritten or each == code or _essence(each) == _essence(code) for each in candidates)


def text_of(function: FunctionType) -> str:
    """Raises NoSource rather than give a text that is not the function's, as that of an edited file is."""
    code = function.__code__
    for attempt in range(2):
        text = "".join(linecache.getlines(code.co_filename, function.__globals__))
        for candidate in (text, *received):
            if _holds(candidate, code):
                return candidate
        if attempt == 0:
            linecache.checkcache(code.co_filename)
    cause = "has changed since it was loaded" if text else "cannot be found"
    raise NoSource(f"the function {code.co_name}, whose source in {code.co_filename} {cause}")


def place_of(code: CodeType) -> tuple[int, int]:
    """The first line of a definition. For a lambda, the line and the column of a part of its body."""
    for line, last, column, end in code.co_positions() if code.co_name == "<lambda>" else ():
        if line and column is not None and (line, column) != (last, end):
            return line, column
    return code.co_firstlineno, 0


def evaluates_annotations(code: CodeType) -> bool:
    """Of the definitions inside it. Compiled code lacks the type parameters that those of `def f[T]` name."""
    is_lazy = sys.version_info >= (3, 14) or code.co_flags & __future__.annotations.compiler_flag
    return not is_lazy and not any(each.co_name.startswith("<generic") for each in nested(code))


@functools.lru_cache(1024)
def dotted_names_in(code: CodeType) -> list[list[str]]:
    """Each begins with a global. They serve annotations, so code with no definition inside it has none."""
    found: list[list[str]] = []
    name: list[str] = []
    codes = list(nested(code))
    for step in (step for each in codes if len(codes) > 1 for step in dis.get_instructions(each)):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            found.append(name := [step.argval])
        elif step.opname == "LOAD_ATTR":
            name.append(step.argval)
        elif step.opname != "EXTENDED_ARG":
            name = []
    return found


@functools.lru_cache(1024)
def imports_in(code: CodeType) -> tuple[str, ...]:
    """The modules that the code's import statements name."""
    steps = (step for each in nested(code) for step in dis.get_instructions(each))
    return tuple({step.argval: None for step in steps if step.opname == "IMPORT_NAME"})


@functools.lru_cache(1024)
def attributes_stored_in(code: CodeType) -> frozenset[str]:
    steps = (step for each in nested(code) for step in dis.get_instructions(each))
    return frozenset(step.argval for step in steps if step.opname in ("STORE_ATTR", "DELETE_ATTR"))


@functools.lru_cache(1024)
def names_in(code: CodeType) -> tuple[tuple[str, ...], frozenset[str], frozenset[str]]:
    """The globals that the code uses, the variables that it rebinds, and all that may name an attribute.

    The last has the word "is" if the code uses that operator.
    """
    steps = [step for each in nested(code) for step in dis.get_instructions(each)]
    used = {step.argval: None for step in steps if step.opname.endswith(("_GLOBAL", "LOAD_NAME"))}
    changes = ("STORE_GLOBAL", "STORE_DEREF", "DELETE_GLOBAL", "DELETE_DEREF")
    rebound = {step.argval for step in steps if step.opname in changes}
    words = {
        word for each in nested(code) for word in (*each.co_names, *each.co_consts) if isinstance(word, str)
    }
    words |= {
        word
        for step in steps
        if isinstance(step.argval, tuple)
        for word in step.argval
        if isinstance(word, str)
    }
    words |= {"is" for step in steps if step.opname == "IS_OP"}
    return tuple(used), frozenset(rebound), frozenset(words)

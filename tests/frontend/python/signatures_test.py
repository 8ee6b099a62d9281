#!/usr/bin/env python3
"""Holds the signatures of the prelude to those of NumPy and CPython, and finds parameters that nothing reads.

A keyword that a function lacks is so one that its original rejects too.
The prelude is Python, so CPython can make its functions, though it cannot run them.
"""

import __future__

import ast
import builtins
import functools
import importlib
import inspect
import re
import sys
import types
from unittest.mock import MagicMock

import numpy as np
from prelude_modules import MODULES

PUBLIC = ("builtins", "cmath", "functools", "itertools", "math", "numpy", "operator")
ORIGINALS = {name: importlib.import_module(name) for name in PUBLIC} | {
    "numpy.fft": np.fft, "numpy.linalg": np.linalg, "numpy.lib.stride_tricks": np.lib.stride_tricks,
    "ndarray": np.ndarray,
    "methods": np.ufunc, "lists": list, "tuples": tuple, "dicts": dict, "numbers": int,
}  # fmt: skip

# What `inspect` cannot tell, or tells only in part, from the documentation and from trying the calls. A
# function with * or ** looks at those arguments itself, and numpy/*.calls has calls that it must reject.
REDUCTION = "a, axis=None, dtype=None, out=None"
SIGNATURES = {
    "builtins.classmethod builtins.staticmethod": "x, /",
    "builtins.dict": "x=None, /, **k",
    "builtins.filter builtins.super": "x, y, /",
    "builtins.getattr": "x, name, /, *default",
    "builtins.iter cmath.log math.log": "x, y=None, /",
    "builtins.map": "f, x, /, *more",
    "builtins.max builtins.min": "*args, key=None, **default",
    "builtins.next builtins.type operator.attrgetter operator.itemgetter": "x, /, *more",
    "builtins.range": "x, y=None, z=None, /",
    "builtins.slice itertools.chain math.hypot": "*args",
    "builtins.str": "object='', encoding=None, errors=None",
    "builtins.vars": "x=None, /",
    "builtins.zip": "*args, strict=False",
    "dicts.clear dicts.copy dicts.items dicts.keys dicts.values numbers.conjugate": "self",
    "dicts.pop functools.reduce": "x, y, /, *default",
    "dicts.update": "self, x=None, /, **k",
    "functools.partial operator.methodcaller": "f, /, *args, **k",
    "itertools.product": "*args, repeat=1",
    "itertools.repeat": "object, times=None",
    "lists.index tuples.index": "self, x, start=0, stop=None, /",
    "methods.accumulate": "self, array, axis=0, dtype=None, out=None",
    "methods.reduce": "self, array, axis=0, dtype=None, out=None, keepdims=False, initial=None, where=True",
    "methods.reduceat": "self, array, indices, axis=0, dtype=None, out=None",
    "ndarray.argpartition ndarray.partition": "self, kth, axis=-1, kind='introselect', order=None",
    "ndarray.choose": "self, *choices, out=None, mode='raise'",
    "ndarray.dot": "self, b, out=None",
    "ndarray.fill": "self, value, /",
    "ndarray.max ndarray.min": "a, axis=None, out=None, keepdims=False, initial=None, where=True",
    "ndarray.mean": f"{REDUCTION}, keepdims=False, *, where=True",
    "ndarray.prod ndarray.sum": f"{REDUCTION}, keepdims=False, initial=None, where=True",
    "ndarray.put": "self, indices, values, mode='raise'",
    "ndarray.repeat": "self, repeats, axis=None",
    "ndarray.searchsorted": "self, v, side='left', sorter=None",
    "ndarray.std ndarray.var": f"{REDUCTION}, ddof=0, keepdims=False, *, where=True, mean=None",
    "ndarray.take": "self, indices, axis=None, out=None, mode='raise'",
    "ndarray.view": "self, dtype=None, type=None",
    "numpy.arange": "x=None, /, stop=None, step=None, dtype=None, *, start=None, device=None, like=None",
    "numpy.einsum": "*args, out=None, dtype=None, order='K', casting='safe', optimize=False",
}  # fmt: skip

# The parameters that nothing needs to read, in the functions that a pattern matches, and why.
IDLE = {
    r".*\(subok\)": "there are no subclasses of ndarray to keep",
    r"numpy\.\w+\(overwrite_input\)": "it allows the input to be spoilt, and does not promise that",
    r"numpy\.unique\(sorted\)": "it allows any order",
    r"numpy\.isin\(assume_unique\)": "it allows a faster algorithm",
    r"numpy\.__init__\(call\)": "errstate refuses the modes that would call it",
    r"builtins\.property\(doc\)": "compiled code cannot read it back",
    r"functools\.wraps\(.*": "compiled code cannot read the attributes of a function",
    r"\w+\.__\w+__\((a|other|value)\)": "the protocol passes it",
}


class Namespace(dict):
    """The definitions of one module of the prelude, each of which is made when it is first asked for."""

    def __init__(self, space):
        self.module = MODULES[space]

    def __missing__(self, name):
        if name in self.module.imports:
            return find(self.module.imports[name])
        if name not in self.module.definitions:
            return getattr(builtins, name)
        statement = ast.Module([self.module.definitions[name]], [])
        code = compile(statement, name, "exec", __future__.annotations.compiler_flag)
        exec(code, self, Scope(self))
        return self[name]


class Scope:
    """Sends the names of a top-level statement to its namespace."""

    def __init__(self, names):
        self.names = names

    def __getitem__(self, name):
        return {} if name == "__annotations__" else self.names[name]

    def __setitem__(self, name, value):
        self.names[name] = value


class Module:
    def __init__(self, space):
        self.space = space

    def __getattr__(self, name):
        return namespace(self.space)[name]


namespace = functools.cache(Namespace)
CORE = MagicMock()
CORE.lookup = lambda space, name: namespace(space)[name]
CORE.make = lambda kind, *items: types.MethodType(*items) if kind == "method" else MagicMock()


def find(path):
    space, _, name = path.rpartition(".")
    if path in MODULES:
        return Module(path)
    return namespace(space)[name] if space in MODULES else CORE if path == "core" else MagicMock()


def pairs():
    """Each public function, with the one that it stands for."""
    for space, original in ORIGINALS.items():
        for name in MODULES[space].exports:
            if not name.startswith("_") and callable(theirs := getattr(original, name, None)):
                ours = namespace(space)[name]
                is_exception = isinstance(theirs, type) and issubclass(theirs, BaseException)
                if callable(ours) and not isinstance(ours, MagicMock) and not is_exception:
                    yield f"{space}.{name}", ours, theirs


def expected_signature(path, function):
    for paths, text in SIGNATURES.items():
        if path in paths.split():
            return inspect.signature(eval(f"lambda {text}: None"))
    return inspect.signature(function)


def own_signature(function):
    """A ufunc passes its keywords on to `_call_ufunc`, and its *more are the outputs after the first."""
    signature = inspect.signature(function)
    if not isinstance(function, types.MethodType) or not function.__name__.endswith("_ufunc"):
        return signature
    options = inspect.signature(find("numpy._core.ufuncs._call_ufunc")).parameters.values()
    named = [p for p in signature.parameters.values() if p.name not in ("more", "options")]
    return signature.replace(parameters=named + [p for p in options if p.kind == p.KEYWORD_ONLY])


def outline(signature, is_method):
    """What decides which calls are accepted, and what their arguments mean. `self` is left out."""
    parameters = list(signature.parameters.values())[is_method:]
    positional = [p for p in parameters if p.kind <= p.VAR_POSITIONAL]
    keywords = sorted((p for p in parameters if p not in positional), key=lambda p: (p.kind, p.name))
    marks = {0: "_", 1: "{}", 2: "*", 3: "*{}", 4: "**"}
    return [marks[p.kind].format(p.name) + "=" * (p.default is not p.empty) for p in positional + keywords]


def wrong_defaults(ours, theirs):
    for name, parameter in ours.parameters.items():
        default = theirs.parameters.get(name, parameter).default
        if isinstance(default, int | float | str) and parameter.default != default:
            yield f"{name} is {parameter.default!r} by default, not {default!r}"


def wrong_signatures():
    for path, function, original in pairs():
        try:
            theirs = expected_signature(path, original)
        except ValueError:
            yield f"{path}: its signature must be given in this test"
            continue
        ours, is_method = own_signature(function), isinstance(ORIGINALS[path.rpartition(".")[0]], type)
        if outline(ours, is_method) != outline(theirs, is_method):
            yield f"{path}: takes ({', '.join(outline(ours, is_method))}), not {theirs}"
        yield from (f"{path}: {problem}" for problem in wrong_defaults(ours, theirs))


def unread_parameters():
    for home, module in MODULES.items():
        space = re.sub(r"(\.lib)?\._.*", "", home)
        for function in ast.walk(module.tree) if space in ORIGINALS else ():
            if isinstance(function, ast.FunctionDef):
                read = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
                for parameter in (node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)):
                    path = f"{space}.{function.name}({parameter})"
                    if parameter not in read | {"self", "cls"} and not re.fullmatch("|".join(IDLE), path):
                        yield f"{path}: nothing reads it"


def main():
    problems = [*wrong_signatures(), *unread_parameters()]
    print(*problems, f"{len(list(pairs()))} functions, {len(problems)} problems", sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())

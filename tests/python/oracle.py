"""Runs a function in CPython and through `sorus.jit`, each on its own objects, and compares what is left."""

import itertools
import types
import unittest

import numpy as np
import sorus


def attributes(value):
    slots = {name: getattr(value, name) for name in getattr(value, "__slots__", ()) if hasattr(value, name)}
    return {**getattr(value, "__dict__", {}), **slots}


def strides(array):
    """NumPy gives any stride to an axis that has no second element."""
    return tuple(stride for stride, size in zip(array.strides, array.shape) if size > 1 and array.size)


class Picture:
    """Describes a graph of objects. An object keeps its number from one description to the next."""

    def __init__(self):
        self.numbers, self.objects = {}, []

    def mention(self, value):
        if type(value) is tuple:
            return tuple(map(self.mention, value))
        if value is None or isinstance(value, bool | int | float | complex | str | np.generic):
            return type(value).__name__, repr(value)
        if isinstance(value, type | np.ufunc | types.FunctionType | np.dtype | slice | range | set):
            return repr(value).partition(" at 0x")[0]
        if isinstance(value, types.MethodType):
            return value.__name__, self.mention(value.__self__)
        if (key := id(value)) not in self.numbers:
            self.numbers[key] = len(self.objects)
            self.objects.append(value)
        return f"#{self.numbers[key]}"

    def content(self, value):
        if isinstance(value, np.ndarray):
            return value.dtype.str, value.shape, strides(value), value.flags.writeable, value.tolist()
        if isinstance(value, list | tuple):
            return type(value).__name__, [self.mention(item) for item in value]
        entries = value if isinstance(value, dict) else attributes(value)
        return type(value).__name__, [(key, self.mention(item)) for key, item in entries.items()]

    def of(self, value):
        lines = [self.mention(value)]
        for number, each in enumerate(self.objects):  # The list grows meanwhile.
            lines.append((number, self.content(each)))
        arrays = [(number, each) for number, each in enumerate(self.objects) if isinstance(each, np.ndarray)]
        pairs = itertools.combinations(arrays[:40], 2)
        return [*lines, ("share", [(i, j) for (i, a), (j, b) in pairs if np.shares_memory(a, b)])]


def outcome(function, arguments, calls=1):
    """What some calls on these arguments give and leave."""
    picture, lines = Picture(), []
    picture.of(arguments)
    for _ in range(calls):
        try:
            result = function(*arguments)
        except sorus.CompileError:
            raise
        except Exception as error:
            result = f"raises {type(error).__name__}"
        lines += picture.of((result, arguments))
    return lines


class Case(unittest.TestCase):
    maxDiff = None

    def agrees(self, function, make, calls=1):
        """`make` gives a tuple of new arguments."""
        compiled = sorus.jit(function)
        self.assertEqual(outcome(compiled, make(), calls), outcome(function, make(), calls))
        return compiled

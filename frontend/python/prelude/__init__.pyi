"""Declares for mypy the parts of the library that are not written in Python."""

from typing import Any

prim: Any  # The primitives and the dtypes. A name that Python reserves takes an underscore.
meta: Any  # composite/composites.cc
ufunc: Any  # composite/arithmetic/ufunc.cc

# What a parameter is meant to be. Library code tests kinds with is_a, which mypy cannot follow.
Value = Any
Number = Any
Array = Any
Axes = Any
DType = Any
Function = Any
Iterable = Any
Cursor = Any

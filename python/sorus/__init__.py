"""Compiles Python and NumPy functions and models, and finds their shapes. docs/python.md is the manual."""

from . import ir, ops
from ._errors import CompileError
from ._function import Function, jit
from ._plugins import load_plugin
from ._programs import Model, infer, load
from ._report import Report
from ._threads import get_num_threads, set_num_threads
from ._transforms import (
    checkpoint,
    custom_vjp,
    grad,
    hessian,
    hyper_map,
    jacobian,
    jvp,
    stop_gradient,
    value_and_grad,
    vjp,
    vmap,
)

__all__ = [
    "CompileError",
    "Function",
    "Model",
    "Report",
    "checkpoint",
    "custom_vjp",
    "get_num_threads",
    "grad",
    "hessian",
    "hyper_map",
    "infer",
    "ir",
    "jacobian",
    "jit",
    "jvp",
    "load",
    "load_plugin",
    "ops",
    "set_num_threads",
    "stop_gradient",
    "value_and_grad",
    "vjp",
    "vmap",
]
__version__ = "0.1.0"

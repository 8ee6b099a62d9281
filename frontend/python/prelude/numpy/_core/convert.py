"""NumPy's constants, and the conversions of operands and results that all its functions share."""

from ... import Array, Axes, DType, Value, core, meta, prim
from ...core import is_a
from ...language import errors, hooks, overloads
from ...language.numerics import is_complex
from ...stdlib import math
from .arguments import _check_placement, _distinct_axes, _require, _require_array, _same_shape, _static
from .order import _laid_out, _order_named, _with_order
from .tuples import _copies, _picked, _product
from .types import _dtype, _dtype_or, can_cast

pi: float = math.pi
e = math.e
euler_gamma = 0.5772156649015329
inf: float = math.inf
nan: float = math.nan
newaxis = None
True_: Value = prim.cast(True, prim.bool_)
False_: Value = prim.cast(False, prim.bool_)


def array(
    object: Value,
    dtype: DType = None,
    *,
    copy: Value = True,
    order: Value = "K",
    subok: bool = False,
    ndmin: int = 0,
    ndmax: int = 0,
    like: Value = None,
) -> Array:
    if like is not None:
        _check_placement(None, like)
    if ndmax != 0:
        core.unsupported("the argument 'ndmax' of array()")
    _require(not is_a(copy, "str"), "copy must be a bool or None")
    copy = None if copy is None else bool(copy)
    object = overloads.as_array(object) if is_a(object, "record") else object
    if not is_a(object, "array"):
        _require(copy is not False, "an array cannot be made of this without a copy")
        result = hooks.array_from_python(object, dtype)
        result = result if order == "K" else _laid_out(result, order)
    elif copy or (dtype is not None and not _has_dtype(object, _dtype(dtype))):
        _require(copy is not False, "the dtype cannot change without a copy")
        kind = _dtype_or(dtype, object)
        keeps_order = order is None or (kind is not object.dtype and _order_named(order) == "A")
        converted = object if dtype is None else prim.cast(object, kind)
        result = _laid_out(converted, "K" if keeps_order else order, object)
    else:
        result = _with_order(object, _order_named(order, "K"), copy is False)
    return result if ndmin <= 0 else _at_least(result, _static(ndmin))


def _has_dtype(a: Array, kind: DType) -> bool:
    return a.dtype is kind and not core.is_byteswapped(a)


def asarray(
    a: Value,
    dtype: DType = None,
    order: Value = None,
    *,
    device: Value = None,
    copy: Value = None,
    like: Value = None,
) -> Array:
    if device is not None or like is not None:
        _check_placement(device, like)
    if is_a(a, "array") and dtype is None and order is None and copy is None:
        return a
    return array(a, dtype, copy=copy, order="K" if order is None else order)


def _operand(x: Value) -> Array:
    """A number or an array."""
    return x if is_a(x, "array", "number") else array(x)


def _astype(x: Array, kind: DType) -> Array:
    """Converts only if there is a dtype to convert to."""
    return x if kind is None else meta.convert(x, _dtype(kind))


def _store(out: Array, result: Array, casting: str = "same_kind") -> Array:
    """Writes to an `out` argument, if there is one. The result is broadcast."""
    if out is None:
        return result
    _require_array(out)
    if casting == "no":
        core.require_native(out)
    if core.dtype(result) is not core.dtype(out) and not can_cast(
        core.dtype(result), core.dtype(out), casting
    ):
        errors.ufunc_type_error("cannot store a result of dtype {0} in {1}", core.dtype(result), out)
    core.assign(out, meta.convert(result, core.dtype(out)))
    return out


def _deliver(out: Array, result: Array, casting: str = "unsafe") -> Array:
    """As _store, for the functions whose `out` must have the very shape of the result."""
    if is_a(out, "array"):
        _require_shape_of(out, result)
    return _store(out, result, casting)


def _require_shape_of(out: Array, result: Array) -> None:
    _require(_same_shape(out, result), "out has shape {0}, but the result {1}", shape(out), shape(result))


def shape(a: Value) -> Value:
    return core.shape(_operand(a))


def ndim(a: Value) -> int:
    return core.length(core.shape(_operand(a)))


def size(a: Value, axis: Axes = None) -> int:
    sizes = shape(a)
    return _product(sizes if axis is None else _picked(sizes, _distinct_axes(axis, core.length(sizes))))


def _as_stored(x: Value, kind: DType) -> Array:
    """What `a[...] = x` stores in an array of this dtype. Unlike asarray, it checks NumPy's scalars too."""
    return meta.convert_item(x, _dtype_or(kind, x)) if is_a(x, "number") else asarray(x, kind)


def _new_scalar(kind: DType, x: Value = 0, /, *imaginary: Value) -> Value:
    """What a scalar type such as np.int16 gives. It checks Python's numbers, but casts NumPy's."""
    if imaginary:
        if not is_complex(kind):
            errors.type_error("{0}() takes at most one argument", kind)
        return meta.convert(complex(x, *imaginary), kind)
    if not is_a(x, "number"):
        return array(x, kind)[()]
    return meta.convert(x, kind) if is_a(x, "scalar") else meta.convert_item(x, kind)


def _at_least(a: Array, rank: int) -> Array:
    return a if a.ndim >= rank else prim.reshape(a, *_copies(1, rank - a.ndim), *a.shape)


def iscomplexobj(x: Value) -> bool:
    return is_complex(_operand(x))


def isrealobj(x: Value) -> bool:
    return not iscomplexobj(x)

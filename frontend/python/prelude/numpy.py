"""NumPy's constants and dtypes, and the conversions that all its functions share."""

from . import Array, Axes, DType, Value, core, is_a, math, meta, prim, python
from .numpy_create import array as array
from .numpy_create import ndarray as ndarray
from .numpy_elementwise import abs as abs
from .numpy_elementwise import power as power
from .numpy_elementwise import round as round
from .numpy_index import _read as _read
from .numpy_index import _write as _write
from .numpy_reduce import matmul as matmul

pi = math.pi
e = math.e
inf: float = math.inf
nan: float = math.nan
newaxis = None
bool_ = core.dtype(True)
int_ = core.dtype(int)
intp = core.dtype(int)
double = core.dtype(float)


def dtype(kind: Value) -> DType:
    if is_a(kind, "str"):
        kind = core.lookup("builtins" if kind in ("int", "float", "complex") else "numpy", kind)
    return core.dtype(kind) if is_a(kind, "dtype") else core.unsupported("this dtype")


def result_type(*args: Value) -> DType:
    return core.dtype(core.promote(*(dtype(x) if is_a(x, "dtype", "str") else x for x in args)))


def asarray(a: Value, dtype: DType = None) -> Array:
    return a if is_a(a, "array") and (dtype is None or core.dtype(a) == dtype) else array(a, dtype)


def _operand(x: Value) -> Array:
    """A number or an array."""
    return x if is_a(x, "array", "number") else array(x)


def _astype(x: Array, kind: DType) -> Array:
    """Converts only if there is a dtype to convert to."""
    return x if kind is None else meta.convert(x, dtype(kind))


def _kind_rank(x: Array) -> int:
    kind = core.dtype_kind(x)
    return 0 if kind == "b" else 1 if kind == "u" else 2 if kind == "i" else 3 if kind == "f" else 4


def _store(out: Array, result: Array) -> Array:
    """Writes to an `out` argument, if there is one."""
    if out is None:
        return result
    if core.dtype(result) is not core.dtype(out) and _kind_rank(result) > _kind_rank(out):
        python.type_error("cannot store a result of dtype {0} in {1}", core.dtype(result), out)
    core.assign(out, meta.convert(result, core.dtype(out)))
    return out


def _static(x: Value) -> int:
    x = python.as_index(x)
    return x if core.is_constant(x) else core.unsupported("an axis or a count that is known only at run time")


def _axis(axis: Value, rank: int) -> int:
    axis = _static(axis)
    if not -rank <= axis < rank:
        core.fail("bad-axis", "axis {0} is out of bounds for an array of rank {1}", axis, rank)
    return axis + rank if axis < 0 else axis


def _axes(axes: Axes, rank: int) -> Value:
    if axes is None:
        return _count(rank)
    return (
        meta.map(lambda axis: _axis(axis, rank), axes)
        if is_a(axes, "tuple", "list")
        else (_axis(axes, rank),)
    )


def _count(n: int) -> Value:
    """(0, 1, ..., n - 1)"""
    return (0, 1, 2, 3, 4, 5, 6, 7)[:n] if n <= 8 else tuple(range(n))


def _sizes(shape: Value) -> Value:
    if is_a(shape, "int", "scalar"):
        return (python.as_index(shape),)
    return meta.map(python.as_index, tuple(shape))


def shape(a: Value) -> Value:
    return core.shape(_operand(a))


def ndim(a: Value) -> int:
    return core.length(core.shape(_operand(a)))


def size(a: Value, axis: Axes = None) -> int:
    return _product(shape(a)) if axis is None else shape(a)[axis]


def _product(sizes: Value) -> int:
    return sizes[0] * _product(sizes[1:]) if core.length(sizes) > 0 else 1


def _full_ranges(sizes: Value) -> Value:
    """The operands of `slice` that take axes of these sizes whole."""
    return meta.unpack_call(prim.make_tuple, *meta.map(lambda n: (0, n, 1), sizes))

"""The attributes and methods of arrays and of NumPy's scalars."""

from . import Array, DType, Function, Value, core, is_a, numpy, prim


def _method(name: str) -> Function:
    return core.lookup("numpy", name)


shape = property(core.shape)
dtype = property(core.dtype)
itemsize = property(core.item_size)
ndim = property(lambda a: core.length(core.shape(a)))
size = property(lambda a: numpy._product(core.shape(a)))
T = property(lambda a: transpose(a) if is_a(a, "array") else a)
all = _method("all")
any = _method("any")
argmax = _method("argmax")
argmin = _method("argmin")
clip = _method("clip")
dot = _method("dot")
max = _method("max")
mean = _method("mean")
min = _method("min")
prod = _method("prod")
ravel = _method("ravel")
round = _method("round")
squeeze = _method("squeeze")
std = _method("std")
sum = _method("sum")
swapaxes = _method("swapaxes")
take = _method("take")
var = _method("var")


def _gathered(arguments: Value) -> Value:
    """f(2, 3) and f((2, 3)) mean the same."""
    return (
        arguments[0]
        if core.length(arguments) == 1 and is_a(arguments[0], "tuple", "list", "None")
        else arguments
    )


def reshape(a: Array, *shape: Value) -> Array:
    return _method("reshape")(a, _gathered(shape))


def transpose(a: Array, *axes: Value) -> Array:
    return _method("transpose")(a, _gathered(axes) if axes else None)


def astype(a: Array, dtype: DType, *, copy: bool = True) -> Array:
    return a if not copy and core.dtype(a) == dtype else prim.cast(a, numpy.dtype(dtype))


def copy(a: Array) -> Array:
    return core.copy(a) if is_a(a, "array") else a


def flatten(a: Array) -> Array:
    return core.copy(ravel(a))


def fill(a: Array, value: Value) -> None:
    a[...] = value


def item(a: Array) -> Value:
    kind = core.dtype_kind(a)
    return (float if kind == "f" else bool if kind == "b" else int)(prim.reshape(a))


def tolist(a: Array) -> Value:
    return [tolist(row) for row in a] if core.shape(a) else item(a)

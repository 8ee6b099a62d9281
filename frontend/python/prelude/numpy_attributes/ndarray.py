"""The attributes and methods of arrays and of NumPy's scalars."""

from .. import Array, Axes, DType, Function, Number, Value, core, meta, numpy, prim
from ..core import is_a
from ..language import errors, numerics, overloads
from ..numpy._core.arguments import _check_placement, _require, _sizes
from ..numpy._core.elementwise import _clip
from ..numpy._core.index import _stored_flat
from ..numpy._core.order import _is_column_major, _laid_out, _order_named
from ..numpy._core.products import _conjugated
from ..numpy._core.shape import _flat, _in_reading_order
from ..numpy._core.tuples import _has, _product
from ..numpy._core.types import _dtype

# NumPy's attributes that are not here. Any other name is a mistake.
_ABSENT: Value = core.split(
    "base byteswap ctypes data dump dumps getfield resize setfield setflags strides tobytes tofile"
)


def _method(name: str) -> Function:
    return core.lookup("numpy", name)


shape = property(core.shape)
dtype = property(core.dtype)
itemsize = property(core.item_size)
ndim = property(lambda a: core.length(core.shape(a)))
size = property(lambda a: _product(core.shape(a)))
nbytes = property(lambda a: a.size * a.itemsize)
device = property(lambda a: "cpu")
T = property(lambda a: transpose(a) if is_a(a, "array") else a)
mT = property(_method("matrix_transpose"))
real = property(_method("real"))
imag = property(_method("imag"))
flags = property(lambda a: _Flags(numpy.asarray(a)))
flat = property(lambda a: _Flat(numpy.asarray(a)))
all = _method("all")
any = _method("any")
argmax = _method("argmax")
argmin = _method("argmin")
argpartition = _method("argpartition")
argsort = _method("argsort")
clip = _clip
cumprod = _method("cumprod")
cumsum = _method("cumsum")
diagonal = _method("diagonal")
max = _method("max")
mean = _method("mean")
min = _method("min")
nonzero = _method("nonzero")
prod = _method("prod")
ravel = _method("ravel")
repeat = _method("repeat")
round = _method("round")
searchsorted = _method("searchsorted")
squeeze = _method("squeeze")
sum = _method("sum")
take = _method("take")
trace = _method("trace")


def _spread(function: Function) -> Function:
    """The methods var and std take no `correction`."""

    def method(
        a: Array,
        /,
        axis: Axes = None,
        dtype: DType = None,
        out: Array = None,
        ddof: Number = 0,
        keepdims: bool = False,
        *,
        where: Value = True,
        mean: Value = None,
    ) -> Array:
        return function(a, axis, dtype, out, ddof, keepdims, where=where, mean=mean)

    return method


std = _spread(numpy.std)
var = _spread(numpy.var)


def _gathered(arguments: Value) -> Value:
    """f(2, 3) and f((2, 3)) mean the same."""
    is_whole = core.length(arguments) == 1 and is_a(arguments[0], "tuple", "list", "range", "array", "None")
    return arguments[0] if is_whole else arguments


def reshape(a: Array, *shape: Value, order: str = "C", copy: Value = None) -> Array:
    if not shape:
        errors.type_error("reshape() needs a shape")
    return _method("reshape")(a, _gathered(shape), order, copy=copy)


def transpose(a: Array, *axes: Value) -> Array:
    return _method("transpose")(a, _gathered(axes) if axes else None)


def choose(a: Array, *choices: Value, out: Array = None, mode: str = "raise") -> Array:
    return numpy.choose(a, _gathered(choices), out, mode)


def compress(a: Array, /, condition: Value, axis: Axes = None, out: Array = None) -> Array:
    return numpy.compress(condition, a, axis, out)


def dot(a: Array, /, b: Value, out: Array = None) -> Array:
    return numpy.dot(a, b, out)


def put(a: Array, /, indices: Value, values: Value, mode: str = "raise") -> None:
    numpy.put(a, indices, values, mode)


def swapaxes(a: Array, axis1: int, axis2: int, /) -> Array:
    return numpy.swapaxes(a, axis1, axis2)


def sort(
    a: Array, /, axis: int = -1, kind: Value = None, order: Value = None, *, stable: Value = None
) -> None:
    core.assign(a, numpy.sort(a, overloads.as_index(axis), kind, order, stable=stable))


def partition(
    a: Array, /, kth: Value, axis: int = -1, kind: str = "introselect", order: Value = None
) -> None:
    core.assign(a, numpy.partition(a, kth, overloads.as_index(axis), kind, order))


def conjugate(a: Array) -> Array:
    return _conjugated(a)


conj = conjugate


def astype(
    a: Array, dtype: DType, order: str = "K", casting: str = "unsafe", subok: bool = True, copy: bool = True
) -> Array:
    overloads.as_index(subok)  # NumPy takes only an integer for this flag.
    kind = _dtype(dtype)
    if casting == "same_value":
        core.unsupported("casting by the rule 'same_value'")
    if casting != "unsafe" and not numpy.can_cast(a, kind, casting):
        errors.type_error("cannot cast {0} to {1} by the rule '{2}'", a, kind, casting)
    if not is_a(a, "array"):
        return prim.cast(a, kind)
    if order != "K" and _order_named(order) == "A":
        if _is_column_major(a, order):
            return numpy.array(a, kind, copy=copy or None, order="F")
        order = "C"
    return numpy.array(a, kind, copy=copy or None, order=order)


def view(a: Array, /, dtype: DType = ..., type: Value = None) -> Array:
    if type is not None and type is not numpy.ndarray:
        core.unsupported("a view as {0}", type)
    dtype = numpy.ndarray if dtype is ... else dtype
    if is_a(a, "scalar"):
        return view(numpy.array(a), dtype)[()]
    kind = a.dtype if dtype is numpy.ndarray else _dtype(dtype)
    old, new = a.itemsize, kind.itemsize
    a = a if dtype is numpy.ndarray else core.raw(a)
    if old == new:
        return a[...] if kind is a.dtype else prim.bitcast(a, kind)
    _require(a.ndim > 0, "an array of rank 0 can be viewed only as a dtype of the same size")
    if a.size > 0:
        is_contiguous = core.is_contiguous(a[(0,) * (a.ndim - 1)])
        _require(is_contiguous, "the last axis must be contiguous to be viewed as a dtype of another size")
    *outer, n = a.shape
    if new < old:
        return prim.reshape(prim.bitcast(a, kind), *outer, n * (old // new))
    _require(n * old % new == 0, "{0} bytes do not divide into items of {1}", n * old, new)
    return prim.bitcast(prim.reshape(a, *outer, n // (new // old), new // old), kind)


def copy(a: Array, order: str = "C") -> Array:
    return _laid_out(a, order, a) if is_a(a, "array") else a


def flatten(a: Array, order: str = "C") -> Array:
    return _flat(_in_reading_order(a, order))


def fill(a: Array, value: Value, /) -> None:
    _require(numpy.ndim(value) == 0, "an array can be filled only with a number")
    a[...] = value


def item(a: Array, *args: Value) -> Value:
    index = _gathered(args)
    if len(index) > 0:
        _require(len(index) == 1 or len(index) == a.ndim, "item() takes one index, or one for each axis")
        index = _sizes(tuple(index))
        return item(a.flat[index[0]] if len(index) == 1 else a[index])
    kind = core.dtype_kind(a)
    return (float if kind == "f" else bool if kind == "b" else complex if kind == "c" else int)(
        prim.reshape(a)
    )


def tolist(a: Array) -> Value:
    return [tolist(row) for row in a] if core.shape(a) else item(a)


def to_device(a: Array, device: Value, /, *, stream: Value = None) -> Array:
    _check_placement(device)
    _require(stream is None, "the CPU has no streams")
    return a


def __array_namespace__(a: Array, /, *, api_version: Value = None) -> Value:
    versions = (None, "2021.12", "2022.12", "2023.12", "2024.12")
    _require(_has(versions, api_version), "there is no version {0} of the array API", api_version)
    return numpy


class _Flat:
    """The elements of an array in row-major order."""

    def __init__(self, base: Array) -> None:
        self.base = base

    def __array__(self) -> Array:
        return _flat(self.base)

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Value:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Value) -> Array:
        items = self.__array__()[index]
        return copy(items) if is_a(index, "slice") else items

    def __setitem__(self, index: Value, value: Value) -> None:
        """The values are repeated as often as it takes."""
        base = self.base if self.base.ndim else self.base[None]
        if _stored_flat(base, index, value):
            return
        positions = prim.iota(base.size)[index]
        if is_a(positions, "scalar"):
            _require(numpy.ndim(value) == 0, "an element can be set only to a number")
            item = meta.convert_item(value, base.dtype, "ValueError") if is_a(value, "number") else value
            base[numpy.unravel_index(positions, base.shape)] = item
            return
        values = numpy.asarray(value, base.dtype)
        if values.size > 0:
            values = numpy.resize(values, positions.shape) if values.ndim else values
            base[numpy.unravel_index(positions, base.shape)] = values


class _Flags:
    """What `a.flags` says of where the elements lie."""

    def __init__(self, base: Array) -> None:
        core.put(self, "base", base)

    def __getattr__(self, name: str) -> Value:
        if name == "c_contiguous" or name == "contiguous":
            return core.is_contiguous(self.base)
        if name == "f_contiguous" or name == "fortran":
            return core.is_contiguous(self.base.T)
        if name == "fnc":
            return self.f_contiguous and not self.c_contiguous
        if name == "forc":
            return self.f_contiguous or self.c_contiguous
        return core.unsupported("the flag '{0}' of an array", name)

    def __getitem__(self, key: str) -> bool:
        at = core.position(core.split("C C_CONTIGUOUS CONTIGUOUS F F_CONTIGUOUS FORTRAN FNC FORC"), key)
        if at is None:
            return self.__getattr__(key)
        return self.__getattr__("contiguous" if at < 3 else "fortran" if at < 6 else ("fnc", "forc")[at - 6])

    def __setattr__(self, name: str, value: Value) -> None:
        core.unsupported("setting the flag '{0}' of an array", name)

    def __setitem__(self, key: str, value: Value) -> None:
        self.__setattr__(key, value)


def _set(a: Array, name: str, value: Value) -> None:
    if name == "shape":
        core.set_shape(a, reshape(a, value))
    elif name == "flat":
        a.flat[:] = value
    elif name == "imag" and not numerics.is_complex(a):
        errors.type_error("{0} has no imaginary part to set", a)
    elif name == "real" or name == "imag":
        getattr(a, name)[...] = numpy.asarray(value)
    elif name == "dtype" or name == "strides":
        core.unsupported("setting the attribute '{1}' of {0}", a, name)
    else:
        errors.attribute_error("{0} has no attribute '{1}' that can be set", a, name)

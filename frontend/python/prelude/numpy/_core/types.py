"""Dtypes, their families and their limits.

A dtype, such as prim.float32, is a constant of the IR. Its scalar type, np.float32, is a class.
"""

from ... import Array, DType, Function, Value, core, meta, prim
from ...core import is_a
from ...language import ancestry, errors, iterators, protocols
from ...language.numerics import is_complex, is_dtype, is_float, is_inexact, is_integer, is_scalar_type
from .arguments import _check_placement, _option, _require
from .tuples import _filtered, _has, _without


def _scalar_type(kind: DType) -> Value:
    return core.make("class", core.text("{0}", kind), (), "__sorus_dtype__", kind)


def _is_numpy_type(x: Value) -> bool:
    return is_dtype(x) or is_scalar_type(x)


def _scalar_type_of(x: Value) -> Value:
    kind = core.dtype(x)
    return bool_ if kind is prim.bool_ else core.lookup("numpy", core.text("{0}", kind))


bool_ = _scalar_type(prim.bool_)
int8 = _scalar_type(prim.int8)
int16 = _scalar_type(prim.int16)
int32 = _scalar_type(prim.int32)
int64 = _scalar_type(prim.int64)
uint8 = _scalar_type(prim.uint8)
uint16 = _scalar_type(prim.uint16)
uint32 = _scalar_type(prim.uint32)
uint64 = _scalar_type(prim.uint64)
float16 = _scalar_type(prim.float16)
bfloat16 = _scalar_type(prim.bfloat16)
float32 = _scalar_type(prim.float32)
float64 = _scalar_type(prim.float64)
complex64 = _scalar_type(prim.complex64)
complex128 = _scalar_type(prim.complex128)

byte = int8
short = int16
intc = int32
intp = int64
int_ = int64
long = int64
longlong = int64
ubyte = uint8
ushort = uint16
uintc = uint32
uintp = uint64
uint = uint64
ulong = uint64
ulonglong = uint64
half = float16
single = float32
double = float64
csingle = complex64
cdouble = complex128

# A dtype, its character, and its other names.
_SPELLINGS = (
    (prim.bool_, "? b1 bool bool_"),
    (prim.int8, "b i1 int8 byte"),
    (prim.int16, "h i2 int16 short"),
    (prim.int32, "i i4 int32 intc"),
    (prim.int64, "l q p n i8 int64 int int_ intp long longlong"),
    (prim.uint8, "B u1 uint8 ubyte"),
    (prim.uint16, "H u2 uint16 ushort"),
    (prim.uint32, "I u4 uint32 uintc"),
    (prim.uint64, "L Q P N u8 uint64 uint uintp ulong ulonglong"),
    (prim.float16, "e f2 float16 half"),
    (prim.float32, "f f4 float32 single"),
    (prim.float64, "d f8 float64 float double"),
    (prim.complex64, "F c8 complex64 csingle"),
    (prim.complex128, "D c16 complex128 complex cdouble"),
    (prim.bfloat16, "E bfloat16"),
)


def dtype(dtype: Value, align: bool = False, copy: bool = False, **kwargs: Value) -> DType:
    if align or copy or kwargs:
        core.unsupported("options of dtype()")
    return _dtype(dtype)


def _dtype(kind: Value) -> DType:
    if is_a(kind, "dtype", "scalar"):
        return core.dtype(kind)
    if is_scalar_type(kind):
        return core.get(kind, "__sorus_dtype__")
    if kind is None:
        return prim.float64
    if is_a(kind, "number", "array"):
        return errors.type_error("{0} is not a dtype", kind)
    rows = _filtered(lambda row: _spells(kind, core.split(row[1])), _SPELLINGS) if is_a(kind, "str") else ()
    return rows[0][0] if rows else core.unsupported("the dtype {0}", kind)


def _same_dtype(a: Value, b: Value) -> bool:
    """A dtype equals whatever spells it."""
    for x in (a, b):
        if not is_a(x, "dtype", "scalar", "str", "None") and not is_scalar_type(x):
            return False
    return _dtype(a) is _dtype(b)


def _spells(text: str, words: Value) -> bool:
    return _has(words, text) or _has(meta.map(lambda word: core.text("<{0}", word), words), text)


def _dtype_or(kind: DType, fallback: Value) -> DType:
    return core.dtype(fallback) if kind is None else _dtype(kind)


def _inexact(x: Array) -> Array:
    return x if is_inexact(x) else meta.convert(x, prim.float64)


def _part_type(x: Array) -> DType:
    return (
        prim.float32 if core.dtype(x) is prim.complex64 else prim.float64 if is_complex(x) else core.dtype(x)
    )


def result_type(*arrays_and_dtypes: Value) -> DType:
    _require(core.length(arrays_and_dtypes) > 0, "result_type() needs at least one array or dtype")
    operands = meta.map(lambda x: _dtype(x) if is_a(x, "dtype", "class", "str") else x, arrays_and_dtypes)
    return core.dtype(core.promote(*operands))


def promote_types(type1: DType, type2: DType, /) -> DType:
    return core.promote(_dtype(type1), _dtype(type2))


def can_cast(from_: Value, to: DType, casting: str = "safe") -> bool:
    source, target = core.dtype(from_) if is_a(from_, "array") else _dtype(from_), _dtype(to)
    level = _option("casting", casting, "no, equiv, safe, same_kind, unsafe")
    if level == 0:
        core.require_native(from_)
    if level == 3:
        kinds = ("b", "u", "i", "f", "c")
        return core.position(kinds, core.dtype_kind(source)) <= core.position(kinds, core.dtype_kind(target))
    return level == 4 or (core.promote(source, target) if level == 2 else source) is target


def _cast(x: Array, kind: DType, casting: str, fail: Function = errors.type_error) -> Array:
    """As _astype, if the rule allows it. A Python number may take any dtype that it would promote to."""
    if kind is None:
        return x
    kind = _dtype(kind)
    is_weak = is_a(x, "int", "float", "complex") and core.promote(x, kind) is kind
    if not (is_weak and casting != "equiv") and not can_cast(
        x if is_a(x, "array") else core.dtype(x), kind, casting
    ):
        fail("cannot cast {0} to {1} by the rule '{2}'", x, kind, casting)
    return _forced(x, kind)


def _cast_operand(x: Array, kind: DType, casting: str) -> Array:
    """As _cast, for a ufunc."""
    return _cast(x, kind, casting, errors.ufunc_type_error)


def _forced(x: Array, kind: DType) -> Array:
    """An unsafe cast. Only a Python int is checked."""
    return prim.cast(x, kind) if is_a(x, "complex") else meta.convert(x, kind)


def astype(x: Array, dtype: DType, /, *, copy: bool = True, device: Value = None) -> Array:
    if not is_a(x, "array", "scalar"):
        errors.type_error("astype() takes an array, not {0}", x)
    _check_placement(device)
    kind = _dtype_or(dtype, float)
    return x if not copy and core.dtype(x) is kind and not core.is_byteswapped(x) else prim.cast(x, kind)


def _family(name: str, kinds: str) -> Value:
    """An abstract scalar type, which includes the dtypes of these kinds and the families within it."""
    letters = core.characters(kinds)

    def includes(cls: Value) -> bool:
        if is_scalar_type(cls):
            return _has(letters, core.dtype_kind(_dtype(cls)))
        return is_a(cls, "class") and ancestry.declares(cls, "_kinds") and not _without(cls._kinds, letters)

    return core.make("class", name, (), "__sorus_includes__", includes, "_kinds", letters)


generic = _family("generic", "biufc")
number = _family("number", "iufc")
integer = _family("integer", "iu")
signedinteger = _family("signedinteger", "i")
unsignedinteger = _family("unsignedinteger", "u")
inexact = _family("inexact", "fc")
floating = _family("floating", "f")
complexfloating = _family("complexfloating", "c")


def issubdtype(arg1: Value, arg2: Value) -> bool:
    return issubclass(
        *meta.map(lambda x: x if is_a(x, "class") else _scalar_type_of(_dtype(x)), (arg1, arg2))
    )


def isdtype(dtype: DType, kind: Value) -> bool:
    if not _is_numpy_type(dtype):
        errors.type_error("{0} is not one of NumPy's dtypes", dtype)
    dtype = _dtype(dtype)
    if is_a(kind, "tuple"):
        return _has(meta.map(lambda each: isdtype(dtype, each), kind), True)
    if _is_numpy_type(kind):
        return dtype is _dtype(kind)
    if not is_a(kind, "str"):
        errors.type_error("{0} is neither a dtype nor a kind of dtype", kind)
    names = (
        "bool",
        "signed integer",
        "unsigned integer",
        "integral",
        "real floating",
        "complex floating",
        "numeric",
    )
    at = core.position(names, kind)
    _require(at is not None, "'{0}' is not a kind of dtype", kind)
    return _has(core.characters(("b", "i", "u", "iu", "f", "c", "iufc")[at]), core.dtype_kind(dtype))


def isscalar(element: Value) -> bool:
    return is_a(element, "number", "str", "text")


def iterable(y: Value) -> bool:
    if is_a(y, "record"):
        return iterators.is_lazy(y) or protocols.defines(y, "__iter__") or protocols.defines(y, "__getitem__")
    return y.ndim > 0 if is_a(y, "array") else is_a(y, "tuple", "list", "dict", "range", "str", "text")


def _described(x: Value) -> DType:
    return core.dtype(x) if is_a(x, "number") else _dtype(x)


class _Private:
    """NumPy's own class of that name keeps other state than ours, so an instance cannot be returned."""

    __sorus_private__ = True


class finfo(_Private):
    def __init__(self, dtype: Value) -> None:
        kind = self.dtype = _part_type(_described(dtype))
        _require(is_float(kind), core.text("{0} is not a floating-point dtype", kind))
        self.bits = 8 * core.item_size(kind)
        self.nexp = self.iexp = 11 if kind is prim.float64 else 5 if kind is prim.float16 else 8
        self.nmant, self.maxexp = self.bits - 1 - self.nexp, 1 << (self.nexp - 1)
        self.minexp, self.machep, self.negep = 2 - self.maxexp, -self.nmant, -self.nmant - 1
        self.precision = self.nmant * 3 // 10
        self.eps, self.epsneg = prim.cast(2.0**self.machep, kind), prim.cast(2.0**self.negep, kind)
        self.tiny = self.smallest_normal = prim.cast(2.0**self.minexp, kind)
        self.smallest_subnormal = self.tiny * self.eps
        self.max = (2 - self.eps) * 2.0 ** (self.maxexp - 1)
        self.min, self.resolution = -self.max, prim.cast(10.0**-self.precision, kind)


class iinfo(_Private):
    def __init__(self, int_type: Value) -> None:
        kind = self.dtype = _described(int_type)
        _require(is_integer(kind), core.text("{0} is not an integer dtype", kind))
        self.bits, self.kind = 8 * core.item_size(kind), core.dtype_kind(kind)
        self.min = -1 << (self.bits - 1) if self.kind == "i" else 0

    @property
    def max(self) -> int:
        if self.dtype is prim.uint64:
            core.unsupported("the greatest uint64 as an int, which has 64 bits and a sign")
        return ~self.min if self.min else (1 << self.bits) - 1

"""Dtypes, their families and their limits. A dtype and its scalar type, such as np.float32, are one value."""

from . import Array, DType, Value, core, is_a, iterators, meta, objects, prim, python
from .numpy import _filtered, _has, _operand, _option, _require, _without

bool_: DType = core.dtype(bool)
byte: DType = core.lookup("numpy", "int8")
short: DType = core.lookup("numpy", "int16")
intc: DType = core.lookup("numpy", "int32")
intp: DType = core.dtype(int)
int_ = intp
long = intp
longlong = intp
ubyte: DType = core.lookup("numpy", "uint8")
ushort: DType = core.lookup("numpy", "uint16")
uintc: DType = core.lookup("numpy", "uint32")
uintp: DType = core.lookup("numpy", "uint64")
uint = uintp
ulong = uintp
ulonglong = uintp
half: DType = core.lookup("numpy", "float16")
single: DType = core.lookup("numpy", "float32")
double: DType = core.dtype(float)
csingle: DType = core.lookup("numpy", "complex64")
cdouble: DType = core.dtype(complex)

# A dtype, its character, and its other names.
_SPELLINGS = (
    (bool_, "? b1 bool bool_"),
    (byte, "b i1 int8 byte"),
    (short, "h i2 int16 short"),
    (intc, "i i4 int32 intc"),
    (intp, "l q p n i8 int64 int int_ intp long longlong"),
    (ubyte, "B u1 uint8 ubyte"),
    (ushort, "H u2 uint16 ushort"),
    (uintc, "I u4 uint32 uintc"),
    (uintp, "L Q P N u8 uint64 uint uintp ulong ulonglong"),
    (half, "e f2 float16 half"),
    (single, "f f4 float32 single"),
    (double, "d f8 float64 float double"),
    (csingle, "F c8 complex64 csingle"),
    (cdouble, "D c16 complex128 complex cdouble"),
    (core.lookup("numpy", "bfloat16"), "E bfloat16"),
)


def dtype(kind: Value) -> DType:
    if is_a(kind, "dtype"):
        return core.dtype(kind)
    if kind is None or is_a(kind, "scalar"):
        return double if kind is None else core.dtype(kind)
    if is_a(kind, "number", "array"):
        return python.type_error("{0} is not a dtype", kind)
    rows = _filtered(lambda row: _spells(kind, core.words(row[1])), _SPELLINGS) if is_a(kind, "str") else ()
    return rows[0][0] if rows else core.unsupported("the dtype {0}", kind)


def _spells(text: str, words: Value) -> bool:
    return _has(words, text) or _has(meta.map(lambda word: core.text("<{0}", word), words), text)


def _dtype_or(kind: DType, fallback: Value) -> DType:
    return core.dtype(fallback) if kind is None else dtype(kind)


def _is_float(x: Array) -> bool:
    return core.dtype_kind(x) == "f"


def _is_complex(x: Array) -> bool:
    return core.dtype_kind(x) == "c"


def _is_inexact(x: Array) -> bool:
    return core.position(("f", "c"), core.dtype_kind(x)) is not None


def _is_integer(x: Array) -> bool:
    return core.position(("i", "u"), core.dtype_kind(x)) is not None


def _is_half(x: Array) -> bool:
    return core.item_size(x) == 2 and _is_float(x)


def _inexact(x: Array) -> Array:
    return x if _is_inexact(x) else meta.convert(x, double)


def _part_type(x: Array) -> DType:
    return single if core.dtype(x) is csingle else double if _is_complex(x) else core.dtype(x)


def result_type(*arrays_and_dtypes: Value) -> DType:
    operands = meta.map(lambda x: dtype(x) if is_a(x, "dtype", "str") else x, arrays_and_dtypes)
    return core.dtype(core.promote(*operands))


def promote_types(type1: DType, type2: DType, /) -> DType:
    return core.promote(dtype(type1), dtype(type2))


def can_cast(from_: Value, to: DType, casting: str = "safe") -> bool:
    source, target = core.dtype(from_) if is_a(from_, "array") else dtype(from_), dtype(to)
    if casting == "same_kind":
        kinds = ("b", "u", "i", "f", "c")
        return core.position(kinds, core.dtype_kind(source)) <= core.position(kinds, core.dtype_kind(target))
    level = _option("casting", casting, "no, equiv, safe, unsafe")
    return level == 3 or (core.promote(source, target) if level == 2 else source) is target


def _cast(x: Array, kind: DType, casting: str) -> Array:
    """As _astype, if the rule allows it. A Python number may take any dtype that it would promote to."""
    if kind is None:
        return x
    kind = dtype(kind)
    if core.promote(x, kind) is not kind and not can_cast(core.dtype(x), kind, casting):
        python.type_error("cannot cast {0} to {1} by the rule '{2}'", x, kind, casting)
    return meta.convert(x, kind)


def astype(x: Array, dtype: DType, /, *, copy: bool = True, device: Value = None) -> Array:
    if not is_a(x, "array", "scalar"):
        python.type_error("astype() takes an array, not {0}", x)
    kind = _dtype_or(dtype, float)
    return x if not copy and core.dtype(x) is kind else prim.cast(x, kind)


def _family(name: str, kinds: str) -> Value:
    """An abstract scalar type, which includes the dtypes of these kinds and the families within it."""
    letters = core.characters(kinds)

    def includes(cls: Value) -> bool:
        if is_a(cls, "dtype"):
            return core.dtype(cls) is cls and _has(letters, core.dtype_kind(cls))
        return is_a(cls, "class") and hasattr(cls, "_kinds") and not _without(cls._kinds, letters)

    return core.make("class", name, (), "__includes__", includes, "_kinds", letters)


generic = _family("generic", "biufc")
number = _family("number", "iufc")
integer = _family("integer", "iu")
signedinteger = _family("signedinteger", "i")
unsignedinteger = _family("unsignedinteger", "u")
inexact = _family("inexact", "fc")
floating = _family("floating", "f")
complexfloating = _family("complexfloating", "c")


def issubdtype(arg1: Value, arg2: Value) -> bool:
    return issubclass(*meta.map(lambda x: x if is_a(x, "class") else dtype(x), (arg1, arg2)))


def isdtype(dtype: DType, kind: Value) -> bool:
    if is_a(kind, "tuple"):
        return _has(meta.map(lambda each: isdtype(dtype, each), kind), True)
    if is_a(kind, "dtype"):
        return dtype is kind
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
        return iterators.is_lazy(y) or objects.defines(y, "__iter__") or objects.defines(y, "__getitem__")
    return y.ndim > 0 if is_a(y, "array") else is_a(y, "tuple", "list", "dict", "range", "str", "text")


def iscomplexobj(x: Value) -> bool:
    return _is_complex(_operand(x))


def isrealobj(x: Value) -> bool:
    return not iscomplexobj(x)


def _described(x: Value) -> DType:
    return core.dtype(x) if is_a(x, "number") else dtype(x)


class finfo:
    def __init__(self, dtype: Value) -> None:
        kind = self.dtype = _part_type(_described(dtype))
        _require(_is_float(kind), core.text("{0} is not a floating-point dtype", kind))
        self.bits = 8 * core.item_size(kind)
        self.nexp = self.iexp = 11 if kind is double else 5 if kind is half else 8
        self.nmant, self.maxexp = self.bits - 1 - self.nexp, 1 << (self.nexp - 1)
        self.minexp, self.machep, self.negep = 2 - self.maxexp, -self.nmant, -self.nmant - 1
        self.precision = self.nmant * 3 // 10
        self.eps, self.epsneg = prim.cast(2.0**self.machep, kind), prim.cast(2.0**self.negep, kind)
        self.tiny = self.smallest_normal = prim.cast(2.0**self.minexp, kind)
        self.smallest_subnormal = self.tiny * self.eps
        self.max = (2 - self.eps) * 2.0 ** (self.maxexp - 1)
        self.min, self.resolution = -self.max, prim.cast(10.0**-self.precision, kind)


class iinfo:
    def __init__(self, int_type: Value) -> None:
        kind = self.dtype = _described(int_type)
        _require(_is_integer(kind), core.text("{0} is not an integer dtype", kind))
        self.bits, self.kind = 8 * core.item_size(kind), core.dtype_kind(kind)
        self.min = -1 << (self.bits - 1) if self.kind == "i" else 0

    @property
    def max(self) -> int:
        if self.dtype is uintp:
            core.unsupported("the greatest uint64 as an int, which has 64 bits and a sign")
        return ~self.min if self.min else (1 << self.bits) - 1

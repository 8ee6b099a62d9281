"""Python's builtins. `bool`, `int`, `float` and `complex` are number types, which python.call calls."""

from .. import Function, Iterable, Number, Value, core, meta, prim, ufunc
from ..core import is_a
from ..language import ancestry, complexes, dicts, errors, exceptions, hooks, iterators, lists, numerics
from ..language import objects, overloads, protocols, python, reflection, texts
from . import typing

object: Value = core.make("class", "object", (), "__sorus_settable__", ())
NotImplemented: Value = core.make("class", "NotImplemented", ())
_NoneType: Value = core.make("class", "NoneType", (), "__sorus_recipe__", ("NoneType",))


def len(x: Value, /) -> int:
    if is_a(x, "tuple", "list", "str"):
        return core.length(x)
    if is_a(x, "array"):
        shape = core.shape(x)
        return shape[0] if shape else errors.type_error("an array of rank 0 has no length")
    if is_a(x, "dict"):
        return dicts.__len__(x)
    if is_a(x, "text"):
        return core.unsupported("the length of a string that is known only at run time")
    if is_a(x, "range"):
        return iterators.range_length(x)
    length = overloads.as_index(protocols.call_special(x, "__len__"))
    prim.check(length >= 0, "ValueError", "__len__() must not be negative")
    return length


def range(start: Value, stop: Value = ..., step: Value = 1, /) -> Value:
    if stop is ...:
        return core.make("range", 0, overloads.as_index(start), 1)
    prim.check(overloads.as_index(step) != 0, "ValueError", "the step of a range must not be zero")
    return core.make("range", overloads.as_index(start), overloads.as_index(stop), overloads.as_index(step))


def slice(*bounds: Value) -> Value:
    if core.position((1, 2, 3), core.length(bounds)) is None:
        errors.type_error("slice() takes 1 to 3 arguments")
    start, stop, step = (None, *bounds, None) if core.length(bounds) == 1 else (*bounds, None)[:3]
    return core.make("slice", start, stop, step)


def tuple(iterable: Iterable = (), /) -> Value:
    if is_a(iterable, "tuple"):
        return iterable
    return core.items(iterable if is_a(iterable, "list") else list(iterable))


def list(iterable: Iterable = (), /) -> Value:
    return lists.copy(iterable) if is_a(iterable, "list") else [item for item in iterable]


def dict(source: Iterable = (), /, **more: Value) -> Value:
    table = dicts.copy(source) if is_a(source, "dict") else {}
    dicts.update(table, () if is_a(source, "dict") else source, **more)
    return table


def str(object: Value = "", encoding: Value = ..., errors: Value = ...) -> Value:
    if encoding is not ... or errors is not ...:
        core.unsupported("decoding bytes")
    return texts.field(object, "s", "")


def repr(x: Value, /) -> Value:
    return texts.field(x, "r", "")


def format(x: Value, spec: Value = "", /) -> Value:
    return texts.field(x, "", spec)


def print(
    *values: Value, sep: Value = " ", end: Value = "\n", file: Value = None, flush: bool = False
) -> None:
    if file is not None:
        core.unsupported("printing to a file")
    if not is_a(sep, "str", "text", "None") or not is_a(end, "str", "text", "None"):
        errors.type_error("sep and end must be strings or None, not {0} and {1}", sep, end)
    texts.show(values, " " if sep is None else sep, "\n" if end is None else end)
    if flush:
        prim.print_("")  # The host takes an empty text for that.


def iter(iterable: Iterable, sentinel: Value = ..., /) -> Value:
    if sentinel is not ...:
        core.unsupported("iter() with a sentinel")
    return iterators.over(iterable)


def next(iterator: Value, /, *default: Value) -> Value:
    errors.at_most_one(default, "next")
    if not iterators.is_lazy(iterator):
        if default and core.may_raise("StopIteration", protocols.call_special, iterator, "__next__"):
            core.unsupported("catching the StopIteration that {0} may raise", iterator)
        return protocols.call_special(iterator, "__next__")
    item = iterators.step(iterator)
    if not is_a(item, "unbound"):
        return item
    if default:
        return default[0]
    raise StopIteration("the iterator has no more items")


def zip(*iterables: Iterable, strict: bool = False) -> Value:
    return iterators.zipped(iterables, strict and core.length(iterables) > 1)


def enumerate(iterable: Iterable, start: int = 0) -> Value:
    return iterators.numbered(iterable, overloads.as_index(start))


def reversed(sequence: Value, /) -> Value:
    if protocols.defines(sequence, "__reversed__"):
        return protocols.call_special(sequence, "__reversed__")
    is_view = is_a(sequence, "dict") or isinstance(sequence, iterators.View)
    return iterators.backward(list(sequence) if is_view else sequence)


def map(function: Function, iterable: Iterable, /, *more: Iterable) -> Value:
    if not more:
        return iterators.mapped(lambda item: iterators.call_for_item(function, item), iterable)
    return iterators.mapped(lambda row: iterators.call_for_item(function, *row), zip(iterable, *more))


def filter(test: Function, iterable: Iterable, /) -> Value:
    return (item for item in iterable if (item if test is None else iterators.call_for_item(test, item)))


def sum(iterable: Iterable, /, start: Value = 0) -> Value:
    if is_a(start, "str", "text"):
        errors.type_error("sum() cannot add up strings")
    for item in iterable:
        start = start + item
    return start


def any(iterable: Iterable, /) -> bool:
    for item in iterable:
        if item:
            return True
    return False


def all(iterable: Iterable, /) -> bool:
    for item in iterable:
        if not item:
            return False
    return True


def _extreme(op: Function, beats: Function, args: Value, key: Function, options: Value) -> Value:
    if not args or (options and (core.length(args) > 1 or tuple(options) != ("default",))):
        errors.type_error("min() and max() take a key, and either values or an iterable and a default")
    if core.length(args) == 2 and key is None and is_a(args[0], "int") and is_a(args[1], "int"):
        return op(args[0], args[1])
    best = best_key = core.unbound()
    for item in args[0] if core.length(args) == 1 else args:
        item_key = item if key is None else key(item)
        if is_a(best, "unbound") or beats(item_key, best if key is None else best_key):
            best, best_key = item, None if key is None else item_key
    if not is_a(best, "unbound"):
        return best
    if "default" in options:
        return options["default"]
    raise ValueError("the sequence is empty")


def min(*args: Value, key: Function = None, **options: Value) -> Value:
    return _extreme(prim.minimum, core.lookup("operator", "lt"), args, key, options)


def max(*args: Value, key: Function = None, **options: Value) -> Value:
    return _extreme(prim.maximum, core.lookup("operator", "gt"), args, key, options)


def sorted(iterable: Iterable, /, *, key: Function = None, reverse: bool = False) -> Value:
    items = list(iterable)
    lists.sort(items, key=key, reverse=reverse)
    return items


def abs(x: Value, /) -> Value:
    if is_a(x, "complex"):
        return complexes.magnitude(x)
    if is_a(x, "bool", "int", "float"):
        return prim.abs(meta.convert(x, core.promote(x, int)))
    return hooks.abs(x) if is_a(x, "scalar", "array") else protocols.call_special(x, "__abs__")


def divmod(a: Number, b: Number, /) -> Value:
    if is_a(a, "record") or is_a(b, "record"):
        return python.binary(a, b, "divmod", "divmod()")
    return a // b, a % b


def pow(base: Number, exp: Number, mod: Number = None) -> Number:
    if mod is None:
        return base**exp
    if not (is_a(base, "bool", "int") and is_a(exp, "bool", "int") and is_a(mod, "bool", "int")):
        if is_a(base, "record"):
            return protocols.call_special(base, "__pow__", exp, mod)
        errors.type_error("pow() with a modulus takes only Python's ints")
    prim.check(mod != 0, "ValueError", "the modulus of pow() must not be zero")
    size = abs(mod)
    result, base, exp = 1 % size, base % size if exp >= 0 else _inverse(base % size, size), abs(exp)
    while exp > 0:
        if exp & 1:
            result = _product_modulo(result, base, size)
        base, exp = _product_modulo(base, base, size), exp >> 1
    return result % mod


def _product_modulo(a: int, b: int, size: int) -> int:
    if size < 2**31:
        return a * b % size
    total = 0
    while b > 0:
        total = (total - size + a) % size if b & 1 else total
        a, b = (a - size + a) % size, b >> 1
    return total


def _inverse(a: int, size: int) -> int:
    """By Euclid's algorithm, in which a = x * (the first a) and b = y * (the first a), modulo the size."""
    b, x, y = size, 1, 0
    while b != 0:
        a, b, x, y = b, a % b, y, x - a // b * y
    prim.check(a == 1, "ValueError", "the base has no inverse for this modulus")
    return x % size


def round(number: Number, ndigits: Number = None) -> Number:
    if not is_a(number, "bool", "int", "float", "scalar") or core.dtype_kind(number) == "c":
        return protocols.call_special(number, "__round__", *(() if ndigits is None else (ndigits,)))
    if is_a(number, "scalar") and core.dtype_kind(number) == "b":
        return errors.type_error("{0} has no method __round__", number)
    if ndigits is None:
        return int(ufunc.rint(number) if core.dtype_kind(number) == "f" else number)
    ndigits = overloads.as_index(ndigits)
    if is_a(number, "scalar"):
        return hooks.round(number, ndigits)
    if is_a(number, "float"):
        return _round_float(number, ndigits)
    if ndigits < -19 or (ndigits == -19 and -5 * 10**18 <= number <= 5 * 10**18):
        return 0
    unit = 10 ** max(-ndigits, 0)
    whole, rest = divmod(number, unit)
    return (whole + (2 * rest + whole % 2 > unit)) * unit


def _halves(x: float) -> Value:
    """Two floats of at most 26 bits each whose sum is x, so that their products are exact."""
    unit = prim.power(2.0, prim.floor(prim.log2(prim.abs(x))) - 24.0)
    high = prim.rint(x / unit) * unit
    return high, x - high


def _round_float(x: float, digits: int) -> float:
    """Python rounds the exact value, so where scaling lands on a tie, its rounding error decides."""
    errors.refuse_unless(abs(digits) <= 22, "rounding to {0} digits", digits)
    unit = prim.power(10.0, float(abs(digits)))
    scaled = x * unit if digits >= 0 else x / unit
    if not prim.abs(scaled) < 2.0**53:
        return x
    whole = prim.rint(scaled)
    if prim.abs(scaled - whole) == 0.5:
        (a, b), (c, d) = _halves(x if digits >= 0 else scaled), _halves(unit)
        error = a * c - (scaled if digits >= 0 else x) + a * d + b * c + b * d
        if error != 0:
            whole = prim.copysign(scaled + prim.copysign(0.5, error if digits >= 0 else -error), x)
    return whole / unit if digits >= 0 else whole * unit


def type(x: Value, /, *definition: Value) -> Value:
    if definition:
        core.unsupported("making a class by calling type()")
    if is_a(x, "class"):
        ancestry.refuse_metaclass(x)
    if is_a(x, "function", "closure", "method", "name") and _type(x) is not type:
        core.unsupported("the type of {0}", x)
    if numerics.is_dtype(x) or x is NotImplemented or (is_a(x, "record") and _is_stand_in(_type(x))):
        core.unsupported("the type of {0}", x)
    return _type(x)


def _is_stand_in(cls: Value) -> bool:
    """Whether one class of the library serves for several of Python's."""
    return cls is iterators.Iterator or cls is iterators.View or cls is objects.Attributes


def _type(x: Value) -> Value:
    """For a function or an iterator, only a stand-in."""
    if is_a(x, "number"):
        return hooks.scalar_type_of(x) if is_a(x, "scalar") else core.promote(x)
    if is_a(x, "record"):
        return prim.tuple_getitem(x, 0)
    if is_a(x, "tuple", "list", "dict", "range", "slice", "str"):
        return core.lookup("builtins", core.kind(x))
    if numerics.is_dtype(x):
        return hooks.dtype
    if is_a(x, "array", "text"):
        return hooks.ndarray if is_a(x, "array") else str
    if x is None:
        return _NoneType
    if is_a(x, "dtype") or (is_a(x, "class") and x is not NotImplemented) or _is_built_in_class(x):
        return type
    return core.make("class", core.kind(x), ())


def _is_built_in_class(x: Value) -> bool:
    """The library writes these classes as functions."""
    kinds = (dict, list, range, slice, str, tuple, type, hooks.dtype, hooks.ndarray)
    return is_a(x, "function") and core.position(kinds, x) is not None


def issubclass(cls: Value, other: Value, /) -> bool:
    if is_a(other, "tuple"):
        return any(issubclass(cls, each) for each in other)
    if numerics.is_dtype(cls) or numerics.is_dtype(other):
        return errors.type_error("a dtype is not a class")
    if is_a(other, "record") and prim.tuple_getitem(other, 0) is python.Union:
        return issubclass(cls, other._members)
    if not is_a(other, "class", "dtype") and not _is_built_in_class(other):
        is_library = is_a(other, "function", "closure", "method", "name")
        return (core.unsupported if is_library else errors.type_error)("{0} as a class to test for", other)
    if cls is other or other is object:
        return True
    if is_a(other, "class") and ancestry.declares(other, "__sorus_includes__"):
        return other.__sorus_includes__(cls)
    if numerics.is_scalar_type(cls):
        return (other is float or other is complex) and hooks.as_dtype(cls) is core.dtype(other)
    if is_a(cls, "class") and (typing.NamedTuple if other is tuple else other) in ancestry.lineage(cls):
        return True
    if is_a(other, "class") and ancestry.declares(other, "__sorus_virtual__"):
        ancestry.refuse_metaclass(other)
    return cls is bool and other is int


def isinstance(x: Value, cls: Value, /) -> bool:
    return issubclass(_type(x), cls)


def callable(x: Value, /) -> bool:
    if is_a(x, "dtype"):
        return not numerics.is_dtype(x)
    if is_a(x, "name", "class"):
        modules = "builtins cmath collections dataclasses functools itertools math operator typing"
        names = core.split(f"{modules} numpy numpy.fft numpy.linalg sorus sorus.ops builtins.NotImplemented")
        return core.position(names, core.public_name(x)) is None
    return is_a(x, "function", "closure", "method") or protocols.defines(x, "__call__")


def hasattr(x: Value, name: Value, /) -> bool:
    return not is_a(reflection.probe(x, name), "unbound")


def getattr(x: Value, name: Value, /, *default: Value) -> Value:
    errors.at_most_one(default, "getattr")
    if not default:
        return reflection.get(x, name)
    attribute = reflection.probe(x, name)
    return default[0] if is_a(attribute, "unbound") else attribute


def vars(x: Value = ..., /) -> Value:
    if x is ...:
        core.unsupported("vars() without an argument")
    return objects.get(x, "__dict__")


def setattr(x: Value, name: Value, value: Value, /) -> None:
    objects.put(x, name, value)


def property(fget: Function = None, fset: Function = None, fdel: Function = None, doc: Value = None) -> Value:
    if fget is None or fdel is not None:
        core.unsupported("a property without a getter, or with a deleter")
    return protocols.wrapped(protocols.as_property, *((fget,) if fset is None else (fget, fset)))


def staticmethod(function: Function, /) -> Value:
    return protocols.wrapped(protocols.as_static, function)


def classmethod(function: Function, /) -> Value:
    return protocols.wrapped(protocols.as_class_method, function)


def super(cls: Value, instance: Value, /) -> Value:
    return objects.super_of(objects.identity(cls), instance)


class BaseException:
    __sorus_exception__ = True

    def __init__(self, *args: Value) -> None:
        self.args = args

    def __str__(self) -> Value:
        return exceptions.describe(self, "s")

    def __repr__(self) -> Value:
        return f"{type(self).__name__}({', '.join(repr(each) for each in self.args)})"


def _derived(name: Value, base: Value) -> Value:
    return core.make("class", name, ancestry.lineage(base))


Exception: Value = _derived("Exception", BaseException)
LookupError: Value = _derived("LookupError", Exception)


class KeyError(LookupError):  # type: ignore[misc]
    def __str__(self: Value) -> Value:
        return exceptions.describe(self, "r")


class OSError(Exception):  # type: ignore[misc]
    def __init__(self, *args: Value) -> None:
        if len(args) > 1:
            core.unsupported("an OSError with an error number")
        self.args = args


IOError = OSError
GeneratorExit = _derived("GeneratorExit", BaseException)
KeyboardInterrupt = _derived("KeyboardInterrupt", BaseException)
SystemExit = _derived("SystemExit", BaseException)
ArithmeticError = _derived("ArithmeticError", Exception)
AssertionError = _derived("AssertionError", Exception)
AttributeError = _derived("AttributeError", Exception)
BufferError = _derived("BufferError", Exception)
EOFError = _derived("EOFError", Exception)
ImportError = _derived("ImportError", Exception)
MemoryError = _derived("MemoryError", Exception)
NameError = _derived("NameError", Exception)
ReferenceError = _derived("ReferenceError", Exception)
RuntimeError = _derived("RuntimeError", Exception)
StopAsyncIteration = _derived("StopAsyncIteration", Exception)
StopIteration = _derived("StopIteration", Exception)
SyntaxError = _derived("SyntaxError", Exception)
SystemError = _derived("SystemError", Exception)
TypeError = _derived("TypeError", Exception)
ValueError = _derived("ValueError", Exception)
Warning = _derived("Warning", Exception)
BlockingIOError = _derived("BlockingIOError", OSError)
BytesWarning = _derived("BytesWarning", Warning)
ChildProcessError = _derived("ChildProcessError", OSError)
ConnectionError = _derived("ConnectionError", OSError)
DeprecationWarning = _derived("DeprecationWarning", Warning)
EncodingWarning = _derived("EncodingWarning", Warning)
FileExistsError = _derived("FileExistsError", OSError)
FileNotFoundError = _derived("FileNotFoundError", OSError)
FloatingPointError = _derived("FloatingPointError", ArithmeticError)
FutureWarning = _derived("FutureWarning", Warning)
ImportWarning = _derived("ImportWarning", Warning)
IndentationError = _derived("IndentationError", SyntaxError)
IndexError = _derived("IndexError", LookupError)
InterruptedError = _derived("InterruptedError", OSError)
IsADirectoryError = _derived("IsADirectoryError", OSError)
ModuleNotFoundError = _derived("ModuleNotFoundError", ImportError)
NotADirectoryError = _derived("NotADirectoryError", OSError)
NotImplementedError = _derived("NotImplementedError", RuntimeError)
OverflowError = _derived("OverflowError", ArithmeticError)
PendingDeprecationWarning = _derived("PendingDeprecationWarning", Warning)
PermissionError = _derived("PermissionError", OSError)
ProcessLookupError = _derived("ProcessLookupError", OSError)
RecursionError = _derived("RecursionError", RuntimeError)
ResourceWarning = _derived("ResourceWarning", Warning)
RuntimeWarning = _derived("RuntimeWarning", Warning)
SyntaxWarning = _derived("SyntaxWarning", Warning)
TimeoutError = _derived("TimeoutError", OSError)
UnboundLocalError = _derived("UnboundLocalError", NameError)
UnicodeError = _derived("UnicodeError", ValueError)
UnicodeWarning = _derived("UnicodeWarning", Warning)
UserWarning = _derived("UserWarning", Warning)
ZeroDivisionError = _derived("ZeroDivisionError", ArithmeticError)
BrokenPipeError = _derived("BrokenPipeError", ConnectionError)
ConnectionAbortedError = _derived("ConnectionAbortedError", ConnectionError)
ConnectionRefusedError = _derived("ConnectionRefusedError", ConnectionError)
ConnectionResetError = _derived("ConnectionResetError", ConnectionError)
TabError = _derived("TabError", IndentationError)

"""The meaning of Python's operators, where composite/arithmetic/operators.cc falls back on it."""

from .. import Function, Number, Value, core, meta, prim, ufunc
from ..core import is_a
from . import ancestry, classes, complexes, derivatives, dicts, errors, exceptions, hooks, iterators, lists
from . import numerics, objects, overloads, protocols, texts


def call(callee: Value, /, *args: Value, **kwargs: Value) -> Value:
    if is_a(callee, "dtype") and not numerics.is_dtype(callee):
        return _complex(*args, **kwargs) if callee is complex else _convert(callee, *args, **kwargs)
    if numerics.is_scalar_type(callee):
        return hooks.new_scalar(core.get(callee, "__sorus_dtype__"), *args, **kwargs)
    if is_a(callee, "class"):
        return _instantiate(callee, args, kwargs)
    if protocols.defines(callee, "__call__"):
        return protocols.call_special(callee, "__call__", *args, **kwargs)
    return errors.type_error("{0} is not callable", callee)


def _instantiate(cls: Value, args: Value, kwargs: Value) -> Value:
    if ancestry.declares(cls, "__sorus_metaclass_call__"):
        ancestry.refuse_metaclass(cls)
    if ancestry.declares(cls, "__sorus_abstract__"):
        errors.type_error("the abstract {0} has no instances", cls)
    instance = core.make("record", cls)
    if protocols.defines(instance, "__sorus_exception__"):
        return exceptions.initialised(instance, args, kwargs)
    if protocols.defines(instance, "__sorus_fill__"):
        protocols.call_special(instance, "__sorus_fill__", args, kwargs)
    return classes.initialised(instance, args, kwargs)


def _complex(real: Value = 0, imag: Value = ...) -> Value:
    if is_a(real, "record") or is_a(imag, "record"):
        return _complex(overloads.as_number(real, complex), overloads.as_number(imag, float))
    if is_a(real, "str"):
        return core.unsupported("reading a number from a string")
    if core.shape(real):
        return errors.type_error("{0} cannot be converted to complex", real)
    if imag is ...:
        return meta.convert(real, complex)
    if core.dtype_kind(real) != "c" and core.dtype_kind(imag) != "c":
        return prim.make_complex(float(real), float(imag))
    z, w = _complex(real), _complex(imag)
    return prim.make_complex(z.real - w.imag, z.imag + w.real if core.dtype_kind(real) == "c" else w.real)


def _convert(kind: Value, x: Value = 0, /, base: Value = None) -> Value:
    if base is not None:
        if kind is int and is_a(x, "str", "text"):
            return core.unsupported("reading a number from a string")
        return errors.type_error("only int() of a string takes a base")
    if kind is bool:
        return True if x else False
    if is_a(x, "str"):
        return _number_from_text(kind, x)
    if is_a(x, "record"):
        return overloads.as_number(x, kind)
    if not is_a(x, "bool", "int", "float", "scalar", "array") or core.length(core.shape(x)) > 0:
        return errors.type_error("{0} cannot be converted to {1}", x, kind)
    if is_a(x, "array") and core.dtype_kind(x) == "c":
        return errors.type_error("{0} cannot be converted to {1}", x, kind)
    return meta.convert_item(x[()] if is_a(x, "array") else x, kind)


def _number_from_text(kind: Value, text: str) -> Number:
    if kind is float and text in ("inf", "-inf", "+inf", "nan"):
        return numerics.nan if text == "nan" else -numerics.inf if text == "-inf" else numerics.inf
    return core.unsupported("reading a number from a string")


def define(statement: Function, *cells: Value) -> None:
    """Runs a statement that only defines variables which the entry does not use, if it is supported."""

    def leave_out(message: str) -> None:
        meta.map(lambda cell: core.set_item(cell, 0, core.stub(message, 0)), cells)

    core.attempt(statement, leave_out)


def enter(manager: Value) -> None:
    """Opens a `with` statement, whose end must have nothing to do."""
    if not isinstance(manager, hooks.errstate):
        core.unsupported("a 'with' statement on {0}", manager)


def truth(x: Value) -> bool:
    if is_a(x, "array"):
        prim.check(
            x.size == 1, "ValueError", "the truth value of an array of {0} elements is ambiguous", x.size
        )
        return meta.convert(prim.reshape(x), bool)
    if is_a(x, "None", "str"):
        return x is not None and x != ""
    if is_a(x, "text"):
        return texts.has_characters(x)
    if protocols.defines(x, "__bool__"):
        answer = protocols.call_special(x, "__bool__")
        return (
            answer
            if is_a(answer, "bool")
            else errors.type_error("__bool__() must return a bool, not {0}", answer)
        )
    return (
        len(x) > 0 if is_a(x, "tuple", "list", "dict", "range") or protocols.defines(x, "__len__") else True
    )


def _both_numbers(a: Value, b: Value) -> bool:
    return is_a(a, "bool", "int", "float", "complex") and is_a(b, "bool", "int", "float", "complex")


def _mixes_with_numpy(a: Value, b: Value) -> bool:
    """Whether NumPy would turn a sequence beside one of its own values into an array."""
    return (is_a(a, "array", "scalar") and is_a(b, "tuple", "list", "range")) or (
        is_a(b, "array", "scalar") and is_a(a, "tuple", "list", "range")
    )


def binary(a: Value, b: Value, name: str, symbol: str, mirror: Value = None) -> Value:
    if _mixes_with_numpy(a, b):
        name = core.text("{0}_", name) if name == "and" or name == "or" else name
        return core.lookup("operator", name)(hooks.asarray(a), hooks.asarray(b))
    result = overloads.apply(a, b, name, mirror)
    if result is not NotImplemented:
        return result
    if is_a(a, "str", "text") and (name == "mod" or name == "mul" or is_a(b, "str", "text")):
        return core.unsupported("'{0}' on a string", symbol)
    return errors.type_error("'{0}' does not apply to {1} and {2}", symbol, a, b)


def _overloadable(name: str, symbol: str) -> Function:
    return lambda a, b: binary(a, b, name, symbol)


sub = _overloadable("sub", "-")
and_ = _overloadable("and", "&")
xor = _overloadable("xor", "^")


class Union:
    """`int | None`, for `isinstance`."""

    def __init__(self, *members: Value) -> None:
        self._members = meta.map(lambda each: type(None) if each is None else each, members)

    def __or__(self, other: Value) -> Value:
        return Union(self, other)

    def __eq__(self, other: Value) -> Value:
        return core.unsupported("comparing a union of types")

    __ror__ = __or__


def or_(a: Value, b: Value) -> Value:
    if (a is not None or b is not None) and all(x is None or isinstance(x, type) for x in (a, b)):
        return Union(a, b)
    return {**a, **b} if is_a(a, "dict") and is_a(b, "dict") else binary(a, b, "or", "|")


def add(a: Value, b: Value) -> Value:
    if is_a(a, "tuple") and is_a(b, "tuple"):
        return meta.unpack_call(prim.make_tuple, a, b)
    if is_a(a, "list") and is_a(b, "list"):
        joined = lists.copy(a)
        lists.extend(joined, b)
        return joined
    if is_a(a, "str", "text") and is_a(b, "str", "text"):
        return f"{a}{b}"
    return binary(a, b, "add", "+")


def mul(a: Value, b: Value) -> Value:
    if (
        is_a(a, "tuple", "list", "str")
        and protocols.defines(b, "__index__")
        and not protocols.defines(b, "__rmul__")
    ):
        return a * overloads.as_index(b)
    if is_a(b, "tuple", "list", "str") and is_a(a, "bool", "int", "scalar"):
        return b * a
    if is_a(a, "tuple", "list", "str") and (is_a(b, "bool", "int", "scalar")):
        repeated = lists.repeated([a] if is_a(a, "str") else a, b)
        return "".join(repeated) if is_a(a, "str") else core.items(repeated) if is_a(a, "tuple") else repeated
    return binary(a, b, "mul", "*")


def truediv(a: Value, b: Value) -> Value:
    if not _both_numbers(a, b):
        return binary(a, b, "truediv", "/")
    prim.check(b != 0, "ZeroDivisionError", "division by zero")
    kind = core.promote(a, b, int)
    divide = complexes.divide if kind is complex else prim.divide
    return divide(meta.convert(a, kind), meta.convert(b, kind))


def _division(op: Function, name: str, symbol: str) -> Function:
    def divide(a: Value, b: Value) -> Value:
        if not _both_numbers(a, b):
            return binary(a, b, name, symbol)
        prim.check(b != 0, "ZeroDivisionError", "division by zero")
        kind = core.promote(a, b, int)
        return op(meta.convert(a, kind), meta.convert(b, kind))

    return divide


floordiv = _division(prim.floor_divide, "floordiv", "//")
mod = _division(prim.remainder, "mod", "%")


def _shift(op: Function, name: str, symbol: str) -> Function:
    def shift(a: Value, b: Value) -> Value:
        if not (is_a(a, "bool", "int") and is_a(b, "bool", "int")):
            return binary(a, b, name, symbol)
        prim.check(b >= 0, "ValueError", "negative shift count")
        return op(meta.convert(a, int), meta.convert(b, int))

    return shift


lshift = _shift(prim.left_shift, "lshift", "<<")
rshift = _shift(prim.right_shift, "rshift", ">>")


def pow(a: Value, b: Value) -> Value:
    if not _both_numbers(a, b):
        numeric = is_a(a, "number", "array") and is_a(b, "number", "array")
        if is_a(a, "complex") and isinstance(b, float):
            return pow(a, float(b))
        return hooks.power_operator(a, b) if numeric else binary(a, b, "pow", "**")
    if core.promote(a, b) is complex:
        return derivatives.like(complexes.power(complex(a), complex(b)), lambda: complex(ufunc.power(a, b)))
    if core.promote(a, b, int) is int and not (core.is_constant(b) and b < 0):
        errors.refuse_unless(b >= 0, "an int to the negative power {0}; make one a float", b)
        return prim.power(meta.convert(a, int), meta.convert(b, int))
    a, b = meta.convert(a, float), meta.convert(b, float)
    if b < 0:
        prim.check((a != 0) | (b == -numerics.inf), "ZeroDivisionError", "zero to a negative power")
    if b != prim.floor(b):
        real = (a >= 0) | (a != a) | (a == -numerics.inf) | (b != b)
        errors.refuse_unless(real, "{0} to the power {1}, which is complex", a, b)
    result = prim.power(a, b)
    if prim.abs(result) == numerics.inf:
        from_infinity = (prim.abs(a) == numerics.inf) | (prim.abs(b) == numerics.inf)
        prim.check(from_infinity, "OverflowError", "the power is too large for a float")
    return result


def matmul(a: Value, b: Value) -> Value:
    return (
        hooks.matrix_product(a, b) if is_a(a, "array") and is_a(b, "array") else binary(a, b, "matmul", "@")
    )


def neg(x: Value) -> Value:
    return protocols.call_special(x, "__neg__")


def invert(x: Value) -> Value:
    return protocols.call_special(x, "__invert__")


def update(target: Value, operand: Value, name: str, plain: Function) -> Value:
    """target += operand, and its relatives."""
    if is_a(target, "array") and name == "matmul":
        return hooks.deliver(target, plain(target, overloads.as_operand(operand)), "same_kind")
    if is_a(target, "array"):
        operand = overloads.as_operand(operand)
        if name == "pow":
            hooks.store_leading_powers(target, target, operand)
        return hooks.store(target, plain(target, operand))
    # A list gives way to the operand's own method, so `[1] += np.ones(1)` is an array.
    if is_a(target, "list") and name == "add" and is_a(operand, "array", "scalar"):
        return plain(target, operand)
    if is_a(target, "list") and not isinstance(operand, tuple):
        result = overloads.method(operand, core.text("__r{0}__", name), target)
        if result is not NotImplemented:
            return result
    if is_a(target, "list") and name == "add":
        lists.extend(target, operand)
    elif is_a(target, "list") and name == "mul":
        target[:] = target * overloads.as_index(operand)
    elif is_a(target, "dict") and name == "or":
        dicts.update(target, operand)
    else:
        result = overloads.method(target, core.text("__i{0}__", name), operand)
        return plain(target, operand) if result is NotImplemented else result
    return target


def eq(a: Value, b: Value) -> Value:
    if is_a(a, "record") or is_a(b, "record"):
        result = overloads.apply(a, b, "eq", "__eq__")
        return a is b if result is NotImplemented else result
    if (a is None or b is None) and not is_a(a, "dtype") and not is_a(b, "dtype"):
        return (
            core.unsupported("comparing an array with None")
            if is_a(a, "array") or is_a(b, "array")
            else a is b
        )
    if _mixes_with_numpy(a, b):
        return hooks.asarray(a) == hooks.asarray(b)
    if is_a(a, "array", "text") or is_a(b, "array", "text"):
        return core.unsupported("comparing {0} with {1}", a, b)
    if numerics.is_dtype(a) or numerics.is_dtype(b):
        return hooks.same_dtype(a, b)
    if core.kind(a) is not core.kind(b):
        return False
    if is_a(a, "tuple", "list", "range"):
        return len(a) == len(b) and all(lists.same_item(x, y) for x, y in zip(a, b))
    if is_a(a, "dict"):
        return len(a) == len(b) and all(key in b and lists.same_item(a[key], b[key]) for key in a)
    return a is b


def ne(a: Value, b: Value) -> Value:
    if is_a(a, "record") or is_a(b, "record"):
        result = overloads.apply(a, b, "ne", "__ne__")
        return a is not b if result is NotImplemented else result
    equal = a == b
    return ~equal if is_a(equal, "array") else not equal


def _ordering(name: str, symbol: str, mirror: str) -> Function:
    def compare(a: Value, b: Value) -> Value:
        if not (is_a(a, "tuple", "list") and core.kind(a) is core.kind(b)):
            return binary(a, b, name, symbol, mirror)
        op = core.lookup("operator", name)
        for x, y in zip(a, b):
            if not lists.same_item(x, y):
                return op(x, y)
        return op(len(a), len(b))

    return compare


lt = _ordering("lt", "<", "__gt__")
le = _ordering("le", "<=", "__ge__")
gt = _ordering("gt", ">", "__lt__")
ge = _ordering("ge", ">=", "__le__")


def getitem(x: Value, index: Value) -> Value:
    if is_a(x, "array", "scalar"):
        return hooks.read_array(x, index)
    if is_a(x, "dict"):
        return dicts.__getitem__(x, index)
    if is_a(x, "class") and not is_a(objects.find(x, "__class_getitem__"), "unbound"):
        return x.__class_getitem__(index)
    if is_a(x, "str", "text", "class", "name", "function"):
        return core.unsupported("indexing {0}", x)
    if not is_a(x, "tuple", "list", "range"):
        return protocols.call_special(x, "__getitem__", index)
    if is_a(index, "slice"):
        return iterators.sliced_range(x, index) if is_a(x, "range") else lists.sliced(x, index)
    if is_a(x, "range"):
        return x.start + x.step * meta.wrap_index(
            overloads.as_index(index), len(x), "range index out of range"
        )
    return x[overloads.as_index(index)]


def setitem(x: Value, index: Value, value: Value) -> None:
    if is_a(x, "array"):
        hooks.write_array(x, index, value)
    elif is_a(x, "dict"):
        dicts.__setitem__(x, index, value)
    elif is_a(x, "list") and is_a(index, "slice"):
        lists.assign_slice(x, index, value)
    elif is_a(x, "list"):
        core.set_item(x, overloads.as_index(index), value)
    else:
        protocols.call_special(x, "__setitem__", index, value)


def delitem(x: Value, index: Value) -> None:
    if is_a(x, "list") and is_a(index, "slice"):
        lists.delete_slice(x, index)
    elif is_a(x, "list", "dict"):
        x.pop(index)
    else:
        protocols.call_special(x, "__delitem__", index)


def plain(x: Value) -> Value:
    """The entry's result as numbers, arrays, strings, tuples, lists and dicts."""
    if is_a(x, "dict"):
        return {key: plain(x[key]) for key in x}
    if is_a(x, "list"):
        return [plain(item) for item in x]
    if is_a(x, "tuple") or protocols.defines(x, "_fields"):
        return meta.map(plain, tuple(x))
    if is_a(x, "record", "class", "function", "closure", "method", "range", "slice", "name"):
        return core.unsupported("returning {0} from the entry", x)
    return x

"""The errors that the library reports."""

from .. import Value, core, prim


def type_error(pattern: str, *values: Value) -> Value:
    return core.fail("type-error", "TypeError", pattern, *values)


def ufunc_type_error(pattern: str, *values: Value) -> Value:
    return core.fail("type-error", "UFuncTypeError", pattern, *values)


def attribute_error(pattern: str, *values: Value) -> Value:
    return core.fail("no-attribute", "AttributeError", pattern, *values)


def refuse_unless(holds: bool, pattern: str, *values: Value) -> None:
    """For input that only the run can tell to be beyond Sorus."""
    prim.check(holds, "CompileError", f"unsupported: {pattern}", *values)


def value_error(pattern: str, *values: Value) -> Value:
    return core.fail("bad-argument", "ValueError", pattern, *values)


def refuse_options(function: str, options: Value, valid: str) -> None:
    """Checks the **keywords that stand for those of the original which are beyond Sorus."""
    for name in options:
        if name not in core.split(valid):
            type_error("{0}() has no keyword argument '{1}'", function, name)
        core.unsupported("the argument '{1}' of {0}()", function, name)


def at_most_one(rest: Value, name: str) -> None:
    """Checks the *args that stand for one optional argument, which may be any value."""
    if core.length(rest) > 1:
        type_error("{0}() was given too many arguments", name)

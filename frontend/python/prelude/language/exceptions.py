"""Exceptions, which are instances. Nothing catches one, so `raise` ends the run with a name and a message."""

from .. import Function, Value, core, prim
from ..core import is_a
from . import ancestry, classes, errors, objects, protocols, texts


def if_reached(step: Function) -> Value:
    """Calls a step toward a `raise`. If that is unsupported, only the runs that get to it are refused."""
    return core.attempt(step, lambda message: prim.raise_("CompileError", "{0}", message))


def initialised(error: Value, args: Value, kwargs: Value) -> Value:
    objects.store(error, "args", args)
    return if_reached(lambda: classes.initialised(error, args, kwargs))


def _is_only_a_message(error: Value) -> bool:
    """Whether its class's key and one string say all. The string is empty if there are no `args`."""
    if core.length(error) != 3 or len(error.args) > 1:
        return False
    return (
        not error.args or (is_a(error.args[0], "str") and error.args[0] != "") or is_a(error.args[0], "text")
    )


def _is_the_hosts(cls: Value) -> bool:
    return ancestry.declares(cls, "__sorus_known__") or core.public_name(cls) is not None


def _throw_to_host(error: Value) -> Value:
    cls = type(error)
    if _is_the_hosts(cls) and _is_only_a_message(error):
        key = prim.tuple_getitem(cls, 0) if ancestry.declares(cls, "__sorus_known__") else cls.__name__
        return prim.raise_(key, "{0}", error.args[0] if error.args else "")
    if _is_the_hosts(cls):
        core.publish_exception((error, (), None, None))
    else:
        # The host makes a class of the same name and ancestors, whose only method gives the same message.
        bases = tuple(each for each in ancestry.lineage(cls) if _is_the_hosts(each))
        plain = core.make("record", Exception, *core.items(error)[1:])
        names = ancestry.note(cls, "__module__", None), ancestry.qualified_name(cls)
        core.publish_exception((plain, bases, _message(error), names))
    return prim.raise_(cls.__name__, "{0}", _message(error))


def _message(error: Value) -> Value:
    name = type(error).__name__
    return core.attempt(lambda: str(error), lambda _: name)


def _instance(x: Value) -> Value:
    x = x() if is_a(x, "class") and issubclass(x, BaseException) else x
    return x if isinstance(x, BaseException) else errors.type_error("{0} is not an exception", x)


def throw(exception: Value, *cause: Value) -> Value:
    error = _instance(exception)
    if cause and cause[0] is not None:
        objects.store(error, "__cause__", _instance(cause[0]))
    catcher = core.catcher()
    if catcher == "generator":
        if isinstance(error, StopIteration):
            raise RuntimeError("generator raised StopIteration") from error
    elif catcher != "" and isinstance(error, core.lookup("builtins", catcher)):
        return prim.raise_(catcher, "")  # `core.may_raise` looks for this name, and not for a subclass's.
    if core.is_watched():
        return _throw_to_host(error)
    name = type(error).__name__
    if _is_only_a_message(error) and protocols.special(error, "__str__") is KeyError.__str__:
        return prim.raise_(name, "{0}", error.args[0] if error.args else name)
    message = _message(error)
    return prim.raise_(name, "{0}", name if is_a(message, "str") and message == "" else message)


def no_assertion_message() -> str:
    """A caller in Python gets an exception without arguments. Any other needs something to show."""
    return "" if core.is_watched() else "the assertion failed"


def fail_assertion(message: Value) -> Value:
    if is_a(message, "str", "text"):
        return prim.raise_("AssertionError", "{0}", message)
    return throw(AssertionError(message))


def describe(error: Value, conversion: str) -> Value:
    """`str` of an exception, which shows a single argument by this conversion."""
    args = error.args
    return texts.field(args[0], conversion, "") if len(args) == 1 else str(args) if args else ""

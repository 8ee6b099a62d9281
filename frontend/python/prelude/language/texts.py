"""Strings. One that is not a constant can only be joined, printed, raised or returned."""

from .. import Iterable, Value, core, meta, prim
from ..core import is_a
from . import errors, numerics, protocols


def snapshot(x: Value) -> Value:
    """A value that later writes do not change."""
    if is_a(x, "array"):
        return core.copy(x)
    if is_a(x, "dict"):
        return {key: snapshot(x[key]) for key in x}
    if is_a(x, "list"):
        return [snapshot(item) for item in x]
    if is_a(x, "record", "class", "function", "closure", "method", "range", "slice", "name", "dtype"):
        return core.unsupported("showing or copying {0}", x)
    return meta.map(snapshot, x) if is_a(x, "tuple") else x


def _require_showable(x: Value) -> None:
    """Refuses a dict whose keys vary, and an array of the other byte order, whose `repr` shows its dtype."""
    if is_a(x, "dict"):
        if core.key_order(x) is not None:
            core.unsupported("showing a dict whose keys depend on the data; show its items one by one")
        _require_showable(tuple(x.values()))
    elif is_a(x, "list") and not core.is_constant(x):
        _require_showable(core.example(x))
    elif is_a(x, "tuple", "list"):
        meta.map(_require_showable, tuple(x))
    else:
        core.require_native(x)


def _is_empty(text: Value) -> bool:
    return is_a(text, "str") and text == ""


def has_characters(text: Value) -> bool:
    """Only a string can be shown as nothing, unless a precision cuts the text short."""
    parts = core.items(text)
    for x, conversion, spec in meta.zip(parts[::3], parts[1::3], parts[2::3]):
        if "." in core.characters(spec) and (conversion != "" or is_a(x, "str", "text")):
            core.unsupported("the truth of a string that is cut to a precision")
        if not is_a(x, "str", "text") or conversion == "r" or x or core.format("", "", spec):
            return True
    return False


def _text_from(x: Value, method: str, *args: Value) -> Value:
    text = protocols.call_special(x, method, *args)
    return text if is_a(text, "str", "text") else errors.type_error("{0}() must return a string", method)


def field(x: Value, conversion: str, spec: Value) -> Value:
    """What {x!conversion:spec} gives in an f-string."""
    if conversion == "a" and not is_a(x, "number", "array", "None"):
        core.unsupported("showing {0} in ASCII", x)
    if is_a(x, "record"):
        if conversion == "" and protocols.defines(x, "__format__"):
            return _text_from(x, "__format__", spec)
        if conversion == "" and not _is_empty(spec):
            errors.type_error("{0} takes no format", x)
        plain = conversion != "r" and protocols.defines(x, "__str__")
        if not plain and not protocols.defines(x, "__repr__"):
            return core.unsupported("showing {0}, which has no __repr__", x)
        return field(_text_from(x, "__str__" if plain else "__repr__"), "", spec)
    if _is_empty(spec) and is_a(x, "str", "text") and conversion != "r":
        return x
    if is_a(spec, "text"):
        return core.unsupported("a format that is known only at run time")
    if numerics.is_dtype(x):
        return field(core.text("dtype('{0}')" if conversion == "r" else "{0}", x), "", spec)
    if numerics.is_scalar_type(x):
        return field(f"<class 'numpy.{x.__name__}'>", "", spec)
    if conversion == "r" or not is_a(x, "array"):
        _require_showable(x)
    return core.format(snapshot(x), conversion, spec)


def _parts(text: Value) -> Value:
    return core.items(text) if is_a(text, "text") else (text, "", "")


def joined(*texts: Value) -> Value:
    result = ""
    for each in texts:
        # As a field of its own, a choice of strings does not multiply the alternatives of the whole.
        text = core.make("text", each, "", "") if core.is_union(each) else each
        if is_a(result, "str") and is_a(text, "str"):
            result = core.text("{0}{1}", result, text)
        else:
            result = text if _is_empty(result) else core.make("text", *_parts(result), *_parts(text))
    return result


def join(separator: Value, texts: Iterable) -> Value:
    parts: Value = ()
    for text in tuple(texts):
        parts += (separator, text)
    return joined(*parts[1:])


def show(values: Value, separator: Value, end: Value) -> None:
    prim.print_("{0}{1}", join(separator, meta.map(lambda x: field(x, "s", ""), values)), end)

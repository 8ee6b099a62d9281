"""What the entry of frontend/python/live.h calls, to build its host's objects.

A handle is the host's number for an object. It is None where the program is only described, and never runs.
"""

from .. import Function, Value, core, meta
from ._tables import array_pool, constant_pool, fill_roots, list_pool, missing_pool, number_pool, stub_pool
from ._tables import record_pool, root, tuple_pool


def new(kind: str, handle: Value) -> Value:
    return adopted(core.make(kind), handle)


def new_dict(handle: Value, *keys: Value) -> Value:
    """Its values may lead back to it, so they are stored later."""
    pairs = meta.map(lambda key: (key, core.unbound()), keys)
    return adopted(meta.unpack_call(core.make, ("dict",), *pairs), handle)


def new_instance(cell: Value, cls: Value, handle: Value) -> None:
    """The methods of the class may refer to the instance, so they find it in a cell."""
    core.set_item(cell, 0, adopted(core.make("record", cls), handle))


def adopted(x: Value, handle: Value) -> Value:
    return x if handle is None else core.adopt(x, handle)


def make_method(function: Function, first: Value, handle: Value) -> Function:
    """With its handle, the method comes back as itself."""
    return core.make("method", function, first, handle)


def call_partial(self: Value, /, *args: Value, **keywords: Value) -> Value:
    return self.func(*self.args, *args, **{**self.keywords, **keywords})


def unless_hidden(builtin: Value, own: Value) -> Value:
    """For a global that the program may bind, and that means a builtin until then."""
    return builtin if core.is_a(own, "unbound") else own


def failing(name: str, exception: str, message: str) -> Function:
    """Stands for a function whose text cannot be read."""
    return lambda *args, **kwargs: core.fail(name, exception, "{0}", message)


def apply(function: Function, args: Value, *keywords: Value) -> Value:
    """The keywords are names and values, in turn."""
    return meta.unpack_call(function, args, core.make("dict", *keywords))


def call(function: Function, args: Value, *keywords: Value) -> Value:
    core.watch()
    return core.export(apply(function, args, *keywords))

"""The `typing` module. Annotations are never evaluated, so only what runs is here."""

from .. import Value, core, meta, prim
from ..core import is_a
from ..language import ancestry, classes, objects, protocols
from . import dataclasses

TYPE_CHECKING = False


def cast(kind: Value, value: Value) -> Value:
    return value


def _as_tuple(x: Value) -> Value:
    if not protocols.defines(x, "_fields"):
        return x
    return meta.map(lambda name: core.get(x, name), protocols.special(x, "_fields"))


def _defaults(cls: Value) -> Value:
    """For each field of the class that first has them, a tuple of its default or an empty one."""
    fields = core.get(cls, "__sorus_annotated__")
    return meta.map(lambda name: (core.get(cls, name),) if ancestry.declares(cls, name) else (), fields)


def _with_recipe(cls: Value) -> Value:
    """The host can make a class that has only fields and defaults, if it is told the module."""
    fields, notes = (
        core.get(cls, "__sorus_annotated__"),
        ("__sorus_annotated__", "__sorus_identity__", "__qualname__", "__module__"),
    )
    if not ancestry.declares(cls, "__module__") or not all(
        name in fields or name in notes for name in core.items(cls)[2::2]
    ):
        return cls
    defaults = meta.unpack_call(prim.make_tuple, *_defaults(cls))
    names = cls.__module__, cls.__qualname__, cls.__name__
    return classes.extended(cls, "__sorus_recipe__", ("namedtuple", *names, fields, defaults))


def _operator(name: str) -> Value:
    """Gives way to an operand that is no tuple."""
    op = core.lookup("operator", name)
    return lambda a, b: op(_as_tuple(a), _as_tuple(b)) if isinstance(b, tuple) else NotImplemented


class NamedTuple:
    """An instance is a record of the fields in order, which acts as the tuple of their values."""

    @staticmethod
    def __sorus_finish_class__(cls: Value) -> Value:
        if not is_a(ancestry.inherited(ancestry.lineage(cls), "_fields"), "unbound"):
            return cls
        fields, defaults = core.get(cls, "__sorus_annotated__"), _defaults(cls)
        cls = cls if ancestry.declares(cls, "__sorus_known__") else _with_recipe(cls)
        return classes.extended(
            cls, "_fields", fields, "__sorus_fields__", fields, "__sorus_defaults__", defaults
        )

    def __sorus_fill__(self: Value, args: Value, kwargs: Value) -> None:
        """What `__new__` does, before any `__init__`."""
        values = dataclasses._arguments(
            type(self), self._fields, lambda i: self.__sorus_defaults__[i], args, kwargs
        )
        meta.map(lambda pair: objects.store(self, pair[0], pair[1]), meta.zip(self._fields, values))

    def __init__(self: Value, /, *args: Value, **kwargs: Value) -> None:
        pass

    def __setattr__(self: Value, name: str, value: Value) -> None:
        if name not in self._fields and not ancestry.declares(type(self), "_fields"):
            core.unsupported("setting an attribute of a named tuple that is not a field")
        prim.raise_("AttributeError", "cannot set the attribute '{0}' of a named tuple", name)

    def __repr__(self: Value) -> Value:
        return dataclasses._describe(self, type(self).__name__, self._fields)

    def __len__(self) -> int:
        return len(_as_tuple(self))

    def __iter__(self) -> Value:
        return iter(_as_tuple(self))

    def __getitem__(self, index: Value) -> Value:
        return _as_tuple(self)[index]

    def __contains__(self, item: Value) -> bool:
        return item in _as_tuple(self)

    def __radd__(self, other: Value) -> Value:
        return other + _as_tuple(self) if is_a(other, "tuple") else NotImplemented

    def __mul__(self, count: Value) -> Value:
        return _as_tuple(self) * count if is_a(count, "bool", "int", "scalar") else NotImplemented

    __rmul__ = __mul__
    __add__ = _operator("add")
    __eq__ = _operator("eq")
    __ne__ = _operator("ne")
    __lt__ = _operator("lt")
    __le__ = _operator("le")
    __gt__ = _operator("gt")
    __ge__ = _operator("ge")

    def count(self, item: Value) -> int:
        return _as_tuple(self).count(item)

    def index(self, item: Value, *bounds: int) -> int:
        return _as_tuple(self).index(item, *bounds)

    @classmethod
    def _make(cls, iterable: Value) -> Value:
        return cls(*iterable)

    def _asdict(self: Value) -> Value:
        return dict(meta.zip(self._fields, _as_tuple(self)))

    def _replace(self: Value, /, **changes: Value) -> Value:
        for name in changes:
            prim.check(name in self._fields, "ValueError", "there is no field '{0}'", name)
        return type(self)(**{**self._asdict(), **changes})

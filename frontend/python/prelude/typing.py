"""The `typing` module. Annotations are never evaluated, so only what runs is here."""

from . import Value, core, dataclasses, meta, objects, prim

TYPE_CHECKING = False


def cast(kind: Value, value: Value) -> Value:
    return value


def _as_tuple(x: Value) -> Value:
    return core.items(x)[2::2] if objects.defines(x, "_fields") else x


class NamedTuple:
    """An instance is a record of the fields in order, which acts as the tuple of their values."""

    @staticmethod
    def __finish_class__(cls: Value) -> Value:
        if hasattr(cls, "_fields"):
            return cls
        return objects.extended(cls, "_fields", cls.__annotations__, "__fields__", cls.__annotations__)

    def __init__(self: Value, /, *args: Value, **kwargs: Value) -> None:
        dataclasses.fill(self, self._fields, args, kwargs)

    def __setattr__(self, name: str, value: Value) -> None:
        prim.raise_("AttributeError", "cannot set the attribute '{0}' of a named tuple", name)

    def __repr__(self) -> Value:
        return dataclasses.describe(self)

    def __len__(self) -> int:
        return len(_as_tuple(self))

    def __iter__(self) -> Value:
        return _as_tuple(self)

    def __getitem__(self, index: Value) -> Value:
        return _as_tuple(self)[index]

    def __add__(self, other: Value) -> Value:
        return _as_tuple(self) + _as_tuple(other)

    def __radd__(self, other: Value) -> Value:
        return other + _as_tuple(self)

    def __eq__(self, other: Value) -> Value:
        return _as_tuple(self) == _as_tuple(other)

    def __lt__(self, other: Value) -> Value:
        return _as_tuple(self) < _as_tuple(other)

    def __le__(self, other: Value) -> Value:
        return _as_tuple(self) <= _as_tuple(other)

    def __gt__(self, other: Value) -> Value:
        return _as_tuple(self) > _as_tuple(other)

    def __ge__(self, other: Value) -> Value:
        return _as_tuple(self) >= _as_tuple(other)

    @classmethod
    def _make(cls, iterable: Value) -> Value:
        return cls(*iterable)

    def _asdict(self: Value) -> Value:
        return dict(meta.zip(self._fields, _as_tuple(self)))

    def _replace(self, /, **changes: Value) -> Value:
        return type(self)(**{**self._asdict(), **changes})

"""Which of this process's classes, and which of their members, compiled code can have."""

import dataclasses
import enum
import types
from typing import Any

from . import _library

# Members that Python or `dataclass` writes, and that compiled code makes for itself.
NOT_MEMBERS = frozenset(
    """__abstractmethods__ __annotations__ __class__ __class_getitem__ __dataclass_fields__
    __dataclass_params__ __dict__ __doc__ __firstlineno__ __getnewargs__ __hash__ __match_args__
    __module__ __orig_bases__ __parameters__ __slotnames__ __slots__ __static_attributes__
    __weakref__""".split()
)


def refusal(cls: type) -> str | None:
    """What the class is, if it is beyond Sorus."""
    allowed = (object, tuple) if hasattr(cls, "_fields") else (object,)
    if issubclass(cls, enum.Enum) or any(
        each not in allowed
        and each.__module__ not in ("abc", "typing")
        and _library.is_foreign(each.__module__)
        for each in cls.__mro__
    ):
        return f"the class {cls.__module__}.{cls.__qualname__}"
    for hook in ("__new__", "__getattribute__", "__init_subclass__", "__del__", "__get__"):
        owners = (
            each for each in cls.__mro__ if hook in vars(each) and not _library.is_foreign(each.__module__)
        )
        if any(not is_generated(hook, vars(each)[hook]) for each in owners):
            return f"a class that defines {hook}"
    if "__dataclass_params__" in vars(cls) and not _is_plain_dataclass(cls):
        return f"the dataclass {cls.__qualname__}, which has more than fields, defaults and default factories"
    return None


def slots_of(cls: type) -> tuple[str, ...]:
    """The attributes that an instance holds outside its `__dict__`."""
    slots = (
        name
        for each in cls.__mro__
        for name, member in vars(each).items()
        if isinstance(member, types.MemberDescriptorType) and not name.startswith("__")
    )
    return (*(getattr(cls, "_fields", ()) if issubclass(cls, tuple) else ()), *slots)


def is_generated(name: str, member: object) -> bool:
    """Whether `dataclass`, `namedtuple` or `__slots__` made a member of a class."""
    function = getattr(member, "__func__", member)
    code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
    if code is None:
        return isinstance(member, types.MemberDescriptorType) or type(member).__name__ == "_tuplegetter"
    home = getattr(function, "__globals__", {}).get("__name__")
    is_special = name.endswith("__") or name in ("_asdict", "_make", "_replace")
    return is_special and (code.co_filename == "<string>" or _library.is_foreign(home))


def _is_plain_dataclass(cls: Any) -> bool:
    """Whether its annotations, defaults and default factories say all that its generated methods do."""
    own, fields = vars(cls), dataclasses.fields(cls)

    def default(name: str) -> object:
        value = getattr(cls, name, dataclasses.MISSING)
        return dataclasses.MISSING if isinstance(value, types.MemberDescriptorType) else value

    return {field.name for field in fields} >= set(own.get("__annotations__", ())) and all(
        field.init
        and field.repr
        and field.compare
        and not field.kw_only
        and default(field.name) is field.default
        for field in fields
    )

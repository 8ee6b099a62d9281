"""Which of this process's classes, and which of their members, compiled code can have."""

import abc
import dataclasses
import enum
import types
from typing import Any

from . import _library
from ._guards import MISSING

# Members that Python or `dataclass` writes, and that compiled code makes for itself.
NOT_MEMBERS = frozenset(
    """__abstractmethods__ __annotations__ __dataclass_fields__ __dataclass_params__ __dict__ __doc__
    __firstlineno__ __getnewargs__ __hash__ __match_args__ __module__ __orig_bases__ __parameters__
    __slotnames__ __slots__ __static_attributes__ __weakref__""".split()
)
# What a metaclass may define. It has done its work, or else compiled code refuses the use that would call it.
_METACLASS_MEMBERS = NOT_MEMBERS | set("__call__ __init__ __new__ __prepare__ __repr__ __str__".split())


def is_special(name: object) -> bool:
    return isinstance(name, str) and name[:2] == name[-2:] == "__"


def is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


def _own_classes(cls: type) -> list[type]:
    """The class and its ancestors, less those of Python and NumPy."""
    return [each for each in cls.__mro__ if not _library.is_foreign(each.__module__)]


def refusal(cls: type) -> str | None:
    """What the class is, if it is beyond Sorus."""
    for each in cls.__mro__:
        is_allowed = each is object or issubclass(each, BaseException) or each.__module__ in ("abc", "typing")
        if each is tuple and is_named_tuple(cls):
            continue
        if issubclass(cls, enum.Enum) or (not is_allowed and _library.is_foreign(each.__module__)):
            derivation = "" if each is cls else f", which derives from {each.__name__}"
            return f"the class {cls.__module__}.{cls.__qualname__}{derivation}"
    for each in _own_classes(cls):
        for hook in ("__new__", "__getattribute__", "__del__", "__class__", "__dict__"):
            if hook in vars(each) and not is_generated(hook, vars(each)[hook]):
                return f"the class {cls.__qualname__}, which defines {hook}"
    for each in _own_classes(type(cls)):
        for name, member in vars(each).items():
            if name not in _METACLASS_MEMBERS and (is_special(name) or is_data_descriptor(member)):
                return f"the class {cls.__qualname__}, whose metaclass defines {name}"
    if "__dataclass_params__" in vars(cls) and not _is_plain_dataclass(cls):
        return f"the dataclass {cls.__qualname__}, which has more than fields, defaults and default factories"
    return None


def is_data_descriptor(member: object) -> bool:
    kind = type(member)
    return hasattr(kind, "__get__") and (hasattr(kind, "__set__") or hasattr(kind, "__delete__"))


def has_virtual_subclasses(cls: type) -> bool:
    """Whether `issubclass` may hold for a class that does not derive from this abstract one."""
    registry = abc._get_dump(cls)[0]  # type: ignore[attr-defined]
    hooks = (vars(each).get("__subclasshook__") for each in _own_classes(cls))
    return (
        bool(registry)
        or vars(cls).get("_is_protocol", False)
        or any(hook and not is_generated("__subclasshook__", hook) for hook in hooks)
        or any(map(has_virtual_subclasses, type.__subclasses__(cls)))
    )


def notes_on(cls: type) -> dict[str, Any]:
    """Those that frontend/python/prelude/language/classes.py lists, and that are plain constants."""
    members = {name: member for each in reversed(cls.__mro__) for name, member in vars(each).items()}
    guarded = tuple(
        name
        for name, member in members.items()
        if is_data_descriptor(member) and not is_generated(name, member)
    )
    notes = {
        "__sorus_abstract__": bool(getattr(cls, "__abstractmethods__", None))
        or vars(cls).get("_is_protocol"),
        "__sorus_data_descriptors__": guarded,
        "__sorus_metaclass__": type(cls) is not type and type(cls).__name__,
        "__sorus_metaclass_call__": any("__call__" in vars(each) for each in _own_classes(type(cls))),
        "__qualname__": cls.__qualname__ != cls.__name__ and cls.__qualname__,
        "__slots__": not is_named_tuple(cls) and slots_of(cls),
        "__sorus_slots__": not is_named_tuple(cls) and slots_of(cls),
    }
    notes = {name: note for name, note in notes.items() if note}
    return notes if cls.__dictoffset__ else {**notes, "__sorus_settable__": slots_of(cls)}


def slots_of(cls: type) -> tuple[str, ...]:
    """The attributes that an instance holds outside its `__dict__`."""
    slots = (
        name
        for each in cls.__mro__
        for name, member in vars(each).items()
        if isinstance(member, types.MemberDescriptorType) and not name.startswith("__")
    )
    return (*(getattr(cls, "_fields", ()) if issubclass(cls, tuple) else ()), *slots)


def slot_of(instance: object, name: str) -> Any:
    """What a slot holds, or MISSING, without a call of `__getattr__`."""
    try:
        return object.__getattribute__(instance, name)
    except AttributeError:
        return MISSING


def dict_of(instance: object) -> dict[Any, Any] | None:
    """Its `__dict__`, without a call of its `__getattr__`."""
    return vars(instance) if type(instance).__dictoffset__ else None


def is_generated(name: str, member: Any) -> bool:
    """Whether `dataclass`, `namedtuple` or `__slots__` made a member of a class."""
    function = member.__func__ if type(member) in (classmethod, staticmethod) else member
    if member is object.__init__:  # A protocol puts it there.
        return True
    if type(function) is not types.FunctionType:
        kind = type(member)
        return (
            kind in (types.MemberDescriptorType, types.GetSetDescriptorType)
            or kind.__name__ == "_tuplegetter"
        )
    if name in ("_asdict", "_make", "_replace"):
        return function.__globals__.get("__name__") == "collections"
    # `dataclass` guards `__repr__` against recursion.
    function = getattr(function, "__wrapped__", function) if name == "__repr__" else function
    home, code = function.__globals__.get("__name__", ""), function.__code__
    # `dataclass` writes its methods as text, inside a function of this name.
    is_written = code.co_qualname.startswith("__create_fn__.") or home.startswith("namedtuple_")
    return is_special(name) and (is_written or home in ("collections", "dataclasses", "typing"))


def _is_plain_dataclass(cls: Any) -> bool:
    """Whether its annotations, defaults and default factories say all that its generated methods do."""
    fields = dataclasses.fields(cls)

    def default(name: str) -> object:
        value = getattr(cls, name, dataclasses.MISSING)
        return dataclasses.MISSING if isinstance(value, types.MemberDescriptorType) else value

    has_init_variable = any(
        each._field_type is dataclasses._FIELD_INITVAR  # type: ignore[attr-defined]
        for each in cls.__dataclass_fields__.values()
    )
    return not has_init_variable and all(
        field.init
        and field.repr
        and field.compare
        and not field.kw_only
        and default(field.name) is field.default
        for field in fields
    )

"""Adds a class or an instance to a snapshot, with the attributes that the code may reach."""

import abc
import dataclasses
import functools
import types
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _classes, _library
from ._description import Captured, Kind, Refused
from ._guards import FIRST_HANDLE, FUNCTION, MISSING, Access, Holder, Path, Test

if TYPE_CHECKING:
    from ._snapshot import Snapshot


# The classes of Python's own whose instances are no more than their attributes.
_BARE = (object, types.SimpleNamespace, functools.partial)
# As in frontend/python/prelude/language/overloads.py, which has to see whether a class has any of them.
_DELEGATED_BY_NUMPY = frozenset(
    """all any argmax argmin argpartition argsort choose clip compress cumprod cumsum max mean min nonzero
    prod put repeat reshape round searchsorted squeeze std sum swapaxes take transpose var""".split()
)


def _is_wanted(snapshot: "Snapshot", name: object) -> bool:
    return name not in _classes.NOT_MEMBERS if _classes.is_special(name) else snapshot.wants(name)


def _key(name: str, place: int) -> str:
    """As abstract/types/class_key.h describes."""
    return f"{name}#{FIRST_HANDLE + place}"


def _make_class(
    snapshot: "Snapshot",
    place: int,
    name: str,
    bases: list[int],
    fields: tuple[str, ...],
    members: dict[str, int],
) -> int:
    """`__sorus_known__` lets the class come back as itself."""
    head = snapshot.constant(_key(name, place)), snapshot.tuple_of(*bases), snapshot.constant(fields)
    return snapshot.derived(
        "classes.assemble",
        *head,
        *snapshot.pairs({**members, "__sorus_known__": snapshot.constant(FIRST_HANDLE + place)}),
    )


def _fields_of(cls: Any) -> tuple[str, ...]:
    """Those that the class itself adds, as a named tuple or a dataclass."""
    own = vars(cls)
    if "__dataclass_params__" not in own:
        return tuple(own.get("_fields", ())) if _classes.is_named_tuple(cls) else ()
    names = {field.name for field in dataclasses.fields(cls)}
    return tuple(name for name in own.get("__annotations__", ()) if name in names)


def _members(snapshot: "Snapshot", cls: type, place: int) -> dict[str, int]:
    own, fields = vars(cls), _fields_of(cls)
    if _library.is_foreign(cls.__module__):
        # An exception, which the host finishes making.
        unknown = own.keys() & {"__str__", "__repr__"}
        path = Path(Access.SELF, place)
        return {name: snapshot.stub(f"showing a {cls.__name__}", path).value for name in unknown}
    table = snapshot.guard(Path(Access.ATTRIBUTE, place, "__dict__"), Test.ANY)
    snapshot.guard(Path(Access.CALL, table, tuple), Test.EQUALS, tuple(own))
    snapshot.guard(Path(Access.ATTRIBUTE, place, "__mro__"), Test.IS, cls.__mro__)
    if "__array__" in own or _classes.is_named_tuple(cls):
        snapshot.words |= _DELEGATED_BY_NUMPY
    members = {
        name: snapshot.early(member, Path(Access.KEY, table, name))
        for name, member in own.items()
        if not _classes.is_generated(name, member)
        and not (name in ("_fields", "_field_defaults") and issubclass(cls, tuple))
        and (name in fields or _is_wanted(snapshot, name))
    }
    notes = _classes.notes_on(cls)
    if isinstance(cls, abc.ABCMeta) and (snapshot.wants("isinstance") or snapshot.wants("issubclass")):
        is_virtual = _classes.has_virtual_subclasses(cls)
        snapshot.guard(Path(Access.CALL, place, _classes.has_virtual_subclasses), Test.IS, is_virtual)
        notes |= {"__sorus_virtual__": True} if is_virtual else {}
    return members | {name: snapshot.constant(note) for name, note in notes.items()}


def describe_class(snapshot: "Snapshot", cls: Any, path: Path) -> Captured:
    if refusal := _classes.refusal(cls):
        raise Refused(refusal)
    if cls.__module__ in ("abc", "typing"):
        raise Refused(f"the class {cls.__module__}.{cls.__name__}")
    place = snapshot.guard(path, Test.IS, cls)
    snapshot.places[place] = snapshot.places[place]._replace(is_steady=True, classes=frozenset())
    snapshot.seen[id(cls)] = None, cls

    def fixed(value: object) -> int:
        return snapshot.early(value, Path(Access.FIXED, place, value))

    parents = [
        fixed(base)
        for base in cls.__bases__
        if base.__module__ not in ("abc", "typing") and base not in (object, tuple)
    ]
    own, members = vars(cls), _members(snapshot, cls, place)
    if _classes.is_named_tuple(cls) and tuple in cls.__bases__:
        parents.append(snapshot.library("typing.NamedTuple"))
        defaults = zip(own["_fields"][::-1], (cls.__new__.__defaults__ or ())[::-1], strict=False)
        members |= {name: fixed(value) for name, value in defaults}
    for field in dataclasses.fields(cls) if "__dataclass_params__" in own else ():
        snapshot.words.add(field.name)
        if field.default_factory is not dataclasses.MISSING:
            members[field.name] = snapshot.apply(
                "dataclasses.field", default_factory=fixed(field.default_factory)
            )
    made = _make_class(snapshot, place, cls.__name__, parents, _fields_of(cls), members)
    if options := own.get("__dataclass_params__"):
        flags = (getattr(options, name) for name in ("init", "repr", "eq", "order", "frozen"))
        made = snapshot.derived("dataclasses._completed", made, *map(snapshot.constant, map(bool, flags)))
    if issubclass(cls, BaseException):
        snapshot.exceptions[_key(cls.__name__, place)] = cls
    return snapshot.remember(cls, made, place)


def check_instance(value: Any) -> None:
    """A module of the user's counts as an instance too."""
    kind = type(value)
    if kind is types.ModuleType:
        if _library.is_foreign(value.__name__) or "__getattr__" in vars(value):
            raise Refused(f"the module {value.__name__}")
    elif kind is np.ndarray:
        raise Refused(f"an array of {value.dtype}")
    elif kind not in _BARE:
        if _library.is_foreign(kind.__module__) or issubclass(kind, np.ndarray | BaseException):
            raise Refused(f"this value of type {kind.__name__}")
        if not _library.path_of(kind) and (refusal := _classes.refusal(kind)):
            raise Refused(refusal)


def class_of(snapshot: "Snapshot", value: Any) -> int:
    kind = type(value)
    path = Path(Access.FIXED, FUNCTION, kind)
    if kind not in _BARE and kind is not types.ModuleType:
        return snapshot.describe(kind, path).value
    if kind is object:
        return snapshot.library("builtins.object")
    if kind not in snapshot.bare_classes:
        place = snapshot.guard(path, Test.ANY)
        members = {}
        if kind is types.SimpleNamespace:
            members["__eq__"] = snapshot.stub("comparing namespaces", path).value
        if kind is functools.partial:
            members["__call__"] = snapshot.library("live.call_partial")
            snapshot.words |= {"func", "args", "keywords"}
        members["__init__"] = snapshot.stub(f"making a {kind.__name__}", path).value
        snapshot.bare_classes[kind] = _make_class(snapshot, place, kind.__name__, [], (), members)
    return snapshot.bare_classes[kind]


def describe_instance(snapshot: "Snapshot", value: Any, path: Path) -> Captured:
    check_instance(value)
    cls = class_of(snapshot, value)
    if id(value) in snapshot.seen:
        return snapshot.describe(value, path)
    own, is_module = _classes.dict_of(value), type(value) is types.ModuleType
    if is_module:
        snapshot.namespace(vars(value), Path(Access.FIXED, FUNCTION, own), "a module whose __dict__")
        snapshot.guard(path, Test.IS, value)  # Another one would belong to other functions.
    elif own is not None:
        snapshot.reserve(own, f"a {type(value).__name__} whose __dict__")
    place = snapshot.guard(path, Test.TYPE, type(value))
    above = snapshot.places[place]
    snapshot.places[place] = above._replace(classes=above.classes | {type(value)})
    cell = snapshot.add(Kind.OBJECT, "core.make", snapshot.constant("cell"))
    snapshot.step("live.new_instance", cell, cls, snapshot.handle(place))
    made = snapshot.derived("prim.tuple_getitem", cell, snapshot.constant(0))
    if is_module:
        snapshot.user_modules[id(own)] = made
    snapshot.later.append(lambda: _fill(snapshot, value, place, made))
    return snapshot.remember(value, made, place)


def _path_to_slot(kind: type, place: int, name: str) -> Path:
    """An empty slot must not lead to `__getattr__`."""
    if hasattr(kind, "__getattr__"):
        return Path(Access.CALL, place, getattr(kind, name).__get__)
    return Path(Access.ATTRIBUTE, place, name)


def _fill(snapshot: "Snapshot", value: Any, place: int, made: int) -> None:
    kind, is_module = type(value), isinstance(value, types.ModuleType)
    if _library.path_of(kind):
        snapshot.words.update(getattr(value, "__dict__", ()))
    found = {
        name: (_classes.slot_of(value, name), _path_to_slot(kind, place, name))
        for name in (() if is_module else _classes.slots_of(kind))
        if isinstance(value, tuple) or snapshot.wants(name)
    }
    if _classes.dict_of(value) is not None:
        own, path = dict(vars(value)), Path(Access.ATTRIBUTE, place, "__dict__")
        wanted = [name for name in own if snapshot.wants(name)]
        if snapshot.looks_up_names:
            table = snapshot.guard(path, Test.KEYS, tuple(own))
        else:
            table = snapshot.guard(path, Test.NAMES, (tuple(own), snapshot.words), len(wanted))
        if not is_module:
            snapshot.distinct.append(table)
        found |= {name: (own[name], Path(Access.KEY, table, name)) for name in wanted}
    parts = {}
    for name, (part, at) in found.items():
        if part is MISSING:
            snapshot.guard(at, Test.MISSING)
        elif is_module and name in ("__builtins__", "__loader__"):
            parts[name] = snapshot.stub(f"the {name} of a module", at)
        else:
            parts[name] = snapshot.value(part, at)
    snapshot.hold(place, Holder.INSTANCE, parts, parts.values())
    snapshot.put(made, parts)

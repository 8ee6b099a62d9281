"""Adds a class or an instance to a snapshot, with the attributes that the code may reach."""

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


def _is_wanted(snapshot: "Snapshot", name: object) -> bool:
    is_special = isinstance(name, str) and name[:2] == name[-2:] == "__"
    return name not in _classes.NOT_MEMBERS if is_special else snapshot.wants(name)


def _make_class(
    snapshot: "Snapshot",
    place: int,
    name: str,
    bases: list[int],
    fields: tuple[str, ...],
    members: dict[str, int],
) -> int:
    """`__known__` lets the class come back as itself, and tells it from others that are alike."""
    head = snapshot.constant(name), snapshot.tuple_of(*bases), snapshot.constant(fields)
    return snapshot.derived(
        "objects.make_class",
        *head,
        *snapshot.pairs({**members, "__known__": snapshot.constant(FIRST_HANDLE + place)}),
    )


def describe_class(snapshot: "Snapshot", cls: Any, path: Path) -> Captured:
    is_tuple = issubclass(cls, tuple) and hasattr(cls, "_fields")
    bases = [
        base
        for base in cls.__bases__
        if base.__module__ not in ("abc", "typing") and base not in (object, tuple)
    ]
    if refusal := _classes.refusal(cls):
        raise Refused(refusal)
    place = snapshot.guard(path, Test.IS, cls)
    snapshot.places[place] = snapshot.places[place]._replace(is_steady=True, classes=frozenset())
    snapshot.seen[id(cls)] = None, cls

    def fixed(value: object) -> int:
        return snapshot.early(value, Path(Access.FIXED, place, value))

    parents = [fixed(base) for base in bases]
    own = vars(cls)
    table = snapshot.guard(Path(Access.ATTRIBUTE, place, "__dict__"), Test.ANY)
    snapshot.guard(Path(Access.CALL, table, tuple), Test.EQUALS, tuple(own))
    snapshot.guard(Path(Access.ATTRIBUTE, place, "__mro__"), Test.IS, cls.__mro__)
    fields: tuple[str, ...] = own.get("_fields", ()) if is_tuple else tuple(own.get("__annotations__", ()))
    for name, member in own.items():
        snapshot.note_name(name, member)
    members = {
        name: snapshot.early(member, Path(Access.KEY, table, name))
        for name, member in own.items()
        if not _classes.is_generated(name, member)
        and not (is_tuple and name.startswith("_f"))
        and (name in fields or _is_wanted(snapshot, name))
    }
    if is_tuple and not parents:
        parents = [snapshot.library("typing.NamedTuple")]
        members |= {name: fixed(value) for name, value in own["_field_defaults"].items()}
    for field in dataclasses.fields(cls) if "__dataclass_params__" in own else ():
        snapshot.words.add(field.name)
        if field.default_factory is not dataclasses.MISSING:
            members[field.name] = snapshot.apply(
                "dataclasses.field", default_factory=fixed(field.default_factory)
            )
    made = _make_class(snapshot, place, cls.__name__, parents, fields, members)
    if options := own.get("__dataclass_params__"):
        flags = {name: snapshot.constant(getattr(options, name)) for name in ("eq", "order", "frozen")}
        made = snapshot.apply("dataclasses.dataclass", made, **flags)
    return snapshot.remember(cls, made, place)


def check_instance(value: Any) -> None:
    """A module of the user's counts as an instance too."""
    kind = type(value)
    if isinstance(value, types.ModuleType):
        if _library.is_foreign(value.__name__):
            raise Refused(f"the module {value.__name__}")
    elif kind is np.ndarray:
        raise Refused(f"an array of {value.dtype}")
    elif kind not in _BARE:
        if _library.is_foreign(kind.__module__) or isinstance(value, np.ndarray):
            raise Refused(f"this value of type {kind.__name__}")
        if not _library.path_of(kind) and (refusal := _classes.refusal(kind)):
            raise Refused(refusal)


def class_of(snapshot: "Snapshot", value: Any) -> int:
    kind = type(value)
    path = Path(Access.FIXED, FUNCTION, kind)
    if kind not in _BARE and not isinstance(value, types.ModuleType):
        return snapshot.describe(kind, path).value
    if (key := (id(kind), getattr(value, "__name__", kind.__name__))) not in snapshot.bare_classes:
        place = snapshot.guard(path, Test.ANY)
        members = {}
        if kind is types.SimpleNamespace:
            members["__eq__"] = snapshot.opaque("comparing namespaces", path).value
        if kind is functools.partial:
            members["__call__"] = snapshot.library("live.call_partial")
            snapshot.words |= {"func", "args", "keywords"}
        snapshot.bare_classes[key] = _make_class(snapshot, place, key[1], [], (), members)
    return snapshot.bare_classes[key]


def describe_instance(snapshot: "Snapshot", value: Any, path: Path) -> Captured:
    check_instance(value)
    cls = class_of(snapshot, value)
    if id(value) in snapshot.seen:
        return snapshot.describe(value, path)
    place = snapshot.guard(path, Test.TYPE, type(value))
    above = snapshot.places[place]
    snapshot.places[place] = above._replace(classes=above.classes | {type(value)})
    cell = snapshot.add(Kind.OBJECT, "core.make", snapshot.constant("cell"))
    snapshot.step("live.new_instance", cell, cls, snapshot.handle(place))
    made = snapshot.derived("prim.tuple_getitem", cell, snapshot.constant(0))
    snapshot.later.append(lambda: _fill(snapshot, value, place, made))
    return snapshot.remember(value, made, place)


def _fill(snapshot: "Snapshot", value: Any, place: int, made: int) -> None:
    kind, is_module = type(value), isinstance(value, types.ModuleType)
    if _library.path_of(kind):
        snapshot.words.update(getattr(value, "__dict__", ()))
    found = {
        name: (getattr(value, name, MISSING), Path(Access.ATTRIBUTE, place, name))
        for name in (() if is_module else _classes.slots_of(kind))
        if isinstance(value, tuple) or snapshot.wants(name)
    }
    if hasattr(value, "__dict__"):
        own, path = dict(vars(value)), Path(Access.ATTRIBUTE, place, "__dict__")
        wanted = [name for name in own if snapshot.wants(name)]
        if snapshot.looks_up_names:
            table = snapshot.guard(path, Test.KEYS, tuple(own))
            wanted = [name for name in wanted if not (is_module and name.startswith("__"))]
        else:
            table = snapshot.guard(
                path, Test.ANY if is_module else Test.NAMES, (tuple(own), snapshot.words), len(wanted)
            )
        found |= {name: (own[name], Path(Access.KEY, table, name)) for name in wanted}
    parts = {}
    for name, (part, at) in found.items():
        snapshot.note_name(name, part)
        if part is MISSING:
            snapshot.guard(at, Test.MISSING)
        else:
            parts[name] = snapshot.value(part, at)
    snapshot.hold(place, Holder.INSTANCE, parts, parts.values())
    snapshot.put(made, parts)

"""Adds a list or a dict to a snapshot."""

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._description import Captured, Kind, Refused, is_key
from ._guards import Access, Habit, Holder, Path, Test

if TYPE_CHECKING:
    from ._snapshot import Snapshot

LONG_LIST = 17  # From this length on, a list of numbers is one argument, and may have any length.
MANY = 200  # More items of other kinds go into the table, even if the list never changes.


def seal_list(snapshot: "Snapshot", items: list[Any], path: Path) -> Captured:
    """A list that the program may append to, but not read."""
    place = snapshot.guard(path, Test.TYPE, list)
    snapshot.hold(place, Holder.LIST)
    return snapshot.remember(items, snapshot.add(Kind.OBJECT, "core.sealed", snapshot.handle(place)), place)


def describe_list(snapshot: "Snapshot", items: list[Any], path: Path) -> Captured:
    site, copy = snapshot.site_of(path), tuple(items)
    varies = snapshot.experience.changes[site] > 1
    if site not in snapshot.experience.untabled:
        if (varies or len(copy) >= LONG_LIST) and _are_numbers(copy):
            return _describe_numbers(snapshot, items, type(copy[0]), path)
        if copy and (varies or len(copy) > MANY) and (root := snapshot.table.add_root(items, path)):
            return root
    place = snapshot.guard(path, Test.LENGTH, list, len(copy))
    made = snapshot.new("list", place)

    def fill() -> None:
        parts = snapshot.items(copy, place)
        snapshot.hold(place, Holder.LIST, (), parts)
        snapshot.stores.append(("core.set_items", made, snapshot.tuple_of(*(part.value for part in parts))))

    snapshot.later.append(fill)
    return snapshot.remember(items, made, place)


def _are_numbers(items: tuple[Any, ...]) -> bool:
    return len({*map(type, items)}) == 1 and np.isscalar(items[0]) and all(map(_core.is_leaf, items))


def _describe_numbers(snapshot: "Snapshot", items: list[Any], kind: type, path: Path) -> Captured:
    place = snapshot.guard(path, Test.TYPE, list)
    snapshot.guard(Path(Access.CALL, place, tuple), Test.NUMBERS, kind)
    snapshot.hold(place, Holder.NUMBERS)
    if len(items) < LONG_LIST:
        snapshot.general.add(snapshot.site_of(path))
    leaf = snapshot.parameter(items, Habit.ORDINARY)
    made = snapshot.add(Kind.OBJECT, "live.adopted", leaf, snapshot.handle(place))
    return snapshot.remember(items, made, place)


def describe_dict(snapshot: "Snapshot", entries: dict[Any, Any], path: Path) -> Captured:
    copy = dict(entries)
    for key in copy:
        if not is_key(key):
            raise Refused(f"a dict with a key of type {type(key).__name__}")
    place = snapshot.guard(path, Test.TYPE, dict)
    snapshot.guard(Path(Access.SELF, place), Test.KEYS, tuple(copy))
    made = snapshot.add(Kind.OBJECT, "live.new_dict", snapshot.handle(place), *map(snapshot.constant, copy))

    def fill() -> None:
        parts = {key: snapshot.value(item, Path(Access.KEY, place, key)) for key, item in copy.items()}
        snapshot.hold(place, Holder.DICT, parts, parts.values())
        snapshot.put(made, parts)

    snapshot.later.append(fill)
    return snapshot.remember(entries, made, place)

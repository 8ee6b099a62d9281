"""Passes many objects of a few kinds as arrays, so that one compilation serves any number of them.

The objects that a table's roots lead to are sorted into pools: the floats, the arrays of one dtype and rank,
the instances of one class, and so on. A slot, such as the attribute `left` of a class, lists the pools
that its values come from. At each call python/bindings/tables.cc fills the pools' arrays, and the prelude's
live/_tables.py builds the objects from those.
"""

import collections
import enum
import sys
import types
import weakref
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _classes, _core, _library
from ._description import Captured, Kind, Refused, is_key
from ._experience import Again
from ._guards import FIRST_HANDLE, FUNCTION, MISSING, Access, Habit, Path, Test
from ._snapshot_objects import check_instance, class_of

if TYPE_CHECKING:
    from ._snapshot import Snapshot

_MAX_CHOICES = 8
_MAX_POOLS = 48


class Sort(enum.IntEnum):
    MISSING = 0  # An entry of `__slots__` that is not set.
    CONSTANT = 1
    STUB = 2  # Values of one class that the program only moves about.
    NUMBER = 3
    ARRAY = 4
    TUPLE = 5
    LIST = 6
    DICT = 7
    INSTANCE = 8


class Pool:
    def __init__(self, sort: Sort, example: Any, names: tuple[Any, ...] = (), width: int = 0) -> None:
        self.sort, self.example, self.names = sort, example, names
        self.slots: list[list[Pool]] = [[] for _ in range(width or len(names))]
        self.value = 0  # In the snapshot, of a constant, a class, or what a stub needs.


class Table:
    def __init__(self, snapshot: "Snapshot") -> None:
        # A cycle would keep the call's objects alive until the next collection.
        self._snapshot: Snapshot = weakref.proxy(snapshot)
        self._pools: dict[object, Pool] = {}
        self._rows: dict[int, tuple[Pool, object]] = {}
        self._top = Pool(Sort.TUPLE, ())
        self._sites: set[int] = set()
        self._cell = 0
        # For python/bindings/tables.cc: the places of the roots, and the pools in the order of their arrays.
        self.roots: list[int] = []
        self.layout: list[tuple[int, Any, tuple[Any, ...], int, list[list[int]]]] = []

    def add_root(self, value: object, path: Path) -> Captured | None:
        snapshot, site = self._snapshot, self._snapshot.site_of(path)
        if not snapshot.is_call or snapshot.is_early or site in snapshot.experience.untabled:
            return None
        self._top.slots.append([])
        try:
            self._walk(self._top.slots[-1], value)
        except Again:
            raise
        except Exception:  # A refusal, or whatever an object's own code raises.
            snapshot.experience.untabled.add(site)
            raise Again from None
        if not self.roots:
            self._cell = snapshot.add(Kind.OBJECT, "core.make", snapshot.constant("cell"))
        self.roots.append(snapshot.guard(path, Test.ANY))
        self._sites.add(site)
        snapshot.general.add(site)
        return Captured(
            snapshot.derived("live.root", self._cell, snapshot.constant(len(self.roots) - 1)), self.roots[-1]
        )

    def _walk(self, slot: list[Pool], root: object) -> None:
        pending = collections.deque([(slot, "", root)])
        while pending:
            slot, name, value = pending.popleft()
            if id(value) in self._rows:
                pool = self._rows[id(value)][0]
            else:
                pool, parts = self._sort_or_leave(slot, name, value)
                if pool.sort > Sort.TUPLE:
                    self._rows[id(value)] = pool, value
                for i, part in enumerate(parts):
                    inner = pool.slots[0 if pool.sort == Sort.LIST else i]
                    pending.append((inner, str(pool.names[i]) if pool.names else name, part))
            if pool not in slot:
                slot.append(pool)
                if len(slot) > _MAX_CHOICES:
                    raise Refused

    def _sort_or_leave(self, slot: list[Pool], name: str, value: Any) -> tuple[Pool, Any]:
        """Strings are left as stubs until the analysis asks for those under that attribute or key."""
        if type(value) is str and not self._snapshot.is_needed(_path_of(name)):
            return self._stub_pool(value, name, None), ()
        try:
            return self._sort(slot, value)
        except Refused as refusal:
            return self._stub_pool(value, name, str(refusal) or f"this {type(value).__name__}"), ()

    def _stub_pool(self, value: Any, name: str, message: str | None) -> Pool:
        snapshot = self._snapshot
        pool = self._pool(("stub", name, type(value)), Sort.STUB, type(value))
        if not pool.value:
            number = FIRST_HANDLE + snapshot.guard(_path_of(name), Test.ANY)
            pool.value = snapshot.constant((message, number))
        return pool

    def _sort(self, slot: list[Pool], value: Any) -> tuple[Pool, Any]:
        """The pool for a value, and the value's parts."""
        kind = type(value)
        if value is MISSING:
            return self._pool(MISSING, Sort.MISSING, None), ()
        if kind is np.ndarray:
            if not (
                _core.is_leaf(value)
                and value.flags.c_contiguous
                and value.flags.aligned
                and value.dtype.isnative
            ):
                raise Refused
            return self._pool(
                (value.dtype, value.ndim), Sort.ARRAY, np.empty((0,) * value.ndim, value.dtype)
            ), ()
        if _core.is_leaf(value):
            return self._pool(kind, Sort.NUMBER, value), ()
        if kind is list:
            known = next((each for each in slot if each.sort == Sort.LIST), None)
            return known or self._pool(("list", id(slot)), Sort.LIST, None, (), 1), value
        if kind is tuple and value:
            return self._pool(("tuple", id(slot), len(value)), Sort.TUPLE, None, (), len(value)), value
        if kind is dict and all(map(is_key, value)):
            return self._pool(("dict", repr(tuple(value))), Sort.DICT, None, tuple(value)), value.values()
        if value is None or kind in (str, tuple):
            return self._pool(("constant", value), Sort.CONSTANT, value), ()
        if kind is types.FunctionType or isinstance(value, type) or _library.path_of(value):
            return self._pool(("constant", id(value)), Sort.CONSTANT, value), ()
        own = _classes.dict_of(value) or {}
        key = kind, tuple(own)
        if key not in self._pools:
            self._pools[key] = self._pool_of_instance(value, own)
        pool = self._pools[key]
        return pool, [own[name] if name in own else _classes.slot_of(value, name) for name in pool.names]

    def _pool_of_instance(self, value: Any, own: dict[str, Any]) -> Pool:
        kind = type(value)
        check_instance(value)
        if (
            isinstance(value, types.ModuleType | _library.Wrapper)
            or hasattr(kind, "__dlpack__")
            or _library.path_of(kind)
        ):
            raise Refused
        cls = class_of(self._snapshot, value)
        slots = [
            name for name in _classes.slots_of(kind) if isinstance(value, tuple) or self._snapshot.wants(name)
        ]
        names = (*slots, *filter(self._snapshot.wants, own))
        pool = self._pool(("instance", kind, frozenset(names)), Sort.INSTANCE, (kind, len(slots)), names)
        pool.value = cls
        return pool

    def _pool(
        self, key: object, sort: Sort, example: Any, names: tuple[Any, ...] = (), width: int = 0
    ) -> Pool:
        if key not in self._pools:
            if len({*self._pools.values()}) == _MAX_POOLS:
                raise Refused
            pool = self._pools[key] = Pool(sort, example, names, width)
            if sort == Sort.CONSTANT:
                pool.value = self._snapshot.early(example, Path(Access.FIXED, FUNCTION, example))
        return self._pools[key]

    def classes(self) -> set[type]:
        return {pool.example[0] for pool in self._pools.values() if pool.sort == Sort.INSTANCE}

    def check(self) -> None:
        """An object in the table must not also be captured outside it, or the program would have two."""
        snapshot, experience = self._snapshot, self._snapshot.experience
        outside = {
            snapshot.places[each.place].site
            for key, (each, _) in snapshot.seen.items()
            if each and key in self._rows
        }
        if outside <= experience.tabled and outside:
            experience.untabled |= self._sites
        if outside:
            experience.tabled |= outside
            raise Again

    def build(self) -> None:
        """Adds the step that builds the objects, and a parameter for each array that it takes."""
        if not self.roots:
            return
        order: list[Pool] = []
        _put_in_order(self._top, set(), order)
        numbers = {pool: number for number, pool in enumerate(order)}
        for pool in order:
            for slot in pool.slots:
                slot.sort(key=lambda each: each.sort == Sort.STUB)  # It would take what fits the others.
            slots = [[numbers[each] for each in slot] for slot in pool.slots]
            example, outside = pool.example if pool.sort == Sort.INSTANCE else (pool.example, 0)
            self.layout.append((int(pool.sort), example, pool.names, outside, slots))
        self._snapshot.step("live.fill_roots", self._cell, *(self._recipe(pool, numbers) for pool in order))

    def _recipe(self, pool: Pool, numbers: dict[Pool, int]) -> int:
        snapshot = self._snapshot
        slots = tuple(tuple(numbers[each] for each in slot) for slot in pool.slots)

        def recipe(name: str, arrays: int, *parts: int) -> int:
            parameters = [snapshot.parameter(None, Habit.ANY_SIZE) for _ in range(arrays)]
            return snapshot.tuple_of(snapshot.library(f"live.{name}_pool"), *parts, *parameters)

        def is_ready(other: Pool) -> bool:
            inner = (each for slot in other.slots for each in slot) if other.sort == Sort.TUPLE else ()
            return numbers[other] < numbers[pool] and all(map(is_ready, inner))

        match pool.sort:
            case Sort.MISSING:
                return recipe("missing", 0)
            case Sort.STUB:
                return recipe("stub", 1, pool.value)
            case Sort.CONSTANT:
                return recipe("constant", 0, pool.value)
            case Sort.NUMBER:
                kind = type(pool.example)
                path = (
                    f"numpy.{np.dtype(kind).name}"
                    if issubclass(kind, np.generic)
                    else f"builtins.{kind.__name__}"
                )
                return recipe("number", 1, snapshot.library(path))
            case Sort.ARRAY:
                return recipe("array", 2)
            case Sort.TUPLE:
                return recipe("tuple", 1, snapshot.constant(slots))
            case Sort.LIST:
                return recipe("list", 2, snapshot.constant(slots[0]))
        fields = [(name, slots[i], i) for i, name in enumerate(pool.names)]
        # Once a field is late, so are those after it in a dict, which keeps its order.
        ready = [all(map(is_ready, slot)) for slot in pool.slots]
        ready = [all(ready[: i + 1]) for i in range(len(ready))] if pool.sort == Sort.DICT else ready
        early, late = (tuple(field for field in fields if ready[field[2]] == now) for now in (True, False))
        cls = snapshot.constant(None) if pool.sort == Sort.DICT else pool.value
        return recipe("record", 2, cls, snapshot.constant(early), snapshot.constant(late))


def _path_of(name: str) -> Path:
    """Stands for all the values under one attribute or key."""
    return Path(Access.FIXED, FUNCTION, sys.intern(name))


def _put_in_order(pool: Pool, seen: set[Pool], order: list[Pool]) -> None:
    """Each pool comes after those that it refers to, unless they lead back to it."""
    if pool not in seen:
        seen.add(pool)
        for slot in pool.slots:
            for each in slot:
                _put_in_order(each, seen, order)
        order.append(pool)

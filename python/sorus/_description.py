"""The values of a call, as frontend/python/live.h takes them. Each is known by its position."""

import enum
from typing import Any, NamedTuple


class Kind(enum.IntEnum):
    CONSTANT = 0
    LIBRARY = 1
    PARAMETER = 2
    FUNCTION = 3
    OBJECT = 4
    DERIVED = 5
    STEP = 6


# For each free name of a function, its value, and whether that is the variable's cell or module.
# frontend/python/live.h lists the other keys.
Names = dict[str, tuple[int, bool]]


class Captured(NamedTuple):
    value: int
    place: int  # Among the objects that the guards find.


class Refused(Exception):
    """Says what an object is that compiled code cannot have."""


def is_key(key: object) -> bool:
    """Whether a dict with this key can be described."""
    if type(key) is tuple:
        return all(map(is_key, key))
    return key is None or type(key) in (str, bool) or (type(key) is int and -(2**63) <= key < 2**63)


class Description:
    def __init__(self) -> None:
        self.files: list[tuple[str, str]] = []
        self.functions: list[tuple[int, str, int, int, str, Names]] = []
        self.values: list[tuple[int, Any, tuple[int, ...]]] = []

    def add(self, kind: Kind, detail: Any, *parts: int) -> int:
        self.values.append((int(kind), detail, parts))
        return len(self.values) - 1

    def constant(self, value: Any) -> int:
        """None, the ellipsis, a string, a bool, an int, or a tuple of those."""
        if type(value) is tuple:
            return self.tuple_of(*map(self.constant, value))
        return self.add(Kind.CONSTANT, value)

    def library(self, path: str) -> int:
        return self.add(Kind.LIBRARY, path)

    def derived(self, path: str, *parts: int) -> int:
        return self.add(Kind.DERIVED, path, *parts)

    def tuple_of(self, *items: int) -> int:
        return self.derived("prim.make_tuple", *items)

    def apply(self, path: str, *arguments: int, **keywords: int) -> int:
        return self.derived(
            "live.apply", self.library(path), self.tuple_of(*arguments), *self.pairs(keywords)
        )

    def pairs(self, entries: dict[Any, int]) -> list[int]:
        """Keys and values, in turn."""
        return [part for key, value in entries.items() for part in (self.constant(key), value)]

    def step(self, path: str, *parts: int) -> None:
        self.add(Kind.STEP, path, *parts)

"""The steps of python/bindings/guards.h, which has the same lists."""

import enum
from typing import Any, NamedTuple


class Access(enum.IntEnum):
    """How an object is reached from its parent, by a key."""

    SELF = 0
    INDEX = 1
    KEY = 2
    ATTRIBUTE = 3
    CONTENTS = 4  # Of a cell.
    CALL = 5  # key(parent)
    FIXED = 6  # The key itself.


class Test(enum.IntEnum):
    ANY = 0
    SOME = 1  # Anything but None.
    IS = 2
    EQUALS = 3
    TYPE = 4
    LENGTH = 5  # Of this type, and with this number of items.
    KEYS = 6
    NAMES = 7  # A dict with these keys, or else with this number of keys in this set.
    FUNCTION = 8  # With this code and these globals.
    MISSING = 9
    AGAIN = 10  # The object at the place of this number.
    LEAF = 11  # A number or an array, which becomes an argument of the program.
    NUMBERS = 12  # So does a tuple of numbers of this type, as a list. It must have an item.


class Holder(enum.IntEnum):
    """The kinds of object that a program may store to."""

    LIST = 0
    DICT = 1
    INSTANCE = 2
    CELL = 3
    GLOBAL = 4  # One variable in a dict of globals.
    NUMBERS = 5  # A list, whose items are in the tuple at the next place.


class Habit(enum.IntEnum):
    """Of an argument of the program, as in driver/adaptive.h."""

    ORDINARY = 0
    STEADY = 1
    ANY_SIZE = 2


class Path(NamedTuple):
    access: Access
    parent: int
    key: Any = None


# The places of the objects that a call starts with. Each step adds one more.
FUNCTION, ARGUMENTS, KEYWORDS = range(3)
# The program knows an object by its place plus this. Smaller handles are those of arrays.
FIRST_HANDLE = 1 << 24
Step = tuple[int, int, Any, int, Any, int]
# Stands for the value of a variable or an attribute that has none.
MISSING: Any = object()

"""Describes a call to the compiler: the function, its arguments, and the objects that they reach.

The numbers and arrays among those become the program's arguments. Guards tell at each later call whether the
description still fits.
"""

import collections
import enum
import types
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from . import _core, _library
from ._description import Captured, Description, Kind, Refused, is_key
from ._experience import Again, Experience
from ._guards import ARGUMENTS, FIRST_HANDLE, FUNCTION, KEYWORDS, Access, Habit, Holder, Path, Step, Test
from ._snapshot_containers import LONG_LIST, describe_dict, describe_list, seal_list
from ._snapshot_functions import Variable, bind_variables, describe_callable, describe_function
from ._snapshot_library import describe_library, guard_modules
from ._snapshot_objects import describe_class, describe_instance
from ._tables import Table

LARGE = 64  # A dict or a tuple with more items is captured only when the analysis needs it.
MANY_LINKED = 32  # More linked objects of one class go into the table, even if they never change.
MAX_OBJECTS = 100_000
# The ways to reach an attribute without naming it.
_BY_COMPUTED_NAME = "getattr hasattr setattr vars attrgetter methodcaller __dict__ __setattr__".split()


class Patience(enum.IntEnum):
    """Which values wait until the analysis asks for them. Each that it asks for costs one more analysis."""

    NONE = 0
    GROWING_LISTS = 1
    ALL = 2


class Place(NamedTuple):
    site: int
    is_steady: bool  # It is not reached through an argument.
    classes: frozenset[type] = frozenset()  # Of the instances that it is reached through.


def as_array(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, np.memmap) else np.from_dlpack(value)


class Snapshot(Description):
    """Only the attributes in `words` are followed, and the code that is reached adds to those.

    Without experience, the program is only to be described: all is captured, and nothing has a handle.
    """

    def __init__(self, experience: Experience | None, patience: Patience, earlier: "Snapshot | None") -> None:
        super().__init__()
        self.is_call, self.experience, self.patience = bool(experience), experience or Experience(), patience
        self.words: set[str] = earlier.words if earlier else set()
        self.stored: set[str] = set()  # The attributes that the code assigns to or deletes.
        # For each module of the library that has been patched, an attribute that is not its own.
        self.patches: dict[str, str] = earlier.patches if earlier else {}
        self.modules: set[str] = set()
        self.skipped: set[str] = set()
        self.steps: list[Step] = []
        self.places = [Place(-2 - place, place == FUNCTION) for place in (FUNCTION, ARGUMENTS, KEYWORDS)]
        # The place and kind of each object that may be stored to, its keys, and the places of their values.
        self.holders: list[tuple[int, int, tuple[Any, ...], tuple[int, ...]]] = []
        # The places of functions and namespaces. Those that differ now must differ later, however alike.
        self.distinct: list[int] = []
        self.exceptions: dict[str, type[BaseException]] = {}
        self.leaves: list[Any] = []
        self.habits: list[int] = []
        # Holding each object keeps its id its own. None stands for one that is still being described.
        self.seen: dict[int, tuple[Captured | None, object]] = {}
        # By the id of a dict of globals and a name, or of a cell and no name.
        self.variables: dict[tuple[int, str], Variable] = {}
        # The places of the dicts that functions may share, and the user's modules, by the ids of their dicts.
        self.namespaces: dict[int, int] = {}
        self.user_modules: dict[int, int] = {}
        self.cells: dict[int, int] = {}  # Their places, by their ids.
        self.bare_classes: dict[type, int] = {}
        self.later: list[Callable[[], None]] = []
        # The calls that fill the objects, once all of those exist.
        self.stores: list[tuple[str, *tuple[int, ...]]] = []
        self.table = Table(self)
        # The sites whose objects are passed in a form that fits any length.
        self.general: set[int] = set()
        self.linked: dict[type, set[int]] = collections.defaultdict(set)
        # While this is set, values are needed to build the table, and so cannot come from it.
        self.is_early = False

    @classmethod
    def of(
        cls,
        describe: Callable[["Snapshot"], None],
        experience: Experience | None = None,
        patience: Patience = Patience.NONE,
    ) -> "Snapshot":
        snapshot = None
        while True:
            snapshot = cls(experience, patience, snapshot)
            try:
                describe(snapshot)
            except Again:
                snapshot.later.clear()
                continue
            return snapshot

    def call(self, function: object, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        callee = self.value(function, Path(Access.SELF, FUNCTION)).value
        place = self.guard(Path(Access.SELF, ARGUMENTS), Test.LENGTH, tuple, len(arguments))
        given = [each.value for each in self.items(arguments, place)]
        place = self.guard(Path(Access.SELF, KEYWORDS), Test.KEYS, tuple(keywords))
        named = {key: self.value(each, Path(Access.KEY, place, key)).value for key, each in keywords.items()}
        self._finish()
        self.table.build()
        self._run("live.call", callee, self.tuple_of(*given), *self.pairs(named))

    def call_by_types(self, function: object, positional: list[str], named: list[str]) -> None:
        """The entry takes these names, and then the leaves."""
        given = [self.add(Kind.PARAMETER, name) for name in positional]
        keywords = {name: self.add(Kind.PARAMETER, name) for name in named}
        callee = self.value(function, Path(Access.SELF, FUNCTION)).value
        self._finish()
        self._run("live.apply", callee, self.tuple_of(*given), *self.pairs(keywords))

    def _finish(self) -> None:
        while self.later:
            self.later.pop()()
        if self.skipped and (self.looks_up_names or not self.skipped.isdisjoint(self.words)):
            raise Again
        self.table.check()
        bind_variables(self)
        for cls, sites in self.linked.items():
            if self.is_call and self.experience.note(cls, sites) > 1:
                self._put_in_table(cls)

    def _run(self, path: str, *parts: int) -> None:
        guard_modules(self)
        for store, *operands in self.stores:
            self.step(store, *operands)
        self.step(path, *parts)

    def _put_in_table(self, cls: type) -> None:
        if cls not in self.experience.tabled and cls not in self.experience.untabled:
            self.experience.tabled.add(cls)
            raise Again

    @property
    def minds_identity(self) -> bool:
        return "is" in self.words

    @property
    def looks_up_names(self) -> bool:
        """Such code may reach any attribute."""
        return not self.words.isdisjoint(_BY_COMPUTED_NAME)

    def wants(self, name: object) -> bool:
        """Whether the code may name this attribute."""
        if not isinstance(name, str):
            return False
        if name in self.words or self.looks_up_names:
            return True
        self.skipped.add(name)
        return False

    def site_of(self, path: Path) -> int:
        return self.experience.site(self.places[path.parent].site, path.access, path.key)

    def is_needed(self, path: Path) -> bool:
        return self.patience == Patience.NONE or self.site_of(path) in self.experience.needed

    def guard(self, path: Path, test: Test, expected: Any = None, number: int = 0) -> int:
        """Gives the place of the object."""
        self.steps.append((int(path.access), path.parent, path.key, int(test), expected, number))
        _, is_steady, classes = self.places[path.parent]
        self.places.append(Place(self.site_of(path), is_steady, classes))
        return len(self.places) - 1

    def handle(self, place: int) -> int:
        return self.constant(FIRST_HANDLE + place if self.is_call else None)

    def remember(self, thing: object, value: int, place: int) -> Captured:
        self.seen[id(thing)] = (captured := Captured(value, place)), thing
        return captured

    def reserve(self, table: dict[Any, Any], owner: str) -> None:
        """The program has this dict's entries as attributes or variables, so it cannot have the dict too."""
        if id(table) in self.seen:
            raise Refused(f"{owner} is shared")
        self.seen[id(table)] = None, table

    def namespace(self, table: dict[Any, Any], path: Path, owner: str) -> int:
        """As `reserve`, for the globals or the defaults that several functions may have. Gives the place."""
        if id(table) not in self.namespaces:
            self.reserve(table, owner)
            self.namespaces[id(table)] = self.guard(path, Test.ANY)
            self.distinct.append(self.namespaces[id(table)])
        elif path.access != Access.FIXED:
            self.guard(path, Test.AGAIN, None, self.namespaces[id(table)])
        return self.namespaces[id(table)]

    def known(self, value: int, place: int) -> int:
        """Lets a function come back as the object at this place."""
        return self.derived("core.known", value, self.handle(place)) if self.is_call else value

    def new(self, kind: str, place: int) -> int:
        return self.add(Kind.OBJECT, "live.new", self.constant(kind), self.handle(place))

    def put(self, target: int, parts: dict[Any, Captured]) -> None:
        """Fills a dict or an instance."""
        self.stores += [("core.put", target, self.constant(key), part.value) for key, part in parts.items()]

    def hold(
        self, place: int, kind: Holder, keys: Iterable[Any] = (), parts: Iterable[Captured] = ()
    ) -> None:
        self.holders.append((place, int(kind), tuple(keys), tuple(part.place for part in parts)))

    def parameter(self, leaf: Any, habit: Habit) -> int:
        self.leaves.append(leaf)
        self.habits.append(int(habit))
        return self.add(Kind.PARAMETER, f"__leaf{len(self.leaves) - 1}")

    def stub(self, message: str | None, path: Path) -> Captured:
        """The program can only move such a value about, so any other may take its place.

        Any other use is refused with the message. Without one, the analysis asks for the value instead.
        """
        place = self.guard(path, Test.SOME)
        number = self.constant(FIRST_HANDLE + place)
        return Captured(self.derived("core.stub", self.constant(message), number), place)

    def items(self, items: Iterable[Any], place: int) -> list[Captured]:
        return [self.value(item, Path(Access.INDEX, place, i)) for i, item in enumerate(items)]

    def part(self, whole: object, place: int, name: str) -> int:
        return self.value(getattr(whole, name), Path(Access.ATTRIBUTE, place, name)).value

    def early(self, value: Any, path: Path) -> int:
        was_early, self.is_early = self.is_early, True
        try:
            return self.value(value, path).value
        finally:
            self.is_early = was_early

    def value(self, value: Any, path: Path) -> Captured:
        """If compiled code cannot have the value, then to use it is an error."""
        try:
            if value is None or _core.is_leaf(value) or not self.is_call or path.access == Access.FIXED:
                self.experience.note(self.site_of(path), type(value))
            elif found := self._adapt(value, path):
                return found
            return self.describe(value, path)
        except Again:
            raise
        except Refused as refusal:
            return self.stub(str(refusal), path)
        except Exception as error:
            # To look at an object may run any of its class's code.
            name, cause = type(value).__name__, type(error).__name__
            return self.stub(f"this value of type {name}, since looking at it raises {cause}", path)

    def _adapt(self, value: Any, path: Path) -> Captured | None:
        """Leaves a value out, or puts it in the table, if experience says so."""
        experience, kind, site = self.experience, type(value), self.site_of(path)
        changes = experience.note(site, _look_of(value))
        if id(value) in self.seen:
            return None
        if kind in self.places[path.parent].classes:
            self.linked[kind].add(site)
            if len(self.linked[kind]) > MANY_LINKED:
                self._put_in_table(kind)
        is_tabled = not experience.tabled.isdisjoint((site, kind)) and kind not in experience.untabled
        if site not in experience.needed and kind is list:
            least = Patience.GROWING_LISTS if changes else Patience.ALL
            if self.patience >= least and (changes or is_tabled or len(value) >= LONG_LIST):
                return seal_list(self, value, path)
        elif site not in experience.needed and self.patience == Patience.ALL and site >= 0:
            is_argument = self.places[path.parent].site in (-2 - ARGUMENTS, -2 - KEYWORDS)
            is_large = kind in (dict, tuple) and len(value) > LARGE
            if is_large or ((changes or is_tabled) and not is_argument):
                return self.stub(None, path)
        return self.table.add_root(value, path) if is_tabled else None

    def describe(self, value: Any, path: Path) -> Captured:
        kind = type(value)
        if kind is dict and ("__builtins__" in value or "__spec__" in value):
            raise Refused("the dict of a module's globals")
        if id(value) in self.seen:
            captured = self.seen[id(value)][0]
            if captured is None:
                raise Refused(f"a {kind.__name__} that is part of itself, of an instance or of a function")
            self.guard(path, Test.AGAIN, None, captured.place)
            return captured
        if value is None or value is ... or kind is str:
            return Captured(self.constant(value), self.guard(path, Test.EQUALS, value))
        if len(self.steps) > MAX_OBJECTS:
            raise Refused(f"more than {MAX_OBJECTS} objects")
        if _core.is_leaf(value):
            place = self.guard(path, Test.LEAF)
            leaf = self.parameter(value, Habit.STEADY if self.places[place].is_steady else Habit.ORDINARY)
            return self.remember(value, leaf, place) if kind is np.ndarray else Captured(leaf, place)
        if library := _library.path_of(value):
            return describe_library(self, value, library, path)
        if kind is tuple:
            place = self.guard(path, Test.LENGTH, tuple, len(value))
            return Captured(self.tuple_of(*(each.value for each in self.items(value, place))), place)
        if kind is list:
            return describe_list(self, value, path)
        if kind is dict:
            return describe_dict(self, value, path)
        if kind is types.FunctionType:
            return describe_function(self, value, path)
        if issubclass(kind, type):
            return describe_class(self, value, path)
        if kind is np.memmap or (hasattr(kind, "__dlpack__") and not issubclass(kind, np.ndarray)):
            return self.describe(
                as_array(value), Path(Access.CALL, self.guard(path, Test.TYPE, kind), as_array)
            )
        return describe_callable(self, value, path) or describe_instance(self, value, path)


def _look_of(value: Any) -> object:
    """What must stay the same for one description to fit, as far as is quick to tell."""
    kind = type(value)
    if kind in (list, tuple):
        return kind, len(value)
    if kind is dict:
        return tuple(value) if len(value) <= LARGE and all(map(is_key, value)) else (kind, len(value))
    return value if kind is str else value.__code__ if kind is types.FunctionType else kind

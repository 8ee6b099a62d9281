"""Adds a function to a snapshot, with its defaults and the variables that it uses."""

import builtins
import functools
import inspect
import re
import types
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from . import _library, _sources
from ._description import Captured, Kind, Names, Refused
from ._guards import FUNCTION, MISSING, Access, Holder, Path, Test
from ._snapshot_library import describe_imports

if TYPE_CHECKING:
    from ._snapshot import Snapshot

# The kinds of object that a function of the library makes from a few attributes.
_MADE_FROM = {
    staticmethod: ("builtins.staticmethod", "__func__"),
    classmethod: ("builtins.classmethod", "__func__"),
    slice: ("builtins.slice", "start", "stop", "step"),
    range: ("builtins.range", "start", "stop", "step"),
    property: ("builtins.property", "fget", "fset"),
}


def describe_callable(snapshot: "Snapshot", value: Any, path: Path) -> Captured | None:
    """For what wraps a function, and for slices and ranges. None for any other object."""
    kind = type(value)
    if issubclass(kind, _library.Wrapper):
        place = snapshot.guard(path, Test.TYPE, kind)
        return snapshot.describe(value.function, Path(Access.ATTRIBUTE, place, "function"))
    if kind is types.MethodType:
        place = snapshot.guard(path, Test.TYPE, kind)
        parts = (snapshot.part(value, place, name) for name in ("__func__", "__self__"))
        return Captured(snapshot.derived("live.make_method", *parts, snapshot.handle(place)), place)
    if kind in _MADE_FROM:
        place, (maker, *names) = snapshot.guard(path, Test.TYPE, kind), _MADE_FROM[kind]
        return Captured(
            snapshot.derived(maker, *(snapshot.part(value, place, name) for name in names)), place
        )
    if kind is _library.Applied:
        place = snapshot.guard(path, Test.TYPE, kind)
        snapshot.guard(Path(Access.ATTRIBUTE, place, "path"), Test.EQUALS, value.path)
        made = snapshot.derived(
            "live.apply", snapshot.library(value.path), snapshot.part(value, place, "arguments")
        )
        return Captured(made, place)
    return None


def describe_function(snapshot: "Snapshot", function: types.FunctionType, path: Path) -> Captured:
    code = function.__code__
    if function.__globals__ is vars(functools) and (rule := re.fullmatch("_(..)_from_(..)", code.co_name)):
        made = snapshot.derived("functools._comparison", *map(snapshot.constant, rule.groups()))
        return Captured(made, snapshot.guard(path, Test.IS, function))
    if _library.is_foreign(function.__globals__.get("__name__")):
        raise Refused(f"the function {function.__module__}.{function.__name__}")
    try:
        file = code.co_filename, _sources.text_of(function)
    except _sources.NoSource as cause:
        raise Refused(cause) from None
    home = Path(Access.FIXED, FUNCTION, function.__globals__)
    snapshot.namespace(function.__globals__, home, f"the function {code.co_name}, whose __globals__")
    place = snapshot.guard(path, Test.FUNCTION, (code, function.__globals__))
    snapshot.places[place] = snapshot.places[place]._replace(is_steady=True, classes=frozenset())
    snapshot.seen[id(function)] = None, function
    if "<" in code.co_qualname and not function.__closure__:
        snapshot.distinct.append(place)
    snapshot.words |= _sources.names_in(code)[2]
    snapshot.stored |= _sources.attributes_stored_in(code)
    names = _defaults(snapshot, function, place) | describe_imports(snapshot, _sources.imports_in(code))
    names["__name__"] = snapshot.constant(str(function.__globals__.get("__name__"))), False
    if _sources.evaluates_annotations(code):
        for fact in ("eager annotations", *(f"absent {name}" for name in _absent_attributes(function))):
            names[fact] = snapshot.constant(True), False
    snapshot.later.append(lambda: _free_names(snapshot, function, place, names))
    if file not in snapshot.files:
        snapshot.files.append(file)
    snapshot.functions.append(
        (
            snapshot.files.index(file),
            "" if code.co_name == "<lambda>" else code.co_name,
            *_sources.place_of(code),
            code.co_qualname.removesuffix(code.co_name),
            names,
        )
    )
    made = snapshot.add(Kind.FUNCTION, len(snapshot.functions) - 1)
    return snapshot.remember(function, snapshot.known(made, place), place)


def _absent_attributes(function: types.FunctionType) -> Iterator[str]:
    """Those that the code reads from a global module or class that lacks them, as in `np.flaot`."""
    for first, *names in _sources.dotted_names_in(function.__code__):
        owner = function.__globals__.get(first)
        for name in names:
            if issubclass(type(owner), types.ModuleType | type) and name not in dir(owner):
                yield name
            owner = inspect.getattr_static(owner, name, None)


def _defaults(snapshot: "Snapshot", function: types.FunctionType, place: int) -> Names:
    code, positional, named = function.__code__, function.__defaults__, function.__kwdefaults__
    found: list[tuple[str, Any, Path]] = []
    if positional:
        at = snapshot.guard(
            Path(Access.ATTRIBUTE, place, "__defaults__"), Test.LENGTH, tuple, len(positional)
        )
        parameters = code.co_varnames[code.co_argcount - len(positional) : code.co_argcount]
        found += [(name, positional[i], Path(Access.INDEX, at, i)) for i, name in enumerate(parameters)]
    if named:
        path = Path(Access.ATTRIBUTE, place, "__kwdefaults__")
        at = snapshot.namespace(named, path, f"the function {code.co_name}, whose __kwdefaults__")
        snapshot.guard(Path(Access.SELF, at), Test.KEYS, tuple(named))
        found += [(name, value, Path(Access.KEY, at, name)) for name, value in named.items()]
    return {f"={name}": (snapshot.early(value, path), False) for name, value, path in found}


def _free_names(snapshot: "Snapshot", function: types.FunctionType, place: int, names: Names) -> None:
    code, table = function.__code__, function.__globals__
    used, rebound, _ = _sources.names_in(code)

    def use(name: str, key: tuple[int, str], value: Any, path: Path) -> None:
        if key not in snapshot.variables:
            snapshot.variables[key] = Variable(snapshot, key[1], value, path)
        snapshot.variables[key].uses.append((names, name))
        snapshot.variables[key].is_rebound |= name in rebound

    home = snapshot.namespaces[id(table)]
    for name in used:
        use(name, (id(table), name), table.get(name, MISSING), Path(Access.KEY, home, name))
    cells = snapshot.guard(Path(Access.ATTRIBUTE, place, "__closure__"), Test.ANY) if code.co_freevars else 0
    for i, (name, cell) in enumerate(zip(code.co_freevars, function.__closure__ or (), strict=True)):
        path = Path(Access.INDEX, cells, i)
        if id(cell) in snapshot.cells:
            snapshot.guard(path, Test.AGAIN, None, snapshot.cells[id(cell)])
        else:
            snapshot.cells[id(cell)] = snapshot.guard(path, Test.ANY)
        value = MISSING if cell == types.CellType() else cell.cell_contents
        use(name, (id(cell), ""), value, Path(Access.CONTENTS, snapshot.cells[id(cell)]))


def _builtin(snapshot: "Snapshot", name: str) -> int | None:
    """None unless the user has put something else among the builtins."""
    table = vars(builtins)
    if name not in table:
        return None
    path = Path(Access.KEY, snapshot.guard(Path(Access.FIXED, FUNCTION, table), Test.ANY), name)
    if _library.is_original("builtins", name, table[name]):
        snapshot.guard(path, Test.IS, table[name])
        return None
    return snapshot.value(table[name], path).value


class Variable:
    """A global, or a closure's variable, which has no name here. Its meaning waits until all code is seen."""

    def __init__(self, snapshot: "Snapshot", name: str, value: Any, path: Path) -> None:
        self.name, self.place, self.is_rebound = name, path.parent, False
        self.uses: list[tuple[Names, str]] = []
        if value is MISSING:
            snapshot.guard(path, Test.MISSING)
        self.parts = [] if value is MISSING else [snapshot.value(value, path)]
        self.value = self.parts[0].value if self.parts else _builtin(snapshot, name)
        if not name:
            # Even one that is only read must not turn out to be another, which is rebound.
            snapshot.hold(self.place, Holder.CELL, (), self.parts)

    def meaning(self, snapshot: "Snapshot", module: int | None) -> tuple[int, bool] | None:
        """If the program has the module too, and may change the variable, then only the module holds it."""
        name, place = self.name, self.place
        # The lowering has to see that `super()` calls the builtin.
        is_stored = name in snapshot.stored or (snapshot.looks_up_names and name != "super")
        if module is not None and (self.is_rebound or is_stored):
            return module, True
        if not self.is_rebound:
            return None if self.value is None else (self.value, False)
        if name:
            place = snapshot.guard(Path(Access.SELF, place), Test.ANY)
            snapshot.hold(place, Holder.GLOBAL, (name,), self.parts)
        cell = snapshot.new("cell", place)
        snapshot.stores += [("core.set_item", cell, snapshot.constant(0), part.value) for part in self.parts]
        return cell, True


def bind_variables(snapshot: "Snapshot") -> None:
    for (owner, _), variable in snapshot.variables.items():
        if meaning := variable.meaning(snapshot, snapshot.user_modules.get(owner)):
            for names, name in variable.uses:
                names[name] = meaning
                if meaning[1] and not variable.parts and variable.name in vars(builtins):
                    own = variable.value
                    names[f"builtin {name}"] = (
                        snapshot.library(f"builtins.{name}") if own is None else own,
                        False,
                    )

"""Describes a call to the compiler: the function, its arguments, and every object that they reach.

The description is the main module of frontend/python/live.h, which builds those objects from its parameters:
the numbers and arrays among them. Guards tell at each later call whether it still fits.
"""

import dataclasses
import functools
import types
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from . import _classes, _core, _library, _sources
from ._guards import ARGUMENTS, FUNCTION, KEYWORDS, Access, Path, Step, Test
from ._results import Results

GLOBAL, LIBRARY, DEFINED, REFUSED = range(4)
Names = dict[str, tuple[int, str]]
MISSING: Any = object()

LONG_LIST = 17  # From this length on, a list of numbers is one argument, and may have any length.
MAX_OBJECTS = 100_000


class Refused(Exception):
    """Says what an object is that compiled code cannot have."""


class Wrapper:
    """Stands for its `function` inside compiled code."""

    function: Any


def as_array(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, np.memmap) else np.from_dlpack(value)


class Snapshot:
    """Only the attributes in `words` are followed, and the code that is reached adds to those."""

    def __init__(self, words: set[str]) -> None:
        self.words = words
        self.steps: list[Step] = []
        self.files: list[tuple[str, str]] = []
        self.functions: list[tuple[int, str, int, int, str, Names]] = []
        self.names: Names = {"__live": (LIBRARY, "live")}
        self.exceptions: dict[str, type[BaseException]] = {}
        self.leaves: list[Any] = []
        self.steady: list[bool] = []
        self.results = Results()
        self.unmark, self.containers = self.results.unmark, self.results.containers
        self._lines: list[str] = []
        self._seen: dict[int, tuple[str | None, int, object]] = {}
        self._known: list[str] = []
        self._containers: list[str] = []
        self._variables: dict[tuple[int, str], str] = {}
        self._rebound: list[str] = []
        self._later: list[Callable[[], None]] = []
        self._is_argument = False

    @classmethod
    def of(cls, describe: Callable[["Snapshot"], str]) -> tuple["Snapshot", _core.Origin]:
        """`describe` gives the text of the main module."""
        words: set[str] = set()
        while True:
            count, snapshot = len(words), cls(words)
            text = describe(snapshot)
            if len(words) == count:
                return snapshot, _core.Origin.from_snapshot(snapshot, text)

    def call(self, function: object, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> str:
        callee = self._value(function, Path(Access.SELF, FUNCTION))
        self._is_argument = True
        given = self._items(
            arguments, self._guard(Path(Access.SELF, ARGUMENTS), Test.LENGTH, tuple, len(arguments))
        )
        named = self._entries(keywords, self._guard(Path(Access.SELF, KEYWORDS), Test.KEYS, tuple(keywords)))
        self._is_argument = False
        self._finish()
        containers, known, rebound = map(_tuple, (self._containers, self._known, self._rebound))
        return self._main(
            (),
            f"__before = __live.contents({containers})",
            f"__result = {callee}({', '.join([*given, *[f'**{named}'] * bool(keywords)])})",
            f"return __live.finish(__result, {known}, {containers}, __before, {rebound})",
        )

    def call_by_types(self, function: object, positional: list[str], named: list[str]) -> str:
        """The main module takes these names, and then the leaves."""
        callee = self._value(function, Path(Access.SELF, FUNCTION))
        self._finish()
        return self._main(
            (*positional, *named),
            f"return {callee}({', '.join([*positional, *(f'{name}={name}' for name in named)])})",
        )

    @property
    def minds_identity(self) -> bool:
        return "is" in self.words

    def _follows(self, name: str) -> bool:
        """Code that looks attributes up by name may reach any."""
        return name in self.words or not self.words.isdisjoint(("getattr", "hasattr"))

    def _finish(self) -> None:
        while self._later:
            self._later.pop()()

    def _main(self, first: Iterable[str], *last: str) -> str:
        parameters = ", ".join([*first, *(f"__leaf{i}" for i in range(len(self.leaves)))])
        lines = [*(f"global {name}" for name in self._variables.values()), *self._lines, *last]
        return f"def main({parameters}):\n" + "".join(f"    {line}\n" for line in lines)

    def _guard(self, path: Path, test: Test, expected: Any = None, number: int = 0) -> int:
        """Gives the place of the object."""
        self.steps.append((int(path.access), path.parent, path.key, int(test), expected, number))
        return len(self.steps) + KEYWORDS

    def _alias(self, kind: int, text: str) -> str:
        self.names[name := f"__name{len(self.names)}"] = kind, text
        return name

    def _bind(self, value: object, place: int, expression: str, is_container: bool = False) -> str:
        """Names an object whose identity matters."""
        self._lines.append(f"{(name := f'__object{len(self._known)}')} = {expression}")
        self._seen[id(value)] = name, place, value
        self._known.append(name)
        self.results.known.append(place)
        if is_container:
            self._containers.append(name)
            self.containers.append(place)
        return name

    def _leaf(self, value: Any, place: int) -> str:
        name = f"__leaf{len(self.leaves)}"
        self.leaves.append(value)
        self.steady.append(not self._is_argument)
        if isinstance(value, np.ndarray | list):
            return self._bind(value, place, name)
        # The next call may bring an array here.
        self._known.append(name)
        self.results.known.append(place)
        return name

    def _items(self, items: Iterable[Any], place: int) -> list[str]:
        return [self._value(item, Path(Access.INDEX, place, i)) for i, item in enumerate(items)]

    def _entries(self, entries: dict[Any, Any], place: int) -> str:
        pairs = [
            f"{key!a}: {self._value(item, Path(Access.KEY, place, key))}" for key, item in entries.items()
        ]
        return f"{{{', '.join(pairs)}}}"

    def _part(self, whole: object, place: int, name: str) -> str:
        return self._value(getattr(whole, name), Path(Access.ATTRIBUTE, place, name))

    def _value(self, value: Any, path: Path, is_member: bool = False) -> str:
        """An expression for it, which is an error if compiled code cannot have the value."""
        try:
            return self._describe(value, path)
        except Refused as refusal:
            if callable(value) or _is_nearly_data(value):
                self._guard(path, Test.IS, value)
            else:
                self._guard(path, Test.TYPE, type(value))
            return f"__live.refusing({str(refusal)!a})" if is_member else self._alias(REFUSED, str(refusal))

    def _describe(self, value: Any, path: Path) -> str:
        kind = type(value)
        if id(value) in self._seen:
            name, place, _ = self._seen[id(value)]
            if name is None:
                raise Refused(f"a {kind.__name__} that is part of itself")
            self._guard(path, Test.AGAIN, None, place)
            return name
        if len(self.steps) > MAX_OBJECTS:
            raise Refused(f"more than {MAX_OBJECTS} objects")
        if _core.is_leaf(value):
            return self._leaf(value, self._guard(path, Test.LEAF))
        if value is None or value is ... or kind is str:
            self._guard(path, Test.EQUALS, value)
            return ascii(value)
        if kind is object:
            sentinel = "__live.instance(__live.make_class('object', (), ()))"
            return self._bind(value, self._guard(path, Test.IS, value), sentinel)
        if library := _library.path_of(value):
            self._guard(path, Test.EQUALS if isinstance(value, np.dtype) else Test.IS, value)
            return self._alias(LIBRARY, library)
        if (
            kind is list
            and len(value) >= LONG_LIST
            and len({*map(type, value)}) == 1
            and np.isscalar(value[0])
            and all(map(_core.is_leaf, value))
        ):
            return self._leaf(value, self._guard(path, Test.NUMBERS, type(value[0]), LONG_LIST))
        if kind is tuple:
            return _tuple(self._items(value, self._guard(path, Test.LENGTH, tuple, len(value))))
        if kind is list or (kind is dict and all(map(_is_key, value))):
            return self._container(value, path)
        if kind is types.FunctionType:
            return self._function(value, path)
        if isinstance(value, type):
            return self._class(value, path)
        if isinstance(value, np.memmap) or (
            hasattr(kind, "__dlpack__") and not isinstance(value, np.ndarray)
        ):
            return self._describe(
                as_array(value), Path(Access.CALL, self._guard(path, Test.TYPE, kind), as_array)
            )
        return self._callable(value, path) or self._instance(value, path)

    def _container(self, value: list[Any] | dict[Any, Any], path: Path) -> str:
        place = self._guard(path, Test.LENGTH, type(value), len(value))
        self._seen[id(value)] = None, place, value
        if isinstance(value, list):
            return self._bind(value, place, f"[{', '.join(self._items(value, place))}]", True)
        self._guard(Path(Access.SELF, place), Test.KEYS, tuple(value))
        return self._bind(value, place, self._entries(value, place), True)

    def _callable(self, value: Any, path: Path) -> str | None:
        """For the kinds of object that are made of a few attributes."""
        kind = type(value)
        if isinstance(value, Wrapper):
            return self._describe(
                value.function, Path(Access.ATTRIBUTE, self._guard(path, Test.TYPE, kind), "function")
            )
        forms = {
            types.MethodType: "__live.method({__func__}, {__self__})",
            functools.partial: "{library}({func}, *{args}, **{keywords})",
            _library.Applied: "{library}(*{arguments})",
            staticmethod: "staticmethod({__func__})",
            classmethod: "classmethod({__func__})",
            property: "property({fget}, {fset})" if getattr(value, "fset", None) else "property({fget})",
            slice: "slice({start}, {stop}, {step})",
            range: "range({start}, {stop}, {step})",
        }
        if kind not in forms:
            return None
        place = self._guard(path, Test.TYPE, kind)
        if kind is _library.Applied:
            self._guard(Path(Access.ATTRIBUTE, place, "path"), Test.EQUALS, value.path)
        fields = [part.partition("}")[0] for part in forms[kind].split("{")[1:]]
        parts = {
            name: self._alias(LIBRARY, getattr(value, "path", "functools.partial"))
            if name == "library"
            else self._part(value, place, name)
            for name in fields
        }
        return self._bind(value, place, forms[kind].format(**parts))

    def _function(self, function: types.FunctionType, path: Path) -> str:
        code = function.__code__
        if _library.is_foreign(function.__globals__.get("__name__")):
            raise Refused(f"the function {function.__module__}.{function.__name__}")
        try:
            file = code.co_filename, _sources.text_of(function)
        except _sources.NoSource as cause:
            raise Refused(cause) from None
        place = self._guard(path, Test.FUNCTION, (code, function.__globals__))
        self._seen[id(function)] = None, place, function
        used, rebound, words = _sources.names_in(code)
        self.words |= words
        names: Names = {}
        is_argument, self._is_argument = self._is_argument, False
        self._defaults(function, place, names)
        self._is_argument = is_argument
        self._later.append(lambda: self._free_names(function, place, used, rebound, names))
        if file not in self.files:
            self.files.append(file)
        owner = (
            code.co_qualname.split(".")[-2]
            if "__class__" in code.co_freevars and "." in code.co_qualname
            else ""
        )
        self.functions.append(
            (
                self.files.index(file),
                "" if code.co_name == "<lambda>" else code.co_name,
                *_sources.place_of(code),
                owner,
                names,
            )
        )
        return self._bind(function, place, self._alias(DEFINED, str(len(self.functions) - 1)))

    def _defaults(self, function: types.FunctionType, place: int, names: Names) -> None:
        code, positional, named = function.__code__, function.__defaults__, function.__kwdefaults__
        found: list[tuple[str, Any, Path]] = []
        if positional:
            at = self._guard(
                Path(Access.ATTRIBUTE, place, "__defaults__"), Test.LENGTH, tuple, len(positional)
            )
            parameters = code.co_varnames[code.co_argcount - len(positional) : code.co_argcount]
            found += [(name, positional[i], Path(Access.INDEX, at, i)) for i, name in enumerate(parameters)]
        if named:
            at = self._guard(Path(Access.ATTRIBUTE, place, "__kwdefaults__"), Test.KEYS, tuple(named))
            found += [(name, value, Path(Access.KEY, at, name)) for name, value in named.items()]
        for name, value, path in found:
            variable = self._variables[place, f"={name}"] = f"__global{len(self._variables)}"
            self._lines.append(f"{variable} = {self._value(value, path)}")
            names[f"={name}"] = GLOBAL, variable

    def _free_names(
        self,
        function: types.FunctionType,
        place: int,
        used: Iterable[str],
        rebound: frozenset[str],
        names: Names,
    ) -> None:
        home = self._guard(Path(Access.FIXED, place, function.__globals__), Test.ANY)
        for name in used:
            value = function.__globals__.get(name, MISSING)
            self._variable(
                names,
                name,
                (id(function.__globals__), name),
                value,
                Path(Access.KEY, home, name),
                name in rebound,
            )
        cells = (
            self._guard(Path(Access.ATTRIBUTE, place, "__closure__"), Test.ANY) if function.__closure__ else 0
        )
        for i, (name, cell) in enumerate(
            zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        ):
            again = self._seen.get(id(cell))
            at = self._guard(
                Path(Access.INDEX, cells, i),
                Test.AGAIN if again else Test.ANY,
                None,
                again[1] if again else 0,
            )
            self._seen.setdefault(id(cell), ("", at, cell))
            value = MISSING if cell == types.CellType() else cell.cell_contents
            self._variable(names, name, (id(cell), ""), value, Path(Access.CONTENTS, at), name in rebound)

    def _variable(
        self, names: Names, name: str, key: tuple[int, str], value: Any, path: Path, is_rebound: bool
    ) -> None:
        if isinstance(value, type) and issubclass(value, BaseException):
            self.exceptions[name] = value
        if key not in self._variables:
            expression = "" if value is MISSING else self._value(value, path)
            if value is MISSING:
                self._guard(path, Test.MISSING)
            if not is_rebound and (
                value is MISSING or self.names.get(expression, (GLOBAL,))[0] in (LIBRARY, REFUSED)
            ):
                return names.update({name: self.names[expression]} if expression else {})
            self._variables[key] = f"__global{len(self._variables)}"
            self._lines.append(f"{self._variables[key]} = {expression or None}")
        names[name] = GLOBAL, self._variables[key]
        if is_rebound and self._variables[key] not in self._rebound:
            self._rebound.append(self._variables[key])
            self.results.variables.append((path.parent, key[1]))

    def _is_wanted(self, name: object) -> bool:
        return isinstance(name, str) and (
            name not in _classes.NOT_MEMBERS if name[:2] == name[-2:] == "__" else self._follows(name)
        )

    def _class(self, cls: Any, path: Path) -> str:
        is_tuple = issubclass(cls, tuple) and hasattr(cls, "_fields")
        bases = [
            base
            for base in cls.__bases__
            if base.__module__ not in ("abc", "typing") and base not in (object, tuple)
        ]
        if refusal := _classes.refusal(cls):
            raise Refused(refusal)
        place = self._guard(path, Test.IS, cls)
        self._seen[id(cls)] = None, place, cls
        parents = [self._value(base, Path(Access.FIXED, place, base)) for base in bases]
        own = vars(cls)
        table = self._guard(Path(Access.ATTRIBUTE, place, "__dict__"), Test.ANY)
        self._guard(Path(Access.CALL, table, tuple), Test.EQUALS, tuple(own))
        self._guard(Path(Access.ATTRIBUTE, place, "__mro__"), Test.IS, cls.__mro__)
        fields: tuple[str, ...] = (
            own.get("_fields", ()) if is_tuple else tuple(own.get("__annotations__", ()))
        )
        members = {
            name: self._value(member, Path(Access.KEY, table, name), is_member=name not in fields)
            for name, member in own.items()
            if (self._is_wanted(name) or name in fields)
            and not _classes.is_generated(name, member)
            and not (is_tuple and name.startswith("_f"))
        }
        if is_tuple and not parents:
            parents = [self._alias(LIBRARY, "typing.NamedTuple")]
            members |= {
                name: self._value(value, Path(Access.FIXED, place, value))
                for name, value in own["_field_defaults"].items()
            }
        for field in dataclasses.fields(cls) if "__dataclass_params__" in own else ():
            self.words.add(field.name)
            if field.default_factory is not dataclasses.MISSING:
                maker = self._value(field.default_factory, Path(Access.FIXED, place, field.default_factory))
                members[field.name] = f"{self._alias(LIBRARY, 'dataclasses.field')}(default_factory={maker})"
        members["__known__"] = str(len(self._known))
        attributes = "".join(f", {name!a}, {member}" for name, member in members.items())
        made = f"__live.make_class({cls.__name__!a}, {_tuple(parents)}, {fields!a}{attributes})"
        if options := own.get("__dataclass_params__"):
            flags = f"eq={options.eq}, order={options.order}, frozen={options.frozen}"
            made = f"{self._alias(LIBRARY, 'dataclasses.dataclass')}({made}, {flags})"
        return self._bind(cls, place, made)

    def _instance(self, value: Any, path: Path) -> str:
        """A module of the user's counts as an instance too."""
        kind, is_module = type(value), isinstance(value, types.ModuleType)
        if is_module and _library.is_foreign(value.__name__):
            raise Refused(f"the module {value.__name__}")
        if is_module or kind is types.SimpleNamespace:
            equality = "" if is_module else ", '__eq__', __live.refusing('comparing namespaces')"
            cls = f"__live.make_class({getattr(value, '__name__', kind.__name__)!a}, (), (){equality})"
        elif _library.is_foreign(kind.__module__) or isinstance(value, np.ndarray):
            raise Refused(
                f"an array of {value.dtype}" if kind is np.ndarray else f"this value of type {kind.__name__}"
            )
        else:
            cls = self._describe(kind, Path(Access.FIXED, FUNCTION, kind))
        if _library.path_of(kind):
            self.words.update(vars(value))
        place = self._guard(path, Test.TYPE, kind)
        name = self._bind(value, place, f"__live.instance({cls})", not isinstance(value, tuple))
        slots = [
            slot
            for each in kind.__mro__
            for slot, member in vars(each).items()
            if isinstance(member, types.MemberDescriptorType) and not is_module and not slot.startswith("__")
        ]
        paths = {
            slot: Path(Access.ATTRIBUTE, place, slot) for slot in (*getattr(kind, "_fields", ()), *slots)
        }
        if hasattr(value, "__dict__"):
            table = self._guard(
                Path(Access.ATTRIBUTE, place, "__dict__"),
                Test.ANY if is_module else Test.KEYS,
                tuple(vars(value)),
            )
            wanted = self.words.__contains__ if is_module else self._follows
            paths |= {key: Path(Access.KEY, table, key) for key in vars(value) if wanted(key)}
        for key, at in paths.items():
            part = vars(value)[key] if at.access == Access.KEY else getattr(value, key, MISSING)
            if part is MISSING:
                self._guard(at, Test.MISSING)
            else:
                value_text = self._value(part, at, is_member=True)
                verb = "add_member" if value_text.startswith("__live.refusing(") else "store"
                self._lines.append(f"__live.{verb}({name}, {key!a}, {value_text})")
        return name


def _tuple(items: Iterable[str]) -> str:
    return f"({''.join(f'{item}, ' for item in items)})"


def _is_key(key: object) -> bool:
    return all(map(_is_key, key)) if type(key) is tuple else key is None or type(key) in (str, int, bool)


def _is_nearly_data(value: object) -> bool:
    """Whether another object of its type may be one that compiles."""
    return isinstance(value, int | list | dict | tuple | np.ndarray | np.dtype | types.ModuleType)

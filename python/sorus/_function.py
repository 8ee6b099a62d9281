"""Compiled functions."""

import atexit
import contextlib
import functools
import sys
import types
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar, overload

from . import _core, _library, _sources
from ._compiler import Compiler
from ._library import Wrapper
from ._snapshot import Snapshot

P = ParamSpec("P")
R = TypeVar("R")
_UNCOMPILED = _core.UNCOMPILED


def _identity(function: Any) -> object:
    """What functions that may share compiled code have in common, as two results of `grad(f)` do."""
    if type(function) is _library.Applied:
        return function.path, _identity(function.arguments[0])
    for kind, inner in ((Wrapper, "function"), (types.MethodType, "__func__"), (functools.partial, "func")):
        if issubclass(type(function), kind):
            return _identity(getattr(function, inner))
    if type(function) is types.FunctionType:
        return function.__code__, function.__code__.co_filename
    return _library.path_of(function) or id(type(function))


@functools.lru_cache(256)
def _compiler(identity: object, settings: tuple[bool, bool]) -> Compiler:
    return Compiler(*settings)


# Compiled code holds its function's globals, which Python should finalise while builtins still exist.
atexit.register(_compiler.cache_clear)


class Function(Wrapper, Generic[P, R]):
    """A function that is compiled when it is called."""

    def __init__(self, function: Callable[P, R], strict_fp: bool = False, any_size: bool = False) -> None:
        with contextlib.suppress(Exception):  # A callable object may answer for any attribute in any way.
            functools.update_wrapper(self, function, updated=())
        self.function, self._settings = function, (strict_fp, any_size)
        self._compiler = _compiler(_identity(function), self._settings)
        self._call = self._compiler.dispatcher.call

    def __call__(self, /, *arguments: P.args, **keywords: P.kwargs) -> R:
        result: R = self._call(self.function, arguments, keywords)
        while result is _UNCOMPILED:
            self._compiler.compile(self.function, arguments, keywords)
            result = self._call(self.function, arguments, keywords)
        return result

    def explain(self, /, *arguments: P.args, **keywords: P.kwargs) -> str:
        """Makes the call, and gives the source with what became of each loop and its share of the time."""
        compiler = Compiler(*self._settings, profiles=True)
        while (text := compiler.dispatcher.explain(self.function, arguments, keywords)) is _UNCOMPILED:
            compiler.compile(self.function, arguments, keywords)
        return str(text)

    @property
    def compilations(self) -> int:
        """How many calls have had to compile it."""
        return self._compiler.dispatcher.compilations

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., R]:
        return self if instance is None else types.MethodType(self, instance)

    @functools.cached_property
    def _by_name(self) -> Any:
        """The function under a name that pickle can find, once this has taken its own."""
        f: Any = self.function
        copy = types.FunctionType(f.__code__, f.__globals__, f.__name__, f.__defaults__, f.__closure__)
        copy.__kwdefaults__, copy.__module__, copy.__qualname__ = (
            f.__kwdefaults__,
            f.__module__,
            f"{f.__qualname__}._by_name",
        )
        return copy

    def __reduce__(self) -> tuple[Any, ...]:
        function: Any = self.function
        named: Any = sys.modules.get(getattr(function, "__module__", ""))
        for part in getattr(function, "__qualname__", "").split("."):
            named = getattr(named, part, None)
        snapshot = Snapshot.of(lambda each: each.call_by_types(function, [], []))
        is_hidden = named is self and isinstance(function, types.FunctionType)
        texts = {text for _, text in snapshot.files}
        return _unpickle, (self._by_name if is_hidden else function, self._settings, texts)


def _unpickle(function: Callable[P, R], settings: tuple[bool, bool], texts: set[str]) -> Function[P, R]:
    _sources.received.update(texts)
    return Function(function, *settings)


@overload
def jit(
    function: Callable[P, R], /, *, strict_fp: bool = False, any_size: bool = False
) -> Function[P, R]: ...
@overload
def jit(*, strict_fp: bool = False, any_size: bool = False) -> Callable[[Callable[P, R]], Function[P, R]]: ...
def jit(function: Any = None, /, *, strict_fp: bool = False, any_size: bool = False) -> Any:
    """Compiles a function when it is called.

    With `strict_fp`, a sum that is written as a loop keeps its order. With `any_size`, the first call
    already compiles for all sizes.
    """
    return (
        functools.partial(Function, strict_fp=strict_fp, any_size=any_size)
        if function is None
        else Function(function, strict_fp, any_size)
    )

"""Compiles for a call that no earlier compilation fits, and captures more until the analysis has enough."""

import contextlib
import os
import threading
from typing import Any

from . import _core
from ._errors import CompileError, at_caller, placed
from ._experience import Experience
from ._guards import FIRST_HANDLE
from ._snapshot import Patience, Snapshot


class Compiling:
    """One thread compiles at a time."""

    lock = threading.RLock()


os.register_at_fork(after_in_child=lambda: setattr(Compiling, "lock", threading.RLock()))

# How patient each attempt is. A program that asks for value after value soon gets them all.
_ATTEMPTS = (*[Patience.ALL] * 4, *[Patience.GROWING_LISTS] * 8, *[Patience.NONE] * 4)


class Compiler:
    def __init__(self, strict_fp: bool, any_size: bool, profiles: bool = False) -> None:
        self.dispatcher = _core.Dispatcher(strict_fp, any_size, profiles)
        self._experience = Experience()

    def compile(self, function: object, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        call = function, arguments, keywords
        with Compiling.lock:
            # An earlier description may have left out what this call needs, so its errors prove nothing.
            with contextlib.suppress(CompileError):
                if self.dispatcher.compile(*call):
                    return
            experience = self._experience
            tabled, untabled = set(experience.tabled), set(experience.untabled)
            try:
                self._describe_and_compile(call)
            except CompileError:
                experience.tabled, experience.untabled = tabled, untabled
                raise

    def _describe_and_compile(self, call: tuple[object, tuple[Any, ...], dict[str, Any]]) -> None:
        experience, failure = self._experience, None
        for patience in _ATTEMPTS:
            snapshot = Snapshot.of(lambda each: each.call(*call), experience, patience)
            try:
                outcome = self.dispatcher.add(snapshot, *call)
            except CompileError as error:
                # The error for the objects as they are says more than that for a table of them.
                failure = failure if failure and snapshot.general else error
                if not self._find_another_way(snapshot):
                    raise placed(failure) from None
                continue
            if outcome is True:
                return
            if outcome is False:
                experience.untabled |= snapshot.general
            else:
                experience.needed.add(snapshot.places[outcome - FIRST_HANDLE].site)
        raise failure or at_caller(
            "unsupported: the objects that the function uses change while they are read"
        )

    def _find_another_way(self, snapshot: Snapshot) -> bool:
        """Code that unpacks a list needs its length. A recursion over a tree needs its nodes to be alike."""
        experience = self._experience
        if snapshot.general:
            experience.untabled |= snapshot.general | snapshot.table.classes()
            return True
        classes = snapshot.linked.keys() - experience.tabled
        experience.tabled |= classes
        return bool(classes)

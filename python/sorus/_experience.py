"""What the compilations of a function so far have shown, which decides how much the next one captures.

A value that is small and has not changed is captured at once, as it is. One that is large or has changed is
left out until the analysis asks for it, and then passed in a form that fits later calls too.
"""

import collections
from typing import Any

from ._guards import Access


class Again(Exception):
    """A snapshot has learned something that it should have known from its start."""


class Experience:
    """A site is a way to reach a value from a call, such as the attribute `log` of argument 0."""

    def __init__(self) -> None:
        self._sites: dict[tuple[int, int, Any], int] = {}
        self._looks: dict[object, object] = {}
        # For each site, and each class of linked objects, how often it has looked different.
        self.changes: collections.Counter[object] = collections.Counter()
        self.needed: set[int] = set()
        # Sites and classes whose objects go into the table, and those whose objects must be given one by one.
        self.tabled: set[object] = set()
        self.untabled: set[object] = set()

    def site(self, parent: int, access: Access, key: Any) -> int:
        """The sites of the objects that a call starts with are negative."""
        if access == Access.SELF:
            return parent
        step = (-1, access, id(key)) if access == Access.FIXED else (parent, access, key)
        return self._sites.setdefault(step, len(self._sites))

    def note(self, subject: object, look: object) -> int:
        """Gives how often the subject's look has changed."""
        if self._looks.setdefault(subject, look) != look:
            self._looks[subject] = look
            self.changes[subject] += 1
        return self.changes[subject]

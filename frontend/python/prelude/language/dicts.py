"""The methods of dicts. Every key that a dict may have is known before the run.

Where only the run knows which of those it has, `core.key_order` is a list of their positions in `core.keys`.
"""

from . import Iterable, Value, core, is_a, iterators, meta, prim, python


def _search(table: Value, keys: Value, key: Value) -> Value:
    if not keys:
        return core.unbound()
    return core.get(table, keys[0]) if keys[0] == key else _search(table, keys[1:], key)


def _find(table: Value, key: Value) -> Value:
    """The value for a key, or the unbound value. A run-time key is compared with each in turn."""
    return core.get(table, key) if core.is_constant(key) else _search(table, core.keys(table), key)


def __len__(table: Value) -> int:
    order = core.key_order(table)
    return core.length(core.keys(table) if order is None else order)


def __contains__(table: Value, key: Value) -> bool:
    return not is_a(_find(table, key), "unbound")


def __getitem__(table: Value, key: Value) -> Value:
    value = _find(table, key)
    if is_a(value, "unbound"):
        raise KeyError(f"the dict has no key {key!r}")
    return value


def __setitem__(table: Value, key: Value, value: Value) -> None:
    order = core.key_order(table)
    is_new = order is not None and key not in table
    core.put(table, key, value)
    if is_new:
        order.append(core.position(core.keys(table), key))


def get(table: Value, key: Value, default: Value = None, /) -> Value:
    value = _find(table, key)
    return default if is_a(value, "unbound") else value


def setdefault(table: Value, key: Value, default: Value = None, /) -> Value:
    if key not in table:
        table[key] = default
    return table[key]


def _remove(table: Value, key: Value) -> None:
    at, order = core.position(core.keys(table), key), core.key_order(table)
    if order is None:
        pairs = core.items(table)
        core.set_items(table, pairs[: 2 * at] + pairs[2 * at + 2 :])
    else:
        order.remove(at)
        core.put(table, key, core.unbound())


def pop(table: Value, key: Value, /, *default: Value) -> Value:
    python.at_most_one(default, "pop")
    if default and key not in table:
        return default[0]
    value = table[key]
    _remove(table, key)
    return value


def update(table: Value, other: Iterable = (), /, **more: Value) -> None:
    for key, value in items(other) if is_a(other, "dict") else other:
        table[key] = value
    for key, value in items(more):
        table[key] = value


def copy(table: Value) -> Value:
    if core.key_order(table) is None:
        return meta.unpack_call(core.make, ("dict",), core.items(table))
    copied: Value = {}
    update(copied, table)
    return copied


def clear(table: Value) -> None:
    core.set_items(table, ())


def _present(table: Value) -> Value:
    """The keys as they are now: a tuple of them, or a list of their positions."""
    order = core.key_order(table)
    return core.keys(table) if order is None else order.copy()


def cursor(table: Value, part: Value) -> Value:
    """Goes over the keys (0), the values (1) or both (None). Each value is read when its turn comes."""
    present = _present(table)
    more, take, first = iterators.cursor(present)

    def has_more(position: int) -> bool:
        now = _present(table)
        prim.check(len(now) == len(present), "RuntimeError", "dictionary changed size during iteration")
        if is_a(now, "list"):
            python.refuse_unless(now == present, "changing the keys of a dict in a loop over it")
        elif core.position((present,), now) is None:
            core.unsupported("changing the keys of a dict in a loop over it")
        return more(position)

    def take_entry(position: int) -> Value:
        taken, following = take(position)
        key = core.keys(table)[taken] if is_a(present, "list") else taken
        return key if part == 0 else table[key] if part == 1 else (key, table[key]), following

    return has_more, take_entry, first


class View:
    """What keys(), values() and items() give: it shows the dict as it is when it is read."""

    def __init__(self, table: Value, part: Value) -> None:
        self._table, self._part = table, part

    def __len__(self) -> int:
        return len(self._table)

    def __eq__(self, other: Value) -> Value:
        return core.unsupported("comparing a view of a dict")

    def __iter__(self) -> Value:
        return iterators.lazy(*cursor(self._table, self._part), is_plain=True)


def keys(table: Value) -> View:
    return View(table, 0)


def values(table: Value) -> View:
    return View(table, 1)


def items(table: Value) -> View:
    return View(table, None)

"""The methods of dicts. Every key that a dict may have is known before the run."""

from . import Iterable, Value, core, is_a, iterators, meta, prim, python


def _search(pairs: Value, key: Value, i: int = 0) -> Value:
    if i == core.length(pairs):
        return core.unbound()
    return (
        prim.tuple_getitem(pairs, i + 1)
        if prim.tuple_getitem(pairs, i) == key
        else _search(pairs, key, i + 2)
    )


def _find(table: Value, key: Value) -> Value:
    """The value for a key, or the unbound value. A run-time key is compared with each in turn."""
    return core.get(table, key) if core.is_constant(key) else _search(core.items(table), key)


def __contains__(table: Value, key: Value) -> bool:
    return not is_a(_find(table, key), "unbound")


def __getitem__(table: Value, key: Value) -> Value:
    value = _find(table, key)
    if is_a(value, "unbound"):
        raise KeyError(f"the dict has no key {key!r}")
    return value


def __setitem__(table: Value, key: Value, value: Value) -> None:
    core.put(table, key, value)


def get(table: Value, key: Value, default: Value = None, /) -> Value:
    value = _find(table, key)
    return default if is_a(value, "unbound") else value


def setdefault(table: Value, key: Value, default: Value = None, /) -> Value:
    if key not in table:
        table[key] = default
    return table[key]


def _remove(table: Value, pairs: Value, key: Value) -> None:
    at = core.position(pairs[::2], key)
    if at is not None:
        core.set_items(table, pairs[: 2 * at] + pairs[2 * at + 2 :])


def pop(table: Value, key: Value, /, *default: Value) -> Value:
    python.at_most_one(default, "pop")
    if default and key not in table:
        return default[0]
    value = table[key]
    _remove(table, core.items(table), key)
    return value


def update(table: Value, other: Iterable = (), /, **more: Value) -> None:
    for key, value in items(other) if is_a(other, "dict") else other:
        table[key] = value
    for key, value in items(more):
        table[key] = value


def copy(table: Value) -> Value:
    return meta.unpack_call(core.make, ("dict",), core.items(table))


def clear(table: Value) -> None:
    core.set_items(table, ())


def cursor(table: Value, part: Value) -> Value:
    """Goes over the keys (0), the values (1) or both (None). Each value is read when its turn comes."""
    keys = core.items(table)[::2]
    more, take, first = iterators.cursor(keys)

    def has_more(position: int) -> bool:
        now = core.items(table)[::2]
        prim.check(len(now) == len(keys), "RuntimeError", "dictionary changed size during iteration")
        if core.position((keys,), now) is None:
            core.unsupported("changing the keys of a dict in a loop over it")
        return more(position)

    def take_entry(position: int) -> Value:
        key, following = take(position)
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

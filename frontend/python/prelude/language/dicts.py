"""The methods of dicts. Every key that a dict may have is known before the run.

Where only the run knows which of those it has, `core.key_order` is a list of their positions in `core.keys`.
"""

from .. import Iterable, Value, core, meta
from ..core import is_a
from . import errors, iterators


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
    errors.at_most_one(default, "pop")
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


def keys(table: Value) -> iterators.View:
    return iterators.View(table, 0)


def values(table: Value) -> iterators.View:
    return iterators.View(table, 1)


def items(table: Value) -> iterators.View:
    return iterators.View(table, None)

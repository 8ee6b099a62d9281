"""The methods of dicts. Which keys a dict has is always known before the run."""

from . import Iterable, Value, core, is_a, iterators, meta, prim


def _position(table: Value, key: Value, i: int = 0) -> Value:
    """Where the value for a key is, or None. A key that only the run knows is compared with each in turn."""
    if core.is_constant(key):
        return core.find(table, key)
    if i == core.length(table):
        return None
    return i + 1 if prim.tuple_getitem(table, i) == key else _position(table, key, i + 2)


def _at(table: Value, position: int) -> Value:
    return (
        prim.tuple_getitem(table, position)
        if core.is_constant(position)
        else core.items(table)[1::2][position // 2]
    )


def __contains__(table: Value, key: Value) -> bool:
    return _position(table, key) is not None


def __getitem__(table: Value, key: Value) -> Value:
    position = _position(table, key)
    if position is None:
        raise KeyError(f"the dict has no key {key!r}")
    return _at(table, position)


def __setitem__(table: Value, key: Value, value: Value) -> None:
    position = core.find(table, key)
    if position is None:
        core.set_items(table, meta.unpack_call(prim.make_tuple, core.items(table), (key, value)))
    else:
        core.set_item(table, position, value)


def get(table: Value, key: Value, default: Value = None) -> Value:
    position = _position(table, key)
    return default if position is None else _at(table, position)


def setdefault(table: Value, key: Value, default: Value = None) -> Value:
    if key not in table:
        table[key] = default
    return table[key]


def pop(table: Value, key: Value, *default: Value) -> Value:
    position = core.find(table, key)
    if position is None and default:
        return default[0]
    value, pairs = table[key], core.items(table)
    core.set_items(table, pairs[: position - 1] + pairs[position + 1 :])
    return value


def update(table: Value, other: Iterable = (), /, **more: Value) -> None:
    for key, value in items(other) if is_a(other, "dict") else other:
        table[key] = value
    for key, value in items(more):
        table[key] = value


def copy(table: Value) -> Value:
    return core.make("dict", *core.items(table))


def clear(table: Value) -> None:
    core.set_items(table, ())


class View:
    """What keys(), values() and items() give: it shows the dict as it is when it is read."""

    def __init__(self, table: Value, part: Value) -> None:
        self.table, self.part = table, part

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Value:
        pairs = core.items(self.table)
        parts = meta.zip(pairs[::2], pairs[1::2]) if self.part is None else pairs[self.part :: 2]
        return iterators.lazy(*iterators.cursor(parts))


def keys(table: Value) -> View:
    return View(table, 0)


def values(table: Value) -> View:
    return View(table, 1)


def items(table: Value) -> View:
    return View(table, None)

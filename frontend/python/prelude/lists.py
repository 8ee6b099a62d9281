"""The methods of lists, and the operations on them that need a loop."""

from . import Function, Iterable, Value, core, is_a, meta, objects, prim, python, slices


def append(items: Value, item: Value, /) -> None:
    core.append(items, item)


def extend(items: Value, more: Iterable, /) -> None:
    for item in copy(more) if is_a(more, "list") and more is items else more:
        core.append(items, item)


def copy(items: Value) -> Value:
    return core.make("list", *items) if core.is_constant(items) else [item for item in items]


def clear(items: Value) -> None:
    core.set_items(items, ())


def pop(items: Value, index: int = -1, /) -> Value:
    length = len(items)
    position = meta.wrap_index(python.as_index(index), length, "pop index out of range")
    item = items[position]
    if core.is_constant(items) and core.is_constant(position):
        core.set_items(items, (*items[:position], *items[position + 1 :]))
        return item
    if not core.is_constant(index) or index != -1:
        for i in range(position, length - 1):
            items[i] = items[i + 1]
    core.remove_last(items)
    return item


def insert(items: Value, index: int, item: Value, /) -> None:
    length, index = len(items), python.as_index(index)
    position = min(index, length) if index >= 0 else max(index + length, 0)
    if core.is_constant(items) and core.is_constant(position):
        return core.set_items(items, (*items[:position], item, *items[position:]))
    core.append(items, item)
    for i in range(length, position, -1):
        items[i] = items[i - 1]
    items[position] = item


def index(items: Value, wanted: Value, start: int = 0, stop: Value = ..., /) -> int:
    start, stop = python.as_index(start), None if stop is ... else python.as_index(stop)
    for position, item in enumerate(items[start:stop], start if start >= 0 else max(start + len(items), 0)):
        if python.same_item(item, wanted):
            return position
    raise ValueError("the item is not in the sequence")


def count(items: Value, wanted: Value, /) -> int:
    return sum(1 if python.same_item(item, wanted) else 0 for item in items)


def remove(items: Value, wanted: Value, /) -> None:
    pop(items, index(items, wanted))


def _replace(items: Value, new: Value) -> None:
    clear(items)
    extend(items, new)


def reverse(items: Value) -> None:
    _replace(items, items[::-1])


def sort(items: Value, *, key: Function = None, reverse: bool = False) -> None:
    """A merge sort of the positions, which is stable."""
    keys, length = items if key is None else [key(item) for item in items], len(items)
    reverse = python.as_index(reverse) != 0
    if length < 2:
        return
    order, merged, width = list(range(length)), list(range(length)), 1
    while width < length:
        for low in range(0, length, 2 * width):
            middle, high = min(low + width, length), min(low + 2 * width, length)
            i, j = low, middle
            for k in range(low, high):
                if i == middle or (j < high and _before(keys[order[j]], keys[order[i]], reverse)):
                    merged[k], j = order[j], j + 1
                else:
                    merged[k], i = order[i], i + 1
        for k in range(length):
            order[k] = merged[k]
        width *= 2
    message = (
        "unsupported: sorting a list that holds NaN or a key like it, whose place depends on the algorithm"
    )
    prim.check(_is_ordered(lambda k: keys[order[k]], length, reverse), "ValueError", message)
    _replace(items, [items[order[k]] for k in range(length)])


def _is_ordered(key_at: Function, length: int, reverse: bool) -> bool:
    """Whether every algorithm would have sorted the keys so. NaN is neither before nor after any other."""
    first, last = key_at(0), key_at(length - 1)
    for k in range(1, length):
        a, b = key_at(k - 1), key_at(k)
        if (_holds_nan(a) or _holds_nan(b)) and not _before(a, b, reverse):
            return False
        if is_a(b, "record") and not _fits_between(first, a, b, last, reverse):
            return False
    return True


def _fits_between(first: Value, a: Value, b: Value, last: Value, reverse: bool) -> bool:
    """Unless all keys tie, none ties with both ends. This finds a NaN that only `__lt__` can see."""
    if _before(first, last, reverse):
        return _before(first, b, reverse) or _before(b, last, reverse)
    return not _before(a, b, reverse)


def _holds_nan(key: Value) -> bool:
    if is_a(key, "tuple", "list") or objects.defines(key, "_fields"):
        return any(map(_holds_nan, key))
    return bool((key != key).any()) if is_a(key, "array") else is_a(key, "number") and bool(key != key)


def _before(a: Value, b: Value, reverse: bool) -> bool:
    return b < a if reverse else a < b


def repeated(items: Value, times: int) -> Value:
    result: Value = []
    for _ in range(times):
        extend(result, items)
    return result


def _positions(items: Value, part: Value) -> Value:
    first, length, step = meta.slice_bounds(slices._with_integers(part), core.size(len(items)))
    return range(first, first + length * step, step)


def sliced(items: Value, part: Value) -> Value:
    if is_a(items, "tuple"):
        part = slices._with_integers(part)
        if core.is_constant(part):
            return meta.slice_sequence(items, part)
        return core.unsupported("slicing a tuple at positions that are known only at run time")
    return [items[i] for i in _positions(items, part)]


def assign_slice(items: Value, part: Value, values: Iterable) -> None:
    new, positions = list(values), _positions(items, part)
    if positions.step == 1:
        return _replace(items, items[: positions.start] + new + items[positions.start + len(positions) :])
    message = "cannot assign {0} items to an extended slice of {1}"
    prim.check(len(new) == len(positions), "ValueError", message, len(new), len(positions))
    for i, item in zip(positions, new):
        items[i] = item


def delete_slice(items: Value, part: Value) -> None:
    doomed = _positions(items, part)
    _replace(items, [item for i, item in enumerate(items) if i not in doomed])

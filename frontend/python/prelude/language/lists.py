"""The methods of lists, and the operations on them that need a loop."""

from .. import Function, Iterable, Value, core, meta, prim
from ..core import is_a
from . import errors, numerics, overloads, protocols, slices, timsort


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
    index = overloads.as_index(index)
    position = meta.wrap_index(index, len(items), "pop index out of range")
    item = items[position]
    core.remove_last(items) if numerics.surely(index == -1) else core.remove(items, position)
    return item


def insert(items: Value, index: int, item: Value, /) -> None:
    length, index = len(items), overloads.as_index(index)
    core.insert(items, min(index, length) if index >= 0 else max(index + length, 0), item)


def index(items: Value, wanted: Value, start: int = 0, stop: Value = ..., /) -> int:
    start, stop = overloads.as_index(start), None if stop is ... else overloads.as_index(stop)
    # A copy would take time in proportion to the whole list, however early the item is.
    part = items if stop is None and numerics.surely(start == 0) else items[start:stop]
    for position, item in enumerate(part, start if start >= 0 else max(start + len(items), 0)):
        if same_item(item, wanted):
            return position
    raise ValueError("the item is not in the sequence")


def count(items: Value, wanted: Value, /) -> int:
    return sum(1 if same_item(item, wanted) else 0 for item in items)


def remove(items: Value, wanted: Value, /) -> None:
    pop(items, index(items, wanted))


def _replace(items: Value, new: Value) -> None:
    clear(items)
    extend(items, new)


def reverse(items: Value) -> None:
    _replace(items, items[::-1])


def sort(items: Value, *, key: Function = None, reverse: bool = False) -> None:
    """Sorts the positions. Where no one can see the comparisons, a plain merge sort compiles sooner."""
    keys, length = items if key is None else [key(item) for item in items], len(items)
    reverse = overloads.as_index(reverse) != 0
    if length < 2:
        return

    def turned(k: int) -> int:
        return length - 1 - k if reverse else k

    def less(i: int, j: int) -> bool:
        return bool(keys[turned(i)] < keys[turned(j)])

    if _is_plain(keys[0]):
        order = _merge_sort(less, length)
        # NaN is neither before nor after any other key.
        message = "sorting a list that holds NaN, whose place depends on the algorithm"
        for k in range(1, length):
            has_nan = _holds_nan(keys[turned(order[k - 1])]) or _holds_nan(keys[turned(order[k])])
            errors.refuse_unless(not has_nan or less(order[k - 1], order[k]), message)
    else:
        order = meta.out_of_line(timsort.sorting_order, less, length).tolist()
    _replace(items, [items[turned(order[turned(k)])] for k in range(length)])


def _is_plain(key: Value) -> bool:
    if is_a(key, "tuple"):
        return not key or (_is_plain(key[0]) and _is_plain(key[1:]))
    return is_a(key, "number", "str")


def _merge_sort(less: Function, length: int) -> Value:
    order, merged, width = list(range(length)), list(range(length)), 1
    while width < length:
        for low in range(0, length, 2 * width):
            middle, high = min(low + width, length), min(low + 2 * width, length)
            i, j = low, middle
            for k in range(low, high):
                if i == middle or (j < high and less(order[j], order[i])):
                    merged[k], j = order[j], j + 1
                else:
                    merged[k], i = order[i], i + 1
        for k in range(length):
            order[k] = merged[k]
        width *= 2
    return order


def _holds_nan(key: Value) -> bool:
    return any(map(_holds_nan, key)) if is_a(key, "tuple") else is_a(key, "number") and bool(key != key)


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


def _splice(items: Value, start: int, count: int, new: Value) -> None:
    """Replaces `count` items. Each removal or insertion moves the items between it and the nearer end."""
    moves = (count + len(new)) * float(min(start, len(items) - start - count))
    if core.is_constant(items) or moves > 16 * len(items):
        return _replace(items, items[:start] + new + items[start + count :])
    at_front = 2 * start + count < len(items)
    for k in range(count):
        core.remove(items, start if at_front else start + count - 1 - k)
    for k in range(len(new)):
        core.insert(items, start if at_front else start + k, new[-1 - k if at_front else k])


def assign_slice(items: Value, part: Value, values: Iterable) -> None:
    new, positions = list(values), _positions(items, part)
    if positions.step == 1:
        return _splice(items, positions.start, len(positions), new)
    message = "cannot assign {0} items to an extended slice of {1}"
    prim.check(len(new) == len(positions), "ValueError", message, len(new), len(positions))
    for i, item in zip(positions, new):
        items[i] = item


def delete_slice(items: Value, part: Value) -> None:
    doomed = _positions(items, part)
    if not core.is_constant(items) and doomed.step == 1:
        return _splice(items, doomed.start, len(doomed), [])
    _replace(items, [item for i, item in enumerate(items) if i not in doomed])


def same_item(a: Value, b: Value) -> bool:
    """How a container compares its items: by identity first. Numbers have none, which shows in NaN."""
    if is_a(a, "number") and core.kind(a) is core.kind(b) and numerics.is_inexact(a):
        is_decided = (a == a) | (b == b)
        errors.refuse_unless(is_decided, "comparing two NaN that may be one object")
    # Any other object is sure to equal itself.
    may_differ = is_a(a, "array") or (
        protocols.defines(a, "__eq__") and not protocols.defines(a, "__sorus_fields__")
    )
    return (may_differ and a is b) or bool(a == b)

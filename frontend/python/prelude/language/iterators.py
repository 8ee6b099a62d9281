"""Iteration.

A cursor is (more, take, state). more(state) says whether to go on, and take(state) gives an item and the next
state. The item is the unbound value where a filter skips a turn. A loop carries only the state, so iterators
cost nothing at run time, and a loop over a tuple can be unrolled through any of them.
"""

from .. import Cursor, Function, Iterable, Value, core, meta, prim
from ..core import is_a
from . import errors, protocols, slices

UNROLL = -1
MAX_UNROLLED = 256


class Iterator:
    """Holds a cursor, until a loop uses it up. Taking an item of one that is not plain may have effects."""

    _cursor: Cursor
    _is_plain: bool


def lazy(more: Function, take: Function, state: Value, *, is_plain: bool = False) -> Iterator:
    return core.make("record", Iterator, "_cursor", (more, take, state), "_is_plain", is_plain)


def _is_plain(x: Iterable) -> bool:
    return core.get(x, "_is_plain") if is_lazy(x) else not is_a(x, "record") or isinstance(x, (tuple, View))


def over(x: Iterable) -> Iterator:
    return x if is_lazy(x) else lazy(*cursor(x), is_plain=_is_plain(x))


def is_lazy(x: Value) -> bool:
    return is_a(x, "record") and prim.tuple_getitem(x, 0) is Iterator


def _position(items: Value, i: int) -> int:
    """Asks to unroll a loop over items that are known one by one, since their types may differ."""
    if not core.is_constant(i) or (is_a(items, "list") and not core.is_constant(items)):
        return i
    return core.counter(i, UNROLL if core.length(items) <= MAX_UNROLLED else 0)


def cursor(x: Iterable) -> Cursor:
    if is_a(x, "range"):
        start, stop, step = core.items(x)
        trips = prim.maximum(range_length(x), 1) if core.is_constant(x) else 0
        return (
            lambda i: i < stop if step > 0 else i > stop,
            lambda i: (core.counter(i, 0), i + step),
            core.counter(start, trips),
        )
    if is_a(x, "tuple", "list"):
        return (
            lambda i: i < core.length(x),
            lambda i: (prim.tuple_getitem(x, i), _position(x, i + 1)),
            _position(x, 0),
        )
    if is_a(x, "array"):
        length = len(x)
        return lambda i: i < length, lambda i: (x[i], i + 1), core.counter(0, prim.maximum(length, 1))
    if is_a(x, "dict"):
        return dict_cursor(x, 0)
    if is_lazy(x):
        held = _held(x)
        core.put(x, "_cursor", None)
        return held
    if protocols.defines(x, "__next__") or is_a(x, "str", "text"):
        return core.unsupported("iterating over {0}", x)
    if protocols.defines(x, "__iter__"):
        iterator = protocols.call_special(x, "__iter__")
        if not is_lazy(iterator) and not protocols.defines(iterator, "__next__"):
            errors.type_error("__iter__() must return an iterator, not {0}", iterator)
        return cursor(iterator)
    if protocols.defines(x, "__getitem__"):
        return core.unsupported("iterating over {0}, which has no __iter__", x)
    return errors.type_error("{0} is not iterable", x)


def _held(iterator: Iterator) -> Cursor:
    held = core.get(iterator, "_cursor")
    return core.unsupported("using an iterator again after a loop over it") if held is None else held


def advance(more: Function, take: Function, state: Value) -> Value:
    """As take, but passes over skips. The item is unbound only at the end."""
    item, state = take(state)
    if is_a(item, "unbound"):
        while is_a(item, "unbound") and more(state):
            item, state = take(state)
    return item, state


def step(iterator: Iterator) -> Value:
    """The next item, or the unbound value."""
    more, take, state = _held(iterator)
    if not more(state):
        return core.unbound()
    item, state = advance(more, take, state)
    core.put(iterator, "_cursor", (more, take, state))
    return item


def call_for_item(function: Function, *args: Value) -> Value:
    """A call by `map` or its kin, whose consumer would take a StopIteration from it for the end."""
    if core.may_raise("StopIteration", function, *args):
        core.unsupported("catching the StopIteration that {0} may raise", function)
    return function(*args)


def mapped(function: Function, iterable: Iterable) -> Iterator:
    more, take, first = cursor(iterable)

    def take_mapped(state: Value) -> Value:
        item, state = take(state)
        return item if is_a(item, "unbound") else function(item), state

    return lazy(more, take_mapped, first)


def generated(function: Function, iterable: Iterable) -> Iterator:
    """A user's generator expression, in which a StopIteration becomes a RuntimeError."""
    return mapped(lambda item: core.in_mode("generator", function, item), iterable)


def numbered(iterable: Iterable, start: int) -> Iterator:
    more, take, first = cursor(iterable)

    def take_numbered(state: Value) -> Value:
        count, inner = state
        item, inner = take(inner)
        return (item, (count, inner)) if is_a(item, "unbound") else ((count, item), (count + 1, inner))

    return lazy(lambda state: more(state[1]), take_numbered, (start, first), is_plain=_is_plain(iterable))


def _paired(left: Cursor, right: Cursor, strict: bool) -> Cursor:
    """Puts each item of `left` before the tuple that `right` gives."""
    left_more, left_take, left_first = left
    right_more, right_take, right_first = right

    def more(state: Value) -> bool:
        if strict:
            return left_more(state[0]) | right_more(state[1])
        return left_more(state[0]) and right_more(state[1])

    def take(state: Value) -> Value:
        a, b = state
        item, a = advance(left_more, left_take, a) if not strict or left_more(a) else (core.unbound(), a)
        rest, b = advance(right_more, right_take, b) if not strict or right_more(b) else (core.unbound(), b)
        if strict:
            even = is_a(item, "unbound") == is_a(rest, "unbound")
            prim.check(even, "ValueError", "the arguments of zip() differ in length")
        return core.unbound() if is_a(item, "unbound") or is_a(rest, "unbound") else (item, *rest), (a, b)

    return more, take, (left_first, right_first)


def _paired_in_order(left: Cursor, right: Cursor) -> Cursor:
    """As _paired, but takes from `left` before it finds that `right` has ended, as Python does."""
    left_more, left_take, left_first = left
    right_more, right_take, right_first = right

    def take(state: Value) -> Value:
        a, b, _ = state
        item, a = advance(left_more, left_take, a)
        if is_a(item, "unbound") or not right_more(b):
            return core.unbound(), (a, b, False)
        rest, b = advance(right_more, right_take, b)
        return (rest, (a, b, False)) if is_a(rest, "unbound") else ((item, *rest), (a, b, True))

    return lambda state: state[2] and left_more(state[0]), take, (left_first, right_first, True)


def zipped(iterables: Value, strict: bool) -> Iterator:
    if not strict and all_tuples(iterables):
        return over(meta.zip(*iterables))
    cursors = meta.map(cursor, iterables)
    rest = cursor(mapped(lambda item: (item,), lazy(*cursors[-1])))
    for each, iterable in meta.zip(cursors, iterables)[-2::-1]:
        rest = _paired(each, rest, strict) if strict or _is_plain(iterable) else _paired_in_order(each, rest)
    return lazy(*rest, is_plain=core.position(meta.map(_is_plain, iterables), False) is None)


def all_tuples(values: Value) -> bool:
    return not values or (is_a(values[0], "tuple") and all_tuples(values[1:]))


def chained(iterables: Iterable) -> Iterator:
    """The state is that of the outer cursor, and the inner cursor or None."""
    more, take, first = cursor(iterables)

    def take_chained(state: Value) -> Value:
        outer, inner = state
        if inner is None:
            iterable, outer = take(outer)
            return core.unbound(), (outer, None if is_a(iterable, "unbound") else cursor(iterable))
        inner_more, inner_take, position = inner
        if not inner_more(position):
            return core.unbound(), (outer, None)
        item, position = inner_take(position)
        return item, (outer, (inner_more, inner_take, position))

    return lazy(lambda state: state[1] is not None or more(state[0]), take_chained, (first, None))


def backward(sequence: Value) -> Iterator:
    last = len(sequence) - 1
    if not is_a(sequence, "tuple", "list"):
        return lazy(*cursor(mapped(lambda i: sequence[i], range(last, -1, -1))), is_plain=_is_plain(sequence))
    take = lambda i: (sequence[i], _position(sequence, i - 1))
    return lazy(lambda i: i >= 0 and i < len(sequence), take, _position(sequence, last), is_plain=True)


def range_length(numbers: Value) -> int:
    start, stop, step = core.items(numbers)
    return prim.maximum((stop - start - 1) // step + 1 if step > 0 else (start - stop - 1) // -step + 1, 0)


def sliced_range(numbers: Value, part: Value) -> Value:
    length, (start, stop, stride) = len(numbers), core.items(slices._with_integers(part))
    stride = 1 if stride is None else stride
    prim.check(stride != 0, "ValueError", "slice step cannot be zero")
    least = -1 if stride < 0 else 0

    def bound(given: Value, is_high: bool) -> int:
        at = least + length * is_high if given is None else given + length if given < 0 else given
        return numbers.start + numbers.step * min(max(at, least), length + least)

    return range(bound(start, stride < 0), bound(stop, stride > 0), stride * numbers.step)


def _indexable(x: Iterable) -> Value:
    return x if is_a(x, "tuple", "list", "array", "range") else list(x)


def unpack(x: Iterable, count: int) -> Value:
    if is_a(x, "tuple") and core.length(x) == count:
        return x
    items = _at_most(x, count) if is_a(x, "record") and not protocols.defines(x, "_fields") else _indexable(x)
    prim.check(
        len(items) == count,
        "ValueError",
        "expected {0} values to unpack, but there are {1}",
        count,
        len(items),
    )
    return _first(items, count)


def _at_most(x: Iterable, count: int) -> Value:
    """The items of an iterator, which is asked for no more than one too many."""
    items: Value = []
    for item in x:
        prim.check(
            len(items) < count, "ValueError", "expected {0} values to unpack, but there are more", count
        )
        items.append(item)
    return items


def _first(items: Value, count: int) -> Value:
    return meta.map(lambda i: items[i], tuple(range(count)))


def unpack_star(x: Iterable, before: int, after: int) -> Value:
    items = _indexable(x)
    length = len(items)
    message = "expected at least {0} values to unpack, but there are {1}"
    prim.check(length >= before + after, "ValueError", message, before + after, length)
    last = meta.map(lambda i: items[i], tuple(range(-after, 0)))
    return (*_first(items, before), list(items[before : length - after]), *last)


def present_keys(table: Value) -> Value:
    """The keys as they are now: a tuple of them, or a list of their positions."""
    order = core.key_order(table)
    return core.keys(table) if order is None else order.copy()


def dict_cursor(table: Value, part: Value) -> Value:
    """Goes over the keys (0), the values (1) or both (None). Each value is read when its turn comes."""
    present = present_keys(table)
    more, take, first = cursor(present)

    def has_more(position: int) -> bool:
        now = present_keys(table)
        prim.check(len(now) == len(present), "RuntimeError", "dictionary changed size during iteration")
        if is_a(now, "list"):
            errors.refuse_unless(now == present, "changing the keys of a dict in a loop over it")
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
        return lazy(*dict_cursor(self._table, self._part), is_plain=True)

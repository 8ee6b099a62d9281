"""The commonest part of the `itertools` module."""

from .. import Function, Iterable, Number, Value, core, prim
from ..core import is_a
from ..language import errors, iterators


def count(start: Number = 0, step: Number = 1) -> Value:
    if not is_a(start, "number", "array") or not is_a(step, "number", "array"):
        errors.type_error("count() takes numbers, not {0} and {1}", start, step)
    return iterators.lazy(lambda _: True, lambda n: (n, n + step), start, is_plain=True)


def repeat(object: Value, times: Value = ...) -> Value:
    return (object for _ in (count() if times is ... else range(times)))


def chain(*iterables: Iterable) -> Value:
    return iterators.chained(iterables)


def starmap(function: Function, iterable: Iterable, /) -> Value:
    return (iterators.call_for_item(function, *row) for row in iterable)


def product(*iterables: Iterable, repeat: int = 1) -> Value:
    prim.check(repeat >= 0, "ValueError", "repeat must not be negative")
    return _rows(tuple(each if is_a(each, "range") else list(each) for each in iterables) * repeat)


def _rows(pools: Value) -> Value:
    return ((item, *rest) for item in pools[0] for rest in _rows(pools[1:])) if pools else iter(((),))


def accumulate(iterable: Iterable, func: Function = None, *, initial: Value = None) -> Value:
    more, take, first = iterators.cursor(iterable if initial is None else chain((initial,), iterable))

    def take_total(state: Value) -> Value:
        total, inner = state
        item, inner = take(inner)
        if is_a(item, "unbound"):
            return item, (total, inner)
        if is_a(total, "unbound"):
            total = item
        else:
            total = total + item if func is None else iterators.call_for_item(func, total, item)
        return total, (total, inner)

    return iterators.lazy(lambda state: more(state[1]), take_total, (core.unbound(), first))

"""Tuples of axes and sizes. A comprehension would do the same, but is analysed as a loop first."""

from ... import Function, Value, core, meta, prim


def _full_ranges(sizes: Value) -> Value:
    """The operands of `slice` that take axes of these sizes whole."""
    return _chained(meta.map(lambda n: (0, n, 1), sizes))


def _count(n: int) -> Value:
    """(0, 1, ..., n - 1)"""
    return (0, 1, 2, 3, 4, 5, 6, 7)[:n] if n <= 8 else (*_count(n - 1), n - 1)


def _copies(item: Value, n: int) -> Value:
    return meta.map(lambda _: item, _count(n)) if n > 0 else ()


def _product(sizes: Value) -> int:
    return sizes[0] * _product(sizes[1:]) if core.length(sizes) > 0 else 1


def _chained(tuples: Value) -> Value:
    return meta.unpack_call(prim.make_tuple, *tuples)


def _filtered(test: Function, items: Value) -> Value:
    return _chained(meta.map(lambda x: (x,) if test(x) else (), items))


def _has(items: Value, constant: Value) -> bool:
    return core.position(items, constant) is not None


def _without(items: Value, unwanted: Value) -> Value:
    return _filtered(lambda x: core.position(unwanted, x) is None, items)


def _picked(items: Value, positions: Value) -> Value:
    return meta.map(lambda k: items[k], positions)


def _replaced(items: Value, at: int, *new: Value) -> Value:
    return (*items[:at], *new, *items[at + 1 :])


def _places(labels: Value, wanted: Value) -> Value:
    return meta.map(lambda label: core.position(labels, label), wanted)


def _among(labels: Value, wanted: Value) -> Value:
    return _filtered(lambda label: _has(wanted, label), labels)

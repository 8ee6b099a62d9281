"""Builds the objects of a table (python/sorus/_tables.py) in loops, so that one program serves any number.

A pool is a function from all the pools and an index to a value. A slot is a tuple of the numbers of the pools
that its values may come from. The code for a value is its index times 64, plus its pool's place in the slot.
"""

from .. import Function, Value, core, meta, prim
from ..language import objects


def _value(pools: Value, slot: Value, code: Value, first: int = 0) -> Value:
    if first == core.length(slot) - 1 or int(code) & 63 == first:
        return pools[slot[first]](pools, int(code) >> 6)
    return _value(pools, slot, code, first + 1)


def _positions(items: Value) -> Value:
    return tuple(range(core.length(items)))


def constant_pool(pools: Value, value: Value) -> Value:
    return lambda pools, index: value, None


def missing_pool(pools: Value) -> Value:
    return lambda pools, index: core.unbound(), None


def stub_pool(pools: Value, label: Value, handles: Value) -> Value:
    return lambda pools, index: core.stub(*label, int(handles[index])), None


def number_pool(pools: Value, convert: Function, numbers: Value) -> Value:
    return lambda pools, index: convert(numbers[index]), None


def array_pool(pools: Value, handles: Value, arrays: Value) -> Value:
    items = [core.adopt(arrays[i], int(handles[i])) for i in range(len(handles))]
    return lambda pools, index: items[index], None


def tuple_pool(pools: Value, slots: Value, codes: Value) -> Value:
    def get(pools: Value, index: int) -> Value:
        return meta.map(lambda j: _value(pools, slots[j], codes[index * len(slots) + j]), _positions(slots))

    return get, None


def list_pool(pools: Value, slot: Value, handles: Value, codes: Value) -> Value:
    """The codes of each list follow its length."""
    lists = [core.adopt([], int(handles[i])) for i in range(len(handles))]

    def finish(pools: Value) -> None:
        at = 0
        for i in range(len(handles)):
            for j in range(at + 1, at + 1 + int(codes[at])):
                core.append(lists[i], _value(pools, slot, codes[j]))
            at += 1 + int(codes[at])

    return lambda pools, index: lists[index], finish if slot else None


def _in_order(pairs: Value, early: Value, late: Value) -> Value:
    """Adds the late fields, unbound, in the places that they are to have in the dict, or in vars()."""
    pairs = (*pairs, *meta.map(lambda field: (field[0], core.unbound()), late))
    places = meta.map(lambda field: field[2], (*early, *late))
    return meta.map(lambda place: pairs[core.position(places, place)], _positions(places))


def record_pool(pools: Value, cls: Value, early: Value, late: Value, handles: Value, codes: Value) -> Value:
    """Instances, or dicts if there is no class. A field is a name, a slot, and its place among a row's codes.

    The late fields may lead back to this pool, so they are stored once all pools exist.
    """

    def read(pools: Value, field: Value, i: int) -> Value:
        return _value(pools, field[1], codes[i * (len(early) + len(late)) + field[2]])

    def make(i: int) -> Value:
        start = ("dict",) if cls is None else ("record", cls)
        pairs = meta.map(lambda field: (field[0], read(pools, field, i)), early)
        return core.adopt(meta.unpack_call(core.make, start, *_in_order(pairs, early, late)), int(handles[i]))

    records = [make(i) for i in range(len(handles))]

    def finish(pools: Value) -> None:
        for i in range(len(handles)):
            meta.map(lambda field, i=i: objects.store(records[i], field[0], read(pools, field, i)), late)

    return lambda pools, index: records[index], finish if late else None


def _build(recipes: Value, pools: Value, finishers: Value) -> Value:
    if core.length(pools) == core.length(recipes):
        meta.map(lambda finish: None if finish is None else finish(pools), finishers)
        return pools
    recipe = recipes[core.length(pools)]
    pool, finish = recipe[0](pools, *recipe[1:])
    return _build(recipes, (*pools, pool), (*finishers, finish))


def fill_roots(cell: Value, *recipes: Value) -> None:
    """A recipe is a function above and its arguments. The last is for the tuple of the table's roots."""
    pools = _build(recipes, (), ())
    core.set_item(cell, 0, pools[-1](pools, 0))


def root(cell: Value, index: int) -> Value:
    return prim.tuple_getitem(cell, 0)[index]

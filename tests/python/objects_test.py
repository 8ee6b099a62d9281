"""Lists, dicts and instances keep their identity, and only the program's own changes reach them."""

import dataclasses
import functools
from typing import NamedTuple

import numpy as np
import oracle
import sorus


class Plain:
    def __init__(self, **fields):
        for name, value in fields.items():
            setattr(self, name, value)


class Slotted:
    __slots__ = ("count", "spare")

    def __init__(self):
        self.count = 0


class Gauge:
    def __init__(self):
        self._level, self.sets = 1.0, 0

    @property
    def level(self):
        return self._level

    @level.setter
    def level(self, value):
        self._level, self.sets = value, self.sets + 1


@dataclasses.dataclass
class Link:
    value: int
    next: "Link | None" = None


class Pair(NamedTuple):
    left: object
    right: object


def bodies():
    return [Plain(mass=float(mass), label=f"body {mass}", tags={mass}) for mass in (2, 3, 1)]


class Stores(oracle.Case):
    def test_sorting_keeps_the_objects(self):
        self.agrees(lambda items: items.sort(key=lambda b: -b.mass), lambda: (bodies(),))

    def test_a_store_that_does_not_run(self):
        def keep_best(state, candidate, better):
            if better:
                state.best = candidate

        for better in (False, True):
            self.agrees(keep_best, lambda better=better: (Plain(best=bodies()[0]), bodies()[1], better))

    def test_a_store_to_an_object_that_the_run_chose(self):
        def charge(a, b, first):
            (a if first else b).mass += 1

        for first in (False, True):
            self.agrees(charge, lambda first=first: (*bodies()[:2], first))

    def test_stores_before_an_error_stay(self):
        def record(log, state, x):
            for value in x:
                state.total += 1 / int(value)
                log.append(value)

        self.agrees(record, lambda: ([], Plain(total=0.0), np.array([1, 2, 0, 4])))

    def test_lists_shrink_and_grow(self):
        def churn(short, long):
            short.insert(0, short.pop())
            del long[3:30]
            long.append(len(short))

        self.agrees(churn, lambda: ([1, 2, 3], list(range(40))))

    def test_a_dict_keeps_its_order(self):
        def rotate(table):
            table["a"] = table.pop("a") + 1
            del table["b"]
            table["d"] = table["c"]

        self.agrees(rotate, lambda: ({"a": 1, "b": 2, "c": [3]},))

    def test_keys_that_come_and_go(self):
        def scratch(table, _):
            table["scratch"] = 1
            del table["scratch"]

        def move(table, n):
            if n:
                table["a"] = table.pop("a")

        def drop_from_a_copy(table, n):
            table = dict(table)
            if n:
                table.pop("a")
            return table, len(table)

        for function in (scratch, move, drop_from_a_copy):
            for n in (0, 1):
                self.agrees(function, lambda n=n: ({"a": 1, "b": 2}, n))

    def test_the_dict_of_a_modules_globals_is_refused(self):
        with self.assertRaisesRegex(sorus.CompileError, "module's globals"):
            sorus.jit(lambda names: names["np"])(globals())

    def test_slots_and_properties(self):
        def touch(slotted, gauge):
            slotted.count += 1
            gauge.level *= 2

        self.agrees(touch, lambda: (Slotted(), Gauge()), calls=3)

    def test_values_that_cannot_be_compiled_may_be_moved_and_overwritten(self):
        def swap(o, x):
            o.kept, o.last, o.act = o.last, o.act(x), np.cos

        self.agrees(swap, lambda: (Plain(last={1, 2}, act=np.abs), np.arange(3.0)))

    def test_a_new_array_is_one_object_wherever_it_is_stored(self):
        def reset(o):
            o.a = o.b = np.zeros(2)
            o.a[0] = 1
            return o.b

        self.agrees(reset, lambda: (Plain(),), calls=2)

    def test_functions_come_back_as_themselves(self):
        given = (
            bodies,
            np.tanh,
            Link,
            Gauge().__init__,
            functools.partial(max, 1),
            slice(1, 2),
            range(3),
            ...,
        )
        self.assertEqual(sorus.jit(lambda *items: items)(*given), given)


def either_way(s, c):
    if c:
        s.a, s.b = 1, 2
    else:
        s.b, s.a = 2, 1


def early_or_late(s, c):
    if c:
        s.a = 1
    s.b, s.a, s.c, s.b = 2, 3.5, 4, None


def in_a_loop(s, c):
    for i in range(c, 100 + c):
        if i % 3 == 0:
            s.a = i
        if i % 2 == 1:
            s.b = i
        s.c = i


class AttributeOrder(oracle.Case):
    def test_it_follows_the_path_taken(self):
        def callers(fill, c, s):
            fill(s, c)

        def new(fill, c, _):
            fill(s := Plain(z=0), c)
            return s

        def chosen(fill, c, s):
            other = Plain()
            fill(s if c > 1 else other, c % 2)
            return other, s.z

        def linked(fill, c, s):
            for i in range(c + 70):
                s = Plain(next=s)
                fill(s, i % 2)
            return s

        def listed(fill, c, s):
            s.items = []
            for i in range(c + 2):
                fill(item := Plain(), i % 2)
                s.items.append(item)

        def each_of_many(fill, c, s):
            for i, item in enumerate(s.many):
                fill(item, (i + c) % 2)

        def given():
            return Plain(z=0, many=[Plain(**{"b": 0} if i % 5 == 0 else {}) for i in range(250)])

        for function in (callers, new, chosen, linked, listed, each_of_many):
            for fill in (either_way, early_or_late, in_a_loop):
                for c in range(4):
                    with self.subTest(f"{function.__name__} {fill.__name__} {c}"):
                        self.agrees(function, lambda fill=fill, c=c: (fill, c, given()))

    def test_transforms_match_attributes_by_name(self):
        def slope(x):
            return sorus.jvp(lambda p: p.a * x + p.b, (Plain(a=1.0, b=2.0),), (Plain(b=0.0, a=1.0),))[1]

        def gradient(c):
            early_or_late(s := Plain(), c)
            return sorus.grad(lambda p: p.a * p.a)(s)

        self.assertEqual(sorus.jit(slope)(3.0), 3.0)
        self.assertEqual(list(vars(sorus.jit(gradient)(0)).items()), [("b", None), ("a", 7.0), ("c", 4)])


class Identity(oracle.Case):
    def test_a_bound_method_is_new_each_time_it_is_taken(self):
        class Counter:
            def step(self):
                pass

        @sorus.jit
        def remember(c):
            c.before, c.last = c.last, c.step

        c = Counter()
        c.last = first = c.step
        remember(c)
        self.assertIs(c.before, first)
        self.assertIsNot(c.last, first)
        self.assertEqual(c.last, first)

    def test_a_value_that_is_moved_comes_back_as_itself(self):
        @sorus.jit
        def move(value, o, c):
            o.kept = value if c else None
            o.log.append(value)
            return value

        pair = (1, np.ones(2))
        for value in (pair, (pair, [pair], "s", float("nan")), slice(1, 5), range(4), Gauge().__init__):
            o = Plain(log=[])
            self.assertIs(move(value, o, True), value)
            self.assertIs(o.kept, value)
            self.assertIs(o.log[0], value)

    def test_sorting_keeps_the_tuples(self):
        for count in (3, 300):
            points = [(i * 7 % count, (0.5, i)) for i in range(count)]
            expected = sorted(points)
            sorus.jit(lambda items: items.sort())(points)
            self.assertEqual([*map(id, points)], [*map(id, expected)])

    def test_an_equal_tuple_of_other_types_is_not_taken_for_the_callers(self):
        made = sorus.jit(lambda t: ((float(t[0]), t[1]), (t[0], -t[1]), (t[0], t[1], [*t[2]])))((1, 0.0, [2]))
        self.assertEqual(repr(made), "((1.0, 0.0), (1, -0.0), (1, 0.0, [2]))")


class Graphs(oracle.Case):
    def test_containers_that_contain_themselves(self):
        def make():
            items, table = [1], {}
            items.append(items)
            table.update(own=table, items=items)
            return (table,)

        def bump(table):
            table["own"]["items"][1][0] += 1
            return table["own"] is table

        self.agrees(bump, make)

    def test_a_recursion_over_the_callers_tree(self):
        def total(node):
            return node.value + sum(total(child) for child in node.children)

        def tree(depth):
            return Plain(value=depth, children=[tree(below) for below in range(depth)])

        for depth in (2, 4, 8):
            self.agrees(total, lambda depth=depth: (tree(depth),))

    def test_a_new_ring(self):
        def ring(n):
            first = last = Link(0)
            for i in range(1, n):
                last.next = Link(i)
                last = last.next
            last.next = first
            return Pair(first, last)

        self.agrees(ring, lambda: (5,))

    def test_a_long_chain_goes_out_and_comes_in(self):
        @sorus.jit
        def chain(n):
            head = None
            for i in range(n):
                head = Link(i, head)
            return head

        @sorus.jit
        def total(link):
            result = 0
            while link is not None:
                result, link = result + link.value, link.next
            return result

        for n in (200_000, 300):
            self.assertEqual(total(chain(n)), sum(range(n)))
        self.assertEqual(total.compilations, 1)

    def test_reversing_the_callers_chain(self):
        def reverse(link):
            before = None
            while link is not None:
                link.next, before, link = before, link, link.next
            return before

        for n in (3, 500):
            self.agrees(reverse, lambda n=n: (functools.reduce(lambda a, b: Link(b, a), range(n), None),))

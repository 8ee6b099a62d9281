"""The order of the writes inside one operation shows if it fails midway, or reads what it writes."""

import numpy as np
import oracle
import sorus


def grid(dtype="i1"):
    return np.arange(2, 8, dtype=dtype).reshape(2, 3)


class Failures(oracle.Case):
    def test_storing_a_sequence(self):
        def constants(a):
            a[0] = [1, 300, 4]

        def not_a_number(a):
            a[0] = [1.5, np.nan, 4]

        def rows(a, x):
            a[:] = [[9, 8, 7], (6, x, 4)]

        def spread(a, x):
            a[:] = [9, x, 7]

        def picked(a, x):
            a[0, [0, 1]] = [9, x]

        def any_length(a, items):
            a[::-1] = items

        def counted(a, start):
            a[1] = range(start, start + 3)

        for function in (constants, not_a_number):
            self.agrees(function, lambda: (grid(),))
        for function in (rows, spread, picked):
            for x in (5, 300, np.nan):
                self.agrees(function, lambda x=x: (grid(), x))
        for last in (30, 130):
            self.agrees(any_length, lambda last=last: (np.zeros(20, "i1"), [*range(last - 19, last + 1)]))
            self.agrees(counted, lambda last=last: (grid(), last - 4))

    def test_put(self):
        def put(a, indices):
            a.put(indices, [-1, -2])

        def flat(a, indices):
            a.flat[indices] = [-1, -2]

        for function in (put, flat):
            for indices in ([0, -1, 2, 9, 1], [-7, 0], [1, 2]):
                self.agrees(function, lambda at=indices: (grid(), np.array(at)))
            self.agrees(function, lambda: (grid().T, [1, 9]))
        self.agrees(lambda a: a.put([2, 3, 4], a[0]), lambda: (grid(),))
        with self.assertRaisesRegex(sorus.CompileError, "view of its target"):
            sorus.jit(lambda a: a[0].put([0, 1, 9], a[1]))(grid())
        self.agrees(lambda a: a.put([0, 1, 9], 7), lambda: (grid(),))

    def test_integer_powers(self):
        def in_place(a, exponent):
            a **= exponent

        def into(a, exponent):
            np.power(3, exponent, out=a)

        for function in (in_place, into):
            for last in (-1, 3):
                self.agrees(function, lambda n=last: (grid()[0], np.array([2, n, 2], "i1")))
            self.agrees(function, lambda: (grid(), np.array([[2, 2, 2], [2, -1, 2]], "i1")))
            self.agrees(function, lambda: (grid().T, np.array([[2, 2, 2], [2, -1, 2]], "i1").T))
        self.agrees(in_place, lambda: (grid("i8")[0], np.array([2, -1, 2], "i1")))
        self.agrees(lambda a: in_place(a, a), lambda: (np.array([2, 3, -1, 2]),))
        self.agrees(lambda a: in_place(a, a[::-1]), lambda: (np.array([2, 3, 1, 2]),))
        with self.assertRaisesRegex(sorus.CompileError, "view of `out`"):
            sorus.jit(lambda a: in_place(a[:2], a[2:]))(np.array([2, 3, 2, -1]))
        self.agrees(lambda a: np.power(a, a, out=a, where=a != 3), lambda: (np.array([2, 3, -1, 2]),))

    def test_a_method_of_power_that_would_fail_midway_is_refused(self):
        for function in (
            lambda x, out: np.power.accumulate(x, out=out),
            lambda x, out: np.power.reduce(x, out=out[:1], keepdims=True),
            lambda x, out: np.power.reduceat(x, [0, 1], out=out[:2]),
        ):
            compiled = self.agrees(function, lambda: (np.array([-3, 2, 1, 2]), np.zeros(4, int)))
            with self.assertRaisesRegex(sorus.CompileError, "negative integer power"):
                compiled(np.array([3, 2, -1, 2]), np.zeros(4, int))

    def test_each_lane_of_vmap_may_fail(self):
        def change(row, indices):
            row = row.copy()
            row.put(indices, 3)
            row **= indices
            row[:2] = [indices[0] * 50, 1]
            return row

        indices = np.array([[0, 1, 1], [2, 0, 2]])
        expected = [change(row, at) for row, at in zip(grid(), indices)]
        np.testing.assert_equal(sorus.vmap(change)(grid(), indices), expected)
        self.assertRaises(IndexError, sorus.vmap(change), grid(), indices + 1)


class Overlaps(oracle.Case):
    def test_storing_rows_of_the_target(self):
        def swap(a):
            a[:] = [a[1], a[0]]

        self.agrees(swap, lambda: (grid("f8"),))

    def test_joining_into_a_part(self):
        for function in (
            lambda a: np.concatenate([a[1:], a[:1]], out=a),
            lambda a: np.concatenate((a[:, 1:], a[:, :1]), -1, a),
            lambda a: np.concatenate([a[1], a[0]], None, a.reshape(-1)),
            lambda a: np.stack([a[1], a[0]], out=a),
            lambda a: np.stack(a[::-1], out=a),
        ):
            self.agrees(function, lambda: (grid("f8"),))

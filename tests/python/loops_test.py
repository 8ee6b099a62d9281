"""Loops that are large enough for vectors and threads give what CPython gives."""

import math
import unittest

import numpy as np
import oracle
import sorus

LARGE = 120_000


def whole(*shape, below=50):
    return np.random.default_rng(0).integers(0, below, shape).astype(float)


def changed(x, **at):
    for index, value in at.items():
        x[int(index[1:])] = value
    return x


class Errors(oracle.Case):
    def test_the_earliest_error_is_raised(self):
        def roots(x):
            out = np.zeros(len(x))
            for i in range(len(x)):
                if x[i] < 0:
                    raise ValueError(f"{x[i]} at {i}")
                out[i] = math.sqrt(x[i])
            return out

        self.agrees(roots, lambda: (changed(whole(LARGE), _59_999=-1, _60_001=-2, _119_000=-3),))

    def test_a_mismatch_of_slices_shows_their_sizes(self):
        def shift(x, start, stop):
            x[start:stop] = x[1:start]

        with self.assertRaisesRegex(ValueError, r"^cannot broadcast f64\[3\] to f64\[2\]$"):
            sorus.jit(shift)(np.ones(10), 4, 6)

    def test_the_caller_sees_only_the_writes_before_it(self):
        def pick(out, x, at):
            for i in range(len(at)):
                out[i] = math.floor(x[at[i]] * 1.5) * x[i] + x[i] * x[i] - 3

        def count(counts, at):
            for i in range(len(at)):
                counts[at[i]] += 1

        for bad in (7, 10**9):
            at = changed(whole(LARGE).astype(int), _1001=-1, _30_003=bad)
            self.agrees(pick, lambda at=at: (np.zeros(LARGE), whole(LARGE), at))
            self.agrees(count, lambda at=at: (np.full(50, -0.0), at))

    def test_writes_wait_until_no_costly_check_can_fail(self):
        def search(out, table, keys):
            for i in range(len(keys)):
                low, high = 0, int(keys[i])
                while low < high:
                    middle = (low + high) // 2
                    low, high = (middle + 1, high) if table[middle] < keys[i] / 2 else (low, middle)
                if i % 3:
                    out[i] = low

        for bad in (7, 500):
            keys = changed(whole(LARGE // 4), _9001=bad)
            self.agrees(search, lambda keys=keys: (np.full(LARGE, -1), np.arange(50.0), keys))

    def test_a_later_trip_that_never_ends_hides_no_error(self):
        def spin(x):
            out = np.zeros(len(x))
            for i in range(len(x)):
                z = x[i]
                while z < 100:
                    z = z * z
                out[i] = math.sqrt(1000 - z)
            return out

        self.agrees(spin, lambda: (changed(np.full(LARGE, 3.0) + 7, _4=50, _5=1, _100_000=1),))

    def test_a_sum_of_ints_overflows_where_the_serial_one_does(self):
        @sorus.jit
        def total(x):
            s = 0
            for i in range(len(x)):
                s += int(x[i])
            return s

        x = np.zeros(LARGE, int)
        self.assertEqual(total(changed(x, _1=2**62, _2=-(2**62), _5=2**62, _100_000=5)), 2**62 + 5)
        with self.assertRaises(OverflowError):
            total(changed(x, _1=2**62, _2=2**62, _5=-(2**62)))


class Carried(oracle.Case):
    def test_ties_go_to_the_same_trip(self):
        def extremes(x):
            least, most, first, last, seen = math.inf, -math.inf, -1, -1, -1
            for i in range(len(x)):
                if x[i] < least:
                    least, first = x[i], i
                if x[i] >= most:
                    most, last = x[i], i
                if x[i] == 7:
                    seen = i
            return least, most, first, last, seen

        for size in (0, 3, 37, LARGE):
            self.agrees(extremes, lambda size=size: (whole(size),))
        with_gaps = lambda x: extremes(np.where(x == 9, math.nan, x))  # noqa: E731
        self.agrees(with_gaps, lambda: (changed(whole(LARGE) + 1, _0=9, _77=-0.0, _78=0.0),))

    def test_a_sum_in_lanes_overflows_only_if_the_true_one_does(self):
        def total(x):
            result = x[0] * 0
            for value in x:
                if value != 5:
                    result += value
            return result

        def drain(x):
            result = x[0] * 0
            for i in range(len(x)):
                result -= x[i]
                x[i] = 0
            return result

        huge = np.tile([1e308, -1e308], 500)
        for x in (
            huge,
            huge * (1 + 0.5j),
            abs(huge),
            changed(huge.copy(), _77=np.inf),
            changed(whole(999), _8=np.inf, _9=-np.inf),
        ):
            with np.errstate(all="ignore"):
                self.agrees(total, lambda x=x: (x,))
                self.agrees(drain, lambda x=x: (x.copy(),))

    def test_a_total_whose_steps_are_too_large_to_count(self):
        def climb(x):
            total = 0
            for _ in range(1, 10):
                total += 1024819115206086200
            return x, total % 5

        self.agrees(climb, lambda: (whole(40),))

    def test_lanes_that_have_left_an_uneven_loop_skip_its_else(self):
        def count_down(a, e):
            for i in range(len(a)):
                left = i % 8
                while left > 0 and e[i]:
                    left -= 1
                a[i] = left

        self.agrees(count_down, lambda: (np.zeros(200, np.int32), whole(200) > 25))

    def test_both_arms_of_a_branch_that_all_lanes_take_end_with_a_store(self):
        def choose(x, y, flag):
            v = x.copy()
            for i in range(len(x)):
                v[i] -= y[i]
                if flag:
                    v[i] = x[i] * 2
                elif x[i] > 20:
                    y[i] = 1
                else:
                    v[i] = y[i] + 5
            return v

        for flag in (False, True):
            self.agrees(choose, lambda flag=flag: (whole(200), whole(200), np.bool_(flag)))

    def test_an_element_of_an_array_whose_dtype_the_run_decides(self):
        def grow(u, v, n):
            for _ in range(3):
                for i in range(3):
                    terms = np.ones(3, u.dtype)
                    for _ in range(i, n, 2):
                        for k in range(1, 3):
                            terms[k] += terms[k - 1]
                    u[i] = terms[n % 3]
                u, v = v, u

        self.agrees(grow, lambda: (np.ones(5, np.float32), np.ones(7), 20))

    def test_a_histogram_that_may_be_none(self):
        def count(at, is_wanted):
            counts, total = np.zeros(50) if is_wanted else None, 0
            for i in range(len(at)):
                total += at[i]
                if counts is not None:
                    counts[at[i]] += 1
            return total, counts

        for is_wanted in (np.True_, np.False_):
            self.agrees(count, lambda is_wanted=is_wanted: (whole(LARGE).astype(int), is_wanted))

    def test_updates_of_neighbours(self):
        def spread(u):
            d = np.zeros(u.shape)
            for i in range(2, len(u) - 1):
                for j in range(u.shape[1] - 2, 0, -1):
                    d[i - 2, j] += u[i, j]
                    d[i + 1, j] -= 2 * u[i, j]
                    d[i, j - 1] += u[i, j] * j
                    d[i, j + 1] -= u[i, j]
                    d[i, j] += 1
            return d

        def push(x):
            f = np.zeros(len(x))
            for i in range(len(x)):
                for j in range(len(x)):
                    f[i] += x[i] * j
                    f[j] -= x[j]
            return f

        self.agrees(spread, lambda: (whole(203, 601),))
        self.agrees(push, lambda: (whole(400),))

    def test_division_in_lanes(self):
        def divide(a, b):
            out = np.zeros((2, len(a)), int)
            for i in range(len(a)):
                out[0, i], out[1, i] = divmod(int(a[i]), int(b[i]))
            return out, a // b, a % b, a.astype(float), (a / 3).astype(int)

        edges = [
            1,
            2,
            3,
            7,
            10**9 + 7,
            2**50,
            2**62 - 1,
            2**31 - 1,
            2**31,
            2**32 + 1,
            2**52 - 1,
            2**52,
            2**53 + 1,
            2**63 - 1,
        ]
        for values in (edges[:4], edges[4:], [-(2**63), *edges, *(-x for x in edges[1:])]):
            a, b = (each.ravel() for each in np.meshgrid(values, values))
            self.agrees(divide, lambda a=a, b=b: (a, b))

    def test_a_product_of_matrices(self):
        def product(c, a, b):
            for k in range(1, a.shape[0]):
                for i in range(a.shape[1]):
                    for j in range(2, b.shape[0]):
                        c[i, j] -= a[k, i] * b[j, k - 1]

        self.agrees(product, lambda: (whole(41, 45), whole(43, 41), whole(45, 42)))

    def test_a_complex_product_from_a_real_zero(self):
        def product(a):
            out = np.zeros((len(a), len(a)), complex)
            for i in range(len(a)):
                for j in range(len(a)):
                    total = 0.0
                    for k in range(a.shape[1]):
                        total += a[i, k] * a[j, k]
                    out[i, j] = total / 4
            return out

        compiled = sorus.jit(product, any_size=True)
        for a in (whole(9, 0) * 1j, whole(9, 30) * (1 + 2j)):
            np.testing.assert_array_equal(compiled(a), product(a))

    def test_the_row_that_all_trips_read_changes_in_its_turn(self):
        def relax(d):
            for k in (0, 150, 299):
                for i in range(300):
                    for j in range(400):
                        d[i, j] += d[k, j] - d[i, k]

        self.agrees(relax, lambda: (whole(300, 400),))

    def test_a_tuple_is_a_table(self):
        def neighbours(x, at):
            out = np.zeros(len(x))
            for i in range(1, len(x) - 2):
                steps, near = (-1, 0, 2), (x[i - 1], x[i + 1])
                out[i] = x[i + steps[at[i]]] + near[at[i] % 2]
            return out

        for bad in (-3, 3):
            self.agrees(
                neighbours, lambda bad=bad: (whole(99), changed(whole(99, below=3).astype(int), _50=bad))
            )

    def test_small_arrays_that_trips_replace(self):
        def orbit(start, steps):
            p, q = start * 1, start * 2
            for _ in range(steps):
                p, q = q, (p + q[::-1]) % 7
                if p.sum() == 0:
                    break
            return p, q

        for steps in (0, 1, 50):
            self.agrees(orbit, lambda steps=steps: (whole(3), steps))

    def test_a_small_array_that_outlives_two_exits(self):
        def halve(start, steps):
            p, trips = start * 1, 0
            while trips < steps and p[0] > 1:
                p, trips = p[::-1] // 2 + 1, trips + 1
            return p + 1, p

        for steps in (0, 1, 50):
            self.agrees(halve, lambda steps=steps: (whole(3), steps))

    def test_threads_read_a_small_array_that_an_outer_loop_replaces(self):
        def spread(start, x):
            p = start * 1
            for _ in range(3):
                p = p[::-1] + 1
                for i in range(len(x)):
                    x[i] += p[0] * p[2]
            return p

        self.agrees(spread, lambda: (whole(3), whole(LARGE)))

    def test_a_stencil_keeps_its_border(self):
        def smooth(u):
            v = u.copy()
            for _ in range(3):
                v[1:-1, 2:, :-1] = v[:-2, 1:-1, 1:] + v[2:, :-2, :-1]
            return v

        self.agrees(smooth, lambda: (whole(35, 40, 37),))


class Explain(unittest.TestCase):
    def test_it_names_each_loop_and_obstacle(self):
        @sorus.jit
        def scan(x):
            y = x.copy()
            for i in range(2, len(y)):
                y[i] += y[i - 2]
            for i in range(len(y)):
                y[i] *= 2
            items = []
            for value in y[:5]:
                items.extend([value] * int(value))
            return y, len(items)

        lines = [line.strip() for line in scan.explain(whole(LARGE)).splitlines()]

        def under(source):
            return lines[next(i for i, line in enumerate(lines) if source in line and line[0].isdigit()) + 1]

        self.assertRegex(under("range(2, len(y))"), r"^# no vectors or threads: a trip may read .*y\[i - 2\]")
        self.assertEqual(under("range(len(y))"), "# vectors and threads")
        self.assertTrue(any("% " in line and "range(2, len(y))" in line for line in lines))
        self.assertRegex(lines[-1], r"^The run took \d+\.\d+ ms, \d+% of it outside")

    def test_it_makes_the_call_once(self):
        def bump(x):
            x[0] += 1

        x = np.zeros(1)
        sorus.jit(bump).explain(x)
        self.assertEqual(x[0], 1)

"""Arrays of any layout are read and written where they lie."""

import itertools

import numpy as np
import oracle
import sorus
from numpy.lib.stride_tricks import as_strided


def grid():
    return np.arange(24.0).reshape(4, 6).copy()


def frozen(x):
    x.flags.writeable = False
    return x


def field(x):
    """Its elements are not aligned, and lie 9 bytes apart."""
    packed = np.zeros(x.shape, [("tag", "u1"), ("value", "f8")])
    packed["value"] = x
    return packed["value"]


LAYOUTS = {
    "dense": lambda x: x,
    "column-major": np.asfortranarray,
    "window": lambda x: x[1:, 1:4],
    "reversed": lambda x: x[::-1, ::-2],
    "transposed window": lambda x: x[::2, 1:].T,
    "big-endian": lambda x: x.astype(">f8"),
    "big-endian window": lambda x: x.astype(">i4")[1:, ::2],
    "complex": lambda x: (x * 1j).T[::2],
    "unaligned": field,
    "read-only": frozen,
    "read-only window": lambda x: frozen(x.T[1:]),
    "broadcast": lambda x: np.broadcast_to(x[0], (3, 6)),
}


class Layouts(oracle.Case):
    def on_each_layout(self, function):
        for name, layout in LAYOUTS.items():
            with self.subTest(name):
                self.agrees(function, lambda layout=layout: (whole := grid(), layout(whole)))

    def test_reading(self):
        self.on_each_layout(lambda _, x: (x.sum(), x[1, 2], x + 1, x.ravel("K") * 2))

    def test_writing(self):
        def bump(_, x):
            x[0] += 1
            x[1, -1] = x[1, 0] * 2

        self.on_each_layout(bump)

    def test_views_return_as_views(self):
        self.on_each_layout(lambda _, x: (x, x[1:], x.T, x[::-1, 1]))

    def test_elements_that_coincide(self):
        def count(_, x):
            for i in range(2):
                for j in range(2):
                    x[i, j] += 1

        self.agrees(count, lambda: (whole := np.zeros(3), as_strided(whole, (2, 2), (8, 8))))

    def test_no_axes_and_no_elements(self):
        def fill(a, b, whole):
            a[...] = 7
            b[...] = 8
            return a, whole.sum()

        self.agrees(fill, lambda: ((whole := grid())[1, 2, ...], whole[2:2, ::2], whole))

    def test_a_read_only_array_is_an_error_only_if_a_write_runs(self):
        def double(x, in_place):
            if in_place:
                x *= 2
            return x.sum()

        for in_place in (False, True):
            self.agrees(double, lambda in_place=in_place: (frozen(grid()), in_place))

    def test_writes_before_an_error_stay(self):
        def copy_valid(log, x):
            for i in range(len(x)):
                if x[i] < 0:
                    raise ValueError("negative")
                log[i] = x[i]

        self.agrees(copy_valid, lambda: (np.zeros(8)[::2], np.array([1.0, 2, -1, 4])))

    def test_a_view_keeps_its_memory_alive(self):
        view = sorus.jit(lambda x: x[1:])(np.arange(100_000.0))
        np.ones(100_000)
        self.assertEqual(view[-1], 99_999)

    def test_dlpack(self):
        class Foreign:
            def __init__(self, array):
                self.__dlpack_device__, self.array = array.__dlpack_device__, array

            def __dlpack__(self, **options):
                return self.array.__dlpack__(**options)

        x = np.zeros(4)
        sorus.jit(lambda x: x.fill(2))(Foreign(x[::2]))
        self.assertEqual(x.tolist(), [2, 0, 2, 0])


class ByteOrder(oracle.Case):
    def swapped(self):
        return (np.arange(1, 7).reshape(2, 3).astype(np.dtype("u2").newbyteorder()),)

    def test_bytes_are_seen_as_they_lie(self):
        def raw(x):
            return x.view(np.uint8)

        self.agrees(
            lambda x: (raw(x), raw(x[1]) + 0, raw(x.copy()), raw(x if x[0, 0] else x[::-1])), self.swapped
        )

    def test_copies_keep_it(self):
        def copies(x):
            return (
                x.copy(),
                np.array(x.T),
                x[[1, 0]],
                np.sort(x),
                np.zeros_like(x),
                x.flatten(),
                x.T.ravel(),
                x + 1,
            )

        self.agrees(copies, self.swapped)

    def test_converting_to_the_machines_order_copies(self):
        def convert(x):
            a, b = np.asarray(x, np.uint16), x.astype(np.uint16, copy=False)
            a += 1
            b += 2
            return a, b

        self.agrees(convert, self.swapped)

    def test_functions_keep_it_where_numpy_does(self):
        def floats():
            return (np.array([[1.5, -2, 4], [0.25, 8, -2]], np.dtype("f8").newbyteorder()),)

        functions = (
            lambda x: (np.tile(x, 2), x.repeat(2), x.repeat([1, 2], 0), np.roll(x, 1), np.fft.fftshift(x)),
            lambda x: (np.delete(x, 1), np.insert(x, 1, 7, 1), np.pad(x, 1), np.pad(x, 1, "edge"), x.imag),
            lambda x: (np.unique(x), np.unique(x, True)[0], np.setdiff1d(x, [4]), np.union1d(x, x)),
            lambda x: (x.round(), x.round(1), np.nan_to_num(x), np.gradient(x[0]), np.unwrap(x[0, :1])),
            lambda x: (np.diag(x[0]), np.meshgrid(x[0], x[1]), np.take_along_axis(x, np.array([[1]]), 1)),
            lambda x: (np.array([x]), np.array([x, x]), x.flat[1:3], x.reshape(-1, copy=True), np.tril(x)),
            lambda x: (np.resize(x, 0), np.resize(x, 7), np.ediff1d(x), np.ediff1d(x, x[0, 0])),
            lambda x: (np.quantile(x, [0.5], method="lower"), np.linspace(0, x[0], 3), np.stack([x])),
            lambda x: (np.tile(x, 2).view(np.uint8), (x + 1).view(np.uint8)),
            lambda x: np.dot(x[:, :2], x[:, :2], x[:, :2].copy()),
            lambda x: np.from_dlpack(x),
            lambda x: (np.linalg.pinv(x[:0]), np.linalg.pinv(x[:, :0])),
        )
        for number, function in enumerate(functions):
            for make in (self.swapped, floats):
                with self.subTest(number=number, make=make.__name__):
                    self.agrees(function, make)

    def test_what_would_show_the_dtype_is_refused(self):
        functions = (lambda x: x.dtype == np.uint16, lambda x: f"{[x]}", lambda x: np.can_cast(x, "u2", "no"))
        for function in functions:
            with self.assertRaisesRegex(sorus.CompileError, "unsupported.*other byte order"):
                sorus.jit(function)(*self.swapped())


class OddMemory(oracle.Case):
    def test_indexed_writes_to_a_packed_field(self):
        def store(x):
            x[[0, 2]] = 1
            x[x == 0] += 5
            np.copyto(x, 7.0, where=x < 2)

        self.agrees(store, lambda: (np.zeros(4, [("i", "i4"), ("x", "f8")])["x"],))

    def test_a_broadcast_argument_decides_the_order_of_copies(self):
        self.agrees(
            lambda x: (np.concatenate([x, x]), +x.T), lambda: (np.broadcast_to(np.arange(6.0), (4, 6)),)
        )

    def test_a_view_that_a_loop_made_keeps_its_gaps(self):
        def thin(x):
            y = x * 2
            while y.size > 2:
                y = y[::2]
            return y

        self.agrees(thin, lambda: (np.arange(12.0),))


class Overlap(oracle.Case):
    def test_a_write_shows_in_the_other_array(self):
        def twice(a, b):
            a += 1
            b *= 2
            return a[1], b[:2]

        for pair in (
            lambda x: (x, x),
            lambda x: (x[1:], x[:-1]),
            lambda x: (x[::2], x[1::2]),
            lambda x: (x[::-1], x[2:]),
            lambda x: (x.reshape(2, 4).T, x),
            lambda x: (x, x.view(np.int32)),
            lambda x: (x.view(np.uint8)[3:], x[1:]),
            lambda x: (x, frozen(x[1:])),
        ):
            self.agrees(twice, lambda pair=pair: pair(np.arange(8)))

    def test_a_program_that_only_reads_is_compiled_once(self):
        add, x = sorus.jit(lambda a, b: a + b), np.arange(5.0)
        for a, b in ((x[1:], x[:-1]), (np.ones(4), np.ones(4)), (frozen(x[1:]), x[1:])):
            np.testing.assert_equal(add(a, b), a + b)
        self.assertEqual(add.compilations, 1)

    def test_inputs_may_overlap_beside_an_output(self):
        @sorus.jit
        def step(out, a, b):
            out[:] = a - b

        x, out = np.arange(5.0) ** 2, np.zeros(4)
        step(out, np.ones(4), np.ones(4))
        step(out, x[1:], x[:-1])
        self.assertEqual((out.tolist(), step.compilations), (np.diff(x).tolist(), 1))

    def test_changing_strides_and_offsets_compile_twice(self):
        def shift(a, b):
            a[0] = b[1] + a.sum()

        for n in range(4, 10):
            fast = self.agrees(shift, lambda n=n: ((x := np.arange(99.0))[:: n - 2], x[n : 5 * n : 2]))
        self.assertEqual(fast.compilations, 2)


class Results(oracle.Case):
    def test_sharing_among_new_arrays(self):
        def make(n):
            w = np.zeros((n, 3))
            return {"encoder": w, "decoder": w, "transposed": w.T, "rows": [w[0], w[1]]}

        self.agrees(make, lambda: (2,))

    def test_identity(self):
        def several(x):
            row = x[0]
            return x, x[:], row, row

        for x in (grid(), grid().T, grid()[::2], frozen(grid())):
            same, whole, first, second = sorus.jit(several)(x)
            self.assertTrue(same is x and first is second and np.shares_memory(whole, x))
        self.assertIsNot(whole, x)

    def test_an_argument_that_the_run_chose(self):
        for first in (True, False):
            self.agrees(lambda a, b, c: a if c else b, lambda first=first: (grid(), grid(), first))
            self.agrees(lambda a, c: a[1:] if c else None, lambda first=first: (grid(), first))


class Holder:
    pass


def keep(holder, x):
    holder.kept = x
    return x


def tail(x):
    return x[1:]


def alike_stores(s, x, n):
    s.a = x[1:]
    s.b = x[1:]
    s.c = s.a
    return x[1:], s.b


def whole_slices(s, x, n):
    s.a = x[:]
    return x[:], x[...], x.T.T, x


def through_calls(s, x, n):
    s.a = tail(x)
    return keep(s, s.a), keep(s, tail(x)), keep(s, x)


def through_a_branch(s, x, n):
    first = x[n:]
    second = first if n else x[n:]
    return first, second


def stored_and_then_chosen(s, x, n):
    s.a = first = x[n:]
    return first if n else x[n:]


def stored_on_each_trip(s, x, n):
    s.rows, row = [], x[n]
    for i in range(n + 2):
        s.rows.append(row)
        if i == 1:
            row = x[n]
    return row


def the_argument_or_its_like(s, x, n):
    for _ in range(n):
        x = x[:]
    return x


def the_argument_or_a_new_array(s, x, n):
    for _ in range(n):
        x = x * 2
    return x


def views_of_a_new_array(s, x, n):
    y = x.T * 2
    s.a, s.b = y[n:], y[n:]
    return y, s.a if n else y[n:]


class IdentityOfViews(oracle.Case):
    def test_each_view_is_one_object(self):
        programs = (
            *(alike_stores, whole_slices, through_calls, through_a_branch, stored_and_then_chosen),
            *(
                stored_on_each_trip,
                the_argument_or_its_like,
                the_argument_or_a_new_array,
                views_of_a_new_array,
            ),
        )
        for function, name in itertools.product(
            programs, ("column-major", "window", "read-only", "unaligned")
        ):
            compiled = sorus.jit(function)
            for n in (0, 1):
                with self.subTest(function.__name__, layout=name, n=n):
                    found, expected = (
                        oracle.outcome(each, (Holder(), LAYOUTS[name](grid()), n), calls=2)
                        for each in (compiled, function)
                    )
                    self.assertEqual(found, expected)

    def test_a_wider_view_that_the_run_chose(self):
        def bump(a, b, n):
            pairs = (a if n else b).view(np.complex128)
            pairs[1] *= 1j
            pairs.reshape(-1)[0] += a[1, 0]
            return pairs, pairs.real, pairs.flags.c_contiguous

        for n in (0, 1):
            self.agrees(bump, lambda n=n: (grid(), grid()[:, 1:5], n))

    def test_an_empty_view_beside_a_read_only_argument(self):
        def write_and_cut(a, _):
            a[0] = 1
            return a[len(a) :]

        self.agrees(write_and_cut, lambda: ((whole := np.zeros(6))[2:], frozen(whole[:4])))

    def test_alike_arguments_stay_apart(self):
        def write_and_swap(a, b):
            a[0] = 1
            return b, a

        self.agrees(write_and_swap, lambda: ((whole := grid())[1:], whole[1:]))

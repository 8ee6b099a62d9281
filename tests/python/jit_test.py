"""`sorus.jit` on the live objects of this process. CPython running the same function is the oracle."""

import collections
import contextlib
import copy
import dataclasses
import enum
import functools
import io
import math
import types
import unittest
import unittest.mock
from typing import NamedTuple

import helpers
import numpy as np
import sorus
from helpers import cube
from numpy import tanh
from numpy.testing import assert_allclose, assert_equal

SCALE, TABLE, OPTIONS, COUNT = 2.0, np.arange(4.0), {"shift": 1}, 0
X = np.linspace(-1, 1, 6).reshape(2, 3)


class Layer:
    gain = 2

    def __init__(self, w):
        self.w, self.calls, self.unused = w, 0, {1, 2}

    @property
    def size(self):
        return self.w.size

    def __call__(self, x):
        return x * self.w * self.gain + self.size


class Counting(Layer):
    @sorus.jit
    def step(self, x, *, by=1):
        self.calls += by
        self.w -= 1
        return super().__call__(x)


@dataclasses.dataclass(frozen=True)
class Params:
    w: np.ndarray
    rate: float = 0.5
    history: list = dataclasses.field(default_factory=list)


class Point(NamedTuple):
    x: float
    y: float = 1.0

    def norm(self):
        return math.hypot(self.x, self.y)


class OutOfRange(Exception):
    pass


@sorus.jit
def factorial(n):
    return n * factorial(n - 1) if n else 1


class Live(unittest.TestCase):
    def agrees(self, function, *arguments, **keywords):
        ours, theirs = copy.deepcopy(arguments), copy.deepcopy(arguments)
        result, expected = sorus.jit(function)(*ours, **keywords), function(*theirs, **keywords)
        self.assertEqual(repr((result, ours)), repr((expected, theirs)))

    def test_results_keep_their_types(self):
        self.agrees(
            lambda x, n: (x > 0, x.max(), n + 1, n / 2, n > 0, 1j * n, None, f"{n}!", [n], {"a": x.dtype}),
            X,
            3,
        )
        self.agrees(lambda a, b: (a * 2, b * 2), np.float32(1.5), np.array(3, np.uint8))
        self.agrees(lambda n: [i * i for i in range(n)] if n else None, 4)

    def test_lambdas_that_share_a_line(self):
        for function in (lambda x: x + 1, lambda x: x - 1, (lambda: lambda x: x * 3)(), lambda x: 7):
            self.agrees(function, 5)

    def test_helpers_from_other_modules(self):
        self.agrees(lambda x: cube(x) + helpers.shifted(x) + tanh(x) * math.pi * helpers.OFFSET, X)
        self.assertEqual(factorial(10), math.factorial(10))

    def test_callables(self):
        for function in (
            Layer(X),
            Layer(X).__call__,
            functools.partial(helpers.shifted, by=5),
            np.sin,
            sorus.jit(cube),
        ):
            assert_allclose(sorus.jit(function)(X), function(X))
            assert_allclose(sorus.jit(lambda f, x: f(x))(function, X), function(X))

    def test_keywords_and_defaults(self):
        def function(a, b=TABLE, *rest, kind="sum", dtype=np.float32, **more):
            return (b.sum() if kind == "sum" else a), np.zeros(2, dtype), rest, more

        self.agrees(function, 1)
        self.agrees(function, 1, X, 3, kind="first", dtype=np.dtype("i2"), other=slice(1, 2).stop)

    def test_nothing_is_stale(self):
        global SCALE, TABLE
        captured = 1
        layer = Layer(np.ones(4))

        def function(x):
            return helpers.shifted(x) * SCALE + TABLE + OPTIONS["shift"] + captured + layer(x) + len(OPTIONS)

        fast = sorus.jit(function)
        for change in range(12):
            assert_allclose(fast(1.0), function(1.0))
            SCALE, captured = SCALE + (change % 3 == 0), captured + (change == 1) * 0.5
            TABLE[0] += change == 2
            TABLE = TABLE.astype(np.int32) if change == 4 else TABLE
            OPTIONS.update({5: {"shift": 9}, 6: {"more": None}}.get(change, {}))
            layer.w = layer.w + (change == 7)
            self.enterContext(
                unittest.mock.patch.object(
                    *{8: (helpers, "shifted", cube), 9: (Layer, "gain", 5)}.get(
                        change, (helpers, "OFFSET", change)
                    )
                )
            )

    def test_a_number_that_keeps_changing_stops_being_a_constant(self):
        fast = sorus.jit(lambda x: x + step)
        for step in range(10):
            self.assertEqual(fast(1), 1 + step)
        self.assertEqual(fast.compilations, 2)

    def test_a_global_may_come_to_hide_a_builtin(self):
        fast = sorus.jit(lambda x: abs(x))
        self.assertEqual(fast(-2), 2)
        with unittest.mock.patch.dict(globals(), abs=cube):
            self.assertEqual(fast(-2), -8)

    def test_rebinding_reaches_the_process(self):
        total = 0.5

        @sorus.jit
        def add(n):
            global COUNT
            nonlocal total
            COUNT += 1
            total += n

        for n in range(4):
            add(n)
        self.assertEqual((COUNT, total), (4, 6.5))

    def test_closures_that_come_to_share_a_variable(self):
        def counter():
            count = 0

            def bump():
                nonlocal count
                count += 1

            return bump, lambda: count

        fast = sorus.jit(lambda bump, read: (bump(), read())[1])
        self.assertEqual([fast(counter()[0], counter()[1]), fast(*counter())], [0, 1])

    def test_a_variable_has_a_value_only_once_it_is_given_one(self):
        def set_up(now):
            global LATER
            if now:
                LATER = 2

        def tear_down():
            global LATER
            del LATER

        def bump():
            global LATER
            LATER += 1

        compiled = sorus.jit(set_up)
        compiled(False)
        self.assertNotIn("LATER", globals())
        self.assertRaises(NameError, sorus.jit(bump))
        compiled(True)
        self.assertEqual(globals()["LATER"], 2)
        sorus.jit(tear_down)()
        self.assertNotIn("LATER", globals())

    def test_a_global_means_the_builtin_until_it_is_bound(self):
        def hide(n):
            global divmod
            divmod = divmod(n, 2)
            return divmod

        self.addCleanup(globals().pop, "divmod", None)
        compiled = sorus.jit(hide)
        self.assertEqual((compiled(7), globals()["divmod"]), ((3, 1), (3, 1)))
        self.assertRaises((TypeError, sorus.CompileError), compiled, 7)

    def test_all_of_a_module_can_be_reached(self):
        def fail():
            raise helpers.Negative("below zero")

        self.assertRaisesRegex(helpers.Negative, "below zero", sorus.jit(fail))
        for name in ("OFFSET", "gone"):
            self.agrees(lambda name: getattr(helpers, name, -1), name)

    def test_a_tuple_may_hold_any_text(self):
        self.agrees(lambda n: (("known", n), (("object",), n)), 0)

    def test_methods_change_their_instance(self):
        layer = Counting(w := np.full(3, 5.0))
        assert_equal([layer.step(1.0), layer.step(1.0, by=2)], [np.full(3, 11.0), np.full(3, 9.0)])
        self.assertEqual((layer.calls, layer.w is w, w[0], layer.unused), (3, True, 3.0, {1, 2}))

    def test_values_that_cannot_be_compiled_are_refused(self):
        @dataclasses.dataclass
        class Late:
            a: int = dataclasses.field(default=7, init=False)

        class Lazy(Layer):
            @functools.cached_property
            def size(self):
                return 1

        for value in (set(), collections.deque(), b"", 2**70, enum.Enum("Mode", "A").A, Late()):
            with self.assertRaisesRegex(sorus.CompileError, "unsupported"):
                sorus.jit(lambda v: 1 if v else 2)(value)
        with self.assertRaisesRegex(sorus.CompileError, "unsupported"):
            sorus.jit(lambda v: v.size)(Lazy(X))

    def test_names_and_identities_that_arrive_as_data(self):
        self.agrees(lambda o, n: getattr(o, n, -1), types.SimpleNamespace(aa=5), "aa")
        same, sentinel = sorus.jit(lambda a, b: a is b), object()
        pairs = (X, X + 1), (X, X), (sentinel, sentinel), (sentinel, object())
        self.assertEqual([same(*pair) for pair in pairs], [False, True, True, False])

    def test_a_class_that_trades_one_member_for_another(self):
        base = type("Base", (), {"k": 1})
        child = type("Child", (base,), {"other": 0})
        read = sorus.jit(lambda o: o.k)
        self.assertEqual(read(child()), 1)
        del child.other
        child.k = 2
        self.assertEqual(read(child()), 2)

    def test_records(self):
        self.agrees(lambda p: (dataclasses.replace(p, w=p.w * p.rate), Params(p.w + 1)), Params(X))
        self.agrees(lambda p: (p.norm(), Point(p[1]), p._replace(x=0.0)), Point(3.0, 4.0))
        self.agrees(
            lambda p, s: p.a + s.b, collections.namedtuple("Pair", "a b")(1, 2), types.SimpleNamespace(b=3)
        )

    def test_containers_are_changed_in_place(self):
        def function(items, table, long):
            items.append(items[0] * 2)
            table["new"] = table.pop("old") + 1
            long[3] += len(long)
            for i in range(long[5]):
                items[1].append(i)

        self.agrees(function, [X, [7]], {"old": 1, "kept": X}, list(range(40)))

    def test_identity(self):
        items = [X]
        self.assertIs(sorus.jit(lambda x: x)(X), X)
        self.assertIs(sorus.jit(lambda x: (x, x.append(1)))(items)[0], items)
        self.assertIs(items[0], X)

    def test_print(self):
        with contextlib.redirect_stdout(io.StringIO()) as out:
            sorus.jit(lambda x: print("x is", x))(np.arange(2))
        self.assertEqual(out.getvalue(), "x is [0 1]\n")

    def test_errors(self):
        def check(x, i):
            if x[i] > 2:
                raise OutOfRange(f"{i} is too far")
            return 1 // i

        for i, kind in ((3, OutOfRange), (9, IndexError), (0, ZeroDivisionError)):
            with self.assertRaises(kind) as caught:
                sorus.jit(check)(np.arange(4), i)
            self.assertRegex(caught.exception.__notes__[0], r"jit_test.py:\d+:\d+: error")
        with self.assertRaisesRegex(
            sorus.CompileError, r"jit_test.py:\d+:\d+: error: cannot multiply"
        ) as caught:
            sorus.jit(lambda x: x @ x)(X)
        self.assertNotIn("<call>", str(caught.exception))
        self.assertEqual(caught.exception.diagnostics[0].name, "matmul-mismatch")

    def test_what_cannot_be_compiled_is_named(self):
        stream = io.StringIO()
        for function, argument, words in (
            (lambda x: stream.write("a"), 1, "StringIO"),
            (lambda x: io.open(x), 1, "the module io"),  # noqa: UP020
            (lambda x: x + 1, 2**70, "type int"),
            (lambda x: x + 1, np.ma.masked_array([1]), "MaskedArray"),
            (lambda x: x[0], np.array(["a"]), "array of <U1"),
            (eval("lambda x: x"), 1, "cannot be found"),
        ):
            with self.subTest(words), self.assertRaisesRegex(sorus.CompileError, f"unsupported.*{words}"):
                sorus.jit(function)(argument)
        self.assertEqual(sorus.jit(lambda x: x if x is not None else stream)(1), 1)


class Sizes(unittest.TestCase):
    def test_changing_sizes_compile_twice(self):
        fast = sorus.jit(lambda a, b, items: (a @ b).sum(0) + len(a) + sum(items))
        for n, k, m in ((2, 3, 4), (5, 3, 4), (1, 1, 1), (0, 7, 2), (9, 9, 9)):
            arguments = np.ones((n, k)), np.ones((k, m)), [0.5] * (20 + n)
            assert_equal(fast(*arguments), fast.function(*arguments))
        self.assertEqual(fast.compilations, 2)

    def test_sizes_that_were_unlikely_need_no_compilation(self):
        fast = sorus.jit(lambda a, b: a[2:] + b[1:-1])
        for a, b in ((30, 30), (41, 41), (50, 50), (50, 3), (2, 2), (3, 60)):
            arguments = np.arange(a * 2.0).reshape(a, 2), np.arange(b * 2.0).reshape(b, 2)
            assert_equal(fast(*arguments), fast.function(*arguments))
        with self.assertRaises(ValueError):
            fast(np.ones((30, 2)), np.ones((31, 2)))
        self.assertEqual(fast.compilations, 2)

    def test_strict_fp_keeps_the_order_of_a_loops_sum(self):
        def total(x):
            s = 0.0
            for i in range(len(x)):
                s += x[i]
            return s

        x = np.array([1e16, *[1.0] * 200, -1e16])
        self.assertEqual(sorus.jit(total, strict_fp=True)(x), total(x))

    def test_any_size_compiles_once(self):
        fast = sorus.jit(lambda a: a.cumsum(0), any_size=True)
        for shape in ((30, 30), (40, 2), (0, 1)):
            assert_equal(fast(np.ones(shape)), np.ones(shape).cumsum(0))
        self.assertEqual(fast.compilations, 1)

    def test_a_number_that_decides_structure(self):
        fast = sorus.jit(lambda x, axis, scale: np.sum(x, axis) * scale)
        for axis, scale in ((0, 1.0), (1, 2.0), (0, 3.0), (1, 4.0)):
            assert_allclose(fast(X, axis, scale), X.sum(axis) * scale)
        self.assertEqual(fast.compilations, 2)


class Transforms(unittest.TestCase):
    def test_from_ordinary_python(self):
        def loss(x, y=2.0):
            return (x**3).sum() * y

        assert_allclose(sorus.grad(loss)(X), 6 * X**2)
        assert_allclose(sorus.grad(sorus.grad(cube))(2.0), 12)
        assert_allclose(sorus.value_and_grad(loss, (0, 1))(X[0], 3.0)[1][1], (X[0] ** 3).sum())
        assert_allclose(sorus.vmap(loss, (1, None))(X, 1.0), (X**3).sum(0), atol=1e-15)
        assert_allclose(sorus.jvp(cube, (X,), (np.ones_like(X),)), (X**3, 3 * X**2))
        assert_allclose(sorus.vjp(cube, X)[1](X)[0], 3 * X**3)
        assert_allclose(sorus.hessian(loss)(X[0]), np.diag(12 * X[0]))
        self.assertEqual(sorus.hyper_map(lambda a, b: a + b, {"a": (1, 2)}, {"a": (3, 4)}), {"a": (4, 6)})

    def test_a_gradient_that_is_made_anew_is_not_compiled_anew(self):
        for k in range(5):
            gradient = sorus.grad(lambda x, k=k: k * x * x)
            self.assertEqual(gradient(3.0), 6 * k)
        self.assertEqual(gradient.compilations, 2)

    def test_inside_compiled_code(self):
        clipped = sorus.custom_vjp(lambda x: x)
        clipped.defvjp(lambda x: (x, None), lambda _, dy: (np.clip(dy, -1, 1),))
        slope = sorus.grad(lambda p: (10 * clipped(p.w) * p.rate).sum())
        step = sorus.jit(lambda p: sorus.hyper_map(lambda a, b: a - b, p, slope(p)))(Params(X))
        assert_allclose(step.w, X - 1)

    def test_operators(self):
        data = np.stack((X, 0 * X), -1)
        for dft in (sorus.ops.dft, sorus.jit(lambda x, axes: sorus.ops.dft(x, axes))):
            assert_allclose(dft(data, (1,))[..., 1], np.fft.fft(X).imag, atol=1e-15)
        assert_equal(sorus.ops.gather(X, np.array([2, -3]), axis=1), X[:, [2, 0]])

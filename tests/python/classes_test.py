"""Live classes, types as values, exceptions, and values that compiled code cannot have."""

import abc
import array
import collections
import dataclasses
import decimal
import enum
import fractions
import functools
import math
import operator
import sys
import typing
import unittest
import unittest.mock
import weakref
from json import JSONDecodeError

import numpy as np
import sorus
from oracle import Case


def make_box(size):
    @dataclasses.dataclass
    class Box:
        x: int = 0

        def area(self):
            return size

    return Box


def raised(function, *arguments):
    """All that a handler can see of what a call raises."""
    try:
        function(*arguments)
    except sorus.CompileError:
        raise
    except BaseException as error:
        fields = {name: value for name, value in vars(error).items() if name != "__notes__"}
        return (
            [kind.__name__ for kind in type(error).__mro__],
            error.args,
            str(error),
            fields,
            repr(error.__cause__),
        )


class Classes(Case):
    def refuses(self, words, function, *arguments):
        with self.assertRaisesRegex(
            sorus.CompileError, rf"classes_test.py:[\d:]+ error: unsupported.*{words}"
        ):
            sorus.jit(function)(*arguments)

    def test_classes_of_one_name_differ(self):
        A, B = make_box(1), make_box(2)

        def compare(a, b, n):
            chosen = a if n else b
            return (
                isinstance(a, type(b)),
                type(a) is type(b),
                a == b,
                chosen.area(),
                type(chosen) is A,
                chosen,
            )

        for kinds in ((A, B), (A, A), (B, A)):
            for n in (0, 1):
                self.agrees(compare, lambda kinds=kinds, n=n: (kinds[0](), kinds[1](), n))
        self.agrees(lambda items: [item.area() for item in items], lambda: ([A(), B()] * 150,))

    def test_functions_of_one_definition_differ(self):
        f, g = (lambda: 1 for _ in range(2))
        same = sorus.jit(lambda a, b: (a is b, a == b))
        self.assertEqual([same(f, g), same(f, f), same(g, f)], [(False, False), (True, True), (False, False)])

    def test_views_that_look_alike_differ(self):
        def views(x, i):
            first = x[1:]
            return first, first, x[1:], x[i:]

        a, b, c, d = sorus.jit(views)(np.ones(3), 1)
        self.assertEqual((a is b, a is c, a is d, c is d), (True, False, False, False))

    def test_super_among_classes_of_one_name(self):
        def wrap(base):
            class Layer(base):
                def area(self):
                    return super().area() + 1

            return Layer

        self.agrees(lambda box: box.area(), lambda: (wrap(wrap(make_box(5)))(),))

    def test_private_names(self):
        class Account:
            def __init__(self):
                self.__value = 1.0

            def __scaled(self, __by=2):
                return self.__value * __by

            def put(self, value):
                self.__value = value + self.__scaled()

        self.agrees(Account.put, lambda: (Account(), 5.0), calls=2)

    def test_descriptors(self):
        class Positive:
            def __set_name__(self, owner, name):
                self.name = name

            def __get__(self, instance, owner):
                return instance.__dict__[self.name] * 2

            def __set__(self, instance, value):
                instance.__dict__[self.name] = abs(value)

        class Body:
            mass = Positive()

            def __init__(self):
                self.mass = -1
                vars(self)["size"] = 0

            @property
            def size(self):
                return 7

        def shrink(body):
            body.mass -= 5
            return body.mass, body.size

        self.agrees(shrink, lambda: (Body(),), calls=2)

    def test_a_setter_by_a_computed_name(self):
        class Cell:
            value = property(lambda self: self.held, lambda self, x: self.__setattr__("held", x * 2))

        assign = setattr
        self.agrees(lambda cell, name: assign(cell, name, 3), lambda: (Cell(), "value"))

    def test_slots(self):
        class Point:
            __slots__ = ("x", "y")

            def __getattr__(self, name):
                if name != "y":
                    raise AttributeError(name)
                return 5

        def fill(point, log):
            point.x = point.y
            point.z = 1
            log.append(1)

        self.agrees(fill, lambda: (Point(), []))

    def test_a_subclass_hook_runs_only_for_new_classes(self):
        def make():
            class Base:
                names = []

                def __init_subclass__(cls):
                    cls.names.append(cls.__name__)

            class One(Base):
                pass

            return One, Base.names

        def derive(base, names):
            class Two(base):
                pass

            return isinstance(Two(), base)

        self.agrees(derive, make)

    def test_total_ordering(self):
        @functools.total_ordering
        class Rank:
            def __eq__(self, other):
                return other == 2

            def __gt__(self, other):
                return other < 2

        self.agrees(lambda r: [(r < n, r <= n, r >= n) for n in range(4)], lambda: (Rank(),))

    def test_abstract_classes(self):
        class Shape(abc.ABC):
            @abc.abstractmethod
            def area(self): ...

        class Square(Shape):
            def area(self):
                return 4

        box = make_box(1)()
        test = self.agrees(lambda x: isinstance(x, Shape), lambda: (box,))
        self.agrees(lambda: (Square().area(), isinstance(Square(), Shape)), tuple)
        self.assertRaises((TypeError, sorus.CompileError), sorus.jit(lambda: Shape()))
        Shape.register(type(box))
        self.refuses("metaclass is ABCMeta", test.function, box)

    def test_metaclasses(self):
        class Singleton(type):
            def __call__(cls):
                return 1

        class Liberal(type):
            def __instancecheck__(cls, instance):
                return True

        Config, Anything = Singleton("Config", (), {"rate": 2}), Liberal("Anything", (), {})
        self.agrees(lambda config: config.rate, lambda: (object.__new__(Config),))
        self.refuses("metaclass is Singleton", lambda: Config())
        self.refuses("metaclass defines __instancecheck__", lambda: isinstance(1, Anything))

    def test_subclasses_of_built_in_types(self):
        for base, argument in ((list, ()), (dict, ()), (tuple, ()), (float, 1), (str, ""), (np.float64, 1)):
            self.refuses("Odd", lambda x: x + x, type("Odd", (base,), {"__add__": lambda a, b: 0})(argument))
        self.refuses("matrix", lambda x: x * x, np.eye(2).view(np.matrix))
        self.refuses("Odd", lambda x: x * x, np.eye(2).view(type("Odd", (np.ndarray,), {})))

    def test_patches_to_the_library(self):
        wave = self.agrees(lambda x: abs(np.sin(x) * math.pi), lambda: (0.0,))
        for name, value in (("numpy.sin", np.cos), ("math.pi", 3)):
            with unittest.mock.patch(name, value):
                self.refuses(f"{name} has been replaced", wave.function, 0.0)
        with unittest.mock.patch("builtins.abs", lambda x: 7):
            result = wave(0.0)
        self.assertEqual((result, wave(0.0)), (7, 0.0))

    def test_patches_to_a_module_that_the_function_imports(self):
        def plain(x):
            import math

            return math.cos(x)

        def named(x):
            from numpy.linalg import norm

            return norm([x])

        def deep(x):
            import numpy.lib.stride_tricks as tricks

            return tricks.sliding_window_view(np.full(2, x), 2).sum()

        def computed(x, name="co"):
            return getattr(math, name + "sh")(x)

        targets = "math.cos", "numpy.linalg.norm", "numpy.lib.stride_tricks.sliding_window_view", "math.cosh"
        for function, target in zip((plain, named, deep, computed), targets):
            compiled = self.agrees(function, lambda: (2.0,))
            with (
                unittest.mock.patch(target),
                self.assertRaisesRegex(sorus.CompileError, f"{target} has been"),
            ):
                compiled(2.0)
            self.assertEqual(compiled(0.0), function(0.0))
        compiled = self.agrees(plain, lambda: (0.0,))
        with unittest.mock.patch.dict("sys.modules", math=np):
            self.assertRaisesRegex(sorus.CompileError, "has been replaced", compiled, 0.0)

    def test_a_relative_import_is_not_the_library(self):
        def relative(x):
            from .math import cos

            return cos(x)

        self.refuses("a relative import", relative, 0.0)

    def test_each_run_of_a_definition_returns_its_own_named_tuple(self):
        def pairs(n):
            made = [collections.namedtuple("Pair", "a b") for _ in range(n)]
            one, other = (collections.namedtuple("Pair", "a b") for _ in (0, 1))
            return one(1, 2), other(1, 2), one(3, 4), one, made[0](1, 2), made[-1](1, 2), made[0]

        def sameness(values):
            classes = [value if isinstance(value, type) else type(value) for value in values]
            return [classes.index(each) for each in classes]

        compiled = sorus.jit(pairs)
        for n in (1, 3):
            self.assertEqual(sameness(compiled(n)), sameness(pairs(n)))

    def test_a_result_of_bf16_is_refused_at_a_line(self):
        for function in (lambda x: x.astype("bfloat16"), lambda x: [np.bfloat16(x[0])]):
            with self.assertRaisesRegex(sorus.CompileError, r"classes_test.py:\d+: .*unsupported.*bf16"):
                sorus.jit(function)(np.ones(2))

    def test_types_come_back_as_themselves(self):
        Box = make_box(1)

        def kinds(x):
            return (
                int,
                float,
                type(x),
                type(None),
                type([]),
                type(Box()),
                object,
                KeyError,
                type(Box),
                np.integer,
                np.float32,
                x.dtype,
                type(x[0]),
            )

        for got, expected in zip(sorus.jit(kinds)(np.ones(1)), kinds(np.ones(1)), strict=True):
            self.assertIs(got, expected)

    def test_named_tuples_of_the_call_keep_their_fields(self):
        def make(n):
            class Span(typing.NamedTuple):
                start: int
                stop: int = 9

            Pair = collections.namedtuple("Pair", "low high")
            return Pair(1, Span(n)), [Pair(i, n) for i in range(n)], Span

        pair, pairs, Span = sorus.jit(make)(2)
        self.assertEqual(repr((pair, pairs, Span(0))), repr((*make(2)[:2], make(2)[2](0))))
        self.assertEqual((type(pair), type(pair.high)), (type(pairs[1]), Span))
        for f in (lambda a: np.linalg.eigh(a), lambda a: np.linalg.slogdet(a), lambda a: np.unique_counts(a)):
            self.assertIs(type(sorus.jit(f)(np.eye(2))), type(f(np.eye(2))))

    def test_a_bare_assertion_has_no_arguments(self):
        def check(n):
            assert n
            assert not n - 1

        for n in (0, 2):
            with self.assertRaises(AssertionError) as caught:
                sorus.jit(check)(n)
            self.assertEqual(caught.exception.args, ())

    def test_exceptions_are_objects(self):
        class Diverged(ValueError):
            def __init__(self, step, *, rate=0.5):
                super().__init__(f"at step {step}")
                self.step, self.rate = step, rate

        class Quiet(KeyError):
            def __str__(self):
                return "hush"

        def make_error(n):
            return Diverged(n, rate=n / 2) if n > 2 else Quiet("key")

        def fail(case, n):
            class Local(Diverged):
                pass

            assert case != 0, (n, 1)
            if case == 1:
                raise make_error(n) from IndexError(n)
            if case == 2:
                raise make_error(n - 5)
            if case == 3:
                raise Local(n)
            if case == 4:
                raise JSONDecodeError("bad", "text", 1)
            raise (SystemExit(n) if case == 5 else StopIteration if case == 6 else KeyError(f"{n}"))

        for case in range(8):
            self.assertEqual(raised(sorus.jit(fail), case, 5), raised(fail, case, 5))

    def test_a_local_class_comes_back_with_its_module_and_name(self):
        def make(n):
            class Point(typing.NamedTuple):
                x: int

            class Stop(Exception):
                pass

            if n:
                raise Stop
            return Point(n), collections.namedtuple("Pair", "a b")(n, n)

        def names(function):
            with self.assertRaises(Exception) as caught:
                function(1)
            return [(type(x).__module__, type(x).__qualname__) for x in (*function(0), caught.exception)]

        self.assertEqual(names(sorus.jit(make)), names(make))

    def test_a_casting_error_has_numpys_class(self):
        def cast(case, ints, reals):
            if case == 0:
                ints += 0.5
            if case == 1:
                np.add(reals, 1, dtype=int)
            if case == 2:
                np.sqrt(reals, out=ints, where=ints > 0)
            if case == 3:
                np.matmul(reals, reals, dtype=int)
            if case == 4:
                np.copyto(ints, reals)
            if case == 5:
                np.concatenate((reals,), out=ints)
            if case == 6:
                np.einsum("i,i->i", reals, reals, out=ints)
            if case == 7:
                np.sqrt(reals, dtype=int)

        for case in range(8):
            self.agrees(cast, lambda case=case: (np.array(case), np.arange(3), np.ones(3)))

    def test_a_wrong_operand_or_output_has_numpys_class(self):
        def call(case, ints, reals):
            if case == 0:
                np.gcd(reals, ints)
            if case == 1:
                np.lcm(ints > 0, True)
            if case == 2:
                np.add(ints, reals, casting="equiv")
            if case == 3:
                np.linalg.multi_dot([np.eye(2)] * 3, out=np.eye(2, dtype="f4"))
            if case == 4:
                np.linalg.multi_dot([reals, np.eye(3), np.eye(3)], out=reals)
            return np.linalg.multi_dot([reals, np.eye(3), np.eye(3)], out=np.zeros((1, 3)))

        for case in range(6):
            self.agrees(call, lambda case=case: (np.array(case), np.arange(3), np.ones(3)))

    def test_annotations_are_evaluated_where_this_python_does(self):
        def define(case, log):
            def note(n):
                log.append(n)
                return int

            def inner(x: note(1), *rest: list[note(2)] | None, z: set[np.ndarray] = 0) -> note(3):
                y: note(4) = x
                return y

            class Local:
                size: typing.ClassVar[note(5)] = note(6)

            if case == 1:

                def wrong(x: list[Missing]):  # noqa: F821
                    pass

            log[note(7) is int]: int  # noqa: B032
            return inner(1)

        for case in (0, 1):
            self.agrees(define, lambda case=case: (np.array(case), []))

    @unittest.skipIf(sys.version_info >= (3, 14), "annotations are lazy")
    def test_an_annotation_with_a_misspelt_attribute_is_refused(self):
        def define():
            def inner(x: list[np.linalg.flaot]):
                pass

        self.assertRaises(AttributeError, define)
        self.assertRaisesRegex(sorus.CompileError, "flaot", sorus.jit(define))

    def test_exceptions_of_one_name_differ(self):
        kinds = [type("Bad", (base,), {}) for base in (ValueError, KeyError)]

        def fail(x):
            if x > 1:
                raise kinds[0]("large")
            if x < -5:
                raise ArithmeticError("small", x)
            if x < 0:
                raise kinds[1]
            return x

        self.assertRaises(kinds[0], sorus.vmap(fail), np.array([0.5, 2]))
        self.assertEqual(raised(sorus.vmap(fail), np.array([0.5, -7]))[1], ("small", -7))
        self.assertRaises(kinds[1], sorus.grad(fail), -1.0)

    def test_an_unsupported_constructor_is_refused_when_it_is_reached(self):
        class Bad(Exception):
            def __init__(self, n):
                super().__init__("-".center(n))

        def fail(n):
            if n:
                raise Bad(n)

        sorus.jit(fail)(0)
        self.refuses("center", fail, 1)

    def test_odd_values_are_moved_about_and_otherwise_refused(self):
        def throw(*_):
            raise KeyError("internal")

        def instance(**members):
            return type("Odd", (), members)()

        class Touchy(type):
            __getattr__ = __eq__ = throw

        deep, target = (), instance()
        for _ in range(5000):
            deep = (deep,)
        values = (
            instance(__getattribute__=throw),
            instance(__class__=property(throw)),
            instance(__dict__=property(throw)),
            instance(__dlpack__=throw),
            Touchy("Odd", (), {})(),
            Touchy("Odd", (), {}),
            weakref.proxy(target),
            unittest.mock.MagicMock(spec=np.ndarray),
            {1.5: 1},
            collections.defaultdict(int),
            fractions.Fraction(1, 2),
            decimal.Decimal(1),
            array.array("d"),
            enum.IntEnum("Mode", "A").A,
            np.longdouble(1),
            np.datetime64("2020"),
            np.zeros(1, "f8,f8"),
            np.dtype("U1"),
            iter([1]),
            operator.itemgetter(0),
            [].append,
            ValueError(),
            typing.Optional,
        )
        for value in values:
            self.assertIs(sorus.jit(lambda x: x)(value), value)
            self.refuses("", lambda x: x.size + 1, value)
            self.refuses("", value, 1)
        with self.assertRaises(sorus.CompileError):
            sorus.jit(lambda x: x + 1)(deep)

    def test_odd_results(self):
        self.agrees(lambda text, n: ({text: 1}, f"{[n]} {text}", callable(np)), lambda: ("\ud800", 1))
        self.refuses("returning finfo", lambda: np.finfo(np.float32))
        self.refuses("returning errstate", lambda: np.errstate(all="ignore"))

    def test_getattr_is_called_only_as_the_program_calls_it(self):
        class Settings:
            __slots__ = ("values",)

            def __getattr__(self, name):
                return self.values[name]

            def __call__(self, x):
                return self.rate * x

        settings = Settings()
        settings.values = {"rate": 4}
        self.assertEqual(sorus.jit(settings)(2), 8)
        self.assertRaises(KeyError, sorus.jit(lambda s: s.missing), settings)

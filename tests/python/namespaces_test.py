"""State that a call reaches by two routes is one piece of state, or else the call is refused."""

import importlib.util
import threading
import types

import numpy as np
import oracle
import sorus


def load():
    """A new copy of settings.py."""
    spec = importlib.util.find_spec("settings")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def state(module):
    return {name: value for name, value in vars(module).items() if type(value) in (int, float)}


class Box:
    def __init__(self, x=0):
        self.x = x


class Modules(oracle.Case):
    def agrees(self, function, *arguments):
        """The function takes a module first."""
        outcomes = []
        for each in (function, sorus.jit(function)):
            module, results = load(), []
            for _ in range(3):
                try:
                    results.append(each(module, *arguments))
                except (NameError, AttributeError, ValueError) as error:
                    results.append(type(error))
                results.append(state(module))
            outcomes.append(results)
        self.assertEqual(outcomes[1], outcomes[0])

    def test_a_function_sees_a_store_to_an_attribute(self):
        def plain(m, x):
            m.rate /= 2
            return m.scaled(x), m.halves(int(x))

        def computed(m, x):
            setattr(m, "ra" + "te", x)
            return m.scaled(x), m.Derived().max, m.Derived().next

        def through_dict(m, x):
            vars(m)["rate"] += x
            return m.scaled(x), m.__version__

        def through_object(m, x):
            Box(m).x.rate += 1
            return m.scaled(x)

        for function in (plain, computed, through_dict, through_object):
            self.agrees(function, 8.0)

    def test_an_attribute_sees_a_store_to_a_global(self):
        def read(m):
            m.tick()
            return m.steps

        def both(m, n):
            for i in range(n):
                m.tick()
                if i % 2:
                    m.steps *= 2
            m.tick()

        def fail(m):
            m.tick()
            m.steps += 10
            m.tick()
            raise ValueError

        self.agrees(read)
        self.agrees(both, 5)
        self.agrees(fail)

    def test_variables_come_and_go(self):
        def by_attribute(m, now):
            if now:
                m.added = 2
            return m.read_added()

        def by_global(m):
            m.start()
            return m.added

        def gone(m):
            m.forget()
            return hasattr(m, "steps")

        def hide(m):
            before = m.size(-3)
            m.abs = m.scaled
            return before, m.size(-3)

        self.agrees(by_attribute, True)
        self.agrees(by_attribute, False)
        for function in (by_global, gone, hide):
            self.agrees(function)

    def test_a_variable_that_is_added_between_calls(self):
        @sorus.jit
        def read(m, now):
            if now:
                m.added = 2
            return m.added

        self.assertRaises(AttributeError, read, module := load(), False)
        module.start()
        self.assertEqual(read(module, False), 7)

    def test_the_module_may_come_to_be_that_of_the_function(self):
        own, other = load(), load()
        tick = own.tick
        fast = sorus.jit(lambda m: (tick(), m.steps)[1])
        self.assertEqual([fast(other), fast(own), fast(other), fast(own)], [0, 2, 0, 4])

    def test_the_run_chooses_the_module(self):
        @sorus.jit
        def bump(first):
            (a if first else b).steps += 10
            a.tick()
            return a.steps, b.steps

        a, b = load(), load()
        self.assertEqual([bump(True), bump(False), (a.steps, b.steps)], [(11, 0), (12, 10), (12, 10)])

    def test_a_module_that_holds_itself(self):
        module = load()
        module.me = module
        self.assertEqual(sorus.jit(lambda: (module.me.me.tick(), module.me.steps)[1])(), 1)

    def test_a_name_that_was_imported_is_another_variable(self):
        def change():
            module.rate = 3.0
            return rate, scaled(1.0)

        module = load()
        rate, scaled = module.rate, module.scaled
        self.assertEqual(sorus.jit(change)(), (1.0, 3.0))

    def test_a_derivative_passes_through_a_variable(self):
        def slope(x):
            module.rate = 3.0
            return sorus.grad(lambda t: module.scaled(t) ** 2)(x)

        module = load()
        self.assertEqual(sorus.jit(slope)(2.0), 36.0)

    def test_threads_that_take_different_routes_lose_no_store(self):
        def by_attribute(x):
            module.steps += 1
            return np.sin(x).sum()

        def by_global(x):
            tick()
            return np.sin(x).sum()

        def repeat(function):
            start.wait()
            for _ in range(200):
                function(x)

        module, x, start = load(), np.ones(50_000), threading.Barrier(2)
        tick, functions = module.tick, [sorus.jit(by_attribute), sorus.jit(by_global)]
        for function in functions * 2:
            function(x)
        threads = [threading.Thread(target=repeat, args=[function]) for function in functions]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual(module.steps, 404)


class Dicts(oracle.Case):
    """Each function is first compiled for objects that share nothing."""

    def test_an_instance_beside_its_dict(self):
        def store(table, box):
            table["x"] = 5
            return box.x

        fast, box = sorus.jit(store), Box()
        self.assertEqual(fast({"x": 0}, box), 0)
        self.assertRaisesRegex(sorus.CompileError, "__dict__ is shared", fast, vars(box), box)

    def test_instances_with_one_dict(self):
        @sorus.jit
        def store(a, b):
            a.x = 5
            return b.x

        a, b = Box(), Box()
        self.assertEqual(store(a, b), 0)
        b.__dict__ = a.__dict__
        self.assertRaisesRegex(sorus.CompileError, "__dict__ is shared", store, a, b)

    def test_among_many_instances(self):
        @sorus.jit
        def total(boxes, table):
            table["x"] += 1
            for box in boxes:
                box.x += 1
            return sum(box.x for box in boxes)

        boxes = [Box() for _ in range(210)]
        self.assertEqual(total(boxes, {"x": 0}), 210)
        self.assertRaises(sorus.CompileError, total, boxes, vars(boxes[3]))
        boxes[1].__dict__ = boxes[0].__dict__
        self.assertRaises(sorus.CompileError, total, boxes, {"x": 0})

    def test_an_instance_whose_dict_is_a_modules(self):
        @sorus.jit
        def store(box):
            box.rate = 5.0
            return scaled(1.0)

        module, box = load(), Box()
        scaled, box.__dict__ = module.scaled, dict(vars(module))
        self.assertEqual(store(box), 1.0)
        box.__dict__ = vars(module)
        self.assertRaisesRegex(sorus.CompileError, "is shared", store, box)

    def test_a_function_beside_its_defaults(self):
        def read(*, k=1):
            return k

        def twin(*, k):
            return -k

        @sorus.jit
        def store(table):
            table["k"] = 5
            return read(), twin()

        twin.__kwdefaults__ = read.__kwdefaults__
        self.assertEqual(store({"k": 1}), (1, -1))
        self.assertRaisesRegex(sorus.CompileError, "__kwdefaults__ is shared", store, read.__kwdefaults__)

    def test_a_function_beside_its_cell(self):
        n = 1
        read = lambda: n  # noqa: E731
        holder = types.SimpleNamespace(cell=read.__closure__[0])
        self.assertIs(sorus.jit(lambda h: (read(), h.cell)[1])(holder), holder.cell)
        with self.assertRaisesRegex(sorus.CompileError, "type cell"):
            sorus.jit(lambda h: (read(), h.cell.cell_contents))(holder)

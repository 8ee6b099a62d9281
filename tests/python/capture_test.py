"""Objects that change between calls cause few compilations, and none if the code does not read them."""

import gc
import itertools
import types
import weakref

import numpy as np
import oracle
import sorus

Space = types.SimpleNamespace


class Tree:
    def __init__(self, key):
        self.key, self.left, self.right = key, None, None


class Particle:
    def __init__(self, x):
        self.x, self.speed = x, np.ones(2)


class Capture(oracle.Case):
    def settles(self, function, make, most, calls=25):
        self.assertLessEqual(self.agrees(function, make, calls).compilations, most)

    def test_a_list_that_is_only_appended_to(self):
        def step(state):
            state.u = state.u * 0.5
            state.frames.append({"u": state.u})

        self.settles(step, lambda: (Space(u=np.ones(3), frames=[]),), 2)

    def test_what_the_code_never_reads(self):
        state = Space(rate=2.0, log=[], sum={}, exp="")
        fast = sorus.jit(lambda x: np.log(np.exp(x)).sum() * state.rate)
        for i in range(20):
            self.assertAlmostEqual(fast(np.ones(2)), 4)
            state.log.append(object())
            state.sum[i], state.exp = i, str(i)
            setattr(state, f"extra{i}", i)
        self.assertEqual(fast.compilations, 2)

    def test_a_long_list_that_is_not_read_is_not_looked_at(self):
        fast, items = sorus.jit(lambda log: log.append(1)), list(range(100))
        for junk in (set(), "text", 0.5):
            items.append(junk)
            fast(items)
        self.assertEqual((fast.compilations, items[100:]), (1, [set(), 1, "text", 1, 0.5, 1]))

    def test_a_growing_list_of_numbers(self):
        self.settles(lambda items: items.append(sum(items) % 7 + 1), lambda: ([],), 3)

    def test_a_growing_list_of_arrays(self):
        def step(frames):
            frames[0] += 1
            frames.append(frames[-1] + frames[len(frames) // 2])
            return frames[1]

        self.settles(step, lambda: ([np.ones(2)],), 3)

    def test_a_growing_list_of_instances(self):
        def step(particles):
            for each in particles:
                each.x += 1.0
                each.speed *= 2
            particles.append(Particle(0.5))

        self.settles(step, lambda: ([],), 3)

    def test_a_growing_list_of_tuples_and_dicts(self):
        def step(log):
            log.append((len(log), {"total": sum(n + entry["total"] % 3 for n, entry in log)}))

        self.settles(step, lambda: ([],), 3)

    def test_a_growing_list_of_objects_with_names_and_sets(self):
        def heaviest(bodies):
            bodies.sort(key=lambda body: -body.mass)
            bodies[-1].tags = bodies[0].tags
            return bodies[0].name

        compiled, ours, theirs = sorus.jit(heaviest), [], []
        for n in range(30):
            for bodies in (ours, theirs):
                bodies.append(Space(name=f"body {n}", mass=n * 7 % 11 if n % 3 else 0.5, tags={n}))
            self.assertEqual((compiled(ours), repr(ours)), (heaviest(theirs), repr(theirs)))
        self.assertLessEqual(compiled.compilations, 4)

    def test_strings_in_a_growing_list_are_captured_once_they_are_read(self):
        def count(items):
            return sum(item.kind == "a" for item in items)

        compiled, items = sorus.jit(count), []
        for n in range(20):
            items.append(Space(kind="ab"[n % 2]))
            self.assertEqual(compiled(items), count(items))
        self.assertLessEqual(compiled.compilations, 4)

    def test_a_chain_whose_slots_are_not_all_set(self):
        class Link:
            __slots__ = ("after", "before")

        def join(link):
            while link.after is not None:
                link.after.before, link = link, link.after

        def chain():
            links = [Link() for _ in range(50)]
            for link, after in zip(links, [*links[1:], None]):
                link.after = after
            return (links[0],)

        self.settles(join, chain, 2, calls=3)

    def test_a_new_node_has_its_attributes_in_order(self):
        def grow(node):
            while node.left:
                node = node.left
            node.left = Tree(node.key)
            return node.left

        nodes = [Tree(n) for n in range(40)]
        for node, left in itertools.pairwise(nodes):
            node.left = left
        self.assertEqual(list(vars(sorus.jit(grow)(nodes[0]))), list(vars(Tree(0))))

    def test_the_gradient_along_a_long_chain(self):
        def energy(node):
            return node.key**2 + (energy(node.left) if node.left else 0.0)

        nodes = [Tree(float(n)) for n in range(40)]
        for node, left in itertools.pairwise(nodes):
            node.left = left
        self.assertEqual(sorus.grad(energy)(nodes[0]).left.left.key, 4.0)

    def test_a_growing_tree(self):
        def insert(node, state):
            state[0] = key = (int(state[0]) * 37 + 11) % 101
            while True:
                below = node.left if key < node.key else node.right
                if below is None:
                    break
                node = below
            if key < node.key:
                node.left = Tree(key)
            else:
                node.right = Tree(key)

        self.settles(insert, lambda: (Tree(50), np.ones(1, int)), 6, calls=40)

    def test_a_program_that_needs_the_length_still_gets_it(self):
        for n in range(1, 6):
            self.agrees(lambda shape: np.zeros(tuple(shape)), lambda n=n: ([2] * n,))
            self.agrees(lambda items: (*items, 0), lambda n=n: ([np.ones(1) for _ in range(n)],))

    def test_arrays_in_a_growing_list_may_overlap(self):
        def bump(rows):
            for row in rows:
                row += 1

        for n in range(1, 7):
            self.agrees(bump, lambda n=n: ([x[i : i + 1 + n // 5] for x in [np.zeros(8)] for i in range(n)],))

    def test_an_object_both_in_a_growing_list_and_beside_it(self):
        def step(particles, first):
            first.x += particles[-1].x
            particles.append(Particle(particles[0].x))

        self.settles(step, lambda: ([first := Particle(1.0)], first), 4, calls=12)

    def test_compiling_does_not_keep_the_arguments_alive(self):
        gc.disable()
        self.addCleanup(gc.enable)
        fast = sorus.jit(lambda particles: sum(each.speed for each in particles))
        for count in (2, 300):
            particles = [Particle(1.0) for _ in range(count)]
            probes = weakref.ref(particles[0]), weakref.ref(particles[0].speed)
            fast(particles)
            del particles
            self.assertEqual([probe() for probe in probes], [None, None])

    def test_a_value_that_becomes_one_that_compiles(self):
        state, fast = Space(value={1}), sorus.jit(lambda state: state.value + 1)
        self.assertRaises(sorus.CompileError, fast, state)
        state.value = 2
        self.assertEqual(fast(state), 3)

"""Writes random time loops over stencils, with their arguments, for random_loops.py.

A step has a few sweeps, in slices or in loops over elements, and may set boundaries, exchange arrays or
replace them. Most can be tiled. Some read a far row or sum as they go, and cannot.
"""

import random

import numpy as np
from loop_programs import Program, indented


class Writer:
    def __init__(self, rng):
        self.rng = rng
        self.rank = rng.choice((1, 2, 2, 2, 3))
        rows = rng.choice((5, 9, 23, 40, 41, 64, 97)) * (3 if self.rank == 1 else 1)
        self.shape = (rows, *(rng.choice((5, 6, 11)) for _ in range(self.rank - 1)))
        self.names = ["u", "v", "w"][: rng.choice((1, 2, 2, 3))]
        self.has_loops = self.rank < 3 and rng.random() < 0.4

    def term(self, spell, reach, without=None):
        """Reads some array near an element. `spell` writes the index, given its offsets."""
        name = self.rng.choice([name for name in [*self.names, "s"] if name != without])
        return f"{name}[{spell([self.rng.randint(-each, each) for each in reach])}]"

    def sweep(self):
        rng, target = self.rng, self.rng.choice(self.names)
        reach = [rng.choice((0, 1, 1, 2)) for _ in self.shape]
        in_loops = self.has_loops and rng.random() < 0.7
        counters = "ijk"[: self.rank]

        def spell(offsets):
            if in_loops:
                return ", ".join(f"{i} + {by}" for i, by in zip(counters, offsets))
            return ", ".join(f"{edge + by}:{by - edge or ''}" for edge, by in zip(reach, offsets))

        without = target if rng.random() < (0.9 if in_loops else 0.5) else None
        terms = [self.term(spell, reach, without) for _ in range(rng.randint(1, 4))]
        value = f"({' + '.join(terms)} + {rng.choice(('t', '1', 'p[t]'))}) % 11"
        line = f"{target}[{spell([0] * self.rank)}] {rng.choice(('=', '=', '-='))} {value}"
        if not in_loops:
            return [line]
        lines = [line] if rng.random() < 0.8 else [f"if {terms[0]} > 4:", *indented([line])]
        for axis in reversed(range(self.rank)):
            bounds = f"{reach[axis]}, s.shape[{axis}] - {reach[axis]}"
            lines = [f"for {counters[axis]} in range({bounds}):", *indented(lines)]
        return lines

    def statement(self):
        rng = self.rng
        a, b = rng.choice(self.names), rng.choice(self.names)
        boundaries = [f"{a}[0] = {b}[1]", f"{a}[-1] = {b}[-3] + 1", f"{a}[0] = p[t]", f"{a}[7 % len(s)] += 2"]
        boundaries += [f"{a}[:, 0] = {b}[:, -2]", f"{a}[1:, -1] = {b}[:-1, 1]"] if self.rank > 1 else []
        whole = [f"{a} = ({b} + {a} * 2) % 7", f"{a} = {b}.copy()", f"{a}[...] = {b} + 1", f"{a} += s"]
        far = [f"{a}[0] = {b}[-2]", f"{a}[1] = {b}.max()", f"{a}[t % 4] = 3", f"{a}[...] = {b}[::-1] + 1"]
        pool = rng.choices((None, boundaries, whole, far), (10, 6, 3, 1))[0]
        if rng.random() < 0.15:
            return [
                rng.choice(
                    (
                        f"trace[t] = {a}[2]",
                        f"trace[t, ...] = {a}[-1] + {b}[-2]",
                        f"{a}[-3:] *= -1",
                        "trace[t] = t",
                        f"trace[t] = {a}[n * 40] if n * 40 < len(s) else s[0]",
                    )
                )
            ]
        return [rng.choice(pool)] if pool else self.sweep()

    def program(self):
        rng, names = self.rng, self.names
        step = [*self.sweep(), *(line for _ in range(rng.randint(0, 4)) for line in self.statement())]
        if len(names) > 1 and rng.random() < 0.5:
            step.append(f"{', '.join(names)} = {', '.join(rng.sample(names, len(names)))}")
        share = rng.choice((0, 1, 1, 0.5))
        start = [f"{name} = {name}.copy()" for name in names if rng.random() < share]
        header = rng.choice(("for t in range(n):", "for t in range(n):", "for t in range(n - 1, 0, -2):"))
        body = "\n".join(indented([*start, header, *indented(step), f"return {', '.join(names)},"]))
        data = np.random.default_rng(rng.getrandbits(32))
        dtype = rng.choice(("f8", "f8", "f4", "i8", "i4"))
        buffers = {name: data.integers(0, 11, self.shape).astype(dtype) for name in [*names, "s"]}
        buffers["p"] = data.integers(0, 11, 30).astype(dtype)
        buffers["trace"] = np.zeros((30, *self.shape[1:]), dtype)
        listed = ", ".join(buffers)
        source = f"""\
import numpy as np
def loops({listed}, n):
{body}
def arguments({listed}):
    return {listed}, {rng.choice((0, 1, 2, 5, 9, 14, 27))}
def main({listed}):
    return loops(*arguments({listed}))
"""
        return Program(source, buffers)


def programs(seed):
    """An endless series, which depends only on the seed."""
    rng = random.Random(seed)
    while True:
        yield Writer(rng).program()

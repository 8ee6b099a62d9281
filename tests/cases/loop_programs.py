"""Writes random loop nests over elements, with their arguments, for random_loops.py.

Most nests are such as a compiler may run on vectors or threads: they read one set of arrays, and write each
element of another set from one trip. A share of them break that rule in a place or two, by a dependence, an
overlap of arguments or an error. The writer knows the arguments, and so which indices stay in range.

Floats are whole, so that the order of a sum cannot be seen. Only `r` has others, and it is never summed.
"""

import random
import re
import textwrap
from dataclasses import dataclass, field, replace

import numpy as np
from loop_grammar import CHOICES, HELPERS, MATRICES, OVERLAPS, STATEMENTS, VECTORS

MOST_TRIPS = 1500  # Of all the loops of a nest together.
MARGIN = 4  # The elements on each side of an argument, which no program may change.


@dataclass
class Program:
    """`loops(*arguments(*buffers))` runs it, and so does `main(*buffers)`."""

    source: str
    buffers: dict

    def copies(self, noise=None):
        """With a generator for noise, the floats are no longer whole."""
        noisy = lambda x: x * noise.uniform(0.9, 1.1, x.shape).astype(x.real.dtype)
        return [noisy(x) if noise and x.dtype.kind in "fc" else x.copy() for x in self.buffers.values()]


@dataclass
class Scope:
    counters: dict = field(default_factory=dict)  # Each one's values, on all the trips that come here.
    values: dict = field(default_factory=lambda: {"f": (), "i": ()})  # The scalars, by kind.
    indices: tuple = ()  # Those that a test has found to be in range.
    nesting: int = 0

    @property
    def trips(self):
        return max(map(len, self.counters.values()), default=1)

    def add(self, kind, name):
        self.values = self.values | {kind: (*self.values[kind], name)}


def indented(lines):
    return [f"    {line}" for line in lines]


class Writer:
    def __init__(self, rng):
        self.rng, self.data = rng, np.random.default_rng(rng.getrandbits(32))
        self.size = rng.randint(200, 1400) if rng.random() < 0.06 else rng.randint(8, 70)
        self.n, self.m = self.size - rng.choice((0, 0, 0, 1, 2, 3)), rng.randint(2, 7)
        self.is_long, self.is_faulty = self.size > 70, rng.random() < 0.25
        self.buffers, self.views, self.known = {}, [], {"n": self.n, "m": self.m}
        self.scope, self.bound, self.names, self.kept = Scope(), {}, 0, []
        self.make_arrays()

    def chance(self, share):
        return self.rng.random() < share

    # Arguments

    def make_arrays(self):
        rng, size = self.rng, self.size
        floats = rng.choice((["f8"], ["f8"], ["f8"], ["f4"], ["f4", "f8"]))
        ints = rng.choice(
            (["i8"], ["i8"], ["i4"], ["u1"], ["i8", "i4"], ["i1", "i2", "u1", "u2", "u4", "i8"])
        )
        specials = rng.choice(((), (), (), (), (), (np.nan,), (np.inf, -0.0), (np.nan, -np.inf, -0.0)))
        for names, dtypes in (
            ("uvwxyz", floats),
            ("abcd", ints),
            ("h", floats + ints),
            ("r", [*floats, "f2"]),
        ):
            for name in names:
                shape = [size + rng.choice((0, 0, 1, 3)) for _ in range(1 + (name in "xyzcd"))]
                shape = [rng.randint(5, 9)] if name == "h" else shape
                if self.is_long and len(shape) == 2:
                    shape[1] = 8
                self.make_array(name, rng.choice(dtypes), shape, specials)
        self.make_array("e", "?", [size])
        self.make_array("q", rng.choice(("c8", "c16")), [size])
        self.make_array("p", rng.choice(("i8", "i8", "i4", "u2")), [size])
        picks = self.data.integers(0, rng.choice((3, size, size)), size)
        self.known["p"][:] = rng.choice((picks, np.sort(picks), self.data.permutation(size), np.arange(size)))
        if self.known["p"].dtype.kind == "i" and self.chance(0.2):
            self.known["p"][::3] -= size
        for _ in range(rng.choice((0, 0, 0, 0, 0, 0, 3, 6))):
            line = rng.choice(OVERLAPS.split(";")).strip()
            self.views.append(line.replace("$o", str(rng.choice((0, 1, 3, 5, 6, 8)))))

    def make_array(self, name, dtype, shape, specials=()):
        dtype, step = np.dtype(dtype), self.rng.choice((1,) * 12 + (2, -1))
        count = int(np.prod(shape)) * abs(step) + 2 * MARGIN
        low, high = {"b": (0, 2), "f": (-4, 10), "i": (-2, 10)}.get(dtype.kind, (0, 10))
        buffer = self.buffers[f"{name}0"] = self.data.integers(low, high, count).astype(dtype)
        if dtype.kind == "f" and specials and self.chance(0.5):
            buffer[self.data.integers(0, count, 1 + count // 30)] = self.data.choice(
                specials, 1 + count // 30
            )
        view = f"{name}0[{MARGIN}:-{MARGIN}]" + (f"[::{step}]" if step != 1 else "")
        if len(shape) == 2:
            view += f".reshape{(*shape[::-1],)}.T" if self.chance(0.1) else f".reshape{(*shape,)}"
        self.views.append(f"{name} = {view}")
        self.known[name] = eval(view, dict(self.buffers))

    # Templates

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def expand(self, template):
        def part(found):
            name = found[1]
            if name in self.bound:
                return self.bound[name]
            return self.expand(self.rng.choice(CHOICES[name])) if name in CHOICES else getattr(self, name)()

        return re.sub(r"\$([A-Za-z_]+)", part, template)

    def lines(self, template, **bound):
        """Within one template, $t is one new variable, $v and $M two written arrays, and $S one slice."""
        outer = self.bound
        self.bound = {"t": self.fresh("t"), "v": self.fwritten(), "M": self.fmatrix()} | bound
        if "$S" in template:
            self.bound["S"] = self.expand("$slice")
        lines = [self.expand(line.strip()) for line in template.split("|")]
        self.bound = outer
        return [re.sub("^>+", lambda marks: "    " * len(marks[0]), line) for line in lines]

    def pick(self, name, **bound):
        return self.lines(self.rng.choice(CHOICES[name]), **bound)

    # Indices and operands

    def evaluate(self, text):
        """On all trips at once. None if it cannot be."""
        try:
            return eval(text, {"min": np.minimum, "max": np.maximum} | self.known | self.scope.counters)
        except (IndexError, OverflowError, NameError):
            return None

    def within(self, template, size, **bound):
        for _ in range(8):
            [text] = self.lines(template, **bound)
            values = self.evaluate(text)
            if values is not None and np.all((-size <= values) & (values < size)):
                return text
        return "0"

    def counters(self):
        return list(self.scope.counters) or ["m"]

    def I(self):  # noqa: E743
        return self.counters()[-1]

    def J(self):
        return self.rng.choice(self.counters())

    def O(self):  # noqa: E743
        return self.counters()[-2:][0]

    def index(self, size=None):
        if self.scope.indices and not size and self.chance(0.6):
            return self.rng.choice(self.scope.indices)
        return self.within(self.rng.choice(("$I", "$J", "$near", "$near")), size or self.size)

    def mine(self):
        return self.within("$own", self.size, K=self.counters()[0])

    def element(self, name):
        columns = [self.index(8 if self.is_long else None)] if self.known[name].ndim == 2 else []
        return f"{name}[{', '.join([self.index(), *columns])}]"

    def out(self, kind):
        """An element that belongs to this trip, unless the nest takes risks. An array keeps its formula."""
        counters = self.counters()
        names = MATRICES if self.chance(0.75 if len(counters) > 1 else 0.15) else VECTORS
        name = self.rng.choice([each for each in names[kind] if each in self.written])
        if self.chance(self.risk):
            return self.element(name)
        if name not in self.places or not self.places[name][1] <= set(counters):
            used = [counters[0] if self.chance(0.8) else self.J()]
            if names is MATRICES:
                used.append(self.rng.choice(counters[1:] or ["m"]))
                used = used[::-1] if self.chance(0.2) else used
            sizes = (self.size, 8 if self.is_long else self.size)
            indices = [self.within("$own", size, K=each) for each, size in zip(used, sizes)]
            self.places[name] = f"{name}[{', '.join(indices)}]", set(used) - {"m"}
        return self.places[name][0]

    def among(self, names, is_written):
        return self.rng.choice([name for name in names if (name in self.written) == is_written])

    def input(self, names):
        return self.among(names, self.chance(self.risk))

    def read(self, kind):
        if self.chance(0.1):
            return self.out(kind)
        is_matrix = self.chance(0.5 if len(self.counters()) > 1 else 0.15)
        return self.element(self.input((MATRICES if is_matrix else VECTORS)[kind]))

    def leaf(self, kind):
        values = self.scope.values[kind]
        return self.rng.choice(values) if values and self.chance(0.4) else self.read(kind)

    fout, iout = lambda self: self.out("f"), lambda self: self.out("i")
    fleaf, ileaf, iread = (
        lambda self: self.leaf("f"),
        lambda self: self.leaf("i"),
        lambda self: self.read("i"),
    )
    fvector, ivector = lambda self: self.input("uvw"), lambda self: self.input("ab")
    fwritten, fmatrix = lambda self: self.among("uvw", True), lambda self: self.among("xyz", True)
    finput = lambda self: self.input("xyz")

    # Statements

    def inside(self, write, **changes):
        outer = self.scope
        self.scope = replace(outer, nesting=outer.nesting + 1, **changes)
        lines = write()
        self.scope = outer
        return indented(lines)

    def block(self, duties=(), loops=0):
        """Some statements, with `loops` more loops around each other, and with the lines of each duty."""
        rng, parts = self.rng, []
        handed = [duty for duty in duties if loops and self.chance(0.7)]
        parts += [duty for duty in duties if duty not in handed]
        parts += [lambda: self.loop(loops - 1, handed)] if loops else []
        extra = rng.choice((0, 0, 0, 1, 1, 2) if parts else (1, 1, 1, 2, 3))
        parts += [self.statement] * (extra if self.scope.nesting < 4 else not parts)
        rng.shuffle(parts)
        if self.chance(0.3):
            parts.insert(
                0, rng.choice((self.temporary, self.temporary, self.temporary, lambda: self.pick("exit")))
            )
        return [line for part in parts for line in part()]

    def statement(self):
        shares = {kind: STATEMENTS[kind] for kind in self.kinds if kind in CHOICES or self.scope.nesting < 4}
        shares |= {"store": 10, "dependence": 0.2 + 10 * self.risk, "fault": 4 * self.is_faulty}
        [kind] = self.rng.choices(list(shares), list(shares.values()))
        return self.pick(kind) if kind in CHOICES else getattr(self, kind)()

    def temporary(self):
        kind, name = self.rng.choice("ffi"), self.fresh("t")
        lines = self.lines(f"{name} = ${kind}")
        self.scope.add(kind, name)
        return lines

    def reassignment(self):
        kind, name = self.rng.choice("ffi"), self.fresh("t")
        lines = self.lines(f"{name} = ${kind} | if $test: | >{name} = ${kind} | ${kind}out = {name}")
        self.scope.add(kind, name)
        return lines

    def leave(self):
        return self.pick("exit") + self.pick("store")

    def branch(self, duties=()):
        heads = [
            "if $test:",
            *["elif $test:"] * self.rng.choice((0, 0, 0, 1, 2)),
            *["else:"] * self.chance(0.5),
        ]
        lines = self.lines(heads[0]) + self.inside(lambda: self.block(duties))
        for head in heads[1:]:
            lines += self.lines(head) + self.inside(self.statement)
        return lines

    def border(self, duties=()):
        """A test that keeps an index in range, as an `if` around its uses or as a `continue` before them."""
        [at] = self.pick("edge")
        indices, body = (*self.scope.indices, at), lambda: self.block(duties)
        if self.chance(0.3):
            lines = self.inside(body, indices=indices)
            return [f"if {at} < 0 or {at} >= n:", "    continue", *(line[4:] for line in lines)]
        test = self.rng.choice((f"0 <= {at} < n", f"{at} >= 0 and {at} <= n - 1", f"-n <= {at} < n"))
        lines = [f"if {test}:", *self.inside(body, indices=indices)]
        return lines + (["else:", *self.inside(lambda: self.pick("store"))] if self.chance(0.4) else [])

    def loop_while(self):
        name = self.fresh("t")
        start, test, step = self.rng.choice(CHOICES["while"]).split("~")
        lines = self.lines(f"{start} | while {test.strip()}:", A=name)
        self.scope.add("i", name)
        lines += self.inside(
            lambda: self.lines(step, A=name) + (self.statement() if self.chance(0.6) else [])
        )
        return lines + self.lines(f"$iout = {name}")

    def scratch(self):
        """A small array. One from before the nest is either filled on each trip, or carries values on."""
        bound = {"A": self.fresh("s"), "size": self.rng.choice(("2", "3", "3", "4", "8", "m"))}
        lines = self.lines("$A = $new", **bound)
        if self.chance(0.4):
            self.before += lines
            self.kept += [bound["A"]] * self.chance(0.5)
            lines = self.pick("fill", **bound) if self.chance(0.75) else []
        use = lambda: self.pick("use", **bound)
        lines += self.loop(0, [use]) if len(self.scope.counters) < 3 and self.chance(0.5) else use()
        return lines + self.pick("harvest", **bound)

    def header(self, name):
        """A `for` whose counter stays near the arrays' indices, and the counters' values inside it."""
        outer = self.scope.counters
        for text in [*(self.pick("inner" if outer else "range")[0] for _ in range(12)), "2"]:
            if (bounds := self.evaluate(f"[{text}]")) is None:
                continue
            bounds = np.broadcast_arrays(np.zeros(self.scope.trips), *bounds)[1:]
            ranges = [range(*each) for each in zip(*(bound.tolist() for bound in bounds))]
            counts = [len(each) for each in ranges]
            if sum(counts) > MOST_TRIPS and text != "2":
                continue
            values = np.array([value for each in ranges for value in each], int)
            if text == "2" or np.all(abs(values) < self.size + 3):
                counters = {each: np.repeat(old, counts) for each, old in outer.items()}
                return f"for {name} in range({text}):", counters | {name: values}

    def loop(self, loops, duties=()):
        name, is_outermost = "ijkl"[len(self.scope.counters)], not self.scope.counters
        before, after, duties = [], [], list(duties)
        for _ in range(self.rng.choice((0, 0, 1, 1, 1, 2))):
            duties.append(self.reduction(before, after))
        head, counters = self.header(name)
        outer_values = self.scope.values
        if head.endswith("range(n):") and self.chance(0.25):
            item, array = self.fresh("t"), self.fvector()
            head = f"for {name}, {item} in enumerate({array}[:n]):"
            self.scope.add("f", item)
        lines = [*before, head, *self.inside(lambda: self.block(duties, loops), counters=counters)]
        self.scope.values = outer_values
        if self.chance(0.1):
            lines, after = [f"{name} = -1", *lines], [*after, ("i", name)]
        if self.chance(0.04):
            lines += ["else:", *self.inside(lambda: self.pick("store"))]
        for kind, value in after:
            if is_outermost:
                kept = self.fresh("kept")
                lines.append(f"{kept} = {value}")
                self.kept.append(kept)
            else:
                lines += self.lines(f"${kind}out {self.rng.choice(('=', '=', '+='))} {value}")
        return lines

    def reduction(self, before, after):
        """Adds its start and its result, and gives the duty of writing its step."""
        bound = {"A": self.fresh("s"), "B": self.fresh("s")}
        table = "overflow" if self.is_faulty and self.chance(0.25) else "reduction"
        start, step, result = self.rng.choice(CHOICES[table]).split("~")
        kind, value = self.lines(result, **bound)[0].split(" ", 1)
        before += self.lines(start, **bound)
        after.append((kind, value))

        def write():
            lines = self.lines(step, **bound)
            return lines + (self.lines(f"${kind}out = {value}") if self.chance(self.risk) else [])

        guarded = lambda: self.branch([write]), lambda: self.border([write])
        return self.rng.choice((write, write, write, write, *guarded))

    def product(self):
        """Three loops in any order around a product of matrices, or around something much like one."""
        rng, (out, left, right) = self.rng, self.rng.choice(("xyz", "xyz", "zxy", "xyy", "xxy", "cdd", "xcy"))
        flip = lambda *pair: ", ".join(pair[::-1] if self.chance(0.25) else pair)
        bound = {"C": f"{out}[{flip(*'ij')}]", "L": f"{left}[{flip(*'ik')}]", "R": f"{right}[{flip(*'kj')}]"}
        order = rng.choice(("ijk", "ijk", "ijk", "ikj", "jik", "jki", "kij", "kji"))
        sizes = rng.choice((("n", "m + 1", "m"), ("n", "5", "8"), ("min(n, 17)", "min(n, 13)", "min(n, 9)")))
        ranges = rng.sample(sizes, 3)
        if self.chance(0.3):
            at = rng.choice((1, 2))
            last = order[at - 1]
            ranges[at] = rng.choice((f"{last} + 1", f"{last}, {ranges[at]}", f"1, {ranges[at]}, 2"))
        if self.is_faulty:
            ranges[ranges.index(max(ranges))] = "n + 4"
        heads = [f"{'>' * depth}for {name} in range({ranges[depth]}):" for depth, name in enumerate(order)]
        nested = lambda depth, text: " | ".join(">" * depth + line.strip() for line in text.split("|"))
        start, step, end = [], rng.choice(CHOICES["product"]), []
        if order[2] == "k" and self.chance(0.4):
            start, step = [">>total = 0.0"], "total += $term"
            end = [">>" + rng.choice(("$C = total", "$C += 2.0 * total", "$C = max(total, 0.0)"))]
        elif order[2] == "k" and self.chance(0.4):
            start = [">>" + rng.choice(("$C = 0", "$C *= 2"))]
        return self.lines(" | ".join([*heads[:2], *start, heads[2], nested(3, step), *end]), **bound)

    def nest(self):
        rng, self.places, self.before = self.rng, {}, []
        self.risk = rng.choice((0, 0, 0, 0, 0.05, 0.15, 0.4))
        self.kinds = rng.sample(list(STATEMENTS), rng.choice((1, 1, 2, 2, 3, 8)))
        groups = (*VECTORS.values(), *MATRICES.values())
        self.written = {
            name for names in groups for name in rng.sample(names, rng.randint(1, len(names) - 1))
        }
        if not self.is_long and self.chance(0.08):
            return self.product()
        lines = self.loop(rng.choice((0, 0, 0, 0, 1, 1, 1, 1, 2, 2)))
        if self.chance(0.08):
            swap = rng.choice(("u, v = v, u", "x, y = y, x", "pass"))
            lines = ["for _ in range(3):", *indented([*lines, swap])]
        return self.before + lines

    def make_optional(self, name, start, body):
        """Makes an array None in some runs, if only simple statements use it."""
        uses = re.compile(rf"(?m)^( *)(.*(?<![.\w]){name}\b.*)$")
        if any(
            line.endswith(":") or re.match(rf"[\w, ]*\b{name}\b[\w, ]* =", line)
            for _, line in uses.findall(body)
        ):
            return start, body
        start = start.replace(f"{name}.copy()", f"{name}.copy() if m % 2 else None")
        return start, uses.sub(rf"\1if {name} is not None:\n\1    \2", body)

    def program(self):
        body = "\n".join(
            indented([line for _ in range(self.rng.choice((1, 1, 1, 2))) for line in self.nest()])
        )
        mentions = lambda name, text: re.search(rf"(?<![.\w]){name}\b", text)
        arrays = [name for name in self.known if name not in "nm" and mentions(name, body)]
        # The program's own arrays are compiled otherwise than the caller's.
        share = self.rng.choice((0, 0, 0.5, 1))
        own = [name for name in arrays if self.chance(share)]
        start = "".join(f"    {name} = {name}.copy()\n" for name in own)
        if own and self.chance(0.3):
            start, body = self.make_optional(self.rng.choice(own), start, body)
        results = ", ".join([*own, *self.kept, "n"])
        start += "".join(f"    {name} = 0\n" for name in self.kept if "RESULTS" in body and "kept" in name)
        body = body.replace("RESULTS", results.removesuffix("n") + "-1")
        views, needed = [], " ".join(arrays)
        for line in self.views[::-1]:
            if mentions(line[0], needed):
                views, needed = [line, *views], f"{needed} {line}"
        buffers = {name: buffer for name, buffer in self.buffers.items() if mentions(name, needed)}
        helpers = [
            text for text in re.split("(?m)^(?=def )", HELPERS)[1:] if text[4 : text.index("(") + 1] in body
        ]
        big = (2**63 - 1) // self.rng.randint(3, max(self.n, 4))
        source = f"""\
import math
import numpy as np
{"".join(helpers)}def loops({", ".join([*arrays, "n", "m", "big"])}):
{start}{body}
    return {results},
def arguments({", ".join(buffers)}):
{textwrap.indent(chr(10).join(views), "    ")}
    return {", ".join(map(str, [*arrays, self.n, self.m, big]))}
def main({", ".join(buffers)}):
    return loops(*arguments({", ".join(buffers)}))
"""
        return Program(source, buffers)


def programs(seed):
    """An endless series, which depends only on the seed."""
    rng = random.Random(seed)
    while True:
        yield Writer(rng).program()

"""Derivatives and vmap: the conventions around the meta-graphs of composite/transforms.h."""

from .. import Axes, Function, Value, core, meta, numpy, prim
from ..core import is_a
from ..numpy._core.tuples import _chained, _count


def _mismatch(x: Value, dx: Value) -> Value:
    return core.fail("tree-mismatch", "ValueError", "{0} and {1} are not nested in the same way", x, dx)


def _branches(tree: Value, other: Value) -> Value:
    """Pairs the items of two containers."""
    if is_a(tree, "dict") and is_a(other, "dict") and len(tree) == len(other):
        return meta.map(lambda key: (tree[key], other[key]), tuple(tree))
    if is_a(tree, "record") and type(tree) is type(other):
        return meta.map(lambda name: (core.get(tree, name), core.get(other, name)), core.items(tree)[1::2])
    if isinstance(tree, (tuple, list)) and isinstance(other, (tuple, list)) and len(tree) == len(other):
        return meta.zip(tuple(tree), tuple(other))
    return _mismatch(tree, other)


def _is_leaf(x: Value) -> bool:
    return is_a(x, "number", "array") or (is_a(x, "list") and not core.is_constant(x))


def _is_float(x: Value) -> bool:
    return is_a(x, "list") or core.dtype_kind(x) in ("f", "c")


def _floats(tree: Value) -> Value:
    return _chained(meta.map(lambda x: (x,) if _is_float(x) else (), core.leaves(tree)))


def _with_floats(tree: Value, floats: Value, otherwise: Function) -> Value:
    rest = list(floats[::-1])
    return core.with_leaves(
        tree, meta.map(lambda x: rest.pop() if _is_float(x) else otherwise(x), core.leaves(tree))
    )


def _like(x: Value, dx: Value) -> Value:
    """A derivative with the very type of its value. None stands for zero."""
    if is_a(x, "list"):
        return [
            core.with_leaves(item, _paired(item, None if dx is None else dx[i])) for i, item in enumerate(x)
        ]
    dx = numpy.zeros_like(x) if dx is None else numpy.asarray(dx)
    if dx.ndim != len(core.shape(x)) or (core.dtype_kind(dx) == "c" and core.dtype_kind(x) != "c"):
        core.fail(
            "tangent-mismatch",
            "ValueError",
            "a value of type {0} cannot have a derivative of type {1}",
            x,
            dx,
        )
    same = dx.shape == core.shape(x)
    prim.check(
        same, "ValueError", "a value of shape {0} has a derivative of shape {1}", core.shape(x), dx.shape
    )
    dx = prim.reshape(prim.cast(dx, core.dtype(x)), *core.shape(x))
    return dx if is_a(x, "array") else meta.convert(dx[()], core.promote(x))


def _paired(x: Value, dx: Value) -> Value:
    """A derivative for each float leaf of x, from a tree like it."""
    if dx is None or not core.leaves(x):
        return meta.map(lambda leaf: _like(leaf, None), _floats(x))
    if _is_leaf(x):
        return (_like(x, dx),) if _is_float(x) else ()
    return _chained(meta.map(lambda pair: _paired(*pair), _branches(x, dx)))


def _split(f: Function, argnums: Axes, args: Value, kwargs: Value) -> Value:
    """f as a function of only the chosen arguments, and those."""
    chosen = (argnums,) if is_a(argnums, "int") else tuple(argnums)
    for n in chosen:
        if not -len(args) <= n < len(args):
            core.fail(
                "bad-argnums",
                "TypeError",
                "argnums is {0}, but the function is given {1} arguments",
                n,
                len(args),
            )
    places = meta.map(lambda n: n % len(args), chosen)

    def partial(x: Value) -> Value:
        given = (x,) if is_a(argnums, "int") else x
        picked = meta.map(lambda n: given[places.index(n)] if n in places else args[n], _count(len(args)))
        return f(*picked, **kwargs)

    values = meta.map(lambda n: args[n], places)
    return partial, values[0] if is_a(argnums, "int") else values


def _main_part(result: Value, has_aux: bool) -> Value:
    if has_aux and not (is_a(result, "tuple", "list") and len(result) == 2):
        core.fail("not-a-pair", "TypeError", "with has_aux the function must give a pair, not {0}", result)
    return result[0] if has_aux else result


def _unit(y: Value) -> Value:
    if not is_a(y, "number", "array") or core.shape(y) or core.dtype_kind(y) != "f":
        core.fail(
            "not-a-real-scalar", "TypeError", "grad needs a function that gives one real float, not {0}", y
        )
    return ((y, prim.cast(1, core.dtype(y))),)


def value_and_grad(f: Function, argnums: Axes = 0, has_aux: bool = False) -> Function:
    """f's result, and its gradient along the arguments at `argnums`."""

    def both(*args: Value, **kwargs: Value) -> Value:
        return meta.grad(*_split(f, argnums, args, kwargs), lambda y: _unit(_main_part(y, has_aux)))

    return both


def grad(f: Function, argnums: Axes = 0, has_aux: bool = False) -> Function:
    """The gradient of f. With `has_aux`, f gives a pair whose second item is returned beside it."""

    def gradient(*args: Value, **kwargs: Value) -> Value:
        y, dx = value_and_grad(f, argnums, has_aux)(*args, **kwargs)
        return (dx, y[1]) if has_aux else dx

    return gradient


def _pullback(f: Function, x: Value, seed: Function) -> Function:
    """It runs f again, on all that f sees as it is now."""
    kept = core.snapshot((f, x))
    return lambda dy: core.in_mode("quiet", meta.grad, *core.snapshot(kept), lambda y: seed(y, dy))[1]


def vjp(f: Function, *primals: Value, has_aux: bool = False) -> Value:
    """f(*primals), and a function from its cotangent to a tuple of theirs."""

    def seed(result: Value, dy: Value) -> Value:
        y = _main_part(result, has_aux)
        return meta.zip(_floats(y), _paired(y, dy))

    pullback = _pullback(lambda x: f(*x), primals, seed)
    result = core.promoted(f(*core.snapshot(primals)))
    return (_main_part(result, has_aux), pullback, result[1]) if has_aux else (result, pullback)


def jvp(f: Function, primals: Value, tangents: Value) -> Value:
    """f(*primals), and how fast it changes as they move along `tangents`."""
    meta.map(lambda x: _is_float(x) or core.mark(prim.watch, x), core.leaves(primals))
    y, dys = meta.jvp(lambda x: f(*x), primals, _paired(primals, tangents), _floats)
    return y, _with_floats(y, dys, lambda x: numpy.zeros_like(x, float)[()])


def _is_real(x: Value) -> bool:
    return not is_a(x, "list") and core.dtype_kind(x) == "f"


def _offsets(leaves: Value) -> Value:
    """Where each leaf would start if all were joined, and where the last would end."""
    return meta.map(lambda n: sum(meta.map(numpy.size, leaves[:n])), _count(len(leaves) + 1))


def _by_rows(f: Function, x: Value, y: Value) -> Value:
    """A backward pass for each element of y."""

    def rows(n: int) -> Value:
        leaf = core.leaves(y)[n]
        pullback = _pullback(f, x, lambda y, dy: ((core.leaves(y)[n], dy),))
        shape, size = core.shape(leaf), numpy.size(leaf)
        dx = meta.vmap(pullback, prim.reshape(numpy.eye(size, dtype=core.dtype(leaf)), size, *shape))
        return core.with_leaves(
            dx, meta.map(lambda d: prim.reshape(d, *shape, *d.shape[1:]), core.leaves(dx))
        )

    return meta.map(rows, _count(len(core.leaves(y))))


def _put_row(block: Value, row: int, values: Value) -> None:
    block[row] = numpy.ravel(values)


def _mended(f: Function, x: Value, y: Value, n: int, dx: Value) -> Value:
    """Takes a backward pass for each row where the forward ones met 0 times infinity, as in x * sqrt(x)."""
    leaf = core.leaves(y)[n]
    size = numpy.size(leaf)
    blocks = meta.map(
        lambda d, v: prim.reshape(d, size, numpy.size(v)).copy(), core.leaves(dx), core.leaves(x)
    )
    doubtful = sum(meta.map(lambda block: numpy.isnan(block).any(1), blocks)) * numpy.isfinite(leaf).ravel()
    pullback = _pullback(f, x, lambda y, dy: ((core.leaves(y)[n], dy),))
    for row in range(size if doubtful.any() else 0):
        if doubtful[row]:
            unit = (numpy.arange(size) == row).astype(core.dtype(leaf))
            slopes = core.leaves(pullback(prim.reshape(unit, *core.shape(leaf))))
            meta.map(_put_row, blocks, (row,) * len(blocks), slopes)
    return core.with_leaves(
        dx, meta.map(lambda block, d: prim.reshape(block, *core.shape(d)), blocks, core.leaves(dx))
    )


def _by_columns(f: Function, x: Value, y: Value) -> Value:
    """A forward pass for each element of x."""
    leaves = core.leaves(x)
    offsets, places = _offsets(leaves), _count(len(leaves))

    def push(unit: Value) -> Value:
        def part(n: int) -> Value:
            return _like(leaves[n], prim.reshape(unit[offsets[n] : offsets[n + 1]], *core.shape(leaves[n])))

        return core.in_mode("quiet", meta.jvp, *core.snapshot((f, x)), meta.map(part, places), core.leaves)[1]

    def blocks(dy: Value) -> Value:
        def block(n: int) -> Value:
            columns = numpy.moveaxis(dy[offsets[n] : offsets[n + 1]], 0, -1)
            columns = columns.astype(core.dtype(leaves[n]), order="C")
            return prim.reshape(columns, *dy.shape[1:], *core.shape(leaves[n]))

        return core.with_leaves(x, meta.map(block, places))

    columns = meta.map(blocks, meta.vmap(push, numpy.eye(offsets[-1])))
    return meta.map(lambda n: _mended(f, x, y, n, columns[n]), _count(len(columns)))


def _suits_forward_mode(f: Function, x: Value, y: Value) -> bool:
    """It must take fewer passes. It has no convention for complex inputs, and ignores a custom_vjp's rule."""
    if not core.leaves(x) or False in meta.map(_is_real, core.leaves(x)):
        return False
    if _offsets(core.leaves(y))[-1] <= _offsets(core.leaves(x))[-1]:
        return False
    return not core.applies(prim.attach, core.in_mode, "more", *core.snapshot((f, x)))


def jacobian(f: Function, argnums: Axes = 0) -> Function:
    """For each leaf of f's result, a tree like the arguments, whose arrays have the shapes of both."""

    def matrix(*args: Value, **kwargs: Value) -> Value:
        partial, x = _split(f, argnums, args, kwargs)
        # The passes run f again, on all that it sees as it is now.
        again, at = core.snapshot((partial, x))
        y = core.promoted(partial(core.snapshot(x)))
        message = "jacobian needs a function that gives real floats, not {0}"
        meta.map(
            lambda v: _is_real(v) or core.fail("not-a-real-scalar", "TypeError", message, v), core.leaves(y)
        )
        return core.with_leaves(
            y, _by_columns(again, at, y) if _suits_forward_mode(again, at, y) else _by_rows(again, at, y)
        )

    return matrix


def hessian(f: Function, argnums: Axes = 0) -> Function:
    """The second derivatives of f."""
    return jacobian(jacobian(f, argnums), argnums)


def _axis_of_each(tree: Value, axes: Value) -> Value:
    """An axis or None for each leaf, from a tree that may stop short of the leaves."""
    if axes is None or is_a(axes, "int"):
        return meta.map(lambda _: axes, core.leaves(tree))
    return _chained(meta.map(lambda pair: _axis_of_each(*pair), _branches(tree, axes)))


def _with_rows(tree: Value, axes: Value, rows: Value) -> Value:
    """Takes the last of `rows` for each mapped leaf of a tree. What is shared stays the same object."""
    if axes is None or not core.leaves(tree):
        return tree
    if is_a(axes, "int"):
        return core.with_leaves(tree, meta.map(lambda _: rows.pop(), core.leaves(tree)))
    parts = meta.map(lambda pair: _with_rows(pair[0], pair[1], rows), _branches(tree, axes))
    if is_a(tree, "dict"):
        return meta.unpack_call(core.make, ("dict",), *meta.zip(tuple(tree), parts))
    if not is_a(tree, "record"):
        return meta.unpack_call(core.make, (core.kind(tree),), parts)
    own = core.items(tree)
    return meta.unpack_call(core.make, ("record", own[0]), *meta.zip(own[1::2], parts))


def _moved(x: Value, source: int, target: Axes) -> Value:
    if target is None or is_a(x, "list"):
        return core.unsupported(
            "vmap with None in out_axes, or over a list whose length only the run decides"
        )
    return x if source == target and core.shape(x) else numpy.moveaxis(x, source, target)


def vmap(f: Function, in_axes: Value = 0, out_axes: Value = 0) -> Function:
    """f on each slice of its arguments along `in_axes`, stacked along `out_axes`. None shares an argument."""

    def mapped(*args: Value, **kwargs: Value) -> Value:
        leaves = core.leaves((args, kwargs))
        axes = _axis_of_each(args, in_axes) + _axis_of_each(kwargs, 0)
        arrays = _chained(
            meta.map(lambda x, axis: () if axis is None else (_moved(x, axis, 0),), leaves, axes)
        )
        if not arrays:
            core.fail("nothing-to-map", "ValueError", "vmap needs an array to map over")
        for x in arrays:
            same = len(x) == len(arrays[0])
            prim.check(same, "ValueError", "vmap is given sizes {0} and {1}", len(arrays[0]), len(x))

        def each(*rows: Value) -> Value:
            rest = list(rows[::-1])
            return f(*_with_rows(args, in_axes, rest), **_with_rows(kwargs, 0, rest))

        y, written = meta.vmap(lambda *rows: core.lane(each, *rows), *arrays)

        def write_back(position: int, rows: Value) -> None:
            # The lanes wrote to copies, so no other name for the array has seen their writes.
            shared = _with_rows(args, in_axes, [None] * len(arrays))
            if core.may_reach((f, shared, arrays[:position], arrays[position + 1 :]), arrays[position]):
                core.unsupported("vmap of a function that writes to what it captures or shares")
            core.assign(arrays[position], rows)

        meta.map(
            lambda i, rows: None if rows is None else write_back(i, rows), tuple(range(len(arrays))), written
        )
        return core.with_leaves(
            y, meta.map(lambda x, axis: _moved(x, 0, axis), core.leaves(y), _axis_of_each(y, out_axes))
        )

    return mapped


def stop_gradient(x: Value) -> Value:
    """A copy of x, which every derivative takes to be constant."""
    return _with_floats(
        x, meta.map(lambda leaf: core.mark(prim.stop_gradient, leaf), _floats(x)), lambda leaf: leaf
    )


def checkpoint(f: Function) -> Function:
    """f, which a gradient runs a second time in place of saving its values."""
    return lambda *args, **kwargs: meta.checkpoint(lambda: f(*args, **kwargs))


class custom_vjp:
    """A function whose gradient `defvjp` gives."""

    def __init__(self, function: Function) -> None:
        self.function = function

    def defvjp(self, fwd: Function, bwd: Function) -> None:
        """fwd(*args) gives the result and what to save. bwd(saved, cotangent) gives one for each argument."""
        self.fwd, self.bwd = fwd, bwd

    def __call__(self, *args: Value) -> Value:
        if core.gradients() == 0:
            return self.function(*args)
        xs = core.snapshot(_floats(args))
        inside = _with_floats(args, core.mark(prim.detach, xs), lambda x: x)
        y, saved = core.in_mode("less", self.fwd, *inside)
        y = core.promoted(y)
        kept = core.snapshot((self.bwd, saved, args))
        dy = _with_floats(y, core.mark(prim.cotangents, _floats(y)), lambda _: None)
        dxs = core.in_mode("less", meta.checkpoint, lambda: _paired(kept[2], kept[0](kept[1], dy)))
        return _with_floats(y, core.mark(prim.attach, _floats(y), xs, dxs), lambda x: x)

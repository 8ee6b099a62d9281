"""The `sorus` module by its definitions, for CPython. Derivatives are finite differences in float64."""

import contextlib
import copy
import dataclasses
import io

import numpy as np

from . import ops as ops

STEP = 2.0**-9
# For each derivative that is being taken, what stop_gradient and custom_vjp met at the point itself.
_traces = []


def jit(f):
    return f


checkpoint = jit


def hyper_map(f, *trees):
    first = trees[0]
    if isinstance(first, dict):
        return {key: hyper_map(f, *(tree[key] for tree in trees)) for key in first}
    if dataclasses.is_dataclass(first):
        return type(first)(**hyper_map(f, *map(vars, trees)))
    if isinstance(first, tuple | list):
        items = [hyper_map(f, *items) for items in zip(*trees, strict=True)]
        return type(first)(*items) if hasattr(first, "_fields") else type(first)(items)
    return None if first is None else f(*trees)


def _leaves(tree):
    found = []
    hyper_map(found.append, tree)
    return found


def _with_leaves(tree, leaves):
    rest = iter(leaves)
    return hyper_map(lambda _: next(rest), tree)


def _like(x, value):
    value = np.asarray(value).astype(np.result_type(x, 1.0))
    return value if isinstance(x, np.ndarray) else value[()] if isinstance(x, np.generic) else value.item()


def _once(make):
    """What `make` gave here when the function ran at the point itself."""
    kept, replay = _traces[-1]
    if replay is None:
        kept.append(copy.deepcopy(make()))
    return copy.deepcopy(kept[-1] if replay is None else next(replay))


def _slope(f, x, dx):
    kept = []

    def at(t):
        def moved(leaf, d):
            wide = leaf + t * np.asarray(d, np.result_type(leaf, np.float64))
            return np.array(wide) if isinstance(leaf, np.ndarray) else wide.item()

        _traces.append((kept, iter(kept) if t else None))
        with contextlib.redirect_stdout(io.StringIO()):
            y = f(hyper_map(moved, x, dx))
        _traces.pop()
        return hyper_map(lambda leaf: np.array(leaf) * 1.0, y)

    def difference(_, a, b, c, d):
        return (8 * (a - b) - (c - d)) / (12 * STEP)

    return hyper_map(difference, *(at(k * STEP) for k in (0, 1, -1, 2, -2)))


def jvp(f, primals, tangents):
    y = f(*copy.deepcopy(primals))
    return y, hyper_map(_like, y, _slope(lambda x: f(*x), tuple(primals), tuple(tangents)))


def _gradient(f, x):
    direction = hyper_map(lambda leaf: np.zeros_like(np.asarray(leaf)), x)
    slopes = copy.deepcopy(direction)
    for unit, slope in zip(_leaves(direction), _leaves(slopes)):
        for at in np.ndindex(unit.shape):
            for part in (1, 1j) if np.iscomplexobj(unit) else (1,):
                unit[at] = part
                slope[at] += part * _slope(f, x, direction)
            unit[at] = 0
    return hyper_map(_like, x, slopes)


def _along(argnums, take, f, args, kwargs):
    def one(n):
        return take(lambda x: f(*args[:n], x, *args[n:][1:], **kwargs), args[n])

    return one(argnums) if isinstance(argnums, int) else tuple(map(one, argnums))


def value_and_grad(f, argnums=0, has_aux=False):
    def both(*args, **kwargs):
        loss = (lambda *a, **k: f(*a, **k)[0]) if has_aux else f
        return f(*copy.deepcopy(args), **kwargs), _along(argnums, _gradient, loss, args, kwargs)

    return both


def grad(f, argnums=0, has_aux=False):
    def gradient(*args, **kwargs):
        y, slopes = value_and_grad(f, argnums, has_aux)(*args, **kwargs)
        return (slopes, y[1]) if has_aux else slopes

    return gradient


def vjp(f, *primals, has_aux=False):
    primals = copy.deepcopy(primals)
    result = f(*copy.deepcopy(primals))

    def pullback(dy):
        def product(x):
            y = f(*x)[0] if has_aux else f(*x)
            return sum(np.vdot(a, b).real for a, b in zip(_leaves(dy), _leaves(y), strict=True))

        return _gradient(product, primals)

    return (result[0], pullback, result[1]) if has_aux else (result, pullback)


def jacobian(f, argnums=0):
    def matrix(*args):
        y = f(*copy.deepcopy(args))

        def rows(n, shape):
            def row(at):
                return _along(argnums, _gradient, lambda *a: np.asarray(_leaves(f(*a))[n])[at], args, {})

            def stack(*parts):
                return np.reshape(parts, shape + np.shape(parts[0]))

            return hyper_map(stack, *map(row, np.ndindex(shape)))

        return _with_leaves(y, [rows(n, np.shape(leaf)) for n, leaf in enumerate(_leaves(y))])

    return matrix


def hessian(f, argnums=0):
    return jacobian(jacobian(f, argnums), argnums)


def _axes(tree, axes):
    if axes is None or isinstance(axes, int):
        return [axes] * len(_leaves(tree))
    keys = tree if isinstance(tree, dict) else range(len(tree))
    return [axis for key in keys for axis in _axes(tree[key], axes[key])]


def vmap(f, in_axes=0, out_axes=0):
    def mapped(*args):
        pairs = list(zip(_leaves(args), _axes(args, in_axes), strict=True))
        (count,) = {x.shape[axis] for x, axis in pairs if axis is not None}
        ys = [
            f(*_with_leaves(args, [x if axis is None else np.moveaxis(x, axis, 0)[i] for x, axis in pairs]))
            for i in range(count)
        ]
        return _with_leaves(ys[0], map(np.stack, zip(*map(_leaves, ys)), _axes(ys[0], out_axes)))

    return mapped


def stop_gradient(x):
    return _once(lambda: x) if _traces else copy.deepcopy(x)


class custom_vjp:
    """Near the point, the function is the linear one whose transpose is `bwd`."""

    def __init__(self, function):
        self.function = function

    def defvjp(self, fwd, bwd):
        self.fwd, self.bwd = fwd, bwd

    def __call__(self, *args):
        if not _traces:
            return self.function(*args)
        point, (y, saved) = _once(lambda: (args, self.fwd(*args)))
        change = np.zeros(np.shape(y))
        for at in np.ndindex(change.shape):
            unit = np.zeros_like(change)
            unit[at] = 1
            for slope, x, x0 in zip(self.bwd(saved, unit[()]), args, point, strict=True):
                change[at] += 0 if slope is None else np.vdot(slope, x - x0)
        return y + change[()]

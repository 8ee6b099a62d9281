"""Sampled functions: differences, integrals, convolution, interpolation, windows and polynomials."""

from ... import Array, Axes, Function, Number, Value, core, meta, prim
from ...core import is_a
from ...language import derivatives, errors
from ...language.numerics import fresh, is_complex, is_half, is_inexact, is_integer, surely
from .. import linalg
from .._core.arguments import _axis, _distinct_axes, _option, _require, _same_shape, _same_sizes, _size
from .._core.arguments import _static
from .._core.convert import _as_stored, _astype, _operand, asarray, ndim, pi, shape, size
from .._core.create import _positions, zeros, zeros_like
from .._core.elementwise import abs, add, cos, isfinite, maximum, minimum, sqrt, subtract, where
from .._core.floats import i0
from .._core.join import _turns, append, concatenate
from .._core.loops import _promoted
from .._core.order import _copy_like, _row_major
from .._core.products import _conjugated
from .._core.reduce import _masked, all, argmax, cumsum, sum
from .._core.shape import _along, _flat, atleast_1d, broadcast_to, flip
from .._core.sort import _places_in_sorted, argsort
from .._core.tuples import _copies, _filtered, _has, _replaced
from .._core.types import _cast, _cast_operand, _inexact, finfo, result_type
from ._edit import pad
from ._matrices import vander


def _neighbours(a: Array, axis: int) -> Value:
    """All but the last along an axis, and all but the first."""
    n = prim.maximum(a.shape[axis] - 1, 0)
    return _along(a, axis, 0, n), _along(a, axis, 1, n)


def diff(a: Value, n: int = 1, axis: int = -1, prepend: Value = None, append: Value = None) -> Array:
    a = asarray(a)
    if surely(n == 0):
        return a
    _require(n >= 0, "the order of a difference must not be negative")
    _require(a.ndim > 0, "an array of rank 0 has no differences")
    axis = _axis(axis, a.ndim)
    if prepend is not None or append is not None:
        parts, end = _filtered(lambda x: x is not None, (prepend, a, append)), _replaced(a.shape, axis, 1)
        a = concatenate(meta.map(lambda x: x if ndim(x) else broadcast_to(x, end), parts), axis)
    for _ in _turns(n):
        before, after = _neighbours(a, axis)
        a = after != before if a.dtype is prim.bool_ else after - before
    return a


def ediff1d(ary: Value, to_end: Value = None, to_begin: Value = None) -> Array:
    steps = subtract(*_neighbours(_flat(ary), 0)[::-1])
    parts = meta.map(_flat, _filtered(lambda x: x is not None, (to_begin, steps, to_end)))
    return core.in_byte_order_of(concatenate(parts, dtype=steps.dtype), ary) if len(parts) > 1 else steps


def _on_axis(vector: Array, axis: int, rank: int) -> Array:
    return prim.reshape(vector, *_replaced(_copies(1, rank), axis, len(vector)))


def gradient(f: Value, *varargs: Value, axis: Axes = None, edge_order: int = 1) -> Value:
    f = asarray(f)
    f = _inexact(f) if is_integer(f) else f
    axes, spacings = _distinct_axes(axis, f.ndim), varargs or (1.0,)
    if len(spacings) == 1 and ndim(spacings[0]) == 0:
        spacings = _copies(spacings[0], len(axes))
    if len(spacings) != len(axes):
        errors.type_error("gradient() takes one spacing for all the axes, or one for each")
    _require(edge_order <= 2, "edge_order must be 1 or 2")
    slopes = meta.map(lambda k, spacing: _derivative(f, k, _operand(spacing), edge_order), axes, spacings)
    return slopes[0] if len(slopes) == 1 else slopes


def _derivative(f: Array, axis: int, spacing: Array, edge_order: int) -> Array:
    """The slope of the parabola through each point and its neighbours, as a weighted sum of the three."""
    n = f.shape[axis]
    _require(
        n > prim.maximum(edge_order, 1), "a gradient needs more than {0} points along each axis", edge_order
    )
    if ndim(spacing) == 0:
        return _joined_slopes(f, axis, _even_slopes(f, axis, spacing, edge_order))
    _require(_same_sizes(spacing.shape, (n,)), "there must be a coordinate for each of the {0} points", n)
    widths = diff(_inexact(spacing))
    uneven = _joined_slopes(f, axis, _uneven_slopes(f, axis, _on_axis(widths, axis, f.ndim), edge_order))
    if not all(widths == widths[0]):
        return uneven
    # NumPy has simpler formulas for equal widths, but only the general ones vary with each coordinate.
    even = _joined_slopes(f, axis, _even_slopes(f, axis, widths[0], edge_order))
    zero = uneven - core.mark(prim.stop_gradient, uneven)
    return _copy_like(prim.select(zero == 0, core.mark(prim.stop_gradient, even) + zero, even), f)


def _joined_slopes(f: Array, axis: int, parts: Value) -> Array:
    return _copy_like(concatenate(parts, axis, dtype=f.dtype, casting="unsafe"), f)


def _weighted(f: Array, axis: int, start: int, count: int, weights: Value) -> Array:
    a, b, c = meta.map(lambda k: weights[k] * _along(f, axis, start + k, count), (0, 1, 2))
    return a + b + c


def _chord(f: Array, axis: int, start: int, width: Array) -> Array:
    return (_along(f, axis, start + 1, 1) - _along(f, axis, start, 1)) / width


def _even_slopes(f: Array, axis: int, h: Number, edge_order: int) -> Value:
    """At the first point, at the inner ones, and at the last."""
    n = f.shape[axis]
    inner = (_along(f, axis, 2, n - 2) - _along(f, axis, 0, n - 2)) / (2.0 * h)
    if edge_order == 1:
        return _chord(f, axis, 0, h), inner, _chord(f, axis, n - 2, h)
    first = _weighted(f, axis, 0, 1, (-1.5 / h, 2.0 / h, -0.5 / h))
    return first, inner, _weighted(f, axis, n - 3, 1, (0.5 / h, -2.0 / h, 1.5 / h))


def _uneven_slopes(f: Array, axis: int, widths: Array, edge_order: int) -> Value:
    n = f.shape[axis]
    h, k = _along(widths, axis, 0, n - 2), _along(widths, axis, 1, n - 2)
    inner = _weighted(f, axis, 0, n - 2, (-k / (h * (h + k)), (k - h) / (h * k), h / (k * (h + k))))
    if edge_order == 1:
        first = _chord(f, axis, 0, _along(widths, axis, 0, 1))
        return first, inner, _chord(f, axis, n - 2, _along(widths, axis, n - 2, 1))
    h, k = _along(widths, axis, 0, 1), _along(widths, axis, 1, 1)
    first = _weighted(f, axis, 0, 1, (-(2.0 * h + k) / (h * (h + k)), (h + k) / (h * k), -h / (k * (h + k))))
    h, k = _along(widths, axis, n - 3, 1), _along(widths, axis, n - 2, 1)
    last = _weighted(
        f, axis, n - 3, 1, (k / (h * (h + k)), -(h + k) / (h * k), (2.0 * k + h) / (k * (h + k)))
    )
    return first, inner, last


def trapezoid(y: Value, x: Value = None, dx: Number = 1.0, axis: int = -1) -> Array:
    y = asarray(y)
    axis = _axis(axis, y.ndim)
    if x is not None:
        dx = _on_axis(diff(x), axis, y.ndim) if ndim(x) == 1 else diff(x, 1, axis - y.ndim)
    return sum(dx * add(*_neighbours(y, axis)) / 2.0, axis - y.ndim)


def unwrap(p: Value, discont: Number = None, axis: int = -1, *, period: Number = 2 * pi) -> Array:
    p, steps = asarray(p), diff(p, 1, axis)
    p, axis = _astype(p, result_type(p, period)), _axis(axis, p.ndim)
    reach = period / 2 if is_inexact(p) else period // 2
    least = -reach  # As a Python int, this overflows an unsigned dtype.
    wrapped = (steps - least) % period + least
    wrapped = where((wrapped == least) & (steps > 0) & (2 * reach == period), reach, wrapped)
    jumps = where(abs(steps) < (period / 2 if discont is None else discont), 0, wrapped - steps)
    result = core.sorted_like(p, p)
    _neighbours(result, axis)[1][...] += cumsum(jumps, axis, p.dtype)
    return result


def _convolution(a: Array, v: Array, mode: str, is_correlation: bool) -> Array:
    _require(a.ndim == 1 and v.ndim == 1, "the signals must have rank 1")
    (a, v), n, m = _promoted(a, v), len(a), len(v)
    _require((n > 0) & (m > 0), "the signals must not be empty")
    shorter, longer = prim.minimum(n, m), prim.maximum(n, m)
    centre = (shorter - 1 + (is_correlation and n < m)) // 2
    modes = (0, n + m - 1), (centre, longer), (shorter - 1, longer - shorter + 1)
    mode = ("valid", "same", "full")[_static(mode)] if is_a(mode, "int") and _has((0, 1, 2), mode) else mode
    start, count = modes[_option("mode", mode, "full, same, valid")]
    signal, taps = (a, v) if n >= m else (v, a)
    return _convolved(signal, taps, start, count, mode)


def _convolved(a: Array, v: Array, start: int, count: int, mode: str) -> Array:
    """So many of the sums of a[i - k] * v[k], from i = start on. v is no longer than a."""
    m, wide = len(v), prim.float32 if is_half(a) else a.dtype
    padded, taps = _astype(a, wide), _astype(flip(v), wide).copy()
    if mode != "valid":
        padded = pad(padded, m - 1)[start:]
    # The adjoint of a product would store all the windows, and an infinite tap must not meet the padding.
    if core.derivative_order() > 0 or (mode != "valid" and is_inexact(v) and not all(isfinite(v))):
        terms = prim.windows(padded, 0, m, 1, count, 1) * taps[:, None]
        at = _positions(m, 1) + prim.iota(count) + (start - (m - 1))
        sums = prim.reduce_sum(terms if mode == "valid" else _masked(terms, (at >= 0) & (at < len(a)), 0), 0)
    elif mode == "valid" or surely((8 * m <= count) | (m < 256)):
        sums = _weighted_windows(padded, taps, count)
    else:
        # Each block of sums leaves out the taps that would meet only padding.
        sums, block = zeros(count, wide), max(count // 16, 1024) if 8 * m > count else count
        for first in range(0, count, block):
            length, at = min(block, count - first), start + first
            low, high = max(m - at - length, 0), min(m - 1 + len(a) - at, m)
            sums[first : first + length] = _weighted_windows(padded[first + low :], taps[low:high], length)
    return _astype(sums, a.dtype)


def _weighted_windows(x: Array, taps: Array, count: int) -> Array:
    """The product reads the windows as a view. With the taps on the left, so does that of a vmap."""
    if not is_complex(x):
        return core.copy(prim.matmul(taps[None], prim.windows(x, 0, len(taps), 1, core.size(count), 1))[0])
    x = x[: count + len(taps) - 1]
    a, b, c, d = x.real.copy(), x.imag.copy(), taps.real.copy(), taps.imag.copy()
    real = _weighted_windows(a, c, count) - _weighted_windows(b, d, count)
    return prim.make_complex(real, _weighted_windows(a, d, count) + _weighted_windows(b, c, count))


def convolve(a: Value, v: Value, mode: str = "full") -> Array:
    return _convolution(atleast_1d(a), atleast_1d(v), mode, False)


def correlate(a: Value, v: Value, mode: str = "valid") -> Array:
    return _convolution(asarray(a), _conjugated(flip(v)), mode, True)


def _on_chord(x: Array, xp: Array, fp: Array, i: Array) -> Array:
    """A knot has the slope of the chord after it, and the last one that of the chord before it."""
    i = maximum(minimum(i, len(xp) - 2), 0)
    j = minimum(i + 1, len(xp) - 1)
    x0, x1, y0, y1 = meta.map(lambda a, at: prim.gather(a, at, 0, 0), (xp, xp, fp, fp), (i, j, i, j))
    return where(x0 == x1, y1, (y1 - y0) / (x1 - x0) * (x - x0) + y0)


def _knot_near(x: Number, xp: Array, guess: int) -> int:
    """The last knot that is not beyond x, which lies between the first and the last.

    Where the knots are out of order, the answer depends on which are looked at. NumPy tries up to 4 in turn.
    Of more it tries those beside a guess and the eighth from it, and then bisects what is left.
    """
    n = len(xp)
    if n <= 4:
        at = 0
        while at + 1 < n and x >= xp[at + 1]:
            at += 1
        return at
    guess = prim.maximum(prim.minimum(guess, n - 3), 1)
    if x < xp[guess]:
        if not x < xp[guess - 1]:
            return guess - 1
        low, high = guess - 8 if guess > 8 and x >= xp[guess - 8] else 0, guess - 1
    elif x < xp[guess + 1] or x < xp[guess + 2]:
        return guess if x < xp[guess + 1] else guess + 1
    else:
        low, high = guess + 2, guess + 8 if guess + 9 < n and x < xp[guess + 8] else n
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if x >= xp[middle] else (low, middle)
    return low - 1


def _knots_before(x: Array, xp: Array) -> Array:
    """_knot_near for each element, with the answer for the one before as its guess."""
    if x.ndim == 0:
        return prim.cast(_knot_near(x[()], xp, 0), prim.int64)
    if all(xp[:-1] <= xp[1:]):
        return core.copy(_places_in_sorted(xp, x, True) - 1)
    knots, guess = zeros(x.size, prim.int64), 0
    for k, each in enumerate(_flat(x)):
        if each > xp[-1] or each < xp[0]:
            guess = len(xp) if each > xp[-1] else -1
        elif each == each:
            guess = _knot_near(each, xp, guess)
        knots[k] = guess
    return prim.reshape(knots, *x.shape)


def _between(x: Array, xp: Array, fp: Array, i: Array, is_part: bool) -> Array:
    """The line from knot i to the next. For a part of a complex number, NumPy multiplies by a reciprocal."""
    j = minimum(i + 1, len(xp) - 1)
    x0, x1, y0, y1 = meta.map(lambda a, at: prim.gather(a, at, 0, 0), (xp, xp, fp, fp), (i, j, i, j))
    slope = (y1 - y0) * (1 / (x1 - x0)) if is_part else (y1 - y0) / (x1 - x0)
    y = slope * (x - x0) + y0
    # Beside an infinite value, the other end may still give an answer.
    y = where(y == y, y, where(y0 == y1, y0, slope * (x - x1) + y1))
    y = where((x == x0) | (i == j), y0, y)
    return where((x == x) | (len(xp) == 1), y, x)


def _end_value(given: Value, default: Number) -> Number:
    if given is not None and ndim(given) > 0:
        errors.type_error("`left` and `right` must be numbers, not {0}", given)
    return default if given is None else _as_stored(given, default.dtype)


def interp(
    x: Value, xp: Value, fp: Value, left: Number = None, right: Number = None, period: Number = None
) -> Array:
    x, xp, fp = _cast(asarray(x), prim.float64, "safe"), _cast(asarray(xp), prim.float64, "safe"), asarray(fp)
    _require(xp.ndim == 1 and _same_shape(xp, fp), "xp and fp must be vectors of one length")
    _require(len(xp) > 0, "there are no points to interpolate between")
    fp = _astype(fp, core.promote(fp, prim.float64))
    if period is not None:
        _require(period != 0, "the period must not be zero")
        period = abs(period)
        order = argsort(xp % period)
        xp, fp = (xp % period)[order], fp[order]
        around = concatenate((xp[-1:] - period, xp, xp[:1] + period))
        return interp(x % period, around, concatenate((fp[-1:], fp, fp[:1])))
    knots = _knots_before(derivatives.constant(x), derivatives.constant(xp))
    i = minimum(maximum(knots, 0), len(xp) - 1)
    if is_complex(fp):
        y = prim.make_complex(_between(x, xp, fp.real, i, True), _between(x, xp, fp.imag, i, True))
        y = where((x == x) | (len(xp) == 1), y, x)
    else:
        y = _between(x, xp, fp, i, False)
    y = derivatives.like(y, lambda: _on_chord(x, xp, fp, i))
    y = where(x < xp[0], _end_value(left, fp[0]), y)
    return _row_major(fresh(where(x > xp[-1], _end_value(right, fp[-1]), y)))


def _window(profile: Function, M: int) -> Array:
    """A function on -1 to 1, at M points. A single point is the middle."""
    if not is_integer(M):
        errors.refuse_unless(M == int(M), "a window of {0} points", M)
    n = prim.maximum(_size(int(M)), 0)
    return where(n == 1, 1.0, profile((2 * prim.iota(n) + (1 - n)) / prim.maximum(n - 1, 1)))


def bartlett(M: int) -> Array:
    return _window(lambda x: 1 - abs(x), M)


def blackman(M: int) -> Array:
    return _window(lambda x: 0.42 + 0.5 * cos(pi * x) + 0.08 * cos(2 * pi * x), M)


def hamming(M: int) -> Array:
    return _window(lambda x: 0.54 + 0.46 * cos(pi * x), M)


def hanning(M: int) -> Array:
    return _window(lambda x: 0.5 + 0.5 * cos(pi * x), M)


def kaiser(M: int, beta: Number) -> Array:
    return _window(lambda x: i0(beta * sqrt(maximum(1 - x * x, 0))) / i0(float(beta)), M)


def polyval(p: Value, x: Value) -> Array:
    p, x = asarray(p), asarray(x)
    y = zeros_like(x, None if surely(len(p) == 0) else core.promote(p, x))[()]
    for k in _turns(len(p)):
        y = y * x + p[k]
    return y


def _coefficients(p: Value) -> Array:
    return asarray(p) if ndim(p) == 1 else core.unsupported("coefficients that are not a vector")


def polyder(p: Value, m: int = 1) -> Array:
    p, m = _coefficients(p), int(m)
    _require(m >= 0, "the order of a derivative must not be negative")
    for _ in _turns(m):
        p = p[:-1] * (len(p) - 1 - prim.iota(len(p[:-1])))
    return p


def polyint(p: Value, m: int = 1, k: Value = None) -> Array:
    p, m = _coefficients(p), int(m)
    _require(m >= 0, "the order of an integral must not be negative")
    constants = atleast_1d(0.0 if k is None else k)
    _require(
        (len(constants) == 1) | (len(constants) >= m), "there must be one constant, or one for each integral"
    )
    if not surely(m <= 1) and surely(len(constants) == 1):
        constants = _astype(constants, core.promote(constants, prim.float64))
    for i in _turns(m):
        p = append(p / (len(p) - prim.iota(len(p))), constants[i % len(constants)])
    return p


def _by_degree(a1: Value, a2: Value) -> Value:
    n = prim.maximum(size(a1), size(a2))
    return meta.map(lambda p: pad(_coefficients(p), (n - len(p), 0)), atleast_1d(a1, a2))


def polyadd(a1: Value, a2: Value) -> Array:
    return add(*_by_degree(a1, a2))


def polysub(a1: Value, a2: Value) -> Array:
    return subtract(*_by_degree(a1, a2))


def polyfit(
    x: Value, y: Value, deg: int, rcond: Value = None, full: bool = False, w: Value = None, cov: Value = False
) -> Value:
    """Least squares with the columns scaled to one length. Of several best fits it gives the shortest."""
    x, y, terms = asarray(x) + 0.0, asarray(y) + 0.0, int(deg) + 1
    _require(deg >= 0, "the degree must not be negative")
    fits = ndim(x) == 1 and _has((1, 2), ndim(y)) and (len(x) > 0) & (len(x) == len(y))
    prim.check(
        fits, "TypeError", "polyfit() takes a vector of points, and a value or a row of values for each"
    )
    rcond = len(x) * finfo(x.dtype).eps if rcond is None else rcond
    powers = vander(x, terms)
    if w is not None:
        w = asarray(w) + 0.0
        prim.check(_same_sizes(shape(w), x.shape), "TypeError", "there must be one weight for each point")
        powers, y = (
            _cast_operand(powers * w[:, None], powers.dtype, "same_kind"),
            _cast_operand((y.T * w).T, y.dtype, "same_kind"),
        )
    scale = sqrt(sum(powers * powers, 0))
    powers = powers / scale
    solution, residuals, rank, values = linalg.lstsq(powers, y, rcond)
    coefficients = (solution.T / scale).T
    if full:
        return coefficients, residuals, rank, values, rcond
    if not cov:
        return coefficients
    spread = linalg.inv(powers.T @ powers) / (scale[:, None] * scale)
    spread = spread if y.ndim == 1 else spread[:, :, None]
    if cov == "unscaled":
        return coefficients, spread
    _require(len(x) > terms, "scaling the covariance needs more points than coefficients")
    return coefficients, spread * (residuals / (len(x) - terms))


def polymul(a1: Value, a2: Value) -> Array:
    def trimmed(p: Array) -> Array:
        if len(p) == 0:
            return zeros(1, p.dtype)
        return p[argmax(append(p[:-1] != 0, True)) :]

    return convolve(trimmed(atleast_1d(a1)), trimmed(atleast_1d(a2)))

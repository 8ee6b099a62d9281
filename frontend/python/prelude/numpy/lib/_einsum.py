"""einsum, as a series of products of two terms.

A term is an array and a label for each of its axes. The letters are the labels 0 to 51, and the axes of an
ellipsis count back from -1.
"""

from ... import Array, DType, Value, core, meta, prim
from ...core import is_a
from ...language import errors
from ...language.numerics import fresh, is_half
from .._core.arguments import _check_options, _require
from .._core.convert import _deliver, asarray
from .._core.order import _as_asked, _as_reduced, _model, _order_named
from .._core.shape import _aligned, broadcast_shapes
from .._core.tuples import _among, _chained, _count, _distinct, _filtered, _has, _places, _product, _replaced
from .._core.tuples import _without
from .._core.types import _cast, _dtype_or
from ._matrices import _diagonal

_LETTERS: Value = core.characters("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz")


def einsum(
    *operands: Value,
    out: Array = None,
    dtype: DType = None,
    order: str = "K",
    casting: str = "safe",
    optimize: Value = False,
) -> Array:
    _require(core.length(operands) > 1, "einsum() takes subscripts and at least one operand")
    if is_a(operands[0], "str"):
        (inputs, output), arrays = _parsed(operands[0]), operands[1:]
    else:
        inputs, arrays = meta.map(tuple, operands[1::2]), operands[:-1:2]
        output = tuple(operands[-1]) if len(operands) % 2 else None
        for label in _without(_chained((*inputs, output or ())), (...,)):
            _require(0 <= label < 52, "the subscript {0} is not between 0 and 51", label)
    _require(
        len(inputs) == len(arrays), "the subscripts are for {0} operands, not {1}", len(inputs), len(arrays)
    )
    arrays = meta.map(asarray, arrays)
    _check_options(casting)
    _check_path(optimize)
    order = _order_named(order, "K")
    own = core.promote(*arrays)
    if optimize and (_dtype_or(dtype, own) is not own or (is_a(out, "array") and out.dtype is not own)):
        core.unsupported("einsum() with `optimize` and a result of another dtype than its operands")
    kind = _dtype_or(dtype, core.promote(own, out) if is_a(out, "array") else own)
    if is_a(out, "array"):
        _cast(out, kind, casting)  # The sums are read back from it.
        _cast(prim.cast(0, kind), out.dtype, casting)
    inputs = meta.map(lambda labels, a: _expanded(labels, a.ndim - len(labels) + 1, a.ndim), inputs, arrays)
    output = _output_labels(output, _chained(inputs))
    terms = meta.map(lambda a, labels: _on_diagonals(_cast(a, kind, casting), labels), arrays, inputs)
    product, labels = _multiplied(terms, output)
    product, labels = _summed(product, labels, output)
    result = _aligned(product, labels, output)
    if len(output) > 1 and (len(terms) > 1 or len(terms[0][1]) > len(output)):
        result = _in_loop_order(result, terms, output) if order == "K" else _as_asked(result, order, arrays)
    return _deliver(out, result if output else fresh(result), casting)


def _check_path(optimize: Value) -> None:
    """The order of the products changes only their rounding, so _multiplied chooses its own."""
    if is_a(optimize, "str"):
        prim.check(_has(("greedy", "optimal"), optimize), "KeyError", "there is no path named {0}", optimize)
    elif not is_a(optimize, "bool", "None", "tuple", "list"):
        errors.type_error("{0} is not a path", optimize)


def _in_loop_order(result: Array, terms: Value, output: Value) -> Array:
    """NumPy runs one loop for each label, nested as the terms lie in memory, and the result follows them."""
    every = _distinct((*output, *_chained(meta.map(lambda term: term[1], terms))))
    loops = _model(len(every), *meta.map(lambda term: _aligned(term[0], term[1], every), terms))
    return _as_reduced(result, loops, _count(len(every))[len(output) :])


def _parsed(subscripts: str) -> Value:
    """The labels of each operand, and those of the result or None."""
    text = _without(core.characters(subscripts), (" ",))
    arrow = core.position(text, "-")
    if arrow is None:
        return _operand_labels(text), None
    _require(text[arrow + 1 : arrow + 2] == (">",), "'-' in the subscripts must be part of '->'")
    return _operand_labels(text[:arrow]), _labels(text[arrow + 2 :])


def _operand_labels(text: Value) -> Value:
    comma = core.position(text, ",")
    return (_labels(text),) if comma is None else (_labels(text[:comma]), *_operand_labels(text[comma + 1 :]))


def _labels(text: Value) -> Value:
    dots = core.position(text, ".")
    if dots is not None and _has((text[dots : dots + 3],), (".", ".", ".")):
        text = (*text[:dots], ..., *text[dots + 3 :])
    labels = meta.map(lambda letter: letter if letter is ... else core.position(_LETTERS, letter), text)
    _require(not _has(labels, None), "subscripts must be letters, with at most one ellipsis")
    return labels


def _expanded(labels: Value, extra: int, rank: Value = None) -> Value:
    """With so many labels in place of the ellipsis."""
    at = core.position(labels, ...)
    labels = (
        labels if at is None else _replaced(labels, at, *meta.map(lambda k: k - extra, _count(max(extra, 0))))
    )
    _require(
        rank is None or len(labels) == rank, "an operand of rank {0} has {1} subscripts", rank, len(labels)
    )
    return labels


def _output_labels(given: Value, every: Value) -> Value:
    extra = len(_distinct(_filtered(lambda label: label < 0, every)))
    if given is None:
        once = _filtered(
            lambda label: not _has(every[core.position(every, label) + 1 :], label), _distinct(every)
        )
        return _expanded((..., *_filtered(lambda label: _has(once, label), _count(52))), extra)
    _require(extra == 0 or _has(given, ...), "the result needs an ellipsis, since an operand has one")
    labels = _expanded(given, extra)
    _require(not _without(labels, every), "a subscript of the result is in no operand")
    _require(len(_distinct(labels)) == len(labels), "a subscript of the result is repeated")
    return labels


def _on_diagonals(a: Array, labels: Value) -> Value:
    again = _filtered(lambda k: core.position(labels, labels[k]) != k, _count(len(labels)))
    if not again:
        return a, labels
    i, j = core.position(labels, labels[again[0]]), again[0]
    _require(
        a.shape[i] == a.shape[j], "axes with one subscript have sizes {0} and {1}", a.shape[i], a.shape[j]
    )
    return _on_diagonals(_diagonal(a, 0, i, j), (*_replaced(_replaced(labels, j), i), labels[i]))


def _summed(a: Array, labels: Value, needed: Value) -> Value:
    axes = _places(labels, _without(labels, needed))
    return asarray(prim.reduce_sum(a, *axes)) if axes else a, _among(labels, needed)


def _multiplied(terms: Value, output: Value) -> Value:
    """One term. Each step takes the pair whose product has the fewest axes."""
    if len(terms) == 1:
        return terms[0]

    def step(i: int, j: int) -> Value:
        rest = _replaced(_replaced(terms, j), i)
        needed = (*output, *_chained(meta.map(lambda term: term[1], rest)))
        return terms[i], terms[j], _among(_distinct((*terms[i][1], *terms[j][1])), needed), rest

    steps = _chained(meta.map(lambda j: meta.map(lambda i: step(i, j), _count(j)), _count(len(terms))))
    ranks = meta.map(lambda each: len(each[2]), steps)
    left, right, kept, rest = steps[core.position(ranks, min(ranks)) if ranks[1:] else 0]
    a, a_labels = _summed(left[0], left[1], (*kept, *right[1]))
    b, b_labels = _summed(right[0], right[1], (*kept, *left[1]))
    product = _product_of(a, a_labels, b, b_labels, kept, output)
    return _multiplied((product, *rest), output)


def _product_of(a: Array, left: Value, b: Array, right: Value, kept: Value, output: Value) -> Value:
    rows, columns, shared = _without(left, right), _without(right, left), _among(left, right)
    batch, inner = _among(shared, kept), _without(shared, kept)
    if not (rows and columns and inner):
        # No element is read twice for a sum, so a loop that fuses is as good. It follows the larger operand.
        order = _distinct((*left, *right) if len(left) >= len(right) else (*right, *left))
        order = order if inner else _distinct((*_among(output, order), *order))
        wide = meta.convert(a, prim.float32) if inner and is_half(a.dtype) else a
        total, labels = _summed(asarray(_aligned(wide, left, order) * _aligned(b, right, order)), order, kept)
        return _cast(total, a.dtype, "unsafe"), labels
    a, b = _aligned(a, left, (*batch, *rows, *inner)), _aligned(b, right, (*batch, *inner, *columns))
    first, depth = len(batch), len(inner)
    sizes = broadcast_shapes(a.shape[-depth:], b.shape[first : first + depth])
    heights, widths = a.shape[first:-depth], b.shape[first + depth :]
    a = core.copy(prim.broadcast(a, *a.shape[:-depth], *sizes))
    b = core.copy(prim.broadcast(b, *b.shape[:first], *sizes, *widths))
    a = prim.reshape(a, *a.shape[:first], _product(heights), _product(sizes))
    product = prim.matmul(a, prim.reshape(b, *b.shape[:first], _product(sizes), _product(widths)))
    return prim.reshape(product, *product.shape[:first], *heights, *widths), (*batch, *rows, *columns)

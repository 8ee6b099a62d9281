"""The attributes of slices, and their bounds."""

from .. import Value, core, meta, prim, ufunc
from ..core import is_a
from . import overloads, ranges

start = ranges.start
stop = ranges.stop
step = ranges.step

# No sequence is this long.
_FAR = 1 << 61


def _with_integers(part: Value) -> Value:
    """The same slice, in which each bound is None or an int."""
    return core.make("slice", *meta.map(_bound, core.items(part)))


def _bound(x: Value) -> Value:
    if x is None:
        return None
    if is_a(x, "float", "complex", "str"):
        core.fail("bad-slice", "TypeError", "the bounds of a slice must be integers or None, not {0}", x)
    is_wide = is_a(x, "scalar", "array") and core.dtype(x) is prim.uint64
    return core.size(overloads.as_index(ufunc.minimum(x, _FAR) if is_wide else x))

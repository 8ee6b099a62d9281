"""The attributes of dtypes."""

from .. import core
from ..numpy._core.tuples import _filtered
from ..numpy._core.types import _SPELLINGS, _scalar_type_of

kind = property(core.dtype_kind)
itemsize = property(core.item_size)
name = property(lambda x: core.text("{0}", x))
__name__ = name  # type: ignore[assignment]
type = property(_scalar_type_of)
char = property(lambda x: core.split(_filtered(lambda row: row[0] is x, _SPELLINGS)[0][1])[0])

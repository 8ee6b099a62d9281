"""The attributes of dtypes."""

from . import core, numpy

kind = property(core.dtype_kind)
itemsize = property(core.item_size)
name = property(lambda x: core.text("{0}", x))
__name__ = name  # type: ignore[assignment]
type = property(numpy._scalar_type_of)
char = property(lambda x: core.split(numpy._filtered(lambda row: row[0] is x, numpy._SPELLINGS)[0][1])[0])

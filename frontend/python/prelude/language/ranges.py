"""The attributes of ranges."""

from .. import prim

start = property(lambda x: prim.tuple_getitem(x, 0))
stop = property(lambda x: prim.tuple_getitem(x, 1))
step = property(lambda x: prim.tuple_getitem(x, 2))

"""All that a module needs from a layer above its own, such as NumPy's indexing for `a[i]`.

No import may lead upward or in a circle, so these are found by their paths when a program first needs them.
Elsewhere `core.lookup` only finds a meta-graph, or a name that is computed, such as an attribute's.
"""

from .. import core

abs = core.lookup("numpy", "abs")
asarray = core.lookup("numpy", "asarray")
dtype = core.lookup("numpy", "dtype")
errstate = core.lookup("numpy", "errstate")
finfo = core.lookup("numpy", "finfo")
iinfo = core.lookup("numpy", "iinfo")
isfinite = core.lookup("numpy", "isfinite")
isinf = core.lookup("numpy", "isinf")
isnan = core.lookup("numpy", "isnan")
ndarray = core.lookup("numpy", "ndarray")
nextafter = core.lookup("numpy", "nextafter")
positive = core.lookup("numpy", "positive")
round = core.lookup("numpy", "round")
deliver = core.lookup("numpy._core.convert", "_deliver")
new_scalar = core.lookup("numpy._core.convert", "_new_scalar")
store = core.lookup("numpy._core.convert", "_store")
power_operator = core.lookup("numpy._core.elementwise", "_power_operator")
array_from_python = core.lookup("numpy._core.from_python", "_from_object")
read_array = core.lookup("numpy._core.index", "_read")
write_array = core.lookup("numpy._core.index", "_write")
matrix_product = core.lookup("numpy._core.products", "_matrix_product")
as_dtype = core.lookup("numpy._core.types", "_dtype")
same_dtype = core.lookup("numpy._core.types", "_same_dtype")
scalar_type_of = core.lookup("numpy._core.types", "_scalar_type_of")
store_leading_powers = core.lookup("numpy._core.ufuncs", "_store_leading_powers")
ABSENT_FROM_ARRAYS = core.lookup("ndarray", "_ABSENT")
Flags = core.lookup("ndarray", "_Flags")
Flat = core.lookup("ndarray", "_Flat")
set_array_attribute = core.lookup("ndarray", "_set")
scalar_lacks = core.lookup("scalars", "_lacks")

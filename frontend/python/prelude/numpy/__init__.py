"""`numpy`, which has exactly the names that are imported here."""

from ._core.convert import False_, True_, array, asarray, e, euler_gamma, inf, iscomplexobj, isrealobj, nan
from ._core.convert import ndim, newaxis, pi, shape, size
from ._core.create import arange, asanyarray, ascontiguousarray, asfortranarray, copy, empty, empty_like
from ._core.create import from_dlpack, fromiter, full, full_like, ndarray, ones, ones_like, require, zeros
from ._core.create import zeros_like
from ._core.elementwise import abs, absolute, acos, acosh, add, angle, arccos, arccosh, arcsin, arcsinh
from ._core.elementwise import arctan, arctan2, arctanh, around, asin, asinh, atan, atan2, atanh, bitwise_and
from ._core.elementwise import bitwise_count, bitwise_invert, bitwise_left_shift, bitwise_not, bitwise_or
from ._core.elementwise import bitwise_right_shift, bitwise_xor, ceil, clip, conj, conjugate, copysign, cos
from ._core.elementwise import cosh, divide, divmod, equal, exp, expm1, fix, float_power, floor, floor_divide
from ._core.elementwise import fmax, fmin, fmod, gcd, greater, greater_equal, hypot, imag, invert, isclose
from ._core.elementwise import iscomplex, isfinite, isinf, isnan, isneginf, isposinf, isreal, lcm, left_shift
from ._core.elementwise import less, less_equal, log, log10, log1p, log2, logical_and, logical_not
from ._core.elementwise import logical_or, logical_xor, maximum, minimum, mod, multiply, nan_to_num, negative
from ._core.elementwise import not_equal, positive, pow, power, real, reciprocal, remainder, right_shift
from ._core.elementwise import rint, round, select, sign, sin, sinh, sqrt, square, subtract, tan, tanh
from ._core.elementwise import true_divide, trunc, where
from ._core.floats import cbrt, deg2rad, degrees, exp2, fabs, frexp, heaviside, i0, ldexp, logaddexp
from ._core.floats import logaddexp2, modf, nextafter, rad2deg, radians, signbit, sinc, spacing
from ._core.index import argwhere, choose, compress, extract, flatnonzero, ix_, nonzero, place, put
from ._core.index import put_along_axis, putmask, ravel_multi_index, take, take_along_axis, unravel_index
from ._core.join import append, array_split, block, column_stack, concat, concatenate, dsplit, dstack, hsplit
from ._core.join import hstack, row_stack, split, stack, unstack, vsplit, vstack
from ._core.order import isfortran
from ._core.products import cross, dot, inner, kron, matmul, matvec, outer, tensordot, vdot, vecdot, vecmat
from ._core.reduce import all, allclose, amax, amin, any, argmax, argmin, array_equal, average, count_nonzero
from ._core.reduce import cumprod, cumsum, cumulative_prod, cumulative_sum, max, mean, min, nanargmax
from ._core.reduce import nanargmin, nancumprod, nancumsum, nanmax, nanmean, nanmin, nanprod, nanstd, nansum
from ._core.reduce import nanvar, prod, ptp, std, sum, var
from ._core.shape import atleast_1d, atleast_2d, atleast_3d, broadcast_arrays, broadcast_shapes, broadcast_to
from ._core.shape import expand_dims, flip, fliplr, flipud, matrix_transpose, moveaxis, permute_dims, ravel
from ._core.shape import reshape, rollaxis, rot90, squeeze, swapaxes, transpose
from ._core.sort import argpartition, argsort, digitize, lexsort, partition, searchsorted, sort, sort_complex
from ._core.types import astype, bfloat16, bool_ as bool, bool_, byte, can_cast, cdouble, complex128
from ._core.types import complex64, complexfloating, csingle, double, dtype, finfo, float16, float32, float64
from ._core.types import floating, generic, half, iinfo, inexact, int16, int32, int64, int8, int_, intc
from ._core.types import integer, intp, isdtype, isscalar, issubdtype, iterable, long, longlong, number
from ._core.types import promote_types, result_type, short, signedinteger, single, ubyte, uint, uint16
from ._core.types import uint32, uint64, uint8, uintc, uintp, ulong, ulonglong, unsignedinteger, ushort
from ._core.ufuncs import copyto, errstate, seterr
from .lib._edit import delete, insert, pad, repeat, resize, roll, tile, trim_zeros
from .lib._einsum import einsum
from .lib._grids import apply_along_axis, c_, fromfunction, geomspace, index_exp, indices, linspace, logspace
from .lib._grids import meshgrid, mgrid, ndenumerate, ndindex, ogrid, piecewise, r_, s_, vectorize
from .lib._matrices import diag, diag_indices, diag_indices_from, diagflat, diagonal, eye, fill_diagonal
from .lib._matrices import identity, trace, tri, tril, tril_indices, tril_indices_from, triu, triu_indices
from .lib._matrices import triu_indices_from, vander
from .lib._quantiles import median, nanmedian, nanpercentile, nanquantile, percentile, quantile
from .lib._sets import intersect1d, isin, setdiff1d, setxor1d, union1d, unique, unique_all, unique_counts
from .lib._sets import unique_inverse, unique_values
from .lib._signal import bartlett, blackman, convolve, correlate, diff, ediff1d, gradient, hamming, hanning
from .lib._signal import interp, kaiser, polyadd, polyder, polyfit, polyint, polymul, polysub, polyval
from .lib._signal import trapezoid, unwrap
from .lib._statistics import bincount, corrcoef, cov, histogram, histogram2d, histogram_bin_edges, histogramdd

"""The attributes of ufuncs, each of which is a method that is bound to its operation."""

from . import numpy

accumulate = numpy._ufunc_accumulate
at = numpy._ufunc_at
outer = numpy._ufunc_outer
reduce = numpy._ufunc_reduce
reduceat = numpy._ufunc_reduceat

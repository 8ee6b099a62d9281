"""The attributes of ufuncs, each of which is a method that is bound to its operation."""

from ..numpy._core.ufunc_methods import _ufunc_accumulate, _ufunc_at, _ufunc_outer, _ufunc_reduce
from ..numpy._core.ufunc_methods import _ufunc_reduceat

accumulate = _ufunc_accumulate
at = _ufunc_at
outer = _ufunc_outer
reduce = _ufunc_reduce
reduceat = _ufunc_reduceat

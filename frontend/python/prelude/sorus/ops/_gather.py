"""The gather family and concatenation in `sorus.ops`, on composite/indexing/gather.cc."""

from . import Array, Value, meta, numpy


def concat(tensors: Value, axis: int = 0) -> Array:
    """Joins one or more arrays of one dtype and rank. Their other sizes must agree."""
    return meta.concat(tensors, axis)


def gather(params: Array, indices: Value, axis: int = 0, batch_dims: int = 0, *, wrap: bool = True) -> Array:
    """Takes slices along an axis, of shape params[:axis] + indices[batch_dims:] + params[axis + 1:].

    A negative batch_dims counts from the rank of the indices. A negative index counts from the end if
    `wrap`, and is otherwise an IndexError, as one past the end always is.
    """
    return meta.gather(numpy.asarray(params), numpy._index_array(indices), axis, batch_dims, wrap)


def gather_nd(params: Array, indices: Value, batch_dims: int = 0, *, wrap: bool = True) -> Array:
    """Takes a slice for each row of k indices, of shape indices[:-1] + params[batch_dims + k:].

    Each index is checked on its own axis, and wraps as in gather.
    """
    return meta.gather_nd(numpy.asarray(params), numpy._index_array(indices), batch_dims, wrap)

"""What sorus.ops should give, mostly one element at a time."""

import math

import numpy as np


def concat(tensors, axis=0):
    _require(len({tensor.dtype for tensor in tensors}) <= 1)
    return np.concatenate(tensors, axis)


def _position(index, size, wrap):
    if not (-size if wrap else 0) <= index < size:
        raise IndexError(index)
    return index


def _require(condition):
    if not condition:
        raise ValueError


def gather(params, indices, axis=0, batch_dims=0, *, wrap=True):
    indices = np.asarray(indices)
    axis = range(params.ndim)[axis]
    batch = batch_dims + indices.ndim if batch_dims < 0 else batch_dims
    _require(0 <= batch <= min(axis, indices.ndim) and params.shape[:batch] == indices.shape[:batch])
    for index in indices.flat:
        _position(index, params.shape[axis], wrap)
    out = np.empty(params.shape[:axis] + indices.shape[batch:] + params.shape[axis + 1 :], params.dtype)
    end = axis + indices.ndim - batch
    for at in np.ndindex(out.shape):
        out[at] = params[(*at[:axis], indices[at[:batch] + at[axis:end]], *at[end:])]
    return out


def gather_nd(params, indices, batch_dims=0, *, wrap=True):
    indices = np.asarray(indices)
    _require(0 <= batch_dims < indices.ndim and params.shape[:batch_dims] == indices.shape[:batch_dims])
    if batch_dims + indices.shape[-1] > params.ndim:
        raise IndexError("too many indices")
    out = np.empty(indices.shape[:-1] + params.shape[batch_dims + indices.shape[-1] :], params.dtype)
    for at in np.ndindex(indices.shape[:-1]):
        row = [_position(i, size, wrap) for i, size in zip(indices[at], params.shape[batch_dims:])]
        out[at] = params[(*at[:batch_dims], *row)]
    return out


def _each(value, count):
    values = list(value) if isinstance(value, tuple | list) else [value] * count
    _require(len(values) == count)
    return values


def _split(total, padding):
    half = max(total, 0) // 2
    return (half, max(total, 0) - half)[:: 1 if padding == "same" else -1]


def _windows(lengths, sizes, strides, padding, dilations, ceil_mode=False):
    """For each axis: the positions that each window covers, and the range that the padding reaches."""
    rank, axes = len(lengths), []
    options = (
        _each(option, rank) for option in (sizes, strides, 0 if padding == "valid" else padding, dilations)
    )
    for length, size, stride, margin, dilation in zip(lengths, *options):
        _require(min(size, stride, dilation) > 0)
        span = (size - 1) * dilation + 1
        if isinstance(margin, str):
            margin = _split((math.ceil(length / stride) - 1) * stride + span - length, margin)
        before, after = _each(margin, 2)
        starts = list(range(-before, length + after - span + 1, stride))
        following = -before + len(starts) * stride
        if ceil_mode and following < length and following + span - stride < length + after:
            starts.append(following)
        _require(starts)
        axes.append(([range(s, s + span, dilation) for s in starts], range(-before, length + after)))
    return axes


def _taps(axes, at, ranges):
    """The offset within the window at `at`, and the position, of each of its elements in these ranges."""
    windows = [axis[0][i] for axis, i in zip(axes, at)]
    for offset in np.ndindex(*map(len, windows)):
        position = tuple(window[k] for window, k in zip(windows, offset))
        if all(p in inside for p, inside in zip(position, ranges)):
            yield offset, position


def conv(x, weights, bias=None, strides=1, padding=0, dilations=1, groups=1):
    _require(x.shape[1] == weights.shape[1] * groups and len(weights) % groups == 0)
    axes = _windows(x.shape[2:], weights.shape[2:], strides, padding, dilations)
    out = np.zeros((len(x), len(weights), *(len(axis[0]) for axis in axes)), np.result_type(x, np.float64))
    width = weights.shape[1]
    for m, *at in np.ndindex(out.shape[1:]):
        first = m // (len(weights) // groups) * width
        for offset, position in _taps(axes, at, list(map(range, x.shape[2:]))):
            out[:, m, *at] += x[:, first : first + width, *position] @ weights[m, :, *offset].astype(
                out.dtype
            )
    return _biased(out, bias).astype(np.result_type(x, weights))


def _biased(out, bias):
    return out if bias is None else out + _by_channel(bias, out)


def conv_transpose(x, weights, bias=None, strides=1, padding=0, dilations=1, groups=1, output_padding=0):
    _require(x.shape[1] == len(weights) and len(weights) % groups == 0)
    rank, starts, lengths = x.ndim - 2, [], []
    strides, dilations = _each(strides, rank), _each(dilations, rank)
    options = zip(
        x.shape[2:], weights.shape[2:], strides, dilations, _each(padding, rank), _each(output_padding, rank)
    )
    for length, size, stride, dilation, margin, extra in options:
        full = (length - 1) * stride + (size - 1) * dilation + 1 + extra
        named = isinstance(margin, str)
        before, after = _split(full - length * stride, margin) if named else _each(margin, 2)
        starts.append(before)
        lengths.append(length * stride if named else full - before - after)
    _require(min(*x.shape[2:], *lengths) > 0)
    width = weights.shape[1]
    out = np.zeros((len(x), width * groups, *lengths))
    for c, *at in np.ndindex(x.shape[1:]):
        first = c // (len(weights) // groups) * width
        for offset in np.ndindex(weights.shape[2:]):
            position = np.multiply(at, strides) + np.multiply(offset, dilations) - starts
            if (position >= 0).all() and (position < lengths).all():
                out[:, first : first + width, *position] += np.outer(x[:, c, *at], weights[c, :, *offset])
    return _biased(out, bias).astype(np.result_type(x, weights))


def _pool(combine, x, sizes, strides, padding, dilations, ceil_mode):
    axes = _windows(x.shape[2:], sizes, sizes if strides is None else strides, padding, dilations, ceil_mode)
    out = np.empty((*x.shape[:2], *(len(axis[0]) for axis in axes)), x.dtype)
    for at in np.ndindex(out.shape[2:]):
        terms = [x[:, :, *position] for _, position in _taps(axes, at, list(map(range, x.shape[2:])))]
        out[:, :, *at] = combine(terms, len(list(_taps(axes, at, [axis[1] for axis in axes]))))
    return out


def max_pool(x, sizes, strides=None, padding=0, dilations=1, ceil_mode=False):
    return _pool(lambda terms, _: np.max(terms, 0), x, sizes, strides, padding, dilations, ceil_mode)


def average_pool(x, sizes, strides=None, padding=0, dilations=1, ceil_mode=False, count_padding=False):
    def mean(terms, padded):
        return np.sum(terms, 0, np.float64) / (padded if count_padding else len(terms))

    return _pool(mean, x, sizes, strides, padding, dilations, ceil_mode)


def pad(x, padding, mode="constant", value=0):
    margins = np.array([_each(margin, 2) for margin in _each(padding, x.ndim)])
    added, cuts = np.maximum(margins, 0), np.maximum(-margins, 0)

    def crop(y):
        _require((cuts.sum(1) <= y.shape).all())
        return y[tuple(slice(before, size - after) for size, (before, after) in zip(y.shape, cuts))]

    if mode == "constant":
        return crop(np.pad(x, added, constant_values=value)).copy()
    return np.pad(crop(x), added, mode)


def erf(x):
    return np.vectorize(math.erf, [x.dtype])(x)


def log_softmax(x, axis=-1):
    return (x - np.logaddexp.reduce(x.astype(np.float64), axis, keepdims=True)).astype(x.dtype)


def softmax(x, axis=-1):
    return np.exp(log_softmax(x.astype(np.float64), axis)).astype(x.dtype)


def _by_channel(vector, x):
    _require(vector is None or vector.shape == x.shape[1:2])
    return None if vector is None else vector.reshape(len(vector), *[1] * (x.ndim - 2))


def _affine(y, scale, bias, dtype):
    return (y * (1 if scale is None else scale) + (0 if bias is None else bias)).astype(dtype)


def _standard(x, axes, epsilon):
    x = x.astype(np.float64)
    return (x - x.mean(tuple(axes), keepdims=True)) / np.sqrt(x.var(tuple(axes), keepdims=True) + epsilon)


def layer_norm(x, scale=None, bias=None, axis=-1, epsilon=1e-5):
    return _affine(_standard(x, range(x.ndim)[axis:], epsilon), scale, bias, x.dtype)


def rms_norm(x, scale=None, bias=None, axis=-1, epsilon=1e-5):
    power = np.mean(x.astype(np.float64) ** 2, tuple(range(x.ndim)[axis:]), keepdims=True)
    return _affine(x / np.sqrt(power + epsilon), scale, bias, x.dtype)


def batch_norm(x, scale=None, bias=None, mean=None, variance=None, epsilon=1e-5):
    if mean is None:
        y = _standard(x, (0, *range(2, x.ndim)), epsilon)
    else:
        y = (x - _by_channel(mean, x)) / np.sqrt(_by_channel(variance, x) + epsilon)
    return _affine(y, _by_channel(scale, x), _by_channel(bias, x), x.dtype)


def group_norm(x, groups, scale=None, bias=None, epsilon=1e-5):
    y = np.concatenate([_standard(part, range(1, x.ndim), epsilon) for part in np.split(x, groups, 1)], 1)
    return _affine(y, _by_channel(scale, x), _by_channel(bias, x), x.dtype)


def instance_norm(x, scale=None, bias=None, epsilon=1e-5):
    return _affine(
        _standard(x, range(2, x.ndim), epsilon), _by_channel(scale, x), _by_channel(bias, x), x.dtype
    )


def _unpacked(data):
    return data[..., 0].astype(float) + 1j * data[..., 1].astype(float)


def _packed(z, dtype):
    return np.stack((z.real, z.imag), -1).astype(dtype)


def _fourier(transform, data, axes, sizes):
    _require(data.ndim >= 2 and data.shape[-1] == 2)
    axes = [range(data.ndim - 1)[axis] for axis in axes]
    _require(len(set(axes)) == len(axes))
    z = _unpacked(data)
    for axis, size in zip(axes, [-1] * len(axes) if sizes is None else sizes, strict=True):
        z = transform(z, None if size == -1 else size, axis)
    return _packed(z, data.dtype)


def dft(data, axes, signal_size=None):
    return _fourier(np.fft.fft, data, axes, signal_size)


def idft(data, axes, signal_size=None):
    return _fourier(np.fft.ifft, data, axes, signal_size)


def complex_mul(a, b):
    _require(a.dtype == b.dtype and a.ndim == 5 and a.shape[-1] == 2)
    _require(b.shape in (a.shape, (a.shape[0], 1, *a.shape[2:])))
    return _packed(_unpacked(a) * _unpacked(b), a.dtype)


def top_k(x, k, axis=-1, largest=True):
    _require(0 <= k <= x.shape[axis])

    def best(row):
        keys = [(True, 0) if value != value else (False, value) for value in row.tolist()]
        return np.array(sorted(range(len(row)), key=keys.__getitem__, reverse=largest)[:k], int)

    positions = np.apply_along_axis(best, axis, x)
    return np.take_along_axis(x, positions, axis), positions

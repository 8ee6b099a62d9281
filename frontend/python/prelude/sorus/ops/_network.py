"""The operators of neural networks in `sorus.ops`. Images are [batch, channels, spatial...]."""

from ... import Array, Number, Value, meta, ufunc


def conv(
    x: Array,
    weights: Array,
    bias: Array = None,
    strides: Value = 1,
    padding: Value = 0,
    dilations: Value = 1,
    groups: int = 1,
) -> Array:
    """Correlates x [N, C, spatial...] with weights [M, C / groups, sizes...], and adds bias [M].

    Strides and dilations are an int, or one for each spatial axis. Padding is with zeros. It is an int,
    or for each spatial axis an int or a pair (before, after), or a name: "valid" is none, and "same" and
    "same_lower" give ceil(length / stride) results, with an odd margin after and before the data.
    """
    return meta.conv(x, weights, bias, strides, padding, dilations, groups)


def conv_transpose(
    x: Array,
    weights: Array,
    bias: Array = None,
    strides: Value = 1,
    padding: Value = 0,
    dilations: Value = 1,
    groups: int = 1,
    output_padding: Value = 0,
) -> Array:
    """The adjoint of conv, for x [N, C, spatial...] and weights [C, M / groups, sizes...], plus bias [M].

    An axis gets (length - 1) stride + (size - 1) dilation + 1 + output_padding results, less the padding.
    With "same" or "same_lower" it gets length * stride.
    """
    return meta.conv_transpose(x, weights, bias, strides, padding, dilations, groups, output_padding)


def max_pool(
    x: Array,
    sizes: Value,
    strides: Value = None,
    padding: Value = 0,
    dilations: Value = 1,
    ceil_mode: bool = False,
) -> Array:
    """The greatest element of each window of x [N, C, spatial...]. Strides default to the sizes.

    The other arguments are as in conv, but padding never wins. With ceil_mode, a last window may hang over
    the end, if it starts before the end of the data.
    """
    return meta.max_pool(x, sizes, sizes if strides is None else strides, padding, dilations, ceil_mode)


def average_pool(
    x: Array,
    sizes: Value,
    strides: Value = None,
    padding: Value = 0,
    dilations: Value = 1,
    ceil_mode: bool = False,
    count_padding: bool = False,
) -> Array:
    """The mean of each window, as in max_pool. Padding counts as zeros if count_padding, else not at all."""
    strides = sizes if strides is None else strides
    return meta.average_pool(x, sizes, strides, padding, dilations, ceil_mode, count_padding)


def pad(x: Array, padding: Value, mode: str = "constant", value: Number = 0) -> Array:
    """Adds margins: an int, or for each axis an int or a pair (before, after). A negative one crops.

    The mode is "constant", "edge", "reflect", "symmetric" or "wrap", as in NumPy. All but the first repeat
    only what cropping leaves.
    """
    return meta.pad(x, padding, mode, value)


def erf(x: Array) -> Array:
    """The error function of each element."""
    return ufunc.erf(x)


def softmax(x: Array, axis: int = -1) -> Array:
    """exp(x) / sum(exp(x)) along an axis, without overflow."""
    return meta.softmax(x, axis)


def log_softmax(x: Array, axis: int = -1) -> Array:
    """x - log(sum(exp(x))) along an axis, without overflow."""
    return meta.log_softmax(x, axis)


def layer_norm(
    x: Array, scale: Array = None, bias: Array = None, axis: int = -1, epsilon: float = 1e-5
) -> Array:
    """(x - mean) / sqrt(variance + epsilon) * scale + bias, over all the axes from `axis` on."""
    return meta.layer_norm(x, scale, bias, axis, epsilon)


def rms_norm(
    x: Array, scale: Array = None, bias: Array = None, axis: int = -1, epsilon: float = 1e-5
) -> Array:
    """x / sqrt(mean(x * x) + epsilon) * scale + bias, over all the axes from `axis` on."""
    return meta.rms_norm(x, scale, bias, axis, epsilon)


def batch_norm(
    x: Array,
    scale: Array = None,
    bias: Array = None,
    mean: Array = None,
    variance: Array = None,
    epsilon: float = 1e-5,
) -> Array:
    """(x - mean) / sqrt(variance + epsilon) * scale + bias, for x [N, C, ...] and vectors [C].

    Without a mean and a variance, it takes those of each channel of this batch.
    """
    return meta.batch_norm(x, scale, bias, mean, variance, epsilon)


def group_norm(
    x: Array, groups: int, scale: Array = None, bias: Array = None, epsilon: float = 1e-5
) -> Array:
    """Normalises each group of channels of each item of x [N, C, ...]. The scale and the bias are [C]."""
    return meta.group_norm(x, scale, bias, groups, epsilon)


def instance_norm(x: Array, scale: Array = None, bias: Array = None, epsilon: float = 1e-5) -> Array:
    """Normalises each channel of each item of x [N, C, spatial...]. The scale and the bias are [C]."""
    return meta.instance_norm(x, scale, bias, epsilon)

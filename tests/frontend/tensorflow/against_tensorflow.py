"""Has TensorFlow write graphs and SavedModels, and compares `sorus run` and `sorus infer` with its results.

It needs `scripts/setup --models`. Each program is traced twice: for the sizes of its arguments, and with the
first size of each unknown.
"""

import argparse
import itertools
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers

RANDOM = np.random.default_rng(0)


def real(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def complex_(*shape):
    return real(*shape) + 1j * real(*shape)


def ints(bound, *shape, low=0):
    return np.asarray(RANDOM.integers(low, bound, shape), np.int32)


def gathers():
    for rank, index_rank, make in itertools.product(range(1, 5), range(4), (real, complex_)):
        shape = (2, 3, 5, 4)[:rank]
        for axis, batch in itertools.product(range(-rank, rank), range(-index_rank, index_rank + 1)):
            shared = batch + index_rank * (batch < 0)
            if shared > axis % rank:
                continue
            params, indices = make(*shape), ints(shape[axis], *(shape[:shared] + (6, 2, 3))[:index_rank])
            name = f"{make.__name__}{rank}_{index_rank}_{axis}_{batch}"
            yield (
                f"gather_v2_{name}",
                lambda p, i, a=axis, b=batch: tf.raw_ops.GatherV2(params=p, indices=i, axis=a, batch_dims=b),
                (params, indices),
            )
            if axis == batch == 0:
                yield f"gather_{name}", lambda p, i: tf.raw_ops.Gather(params=p, indices=i), (params, indices)
            if axis == batch >= 0:
                table = tf.Variable(params)
                read = lambda i, v=table, b=batch: tf.raw_ops.ResourceGather(  # noqa: E731
                    resource=v.handle, indices=i, dtype=v.dtype, batch_dims=b
                )
                yield f"resource_gather_{name}", read, (indices,), table
        for depth in range(rank + 1):
            indices = ints(2, *(3, 2, 4)[:index_rank], depth)
            pick = lambda p, i, k=depth: tf.gather_nd(p, tf.ensure_shape(i, [*i.shape[:-1], k]))  # noqa: E731
            yield f"gather_nd_{make.__name__}{rank}_{index_rank}_{depth}", pick, (make(*shape), indices)


def accumulate(x):
    rows = tf.TensorArray(tf.float32, 0, dynamic_size=True)
    for row in x:
        if tf.reduce_sum(row) > -1:
            rows = rows.write(rows.size(), row * 2)
    return rows.stack()


def grow(x):
    invariants = (tf.TensorShape([]), tf.TensorShape([None, 4]))
    return tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, tf.concat([y, y], 0)), (0, x), invariants)


def functions():
    x, z, n, image = real(3, 4), complex_(3, 4), ints(9, 3, 4, low=-9), real(2, 7, 6, 4)
    for name in (
        "abs acos asin asinh atan ceil cos cosh erf erfc exp expm1 floor is_finite is_inf is_nan log "
        "log1p negative reciprocal rint round rsqrt sigmoid sign sin sinh softplus softsign sqrt square tan "
        "tanh cumsum cumprod argmax argmin "
        "reduce_logsumexp reduce_euclidean_norm reduce_std reduce_prod count_nonzero l2_normalize"
    ).split():
        yield name, getattr(tf.math, name), (3 * x,)
    for (
        name
    ) in "abs angle conj real imag exp log sqrt tanh sign square reciprocal reduce_sum reduce_mean".split():
        yield f"complex_{name}", getattr(tf.math, name), (z,)
    for name in "add subtract multiply divide pow squared_difference equal not_equal divide_no_nan".split():
        yield f"complex_{name}", getattr(tf.math, name), (z, complex_(4))
    for name in "floordiv floormod maximum minimum less greater_equal".split():
        yield name, getattr(tf.math, name), (x, real(4))
        yield f"int_{name}", getattr(tf.math, name), (n, np.int32([4, -4, 3, 7]))
    for name in "fft ifft fft2d ifft2d fft3d ifft3d irfft irfft2d irfft3d".split():
        yield name, getattr(tf.signal, name), (complex_(2, 3, 5, 6),)
    for name, length in (
        ("rfft", [9]),
        ("rfft", [4]),
        ("rfft", None),
        ("rfft2d", [4, 8]),
        ("rfft3d", [3, 5, 6]),
    ):
        transform = getattr(tf.signal, name)
        yield f"{name}_{length}", lambda x, f=transform, n=length: f(x, n), (real(2, 3, 5, 6),)
    for name in "relu relu6 elu selu gelu leaky_relu softmax log_softmax silu l2_loss".split():
        yield name, getattr(tf.nn, name), (4 * x,)
    signal = real(2, 300)
    spoilt = np.select([image > 1, image < -1.5], [np.float32(np.nan), np.float32(-np.inf)], image)
    programs = {
        "irfft_odd": (lambda z: tf.signal.irfft(z, [7]), z),
        "stft": (lambda x: tf.signal.stft(x, 64, 16), signal),
        "stft_padded": (lambda x: tf.signal.stft(x, 50, 30, pad_end=True), signal),
        "stft_of_any_length": (lambda x: tf.signal.stft(x, 50, 20, 128), signal[0]),
        "stft_of_any_length_padded": (lambda x: tf.signal.stft(x, 48, 12, pad_end=True), signal[0]),
        "stft_by_data": (lambda x, n: tf.signal.stft(x, n, n // 2), signal, np.int32(40)),
        "inverse_stft": (lambda z: tf.signal.inverse_stft(z, 16, 4), complex_(2, 5, 9)),
        "dct": (tf.signal.dct, x),
        "fftshift": (tf.signal.fftshift, x),
        "complex": (lambda x: tf.cast(tf.complex(x, -x), tf.float32), x),
        "complex_matmul": (lambda z: tf.matmul(z, z, adjoint_b=True), complex_(2, 3, 4)),
        "gather_by_axis": (
            lambda x, i, a: tf.raw_ops.GatherV2(params=x, indices=i, axis=a),
            x,
            ints(3, 2),
            np.int32(-1),
        ),
        "gather_by_found_axis": (
            lambda x: tf.gather(x, [0, 1], axis=tf.argmax(x[0, :2], output_type=tf.int32)),
            x,
        ),
        "gather_nd_batched": (lambda x, i: tf.gather_nd(x, i, batch_dims=1), real(2, 3, 4), ints(3, 2, 5, 2)),
        "concat": (lambda x: tf.concat([x, x[:1], 2 * x], -2), x),
        "slices": (
            lambda x: (x[::-1, 1:-1, ..., None], x[-1, 5:1:-2], x[..., 2], x[:, None, -100:100:3]),
            image,
        ),
        "slices_by_data": (
            lambda x, i: (x[i:], x[:, i], x[::i], tf.slice(x, [i, 1], [-1, i])),
            x,
            np.int32(2),
        ),
        "splits": (lambda x: (tf.split(x, 2, 1), tf.split(x, [1, -1]), tf.unstack(x, axis=1)), x),
        "shapes": (
            lambda x: (tf.shape(x), tf.size(x), tf.rank(x), tf.shape_n([x, x[0]]), tf.ones_like(x)),
            x,
        ),
        "reshapes": (
            lambda x: (tf.reshape(x, [-1, 2]), tf.squeeze(x[:1]), tf.tile(x, [2, 3]), tf.stack([x, x], 1)),
            x,
        ),
        "pads": (
            lambda x: [tf.pad(x, [[1, 2], [2, 0]], mode) for mode in ("CONSTANT", "REFLECT", "SYMMETRIC")],
            x,
        ),
        "moves": (lambda x: (tf.reverse(x, [1]), tf.roll(x, 5, 0), tf.transpose(x), tf.repeat(x, 2, 0)), x),
        "masks": (lambda x: (tf.where(x > 0), tf.where(x > 0, x, 0.5), tf.boolean_mask(x, x > 0)), x),
        "bands": (lambda x: (tf.linalg.band_part(x, 1, 0), tf.linalg.diag(x), tf.eye(tf.shape(x)[0])), x),
        "searches": (lambda x, n: (tf.math.top_k(x, 2), tf.unique_with_counts(n[0] // 4), tf.sort(x)), x, n),
        "one_hot": (lambda n: tf.one_hot(n, 5, axis=1), n),
        "scatters": (
            lambda x: (tf.tensor_scatter_nd_add(x, [[1], [1]], x[:2]), tf.scatter_nd([[2, 1]], [1], [3, 3])),
            x,
        ),
        "segments": (lambda x: tf.math.unsorted_segment_sum(x, [2, -1, 2], 4), x),
        "products": (
            lambda x: (tf.tensordot(x, x, [[1], [1]]), tf.einsum("ij,kj->ki", x, x), x @ tf.transpose(x)),
            x,
        ),
        "ranges": (
            lambda x: (tf.range(tf.shape(x)[0], 0, -2), tf.linspace(0.0, x[0, 0], 5), tf.range(0.5, 3, 0.75)),
            x,
        ),
        "bits": (
            lambda x, n: (tf.bitcast(x, tf.uint8), n & 5, tf.truncatediv(n, 4), tf.truncatemod(n, 4)),
            x,
            n,
        ),
        "resizes": (lambda x: [tf.image.resize(x, (11, 4), way) for way in ("bilinear", "nearest")], image),
        "old_resize": (lambda x: tf.compat.v1.image.resize_bilinear(x, (9, 9), align_corners=True), image),
        "blocks": (
            lambda x: (tf.nn.depth_to_space(x, 2), tf.nn.space_to_depth(x[:, 1:], 2), tf.nn.lrn(x, 1)),
            image,
        ),
        "atrous": (
            lambda x, w: tf.nn.atrous_conv2d(x, tf.reshape(w, (3, 2, 4, 5)), 2, "SAME"),
            image,
            real(3, 2, 4, 5),
        ),
        "explicit": (
            lambda x, w: tf.nn.conv2d(x, tf.reshape(w, (3, 2, 4, 5)), 2, [[0, 0], [1, 2], [0, 1], [0, 0]]),
            image,
            real(3, 2, 4, 5),
        ),
        "fused_norm": (lambda x: tf.compat.v1.nn.fused_batch_norm(x, x[0, 0, 0], x[0, 0, 1]), image),
        "cond": (lambda x: tf.cond(x[0, 0] > 0, lambda: x[1:], lambda: -x), x),
        "cond_of_two_ranks": (lambda x: 2 * tf.cond(x[0, 0] > 0, lambda: x[1], lambda: x), x),
        "case": (lambda x, i: tf.switch_case(i, [lambda: x, lambda: -x, lambda: x * x]), x, np.int32(1)),
        "grow": (grow, x),
        "map_fn": (lambda x: tf.map_fn(tf.nn.softmax, x), x),
        "scan": (lambda x: tf.scan(lambda a, b: a * b, x, reverse=True), x),
        "accumulate": (accumulate, x),
        "nested_call": (lambda x: tf.function(lambda y: tf.reshape(y, [-1, tf.shape(x)[0]]))(x), x),
        "nan_searches": (
            lambda x: (tf.argmax(x, 1), tf.argmin(x, 1), tf.nn.max_pool2d(x, 2, 1, "SAME")),
            spoilt,
        ),
        "nan_resize": (lambda x: tf.image.resize(x, (11, 9)), spoilt),
        "nan_bounds": (
            lambda x: tf.raw_ops.ClipByValue(t=x, clip_value_min=x[::-1], clip_value_max=-x),
            spoilt,
        ),
        "truncate": (lambda x: tf.raw_ops.Cast(x=x, DstT=tf.float16, Truncate=True), x),
        "asserts": (lambda x: (tf.debugging.assert_less(x, 100.0), x)[1], x),
    }
    for name, (function, *arguments) in programs.items():
        yield name, function, arguments


def attention():
    ids = keras.Input((9,), dtype="int32")
    x = layers.Embedding(20, 8, mask_zero=True)(ids)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True))
    x = layers.Dense(8, "gelu")(layers.Dropout(0.1)(x))
    x = layers.Attention()([x, layers.GroupQueryAttention(4, 4, 2)(x, x)])
    return keras.Model(ids, layers.GlobalAveragePooling1D()(layers.AdditiveAttention()([x, x])))


def networks():
    image, series, ids = real(2, 12, 11, 4), real(2, 9, 4), ints(20, 3, 9)
    stacks = {
        "dense": (
            series,
            layers.Dense(6, "relu"),
            layers.BatchNormalization(),
            layers.Flatten(),
            layers.Dense(3, "softmax"),
        ),
        "embedding": (
            ids,
            layers.Embedding(20, 6),
            layers.Conv1D(5, 3, padding="causal", dilation_rate=2),
            layers.GlobalMaxPool1D(),
        ),
        "convolution": (
            image,
            layers.Conv2D(6, 3, 2, "same", activation="swish"),
            layers.BatchNormalization(),
            layers.ZeroPadding2D(1),
            layers.MaxPool2D(3, 1, "same"),
            layers.SeparableConv2D(8, 3, depth_multiplier=2),
            layers.AveragePooling2D(3, 2, "same"),
            layers.Conv2DTranspose(4, 3, 2, "same"),
            layers.Conv2DTranspose(4, 2, 3),
            layers.UpSampling2D(interpolation="bilinear"),
            layers.Cropping2D(2),
            layers.GroupNormalization(2),
            layers.PReLU(),
            layers.UpSampling2D(),
            layers.Conv2D(3, 3, dilation_rate=2),
        ),
        "volume": (
            real(2, 4, 5, 6, 2),
            layers.Conv3D(3, 2),
            layers.MaxPool3D(),
            layers.Conv3DTranspose(2, 2),
        ),
        "recurrent": (series, layers.Bidirectional(layers.LSTM(5, return_sequences=True)), layers.GRU(4)),
        "masked_recurrent": (
            ids,
            layers.Embedding(20, 6, mask_zero=True),
            layers.SimpleRNN(4, return_sequences=True),
            layers.LSTM(3),
        ),
    }
    models = {name: (keras.Sequential(stack), example) for name, (example, *stack) in stacks.items()}
    for name, (model, example) in (*models.items(), ("attention", (attention(), ids))):
        model(example)
        for weight in model.weights:
            weight.assign(RANDOM.uniform(0.1 if "variance" in weight.name else -0.5, 0.5, weight.shape))
        yield f"keras_{name}", model, (example,), model


def write(folder, function, arguments, state, dynamic):
    """Gives the model's path, and its outputs."""
    specs = [
        tf.TensorSpec([None, *x.shape[1:]] if dynamic and x.ndim else x.shape, x.dtype, f"x{i}")
        for i, x in enumerate(arguments)
    ]
    traced = tf.function(
        lambda *xs: tf.nest.flatten(function(*xs)), input_signature=specs
    ).get_concrete_function()
    if state is None:
        tf.io.write_graph(
            traced.graph, str(folder), "graph.pbtxt" if dynamic else "graph.pb", as_text=dynamic
        )
        return folder / ("graph.pbtxt" if dynamic else "graph.pb"), traced
    holder = tf.Module()
    holder.state = state
    tf.saved_model.save(holder, str(folder / "saved"), traced)
    return folder / "saved", traced


def fault(sorus, folder, function, arguments, state=None, *, dynamic):
    path, traced = write(folder, function, arguments, state, dynamic)
    expected = [value.numpy() for value in traced(*arguments)]
    chosen = [] if state is not None else [f"--result={output.name}" for output in traced.outputs]
    done = subprocess.run([sorus, "infer", path, "--format", "json", *chosen], capture_output=True, text=True)
    if done.returncode or done.stderr:
        return f"infer: {done.returncode} {done.stderr}"
    report = json.loads(done.stdout)
    sizes = {f"x{i}_0": len(x) for i, x in enumerate(arguments) if x.ndim} | {
        "broadcast": lambda a, b: b if a == 1 else a
    }
    for output, value, theirs in zip(report["outputs"], expected, traced.outputs, strict=True):
        if output["shape"] is None and theirs.shape.rank is None:
            continue
        shape = [
            None if re.search(r"\b_", str(dim)) else eval(str(dim), sizes) for dim in output["shape"] or ()
        ]
        if output["shape"] is None or not tf.TensorShape(shape).is_compatible_with(value.shape):
            return f"infer gives {output['type']} for {value.shape}"
        if not tf.TensorShape(shape).is_subtype_of(theirs.shape):
            print(f"  less exact than TensorFlow: {output['type']} for {theirs.shape}")
    command = [sorus, "run", path, "--output", folder / "out.npz", *chosen]
    for i, x in enumerate(arguments):
        np.save(folder / f"{i}.npy", x)
        command += [f"x{i}={folder}/{i}.npy"] + [f"--arg=x{i}={report['inputs'][i]['type']}"] * dynamic
    if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
        return f"run: {done.returncode} {done.stderr}"
    for result, value in zip(np.load(folder / "out.npz").values(), expected, strict=True):
        if (result.dtype, result.shape) != (value.dtype, value.shape):
            return f"{result.dtype}{result.shape} for {value.dtype}{value.shape}"
        if not np.allclose(result, value, 1e-4, 1e-5, equal_nan=True):
            return f"off by {np.abs(result.astype(complex) - value).max()}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sorus")
    parser.add_argument("-k", default="", help="only the programs whose names match this")
    options = parser.parse_args()
    faults = []
    for name, *program in itertools.chain(functions(), networks(), gathers()):
        for dynamic in (False, True) if re.search(options.k, name) else ():
            with tempfile.TemporaryDirectory() as folder:
                faults.append(fault(options.sorus, Path(folder), *program, dynamic=dynamic))
            if faults[-1]:
                print(name, "(dynamic)" * dynamic, faults[-1].strip(), flush=True)
    print(faults.count(None), "of", len(faults), "agree")
    return any(faults)


if __name__ == "__main__":
    sys.exit(main())

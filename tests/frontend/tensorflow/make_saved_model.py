"""Writes the folder saved_model. It needs `scripts/setup --models`."""

from pathlib import Path

import numpy as np
import tensorflow as tf

model = tf.Module()
model.table = tf.Variable(np.sin(np.arange(120, dtype=np.float32)).reshape(30, 4))
model.kernel = tf.Variable(np.cos(np.arange(16, dtype=np.float32)).reshape(4, 4))


@tf.function(input_signature=[tf.TensorSpec([None], tf.int32)])
def serve(ids):
    rows = tf.tanh(tf.gather(model.table, ids) @ model.kernel)
    return {"total": tf.reduce_sum(rows, 0), "running": tf.scan(tf.add, rows)}


@tf.function(input_signature=[tf.TensorSpec([], tf.float32)])
def branch(x):
    return x * model.kernel if x > 0 else tf.transpose(model.kernel)


folder = Path(__file__).with_name("saved_model")
tf.saved_model.save(model, str(folder), {"serving_default": serve, "branch": branch})
(folder / "fingerprint.pb").unlink()

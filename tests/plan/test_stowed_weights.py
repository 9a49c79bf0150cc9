"""Variables whose packed form is their only copy."""

import ctypes

import pytest
import tensorflow as tf

from support.client import Session
from support.compare import assert_close
from support.values import random_array

LAYERS = {
    "dense": ((300, 70), (300,), lambda x, w: tf.nn.relu((x @ w) * 3)),
    "transposed": ((70, 300), (300,), lambda x, w: tf.matmul(x, w, transpose_b=True)),
    "shallow": ((20, 900), (20,), lambda x, w: (x @ w) * 3),
    "convolution": ((3, 3, 40, 50), (9, 9, 40), lambda x, w: tf.nn.conv2d(x, w, 1, "SAME") * 3),
    "grouped": ((3, 3, 20, 80), (9, 9, 40), lambda x, w: tf.nn.conv2d(x, w, 2, "SAME")),
    "reshaped": ((5, 60, 50), (9, 60), lambda x, w: tf.nn.conv1d(x, w, 1, "SAME")),
    "tied": ((200, 200), (200,), lambda x, w: tf.matmul(x @ w, w, transpose_b=True) + w[3]),
}


def load_layer(lib, path, weights, input_shape, layer):
    module = tf.Module()
    module.weights = variable = tf.Variable(weights)
    functions = {
        "apply": lambda x: layer(x, variable),
        "read": lambda x: tf.identity(variable),
        "shape": lambda x: tf.raw_ops.VariableShape(input=variable.handle),
        "increase": lambda x: variable.assign_add(tf.ones_like(weights)),
        "replace": lambda x: variable.assign(-weights),
    }
    spec = tf.TensorSpec([None, *input_shape])
    signatures = {key: tf.function(f, autograph=False).get_concrete_function(spec) for key, f in functions.items()}
    tf.saved_model.save(module, str(path), signatures)
    session = Session.load(lib, path)
    return lambda key, x: session.call(key, x=x)["output_0"]


@pytest.mark.parametrize("name", LAYERS)
def test_packed_weights_can_be_read_and_changed(lib, rng, tmp_path, name):
    shape, input_shape, layer = LAYERS[name]
    weights, x = random_array(rng, shape) / 10, random_array(rng, (3, *input_shape))
    weights.flat[:2] = 1e-40, -0.0
    call = load_layer(lib, tmp_path, weights, input_shape, layer)

    def check_layer(value):
        for batch in (x, x[:1]):
            assert_close(call("apply", batch), layer(tf.constant(batch), tf.constant(value)).numpy(), 1e-4)

    check_layer(weights)
    assert tuple(call("shape", x)) == shape
    assert call("read", x).tobytes() == weights.tobytes()
    call("replace", x)
    check_layer(-weights)
    assert_close(call("increase", x), 1 - weights)
    check_layer(1 - weights)


class HeapUsage(ctypes.Structure):
    """glibc's struct mallinfo2."""

    _fields_ = (
        ("_", ctypes.c_size_t * 4),
        ("mapped", ctypes.c_size_t),
        ("__", ctypes.c_size_t * 2),
        ("used", ctypes.c_size_t),
        ("___", ctypes.c_size_t * 2),
    )


def allocated_bytes():
    usage = ctypes.CFUNCTYPE(HeapUsage)(("mallinfo2", ctypes.CDLL(None)))()
    return usage.mapped + usage.used


def test_weights_are_resident_once_until_they_are_read(lib, rng, tmp_path):
    weights, x = random_array(rng, (2000, 2000)), random_array(rng, (2, 2000))
    call = load_layer(lib, tmp_path, weights, (2000,), tf.matmul)
    loaded = allocated_bytes()
    call("apply", x)
    call("apply", x[:1])
    assert allocated_bytes() - loaded < weights.nbytes / 4
    call("read", x)
    assert allocated_bytes() - loaded > weights.nbytes * 3 / 4

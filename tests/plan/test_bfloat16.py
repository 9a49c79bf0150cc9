"""TFC_BFLOAT16, on the instruction sets that compute it without a special instruction, and on any that has one."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf

from support.compare import Traced, assert_close
from support.values import random_array

LAYERS = {
    "dense": ((9, 300), (300, 70), tf.matmul),
    "pointwise": ((2, 5, 7, 64), (1, 1, 64, 40), lambda x, w: tf.nn.conv2d(x, w, 1, "SAME")),
    "strided": ((1, 9, 8, 10), (3, 3, 10, 33), lambda x, w: tf.nn.conv2d(x, w, 2, "SAME")),
}
UNSUITED = {
    "odd depth": ((9, 301), (301, 70), tf.matmul),
    "one row": ((1, 300), (300, 70), tf.matmul),
    "Winograd": ((1, 16, 16, 32), (3, 3, 32, 32), lambda x, w: tf.nn.conv2d(x, w, 1, "SAME")),
}


def rounded(values):
    return values.astype(ml_dtypes.bfloat16).astype(np.float32)


def run_layer(lib, rng, input_shape, weight_shape, layer):
    """tfc's result, and TensorFlow's from the exact and from the rounded operands."""
    x, weights = random_array(rng, input_shape), random_array(rng, weight_shape) / 8
    traced = Traced(lambda x: tf.nn.relu(layer(x, weights) + 1), tf.TensorSpec(input_shape))
    expected = [tf.nn.relu(layer(f(x), f(weights)) + 1).numpy() for f in (np.asarray, rounded)]
    assert np.abs(expected[0] - expected[1]).max() > 1e-3
    return traced.run(traced.session(lib), x)[0], *expected


@pytest.fixture(scope="module")
def has_instruction():
    return "avx512_bf16" in Path("/proc/cpuinfo").read_text().split()


@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize("setting", ["0", "1", "always"])
def test_operands_are_rounded_only_on_request(libraries, has_instruction, rng, monkeypatch, name, setting):
    monkeypatch.setenv("TFC_BFLOAT16", setting)
    for isa, lib in libraries.items():
        rounds = setting != "0" and has_instruction if isa == "avx512" else setting == "always"
        actual, exact, from_rounded = run_layer(lib, rng, *LAYERS[name])
        assert_close(actual, from_rounded if rounds else exact, 2e-5)


@pytest.mark.parametrize("name", UNSUITED)
def test_layers_that_would_not_gain_stay_exact(lib, rng, monkeypatch, name):
    monkeypatch.setenv("TFC_BFLOAT16", "always")
    actual, exact, _ = run_layer(lib, rng, *UNSUITED[name])
    assert_close(actual, exact, 2e-5)

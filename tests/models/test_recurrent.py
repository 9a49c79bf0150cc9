"""Recurrent layers as Keras exports them. Each becomes a fused loop."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from support.client import Session
from support.compare import assert_close

STEPS, FEATURES = 7, 5


def stacked(layers, x):
    return layers.LSTM(9)(layers.LSTM(130, return_sequences=True)(x))


def both_grus(layers, x):
    x = layers.GRU(150, reset_after=False, return_sequences=True, go_backwards=True)(x)
    return layers.GRU(20)(x)


def masked(layers, x):
    x = layers.Bidirectional(layers.GRU(10, return_sequences=True))(layers.Masking()(x))
    return layers.LSTM(17)(layers.SimpleRNN(6, "relu", return_sequences=True)(x))


def two_cells_in_one_loop(layers, x):
    return layers.RNN([layers.LSTMCell(8), layers.GRUCell(8)], return_sequences=True)(x)


def stateful(layers, x):
    return layers.LSTM(12, stateful=True)(x)


def export(model, path):
    module = tf.Module()
    states = [state for layer in model.layers if getattr(layer, "stateful", False) for state in layer.states]
    module.weights = [variable.value for variable in [*model.variables, *states]]
    module.serve = tf.function(lambda x: model(x), autograph=False)
    tf.saved_model.save(module, str(path), module.serve.get_concrete_function(tf.TensorSpec(model.input_shape)))
    return module.serve


@pytest.mark.parametrize(
    ("body", "batches", "loops"),
    [
        (stacked, (1, 13), 2),
        (both_grus, (1, 13), 2),
        (masked, (1, 3), 4),
        (two_cells_in_one_loop, (2, 1), 1),
        (stateful, (2, 2, 2), 1),
    ],
)
def test_each_loop_becomes_a_cell(libraries, rng, tmp_path, monkeypatch, capfd, body, batches, loops):
    sequence = keras.Input((STEPS, FEATURES), 2 if body is stateful else None)
    model = keras.Model(sequence, body(keras.layers, sequence))
    for weight in model.weights:
        weight.assign_add(rng.normal(0, 0.05, weight.shape))
    expected = export(model, tmp_path)
    monkeypatch.setenv("TFC_LOG", "1")
    sessions = [Session.load(lib, tmp_path) for lib in libraries.values()]
    monkeypatch.setenv("TFC_DISABLE_PASSES", "fuse_loops")
    plain = Session.load(next(iter(libraries.values())), tmp_path)

    for batch in batches:
        x = (rng.normal(size=(batch, STEPS, FEATURES)) * rng.integers(0, 3, (batch, STEPS, 1))).astype(np.float32)
        wanted = expected(x).numpy()
        for session in [*sessions, plain]:
            assert_close(session.call(x=x)["output_0"], wanted, 1e-4)
    assert capfd.readouterr().err.count("FusedCell") == loops * len(set(batches)) * len(sessions)

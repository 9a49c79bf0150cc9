import numpy as np
import pytest
import tensorflow as tf

X = np.arange(12, dtype=np.float32).reshape(3, 1, 4)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (1 * x + 0) / 1 - 0,
        lambda x: x * np.ones((1, 1, 1, 1), np.float32),
        lambda x: tf.transpose(x, [1, 0, 2]),
        lambda x: tf.reshape(tf.squeeze(x)[None], [-1]),
        lambda x: tf.reduce_mean(tf.stack([x]), [0, 2]),
        lambda x: tf.pad(tf.tile(x, [1, 1, 1]), [[0, 0]] * 3)[:, 0],
        lambda x: tf.reshape(x, [-1, tf.shape(x)[0]]),
    ],
)
def test_what_moves_no_data_is_no_step(check_plan, function):
    assert check_plan(function, X) == []


@pytest.mark.parametrize(
    ("function", "step"),
    [
        (lambda x: x[::-1], "StridedSlice"),
        (lambda x: tf.transpose(x, [2, 1, 0]), "Transpose"),
        (lambda x: tf.cast(x, tf.int32), "Cast"),
        (lambda x: 0 - x, "FusedElementwise"),
        (lambda x: 1 / (x + 1), "FusedElementwise"),
        (lambda x: x + np.zeros((2, 1), np.float32), "FusedElementwise"),
    ],
)
def test_what_only_looks_idle_stays(check_plan, function, step):
    assert check_plan(function, X) == [step]


def test_equal_nodes_are_computed_once(check_plan):
    assert check_plan(lambda x: (tf.reduce_max(x, 2), tf.reduce_max(x, 2), tf.reduce_max(x, 0)), X) == ["Max", "Max"]

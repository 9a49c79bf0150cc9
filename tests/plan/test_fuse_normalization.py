import keras
import numpy as np
import pytest
import tensorflow as tf

from support.values import random_array

NORMALIZATION = "FusedNormalization"
EPSILON = 0.25  # Large, so that it matters where it is added.


def mean(x, axis=-1):
    return tf.reduce_mean(x, axis, keepdims=True)


def total(x):
    return tf.reduce_sum(x, -1, keepdims=True)


def variance(x):
    return mean(tf.square(x - mean(x)))


def by_moments(x, gamma, beta):
    return tf.nn.batch_normalization(x, *tf.nn.moments(x, [-1], keepdims=True), beta, gamma, EPSILON)


def by_batch_norm(x, scale=np.ones, offset=np.zeros, shape=None):
    shape = shape or [1, x.shape[:-1].num_elements(), x.shape[-1], 1]
    scale, offset = np.float32(scale(shape[1])), np.float32(offset(shape[1]))
    outputs = tf.compat.v1.nn.fused_batch_norm(tf.reshape(x, shape), scale, offset, epsilon=EPSILON, data_format="NCHW")
    return tf.reshape(outputs[0], x.shape), *outputs[1:]


def by_sums(x, gamma, beta):
    cols = x.shape[-1]
    centered = x - tf.reduce_sum(x, -1)[..., None] / cols
    return beta + centered * (total(centered * centered) / (cols - 1) + EPSILON) ** -0.5 * gamma


SPELLINGS = {
    "moments": by_moments,
    "moments without gamma": lambda x, g, b: by_moments(x, None, b),
    "moments without either": lambda x, g, b: by_moments(x, None, None),
    "batch norm": lambda x, g, b: by_batch_norm(x)[0] * g + b,
    "batch norm alone": lambda x, g, b: by_batch_norm(x)[0],
    "keras": lambda x, g, b: keras.ops.layer_normalization(x, g, b, epsilon=EPSILON),
    "mean of squares": lambda x, g, b: (x - mean(x)) * tf.math.rsqrt(tf.maximum(mean(x**2) - mean(x) ** 2, 0) + 1) * g,
    "division": lambda x, g, b: (x - mean(x)) / tf.sqrt(variance(x) + EPSILON) * g + b,
    "reciprocal": lambda x, g, b: (1 / tf.sqrt(EPSILON + variance(x))) * (mean(x) - x) * 3,
    "epsilon after the root": lambda x, g, b: g * (x - mean(x)) / (tf.math.reduce_std(x, -1, True) + EPSILON) + b,
    "sums": by_sums,
    "uncentered output": lambda x, g, b: x * tf.math.rsqrt(variance(x) + EPSILON),
    "uncentered divisor": lambda x, g, b: (x - mean(x)) * tf.math.rsqrt(mean(tf.square(x)) * 2 + 1),
    "rms": lambda x, g, b: keras.ops.rms_normalization(x, g, epsilon=EPSILON),
    "l2": lambda x, g, b: tf.math.l2_normalize(x, -1, epsilon=70),
    "l2 by norm": lambda x, g, b: x / tf.maximum(tf.sqrt(total(x * x)), 8),
    "l2 by keras": lambda x, g, b: keras.ops.normalize(x, epsilon=8.0),
}


def operands(rng, shape):
    return random_array(rng, shape) + 1, random_array(rng, shape[-1]), random_array(rng, shape[-1])


@pytest.mark.parametrize("shape", [(2, 5, 37), (1, 16), (7, 7)])
@pytest.mark.parametrize("name", SPELLINGS)
def test_a_normalization_is_one_step(check_plan, rng, name, shape):
    assert check_plan(SPELLINGS[name], *operands(rng, shape)) == [NORMALIZATION]


def test_several_axes_and_constant_weights(check_plan, rng):
    gamma, beta = random_array(rng, (2, 5, 6))

    def function(x):
        return keras.ops.layer_normalization(x, gamma, beta, axis=[1, 2])

    assert check_plan(function, random_array(rng, (3, 5, 6))) == [NORMALIZATION]


def test_normalizations_in_a_row_and_of_squares(check_plan, rng):
    def function(x, gamma, beta):
        first = by_moments(tf.square(x), gamma, beta)
        return by_moments(by_moments(first, gamma, beta) + first, gamma, beta)

    steps = check_plan(function, *operands(rng, (300, 200)))
    assert steps == ["FusedElementwise", NORMALIZATION, NORMALIZATION, "FusedElementwise", NORMALIZATION]


def test_what_is_fetched_on_the_way_is_kept(check_plan, rng):
    def function(x, gamma, beta):
        normalized = (x - mean(x)) * tf.math.rsqrt(variance(x) + EPSILON)
        return normalized * gamma + beta, normalized, mean(x)

    assert check_plan(function, *operands(rng, (4, 9))) == ["Mean", NORMALIZATION, "FusedElementwise"]


def test_nan_and_infinities_spoil_only_their_rows(check_plan, rng):
    x, gamma, beta = operands(rng, (6, 21))
    x[0, 20], x[2, 3], x[5, 0], x[3] = np.nan, np.inf, -np.inf, 0
    for name in ["keras", "rms", "l2"]:
        assert check_plan(SPELLINGS[name], x, gamma, beta) == [NORMALIZATION]


@pytest.mark.parametrize(
    "function",
    [
        lambda x, g, b: x * tf.math.rsqrt(mean(tf.square(x), 0) + 1),
        lambda x, g, b: x * tf.math.rsqrt(tf.reduce_mean(tf.square(x), -1) + 1),
        lambda x, g, b: x * tf.math.rsqrt(mean(tf.abs(x)) + 1),
        lambda x, g, b: x * tf.math.rsqrt(mean(x * g) + 99),
        lambda x, g, b: x * tf.math.rsqrt(mean(tf.square(x)) + tf.abs(g)),
        lambda x, g, b: x * tf.math.rsqrt(99 - mean(tf.square(x))),
        lambda x, g, b: x * tf.sqrt(mean(tf.square(x))),
        lambda x, g, b: x / (mean(tf.square(x)) + 1),
        lambda x, g, b: x * tf.math.rsqrt(mean(x**2) - mean(x) ** 2 * 0.9),
        lambda x, g, b: x * tf.math.rsqrt(tf.minimum(variance(x), 1)),
        lambda x, g, b: (x - 0.999 * mean(x)) * tf.math.rsqrt(variance(x)),
        lambda x, g, b: (x + mean(x)) * tf.math.rsqrt(variance(x)),
        lambda x, g, b: (x - mean(x, 0)) * tf.math.rsqrt(variance(x)),
        lambda x, g, b: (x + b) * tf.math.rsqrt(variance(x)),
        lambda x, g, b: tf.transpose(x) * tf.math.rsqrt(variance(x)),
        lambda x, g, b: by_batch_norm(x, scale=np.arange)[0],
        lambda x, g, b: by_batch_norm(x, offset=np.ones)[0],
        lambda x, g, b: by_batch_norm(x, shape=[2, 3, 6, 1])[0],
        lambda x, g, b: by_batch_norm(x),
    ],
)
def test_what_only_resembles_one_stays(check_plan, rng, function):
    assert NORMALIZATION not in check_plan(function, *operands(rng, (6, 6)))


@pytest.mark.parametrize(
    "finish",
    [lambda y, g: y * g[:, None], lambda y, g: y + g[:, None], lambda y, g: y - g, lambda y, g: (y + g) * g],
)
def test_what_is_no_gamma_or_beta_comes_afterwards(check_plan, rng, finish):
    steps = check_plan(lambda x, g, b: finish(by_moments(x, None, None), g), *operands(rng, (6, 6)))
    assert steps == [NORMALIZATION, "FusedElementwise"]


def test_the_pass_can_be_disabled(check_plan, rng, monkeypatch):
    monkeypatch.setenv("TFC_DISABLE_PASSES", "fuse_normalization")
    assert "Mean" in check_plan(by_moments, *operands(rng, (3, 8)))

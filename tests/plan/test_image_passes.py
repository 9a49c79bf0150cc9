"""The passes that rearrange the convolutions of an image model, after each has been fused by itself."""

import numpy as np
import pytest
import tensorflow as tf

from support.values import random_array

CONVOLUTION, CHAIN, CONCATENATION = "FusedConvolution", "FusedConvolutionChain", "FusedConcatenation"


@pytest.fixture
def weights(rng):
    return lambda *shape: random_array(rng, shape)


@pytest.fixture
def convolution(weights):
    """Makes a layer with a bias, whose outputs are about as large as its inputs."""

    def make(taps, inputs, outputs=None, stride=1, activation=tf.nn.relu6, padding="SAME"):
        kernel = weights(taps, taps, inputs, outputs or 1) / np.float32(taps * np.sqrt(inputs if outputs else 1))
        bias, op = weights(outputs or inputs), tf.nn.conv2d if outputs else tf.nn.depthwise_conv2d
        return lambda x: activation(op(x, kernel, [1, stride, stride, 1], padding) + bias)

    return make


@pytest.mark.parametrize(("taps", "stride", "batch"), [(3, 1, 1), (3, 2, 1), (5, 1, 2), (5, 2, 3)])
def test_an_inverted_residual_is_one_step(check_plan, weights, convolution, taps, stride, batch):
    expand, project = convolution(1, 8, 52, activation=tf.nn.silu), convolution(1, 52, 8, activation=tf.identity)
    depthwise = convolution(taps, 52, stride=stride)

    def block(x):
        y = project(depthwise(expand(x)))
        return y + x if stride == 1 else y

    assert check_plan(block, weights(batch, 120, 75, 8)) == [CHAIN]


def test_small_images_are_not_chained(check_plan, weights, convolution):
    expand, depthwise = convolution(1, 8, 48), convolution(3, 48)
    assert check_plan(lambda x: depthwise(expand(x)), weights(1, 14, 14, 8)) == [CONVOLUTION, CONVOLUTION]


def test_a_chain_ends_at_a_value_that_is_fetched(check_plan, weights, convolution):
    stem, depthwise, project = convolution(3, 3, 40, stride=2), convolution(3, 40), convolution(1, 40, 8)

    def block(x):
        middle = depthwise(stem(x / 2 - np.float32([1, 2, 3])))
        return middle, project(middle)

    assert check_plan(block, weights(1, 160, 240, 3)) == [CHAIN, CONVOLUTION]


def test_a_reshaped_image_is_not_chained(check_plan, weights, convolution):
    expand, depthwise = convolution(1, 8, 48), convolution(3, 48)
    steps = check_plan(lambda x: depthwise(tf.reshape(expand(x), [1, 50, 100, 48])), weights(1, 100, 50, 8))
    assert steps == [CONVOLUTION, CONVOLUTION]


@pytest.mark.parametrize("batch", [1, 3])
@pytest.mark.parametrize("expands", [False, True])
def test_squeeze_and_excite_join_the_convolutions_around_them(check_plan, weights, convolution, batch, expands):
    expand = convolution(1, 36, 36) if expands else tf.identity
    depthwise, project, excite = convolution(3, 36), convolution(1, 36, 8), convolution(1, 36, 36, 1, tf.sigmoid)

    def block(x):
        x = depthwise(expand(x))
        return project(x * excite(tf.reduce_mean(x, [1, 2], keepdims=True)))

    assert check_plan(block, weights(batch, 60, 70, 36)) == [CHAIN, CONVOLUTION, CHAIN]


@pytest.mark.parametrize(
    ("shape", "steps"), [((2, 60, 70, 36), [CHAIN]), ((1, 1, 1, 36), [CHAIN]), ((70, 36), None), ((2, 60, 70, 1), None)]
)
def test_a_prologue_takes_whole_images_and_channels(check_plan, weights, convolution, shape, steps):
    project = convolution(1, 36, 8)
    planned = check_plan(lambda x, y: project(tf.nn.relu(x * y)), weights(2, 60, 70, 36), weights(*shape))
    assert planned == (steps or ["FusedElementwise", CONVOLUTION])


def test_a_mean_over_other_axes_stays(check_plan, weights, convolution):
    depthwise = convolution(3, 36)
    assert check_plan(lambda x: tf.reduce_mean(depthwise(x), [2, 3]), weights(1, 60, 70, 36)) == [CONVOLUTION, "Mean"]


@pytest.mark.parametrize("size", [(8, 8), (9, 7)])
@pytest.mark.parametrize("strides", [(2, 2), (3, 3), (2, 3), (2, 1)])
def test_a_stride_moves_up_if_every_reader_has_it(check_plan, weights, convolution, size, strides):
    spatial, widen = convolution(3, 4, 5), convolution(1, 5, 4, activation=tf.identity)
    readers = [convolution(1, 4, 6, stride=stride) for stride in strides]

    def block(x):
        y = tf.nn.relu(widen(spatial(x)) + x)
        return [reader(y) for reader in readers]

    steps = check_plan(block, weights(2, *size, 4))
    assert sorted(steps) == [CONVOLUTION] * 4 + ["Subsample"] * (strides[0] == strides[1])


@pytest.mark.parametrize(("padding", "steps"), [("VALID", ["FusedMaxPool"]), ("SAME", ["Pad", "MaxPool"])])
def test_zero_padding_takes_part_in_a_maximum(check_plan, weights, padding, steps):
    def pool(x):
        return tf.nn.max_pool2d(tf.pad(x, [[0, 0], [1, 4], [2, 1], [0, 0]]), 3, 2, padding)

    assert check_plan(pool, weights(2, 9, 10, 11) - 2) == steps


@pytest.mark.parametrize(("axis", "steps"), [(-1, [CONVOLUTION, CONCATENATION]), (1, [CONVOLUTION] * 4 + ["ConcatV2"])])
def test_branches_write_into_their_concatenation(check_plan, weights, convolution, axis, steps):
    branches = [
        convolution(1, 20, 20, activation=tf.nn.silu),
        convolution(3, 20, 20, activation=tf.tanh),
        convolution(5, 20, 20),
        convolution(3, 20),
        tf.identity,
    ]
    assert check_plan(lambda x: tf.concat([branch(x) for branch in branches], axis), weights(2, 13, 18, 20)) == steps


def test_dense_layers_write_into_their_concatenation(check_plan, weights):
    narrow, wide = weights(300, 3), weights(300, 70)
    steps = check_plan(lambda x: tf.concat([x @ narrow, x, tf.nn.relu(x @ wide)], 1), weights(9, 300), tolerance=1e-4)
    assert steps == [CONCATENATION]

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

from support.client import Session
from support.compare import assert_close
from support.values import random_array

CONVOLUTION = "FusedConvolution"


@pytest.fixture
def weights(rng):
    return lambda *shape: random_array(rng, shape)


@pytest.mark.parametrize("spatial", [(41,), (7, 30), (6, 5), (4, 5, 26)])
@pytest.mark.parametrize(
    ("taps", "stride", "padding"), [(2, 2, "VALID"), (3, 2, "SAME"), (3, 1, "VALID"), (2, 3, "SAME")]
)
def test_a_transposed_convolution_takes_in_what_follows(check_plan, weights, spatial, taps, stride, padding):
    kernel, (bias, scale), shape = weights(*[taps] * len(spatial), 18, 5), weights(2, 18), (2, *spatial, 18)
    forward = tf.nn.convolution(tf.zeros(shape), kernel, stride, padding)

    def layer(x, skip):
        y = tf.nn.conv_transpose(x, kernel, shape, stride, padding)
        return tf.tanh(tf.nn.relu6(tf.nn.bias_add(y, bias) * scale + skip))

    assert check_plan(layer, weights(*forward.shape), weights(*shape), tolerance=1e-4) == [CONVOLUTION]


@pytest.mark.parametrize("multiplier", [1, 3])
def test_a_transposed_depthwise_convolution_is_packed(check_plan, weights, multiplier):
    kernel = weights(3, 3, 20, multiplier)

    def layer(x):
        return tf.nn.relu(tf.nn.depthwise_conv2d_backprop_input([1, 8, 30, 20], kernel, x, [1, 2, 2, 1], "SAME"))

    assert check_plan(layer, weights(1, 4, 15, 20 * multiplier)) == [CONVOLUTION]


@pytest.mark.parametrize("width", [6, 28])
def test_a_transposed_convolution_writes_into_a_concatenation(check_plan, weights, width):
    kernel, shape = weights(2, 2, 20, 9), (2, 6, width, 20)

    def layer(x, skip):
        return tf.concat([skip, tf.nn.relu(tf.nn.conv2d_transpose(x, kernel, shape, 2, "SAME"))], -1)

    assert check_plan(layer, weights(2, 3, width // 2, 9), weights(2, 6, width, 7)) == ["FusedConcatenation"]


def test_a_transposed_convolution_joins_no_chain_and_takes_no_stride(check_plan, weights):
    up, down = weights(1, 1, 24, 24), weights(1, 1, 24, 24)

    def layers_around(x):
        y = tf.nn.conv2d_transpose(tf.nn.conv2d(x, down, 1, "SAME"), up, [1, 160, 160, 24], 2, "SAME")
        return tf.nn.conv2d(y, down, 2, "SAME")

    assert check_plan(layers_around, weights(1, 80, 80, 24), tolerance=1e-4) == [CONVOLUTION] * 3


def test_one_filter_can_be_packed_for_several_forms(check_plan, weights):
    kernel = weights(4, 4, 3, 3)

    def forms(x):
        forward = [tf.nn.conv2d(x, kernel, 1, "SAME", dilations=dilation) for dilation in (1, 2)]
        return forward + [tf.nn.conv2d_transpose(x, kernel, [1, 9 * s, 9 * s, 3], s, "SAME") for s in (1, 2, 3)]

    assert check_plan(forms, weights(1, 9, 9, 3)) == [CONVOLUTION] * 5


@pytest.mark.parametrize(
    ("filter_shape", "channels", "stride"),
    [
        ((1, 64, 1, 1), 1, 2),
        ((5, 5, 8, 1), 8, 1),
        ((1, 1, 32, 3), 32, 1),
        ((3, 13, 8, 8), 8, 1),
        ((3, 3, 4, 40), 40, 2),
    ],
)
def test_few_outputs_per_group_keep_a_nan_within_its_windows(check_plan, weights, filter_shape, channels, stride):
    kernel, bias, x = weights(*filter_shape), weights(filter_shape[-1]), weights(2, 9, 100, channels)
    x[1, 4, 50, -1] = np.nan

    def layer(x):
        return tf.sigmoid(tf.nn.conv2d(x, kernel, stride, "SAME") + bias)

    assert check_plan(layer, x, tolerance=1e-4) == [CONVOLUTION]


KERAS_LAYERS = {
    "dilated": (2, lambda: layers.Conv2D(8, 3, padding="same", dilation_rate=3)),
    "dilated depthwise": (2, lambda: layers.DepthwiseConv2D(3, padding="same", dilation_rate=2)),
    "grouped": (2, lambda: layers.Conv2D(8, 3, padding="same", groups=2)),
    "grouped and dilated": (2, lambda: layers.Conv2D(8, 3, padding="same", groups=2, dilation_rate=2)),
    "transposed": (2, lambda: layers.Conv2DTranspose(8, 3, 2, padding="same")),
    "1-D": (1, lambda: layers.Conv1D(8, 5, 2, padding="same")),
    "1-D causal": (1, lambda: layers.Conv1D(8, 2, padding="causal", dilation_rate=4)),
    "1-D depthwise": (1, lambda: layers.DepthwiseConv1D(3, padding="same", dilation_rate=2)),
    "1-D grouped": (1, lambda: layers.Conv1D(8, 3, groups=4)),
    "1-D transposed": (1, lambda: layers.Conv1DTranspose(8, 4, 2)),
    "3-D dilated": (3, lambda: layers.Conv3D(8, 3, padding="same", dilation_rate=2)),
    "3-D transposed": (3, lambda: layers.Conv3DTranspose(8, 2, 2)),
}


@pytest.mark.parametrize("name", KERAS_LAYERS)
def test_an_exported_keras_convolution_is_one_step(lib, planned_steps, weights, tmp_path, name):
    rank, make_layer = KERAS_LAYERS[name]
    image = keras.Input((*[11] * rank, 8))
    model = keras.Model(image, layers.ReLU()(layers.BatchNormalization()(make_layer()(image))))
    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", model.__call__, [tf.TensorSpec(image.shape, name="image")])
    archive.write_out(str(tmp_path), verbose=False)
    session, images = Session.load(lib, tmp_path), weights(2, *image.shape[1:])
    planned_steps()

    result = session.call(image=images)["output_0"]

    assert planned_steps() == [CONVOLUTION]
    assert_close(result, model(images).numpy(), 1e-4)

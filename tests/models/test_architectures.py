"""Small networks of each common family, as Keras exports them."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

from support.client import Session
from support.compare import assert_close


def normalized_conv(x, filters, size, activation="relu", **options):
    x = layers.Conv2D(filters, size, padding="same", **options)(x)
    return layers.Activation(activation)(layers.BatchNormalization()(x))


def residual(x):
    x = layers.MaxPool2D(3, 2)(layers.ZeroPadding2D()(normalized_conv(x, 32, 7, strides=2)))
    return layers.ReLU()(x + normalized_conv(normalized_conv(x, 32, 3), 32, 1, "linear"))


def squeeze_excite(x):
    x = layers.DepthwiseConv2D(5, 2, activation="hard_swish")(normalized_conv(x, 24, 1, "swish"))
    gate = layers.Conv2D(24, 1, activation="sigmoid")(layers.GlobalAvgPool2D(keepdims=True)(x))
    return normalized_conv(x * gate, 8, 1, "relu6")


def dense_block(x):
    for _ in range(2):
        activated = layers.ReLU()(layers.BatchNormalization()(x))
        x = layers.Concatenate()([x, layers.Conv2D(8, 3, padding="same")(activated)])
    return layers.AvgPool2D(2)(x)


def inception(x):
    factored = normalized_conv(normalized_conv(x, 8, (1, 7)), 8, (7, 1))
    return layers.Concatenate()([factored, normalized_conv(layers.AvgPool2D(3, 1, "same")(x), 4, 1)])


def convnext(x):
    x = layers.Conv2D(16, 4, 4)(x)
    y = layers.LayerNormalization()(layers.Conv2D(16, 7, padding="same", groups=16)(x))
    return x + layers.Dense(16)(layers.Dense(64, "gelu")(y))


def dilated(x):
    x = layers.SeparableConv2D(8, 3, padding="same", dilation_rate=2)(normalized_conv(x, 8, 3, dilation_rate=5))
    return layers.Conv1D(8, 2, padding="causal", dilation_rate=4)(layers.Reshape((-1, 8))(x))


def transformer(x):
    x = layers.Reshape((-1, 24))(layers.Conv2D(24, 8, 8)(x))
    y = layers.LayerNormalization()(x)
    x = x + layers.MultiHeadAttention(3, 8)(y, y, use_causal_mask=True)
    return x + layers.Dense(24)(layers.Dense(48, "gelu")(layers.LayerNormalization()(x)))


def decoder(x):
    return layers.UpSampling2D(interpolation="bilinear")(layers.Conv2DTranspose(4, 3, 2, activation="elu")(x))


def recurrent(x):
    return layers.LSTM(12)(layers.Reshape((32, -1))(x))


@pytest.mark.parametrize(
    "body", [residual, squeeze_excite, dense_block, inception, convnext, dilated, transformer, decoder, recurrent]
)
def test_an_exported_network_gives_keras_results(libraries, rng, tmp_path, body):
    image = keras.Input((32, 32, 3))
    model = keras.Model(image, body(image))
    for weight in model.weights:
        if len(weight.shape) == 1:
            weight.assign(rng.uniform(0.5, 1.5, weight.shape))
    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", model.__call__, [tf.TensorSpec(image.shape, name="image")])
    archive.write_out(str(tmp_path), verbose=False)
    images = rng.normal(size=(3, 32, 32, 3)).astype(np.float32)
    expected = model(images).numpy()

    for lib in libraries.values():
        session = Session.load(lib, tmp_path)
        for batch in (3, 1):
            assert_close(session.call(image=images[:batch])["output_0"], expected[:batch], 1e-4)

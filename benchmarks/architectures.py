"""The Keras models of the comparison, untrained. Each function is named as its model is, and gives logits."""

from __future__ import annotations

import functools
import math
from typing import Any

import keras
from keras import applications, layers, ops

_UNTRAINED = {"weights": None, "classifier_activation": None}

resnet50 = functools.partial(applications.ResNet50, **_UNTRAINED)
mobilenet_v2 = functools.partial(applications.MobileNetV2, **_UNTRAINED)
efficientnet_b0 = functools.partial(applications.EfficientNetB0, **_UNTRAINED)
densenet121 = functools.partial(applications.DenseNet121, **_UNTRAINED)
inception_v3 = functools.partial(applications.InceptionV3, **_UNTRAINED)
convnext_tiny = functools.partial(applications.ConvNeXtTiny, **_UNTRAINED)
mobilenet_v3 = functools.partial(applications.MobileNetV3Large, input_shape=(224, 224, 3), **_UNTRAINED)


def _feed_forward(x: Any) -> Any:
    """With gelu as BERT spells it. Keras's own uses Erfc, which not every converter takes."""
    wide = layers.Dense(4 * x.shape[-1])(x)
    return layers.Dense(x.shape[-1])(wide * 0.5 * (1 + ops.erf(wide / math.sqrt(2))))


def _attention(x: Any, heads: int) -> Any:
    return layers.MultiHeadAttention(heads, x.shape[-1] // heads)(x, x)


def _with_positions(x: Any) -> Any:
    return x + keras.random.normal(x.shape[1:], stddev=0.02)


def encoder() -> Any:
    """MiniLM's sizes, on 128 tokens."""
    tokens = keras.Input((128,), dtype="int32")
    x = layers.LayerNormalization()(_with_positions(layers.Embedding(30522, 384)(tokens)))
    for _ in range(6):
        x = layers.LayerNormalization()(x + _attention(x, 12))
        x = layers.LayerNormalization()(x + _feed_forward(x))
    return keras.Model(tokens, x)


def vit_tiny() -> Any:
    """ViT-Ti/16's sizes, with the mean of the patches in place of a class token."""
    images = keras.Input((224, 224, 3))
    patches = layers.Conv2D(192, 16, 16)(layers.Rescaling(1 / 127.5, -1)(images))
    x = _with_positions(layers.Reshape((196, 192))(patches))
    for _ in range(12):
        x = x + _attention(layers.LayerNormalization()(x), 3)
        x = x + _feed_forward(layers.LayerNormalization()(x))
    return keras.Model(images, layers.Dense(1000)(layers.GlobalAveragePooling1D()(layers.LayerNormalization()(x))))


def _recurrent(layer: Any, units: int) -> Any:
    """Two layers, on 100 steps of 64 features."""
    steps = keras.Input((100, 64))
    return keras.Model(steps, layers.Dense(10)(layer(units)(layer(units, return_sequences=True)(steps))))


lstm = functools.partial(_recurrent, layers.LSTM, 128)
gru = functools.partial(_recurrent, layers.GRU, 256)

"""Write the GraphDef that check_convnet.c runs: a model, a sample input, and TensorFlow's results for each layer."""

import os
import sys
from pathlib import Path

os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"

import numpy as np
import tensorflow as tf

rng = np.random.default_rng(0)


def weights(*shape, terms=1):
    return rng.normal(0, (2 / terms) ** 0.5, shape).astype(np.float32)


def convolve(x, side, channels, stride=1, name=None):
    kernel = weights(side, side, x.shape[-1], channels, terms=side * side * x.shape[-1])
    return tf.nn.bias_add(tf.nn.conv2d(x, kernel, stride, "SAME", name=name), weights(channels))


def depthwise(x, side, stride):
    kernel = weights(side, side, x.shape[-1], 1, terms=side * side)
    return tf.nn.depthwise_conv2d(x, kernel, [1, stride, stride, 1], "SAME")


def layers(x):
    """Few sizes are whole vectors or tiles. A convolution's name is the form that it is meant to reach."""
    yield (x := tf.nn.relu(convolve(x, 3, 35, stride=2, name="direct")))
    yield (x := tf.nn.relu6(x + convolve(x, 3, 35, name="winograd")))
    yield (x := tf.nn.silu(depthwise(x, 3, 1)))
    yield (x := tf.nn.gelu(convolve(x, 1, 90)))
    yield (x := tf.nn.max_pool2d(depthwise(x, 5, 2), 3, 2, "SAME"))
    yield (x := tf.tanh(tf.reduce_mean(x, [1, 2]) @ weights(90, 70, terms=900)))
    yield tf.nn.softmax(x @ weights(70, 11, terms=70))


with tf.Graph().as_default() as graph, tf.compat.v1.Session() as session:
    sample = weights(2, 45, 49, 3)
    tf.constant(sample, name="sample")
    images = tf.compat.v1.placeholder(tf.float32, sample.shape, "images")
    outputs = [tf.identity(layer, f"layer_{index}") for index, layer in enumerate(layers(images))]
    for index, expected in enumerate(session.run(outputs, {images: sample})):
        tf.constant(expected, name=f"expected_{index}")
Path(sys.argv[1]).write_bytes(graph.as_graph_def().SerializeToString())

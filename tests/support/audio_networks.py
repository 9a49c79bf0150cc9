"""Narrow, untrained networks with the layers and the input sizes of essentia's published models."""

import numpy as np
import tensorflow as tf


class Layers:
    """Layers with seeded, constant weights."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def weight(self, *shape, mean=0.0, spread=None):
        spread = np.prod(shape[:-1]) ** -0.5 if spread is None else spread
        return tf.constant(self.rng.normal(mean, spread, shape), tf.float32)

    def biased(self, x):
        return tf.nn.bias_add(x, self.weight(x.shape[-1], spread=0.1))

    def dense(self, x, units):
        return self.biased(x @ self.weight(x.shape[-1], units))

    def conv(self, x, channels, size, strides=1, padding="SAME"):
        return self.biased(tf.nn.conv2d(x, self.weight(*size, x.shape[-1], channels), strides, padding))

    def norm(self, x):
        statistics = [self.weight(x.shape[-1], mean=mean, spread=0.1) for mean in (1, 0, 0, 1)]
        return tf.compat.v1.nn.fused_batch_norm(x, *statistics, is_training=False)[0]

    def layer_norm(self, x):
        mean, variance = tf.nn.moments(x, -1, keepdims=True)
        return self.biased((x - mean) * tf.math.rsqrt(variance + 1e-6))


def flatten(x):
    return tf.reshape(x, [-1, x.shape[1:].num_elements()])


def musicnn(net, bands):
    x = net.norm(bands[..., None])
    padded = tf.pad(x, [[0, 0], [3, 3], [0, 0], [0, 0]])
    timbral = [net.conv(padded, 12, (7, width), padding="VALID") for width in (38, 67)]
    temporal = [net.conv(x, 4, (length, 1)) for length in (128, 64, 32)]
    front = [net.norm(tf.nn.relu(y)) for y in timbral + temporal]
    stages = [tf.concat([tf.nn.max_pool2d(y, (1, y.shape[2]), 1, "VALID") for y in front], 3)]
    for depth in range(3):
        y = tf.pad(tf.transpose(stages[-1], [0, 1, 3, 2]), [[0, 0], [3, 3], [0, 0], [0, 0]])
        y = net.norm(tf.nn.relu(net.conv(y, 16, (7, y.shape[2]), padding="VALID")))
        stages.append(y + stages[-1] if depth else y)
    features = tf.squeeze(tf.concat(stages, 3), 2)
    pooled = tf.concat([tf.reduce_max(features, 1), tf.nn.moments(features, 1)[0]], 1)
    return tf.sigmoid(net.dense(tf.nn.relu(net.dense(pooled, 200)) / 4, 50))


def vggish(net, bands):
    x = bands[..., None]
    for widths in [(16,), (32,), (64, 64), (64, 64)]:
        for channels in widths:
            x = tf.nn.relu(net.conv(x, channels, (3, 3)))
        x = tf.nn.max_pool2d(x, 2, 2, "SAME")
    return tf.sigmoid(net.dense(tf.nn.relu(net.dense(flatten(x), 256)), 128))


def tempocnn(net, x):
    for _ in range(3):
        x = tf.nn.elu(net.conv(net.norm(x), 8, (1, 5)))
    for pool in (5, 2, 2, 2):
        x = net.norm(tf.nn.avg_pool2d(x, (pool, 1), (pool, 1), "VALID"))
        x = tf.concat([tf.nn.elu(net.conv(x, 4, (1, length))) for length in (32, 64, 96, 128, 192, 256)], 3)
        x = tf.nn.elu(net.conv(x, 8, (1, 1)))
    return tf.nn.softmax(10 * net.dense(tf.nn.elu(net.dense(flatten(net.norm(x)), 64)), 256))


def crepe(net, frames):
    x = frames[..., None, None]
    for channels, length, stride in [(32, 512, 4), (8, 64, 1), (8, 64, 1), (8, 64, 1), (16, 64, 1), (32, 64, 1)]:
        x = net.norm(tf.nn.relu(net.conv(x, channels, (length, 1), (stride, 1))))
        x = tf.nn.max_pool2d(x, (2, 1), (2, 1), "VALID")
    return tf.sigmoid(net.dense(flatten(tf.transpose(x, [0, 2, 1, 3])), 360))


def efficientnet(net, bands):
    x = tf.nn.silu(net.norm(net.conv(bands[..., None], 8, (3, 3), 2)))
    for channels, size, stride in [(8, 3, 2), (8, 3, 1), (16, 5, 2), (16, 5, 1)]:
        y = tf.nn.silu(net.norm(net.conv(x, 4 * x.shape[-1], (1, 1))))
        taps = net.weight(size, size, y.shape[-1], 1, spread=2 / size)
        y = tf.nn.silu(net.norm(tf.nn.depthwise_conv2d(y, taps, [1, stride, stride, 1], "SAME")))
        squeezed = tf.nn.silu(net.conv(tf.reduce_mean(y, (1, 2), keepdims=True), 4, (1, 1)))
        y = net.norm(net.conv(y * tf.sigmoid(net.conv(squeezed, y.shape[-1], (1, 1))), channels, (1, 1)))
        x = x + y if stride == 1 else y
    return tf.sigmoid(net.dense(tf.reduce_mean(tf.nn.silu(net.conv(x, 128, (1, 1))), (1, 2)), 400))


def blur_pooled(net, x):
    for channels in (8, 16, 32):
        x = tf.nn.max_pool2d(tf.nn.relu(net.norm(net.conv(x, channels, (3, 3)))), 2, 1, "SAME")
        blur = np.tile(np.outer([1, 2, 1], [1, 2, 1])[..., None, None] / 16, (channels, 1)).astype(np.float32)
        x = tf.nn.depthwise_conv2d(x, blur, [1, 2, 2, 1], "SAME")
    x = tf.reduce_mean(x, 2)
    return tf.sigmoid(net.dense(tf.concat([tf.reduce_max(x, 1), tf.reduce_mean(x, 1)], 1), 200))


def spectrogram_transformer(net, bands):
    patches = net.conv(bands[..., None], 32, (16, 16), 10, "VALID")
    count = patches.shape[1] * patches.shape[2]
    x = tf.reshape(patches, [-1, count, 32]) + net.weight(count, 32)
    for _ in range(2):
        query, key, value = tf.unstack(tf.reshape(net.dense(net.layer_norm(x), 96), [-1, count, 3, 2, 16]), axis=2)
        attention = tf.nn.softmax(tf.einsum("bqhd,bkhd->bhqk", query, key) / 4)
        x += net.dense(tf.reshape(tf.einsum("bhqk,bkhd->bqhd", attention, value), [-1, count, 32]), 32)
        x += net.dense(tf.nn.gelu(net.dense(net.layer_norm(x), 64), approximate=True), 32)
    return tf.sigmoid(net.dense(net.layer_norm(x)[:, 0], 400))


def classifier_head(net, embeddings):
    return tf.nn.softmax(net.dense(tf.nn.relu(net.dense(embeddings, 100)), 10))

import numpy as np
import pytest
import tensorflow as tf

from support.client import Graph, Session
from support.compare import assert_close
from support.values import random_array

CONVOLUTION, MATMUL, ELEMENTWISE = "FusedConvolution", "FusedMatMul", "FusedElementwise"


@pytest.fixture
def weights(rng):
    return lambda *shape: random_array(rng, shape)


@pytest.mark.parametrize(
    "activation", [tf.identity, tf.nn.relu, tf.nn.relu6, tf.nn.silu, tf.nn.gelu, tf.nn.leaky_relu, tf.tanh]
)
def test_padding_bias_batch_norm_and_activation_join_a_convolution(check_plan, weights, activation):
    kernel, bias, mean, gamma, beta = weights(3, 3, 5, 19), *weights(4, 19)

    def layer(x):
        x = tf.nn.conv2d(tf.pad(x, [[0, 0], [0, 1], [2, 1], [0, 0]]), kernel, 2, "SAME")
        return activation(tf.nn.batch_normalization(tf.nn.bias_add(x, bias), mean, mean**2, beta, gamma, 0.1))

    assert check_plan(layer, weights(2, 9, 8, 5)) == [CONVOLUTION]


@pytest.mark.parametrize(("training", "steps"), [(False, []), (True, ["FusedBatchNormV3"])])
def test_only_an_inference_batch_norm_joins(check_plan, weights, training, steps):
    kernel, mean, gamma, beta = weights(3, 3, 6, 2), *weights(3, 12)

    def layer(x):
        x = tf.nn.depthwise_conv2d(x, kernel, [1, 1, 1, 1], "SAME")
        return tf.compat.v1.nn.fused_batch_norm(x, gamma, beta, mean, mean**2, is_training=training)[0]

    assert check_plan(layer, weights(1, 7, 7, 6)) == [CONVOLUTION, *steps]


def test_a_sum_of_two_convolutions_is_a_residual_of_one(check_plan, weights):
    wide, narrow, scale = weights(3, 3, 32, 32), weights(1, 1, 32, 32), weights(32)

    def block(x):
        return tf.nn.relu(tf.nn.conv2d(x, narrow, 1, "SAME") * scale + tf.nn.conv2d(x, wide, 1, "SAME") / scale)

    assert check_plan(block, weights(1, 20, 20, 32)) == [CONVOLUTION, CONVOLUTION]


@pytest.mark.parametrize("spatial", [(13,), (11, 12), (6, 7, 8)])
@pytest.mark.parametrize("padding", ["SAME", "VALID"])
def test_a_convolution_of_blocks_becomes_a_dilated_one(check_plan, weights, spatial, padding):
    kernel, bias = weights(*[3] * len(spatial), 4, 5), weights(5)

    def layer(x):
        def convolve(blocks, _, inner_padding):
            return tf.nn.convolution(blocks, kernel, padding=inner_padding)

        return tf.nn.with_space_to_batch(x, [2] * len(spatial), padding, convolve, kernel.shape) + bias

    assert check_plan(layer, weights(2, *spatial, 4)) == [CONVOLUTION]


def test_causal_padding_joins_a_one_dimensional_convolution(check_plan, weights):
    kernel = weights(4, 3, 8)
    steps = check_plan(
        lambda x: tf.nn.conv1d(tf.pad(x, [[0, 0], [3, 0], [0, 0]]), kernel, 1, "VALID"), weights(2, 10, 3)
    )
    assert steps == [CONVOLUTION]


@pytest.mark.parametrize("paddings", [[[1, 0], [1, 1], [1, 1], [0, 0]], [[0, 0], [1, 1], [1, 1], [1, 0]]])
def test_padding_of_batch_or_channels_stays(check_plan, weights, paddings):
    kernel = weights(2, 2, 3 + paddings[3][0], 4)
    steps = check_plan(lambda x: tf.nn.conv2d(tf.pad(x, paddings), kernel, 1, "VALID"), weights(1, 4, 4, 3))
    assert steps == ["Pad", CONVOLUTION]


@pytest.mark.parametrize(
    ("equation", "input_shape", "weight_shape", "step"),
    [
        ("abc,cde->abde", (2, 5, 6), (6, 3, 4), MATMUL),
        ("abcd,cde->abe", (2, 5, 3, 4), (3, 4, 7), MATMUL),
        ("...c,dc->...d", (2, 5, 6), (9, 6), MATMUL),
        ("abc,cde->adbe", (2, 5, 6), (6, 3, 4), "Einsum"),
        ("abcd,dce->abe", (2, 5, 3, 3), (3, 3, 7), "Einsum"),
        ("abc,acd->abd", (2, 5, 6), (2, 6, 4), "Einsum"),
        ("aac,cd->ad", (5, 5, 6), (6, 4), "Einsum"),
    ],
)
def test_an_einsum_that_is_a_plain_product_is_packed(check_plan, weights, equation, input_shape, weight_shape, step):
    kernel = weights(*weight_shape)
    assert check_plan(lambda x: tf.einsum(equation, x, kernel), weights(*input_shape)) == [step]


@pytest.mark.parametrize("transposed", [False, True])
def test_a_dense_layer_on_a_sequence_is_one_step(check_plan, weights, transposed):
    kernel, bias = weights(6, 6), weights(2, 3)

    def layer(x):
        return tf.nn.relu(tf.reshape(tf.matmul(x, kernel, transpose_b=transposed), [4, 5, 2, 3]) + bias)

    assert check_plan(layer, weights(4, 5, 6)) == [MATMUL]


@pytest.mark.parametrize(
    ("after", "steps"),
    [
        (lambda y, c: c[0] - y, []),
        (lambda y, c: tf.minimum(tf.maximum(y, -0.5), 0.25), []),
        (lambda y, c: tf.minimum(tf.nn.relu(y), -1.0), []),
        (lambda y, c: y + c, []),
        (lambda y, c: y * np.float32("inf"), []),
        (lambda y, c: c[0] / y, [ELEMENTWISE]),
        (lambda y, c: y * c[:, :1], [ELEMENTWISE]),
        (lambda y, c: tf.nn.relu(y) * c[0], [ELEMENTWISE]),
        (lambda y, c: (y + c) * c[0], [ELEMENTWISE]),
        (lambda y, c: y + c[:, None], [ELEMENTWISE]),
        (lambda y, c: (y, tf.nn.relu(y)), [ELEMENTWISE]),
    ],
)
def test_only_what_keeps_the_result_joins_a_product(check_plan, weights, after, steps):
    kernel, constant = weights(7, 4), weights(4, 4)
    assert check_plan(lambda x: after(x @ kernel, constant), weights(4, 7), tolerance=1e-4) == [MATMUL, *steps]


def test_one_kernel_can_be_packed_with_two_scales(check_plan, weights):
    kernel = weights(100, 100)
    assert check_plan(lambda x, y: (x @ kernel * 2, y @ kernel * 3), *weights(2, 3, 100)) == [MATMUL, MATMUL]


def test_packed_weights_follow_their_variable(lib, weights):
    graph, x = Graph(lib), weights(3, 80)
    handle = graph.add("VarHandleOp", dtype=tf.float32, shape=[80, 80], shared_name="kernel")
    assign = graph.add("AssignVariableOp", handle, graph.placeholder(tf.float32, name="kernel"))
    kernel = graph.add("ReadVariableOp", handle, dtype=tf.float32)
    product = graph.add("MatMul", graph.placeholder(tf.float32, name="x"), kernel)
    session = Session(graph)
    for value in weights(6, 80, 80):
        session.run([], {"kernel": value}, [assign])
        assert_close(session.run(product, {"x": x}), x @ value)

"""Plans whose variables change on every run."""

import numpy as np
import pytest
import tensorflow as tf

from support.client import Graph, Session
from support.eager import Context
from support.values import random_array

LIVE = "LiveConvolution"


@pytest.mark.parametrize("channels", [3, 16, 33])
@pytest.mark.parametrize("activation", [tf.nn.relu, tf.nn.relu6, tf.identity])
def test_a_filter_that_is_fed_takes_in_padding_bias_and_relu(check_plan, rng, channels, activation):
    def layer(x, kernel, bias):
        return activation(tf.nn.conv2d(tf.pad(x, [[0, 0], [1, 2], [1, 0], [0, 0]]), kernel, 1, "VALID") + bias)

    values = [random_array(rng, shape) for shape in [(2, 12, 13, channels), (3, 3, channels, 24), (24,)]]

    assert check_plan(layer, *values, tolerance=1e-4) == [LIVE]


@pytest.mark.parametrize("shape", [(6, 1), (1, 6, 6, 6), ()])
def test_other_sums_are_not_a_bias(check_plan, rng, shape):
    values = [random_array(rng, shape) for shape in [(1, 6, 6, 4), (1, 1, 4, 6), shape]]

    assert check_plan(lambda x, kernel, other: tf.nn.conv2d(x, kernel, 1, "SAME") + other, *values)[:-1] == [LIVE]


@pytest.mark.parametrize(("stride", "step"), [(1, LIVE), (2, "Conv2DBackpropInput")])
def test_the_gradient_of_an_input(check_plan, rng, stride, step):
    def gradient(kernel, dy):
        return tf.nn.conv2d_transpose(dy, kernel, [2, 12, 12, 16], stride, "SAME")

    values = random_array(rng, (3, 3, 16, 20)), random_array(rng, (2, 12 // stride, 12 // stride, 20))

    assert check_plan(gradient, *values, tolerance=1e-4) == [step]


def test_a_sessions_step_is_fused_and_planned_once(lib, planned_steps):
    with tf.Graph().as_default() as source:
        weights = tf.Variable([1.0, 2.0])
        step, read = weights.assign_sub(0.25 * weights * 2.0, read_value=False), weights.read_value()
    session = Session(Graph(lib, source.as_graph_def()))
    session.run(targets=[weights.initializer.name])
    planned_steps()

    for _ in range(3):
        session.run(targets=[step.name])

    assert planned_steps() == ["ReadVariableOp", "FusedElementwise", "AssignSubVariableOp"]
    assert session.run(read.name).tolist() == [0.125, 0.25]


def test_a_function_follows_the_shapes_of_the_variables_that_it_is_given(lib, planned_steps):
    def doubled(handle):
        value = tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32)
        rows = tf.raw_ops.ResourceGather(resource=handle, indices=[0], dtype=tf.float32)
        return tf.reshape(value * 3.0 - rows, tf.raw_ops.VariableShape(input=handle))

    with Context(lib) as context:
        name = context.add_traced(doubled, tf.TensorSpec([], tf.resource))
        short, long = context.variable([1, 2]), context.variable([1, 2, 3])

        assert [context.run(name, variable) for variable in (short, long, short)] == [[2, 5], [2, 5, 8], [2, 5]]
        assert planned_steps() == ["ReadVariableOp", "ResourceGather", "FusedElementwise"] * 2
        context.start("AssignVariableOp", short, np.float32([[5]]))
        assert context.run(name, short) == [[10]]


def test_a_function_may_change_the_shape_of_a_variable_that_it_is_given_twice(lib):
    def grow(first, second):
        value = tf.raw_ops.ReadVariableOp(resource=first, dtype=tf.float32)
        with tf.control_dependencies([tf.raw_ops.AssignVariableOp(resource=first, value=tf.tile(value, [2]))]):
            return tf.raw_ops.ReadVariableOp(resource=second, dtype=tf.float32) * 2.0

    with Context(lib) as context:
        name, variable = context.add_traced(grow, *[tf.TensorSpec([], tf.resource)] * 2), context.variable([1])

        assert [context.run(name, variable, variable) for _ in range(2)] == [[2] * 2, [2] * 4]

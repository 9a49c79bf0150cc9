import functools

import numpy as np
import pytest
import tensorflow as tf

from support.values import random_array

ELEMENTWISE = "FusedElementwise"


@pytest.mark.parametrize(
    "function",
    [
        lambda x, row, column: tf.nn.gelu(x, approximate=True),
        lambda x, row, column: x * tf.nn.relu6(x + 3) / 6,
        lambda x, row, column: tf.sigmoid(x) * x,
        lambda x, row, column: (lambda gate: gate * x + gate)(tf.sigmoid(x)),
        lambda x, row, column: tf.nn.leaky_relu(x * row, 0.3) - (2 - x) * column,
    ],
)
def test_a_chain_is_one_step(check_plan, rng, function):
    arguments = [random_array(rng, shape) for shape in [(3, 50, 37), (37,), (50, 1)]]
    assert check_plan(function, *arguments) == [ELEMENTWISE]


def test_a_smaller_operand_is_computed_apart(check_plan, rng):
    steps = check_plan(lambda x, gate: x * tf.sigmoid(gate) + 1, random_array(rng, (9, 20)), random_array(rng, 20))
    assert steps == [ELEMENTWISE] * 2


def test_a_value_that_others_read_is_kept(check_plan, rng):
    def function(x):
        shared = tf.exp(x) + 1
        return tf.sqrt(shared) * 2, tf.reduce_sum(shared, 0)

    assert check_plan(function, random_array(rng, (4, 5))) == [ELEMENTWISE, ELEMENTWISE, "Sum"]


def test_long_chains_and_many_operands_are_split(check_plan, rng):
    def function(*terms):
        total = functools.reduce(tf.subtract, terms)
        return functools.reduce(lambda x, _: tf.tanh(x) * 1.5, range(30), total)

    assert check_plan(function, *random_array(rng, (20, 33)), tolerance=1e-4) == [ELEMENTWISE] * 5


def test_a_bias_on_leading_channels_is_not_broadcast_from_the_end(check_plan, rng):
    steps = check_plan(lambda x, b: tf.nn.bias_add(x, b, "NCHW"), random_array(rng, (2, 3, 3, 3)), random_array(rng, 3))
    assert steps == ["BiasAdd"]


def test_other_types_are_left_alone(check_plan):
    assert check_plan(lambda x: x * x + x, np.arange(5.0)) == ["Mul", "AddV2"]

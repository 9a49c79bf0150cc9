"""Derivatives through the loops and lists of Keras's recurrent layers."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from support.client import Graph, Session
from support.eager import Context
from support.gradient_cases import Differences, inner
from support.gradients import EagerOps, GraphOps, Tape, add_gradients


@pytest.fixture(scope="module", params=["LSTM", "GRU"])
def layer(request):
    """A function of a sequence and of the recurrent kernel, and its specs."""
    options = {"return_sequences": True} if request.param == "LSTM" else {"go_backwards": True}
    layer = getattr(keras.layers, request.param)(2, dtype="float64", **options)
    layer.build((None, None, 3))
    kernel, recurrent, bias, *seeds = (variable.numpy() for variable in layer.variables)

    def function(x, y):
        return layer.stateless_call([tf.constant(kernel), y, tf.constant(bias)], seeds, x)[0]

    specs = tf.TensorSpec([None, None, 3], tf.float64), tf.TensorSpec(recurrent.shape, tf.float64)
    return tf.function(function, specs, autograph=False), specs


@pytest.fixture
def expected(layer, rng):
    function, specs = layer
    inputs = [rng.normal(size=(2, 4, 3)), rng.normal(size=specs[1].shape)]
    return Differences(lambda x, y: [function(x, y).numpy()], inputs, rng)


def check(values, expected):
    assert inner(values[:2], expected.first) == pytest.approx(expected.slope, rel=1e-5)
    assert inner(values[2:], expected.second) == pytest.approx(expected.curvature, rel=1e-5)


def test_two_orders_in_a_graph_that_both_libraries_run(lib, reference, layer, expected):
    function, specs = layer
    with tf.Graph().as_default() as source:
        y = function(*(tf.compat.v1.placeholder(s.dtype, s.shape, name) for s, name in zip(specs, "xy", strict=True)))
    graph = Graph(lib, source.as_graph_def(add_shapes=True))
    op = GraphOps(graph)

    gradients = add_gradients(graph, [y.name], ["x", "y"], [op("AddV2", y.name, expected.weights[0].astype(float))])
    products = add_gradients(graph, gradients, ["x", "y"], op.tensor(expected.first))

    for runner in graph, Graph(reference, graph.graph_def()):
        check(Session(runner).run(gradients + products, dict(zip("xy", expected.inputs, strict=True))), expected)


def test_two_orders_under_tapes(lib, layer, expected):
    function, specs = layer
    with Context(lib) as context:
        op, name = EagerOps(context), context.add_traced(function, *specs)
        xs = [context.handle(x) for x in expected.inputs]
        with Tape(context, *xs) as outer:
            with Tape(context, *xs) as tape:
                y = op(name, *xs)
            gradients = tape.gradient([y], xs, [op("AddV2", y, expected.weights[0].astype(np.float64))])
        products = outer.gradient(gradients, xs, expected.first)

        check([op.array(result) for result in gradients + products], expected)

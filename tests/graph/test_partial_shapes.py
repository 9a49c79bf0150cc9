import numpy as np
import pytest
import tensorflow as tf

from support.client import Graph
from support.compare import Traced, assert_close

SPEC = tf.TensorSpec([None, 4, 6], tf.float32)

CASES = {
    "pack": (lambda x: tf.reshape(x, [tf.shape(x)[0], 24]), [None, 24]),
    "open size": (lambda x: tf.reshape(x, [-1, tf.shape(x)[2], tf.shape(x)[0]]), [None, 6, None]),
    "concat": (lambda x: tf.reshape(x, tf.concat([tf.shape(x)[:-1], [2, 3]], 0)), [None, 4, 2, 3]),
    "stride": (lambda x: tf.fill(tf.shape(x)[::2], 1.0), [None, 6]),
    "cast": (lambda x: tf.fill(tf.cast(tf.shape(x), tf.int64), 1.0), [None, 4, 6]),
    "unpack": (lambda x: tf.fill(tf.unstack(tf.shape(x))[1:], 1.0), [4, 6]),
    "shape_n": (lambda x: tf.broadcast_to(1.0, tf.shape_n([x[0], x])[1]), [None, 4, 6]),
    "scatter": (lambda x: tf.scatter_nd([[0, 0, 0]], [1.0], tf.shape(x)), [None, 4, 6]),
    "rank": (lambda x: tf.fill(tf.raw_ops.Rank(input=x)[None], 1.0), [3]),
}


@pytest.mark.parametrize(("function", "shape"), CASES.values(), ids=CASES)
def test_known_sizes_survive_beside_an_unknown_batch(lib, rng, function, shape):
    traced = Traced(function, SPEC)
    session = traced.session(lib)

    assert session.graph.shape(traced.outputs[0]).as_list() == shape
    traced.check(session, rng.normal(size=(2, 4, 6)).astype("float32"))


def test_a_traced_size_does_not_bind_the_run(lib):
    traced = Traced(lambda x: tf.fill([tf.shape(x)[1]], 1.0), SPEC)

    assert_close(traced.run(traced.session(lib), np.zeros((1, 2, 3), "float32"))[0], np.ones(2, "float32"))


def test_traced_sizes_with_too_many_elements_stay_unknown(lib):
    graph = Graph(lib)
    sizes = [graph.placeholder(tf.int32, []), *[graph.constant(np.int32(2**30))] * 3]
    filled = graph.add("Fill", graph.add("Pack", sizes), graph.constant(np.float32(0)))

    assert graph.shape(filled).as_list() == [None] * 4

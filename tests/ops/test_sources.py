import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, Session
from support.compare import assert_close, fails_with
from support.values import ALL_DTYPES, random_array


@pytest.mark.parametrize("dtype", ALL_DTYPES)
@pytest.mark.parametrize("op", ["Identity", "Snapshot", "StopGradient", "PreventGradient"])
def test_identities_pass_any_dtype_on(check_op, rng, op, dtype):
    value = random_array(rng, (2, 3), dtype)
    check_op(op, value, expected=value)


def test_identity_n_passes_mixed_tensors_on(check_op, rng):
    check_op("IdentityN", [random_array(rng, shape, dtype) for shape, dtype in [((), "int8"), ((0, 2), object)]])


@pytest.mark.parametrize("dtype", ALL_DTYPES)
@pytest.mark.parametrize("listed", [1, 2, 6])
def test_const_repeats_its_last_listed_value(check_op, rng, dtype, listed):
    values = random_array(rng, listed, dtype)
    proto = tf.make_tensor_proto(values[0], tf.as_dtype(values.dtype), [2, 3])
    for value in values[1:]:
        scalar = tf.make_tensor_proto(value, tf.as_dtype(values.dtype))
        scalar.ClearField("tensor_shape")
        proto.MergeFrom(scalar)
    if not proto.tensor_content:
        check_op("Const", value=proto, dtype=proto.dtype, tolerance=0)
    proto = tf.make_tensor_proto(values, tf.as_dtype(values.dtype))
    check_op("Const", value=proto, dtype=proto.dtype, expected=values, tolerance=0)


def test_const_with_a_value_of_another_dtype_is_rejected(check_op):
    check_op.rejects("Const", value=tf.make_tensor_proto(1.0), dtype=tf.int32, ask_tensorflow=False, match="float32")


def test_const_with_too_little_content_is_rejected(check_op):
    proto = tf.make_tensor_proto(np.zeros(4, np.float32))
    proto.tensor_content = proto.tensor_content[:-1]
    check_op.rejects("Const", value=proto, dtype=tf.float32, match="15 bytes")


def test_placeholder_with_default_takes_a_feed_of_another_size(either_lib):
    graph = Graph(either_lib)
    x = graph.add("PlaceholderWithDefault", graph.constant(np.int32([1])), shape=[None])
    y = graph.add("Identity", x)
    session = Session(graph)

    assert graph.shape(y).as_list() == [None]
    assert_close(session.run(y), np.int32([1]))
    assert_close(session.run(y, {x: np.int32([2, 3])}), np.int32([2, 3]))


def test_unfed_placeholder_is_named(either_lib):
    graph = Graph(either_lib)
    y = graph.add("Identity", graph.placeholder(tf.float32, [2], name="pixels"))
    with fails_with(Code.INVALID_ARGUMENT, "pixels"):
        Session(graph).run(y)

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, Session
from support.compare import fails_with
from support.values import random_array


@pytest.mark.parametrize("shape", [(), (3,), (2, 0, 4)])
def test_shape_queries(check_op, shape):
    value = np.zeros(shape, "int8")
    check_op("Rank", value)
    for out_type in (tf.int32, tf.int64):
        check_op("Shape", value, out_type=out_type)
        check_op("Size", value, out_type=out_type)
        check_op("ShapeN", [value, np.zeros((1, 2), "int8")], out_type=out_type)


def test_a_size_beyond_int32_needs_int64(check_op):
    value = np.zeros((0, 2**31), "int8")
    check_op("Shape", value, out_type=tf.int64)
    check_op.rejects("Shape", value, match="int64")


@pytest.mark.parametrize(("left", "right"), [([], []), ([2, 1], [3]), ([1], [4, 0]), ([1] * 20, [5])])
def test_broadcast_args(check_op, left, right):
    check_op("BroadcastArgs", np.int64(left), np.int64(right))


@pytest.mark.parametrize(
    ("shape", "sizes"),
    [((2, 6), [3, 4]), ((2, 6), [2, -1, 3]), ((), [1, 1]), ((1,), []), ((0, 6), [-1, 2]), ((0, 6), [0, -1, 2])],
)
@pytest.mark.parametrize(("dtype", "index_type"), [("float32", np.int32), (object, np.int64)])
def test_reshape(check_op, rng, shape, sizes, dtype, index_type):
    check_op("Reshape", random_array(rng, shape, dtype), index_type(sizes))


@pytest.mark.parametrize("axis", [0, 2, -1, -3, [1]])
def test_expand_dims(check_op, rng, axis):
    check_op("ExpandDims", random_array(rng, (2, 3)), np.int32(axis))


@pytest.mark.parametrize("axes", [[], [0], [-2, 0], [2, 2]])
def test_squeeze(check_op, rng, axes):
    check_op("Squeeze", random_array(rng, (1, 3, 1, 2)), squeeze_dims=axes)


@pytest.mark.parametrize("shape", [None, [None, 3], [2, 3]])
def test_ensure_shape(check_op, rng, shape):
    value = random_array(rng, (2, 3))
    check_op("EnsureShape", value, shape=shape, expected=value)


def test_ensure_shape_tells_the_graph_and_checks_the_run(either_lib):
    graph = Graph(either_lib)
    x = graph.placeholder(tf.float32, [2, None])
    y = graph.add("EnsureShape", x, shape=[None, 3])

    assert graph.shape(y).as_list() == [2, 3]
    with fails_with(Code.INVALID_ARGUMENT):
        Session(graph).run(y, {x: np.zeros((2, 4), "float32")})


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "match"),
    [
        ("Reshape", [np.int32([4, 2])], {}, "do not fit"),
        ("Reshape", [np.int32([4, -1])], {}, "do not fit"),
        ("Reshape", [np.int32([0, -1])], {}, "do not fit"),
        ("Reshape", [np.int32([-1, -1])], {}, "only one"),
        ("Reshape", [np.int32([-2, -3])], {}, "negative"),
        ("Reshape", [np.int64([2**40, 2**40])], {}, "too many"),
        ("Reshape", [np.int32([[6]])], {}, "rank"),
        ("ExpandDims", [np.int32(3)], {}, "axis 3"),
        ("ExpandDims", [np.int32([0, 1])], {}, "scalar"),
        ("Squeeze", [], {"squeeze_dims": [0]}, "not 1"),
        ("Squeeze", [], {"squeeze_dims": [-3]}, "axis -3"),
        ("EnsureShape", [], {"shape": [None]}, "expected"),
    ],
)
def test_impossible_shapes_are_rejected(check_op, op, inputs, attrs, match):
    check_op.rejects(op, np.zeros((2, 3), "float32"), *inputs, match=match, **attrs)


def test_broadcast_args_rejects_a_clash(check_op):
    check_op.rejects("BroadcastArgs", np.int32([2, 3]), np.int32([2]), match="3 and 2")


def test_growing_past_the_largest_rank_is_rejected(check_op):
    value = np.zeros([1] * 16, "float32")
    check_op.rejects("ExpandDims", value, np.int32(0), match="16", ask_tensorflow=False)
    check_op.rejects("Reshape", value, np.ones(17, "int32"), match="16", ask_tensorflow=False)


@pytest.mark.parametrize(("s0", "s1"), [([2, 1, 1], [1, 3]), ([1, 2], [1, 2]), ([], [1, 0]), ([], []), ([1], [1, 1])])
def test_axes_that_a_broadcast_gradient_sums_over(check_op, s0, s1):
    check_op("BroadcastGradientArgs", np.int32(s0), np.int32(s1))


def test_gradient_axes_of_incompatible_shapes_are_rejected(check_op):
    check_op.rejects("BroadcastGradientArgs", np.int64([2, 3]), np.int64([2]), match="broadcast")

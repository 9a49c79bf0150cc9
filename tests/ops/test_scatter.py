import numpy as np
import pytest
import tensorflow as tf

from support.client import Graph, Session
from support.compare import assert_close
from support.kernel_types import kernel_dtypes
from support.values import ALL_DTYPES, random_array


@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_scatter_nd_adds_up_repeated_indices(check_op, rng, dtype):
    indices = np.int32([[2], [0], [2], [2]])
    check_op("ScatterNd", indices, random_array(rng, (4, 3), dtype), np.int32([4, 3]), tolerance=0)


@pytest.mark.parametrize("dtype", ["float32", object])
@pytest.mark.parametrize("index_shape", [(5, 1), (2, 3, 2), (4, 3), (0, 2)])
def test_scatter_at_any_depth(check_op, rng, index_shape, dtype):
    tensor, indices = random_array(rng, (3, 4, 3), dtype), rng.integers(3, size=index_shape)
    updates = random_array(rng, index_shape[:-1] + tensor.shape[index_shape[-1] :], dtype)
    check_op("ScatterNd", indices, updates, np.int64(tensor.shape), tolerance=0)
    check_op("TensorScatterUpdate", tensor, indices, updates, tolerance=0)


def test_scatter_skips_ignored_indices(check_op):
    indices, updates = np.int32([[3], [1], [-1]]), np.float32([1, 2, 3])
    check_op("ScatterNd", indices, updates, np.int32([3]), bad_indices_policy="IGNORE")
    check_op("TensorScatterUpdate", np.ones(3, "float32"), indices, updates, bad_indices_policy="IGNORE")


def test_updating_a_tensor_leaves_its_other_readers_the_old_values(either_lib):
    graph = Graph(either_lib)
    x, reverse = graph.placeholder(tf.int32, [3]), graph.constant(np.int32([[2], [1], [0]]))
    first = graph.add("TensorScatterUpdate", x, graph.constant(np.int32([[0]])), graph.constant(np.int32([7])))
    second = graph.add("TensorScatterUpdate", first, reverse, first)
    third = graph.add("TensorScatterUpdate", second, graph.constant(np.int32([[1]])), graph.constant(np.int32([8])))
    session, feeds = Session(graph), {x: np.int32([1, 2, 3])}

    assert_close(session.run(third, feeds), np.int32([3, 8, 7]))
    assert_close(np.stack(session.run([first, second, third], feeds)), np.int32([[7, 2, 3], [3, 2, 7], [3, 8, 7]]))


@pytest.mark.parametrize(
    ("shape", "indices", "update_shape", "match"),
    [
        ((2, 3), [[2]], (1, 3), "out of range"),
        ((2, 3), [[0, -1]], (1,), "out of range"),
        ((2, 3), [[0]], (2, 3), "updates must have"),
        ((2, 3), [[0]], (1, 2), "updates must have"),
        ((2, 3), [[0, 0, 0]], (1,), "cannot index"),
        ((2, 3), [0], (3,), "rank"),
        ((0, 3), [[0]], (1, 3), "nothing to update"),
    ],
)
def test_updates_that_do_not_fit_are_rejected(check_op, shape, indices, update_shape, match):
    check_op.rejects("ScatterNd", np.int32(indices), np.zeros(update_shape), np.int32(shape), match=match)
    check_op.rejects("TensorScatterUpdate", np.zeros(shape), np.int32(indices), np.zeros(update_shape), match=match)


@pytest.mark.parametrize("op", ["TensorScatterAdd", "TensorScatterSub", "TensorScatterMin", "TensorScatterMax"])
def test_tensor_scatter_combines_repeated_indices(check_op, rng, op):
    for dtype in kernel_dtypes(op):
        tensor, updates = random_array(rng, (2, 4, 131), dtype)
        check_op(op, tensor, np.int64([[2], [0], [2], [2]]), updates, tolerance=0)


@pytest.mark.parametrize("op", ["TensorScatterMin", "TensorScatterMax"])
@pytest.mark.parametrize("width", [1, 19])
def test_extremes_keep_a_nan_but_take_none(check_op, op, width):
    tensor = np.float32([[np.nan], [1]]).repeat(width, axis=1)
    check_op(op, tensor, np.int32([[1], [0]]), tensor)

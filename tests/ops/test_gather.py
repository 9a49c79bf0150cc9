import numpy as np
import pytest

from support.values import random_array

DTYPES = ["float32", "int64", "uint8", object]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("index_shape", "axis", "batch_dims"),
    [((), 0, 0), ((2, 2), 1, 0), ((5,), -1, 0), ((0,), 1, 0), ((3, 2), 1, 1), ((3, 2), 2, 1), ((3, 4), 2, 2)],
)
def test_gather_v2(check_op, rng, index_shape, axis, batch_dims, dtype):
    params = random_array(rng, (3, 4, 5), dtype)
    indices = np.int32(rng.integers(params.shape[axis], size=index_shape))
    check_op("GatherV2", params, indices, np.int32(axis), batch_dims=batch_dims, tolerance=0)


def test_negative_batch_dims_count_from_the_end_of_the_indices(check_op, rng):
    params, indices = random_array(rng, (3, 4)), rng.integers(4, size=(3, 2))
    check_op("GatherV2", params, indices, np.int32(1), batch_dims=-1, expected=np.take_along_axis(params, indices, 1))


def test_gather_takes_rows(check_op, rng):
    check_op("Gather", random_array(rng, (4, 3)), np.int64([[3, 0], [3, 1]]), tolerance=0)


def test_gather_large_enough_for_threads(check_op, rng):
    params, indices = random_array(rng, (3, 5, 40, 64)), np.int16(rng.integers(40, size=(3, 211)))
    check_op("GatherV2", params, indices, np.int64(2), batch_dims=1, tolerance=0)


@pytest.mark.parametrize(
    ("indices", "axis", "batch_dims", "match"),
    [
        ([2], 0, 0, "index 2"),
        ([0, -1], 1, 0, "index -1"),
        ([0], 2, 0, "axis 2"),
        ([0], [0], 0, "rank"),
        ([0, 0], 0, 1, "batch_dims"),
        ([0, 0], 1, 2, "batch_dims"),
        ([0, 0, 0], 1, 1, "batch sizes"),
    ],
)
def test_gather_v2_rejects(check_op, indices, axis, batch_dims, match):
    check_op.rejects(
        "GatherV2", np.zeros((2, 3)), np.int32(indices), np.int32(axis), batch_dims=batch_dims, match=match
    )


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("index_shape", [(3,), (4, 1), (2, 2, 2), (2, 0), (0, 3)])
def test_gather_nd(check_op, rng, index_shape, dtype):
    check_op("GatherNd", random_array(rng, (3, 4, 5), dtype), rng.integers(3, size=index_shape), tolerance=0)


@pytest.mark.parametrize("dtype", DTYPES)
def test_gather_nd_gives_zeros_for_ignored_indices(check_op, rng, dtype):
    indices = np.int32([[0, 3], [1, 2], [-1, 0]])
    check_op("GatherNd", random_array(rng, (2, 3), dtype), indices, bad_indices_policy="IGNORE", tolerance=0)


@pytest.mark.parametrize(
    ("shape", "indices", "policy", "match"),
    [
        ((2, 3), [[0, 0], [1, 3]], "", "tuple 1"),
        ((2, 3), [[0, 0, 0]], "", "cannot index"),
        ((2, 3), 0, "", "cannot index"),
        ((2, 0), [[0]], "", "empty"),
        ((2, 3), [[0]], "CLAMP", "CLAMP"),
    ],
)
def test_gather_nd_rejects(check_op, shape, indices, policy, match):
    check_op.rejects("GatherNd", np.zeros(shape), np.int32(indices), bad_indices_policy=policy, match=match)

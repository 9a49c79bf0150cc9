import numpy as np
import pytest

from support.kernel_types import kernel_dtypes
from support.values import random_array


def random_sparse(rng, shape, count, dtype="float32", ordered=True):
    positions = rng.choice(np.prod(shape), count, replace=False)
    indices = np.stack(np.unravel_index(np.sort(positions) if ordered else positions, shape), axis=1)
    return indices, random_array(rng, count, dtype), np.int64(shape)


@pytest.mark.parametrize("dtype", ["float32", object])
@pytest.mark.parametrize("count", [0, 9])
def test_rearranging_entries(check_op, rng, dtype, count):
    sparse = random_sparse(rng, (9, 2, 3), count, dtype, ordered=False)
    check_op("SparseReorder", *sparse)
    check_op("SparseReorder", *sparse[:2], np.int64([-1, 2, 3]))
    check_op("SparseFillEmptyRows", *sparse, random_array(rng, (), dtype))
    for start, size in [([1, 0, 1], [6, 2, 5]), ([20, 0, 0], [1, 1, 1]), ([-1, 0, 0], [5, 2, 3])]:
        check_op("SparseSlice", *sparse, np.int64(start), np.int64(size))
    parts = zip(sparse, random_sparse(rng, (9, 4, 3), 7, dtype), strict=True)
    check_op("SparseConcat", *map(list, parts), concat_dim=-2)


@pytest.mark.parametrize("new_shape", [[24], [4, -1, 2], [2, 3, 4]])
@pytest.mark.parametrize("count", [0, 9])
def test_sparse_reshape(check_op, rng, new_shape, count):
    indices, _, shape = random_sparse(rng, (2, 3, 4), count)
    check_op("SparseReshape", indices, shape, np.int64(new_shape))


@pytest.mark.parametrize("dtype", ["int16", object])
def test_sparse_to_dense_from_each_rank_of_indices(check_op, rng, dtype):
    indices, values, shape = random_sparse(rng, (3, 4), 5, dtype)
    scalar, default = random_array(rng, (), dtype), random_array(rng, (), dtype)
    check_op("SparseToDense", indices, shape, values, default)
    check_op("SparseToDense", np.int32([3, 1, 1]), np.int32([5]), values[:3], default, validate_indices=False)
    check_op("SparseToDense", np.int32([1, 3]), np.int32([5]), scalar, default)
    check_op("SparseToDense", np.int32(2), np.int32([5]), scalar, default)


@pytest.mark.parametrize("op", ["SparseReduceSum", "SparseReduceMax"])
@pytest.mark.parametrize("axes", [1, [], [0, -1], [0, 1, 2, 2]])
@pytest.mark.parametrize("keep_dims", [False, True])
def test_sparse_reductions(check_op, rng, op, axes, keep_dims):
    check_op(op, *random_sparse(rng, (3, 4, 2), 8, ordered=False), np.int32(axes), keep_dims=keep_dims)


def test_adding_sparse_to_dense(check_op, rng):
    for dtype in kernel_dtypes("SparseTensorDenseAdd"):
        check_op("SparseTensorDenseAdd", *random_sparse(rng, (3, 4), 5, dtype), random_array(rng, (3, 4), dtype))


@pytest.mark.parametrize("adjoint_a", [False, True])
@pytest.mark.parametrize("adjoint_b", [False, True])
def test_sparse_times_dense(check_op, rng, adjoint_a, adjoint_b):
    for dtype in kernel_dtypes("SparseTensorDenseMatMul"):
        a = random_sparse(rng, (4, 3) if adjoint_a else (3, 4), 6, dtype, ordered=False)
        b = random_array(rng, (37, 4) if adjoint_b else (4, 37), dtype)
        check_op("SparseTensorDenseMatMul", *a, b, adjoint_a=adjoint_a, adjoint_b=adjoint_b)


@pytest.mark.parametrize("index", [[2, 0], [-1, 0]])
def test_entries_outside_the_shape_are_rejected(check_op, index):
    indices, values, shape = np.int64([index]), np.ones(1), np.int64([2, 2])
    check_op.rejects("SparseToDense", indices, shape, values, np.float64(0), match="out of range")
    check_op.rejects("SparseTensorDenseAdd", indices, values, shape, np.ones((2, 2)), match="out of range")
    check_op.rejects("SparseTensorDenseMatMul", indices, values, shape, np.ones((2, 2)), match="not in")
    check_op.rejects("SparseFillEmptyRows", indices, values, shape, np.float64(0), match="not in")
    check_op.rejects("SparseReduceSum", indices, values, shape, np.int32(1), match="not in", ask_tensorflow=False)


def test_inconsistent_sparse_tensors_are_rejected(check_op):
    indices, values, shape = np.int64([[1, 0], [0, 1]]), np.ones(2), np.int64([2, 2])
    check_op.rejects("SparseReorder", indices, values[:1], shape, match="indices and values")
    check_op.rejects("SparseReorder", indices, values, shape[:1], match="lengths")
    check_op.rejects("SparseToDense", indices, shape, values, np.float64(0), match="out of order")
    check_op.rejects("SparseToDense", indices * 0, shape, values, np.float64(0), match="repeated")
    check_op.rejects("SparseSlice", indices, values, shape, shape * 0, -shape, match="negative")
    check_op.rejects("SparseConcat", [indices] * 2, [values] * 2, [shape, shape + 1], concat_dim=0, match="other axes")
    for new_shape in ([3], [3, -1], [-1, -1], [0, -1], [2**40, 2**40]):
        check_op.rejects("SparseReshape", indices, shape, np.int64(new_shape))

import numpy as np
import pytest
import tensorflow as tf

from support.values import REAL_DTYPES, random_array


@pytest.mark.parametrize("op", ["LowerBound", "UpperBound"])
def test_bounds_among_equal_values(check_op, rng, op):
    for dtype in REAL_DTYPES:
        rows = np.sort(random_array(rng, (2, 5), dtype).repeat(2, axis=1))
        check_op(op, rows, np.hstack([rows[:, ::3], random_array(rng, (2, 4), dtype)]))
    check_op(op, np.float32([[1, 2, 3]]), np.float32([[np.nan, -np.inf, np.inf]]), out_type=tf.int64)
    check_op(op, np.zeros((2, 0)), np.ones((2, 3)))
    check_op.rejects(op, np.zeros((2, 3)), np.ones((1, 3)), match="rows")


@pytest.mark.parametrize("k", [0, 1, 2, 5])
def test_in_top_k_with_ties_and_undefined_ranks(check_op, k):
    scores = np.float32([[1, 3, 3], [3, 2, 1], [1, np.nan, 0], [np.inf, 1, 0], [1, 2, 3], [1, 2, 3]])
    targets = np.int64([2, 1, 0, 0, 3, -1])
    check_op("InTopKV2", scores, targets, np.int64(k))
    check_op("InTopK", scores, targets, k=k)
    check_op.rejects("InTopKV2", scores, targets[1:], np.int64(k), match="batch")

import numpy as np
import pytest
import tensorflow as tf

from support.kernel_types import kernel_dtypes
from support.values import random_array

ARG_OPS = ["ArgMax", "ArgMin"]


@pytest.mark.parametrize("op", ARG_OPS)
def test_arg_extremes_of_every_dtype(check_op, rng, op):
    for dtype in kernel_dtypes(op):
        check_op(op, random_array(rng, (3, 9, 4), dtype), np.int32(1))


@pytest.mark.parametrize("op", ARG_OPS)
def test_first_of_equal_extremes_wins_on_every_axis(check_op, rng, op):
    x = random_array(rng, (20, 30, 40)).round()
    for axis in [0, 1, -1]:
        check_op(op, x, np.int64(axis), output_type=tf.int32)


@pytest.mark.parametrize("op", ARG_OPS)
def test_arg_extremes_pass_over_nan(check_op, op):
    check_op(op, np.float32([[np.nan, 1, 2], [1, np.nan, 0], [np.nan] * 3, [np.inf] * 3, [-np.inf] * 3]), np.int32(1))


@pytest.mark.parametrize("output_type", [tf.int16, tf.uint16])
def test_arg_max_gives_16_bit_indices(check_op, rng, output_type):
    check_op("ArgMax", random_array(rng, (2, 300)), np.int32(1), output_type=output_type)


@pytest.mark.parametrize(("shape", "axis"), [((2, 0), 1), ((2, 3), 2), ((2,), [0]), ((), 0)])
def test_arg_max_rejects_a_bad_axis(check_op, shape, axis):
    check_op.rejects("ArgMax", np.zeros(shape), np.int32(axis))


def test_top_k_of_every_dtype(check_op, rng):
    for dtype in kernel_dtypes("TopKV2"):
        x = random_array(rng, (2, 3, 20), dtype)
        if dtype.kind in "iu":
            x[0, 0, :2] = np.iinfo(dtype).min, np.iinfo(dtype).max
        check_op("TopKV2", x, np.int32(4), tolerance=0)


@pytest.mark.parametrize("k", [0, 1, 2, 33, 500])
def test_top_k_keeps_equal_elements_in_order(check_op, rng, k):
    x = random_array(rng, (20, 500)).round(1)
    x[0, 5], x[0, 9] = np.inf, -np.inf
    check_op("TopKV2", x, np.int32(k), tolerance=0)


def test_top_k_ranks_nan_highest(check_op):
    expected = [np.float32([np.nan, np.inf, 1]), np.int32([2, 1, 0])]
    check_op("TopKV2", np.float32([1, np.inf, -np.nan, 0]), np.int32(3), expected=expected)


@pytest.mark.parametrize("dtype", ["int16", "int64"])
def test_top_k_takes_other_index_types(check_op, rng, dtype):
    check_op("TopKV2", random_array(rng, 300), np.array(3, dtype), index_type=dtype)


@pytest.mark.parametrize(("shape", "k"), [((3,), 4), ((3,), -1), ((3,), [1]), ((), 0)])
def test_top_k_rejects_a_bad_k(check_op, shape, k):
    check_op.rejects("TopKV2", np.zeros(shape), np.int32(k))


def test_top_k_rejects_indices_that_would_overflow(check_op):
    check_op.rejects("TopKV2", np.zeros(40_000, np.float32), np.int32(1), index_type=tf.int16, match="int16")

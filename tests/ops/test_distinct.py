import numpy as np
import pytest
import tensorflow as tf

from support.values import REAL_DTYPES, random_array


@pytest.mark.parametrize("dtype", [*REAL_DTYPES, "bool", object])
def test_distinct_elements_come_in_order_of_appearance(check_op, rng, dtype):
    x = random_array(rng, 20, dtype)[rng.integers(20, size=50)]
    check_op("UniqueWithCounts", x, tolerance=0)
    if dtype != "bool":
        check_op("ListDiff", x, x[:9], out_idx=tf.int64, tolerance=0)


@pytest.mark.parametrize("dtype", ["float32", object])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_distinct_slices(check_op, rng, dtype, axis):
    x = random_array(rng, (3, 3, 3), dtype).take([2, 0, 2, 1, 0], axis)
    check_op("UniqueV2", x, np.int64([axis]), out_idx=tf.int64)
    check_op("UniqueWithCountsV2", x, np.int32([axis]))


def test_zeros_are_equal_and_nans_are_not(check_op):
    x = np.float32([0.0, np.nan, -0.0, np.nan, 1])
    check_op("Unique", x)
    check_op("ListDiff", x, np.float32([-0.0, np.nan]))


def test_distinct_elements_of_empty_tensors(check_op):
    check_op("UniqueWithCounts", np.int32([]))
    check_op("UniqueV2", np.int32([4, 4]), np.int32([]))
    check_op("UniqueV2", np.zeros((3, 0)), np.int32([0]))
    check_op("ListDiff", np.int32([1]), np.int32([]))
    check_op("ListDiff", np.int32([]), np.int32([1]))


def test_bad_axes_are_rejected(check_op):
    check_op.rejects("Unique", np.zeros((2, 2)), match="rank")
    check_op.rejects("UniqueV2", np.zeros((2, 2)), np.int32([2]), match="out of range")
    check_op.rejects("UniqueV2", np.zeros((2, 2)), np.int32([0, 1]), match="axis")

import numpy as np
import pytest

from support.values import random_array


@pytest.mark.parametrize("dtype", ["float32", object])
@pytest.mark.parametrize("partitions", [1, [3, 0, 3], [[0, 1], [3, 0], [0, 0]]])
def test_partitions_keep_the_order_of_their_rows(check_op, rng, dtype, partitions):
    check_op("DynamicPartition", random_array(rng, (3, 2), dtype), np.int32(partitions), num_partitions=4)


@pytest.mark.parametrize("dtype", ["float32", object])
def test_later_parts_win_when_stitching(check_op, rng, dtype):
    indices = [np.int32(2), np.int32([[0, 2], [3, 1]]), np.int32([]), np.int32([3])]
    data = [random_array(rng, (*part.shape, 2), dtype) for part in indices]
    check_op("DynamicStitch", indices, data)
    check_op("ParallelDynamicStitch", indices[1:3], data[1:3])


def test_rows_that_no_part_gives_are_zero(check_op):
    check_op("DynamicStitch", [np.int32([2])], [np.float32([7])], expected=np.float32([0, 0, 7]))


def test_bad_partitions_are_rejected(check_op):
    check_op.rejects("DynamicPartition", np.zeros(2), np.int32([0, 2]), num_partitions=2, match="not in")
    check_op.rejects("DynamicPartition", np.zeros(2), np.int32([0]), num_partitions=2, match="must start with")
    check_op.rejects("DynamicStitch", [np.int32([-1])], [np.zeros(1)], match="not in")
    check_op.rejects("DynamicStitch", [np.int32(0), np.int32(1)], [np.zeros(2), np.zeros(3)], match="the others")

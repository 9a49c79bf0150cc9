import ml_dtypes
import numpy as np
import pytest

from support.kernel_types import kernel_dtypes
from support.values import random_array

SORTED = ["SegmentSum", "SegmentMean", "SegmentProd", "SegmentMin", "SegmentMax"]
UNSORTED = ["UnsortedSegmentSum", "UnsortedSegmentProd", "UnsortedSegmentMin", "UnsortedSegmentMax"]
SPARSE = ["SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"]


@pytest.mark.parametrize("op", SORTED)
def test_sorted_segments_with_gaps(check_op, rng, op):
    for dtype in kernel_dtypes(op):
        check_op(op, random_array(rng, (6, 2, 3), dtype), np.int32([1, 1, 1, 2, 5, 5]))
    check_op(op, np.zeros((0, 3), "float32"), np.int64([]))
    check_op(op, np.zeros((2, 0), "float32"), np.int64([0, 3]))


@pytest.mark.parametrize("op", UNSORTED)
def test_unsorted_segments_drop_negative_ids(check_op, rng, op):
    for dtype in kernel_dtypes(op):
        check_op(op, random_array(rng, (2, 3, 5), dtype), np.int64([[3, 0, -1], [0, 3, 1]]), np.int32(5))
    check_op(op, np.float32([1, 2]), np.int32(1), np.int64(2))
    check_op(op, np.zeros((0, 3), "float32"), np.int32([]), np.int32(2))
    check_op(op, np.zeros((2, 0), "float32"), np.int32([0, 5]), np.int32(2))


@pytest.mark.parametrize("op", SPARSE)
def test_sparse_segments_look_rows_up(check_op, rng, op):
    indices, ids = np.int64([4, 0, 4, 2, 1]), np.int32([0, 0, 0, 2, 2])
    for dtype in kernel_dtypes(op):
        check_op(op, random_array(rng, (5, 150), dtype), indices, ids)
    check_op(op + "WithNumSegments", random_array(rng, (5, 3)), indices, ids, np.int32(5))
    check_op(op + "WithNumSegments", random_array(rng, (5, 3)), indices[:0], ids[:0], np.int32(2))


def test_threads_share_a_large_sum(check_op, rng):
    check_op("UnsortedSegmentSum", random_array(rng, (4000, 70)), rng.integers(-1, 101, 4000), np.int32(101))


def test_sums_of_halves_do_not_stall(check_op):
    table, zeros = np.ones((1, 2), ml_dtypes.bfloat16), np.zeros(1024, "int32")
    check_op("SparseSegmentSum", table, zeros, zeros, expected=np.full_like(table, 1024))


@pytest.mark.parametrize("op", ["SegmentMin", "SegmentMax"])
@pytest.mark.parametrize("width", [1, 19])
def test_extremes_of_values_that_are_not_finite(check_op, op, width):
    data, ids = np.float32([np.inf, -np.inf, np.nan, 1, 1, np.nan]), np.int32([0, 1, 2, 2, 3, 3])
    data = data[:, None].repeat(width, axis=1)
    check_op(op, data, ids)
    check_op("Unsorted" + op, data, ids, np.int32(4), tolerance=0)


@pytest.mark.parametrize(
    ("op", "inputs", "match"),
    [
        ("SegmentSum", [[0, 2, 1, 2]], "sorted"),
        ("SegmentSum", [[-1, 0, 0, 0]], "not in"),
        ("SegmentSum", [[0, 0]], "must be equal"),
        ("UnsortedSegmentSum", [[0, 1, 2, 0], 2], "not in"),
        ("UnsortedSegmentSum", [[0, 1], 2], "must start with"),
        ("UnsortedSegmentSum", [[0, 0, 0, 0], -1], "negative"),
        ("SparseSegmentSum", [[4], [0]], "of indices"),
        ("SparseSegmentSum", [[0, 1], [0]], "must be equal"),
        ("SparseSegmentSumWithNumSegments", [[0], [2], 2], "of segment_ids"),
    ],
)
def test_bad_segments_are_rejected(check_op, op, inputs, match):
    check_op.rejects(op, np.ones((4, 2), "float32"), *map(np.int32, inputs), match=match)


@pytest.mark.parametrize("last_id", [2**62, 2**63 - 1])
def test_segment_ids_that_overflow_the_shape_are_rejected(check_op, last_id):
    check_op.rejects("SegmentSum", np.ones((1, 4), "float32"), np.int64([last_id]), ask_tensorflow=False)

import numpy as np
import pytest

from support.values import random_array

NO_WEIGHTS = np.float32([])


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64"])
@pytest.mark.parametrize("weighted", [False, True])
def test_counts_leave_out_large_values(check_op, rng, dtype, weighted):
    values = rng.integers(7, size=(3, 4)).astype("int32")
    weights = random_array(rng, values.shape if weighted else 0, dtype)
    check_op("Bincount", values, np.int32(5), weights.ravel())
    for binary in (False, True):
        check_op("DenseBincount", values, np.int32(5), weights, binary_output=binary)
        check_op("DenseBincount", values.ravel(), np.int32(5), weights.ravel(), binary_output=binary)
        splits = np.int64([0, 5, 5, 12])
        check_op("RaggedBincount", splits, values.ravel(), np.int32(5), weights.ravel(), binary_output=binary)


@pytest.mark.parametrize(("shape", "size"), [((0,), 3), ((2, 0), 3), ((0, 2), 3), ((2, 2), 0)])
def test_counting_few_values_or_into_no_bins(check_op, shape, size):
    check_op("DenseBincount", np.ones(shape, "int64"), np.int64(size), NO_WEIGHTS)


def test_counting_a_scalar(check_op):
    check_op("DenseBincount", np.int32(1), np.int32(3), NO_WEIGHTS, expected=np.float32([0, 1, 0]))


def test_bad_counts_are_rejected(check_op):
    values = np.int32([1, 2])
    check_op.rejects("Bincount", -values, np.int32(3), NO_WEIGHTS, match="negative value")
    check_op.rejects("Bincount", values, np.int32(-1), NO_WEIGHTS, match="size cannot be negative")
    check_op.rejects("Bincount", values, np.int32(3), np.float32([1]), match="weights")
    check_op.rejects("DenseBincount", values, np.int32(3), np.float32([1]), match="weights")
    for splits in ([], [1, 2], [0, 3]):
        check_op.rejects("RaggedBincount", np.int64(splits), values, np.int32(3), NO_WEIGHTS, match="splits")
    check_op.rejects("RaggedBincount", np.int64([0, 9, 2]), values, np.int32(3), NO_WEIGHTS, ask_tensorflow=False)

import numpy as np
import pytest


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_index_arithmetic(check_op, rng, dtype):
    check_op("InvertPermutation", dtype(rng.permutation(9)))
    check_op("UnravelIndex", dtype([0, 23, 7]), dtype([2, 3, 4]))
    check_op("UnravelIndex", dtype(5), dtype([2, 3]))
    check_op("ConcatOffset", np.int32(-2), [dtype([2, size, 3]) for size in (4, 0, 1, 5)])


def test_bad_indices_are_rejected(check_op):
    check_op.rejects("InvertPermutation", np.int32([1, 1]), match="twice")
    check_op.rejects("InvertPermutation", np.int32([0, 2]), match="not in")
    for index in (-1, 6):
        check_op.rejects("UnravelIndex", np.int32([index]), np.int32([2, 3]), match="out of range")
    check_op.rejects("UnravelIndex", np.int32([0]), np.int32([2, 0]), match="positive")
    check_op.rejects("UnravelIndex", np.int32([0]), np.int32([2**16, 2**16]), match="fits int32")
    check_op.rejects("ConcatOffset", np.int32(0), [np.int32([1, 2]), np.int32([1, 3])], match="axis 1")

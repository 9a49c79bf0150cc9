import numpy as np
import pytest

from support.values import random_array


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64"])
def test_a_boundary_belongs_to_the_bucket_above(check_op, rng, dtype):
    x = np.concatenate([random_array(rng, 30, dtype), np.array([0, 1, 2**24 + 3], dtype)])
    check_op("Bucketize", x, boundaries=[-20.5, 0.0, 1.0, 1.0, 50.0, 2.0**24 + 4])


def test_special_values(check_op):
    check_op("Bucketize", np.float32([np.nan, np.inf, -np.inf]), boundaries=[0.0, 1.0])


def test_unsorted_boundaries_are_rejected(check_op):
    check_op.rejects("Bucketize", np.float32([1]), boundaries=[1.0, 0.0], match="sorted")

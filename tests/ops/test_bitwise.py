import numpy as np
import pytest

from support.values import SIGNED_DTYPES, UNSIGNED_DTYPES


@pytest.mark.parametrize("dtype", SIGNED_DTYPES + UNSIGNED_DTYPES)
def test_every_bit_and_every_distance(check_op, rng, dtype):
    limits = np.iinfo(dtype)
    x = rng.integers(limits.min, limits.max, (9, 1), dtype, endpoint=True)
    y = np.array([limits.min, 0, 1, 5, limits.bits - 1, limits.bits, limits.max], dtype)
    check_op("Invert", x)
    for op in ["BitwiseAnd", "BitwiseOr", "BitwiseXor", "LeftShift", "RightShift"]:
        check_op(op, x, y)

import numpy as np
import pytest

from support.values import FLOAT_DTYPES, random_array

pytestmark = pytest.mark.parametrize("op", ["Softmax", "LogSoftmax"])


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
def test_every_dtype_and_rank(check_op, rng, op, dtype):
    for shape in [(1,), (3, 17), (2, 3, 5), (0, 4), (4, 0)]:
        check_op(op, random_array(rng, shape, dtype))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_large_and_special_logits(check_op, rng, op, dtype):
    check_op(op, 5000 + random_array(rng, (40, 300), dtype))
    check_op(op, np.array([[0, -np.inf, 1], [np.inf, 0, 1], [0, np.nan, 1], [-np.inf] * 3], dtype))


def test_scalar_is_rejected(check_op, op):
    check_op.rejects(op, np.float32(1), match="rank")

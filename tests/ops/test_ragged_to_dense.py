import numpy as np
import pytest

from support.compare import run_op
from support.values import random_array

PARTITIONS = {
    "splits": (["ROW_SPLITS", "ROW_SPLITS"], [[0, 0, 3, 4], [0, 2, 2, 5, 6]]),
    "row ids": (["FIRST_DIM_SIZE", "VALUE_ROWIDS", "VALUE_ROWIDS"], [4, [1, 1, 1, 2], [0, 0, 2, 2, 2, 3]]),
    "both": (["ROW_SPLITS", "VALUE_ROWIDS"], [[0, 0, 3, 4], [0, 0, 2, 2, 2, 3]]),
}


def check_conversion(check_op, shape, values, default, kinds, partitions):
    """TensorFlow takes a scalar shape only as a constant."""
    inputs = np.int64(shape), values, default, list(map(np.int32, partitions))
    expected = run_op(check_op.reference, "RaggedTensorToTensor", inputs, {"row_partition_types": kinds}, "constant")
    check_op("RaggedTensorToTensor", *inputs, row_partition_types=kinds, expected=expected)


@pytest.mark.parametrize("encoding", PARTITIONS)
@pytest.mark.parametrize("shape", [-1, [-1, -1, -1, 2], [2, 2, 1, -1], [5, 4, 4, 2], [3, 0, 2, 2]])
def test_padding_and_cropping(check_op, rng, encoding, shape):
    for dtype, default_shape in [("float32", ()), (object, (2,))]:
        values, default = random_array(rng, (6, 2), dtype), random_array(rng, default_shape, dtype)
        check_conversion(check_op, shape, values, default, *PARTITIONS[encoding])


@pytest.mark.parametrize("splits", [[0], [0, 0, 0]])
@pytest.mark.parametrize("shape", [-1, [2, 2]])
def test_no_values(check_op, splits, shape):
    check_conversion(check_op, shape, np.float32([]), np.float32(7), ["ROW_SPLITS"], [splits])


@pytest.mark.parametrize(
    ("shape", "default_shape", "kinds", "partitions", "match"),
    [
        (-1, (), ["ROW_SPLITS"], [[1, 3]], "start at 0"),
        (-1, (), ["ROW_SPLITS"], [[0, 2, 1, 3]], "never decrease"),
        (-1, (), ["ROW_SPLITS"], [[0, 4]], "call for 4 values"),
        (-1, (), ["ROW_SPLITS"], [[]], "cannot be empty"),
        (-1, (), ["ROW_SPLITS", "ROW_SPLITS"], [[0, 1], [0, 1, 3]], "too many"),
        (-1, (), ["FIRST_DIM_SIZE", "VALUE_ROWIDS"], [2, [0, 1, 2]], "element 2 is 2"),
        (-1, (), ["FIRST_DIM_SIZE", "VALUE_ROWIDS"], [2, [1, 0, 1]], "element 1 is 0"),
        (-1, (), ["VALUE_ROWIDS"], [[0, 0, 0]], "must start with"),
        (-1, (), ["ROW_LENGTHS"], [[3]], "must be ROW_SPLITS"),
        (-1, (3,), ["ROW_SPLITS"], [[0, 3]], "default_value"),
        ([1, 3], (), ["ROW_SPLITS"], [[0, 3]], "does not fit"),
    ],
)
def test_bad_ragged_tensors_are_rejected(check_op, shape, default_shape, kinds, partitions, match):
    inputs = np.int64(shape), np.ones((3, 2)), np.ones(default_shape), list(map(np.int32, partitions))
    check_op.rejects("RaggedTensorToTensor", *inputs, row_partition_types=kinds, match=match, ask_tensorflow=False)

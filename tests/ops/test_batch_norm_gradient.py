import ml_dtypes
import numpy as np
import pytest

from support.values import random_array

OP = "FusedBatchNormGradV3"


def inputs_for(rng, shape, channels, dtype="float32"):
    scale, mean, variance = random_array(rng, (3, channels))
    return [*random_array(rng, (2, *shape), dtype), scale, mean, np.abs(variance), np.float32(0)]


@pytest.mark.parametrize("is_training", [True, False])
@pytest.mark.parametrize("dtype", ["float16", ml_dtypes.bfloat16, "float32"])
def test_every_dtype(check_op, rng, dtype, is_training):
    check_op(OP, *inputs_for(rng, (2, 5, 3, 19), 19, dtype), is_training=is_training, epsilon=0.1)


@pytest.mark.parametrize(
    ("data_format", "shape"),
    [("NCHW", (2, 3, 5, 4)), ("NDHWC", (2, 2, 5, 4, 3)), ("NCDHW", (5, 3, 2, 4, 2)), ("NHWC", (0, 2, 2, 3))],
)
def test_every_layout(check_op, rng, data_format, shape):
    check_op(OP, *inputs_for(rng, shape, 3), data_format=data_format)


@pytest.mark.parametrize("op", ["FusedBatchNormGrad", "FusedBatchNormGradV2"])
def test_older_versions(check_op, rng, op):
    check_op(op, *inputs_for(rng, (2, 5, 3, 4), 4)[:5])


@pytest.mark.parametrize(("index", "message"), [(1, "x has"), (2, "scale"), (3, "space_1"), (4, "space_2")])
def test_inputs_of_the_wrong_size_are_rejected(check_op, rng, index, message):
    inputs = inputs_for(rng, (2, 2, 2, 3), 3)
    inputs[index] = inputs[index][1:]
    check_op.rejects(OP, *inputs, match=message)

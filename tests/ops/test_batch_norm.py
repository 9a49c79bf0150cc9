import ml_dtypes
import numpy as np
import pytest

from support.compare import assert_close, run_op
from support.values import random_array

OP = "FusedBatchNormV3"


def inputs_for(rng, shape, channels, dtype="float32"):
    scale, offset, mean, deviation = random_array(rng, (4, channels))
    return [random_array(rng, shape, dtype), scale, offset, mean, deviation**2 + 1]


def with_unspecified_outputs_zero(outputs, is_training):
    """TensorFlow leaves these uninitialised."""
    specified = 5 if is_training else 3
    return [*outputs[:specified], *map(np.zeros_like, outputs[specified:])]


@pytest.mark.parametrize(("is_training", "factor"), [(False, 1.0), (True, 1.0), (True, 0.25)])
@pytest.mark.parametrize(
    ("op", "dtype", "data_format"),
    [
        ("FusedBatchNorm", "float32", "NHWC"),
        ("FusedBatchNormV2", "float16", "NCHW"),
        (OP, ml_dtypes.bfloat16, "NHWC"),
        *[(OP, "float32", data_format) for data_format in ("NCHW", "NDHWC", "NCDHW")],
    ],
)
def test_batch_norm_gives_all_outputs(check_op, reference, rng, op, dtype, data_format, is_training, factor):
    shape = (2, 5, 3, 19, 4)[: len(data_format)]
    inputs = inputs_for(rng, shape, shape[data_format.index("C")], dtype)
    attrs = {"is_training": is_training, "exponential_avg_factor": factor, "data_format": data_format, "epsilon": 0.01}
    expected = with_unspecified_outputs_zero(run_op(reference, op, inputs, attrs), is_training)
    check_op(op, *inputs, expected=expected, **attrs)


@pytest.mark.parametrize("shape", [(1, 1, 1, 3), (2, 4, 4, 3)])
def test_training_needs_no_earlier_moments(check_op, rng, shape):
    check_op("FusedBatchNorm", *inputs_for(rng, shape, 3)[:3], np.float32([]), np.float32([]))


def test_variance_survives_a_large_mean(lib, rng):
    inputs = inputs_for(rng, (4, 32, 32, 3), 3)
    inputs[0] += 1000

    variance = run_op(lib, OP, inputs, {})[4]

    assert_close(variance, np.float32(inputs[0].var((0, 1, 2), np.float64)))


@pytest.mark.parametrize("is_training", [False, True])
def test_moments_of_an_empty_batch_are_nan(either_lib, rng, is_training):
    outputs = run_op(either_lib, OP, inputs_for(rng, (0, 2, 2, 3), 3), {"is_training": is_training})
    np.testing.assert_array_equal(outputs[1:3], np.full((2, 3), np.nan))


@pytest.mark.parametrize(("index", "name"), list(enumerate(["x", "scale", "offset", "mean", "variance"])))
def test_an_input_of_the_wrong_shape_is_named(check_op, rng, index, name):
    inputs = inputs_for(rng, (1, 2, 2, 3), 3)
    inputs[index] = random_array(rng, 2)
    check_op.rejects(OP, *inputs, is_training=False, match=rf"\b{name}\b")

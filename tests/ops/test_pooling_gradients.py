import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf

from support.client import Code
from support.compare import run_op
from support.values import FLOAT_DTYPES, REAL_DTYPES, random_array

WINDOW = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1], "padding": "SAME"}
VOLUME = {"ksize": [1, 2, 3, 2, 1], "strides": [1, 3, 2, 1, 1], "padding": "SAME"}


def max_inputs(reference, rng, shape, attrs, dtype="float32"):
    """The images have few values, so that windows have several maxima."""
    images = np.float32(rng.integers(0, 5, shape))
    (pooled,) = run_op(reference, "MaxPool3D" if len(shape) == 5 else "MaxPool", [images], attrs)
    return images.astype(dtype), pooled.astype(dtype), random_array(rng, pooled.shape, dtype)


@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_the_first_maximum_takes_the_gradient(check_op, reference, rng, dtype):
    inputs = max_inputs(reference, rng, (2, 7, 6, 5), WINDOW, dtype)
    check_op("MaxPoolGrad", *inputs, **WINDOW)
    check_op("MaxPoolWithArgmax", inputs[0], **WINDOW)


@pytest.mark.parametrize(
    "padding", [{"padding": "VALID"}, {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 2, 1, 1, 1, 0, 0]}]
)
def test_several_blocks_of_channels(check_op, reference, rng, padding):
    attrs = WINDOW | padding
    check_op("MaxPoolGrad", *max_inputs(reference, rng, (3, 8, 6, 300), attrs), **attrs)


def test_window_given_by_inputs(check_op, reference, rng):
    inputs, lists = max_inputs(reference, rng, (2, 7, 6, 5), WINDOW), np.int32([WINDOW["ksize"], WINDOW["strides"]])
    check_op("MaxPoolV2", inputs[0], *lists, padding="SAME")
    check_op("MaxPoolGradV2", *inputs, *lists, padding="SAME")
    check_op.rejects("MaxPoolV2", inputs[0], np.int32([1] * 9), lists[1], padding="SAME", match="4 elements")


@pytest.mark.parametrize("index_type", [tf.int32, tf.int64])
@pytest.mark.parametrize("with_batch", [False, True])
def test_positions_of_maxima(check_op, reference, rng, index_type, with_batch):
    images, attrs = random_array(rng, (2, 5, 4, 130)), WINDOW | {"include_batch_in_index": with_batch}
    images[0, :2, 0, 0] = np.nan
    maxima, positions = run_op(reference, "MaxPoolWithArgmax", [images], attrs)
    expected = [maxima, positions.astype(index_type.name)]
    check_op("MaxPoolWithArgmax", images, Targmax=index_type, expected=expected, **attrs)


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
def test_an_average_shares_the_gradient_among_real_pixels(check_op, rng, dtype):
    check_op("AvgPoolGrad", np.int32([2, 7, 6, 130]), random_array(rng, (2, 4, 6, 130), dtype), **WINDOW)


@pytest.mark.parametrize("dtype", ["float32", ml_dtypes.bfloat16])
def test_three_dimensions(check_op, reference, rng, dtype):
    images, maxima, gradient = max_inputs(reference, rng, (2, 5, 7, 4, 3), VOLUME, dtype)
    check_op("MaxPool3D", images, **VOLUME)
    check_op("AvgPool3D", images, **VOLUME)
    check_op("MaxPool3DGrad", images, maxima, gradient, TInput=tf.as_dtype(dtype), **VOLUME)
    check_op("AvgPool3DGrad", np.int32(images.shape), gradient, **VOLUME)


def test_a_maximum_in_three_dimensions_may_be_minus_infinity(check_op):
    images = np.full((1, 2, 3, 3, 1), -np.inf, np.float32)
    images[0, 0, 0, 0] = np.finfo(np.float32).min
    for padding in ["VALID", "SAME"]:
        check_op("MaxPool3D", images, tolerance=0, **VOLUME | {"padding": padding})


def test_channels_first_gives_the_transposed_result(check_op, reference, rng):
    inputs = max_inputs(reference, rng, (2, 7, 6, 3), WINDOW)
    (expected,) = run_op(reference, "MaxPoolGrad", inputs, WINDOW)
    *inputs, expected = (np.moveaxis(array, -1, 1) for array in (*inputs, expected))
    attrs = {"ksize": [1, 1, 3, 2], "strides": [1, 1, 2, 1], "padding": "SAME", "data_format": "NCHW"}
    check_op("MaxPoolGrad", *inputs, expected=expected, **attrs)


def test_bad_input_is_rejected(check_op, reference, rng):
    images, maxima, gradient = max_inputs(reference, rng, (2, 7, 6, 2), WINDOW)
    check_op.rejects("MaxPoolGrad", images, maxima[1:], gradient, match="orig_output has shape", **WINDOW)
    check_op.rejects("MaxPoolGrad", images, maxima, gradient[1:], match="grad has shape", **WINDOW)
    check_op.rejects("AvgPoolGrad", np.int32([2, 7, 6]), gradient, match="4 elements", **WINDOW)
    check_op.rejects("AvgPoolGrad", np.int32([1, 7, 6, 2]), gradient, match="grad has", ask_tensorflow=False, **WINDOW)
    check_op.rejects("MaxPoolWithArgmax", images[:0], match="empty", **WINDOW)
    across = {"ksize": [1, 1, 1, 2], "strides": [1, 1, 1, 2], "padding": "VALID"}
    pooled = images[..., :1]
    check_op.rejects("MaxPoolGrad", images, pooled, pooled, code=Code.UNIMPLEMENTED, match="channels", **across)


@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_second_gradient_reads_at_the_first_maximum(check_op, reference, rng, dtype):
    images, pooled, _ = max_inputs(reference, rng, (2, 7, 6, 5), WINDOW, dtype)
    check_op("MaxPoolGradGrad", images, pooled, random_array(rng, images.shape, dtype), **WINDOW)


def test_second_gradient_with_list_inputs_and_in_three_dimensions(check_op, reference, rng):
    images, pooled, _ = max_inputs(reference, rng, (2, 7, 6, 5), WINDOW)
    lists = np.int32(WINDOW["ksize"]), np.int32(WINDOW["strides"])
    check_op("MaxPoolGradGradV2", images, pooled, random_array(rng, images.shape), *lists, padding="SAME")
    images = random_array(rng, (2, 5, 4, 3, 2))
    (pooled,) = run_op(reference, "MaxPool3D", [images], VOLUME)
    check_op("MaxPool3DGradGrad", images, pooled, random_array(rng, images.shape), **VOLUME)


def test_second_gradient_refuses_other_shapes(check_op, reference, rng):
    images, pooled, _ = max_inputs(reference, rng, (2, 7, 6, 5), WINDOW)
    check_op.rejects("MaxPoolGradGrad", images, images, images, match="orig_output must have shape", **WINDOW)
    check_op.rejects("MaxPoolGradGrad", images, pooled, pooled, match="grad must have shape", **WINDOW)

import numpy as np
import pytest

from support.compare import run_op
from support.values import FLOAT_DTYPES, random_array

OP = "Conv2DBackpropInput"


def inputs_for(reference, rng, images, filter_shape, attrs, dtype="float32"):
    zeros = [np.zeros(shape, np.float32) for shape in (images, filter_shape)]
    (output,) = run_op(reference, "Conv2D", zeros, attrs)
    return np.int32(images), random_array(rng, filter_shape, dtype), random_array(rng, output.shape, dtype)


@pytest.mark.parametrize("dtype", [*FLOAT_DTYPES, "int32"])
@pytest.mark.parametrize(
    "padding",
    [{"padding": "VALID"}, {"padding": "SAME"}, {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 4, 5, 1, 0, 0, 0]}],
)
def test_patches_overlap_and_leave_gaps(check_op, reference, rng, dtype, padding):
    attrs = {"strides": [1, 2, 3, 1], **padding}
    check_op(OP, *inputs_for(reference, rng, (2, 8, 9, 3), (3, 2, 3, 5), attrs, dtype), **attrs)


@pytest.mark.parametrize(("taps", "stride", "padding"), [(4, 2, "SAME"), (2, 2, "VALID"), (2, 3, "VALID")])
def test_images_of_several_bands(check_op, reference, rng, taps, stride, padding):
    attrs = {"strides": [1, stride, stride, 1], "padding": padding}
    check_op(OP, *inputs_for(reference, rng, (3, 61, 70, 64), (taps, taps, 64, 3), attrs), **attrs)


def test_input_sizes_may_be_only_the_height_and_width(check_op, reference, rng):
    attrs = {"strides": [1, 2, 2, 1], "padding": "SAME"}
    sizes, filters, gradient = inputs_for(reference, rng, (2, 5, 6, 3), (3, 3, 3, 4), attrs)
    check_op(OP, sizes[1:3], filters, gradient, **attrs)


def test_dilation_spreads_the_filter_with_channels_first(check_op, reference, rng):
    attrs = {"strides": [1, 1, 2, 1], "padding": "SAME"}
    sizes, spread, gradient = inputs_for(reference, rng, (2, 7, 6, 3), (5, 2, 3, 4), attrs)
    spread[1::2] = 0
    (expected,) = run_op(reference, OP, [sizes, spread, gradient], attrs)
    order = [0, 3, 1, 2]
    attrs |= {"strides": [1, 1, 1, 2], "dilations": [1, 1, 2, 1], "data_format": "NCHW"}
    check_op(OP, sizes[order], spread[::2], gradient.transpose(order), expected=expected.transpose(order), **attrs)


def test_gradient_without_channels_gives_zeros(check_op, rng):
    inputs = np.int32([1, 4, 4, 2]), random_array(rng, (2, 2, 2, 0)), random_array(rng, (1, 3, 3, 0))
    check_op(OP, *inputs, strides=[1, 1, 1, 1], padding="VALID")


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ([1, 4, 4], "2 or 4 elements"),
        ([2, 4, 4, 2], "batches"),
        ([1, 4, 4, 4], "channels"),
        ([1, 5, 4, 2], "out_backprop has shape"),
        ([1, -4, 4, 2], "negative"),
    ],
)
def test_sizes_that_do_not_fit_are_rejected(check_op, rng, sizes, message):
    inputs = np.int32(sizes), random_array(rng, (2, 2, 2, 4)), random_array(rng, (1, 3, 3, 4))
    check_op.rejects(OP, *inputs, strides=[1, 1, 1, 1], padding="VALID", match=message)

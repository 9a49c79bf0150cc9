import itertools

import numpy as np
import pytest

from support.compare import run_op
from support.values import FLOAT_DTYPES, random_array

GRADIENTS = {
    "Conv2D": ("Conv2DBackpropInput", "Conv2DBackpropFilter"),
    "Conv3D": ("Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"),
    "DepthwiseConv2dNative": ("DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNativeBackpropFilter"),
}
UNIT = [1, 1, 1, 1]


@pytest.fixture
def check_gradients(check_op, reference, rng):
    def check(op, images_shape, filter_shape, dtype="float32", **attrs):
        """TensorFlow computes in float64, so that its own rounding does not count."""
        images, filters = random_array(rng, images_shape, dtype), random_array(rng, filter_shape, dtype)
        (output,) = run_op(reference, op, [np.float64(images), np.float64(filters)], attrs)
        gradient = random_array(rng, output.shape, dtype)
        calls = [(np.int32(images_shape), filters, gradient), (images, np.int32(filter_shape), gradient)]
        for gradient_op, inputs in zip(GRADIENTS[op], calls, strict=True):
            wide = [np.float64(value) if value.dtype == dtype else value for value in inputs]
            (expected,) = run_op(reference, gradient_op, wide, attrs)
            check_op(gradient_op, *inputs, expected=expected.astype(dtype), **attrs)

    return check


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
def test_every_dtype(check_gradients, dtype):
    check_gradients("Conv2D", (2, 6, 5, 17), (3, 2, 17, 5), dtype, strides=UNIT, padding="SAME")
    check_gradients("Conv3D", (2, 5, 6, 7, 3), (2, 3, 2, 3, 4), dtype, strides=[1, 1, 2, 3, 1], padding="SAME")
    check_gradients("DepthwiseConv2dNative", (2, 8, 7, 5), (3, 2, 5, 3), dtype, strides=[1, 2, 2, 1], padding="VALID")


@pytest.mark.parametrize(
    ("images", "filters"),
    [
        ((3, 31, 29, 32), (3, 3, 32, 8)),
        ((2, 25, 23, 64), (3, 3, 64, 120)),
        ((2, 25, 23, 64), (3, 3, 64, 150)),
        ((2, 26, 26, 300), (1, 1, 300, 7)),
        ((0, 4, 4, 16), (2, 2, 16, 3)),
    ],
)
def test_several_bands_and_none(check_gradients, images, filters):
    check_gradients("Conv2D", images, filters, strides=UNIT, padding="SAME")


@pytest.mark.parametrize("stride", [1, 2])
def test_depthwise_of_several_shares(check_gradients, stride):
    strides = [1, stride, stride, 1]
    check_gradients("DepthwiseConv2dNative", (3, 21, 19, 35), (3, 3, 35, 1), strides=strides, padding="SAME")


@pytest.mark.parametrize("op", ["Conv2D", "DepthwiseConv2dNative"])
@pytest.mark.parametrize(("stride", "dilation"), [(1, 1), (1, 3), (2, 2), (2, 3), (4, 6), (5, 1)])
@pytest.mark.parametrize("padding", [(0, 0), (1, 14), (15, 2)])
def test_any_stride_dilation_and_padding_with_channels_first(check_op, rng, op, stride, dilation, padding):
    """TensorFlow's CPU kernels lack some of these, so the sums are written out."""
    is_dense = op == "Conv2D"
    images, filters = random_array(rng, (2, 16, 14, 1)), random_array(rng, (3, 1, 16, 2))
    padded = np.pad(images[..., 0], [(0, 0), (0, 0), padding])
    outputs = (padded.shape[2] - 2 * dilation - 1) // stride + 1
    gradient = random_array(rng, (2, 2 if is_dense else 32, outputs, 1))
    of_padded, of_filters = np.zeros_like(padded), np.zeros_like(filters)
    for output, tap in itertools.product(range(outputs), range(3)):
        position, pixel = output * stride + tap * dilation, gradient[:, :, output].reshape(2, -1, 2)
        of_padded[:, :, position] += (pixel * filters[tap]).sum(2)
        of_filters[tap] += (pixel * padded[:, :, position, None]).sum(0)

    attrs = {"strides": [1, 1, stride, stride], "dilations": [1, 1, dilation, 1], "data_format": "NCHW"}
    attrs |= {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 0, 0, *padding, 0, 0]}
    of_images = of_padded[:, :, padding[0] : padding[0] + 14, None]
    check_op(GRADIENTS[op][0], np.int32(images.shape), filters, gradient, expected=of_images, **attrs)
    check_op(GRADIENTS[op][1], images, np.int32(filters.shape), gradient, expected=of_filters, **attrs)


@pytest.mark.parametrize("op", ["Conv2DBackpropFilter", "DepthwiseConv2dNativeBackpropFilter"])
@pytest.mark.parametrize(
    ("sizes", "attrs", "message"),
    [
        ([2, 2, 1], {}, "4 elements"),
        ([2, 2, 3, 4], {}, "channels"),
        ([3, 2, 1, 4], {}, "out_backprop has shape"),
        ([2, 2, 1, 5], {}, "out_backprop has shape"),
        ([2, -2, 1, 4], {}, "negative"),
        ([2, 2, 1, 4], {"strides": [2, 1, 1, 1]}, "along the batch"),
    ],
)
def test_filter_sizes_that_do_not_fit_are_rejected(check_op, rng, op, sizes, attrs, message):
    inputs = random_array(rng, (1, 4, 4, 1)), np.int32(sizes), random_array(rng, (1, 3, 3, 4))
    check_op.rejects(op, *inputs, match=message, **{"strides": UNIT, "padding": "VALID"} | attrs)

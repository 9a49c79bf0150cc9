import numpy as np
import pytest

from support.client import Code
from support.compare import run_op
from support.values import FLOAT_DTYPES, random_array

UNIT = [1, 1, 1, 1]
PADDINGS = [
    {"padding": "VALID"},
    {"padding": "SAME"},
    {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 4, 0, 1, 2, 0, 0]},
]


@pytest.mark.parametrize("padding", PADDINGS)
@pytest.mark.parametrize("dtype", [*FLOAT_DTYPES, "int32"])
def test_conv2d_strides_dilates_and_groups(check_op, rng, dtype, padding):
    images, filters = random_array(rng, (2, 9, 8, 4), dtype), random_array(rng, (3, 2, 4, 6), dtype)
    check_op("Conv2D", images, filters, strides=[1, 2, 3, 1], **padding)
    check_op("Conv2D", images, filters, strides=UNIT, dilations=[1, 2, 3, 1], **padding)
    check_op("Conv2D", images, filters[:, :, :2], strides=UNIT, **padding)


@pytest.mark.parametrize("padding", PADDINGS)
@pytest.mark.parametrize(("dtype", "multiplier"), [("float32", 1), ("float32", 3), ("float32", 16), ("float64", 2)])
def test_depthwise_convolution(check_op, rng, dtype, multiplier, padding):
    images, filters = random_array(rng, (2, 7, 6, 5), dtype), random_array(rng, (3, 2, 5, multiplier), dtype)
    check_op("DepthwiseConv2dNative", images, filters, strides=[1, 2, 2, 1], **padding)


def test_dilated_depthwise_convolution_is_a_grouped_one(check_op, reference, rng):
    images, filters = random_array(rng, (1, 7, 8, 3)), random_array(rng, (2, 3, 3, 2))
    attrs = {"strides": [1, 1, 2, 1], "dilations": [1, 3, 1, 1], "padding": "SAME"}
    expected = run_op(reference, "Conv2D", [images, filters.reshape(2, 3, 1, 6)], attrs)
    check_op("DepthwiseConv2dNative", images, filters, expected=expected, **attrs)


@pytest.mark.parametrize("padding", ["VALID", "SAME"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_conv3d(check_op, rng, dtype, padding):
    images, filters = random_array(rng, (2, 5, 6, 7, 3), dtype), random_array(rng, (3, 2, 4, 3, 5), dtype)
    check_op("Conv3D", images, filters, strides=[1, 2, 1, 3, 1], padding=padding)


@pytest.mark.parametrize(("op", "data_format"), [("Conv2D", "NCHW"), ("Conv3D", "NCDHW")])
def test_channels_first_gives_the_transposed_result(check_op, reference, rng, op, data_format):
    spatial = len(data_format) - 2
    images, filters = random_array(rng, (2, *(5, 6, 7)[:spatial], 3)), random_array(rng, (*[2] * spatial, 3, 4))
    strides = [2, 1, 3][:spatial]
    (expected,) = run_op(reference, op, [images, filters], {"strides": [1, *strides, 1], "padding": "SAME"})
    attrs = {"strides": [1, 1, *strides], "padding": "SAME", "data_format": data_format}
    check_op(op, np.moveaxis(images, -1, 1), filters, expected=np.moveaxis(expected, -1, 1), **attrs)


@pytest.mark.parametrize(
    ("images", "filters", "output"),
    [
        ((0, 4, 4, 2), (2, 2, 2, 3), (0, 3, 3, 3)),
        ((1, 4, 4, 0), (2, 2, 1, 3), (1, 3, 3, 3)),
        ((1, 4, 4, 2), (2, 2, 2, 0), (1, 3, 3, 0)),
        ((1, 4, 4, 2), (5, 2, 2, 3), (1, 0, 3, 3)),
    ],
)
def test_conv2d_without_terms_gives_zeros(check_op, rng, images, filters, output):
    inputs = random_array(rng, images), random_array(rng, filters)
    check_op("Conv2D", *inputs, strides=UNIT, padding="VALID", expected=np.zeros(output, np.float32))


@pytest.mark.parametrize(
    ("op", "filters", "attrs", "message"),
    [
        ("Conv2D", (2, 2, 4), {}, "rank 4"),
        ("Conv2D", (2, 2, 3, 4), {}, "not a multiple"),
        ("Conv2D", (2, 2, 2, 3), {}, "among 2 groups"),
        ("Conv2D", (0, 2, 4, 3), {}, "empty"),
        ("Conv2D", (6, 2, 4, 3), {}, "does not fit"),
        ("Conv2D", (2, 2, 4, 3), {"strides": [1, 1, 1]}, "4 elements"),
        ("Conv2D", (2, 2, 4, 3), {"strides": [1, 0, 1, 1]}, "positive"),
        ("Conv2D", (2, 2, 4, 3), {"dilations": [1, 2**31, 1, 1]}, "int32"),
        ("Conv2D", (2, 2, 4, 3), {"strides": [2, 1, 1, 1], "code": Code.UNIMPLEMENTED}, "along the batch"),
        ("Conv2D", (2, 2, 4, 3), {"explicit_paddings": [0] * 8}, "must be empty"),
        ("Conv2D", (2, 2, 4, 3), {"padding": "EXPLICIT"}, "8 elements"),
        ("Conv2D", (2, 2, 4, 3), {"padding": "EXPLICIT", "explicit_paddings": [1] * 8}, "cannot be padded"),
        ("Conv2D", (2, 2, 4, 3), {"padding": "EXPLICIT", "explicit_paddings": [0, 0, -1, *[0] * 5]}, "negative"),
        ("DepthwiseConv2dNative", (2, 2, 2, 1), {}, "channels"),
    ],
)
def test_bad_convolutions_are_rejected(check_op, rng, op, filters, attrs, message):
    attrs = {"strides": UNIT, "padding": "VALID"} | attrs
    check_op.rejects(op, random_array(rng, (1, 4, 4, 4)), random_array(rng, filters), match=message, **attrs)


def test_padding_that_overflows_is_rejected(check_op):
    one = np.ones(UNIT, np.float32)
    attrs = {"strides": UNIT, "padding": "EXPLICIT", "explicit_paddings": [0, 0, 2**62, 2**62, 0, 0, 0, 0]}
    check_op.rejects("Conv2D", one, one, ask_tensorflow=False, match="too large", **attrs)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_huge_strides_and_paddings_read_only_the_input(check_op, dtype):
    most = 2**31 - 1
    attrs = {"strides": [1, most, most, 1], "padding": "EXPLICIT", "explicit_paddings": [0, 0, *[most] * 4, 0, 0]}
    expected = np.zeros((1, 3, 3, 1), dtype)
    expected[0, 1, 1] = 6
    check_op("Conv2D", np.ones((1, 2, 3, 1), dtype), np.ones((2, 3, 1, 1), dtype), expected=expected, **attrs)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32"])
@pytest.mark.parametrize("batch", [(), (2,), (2, 3)])
@pytest.mark.parametrize("taps", [(3, 2), (2, 1, 3)])
def test_general_convolution_has_any_number_of_batch_axes(check_op, rng, dtype, batch, taps):
    images, filters = random_array(rng, (*batch, *[5] * len(taps), 3), dtype), random_array(rng, (*taps, 3, 4), dtype)
    check_op("Conv", images, filters, strides=[1, 2, *[1] * len(taps)], padding="SAME", batch_dims=len(batch))


def test_general_convolution_rejects_groups_and_other_ranks(check_op, rng):
    inputs = random_array(rng, (1, 4, 4, 2)), random_array(rng, (2, 2, 2, 2))
    attrs = {"strides": [1, 1, 1, 1], "padding": "SAME"}
    grouped = inputs[1][:, :, :1]
    check_op.rejects("Conv", inputs[0], grouped, groups=2, code=Code.UNIMPLEMENTED, match="groups", **attrs)
    check_op.rejects("Conv", *inputs, batch_dims=2, match="2 or 3 spatial", **attrs)

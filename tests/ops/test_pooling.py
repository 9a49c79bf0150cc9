import numpy as np
import pytest

from support.client import Code
from support.compare import run_op
from support.values import FLOAT_DTYPES, SIGNED_DTYPES, random_array

UNIT = [1, 1, 1, 1]
WINDOW = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1]}


@pytest.mark.parametrize("padding", ["VALID", "SAME"])
@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
def test_avg_pool_counts_only_real_pixels(check_op, rng, dtype, padding):
    check_op("AvgPool", random_array(rng, (2, 7, 6, 19), dtype), padding=padding, **WINDOW)


@pytest.mark.parametrize("dtype", [*FLOAT_DTYPES, *SIGNED_DTYPES, "uint8", "uint16"])
def test_max_pool_over_pixels_and_over_channels(check_op, rng, dtype):
    images = random_array(rng, (2, 7, 6, 6), dtype)
    check_op("MaxPool", images, padding="SAME", tolerance=0, **WINDOW)
    check_op("MaxPool", images, padding="EXPLICIT", explicit_paddings=[0, 0, 2, 1, 0, 1, 0, 0], tolerance=0, **WINDOW)
    check_op("MaxPool", images, ksize=[1, 1, 1, 3], strides=[1, 1, 1, 3], padding="VALID", tolerance=0)


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
def test_max_pool_gives_no_less_than_the_lowest_finite_number(check_op, dtype):
    check_op("MaxPool", np.full((1, 3, 2, 1), -np.inf, dtype), padding="VALID", tolerance=0, **WINDOW)


@pytest.mark.parametrize("dtype", ["float32", *SIGNED_DTYPES, "uint8"])
def test_max_pool_of_padding_alone_is_the_lowest_number(check_op, dtype):
    attrs = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 2, 2, 0, 0, 0, 0], **WINDOW}
    check_op("MaxPool", np.zeros((1, 0, 2, 1), dtype), tolerance=0, **attrs)


@pytest.mark.parametrize("op", ["AvgPool", "MaxPool"])
def test_channels_first_gives_the_transposed_result(check_op, reference, rng, op):
    images = random_array(rng, (2, 7, 6, 3))
    (expected,) = run_op(reference, op, [images], {"padding": "SAME", **WINDOW})
    attrs = {"ksize": [1, 1, 3, 2], "strides": [1, 1, 2, 1], "padding": "SAME", "data_format": "NCHW"}
    check_op(op, np.moveaxis(images, -1, 1), expected=np.moveaxis(expected, -1, 1), **attrs)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_huge_window_covers_the_whole_image(check_op, rng, dtype):
    images = random_array(rng, (1, 3, 4, 2), dtype)
    expected = np.broadcast_to(images.max((1, 2), keepdims=True), images.shape)
    check_op("MaxPool", images, ksize=[1, 2**31 - 1, 2**31 - 1, 1], strides=UNIT, padding="SAME", expected=expected)


@pytest.mark.parametrize(
    ("op", "attrs", "code", "message"),
    [
        ("MaxPool", {"ksize": [1, 0, 1, 1]}, Code.INVALID_ARGUMENT, "positive"),
        ("MaxPool", {"ksize": [1] * 5}, Code.INVALID_ARGUMENT, "4 elements"),
        ("AvgPool", {"ksize": [1, 6, 1, 1]}, Code.INVALID_ARGUMENT, "does not fit"),
        (
            "MaxPool",
            {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 0, 0, 0, 0, 0]},
            Code.INVALID_ARGUMENT,
            "smaller than the window",
        ),
        ("AvgPool", {"ksize": [2, 1, 1, 1]}, Code.UNIMPLEMENTED, "batch"),
        ("AvgPool", {"ksize": [1, 1, 1, 2]}, Code.UNIMPLEMENTED, "channels"),
        ("MaxPool", {"ksize": [1, 2, 1, 2], "strides": [1, 1, 1, 2]}, Code.UNIMPLEMENTED, "pixels and channels"),
        ("MaxPool", {"ksize": [1, 1, 1, 2]}, Code.UNIMPLEMENTED, "stride"),
        ("MaxPool", {"ksize": [1, 1, 1, 3], "strides": [1, 1, 1, 3]}, Code.UNIMPLEMENTED, "windows of 3"),
    ],
)
def test_bad_windows_are_rejected(check_op, rng, op, attrs, code, message):
    attrs = {"ksize": UNIT, "strides": UNIT, "padding": "VALID"} | attrs
    check_op.rejects(op, random_array(rng, (2, 4, 4, 4)), code=code, match=message, **attrs)

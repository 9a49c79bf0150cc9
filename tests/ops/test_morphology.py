import numpy as np
import pytest

from support.client import Code
from support.compare import run_op
from support.values import REAL_DTYPES, random_array

GRADIENTS = ["Dilation2DBackpropInput", "Dilation2DBackpropFilter"]


def window(strides=(1, 1), rates=(1, 1), padding="SAME"):
    return {"strides": [1, *strides, 1], "rates": [1, *rates, 1], "padding": padding}


def check_with_gradients(check_op, rng, images, taps, attrs):
    check_op("Dilation2D", images, taps, tolerance=0, **attrs)
    (dilated,) = run_op(check_op.reference, "Dilation2D", [images, taps], attrs)
    gradient = rng.integers(0, 4, dilated.shape).astype(images.dtype)
    for op in GRADIENTS:
        check_op(op, images, taps, gradient, tolerance=0, **attrs)


@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_sums_round_and_wrap_in_their_own_dtype(check_op, rng, dtype):
    images, taps = random_array(rng, (2, 5, 6, 9), dtype), random_array(rng, (3, 2, 9), dtype)
    if images.dtype.kind in "iu":
        images *= np.iinfo(dtype).max // 99
        taps *= np.iinfo(dtype).max // 99
    check_with_gradients(check_op, rng, images, taps, window())


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
@pytest.mark.parametrize(("strides", "rates"), [((2, 3), (1, 1)), ((1, 1), (2, 3)), ((3, 2), (3, 2))])
def test_windows_with_ties(check_op, rng, strides, rates, padding):
    images, taps = np.round(random_array(rng, (2, 11, 12, 70))), np.round(random_array(rng, (3, 4, 70)))
    check_with_gradients(check_op, rng, images, taps, window(strides, rates, padding))


@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_a_window_that_misses_the_image_gives_the_lowest_number(check_op, rng, dtype):
    images, taps = random_array(rng, (1, 2, 2, 3), dtype), random_array(rng, (2, 2, 3), dtype)
    check_with_gradients(check_op, rng, images, taps, window(rates=(3, 3)))


def test_nan_and_minus_infinity_never_win(check_op, rng):
    images = rng.choice(np.float32([np.nan, -np.inf, -np.inf, 1]), (2, 6, 6, 3))
    check_with_gradients(check_op, rng, images, random_array(rng, (2, 2, 3)), window(rates=(2, 2)))


def test_an_empty_batch(check_op, rng):
    images, taps = random_array(rng, (0, 4, 4, 2)), random_array(rng, (2, 2, 2))
    check_op("Dilation2D", images, taps, **window())
    check_op("Dilation2DBackpropFilter", images, taps, images, expected=np.zeros_like(taps), **window())


def test_bad_dilations_are_rejected(check_op, rng):
    images, taps = random_array(rng, (1, 4, 4, 2)), random_array(rng, (2, 2, 2))
    check_op.rejects("Dilation2D", images, taps[..., :1], match="channels", **window())
    check_op.rejects("Dilation2D", images, taps[0], match="rank", **window())
    check_op.rejects("Dilation2D", images, taps, match="does not fit", **window(rates=(9, 1), padding="VALID"))
    check_op.rejects("Dilation2D", images, taps, code=Code.UNIMPLEMENTED, **window() | {"rates": [1, 1, 1, 2]})
    for op in GRADIENTS:
        check_op.rejects(op, images, taps, images[:, 1:], match="out_backprop", **window())

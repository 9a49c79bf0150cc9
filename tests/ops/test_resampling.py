import numpy as np
import pytest

from support.kernel_types import kernel_dtypes
from support.values import random_array

ALIGNMENTS = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
SIZES = [(1, 1), (9, 14), (4, 5), (20, 33)]
KERNELS = ["lanczos1", "lanczos3", "Lanczos5", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic"]
SIZE, ONES = np.int32([4, 7]), np.float32([1, 1])


@pytest.mark.parametrize(
    ("op", "rest"), [("ResizeArea", []), ("ResizeBicubic", []), ("ScaleAndTranslate", [ONES * 1.5, ONES])]
)
def test_resampling_each_dtype(check_op, rng, op, rest):
    for dtype in kernel_dtypes(op):
        check_op(op, random_array(rng, (2, 3, 5, 3), dtype), SIZE, *rest)
    check_op(op, random_array(rng, (0, 3, 5, 3)), SIZE, *rest)
    check_op.rejects(op, random_array(rng, (1, 0, 5, 3)), SIZE, *rest, match="no pixels")


@pytest.mark.parametrize("size", SIZES)
def test_area_and_bicubic_positions(check_op, rng, size):
    images = random_array(rng, (2, 9, 14, 2))
    for attrs in ALIGNMENTS[:2]:
        check_op("ResizeArea", images, np.int32(size), **attrs)
    for attrs in ALIGNMENTS:
        check_op("ResizeBicubic", images, np.int32(size), **attrs)


@pytest.mark.parametrize("op", ["ResizeArea", "ResizeBicubic"])
@pytest.mark.parametrize("shape", [(1, 1, 1, 2), (1, 9, 1, 2), (1, 1, 3, 2)])
def test_aligning_the_corners_of_a_single_row_or_column(check_op, rng, op, shape):
    check_op(op, random_array(rng, shape), SIZE, align_corners=True)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("antialias", [False, True])
def test_scale_and_translate_kernels(check_op, rng, kernel, antialias):
    images = random_array(rng, (2, 11, 14, 3))
    for scale, shift in [((0.5, 2), (0, 0)), ((1.7, 0.3), (-2.2, 1.4)), ((1, 1), (0.5, 100))]:
        inputs = images, np.int32([13, 8]), np.float32(scale), np.float32(shift)
        check_op("ScaleAndTranslate", *inputs, kernel_type=kernel, antialias=antialias)


@pytest.mark.parametrize(("scale", "shift"), [(1e-30, 0), (2e-38, 0), (1, np.nan), (1, -np.inf)])
def test_scale_and_translate_far_outside_gives_zeros(check_op, rng, scale, shift):
    inputs = random_array(rng, (1, 3, 3, 1)), SIZE, ONES * np.float32(scale), ONES * np.float32(shift)
    check_op("ScaleAndTranslate", *inputs, expected=np.zeros((1, 4, 7, 1), np.float32))


def test_bad_scale_and_translate_is_rejected(check_op, rng):
    start = "ScaleAndTranslate", random_array(rng, (1, 3, 3, 1)), SIZE
    check_op.rejects(*start, ONES, ONES, kernel_type="sinc", match="sinc")
    check_op.rejects(*start, -ONES, ONES, match="positive")
    check_op.rejects(*start, ONES, ONES[:1], match="2 elements", ask_tensorflow=False)


@pytest.mark.parametrize("attrs", ALIGNMENTS)
@pytest.mark.parametrize("size", SIZES)
def test_resize_gradients(check_op, rng, size, attrs):
    grads = random_array(rng, (2, 9, 14, 3))
    check_op("ResizeBilinearGrad", grads, random_array(rng, (2, *size, 3)), **attrs)
    check_op("ResizeNearestNeighborGrad", grads, np.int32(size), **attrs)


def test_resize_gradients_of_each_dtype(check_op, rng):
    for dtype in kernel_dtypes("ResizeBilinearGrad"):
        inputs = random_array(rng, (2, 5, 6, 2)), random_array(rng, (2, 3, 4, 2), dtype)
        check_op("ResizeBilinearGrad", *inputs, tolerance=1e-6 if dtype == np.float64 else None)
    for dtype in kernel_dtypes("ResizeNearestNeighborGrad"):
        check_op("ResizeNearestNeighborGrad", random_array(rng, (2, 6, 9, 2), dtype), SIZE)
    check_op.rejects("ResizeNearestNeighborGrad", random_array(rng, (2, 6, 9, 2)), np.int32([0, 1]), match="positive")

import numpy as np
import pytest

from support.client import Code
from support.kernel_types import kernel_dtypes
from support.values import FLOAT_DTYPES, random_array

BOXES = np.float32([[0, 0, 1, 1], [0.9, 0.8, 0.1, 0.3], [-0.3, 0.2, 0.7, 1.4], [0.5, 0.5, 0.5, 0.5]])
INDICES, SIZE = np.int32([1, 0, 1, 0]), np.int32([5, 4])
TRANSFORMS = np.float32([[2.3, 0.4, -9.1, -0.7, 3.1, -6.3, 0.01, 0.02], [1, 0, 0.5, 0, 1, -0.5, -0.25, 0]])


@pytest.mark.parametrize("method", ["bilinear", "nearest"])
def test_crop_and_resize(check_op, rng, method):
    for dtype in kernel_dtypes("CropAndResize"):
        check_op("CropAndResize", random_array(rng, (2, 6, 7, 3), dtype), BOXES, INDICES, SIZE, method=method)
    images = random_array(rng, (2, 6, 7, 1))
    check_op("CropAndResize", images, BOXES, INDICES, np.int32([1, 9]), method=method, extrapolation_value=7.0)
    check_op("CropAndResize", images, BOXES[:0], INDICES[:0], SIZE, method=method)


def test_bad_crops_are_rejected(check_op, rng):
    start = "CropAndResize", random_array(rng, (2, 6, 7, 1))
    check_op.rejects(*start, BOXES, INDICES + 1, SIZE, code=Code.OUT_OF_RANGE, match="box_ind")
    check_op.rejects(*start, BOXES + np.float32("inf"), INDICES, SIZE, match="finite")
    check_op.rejects(*start, BOXES, INDICES[:3], SIZE, match="lengths")
    check_op.rejects(*start, BOXES[:, :3].copy(), INDICES, SIZE, match="columns")
    check_op.rejects(*start, BOXES, INDICES, np.int32([0, 2]), match="positive")


@pytest.mark.parametrize("interpolation", ["NEAREST", "BILINEAR"])
@pytest.mark.parametrize("mode", ["CONSTANT", "NEAREST", "REFLECT", "WRAP"])
def test_projective_transform_fill_modes(check_op, rng, interpolation, mode):
    attrs = {"interpolation": interpolation, "fill_mode": mode}
    for shape in [(2, 4, 5, 3), (2, 1, 1, 1)]:
        images = random_array(rng, shape)
        check_op("ImageProjectiveTransformV3", images, TRANSFORMS, np.int32([11, 12]), np.float32(2.5), **attrs)
        check_op("ImageProjectiveTransformV2", images, TRANSFORMS[:1], SIZE, **attrs)


@pytest.mark.parametrize("interpolation", ["NEAREST", "BILINEAR"])
@pytest.mark.parametrize("dtype", [*FLOAT_DTYPES, "uint8", "int32", "int64"])
def test_projective_transform_of_each_dtype(check_op, rng, interpolation, dtype):
    inputs = random_array(rng, (2, 4, 5, 3), dtype), TRANSFORMS, np.int32([7, 8]), np.float32(2.5)
    check_op("ImageProjectiveTransformV3", *inputs, interpolation=interpolation)


def test_bad_projective_transforms_are_rejected(check_op, rng):
    def rejects(batch, transforms, match, interpolation="NEAREST", **options):
        inputs = random_array(rng, (batch, 2, 2, 1)), transforms, SIZE, np.float32(0)
        check_op.rejects("ImageProjectiveTransformV3", *inputs, match=match, interpolation=interpolation, **options)

    rejects(3, TRANSFORMS, "numbers of images")
    rejects(2, TRANSFORMS[:, :7].copy(), "columns")
    rejects(2, TRANSFORMS, "interpolation", interpolation="CUBIC", ask_tensorflow=False)
    rejects(2, TRANSFORMS, "fill_mode", fill_mode="MIRROR", ask_tensorflow=False)

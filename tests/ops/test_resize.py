import numpy as np
import pytest

from support.values import FLOAT_DTYPES, SIGNED_DTYPES, random_array

TOLERANCES = {"ResizeBilinear": 1e-6, "ResizeNearestNeighbor": 0}
each_op = pytest.mark.parametrize("op", TOLERANCES)


@each_op
@pytest.mark.parametrize("dtype", [*FLOAT_DTYPES, *SIGNED_DTYPES, "uint8", "uint16"])
def test_resizing_each_dtype(check_op, rng, op, dtype):
    check_op(op, random_array(rng, (2, 3, 5, 3), dtype), np.int32([7, 4]), tolerance=TOLERANCES[op])


@each_op
@pytest.mark.parametrize("attrs", [{}, {"align_corners": True}, {"half_pixel_centers": True}])
@pytest.mark.parametrize("size", [(1, 1), (14, 22), (28, 44), (3, 6), (14, 9), (46, 123)])
def test_resizing_samples_the_same_positions(check_op, rng, op, attrs, size):
    check_op(op, random_array(rng, (3, 14, 22, 5)), np.int32(size), tolerance=TOLERANCES[op], **attrs)


@each_op
def test_resizing_to_the_same_size_keeps_infinities(check_op, op):
    images = np.float32([np.inf, 1, 2, -np.inf]).reshape(1, 2, 2, 1)
    check_op(op, images, np.int32([2, 2]), expected=images)


@each_op
def test_resizing_an_empty_batch(check_op, rng, op):
    check_op(op, random_array(rng, (0, 2, 2, 1)), np.int32([3, 4]))


@each_op
@pytest.mark.parametrize(
    ("shape", "size", "attrs", "message"),
    [
        ((2, 2, 1), [3, 3], {}, "rank 4"),
        ((1, 0, 2, 1), [3, 3], {}, "no pixels"),
        ((1, 2, 2, 0), [3, 3], {}, "no channels"),
        ((1, 2, 2, 1), [3], {}, "2 elements"),
        ((1, 2, 2, 1), [3, 0], {}, "positive"),
        ((1, 2, 2, 1), [-3, 3], {}, "negative"),
        ((1, 2, 2, 1), [3, 3], {"align_corners": True, "half_pixel_centers": True}, "exclude"),
    ],
)
def test_bad_resizing_is_rejected(check_op, rng, op, shape, size, attrs, message):
    check_op.rejects(op, random_array(rng, shape), np.int32(size), match=message, **attrs)

import numpy as np
import pytest

from support.compare import run_op
from support.values import random_array


@pytest.mark.parametrize("dtype", ["float32", object])
@pytest.mark.parametrize(("shape", "block"), [((2, 4, 6, 4), 2), ((1, 3, 6, 18), 3), ((0, 2, 2, 4), 2)])
@pytest.mark.parametrize("op", ["SpaceToDepth", "DepthToSpace"])
def test_depth_blocks(check_op, rng, op, shape, block, dtype):
    check_op(op, random_array(rng, shape, dtype), block_size=block, tolerance=0)


@pytest.mark.parametrize("op", ["SpaceToDepth", "DepthToSpace"])
def test_depth_blocks_with_channels_first(check_op, reference, rng, op):
    image = random_array(rng, (2, 4, 6, 8))
    [expected] = run_op(reference, op, [image], {"block_size": 2})
    image, expected = (np.moveaxis(array, 3, 1) for array in (image, expected))
    check_op(op, image, block_size=2, data_format="NCHW", expected=expected, tolerance=0)


@pytest.mark.parametrize(
    ("shape", "block", "margins"),
    [
        ((2, 4, 6, 3), [2, 3], [0, 0, 0, 0]),
        ((2, 5, 3, 2), [2, 4], [3, 2, 0, 5]),
        ((1, 2), [5], [1, 2]),
        ((2, 0, 3), [2], [1, 3]),
        ((2, 3, 2, 1, 2), [1, 2, 3], [0, 1, 0, 0, 2, 0]),
        ((2, 3), [], []),
    ],
)
def test_batch_blocks_there_and_back(check_op, reference, rng, shape, block, margins):
    value, block, margins = random_array(rng, shape), np.int64(block), np.int32(margins).reshape(-1, 2)
    [batched] = run_op(reference, "SpaceToBatchND", [value, block, margins], {})
    check_op("SpaceToBatchND", value, block, margins, expected=batched, tolerance=0)
    check_op("BatchToSpaceND", batched, block, margins, expected=value, tolerance=0)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "match"),
    [
        ("SpaceToDepth", [], {"block_size": 2}, "width"),
        ("DepthToSpace", [], {"block_size": 2}, "depth"),
        ("SpaceToBatchND", [[3], [[0, 0]]], {}, "divisible"),
        ("SpaceToBatchND", [[0], [[0, 0]]], {}, "positive"),
        ("SpaceToBatchND", [[2], [[-1, 1]]], {}, "negative"),
        ("SpaceToBatchND", [[1, 1], [[0, 0]]], {}, "paddings"),
        ("SpaceToBatchND", [[1] * 4, [[0, 0]] * 4], {}, "rank"),
        ("BatchToSpaceND", [[3], [[0, 0]]], {}, "batch size"),
        ("BatchToSpaceND", [[2], [[5, 4]]], {}, "crop"),
    ],
)
def test_blocks_that_do_not_fit_are_rejected(check_op, op, inputs, attrs, match):
    check_op.rejects(op, np.zeros((2, 4, 3, 2)), *map(np.int32, inputs), match=match, **attrs)


def test_a_block_whose_area_wraps_around_is_rejected(check_op):
    check_op.rejects("DepthToSpace", np.zeros((1, 1, 1, 0)), block_size=2**32, match="too large", ask_tensorflow=False)

import numpy as np
import pytest

from support.values import random_array

CASES = [((), []), ((3,), [2, 1]), ((3, 4), [0, 0, 0, 0]), ((2, 3, 4, 2), [0, 1, 2, 2, 3, 0, 0, 0])]


@pytest.mark.parametrize("dtype", ["float32", "int8", object])
@pytest.mark.parametrize(("shape", "amounts"), [*CASES, ((0, 2), [1, 2, 5, 0]), ((0, 2), [0, 0, 1, 1])])
def test_constant_padding(check_op, rng, shape, amounts, dtype):
    value, paddings = random_array(rng, shape, dtype), np.int32(amounts).reshape(-1, 2)
    check_op("Pad", value, paddings, tolerance=0)
    check_op("PadV2", value, np.int64(paddings), random_array(rng, (), dtype), tolerance=0)


@pytest.mark.parametrize("mode", ["REFLECT", "SYMMETRIC"])
@pytest.mark.parametrize("dtype", ["float32", object])
@pytest.mark.parametrize(("shape", "amounts"), CASES)
def test_mirror_padding(check_op, rng, shape, amounts, dtype, mode):
    check_op("MirrorPad", random_array(rng, shape, dtype), np.int32(amounts).reshape(-1, 2), mode=mode, tolerance=0)


def test_padding_a_large_image(check_op, rng):
    image, paddings = random_array(rng, (2, 60, 70, 12)), np.int32([[0, 0], [60, 3], [1, 70], [0, 0]])
    check_op("Pad", image, paddings, tolerance=0)
    check_op("MirrorPad", image, paddings, mode="SYMMETRIC", tolerance=0)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "match"),
    [
        ("Pad", [np.int32([[-1, 0]])], {}, "negative"),
        ("Pad", [np.int32([1, 1])], {}, r"\[1,2\]"),
        ("Pad", [np.int32([[1, 1], [1, 1]])], {}, r"\[1,2\]"),
        ("PadV2", [np.int32([[1, 1]]), np.zeros(2)], {}, "constant_values"),
        ("MirrorPad", [np.int32([[3, 0]])], {"mode": "REFLECT"}, "too short"),
        ("MirrorPad", [np.int32([[0, 4]])], {"mode": "SYMMETRIC"}, "too short"),
    ],
)
def test_bad_paddings_are_rejected(check_op, op, inputs, attrs, match):
    check_op.rejects(op, np.zeros(3), *inputs, match=match, **attrs)


def test_paddings_that_wrap_around_are_rejected(check_op):
    check_op.rejects("Pad", np.zeros(3), np.int64([[2**63 - 1] * 2]), match="too large", ask_tensorflow=False)


@pytest.mark.parametrize("mode", ["REFLECT", "SYMMETRIC"])
@pytest.mark.parametrize("paddings", [[[2, 2], [0, 0], [1, 2]], [[0, 0], [1, 2], [0, 0]], [[0, 0]] * 3])
def test_folding_a_mirrored_border_back(check_op, rng, mode, paddings):
    check_op("MirrorPadGrad", random_array(rng, (7, 6, 8)), np.int32(paddings), mode=mode)


@pytest.mark.parametrize(("paddings", "match"), [([2, 2], "leave nothing"), ([2, 0], "too short")])
def test_borders_too_wide_to_fold_are_rejected(check_op, paddings, match):
    check_op.rejects("MirrorPadGrad", np.zeros(4), np.int32([paddings]), mode="REFLECT", match=match)

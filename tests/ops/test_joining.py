import numpy as np
import pytest

from support.values import random_array

DTYPES = ["float32", "uint8", object]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("shapes", "axis"),
    [([(2,), (3,)], 0), ([(2, 1, 3), (2, 0, 3), (2, 4, 3)], 1), ([(2, 1), (2, 3)], -1), ([(0, 1), (0, 3)], 1)],
)
def test_concat(check_op, rng, shapes, axis, dtype):
    check_op("ConcatV2", [random_array(rng, shape, dtype) for shape in shapes], np.int32(axis), tolerance=0)


@pytest.mark.parametrize("axis", [0, 1])
def test_large_tensors_are_joined_and_cut(check_op, rng, axis):
    whole = random_array(rng, (300, 300))
    parts = np.split(whole, [7, 170], axis)
    check_op("ConcatV2", parts, np.int64(axis), expected=whole, tolerance=0)
    check_op("SplitV", whole, np.int64([7, -1, 130]), np.int32(axis), num_split=3, expected=parts, tolerance=0)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("shape", "axis"), [((), 0), ((2, 4), 0), ((2, 4), 1), ((2, 4), -1), ((0, 2), 1)])
def test_pack_and_unpack(check_op, rng, shape, axis, dtype):
    parts = [random_array(rng, shape, dtype) for _ in range(3)]
    whole = np.stack(parts, axis)
    check_op("Pack", parts, axis=axis, expected=whole, tolerance=0)
    check_op("Unpack", whole, axis=axis, num=3, expected=parts, tolerance=0)


def test_unpack_into_nothing(check_op):
    check_op("Unpack", np.zeros((0, 2)), num=0, expected=[])


@pytest.mark.parametrize(("axis", "count"), [(0, 1), (0, 2), (1, 3), (-1, 4)])
@pytest.mark.parametrize("dtype", DTYPES)
def test_split(check_op, rng, axis, count, dtype):
    check_op("Split", np.int32(axis), random_array(rng, (2, 6, 4), dtype), num_split=count, tolerance=0)


@pytest.mark.parametrize("sizes", [[6], [-1], [1, 0, 5], [2, -1, 1], [6, -1]])
def test_split_v(check_op, rng, sizes):
    check_op("SplitV", random_array(rng, (2, 6, 3)), np.int32(sizes), np.int32(-2), num_split=len(sizes), tolerance=0)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "match"),
    [
        ("ConcatV2", [[np.zeros(()), np.zeros(())], np.int32(0)], {}, "scalars"),
        ("ConcatV2", [[np.zeros((2, 3)), np.zeros((2, 4))], np.int32(0)], {}, "input 1"),
        ("ConcatV2", [[np.zeros((2, 3)), np.zeros(0)], np.int32(0)], {}, "rank"),
        ("ConcatV2", [[np.zeros(2), np.zeros(2)], np.int32(1)], {}, "axis 1"),
        ("Pack", [[np.zeros(2), np.zeros(3)]], {}, "input 1"),
        ("Pack", [[np.zeros(2)]], {"axis": 2}, "axis 2"),
        ("Unpack", [np.zeros(2)], {"num": 3}, "2 and 3"),
        ("Unpack", [np.zeros(())], {"num": 1}, "axis 0"),
        ("Split", [np.int32(0), np.zeros(5)], {"num_split": 2}, "divisible"),
        ("Split", [np.int32(1), np.zeros(4)], {"num_split": 2}, "axis 1"),
        ("SplitV", [np.zeros(5), np.int32([2, 2]), np.int32(0)], {"num_split": 2}, "add up"),
        ("SplitV", [np.zeros(5), np.int32([6, -1]), np.int32(0)], {"num_split": 2}, "add up"),
        ("SplitV", [np.zeros(5), np.int32([-1, -1]), np.int32(0)], {"num_split": 2}, "single -1"),
        ("SplitV", [np.zeros(5), np.int32([5]), np.int32(0)], {"num_split": 2}, "num_split"),
    ],
)
def test_parts_that_do_not_fit_are_rejected(check_op, op, inputs, attrs, match):
    check_op.rejects(op, *inputs, match=match, **attrs)


def test_sizes_whose_sum_wraps_around_are_rejected(check_op):
    sizes = np.int64([2**63 - 1, 2**63 - 1, 7])
    check_op.rejects("SplitV", np.zeros(5), sizes, np.int32(0), num_split=3, match="too large", ask_tensorflow=False)


def test_concat_with_the_axis_first(check_op, rng):
    check_op("Concat", np.int32(-1), [random_array(rng, (2, size)) for size in (3, 0, 1)])

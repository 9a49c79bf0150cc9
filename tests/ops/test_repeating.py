import numpy as np
import pytest

from support.values import ALL_DTYPES, random_array


@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_fills_of_any_dtype(check_op, rng, dtype):
    value = random_array(rng, (3, 25), dtype)
    check_op("Fill", np.int32([3, 25]), random_array(rng, (), dtype), tolerance=0)
    check_op("ZerosLike", value, tolerance=0)
    if dtype is not object:
        check_op("OnesLike", value, tolerance=0)


@pytest.mark.parametrize("dims", [[], [2, 0], 3, [500, 300]])
def test_fill(check_op, dims):
    check_op("Fill", np.int64(dims), np.float32(1.5), expected=np.full(dims, 1.5, "float32"))


@pytest.mark.parametrize("dtype", ["float32", object])
@pytest.mark.parametrize(
    ("shape", "multiples"), [((), []), ((2, 3), [1, 1]), ((2, 1, 3), [2, 4, 3]), ((2, 3), [0, 2]), ((0,), [3])]
)
def test_tile(check_op, rng, shape, multiples, dtype):
    check_op("Tile", random_array(rng, shape, dtype), np.int32(multiples), tolerance=0)


def test_tile_at_the_largest_rank(check_op, rng):
    value, multiples = random_array(rng, [2, 1] * 8), [1, 2] * 7 + [2, 2]
    check_op("Tile", value, np.int64(multiples), expected=np.tile(value, multiples), tolerance=0)


@pytest.mark.parametrize("dtype", ["float32", object])
@pytest.mark.parametrize(("shape", "target"), [((), []), ((), [2, 3]), ((2, 1), [3, 2, 4]), ((1, 3), [0, 3])])
def test_broadcast_to(check_op, rng, shape, target, dtype):
    check_op("BroadcastTo", random_array(rng, shape, dtype), np.int32(target), tolerance=0)


@pytest.mark.parametrize(
    ("op", "inputs", "match"),
    [
        ("Fill", [np.int32([2, -1]), np.float32(0)], "negative"),
        ("Fill", [np.int32(-1), np.float32(0)], "negative"),
        ("Fill", [np.int64([2**40, 2**40]), np.float32(0)], "too many"),
        ("Fill", [np.int32([2]), np.zeros(2)], "scalar"),
        ("Tile", [np.zeros(2), np.int32([-1])], "negative"),
        ("Tile", [np.zeros(2), np.int32([1, 1])], "per axis"),
        ("BroadcastTo", [np.zeros(2), np.int32([3])], "broadcast"),
        ("BroadcastTo", [np.zeros(2), np.int32([1])], "broadcast"),
        ("BroadcastTo", [np.zeros((1, 2)), np.int32([2])], "broadcast"),
    ],
)
def test_impossible_repeats_are_rejected(check_op, op, inputs, match):
    check_op.rejects(op, *inputs, match=match)


def test_multiples_that_wrap_around_are_rejected(check_op):
    check_op.rejects("Tile", np.zeros(4), np.int64([2**62]), match="too large", ask_tensorflow=False)

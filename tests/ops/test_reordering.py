import numpy as np
import pytest

from support.values import random_array

DTYPES = ["float32", object]


@pytest.mark.parametrize("dtype", [*DTYPES, "uint8", "complex128"])
@pytest.mark.parametrize(
    ("shape", "perm"), [((), []), ((17, 19), [1, 0]), ((2, 3, 4, 5), [0, 3, 1, 2]), ((2, 0, 3), [2, 1, 0])]
)
def test_transpose(check_op, rng, shape, perm, dtype):
    check_op("Transpose", random_array(rng, shape, dtype), np.int32(perm), tolerance=0)


def test_transpose_of_a_large_tensor_by_negative_axes(check_op, rng):
    value = random_array(rng, (30, 65, 70))
    check_op("Transpose", value, np.int64([-1, 0, -2]), expected=value.transpose(2, 0, 1), tolerance=0)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("axes", [[], [0], [-1], [2, 0, 1]])
def test_reverse(check_op, rng, axes, dtype):
    check_op("ReverseV2", random_array(rng, (2, 3, 20), dtype), np.int32(axes), tolerance=0)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("seq_dim", "batch_dim"), [(1, 0), (0, 1), (2, 0)])
def test_reverse_sequence(check_op, rng, seq_dim, batch_dim, dtype):
    value = random_array(rng, (4, 4, 5), dtype)
    check_op("ReverseSequence", value, np.int64([0, 1, 3, 4]), seq_dim=seq_dim, batch_dim=batch_dim, tolerance=0)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("shift", "axis"), [(1, 0), (-13, -1), ([1, 2, 3], [0, 1, 2]), ([2, 7], [1, 1]), ([4], [1])])
def test_roll(check_op, rng, shift, axis, dtype):
    check_op("Roll", random_array(rng, (3, 4, 5), dtype), np.int64(shift), np.int32(axis), tolerance=0)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "match"),
    [
        ("Transpose", [[0, 0]], {}, "twice"),
        ("Transpose", [[0, 2]], {}, "axis 2"),
        ("Transpose", [[0]], {}, "per axis"),
        ("ReverseV2", [[1, -1]], {}, "twice"),
        ("ReverseV2", [[2]], {}, "axis 2"),
        ("ReverseV2", [0], {}, "rank"),
        ("ReverseSequence", [[1, 4]], {"seq_dim": 1}, "= 4"),
        ("ReverseSequence", [[-1, 1]], {"seq_dim": 1}, "= -1"),
        ("ReverseSequence", [[1]], {"seq_dim": 1}, "batch size"),
        ("ReverseSequence", [[1, 1]], {"seq_dim": 0}, "two axes"),
        ("ReverseSequence", [[1, 1]], {"seq_dim": 2}, "two axes"),
        ("Roll", [1, 2], {}, "axis 2"),
        ("Roll", [[1, 1], [0]], {}, "one shape"),
    ],
)
def test_bad_axes_are_rejected(check_op, op, inputs, attrs, match):
    check_op.rejects(op, np.zeros((2, 3)), *map(np.int32, inputs), match=match, **attrs)


def test_axes_are_checked_even_if_there_is_nothing_to_reverse(check_op):
    check_op.rejects("ReverseV2", np.zeros((0, 3)), np.int32([0, 0]), match="twice")


@pytest.mark.parametrize("dtype", ["float32", "complex64", "complex128"])
@pytest.mark.parametrize("perm", [[2, 0, 1], [0, 1, 2]])
def test_conjugate_transpose(check_op, rng, dtype, perm):
    check_op("ConjugateTranspose", random_array(rng, (2, 3, 4), dtype), np.int32(perm))

import numpy as np
import pytest
import tensorflow as tf

from support.strings import strings

INDICES = [np.int64([[0, 0], [0, 1], [2, 0]]), np.int64([[0, 0], [1, 0], [2, 0], [2, 3]])]
VALUES = [strings(["a", "b", "c"]), np.int64([-1, 2, 2**40, 4])]
SHAPES = [np.int64([3, 2]), np.int64([3, 4])]
DENSE = [strings([["x", "y"]] * 3), np.int64([[5], [6], [-7]])]


def cross_attrs(hashed, num_buckets=0, internal_type=tf.int64):
    types = {"out_type": tf.int64 if hashed else tf.string, "internal_type": internal_type}
    return {"hashed_output": hashed, "num_buckets": num_buckets, "hash_key": -956888297470, **types}


@pytest.mark.parametrize(("hashed", "num_buckets"), [(False, 0), (True, 0), (True, 100)])
def test_cross(check_op, hashed, num_buckets):
    check_op("SparseCross", INDICES, VALUES, SHAPES, DENSE, **cross_attrs(hashed, num_buckets))


def test_cross_with_a_separator(check_op):
    check_op("SparseCrossV2", INDICES, VALUES, SHAPES, DENSE, b"+")
    check_op("SparseCrossV2", [], [], [], DENSE, b"")


@pytest.mark.parametrize("strong", [False, True])
def test_cross_with_a_salt(check_op, strong):
    dense = DENSE[:1] if strong else DENSE  # TensorFlow may crash on a strong hash of dense integers.
    check_op("SparseCrossHashed", INDICES, VALUES, SHAPES, dense, np.int64(1000), np.bool_(strong), np.int64([3, -4]))


def test_columns_must_agree(check_op):
    check_op.rejects("SparseCrossV2", INDICES, VALUES, SHAPES, [DENSE[0][:2]], b"", match="batch size")
    check_op.rejects("SparseCrossV2", INDICES, VALUES[::-1], SHAPES, [], b"", match="numbers of indices")
    check_op.rejects("SparseCrossV2", INDICES, VALUES[:1], SHAPES, [], b"", match="lists of indices")
    check_op.rejects("SparseCross", INDICES, VALUES, SHAPES, [], **cross_attrs(False, 0, tf.string), match="int64")


def test_too_many_combinations_are_rejected(check_op):
    check_op.rejects("SparseCrossV2", [], [], [], [np.zeros((1, 256), np.int64)] * 8, b"", ask_tensorflow=False)

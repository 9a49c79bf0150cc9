import itertools

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf

from support.values import COMPLEX_DTYPES, FLOAT_DTYPES, random_array

TRANSPOSITIONS = list(itertools.product([False, True], repeat=2))
DTYPES = [*FLOAT_DTYPES, *COMPLEX_DTYPES, "int32", "int64"]


def factor(rng, shape, transposed, dtype="float32"):
    return random_array(rng, (*shape[:-2], shape[-1], shape[-2]) if transposed else shape, dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_matmul_transposes_and_batch_matmul_takes_adjoints(check_op, rng, dtype):
    for left, right in TRANSPOSITIONS:
        a, b = factor(rng, (2, 3, 5), left, dtype), factor(rng, (2, 5, 4), right, dtype)
        check_op("MatMul", a[0], b[0], transpose_a=left, transpose_b=right)
        check_op("BatchMatMul", a, b, adj_x=left, adj_y=right)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("rows", "depth", "cols"), [(1, 70, 33), (33, 70, 1), (40, 1, 17), (37, 300, 65), (3, 0, 2), (0, 2, 3)]
)
def test_matmul_of_thin_large_and_empty_matrices(check_op, rng, dtype, rows, depth, cols):
    for left, right in TRANSPOSITIONS:
        a, b = factor(rng, (rows, depth), left, dtype), factor(rng, (depth, cols), right, dtype)
        check_op("MatMul", a, b, transpose_a=left, transpose_b=right)


@pytest.mark.parametrize("dtype", ["float32", "int16"])
@pytest.mark.parametrize(
    ("a_batch", "b_batch"),
    [((2, 3), ()), ((), (3,)), ((2, 1), (3,)), ((2, 3), (2, 1)), ((3, 1, 2), (1,)), ((300,), (2, 1)), ((0,), (1,))],
)
def test_batch_matmul_broadcasts(check_op, rng, dtype, a_batch, b_batch):
    for adjoint in (False, True):
        a, b = factor(rng, (*a_batch, 4, 9), adjoint, dtype), random_array(rng, (*b_batch, 9, 5), dtype)
        check_op("BatchMatMulV2", a, b, adj_x=adjoint)


@pytest.mark.parametrize(
    ("a", "b", "result"),
    [
        ("int8", "uint8", tf.int32),
        ("uint8", "uint8", tf.int32),
        ("int8", ml_dtypes.bfloat16, tf.bfloat16),
        (ml_dtypes.bfloat16, "uint8", tf.bfloat16),
        ("float32", "float32", tf.float32),
    ],
)
def test_batch_matmul_v3_mixes_dtypes(check_op, rng, a, b, result):
    check_op("BatchMatMulV3", random_array(rng, (2, 3, 6), a), random_array(rng, (6, 4), b), Tout=result)


def test_batch_matmul_v3_names_dtypes_that_it_cannot_mix(check_op, rng):
    a, b = random_array(rng, (2, 2)), random_array(rng, (2, 2), "float64")
    check_op.rejects("BatchMatMulV3", a, b, Tout=tf.float32, match="float32 by float64")


@pytest.mark.parametrize(
    ("op", "a", "b", "message"),
    [
        ("MatMul", (2, 3), (2, 3), "inner sizes"),
        ("MatMul", (1, 2, 2), (1, 2, 2), "rank 2"),
        ("BatchMatMul", (1, 2, 2), (3, 2, 2), "equal shapes"),
        ("BatchMatMul", (2, 2), (3, 2, 2), "equal shapes"),
        ("BatchMatMulV2", (2, 2, 2), (3, 2, 2), "broadcast"),
        ("BatchMatMulV2", (2,), (2, 2), "at least 2"),
    ],
)
def test_factors_that_do_not_fit_are_rejected(check_op, rng, op, a, b, message):
    check_op.rejects(op, random_array(rng, a), random_array(rng, b), match=message)


def test_integer_products_wrap_around(check_op):
    check_op("MatMul", np.int32([[2**30, 3]]), np.int32([[6], [1]]), expected=np.int32([[3 - 2**31]]))

import numpy as np
import pytest

from support.values import random_array


@pytest.mark.parametrize("shape", [(3,), (2, 3), (0,)])
def test_diagonals_of_any_rank(check_op, rng, shape):
    check_op("Diag", random_array(rng, shape, "complex64"))
    check_op("DiagPart", random_array(rng, shape * 2, "int64"))


@pytest.mark.parametrize("align", ["LEFT_RIGHT", "RIGHT_LEFT", "LEFT_LEFT", "RIGHT_RIGHT"])
@pytest.mark.parametrize(("k", "packed_shape"), [(1, (3,)), ([-2], (1,)), ([-2, 3], (6, 3)), ([1, 3], (3, 3))])
def test_bands_of_wide_matrices(check_op, rng, align, k, packed_shape):
    matrices, packed = random_array(rng, (2, 3, 4)), random_array(rng, (2, *packed_shape))
    k, padding = np.int32(k), np.float32(9)
    check_op("MatrixDiagPartV3", matrices, k, padding, align=align)
    check_op("MatrixSetDiagV3", matrices, packed, k, align=align)
    for rows, cols in [(3, 4), (-1, -1), (-1, 6)]:
        check_op("MatrixDiagV3", packed, k, np.int32(rows), np.int32(cols), padding, align=align)


@pytest.mark.parametrize("shape", [(2, 4, 3), (0, 4, 3), (2, 4, 0)])
def test_the_first_versions_take_the_main_diagonal(check_op, rng, shape):
    matrices, diagonals = random_array(rng, shape, "int8"), random_array(rng, shape[::2], "int8")
    check_op("MatrixDiag", diagonals)
    check_op("MatrixDiagPart", matrices)
    check_op("MatrixSetDiag", matrices, diagonals)


def test_the_second_versions_align_left(check_op, rng):
    matrix, k = random_array(rng, (3, 3)), np.int32([-1, 1])
    check_op("MatrixDiagV2", matrix, k, np.int32(-1), np.int32(-1), np.float32(9))
    check_op("MatrixDiagPartV2", matrix, k, np.float32(9))
    check_op("MatrixSetDiagV2", matrix, -matrix, k)


def test_diagonals_that_do_not_fit_are_rejected(check_op):
    matrix, zero = np.zeros((3, 3)), np.float64(0)
    check_op.rejects("DiagPart", np.zeros((2, 3)), match="halves")
    check_op.rejects("MatrixDiagPartV3", matrix, np.int32(3), zero, match="does not have")
    check_op.rejects("MatrixDiagPartV3", matrix, np.int32([1, 0]), zero, match="lower diagonal first")
    check_op.rejects("MatrixSetDiagV3", matrix, np.zeros(3), np.int32(1), match="diagonal must have")
    check_op.rejects("MatrixDiagV3", matrix, np.int32([0, 1]), np.int32(-1), np.int32(-1), zero, match="numbers of")
    for rows, cols in [(2, 3), (4, 4)]:
        check_op.rejects(
            "MatrixDiagV3", np.zeros(3), np.int32(0), np.int32(rows), np.int32(cols), zero, match="longest"
        )

import numpy as np
import pytest

from support.values import FLOAT_DTYPES


def scalars(values, dtype):
    return [np.asarray(value).astype(dtype) for value in values]


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("bounds", [(0, 5, 1), (3, 3, 1), (10, -3, -4), (-(2 * 10**9), 2 * 10**9, 10**9)])
def test_integer_range(check_op, bounds, dtype):
    check_op("Range", *scalars(bounds, dtype), expected=np.array(range(*bounds), dtype))


def test_range_across_all_of_int64(check_op):
    bounds = -(2**63), 2**63 - 1, 2**62
    check_op("Range", *scalars(bounds, "int64"), expected=np.int64(range(*bounds)))


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
@pytest.mark.parametrize("bounds", [(0, 1, 0.1), (1, 1.3, 0.1), (5.3, -7, -0.3), (0, 1, np.inf)])
def test_real_range_rounds_as_tensorflow_does(check_op, bounds, dtype):
    check_op("Range", *scalars(bounds, dtype), tolerance=0)


@pytest.mark.parametrize("dtype", ["int32", "float32"])
@pytest.mark.parametrize("bounds", [(0, 5, 0), (0, 0, 0), (0, 5, -1), (5, 0, 1)])
def test_steps_that_never_arrive_are_rejected(check_op, bounds, dtype):
    check_op.rejects("Range", *scalars(bounds, dtype), match="do not lead")


@pytest.mark.parametrize(
    ("bounds", "dtype", "match"),
    [
        ((0, np.nan, 1), "float32", "do not lead"),
        ((0, np.inf, 1), "float32", "too many"),
        ((0, 1e30, 1), "float64", "too many"),
        ((-(2**63), 2**63 - 1, 1), "int64", "too many"),
        (([0, 1], 5, 1), "int32", "scalar"),
    ],
)
def test_ranges_without_a_length_are_rejected(check_op, bounds, dtype, match):
    check_op.rejects("Range", *scalars(bounds, dtype), match=match, ask_tensorflow=False)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_lin_space_meets_both_ends(check_op, dtype):
    for count in (1, 2, 38):
        check_op("LinSpace", dtype(0.7), dtype(-3.1), np.int32(count), tolerance=0)
    check_op.rejects("LinSpace", dtype(0), dtype(1), np.int64(0), match="positive")

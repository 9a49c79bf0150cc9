import itertools

import numpy as np
import pytest

from support.kernel_types import kernel_dtypes
from support.values import random_array

OPS = ["Sum", "Prod", "Max", "Min", "Mean"]
LARGE = [((5000,), 0), ((70, 300), 0), ((300, 70), 1), ((9, 65, 600), 1), ((20, 7, 30, 3), (0, 2))]


@pytest.mark.parametrize("op", OPS)
def test_every_dtype(check_op, rng, op):
    for dtype in kernel_dtypes(op):
        check_op(op, random_array(rng, (2, 5, 2), dtype), np.int32([0, -1]))


@pytest.mark.parametrize("op", OPS)
def test_identity_of_every_dtype(check_op, op):
    for dtype in kernel_dtypes(op):
        check_op(op, np.zeros((2, 0), dtype), np.int64(1))


@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_every_set_of_axes(check_op, rng, dtype):
    x = random_array(rng, (2, 4, 1, 3, 5), dtype)
    for chosen in itertools.product([False, True], repeat=x.ndim):
        check_op("Mean", x, np.flatnonzero(chosen), keep_dims=bool(rng.integers(2)))


def test_three_separate_runs_of_axes(check_op, rng):
    x = random_array(rng, (3, 2, 5, 2, 4), "int64")
    check_op("Sum", x, np.int32([0, 2, 4]))


@pytest.mark.parametrize(("shape", "axes"), LARGE)
def test_large_inputs(check_op, rng, shape, axes):
    for dtype in ["float32", "float64", "int64"]:
        x = random_array(rng, shape, dtype)
        check_op("Sum", x, np.int32(axes), expected=x.sum(axes))
        check_op("Min", x, np.int32(axes), expected=x.min(axes))


@pytest.mark.parametrize("op", ["All", "Any"])
def test_bools(check_op, rng, op):
    for shape, axes in [*LARGE, ((2, 0), 1), ((), ())]:
        rare = rng.random(shape) < 0.01
        check_op(op, rare if op == "Any" else ~rare, np.int32(axes))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("op", ["Max", "Min"])
def test_nan_wins_wherever_it_is(check_op, op, dtype):
    x = np.where(np.eye(70, 71), np.nan, 1).astype(dtype)
    check_op(op, x, np.int32(0))
    check_op(op, x, np.int32(1))


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint32"])
def test_mean_of_integers_does_not_overflow(check_op, dtype):
    check_op("Mean", np.full((3, 2), np.iinfo(dtype).max, dtype), np.int32(0))


def test_halves_are_summed_in_float32(check_op):
    check_op("Sum", np.ones(5000, np.float16), np.int32(0), expected=np.float16(5000))


@pytest.mark.parametrize(("shape", "axes"), [((2, 3), 2), ((2, 3), -3), ((2, 3), (1, -1)), ((), 0)])
def test_bad_axes_are_rejected(check_op, shape, axes):
    check_op.rejects("Sum", np.zeros(shape), np.int32(axes), match="axis")


def test_cumsum_of_every_dtype(check_op, rng):
    for dtype in kernel_dtypes("Cumsum"):
        check_op("Cumsum", random_array(rng, (2, 4, 3), dtype), np.int64(-2))


@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("reverse", [False, True])
def test_cumsum_in_every_direction(check_op, rng, exclusive, reverse):
    for shape, axis in [((3, 300), 0), ((3, 300), 1), ((0, 2), 0)]:
        check_op("Cumsum", random_array(rng, shape), np.int32(axis), exclusive=exclusive, reverse=reverse)


@pytest.mark.parametrize(("shape", "axis"), [((2,), 1), ((2,), [0]), ((), 0)])
def test_cumsum_rejects_a_bad_axis(check_op, shape, axis):
    check_op.rejects("Cumsum", np.zeros(shape), np.int32(axis))


@pytest.mark.parametrize("data_format", ["NHWC", "NCHW"])
@pytest.mark.parametrize("shape", [(5, 3, 1), (2, 3, 4, 19), (2, 3, 2, 2, 2), (0, 3, 2)])
def test_bias_gradient_sums_all_but_the_channels(check_op, rng, shape, data_format):
    for dtype in ["float16", "float32", "int8", "complex128"]:
        check_op("BiasAddGrad", random_array(rng, shape, dtype), data_format=data_format)


def test_bias_gradient_of_a_vector_is_rejected(check_op):
    check_op.rejects("BiasAddGrad", np.float32([1, 2]), match="rank")


@pytest.mark.parametrize("dtype", ["float16", "float32", "int8", "uint64", "complex64"])
@pytest.mark.parametrize(("exclusive", "reverse"), [(False, False), (True, False), (True, True)])
def test_running_products(check_op, rng, dtype, exclusive, reverse):
    check_op("Cumprod", random_array(rng, (2, 4, 3), dtype), np.int32(1), exclusive=exclusive, reverse=reverse)

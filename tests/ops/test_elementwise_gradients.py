import numpy as np
import pytest

from support.kernel_types import kernel_dtypes
from support.values import random_array

ACTIVATIONS = ["ReluGrad", "Relu6Grad", "LeakyReluGrad", "EluGrad", "SeluGrad", "SoftplusGrad", "SoftsignGrad"]
FUNCTIONS = ["SigmoidGrad", "TanhGrad", "ReciprocalGrad", "InvGrad", "SqrtGrad", "RsqrtGrad"]


@pytest.mark.parametrize("op", ACTIVATIONS + FUNCTIONS)
def test_every_dtype(check_op, rng, op):
    for dtype in kernel_dtypes(op):
        check_op(op, random_array(rng, (3, 13), dtype), random_array(rng, (3, 13), dtype))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("op", ACTIVATIONS + FUNCTIONS)
def test_corners_and_special_values(check_op, op, dtype):
    values = np.array([np.nan, np.inf, -np.inf, 0, 1, -1, 6, 7], dtype)
    check_op(op, np.repeat(values, values.size), np.tile(values, values.size))


def test_leaky_relu_takes_any_slope(check_op, rng):
    check_op("LeakyReluGrad", random_array(rng, 20), random_array(rng, 20), alpha=-2.5)


def test_functions_need_only_equal_sizes(check_op, rng):
    check_op("TanhGrad", random_array(rng, (2, 3)), random_array(rng, (3, 2)))
    check_op.rejects("TanhGrad", random_array(rng, 2), random_array(rng, 1), match="numbers of elements")


def test_activations_need_equal_shapes(check_op, rng):
    check_op.rejects("ReluGrad", random_array(rng, (2, 1)), random_array(rng, 2), match="must have the shape")

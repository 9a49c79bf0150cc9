import math

import numpy as np
import pytest

from support.compare import run_op
from support.kernel_types import kernel_dtypes
from support.values import random_array

OPS = [
    *("Abs", "Ceil", "Cos", "Elu", "Erf", "Erfc", "Exp", "Floor", "IsFinite", "IsInf", "IsNan", "LeakyRelu", "Log"),
    *("Log1p", "Neg", "Reciprocal", "Relu", "Relu6", "Round", "Rsqrt", "Selu", "Sigmoid", "Sign", "Sin", "Softplus"),
    *("Softsign", "Sqrt", "Square", "Tanh", "Inv", "Expm1", "Tan", "Sinh", "Cosh", "Asin", "Acos", "Atan"),
    *("Asinh", "Acosh", "Atanh"),
]


@pytest.mark.parametrize("op", OPS)
def test_every_dtype(check_op, rng, op):
    for dtype in kernel_dtypes(op):
        check_op(op, random_array(rng, (3, 13), dtype))
    check_op(op, np.zeros((2, 0), np.float32))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("op", OPS)
def test_special_values(check_op, op, dtype):
    x = np.array([np.nan, np.inf, -np.inf, 0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 6, 7, 2, -2], dtype)
    # TensorFlow's float64 Erf gives NaN at the infinities.
    check_op(op, x, expected=np.array([math.erf(value) for value in x], dtype) if op == "Erf" else None)


@pytest.mark.parametrize("op", ["Abs", "Neg", "Sign", "Square", "Relu", "Relu6"])
def test_integers_wrap_around_at_their_limits(check_op, op):
    for dtype in kernel_dtypes(op):
        if dtype.kind in "iu":
            check_op(op, np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1], dtype))


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("op", ["Log1p", "Expm1"])
def test_tiny_numbers_keep_their_digits(check_op, rng, op, dtype):
    x = random_array(rng, 9, dtype) * 1e-20
    check_op(op, x, expected=x)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_rint_rounds_halves_to_even(check_op, dtype):
    check_op("Rint", np.array([0.5, 1.5, -2.5, 2.6, np.inf, np.nan], dtype))


@pytest.mark.parametrize("scale", [100, 3e4, 1e20])
def test_sine_and_cosine_of_large_angles(check_op, rng, scale):
    x = random_array(rng, 100) * scale
    check_op("Sin", x, expected=np.float32(np.sin(np.float64(x))), tolerance=3e-7)
    check_op("Cos", x, expected=np.float32(np.cos(np.float64(x))), tolerance=3e-7)


def test_softplus_of_doubles_neither_overflows_nor_vanishes(lib):
    (result,) = run_op(lib, "Softplus", [np.float64([1000, -100])], {})
    np.testing.assert_allclose(result, [1000, np.exp(-100)], rtol=1e-12)


@pytest.mark.parametrize("alpha", [0.0, -1.0, 2.5])
def test_leaky_relu_takes_any_slope(check_op, rng, alpha):
    for dtype in ["float32", "float64"]:
        check_op("LeakyRelu", random_array(rng, 20, dtype), alpha=alpha)


def test_sign_of_complex_zero_is_zero(check_op):
    check_op("Sign", np.complex64([0, 3 + 4j]))


def test_logical_not(check_op, rng):
    check_op("LogicalNot", random_array(rng, 40, bool))


def test_dtype_without_a_kernel_is_rejected(check_op):
    check_op.rejects("Reciprocal", np.int32([2]), match="Reciprocal of int32")

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph
from support.compare import run_op
from support.values import COMPLEX_DTYPES, FLOAT_DTYPES, NUMBER_DTYPES, SIGNED_DTYPES, UNSIGNED_DTYPES, random_array

FLOAT8_DTYPES = [ml_dtypes.float8_e5m2, ml_dtypes.float8_e4m3fn]
NIBBLE_DTYPES = [ml_dtypes.int4, ml_dtypes.uint4]


@pytest.fixture
def check_cast(lib, reference):
    """Exactly, on one instruction set: casts have no code for the others."""

    def check(x, target, **attrs):
        attrs["DstT"] = tf.as_dtype(np.dtype(target))
        (actual,), (expected,) = (run_op(library, "Cast", [x], attrs) for library in (lib, reference))
        assert actual.dtype == expected.dtype
        if np.dtype(target) in map(np.dtype, [*FLOAT_DTYPES, *FLOAT8_DTYPES]):
            actual, expected = actual.astype(np.float64), expected.astype(np.float64)
        np.testing.assert_array_equal(actual, expected, f"{x.dtype} to {target}")

    return check


@pytest.mark.parametrize("source", [*NUMBER_DTYPES, "bool"])
def test_every_pair_of_dtypes(check_cast, rng, source):
    x = (rng.uniform(0, 100, 600) * rng.integers(0, 2, 600)).astype(source)
    if source in COMPLEX_DTYPES:
        x += 1j
    for target in [*NUMBER_DTYPES, "bool"]:
        check_cast(x, target)


@pytest.mark.parametrize("source", SIGNED_DTYPES + UNSIGNED_DTYPES)
def test_integers_at_their_limits(check_cast, source):
    for target in [*SIGNED_DTYPES, *UNSIGNED_DTYPES, *NIBBLE_DTYPES, "float16", "float32", "float64", "bool"]:
        check_cast(np.array([np.iinfo(source).min, np.iinfo(source).max, 9, 24], source), target)


@pytest.mark.parametrize("source", ["float32", "float64"])
@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("uint8", [0, 0, 255, 255, 0, 0]),
        ("int8", [-128, -1, 127, 127, -128, -128]),
        ("uint16", [0, 0, 255, 300, 0, 0]),
        ("int32", [-200, -1, 255, 300, -(2**31), -(2**31)]),
        ("uint32", [2**32 - 200, 2**32 - 1, 255, 300, 3 * 10**9, 0]),
        ("int64", [-200, -1, 255, 300, 3 * 10**9, -(2**63)]),
    ],
)
def test_floats_out_of_an_integer_range(check_op, source, target, expected):
    x = np.array([-200, -1.5, 255.9, 300, 3e9, np.nan], source)
    check_op("Cast", x, DstT=target, expected=np.array(expected, target))


def test_floats_reach_the_top_half_of_uint64(check_cast):
    check_cast(np.float64([1e19, 2**63]), "uint64")


@pytest.mark.parametrize("source", [*FLOAT_DTYPES, "complex128"])
def test_truncation_drops_mantissa_bits(check_cast, rng, source):
    x = np.append(rng.uniform(1, 100, 61), [np.nan, np.inf, -0.1]).astype(source)
    for target in FLOAT_DTYPES + (["complex64"] if source == "complex128" else FLOAT8_DTYPES):
        check_cast(x, target, Truncate=True)


@pytest.mark.parametrize("dtype", FLOAT8_DTYPES)
def test_every_float8_and_the_ties_between_them(check_cast, dtype):
    codes = np.arange(256, dtype=np.uint8).view(dtype)
    for target in [*FLOAT_DTYPES, *FLOAT8_DTYPES, "complex64"]:
        check_cast(codes, target)
    values = np.sort(np.append(codes.astype(np.float64), [-1e6, 480, 65536]))
    ties = (values[1:] + values[:-1]) / 2
    for source in ["float32", "float64"]:
        check_cast(np.concatenate([values, ties, ties * (1 + 1e-12), ties * 0.999]).astype(source), dtype)


@pytest.mark.parametrize("source", NIBBLE_DTYPES)
def test_every_4_bit_integer(check_cast, source):
    for target in ["int8", "uint16", "int64", *NIBBLE_DTYPES]:
        check_cast(np.arange(16).astype(source), target)


def test_cast_to_the_same_dtype_takes_strings(check_op, rng):
    check_op("Cast", random_array(rng, 3, object), DstT=tf.string)


def test_impossible_cast_may_be_built(either_lib):
    graph = Graph(either_lib)
    cast = graph.add("Cast", graph.constant(np.array([b"1"], object)), DstT=tf.int32)
    assert graph.shape(cast).as_list() == [1]


@pytest.mark.parametrize("size", [0, 2])
def test_cast_of_strings_to_numbers_is_unimplemented(check_op, rng, size):
    check_op.rejects("Cast", random_array(rng, size, object), DstT=tf.int32, code=Code.UNIMPLEMENTED, match="string")

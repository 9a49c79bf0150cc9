import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, Session
from support.compare import assert_close, fails_with, run_op
from support.kernel_types import kernel_dtypes
from support.values import FLOAT_DTYPES, SIGNED_DTYPES, random_array

ARITHMETIC = [
    *("Add", "AddV2", "Sub", "Mul", "Div", "RealDiv", "DivNoNan", "FloorDiv", "FloorMod", "Pow", "SquaredDifference"),
    *("Maximum", "Minimum", "Mod", "TruncateDiv", "TruncateMod", "Atan2", "MulNoNan", "Xdivy", "Xlogy", "Xlog1py"),
]
COMPARISONS = ["Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual"]
INTEGER_DIVISIONS = ["Div", "FloorDiv", "FloorMod", "TruncateDiv", "TruncateMod", "Mod"]
BROADCASTS = [
    ((), ()),
    ((1, 1), (1,)),
    ((1100,), ()),
    ((), (3, 400)),
    ((400, 3), (3,)),
    ((400, 3), (400, 1)),
    ((3, 1), (700,)),
    ((5, 1, 7, 1, 3), (4, 1, 6, 1)),
    ((2, 1, 2, 1, 2, 1, 2), (3, 1, 3, 1, 3, 1)),
    ((70, 1, 90), (40, 1)),
    ((0, 3), (1, 3)),
]


@pytest.mark.parametrize("op", ARITHMETIC + COMPARISONS)
def test_every_dtype(check_op, rng, op):
    for dtype in kernel_dtypes(op):
        x, y = random_array(rng, (3, 13), dtype), random_array(rng, 13, dtype)
        if dtype.kind in "iu":
            y = y % 7 if op == "Pow" else np.where(y == 0, 1, y)
        x[0] = y
        check_op(op, x, y)


@pytest.mark.parametrize("op", ARITHMETIC + COMPARISONS)
def test_special_values(check_op, op):
    for dtype in kernel_dtypes(op):
        if dtype.name.startswith("float"):
            values = np.array([np.nan, np.inf, -np.inf, 0, 1, -1, 2, -2.5], dtype)
            check_op(op, np.repeat(values, values.size), np.tile(values, values.size))


@pytest.mark.parametrize("op", ["AddV2", "Sub", "Mul", "Maximum", "Minimum", *COMPARISONS])
def test_integers_at_their_limits(check_op, op):
    for dtype in kernel_dtypes(op):
        if dtype.kind in "iu":
            values = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, np.iinfo(dtype).max - 1, 1], dtype)
            check_op(op, values[:, None], values)


@pytest.mark.parametrize(("left", "right"), BROADCASTS)
def test_broadcasting(check_op, rng, left, right):
    for dtype in ["float32", "int64", "complex128"]:
        x, y = random_array(rng, left, dtype), random_array(rng, right, dtype)
        check_op("Sub", x, y, expected=x - y)
    for dtype in ["uint8", "int16", "int32"]:
        x, y = random_array(rng, left, dtype) % 3, random_array(rng, right, dtype) % 3
        check_op("Equal", x, y, expected=x == y)


def test_strings_broadcast(check_op, rng):
    x, y = random_array(rng, (3, 1), object), random_array(rng, 4, object)
    check_op("Add", x, y)
    check_op("NotEqual", x, x.T)


def test_shapes_that_do_not_broadcast_are_rejected(check_op):
    for op in ["Mul", "Equal", "Less"]:
        check_op.rejects(op, np.zeros((2, 3)), np.zeros(2), match="broadcast")


@pytest.mark.parametrize("op", ["Equal", "NotEqual"])
@pytest.mark.parametrize("shape", [(), (2,), (3,), (0,), (4, 1)])
def test_equality_may_answer_for_incompatible_shapes(check_op, op, shape):
    check_op(op, np.zeros((4, 3)), np.zeros(shape), incompatible_shape_error=False)


@pytest.mark.parametrize("op", ["LogicalAnd", "LogicalOr"])
def test_logic(check_op, rng, op):
    check_op(op, random_array(rng, (9, 1), bool), random_array(rng, 40, bool))


@pytest.mark.parametrize("op", INTEGER_DIVISIONS)
def test_integer_division_by_zero_is_rejected(check_op, op):
    divisors = np.ones(20_000, np.int32)
    divisors[-2] = 0
    # TensorFlow's truncating ops report an internal error that does not name the cause.
    check_op.rejects(op, np.int32(7), divisors, match="division by zero", ask_tensorflow="Truncate" not in op)
    check_op(op, np.zeros(0, np.int32), np.int32(0))


@pytest.mark.parametrize("dtype", SIGNED_DTYPES)
@pytest.mark.parametrize("op", INTEGER_DIVISIONS)
def test_least_integer_over_minus_one_wraps_around(check_op, op, dtype):
    least = np.array([np.iinfo(dtype).min], dtype)
    if least.dtype in kernel_dtypes(op):
        check_op(op, least, np.array(-1, dtype), expected=least * op.endswith("Div"))
    else:
        check_op.rejects(op, least, np.array(-1, dtype))


def test_largest_uint64_is_not_taken_for_minus_one(check_op):
    check_op("FloorDiv", np.uint64([5, 2**64 - 1]), np.uint64(2**64 - 1))


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
def test_floor_division_rounds_the_quotient_first(check_op, dtype):
    check_op("FloorDiv", np.arange(1, 40).astype(dtype), np.array([[0.1], [0.3]]).astype(dtype), tolerance=0)


def test_negative_integer_power_is_rejected(check_op):
    check_op.rejects("Pow", np.int64(2), np.int64([1, -1]), match="negative power")


def test_complex_division_by_zero_may_give_zero(check_op):
    check_op("DivNoNan", np.complex64([1j, 2, 0]), np.complex64([0, 1j, 0]))


def test_bias_add(check_op, rng):
    for dtype in kernel_dtypes("BiasAdd"):
        check_op("BiasAdd", random_array(rng, (2, 5, 3), dtype), random_array(rng, 3, dtype))
    for shape in [(2, 3, 3), (2, 3, 4, 5), (0, 3, 2)]:
        check_op("BiasAdd", random_array(rng, shape), random_array(rng, 3), data_format="NCHW")
    check_op.rejects("BiasAdd", np.zeros((2, 3)), np.zeros(1), match="channels")
    check_op.rejects("BiasAdd", np.zeros(3), np.zeros(3), match="rank")
    check_op.rejects("BiasAdd", np.zeros((2, 3)), np.zeros((1, 3)), match="rank")


def test_clip_by_value(check_op, rng):
    for dtype in kernel_dtypes("ClipByValue"):
        check_op("ClipByValue", *(random_array(rng, shape, dtype) for shape in [(3, 7), (), (3, 7)]))
    check_op("ClipByValue", *np.float32([[np.nan, 1, 2, 1], [0, np.nan, 0, 3], [1, 2, np.nan, 2]]))
    check_op.rejects("ClipByValue", np.zeros(3), np.zeros(1), np.float64(1), match="scalar")


def test_add_n(check_op, rng):
    for dtype in kernel_dtypes("AddN"):
        check_op("AddN", [random_array(rng, (2, 3), dtype) for _ in range(3)])
    for count in [1, 2, 11]:
        check_op("AddN", [random_array(rng, 5) for _ in range(count)])
    check_op.rejects("AddN", [np.zeros(1), np.zeros(2)], match="shape")


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_add_n_adds_lists_item_by_item(either_lib, rng, dtype):
    graph, rows = Graph(either_lib), random_array(rng, (3, 2), dtype)
    shape = graph.constant(np.int32([2]))
    full = graph.add("TensorListFromTensor", graph.constant(rows), shape)

    def sum_with_unset_list(length):
        unset = graph.add("TensorListReserve", shape, graph.constant(np.int32(length)), element_dtype=dtype)
        return graph.add("TensorListStack", graph.add("AddN", [unset, full, full]), shape, element_dtype=dtype)

    fitting, too_long = sum_with_unset_list(3), sum_with_unset_list(4)

    assert_close(Session(graph).run(fitting), 2 * rows)
    with fails_with(Code.INVALID_ARGUMENT):
        Session(graph).run(too_long)


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_chain_that_reuses_its_memory(lib, rng, dtype):
    graph, x = Graph(lib), random_array(rng, (30, 50), dtype)
    fed = graph.placeholder(tf.as_dtype(dtype), x.shape)
    doubled = graph.add("AddV2", fed, fed)
    negated = graph.add("Neg", graph.add("Abs", doubled))
    total = graph.add("AddN", [fed, negated, doubled])
    running = graph.add("Cumsum", total, graph.constant(np.int32(1)), exclusive=True)
    terms = 3 * x - abs(2 * x)

    assert_close(Session(graph).run(graph.add("Sub", fed, running), {fed: x}), x - (terms.cumsum(1) - terms))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_approximate_equality_includes_the_tolerance(lib, dtype):
    x, y = np.array([[1, 1, 1, np.inf, np.nan], [1, 1.5, 1.75, np.inf, np.nan]], dtype)
    (result,) = run_op(lib, "ApproximateEqual", [x, y], {"tolerance": 0.5})
    assert result.tolist() == [True, True, False, False, False]


def test_approximate_equality_does_not_broadcast(check_op):
    check_op.rejects("ApproximateEqual", np.float32([1, 2]), np.float32([1]), match="must have the shape")

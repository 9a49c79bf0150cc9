"""What finite differences cannot check in the rules for mathematical ops: kinks, ties, poles and narrow dtypes."""

import ctypes

import numpy as np
import pytest
import tensorflow as tf

from support.client import Graph, StatusError
from support.eager import Context
from support.gradient_cases import case, ints, real
from support.gradients import EagerOps, GraphOps, Tape, add_gradients, as_list, tensorflow_op

SPECIAL = np.array([-2, -1, 0, 0.5, 1, 2, 6], np.float32)
PAIRS = [grid.ravel() for grid in np.meshgrid(SPECIAL, SPECIAL)]
TIED = np.array([[1, 3, 3], [0, 3, 0], [0, 0, 0], [2, 0, 3]], np.float32)
X = real()  # Marks the place of an input that the test supplies.

UNARY = """Abs Sign Square Sqrt Rsqrt Reciprocal Log Log1p Asin Acos Atanh Acosh Asinh Atan Tan Exp Expm1 Sin Cos Sinh
    Cosh Erf Erfc Tanh Sigmoid Relu Relu6 LeakyRelu Elu Selu Softplus Softsign Softmax LogSoftmax L2Loss"""
BINARY = """Maximum Minimum Pow RealDiv DivNoNan MulNoNan Xlogy Xlog1py Xdivy Atan2 SquaredDifference FloorMod
    ReluGrad Relu6Grad EluGrad SeluGrad"""
EDGES = [
    *((case(name, X), [SPECIAL]) for name in UNARY.split()),
    *((case(name, X, X), PAIRS) for name in BINARY.split()),
    (case("ClipByValue", X, X, X), [SPECIAL, np.float32(-1), np.float32(1)]),
    *(
        (case(name, X, axes), [TIED])
        for name in ["Mean", "Max", "Min", "Prod", "EuclideanNorm"]
        for axes in [ints(1), ints(0, 1)]
    ),
    *((case(f"Segment{kind}", X, ints(0, 0, 2, 2)), [TIED]) for kind in ["Mean", "Max", "Min", "Prod"]),
    *((case(f"UnsortedSegment{kind}", X, ints(1, 1, -1, 1), np.int32(2)), [TIED]) for kind in ["Max", "Min", "Prod"]),
    (case("SparseSegmentSqrtN", X, ints(3, 3, 0), ints(0, 0, 0)), [TIED]),
    (case("SparseSoftmaxCrossEntropyWithLogits", X, ints(0, 1, 2, 1)), [TIED]),
    (case("MatMul", X, X, transpose_b=True), [TIED, TIED]),
    (case("BiasAdd", X, X), [TIED, TIED[0]]),
]


@pytest.fixture
def context(lib):
    with Context(lib) as context:
        yield context


def gradients_of(context, formula, *inputs, seed=None):
    op, xs = EagerOps(context), [context.handle(x) for x in inputs]
    with Tape(context, *xs) as tape:
        y = as_list(formula(op, *xs))[0]
    return [op.array(gradient) for gradient in tape.gradient([y], xs, None if seed is None else [seed])]


def gradients_on_tensorflow(formula, *inputs):
    xs = [tf.constant(x) for x in inputs]
    with tf.GradientTape() as tape:
        tape.watch(xs)
        y = as_list(formula(tensorflow_op, *xs))[0]
    return [gradient.numpy() for gradient in tape.gradient(y, xs)]


@pytest.mark.parametrize(("edge", "inputs"), EDGES, ids=[edge.ops for edge, _ in EDGES])
def test_kinks_ties_and_poles_are_tensorflows_in_every_float(context, edge, inputs):
    expected = gradients_on_tensorflow(edge.formula, *inputs)

    for dtype, tolerance in [(np.float32, 1e-5), (np.float16, 1e-2), (tf.bfloat16.as_numpy_dtype, 1e-1)]:
        actual = gradients_of(context, edge.formula, *(x.astype(dtype) for x in inputs))
        for ours, theirs in zip(actual, expected, strict=True):
            assert ours.dtype == dtype
            with np.errstate(over="ignore"):
                rounded = theirs.astype(dtype).astype(np.float32)
            np.testing.assert_allclose(ours.astype(np.float32), rounded, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("name", ["ComplexAbs", "Angle"])
def test_the_complex_origin(context, name):
    formula, z = case(name, X).formula, np.array([0, 3 - 4j], np.complex64)

    np.testing.assert_allclose(gradients_of(context, formula, z), gradients_on_tensorflow(formula, z), rtol=1e-6)


@pytest.mark.parametrize("name", ["FFT", "IFFT", "RFFT", "IRFFT"])
def test_transforms_in_single_precision(context, name):
    formula = (case(name, X, ints(6)) if "R" in name else case(name, X)).formula
    x = SPECIAL[:6] if name == "RFFT" else SPECIAL[:4].astype(np.complex64)

    np.testing.assert_allclose(gradients_of(context, formula, x), gradients_on_tensorflow(formula, x), atol=1e-5)


def test_a_running_product_through_several_zeros(context):
    x = np.array([2, 0, 3, 0, 5], np.float32)

    assert gradients_of(context, case("Cumprod", X, np.int32(0)).formula, x)[0].tolist() == [1, 8, 0, 0, 0]


@pytest.mark.parametrize("name", ["Mean", "Max"])
def test_counts_beyond_the_range_of_halves(context, name):
    [dx] = gradients_of(context, case(name, X, ints(0)).formula, np.ones(2**17, np.float16), seed=np.float16(2**10))

    assert set(dx.tolist()) == {2**-7}


def test_unselected_values_get_zero_even_from_an_infinite_gradient(context):
    inputs = np.float32(1), np.float32(2)

    assert gradients_of(context, case("Maximum", X, X).formula, *inputs, seed=np.float32("inf")) == [0, np.inf]


@pytest.mark.parametrize(
    "constant",
    [
        *(case(name, X) for name in ["Floor", "Ceil", "Round", "Rint"]),
        *(case(name, X, np.float32(2)) for name in ["FloorDiv", "TruncateDiv"]),
        case("Range", X, np.float32(4), np.float32(1)),
        case("LinSpace", X, np.float32(4), np.int32(3)),
    ],
    ids=lambda constant: constant.ops,
)
def test_steps_and_sequences_have_no_gradient(context, constant):
    assert gradients_of(context, constant.formula, np.float32(1.25)) == [None]


@pytest.mark.parametrize(
    ("layer", "shapes", "expected"),
    [
        (case("MatMul", X, X), [(None, 3), (3, 4)], ["MatMul"]),
        (case("BatchMatMulV2", X, X), [(None, None, 3), (3, 4)], ["Reshape", "Reshape", "BatchMatMulV2"]),
        (case("Einsum", [X, X], equation="...a,ab->...b"), [(None, None, 3), (3, 4)], ["Einsum"]),
        (case("BiasAdd", X, X), [(None, 3), (3,)], ["BiasAddGrad"]),
        (case("Relu", X), [(None, 3)], ["ReluGrad"]),
        (case("Mean", X, ints(1)), [(None, 3, 4)], ["Cast", "Div", "ExpandDims", "Shape", "BroadcastTo"]),
    ],
)
def test_layers_take_few_ops_whatever_the_batch(lib, layer, shapes, expected):
    """The gradient is by the last input alone, and its seed is the output."""
    graph = Graph(lib)
    xs = [graph.placeholder(np.float32, shape) for shape in shapes]
    y = layer.formula(GraphOps(graph), *xs)

    add_gradients(graph, [y], xs[-1:], [y])

    ops = [node.op for node in graph.graph_def().node]
    assert sorted(op for op in ops if op not in ("Const", "Placeholder")) == sorted([layer.ops, *expected])


def test_check_numerics_checks_the_gradient(context):
    formula = case("CheckNumerics", X, message="the logits").formula

    with pytest.raises(StatusError, match=r"the gradient at: the logits.*NaN"):
        gradients_of(context, formula, np.float32(1), seed=np.float32("nan"))


@pytest.mark.parametrize(("is_sparse", "expected"), [(True, [[0.5], [0.5]]), (False, [[0.5], [0], [0], [0.5]])])
def test_sparse_segments_give_a_sparse_gradient_if_asked(context, is_sparse, expected):
    op, x, rows = EagerOps(context), context.handle(np.ones((4, 1))), (ctypes.c_void_p * 1)()
    with Tape(context, x) as tape:
        y = op("SparseSegmentMean", x, ints(3, 0), ints(0, 0), sparse_gradient=is_sparse)

    [values] = tape.gradient([y], [x], rows=rows)

    assert op.array(values).tolist() == expected
    np.testing.assert_equal(op.array(context.own(rows[0])), [3, 0] if is_sparse else None)

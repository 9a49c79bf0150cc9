"""TF_AddGradients itself. What both libraries run is what tfc shares with TensorFlow."""

import ctypes

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, Output, Session, array_of
from support.eager import fails
from support.gradients import add_gradients, name_of


def square(lib, dtype=tf.float32):
    graph = Graph(lib)
    x = graph.placeholder(dtype, [2], "x")
    return graph, x, graph.add("Mul", x, x, name="y")


def run(graph, names, *x):
    return [value.tolist() for value in Session(graph).run(names, {"x": np.float32(x or [1, 2])})]


def test_outputs_are_summed_with_their_weights(either_lib):
    graph, x, y = square(either_lib)
    z = graph.add("Neg", x)
    weights = [graph.constant(np.float32([1, 10])), graph.constant(np.float32([5, 5]))]

    assert run(graph, add_gradients(graph, [y, z], [x])) == [[1, 3]]
    assert run(graph, add_gradients(graph, [y, z], [x], weights)) == [[-3, 35]]


def test_a_source_may_lie_between_another_and_the_output(lib):
    graph, x, y = square(lib)

    assert run(graph, add_gradients(graph, [graph.add("Mul", y, x)], [y, x, y])) == [[1, 2], [3, 12], [1, 2]]


def test_each_call_gets_a_new_prefix(either_lib):
    graph, x, y = square(either_lib)

    names = [add_gradients(graph, [y], [x], prefix=prefix)[0] for prefix in (None, None, "mine", "mine_too")]

    assert [name.partition("/")[0] for name in names] == ["gradients", "gradients_1", "mine", "mine_too"]


@pytest.mark.parametrize("prefix", ["x", "taken"])
def test_a_prefix_that_is_taken(either_lib, prefix):
    graph, x, y = square(either_lib)
    graph.add("Neg", x, name="taken/inner")

    with fails(Code.INVALID_ARGUMENT, "conflicts"):
        add_gradients(graph, [y], [x], prefix=prefix)


def test_an_unreachable_source(either_lib):
    graph, _, y = square(either_lib)

    with fails(Code.INVALID_ARGUMENT, "'other'.*unreachable"):
        add_gradients(graph, [y], [graph.placeholder(tf.float32, name="other")])


def test_a_path_that_is_cut_gives_no_operation(lib):
    graph, x, y = square(lib)

    assert add_gradients(graph, [graph.add("StopGradient", y)], [x]) == [None]


def test_an_op_without_a_kernel_has_no_gradient(lib):
    graph, x, y = square(lib)
    z = graph.add("Mul", graph.add("BesselY0", y, name="exotic"), x)
    before = graph.graph_def()

    with fails(Code.NOT_FOUND, r"node 'exotic' \(BesselY0\)"):
        add_gradients(graph, [z], [x])

    assert graph.graph_def() == before
    assert lib.TF_OperationOutputNumConsumers(graph.output(x)) == 3


def test_an_op_without_a_gradient_off_the_path_does_not_matter(lib):
    graph, x, y = square(lib)
    factor = graph.add("PreventGradient", graph.constant(np.float32(3)))

    assert run(graph, add_gradients(graph, [graph.add("Mul", y, factor)], [x])) == [[6, 12]]


def test_integers_when_the_source_is_one(either_lib):
    graph, x, y = square(either_lib, tf.int32)
    [gradient] = add_gradients(graph, [y], [x])

    assert Session(graph).run(gradient, {x: np.int32([3, 4])}).tolist() == [6, 8]


def test_a_resource_variable(either_lib):
    graph = Graph(either_lib)
    handle = graph.add("VarHandleOp", dtype=tf.float32, shape=[2], shared_name="v")
    assign = graph.add("AssignVariableOp", handle, graph.constant(np.float32([3, 4])))
    reads = [graph.add("ReadVariableOp", handle, dtype=tf.float32) for _ in range(2)]
    [gradient], session = add_gradients(graph, [graph.add("Mul", *reads)], [handle]), Session(graph)
    session.run(targets=[assign])

    assert session.run(gradient).tolist() == [6, 8]


def test_the_gradient_of_an_embedding_may_be_sparse(lib):
    graph = Graph(lib)
    table, axis = graph.placeholder(tf.float32, [1000, 2], "table"), graph.constant(np.int32(0))
    lookups = [graph.add("GatherV2", table, graph.constant(np.int32(ids)), axis) for ids in ([[7], [3]], [7])]
    gradient, rows = Output(), Output()

    lib.TFC_AddGradients(
        *(graph.pointer, None, graph.outputs(lookups), None, 2),
        *(graph.outputs([table]), ctypes.byref(gradient), ctypes.byref(rows), 1),
    )

    feeds = {table: np.zeros((1000, 2), np.float32)}
    values, rows = Session(graph).run([name_of(lib, gradient), name_of(lib, rows)], feeds)
    assert (values.tolist(), sorted(rows)) == ([[1, 1]] * 3, [3, 7, 7])


def test_a_function_with_a_gradient_of_its_own(lib):
    def function(name, arguments, body):
        graph = Graph(lib)
        inputs = [graph.placeholder(tf.float32, name=argument) for argument in arguments]
        output = graph.outputs([body(graph, *inputs)])
        ends = len(inputs), graph.outputs(inputs), 1, output
        return lib.TF_GraphToFunction(graph.pointer, name, False, -1, None, *ends, None, None, None)

    forward = function(b"Doubling", ["x"], lambda graph, x: graph.add("AddV2", x, x))
    backward = function(b"NotQuite", ["x", "dy"], lambda graph, x, dy: graph.add("Sub", dy, x))
    graph = Graph(lib)
    lib.TF_GraphCopyFunction(graph.pointer, forward, backward)
    x = graph.placeholder(tf.float32, [2], "x")

    assert run(graph, add_gradients(graph, [graph.add("Doubling", x)], [x])) == [[0, -1]]
    for made in forward, backward:
        lib.TF_DeleteFunction(made)


def test_a_long_chain(lib):
    graph, x, y = square(lib)
    for _ in range(5000):
        y = graph.add("Neg", y)

    assert run(graph, add_gradients(graph, [y], [x])) == [[2, 4]]


@pytest.mark.parametrize(
    ("weight", "message"), [(np.float64([1, 1]), "float64"), (np.float32([1, 1, 1]), r"\[3\]")], ids=["dtype", "shape"]
)
def test_a_weight_that_does_not_fit(lib, weight, message):
    graph, x, y = square(lib)

    with fails(Code.INVALID_ARGUMENT, message):
        add_gradients(graph, [y], [x], [graph.constant(weight)])


def test_bad_arguments(lib):
    graph, x, y = square(lib)
    xs, ys, results = graph.outputs([x]), graph.outputs([y]), (Output * 1)()
    other, foreign, _ = square(lib)
    calls = [
        (None, None, ys, None, 1, xs, results, None, 1),
        (graph.pointer, None, None, None, 1, xs, results, None, 1),
        (graph.pointer, None, ys, None, -1, xs, results, None, 1),
        (graph.pointer, None, ys, None, 1, xs, None, None, 1),
        (graph.pointer, None, ys, None, 1, other.outputs([foreign]), results, None, 1),
        (graph.pointer, None, array_of(Output, [Output()]), None, 1, xs, results, None, 1),
        (graph.pointer, b"not a name", ys, None, 1, xs, results, None, 1),
    ]
    for arguments in calls:
        with fails(Code.INVALID_ARGUMENT):
            lib.TFC_AddGradients(*arguments)

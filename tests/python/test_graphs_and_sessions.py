"""tfc.Graph and tfc.Session."""

import collections
import contextlib

import numpy as np
import pytest
import tensorflow as tf

import tfc
from tfc import errors


@pytest.fixture
def graph():
    graph = tfc.Graph()
    x = graph.placeholder(tfc.float32, [None, 2], name="x")
    graph.add_operation("MatMul", [x, graph.constant([[3.0, 4.0]])], {"transpose_b": True}, name="y")
    return graph


def test_tensorflow_runs_a_built_graph(graph):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(graph.to_graph_def()), name="")
        assert session.run("y:0", {"x:0": [[1, 2]]}).tolist() == [[11]]


def test_inspection_and_import_with_a_prefix(graph):
    graph.import_graph_def(graph.to_graph_def(), prefix="copy")
    y = graph.operation("copy/y")
    assert [each.name for each in graph.operations()] == ["x", "Const", "y", "copy/x", "copy/Const", "copy/y"]
    assert (y.type, y.inputs) == ("MatMul", [graph.output("copy/x"), graph.output("copy/Const:0")])
    assert repr(y.outputs[0]) == "<tfc.Output 'copy/y:0': float32 [?, 1]>"
    assert graph.constant("a").name == "Const_1:0"
    assert graph.operation("Const").attrs["value"].numpy().tolist() == [[3, 4]]
    assert graph.add_operation("NoOp", control_inputs=["x"]).control_inputs == [graph.operation("x")]


@pytest.mark.parametrize(
    ("op_type", "inputs", "attrs"),
    [
        ("LeakyRelu", ["x"], {"alpha": 0.5}),
        ("Pack", [["x", "x"]], {"axis": -2}),
        ("Squeeze", ["x"], {"squeeze_dims": []}),
        ("Bucketize", ["x"], {"boundaries": [0.5, 2.0]}),
        ("Placeholder", [], {"dtype": tfc.string, "shape": None}),
        ("PaddingFIFOQueueV2", [], {"component_types": [tfc.int8] * 2, "shapes": [(), (None, 3)], "container": b""}),
        ("MaxPool", ["images"], {"ksize": [1, 300, 1, 1], "strides": [1, 1, 1, 1], "padding": b"SAME"}),
    ],
)
def test_attributes_survive_a_pass_through_tensorflow(graph, op_type, inputs, attrs):
    graph.placeholder(np.float32, name="images")
    assert attrs.items() <= graph.add_operation(op_type, inputs, attrs, name="op").attrs.items()
    with tf.Graph().as_default() as theirs:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(graph.to_graph_def()), name="")
    assert (
        attrs.items()
        <= tfc.Graph.from_graph_def(theirs.as_graph_def().SerializeToString()).operation("op").attrs.items()
    )


@pytest.mark.parametrize(
    ("mistake", "error", "cause"),
    [
        (lambda graph: graph.operation("z"), errors.NotFoundError, "no operation 'z'"),
        (lambda graph: graph.output("x:1"), errors.NotFoundError, "no tensor 'x:1'"),
        (lambda graph: graph.add_operation("Nope"), errors.NotFoundError, "Nope"),
        (lambda graph: graph.add_operation("Neg", ["x"], name="y"), errors.InvalidArgumentError, "y"),
        (lambda graph: graph.add_operation("Neg", ["x"], name="a\0"), ValueError, "NUL"),
        (lambda graph: graph.add_operation("Neg", [1.0]), TypeError, "expected an Output"),
        (lambda graph: graph.add_operation("Neg", ["x"], {"t": 1}), errors.InvalidArgumentError, "it has: T"),
        (lambda graph: graph.add_operation("Pack", [["x"]], {"axis": 0.5}), errors.InvalidArgumentError, "'axis'"),
        (lambda graph: graph.add_operation("Neg", [tfc.Graph().constant(1)]), errors.InvalidArgumentError, "another"),
        (lambda graph: graph.import_graph_def(b"\xff"), errors.InvalidArgumentError, "GraphDef"),
        (lambda graph: tfc.Session(graph).run("y"), errors.InvalidArgumentError, "x"),
        (lambda graph: tfc.Session(graph).run("y", {"x": [1]}), ValueError, r"expected shape \[\?, 2\], got \[1\]"),
        (lambda graph: tfc.Session(graph, threads=0), ValueError, "threads"),
    ],
)
def test_mistakes_leave_the_graph_as_it_was(graph, mistake, error, cause):
    before = graph.to_graph_def()
    with pytest.raises(error, match=cause):
        mistake(graph)
    assert graph.to_graph_def() == before


def test_results_have_the_structure_of_the_fetches(graph):
    pair = collections.namedtuple("pair", "first second")
    graph.add_operation("NoOp", name="nothing")
    with tfc.Session(graph, threads=1) as session:
        results = session.run({"a": pair("y", graph.output("y")), "b": ["nothing", "x:0"]}, {"x": [[1, 2]]})
        assert session.run([]) == []
    assert [each.numpy().tolist() for each in (*results["a"], results["b"][1])] == [[[11]], [[11]], [[1, 2]]]
    assert (type(results["a"]), results["b"][0]) == (pair, None)
    session.close()
    with pytest.raises(errors.CancelledError, match="closed"):
        session.run("Const")


@pytest.mark.parametrize("size", [3, 100_000])
def test_results_and_variables_do_not_follow_a_fed_array(size):
    graph = tfc.Graph()
    session, x = tfc.Session(graph), graph.placeholder(tfc.float32)
    handle = graph.add_operation("VarHandleOp", attrs={"dtype": tfc.float32, "shape": [size], "shared_name": "v"})
    assign = graph.add_operation("AssignVariableOp", [handle.name, x])
    read = graph.add_operation("ReadVariableOp", [handle.name], {"dtype": tfc.float32})
    array = tfc.constant(1.0, shape=[size]).numpy()

    results = session.run([x, graph.add_operation("Identity", [x]).name], {x: array}, targets=[assign])
    array[:] = 2

    assert [set(each.numpy().tolist()) for each in (*results, session.run(read.name))] == [{1}] * 3


def test_writing_to_a_result_never_changes_the_graph(graph):
    session = tfc.Session(graph)
    with contextlib.suppress(ValueError):  # The result may be read-only instead of a copy.
        session.run("Const").numpy()[:] = 0
    with contextlib.suppress(ValueError):
        graph.operation("Const").attrs["value"].numpy()[:] = 0
    assert tfc.Session(graph).run("Const").numpy().tolist() == session.run("Const").numpy().tolist() == [[3, 4]]

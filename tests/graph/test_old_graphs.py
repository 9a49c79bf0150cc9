import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format

from support.client import Code, Graph, Session
from support.compare import fails_with

FLOAT = "value { type: DT_FLOAT }"


def parse(text, producer=0):
    return text_format.Parse(f"{text} versions {{ producer: {producer} }}", tf.compat.v1.GraphDef())


def source(name, op, shape="", dtype="DT_FLOAT"):
    return f"""node {{ name: '{name}' op: '{op}' attr {{ key: 'dtype' value {{ type: {dtype} }} }}
                      attr {{ key: 'shape' value {{ shape {{ {shape} }} }} }} }}"""


def node(name, op, *inputs):
    return f"node {{ name: '{name}' op: '{op}' input: {list(inputs)} attr {{ key: 'T' {FLOAT} }} }}"


@pytest.mark.parametrize(("producer", "rank"), [(0, None), (21, None), (22, 0)])
def test_empty_placeholder_shape_once_meant_any(either_lib, producer, rank):
    graph = Graph(either_lib, parse(source("x", "Placeholder"), producer))
    assert graph.shape("x").rank == rank
    assert graph.graph_def().versions.producer == producer


def test_exported_old_graph_keeps_its_meaning(lib, either_lib):
    exported = Graph(lib, parse(source("x", "Placeholder") + node("y", "MatMul", "x", "x"))).graph_def()
    assert Session(Graph(either_lib, exported)).run("y", {"x": np.float32([[3]])}) == 9


@pytest.mark.parametrize(("shape", "known"), [("", None), ("dim { size: 2 }", [2])])
def test_first_variable_op_holds_state(either_lib, shape, known):
    nodes = source("x", "Placeholder") + source("v", "Variable", shape) + node("read", "Identity", "v")
    graph = Graph(either_lib, parse(nodes + node("add", "AssignAdd", "v", "x")))
    graph.add("Assign", "v", "x", validate_shape=known is not None, name="set")
    session, feeds = Session(graph), {"x": np.float32([1, 2])}
    assert graph.shape("v") == tf.TensorShape(known)
    with fails_with(Code.FAILED_PRECONDITION):
        session.run("read")
    session.run(feeds=feeds, targets=["set"])
    session.run(feeds=feeds, targets=["add"])
    assert session.run("read").tolist() == [2, 4]


@pytest.mark.parametrize(
    ("op", "x", "size", "expected"), [("Reshape", [[1, 2]], 2, [1, 2]), ("Fill", 7, 2, [7, 7]), ("Fill", [7], [1], [7])]
)
def test_scalars_and_vectors_of_one_element_stand_for_each_other(either_lib, op, x, size, expected):
    inputs = ("size", "x") if op == "Fill" else ("x", "size")
    nodes = source("x", "Placeholder") + source("size", "Placeholder", dtype="DT_INT32") + node("y", op, *inputs)
    result = Session(Graph(either_lib, parse(nodes))).run("y", {"x": np.float32(x), "size": np.int32(size)})
    assert result.tolist() == expected


def test_an_op_on_references_whose_successor_takes_other_inputs_has_no_kernel(lib):
    graph = Graph(lib)
    push = graph.add("StackPush", graph.add("Stack", elem_type=tf.float32), graph.constant(np.float32(1)))

    with fails_with(Code.INVALID_ARGUMENT, "no kernel for Stack"):
        Session(graph).run(push)

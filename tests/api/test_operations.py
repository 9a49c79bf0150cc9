import ctypes

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, Output, Session, array_of
from support.compare import fails_with

FLOAT, INT32 = tf.float32.as_datatype_enum, tf.int32.as_datatype_enum


@pytest.fixture
def graph(either_lib):
    graph = Graph(either_lib)
    graph.placeholder(tf.float32, [2, 4], name="x")
    graph.constant(np.int32(1), name="axis")
    graph.add("Split", "axis", "x", num_split=2, name="split")
    graph.add("NoOp", name="first")
    graph.add("ConcatV2", ["split:1", "split:1", "x"], "axis", after=["first"], name="join")
    return graph


def named(lib, ports):
    return [(lib.TF_OperationName(port.oper).decode(), port.index) for port in ports]


def test_operations_come_in_the_order_of_creation(either_lib, graph):
    position, found = ctypes.c_size_t(), []
    while operation := either_lib.TF_GraphNextOperation(graph.pointer, ctypes.byref(position)):
        found.append((either_lib.TF_OperationName(operation), either_lib.TF_OperationOpType(operation)))
    assert found[:3] == [(b"x", b"Placeholder"), (b"axis", b"Const"), (b"split", b"Split")]
    assert len(found) == 5


def test_only_node_names_are_found(either_lib, graph):
    names = b"x", b"x:0", b"^x", b""
    assert [name for name in names if either_lib.TF_GraphOperationByName(graph.pointer, name)] == [b"x"]


def test_inputs_count_each_element_of_a_list(either_lib, graph):
    join, inputs = graph.operation("join"), (Output * 4)()
    either_lib.TF_OperationAllInputs(join, inputs, 4)
    assert either_lib.TF_OperationNumInputs(join) == 4
    assert named(either_lib, inputs) == [("split", 1), ("split", 1), ("x", 0), ("axis", 0)]
    assert named(either_lib, [either_lib.TF_OperationInput(Output(join, 2))]) == [("x", 0)]
    assert [either_lib.TF_OperationInputType(Output(join, i)) for i in (2, 3)] == [FLOAT, INT32]
    assert [either_lib.TF_OperationInputListLength(join, name) for name in (b"values", b"axis")] == [3, 1]
    with fails_with(Code.INVALID_ARGUMENT):
        either_lib.TF_OperationInputListLength(join, b"output")


def test_outputs_know_their_consumers(either_lib, graph):
    split, consumers = graph.operation("split"), (Output * 2)()
    assert either_lib.TF_OperationNumOutputs(split) == either_lib.TF_OperationOutputListLength(split, b"output") == 2
    assert either_lib.TF_OperationOutputType(Output(split, 1)) == FLOAT
    assert [either_lib.TF_OperationOutputNumConsumers(Output(split, i)) for i in (0, 1)] == [0, 2]
    assert either_lib.TF_OperationOutputConsumers(Output(split, 1), consumers, 1) == 2
    assert consumers[1].oper is None
    either_lib.TF_OperationOutputConsumers(Output(split, 1), consumers, 2)
    assert sorted(named(either_lib, consumers)) == [("join", 0), ("join", 1)]


def test_control_edges_are_seen_from_both_ends(either_lib, graph):
    first, join, found = graph.operation("first"), graph.operation("join"), (ctypes.c_void_p * 1)()
    assert [either_lib.TF_OperationNumControlInputs(operation) for operation in (first, join)] == [0, 1]
    assert [either_lib.TF_OperationNumControlOutputs(operation) for operation in (first, join)] == [1, 0]
    assert (either_lib.TF_OperationGetControlInputs(join, found, 1), found[0]) == (1, first)
    assert (either_lib.TF_OperationGetControlOutputs(first, found, 1), found[0]) == (1, join)


def test_repeated_control_input_counts_once(either_lib, graph):
    last = graph.add("NoOp", after=["first", "x", "first"])
    assert either_lib.TF_OperationNumControlInputs(graph.operation(last)) == 2


def test_reference_variables_have_reference_types(either_lib, graph):
    variable = graph.add("VariableV2", dtype=tf.float32, shape=[2, 4])
    assign, read = graph.add("Assign", variable, "x"), graph.add("Identity", variable)
    assert either_lib.TF_OperationOutputType(graph.output(variable)) == FLOAT + 100
    assert either_lib.TF_OperationInputType(graph.output(assign)) == FLOAT + 100
    assert either_lib.TF_OperationOutputType(graph.output(read)) == FLOAT


def test_device_and_colocation_reach_the_node_def(either_lib, graph):
    description = either_lib.TF_NewOperation(graph.pointer, b"NoOp", b"placed")
    either_lib.TF_SetDevice(description, b"/cpu:0")
    for leader in "x", "axis", "x":
        either_lib.TF_ColocateWith(description, graph.operation(leader))
    operation = either_lib.TF_FinishOperation(description)
    node = either_lib.proto(tf.compat.v1.NodeDef, "TF_OperationToNodeDef", operation)
    assert [either_lib.TF_OperationDevice(o) for o in (operation, graph.operation("x"))] == [b"/cpu:0", b""]
    assert (node.device, sorted(node.attr["_class"].list.s)) == ("/cpu:0", [b"loc:@axis", b"loc:@x"])


def test_colocation_adds_to_a_class_that_was_set(either_lib, graph):
    description = either_lib.TF_NewOperation(graph.pointer, b"NoOp", b"placed")
    groups = array_of(ctypes.c_char_p, [b"loc:@axis"])
    either_lib.TF_SetAttrStringList(description, b"_class", groups, array_of(ctypes.c_size_t, [9]), 1)
    either_lib.TF_ColocateWith(description, graph.operation("x"))
    node = either_lib.proto(tf.compat.v1.NodeDef, "TF_OperationToNodeDef", either_lib.TF_FinishOperation(description))
    assert sorted(node.attr["_class"].list.s) == [b"loc:@axis", b"loc:@x"]


MISTAKES = {
    "unknown op": lambda graph: graph.add("Nonesuch"),
    "name taken": lambda graph: graph.add("NoOp", name="x"),
    "too few inputs": lambda graph: graph.add("AddV2", "x"),
    "too many inputs": lambda graph: graph.add("Identity", "x", "x"),
    "list for a tensor": lambda graph: graph.add("Identity", ["x"]),
    "tensor for a list": lambda graph: graph.add("Pack", "x"),
    "index past the outputs": lambda graph: graph.add("Identity", "x:1"),
    "dtypes differ": lambda graph: graph.add("AddV2", "x", "axis"),
    "dtype not allowed": lambda graph: graph.add("Softmax", "axis"),
    "attribute against the input": lambda graph: graph.add("Identity", "x", T=tf.int32),
    "attribute missing": lambda graph: graph.add("Placeholder"),
    "attribute below its minimum": lambda graph: graph.add("Split", "axis", "x", num_split=0),
    "impossible shapes": lambda graph: graph.add("MatMul", "x", "x"),
    "value for a reference": lambda graph: graph.add("Assign", "x", "x"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistaken_node_leaves_the_graph_unchanged(graph, mistake):
    before = graph.graph_def()
    with fails_with(Code.INVALID_ARGUMENT):
        MISTAKES[mistake](graph)
    assert graph.graph_def() == before
    assert graph.lib.TF_OperationOutputNumConsumers(graph.output("x")) == 2


def test_invalid_name_fails_only_when_run(graph):
    node = graph.add("Identity", "axis", name="a b")
    with fails_with(Code.INVALID_ARGUMENT):
        Session(graph).run(node)


@pytest.mark.parametrize("is_null", [False, True])
def test_input_must_be_in_the_same_graph(lib, is_null):
    graph, other = Graph(lib), Graph(lib)
    foreign = Output(None if is_null else other.operation(other.constant(np.int32(1))), 0)
    for add, argument in (lib.TF_AddInput, foreign), (lib.TF_AddControlInput, foreign.oper):
        description = lib.TF_NewOperation(graph.pointer, b"NoOp", b"node")
        add(description, argument)
        with fails_with(Code.INVALID_ARGUMENT, "NULL" if is_null else "another graph"):
            lib.TF_FinishOperation(description)

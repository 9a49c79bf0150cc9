import ctypes
import threading

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.framework.cpp_shape_inference_pb2 import CppShapeInferenceResult
from tensorflow.core.framework.full_type_pb2 import TFT_PRODUCT, FullTypeDef

from support.client import Code, Graph, Output, Session
from support.compare import Traced, fails_with

AttrValue = tf.compat.v1.AttrValue


def small_graph(lib):
    graph = Graph(lib)
    graph.constant(np.float32(-2), "a")
    graph.constant(np.float32(-5), "b")
    graph.add("LeakyRelu", "a", alpha=0.5, name="y")
    graph.add("Neg", "y", name="z")
    return graph


@pytest.fixture
def graph(either_lib):
    return small_graph(either_lib)


def node(graph, name):
    return graph.lib.proto(tf.compat.v1.NodeDef, "TF_OperationToNodeDef", graph.operation(name))


def set_attr(graph, name, key, **value):
    with graph.lib.buffer(AttrValue(**value).SerializeToString()) as proto:
        graph.lib.TF_SetAttr(graph.pointer, graph.operation(name), key.encode(), proto)


def update_edge(graph, source, target):
    graph.lib.TF_UpdateEdge(graph.pointer, graph.output(source), graph.output(target))


def add_control(graph, name, source):
    graph.lib.TF_AddOperationControlInput(graph.pointer, graph.operation(name), graph.operation(source))


def test_edge_may_come_from_a_later_node(graph):
    graph.add("Square", "b", name="later")
    update_edge(graph, "later", "y:0")
    assert [graph.lib.TF_OperationOutputNumConsumers(graph.output(name)) for name in ("a", "later")] == [0, 1]
    assert graph.lib.TF_OperationInput(graph.output("y:0")).oper == graph.operation("later")
    assert Session(graph).run("z") == -25


def test_edge_must_keep_its_dtype(lib):
    graph = small_graph(lib)
    with fails_with(Code.INVALID_ARGUMENT, "int32"):
        update_edge(graph, graph.constant(np.int32(1)), "y:0")


def test_edge_must_keep_its_shape(graph):
    with fails_with(Code.INVALID_ARGUMENT):
        update_edge(graph, graph.constant(np.float32([1, 2])), "y:0")
    assert node(graph, "y").input == ["a"]


@pytest.mark.parametrize(("source", "target"), [("b:1", "y:0"), ("b", "y:1"), ("b", "y:-1")])
def test_edge_must_exist(lib, source, target):
    with fails_with(Code.OUT_OF_RANGE):
        update_edge(small_graph(lib), source, target)


def test_sessions_and_constant_evaluation_follow_edits(lib):
    graph, result = small_graph(lib), ctypes.c_void_p()
    session = Session(graph)
    assert session.run("z") == 1
    update_edge(graph, "b", "y:0")
    assert session.run("z") == 2.5
    set_attr(graph, "b", "value", tensor=tf.make_tensor_proto(-8.0))
    assert session.run("z") == 4
    assert lib.TF_TryEvaluateConstant(graph.pointer, graph.output("z"), ctypes.byref(result))
    assert lib.take_tensor(result) == 4


def test_cycle_made_by_an_edit_fails_the_run(lib):
    graph = small_graph(lib)
    update_edge(graph, "z", "y:0")
    with fails_with(Code.INVALID_ARGUMENT):
        Session(graph).run("z")


def test_control_inputs_are_added_once_and_removed(graph):
    names = [graph.add("NoOp") for _ in range(9)]
    for name in names * 2:
        add_control(graph, "y", name)
    assert node(graph, "y").input == ["a", *(f"^{name}" for name in names)]
    assert [graph.lib.TF_OperationNumControlOutputs(graph.operation(name)) for name in names] == [1] * 9
    graph.lib.TF_RemoveAllControlInputs(graph.pointer, graph.operation("y"))
    assert node(graph, "y").input == ["a"]
    assert graph.lib.TF_OperationNumControlOutputs(graph.operation(names[0])) == 0
    assert Session(graph).run("z") == 1


def test_added_control_input_runs(graph):
    add_control(graph, "y", graph.add("Assert", graph.constant(np.False_), ["a"]))
    with fails_with(Code.INVALID_ARGUMENT, "ssert"):
        Session(graph).run("z")


def test_edit_without_a_status_is_reported_by_the_run(lib):
    graph = small_graph(lib)
    add_control(graph, "y", "misspelt")
    with fails_with(Code.INVALID_ARGUMENT, "control input"):
        Session(graph).run("z")


def test_attributes_are_set_and_cleared(graph):
    set_attr(graph, "y", "alpha", f=2)
    set_attr(graph, "y", "_note", s=b"text")
    assert node(graph, "y").attr["_note"].s == b"text"
    graph.lib.TF_ClearAttr(graph.pointer, graph.operation("y"), b"_note")
    assert set(node(graph, "y").attr) == {"T", "alpha"}
    assert Session(graph).run("z") == 4


def test_cleared_attribute_takes_its_default(graph):
    graph.lib.TF_ClearAttr(graph.pointer, graph.operation("y"), b"alpha")
    assert Session(graph).run("z") == np.float32(0.4)


@pytest.mark.parametrize(
    ("name", "key", "value"), [("y", "alpha", {"s": b""}), ("z", "T", {"type": 2}), ("a", "dtype", {"type": 2})]
)
def test_attribute_that_does_not_fit_changes_nothing(lib, name, key, value):
    graph = small_graph(lib)
    before = graph.graph_def()
    with fails_with(Code.INVALID_ARGUMENT, f"'{name}'"):
        set_attr(graph, name, key, **value)
    assert graph.graph_def() == before


def test_device_and_full_type_reach_the_node_def(graph):
    full_type = FullTypeDef(type_id=TFT_PRODUCT)
    graph.lib.TF_SetRequestedDevice(graph.pointer, graph.operation("y"), b"/device:CPU:0")
    with graph.lib.buffer(full_type.SerializeToString()) as proto:
        graph.lib.TF_SetFullType(graph.pointer, graph.operation("y"), proto)
    exported = next(node for node in graph.graph_def().node if node.name == "y")
    assert (exported.device, exported.experimental_type) == ("/device:CPU:0", full_type)


def test_while_takes_another_input_once_its_types_are_longer(either_lib):
    def loop(*values):
        return tf.while_loop(lambda i, *_: i < 3, lambda i, *rest: [i + 1, *(x * 2 for x in rest)], values)

    def graph_def_for(count):
        with tf.Graph().as_default() as source:
            loop(*(tf.constant(1.0, name=f"x{i}") for i in range(count)))
        return source.as_graph_def()

    short, long = graph_def_for(1), graph_def_for(2)
    graph, wanted = Graph(either_lib, short), next(node for node in long.node if node.name == "while")
    graph.import_graph_def(tf.compat.v1.GraphDef(library=long.library, versions=long.versions))
    arguments = graph.pointer, graph.output(graph.constant(np.float32(5))), graph.operation("while")
    with fails_with(Code.OUT_OF_RANGE):
        either_lib.TF_AddWhileInputHack(*arguments)
    for key in ("cond", "body"):
        set_attr(graph, "while", key, func=wanted.attr[key].func)
    for key in ("T", "output_shapes"):
        set_attr(graph, "while", key, list=wanted.attr[key].list)
    either_lib.TF_AddWhileInputHack(*arguments)
    assert Session(graph).run("while:3") == 20


def test_while_that_lacks_an_input_fails_the_run(lib):
    traced = Traced(lambda x: tf.while_loop(lambda i: i < 3, lambda i: [i + 1], [x])[0], tf.TensorSpec([]))
    graph = Graph(lib, traced.graph_def)
    set_attr(graph, "while", "T", list={"type": [*node(graph, "while").attr["T"].list.type, 1]})
    with fails_with(Code.INVALID_ARGUMENT, "inputs"):
        traced.run(Session(graph), np.float32(0))


def test_handle_data_is_implied_or_set(either_lib):
    def described(name):
        buffer = either_lib.TF_GetHandleShapeAndType(graph.pointer, graph.output(name))
        data = CppShapeInferenceResult.HandleData.FromString(either_lib.read_buffer(buffer))
        either_lib.TF_DeleteBuffer(buffer)
        return data

    graph = Graph(either_lib)
    data = described(graph.add("Identity", graph.add("VarHandleOp", dtype=tf.int32, shape=[3, 4])))
    assert [(item.dtype, tf.TensorShape(item.shape)) for item in data.shape_and_type] == [(tf.int32, [3, 4])]
    handle, proto = graph.placeholder(tf.resource), data.SerializeToString()
    assert either_lib.TF_GetHandleShapeAndType(graph.pointer, graph.output(handle)) is None
    either_lib.TF_SetHandleShapeAndType(graph.pointer, graph.output(handle), proto, len(proto))
    assert described(handle) == data
    assert graph.shape(graph.add("ReadVariableOp", handle, dtype=tf.int32)).as_list() == [3, 4]
    with fails_with(Code.INVALID_ARGUMENT):
        either_lib.TF_SetHandleShapeAndType(graph.pointer, graph.output(handle), b"\x12\xff", 2)


def test_locked_variants_add_a_node(graph):
    graph.lib.TF_SetRequireShapeInferenceFns(graph.pointer, False)
    description = graph.lib.TF_NewOperationLocked(graph.pointer, b"Abs", b"size")
    graph.lib.TF_AddInput(description, Output(graph.operation("b"), 0))
    assert graph.lib.TF_FinishOperationLocked(description) == graph.operation("size")
    assert Session(graph).run("size") == 5


def test_runs_see_each_concurrent_edit_whole(lib):
    graph, results = small_graph(lib), []
    session = Session(graph)
    runner = threading.Thread(target=lambda: results.extend(float(session.run("z")) for _ in range(300)))
    runner.start()
    for source in "ab" * 300:
        update_edge(graph, source, "y:0")
    runner.join()
    assert len(results) == 300
    assert set(results) <= {1, 2.5}

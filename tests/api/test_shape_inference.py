import ctypes

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, array_of
from support.compare import fails_with


@pytest.fixture
def graph(either_lib):
    return Graph(either_lib)


def set_shape(graph, name, dims):
    graph.lib.TF_GraphSetTensorShape(graph.pointer, graph.output(name), array_of(ctypes.c_int64, dims), len(dims))


def evaluate(graph, name):
    result = ctypes.c_void_p()
    if graph.lib.TF_TryEvaluateConstant(graph.pointer, graph.output(name), ctypes.byref(result)):
        return graph.lib.take_tensor(result).tolist()
    return None


def test_shapes_follow_from_constants_and_from_shape_outputs(graph):
    x, like = graph.placeholder(tf.float32, [6]), graph.placeholder(tf.float32, [3, 2])
    assert graph.shape(graph.add("Reshape", x, graph.constant(np.int32([2, -1])))) == [2, 3]
    assert graph.shape(graph.add("Reshape", x, graph.add("Shape", like))) == [3, 2]


def test_reading_a_variable_gives_its_declared_shape(graph):
    handle = graph.add("VarHandleOp", dtype=tf.float32, shape=[None, 3])
    assert graph.shape(graph.add("ReadVariableOp", handle, dtype=tf.float32)).as_list() == [None, 3]


def test_set_shape_merges_and_reaches_only_later_consumers(graph):
    x = graph.placeholder(tf.float32, [2, None])
    earlier = graph.add("Identity", x)
    set_shape(graph, x, [-1, 3])
    for conflict in [4, -1], [2]:
        with fails_with(Code.INVALID_ARGUMENT):
            set_shape(graph, x, conflict)
    later = graph.add("Identity", x)
    assert [graph.shape(name).as_list() for name in (x, earlier, later)] == [[2, 3], [2, None], [2, 3]]


def test_shape_is_read_only_with_its_rank(graph):
    assert graph.shape(graph.placeholder(tf.float32)).rank is None
    x = graph.output(graph.placeholder(tf.float32, [2, 3]))
    with fails_with(Code.INVALID_ARGUMENT):
        graph.lib.TF_GraphGetTensorShape(graph.pointer, x, (ctypes.c_int64 * 3)(), 3)


def test_shape_of_an_absent_output_is_out_of_range(lib):
    graph = Graph(lib)
    with fails_with(Code.OUT_OF_RANGE):
        graph.shape(f"{graph.placeholder(tf.float32)}:1")


def test_constants_and_known_shapes_can_be_evaluated(graph):
    values, x = graph.constant(np.arange(10, dtype=np.float32)), graph.placeholder(tf.float32, [2, 3])
    assert evaluate(graph, graph.add("AddV2", values, values)) == list(range(0, 20, 2))
    assert evaluate(graph, graph.add("Shape", x)) == [2, 3]
    assert evaluate(graph, graph.add("Identity", x)) is None
    assert evaluate(graph, graph.add("Shape", graph.placeholder(tf.float32, [None]))) is None

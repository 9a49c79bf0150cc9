"""The cache of plans, and runs that share them."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tensorflow as tf

from support.client import Code, Graph, Session
from support.compare import Traced, assert_close, fails_with
from support.values import random_array


def test_each_shape_is_planned_once(lib, planned_steps):
    traced = Traced(lambda x: tf.reduce_sum(x * x, 0), tf.TensorSpec(None, tf.int32))
    session = traced.session(lib)
    for shape, steps in [((2, 3), ["Mul", "Sum"]), ((3, 2), ["Mul", "Sum"]), ((2, 3), [])]:
        traced.check(session, np.ones(shape, np.int32))
        assert planned_steps() == steps


def test_the_least_recently_used_plan_goes(lib, planned_steps):
    traced = Traced(tf.negative, tf.TensorSpec(None, tf.int32))
    session = traced.session(lib)
    for size in range(1, 700):
        traced.run(session, np.ones(size, np.int32))
    planned_steps()
    for size, steps in [(699, []), (1, ["Neg"])]:
        traced.check(session, np.ones(size, np.int32))
        assert planned_steps() == steps


def test_shapes_may_depend_on_data(lib):
    traced = Traced(lambda x: tf.exp(tf.boolean_mask(x, x > 0)) * 2, tf.TensorSpec([4]))
    session = traced.session(lib)
    for x in ([1, -1, 2, 3], [-1, -1, -1, -1], [1, 2, 3, 4]):
        traced.check(session, np.float32(x))


def test_a_step_overwrites_only_what_nothing_else_holds(lib):
    def function(x):
        positive = tf.boolean_mask(x, x > 0)
        kept, row = positive + 1, tf.reshape(positive, [1, -1])
        doubled = kept * 2
        return kept, -(doubled * doubled), tf.abs(row - 9), positive - positive[0], -x

    for dtype in "float32", "float16", "int32":
        traced = Traced(function, tf.TensorSpec([4], dtype))
        session = traced.session(lib)
        for x in ([1, -1, 2, 3], [5, -1, -1, -1]):
            traced.check(session, np.array(x, dtype))


def test_a_fed_or_fetched_tensor_is_never_fused_away(lib, rng):
    x, kernel = random_array(rng, (2, 5, 5))
    graph = Graph(lib)
    product = graph.add("MatMul", graph.placeholder(tf.float32, name="x"), graph.constant(kernel, "kernel"))
    relu = graph.add("Relu", product)
    session = Session(graph)
    assert_close(np.stack(session.run([product, relu], {"x": x})), np.stack([x @ kernel, np.maximum(x @ kernel, 0)]))
    assert_close(session.run(relu, {product: x}), np.maximum(x, 0))
    assert_close(session.run(relu, {"x": x, "kernel": x}), np.maximum(x @ x, 0))


def test_threads_share_a_session(lib, rng):
    kernel = random_array(rng, (3, 3, 8, 8))
    traced = Traced(lambda x: tf.nn.softmax(tf.nn.conv2d(x, kernel, 1, "SAME")), tf.TensorSpec([1, None, None, 8]))
    session = traced.session(lib)
    images = [random_array(rng, (1, 20 + i % 3, 30, 8)) for i in range(12)]
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda x: traced.run(session, x)[0], images * 10))
    for actual, expected in zip(results, [traced.concrete(x).numpy() for x in images] * 10, strict=True):
        assert_close(actual, expected, 1e-4)


def test_all_ops_without_kernels_are_listed_and_only_if_needed(lib):
    graph = Graph(lib)
    x = graph.constant(np.eye(2, dtype=np.float32))
    needless = graph.add("Neg", x)
    root = graph.add("MatrixSquareRoot", graph.add("Cholesky", x, name="factor"), name="root")
    session = Session(graph)
    assert_close(session.run(needless), -np.eye(2, dtype=np.float32))
    for name in ("Cholesky", "factor", "MatrixSquareRoot", "float"):
        with fails_with(Code.INVALID_ARGUMENT, name):
            session.run(root)


def test_a_very_long_chain_runs(lib):
    graph_def = tf.compat.v1.GraphDef()
    graph_def.node.add(name="n0", op="Placeholder").attr["dtype"].type = tf.float32.as_datatype_enum
    for i in range(50_001):
        graph_def.node.add(name=f"n{i + 1}", op="Neg", input=[f"n{i}"]).attr["T"].type = tf.float32.as_datatype_enum
    assert Session(Graph(lib, graph_def)).run("n50001", {"n0": np.float32(2)}) == -2

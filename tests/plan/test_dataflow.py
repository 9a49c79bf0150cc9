"""TF1's control flow and reference variables, against TensorFlow's own library."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from support.client import Code, Graph, Session
from support.compare import Traced, assert_close, fails_with
from support.legacy import legacy_graph
from support.values import random_array

tf1 = tf.compat.v1


def variable(value, name):
    return tf1.Variable(value, name=name, use_resource=False)


@pytest.fixture
def compare(lib, reference, monkeypatch):
    """Initialises the graph's variables, then runs it once for each set of feeds."""

    def check(graph, fetches, *feeds):
        with graph.as_default():
            initializer = tf1.global_variables_initializer().name
        sessions = [Session(Graph(library, graph.as_graph_def())) for library in (reference, lib)]
        monkeypatch.setenv("TFC_DISABLE_PASSES", "all")
        sessions.append(Session(Graph(lib, graph.as_graph_def())))
        names = [fetch.name for fetch in tf.nest.flatten(fetches)]
        for session in sessions:
            session.run(targets=[initializer])
        for feed in feeds:
            expected, *others = [session.run(names, feed) for session in sessions]
            for results in others:
                for actual, wanted in zip(results, expected, strict=True):
                    assert_close(actual, wanted, 1e-4)

    return check


def counts(*values):
    return [{"n": np.int32(value)} for value in values]


def test_conditions_nest_and_may_give_constants_of_any_shape(compare):
    with legacy_graph() as graph:
        n = tf1.placeholder(tf.int32, [], "n")
        inner = lambda: tf1.cond(n > 5, lambda: tf.constant([1, 2]), lambda: tf.range(n))  # noqa: E731
        result = tf1.cond(n > 0, inner, lambda: tf.constant([7])) * 2
    compare(graph, result, *counts(9, 3, -1, 4, 9))


def test_a_branch_that_is_not_taken_may_be_wrong_for_the_shapes(compare, lib):
    with legacy_graph() as graph:
        x = tf1.placeholder(tf.float32, None, "x")
        result = tf1.cond(tf.equal(tf.rank(x), 2), lambda: tf.linalg.matmul(x, x), lambda: x + 1)
    compare(graph, result, {"x": np.float32([1, 2, 3])}, {"x": np.float32([[1, 2], [3, 4]])})
    with fails_with(Code.INVALID_ARGUMENT, "MatMul"):
        Session(Graph(lib, graph.as_graph_def())).run(result.name, {"x": np.float32([[1, 2]])})


def test_equal_nodes_on_two_branches_stay_apart(compare):
    with legacy_graph() as graph:
        n = tf1.placeholder(tf.int32, [], "n")
        result = tf1.cond(n > 0, lambda: n * n + 1, lambda: n * n - 1)
    compare(graph, result, *counts(3, -4, 5))


def test_only_the_branch_taken_has_effects(compare):
    with legacy_graph() as graph:
        n, total = tf1.placeholder(tf.int32, [], "n"), variable(0, "total")
        result = tf1.cond(n > 0, lambda: tf1.assign_add(total, n) + 0, lambda: tf1.assign(total, 100) + 0)
    compare(graph, result, *counts(3, 4, -1, 5))


def test_a_dead_tensor_cannot_be_fetched_but_may_be_a_target(either_lib):
    graph = Graph(either_lib)
    switch = graph.add("Switch", graph.constant(np.float32(2)), graph.placeholder(tf.bool, [], "p"))
    negated = graph.add("Neg", f"{switch}:1")
    merge = graph.add("Merge", [f"{switch}:0", negated])
    session = Session(graph)
    assert session.run([merge, f"{merge}:1"], {"p": np.True_}) == [-2, 1]
    assert session.run([merge, f"{merge}:1"], {"p": np.False_}, [negated]) == [2, 0]
    with fails_with(Code.INVALID_ARGUMENT):
        session.run(negated, {"p": np.False_})


def test_loops_and_conditions_nest_both_ways(compare):
    with legacy_graph() as graph:
        n = tf1.placeholder(tf.int32, [], "n")

        def count_up(limit, start):
            return tf1.while_loop(lambda j, _: j < limit, lambda j, total: (j + 1, total + j * n), (0, start))[1]

        def body(i, total):
            return i + 1, tf1.cond(tf.equal(i % 2, 0), lambda: count_up(i, total), lambda: total - 1)

        loop = lambda: tf1.while_loop(lambda i, _: i < n, body, (0, 0))[1]  # noqa: E731
        result = count_up(3, tf1.cond(n >= 0, loop, lambda: n))
    compare(graph, result, *counts(0, 1, 7, -2, 4))


def test_a_loop_may_change_its_shapes(compare):
    with legacy_graph() as graph:
        n, shapes = tf1.placeholder(tf.int32, [], "n"), (tf.TensorShape([]), tf.TensorShape([None]))
        result = tf1.while_loop(
            lambda i, _: i < n, lambda i, x: (i + 1, tf.concat([x, [i]], 0)), (0, tf.constant([7])), shapes
        )
    compare(graph, result, *counts(0, 12, 2))


def test_a_loop_body_is_planned_once_with_its_variables_packed(compare, lib, rng, planned_steps):
    with legacy_graph() as graph:
        n, kernel = tf1.placeholder(tf.int32, [], "n"), variable(random_array(rng, (6, 6)) / 3, "kernel")
        _, result = tf1.while_loop(lambda i, _: i < n, lambda i, h: (i + 1, tf.tanh(h @ kernel)), (0, tf.ones([2, 6])))
    compare(graph, result, *counts(9, 0, 4))
    assert planned_steps().count("FusedMatMul") == 1


def test_a_frozen_loop_over_lists_gives_what_its_function_does(lib, rng):
    traced = Traced(lambda xs: tf.scan(lambda total, x: tf.tanh(total) + x, xs), tf.TensorSpec([None, 3]))
    frozen = convert_variables_to_constants_v2(traced.concrete, lower_control_flow=True)
    graph_def = frozen.graph.as_graph_def()
    assert {"Enter", "TensorListSetItem"} <= {node.op for node in graph_def.node}
    session = Session(Graph(lib, graph_def))
    for xs in (random_array(rng, (40, 3)), random_array(rng, (1, 3))):
        assert_close(session.run(frozen.outputs[0].name, {frozen.inputs[0].name: xs}), traced.concrete(xs).numpy())


def test_a_loop_updates_a_variable(compare):
    with legacy_graph() as graph:
        n, total = tf1.placeholder(tf.int32, [], "n"), variable(0, "total")

        def body(i):
            with tf.control_dependencies([tf1.assign_add(total, i)]):
                return i + 1

        with tf.control_dependencies([tf1.while_loop(lambda i: i < n, body, [0], parallel_iterations=1)]):
            result = total.read_value() + 0
    compare(graph, result, *counts(5, 0, 3))


def test_two_loops_may_share_a_frame_name(lib):
    with legacy_graph() as graph:
        n = tf1.placeholder(tf.int32, [], "n")
        doubled = tf1.while_loop(lambda i: i < 100, lambda i: i * 2, [tf1.while_loop(lambda i: i < n, tf.square, [2])])
    graph_def = graph.as_graph_def()
    for node in (node for node in graph_def.node if node.op == "Enter"):
        node.attr["frame_name"].s = b"same"
    assert Session(Graph(lib, graph_def)).run(doubled.name, {"n": np.int32(5)}) == 128


@pytest.mark.parametrize(("fetch", "feeds"), [("while/Identity", {}), ("while/Exit", {"while/Identity": np.int32(1)})])
def test_the_inside_of_a_loop_is_out_of_reach(lib, fetch, feeds):
    with legacy_graph() as graph:
        tf1.while_loop(lambda i: i < 3, lambda i: i + 1, [0])
    with fails_with(Code.INVALID_ARGUMENT, "while/"):
        Session(Graph(lib, graph.as_graph_def())).run(fetch, feeds)


def test_a_function_may_hold_an_imported_legacy_graph(lib):
    with legacy_graph() as graph:
        n = tf1.placeholder(tf.int32, [], "n")
        step = lambda i: tf1.cond(tf.equal(i % 3, 0), lambda: i + 1, lambda: i * 2)  # noqa: E731
        tf.identity(tf1.while_loop(lambda i: i < n, step, [0]), "result")
    imported = tf1.wrap_function(lambda: tf.import_graph_def(graph.as_graph_def(), name=""), [])
    function = imported.prune("n:0", ["result:0", "n:0"])
    traced = Traced(lambda n: function(function(n)[0] + 1), tf.TensorSpec([], tf.int32))
    session = traced.session(lib)
    for n in (0, 5, 100):
        traced.check(session, np.int32(n))


def test_a_function_with_legacy_control_flow_may_lie_on_a_branch(compare):
    with legacy_graph() as inner:
        n = tf1.placeholder(tf.int32, [], "n")
        tf.identity(tf1.cond(60 // n > 10, lambda: n + 1, lambda: n - 1), "result")
    function = tf1.wrap_function(lambda: tf.import_graph_def(inner.as_graph_def(), name=""), []).prune(
        "n:0", "result:0"
    )
    with legacy_graph() as graph:
        n = tf1.placeholder(tf.int32, [], "n")
        result = tf1.cond(n > 0, lambda: function(n), lambda: n)
    compare(graph, result, *counts(2, 0, 30))


def test_a_read_sees_the_updates_that_it_waits_for(compare):
    with legacy_graph() as graph:
        n, total = tf1.placeholder(tf.int32, [], "n"), variable([1, 2], "total")
        with tf.control_dependencies([tf1.assign_sub(tf1.assign_add(total, [n, n]), [1, 0])]):
            result = total * 10
    compare(graph, result, *counts(3, 4))


def test_a_variable_may_start_from_another(compare):
    with legacy_graph() as graph:
        second = variable(variable(3.0, "first").initialized_value() * 2, "second")
        results = second + 0, tf1.is_variable_initialized(second)
    compare(graph, results, {})


def test_an_uninitialised_reference_cannot_be_read(either_lib):
    with legacy_graph() as graph:
        variable(1.0, "lonely") + 1
    with fails_with(Code.FAILED_PRECONDITION, "lonely"):
        Session(Graph(either_lib, graph.as_graph_def())).run("add")


def test_assign_checks_the_shape_only_if_asked(either_lib):
    with legacy_graph() as graph:
        target, value = variable([1.0], "target"), tf1.placeholder(tf.float32, None, "value")
        strict, lax = tf1.assign(target, value).op.name, tf1.assign(target, value, validate_shape=False).op.name
    session = Session(Graph(either_lib, graph.as_graph_def()))
    session.run(targets=[target.initializer.name])
    with fails_with(Code.INVALID_ARGUMENT):
        session.run(strict, {"value": np.float32([1, 2])})
    assert session.run(lax, {"value": np.float32([1, 2])}).tolist() == [1, 2]

"""Derivatives through TF1's control flow: Switch and Merge, loops made of frames, and TensorArrays."""

import contextlib

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.ops import control_flow_util

from support.client import Code, Graph, Session
from support.eager import fails
from support.gradient_cases import Differences, inner
from support.gradients import GraphOps, add_gradients, add_optional_gradients
from support.while_loops import add_loop

v1 = tf.compat.v1
UNOPTIMIZED = {"rewrite_options": {"disable_meta_optimizer": True}}  # TensorFlow is slow to optimise nested loops.


@contextlib.contextmanager
def tf1_graph():
    with pytest.MonkeyPatch.context() as patch, tf.Graph().as_default() as graph:
        patch.setattr(control_flow_util, "ENABLE_CONTROL_FLOW_V2", False)
        yield graph


def repeat(passes, body, *state):
    return tf.while_loop(lambda i, *_: i < passes, lambda i, *state: (i + 1, *body(i, *state)), [0, *state])[1:]


def choices(x, y):
    def choose(sign):
        def inner_choice():
            return tf.cond(y[0] > 0, lambda: x * y * y, lambda: -x * x)

        with tf.name_scope("choose"):
            return tf.cond(sign * tf.reduce_sum(x) > 0, inner_choice, lambda: tf.ones_like(x))

    return choose(1) * y + choose(-1)


def loop(x, y, passes=3):
    a, b, _ = repeat(passes, lambda i, a, b, c: (0.5 * a * b + y, b - 0.25 * a * a, c * 2), x, x * y, x)
    return a * b


def loop_that_never_runs(x, y):
    return loop(x, y, 0)


def source_that_arrives_in_later_passes(x, y):
    start = tf.ones_like(x)
    return repeat(4, lambda i, a, b, c: (a * b, c * y, x), start, start, start)[0]


def loops_in_a_row(x, y):
    return loop(0.5 * loop(x, y, 1), y, 2)


def loop_in_a_choice(x, y):
    return sum(tf.cond(sign * y[0] > 0, lambda: loop(x, y, 2), lambda: x * x) for sign in [1, -1])


def choices_and_loops_in_a_loop(x, y):
    def body(i, a):
        def other():
            return tf.cond(i > 1, lambda: tf.ones_like(a), lambda: a * x)

        return [0.5 * tf.cond(tf.equal(i % 2, 0), lambda: loop(a, y, i // 2), other) + 0.8 * a]

    return repeat(4, body, 0.5 * x)[0]


def growing_variable(x, y):
    def body(i, rows):
        return i + 1, tf.concat([rows, rows[-1:] * y], 0)

    return tf.while_loop(lambda i, _: i < 2, body, [0, x], [tf.TensorShape([]), tf.TensorShape([None, None])])[1]


def scan(x, y):
    return tf.scan(lambda state, row: state * row + y, x, y)


def scan_of_constants(x, y):
    return x * tf.scan(lambda state, row: state * row * y, tf.range(2, dtype=tf.float64) + 1, y)


def nested_maps(x, y):
    return tf.map_fn(lambda row: tf.map_fn(lambda element: element * tf.reduce_sum(row * y), row), x)


def map_in_a_choice(x, y):
    return sum(tf.cond(sign * y[0] > 0, lambda: scan(x, y), lambda: x * x) for sign in [1, -1])


def arrays_without_a_loop(x, y):
    parts = tf.TensorArray(tf.float64, 2, infer_shape=False, clear_after_read=False).split(x * y, [1, 1])
    grown = tf.TensorArray(tf.float64, 0, dynamic_size=True).write(0, parts.read(1)).write(1, parts.read(1) * y)
    return parts.concat() * grown.stack()[:, 0]


FUNCTIONS = [
    choices,
    loop,
    loop_that_never_runs,
    source_that_arrives_in_later_passes,
    loops_in_a_row,
    loop_in_a_choice,
    choices_and_loops_in_a_loop,
    growing_variable,
    scan,
    scan_of_constants,
    nested_maps,
    map_in_a_choice,
    arrays_without_a_loop,
]


@pytest.mark.parametrize("knows_shapes", [True, False], ids=["known", "unknown"])
@pytest.mark.parametrize("function", FUNCTIONS)
def test_two_orders_in_a_graph_that_both_libraries_run(lib, reference, rng, function, knows_shapes):
    with tf1_graph() as source:
        result = function(
            v1.placeholder(tf.float64, [2 if knows_shapes else None, 3], "x"), v1.placeholder(tf.float64, [3], "y")
        ).name
    graph = Graph(lib, source.as_graph_def(add_shapes=knows_shapes))
    op, session, before = GraphOps(graph), Session(graph), graph.graph_def().node
    inputs = [rng.uniform(-1, 1, (2, 3)), rng.uniform(-1, 1, 3)]
    expected = Differences(lambda x, y: session.run([result], {"x": x, "y": y}), inputs, rng)

    seed = op("AddV2", result, expected.weights[0].astype(np.float64))
    gradients = add_gradients(graph, [result], ["x", "y"], [seed])
    products = add_gradients(graph, gradients, ["x", "y"], op.tensor(expected.first))

    assert {"Switch", "TensorArrayV3"} & {node.op for node in before}
    assert graph.graph_def().node[: len(before)] == before[:]
    for runner in session, Session(Graph(reference, graph.graph_def()), graph_options=UNOPTIMIZED):
        values = runner.run(gradients + products, dict(zip("xy", inputs, strict=True)))
        assert inner(values[:2], expected.first) == pytest.approx(expected.slope, rel=1e-5)
        assert inner(values[2:], expected.second) == pytest.approx(expected.curvature, rel=1e-5)


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_a_loop_from_the_c_api(lib, dtype):
    def condition(part, power, base):
        return part.add("Less", power, part.constant(dtype(50)))

    graph = Graph(lib)
    start, base = graph.placeholder(dtype), graph.placeholder(dtype)
    power, _ = add_loop(graph, [start, base], condition, lambda part, power, base: [part.add("Mul", power, base), base])

    gradients = add_gradients(graph, [power], [start, base])

    assert Session(graph).run([power, *gradients], {start: dtype(2), base: dtype(3)}) == [54, 27, 54]


@pytest.mark.parametrize("use_resource", [True, False])
def test_a_recurrent_layer_in_a_graph_that_has_tensorflows_own_gradients(lib, rng, use_resource):
    with tf1_graph() as source:
        table, kernel = (v1.Variable(rng.normal(size=(4, 4)), use_resource=use_resource) for _ in range(2))

        def step(state, ids):
            with tf.control_dependencies([tf.raw_ops.Assert(condition=tf.reduce_all(ids >= 0), data=[ids])]):
                rows = tf.gather(table, ids)
            return tf.tanh(tf.cond(ids[0] > 0, lambda: state @ kernel, lambda: state) + rows)

        states = tf.scan(step, tf.constant([[1, 1], [0, 3], [2, 1]]), tf.ones([2, 4], tf.float64))
        loss = tf.reduce_sum(states * states)
        expected = [tf.convert_to_tensor(gradient) for gradient in tf.gradients(loss, [table, kernel])]
        initializer = v1.global_variables_initializer()
    graph = Graph(lib, source.as_graph_def())
    gradients, session = add_gradients(graph, [loss.name], [table.name, kernel.name]), Session(graph)
    session.run(targets=[initializer.name])

    with v1.Session(graph=source) as theirs:
        theirs.run(initializer)
        np.testing.assert_allclose(session.run(gradients), theirs.run(expected), rtol=1e-10)


def test_the_gradient_waits_for_what_the_loop_waits_for(lib):
    with tf1_graph() as source:
        x, weight = v1.placeholder(tf.float32, [], "x"), tf.Variable(1.0)
        with tf.control_dependencies([tf.raw_ops.AssignVariableOp(resource=weight.handle, value=3.0)]):
            [y] = repeat(2, lambda i, a: [a * weight], x)
    graph = Graph(lib, source.as_graph_def())

    gradients = add_gradients(graph, [y.name], ["x"], [graph.constant(np.float32(1))])

    assert Session(graph).run(gradients, {"x": np.float32(1)}) == [9]


def noisy(a):
    return a * tf.raw_ops.RandomUniform(shape=[1], dtype=tf.float32, name="culprit")


def counted(a):
    count = v1.get_collection("count")[0]
    with tf.control_dependencies([tf.raw_ops.AssignAdd(ref=count, value=1, name="culprit")]):
        return a * a


@pytest.mark.parametrize("body", [noisy, counted])
def test_a_loop_that_cannot_run_twice_is_refused_if_a_gradient_comes_to_it(lib, body):
    with tf1_graph() as source:
        x, other = v1.placeholder(tf.float32, [1], "x"), v1.placeholder(tf.float32, [1], "other")
        v1.add_to_collection("count", v1.Variable(0, use_resource=False, name="count"))
        y = repeat(2, lambda i, a: [body(a)], x)[0]
        through, around = y * other, tf.stop_gradient(y) + 3 * x
    graph = Graph(lib, source.as_graph_def())
    before = graph.graph_def()

    with fails(Code.NOT_FOUND, "node 'while/culprit' .* is random or has an effect"):
        add_gradients(graph, [through.name], ["x"])

    assert graph.graph_def() == before
    assert all(add_gradients(graph, [through.name], ["other"]))
    session = Session(graph)
    session.run(targets=["count/Assign"])
    assert session.run(add_gradients(graph, [around.name], ["x"]), {"x": np.ones(1, np.float32)}) == [3]


@pytest.mark.parametrize(("target", "source"), [("while/inside", "x"), ("y", "while/inside")])
def test_a_gradient_neither_starts_nor_ends_inside_a_loop(lib, target, source):
    with tf1_graph() as traced:
        x = v1.placeholder(tf.float32, [], "x")
        tf.identity(repeat(3, lambda i, a, b: [tf.square(b, "inside"), x], 1.0, 1.0)[0], "y")

    with fails(Code.UNIMPLEMENTED, "node 'while/.*not start or end inside"):
        add_optional_gradients(Graph(lib, traced.as_graph_def()), [target], [source])


def test_a_write_that_the_flow_passes_by_is_refused(lib):
    with tf1_graph() as source:
        x, array = v1.placeholder(tf.float32, [], "x"), tf.TensorArray(tf.float32, 1, element_shape=[])
        with tf.control_dependencies([array.write(0, 2.0, name="stray").flow]):
            [y] = repeat(1, lambda i, a: [a * array.read(0)], x)

    with fails(Code.UNIMPLEMENTED, "node 'stray.*do not take its flow"):
        add_gradients(Graph(lib, source.as_graph_def()), [y.name], ["x"])


def test_a_merge_in_a_loop_that_is_no_choice_is_refused(lib):
    with tf1_graph() as source:
        x = v1.placeholder(tf.float32, [], "x")
        [y] = repeat(2, lambda i, a: [tf.raw_ops.Merge(inputs=[a, -a], name="either").output], x)

    with fails(Code.UNIMPLEMENTED, "node 'while/either'.*two branches"):
        add_gradients(Graph(lib, source.as_graph_def()), [y.name], ["x"])

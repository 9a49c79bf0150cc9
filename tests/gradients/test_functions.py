"""Derivatives through calls, branches and loops that TensorFlow traced."""

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, Session
from support.eager import Context, fails
from support.gradient_cases import Differences, inner
from support.gradients import Accumulator, EagerOps, GraphOps, Tape, add_gradients, add_optional_gradients

call = tf.function(lambda a, b: a * a * b - b, autograph=False)


def calls(x, y):
    return call(call(x, y), x) * y


def branches(x, y):
    def choose(sign):
        return tf.cond(sign * tf.reduce_sum(x) > 0, lambda: x * x * y * y, lambda: call(x, x) * x)

    return choose(1) * y + choose(-1)


def cases(x, y):
    options = [lambda: x * y * x, lambda: y + 0 * x, lambda: tf.ones_like(x)]
    index = tf.cast(tf.reduce_sum(x) > 0, tf.int32)
    return tf.switch_case(index, options) * tf.switch_case(index + 1, options)


def loop(x, y, passes=3):
    def body(i, a, b, unused):
        return i + 1, 0.5 * a * b + y, b - 0.25 * a * a, unused * 2

    return tf.while_loop(lambda i, *_: i < passes, body, [0, x, x * y, x])[1]


def loop_that_never_runs(x, y):
    return loop(x, y, 0) * y


def loop_whose_variable_starts_constant(x, y):
    start = tf.ones_like(x)
    return tf.while_loop(lambda i, *_: i < 3, lambda i, a, b, c: (i + 1, b * a, c * y, x), [0, start, start, start])[1]


def nested(x, y):
    def body(i, a):
        return i + 1, 0.5 * tf.cond(tf.equal(i % 2, 0), lambda: loop(a, y, i), lambda: call(a, x))

    return tf.while_loop(lambda i, _: i < 3, body, [tf.constant(0), 0.5 * x])[1]


def scan(x, y):
    return tf.scan(lambda state, row: state * row + y, x, y, reverse=True)


def nested_maps(x, y):
    return tf.map_fn(lambda row: tf.map_fn(lambda element: element * tf.reduce_sum(row * y), row), x)


def growing_list(x, y):
    def body(i, rows):
        return i + 1, rows.write(i + 1, rows.read(i) * x[i % 2])

    first = tf.TensorArray(tf.float64, 0, dynamic_size=True, clear_after_read=False).write(0, y)
    return tf.while_loop(lambda i, _: i < 3, body, [0, first])[1].stack()


FUNCTIONS = [calls, branches, cases, loop, loop_that_never_runs, loop_whose_variable_starts_constant, nested]
FUNCTIONS += [scan, nested_maps, growing_list]


def traced(lib, function, *specs):
    """A graph with a call of the function on the placeholders x and y, and the name of its result."""
    with tf.Graph().as_default() as source:
        inputs = [
            tf.compat.v1.placeholder(spec.dtype, spec.shape, name) for spec, name in zip(specs, "xy", strict=False)
        ]
        result = tf.function(function, autograph=False)(*inputs)
    return Graph(lib, source.as_graph_def(add_shapes=True)), result.name


@pytest.fixture(params=FUNCTIONS)
def function(request):
    return request.param


@pytest.fixture
def expected(function, rng):
    inputs = [rng.uniform(-1, 1, (2, 3)), rng.uniform(-1, 1, 3)]
    return Differences(lambda x, y: [function(tf.constant(x), tf.constant(y)).numpy()], inputs, rng)


def check(gradients, products, expected):
    assert inner(gradients, expected.first) == pytest.approx(expected.slope, rel=1e-5)
    assert inner(products, expected.second) == pytest.approx(expected.curvature, rel=1e-5)


@pytest.mark.parametrize("shapes", [([2, 3], [3]), ([None, None], [None])], ids=["known", "unknown"])
def test_two_orders_in_a_graph_that_both_libraries_run(lib, reference, function, expected, shapes):
    graph, y = traced(lib, function, *(tf.TensorSpec(shape, tf.float64) for shape in shapes))
    op, feeds = GraphOps(graph), dict(zip("xy", expected.inputs, strict=True))
    session = Session(graph)
    before = session.run(y, feeds)

    gradients = add_gradients(graph, [y], ["x", "y"], [op("AddV2", y, expected.weights[0].astype(np.float64))])
    products = add_gradients(graph, gradients, ["x", "y"], op.tensor(expected.first))

    for runner in session, Session(Graph(reference, graph.graph_def())):
        after, *values = runner.run([y, *gradients, *products], feeds)
        np.testing.assert_allclose(after, before, rtol=1e-12)
        check(values[:2], values[2:], expected)


def hessian_products_both_ways(context, name, xs, expected):
    op = EagerOps(context)
    with Accumulator(context, xs, expected.first) as forward, Tape(context, *xs) as outer:
        with Tape(context, *xs) as tape:
            y = op(name, *xs)
        gradients = tape.gradient([y], xs, [op("AddV2", y, expected.weights[0].astype(np.float64))])
    backward = outer.gradient(gradients, xs, [context.handle(direction) for direction in expected.first])
    return [*gradients, *backward, *map(forward.jvp, gradients)]


@pytest.mark.parametrize("is_traced", [False, True], ids=["eager", "traced"])
def test_tapes_and_accumulators(lib, function, expected, is_traced):
    with Context(lib) as context:
        name = context.add_traced(function, *(tf.TensorSpec(x.shape, tf.float64) for x in expected.inputs))
        xs = [context.handle(x) for x in expected.inputs]
        if is_traced:
            results = context.call_traced(lambda *xs: hessian_products_both_ways(context, name, xs, expected), *xs)
        else:
            results = hessian_products_both_ways(context, name, xs, expected)
        values = [EagerOps(context).array(result) for result in results]

    check(values[:2], values[2:4], expected)
    check(values[:2], values[4:], expected)


def test_a_third_derivative_through_a_loop(lib):
    def fifth_power(x):
        return tf.while_loop(lambda i, _: i < 4, lambda i, power: (i + 1, power * x), [0, x])[1]

    graph, y = traced(lib, fifth_power, tf.TensorSpec([], tf.float64))
    derivatives = [y]
    for _ in range(3):
        derivatives += add_gradients(graph, derivatives[-1:], ["x"])

    assert Session(graph).run(derivatives, {"x": np.float64(2)}) == [32, 80, 160, 240]


@pytest.mark.parametrize("enclose", [lambda f, x: f(x), lambda f, x: tf.cond(x[0] > 0, lambda: f(x), lambda: x)])
def test_the_gradient_sees_the_same_random_numbers_and_repeats_no_effect(lib, enclose):
    with tf.Graph().as_default() as source:
        count, x = tf.Variable(0, name="count"), tf.compat.v1.placeholder(tf.float32, [50], "x")

        def noisy(x):
            count.assign_add(1)
            return x * tf.random.uniform([50])

        def repeated(x):
            return tf.while_loop(lambda i, _: i < 2, lambda i, x: (i + 1, enclose(noisy, x)), [0, x])[1]

        y, read = tf.function(repeated, autograph=False)(x), count.read_value()
    graph = Graph(lib, source.as_graph_def())
    [gradient], session = add_gradients(graph, [y.name], ["x"]), Session(graph)
    session.run(targets=[count.initializer.name])

    value, slope = session.run([y.name, gradient], {"x": np.ones(50, np.float32)})

    np.testing.assert_allclose(slope, value, rtol=1e-6)
    assert session.run(read.name) == 2


def test_variables_that_loops_and_branches_read(lib):
    with tf.Graph().as_default() as source:
        w, idle = tf.Variable([2.0, 3.0], name="w"), tf.Variable([[5.0]], name="idle")

        @tf.function(autograph=False)
        def function():
            def body(i, a):
                return i + 1, tf.cond(i < 9, lambda: a * w, lambda: a * tf.reduce_sum(idle))

            return tf.while_loop(lambda i, _: i < 3, body, [0, tf.ones(2)])[1]

        y = function()
    graph = Graph(lib, source.as_graph_def())
    [gradient], session = add_optional_gradients(graph, [y.name], ["w"]), Session(graph)
    session.run(targets=[w.initializer.name, idle.initializer.name])

    assert session.run(gradient).tolist() == [12, 27]


def test_a_failure_names_the_node_and_leaves_the_graph_as_it_was(lib):
    def inner_function(x):
        return tf.raw_ops.PreventGradient(input=x, name="culprit")

    with tf.Graph().as_default() as source:
        x = tf.compat.v1.placeholder(tf.float64, [3], "x")
        first = tf.function(inner_function, autograph=False)(x)
        y = tf.function(loop, autograph=False)(first, x)
    graph = Graph(lib, source.as_graph_def(add_shapes=True))
    before = graph.graph_def()

    with fails(Code.NOT_FOUND, rf"node '{first.op.name}' .*node 'culprit.*' \(PreventGradient\)"):
        add_gradients(graph, [y.name], ["x"])

    assert graph.graph_def() == before
    [gradient] = add_gradients(graph, [y.name], [first.name])
    assert gradient.startswith("gradients/")
    assert Session(graph).run(gradient, {"x": np.zeros(3)}).tolist() == [0, 0, 0]

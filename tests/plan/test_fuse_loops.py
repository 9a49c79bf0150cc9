import numpy as np
import pytest
import tensorflow as tf

from support.client import Code
from support.compare import Traced, fails_with
from support.values import random_array

CELL, LOOP, PRODUCT = "FusedCell", "FusedLoop", "FusedMatMul"
PLAIN = {"While", "StatelessWhile"}


def repeat(count, step, start):
    return tf.while_loop(lambda i, _: i < count, lambda i, x: (i + 1, step(i, x)), [0, start])[1]


def unstacked(rows, **options):
    return tf.TensorArray(rows.dtype, rows.shape[0], **options).unstack(rows)


def written(length, passes, index, item):
    return repeat(passes, lambda i, array: array.write(index(i), item(i)), tf.TensorArray(tf.float32, length))


@pytest.mark.parametrize(("rows", "units"), [(1, 1), (1, 7), (3, 16), (1, 200), (6, 145), (41, 30)])
@pytest.mark.parametrize("reverse", [False, True])
def test_a_scan_is_one_product_and_a_cell(check_plan, rng, rows, units, reverse):
    inward, around, bias = (random_array(rng, shape) / 9 for shape in [(5, units), (units, units), units])

    def function(xs, start):
        return tf.scan(lambda h, x: tf.tanh(x @ inward + bias + h @ around), xs, start, reverse=reverse)

    steps = check_plan(function, random_array(rng, (9, rows, 5)), random_array(rng, (rows, units)), tolerance=1e-4)
    assert steps == (["TakeRows", PRODUCT, CELL, "TakeRows"] if reverse else [PRODUCT, CELL])


def gated(h, weights):
    first, _, third = tf.split(h @ weights, [6, 3, 9], 1)
    return tf.sigmoid(first) * third[:, 2:8] + tf.slice(third, [0, 1], [-1, 6])


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (lambda h, x, w: gated(h, w) * x, CELL),
        (lambda h, x, w: tf.tanh(tf.matmul(h * x, w.T[:6], transpose_b=True)) @ w[:, :6], CELL),
        (lambda h, x, w: tf.einsum("bk,kn->bn", h, w[:, :6]) + tf.reverse(x, [1]), LOOP),
        (lambda h, x, w: tf.nn.leaky_relu(2 - h, 0.3) * w[:3, :1] + x, CELL),
        (lambda h, x, w: x, CELL),
        (lambda h, x, w: (lambda product: product + x + product * x)(h @ w[:, :6]), CELL),
        (lambda h, x, w: (h @ w)[:, ::3] + x, LOOP),
        (lambda h, x, w: (h @ w)[::-1, :6] + x, LOOP),
        (lambda h, x, w: h * h[:, :1] / 9 + x, LOOP),
        (lambda h, x, w: h[:1] + x, LOOP),
        (lambda h, x, w: tf.concat(tf.split(h, 2, 1)[::-1], 1) + x, LOOP),
        (lambda h, x, w: tf.reshape(tf.reshape(h, [6, 3]) * w[0, :3], [3, 6]) + x, LOOP),
        (lambda h, x, w: tf.tanh(h @ w) @ w.T + x, LOOP),
        (lambda h, x, w: tf.where(x > 0, h, x), LOOP),
        (lambda h, x, w: tf.nn.softmax(h) + tf.matmul(x, w[:3, :6], transpose_a=True)[:3], LOOP),
        (lambda h, x, w: repeat(3, lambda _, y: tf.tanh(y + x), h), LOOP),
    ],
)
def test_a_body_is_a_cell_only_if_it_keeps_to_rows_and_columns(check_plan, rng, step, kind):
    weights = random_array(rng, (6, 18)) / 3
    arguments = random_array(rng, (4, 3, 6)), random_array(rng, (3, 6))
    steps = check_plan(lambda xs, h: tf.scan(lambda h, x: step(h, x, weights), xs, h), *arguments, tolerance=1e-4)
    assert steps[-1] == kind


@pytest.mark.parametrize(
    ("choose", "shape", "kind"),
    [
        (tf.where, (3, 1), CELL),
        (tf.where, (), CELL),
        (tf.compat.v1.where, (3,), CELL),
        (lambda mask, a, b: tf.where(tf.tile(mask, [1, 3]), a, b), (3, 1), CELL),
        (lambda mask, a, b: tf.where(tf.tile(mask, [3, 1]), a, b), (1, 3), LOOP),
        (tf.where, (3,), LOOP),
        (lambda mask, a, b: tf.where(mask, a, 0.0), (3, 1), LOOP),
    ],
)
def test_a_cell_takes_masks_of_whole_rows(check_plan, rng, choose, shape, kind):
    def function(xs, masks):
        return tf.scan(lambda h, pair: choose(pair[1], h + pair[0], h), (xs, masks), tf.ones([3, 3]))

    assert check_plan(function, random_array(rng, (8, 3, 3)), random_array(rng, (8, *shape), "bool"))[-1] == kind


@pytest.mark.parametrize("dtype", ["int32", "float64", "float16", "bool"])
def test_other_types_are_carried_and_swapped(check_plan, rng, dtype):
    def function(xs, a, b):
        return tf.scan(lambda pair, x: (pair[1], tf.where(x == pair[1], pair[0], x)), xs, (a, b))

    assert check_plan(function, *(random_array(rng, shape, dtype) for shape in [(5, 3), 3, 3]))[-1] == LOOP


def test_work_that_needs_no_earlier_pass_is_hoisted(check_plan, rng):
    kernel = random_array(rng, (3, 3, 2, 4))

    def function(images, gain, weights):
        def each(image):
            return tf.reduce_max(tf.nn.conv2d(image * tf.exp(gain), kernel, 1, "SAME") @ weights, 1)

        return tf.map_fn(each, images)

    steps = check_plan(function, *(random_array(rng, shape) for shape in [(3, 2, 5, 5, 2), 2, (4, 4)]), tolerance=1e-4)
    body, outside = steps[:2], steps[2:]
    assert body == ["Max", "Store"]
    assert outside[-3:] == ["FusedConvolution", "BatchMatMulV2", LOOP]


def test_a_sequence_may_be_seen_as_another_type(check_plan, rng):
    halves = random_array(rng, (4, 1)).view(np.int16).reshape(4, 1, 2)
    steps = check_plan(lambda xs: tf.scan(lambda h, x: h + tf.bitcast(x, tf.float32), xs, tf.ones(1)), halves)
    assert steps[-1] == LOOP


def test_what_follows_a_loop_is_specialized(check_plan, rng):
    weights = random_array(rng, (4, 4))

    def function(xs):
        for _ in range(2):
            xs = tf.scan(tf.add, xs, tf.zeros(tf.shape(xs)[1:]))
        return tf.nn.relu(tf.reshape(xs, [-1, tf.shape(xs)[2]]) @ weights)

    assert check_plan(function, random_array(rng, (5, 2, 4))) == [CELL, CELL, PRODUCT]


@pytest.mark.parametrize(
    ("start", "goes_on", "advance"),
    [
        (2, lambda i: i < 9, lambda i: i + 3),
        (0, lambda i: i <= 8, lambda i: 2 + i),
        (np.int64(8), lambda i: i > 1, lambda i: i - 2),
        (8, lambda i: (i >= 0) & (i > 3), lambda i: i + -1),
        (0, lambda i: i < 1, lambda i: i + 1),
    ],
)
def test_counters_count_and_index(check_plan, rng, start, goes_on, advance):
    def function(xs):
        rows = unstacked(xs)

        def body(i, total):
            item = rows.read(i + 1) if i.dtype == tf.int32 else xs[i]
            return advance(i), total * tf.cast(i, tf.float32) + item

        return tf.while_loop(lambda i, _: goes_on(i), body, [tf.constant(start), xs[0]])

    assert check_plan(function, random_array(rng, (10, 3)))[-1] == LOOP


@pytest.mark.parametrize("index", [lambda i: i, lambda i: i + 0])
@pytest.mark.parametrize("read", [lambda a: a.read(3), lambda a: (a.read(1), a.read(3), a.stack())])
def test_items_of_a_written_list_are_rows(check_plan, rng, index, read):
    steps = check_plan(lambda x: read(written(4, 4, index, lambda i: x * float_of(i))), random_array(rng, 3))
    assert LOOP in steps and not any("TensorList" in step for step in steps)


def float_of(number):
    return tf.cast(number, tf.float32)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: repeat(0, lambda _, y: y + 1, x),
        lambda x: repeat(tf.cast(x[0] > -9, tf.int32), lambda _, y: y + 1, x),
        lambda x: tf.while_loop(lambda i, _: i < 9, lambda i, y: (i * 2, y + 1), [1, x]),
        lambda x: tf.while_loop(lambda i, _: i > 0, lambda i, y: (i + 1, y + 1), [2**31 - 3, x]),
        lambda x: tf.while_loop(
            lambda i, _: i <= 2**31 - 2, lambda i, y: (i + 2**30, y + 1), [2**31 - 3, x], maximum_iterations=3
        ),
        lambda x: tf.while_loop(
            lambda i, _: i < 3,
            lambda i, y: (i + 1, tf.tile(y, [2])),
            [0, x],
            [tf.TensorShape([]), tf.TensorShape([None])],
        ),
        lambda x: repeat(3, lambda _, text: text + "a", tf.as_string(x > 0)),
        lambda x: written(5, 3, lambda i: i, lambda _: x).stack(),
        lambda x: written(3, 3, lambda i: i * 0, lambda _: x).stack(),
        lambda x: written(3, 3, lambda i: i, lambda _: x).gather([2, 0]),
        lambda x: written(3, 3, lambda i: i, lambda i: x[: i + 1]).concat(),
        lambda x: repeat(3, lambda i, a: a.write(i, a.read(0) + 1), unstacked(x)).stack(),
    ],
)
def test_other_loops_run_as_they_are(check_plan, rng, function):
    assert PLAIN & set(check_plan(function, random_array(rng, 3)))


@pytest.mark.parametrize(
    ("function", "match"),
    [
        (lambda x: (lambda rows: repeat(4, lambda i, y: y + rows.read(i), 0.0))(unstacked(x)), "TensorListGetItem"),
        (lambda x: written(3, 4, lambda i: i, lambda _: x).stack(), "TensorListSetItem"),
        (lambda x: written(3, 3, lambda i: i, lambda _: x).read(3), "TensorListGetItem"),
        (lambda x: repeat(5, lambda i, n: tf.math.floordiv(n, 3 - i, "share"), tf.cast(x, tf.int32)), "share"),
    ],
)
def test_a_failure_is_still_reported(either_lib, function, match):
    traced = Traced(function, tf.TensorSpec([3]))
    session = traced.session(either_lib)
    for _ in range(2):
        with fails_with(Code.INVALID_ARGUMENT, match):
            traced.run(session, np.ones(3, np.float32))


def test_effects_happen_on_every_pass(lib, planned_steps):
    def step(i, x):
        with tf.control_dependencies([tf.debugging.Assert(x[0] < 3, ["reached", i])]):
            return x + 1

    traced = Traced(lambda x: repeat(4, step, x)[:0], tf.TensorSpec([2]))
    session = traced.session(lib)
    traced.check(session, np.float32([-1, 0]))
    assert LOOP in planned_steps()
    with fails_with(Code.INVALID_ARGUMENT, r"reached.*3"):
        traced.run(session, np.float32([0, 0]))


@pytest.mark.parametrize("work", [tf.gather, lambda x, n: float_of(1 // (3 - n))])
def test_invariant_work_does_not_fail_before_its_assertion(lib, planned_steps, work):
    def function(x, n):
        def step(_, total):
            with tf.control_dependencies([tf.debugging.Assert(n < 3, ["too far"])]):
                return total + work(x, n) * tf.exp(x)

        return repeat(3, step, x)

    traced = Traced(function, tf.TensorSpec([3]), tf.TensorSpec([], tf.int32))
    session = traced.session(lib)
    traced.check(session, np.float32([1, 2, 3]), np.int32(2))
    assert planned_steps()[-2:] == ["FusedElementwise", LOOP]
    with fails_with(Code.INVALID_ARGUMENT, "too far"):
        traced.run(session, np.float32([1, 2, 3]), np.int32(3))


@pytest.mark.parametrize(("step", "kind"), [(tf.tanh, CELL), (tf.nn.softmax, LOOP)])
def test_a_very_long_loop_is_planned_and_ends_at_the_timeout(lib, planned_steps, step, kind):
    traced = Traced(lambda x: repeat(2**31 - 1, lambda _, y: step(y), x), tf.TensorSpec([64]))
    with fails_with(Code.DEADLINE_EXCEEDED):
        traced.run(traced.session(lib, operation_timeout_in_ms=200), np.ones(64, np.float32))
    assert planned_steps()[-1] == kind

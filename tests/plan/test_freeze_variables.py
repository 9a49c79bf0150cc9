"""Variables that control flow reads or writes."""

import numpy as np
import pytest
import tensorflow as tf

from support.client import Session
from support.compare import assert_close

READ = "ReadVariableOp"


def repeat(count, step, start):
    return tf.while_loop(lambda i, _: i < count, lambda i, x: (i + 1, step(x)), [0, start])[1]


def saved(lib, path, function):
    """A session with function(variable, count) as its signature, and the same function in TensorFlow."""
    module = tf.Module()
    module.variable = tf.Variable([1.0, 2.0])
    module.serve = tf.function(lambda count: function(module.variable, count), autograph=False)
    tf.saved_model.save(module, str(path), module.serve.get_concrete_function(tf.TensorSpec([], tf.int32)))
    return Session.load(lib, path), module.serve


def check_calls(session, expected, counts):
    for count in map(np.int32, counts):
        assert_close(session.call(count=count)["output_0"], expected(count).numpy())


def choose(count, first, second):
    return tf.cond(count > 1, first, second)


@pytest.mark.parametrize(
    "inner",
    [
        lambda v, n: repeat(n, lambda x: x + v, tf.ones(2)),
        lambda v, n: choose(n, lambda: v * 2, lambda: -v),
        lambda v, n: repeat(n, lambda x: choose(n, lambda: x + v, lambda: x), tf.ones(2)),
    ],
)
def test_a_variable_that_control_flow_only_reads_is_frozen(lib, planned_steps, tmp_path, inner):
    session, expected = saved(lib, tmp_path, lambda v, n: inner(v, n) * v)
    planned_steps()
    check_calls(session, expected, [2, 0, 3])
    steps = planned_steps()
    assert steps and READ not in steps


@pytest.mark.parametrize(
    "inner",
    [
        lambda v, n: repeat(n, v.assign_add, tf.ones(2)),
        lambda v, n: choose(n, lambda: -v, lambda: v.assign(v * 2) + 0),
        lambda v, n: repeat(n, lambda x: choose(n, lambda: v.assign_add(x) + 0, lambda: x), tf.ones(2)),
        lambda v, n: tf.while_loop(lambda x: v.assign_add([1, 1])[0] < 4, lambda x: [x + 1], [tf.ones(2)])[0],
    ],
)
def test_a_write_within_control_flow_is_seen_after_it(lib, tmp_path, inner):
    session, expected = saved(lib, tmp_path, lambda v, n: inner(v, n) * v)
    check_calls(session, expected, [2, 0, 3])


def test_a_loop_may_start_from_a_variable_whose_shape_then_changes(lib, tmp_path):
    def function(v, n):
        result = repeat(3, lambda x: x * 2, v.read_value())
        tf.raw_ops.AssignVariableOp(resource=v.handle, value=tf.cast(tf.range(n), tf.float32))
        return result

    session, _ = saved(lib, tmp_path, function)
    for count, before in [(2, [1, 2]), (3, [0, 1]), (2, [0, 1, 2]), (1, [0, 1]), (1, [0])]:
        assert_close(session.call(count=np.int32(count))["output_0"], np.float32(before) * 8)


def test_a_fused_loop_sees_a_later_assignment(lib, planned_steps, tmp_path):
    module = tf.Module()
    module.weights = tf.Variable(np.eye(2, dtype=np.float32))
    module.serve = tf.function(lambda x: repeat(3, lambda y: y @ module.weights, x), autograph=False)
    module.double = tf.function(lambda: module.weights.assign_add(module.weights))
    signatures = {
        "serve": module.serve.get_concrete_function(tf.TensorSpec([1, 2])),
        "double": module.double.get_concrete_function(),
    }
    tf.saved_model.save(module, str(tmp_path), signatures)
    session, x = Session.load(lib, tmp_path), np.float32([[1, 2]])
    for doublings in range(6):
        assert_close(session.call("serve", x=x)["output_0"], x * 8**doublings)
        session.call("double")
    assert "FusedCell" in planned_steps()

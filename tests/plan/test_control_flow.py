import numpy as np
import pytest
import tensorflow as tf

from support.client import Code
from support.compare import Traced, fails_with
from support.values import random_array

SCALAR = tf.TensorSpec([], tf.int32)


def test_if_takes_the_branch_that_each_run_chooses(lib):
    traced = Traced(lambda n: tf.cond(n > 0, lambda: tf.range(n), lambda: tf.fill([2], n)), SCALAR)
    session = traced.session(lib)
    for n in (3, -1, 5, 0):
        traced.check(session, np.int32(n))


def test_case_falls_back_on_its_last_branch(lib):
    traced = Traced(lambda n: tf.switch_case(n, [lambda: n + 10, lambda: n * 7, lambda: -n]), SCALAR)
    session = traced.session(lib)
    for n in (0, 1, 2, 3, -4):
        traced.check(session, np.int32(n))


def test_a_choice_that_shapes_decide_is_made_while_planning(lib, planned_steps):
    traced = Traced(lambda x: tf.cond(tf.size(x) > 2, lambda: x * x, lambda: -x), tf.TensorSpec([None], tf.int32))
    session = traced.session(lib)
    for size, steps in [(3, ["Mul"]), (2, ["Neg"])]:
        traced.check(session, np.arange(size, dtype=np.int32))
        assert planned_steps() == steps


def test_a_recurrent_loop_packs_its_weights_once(check_plan, rng, monkeypatch):
    monkeypatch.setenv("TFC_DISABLE_PASSES", "fuse_loops")
    kernel = random_array(rng, (8, 8))
    steps = check_plan(
        lambda xs: tf.scan(lambda state, x: tf.tanh(state @ kernel + x), xs, tf.zeros([2, 8])),
        random_array(rng, (6, 2, 8)),
        tolerance=1e-4,
    )
    assert steps.count("FusedMatMul") == 1


@pytest.mark.parametrize("count", [0, 1, 20])
def test_a_loop_may_change_its_shapes_on_every_pass(lib, count):
    def grow(n):
        start, invariants = [0, tf.constant([7])], [tf.TensorShape([]), tf.TensorShape([None])]
        return tf.while_loop(lambda i, _: i < n, lambda i, x: (i + 1, tf.concat([x, [i]], 0)), start, invariants)

    traced = Traced(grow, SCALAR)
    traced.check(traced.session(lib), np.int32(count))


def test_loops_nest_and_swap_their_variables(lib):
    def function(n):
        def outer(i, a, b):
            _, total = tf.while_loop(lambda j, _: j < i, lambda j, total: (j + 1, total + a), [0, b])
            return i + 1, total % 1000, a

        return tf.while_loop(lambda i, *_: i < n, outer, [0, 1, 2])

    traced = Traced(function, SCALAR)
    traced.check(traced.session(lib), np.int32(9))


def test_an_error_in_a_loop_names_its_node_and_leaves_the_session_usable(lib):
    def function(n):
        return tf.while_loop(lambda i, _: i < n, lambda i, x: (i + 1, tf.math.floordiv(x, 3 - i, "share")), [0, 60])

    traced = Traced(function, SCALAR)
    session = traced.session(lib)
    with fails_with(Code.INVALID_ARGUMENT, "share"):
        traced.run(session, np.int32(5))
    traced.check(session, np.int32(3))


def test_an_endless_loop_ends_at_the_timeout(lib):
    traced = Traced(lambda n: tf.while_loop(lambda i: i > 0, lambda i: [i * i], [n]), SCALAR)
    with fails_with(Code.DEADLINE_EXCEEDED):
        traced.run(traced.session(lib, operation_timeout_in_ms=20), np.int32(1))


@pytest.mark.parametrize("through_branch", [False, True])
def test_endless_recursion_gives_a_status(lib, through_branch):
    @tf.function(autograph=False)
    def inner(n):
        return n + 1

    @tf.function(autograph=False)
    def outer(n):
        return tf.cond(n > 0, lambda: inner(n), lambda: n) if through_branch else inner(n)

    traced = Traced(lambda n: outer(n), SCALAR)
    functions = traced.graph_def.library.function
    outer_name = next(f.signature.name for f in functions if "outer" in f.signature.name)
    for node in (node for f in functions for node in f.node_def if "f" in node.attr):
        node.attr["f"].func.name = outer_name
    with fails_with(Code.RESOURCE_EXHAUSTED, "deep"):
        traced.run(traced.session(lib), np.int32(1))

import ctypes

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, Session, array_of
from support.compare import assert_close, fails_with
from support.legacy import legacy_graph

ONE, TWO = np.float32([1, 10]), np.float32([2, 20])


class PartialRun:
    def __init__(self, session, feeds, fetches, targets=()):
        self.session, self.handle = session, ctypes.c_void_p()
        graph = session.graph
        session.lib.TF_SessionPRunSetup(
            *(session.pointer, graph.outputs(feeds), len(feeds), graph.outputs(fetches), len(fetches)),
            *(array_of(ctypes.c_void_p, [graph.operation(name) for name in targets]), len(targets)),
            ctypes.byref(self.handle),
        )

    def __del__(self):
        self.session.lib.TF_DeletePRunHandle(self.handle)

    def step(self, fetches=(), **feeds):
        lib, graph = self.session.lib, self.session.graph
        values = array_of(ctypes.c_void_p, [lib.new_tensor(value) for value in feeds.values()])
        results = (ctypes.c_void_p * len(fetches))()
        try:
            lib.TF_SessionPRun(
                *(self.session.pointer, self.handle, graph.outputs(feeds), values, len(feeds)),
                *(graph.outputs(fetches), results, len(fetches), None, 0),
            )
        finally:
            for value in values:
                lib.TF_DeleteTensor(value)
        return [lib.take_tensor(result).tolist() for result in results]


def arithmetic(lib):
    """square = a * a, first = square + a, second = square + b."""
    graph = Graph(lib)
    a, b = graph.placeholder(tf.float32, name="a"), graph.placeholder(tf.float32, name="b")
    square = graph.add("Mul", a, a, name="square")
    graph.add("AddV2", square, a, name="first")
    graph.add("AddV2", square, b, name="second")
    return Session(graph)


def counter(lib):
    """Running "bump" adds "a" to the variable; "early" and "late" wait for it."""
    session = arithmetic(lib)
    graph = session.graph
    handle = graph.add("VarHandleOp", dtype=tf.float32, shape=[2], shared_name="count")
    session.run(targets=[graph.add("AssignVariableOp", handle, graph.constant(np.float32([0, 0])))])
    count = graph.add("ReadVariableOp", handle, dtype=tf.float32, name="count")
    bump = graph.add("AssignVariableOp", handle, graph.add("AddV2", count, "a"), name="bump")
    graph.add("Identity", "a", after=[bump], name="early")
    graph.add("Identity", "b", after=[bump], name="late")
    return session


def test_later_step_uses_what_an_earlier_one_computed(either_lib):
    run = PartialRun(arithmetic(either_lib), ["a", "b"], ["first", "second", "square"])
    assert run.step(["first"], a=ONE) == [[2, 110]]
    assert run.step(["second"], b=TWO) == [[3, 120]]
    assert run.step(["square"]) == [[1, 100]]


def test_feeds_may_come_before_any_fetch(either_lib):
    run = PartialRun(arithmetic(either_lib), ["a", "b"], ["second"])
    assert run.step(b=TWO) == []
    assert run.step(["second"], a=ONE) == [[3, 120]]


def test_an_intermediate_may_be_fed(lib):
    run = PartialRun(arithmetic(lib), ["a", "square"], ["first"])
    run.step(a=ONE)
    with fails_with(Code.INVALID_ARGUMENT):
        run.step(["first"])
    assert run.step(["first"], square=TWO) == [[3, 30]]


def test_runs_of_one_session_are_independent(either_lib):
    session = arithmetic(either_lib)
    runs = [PartialRun(session, ["a", "b"], ["second"]) for _ in range(2)]
    runs[0].step(a=ONE)
    runs[1].step(a=TWO)
    assert [run.step(["second"], b=ONE) for run in runs] == [[[2, 110]], [[5, 410]]]


def test_refused_steps_leave_the_handle_usable(either_lib):
    run = PartialRun(arithmetic(either_lib), ["a", "b"], ["first", "second"])
    run.step(["first"], a=ONE)
    for fetches, feeds in [(["second"], {}), ([], {"square": ONE}), ([], {"a": ONE}), (["first"], {"b": ONE})]:
        with fails_with(Code.INVALID_ARGUMENT):
            run.step(fetches, **feeds)
    with fails_with(Code.INVALID_ARGUMENT):
        run.step(["square"], b=ONE)
    assert run.step(["second"], b=TWO) == [[3, 120]]


def test_handle_is_spent_after_the_last_step(either_lib):
    run = PartialRun(arithmetic(either_lib), ["a"], ["first"])
    run.step(["first"], a=ONE)
    with fails_with(Code.INVALID_ARGUMENT):
        run.step(["first"], a=ONE)


def test_an_effect_that_two_steps_wait_for_happens_once(either_lib):
    session = counter(either_lib)
    run = PartialRun(session, ["a", "b"], ["early", "late"])
    run.step(["early"], a=ONE)
    run.step(["late"], b=TWO)
    assert_close(session.run("count"), ONE)


def test_declared_targets_have_run_by_the_end(either_lib):
    session = counter(either_lib)
    run = PartialRun(session, ["b", "a"], ["second"], ["bump"])
    run.step(b=TWO)
    run.step(["second"], a=ONE)
    assert_close(session.run("count"), ONE)


@pytest.mark.parametrize(("feeds", "fetches"), [(["a", "a"], ["first"]), (["a"], ["a"]), (["a"], [])])
def test_senseless_declarations_are_rejected(either_lib, feeds, fetches):
    with fails_with(Code.INVALID_ARGUMENT):
        PartialRun(arithmetic(either_lib), feeds, fetches)


def test_feed_of_another_dtype_is_refused(lib):
    run = PartialRun(arithmetic(lib), ["a"], ["first"])
    with fails_with(Code.INVALID_ARGUMENT, "int32"):
        run.step(a=np.int32(1))
    assert run.step(["first"], a=ONE) == [[2, 110]]


def test_failing_op_ends_the_run(lib):
    run = PartialRun(arithmetic(lib), ["a", "b"], ["first", "second"])
    with fails_with(Code.INVALID_ARGUMENT, "second"):
        run.step(["second"], a=ONE, b=np.float32([1, 2, 3]))
    with fails_with(Code.INVALID_ARGUMENT, "over"):
        run.step(["first"])


def test_closing_the_session_cancels_its_runs(lib):
    session = arithmetic(lib)
    run = PartialRun(session, ["a"], ["first"])
    lib.TF_CloseSession(session.pointer)
    with fails_with(Code.CANCELLED):
        run.step(["first"], a=ONE)
    with fails_with(Code.CANCELLED):
        PartialRun(session, ["a"], ["first"])


def test_a_reference_is_read_in_one_step_and_updated_in_the_next(either_lib):
    session = arithmetic(either_lib)
    graph = session.graph
    total = graph.add("VariableV2", dtype=tf.float32, shape=[2])
    session.run(targets=[graph.add("Assign", total, graph.constant(ONE))])
    before, after = graph.add("AddV2", total, "a"), graph.add("AssignAdd", total, "b")
    run = PartialRun(session, ["a", "b"], [before, after])
    assert run.step([before], a=ONE) == [[2, 20]]
    assert run.step([after], b=TWO) == [[3, 30]]


def test_a_step_runs_a_whole_legacy_loop(either_lib):
    with legacy_graph() as source:
        a, b = (tf.compat.v1.placeholder(tf.float32, [2], name) for name in "ab")
        grown = tf.compat.v1.while_loop(lambda x: x[0] < 3, lambda x: x + a, [a])
        total = grown + b
    run = PartialRun(Session(Graph(either_lib, source.as_graph_def())), ["a", "b"], [grown.name, total.name])
    assert run.step([grown.name], a=ONE) == [[3, 30]]
    assert run.step([total.name], b=TWO) == [[5, 50]]

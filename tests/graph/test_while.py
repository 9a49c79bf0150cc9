import ctypes

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, Session
from support.compare import fails_with
from support.while_loops import add_loop


def below(limit):
    return lambda graph, i, *_: graph.add("Less", i, graph.constant(np.int32(limit)))


def count_and_double(graph, i, x):
    return graph.add("AddV2", i, graph.constant(np.int32(1))), graph.add("AddV2", x, x)


def start(lib):
    graph = Graph(lib)
    graph.placeholder(tf.int32, name="i")
    graph.constant(np.float32([1, 3]), "x")
    return graph


@pytest.mark.parametrize(("first", "expected"), [(0, 4), (7, 7)])
def test_loop_runs_until_its_condition_fails(either_lib, first, expected):
    graph = start(either_lib)
    (last,) = add_loop(graph, ["i"], below(4), lambda body, i: [body.add("AddV2", i, body.constant(np.int32(1)))])
    assert Session(graph).run(last, {"i": np.int32(first)}) == expected


def test_array_of_inputs_may_be_reused_before_the_loop_is_finished(lib):
    graph = start(lib)
    _, x = add_loop(graph, ["i", "x"], below(2), count_and_double, reuses_inputs=True)
    assert Session(graph).run(x, {"i": np.int32(0)}).tolist() == [4, 12]


def test_loop_is_lowered_to_nodes_that_survive_export(lib, either_lib):
    graph = start(lib)
    outputs = add_loop(graph, ["i", "x"], below(2), count_and_double)
    exported = graph.graph_def()
    assert {"Enter", "Merge", "LoopCond", "Switch", "NextIteration", "Exit"} <= {node.op for node in exported.node}
    assert Session(Graph(either_lib, exported)).run(outputs[1], {"i": np.int32(0)}).tolist() == [4, 12]


def test_loops_nest_and_inner_ones_may_share_a_name(lib, either_lib):
    def outer(graph, i, x):
        _, x = add_loop(graph, [graph.constant(np.int32(0)), x], below(2), count_and_double, b"inner")
        return graph.add("AddV2", i, graph.constant(np.int32(1))), x

    graph = start(lib)
    _, x = add_loop(graph, ["i", "x"], below(2), outer, b"first")
    _, x = add_loop(graph, ["i", x], below(1), outer, b"second")
    assert Session(Graph(either_lib, graph.graph_def())).run(x, {"i": np.int32(0)}).tolist() == [64, 192]


def test_body_may_give_a_constant(lib, either_lib):
    graph = start(lib)
    (last,) = add_loop(graph, ["i"], below(4), lambda body, _: [body.constant(np.int32(9))])
    assert Session(Graph(either_lib, graph.graph_def())).run(last, {"i": np.int32(0)}) == 9


MISTAKES = {
    "unset condition": {"condition": lambda *_: None},
    "condition that is not bool": {"condition": lambda _, i, x: i},
    "unset body output": {"body": lambda _, i, x: [i]},
    "no name": {"name": None},
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistaken_loop_is_invalid(either_lib, mistake):
    with fails_with(Code.INVALID_ARGUMENT):
        add_loop(start(either_lib), ["i", "x"], **{"condition": below(4), "body": count_and_double} | MISTAKES[mistake])


@pytest.mark.parametrize("mistake", [{"body": lambda _, i, x: [x, i]}, {"name": b"taken"}, {"name": b"a b"}])
def test_failed_loop_leaves_the_graph_unchanged(lib, mistake):
    graph = start(lib)
    add_loop(graph, ["i", "x"], below(4), count_and_double, b"taken")
    before = graph.graph_def()
    with fails_with(Code.INVALID_ARGUMENT):
        add_loop(graph, ["i", "x"], **{"condition": below(4), "body": count_and_double} | mistake)
    assert graph.graph_def() == before


def test_loop_needs_an_input(either_lib):
    graph = Graph(either_lib)
    with fails_with(Code.INVALID_ARGUMENT):
        either_lib.TF_NewWhile(graph.pointer, None, 0)


def test_aborted_loop_adds_nothing(either_lib):
    graph = start(either_lib)
    before = graph.graph_def()
    either_lib.TF_AbortWhile(ctypes.byref(either_lib.TF_NewWhile(graph.pointer, graph.outputs(["i"]), 1)))
    assert graph.graph_def() == before


def test_fetching_a_dead_branch_is_invalid(either_lib):
    graph = start(either_lib)
    graph.add("Switch", "x", graph.placeholder(tf.bool, name="choice"), name="switch")
    session, feeds = Session(graph), {"choice": np.True_}
    assert session.run("switch:1", feeds).tolist() == [1, 3]
    with fails_with(Code.INVALID_ARGUMENT):
        session.run("switch:0", feeds)

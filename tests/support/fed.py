"""Graphs whose operands are all fed, so that nothing is checked or folded before the run."""

import numpy as np

from support.client import Graph, Session, StatusError, dtype_of
from support.compare import assert_close


class FedGraph:
    """Ops are methods. A string argument names a tensor; any other is fed. Nodes run in the order of their making."""

    def __init__(self, lib):
        self.graph, self.feeds, self.last = Graph(lib), {}, []
        self.session = Session(self.graph, graph_options={"rewrite_options": {"disable_meta_optimizer": True}})

    def feed(self, value):
        if isinstance(value, str):
            return value
        value = value if isinstance(value, np.ndarray | np.generic) else np.int32(value)
        name = self.graph.placeholder(dtype_of(value))
        self.feeds[name] = value
        return name

    def __getattr__(self, op):
        def add(*inputs, **attrs):
            self.last = [self.graph.add(op, *map(self.feed, inputs), after=self.last, **attrs)]
            return self.last[0]

        return add

    def run(self, *fetches):
        """Nodes that are made afterwards do not repeat the effects of earlier ones."""
        targets, self.last = self.last, []
        return self.session.run(fetches, self.feeds, targets)


def outcome(lib, scenario):
    try:
        return scenario(FedGraph(lib))
    except StatusError as error:
        return error


def check_scenario(lib, reference, scenario, tolerance=None):
    """The scenario takes a FedGraph and returns arrays, which must be TensorFlow's."""
    expected = scenario(FedGraph(reference))
    assert expected
    for actual, wanted in zip(scenario(FedGraph(lib)), expected, strict=True):
        assert_close(actual, wanted, tolerance)


def check_mistake(lib, reference, mistake):
    """The mistake takes a FedGraph, and must fail with TensorFlow's code by the time that its nodes have run."""
    actual, expected = (outcome(each, lambda graph: (mistake(graph), graph.run())) for each in (lib, reference))
    assert isinstance(expected, StatusError)
    assert isinstance(actual, StatusError), expected
    assert actual.code == expected.code, (actual, expected)

"""Random graphs and their gradients give the same results however they are run, and stay within their memory."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from properties.backends import Eagerly, InGraph
from properties.layers import STEPS, WIDTHS, Scope, build
from support.client import Graph, Session
from support.eager import Context
from support.gradients import Tape, add_optional_gradients

PASSES = re.findall(
    r"^\| `([a-z]+(?:_[a-z]+)*)` \|", (Path(__file__).parents[2] / "docs/architecture.md").read_text(), re.M
)
# A step is some ten ops. Each rounds by a few units in the last place of the largest value that it handles.
ERROR_PER_STEP = 40 * np.finfo(np.float32).eps

SMALL_SHAPES = st.tuples(st.lists(st.integers(1, 9), max_size=3), st.sampled_from(WIDTHS)).map(lambda s: (*s[0], s[1]))
LARGE_IMAGES = st.tuples(st.just(1), st.integers(20, 64), st.integers(20, 64), st.sampled_from([3, 16, 24, 32]))


def weights_of(outputs):
    return [Scope(None, index, []).normal(output.shape) for index, output in enumerate(outputs)]


def eager_results(lib, shape, steps):
    """The outputs of one run, then those of another with its gradients; and what was seen on the way."""
    with Context(lib) as context:
        op, results = Eagerly(context), []
        for _ in range(2):
            with Tape(context) as tape:
                op.begin_run(lambda handle, tape=tape: lib.TFC_TapeWatch(tape.pointer, handle))
                outputs = build(op, shape, steps)
            results += [op.array(output.tensor) for output in outputs]
        gradients = tape.gradient([output.tensor for output in outputs], op.sources, weights_of(outputs))
        return results, [op.array(gradient) for gradient in gradients], op


class Built:
    def __init__(self, lib, shape, steps, knows, has_gradients):
        """A loop that has a gradient also collects values for it, and is then no longer fused."""
        self.op = InGraph(Graph(lib), knows)
        outputs = build(self.op, shape, steps)
        self.outputs = [output.tensor for output in outputs]
        self.gradients = []
        if has_gradients:
            seeds = self.op.tensor(weights_of(outputs))
            self.gradients = add_optional_gradients(self.op.graph, self.outputs, self.op.sources, seeds)

    def results(self, graph):
        """The first run has no gradients, so that it can be fused as for inference."""
        session, op = Session(graph), self.op
        if op.initializers:
            session.run(targets=op.initializers)
        first = session.run(self.outputs, op.feeds, op.last_effect)
        second = iter(session.run([*self.outputs, *filter(None, self.gradients)], op.feeds, op.last_effect))
        return first + [next(second) for _ in self.outputs], [name and next(second) for name in self.gradients]


def assert_all_close(results, expected, tolerance, what):
    """None stands for zeros."""
    for index, (actual, wanted) in enumerate(zip(results, expected, strict=True)):
        assert actual is None or wanted is None or actual.shape == wanted.shape, f"{what} {index}"
        actual, wanted = (0 if value is None else value for value in (actual, wanted))
        error, bound = np.abs(actual - wanted).max(), tolerance * max(1, np.abs(wanted).max())
        assert error <= bound, f"{what} {index} is off by {error}, which is more than {bound}"


def check_agreement(libraries, announce, shape, steps, knows, has_gradients, guards_starts):
    example = f"{shape=}, {steps=}, {knows=}, {has_gradients=}, {guards_starts=}"
    for lib in libraries:
        lib.begin_example(guards_starts)
    best, *others = libraries
    announce(f"Eagerly: {example}")
    outputs, gradients, seen = eager_results(best, shape, steps)
    tolerance = ERROR_PER_STEP * len(steps) * seen.largest
    announce(f"Building: {example}")
    built = Built(best, shape, steps, knows, has_gradients)
    runs = [(built.op.graph, disabled) for disabled in ["all", "", *PASSES]]
    runs += [(Graph(lib, built.op.graph.graph_def()), disabled) for lib in others for disabled in ["all", ""]]
    for graph, disabled in runs:
        where = f"On {graph.lib.TFC_InstructionSet().decode()}, without {disabled!r}"
        announce(f"{where}: {example}")
        os.environ["TFC_DISABLE_PASSES"] = disabled
        results = built.results(graph)
        assert_all_close(results[0], outputs, tolerance, f"{where}, output")
        if has_gradients and not seen.is_near_kink:
            assert_all_close(results[1], gradients, tolerance, f"{where}, gradient")


def test_the_passes_are_those_that_can_be_disabled():
    source = (Path(__file__).parents[2] / "tfc/_runtime/plan/engine.pyx").read_text()

    assert sorted(PASSES) == sorted(re.findall(r'"(\w+)"', re.search(r"names\[:\] = \[(.*?)\]", source, re.S)[1]))


@pytest.mark.parametrize(("shapes", "examples"), [(SMALL_SHAPES, 40), (LARGE_IMAGES, 3)], ids=["small", "large"])
def test_passes_instruction_sets_and_modes_agree(guarded_libraries, isolation, search_settings, shapes, examples):
    @search_settings(examples)
    @given(
        shape=shapes,
        steps=st.lists(st.tuples(st.sampled_from(list(STEPS)), st.integers(0, 2**32)), min_size=2, max_size=7),
        knows=st.sampled_from(["shapes", "shapes", "ranks"]),
        has_gradients=st.sampled_from([True, True, False]),
        guards_starts=st.booleans(),
    )
    def agree(**example):
        check_agreement(guarded_libraries, isolation.announce, **example)

    isolation.run(agree)


@pytest.mark.parametrize(
    ("fused", "shape", "step"),
    [
        ("FusedAttention", (2, 9, 17), ("attention", 0)),
        ("FusedCell", (3, 17), ("control_flow", 0)),
        ("FusedConcatenation", (1, 5, 7, 17), ("concatenation", 0)),
        ("FusedConvolutionChain", (1, 57, 63, 24), ("bottleneck", 5)),
        ("FusedLoop", (3, 17), ("control_flow", 21)),
        ("FusedMaxPool", (2, 9, 7, 17), ("pooling", 75)),
        ("FusedNormalization", (3, 17), ("control_flow", 4)),
    ],
)
def test_the_rarer_fused_steps_are_reached(guarded_libraries, isolation, capfd, monkeypatch, fused, shape, step):
    def with_either_guard():
        for guards_starts in (False, True):
            check_agreement(guarded_libraries, isolation.announce, shape, [step], "shapes", False, guards_starts)

    monkeypatch.setenv("TFC_LOG", "1")
    isolation.run(with_either_guard)

    assert f"  {fused} '" in capfd.readouterr().err

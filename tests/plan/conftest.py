import re

import numpy as np
import pytest
import tensorflow as tf

from support.compare import Traced, assert_close


@pytest.fixture
def planned_steps(monkeypatch, capfd):
    """Returns the ops of the steps planned since it was last called, views aside."""
    monkeypatch.setenv("TFC_LOG", "1")
    return lambda: [op for op in re.findall(r"  (\w+) '", capfd.readouterr().err) if op != "View"]


@pytest.fixture
def check_plan(libraries, planned_steps, monkeypatch):
    """Checks a function against TensorFlow, with the passes on and off, and returns the steps planned for it."""

    def check(function, *arguments, tolerance=None):
        traced = Traced(function, *(tf.TensorSpec(np.shape(value), np.asarray(value).dtype) for value in arguments))
        best, *others = libraries.values()
        # Some passes weigh the threads, so they get no more on a larger machine.
        session = traced.session(best, intra_op_parallelism_threads=2)
        traced.check(session, *arguments, tolerance=tolerance)
        steps = planned_steps()
        optimized = traced.run(session, *arguments)
        assert planned_steps() == []
        sessions = [traced.session(lib) for lib in others]
        with monkeypatch.context() as patch:
            patch.setenv("TFC_DISABLE_PASSES", "all")
            sessions.append(traced.session(best))
        for other in sessions:
            for actual, expected in zip(optimized, traced.run(other, *arguments), strict=True):
                assert_close(actual, expected, tolerance)
        planned_steps()
        return steps

    return check

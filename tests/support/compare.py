"""Comparing tfc's results with TensorFlow's."""

import contextlib

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, Session, StatusError, dtype_of

TOLERANCES = {
    np.dtype(np.float16): 2e-3,
    np.dtype(ml_dtypes.bfloat16): 2e-2,
    np.dtype(np.float32): 1e-5,
    np.dtype(np.complex64): 1e-5,
    np.dtype(np.float64): 1e-12,
    np.dtype(np.complex128): 1e-12,
}


def assert_close(actual, expected, tolerance=None):
    """Floats may differ by the dtype's tolerance, relative to the largest expected value. All else is exact."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype not in TOLERANCES:
        np.testing.assert_array_equal(actual, expected)
        return
    tolerance = TOLERANCES[expected.dtype] if tolerance is None else tolerance
    wide = np.complex128 if expected.dtype.kind == "c" else np.float64
    actual, expected = actual.astype(wide), expected.astype(wide)
    largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * largest)


@contextlib.contextmanager
def fails_with(code, match=None):
    with pytest.raises(StatusError, match=match) as caught:
        yield
    assert caught.value.code == code, caught.value


def run_op(lib, op, inputs, attrs, mode="fed"):
    """Run one node, and check that its inferred shapes allow the results. The mode says what its inputs are:

    fed: placeholders of known shape. constant: constants, so that it is folded.
    any_size, any_rank: placeholders of unknown sizes or rank, so that inference has less to go on.
    """
    graph, feeds = Graph(lib), {}

    def source(value):
        if isinstance(value, list):
            return [source(item) for item in value]
        if mode == "constant":
            return graph.constant(value)
        shape = {"fed": np.shape(value), "any_size": [None] * np.ndim(value), "any_rank": None}[mode]
        name = graph.placeholder(dtype_of(value), shape)
        feeds[name] = value
        return name

    node = graph.add(op, *map(source, inputs), **attrs)
    fetches = [f"{node}:{i}" for i in range(lib.TF_OperationNumOutputs(graph.operation(node)))]
    results = Session(graph).run(fetches, feeds, [] if fetches else [node])
    for name, result in zip(fetches, results, strict=True):
        assert graph.shape(name).is_compatible_with(result.shape), f"inferred {graph.shape(name)} ({mode})"
    return results


class OpChecker:
    """Runs an op on every instruction set and in every mode. Inputs are arrays, or Python lists of them."""

    def __init__(self, libraries, reference):
        self.reference = reference
        best, *others = libraries
        self.runs = [(best, mode) for mode in ("fed", "constant", "any_size", "any_rank")]
        self.runs += [(lib, "fed") for lib in others]

    def __call__(self, op, *inputs, expected=None, tolerance=None, **attrs):
        """Compare with `expected`, an array or a list of them, or by default with TensorFlow."""
        if expected is None:
            expected = run_op(self.reference, op, inputs, attrs)
        expected = expected if isinstance(expected, list) else [expected]
        for lib, mode in self.runs:
            for actual, wanted in zip(run_op(lib, op, inputs, attrs, mode), expected, strict=True):
                assert_close(actual, np.asarray(wanted), tolerance)

    def rejects(self, op, *inputs, code=Code.INVALID_ARGUMENT, match=None, ask_tensorflow=True, **attrs):
        """Both libraries give this code. Leave TensorFlow out for input that makes it abort."""
        if ask_tensorflow:
            with fails_with(code):
                run_op(self.reference, op, inputs, attrs)
        for lib, mode in self.runs:
            with fails_with(code, match):
                run_op(lib, op, inputs, attrs, mode)


class Traced:
    """A Python function as the GraphDef that TensorFlow traces from it."""

    def __init__(self, function, *specs):
        self.concrete = tf.function(function, autograph=False).get_concrete_function(*specs)
        self.graph_def = self.concrete.graph.as_graph_def()
        self.inputs = [tensor.name for tensor in self.concrete.inputs]
        self.outputs = [tensor.name for tensor in self.concrete.outputs]

    def session(self, lib, **config):
        return Session(Graph(lib, self.graph_def), **config)

    def run(self, session, *arguments):
        return session.run(self.outputs, dict(zip(self.inputs, arguments, strict=True)))

    def check(self, session, *arguments, tolerance=None):
        """Compare a session's results with those of TensorFlow running the function."""
        expected = tf.nest.flatten(self.concrete(*map(tf.constant, arguments)))
        for actual, wanted in zip(self.run(session, *arguments), expected, strict=True):
            assert_close(actual, np.asarray(wanted.numpy(), wanted.dtype.as_numpy_dtype), tolerance)

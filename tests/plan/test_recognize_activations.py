"""A chain of formulas gives the very bits that separate ops give, so a change of bits shows that it was recognised."""

import numpy as np
import pytest
import tensorflow as tf

from support.compare import Traced
from support.values import random_array

X = np.linspace(-8, 8, 4001, dtype=np.float32)
SPECIALS = np.float32([np.nan, np.inf, -np.inf, 0, 1e-30, 1e20, -1e20, 3e38, -3e38])
ROOT = np.sqrt(2 / np.pi)

SPELLINGS = {
    "gelu by erf": [
        lambda x: 0.5 * x * (1 + tf.math.erf(x / 2**0.5)),
        lambda x: x * (0.5 * (tf.math.erf(x * 0.70710678) + 1)),
        lambda x: (0.5 - tf.math.erf(-x / tf.sqrt(2.0)) / 2) * x,
        lambda x: x / 2 + x / 2 * tf.math.erf(x / 1.4142135),
    ],
    "gelu by erfc": [tf.nn.gelu, lambda x: x * (1 - tf.math.erfc(x / 2**0.5) / 2)],
    "gelu by tanh": [
        lambda x: tf.nn.gelu(x, approximate=True),
        lambda x: 0.5 * x * (1 + tf.tanh(x * 0.7978845608 * (1 + 0.044715 * x * x))),
        lambda x: x * (0.5 * (1 + tf.tanh(ROOT * x + 0.044715 * ROOT * tf.square(x) * x))),
    ],
    "swish": [tf.nn.silu, lambda x: tf.sigmoid(x) * x],
    "hard sigmoid": [
        lambda x: tf.nn.relu6(x + 3) / 6,
        lambda x: tf.clip_by_value(x / 6 + 0.5, 0, 1),
        lambda x: tf.minimum(1.0, tf.nn.relu((x + 3) / 6)),
    ],
    "hard swish": [
        lambda x: x * (tf.nn.relu6(x + 3) / 6),
        lambda x: x / 6 * tf.nn.relu6(3 + x),
        lambda x: (tf.clip_by_value(x, -3, 3) + 3) / 6 * x,
    ],
}


@pytest.fixture
def run_both_ways(libraries, monkeypatch):
    """Returns a function's results for X, with and without the pass."""

    def run(function):
        traced, lib = Traced(function, tf.TensorSpec(X.shape)), next(iter(libraries.values()))
        with monkeypatch.context() as patch:
            patch.setenv("TFC_DISABLE_PASSES", "fuse_elementwise")
            separate = traced.session(lib)
        return [traced.run(session, X)[0] for session in (traced.session(lib), separate)]

    return run


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_becomes_the_same_formula(check_plan, run_both_ways, name):
    formula = run_both_ways(SPELLINGS[name][0])[0]
    for function in SPELLINGS[name]:
        fused, separate = run_both_ways(function)
        np.testing.assert_array_equal(fused, formula)
        assert (fused != separate).any() == (name != "swish")  # Its formula is the very product that the ops make.
        check_plan(function, X, tolerance=3e-7)


@pytest.mark.parametrize("name", SPELLINGS)
def test_nan_and_the_limits_are_kept(check_plan, name):
    assert check_plan(lambda x: SPELLINGS[name][0](x) / tf.clip_by_value(x, 1, 3e38), SPECIALS) == ["FusedElementwise"]


def test_activations_are_found_within_a_chain(run_both_ways):
    def chain(first, second):
        return run_both_ways(lambda x: second(first(tf.sin(x) * 4) - x) + x)[0]

    erf, tanh = SPELLINGS["gelu by erf"], SPELLINGS["gelu by tanh"]
    np.testing.assert_array_equal(chain(erf[0], tanh[0]), chain(erf[1], tanh[1]))


@pytest.mark.parametrize("name", ["gelu by erfc", "gelu by tanh", "hard swish"])
def test_an_activation_runs_in_the_epilogue_of_a_product(check_plan, rng, name):
    weights = random_array(rng, (9, 70))
    assert check_plan(lambda x: SPELLINGS[name][0](x @ weights), random_array(rng, (13, 9))) == ["FusedMatMul"]


@pytest.mark.parametrize(
    "function",
    [
        lambda x: 0.5 * x * (1 + tf.math.erf(x / 1.4142)),
        lambda x: 0.5 * x * (1 - tf.math.erf(x / 2**0.5)),
        lambda x: 0.5 * x * tf.math.erfc(x / 2**0.5),
        lambda x: 0.5 * x * (1.00001 + tf.math.erf(x / 2**0.5)),
        lambda x: 0.5 * (x + 1) * (1 + tf.math.erf(x / 2**0.5)),
        lambda x: 0.5 * x * (1 + tf.tanh(ROOT * (x + 0.0447 * x**3))),
        lambda x: 0.5 * x * (1 + tf.tanh(ROOT * (x + 0.044715 * x**2))),
        lambda x: x * tf.sigmoid(1.702 * x),
        lambda x: (lambda gate: gate * x + tf.sin(gate))(tf.sigmoid(x)),
        lambda x: tf.clip_by_value(0.2 * x + 0.5, 0, 1),
        lambda x: x * tf.nn.relu(x + 3) / 6,
        lambda x: x * tf.nn.relu6(x + 2) / 6,
    ],
)
def test_what_only_resembles_an_activation_is_computed_as_written(run_both_ways, function):
    np.testing.assert_array_equal(*run_both_ways(function))

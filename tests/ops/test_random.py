import os

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code
from support.fed import FedGraph, check_scenario
from support.values import FLOAT_DTYPES, random_array

SEEDS = {"seed": 7, "seed2": -(1 << 40)}
SHAPE = np.int32([3, 7])
KEY, COUNTER = np.uint64([0xFEDC_BA98_7654_3210]), np.uint64([2**64 - 2, 5])
PHILOX = np.int32(1)
DISTRIBUTIONS = [
    ("RandomUniform", "StatelessRandomUniform", 0),
    ("RandomStandardNormal", "StatelessRandomNormal", None),
    ("TruncatedNormal", "StatelessTruncatedNormal", None),
]


def check_stream(lib, reference, op, *inputs, tolerance=0, **attrs):
    """Each of two like nodes goes on from run to run, whatever else the run fetches."""

    def scenario(g):
        first, second = (g.graph.add(op, *map(g.feed, inputs), **SEEDS, **attrs) for _ in range(2))
        return g.run(first) + g.run(first, second) + g.run(first)

    check_scenario(lib, reference, scenario, tolerance)


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
@pytest.mark.parametrize(("stateful", "stateless", "tolerance"), DISTRIBUTIONS)
def test_floats(lib, reference, check_op, stateful, stateless, tolerance, dtype):
    attrs = {"dtype": tf.as_dtype(dtype), "tolerance": tolerance}
    check_stream(lib, reference, stateful, SHAPE, **attrs)
    check_op(stateless, np.int64([]), np.int32([-1, 2]), **attrs)
    check_op(stateless, np.int32([0, 2]), np.int64([1, 2]), **attrs)
    check_op(f"{stateless}V2", np.int32([20_001]), KEY, COUNTER, np.int32(3), **attrs)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_integers_in_a_range(lib, reference, check_op, dtype):
    for bounds in [(dtype(-3), dtype(4)), (dtype(np.iinfo(dtype).min), dtype(np.iinfo(dtype).max))]:
        check_stream(lib, reference, "RandomUniformInt", SHAPE, *bounds)
        check_op("StatelessRandomUniformInt", SHAPE, np.int64([1 << 50, 2]), *bounds)
        check_op("StatelessRandomUniformIntV2", SHAPE, KEY, COUNTER, PHILOX, *bounds)


@pytest.mark.parametrize("dtype", [tf.int32, tf.int64, tf.uint32, tf.uint64])
def test_full_integers(check_op, dtype):
    check_op("StatelessRandomUniformFullInt", SHAPE, np.int32([1, 2]), dtype=dtype)
    check_op("StatelessRandomUniformFullIntV2", SHAPE, KEY, COUNTER, PHILOX, dtype=dtype)


def test_keys_and_counters(check_op):
    check_op("StatelessRandomGetAlg")
    check_op("StatelessRandomGetKeyCounter", np.int32([-1, 2]))
    check_op("StatelessRandomGetKeyCounterAlg", np.int64([1 << 40, -2]))


@pytest.mark.parametrize(("shape", "dtype"), [((), "int8"), ((0, 2), "int8"), ((9, 2), object), ((50,), "float32")])
def test_shuffle(lib, reference, rng, shape, dtype):
    check_stream(lib, reference, "RandomShuffle", random_array(rng, shape, dtype))


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
def test_multinomial(lib, reference, check_op, rng, dtype):
    logits = random_array(rng, (3, 6), dtype)
    logits[1, 2] = -np.inf
    check_stream(lib, reference, "Multinomial", logits, 7)
    check_op("StatelessMultinomial", logits, np.int32(7), np.int32([1, 2]), output_dtype=tf.int32)


def test_mistakes(check_op):
    check_op.rejects("RandomUniform", np.int32([-1]), dtype=tf.float32)
    check_op.rejects("RandomUniformInt", SHAPE, np.int32(2), np.int32(2))
    check_op.rejects("RandomUniformInt", SHAPE, np.int32([]), np.int32(2))
    check_op.rejects("StatelessRandomNormal", SHAPE, np.int32([1]))
    check_op.rejects("StatelessRandomUniformV2", SHAPE, KEY[:0], COUNTER, PHILOX)
    check_op.rejects("StatelessRandomUniformV2", SHAPE, KEY, COUNTER[:1], PHILOX)
    check_op.rejects("StatelessRandomUniformV2", SHAPE, KEY, COUNTER, np.int32(4))
    check_op.rejects("StatelessRandomUniformV2", SHAPE, KEY, COUNTER, np.int32(2), code=Code.UNIMPLEMENTED)
    check_op.rejects("Multinomial", np.zeros((1, 0), np.float32), np.int32(1))
    check_op.rejects("Multinomial", np.zeros((1, 1), np.float32), np.int32(-1))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_unseeded_samples_differ_between_runs_and_across_a_fork(lib):
    g = FedGraph(lib)
    node = g.RandomUniform([4], dtype=tf.float64)
    first = g.run(node)[0].tobytes()
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.write(writer, g.run(node)[0].tobytes())
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        theirs = pipe.read()
    os.waitpid(child, 0)
    assert len(theirs) == len(first)
    assert len({first, theirs, g.run(node)[0].tobytes()}) == 3

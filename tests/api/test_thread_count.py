"""A process has as many threads as its options allow, and no more."""

import os
from pathlib import Path

import pytest
import tensorflow as tf

from support.command import compiled, output_of

SIDE, DEFAULT_THREADS = 1024, 3


@pytest.fixture(scope="module")
def count_threads(tmp_path_factory):
    return compiled(Path(__file__).with_name("count_threads.c"), tmp_path_factory.mktemp("threads"))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Reading its weights, packing them and multiplying by them are each worth several threads."""
    folder, module = tmp_path_factory.mktemp("model"), tf.Module()
    module.weights = tf.Variable(tf.ones([SIDE, SIDE]))
    module.apply = tf.function(lambda x: tf.tanh(x @ module.weights), input_signature=[tf.TensorSpec([None, SIDE])])
    tf.saved_model.save(module, str(folder), module.apply)
    return folder


@pytest.mark.parametrize("work", ["model", "op", "dlpack"])
@pytest.mark.parametrize(("limit", "expected"), [(1, 1), (2, 2), (0, DEFAULT_THREADS), (1000, DEFAULT_THREADS)])
def test_threads_in_the_process(count_threads, model, work, limit, expected):
    environment = os.environ | {"TFC_NUM_THREADS": str(DEFAULT_THREADS)}
    assert int(output_of(count_threads, limit, work, model, env=environment)) == expected

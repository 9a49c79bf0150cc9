"""tfc.ray. Ray itself is started only once, in a process of its own."""

import json
import os
import re
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf

from support.command import DIGITS, ROOT, output_of

EXAMPLE = ROOT / "examples" / "ray"
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT), "TFC_NUM_THREADS": "3"}


def test_workers_load_once_and_use_their_cpus():
    job = (
        Path(__file__).with_name("ray_job.py"),
        EXAMPLE / "classify_dataset.py",
        DIGITS / "model",
        DIGITS / "samples.txt",
    )

    output = output_of(sys.executable, EXAMPLE / "run_locally.py", *job, env=ENVIRONMENT, timeout=600)

    assert "10 of 10 correct\n" in output
    report = json.loads(re.search(r"report: (.*)", output)[1])
    assert report["addresses"] == ["127.0.0.1"]
    for batches, cpus in ((report["one CPU"], 1), (report["two CPUs"], 2)):
        assert [batch["digits"] for batch in batches] == [list(range(10)) * 200] * 8
        assert {(batch["loads"], batch["threads"]) for batch in batches} == {(1, cpus)}


def test_tfc_alone_does_not_import_ray():
    program = "import sys; from tfc import *; load(sys.argv[1]); print('ray' in sys.modules)"
    assert output_of(sys.executable, "-c", program, DIGITS / "model", env=ENVIRONMENT) == "False\n"


@pytest.fixture
def predictor(tmp_path):
    """Makes one in this process, as in a worker with half a CPU."""
    from tfc.ray import Predictor

    with tf.Graph().as_default() as graph:
        length = tf.strings.length(tf.compat.v1.placeholder(tf.string, [None], "text"), name="length")
        tf.reduce_sum(length, name="total")
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    with mock.patch("ray.get_runtime_context") as context:
        context().get_assigned_resources.return_value = {"CPU": 0.5}
        yield lambda **options: Predictor(tmp_path / "graph.pb", **{"outputs": "length"} | options)


def test_outputs_join_the_other_columns(predictor):
    result = predictor()({"id": np.arange(2), "text": np.array(["a", "bcd"], object)})
    assert {name: list(column) for name, column in result.items()} == {
        "id": [0, 1],
        "text": ["a", "bcd"],
        "length": [1, 3],
    }


@pytest.mark.parametrize(
    ("options", "columns", "message"),
    [
        ({}, ["words"], "missing input: text"),
        ({"columns": {"text": "word"}}, ["id", "words"], "no column 'word'; the dataset has: id, words"),
        ({"columns": {"txt": "words"}}, ["words"], "no input 'txt'; the model has: text"),
        ({}, ["text", "length"], "the output 'length' would replace the column"),
        ({"outputs": "total"}, ["text"], "the output 'total' has shape (), but the batch has 2 rows"),
        ({"signature": "other"}, ["text"], "no signature 'other'; the model has: serving_default"),
    ],
)
def test_mistakes_name_their_cause(predictor, options, columns, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        predictor(**options)(dict.fromkeys(columns, np.array(["a", "b"], object)))

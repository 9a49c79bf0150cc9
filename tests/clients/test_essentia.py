"""essentia-tensorflow's wheel, on the TensorFlow 2.5 that it bundles and with that file replaced by a link to tfc."""

import itertools
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import tensorflow as tf

import tfc
from support import audio_networks as networks
from support.command import ROOT
from support.manual import shell, snippet_with

HERE = Path(__file__).with_name("essentia")
LIBRARIES = "essentia_tensorflow.libs"
TOLERANCE = 1e-5  # Every network gives probabilities.
v1 = tf.compat.v1


def melody(seconds, rate):
    """Decaying notes of random pitch, over noise."""
    rng, time = np.random.default_rng(0), np.arange(int(seconds * rate)) / rate
    pitch = rng.uniform(110, 1800, int(3 * seconds) + 1)[(3 * time).astype(int)]
    notes = sum(np.sin(2 * np.pi * harmonic * pitch * time) / harmonic for harmonic in (1, 2, 3))
    return np.float32(0.4 * notes * np.exp(-4 * (3 * time % 1)) + rng.normal(0, 0.01, time.shape))


def features(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


class Case(NamedTuple):
    network: object
    shape: tuple
    data: np.ndarray
    parameters: dict


# By what follows "TensorflowPredict" in the algorithm's name.
CASES = {
    "": Case(networks.vggish, (None, 96, 64), features(3, 1, 96, 64), {}),
    "MusiCNN": Case(networks.musicnn, (None, 187, 96), melody(8, 16000), {}),
    "VGGish": Case(networks.vggish, (None, 96, 64), melody(5, 16000), {"batchSize": 2}),
    "TempoCNN": Case(networks.tempocnn, (None, 40, 256, 1), melody(25, 11025), {}),
    "CREPE": Case(networks.crepe, (None, 1024), melody(0.5, 16000), {}),
    "EffnetDiscogs": Case(networks.efficientnet, (4, 128, 96), melody(8, 16000), {"batchSize": 4}),
    "FSDSINet": Case(networks.blur_pooled, (None, 101, 96, 1), melody(3, 22050), {}),
    "MAEST": Case(
        networks.spectrogram_transformer, (1, 316, 96), melody(16, 16000), {"patchSize": 316, "patchHopSize": 313}
    ),
    "2D": Case(networks.classifier_head, (None, 200), features(70, 200), {}),
}


def build_graph(case):
    """The weights are constants: essentia runs a SavedModel in a session of its own, whose variables are unset."""
    with tf.Graph().as_default() as graph:
        tf.identity(case.network(networks.Layers(), v1.placeholder(tf.float32, case.shape, "input")), "output")
    return graph


def frozen_graph(graph, path):
    path.write_bytes(graph.as_graph_def().SerializeToString())
    return {"graphFilename": str(path)}, "input", "output"


def tf1_saved_model(graph, path):
    with v1.Session(graph=graph) as session:
        builder = v1.saved_model.Builder(str(path))
        builder.add_meta_graph_and_variables(session, ["serve"], strip_default_attrs=True)
        builder.save()
    return {"savedModel": str(path)}, "input", "output"


def tf2_saved_model(graph, path):
    spec = tf.TensorSpec(graph.get_tensor_by_name("input:0").shape, name="input")

    @tf.function(input_signature=[spec], autograph=False)
    def serve(source):
        return tf.import_graph_def(graph.as_graph_def(), {"input": source}, ["output:0"])

    tf.saved_model.save(tf.Module(), str(path), serve, tf.saved_model.SaveOptions(experimental_custom_gradients=False))
    return {"savedModel": str(path)}, "serving_default_input", "PartitionedCall"


FORMATS = {write.__name__: write for write in (frozen_graph, tf1_saved_model, tf2_saved_model)}
RUNS = list(itertools.product(CASES, FORMATS))


def job(name, stored_as, folder):
    case = CASES[name]
    model, source, result = FORMATS[stored_as](build_graph(case), folder / f"{name}_{stored_as}")
    ends = {"input": source, "output": result} if name else {"inputs": [source], "outputs": [result]}
    return f"TensorflowPredict{name}", model | ends | case.parameters, case.data


class Outcome(NamedTuple):
    library: Path
    results: dict
    stderr: str


def run_jobs(site, jobs_file):
    command = [sys.executable, HERE / "predict.py", jobs_file, site / "results"]
    process = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(site)}, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return Outcome(*pickle.loads((site / "results").read_bytes()), process.stderr)


@pytest.fixture(scope="module")
def outcomes():
    with tempfile.TemporaryDirectory() as name:  # Unlike pytest's folders, it does not keep the 600 MB.
        folder = Path(name)
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
        subprocess.run([*install, "--target", folder / "bundled", "-r", HERE / "requirements.txt"], check=True)
        shutil.copytree(folder / "bundled", folder / "swapped", copy_function=os.link)
        swap = snippet_with(LIBRARIES, "docs/clients.md")
        code, output = shell(swap, folder, PYTHONPATH=f"{folder / 'swapped'}:{ROOT}")
        assert code == 0, output
        (folder / "jobs").write_bytes(pickle.dumps({run: job(*run, folder) for run in RUNS}))
        return run_jobs(folder / "bundled", folder / "jobs"), run_jobs(folder / "swapped", folder / "jobs")


def test_each_run_was_served_by_its_own_library(outcomes):
    bundled, swapped = outcomes
    assert bundled.library.match(f"bundled/{LIBRARIES}/libtensorflow-*.so.2.5.0")
    assert swapped.library == Path(tfc.get_library()).resolve()
    assert "libtensorflow" not in swapped.stderr  # As the loader's warnings would.


@pytest.mark.parametrize(("name", "stored_as"), RUNS)
def test_both_libraries_give_the_same_outputs(outcomes, name, stored_as):
    expected, actual = (np.array(outcome.results[name, stored_as]) for outcome in outcomes)
    assert actual.shape == expected.shape
    assert np.ptp(expected, axis=1).max() > 100 * TOLERANCE, "the outputs hardly depend on the input"
    difference = np.abs(actual - expected).max()
    print(f"\nTensorflowPredict{name}, {stored_as}: largest difference {difference:.1e}")
    assert difference <= TOLERANCE

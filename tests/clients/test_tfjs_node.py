"""@tensorflow/tfjs-node, with its binding compiled against tfc as docs/clients.md describes."""

import json
import re
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from support.compare import assert_close
from support.events import read_events
from support.image_files import frame, gif
from support.manual import shell, snippet_with

ROOT = Path(__file__).parents[2]
PACKAGE = "node_modules/@tensorflow/tfjs-node"


def run(*command, cwd):
    process = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Made by the very commands that the manual gives, after the pinned install."""
    folder = shutil.copytree(Path(__file__).with_name("tfjs"), tmp_path_factory.mktemp("tfjs") / "project")
    run("npm", "ci", "--no-audit", "--no-fund", cwd=folder)
    code, output = shell(snippet_with(PACKAGE, "docs/clients.md"), folder)
    assert code == 0, output
    return folder


@pytest.fixture
def evaluate(project):
    """Run the body of an async function, with `tf` and `args` in scope, and return its result through JSON."""

    def evaluate(body, *args):
        script = f"""const tf = require("@tensorflow/tfjs-node"), args = {json.dumps(args, default=str)};
                     (async () => {{ {body} }})().then((result) => console.log(JSON.stringify(result ?? null)));"""
        return json.loads(run("node", "-e", script, cwd=project))

    return evaluate


def test_tfc_serves_the_default_backend(project, evaluate):
    backend, maps = evaluate("return [tf.getBackend(), fs.readFileSync('/proc/self/maps', 'utf8')]")
    (library,) = set(re.findall(r"/.*/lib(?:tensorflow|tfc)\S*", maps))
    assert backend == "tensorflow"
    assert b"TFC_InstructionSet" in Path(library).read_bytes()
    assert Path(library).is_relative_to(project / PACKAGE / "deps")


def test_every_op_that_the_package_calls_has_a_kernel(project):
    sources = [path.read_text() for path in (project / PACKAGE / "dist").rglob("*.js") if "_test" not in path.name]
    calls = re.findall(r"\.execute(?:Single\w+|MultipleOutputs|\w*Op)\((?:'|tfjs_1\.)(\w+)", "".join(sources))
    listed = set(re.findall(r"\w+", (ROOT / "docs/ops.md").read_text()))
    assert len(set(calls)) > 150
    assert all(map(op_def_registry.get, calls))
    assert set(calls) - listed == set()


@pytest.mark.parametrize("script", ["ops.js", "training.js"])
def test_results_agree_with_the_javascript_backend(project, script):
    assert re.search(r"^# pass [1-9]", run("node", "--test-reporter=tap", script, cwd=project), re.MULTILINE)


def test_decoded_images_equal_tensorflows(evaluate, rng):
    image = rng.integers(0, 256, (9, 12, 3), np.uint8)
    bmp_header = struct.pack("<2sI4xIIiiHH24x", b"BM", 54 + image.size, 54, 40, 12, 9, 1, 24)
    files = [
        tf.io.encode_jpeg(image).numpy(),
        tf.io.encode_png(image).numpy(),
        bmp_header + image.tobytes(),
        gif(rng.bytes(768), frame(image[..., 0], 8), frame(image[:4, :5, 1], 8, left=2, top=3)),
    ]
    decoded = evaluate(
        "return args.map((file) => tf.node.decodeImage(Buffer.from(file)).arraySync())", *map(list, files)
    )
    assert decoded == [tf.io.decode_image(file).numpy().tolist() for file in files]


def test_encoded_images_equal_tensorflows(evaluate, rng):
    image = rng.integers(0, 256, (9, 12, 3), np.uint8)
    jpeg, png = evaluate(
        """const image = tf.tensor(args[0], undefined, "int32");
           return [[...await tf.node.encodeJpeg(image, "rgb", 80)], [...await tf.node.encodePng(image)]];""",
        image.tolist(),
    )
    assert bytes(jpeg) == tf.io.encode_jpeg(image, "rgb", 80).numpy()
    np.testing.assert_array_equal(tf.io.decode_png(bytes(png)), image)


def test_a_saved_model_gives_tensorflows_results(evaluate, rng):
    model, pixels = ROOT / "examples/digits/model", rng.random((3, 8, 8, 1), np.float32)
    probabilities, models_left = evaluate(
        """const model = await tf.node.loadSavedModel(args[0]);
           const result = model.predict({ pixels: tf.tensor(args[1]) }).probabilities;
           model.dispose();
           return [result.arraySync(), tf.node.getNumOfSavedModels()];""",
        model,
        pixels.tolist(),
    )
    original = tf.saved_model.load(model)
    assert_close(np.float32(probabilities), original.serve(pixels)["probabilities"].numpy())
    assert models_left == 0


def test_a_saved_model_takes_and_gives_strings(evaluate, tmp_path):
    module = tf.Module()
    module.shout = tf.function(lambda words: tf.strings.upper(words), [tf.TensorSpec([None], tf.string)], False)
    tf.saved_model.save(module, tmp_path, module.shout)
    words = ["", "short", "long " * 20]
    body = "return (await tf.node.loadSavedModel(args[0])).predict(tf.tensor(args[1])).arraySync()"
    assert evaluate(body, tmp_path, words) == [word.upper() for word in words]


def test_training_is_logged_for_tensorboard(evaluate, tmp_path):
    losses = evaluate(
        """const model = tf.sequential({ layers: [tf.layers.dense({ inputShape: [2], units: 1, useBias: false })] });
           model.compile({ optimizer: "sgd", loss: "meanSquaredError" });
           const callbacks = tf.node.tensorBoard(args[0], { histogramFreq: 1 });
           return (await model.fit(tf.ones([4, 2]), tf.ones([4, 1]), { epochs: 3, verbose: 0, callbacks })).history.loss
        """,
        tmp_path,
    )
    (log,) = (tmp_path / "train").iterdir()
    values = [value for event in read_events(log) for value in event.summary.value]
    assert [value.simple_value for value in values if value.tag == "epoch_loss"] == losses
    histograms = [value.tensor for value in values if value.metadata.plugin_data.plugin_name == "histograms"]
    assert [tf.make_ndarray(histogram)[:, 2].sum() for histogram in histograms] == [2] * 3

import shlex
import shutil
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

import tfc
from support.client import Session, StatusError
from support.command import DIGITS, output_of
from tfc._wire import bytes_field, integer_field

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"
PIXELS = np.ones((1, 8, 8, 1), np.float32)
v1 = tf.compat.v1


def refusal(path):
    with pytest.raises(ValueError, match=str(path.parent)) as caught:
        tfc.load(path)
    return str(caught.value)


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(DIGITS / "model", tmp_path / "models" / "1")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("suffix", "kind"), [(".keras", "is a Keras model"), (".h5", "is an HDF5 file")])
def test_keras_files_whatever_their_names(tmp_path, suffix, kind):
    file = tmp_path / f"model{suffix}"
    keras.Sequential([keras.Input([2]), keras.layers.Dense(1)]).save(file)
    assert f"load_model({str(file)!r}).export(" in refusal(file)
    assert kind in refusal(file.rename(tmp_path / "frozen.pb"))
    assert kind in refusal((tmp_path / "frozen.pb").rename(tmp_path / "saved_model.pb"))


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"\x1c\0\0\0TFL3\x14\0 \0", "is a TensorFlow Lite model"),
        (integer_field(1, 8) + bytes_field(2, b"tf2onnx") + bytes_field(7, bytes_field(2, b"g")), "is an ONNX model"),
        (POINTER.encode(), "git lfs pull"),
        ((DIGITS / "model/saved_model.pb").read_bytes(), "saved_model.pb under another name"),
    ],
    ids=["tflite", "onnx", "lfs", "renamed"],
)
def test_files_are_known_by_content(tmp_path, content, kind):
    (tmp_path / "model.pb").write_bytes(content)
    assert kind in refusal(tmp_path / "model.pb")


def test_a_graph_that_looks_like_another_format_loads(freeze, tmp_path):
    freeze(lambda: tf.negative(v1.placeholder(tf.float32, name="TFL3")))
    assert (tmp_path / "frozen.pb").read_bytes()[4:8] == b"TFL3"
    assert tfc.load(tmp_path / "frozen.pb")(2).numpy() == -2


@pytest.mark.parametrize("archive_format", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_archives(model, tmp_path, archive_format):
    archive = tmp_path / shutil.make_archive(tmp_path / "packed", archive_format, model)
    assert "unpack it" in refusal(archive.rename(tmp_path / "download"))


def test_every_way_to_name_a_checkpoint(tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        session.run(v1.Variable(1.0).initializer)
        v1.train.Saver().save(session, str(tmp_path / "model.ckpt"))
    files = list(tmp_path.iterdir())
    assert len(files) == 4
    for path in [tmp_path, tmp_path / "model.ckpt", *files]:
        assert "checkpoint, which has variables but no signatures" in refusal(path)


@pytest.mark.parametrize("part", ["variables", "variables/variables", "variables/variables.index"])
def test_part_of_a_saved_model(model, part):
    assert refusal(model / part).endswith(f"give its folder, {model}")


@pytest.mark.parametrize(
    "name", ["saved_model.pb", "variables/variables.index", "variables/variables.data-00000-of-00001"]
)
def test_lfs_pointer_inside_the_folder(lib, model, name):
    (model / name).write_text(POINTER)
    assert refusal(model).startswith(f"{model / name} is a Git LFS pointer")
    with pytest.raises(StatusError, match=f"{name} is a Git LFS pointer"):
        Session.load(lib, model)


def test_lfs_pointer_as_an_asset(model):
    (model / "assets").mkdir(exist_ok=True)
    (model / "assets/words.txt").write_text(POINTER)
    assert "words.txt is a Git LFS pointer" in refusal(model)


def test_folder_above_the_model(lib, model):
    for folder in model.parents[:2]:
        assert refusal(folder).endswith(f"give the one that holds saved_model.pb: {model}")
    with pytest.raises(StatusError, match=f"give one such as {model}"):
        Session.load(lib, model.parent)


@pytest.mark.usefixtures("frozen")
def test_folder_of_a_frozen_graph(tmp_path):
    assert refusal(tmp_path).endswith(f"give the file itself: {tmp_path / 'frozen.pb'}")


def test_only_the_c_api_needs_the_folder(lib, model):
    assert tfc.load(model / "saved_model.pb")(PIXELS).shape == (1, 10)
    with pytest.raises(StatusError, match="is a file, not a SavedModel's folder"):
        Session.load(lib, model / "saved_model.pb")


@pytest.mark.parametrize("command", [["show"], ["check"], ["run", "-o", "out.npz"]])
@pytest.mark.usefixtures("model")
def test_every_command_explains(cli, tmp_path, command):
    (tmp_path / "model.pb").write_text(POINTER)
    assert cli.error(*command, "model.pb").startswith("model.pb is a Git LFS pointer")
    assert cli.error(*command, "models").endswith("models/1")


def follow_advice(path):
    message = refusal(path)
    assert "in text form" in message
    output_of(sys.executable, *shlex.split(message.partition(": python ")[2]))


def test_the_advice_converts_a_text_saved_model(model):
    expected, file = tfc.load(model)(PIXELS).numpy(), model / "saved_model.pb"
    file.write_text(text_format.MessageToString(SavedModel.FromString(file.read_bytes())))
    assert "rename it to saved_model.pbtxt" in refusal(model)
    assert refusal(file.rename(model / "saved_model.pbtxt")) == refusal(model)
    follow_advice(model)
    np.testing.assert_array_equal(tfc.load(model)(PIXELS).numpy(), expected)


def test_the_advice_converts_a_text_graph(tmp_path):
    with tf.Graph().as_default() as graph:
        tf.negative(v1.placeholder(tf.float32))
    (tmp_path / "a graph.pbtxt").write_text(f"# A comment.\n{graph.as_graph_def()}")
    follow_advice(tmp_path / "a graph.pbtxt")
    assert tfc.load(tmp_path / "a graph.pb")(2).numpy() == -2

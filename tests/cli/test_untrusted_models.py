"""Confining a model's files, from the command line and from Python, and escaping its names."""

import json
import os
import pickle
import sys

import numpy as np
import pytest
import tensorflow as tf

import tfc
from support.command import ROOT, attempt

v1 = tf.compat.v1
COMMANDS = [("run", "-o", "out.npz"), ("bench", "--runs=1"), ("check",)]
ODD_NAME = "x\x1b[2J\x7f\x9b\u202e\r"


@pytest.fixture
def words(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/words").write_text("red")
    return tmp_path / "data/words"


@pytest.fixture
def reader(freeze, words, tmp_path):
    freeze(lambda: tf.io.read_file(str(words), "reader"))
    return tmp_path / "frozen.pb"


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_commands_confine_a_graph_def(cli, reader, words, tmp_path, command):
    (tmp_path / "empty").mkdir()
    for option in ("--confine-files", "--confine-files-to=empty"):
        message = cli.error(*command, option, reader)
        assert "'reader' (ReadFile)" in message and str(words) in message
    cli(*command, "--confine-files-to=data", reader)


def test_check_loads_a_confined_model_and_lists_computed_paths(cli, words, tmp_path):
    module = tf.Module()
    module.table = tf.lookup.StaticHashTable(tf.lookup.TextFileInitializer(str(words), tf.string, -2, tf.int64, -1), -1)
    serve = tf.function(lambda path: module.table.lookup(tf.io.read_file(path, "reader")), autograph=False)
    tf.saved_model.save(module, tmp_path / "model", serve.get_concrete_function(tf.TensorSpec([], tf.string)))
    assert "only a run can tell which files node 'reader'" in cli("check", "model", "--confine-files")

    (tmp_path / "model/assets/words").unlink()
    (tmp_path / "model/assets/words").symlink_to(words)
    assert "assets/words: not inside" in cli.error("check", "model", "--confine-files")


def test_confinement_survives_pickling_and_a_change_of_directory(reader, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    allowed, refused = (pickle.dumps(tfc.load(reader, confine_files=each)) for each in ("data", True))
    monkeypatch.chdir(words.parent)
    assert pickle.loads(allowed)().numpy() == b"red"
    with pytest.raises(tfc.errors.PermissionDeniedError, match="reader"):
        pickle.loads(refused)()


def test_tracing_does_not_free_a_confined_model(reader):
    free, confined = tfc.load(reader), tfc.load(reader, confine_files=True)
    assert tfc.function(lambda: free())().numpy() == b"red"
    with pytest.raises(tfc.errors.PermissionDeniedError, match="confine_files"):
        tfc.function(lambda: confined())()


def test_python_sessions(reader, words):
    graph = tfc.Graph.from_graph_def(reader.read_bytes())
    assert tfc.Session(graph, confine_files=words.parent).run("reader").numpy() == b"red"
    with pytest.raises(tfc.errors.PermissionDeniedError, match="reader"):
        tfc.Session(graph, confine_files=True).run("reader")


@pytest.mark.parametrize(
    ("folder", "error"), [("", tfc.errors.NotFoundError), ("/\0tmp", ValueError), (None, TypeError), (1, TypeError)]
)
def test_a_mistaken_folder_does_not_leave_the_model_free(reader, folder, error):
    with pytest.raises(error):
        tfc.load(reader, confine_files=folder)


def write_odd_model(folder, name, op="Neg"):
    """The name is that of a tag, a signature, an input, an output, a function and a node in it."""
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [2])
        y = tf.function(lambda x: tf.negative(x, "n" * len(name)), autograph=False)(x)
        signature = v1.saved_model.predict_signature_def({"n" * len(name): x}, {"n" * len(name): y})
        builder = v1.saved_model.Builder(str(folder))
        builder.add_meta_graph_and_variables(session, ["n" * len(name)], {"n" * len(name): signature})
    builder.save()
    file = folder / "saved_model.pb"
    file.write_bytes(file.read_bytes().replace(b"n" * len(name), name).replace(b"\x03Neg", b"\x03" + op.encode()))


def printed_by(folder, *arguments):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "TFC_LOG": "1"}
    done = attempt(sys.executable, "-m", "tfc", *arguments, cwd=folder, env=environment)
    assert "Traceback" not in done.stderr
    assert (done.stdout + done.stderr).replace("\n", "").isprintable()
    return done


def test_names_are_escaped_in_output_logs_and_files(tmp_path):
    write_odd_model(tmp_path / "model", ODD_NAME.encode())
    np.save(tmp_path / "x.npy", [1, 2])
    escaped = ascii(ODD_NAME)[1:-1]

    assert printed_by(tmp_path, "show", "model").stdout.count(escaped) == 4
    assert printed_by(tmp_path, "bench", "model", "--runs=1", "--trace=trace.json").stdout.count(escaped) == 2
    trace = (tmp_path / "trace.json").read_text()
    assert trace.isascii() and trace.isprintable()
    assert any(ODD_NAME in event["args"]["name"] for event in json.loads(trace)["traceEvents"])
    assert repr(ODD_NAME.encode())[2:-3] in printed_by(tmp_path, "run", "model", "-i", "x.npy", "-o", "out.npz").stderr
    assert list(np.load(tmp_path / "out.npz")) == [escaped]
    assert escaped in printed_by(tmp_path, "check", "model", "--tags=other").stderr
    assert repr(tfc.load(tmp_path / "model")).count(escaped) == 3


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
@pytest.mark.parametrize("name", [ODD_NAME.encode(), b"x\x1b[2J\x9b\xff\xfe"], ids=["controls", "invalid UTF-8"])
def test_names_are_escaped_in_errors(tmp_path, command, name):
    write_odd_model(tmp_path / "model", name, op="\x1b[m")
    np.save(tmp_path / "x.npy", [1, 2])
    inputs = ["-i", "x.npy"] if command[0] == "run" else []
    assert printed_by(tmp_path, *command, "model", *inputs).returncode == 1


def test_an_outputs_name_cannot_lead_out_of_the_archive(cli, tmp_path):
    write_odd_model(tmp_path / "model", b"../../escape")
    np.save(tmp_path / "x.npy", [1, 2])
    assert "cannot safely hold" in cli.error("run", "model", "-i", "x.npy", "-o", "out.npz")

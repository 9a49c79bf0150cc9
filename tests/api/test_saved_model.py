import ctypes
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from support.client import Code, Graph, Session, StatusError, array_of, session_options
from support.compare import assert_close, fails_with
from support.damage import flipped, truncated

v1 = tf.compat.v1
X, EXPECTED = np.float32([10, 20]), np.float32([11, 22])
INDEX, DATA = "variables/variables.index", "variables/variables.data-00000-of-00001"


class Shift(tf.Module):
    def __init__(self, asset):
        self.offset, self.asset = tf.Variable([1.0, 2.0]), tf.saved_model.Asset(asset)

    @tf.function(input_signature=[tf.TensorSpec([2], name="x")])
    def shift(self, x):
        return {"y": x + self.offset, "asset": tf.identity(self.asset.asset_path)}


@pytest.fixture(scope="module")
def asset(tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "words.txt"
    path.write_text("hello")
    return str(path)


@pytest.fixture(scope="module")
def original(tmp_path_factory, asset):
    path, module = tmp_path_factory.mktemp("original"), Shift(asset)
    tf.saved_model.save(module, str(path), module.shift)
    return path


@pytest.fixture
def model(original, tmp_path):
    return shutil.copytree(original, tmp_path / "model")


def edit(model, change):
    file = model / "saved_model.pb"
    proto = SavedModel.FromString(file.read_bytes())
    change(proto.meta_graphs[0])
    file.write_bytes(proto.SerializeToString())


def load_into(graph, path, tags=(b"serve",), run_options=None, meta_graph=None):
    with session_options(graph.lib) as options:
        arguments = options, run_options, os.fsencode(path), array_of(ctypes.c_char_p, tags), len(tags)
        return Session(graph, graph.lib.TF_LoadSessionFromSavedModel(*arguments, graph.pointer, meta_graph))


def test_variables_are_restored_and_asset_paths_fed(either_lib, model):
    results = Session.load(either_lib, model).call(x=X)
    assert_close(results["y"], EXPECTED)
    assert results["asset"] == os.fsencode(model / "assets/words.txt")


def test_meta_graph_is_that_of_the_file(either_lib, model):
    stored = SavedModel.FromString((model / "saved_model.pb").read_bytes()).meta_graphs[0]
    loaded = Session.load(either_lib, model).meta_graph
    assert (loaded.signature_def, loaded.saver_def) == (stored.signature_def, stored.saver_def)
    assert [node.name for node in loaded.graph_def.node] == [node.name for node in stored.graph_def.node]


def test_stripped_default_attributes_are_filled_in(either_lib, model):
    session = Session.load(either_lib, model)
    stored = SavedModel.FromString((model / "saved_model.pb").read_bytes()).meta_graphs[0].graph_def.node
    name = next(node.name for node in stored if node.op == "VarHandleOp" and "container" not in node.attr)
    assert either_lib.TF_OperationGetAttrMetadata(session.graph.operation(name), b"container").total_size == 0


@pytest.mark.parametrize("collection", ["saved_model_main_op", "legacy_init_op"])
def test_version_1_init_op_runs_after_restoring_and_sees_the_assets(either_lib, tmp_path, asset, collection):
    with tf.Graph().as_default(), v1.Session() as source:
        path = tf.constant(asset, name="path")
        saved = v1.Variable(3.0, use_resource=True)
        copies = [v1.Variable(value, use_resource=True, collections=[]) for value in (0.0, "")]
        v1.add_to_collection(collection, tf.group(copies[0].assign(saved), copies[1].assign(path)))
        names = [copy.read_value().name for copy in copies]
        source.run(saved.initializer)
        builder = v1.saved_model.Builder(str(tmp_path / "old"))
        builder.add_meta_graph_and_variables(source, ["serve"], assets_collection=[path])
        builder.save()
    assert Session.load(either_lib, tmp_path / "old").run(names) == [3, os.fsencode(tmp_path / "old/assets/words.txt")]


def test_tags_are_compared_as_a_set(either_lib, model):
    file = model / "saved_model.pb"
    proto = SavedModel.FromString(file.read_bytes())
    proto.meta_graphs.append(proto.meta_graphs[0])
    proto.meta_graphs[1].meta_info_def.tags.append("gpu")
    file.write_bytes(proto.SerializeToString())

    assert Session.load(either_lib, model, ["gpu", "serve", "gpu"]).meta_graph.meta_info_def.tags == ["serve", "gpu"]
    assert Session.load(either_lib, model).meta_graph.meta_info_def.tags == ["serve"]
    for tags in [], ["gpu"], ["serve", "gpu", "train"]:
        with fails_with(Code.NOT_FOUND):
            Session.load(either_lib, model, tags)


def test_wrong_tags_are_told_the_right_ones(lib, model):
    with fails_with(Code.NOT_FOUND, r"saved_model\.pb.*\{ train \}.*\{ serve \}"):
        Session.load(lib, model, ["train"])


def test_graph_must_be_empty(either_lib, model):
    graph = Graph(either_lib)
    graph.constant(X, "mine")
    with fails_with(Code.INVALID_ARGUMENT):
        load_into(graph, model)
    assert graph.operation("mine")


def test_bad_buffers_are_rejected(either_lib, model):
    for argument in "run_options", "meta_graph":
        with either_lib.buffer(b"\xff") as buffer, fails_with(Code.INVALID_ARGUMENT):
            load_into(Graph(either_lib), model, **{argument: buffer})


@pytest.mark.parametrize("missing", ["", "saved_model.pb", DATA])
def test_missing_file_is_not_found(either_lib, model, missing):
    (model / missing).rename(model.parent / "elsewhere")
    with fails_with(Code.NOT_FOUND, str(model)):
        Session.load(either_lib, model)


def test_without_a_checkpoint_variables_stay_uninitialised(either_lib, model):
    shutil.rmtree(model / "variables")
    session = Session.load(either_lib, model)
    with fails_with(Code.FAILED_PRECONDITION):
        session.call(x=X)


def test_text_form_is_named_as_unsupported(lib, model):
    (model / "saved_model.pb").rename(model / "saved_model.pbtxt")
    with fails_with(Code.UNIMPLEMENTED, "pbtxt"):
        Session.load(lib, model)


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_only_regular_files_are_read(lib, tmp_path, make):
    make(tmp_path / "saved_model.pb")
    with fails_with(Code.FAILED_PRECONDITION, "not a regular file"):
        Session.load(lib, tmp_path)


def test_path_may_hold_any_characters(lib, model):
    assert_close(Session.load(lib, f"{model.rename(model.with_name('é [1] %s*'))}/").call(x=X)["y"], EXPECTED)


def test_files_may_be_overwritten_after_loading(lib, model):
    session = Session.load(lib, model)
    for file in filter(Path.is_file, model.rglob("*")):
        file.write_bytes(b"")
    assert_close(session.call(x=X)["y"], EXPECTED)


def test_failure_leaves_the_graph_ready_for_another_load(lib, model, original):
    (model / DATA).write_bytes(b"")
    graph = Graph(lib)
    with fails_with(Code.OUT_OF_RANGE, DATA):
        load_into(graph, model)
    assert graph.graph_def() == Graph(lib).graph_def()
    load_into(graph, original)
    assert graph.operation("serving_default_x")


def test_function_node_without_a_name_gives_a_status(lib, model):
    def drop_names(meta_graph):
        for function in meta_graph.graph_def.library.function:
            function.node_def[0].name = ""

    edit(model, drop_names)
    with fails_with(Code.INVALID_ARGUMENT, "no name"):
        Session.load(lib, model)


def test_absent_restore_op_is_named(lib, model):
    edit(model, lambda meta_graph: setattr(meta_graph.saver_def, "restore_op_name", "nowhere"))
    with fails_with(Code.NOT_FOUND, "nowhere"):
        Session.load(lib, model)


@pytest.mark.parametrize("name", ["saved_model.pb", INDEX, DATA])
def test_file_cut_short_is_named(lib, model, name):
    for damaged in truncated((model / name).read_bytes(), 97):
        (model / name).write_bytes(damaged)
        with pytest.raises(StatusError, match=name) as caught:
            Session.load(lib, model)
        assert caught.value.code in (Code.OUT_OF_RANGE, Code.DATA_LOSS)


@pytest.mark.parametrize(("name", "stride"), [("saved_model.pb", 3), (INDEX, 1), (DATA, 1)])
def test_flipped_bits_give_a_status_or_a_session(lib, model, capfd, name, stride):
    signature = Session.load(lib, model).meta_graph.signature_def["serving_default"]
    failures = 0
    for damaged in flipped((model / name).read_bytes(), stride):
        (model / name).write_bytes(damaged)
        try:
            y = load_into(Graph(lib), model).run(signature.outputs["y"].name, {signature.inputs["x"].name: X})
            assert name == "saved_model.pb" or y.tolist() == EXPECTED.tolist()
        except StatusError as error:
            assert error.message
            failures += 1
    assert failures > 0
    assert capfd.readouterr() == ("", "")

import contextlib
import ctypes
import os
import shutil

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from support.client import Code, Graph, Session, array_of, session_options
from support.eager import Context, fails
from support.fed import FedGraph
from support.saving import save, tree

v1 = tf.compat.v1


def text(*paths):
    return np.array([os.fsencode(path) for path in paths], object)


def scalar(path):
    return text(path).reshape(())


@contextlib.contextmanager
def confining(lib, folder):
    """With a ConfigProto set afterwards, which must not lift the confinement."""
    with session_options(lib) as options:
        lib.TFC_SessionOptionsConfineFiles(options, folder and os.fsencode(folder))
        config = v1.ConfigProto(intra_op_parallelism_threads=1).SerializeToString()
        lib.TF_SetConfig(options, config, len(config))
        yield options


def confined_graph(lib, folder):
    g = FedGraph(lib)
    with confining(lib, folder) as options:
        g.session = Session(g.graph, lib.TF_NewSession(g.graph.pointer, options))
    return g


def load(lib, model, folder=None):
    graph, tags = Graph(lib), array_of(ctypes.c_char_p, [b"serve"])
    with confining(lib, folder) as options, lib.buffer() as meta_graph:
        pointer = lib.TF_LoadSessionFromSavedModel(options, None, bytes(model), tags, 1, graph.pointer, meta_graph)
        session = Session(graph, pointer)
        session.meta_graph = v1.MetaGraphDef.FromString(lib.read_buffer(meta_graph))
    return session


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    (folder / "words").write_text("red\n")
    tf.raw_ops.SaveV2(prefix=str(folder / "ckpt"), tensor_names=["v"], shape_and_slices=[""], tensors=[1])
    with tf.io.TFRecordWriter(str(folder / "records")) as writer:
        writer.write(b"red")
    return folder


@pytest.fixture
def inside(sample, tmp_path):
    return shutil.copytree(sample, tmp_path / "model")


@pytest.fixture
def outside(sample, tmp_path):
    """Its name starts with that of the allowed folder."""
    return shutil.copytree(sample, tmp_path / "model2")


def save_to(g, prefix):
    g.last = [g.graph.add("SaveV2", *map(g.feed, [scalar(prefix), text("v"), text("")]), [g.feed(2)])]


def read_vocabulary(g, folder, _):
    table = g.HashTableV2(key_dtype=tf.string, value_dtype=tf.int64)
    g.InitializeTableFromTextFileV2(table, scalar(folder / "words"), key_index=-2, value_index=-1)


def fold_at_planning(g, folder, _):
    g.Identity(g.ReadFile(g.graph.constant(bytes(folder / "words"))))
    g.PrintV2(g.last[0])


def read_record(g, folder, _):
    dataset = g.TFRecordDataset(scalar(folder / "records"), scalar(""), np.int64(0))
    g.DatasetToSingleElement(dataset, output_types=[tf.string], output_shapes=[[]])


USES = {
    "DatasetToSingleElement of records": read_record,
    "ReadFile": lambda g, folder, _: g.ReadFile(scalar(folder / "words")),
    "ReadFile of a constant": fold_at_planning,
    "WriteFile": lambda g, folder, _: g.WriteFile(scalar(folder / "words"), scalar("new")),
    "WriteFile in new folders": lambda g, folder, _: g.WriteFile(scalar(folder / "a/b/c"), scalar("new")),
    "PrintV2": lambda g, folder, _: g.PrintV2(scalar("new"), output_stream=f"file://{folder}/log"),
    "SaveV2": lambda g, folder, _: save_to(g, folder / "new/ckpt"),
    "RestoreV2": lambda g, folder, _: g.RestoreV2(scalar(folder / "ckpt"), text("v"), text(""), dtypes=[tf.int32]),
    "MergeV2Checkpoints from": lambda g, folder, own: g.MergeV2Checkpoints(text(folder / "ckpt"), scalar(own / "all")),
    "MergeV2Checkpoints to": lambda g, folder, own: g.MergeV2Checkpoints(text(own / "ckpt"), scalar(folder / "all")),
    "InitializeTableFromTextFileV2": read_vocabulary,
    "CreateSummaryFileWriter": lambda g, folder, _: g.CreateSummaryFileWriter(
        g.SummaryWriter(), scalar(folder / "logs"), 1, 1, scalar("")
    ),
}


def link(path, target):
    path.symlink_to(target)
    return path


@pytest.mark.parametrize("use", USES)
def test_ops_work_inside_the_folder(lib, inside, use):
    g = confined_graph(lib, link(inside.with_name("alias"), inside))
    USES[use](g, link(inside / "itself", "../model"), inside)
    assert g.run() == []


@pytest.mark.parametrize("route", ["absolute", "relative", "dots", "link", "dots after a link", "dots after nothing"])
@pytest.mark.parametrize("use", USES)
def test_ops_are_refused_outside_it(lib, inside, outside, monkeypatch, use, route):
    monkeypatch.chdir(inside)
    way_out = link(inside / "way_out", outside)
    folder = {
        "absolute": outside,
        "relative": type(inside)("../model2"),
        "dots": inside / "../model2",
        "link": way_out,
        "dots after a link": way_out / "../model2",
        "dots after nothing": inside / "absent/../../model2",
    }[route]
    g, before = confined_graph(lib, inside), tree(inside.parent)
    USES[use](g, folder, inside)

    with fails(Code.PERMISSION_DENIED, rf"node '{use.split()[0]}_\d+'.*{folder}/"):
        g.run()
    assert tree(inside.parent) == before


@pytest.mark.parametrize("use", USES)
def test_without_a_folder_no_file_is_allowed(lib, inside, use):
    g = confined_graph(lib, None)
    USES[use](g, inside, inside)
    with fails(Code.PERMISSION_DENIED, "no folder is allowed"):
        g.run()


@pytest.mark.parametrize(
    ("use", "name", "target"),
    [
        ("ReadFile", "words", "words"),
        ("WriteFile", "words", "words"),
        ("WriteFile", "words", "absent"),
        ("PrintV2", "log", "absent"),
        ("RestoreV2", "ckpt.data-00000-of-00001", "ckpt.data-00000-of-00001"),
        ("MergeV2Checkpoints from", "ckpt.data-00000-of-00001", "ckpt.data-00000-of-00001"),
        ("MergeV2Checkpoints to", "all.tfc-lock", "words"),
    ],
)
def test_a_file_that_is_a_link_counts_as_its_target(lib, inside, outside, use, name, target):
    (inside / name).unlink(missing_ok=True)
    link(inside / name, outside / target)
    g, before = confined_graph(lib, inside), tree(outside)
    USES[use](g, inside, inside)
    with fails(Code.PERMISSION_DENIED, name):
        g.run()
    assert tree(outside) == before


@pytest.mark.parametrize(
    ("mistake", "code"),
    [
        (lambda g, inside: save_to(g, inside), Code.PERMISSION_DENIED),  # Its files would be the folder's siblings.
        (lambda g, inside: save_to(g, inside.with_name("lure")), Code.PERMISSION_DENIED),
        (lambda g, inside: g.ReadFile(scalar(inside.with_name("absent"))), Code.PERMISSION_DENIED),
        (lambda g, inside: g.ReadFile(scalar(inside / "absent")), Code.NOT_FOUND),
        (lambda g, inside: g.ReadFile(scalar(inside / ("x/" * 3000))), Code.PERMISSION_DENIED),
        (lambda g, inside: g.WriteFile(scalar(f"{inside}2/words\0/../../model/x"), scalar("")), Code.INVALID_ARGUMENT),
        (
            lambda g, inside: g.CreateSummaryFileWriter(g.SummaryWriter(), scalar(inside), 1, 1, scalar("/../../x")),
            Code.PERMISSION_DENIED,
        ),
    ],
)
@pytest.mark.usefixtures("outside")
def test_odd_paths_change_nothing(lib, inside, mistake, code):
    link(inside.with_name("lure.index"), inside / "ckpt.index")
    g, before = confined_graph(lib, inside), tree(inside.parent)
    mistake(g, inside)
    with fails(code):
        g.run()
    assert tree(inside.parent) == before


def test_other_sessions_on_the_thread_stay_free(lib, inside, outside):
    confined, free = confined_graph(lib, inside), FedGraph(lib)
    with fails(Code.PERMISSION_DENIED):
        confined.run(confined.ReadFile(scalar(outside / "words")))
    assert free.run(free.ReadFile(scalar(outside / "words"))) == [b"red\n"]


def test_evaluating_a_constant_reads_no_file(lib, outside):
    graph, result = Graph(lib), ctypes.c_void_p()
    contents = graph.add("ReadFile", graph.constant(bytes(outside / "words")))
    assert not lib.TF_TryEvaluateConstant(graph.pointer, graph.output(contents), ctypes.byref(result))


@pytest.mark.parametrize(("name", "code"), [("absent", Code.NOT_FOUND), ("words", Code.FAILED_PRECONDITION)])
def test_the_folder_must_be_one(lib, inside, name, code):
    with fails(code, name), confining(lib, inside / name):
        pass


@contextlib.contextmanager
def confined_context(lib, folder, is_async=False):
    options = lib.TFE_NewContextOptions()
    lib.TFC_ContextOptionsConfineFiles(options, bytes(folder))
    lib.TFE_ContextOptionsSetConfig(options, b"", 0)
    lib.TFE_ContextOptionsSetAsync(options, is_async)
    with Context(lib) as context:
        context.pointer = context.own(lib.TFE_NewContext(options), lib.TFE_DeleteContext)
        lib.TFE_DeleteContextOptions(options)
        yield context


@pytest.mark.parametrize("is_async", [False, True])
def test_eager_ops(lib, inside, outside, is_async):
    with confined_context(lib, inside, is_async) as context:
        assert context.run("ReadFile", scalar(inside / "words")) == b"red\n"
        with fails(Code.PERMISSION_DENIED, f"ReadFile.*{outside}/words"):
            context.run("ReadFile", scalar(outside / "words"))


@pytest.fixture(scope="module")
def exported(sample, tmp_path_factory):
    module, folder = tf.Module(), tmp_path_factory.mktemp("exported")
    words = tf.lookup.TextFileInitializer(str(sample / "words"), tf.string, -2, tf.int64, -1)
    module.table, module.offset = tf.lookup.StaticHashTable(words, -1), tf.Variable(np.int64(10))
    serve = tf.function(lambda words: {"ids": module.table.lookup(words) + module.offset}, autograph=False)
    tf.saved_model.save(module, folder, serve.get_concrete_function(tf.TensorSpec([None], tf.string)))
    return folder


@pytest.fixture
def model(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "exported")


def ids(session):
    return session.call(words=text("red", "blue"))["ids"].tolist()


@pytest.mark.parametrize("name", ["assets/words", "variables/variables.data-00000-of-00001", "variables"])
def test_loading_stays_in_the_models_folder_unless_another_is_named(lib, model, tmp_path, name):
    assert ids(load(lib, model)) == [10, 9]
    link(model / name, (model / name).rename(tmp_path / "moved"))
    with fails(Code.PERMISSION_DENIED, f"node '.*{name}"):
        load(lib, model)
    assert ids(load(lib, model, tmp_path)) == [10, 9]


def test_an_assets_name_cannot_lead_out(lib, model, tmp_path):
    (tmp_path / "w").write_text("blue\n")
    file = model / "saved_model.pb"
    proto = SavedModel.FromString(file.read_bytes())
    proto.meta_graphs[0].asset_file_def[0].filename = "../../w"
    file.write_bytes(proto.SerializeToString())
    assert ids(Session.load(lib, model)) == [9, 10]
    with fails(Code.PERMISSION_DENIED, r"init op.*assets/\.\./\.\./w"):
        load(lib, model)


def test_a_confined_model_can_be_saved_but_not_with_outside_files(lib, model, outside, tmp_path):
    save(load(lib, model), tmp_path / "copy")
    assert ids(load(lib, tmp_path / "copy")) == [10, 9]
    link(model / "assets/unused", outside / "words")
    with fails(Code.PERMISSION_DENIED, "assets/unused"):
        save(load(lib, model), tmp_path / "second")
    assert not (tmp_path / "second").exists()


@pytest.mark.parametrize(
    "spoil", [os.unlink, lambda file: os.truncate(file, 0), lambda file: file.write_bytes(b"x" * file.stat().st_size)]
)
def test_spoiling_a_loaded_models_files_and_assets_is_harmless(lib, model, spoil):
    called, uncalled = Session.load(lib, model), Session.load(lib, model)
    assert ids(called) == [10, 9]
    for file in list(filter(os.path.isfile, model.rglob("*"))):
        spoil(file)
    assert ids(called) == ids(uncalled) == [10, 9]

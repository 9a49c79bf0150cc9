"""What TFC_SaveSession and TFC_SaveModel write, tfc and TensorFlow load."""

import os
import shutil
import threading

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, Output, Session, StatusError, array_of
from support.compare import fails_with
from support.saving import Definition, assert_loaders_give, names_in, save, tree

v1 = tf.compat.v1
X = np.float32([10, 20])
WORDS = np.array([b"b", b"unknown"], object)
SHIFT = (None, {"x": "x"}, {"y": "y"})


@pytest.fixture
def check(lib, reference):
    return lambda path, expected, **inputs: assert_loaders_give(expected, (lib, reference), path, **inputs)


def add_variable(graph, name, op="VarHandleOp", **attrs):
    """Returns the names of its value and of a node that assigns "value" to it."""
    graph.add(op, name=name, dtype=tf.float32, shape=[2], **attrs)
    if op == "VarHandleOp":
        return graph.add("ReadVariableOp", name, dtype=tf.float32), graph.add("AssignVariableOp", name, "value")
    return graph.add("Identity", name), graph.add("Assign", name, "value")


def new_graph(lib):
    graph = Graph(lib)
    graph.placeholder(tf.float32, [2], "x")
    graph.placeholder(tf.float32, [2], "value")
    return graph


def shifter(lib, offset=(1, 2)):
    graph = new_graph(lib)
    read, assign = add_variable(graph, "offset", shared_name="offset")
    graph.add("AddV2", "x", read, name="y")
    session = Session(graph)
    session.assign = lambda value: session.run([], {"value": np.float32(value)}, [assign])
    if offset:
        session.assign(offset)
    return session


def session_of(lib, tf_graph):
    return Session(Graph(lib, tf_graph.as_graph_def()))


def test_variables_of_both_kinds_with_shared_names_and_containers(lib, check, tmp_path):
    graph = new_graph(lib)
    variables = {
        "plain": add_variable(graph, "plain", shared_name="w"),
        "contained": add_variable(graph, "contained", shared_name="w", container="other"),
        "reference": add_variable(graph, "reference", "VariableV2"),
        "named_reference": add_variable(graph, "named_reference", "VariableV2", shared_name="r"),
        "old": add_variable(graph, "save/old", "Variable", shared_name="r", container="other"),
    }
    session = Session(graph)
    for number, (_, assign) in enumerate(variables.values()):
        session.run([], {"value": X + number}, [assign])
    variables["alias"] = add_variable(graph, "alias", shared_name="w")
    variables["reference_alias"] = add_variable(graph, "reference_alias", "VariableV2", shared_name="r")
    outputs, before = {name: read for name, (read, _) in variables.items()}, graph.graph_def()

    save(session, tmp_path / "a/b", (None, {}, outputs))

    assert graph.graph_def() == before
    check(tmp_path / "a/b", dict(zip(outputs, [X + number for number in (0, 1, 2, 3, 4, 0, 3)], strict=True)))
    assert len(tf.train.list_variables(str(tmp_path / "a/b/variables/variables"))) == 5


def test_signatures_and_tags(lib, reference, tmp_path):
    save(shifter(lib), tmp_path, SHIFT, ("echo", {"given": "x"}, {"out": "x", "sum": "y"}), tags=["train", "gpu"])

    session = Session.load(reference, tmp_path, ["gpu", "train"])
    described = session.meta_graph.signature_def["echo"].inputs["given"]
    assert set(session.meta_graph.signature_def) == {"serving_default", "echo"}
    assert (described.name, described.dtype, tf.TensorShape(described.tensor_shape)) == ("x:0", tf.float32, [2])
    assert tf.saved_model.load(str(tmp_path)).signatures["echo"](tf.constant(X))["sum"].numpy().tolist() == [11, 22]


def test_graph_without_variables(lib, check, tmp_path):
    graph = new_graph(lib)
    graph.add("Neg", "x", name="y")
    save(Session(graph), tmp_path / "first", SHIFT)
    save(Session.load(lib, tmp_path / "first"), tmp_path / "second")
    check(tmp_path / "second", {"y": -X}, x=X)


def test_uninitialised_variable_stays_so_unless_a_signature_needs_it(lib, tmp_path):
    session = shifter(lib)
    read, _ = add_variable(session.graph, "idle", shared_name="idle")
    with pytest.raises(StatusError, match=r"variable 'idle'.* not been initialised") as failure:
        save(session, tmp_path / "model", (None, {}, {"y": read}))
    assert failure.value.code == Code.FAILED_PRECONDITION and tree(tmp_path) == {}

    save(session, tmp_path / "model", SHIFT)
    with fails_with(Code.FAILED_PRECONDITION):
        Session.load(lib, tmp_path / "model").run(read)


def test_gradients_through_functions_and_state_that_only_a_function_names(lib, check, tmp_path):
    def hidden():
        return tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[2], shared_name="hidden")

    @tf.function
    def start():
        tf.raw_ops.AssignVariableOp(resource=hidden(), value=[3.0, 4.0])

    @tf.function
    def scaled_square(x):
        return x * x * tf.raw_ops.ReadVariableOp(resource=hidden(), dtype=tf.float32)

    with tf.Graph().as_default() as source:
        tf.identity(scaled_square(v1.placeholder(tf.float32, [2], "x")), "y")
        start()
    session, gradient = session_of(lib, source), (Output * 1)()
    session.run(targets=[source.get_operations()[-1].name])
    y, x, status = session.graph.outputs(["y"]), session.graph.outputs(["x"]), lib.TF_NewStatus()
    lib.TF_AddGradients(session.graph.pointer, y, 1, x, 1, None, status, gradient)
    assert lib.TF_GetCode(status) == Code.OK, lib.TF_Message(status)
    lib.TF_DeleteStatus(status)
    slope = f"{lib.TF_OperationName(gradient[0].oper).decode()}:{gradient[0].index}"

    save(session, tmp_path, (None, {"x": "x"}, {"y": "y", "slope": slope}))

    check(tmp_path, {"y": X * X * [3, 4], "slope": 2 * X * [3, 4]}, x=X)


@pytest.mark.parametrize(
    ("op", "attrs"),
    [
        ("HashTableV2", {}),
        ("HashTableV2", {"shared_name": "words"}),
        ("MutableHashTableV2", {"use_node_name_sharing": True}),
        ("HashTable", {"shared_name": "words"}),
    ],
)
def test_tables_are_saved_with_their_contents(lib, check, tmp_path, op, attrs):
    graph, version = Graph(lib), "V2" * op.endswith("V2")
    graph.add(op, name="table", key_dtype=tf.string, value_dtype=tf.int64, **attrs)
    words = graph.placeholder(tf.string, [None])
    found = graph.add(f"LookupTableFind{version}", "table", words, graph.constant(np.int64(-1)))
    entries = graph.constant(np.array([b"a", b"b"], object)), graph.constant(np.int64([5, 6]))
    session, signature = Session(graph), (None, {"words": words}, {"ids": found})
    if op.startswith("Hash"):
        with pytest.raises(StatusError, match=r"table 'table'.* not been initialised"):
            save(session, tmp_path, signature)
    session.run(targets=[graph.add(f"LookupTableImport{version}", "table", *entries)])

    save(session, tmp_path, signature)
    check(tmp_path, {"ids": [6, -1]}, words=WORDS)
    save(Session.load(lib, tmp_path), tmp_path)
    check(tmp_path, {"ids": [6, -1]}, words=WORDS)


def test_saving_what_was_saved_in_both_ways(lib, check, tmp_path):
    save(shifter(lib), tmp_path, SHIFT)
    for value, signatures in [(3, []), (4, [SHIFT]), (5, [])]:
        session = Session.load(lib, tmp_path)
        session.run(
            [],
            {"value": np.float32([value] * 2)},
            [session.graph.add("AssignVariableOp", "offset", "value", name=f"set{value}")],
        )
        save(session, tmp_path, *signatures)
        check(tmp_path, {"y": X + value}, x=X)


def test_edits_of_a_loaded_graph_are_saved(lib, check, tmp_path):
    save(shifter(lib), tmp_path, SHIFT)
    session = Session.load(lib, tmp_path)
    lib.TF_UpdateEdge(session.graph.pointer, session.graph.output("x"), Output(session.graph.operation("y"), 1))
    save(session, tmp_path)
    check(tmp_path, {"y": X + X}, x=X)


class Scorer(tf.Module):
    def __init__(self, vocabulary):
        line, number = tf.lookup.TextFileIndex.WHOLE_LINE, tf.lookup.TextFileIndex.LINE_NUMBER
        source = tf.lookup.TextFileInitializer(str(vocabulary), tf.string, line, tf.int64, number)
        self.table, self.weight = tf.lookup.StaticHashTable(source, -1), tf.Variable(2.0, name="weight")

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "words")])
    def score(self, words):
        return {"scores": tf.cast(self.table.lookup(words), tf.float32) * self.weight}


@pytest.fixture(scope="module", params=[1, 2], ids=["tf1", "tf2"])
def exported(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    (folder / "words.txt").write_text("a\nb\n")
    if request.param == 2:
        scorer = Scorer(folder / "words.txt")
        tf.saved_model.save(scorer, str(folder / "model"), scorer.score)
    else:
        with tf.Graph().as_default(), v1.Session() as session:
            scorer, words = Scorer(folder / "words.txt"), v1.placeholder(tf.string, [None])
            session.run(scorer.weight.initializer)
            v1.saved_model.simple_save(
                session, str(folder / "model"), {"words": words}, scorer.score(words), v1.tables_initializer()
            )
    (folder / "model/assets.extra/deep").mkdir(parents=True)
    (folder / "model/assets.extra/deep/requests").write_text("warm")
    return folder / "model"


def set_weight(session, value):
    assign = session.graph.add("AssignVariableOp", "weight", session.graph.constant(np.float32(value), f"is_{value}"))
    session.run(targets=[assign])


def test_loaded_model_keeps_its_assets_tables_and_objects(lib, check, exported, tmp_path):
    source = shutil.copytree(exported, tmp_path / "source")
    session = Session.load(lib, source)
    for value, target in [(3, source), (4, source), (5, tmp_path / "copy")]:
        set_weight(session, value)
        save(session, target)
    shutil.rmtree(source)
    model = lib.TFC_LoadModel(os.fsencode(tmp_path / "copy"), None)
    lib.TFC_SaveModel(model, os.fsencode(tmp_path / "last"))
    lib.TFC_DeleteModel(model)
    shutil.rmtree(tmp_path / "copy")

    check(tmp_path / "last", {"scores": [5, -5]}, words=WORDS)
    assert names_in(tmp_path) == ["last"]
    assert tree(tmp_path / "last").keys() == tree(exported).keys() - {"fingerprint.pb"}
    assert Session.load(lib, tmp_path / "last").meta_graph == session.meta_graph
    loaded = tf.saved_model.load(str(tmp_path / "last"))
    assert (loaded.weight if session.meta_graph.HasField("object_graph_def") else loaded.variables[0]).numpy() == 5


def test_loaded_model_under_new_signatures_or_tags(lib, check, exported, tmp_path):
    session = Session.load(lib, exported)
    own = session.meta_graph.signature_def["serving_default"]
    save(session, tmp_path, (None, {"text": own.inputs["words"].name}, {"y": own.outputs["scores"].name}))
    check(tmp_path, {"y": [2, -2]}, text=WORDS)

    save(session, tmp_path, tags=["other"])
    assert Session.load(lib, tmp_path, ["other"]).meta_graph.signature_def == session.meta_graph.signature_def


def test_asset_that_changed_after_loading_is_refused(lib, exported, tmp_path):
    source = shutil.copytree(exported, tmp_path / "source")
    session = Session.load(lib, source)
    (source / "assets/words.txt").write_text("c\nd\n")
    with pytest.raises(StatusError, match=r"words\.txt has changed"):
        save(session, tmp_path / "copy")
    assert names_in(tmp_path) == ["source"]


def test_other_files_in_a_model_and_links_to_it_are_kept(lib, exported, tmp_path):
    model = shutil.copytree(exported, tmp_path / "model")
    (model / ".git").mkdir()
    others = dict.fromkeys(["README.md", ".git/HEAD", "variables/notes.txt"], b"mine")
    for name, data in others.items():
        (model / name).write_bytes(data)
    model.chmod(0o750)
    (tmp_path / "latest").symlink_to(model)

    save(shifter(lib), f"{tmp_path}/latest/", SHIFT)

    save(shifter(lib), tmp_path / "fresh", SHIFT)
    assert tree(model) == tree(tmp_path / "fresh") | others | {".git": False}
    assert (tmp_path / "latest").is_symlink() and model.stat().st_mode & 0o777 == 0o750
    assert names_in(tmp_path) == ["fresh", "latest", "model"]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("../work", "working directory"),
        ("../data", "neither empty nor a SavedModel: it holds 'assets'"),
        ("../data/assets/photo", "not a folder"),
        ("../data/assets/photo/model", "photo"),
        ("", "empty string"),
    ],
)
def test_places_that_are_refused(lib, tmp_path, monkeypatch, path, message):
    (tmp_path / "work").mkdir()
    (tmp_path / "data/assets").mkdir(parents=True)
    (tmp_path / "data/assets/photo").write_text("mine")
    monkeypatch.chdir(tmp_path / "work")
    before = tree(tmp_path)
    with pytest.raises(StatusError, match=message):
        save(shifter(lib), path, SHIFT)
    assert tree(tmp_path) == before


@pytest.mark.parametrize(
    ("signatures", "message"),
    [
        ([SHIFT, SHIFT], "'serving_default' is given twice"),
        ([("k", {}, {"y": "y"})], "signature 'k'.* placeholder 'x'"),
        ([("k", {"x": "x"}, {})], "no outputs"),
        ([("k", {"": "x"}, {"y": "y"})], "input 0: its name"),
        ([("k", {"a": "x", "b": "x"}, {"y": "y"})], "fed twice"),
        ([("k", {"x": "x"}, {"y": "y:1"})], "output 0"),
        ([("__saved_model_init_op", *SHIFT[1:])], "reserved"),
    ],
)
def test_bad_signatures(lib, tmp_path, signatures, message):
    with pytest.raises(StatusError, match=message):
        save(shifter(lib), tmp_path / "model", *signatures)
    assert tree(tmp_path) == {}


def test_bad_arguments(lib, tmp_path):
    session, path = shifter(lib), os.fsencode(tmp_path / "model")
    for arguments in [
        (None, path, None, 0, None, 0),
        (session.pointer, None, None, 0, None, 0),
        (session.pointer, path, None, 1, None, 0),
        (session.pointer, path, None, -1, None, 0),
        (session.pointer, path, None, 0, None, 1),
        (session.pointer, path, None, 0, bytes(8), 1),
        (session.pointer, path, array_of(Definition, [Definition(None, None, 0, None, 1)]), 1, None, 0),
    ]:
        with fails_with(Code.INVALID_ARGUMENT):
            lib.TFC_SaveSession(*arguments)
    with fails_with(Code.INVALID_ARGUMENT):
        lib.TFC_SaveModel(None, path)
    with lib.buffer(v1.MetaGraphDef(meta_info_def={"tags": ["serve"]}).SerializeToString()) as meta_graph:
        model = lib.TFC_ModelFromSession(session.pointer, meta_graph)
    with fails_with(Code.FAILED_PRECONDITION):
        lib.TFC_SaveModel(model, path)
    lib.TFC_DeleteModel(model)
    lib.TF_CloseSession(session.pointer)
    with fails_with(Code.CANCELLED):
        save(session, path, SHIFT)
    assert tree(tmp_path) == {}


def test_saves_beside_updates_in_place_are_whole(lib, tmp_path):
    graph, zeros = Graph(lib), np.zeros(200_000, np.int32)
    graph.add("VarHandleOp", name="counts", dtype=tf.int32, shape=zeros.shape, shared_name="counts")
    start = graph.add(
        "AssignVariableOp",
        "counts",
        graph.add("Fill", graph.constant(np.int32(zeros.shape)), graph.constant(np.int32(0))),
    )
    step = graph.add(
        "AssignAddVariableOp",
        "counts",
        graph.add("Fill", graph.constant(np.int32(zeros.shape)), graph.constant(np.int32(1))),
    )
    signature = (None, {}, {"y": graph.add("ReadVariableOp", "counts", dtype=tf.int32)})
    session, finished, seen = Session(graph), threading.Event(), set()
    session.run(targets=[start])

    def count():
        while not finished.is_set():
            session.run(targets=[step])

    counter = threading.Thread(target=count)
    counter.start()
    try:
        while len(seen) < 6:
            save(session, tmp_path, signature)
            [value] = np.unique(Session.load(lib, tmp_path).call()["y"])
            seen.add(value)
    finally:
        finished.set()
        counter.join()

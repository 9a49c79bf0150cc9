"""A loaded model's variables, its derivatives, and saving it again."""

import gc
import shutil

import numpy as np
import pytest
import tensorflow as tf

import tfc
from support.client import Output, Session
from support.command import DIGITS
from support.saving import assert_loaders_give

v1 = tf.compat.v1
X = np.float32([2, 3])


def assert_near(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=2e-4, atol=2e-5 * np.abs(expected).max())


def names(variables):
    return [variable.name for variable in variables]


@pytest.fixture(scope="module")
def digits():
    """Inputs and weights for the Keras export's outputs, and then what TensorFlow makes of them."""
    rng, model = np.random.default_rng(0), tf.saved_model.load(str(DIGITS / "model"))
    pixels, weights = rng.uniform(0, 16, (3, 8, 8, 1)).astype(np.float32), rng.normal(size=(3, 10)).astype(np.float32)
    with tf.GradientTape() as tape:
        tape.watch(watched := tf.constant(pixels))
        probabilities = model.serve(watched)["probabilities"]
    gradients = tape.gradient(probabilities, [watched, *model.trainable_variables], tf.constant(weights))
    return pixels, weights, [gradient.numpy() for gradient in gradients], model


def test_variables_of_a_keras_export(digits):
    *_, original = digits
    model = tfc.load(DIGITS / "model")
    assert [f"{name}:0" for name in names(model.variables)] == names(original.variables)
    assert [f"{name}:0" for name in names(model.trainable_variables)] == names(original.trainable_variables)
    for ours, theirs in zip(model.variables, original.variables, strict=True):
        np.testing.assert_array_equal(ours, theirs)
    assert model.variables[0] is model.trainable_variables[0]


def test_add_gradients_through_a_keras_export(lib, digits):
    pixels, weights, expected, original = digits
    session = Session.load(lib, DIGITS / "model")
    graph, signature = session.graph, session.meta_graph.signature_def["serving_default"]
    sources = [signature.inputs["pixels"].name, *names(original.trainable_variables)]
    y, seed = graph.outputs([signature.outputs["probabilities"].name]), graph.outputs([graph.constant(weights, "seed")])
    gradients, status = (Output * len(sources))(), lib.TF_NewStatus()
    lib.TF_AddGradients(graph.pointer, y, 1, graph.outputs(sources), len(sources), seed, status, gradients)
    assert lib.TF_Message(status) == b""
    lib.TF_DeleteStatus(status)

    fetches = [f"{lib.TF_OperationName(each.oper).decode()}:{each.index}" for each in gradients]
    for actual, wanted in zip(session.run(fetches, {sources[0]: pixels}), expected, strict=True):
        assert_near(actual, wanted)


@pytest.mark.parametrize("traced", ["nothing", "the call", "the tape too"])
def test_gradients_of_a_keras_export(digits, traced):
    pixels, weights, expected, _ = digits
    model = tfc.load(DIGITS / "model")
    call = tfc.function(model) if traced == "the call" else model

    def gradients(x):
        with tfc.GradientTape() as tape:
            tape.watch(x)
            y = call(x)
        assert len(tape.watched_variables()) == len(model.trainable_variables)
        return tape.gradient(y, [x, *model.trainable_variables], tfc.constant(weights))

    if traced == "the tape too":
        gradients = tfc.function(gradients, input_signature=[tfc.TensorSpec([None, 8, 8, 1])])
    for actual, wanted in zip(gradients(tfc.constant(pixels)), expected, strict=True):
        assert_near(actual, wanted)


def test_forward_mode_through_a_keras_export(digits, rng):
    pixels, weights, expected, _ = digits
    model = tfc.load(DIGITS / "model")
    primals = [tfc.constant(pixels), *model.trainable_variables]
    tangents = [rng.normal(size=each.shape).astype(np.float32) for each in primals]
    with tfc.ForwardAccumulator(primals, list(map(tfc.constant, tangents))) as accumulator:
        y = model(primals[0])
    assert_near(np.vdot(accumulator.jvp(y), weights), sum(map(np.vdot, expected, tangents)))


def test_assignments_reach_plain_calls_traces_and_saves(lib, reference, tmp_path, digits):
    pixels, *_ = digits
    model = tfc.load(shutil.copytree(DIGITS / "model", tmp_path / "model"))
    traced = tfc.function(model.signatures["serving_default"])
    *_, kernel, bias = model.variables
    for favourite in range(6):  # More often than plans are made anew for a variable.
        model(pixels)
        kernel.assign(kernel * 0.5)
        bias.assign(np.eye(10, dtype=np.float32)[favourite] * 100)
        assert model(pixels).numpy().argmax(1).tolist() == [favourite] * 3
        assert_near(traced(pixels=pixels)["probabilities"], model(pixels).numpy())
    bias.assign(np.zeros(10))

    model.save(tmp_path / "model")

    expected = {"probabilities": model(pixels).numpy()}
    assert_loaders_give(expected, [lib, reference], tmp_path / "model", rtol=1e-5, pixels=pixels)
    np.testing.assert_array_equal(tf.saved_model.load(str(tmp_path / "model")).trainable_variables[-2], kernel)


class Branching(tf.Module):
    """Its variables all have the same name."""

    def __init__(self):
        self.a, self.b, self.frozen = tf.Variable(5.0), tf.Variable(7.0), tf.Variable(11.0, trainable=False)
        self.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["twice"], [2]), 1)

    @tf.function(input_signature=[tf.TensorSpec([2], name="x"), tf.TensorSpec([], tf.string, "times")])
    def call(self, x, times):
        for _ in tf.range(self.table.lookup(times)):
            x = x * self.b
        return {"y": x * self.a if x[0] > 0 else x * self.frozen}


@pytest.fixture(scope="module")
def branching(tmp_path_factory):
    path, module = tmp_path_factory.mktemp("branching"), Branching()
    tf.saved_model.save(module, str(path), module.call)
    return path


@pytest.mark.parametrize("wrap", [lambda function: function, tfc.function], ids=["eager", "traced"])
def test_branches_loops_tables_and_variables_of_one_name(branching, wrap):
    model = tfc.load(branching)
    assert [(float(each), each.trainable) for each in model.variables] == [(5, True), (7, True), (11, False)]

    @wrap
    def gradients():
        with tfc.GradientTape() as tape:
            y = model(x=X, times="twice")
        return tape.gradient(y, model.variables)

    of_a, of_b, of_frozen = gradients()
    assert (of_a, of_b, of_frozen) == (49 * 5, 2 * 7 * 5 * 5, None)


def test_models_whose_functions_have_the_same_names(branching, tmp_path):
    other = shutil.copytree(branching, tmp_path / "other") / "saved_model.pb"
    other.write_bytes(other.read_bytes().replace(b"\x12\x03Mul", b"\x12\x03Sub"))
    first, second, x = tfc.load(branching), tfc.load(other), tfc.constant(X * 10)
    with tfc.GradientTape(persistent=True) as tape:
        tape.watch(x)
        product, difference = first(x=x, times=""), second(x=x, times="")
    first.close()
    del second
    gc.collect()
    assert (product.numpy().tolist(), difference.numpy().tolist()) == ([700, 1050], [8, 18])
    assert (tape.gradient(product, x)[0], tape.gradient(difference, x)[0]) == (35, 1)
    with tape, pytest.raises(tfc.errors.CancelledError):
        first(x=x, times="")


def test_inputs_are_converted_without_losing_the_connection(branching):
    model, wide, scalar, array = tfc.load(branching), tfc.Variable(X, dtype=tfc.float64), tfc.Variable(1.0), X.copy()
    with tfc.GradientTape(persistent=True) as tape:
        results = [model(x=x, times="") for x in (wide, [scalar, 2 * scalar], array)]
        with pytest.raises(ValueError, match="expected shape"):
            model(x=scalar, times="")
    array[:] = 0
    assert tape.gradient(results[0], wide).numpy().tolist() == [35, 35]
    assert tape.gradient(results[1], scalar) == 105
    assert tape.gradient(results[2], model.variables[1]) == 25


@pytest.mark.parametrize("use_resource", [False, True])
def test_version_1_model(lib, reference, tmp_path, use_resource):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [2])
        scale = v1.Variable([5.0, 7.0], name="scale", use_resource=use_resource)
        shift = v1.Variable(1.0, trainable=False, name="shift", use_resource=use_resource)
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(tmp_path), {"x": x}, {"y": x * scale + shift})
    model = tfc.load(tmp_path)
    assert (names(model.variables), names(model.trainable_variables)) == (["scale", "shift"], ["scale"])

    with tfc.GradientTape() as tape:
        y = model(X)
    model.variables[0].assign_sub(tape.gradient(y, model.variables[0]))
    model.save(tmp_path)

    assert model(X).numpy().tolist() == [7, 13]
    assert_loaders_give({"y": [7, 13]}, [lib, reference], tmp_path, x=X)


@pytest.fixture
def session():
    graph = tfc.Graph()
    x = graph.placeholder(tfc.float32, [2], name="x")
    starts = []
    for name, value in ("w", X), ("steps", np.int32(3)), ("idle", None):
        attrs = {"dtype": tfc.float32 if value is None else value.dtype, "shape": np.shape(value)}
        graph.add_operation("VariableV2", attrs=attrs, name=name)
        starts += [] if value is None else [graph.add_operation("Assign", [name, graph.constant(value)])]
    graph.add_operation("Mul", [x, "w"], name="y")
    session = tfc.Session(graph)
    session.run(targets=starts)
    return session


def test_saved_session_can_be_trained_further(lib, reference, session, tmp_path):
    session.save(tmp_path, ({"x": session.graph.output("x")}, {"y": "y"}))
    assert_loaders_give({"y": X * X}, [lib, reference], tmp_path, x=X)

    model = tfc.load(tmp_path)
    assert (names(model.variables), names(model.trainable_variables)) == (["w", "steps"], ["w"])
    with tfc.GradientTape() as tape:
        y = model([10, 20])
    assert tape.gradient(y, model.variables[0]).numpy().tolist() == [10, 20]


def test_session_with_several_signatures_and_tags(session, tmp_path):
    session.save(tmp_path, {"weights": ({}, {"w": "w"}), "product": ({"x": "x"}, {"y": "y"})}, tags=["a", "b"])
    assert tfc.load(tmp_path, ["b", "a"]).signatures["weights"]()["w"].numpy().tolist() == [2, 3]


@pytest.mark.parametrize(
    ("path", "signatures", "error", "message"),
    [
        ("model", {"x": "x", "y": "y"}, TypeError, "pair of dicts"),
        ("model", ({}, {"y": "absent"}), tfc.errors.NotFoundError, "absent"),
        ("model", ({}, {"y": "y"}), tfc.errors.InvalidArgumentError, "placeholder 'x'"),
        ("model", ({}, {"y": "idle"}), tfc.errors.FailedPreconditionError, "variable 'idle'"),
        ("model\0", {}, ValueError, "NUL"),
    ],
)
def test_bad_saves_write_nothing(session, tmp_path, path, signatures, error, message):
    with pytest.raises(error, match=message):
        session.save(tmp_path / path, signatures)
    assert not list(tmp_path.iterdir())


def test_frozen_graph_is_differentiated_and_saved(lib, reference, tmp_path):
    graph = tfc.Graph()
    square = graph.add_operation("Square", [graph.placeholder(tfc.float32, [2], name="x")], name="square")
    graph.add_operation("Mul", [square.outputs[0], graph.constant(X)], name="y")
    (tmp_path / "graph.pb").write_bytes(graph.to_graph_def())
    model, x = tfc.load(tmp_path / "graph.pb", inputs="square"), tfc.Variable(X)
    with tfc.GradientTape() as tape:
        y = model(x)
    assert model.variables == [] and tape.gradient(y, x).numpy().tolist() == [2, 3]

    model.save(tmp_path / "model")
    assert_loaders_give({"y": X * X}, [lib, reference], tmp_path / "model", square=X)

"""tfc.load, and calling what it returns."""

import multiprocessing
import operator
import pickle
import re
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

import tfc
from support.command import DIGITS, ROOT, output_of
from tfc._feeds import tensor_to_feed

PIXELS = np.loadtxt(DIGITS / "samples.txt", np.float32)[:, 1:].reshape(-1, 8, 8, 1).copy()


class OnlyDLPack:
    def __dlpack__(self, **options):
        return PIXELS.__dlpack__(**options)


@pytest.fixture(scope="module")
def model():
    return tfc.load(DIGITS / "model", tags="serve", threads=2)


@pytest.fixture(scope="module")
def expected():
    loaded = tf.saved_model.load(DIGITS / "model")
    return loaded.serve(PIXELS)["probabilities"].numpy()


@pytest.fixture
def frozen(tmp_path):
    v1 = tf.compat.v1
    with tf.Graph().as_default() as graph:
        scale = v1.placeholder_with_default(2, [], "scale")
        tf.negative(tf.multiply(v1.placeholder(tf.int32, None, "in/x"), scale, "scaled"), "negated")
        tf.identity(v1.placeholder(tf.string, None, "text"), "echo")
    (tmp_path / "frozen.pb").write_bytes(graph.as_graph_def().SerializeToString())
    return tmp_path / "frozen.pb"


@pytest.mark.parametrize(
    "form",
    [
        *(np.asarray, np.float64, np.asfortranarray, np.ndarray.tolist, tfc.constant, tf.constant),
        lambda pixels: np.broadcast_to(pixels, pixels.shape),
        lambda pixels: tfc.constant(pixels, tfc.float64),
        lambda _: OnlyDLPack(),
    ],
)
def test_every_form_of_input_matches_tensorflow(model, expected, form):
    outputs = model.signatures["serving_default"](pixels=form(PIXELS))
    assert list(outputs) == ["probabilities"]
    for result in (outputs["probabilities"], model(form(PIXELS))):
        assert isinstance(result, tfc.Tensor)
        np.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-7)


def test_suitable_array_is_not_copied(model):
    assert np.shares_memory(tensor_to_feed("x", model.signatures["serve"].inputs["pixels"], PIXELS).numpy(), PIXELS)


def test_signatures_describe_themselves(model):
    assert list(model.signatures) == ["serve", "serving_default"]
    assert model.signatures["serve"].inputs["pixels"].shape == (None, 8, 8, 1)
    assert "serve: <tfc.Signature (pixels: float32 [?, 8, 8, 1]) -> (probabilities: float32 [?, 10])>" in repr(model)
    with pytest.raises(KeyError, match="the model has: serve, serving_default"):
        model.signatures["absent"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model(x=PIXELS), "no input 'x'; the model has: pixels"),
        (lambda model: model(), "missing input: pixels"),
        (lambda model: model(PIXELS[0]), "input 'pixels': expected shape [?, 8, 8, 1], got [8, 8, 1]"),
        (lambda model: model(PIXELS * 1j), "input 'pixels': expected float32, got complex64"),
        (lambda model: model(PIXELS, pixels=PIXELS), "input 'pixels' is given twice"),
        (lambda model: model(PIXELS, PIXELS), "give the inputs by name; the model has: pixels: float32 [?, 8, 8, 1]"),
    ],
)
def test_wrong_calls_say_what_was_expected(model, call, message):
    with pytest.raises(TypeError, match=re.escape(message)):
        call(model)


def test_graph_def(frozen):
    outputs = tfc.load(frozen)({"in/x": 3}, text="é")
    assert {name: value.numpy().item() for name, value in outputs.items()} == {"negated": -6, "echo": "é".encode()}
    scaled = pickle.loads(pickle.dumps(tfc.load(frozen, outputs="scaled")))
    assert (int(scaled(3)), int(scaled(3, scale=5))) == (6, 15)
    assert int(tfc.load(frozen, inputs=["scaled"], outputs=["negated:0"])(4)) == -4
    with pytest.raises(TypeError, match="by name"):
        tfc.load(frozen)(3)
    with pytest.raises(ValueError, match="missing input: text"):
        tfc.load(frozen, inputs="scaled")


def test_threads_share_a_model_that_closes_under_them(expected):
    model = tfc.load(DIGITS / "model")

    def classify(index):
        if index == 150:
            model.close()
        try:
            return model(PIXELS[index % 10][None]).numpy().argmax() == expected[index % 10].argmax()
        except tfc.errors.CancelledError:
            return None

    with ThreadPoolExecutor(4) as pool:
        before, during = list(pool.map(classify, range(100))), list(pool.map(classify, range(100, 200)))
    assert set(before) == {True}
    assert False not in during
    assert during[50] is None


def test_closing_or_dropping_frees_a_model(frozen):
    closed, dropped = tfc.load(frozen, outputs="echo"), tfc.load(frozen, outputs="echo")
    graphs, signature = [weakref.ref(closed.graph), weakref.ref(dropped.graph)], dropped.signatures["serving_default"]
    with closed:
        closed("a")
    del dropped
    assert signature("a")["echo"].numpy().item() == b"a"
    del signature
    assert [graph() for graph in graphs] == [None, None]


@pytest.mark.parametrize("method", ["spawn", "fork"])
def test_workers_receive_a_model_by_reference(expected, method, monkeypatch):
    with monkeypatch.context() as patch:
        patch.chdir(DIGITS)
        model = tfc.load("model/saved_model.pb")
    model(PIXELS)
    assert b"tfc._" not in pickle.dumps([model, model.signatures["serve"]])
    with multiprocessing.get_context(method).Pool(1) as pool:
        calls = pool.starmap_async(operator.call, [(model, PIXELS), (model.signatures["serve"], PIXELS)])
        direct, named = calls.get(120)
    np.testing.assert_allclose([direct.numpy(), named["probabilities"].numpy()], [expected] * 2, rtol=1e-4, atol=1e-7)


def test_example():
    program = [sys.executable, "-m", "examples.digits.classify", DIGITS / "model", DIGITS / "samples.txt"]
    assert output_of(*program, cwd=ROOT).endswith("10 of 10 correct\n")

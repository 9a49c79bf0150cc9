"""The models and signatures of tfc.h, through tfc.capi."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

import tfc
from support.command import DIGITS
from support.damage import flipped, truncated
from tfc import capi

v1 = tf.compat.v1
A, B = np.float32([[1, 2], [3, 4]]), np.float32([10, 20])


class Failure(Exception):
    pass


def checked(function, *arguments):
    status = capi.TF_NewStatus()
    result = function(*arguments, status)
    code, message = capi.TF_GetCode(status), capi.TF_Message(status)
    capi.TF_DeleteStatus(status)
    if code != capi.TF_OK:
        raise Failure(f"{code.name.partition('_')[2]}: {message}")
    return result


def fails(message):
    return pytest.raises(Failure, match=re.escape(message))


def tensor_of(array):
    dtype = tf.as_dtype(array.dtype).as_datatype_enum
    return capi.TF_NewTensor(dtype, list(array.shape), array.ndim, array.copy(), array.nbytes, None, None)


def take_floats(tensor):
    shape = [capi.TF_Dim(tensor, axis) for axis in range(capi.TF_NumDims(tensor))]
    data = capi.read(capi.TF_TensorData(tensor), capi.TF_TensorByteSize(tensor))
    capi.TF_DeleteTensor(tensor)
    return np.frombuffer(data, np.float32).reshape(shape).tolist()


def run(model, key, input_names, arrays, outputs):
    """`outputs` is a list of names, or a count."""
    names, count = (None, outputs) if isinstance(outputs, int) else (outputs, len(outputs))
    values = [None if array is None else tensor_of(array) for array in arrays]
    stale = tensor_of(B)
    results = [stale] * count
    try:
        checked(capi.TFC_ModelRun, model, key, input_names, values, len(values), names, results, count)
    except Failure:
        assert results == [None] * count
        raise
    finally:
        for value in [*values, stale]:
            capi.TF_DeleteTensor(value)
    return list(map(take_floats, results))


def describe(spec):
    rank = capi.TFC_TensorSpecNumDims(spec)
    shape = None if rank < 0 else [capi.TFC_TensorSpecDim(spec, axis) for axis in range(rank)]
    marks = "=" * capi.TFC_TensorSpecHasDefault(spec) + "*" * capi.TFC_TensorSpecIsComposite(spec)
    return f"{capi.TFC_TensorSpecName(spec)}{marks} {capi.TFC_DataTypeName(capi.TFC_TensorSpecType(spec))} {shape}"


def listing(model):
    signatures = [checked(capi.TFC_ModelSignature, model, i) for i in range(capi.TFC_ModelNumSignatures(model))]
    sides = (
        (capi.TFC_SignatureInput, capi.TFC_SignatureNumInputs),
        (capi.TFC_SignatureOutput, capi.TFC_SignatureNumOutputs),
    )
    return {
        capi.TFC_SignatureKey(each): [[describe(checked(get, each, i)) for i in range(n(each))] for get, n in sides]
        for each in signatures
    }


@pytest.fixture(scope="module")
def proto():
    with tf.Graph().as_default():
        a, b = v1.placeholder(tf.float32, [None, 2], "a"), v1.placeholder(tf.float32, None, "b")
        scale, sparse = v1.placeholder_with_default(2.0, [], "scale"), v1.sparse_placeholder(tf.float32, name="sp")
        ragged = tf.RaggedTensor.from_row_splits(B, tf.constant([0, 2], tf.int64, name="splits"), validate=False)
        define = v1.saved_model.predict_signature_def
        signatures = {
            "pair": define({"b": b, "a": a}, {"sum": a + b, "echo": b, "difference": a - b}),
            "serving_default": define({"x": a, "scale": scale}, {"y": a * scale}),
            "sparse": define({"entries": sparse}, {"values": -sparse.values}),
            "ragged": define({"a": a}, {"rows": ragged, "negated": -a}),
            "stale": define({"a": a}, {"gone": a}),
            "__saved_model_train_op": define({"a": a}, {"a": a}),
        }
        signatures["stale"].outputs["gone"].name = "a:7"
        signatures["stale"].inputs["a"].ClearField("tensor_shape")
        meta_graph = v1.train.export_meta_graph()
    meta_graph.meta_info_def.tags.append("predict")
    for key, signature in signatures.items():
        meta_graph.signature_def[key].CopyFrom(signature)
    return SavedModel(meta_graphs=[meta_graph])


def load(folder, proto):
    (folder / "saved_model.pb").write_bytes(proto.SerializeToString())
    return checked(capi.TFC_LoadModel, str(folder), None)


@pytest.fixture
def model(proto, tmp_path):
    loaded = load(tmp_path, proto)
    yield loaded
    capi.TFC_DeleteModel(loaded)


def test_signatures_are_listed_in_order(model, tmp_path):
    assert list(listing(model).items()) == [
        (
            "pair",
            [
                ["a float32 [-1, 2]", "b float32 None"],
                ["difference float32 None", "echo float32 None", "sum float32 None"],
            ],
        ),
        ("ragged", [["a float32 [-1, 2]"], ["negated float32 [-1, 2]", "rows* invalid None"]]),
        ("serving_default", [["scale= float32 []", "x float32 [-1, 2]"], ["y float32 [-1, 2]"]]),
        ("sparse", [["entries* float32 None"], ["values float32 [-1]"]]),
        ("stale", [["a float32 None"], ["gone float32 [-1, 2]"]]),
    ]
    assert tfc.load(tmp_path).signatures["stale"].inputs["a"].shape is None


def test_inputs_and_outputs_go_by_name_or_in_order(model):
    difference, echo, total = (A - B).tolist(), B.tolist(), (A + B).tolist()
    assert run(model, "pair", ["b", "a"], [B, A], ["sum", "echo", "difference", "sum"]) == [
        total,
        echo,
        difference,
        total,
    ]
    assert run(model, "pair", None, [A, B], 3) == [difference, echo, total]
    assert run(model, "pair", None, [A, B], ["echo"]) == [echo]
    assert run(model, "ragged", None, [A], ["negated"]) == [(-A).tolist()]


def test_input_with_a_default_may_be_left_out(model):
    assert run(model, None, ["x"], [A], 1) == [(2 * A).tolist()]
    assert run(model, None, ["x", "scale"], [A, np.array(3, np.float32)], 1) == [(3 * A).tolist()]
    assert take_floats(checked(capi.TFC_ModelCall, model, tensor_of(A))) == (2 * A).tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ("x", None, [], 1),
            "NOT_FOUND: no signature 'x'; the model has: pair, ragged, serving_default, sparse, stale",
        ),
        (("pair", ["a"], [A], 3), "INVALID_ARGUMENT: signature 'pair': missing input 'b'"),
        (("pair", None, [], 3), "missing input 'a'"),
        (("pair", ["a", "c"], [A, B], 3), "no input 'c'; the signature has: a, b"),
        (("pair", ["a", "b", "a"], [A, B, A], 3), "input 'a' is given twice"),
        (("pair", ["a", None], [A, B], 3), "the name of input 1 is NULL"),
        (("pair", None, [A, None], 3), "the tensor for input 'b' is NULL"),
        (("pair", None, [A], 3), "without names, the number of inputs must be 2, not 1; the signature has: a, b"),
        (("pair", None, [A, B], 4), "without names, the number of outputs must be 3, not 4"),
        (("pair", None, [A, B], 0), "a run needs at least one output"),
        (("pair", None, [A, B], ["sum", "mean"]), "no output 'mean'; the signature has: difference, echo, sum"),
        (("pair", None, [A, B], [None]), "the name of output 0 is NULL"),
        (("pair", None, [A, np.int32([1])], 3), "input 'b': expected float32, got int32"),
        (("pair", None, [B, B], 3), "input 'a': expected shape [?,2], got [2]"),
        (("pair", None, [A, np.float32([1, 2, 3])], ["echo", "sum"]), "INVALID_ARGUMENT"),
        (("sparse", None, [B], 1), "UNIMPLEMENTED: signature 'sparse': 'entries' is a sparse or other composite value"),
        (("sparse", None, [], 1), "TF_SessionRun: sp/values:0, sp/indices:0, sp/shape:0"),
        (("ragged", None, [A], 2), "splits:0"),
        (("stale", None, [A], 1), "NOT_FOUND: signature 'stale': 'gone' stands for the tensor 'a:7', which the graph"),
    ],
)
def test_wrong_runs_name_the_cause(model, arguments, message):
    with fails(message):
        run(model, *arguments)


@pytest.mark.parametrize("index", [-1, 5])
def test_indices_out_of_range(model, index):
    signature = checked(capi.TFC_ModelSignatureByKey, model, "pair")
    with fails(f"OUT_OF_RANGE: no signature at index {index}; there are 5"):
        checked(capi.TFC_ModelSignature, model, index)
    with fails(f"no input at index {index}; there are 2"):
        checked(capi.TFC_SignatureInput, signature, index)
    with fails(f"no output at index {index}; there are 3"):
        checked(capi.TFC_SignatureOutput, signature, index)
    assert capi.TFC_TensorSpecDim(checked(capi.TFC_SignatureInput, signature, 0), index) == -1


def test_default_graph_and_signature(proto, tmp_path):
    several = SavedModel(meta_graphs=[proto.meta_graphs[0]] * 2)
    with fails("no graph has exactly the tags { serve }; one has { predict }"):
        load(tmp_path, several)

    served = several.meta_graphs[1]
    served.meta_info_def.tags[:] = ["serve"]
    del served.signature_def["serving_default"]
    with fails("no signature 'serving_default'; the model has: pair, ragged, sparse, stale"):
        run(load(tmp_path, several), None, None, [A], 1)

    for key in ("ragged", "sparse", "stale"):
        del served.signature_def[key]
    model = load(tmp_path, several)
    assert run(model, None, None, [A, B], ["sum"]) == [(A + B).tolist()]
    with fails("signature 'pair' has 2 and 3; use TFC_ModelRun"):
        checked(capi.TFC_ModelCall, model, tensor_of(A))


def test_damaged_signature_fails_the_load(proto, tmp_path):
    damaged = SavedModel(meta_graphs=proto.meta_graphs)
    damaged.meta_graphs[0].signature_def["pair"].inputs["a"].tensor_shape.dim[0].size = -2
    with fails(f"DATA_LOSS: {tmp_path}: reading the signatures: 'pair': 'a': shape [-2,2] has a negative size"):
        load(tmp_path, damaged)


def test_session_runs_what_a_signature_names(model):
    signature = checked(capi.TFC_ModelSignatureByKey, model, None)
    feed = checked(capi.TFC_TensorSpecGraphOutput, checked(capi.TFC_SignatureInput, signature, 1))
    fetch = checked(capi.TFC_TensorSpecGraphOutput, checked(capi.TFC_SignatureOutput, signature, 0))
    session, results = capi.TFC_ModelSession(model), [None]

    checked(capi.TF_SessionRun, session, None, [feed], [tensor_of(A)], 1, [fetch], results, 1, None, 0, None)

    assert take_floats(results[0]) == (2 * A).tolist()
    assert feed.oper == capi.TF_GraphOperationByName(capi.TFC_ModelGraph(model), "a")
    checked(capi.TF_CloseSession, session)
    with fails("CANCELLED"):
        run(model, "pair", None, [A, B], ["echo"])


def model_over(session, meta_graph):
    buffer = capi.TF_NewBufferFromString(meta_graph, len(meta_graph))
    try:
        return checked(capi.TFC_ModelFromSession, session, buffer)
    finally:
        capi.TF_DeleteBuffer(buffer)


def test_model_borrows_a_session_and_matches_tensorflow(rng):
    pixels = rng.uniform(0, 16, (3, 8, 8, 1)).astype(np.float32)
    reference = tf.saved_model.load(DIGITS / "model")
    meta_graph, options = capi.TF_NewBuffer(), capi.TF_NewSessionOptions()
    source = str(DIGITS / "model"), ["serve"], 1
    session = checked(capi.TF_LoadSessionFromSavedModel, options, None, *source, capi.TF_NewGraph(), meta_graph)
    for key in ("serve", "serving_default"):
        model = model_over(session, capi.read(meta_graph.data, meta_graph.length))
        (result,) = run(model, key, ["pixels"], [pixels], ["probabilities"])
        capi.TFC_DeleteModel(model)
        np.testing.assert_allclose(result, reference.serve(pixels)["probabilities"], rtol=1e-4, atol=1e-7)


def test_last_entry_with_a_key_counts(model, proto):
    later = type(proto.meta_graphs[0])(signature_def={"pair": proto.meta_graphs[0].signature_def["sparse"]})
    found = listing(
        model_over(capi.TFC_ModelSession(model), proto.meta_graphs[0].SerializeToString() + later.SerializeToString())
    )
    assert found == listing(model) | {"pair": found["sparse"]}


def test_damaged_meta_graphs_give_a_status(model, proto):
    intact = type(proto.meta_graphs[0])(signature_def=proto.meta_graphs[0].signature_def).SerializeToString()
    outcomes = set()
    for damaged in [*flipped(intact), *truncated(intact)]:
        try:
            capi.TFC_DeleteModel(model_over(capi.TFC_ModelSession(model), damaged))
            outcomes.add("another valid message")
        except Failure as failure:
            outcomes.add(str(failure).partition(":")[0] if damaged else "empty")
    assert outcomes == {"another valid message", "DATA_LOSS", "empty"}


def test_threads_share_a_model(model):
    def is_right(number):
        return run(model, "pair", ["b", "a"], [B * number, A], ["sum"]) == [(A + B * number).tolist()]

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(is_right, range(200)))

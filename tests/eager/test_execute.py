import numpy as np
import pytest
import tensorflow as tf

from support.client import Code
from support.eager import fails

X, Y = np.float32([1, 2]), np.float32([10, 20])
ZERO = np.int32(0)


def test_an_op_knows_its_name_context_and_inputs(ctx):
    lib, handles = ctx.lib, [ctx.handle(X), ctx.handle(Y), ctx.handle(ZERO)]
    op = ctx.op("ConcatV2", handles[:2], handles[2])
    assert (lib.TFE_OpGetName(op), lib.TFE_OpGetContext(op)) == (b"ConcatV2", ctx.pointer)
    assert [lib.TFE_OpGetFlatInput(op, i) for i in range(lib.TFE_OpGetFlatInputCount(op))] == handles
    assert [lib.TFE_OpGetInputLength(op, name) for name in (b"values", b"axis")] == [2, 1]
    assert ctx.results(op) == [[1, 2, 10, 20]]


def test_an_unknown_op_is_not_found(ctx):
    with fails(Code.NOT_FOUND, "Absent"):
        ctx.op("Absent")
    with fails(Code.NOT_FOUND, "Absent"):
        ctx.lib.TFE_OpReset(ctx.op("Neg"), b"Absent", None)


def test_a_list_gives_its_types(ctx):
    op = ctx.op("IdentityN", [X, ZERO, b"text"])
    assert ctx.attrs(op).attr["T"].list.type == [tf.float32, tf.int32, tf.string]
    assert ctx.lib.TFE_OpGetOutputLength(op, b"output") == 3
    assert ctx.results(op) == [[1, 2], 0, b"text"]


def test_a_flat_list_needs_its_attributes_set(ctx):
    assert ctx.run("ConcatV2", X, Y, ZERO, N=2, T=tf.float32, Tidx=tf.int32) == [1, 2, 10, 20]
    with fails(Code.INVALID_ARGUMENT):
        ctx.run("AddN", X, Y)


def test_inputs_before_a_flat_list_still_give_their_types(ctx):
    assert "Tin" not in ctx.attrs(ctx.op("If", ZERO, X)).attr
    assert ctx.attrs(ctx.op("If", ZERO, X)).attr["Tcond"].type == tf.int32


@pytest.mark.parametrize(
    ("name", "inputs", "attrs", "code"),
    [
        ("AddV2", [X], {}, Code.INVALID_ARGUMENT),
        ("AddV2", [X, ZERO], {}, Code.INVALID_ARGUMENT),
        ("AddV2", [X, np.float32([1, 2, 3])], {}, Code.INVALID_ARGUMENT),
        ("Neg", [X, X], {}, Code.INVALID_ARGUMENT),
        ("Neg", [X], {"T": tf.int32}, Code.INVALID_ARGUMENT),
        ("Neg", [], {}, Code.INVALID_ARGUMENT),
        ("Neg", [b"text"], {}, Code.INVALID_ARGUMENT),
        ("AddN", [[X, ZERO]], {}, Code.INVALID_ARGUMENT),
        ("AddN", [[X, Y]], {"N": 3}, Code.INVALID_ARGUMENT),
        ("Cast", [X], {}, Code.NOT_FOUND),
        ("FloorDiv", [ZERO, ZERO], {}, Code.INVALID_ARGUMENT),
        ("Rsqrt", [ZERO], {}, Code.INVALID_ARGUMENT),
        ("MatMul", [X[None], X[:, None]], {"transpose_a": tf.compat.v1.AttrValue(i=0)}, Code.INVALID_ARGUMENT),
        ("Cumsum", [np.zeros(1, tf.qint8.as_numpy_dtype), ZERO], {}, Code.NOT_FOUND),
    ],
)
def test_refusals(ctx, name, inputs, attrs, code):
    with fails(code):
        ctx.run(name, *inputs, **attrs)


def test_an_argument_takes_a_list_only_if_it_is_one(ctx):
    with fails(Code.INVALID_ARGUMENT):
        ctx.run("AddV2", [X, Y])


def test_results_need_room(ctx):
    assert len(ctx.execute(ctx.op("Unpack", X, num=2), room=2)) == 2
    with fails(Code.INVALID_ARGUMENT):
        ctx.execute(ctx.op("Unpack", X, num=2), room=1)


def test_running_drops_the_inputs_and_keeps_the_attributes(ctx):
    op = ctx.op("Sum", X, ZERO, keep_dims=True)
    assert ctx.results(op) == [[3]]
    assert ctx.lib.TFE_OpGetFlatInputCount(op) == 0
    with fails(Code.INVALID_ARGUMENT):
        ctx.execute(op)
    assert ctx.results(ctx.add_inputs(op, Y, ZERO)) == [[30]]
    with fails(Code.INVALID_ARGUMENT):
        ctx.execute(ctx.add_inputs(op, np.int32([1]), ZERO))


def test_reset_forgets_inputs_attributes_and_device(ctx):
    op = ctx.op("Sum", X, ZERO, keep_dims=True)
    ctx.lib.TFE_OpReset(op, b"Max", b"/GPU:0")
    assert ctx.lib.TFE_OpGetDevice(op) == b"/device:GPU:0"
    ctx.lib.TFE_OpReset(op, b"Sum", None)
    assert ctx.lib.TFE_OpGetDevice(op) == b""
    assert ctx.results(ctx.add_inputs(op, np.int32([1, 2]), ZERO)) == [3]


def test_lengths_of_arguments_need_a_name_and_attributes(ctx):
    with fails(Code.INVALID_ARGUMENT):
        ctx.lib.TFE_OpGetInputLength(ctx.op("Neg", X), b"absent")
    with fails(Code.NOT_FOUND):
        ctx.lib.TFE_OpGetOutputLength(ctx.op("Unpack", X), b"output")


def test_a_null_or_absent_input_is_refused(tfc_ctx):
    op = tfc_ctx.op("Neg")
    with fails(Code.INVALID_ARGUMENT, "NULL"):
        tfc_ctx.lib.TFE_OpAddInput(op, None)
    with fails(Code.INVALID_ARGUMENT, "none of index 0"):
        tfc_ctx.lib.TFE_OpGetFlatInput(op, 0)
    assert tfc_ctx.results(tfc_ctx.add_inputs(op, X)) == [[-1, -2]]


def test_an_input_that_the_caller_holds_is_not_overwritten(ctx):
    negated = ctx.start("Neg", X)
    assert ctx.run("Square", negated) == [1, 4]
    assert ctx.value(negated) == [-1, -2]

import ctypes

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format

from support.client import Code, array_of
from support.eager import fails, int64s, pointers

STRING, INT, FLOAT, BOOL, TYPE, SHAPE, TENSOR, _, FUNC = range(9)
DIMS = int64s(2, -1)


def parsed(text):
    return text_format.Parse(text, tf.compat.v1.AttrValue())


@pytest.mark.parametrize(
    ("kind", "arguments", "expected"),
    [
        ("String", (b"a\0bc", 3), r's: "a\000b"'),
        ("Int", (-(2**40),), f"i: {-(2**40)}"),
        ("Float", (1.5,), "f: 1.5"),
        ("Bool", (2,), "b: true"),
        ("Type", (9,), "type: DT_INT64"),
        ("Shape", (DIMS, 2), "shape { dim { size: 2 } dim { size: -1 } }"),
        ("Shape", (None, -1), "shape { unknown_rank: true }"),
        ("FunctionName", (b"fg", 1), 'func { name: "f" }'),
        (
            "StringList",
            (array_of(ctypes.c_char_p, [b"ab", b""]), array_of(ctypes.c_size_t, [2, 0]), 2),
            'list { s: ["ab", ""] }',
        ),
        ("IntList", (DIMS, 2), "list { i: [2, -1] }"),
        ("IntList", (None, 0), "list {}"),
        ("FloatList", (array_of(ctypes.c_float, [1, 0.5]), 2), "list { f: [1, 0.5] }"),
        ("BoolList", (b"\1\0", 2), "list { b: [true, false] }"),
        ("TypeList", (array_of(ctypes.c_int, [1, 7]), 2), "list { type: [DT_FLOAT, DT_STRING] }"),
        (
            "ShapeList",
            (pointers([ctypes.addressof(DIMS), None, None]), array_of(ctypes.c_int, [1, 0, -1]), 3),
            "list { shape { dim { size: 2 } } shape {} shape { unknown_rank: true } }",
        ),
    ],
)
def test_each_kind_is_kept(ctx, kind, arguments, expected):
    op = ctx.op("NoOp")
    getattr(ctx.lib, f"TFE_OpSetAttr{kind}")(op, b"_note", *arguments)
    assert ctx.attrs(op).attr["_note"] == parsed(expected)


@pytest.mark.parametrize("value", [np.float32([[1, 2]]), np.array([b"a", b"bc"], object)])
def test_a_tensor_is_copied(ctx, value):
    op, tensor = ctx.op("Const", dtype=tf.as_dtype(value.dtype)), ctx.lib.new_tensor(value)
    ctx.lib.TFE_OpSetAttrTensor(op, b"value", tensor)
    ctx.lib.TF_DeleteTensor(tensor)
    assert ctx.results(op) == [value.tolist()]


def test_another_op_stands_for_a_function(ctx):
    op, callee = ctx.op("NoOp"), ctx.op("Neg", T=tf.int32)
    ctx.lib.TFE_OpSetAttrFunction(op, b"one", callee)
    ctx.lib.TFE_OpSetAttrFunctionList(op, b"two", pointers([callee, callee]), 2)
    ctx.lib.TFE_OpReset(callee, b"Abs", None)
    function = 'func { name: "Neg" attr { key: "T" value { type: DT_INT32 } } }'
    assert dict(ctx.attrs(op).attr) == {"one": parsed(function), "two": parsed(f"list {{ {function} {function} }}")}


def test_the_first_value_wins(ctx):
    op = ctx.op("LeakyRelu", np.float32(-8))
    ctx.lib.TFE_OpSetAttrFloat(op, b"alpha", 0.5)
    ctx.lib.TFE_OpSetAttrFloat(op, b"alpha", 0.25)
    ctx.lib.TFE_OpSetAttrType(op, b"T", tf.float64.as_datatype_enum)
    assert ctx.results(op) == [-4]


def test_an_undeclared_attribute_is_accepted(ctx):
    assert ctx.run("Neg", np.float32(1), novel=parsed("i: 1")) == -1


def test_a_damaged_proto_is_refused(ctx):
    with fails(Code.INVALID_ARGUMENT):
        ctx.lib.TFE_OpSetAttrValueProto(ctx.op("Neg"), b"T", b"\xff\xff", 2)


def test_attributes_are_added_where_absent_and_serialized_with_defaults(ctx):
    op = ctx.op("Cumsum", T=tf.int32)
    ctx.lib.TFE_OpAddAttrs(op, ctx.lib.TFE_OpGetAttrs(ctx.op("Cumsum", T=tf.float32, reverse=True)))
    expected = {"T": "type: DT_INT32", "Tidx": "type: DT_INT32", "reverse": "b: true", "exclusive": "b: false"}
    assert ctx.attrs(op).name == "Cumsum"
    assert dict(ctx.attrs(op).attr) == {key: parsed(text) for key, text in expected.items()}


@pytest.mark.parametrize(
    ("op", "attr", "expected"),
    [
        ("Conv2D", b"padding", (STRING, 0)),
        ("Conv2D", b"strides", (INT, 1)),
        ("LeakyRelu", b"alpha", (FLOAT, 0)),
        ("MatMul", b"transpose_a", (BOOL, 0)),
        ("IdentityN", b"T", (TYPE, 1)),
        ("VarHandleOp", b"shape", (SHAPE, 0)),
        ("Const", b"value", (TENSOR, 0)),
        ("Case", b"branches", (FUNC, 1)),
    ],
)
def test_declared_types(ctx, op, attr, expected):
    is_list = ctypes.c_ubyte(9)
    assert (ctx.lib.TFE_OpGetAttrType(ctx.op(op), attr, ctypes.byref(is_list)), is_list.value) == expected
    assert ctx.lib.TFE_OpNameGetAttrType(ctx.pointer, op.encode(), attr, ctypes.byref(is_list)) == expected[0]


@pytest.mark.parametrize(("op", "code"), [(b"Neg", Code.INVALID_ARGUMENT), (b"Absent", Code.NOT_FOUND)])
def test_an_undeclared_attribute_has_no_type(ctx, op, code):
    with fails(code):
        ctx.lib.TFE_OpNameGetAttrType(ctx.pointer, op, b"absent", ctypes.byref(ctypes.c_ubyte()))

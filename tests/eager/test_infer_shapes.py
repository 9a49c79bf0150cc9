import ctypes

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code
from support.eager import fails, int64s, pointers


class Shape(ctypes.Structure):
    _fields_ = [("rank", ctypes.c_int), ("dims", ctypes.POINTER(ctypes.c_int64)), ("dtype", ctypes.c_int)]


class Shapes(ctypes.Structure):
    _fields_ = [("count", ctypes.c_int), ("items", ctypes.POINTER(Shape))]


def items(shapes):
    contents = Shapes.from_address(shapes)
    return contents.items[: contents.count]


def infer(ctx, op, inputs):
    """Each input is a list of dims, None for an unknown rank, or an array whose value is known too."""
    lib, outputs = ctx.lib, ctypes.c_void_p()
    shapes, values = ctx.own(lib.TF_NewShapeAndTypeList(len(inputs)), lib.TF_DeleteShapeAndTypeList), []
    for i, given in enumerate(inputs):
        is_known = isinstance(given, np.ndarray)
        values.append(ctx.own(lib.new_tensor(given), lib.TF_DeleteTensor) if is_known else None)
        if given is None:
            lib.TF_ShapeAndTypeListSetUnknownShape(shapes, i)
        else:
            dims = given.shape if is_known else given
            lib.TF_ShapeAndTypeListSetShape(shapes, i, int64s(*dims), len(dims))
    lib.TFE_InferShapes(op, shapes, pointers(values) if any(values) else None, None, None, ctypes.byref(outputs), None)
    ctx.own(outputs.value, lib.TF_DeleteShapeAndTypeList)
    return [None if shape.rank < 0 else shape.dims[: shape.rank] for shape in items(outputs.value)]


@pytest.mark.parametrize(
    ("op", "attrs", "inputs", "expected"),
    [
        ("MatMul", {}, [[3, 2], [2, 4]], [[3, 4]]),
        ("MatMul", {"transpose_a": True}, [[2, -1], None], [[-1, -1]]),
        ("AddV2", {}, [[3, 1], [4]], [[3, 4]]),
        ("Neg", {}, [None], [None]),
        ("Reshape", {}, [[2, 6], np.int32([3, -1])], [[3, 4]]),
        ("Fill", {}, [np.int32([2, 5]), []], [[2, 5]]),
        ("Fill", {}, [[2], []], [[-1, -1]]),
        ("Unpack", {"num": 2, "T": tf.float32}, [[2, 7]], [[7], [7]]),
        ("Pack", {"N": 2}, [[3], [-1]], [[2, 3]]),
    ],
)
def test_infers(ctx, op, attrs, inputs, expected):
    assert infer(ctx, ctx.op(op, **attrs), inputs) == expected


@pytest.mark.parametrize("inputs", [[[3, 2], [3, 4]], [[3, 2]]])
def test_refuses_inputs_that_do_not_fit(ctx, inputs):
    with fails(Code.INVALID_ARGUMENT):
        infer(ctx, ctx.op("MatMul"), inputs)


def test_a_list_keeps_dtypes(ctx):
    shapes = ctx.own(ctx.lib.TF_NewShapeAndTypeList(2), ctx.lib.TF_DeleteShapeAndTypeList)
    ctx.lib.TF_ShapeAndTypeListSetDtype(shapes, 1, 9)
    assert [(shape.rank, shape.dtype) for shape in items(shapes)] == [(0, 0), (0, 9)]

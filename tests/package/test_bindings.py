"""The private modules between Python and the C API."""

import re
import sys

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.framework import tensor_shape_pb2

import tfc
from support.command import ROOT, output_of
from tfc._bindings.graph import Graph
from tfc._dtypes import DType, numpy_dtype
from tfc._wire import Message

NUMERIC = [dtype for dtype in DType if not re.fullmatch("string|resource|variant|u?int[24]|float4.*", dtype.name)]


def test_enums_match_tensorflow():
    assert {dtype.name: dtype.value for dtype in DType} == {tf.as_dtype(n).name: n for n in range(1, len(DType) + 1)}


@pytest.mark.parametrize("dtype", NUMERIC, ids=lambda dtype: dtype.name)
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)])
def test_numbers_survive_and_outlive_their_tensor(rng, dtype, shape):
    array = np.asarray(rng.integers(0, 4, shape)).astype(numpy_dtype(dtype)).T
    tensor = tfc.constant(array, dtype)
    assert (tensor.dtype, tensor.shape) == (dtype, array.shape)
    result = tensor.numpy()
    del tensor
    np.testing.assert_array_equal(result, array, strict=True)


def test_strings_keep_every_byte():
    tensor = tfc.constant(np.array([[b"\0\xff\0", "é"], [b"", b"x" * 99]], object).T, DType.string)
    assert tensor.numpy().tolist() == [[b"\0\xff\0", b""], ["é".encode(), b"x" * 99]]
    with pytest.raises(BufferError):
        memoryview(tensor)


def test_foreign_byte_order_and_strides():
    array = np.array([1, np.inf, 3, np.nan, 5], ">f4")[::-1]
    np.testing.assert_array_equal(tfc.constant(array, DType.float32).numpy(), array)


@pytest.mark.parametrize(
    ("array", "dtype", "cause"),
    [
        (np.array([1.0]), DType.int32, "expected int32, got float64"),
        (np.array([1j]), DType.bfloat16, "expected bfloat16, got complex128"),
        (np.array([1]), DType.string, "expected string, got int64"),
        (np.array([b"x" * 99, 1], object), DType.string, "expected string, got int"),
        (np.array([1, 256]), DType.uint8, "256 does not fit in uint8"),
        (np.array(-1), DType.uint64, "-1 does not fit in uint64"),
        (np.array([1e300]), DType.float32, "1e.300 does not fit in float32"),
        (np.array([1000.0]), DType.float8_e4m3fn, "1000.0 does not fit in float8"),
        (np.array([1]), DType.resource, "no form in NumPy"),
        (np.zeros((1,) * 17), DType.float64, "at most 16 dimensions"),
    ],
)
def test_lossy_conversions_are_refused(array, dtype, cause):
    with pytest.raises(ValueError, match=cause):
        tfc.constant(array, dtype)


def test_bfloat16_without_ml_dtypes_names_the_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    with pytest.raises(ValueError, match="pip install ml_dtypes"):
        numpy_dtype.__wrapped__(DType.bfloat16)


def test_failed_status_is_raised_with_its_code():
    with pytest.raises(tfc.errors.NotFoundError, match="NoSuchOp"):
        Graph().import_graph_def(tf.compat.v1.GraphDef(node=[{"name": "a", "op": "NoSuchOp"}]).SerializeToString())


def test_wire_reader_agrees_with_protobuf():
    sizes = [-1, 0, 300, 2**63 - 1]
    serialized = tensor_shape_pb2.TensorShapeProto(dim=[{"size": size, "name": "é"} for size in sizes])
    dims = Message(serialized.SerializeToString()).messages(2)
    assert [(dim.integer(1), dim.string(2), dim.string(3)) for dim in dims] == [(size, "é", "") for size in sizes]


def test_importing_tfc_loads_nothing_else_of_it():
    program = "import sys, tfc; print(*(name for name in sys.modules if name.startswith(('tfc', 'numpy'))))"
    assert output_of(sys.executable, "-c", program, cwd=ROOT) == "tfc\n"

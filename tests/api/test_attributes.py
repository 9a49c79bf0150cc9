import ctypes

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, array_of, prototypes
from support.compare import assert_close, fails_with

AttrValue = tf.compat.v1.AttrValue
STRING, INT, FLOAT, BOOL, TYPE, SHAPE, TENSOR, PLACEHOLDER, FUNC = range(9)
NUMBERS = [
    ("Int", INT, ctypes.c_int64, [-(2**62), 0, 7]),
    ("Float", FLOAT, ctypes.c_float, [1.5, -0.25, float("inf")]),
    ("Bool", BOOL, ctypes.c_ubyte, [1, 0, 1]),
    ("Type", TYPE, ctypes.c_int, [1, 7, 9]),
]


class Annotated:
    """A node with one attribute, set and read by the functions whose names end in `kind`."""

    def __init__(self, lib, kind, *arguments, op=b"NoOp", name=b"_a"):
        self.lib, self.graph, self.name = lib, Graph(lib), name
        description = lib.TF_NewOperation(self.graph.pointer, op, b"node")
        try:
            getattr(lib, f"TF_SetAttr{kind}")(description, name, *arguments)
        finally:
            self.operation = lib.TF_FinishOperation(description)

    def get(self, kind, *arguments):
        return getattr(self.lib, f"TF_OperationGetAttr{kind}")(self.operation, self.name, *arguments)

    def metadata(self):
        metadata = self.get("Metadata")
        return metadata.type, metadata.list_size if metadata.is_list else None, metadata.total_size

    def proto(self):
        return self.lib.proto(AttrValue, "TF_OperationGetAttrValueProto", self.operation, self.name)


def counted(texts):
    return array_of(ctypes.c_char_p, texts), array_of(ctypes.c_size_t, [*map(len, texts)]), len(texts)


@pytest.mark.parametrize(("kind", "attr_type", "ctype", "values"), NUMBERS)
def test_number(either_lib, kind, attr_type, ctype, values):
    node, value = Annotated(either_lib, kind, values[0]), ctype()
    node.get(kind, ctypes.byref(value))
    assert (value.value, node.metadata()) == (values[0], (attr_type, None, -1))


@pytest.mark.parametrize(("kind", "attr_type", "ctype", "values"), NUMBERS)
def test_list_of_numbers_is_read_up_to_the_maximum(either_lib, kind, attr_type, ctype, values):
    node, found = Annotated(either_lib, f"{kind}List", array_of(ctype, values), 3), (ctype * 4)()
    node.get(f"{kind}List", found, 2)
    assert list(found) == [*values[:2], 0, 0]
    node.get(f"{kind}List", found, 4)
    assert (list(found), node.metadata()) == ([*values, 0], (attr_type, 3, -1))


def test_string_gets_no_nul(either_lib):
    node, found = Annotated(either_lib, "String", b"a\0b", 3), ctypes.create_string_buffer(b"....", 4)
    node.get("String", found, 2)
    assert found.raw == b"a\0.."
    node.get("String", found, 4)
    assert (found.raw, node.metadata()) == (b"a\0b.", (STRING, None, 3))


def test_string_list(either_lib):
    node = Annotated(either_lib, "StringList", *counted([b"one", b"", b"three"]))
    starts, lengths, storage = (ctypes.c_void_p * 3)(), (ctypes.c_size_t * 3)(), ctypes.create_string_buffer(8)
    with fails_with(Code.INVALID_ARGUMENT):
        node.get("StringList", starts, lengths, 3, storage, 7)
    node.get("StringList", starts, lengths, 3, storage, 8)
    assert [*map(ctypes.string_at, starts, lengths)] == [b"one", b"", b"three"]
    assert node.metadata() == (STRING, 3, 8)


@pytest.mark.parametrize("dims", [None, [], [2, -1, 0]])
def test_shape(either_lib, dims):
    rank = -1 if dims is None else len(dims)
    node = Annotated(either_lib, "Shape", array_of(ctypes.c_int64, dims or []), rank)
    found = (ctypes.c_int64 * max(rank, 0))()
    node.get("Shape", found, rank)
    assert (list(found), node.metadata()) == (dims or [], (SHAPE, None, rank))
    assert node.proto().shape.unknown_rank == (dims is None)


def test_shape_list(either_lib):
    shapes = [array_of(ctypes.c_int64, dims) for dims in ([2, -1], [], [5])]
    starts, ranks = array_of(ctypes.c_void_p, [*map(ctypes.addressof, shapes)]), array_of(ctypes.c_int, [2, -1, 1])
    node = Annotated(either_lib, "ShapeList", starts, ranks, 3)
    found, found_ranks, storage = (ctypes.POINTER(ctypes.c_int64) * 3)(), (ctypes.c_int * 3)(), (ctypes.c_int64 * 3)()
    with fails_with(Code.INVALID_ARGUMENT):
        node.get("ShapeList", found, found_ranks, 3, storage, 2)
    node.get("ShapeList", found, found_ranks, 3, storage, 3)
    assert (list(found_ranks), found[0][:2], found[2][:1]) == ([2, -1, 1], [2, -1], [5])
    assert node.metadata() == (SHAPE, 3, 3)


def test_shapes_as_protos(either_lib):
    protos = [tf.TensorShape(dims).as_proto().SerializeToString() for dims in ([2, None], None)]
    with either_lib.buffer() as buffer:
        Annotated(either_lib, "TensorShapeProto", protos[0], len(protos[0])).get("TensorShapeProto", buffer)
        assert either_lib.read_buffer(buffer) == protos[0]
    buffers = (ctypes.c_void_p * 2)()
    Annotated(either_lib, "TensorShapeProtoList", *counted(protos)).get("TensorShapeProtoList", buffers, 2)
    assert [*map(either_lib.read_buffer, buffers)] == protos
    for buffer in buffers:
        either_lib.TF_DeleteBuffer(buffer)


def test_tensors_are_copied_in_and_out(either_lib):
    values = [np.float16([[1, 2]]), np.array([b"a", b"b" * 30], object), np.zeros((0, 2), np.int64)]
    tensors, found = array_of(ctypes.c_void_p, [*map(either_lib.new_tensor, values)]), (ctypes.c_void_p * 3)()
    one, several = Annotated(either_lib, "Tensor", tensors[0]), Annotated(either_lib, "TensorList", tensors, 3)
    for tensor in tensors:
        either_lib.TF_DeleteTensor(tensor)
    one.get("Tensor", found)
    assert_close(either_lib.take_tensor(found[0]), values[0])
    several.get("TensorList", found, 3)
    for tensor, value in zip(found, values, strict=True):
        assert_close(either_lib.take_tensor(tensor), value)
    assert (one.metadata(), several.metadata()) == ((TENSOR, None, -1), (TENSOR, 3, -1))


def test_function_name_and_placeholder(either_lib):
    function, placeholder = Annotated(either_lib, "FuncName", b"body!", 4), Annotated(either_lib, "Placeholder", b"T")
    assert (function.proto().func.name, function.metadata()) == ("body", (FUNC, None, -1))
    assert (placeholder.proto().placeholder, placeholder.metadata()) == ("T", (PLACEHOLDER, None, -1))


@pytest.mark.parametrize(
    "fields",
    [
        *({"i": 0}, {"f": -0.0}, {"b": False}, {"s": b""}, {"type": 1}, {"shape": {}}, {"list": {}}),
        *({"list": {"i": [-1, 300]}}, {"list": {"f": [0.5]}}, {"list": {"func": [{"name": "f"}, {"name": "g"}]}}),
        {"func": {"name": "f", "attr": {"inner": {"func": {"name": "g", "attr": {"T": {"type": 3}}}}}}},
    ],
)
def test_value_proto_comes_back_the_same(either_lib, fields):
    proto = AttrValue(**fields).SerializeToString()
    assert Annotated(either_lib, "ValueProto", proto, len(proto)).proto() == AttrValue(**fields)


@pytest.mark.parametrize("kind", ["ValueProto", "TensorShapeProto"])
def test_malformed_proto_is_rejected(either_lib, kind):
    with fails_with(Code.INVALID_ARGUMENT):
        Annotated(either_lib, kind, b"\xff", 1)


def read_blindly(node, getter):
    parameters = prototypes()[f"TF_OperationGetAttr{getter}"][1][2:-1]
    node.get(getter, *[ctypes.create_string_buffer(64) if ctype is ctypes.c_void_p else 1 for ctype in parameters])


@pytest.mark.parametrize("getter", ["Float", "IntList", "String", "Shape", "Tensor", "TensorList"])
def test_reading_another_kind_fails(either_lib, getter):
    with fails_with(Code.INVALID_ARGUMENT):
        read_blindly(Annotated(either_lib, "Int", 1), getter)


@pytest.mark.parametrize(
    ("code", "getters"),
    [
        (Code.NOT_FOUND, "Int Float Bool Type Shape ShapeList Tensor TensorList"),
        (Code.INVALID_ARGUMENT, "IntList FloatList BoolList TypeList String StringList"),
        (Code.INVALID_ARGUMENT, "Metadata TensorShapeProto TensorShapeProtoList ValueProto"),
    ],
)
def test_code_for_an_absent_attribute_depends_on_the_getter(either_lib, code, getters):
    node = Annotated(either_lib, "Int", 1)
    node.name = b"_absent"
    for getter in getters.split():
        with fails_with(code, "_absent"):
            read_blindly(node, getter)


def test_undeclared_attribute_is_accepted(either_lib):
    assert Annotated(either_lib, "Int", 4, name=b"undeclared").proto().i == 4


def test_mistyped_attribute_fails_the_node(either_lib):
    with fails_with(Code.INVALID_ARGUMENT):
        Annotated(either_lib, "Int", 1, op=b"Placeholder", name=b"dtype")


def test_overflowing_shape_fails_the_node(lib):
    with fails_with(Code.INVALID_ARGUMENT, "_a"):
        Annotated(lib, "Shape", array_of(ctypes.c_int64, [2**40, 2**40]), 2)


def test_attribute_may_be_set_again_only_to_the_same_value(either_lib):
    graph = Graph(either_lib)

    def finish_with(*values):
        description = either_lib.TF_NewOperation(graph.pointer, b"NoOp", b"node")
        for value in values:
            either_lib.TF_SetAttrInt(description, b"_a", value)
        return either_lib.TF_FinishOperation(description)

    with fails_with(Code.INVALID_ARGUMENT, "_a"):
        finish_with(5, 6)
    assert either_lib.TF_OperationGetNumAttrs(finish_with(5, 5)) == 1


def test_inferred_and_default_attributes_are_listed_with_their_declared_types(either_lib):
    graph, names = Graph(either_lib), set()
    operation = graph.operation(graph.add("Squeeze", graph.placeholder(tf.int8)))
    for index in range(either_lib.TF_OperationGetNumAttrs(operation)):
        name = ctypes.create_string_buffer(either_lib.TF_OperationGetAttrNameLength(operation, index))
        either_lib.TF_OperationGetAttrName(operation, index, name)
        metadata = either_lib.TF_OperationGetAttrMetadata(operation, name.raw)
        names.add((name.raw, metadata.type, metadata.list_size))
    assert names == {(b"T", TYPE, -1), (b"squeeze_dims", INT, 0)}
    assert either_lib.TF_OperationGetAttrNameLength(operation, 2) == -1
    with fails_with(Code.OUT_OF_RANGE):
        either_lib.TF_OperationGetAttrName(operation, 2, ctypes.create_string_buffer(16))


def test_empty_list_has_its_declared_type(either_lib):
    graph = Graph(either_lib)
    operation = graph.operation(graph.add("VarHandleOp", dtype=tf.int8, shape=[], allowed_devices=[]))
    metadata = either_lib.TF_OperationGetAttrMetadata(operation, b"allowed_devices")
    assert (metadata.type, metadata.list_size, metadata.total_size) == (STRING, 0, -1)

import ctypes

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework.function_pb2 import FunctionDef

from support.client import Code, Graph, Session, array_of
from support.compare import fails_with

AttrValue = tf.compat.v1.AttrValue


def texts(names):
    return None if names is None else array_of(ctypes.c_char_p, [name.encode() for name in names])


class Function:
    def __init__(self, lib, pointer):
        self.lib, self.pointer = lib, pointer

    def __del__(self):
        self.lib.TF_DeleteFunction(self.pointer)

    @classmethod
    def of(cls, graph, inputs, outputs, body=None, name="f", hashed=False, output_names=None, effects=()):
        def operations(names):
            return array_of(ctypes.c_void_p, [graph.operation(name) for name in names])

        pointer = graph.lib.TF_GraphToFunctionWithControlOutputs(
            *(graph.pointer, name.encode(), hashed, -1 if body is None else len(body), operations(body or [])),
            *(len(inputs), graph.outputs(inputs), len(outputs), graph.outputs(outputs), texts(output_names)),
            *(len(effects), operations(effects), None, None, b"what it does"),
        )
        return cls(graph.lib, pointer)

    @property
    def definition(self):
        return self.lib.proto(FunctionDef, "TF_FunctionToFunctionDef", self.pointer)

    def copy_to(self, graph, gradient=None):
        graph.lib.TF_GraphCopyFunction(graph.pointer, self.pointer, gradient and gradient.pointer)

    def moved_to(self, lib):
        proto = self.definition.SerializeToString()
        return Function(lib, lib.TF_FunctionImportFunctionDef(proto, len(proto)))


def body_graph(lib):
    graph = Graph(lib)
    graph.placeholder(tf.float32, [2], "1My/X")
    graph.placeholder(tf.float32, None, "y")
    graph.constant(np.int32(0), "add")
    graph.add("AddV2", "1My/X", "y", name="Add", after=["add", "y"])
    graph.add("Split", "add", "Add", num_split=2, name="s/p")
    return graph


def unary(lib, op, **options):
    graph = Graph(lib)
    graph.add(op, graph.placeholder(tf.float32, name="x"), name="y")
    return Function.of(graph, ["x"], ["y"], **options)


INPUTS, OUTPUTS = ["1My/X", "y"], ["Add", "s/p:1", "s/p:0", "y"]


@pytest.mark.parametrize(
    "options",
    [
        {"inputs": INPUTS, "outputs": OUTPUTS},
        {"inputs": INPUTS, "outputs": OUTPUTS, "output_names": ["y", "b", "add", "d"], "effects": ["s/p"]},
        {"inputs": ["Add"], "outputs": ["s/p:1"], "body": ["add", "s/p"]},
        {"inputs": ["s/p:1"], "outputs": ["s/p:1"], "body": []},
    ],
)
def test_definition_is_what_tensorflow_makes(lib, reference, options):
    ours, theirs = (Function.of(body_graph(each), **options).definition for each in (lib, reference))
    for definition in ours, theirs:
        for node in definition.node_def:
            node.ClearField("experimental_debug_info")
    assert ours == theirs


def test_function_made_by_tfc_runs_as_an_op(lib, either_lib):
    graph = Graph(either_lib)
    Function.of(body_graph(lib), INPUTS, OUTPUTS).moved_to(either_lib).copy_to(graph)
    graph.add("f", graph.constant(np.float32([1, 2])), graph.constant(np.float32(10)), name="call")
    results = Session(graph).run([f"call:{i}" for i in range(4)])
    assert [result.tolist() for result in results] == [[11, 12], [12], [11], 10]


def test_control_output_always_runs(lib, either_lib):
    body, graph = Graph(lib), Graph(either_lib)
    body.add("Assert", body.placeholder(tf.bool, name="x"), ["x"], name="check")
    function = Function.of(body, ["x"], ["x"], effects=["check"])
    assert function.definition.signature.is_stateful
    function.moved_to(either_lib).copy_to(graph)
    with fails_with(Code.INVALID_ARGUMENT, "ssert"):
        Session(graph).run(graph.add("f", graph.constant(np.False_)))


def generic_graph(lib):
    graph = Graph(lib)
    graph.constant(np.float32(-2), "x")
    description = lib.TF_NewOperation(graph.pointer, b"LeakyRelu", b"y")
    lib.TF_AddInput(description, graph.output("x"))
    lib.TF_SetAttrPlaceholder(description, b"alpha", b"slope")
    lib.TF_FinishOperation(description)
    return graph


def test_placeholder_becomes_an_attribute_of_the_function(either_lib):
    graph, function = Graph(either_lib), Function.of(generic_graph(either_lib), [], ["y"])
    assert [(attr.name, attr.type) for attr in function.definition.signature.attr] == [("slope", "float")]
    function.copy_to(graph)
    description = either_lib.TF_NewOperation(graph.pointer, b"f", b"call")
    either_lib.TF_SetAttrFloat(description, b"slope", 3)
    either_lib.TF_FinishOperation(description)
    assert Session(graph).run("call") == -6


def test_node_with_a_placeholder_cannot_run_outside_a_function(lib):
    with fails_with(Code.INVALID_ARGUMENT, "placeholder"):
        Session(generic_graph(lib)).run("y")


MISTAKES = {
    "repeated input": {"inputs": [*INPUTS, "y"], "outputs": ["Add"]},
    "unresolved input": {"inputs": ["y"], "outputs": ["Add"], "body": ["add", "Add"]},
    "unresolved control input": {"inputs": INPUTS, "outputs": ["Add"], "body": ["Add"]},
    "unresolved output": {"inputs": INPUTS, "outputs": ["s/p"], "body": ["add", "Add"]},
    "input among several outputs": {"inputs": ["s/p:1"], "outputs": []},
    "repeated name": {"inputs": INPUTS, "outputs": ["Add", "y"], "output_names": ["a", "a"]},
    "reference": {"inputs": INPUTS, "outputs": ["variable"]},
    "control output outside": {"inputs": [], "outputs": [], "body": ["add"], "effects": ["Add"]},
    "null input": {"inputs": ["misspelt"], "outputs": []},
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistaken_outline_is_invalid(either_lib, mistake):
    graph = body_graph(either_lib)
    graph.add("VariableV2", dtype=tf.float32, shape=[], name="variable")
    with fails_with(Code.INVALID_ARGUMENT):
        Function.of(graph, **MISTAKES[mistake])


def test_hashed_name_follows_the_body(either_lib):
    names = [unary(either_lib, op, hashed=True).definition.signature.name for op in ("Neg", "Neg", "Abs")]
    assert names[0] == names[1] != names[2]
    assert all(name.startswith("f_") for name in names)


def test_same_definition_may_be_copied_twice_but_not_another(either_lib):
    graph = Graph(either_lib)
    unary(either_lib, "Neg").copy_to(graph)
    unary(either_lib, "Neg").copy_to(graph)
    for other in unary(either_lib, "Abs"), unary(either_lib, "Abs", name="MatMul"):
        with fails_with(Code.INVALID_ARGUMENT):
            other.copy_to(graph)
    assert either_lib.TF_GraphNumFunctions(graph.pointer) == 1


def test_gradient_is_kept_through_export_and_cannot_change(either_lib):
    graph, function = Graph(either_lib), unary(either_lib, "Neg")
    function.copy_to(graph, unary(either_lib, "Abs", name="g"))
    library = Graph(either_lib, graph.graph_def()).graph_def().library
    with fails_with(Code.INVALID_ARGUMENT):
        function.copy_to(graph, unary(either_lib, "Abs", name="h"))
    assert [(entry.function_name, entry.gradient_func) for entry in library.gradient] == [("f", "g")]
    assert sorted(entry.signature.name for entry in library.function) == ["f", "g"]


def test_functions_are_listed_and_removed(either_lib):
    graph, pointers = Graph(either_lib), (ctypes.c_void_p * 3)()
    for name in "fg":
        unary(either_lib, "Neg", name=name).copy_to(graph)
    assert either_lib.TF_GraphGetFunctions(graph.pointer, pointers, 3) == 2
    assert sorted(Function(either_lib, pointer).definition.signature.name for pointer in pointers[:2]) == ["f", "g"]
    either_lib.TF_GraphRemoveFunction(graph.pointer, b"f")
    with fails_with(Code.INVALID_ARGUMENT):
        either_lib.TF_GraphRemoveFunction(graph.pointer, b"f")
    unary(either_lib, "Square").copy_to(graph)
    assert Session(graph).run(graph.add("f", graph.constant(np.float32(3)))) == 9


def test_attributes_of_a_function_are_replaced_and_read(either_lib):
    function = unary(either_lib, "Neg")
    with fails_with(Code.INVALID_ARGUMENT):
        either_lib.proto(AttrValue, "TF_FunctionGetAttrValueProto", function.pointer, b"_level")
    with fails_with(Code.INVALID_ARGUMENT):
        either_lib.TF_FunctionSetAttrValueProto(function.pointer, b"_level", b"\x0a\xff", 2)
    for level in 1, 2:
        proto = AttrValue(i=level).SerializeToString()
        either_lib.TF_FunctionSetAttrValueProto(function.pointer, b"_level", proto, len(proto))
    assert either_lib.proto(AttrValue, "TF_FunctionGetAttrValueProto", function.pointer, b"_level").i == 2
    assert dict(function.definition.attr) == {"_level": AttrValue(i=2)}


def test_debug_strings_are_the_definitions_as_text(lib):
    def parsed(name, subject, message):
        length = ctypes.c_size_t()
        text = getattr(lib, name)(subject, ctypes.byref(length))
        text = text if isinstance(text, bytes) else ctypes.string_at(text)
        assert len(text) == length.value
        return text_format.Parse(text.decode(), message)

    graph = body_graph(lib)
    for value in b'\xff"\\\n', np.float32(0.1), np.float64(0.1), np.int64(-3), np.uint64(2**63), np.True_:
        graph.constant(value)
    function = Function.of(graph, INPUTS, OUTPUTS, effects=["Add"])
    function.copy_to(graph, function)
    assert parsed("TF_FunctionDebugString", function.pointer, FunctionDef()) == function.definition
    assert parsed("TF_GraphDebugString", graph.pointer, tf.compat.v1.GraphDef()) == graph.graph_def()

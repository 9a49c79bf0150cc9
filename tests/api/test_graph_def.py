import contextlib
import ctypes

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from google.protobuf.unknown_fields import UnknownFieldSet
from tensorflow.core.framework.op_def_pb2 import OpDef, OpList
from tensorflow.core.framework.versions_pb2 import VersionDef

from support.client import Code, Graph, Output, Session, StatusError
from support.compare import Traced, fails_with
from support.damage import flipped, truncated

FLOAT = "attr { key: 'T' value { type: DT_FLOAT } }"
ABSENT_COLOCATION = " attr { key: '_class' value { list { s: 'loc:@nowhere' } } }"
X = "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }"


def identity(name, *inputs, extra=FLOAT):
    return f"node {{ name: '{name}' op: 'Identity' input: {list(inputs)} {extra} }}"


def parse(*nodes):
    return text_format.Parse(" ".join(nodes), tf.compat.v1.GraphDef())


CHAIN = parse(X, "node { name: 'wait' op: 'NoOp' }", identity("y", "x"), identity("z", "y", "^wait"))


@contextlib.contextmanager
def options(lib, *settings):
    """Each setting is the end of a function's name, and its arguments."""
    pointer = lib.TF_NewImportGraphDefOptions()
    for name, *arguments in settings:
        getattr(lib, f"TF_ImportGraphDefOptions{name}")(pointer, *arguments)
    try:
        yield pointer
    finally:
        lib.TF_DeleteImportGraphDefOptions(pointer)


def import_with(graph, *settings, graph_def=CHAIN):
    with options(graph.lib, *settings) as pointer:
        graph.import_graph_def(graph_def, pointer)
    return {node.name: node for node in graph.graph_def().node}


def call_of_square():
    @tf.function
    def square(x):
        return x * x

    return Traced(lambda value: square(value), tf.TensorSpec([]))


@pytest.fixture
def graph(either_lib):
    return Graph(either_lib, CHAIN)


def test_export_is_what_tensorflow_exports(lib, reference):
    def exported(lib):
        graph = Graph(lib, CHAIN)
        parts = graph.add("Unpack", graph.constant(np.float32([[1, 2], [3, 4]])), num=2)
        graph.add("Pack", [f"{parts}:1", parts, "z"], after=["wait"])
        return graph.graph_def()

    ours, theirs = exported(lib), exported(reference)
    assert (list(ours.node), ours.versions.producer) == (list(theirs.node), theirs.versions.producer)


def test_functions_survive_export(lib, reference):
    traced = call_of_square()
    exported = Graph(lib, traced.graph_def).graph_def()
    assert exported.library == traced.graph_def.library
    assert traced.run(Session(Graph(reference, exported)), np.float32(3)) == [9]


def test_unknown_fields_survive_export(lib, reference):
    graph_def = parse(X, identity("y", "x"), "library {} versions { producer: 30 bad_consumers: 3 }")
    parts = [graph_def, graph_def.node[1], graph_def.library, graph_def.versions]
    for value, part in enumerate(parts):
        part.MergeFromString(bytes([0xA0, 0x06, value]))  # Field 100.
    exported = Graph(lib, graph_def).graph_def()
    parts = [exported, exported.node[1], exported.library, exported.versions]
    kept = [[(field.field_number, field.data) for field in UnknownFieldSet(part)] for part in parts]
    assert kept == [[(100, value)] for value in range(4)]
    assert exported.versions.bad_consumers == [3]
    assert Session(Graph(reference, exported)).run("y", {"x": np.float32(2)}) == 2


def test_colocations_need_not_be_validated(either_lib):
    graph_def = parse(X, identity("y", "x", extra=FLOAT + ABSENT_COLOCATION))
    assert "y" in import_with(Graph(either_lib), ("SetValidateColocationConstraints", 0), graph_def=graph_def)


def test_graph_def_as_a_cpp_object_is_refused(lib):
    graph = Graph(lib)
    with lib.buffer(b"") as data, fails_with(Code.UNIMPLEMENTED, "serialize"):
        lib.TF_GraphImportGraphDefWithResultsNoSerialization(graph.pointer, data, None)


def test_new_graph_has_tensorflows_versions(lib, reference):
    graphs = Graph(lib), Graph(reference)
    ours, theirs = (graph.lib.proto(VersionDef, "TF_GraphVersions", graph.pointer) for graph in graphs)
    assert ours == theirs


def test_op_defs_are_available(either_lib, graph):
    definition = either_lib.proto(OpDef, "TF_GraphGetOpDef", graph.pointer, b"MatMul")
    buffer = either_lib.TF_GetAllOpList()
    assert definition in OpList.FromString(either_lib.read_buffer(buffer)).op
    assert [argument.name for argument in definition.input_arg] == ["a", "b"]
    either_lib.TF_DeleteBuffer(buffer)
    with fails_with(Code.NOT_FOUND):
        either_lib.proto(OpDef, "TF_GraphGetOpDef", graph.pointer, b"Nonesuch")


def test_empty_bytes_unsorted_nodes_and_undeclared_attributes_are_fine(either_lib):
    graph = Graph(either_lib, b"")
    graph.import_graph_def(parse(identity("y", "x:0", extra=FLOAT + " attr { key: 'new' value { i: 1 } }"), X))
    assert Session(graph).run("y", {"x": np.float32(2)}) == 2


def test_version_1_loop_can_be_imported_and_exported(either_lib):
    with tf.Graph().as_default() as source:
        enter = tf.raw_ops.Enter(data=tf.constant(1.0), frame_name="loop", name="enter")
        tf.raw_ops.NextIteration(data=tf.raw_ops.Merge(inputs=[enter, enter], name="merge")[0], name="next")
    graph_def = source.as_graph_def()
    next(node for node in graph_def.node if node.name == "merge").input[1] = "next"
    assert import_with(Graph(either_lib), graph_def=graph_def)["merge"].input == ["enter", "next"]


BAD_GRAPHS = {
    "garbage": b"\x0a\xff",
    "absent input": parse(identity("a", "nowhere")),
    "absent control input": parse(X, identity("a", "x", "^nowhere")),
    "index past the outputs": parse(X, identity("a", "x:1")),
    "control input first": parse(X, identity("a", "^x", "x")),
    "dtype clash": parse(X, identity("a", "x", extra=FLOAT.replace("FLOAT", "INT32"))),
    "missing attribute": parse(X, identity("a", "x", extra="")),
    "cycle": parse(identity("a", "b"), identity("b", "a")),
    "duplicate name": parse(X, X),
    "name in the graph": parse(X, identity("mine", "x")),
    "invalid name": parse(X, identity("a b", "x")),
    "absent colocation": parse(X, identity("a", "x", extra=FLOAT + ABSENT_COLOCATION)),
    "negative version": parse(X, "versions { producer: -1 }"),
    "this version ruled out": parse(X, f"versions {{ bad_consumers: {tf.version.GRAPH_DEF_VERSION} }}"),
    "later version": parse(X, "versions { producer: 99999 min_consumer: 99999 }"),
}


@pytest.mark.parametrize("name", [*BAD_GRAPHS, "unknown op"])
def test_failed_import_leaves_the_graph_unchanged(either_lib, name):
    graph = Graph(either_lib)
    graph.add("NoOp", name="mine")
    before = graph.graph_def()
    with fails_with(Code.INVALID_ARGUMENT if name in BAD_GRAPHS else Code.NOT_FOUND):
        graph.import_graph_def(BAD_GRAPHS.get(name, parse(X, "node { name: 'a' op: 'Nonesuch' }")))
    assert graph.graph_def() == before


def test_prefix_applies_to_names_inputs_and_colocations(graph):
    colocated = identity("y", "x", "^x", extra=FLOAT + " attr { key: '_class' value { list { s: 'loc:@x' } } }")
    node = import_with(graph, ("SetPrefix", b"p"), graph_def=parse(X, colocated))["p/y"]
    assert (node.input, node.attr["_class"].list.s) == (["p/x", "^p/x"], [b"loc:@p/x"])


def test_importing_twice_under_one_prefix_fails(lib):
    graph = Graph(lib)
    before = import_with(graph, ("SetPrefix", b"p"))
    with fails_with(Code.INVALID_ARGUMENT, "p/"):
        import_with(graph, ("SetPrefix", b"p"))
    assert import_with(graph, graph_def=b"") == before


def test_names_are_uniquified(graph):
    import_with(graph, ("SetUniquifyNames", 1))
    nodes = import_with(graph, ("SetUniquifyNames", 1))
    assert (nodes["y_1"].input, nodes["z_2"].input) == (["x_1"], ["y_2", "^wait_2"])


def test_prefix_is_uniquified(graph):
    for _ in range(3):
        nodes = import_with(graph, ("SetPrefix", b"p"), ("SetUniquifyPrefix", 1))
    assert [name for name in nodes if name.endswith("/x")] == ["p/x", "p_1/x", "p_2/x"]


def test_default_device_is_for_nodes_without_one(either_lib):
    graph_def = parse(X, identity("y", "x", extra=FLOAT + " device: '/device:GPU:0'"))
    nodes = import_with(Graph(either_lib), ("SetDefaultDevice", b"/device:CPU:0"), graph_def=graph_def)
    assert (nodes["x"].device, nodes["y"].device) == ("/device:CPU:0", "/device:GPU:0")


def test_inputs_and_control_inputs_are_remapped(graph):
    mappings = (
        ("AddInputMapping", b"x", 0, graph.output("z")),
        ("RemapControlDependency", b"wait", graph.operation("y")),
    )
    nodes = import_with(graph, ("SetPrefix", b"p"), *mappings)
    assert (nodes["p/y"].input, nodes["p/z"].input) == (["z"], ["p/y", "^y"])


def test_mapping_must_keep_the_dtype(graph):
    mapping = "AddInputMapping", b"x", 0, graph.output(graph.constant(np.int32(1)))
    with fails_with(Code.INVALID_ARGUMENT):
        import_with(graph, ("SetPrefix", b"p"), mapping)


def test_control_dependency_lands_only_where_it_is_not_inherited(graph):
    settings = ("AddControlDependency", graph.operation("wait")), ("AddInputMapping", b"x", 0, graph.output("x"))
    nodes = import_with(graph, ("SetPrefix", b"p"), *settings)
    assert [name for name, node in nodes.items() if "^wait" in node.input] == ["z", "p/x", "p/wait", "p/y"]


def test_control_dependency_is_not_added_twice(graph):
    wait = graph.operation("wait")
    settings = ("AddControlDependency", wait), ("RemapControlDependency", b"gone", wait)
    nodes = import_with(graph, *settings, graph_def=parse("node { name: 'a' op: 'NoOp' input: '^gone' }"))
    assert nodes["a"].input == ["^wait"]


def test_results_list_what_was_asked_for_and_what_was_not_used(either_lib, graph):
    settings = [("SetPrefix", b"p"), ("AddReturnOperation", b"wait")]
    settings += [("AddReturnOutput", name, 0) for name in (b"y", b"x")]
    settings += [("AddInputMapping", name, index, graph.output("z")) for name, index in [(b"x", 0), (b"typo", 2)]]
    with options(either_lib, *settings) as pointer, either_lib.buffer(CHAIN.SerializeToString()) as data:
        assert either_lib.TF_ImportGraphDefOptionsNumReturnOutputs(pointer) == 2
        assert either_lib.TF_ImportGraphDefOptionsNumReturnOperations(pointer) == 1
        results = either_lib.TF_GraphImportGraphDefWithResults(graph.pointer, data, pointer)

    def read(name, *ctypes_of_items):
        count, arrays = ctypes.c_int(), [ctypes.POINTER(ctype)() for ctype in ctypes_of_items]
        getattr(either_lib, f"TF_ImportGraphDefResults{name}")(results, *map(ctypes.byref, [count, *arrays]))
        return [array[: count.value] for array in arrays]

    assert [output.oper for output in read("ReturnOutputs", Output)[0]] == [*map(graph.operation, ["p/y", "z"])]
    assert read("ReturnOperations", ctypes.c_void_p) == [[graph.operation("p/wait")]]
    assert read("MissingUnusedInputMappings", ctypes.c_char_p, ctypes.c_int) == [[b"typo"], [2]]
    either_lib.TF_DeleteImportGraphDefResults(results)


def test_return_outputs_must_be_counted_rightly(either_lib):
    graph, outputs = Graph(either_lib), (Output * 2)()
    with (
        options(either_lib, ("AddReturnOutput", b"y", 0)) as pointer,
        either_lib.buffer(CHAIN.SerializeToString()) as data,
    ):
        with fails_with(Code.INVALID_ARGUMENT):
            either_lib.TF_GraphImportGraphDefWithReturnOutputs(graph.pointer, data, pointer, outputs, 2)
        either_lib.TF_GraphImportGraphDefWithReturnOutputs(graph.pointer, data, pointer, outputs, 1)
    assert (outputs[0].oper, outputs[0].index) == (graph.operation("y"), 0)


@pytest.mark.parametrize(
    "setting", [("AddReturnOutput", b"absent", 0), ("AddReturnOutput", b"y", 1), ("AddReturnOperation", b"absent")]
)
def test_asking_for_what_is_absent_imports_nothing(either_lib, setting):
    graph = Graph(either_lib)
    with fails_with(Code.INVALID_ARGUMENT):
        import_with(graph, setting)
    assert not graph.graph_def().node


def test_function_may_be_imported_again_but_not_changed(either_lib):
    graph_def = call_of_square().graph_def
    graph = Graph(either_lib, graph_def)
    import_with(graph, ("SetPrefix", b"same"), graph_def=graph_def)
    graph_def.library.function[0].node_def[0].op = "AddV2"
    with fails_with(Code.INVALID_ARGUMENT):
        import_with(graph, ("SetPrefix", b"changed"), graph_def=graph_def)
    assert len(graph.graph_def().library.function) == 1


def test_function_that_calls_itself_without_end_gives_a_status(lib):
    traced = call_of_square()
    function = traced.graph_def.library.function[0]
    function.node_def.add(name="again", op=function.signature.name, input=["x"])
    with fails_with(Code.RESOURCE_EXHAUSTED, "deep"):
        traced.run(traced.session(lib), np.float32(3))


@pytest.mark.parametrize("damage", [flipped, truncated])
def test_damaged_graph_gives_a_status_or_a_result(lib, capfd, damage):
    def function(x):
        y = tf.reshape(x * tf.constant([1.0, 2.0]), [2, 1])
        return tf.cond(x[0] > 0, lambda: tf.matmul(y, y, transpose_b=True), lambda: tf.tile(y, [1, 2]))

    traced, failures = Traced(function, tf.TensorSpec([2])), 0
    for damaged in damage(traced.graph_def.SerializeToString()):
        try:
            traced.run(Session(Graph(lib, damaged)), np.float32([1, 2]))
        except StatusError as error:
            assert error.message
            failures += 1
    assert failures > 0
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("declared", ["DT_DOUBLE", "DT_INT8", "DT_STRING", "DT_RESOURCE", "DT_VARIANT"])
def test_constant_whose_tensor_and_dtype_disagree_gives_a_status(lib, declared):
    value = "attr { key: 'value' value { tensor { dtype: DT_FLOAT tensor_shape { dim { size: 3 } } float_val: 1 } } }"
    constant = f"node {{ name: 'c' op: 'Const' attr {{ key: 'dtype' value {{ type: {declared} }} }} {value} }}"
    with fails_with(Code.INVALID_ARGUMENT, "'c'"):
        Session(Graph(lib, parse(constant))).run("c")

"""Defining ops, and their shape functions. test_loading.py runs these in a process of their own."""

import ctypes
import functools
import os
import shutil
import threading

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.framework.kernel_def_pb2 import KernelDef, KernelList
from tensorflow.core.framework.op_def_pb2 import OpDef, OpList

from support.client import Code, Graph, Session
from support.eager import Context, fails
from support.plugins import POINTER, callback, define_kernel, define_op, failure_of, plug, run_in_session

ATTRS = [
    "T: type",
    "U : { float32 , int64, half, } = DT_HALF",
    "V: numbertype",
    "W: {realnumbertype, quantizedtype, string}",
    "L: list(type)",
    "M: list({bool, variant}) >= 0 = []",
    "N: int",
    "K: int >= 0",
    "low: int >= -5 = -2",
    r"""mode: {'a', "b c", 'it\'s,}'} = 'b c'""",
    "text: string = ''",
    "ratio: float = -1e-3",
    "flag: bool = false",
    "sizes: list(int) >= 2 = [1, 2, 3]",
    "words: list(string) = ['x', 'y']",
    "form: shape = { dim { size: 2 } dim { size: -1 } }",
    "table: tensor = { dtype: DT_INT32 tensor_shape {} int_val: 5 }",
    "body: func",
]
INPUTS = ["a: T", "b_2: N * int32", "c: K*U", "d: L", "e: Ref(V)", "f: Ref(N * W)"]


def op_def_of(lib, name):
    graph = Graph(lib)
    return lib.proto(OpDef, "TF_GraphGetOpDef", graph.pointer, name.encode())


def parsed(lib, message_type, buffer):
    try:
        return message_type.FromString(lib.read_buffer(buffer))
    finally:
        lib.TF_DeleteBuffer(buffer)


@pytest.mark.parametrize("outputs", [["y: double", "z: M"], ["handle: resource"]], ids=["plain", "resource"])
def test_specs_give_tensorflows_op_def(lib, reference, outputs):
    def define(lib, name=None):
        def configure(builder):
            lib.TF_OpDefinitionBuilderSetIsCommutative(builder, True)
            lib.TF_OpDefinitionBuilderSetIsAggregate(builder, len(outputs) == 2)
            lib.TF_OpDefinitionBuilderSetAllowsUninitializedInput(builder, True)
            lib.TF_OpDefinitionBuilderDeprecated(builder, 9000, b"use another")

        return define_op(lib, INPUTS, outputs, ATTRS, name=name, configure=configure)

    name = define(reference, define(lib))

    assert op_def_of(lib, name) == op_def_of(reference, name)
    assert op_def_of(lib, name) in parsed(lib, OpList, lib.TF_GetAllOpList()).op
    assert lib.TF_OpIsStateful(name.encode()) == (len(outputs) == 1)


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ({"name": "lower"}, "capital"),
        ({"name": ""}, "capital"),
        ({"attrs": ["x"]}, "colon"),
        ({"attrs": ["x: int32"]}, "not a kind"),
        ({"attrs": ["float: int"]}, "name of a dtype"),
        ({"attrs": ["x: list(int"]}, r"'\)'"),
        ({"attrs": ["x: {float, flat}"]}, "'flat' is not a dtype"),
        ({"attrs": ["x: {}"]}, "not a dtype"),
        ({"attrs": ["x: {'a\\"]}, "closing quote"),
        ({"attrs": ["x: float >= 1"]}, "minimum"),
        ({"attrs": ["x: int >= 99999999999999999999"]}, "integer"),
        ({"attrs": ["x: int 3"]}, "did not expect"),
        ({"attrs": ["x: int ="]}, "not a value"),
        ({"attrs": ["x: int >= 2 = 1"]}, "default"),
        ({"attrs": ["x: {'a'} = 'b'"]}, "default"),
        ({"attrs": ["x: list(int) = 1"]}, "brackets"),
        ({"attrs": ["x: int"], "inputs": ["x: float"]}, "has this name"),
        ({"inputs": ["X: float"]}, "capital"),
        ({"inputs": ["x: T"]}, "'T' is neither"),
        ({"inputs": ["x: N * float"], "attrs": ["N: float"]}, "'N' is not an int"),
        ({"outputs": ["x: N * L"], "attrs": ["N: int", "L: list(type)"]}, "'L' is neither"),
        ({"outputs": ["x: Ref(float"]}, r"'\)'"),
    ],
)
def test_malformed_definition_is_refused_and_leaves_no_op(lib, definition, message):
    with fails(Code.INVALID_ARGUMENT, message):
        define_op(lib, **{"name": "Malformed"} | definition)
    with fails(Code.NOT_FOUND):
        op_def_of(lib, "Malformed")


def test_bad_and_repeated_registrations_are_refused(lib):
    op = define_op(lib, ["x: T"], attrs=["T: type", "n: int = 0"])
    define_kernel(lib, op, print, T=tf.float32)
    define_kernel(lib, op, print, T=tf.int32)

    for name in (op, "MatMul"):
        with fails(Code.ALREADY_EXISTS, name):
            define_op(lib, name=name)
    for dtypes in ({"T": tf.float32}, {}):
        with fails(Code.ALREADY_EXISTS, op):
            define_kernel(lib, op, print, **dtypes)
    with fails(Code.INVALID_ARGUMENT, "no attribute 'n'"):
        define_kernel(lib, op, print, n=tf.bool)
    with fails(Code.INVALID_ARGUMENT, "compute function"):
        define_kernel(lib, op, None)
    for name in ("While", "Placeholder", "Switch", "PartitionedCall"):
        with fails(Code.INVALID_ARGUMENT, "take no kernels"):
            define_kernel(lib, name, print)
    with fails(Code.INVALID_ARGUMENT, "KernelDef"):
        lib.TF_RegisterKernelBuilderWithKernelDef(b"\xff", b"", lib.TF_NewKernelBuilder(None, None, None, None, None))
    assert len(parsed(lib, KernelList, lib.TF_GetRegisteredKernelsForOp(op.encode())).kernel) == 2


def test_kernels_are_listed_as_registered(either_lib):
    lib, op = either_lib, define_op(either_lib, ["x: T"], attrs=["T: type"])

    def configure(builder):
        lib.TF_KernelBuilder_HostMemory(builder, b"x")
        lib.TF_KernelBuilder_Label(builder, b"fast")
        lib.TF_KernelBuilder_Priority(builder, -3)

    define_kernel(lib, op, print, configure=configure, T=tf.int8)
    builder = lib.TF_NewKernelBuilder(b"Other", b"CPU", None, callback(print, POINTER, POINTER), None)
    elsewhere = KernelDef(op=op, device_type="GPU")
    lib.TF_RegisterKernelBuilderWithKernelDef(elsewhere.SerializeToString(), b"name", builder)

    expected = KernelDef(op=op, device_type="CPU", host_memory_arg=["x"], label="fast", priority=-3)
    expected.constraint.add(name="T").allowed_values.list.type.append(tf.int8.as_datatype_enum)
    listed = parsed(lib, KernelList, lib.TF_GetRegisteredKernelsForOp(op.encode())).kernel
    assert sorted(listed, key=lambda kernel: kernel.device_type) == [expected, elsewhere]
    assert expected in parsed(lib, KernelList, lib.TF_GetAllRegisteredKernels()).kernel


def test_query_finds_the_dtypes_that_kernels_serve(either_lib):
    lib = either_lib
    op = plug(lib, print, ["x: T"], attrs=["T: type"], T=tf.int8)

    def answer(dtype):
        query = lib.TF_NewAttrBuilder(op.encode())
        lib.TF_AttrBuilderSetType(query, b"T", dtype.as_datatype_enum)
        code = failure_of(lib.TF_AttrBuilderCheckCanRunOnDevice, query, b"CPU")
        lib.TF_DeleteAttrBuilder(query)
        return code

    assert [answer(tf.int8), answer(tf.int16)] == [None, Code.NOT_FOUND]


def derive(lib, context, steps):
    """Apply shape functions, by their short names and with their numbers, to the shape of input 0."""
    shape, size = lib.TF_NewShapeHandle(), lib.TF_NewDimensionHandle()
    lib.TF_ShapeInferenceContextGetInput(context, lib.TF_ShapeInferenceContextNumInputs(context) - 1, shape)
    for name, *numbers in steps:
        function, result = getattr(lib, f"TF_ShapeInferenceContext{name}"), lib.TF_NewShapeHandle()
        if name == "Dim":
            function(context, shape, *numbers, size)
            assert lib.TF_DimensionHandleValueKnown(size) == (lib.TF_DimensionHandleValue(size) >= 0)
            result = lib.TF_ShapeInferenceContextVectorFromSize(context, lib.TF_DimensionHandleValue(size))
        elif name in ("Rank", "RankKnown"):
            result = lib.TF_ShapeInferenceContextVectorFromSize(context, function(context, shape))
        elif name == "Scalar":
            result = function(context)
        else:
            function(context, shape, *(numbers or [shape]), result)
        shape = result
    lib.TF_ShapeInferenceContextSetOutput(context, 0, shape)
    lib.TF_DeleteShapeHandle(shape)
    lib.TF_DeleteDimensionHandle(size)


def test_shape_functions_infer_what_they_do_on_tensorflow(lib, reference):
    steps = [(name,) for name in ("Rank", "RankKnown", "Scalar", "ConcatenateShapes")]
    steps += [(name, rank) for name in ("WithRank", "WithRankAtLeast", "WithRankAtMost") for rank in (0, 3, 4)]
    steps += [("Dim", index) for index in (0, 1, -1, 7)]
    steps += [("Subshape", *ends) for ends in [(0, 9), (1, -1), (-2, 3), (5, 7), (2, 1), (-4, 1), (0, -4)]]

    def outcomes(lib):
        current, graph, found = [], Graph(lib), {}
        op = define_op(lib, ["x: float"], ["y: float"], shape=lambda context: derive(lib, context, current))
        for shape in (None, (), (2, None, 5)):
            for current[:] in ([step] for step in steps):
                name = f"node{len(found)}"
                code = failure_of(functools.partial(graph.add, name=name), op, graph.placeholder(tf.float32, shape))
                found[shape, *current] = code or str(graph.shape(name))
        return found

    found = outcomes(lib)

    assert found == outcomes(reference)
    assert found[(2, None, 5), ("Subshape", -2, 3)] == "(None, 5)"
    assert found[(2, None, 5), ("WithRank", 4)] == Code.INVALID_ARGUMENT


def test_shape_function_reads_dtypes_and_is_told_of_bad_indices(either_lib):
    lib, seen = either_lib, []

    def shape(context):
        dtype, handle = ctypes.c_int(), lib.TF_NewShapeHandle()
        lib.TF_ShapeInferenceContext_GetAttrType(context, b"T", ctypes.byref(dtype))
        seen[:] = [
            dtype.value,
            failure_of(lib.TF_ShapeInferenceContext_GetAttrType, context, b"U", ctypes.byref(dtype)),
        ]
        seen.append(failure_of(lib.TF_ShapeInferenceContextGetInput, context, 1, handle))
        seen.append(failure_of(lib.TF_ShapeInferenceContextSetOutput, context, -1, handle))
        lib.TF_ShapeInferenceContextSetUnknownShape(context)

    graph = Graph(lib)
    graph.add(define_op(lib, ["x: T"], ["y: T"], ["T: type"], shape), graph.placeholder(tf.int64))

    assert seen == [tf.int64.as_datatype_enum, Code.NOT_FOUND, Code.INVALID_ARGUMENT, Code.INVALID_ARGUMENT]


@pytest.mark.parametrize("claim", [None, [("Scalar",)], []], ids=["absent", "scalar", "as the input"])
def test_runs_do_not_rely_on_the_shape_function(lib, claim):
    shape = claim is not None and (lambda context: derive(lib, context, claim))
    op = plug(lib, lambda call: call.output(0, np.tile(call.input(0), 5000)), shape=shape)
    graph = Graph(lib)
    tiled = graph.add(op, graph.constant(np.float32([1, 2])))

    negated, size = Session(graph).run([graph.add("Neg", graph.add("Square", tiled)), graph.add("Size", tiled)])

    assert (negated.tolist(), size) == ([-1, -4] * 5000, 10000)


def test_op_is_refused_from_the_version_that_deprecates_it(either_lib):
    lib = either_lib

    def deprecated(version):
        op = define_op(
            lib,
            ["x: float"],
            ["y: float"],
            configure=lambda b: lib.TF_OpDefinitionBuilderDeprecated(b, version, b"old"),
        )
        define_kernel(lib, op, lambda call: call.output(0, call.input(0)))
        return op

    assert run_in_session(lib, deprecated(100_000), np.float32(3)) == 3
    with fails(Code.UNIMPLEMENTED, "old"):
        run_in_session(lib, deprecated(5), np.float32(3))


def test_registering_does_not_disturb_running_sessions(lib):
    op, results, is_over = plug(lib, lambda call: call.output(0, call.input(0) + 1)), set(), threading.Event()

    def run():
        while not (is_over.is_set() and results):
            results.add(float(run_in_session(lib, op, np.float32(1))))

    runners = [threading.Thread(target=run) for _ in range(2)]
    for runner in runners:
        runner.start()
    added = [plug(lib, lambda call, i=i: call.output(0, np.float32(i))) for i in range(300)]
    is_over.set()
    for runner in runners:
        runner.join()

    assert results == {2}
    assert [run_in_session(lib, name, np.float32(0)) for name in added[::50]] == list(range(0, 300, 50))


def test_one_build_of_the_example_serves_both_libraries_in_one_process(either_lib, tmp_path):
    lib = either_lib
    library = lib.TF_LoadLibrary(os.fsencode(shutil.copy(os.environ["EXAMPLE_LIBRARY"], tmp_path)))
    listed = lib.TF_GetOpList(library)
    names = {op.name for op in OpList.FromString(ctypes.string_at(listed.data, listed.length)).op}
    lib.TF_DeleteLibraryHandle(library)

    assert names == {"ZeroBelow", "KeepMaximum"}
    assert run_in_session(lib, "ZeroBelow", np.float32([0.25, 0.75])).tolist() == [0, 0.75]
    with Context(lib) as context:
        variable = context.variable([0, 5])
        context.start("KeepMaximum", variable, np.float32([1, 2]))
        assert context.read(variable) == [1, 5]


def test_cpp_library_is_refused_although_tensorflow_is_there_to_serve_it(lib):
    with fails(Code.UNIMPLEMENTED, r"C\+\+ internals"):
        lib.TF_LoadLibrary(os.fsencode(os.environ["CPP_LIBRARY"]))

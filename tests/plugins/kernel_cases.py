"""Choosing, making and running plug-ins' kernels. test_loading.py runs these in a process of their own."""

import ctypes
import threading

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue, NameAttrList
from tensorflow.core.framework.function_pb2 import FunctionDefLibrary

from support.client import Code, Graph, Session, StatusError, prototypes
from support.eager import Context, fails, int64s
from support.plugins import (
    POINTER,
    define_kernel,
    define_op,
    failure_of,
    floats_of,
    ints,
    plug,
    run_in_session,
    text_of,
)
from tools.headers import read_headers
from tools.jobs import ROOT

FLOAT, INT32 = tf.float32.as_datatype_enum, tf.int32.as_datatype_enum
ONE = np.float32(1)


def run_eagerly(lib, op, *values, **attrs):
    with Context(lib) as context:
        return np.asarray(context.run(op, *values, **attrs))


@pytest.fixture(params=[run_in_session, run_eagerly])
def run(request):
    return request.param


def giving(value):
    return lambda call: call.output(0, np.float32(value))


def test_kernel_is_chosen_by_dtype_label_and_priority(either_lib, run):
    lib, op = either_lib, define_op(either_lib, ["x: T"], ["y: float"], ["T: type"])
    define_kernel(lib, op, giving(1), T=tf.float32)
    define_kernel(lib, op, giving(2), T=tf.int64)
    define_kernel(lib, op, giving(3), T=tf.int64, configure=lambda builder: lib.TF_KernelBuilder_Priority(builder, 1))
    define_kernel(lib, op, giving(4), configure=lambda builder: lib.TF_KernelBuilder_Label(builder, b"other"))
    define_kernel(lib, op, giving(5), device="GPU", T=tf.float64)
    define_kernel(lib, op, giving(6), device="DEFAULT", T=tf.float32)
    define_kernel(lib, op, giving(7), device="DEFAULT", T=tf.int8)

    assert [run(lib, op, dtype(0)) for dtype in (np.float32, np.int64, np.int8)] == [1, 3, 7]
    assert run(lib, op, ONE, _kernel=AttrValue(s=b"other")) == 4
    with fails(Code.INVALID_ARGUMENT if run is run_in_session else Code.NOT_FOUND, op):
        run(lib, op, np.float64(0))


def test_kernel_may_be_registered_before_its_op(either_lib):
    define_kernel(either_lib, "DefinedLater", giving(8))

    assert run_eagerly(either_lib, define_op(either_lib, [], ["y: float"], name="DefinedLater")) == 8


def test_kernels_add_to_those_of_tensorflows_ops(lib):
    cases = [("Cholesky", [np.float32([[9]])], [[3]]), ("Softsign", [ONE], 0.5)]
    cases += [("TruncateMod", [np.float16(7), np.float16(4)], 3)]
    with fails(Code.NOT_FOUND):
        run_eagerly(lib, "TruncateMod", *cases[-1][1])

    define_kernel(lib, "Cholesky", lambda call: call.output(0, np.linalg.cholesky(call.input(0))))
    define_kernel(lib, "TruncateMod", lambda call: call.output(0, np.fmod(call.input(0), call.input(1))))
    define_kernel(lib, "Softsign", giving(-1))  # tfc's own wins the tie.

    for op, values, expected in cases:
        graph = Graph(lib)
        of_constants = Session(graph).run(graph.add(op, *map(graph.constant, values)))
        assert of_constants == run_in_session(lib, op, *values) == run_eagerly(lib, op, *values) == expected


def test_replaced_kernel_is_neither_folded_nor_fused_as_tfcs_own(lib):
    define_kernel(
        lib, "Relu6", giving([7, 7, 7]), configure=lambda b: lib.TF_KernelBuilder_Priority(b, 1), T=tf.float32
    )
    graph = Graph(lib)
    x, weights = graph.placeholder(tf.float32), graph.constant(np.eye(2, dtype=np.float32))
    nodes = [graph.add("Relu6", source) for source in (graph.add("MatMul", x, weights), graph.constant(ONE))]

    results = Session(graph).run([*nodes, graph.add("Relu6", graph.constant(np.float64(9)))], {x: np.float32([[1, 2]])})

    assert [result.tolist() for result in results] == [[7, 7, 7], [7, 7, 7], 6]


def test_each_node_has_one_instance_for_the_life_of_its_session(either_lib):
    lib, names, deleted = either_lib, [], []

    def create(construction):
        names.append(text_of(lib.TF_OpKernelConstruction_GetName(construction)))
        return len(names)

    op = plug(
        lib, lambda call: call.output(0, np.float32(call.instance)), stateful=True, create=create, delete=deleted.append
    )
    graph = Graph(lib)
    x = graph.placeholder(tf.float32)
    a, b, session = graph.add(op, x, name="a"), graph.add(op, x, name="b"), Session(graph)

    assert [session.run(a, {x: ONE}), *session.run([a, b], {x: np.float32([1, 2])})] == [1, 1, 2]
    assert (names, deleted) == (["a", "b"], [])
    del session
    assert sorted(deleted) == [1, 2]


def test_eager_ops_share_an_instance_if_their_attributes_are_equal(lib):
    made, deleted = iter(range(1, 9)), []
    op = plug(
        lib,
        lambda call: call.output(0, np.float32(call.instance)),
        attrs=["table: tensor"],
        create=lambda _: next(made),
        delete=deleted.append,
    )
    tables = [AttrValue(tensor=tf.make_tensor_proto(np.arange(5000) + (i == 1))) for i in range(3)]

    with Context(lib, is_async=True) as context:
        assert [context.run(op, ONE, table=table) for table in tables] == [1, 2, 1]
        assert deleted == []
    assert sorted(deleted) == [1, 2]


def test_failures_keep_their_code_and_text(either_lib, run):
    def fail(_):
        raise StatusError(Code.DATA_LOSS, "it broke")

    deleted = []
    for op in (plug(either_lib, fail), plug(either_lib, giving(1), create=fail, delete=deleted.append)):
        with fails(Code.DATA_LOSS, "it broke"):
            run(either_lib, op, ONE)
    assert deleted == [None]


def test_attributes_read_as_on_tensorflow(lib, reference):
    specs = {
        "int = 7": ["Int32", "Int64", "Float", "Int64List"],
        "int = 5000000000": ["Int32", "Int64"],
        "float = 0.5": ["Float"],
        "bool = true": ["Bool"],
        "type = DT_HALF": ["Type"],
        "string = 'abcdefghijkl'": ["String"],
        "shape = { dim { size: 2 } dim { size: 3 } }": ["TensorShape"],
        "shape = { unknown_rank: true }": [],
        "tensor = { dtype: DT_INT32 tensor_shape { dim { size: 2 } } int_val: 5 }": ["Tensor"],
        "func = { name: 'f' attr { key: 'k' value { i: 3 } } }": ["Function"],
        "list(int) = [1, -2, 3]": ["Int32List", "Int64List", "FloatList", "Int32"],
        "list(int) = []": ["Int32List"],
        "list(float) = [1.5]": ["FloatList"],
        "list(bool) = [true, false]": ["BoolList"],
        "list(type) = [DT_INT8, DT_BOOL]": ["TypeList"],
        "list(string) = ['ab', 'cde']": ["StringList"],
        "list(shape) = [{ dim { size: 2 } }, { dim { size: 1 } dim { size: 1 } }]": [],
        "list(tensor) = [{ dtype: DT_BOOL tensor_shape {} bool_val: true }]": ["TensorList"],
    }

    def read(lib, construction, name, kind):
        getter, room, more = getattr(lib, f"TF_OpKernelConstruction_GetAttr{kind}"), int64s(0, 0, 0), int64s(0, 0, 0)
        if kind == "Function":
            return NameAttrList.FromString(lib.read_buffer(getter(construction, name)))
        if kind == "StringList":
            storage = ctypes.create_string_buffer(5)
            getter(construction, name, room, more, 2, storage, 5)
            return [ctypes.string_at(*pair) for pair in zip(room[:2], more[:2], strict=True)]
        limit = {"Size": [more], "String": [9], "TensorShape": [2]}.get(kind, [2] * kind.endswith("List"))
        getter(construction, name, room, *limit)
        return lib.take_tensor(room[0]).tolist() if kind in ("Tensor", "TensorList") else (list(room), list(more))

    def readings(lib):
        found = {}

        def create(construction):
            for i, kinds in enumerate([*specs.values(), ["Int32"]]):
                found[i] = lib.TF_OpKernelConstruction_HasAttr(construction, name := b"a%d" % i)
                for kind in ["Size", *kinds]:
                    arguments = lib, construction, name, kind
                    found[i, kind] = failure_of(read, *arguments) or read(*arguments)

        run_in_session(lib, plug(lib, giving(0), attrs=[f"a{i}: {s}" for i, s in enumerate(specs)], create=create), ONE)
        return found

    found = readings(lib)

    assert found == readings(reference)
    assert (found[15, "StringList"], found[len(specs), "Int32"]) == ([b"ab", b"cde"], Code.NOT_FOUND)


def test_context_describes_the_node_as_on_tensorflow(lib, reference):
    class Range(ctypes.Structure):
        _fields_ = [("size", ctypes.c_size_t), ("unused", POINTER), ("ends", ctypes.c_int * 2), ("status", POINTER)]

    def answers(lib):
        found, steps = {}, []

        def create(construction):
            node = lib.read_buffer(lib.TF_OpKernelConstruction_GetNodeDef(construction))
            found["node"] = (node := tf.compat.v1.NodeDef.FromString(node)).name, node.input, node.attr["N"].i

        def compute(call):
            context, tensor, ends = call.pointer, POINTER(), Range(status=lib.TF_NewStatus())
            for name in ("NumInputs", "NumOutputs", "GetFrameId", "GetIterId", "GetDeviceId", "GetGraphDefVersion"):
                found[name] = getattr(lib, f"TF_{name}")(context)
            for name in ("DeviceName", "OpKernelName", "ResourceMgrDefaultContainerName"):
                found[name] = text_of(getattr(lib, f"TF_Get{name}")(context))
            for name in ("InputDatatype", "IsHostMemoryInput", "IsRefInput"):
                found[name] = [getattr(lib, f"TF_{name}")(context, i) for i in range(4)]
            found["output"] = lib.TF_ExpectedOutputDataType(context, 0), lib.TF_IsHostMemoryOutput(context, 0)
            found["requested"] = text_of(lib.TF_GetOpKernelRequestedInput(context, 1))
            lib.TF_InputRange(context, b"rest", ctypes.byref(ends))
            lib.TF_GetInputByName(context, b"words", ctypes.byref(tensor))
            found["named"] = list(ends.ends), lib.take_tensor(tensor).tolist()
            found["misnamed"] = [
                failure_of(lib.TF_GetInputByName, context, n, ctypes.byref(tensor)) for n in (b"rest", b"z")
            ]
            found["bad indices"] = (
                failure_of(call.input, 4),
                failure_of(call.input, -1),
                failure_of(call.output, 1, ONE),
            )
            found["threads"] = lib.proto(
                tf.compat.v1.ConfigProto, "TF_GetSerializedConfigProto", context
            ).intra_op_parallelism_threads
            steps.append((lib.TF_StepId(context), lib.TF_GetStepId(context)))
            call.output(0, ONE)

        op = plug(
            lib,
            compute,
            ["x: float", "rest: N * float", "words: string"],
            attrs=["N: int"],
            create=create,
            configure=lambda builder: lib.TF_KernelBuilder_HostMemory(builder, b"x"),
            stateful=True,
        )
        graph = Graph(lib)
        x, words = graph.constant(ONE, "x"), graph.constant(b"abc", "words")
        node, session = graph.add(op, x, [x, x], words, name="probe"), Session(graph, intra_op_parallelism_threads=2)
        session.run(node), session.run(node)
        assert steps[0][0] == steps[0][1] != steps[1][0]
        return found

    found = answers(lib)

    assert found == answers(reference)
    assert found["named"] == ([1, 3], b"abc")


def test_outputs_can_be_allocated_and_filled_later(either_lib, run):
    lib = either_lib

    def compute(call):
        attributes = int64s(9, 1)
        temporary = lib.TF_AllocateTemp(call.pointer, FLOAT, int64s(2), 1, attributes)
        floats_of(lib, temporary)[:] = call.input(0), 5
        lib.TF_DeleteTensor(lib.TF_AllocateOutput(call.pointer, 0, FLOAT, int64s(1, 2), 2, 8))
        output = lib.TF_GetMutableOutput(call.pointer, 0)
        floats_of(lib, output)[:] = lib.take_tensor(temporary)
        lib.TF_DeleteTensor(output)

    assert run(lib, plug(lib, compute), ONE).tolist() == [[1, 5]]


def test_input_is_forwarded_only_if_nothing_else_holds_it(either_lib):
    lib, choices = either_lib, []

    def compute(call):
        x, chosen = call.input(0), ctypes.c_int()
        y = lib.TF_ForwardInputOrAllocateOutput(call.pointer, ints(0), 1, 0, int64s(2), 1, ctypes.byref(chosen))
        floats_of(lib, y)[:] = x + 1
        choices.append(chosen.value)
        lib.TF_DeleteTensor(y)

    op, graph = plug(lib, compute), Graph(lib)
    x = graph.placeholder(tf.float32)
    first = graph.add(op, x)

    results = Session(graph).run([first, graph.add(op, graph.add(op, first))], {x: np.float32([0, 10])})

    assert ([result.tolist() for result in results], choices) == ([[1, 11], [3, 13]], [-1, -1, 0])


def test_inputs_that_a_kernel_keeps_stay_as_they_were(lib):
    kept = []
    op, graph = plug(lib, lambda call: (kept.append(call.tensor(0)), call.output(0, ONE))), Graph(lib)
    x = graph.placeholder(tf.float32)
    node, session = graph.add(op, graph.add("Neg", x)), Session(graph)

    for value in (1, 2):
        session.run(node, {x: np.float32([value] * 3)})
    del session

    assert [(lib.TF_TensorByteSize(tensor), lib.TF_TensorIsAligned(tensor)) for tensor in kept] == [(12, True)] * 2
    assert [lib.take_tensor(tensor).tolist() for tensor in kept] == [[-1] * 3, [-2] * 3]


@pytest.mark.parametrize(
    ("mistake", "code", "message"),
    [
        (lambda call: None, Code.INTERNAL, "nor set output 0"),
        (lambda call: call.output(0, np.int32(1)), Code.INVALID_ARGUMENT, "must be float32, not int32"),
        (lambda c: c.lib.TF_AllocateOutput(c.pointer, 0, INT32, None, 0, 4), Code.INVALID_ARGUMENT, "must be float32"),
        (lambda c: c.lib.TF_AllocateOutput(c.pointer, 0, FLOAT, int64s(-1), 1, 4), Code.INVALID_ARGUMENT, "shape"),
        (lambda c: c.lib.TF_AllocateOutput(c.pointer, 0, FLOAT, None, 1, 4), Code.INVALID_ARGUMENT, "NULL"),
        (lambda c: c.lib.TF_SetOutput(c.pointer, 0, None), Code.INVALID_ARGUMENT, "NULL"),
        (lambda c: c.lib.TF_GetMutableOutput(c.pointer, 0), Code.FAILED_PRECONDITION, "not been set"),
        (lambda c: c.lib.TF_InputDatatype(c.pointer, 1), Code.OUT_OF_RANGE, "no input 1"),
        (lambda c: c.lib.TF_AssignVariable(c.pointer, 0, 0, False, None), Code.INVALID_ARGUMENT, "not a variable"),
        (lambda c: c.lib.TF_OpKernelContext_ForwardRefInputToRefOutput(c.pointer, 0, 0), Code.INVALID_ARGUMENT, "ref"),
        (lambda c: c.lib.TF_GetStream(c.pointer), Code.UNIMPLEMENTED, "CPU"),
    ],
)
def test_mistakes_of_a_kernel_give_a_status(lib, run, mistake, code, message):
    with fails(code, message):
        run(lib, plug(lib, mistake), ONE)


def test_every_function_survives_null_arguments(lib):
    headers = read_headers(ROOT / "include")
    files = [f"tensorflow/c/{name}.h" for name in ("ops", "kernels", "kernels_experimental")]
    declared = " ".join(statement for file in files for statement in headers[file])
    names = [name for name in prototypes() if f"{name}(" in declared]

    for name in names:
        _, parameters, takes_status = prototypes()[name]
        code = failure_of(getattr(lib, name), *[0] * (len(parameters) - takes_status))
        assert (code is not None) == (takes_status and not name.endswith("_Failure")), name
    assert len(names) > 100


def test_run_waits_for_an_asynchronous_kernel(either_lib, run):
    lib = either_lib

    def finish(call, done):
        call.output(0, call.input(0) + 1)
        lib.TF_RunAsyncOpKernelDoneCallback(done)

    op = plug(lib, lambda *arguments: threading.Timer(0.02, finish, arguments).start(), is_async=True)

    assert run(lib, op, ONE) == 2


def test_op_lasts_until_its_deferred_work_is_done(lib):
    def finish(call):
        call.output(0, call.input(0) + 1)
        lib.TF_DecNumDeferredOps(call.pointer)

    def compute(call):
        lib.TF_IncNumDeferredOps(call.pointer)
        threading.Timer(0.02, finish, [call]).start()

    assert run_in_session(lib, plug(lib, compute), ONE) == 2


def test_kernels_run_in_functions_and_loops(lib, reference):
    made, libraries = [], []

    def create(construction):
        made.append(
            tf.compat.v1.NodeDef.FromString(lib.read_buffer(lib.TF_OpKernelConstruction_GetNodeDef(construction)))
        )

    def grow(call):
        libraries.append(lib.proto(FunctionDefLibrary, "TF_GetSerializedFunctionDefLibrary", call.pointer))
        call.output(0, np.append(call.input(0), ONE))

    op = define_op(reference, ["x: float"], ["y: float"], name=define_op(lib, ["x: float"], ["y: float"]))
    define_kernel(lib, op, grow, create=create, configure=lambda builder: lib.TF_KernelBuilder_Label(builder, b"grow"))

    def step(x):
        attrs = {"_kernel": AttrValue(s=b"grow")}
        return tf.compat.v1.get_default_graph().create_op(op, [x], [tf.float32], name="step", attrs=attrs).outputs[0]

    def loop(x):
        invariants = tf.TensorShape([]), tf.TensorShape(None)
        return step(tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, step(y * 2)), (0, x), invariants)[1])

    with Context(lib) as context:
        assert context.run(context.add_traced(loop, tf.TensorSpec([1])), np.float32([3])) == [24, 4, 2, 1, 1]
    assert [(node.op, len(node.input)) for node in made] == [(op, 1)] * 2
    assert len(libraries[0].function) == 3


def test_stateful_kernel_runs_on_every_pass_of_a_counted_loop(lib, reference):
    seen = []
    op = define_op(reference, ["x: float"], stateful=True, name=define_op(lib, ["x: float"], stateful=True))
    define_kernel(lib, op, lambda call: seen.append(call.input(0).tolist()))

    def body(i, x):
        tf.compat.v1.get_default_graph().create_op(op, [x], [])
        return i + 1, x * 2

    with Context(lib) as context:
        loop = context.add_traced(lambda x: tf.while_loop(lambda i, _: i < 3, body, (0, x))[1], tf.TensorSpec([1, 1]))
        assert (context.run(loop, np.float32([[1]])), seen) == ([[8]], [[[1]], [[2]], [[4]]])

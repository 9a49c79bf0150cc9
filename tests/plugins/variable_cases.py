"""Variables, references and lists in plug-ins' kernels. test_loading.py runs these in a process of their own."""

import ctypes
import threading

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.framework.resource_handle_pb2 import ResourceHandleProto

from support.client import Code, Graph, Session, StatusError, StringView
from support.eager import Context, fails, int64s
from support.plugins import POINTER, callback, failure_of, floats_of, ints, plug

FLOAT = tf.float32.as_datatype_enum
PAIR = np.float32([1, 2])


def on_items(lib, function, count):
    """A callback that gives the function the elements of `count` tensors, and deletes those."""

    def call(_, *tensors):
        function(*(floats_of(lib, tensor) for tensor in tensors))
        for tensor in tensors:
            lib.TF_DeleteTensor(tensor)

    return callback(call, *[POINTER] * (1 + count))


def copier(lib):
    return on_items(lib, lambda source, target: np.copyto(target, source), 2)


def variable_tensor(call, index):
    tensor = POINTER()
    call.lib.TF_GetInputTensorFromVariable(
        call.pointer, index, True, False, False, copier(call.lib), ctypes.byref(tensor)
    )
    return tensor


def swap(call):
    lib, holder = call.lib, POINTER()
    lib.TF_MaybeLockVariableInputMutexesInOrder(
        call.pointer, True, False, ints(0, 1), 2, copier(lib), ctypes.byref(holder)
    )
    tensors = [variable_tensor(call, index) for index in (0, 1)]
    a, b = (floats_of(lib, tensor) for tensor in tensors)
    a[:], b[:] = b + 1, a.copy()
    for tensor in tensors:
        lib.TF_DeleteTensor(tensor)
    lib.TF_ReleaseVariableInputLockHolder(holder)


def test_variable_is_assigned_and_updated(either_lib):
    lib, inputs = either_lib, ["v: resource", "x: float"]
    assign = plug(lib, lambda call: lib.TF_AssignVariable(call.pointer, 0, 1, True, copier(lib)), inputs, [])
    multiply = on_items(lib, lambda kept, value: np.multiply(kept, value, out=kept), 2)
    update = plug(lib, lambda c: lib.TF_AssignUpdateVariable(c.pointer, 0, 1, 0, 0, copier(lib), multiply), inputs, [])

    with Context(lib) as context:
        variable = context.variable()
        with pytest.raises(StatusError, match="variable"):
            context.start(update, variable, PAIR)
        context.start(assign, variable, PAIR)
        before = context.start("ReadVariableOp", variable, dtype=tf.float32)
        context.start(update, variable, PAIR * 2)
        for op in (assign, update):
            with fails(Code.INVALID_ARGUMENT):
                context.start(op, variable, np.float32([1, 2, 3]))
        assert (context.value(before), context.read(variable)) == ([1, 2], [2, 8])


def test_locked_variables_change_together_in_any_order_of_inputs(either_lib):
    lib = either_lib
    op, graph = plug(lib, swap, ["a: resource", "b: resource"], []), Graph(lib)
    a, b = (graph.add("VarHandleOp", dtype=tf.float32, shape=[1], shared_name=name) for name in "ab")
    starts = [graph.add("AssignVariableOp", variable, graph.constant(np.float32([0]))) for variable in (a, b)]
    total = graph.add("AddV2", *(graph.add("ReadVariableOp", variable, dtype=tf.float32) for variable in (a, b)))
    swaps, session = [graph.add(op, a, b), graph.add(op, b, a)], Session(graph)
    session.run(targets=starts)
    assert session.run(total) == [0]  # A plan may now take both for constants.

    threads = [threading.Thread(target=lambda s=s: [session.run(targets=[s]) for _ in range(30)]) for s in swaps]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert session.run(total) == [60]


def test_careless_kernel_leaves_variables_unlocked(lib):
    holder, codes = POINTER(), []

    def compute(call):
        lib.TF_MaybeLockVariableInputMutexesInOrder(
            call.pointer, True, False, ints(0, 0), 2, None, ctypes.byref(holder)
        )
        other = threading.Thread(target=lambda: codes.append(failure_of(variable_tensor, call, 0)))
        other.start(), other.join()
        handle = lib.proto(ResourceHandleProto, "TF_GetSerializedResourceHandleProto", call.pointer, 0)
        codes.append((handle.name, handle.dtypes_and_shapes[0].shape.dim[0].size))
        lib.TF_AssignVariable(call.pointer, 0, 1, False, None)
        floats_of(lib, variable_tensor(call, 0))[0] = 9

    with Context(lib) as context:
        variable, value = context.variable(PAIR, "v"), context.handle(PAIR * 2)
        context.start(plug(lib, compute, ["v: resource", "x: float"], []), variable, value)
        assert (context.read(variable), context.value(value)) == ([9, 4], [2, 4])
    lib.TF_ReleaseVariableInputLockHolder(holder)
    assert codes == [Code.FAILED_PRECONDITION, ("v", 2)]


def test_variable_does_not_follow_a_buffer_that_a_kernel_reuses(lib):
    kept = []

    def compute(call):
        kept[:] = kept or [lib.TF_AllocateTemp(call.pointer, FLOAT, None, 0, None)]
        floats_of(lib, kept[0])[:] = call.input(0)
        lib.TF_SetOutput(call.pointer, 0, kept[0])

    with Context(lib) as context:
        op, variable = plug(lib, compute), context.variable()
        context.start("AssignVariableOp", variable, context.start(op, np.float32(1)))
        context.start(op, np.float32(2))
        assert context.read(variable) == 1


def test_references_are_assigned_changed_and_passed_on(either_lib):
    lib, kinds = either_lib, []

    def double(call):
        tensor = variable_tensor(call, 0)
        floats_of(lib, tensor)[:] *= 2
        lib.TF_DeleteTensor(tensor)
        kinds[:] = lib.TF_IsRefInput(call.pointer, 0), lib.TF_InputDatatype(call.pointer, 0)
        lib.TF_OpKernelContext_ForwardRefInputToRefOutput(call.pointer, 0, 0)

    def assign(call):
        lib.TF_AssignRefVariable(call.pointer, 0, 0, 1, True, True, copier(lib))

    assigning = plug(lib, assign, ["v: Ref(float)", "x: float"], ["y: Ref(float)"])
    doubling, graph = plug(lib, double, ["v: Ref(float)"], ["y: Ref(float)"]), Graph(lib)
    variable = graph.add("VariableV2", dtype=tf.float32, shape=[2])
    start = graph.add("Assign", variable, graph.constant(PAIR * 0))
    doubled = graph.add(doubling, graph.add(assigning, variable, graph.constant(PAIR)))
    session = Session(graph)
    session.run(start)

    assert session.run(graph.add("Neg", doubled)).tolist() == [-2, -4]
    assert (session.run(variable).tolist(), kinds) == ([2, 4], [True, FLOAT + 100])
    with Context(lib) as context, pytest.raises(StatusError, match=r"(?i)ref"):
        context.start(doubling, PAIR)


def test_temporary_variable_lasts_until_it_is_destroyed(either_lib):
    lib, text = either_lib, ctypes.create_string_buffer(b"scratch")

    def name(length):
        return ctypes.byref(StringView(ctypes.addressof(text), length))

    def allocate(context, target, dtype, dims, rank, status):
        tensor = lib.TF_AllocateTemp(context, dtype, dims, rank, int64s(9, 0))
        floats_of(lib, tensor)[:] = 10
        lib.TF_TensorBitcastFrom(tensor, dtype, target, dims, rank, status)
        lib.TF_DeleteTensor(tensor)

    allocator = callback(allocate, POINTER, POINTER, ctypes.c_int, POINTER, ctypes.c_int, POINTER)
    make = plug(
        lib,
        lambda c: lib.TF_TemporaryVariable(c.pointer, FLOAT, int64s(2), 1, name(7), allocator),
        [],
        ["y: Ref(float)"],
        stateful=True,
    )
    destroy, misnamed = (
        plug(lib, lambda c, n=n: lib.TF_DestroyTemporaryVariable(c.pointer, 0, name(n)), ["v: Ref(float)"])
        for n in (7, 3)
    )
    graph = Graph(lib)
    total = graph.add("AssignAdd", graph.add(make), graph.constant(PAIR))
    result, mistake, session = graph.add(destroy, total), graph.add(misnamed, total), Session(graph)

    assert [session.run(result).tolist() for _ in range(2)] == [[11, 12]] * 2
    with fails(Code.NOT_FOUND):
        session.run(mistake)


def test_lists_are_added_and_zeroed_item_by_item(lib):
    """TensorFlow crashes in TF_AddNVariant here."""
    add, zero = on_items(lib, lambda a, b, out: np.add(a, b, out=out), 3), on_items(lib, lambda _, out: out.fill(0), 2)
    adding = plug(lib, lambda c: lib.TF_AddNVariant(c.pointer, add), ["xs: N * variant"], ["y: variant"], ["N: int"])
    zeroing = plug(lib, lambda c: lib.TF_ZerosLikeVariant(c.pointer, zero), ["x: variant"], ["y: variant"])

    with Context(lib) as context:
        rows, longer = (
            context.start("TensorListFromTensor", np.float32(v), np.int32([1])) for v in ([[1], [2]], [[0]] * 3)
        )
        results = [context.start(adding, [rows] * 3), context.start(adding, [rows]), context.start(zeroing, rows)]
        stacked = [context.run("TensorListStack", one, np.int32([1]), element_dtype=tf.float32) for one in results]
        assert stacked == [[[3], [6]], [[1], [2]], [[0], [0]]]
        with fails(Code.INVALID_ARGUMENT):
            context.start(adding, [rows, longer])

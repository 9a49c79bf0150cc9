import ctypes
import socket

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, Session, StatusError, array_of
from support.compare import fails_with


def kernel_check(lib, op, device=b"CPU", **attrs):
    builder = lib.TF_NewAttrBuilder(op)
    for name, value in attrs.items():
        if isinstance(value, list):
            values = array_of(ctypes.c_int, [dtype.as_datatype_enum for dtype in value])
            lib.TF_AttrBuilderSetTypeList(builder, name.encode(), values, len(values))
        else:
            lib.TF_AttrBuilderSetType(builder, name.encode(), value.as_datatype_enum)
    try:
        lib.TF_AttrBuilderCheckCanRunOnDevice(builder, device)
    except StatusError as error:
        return error.code
    finally:
        lib.TF_DeleteAttrBuilder(builder)
    return Code.OK


@pytest.mark.parametrize(
    ("op", "attrs", "code"),
    [
        (b"Sqrt", {"T": tf.float32}, Code.OK),
        (b"Switch", {"T": tf.float32}, Code.OK),
        (b"Conv2D", {"T": tf.float32}, Code.OK),
        (b"IdentityN", {"T": [tf.float32, tf.string]}, Code.OK),
        *[(op, {}, Code.OK) for op in (b"Identity", b"NoOp", b"Const", b"PartitionedCall")],
        (b"Sqrt", {"T": tf.int32}, Code.NOT_FOUND),
        (b"Sum", {"T": tf.float32, "Tidx": tf.string}, Code.NOT_FOUND),
        (b"Sqrt", {"T": tf.float32, "device": b"GPU"}, Code.NOT_FOUND),
        (b"Absent", {}, Code.NOT_FOUND),
        (b"Sqrt", {}, Code.INVALID_ARGUMENT),
    ],
)
def test_whether_an_op_can_run(either_lib, op, attrs, code):
    assert kernel_check(either_lib, op, **attrs) == code


def test_op_without_a_kernel_or_with_a_mistyped_attribute(lib):
    assert kernel_check(lib, b"TPUExecute") == Code.NOT_FOUND
    assert kernel_check(lib, b"Sqrt", T=[tf.float32]) == Code.INVALID_ARGUMENT


def test_number_attribute_of_a_list(either_lib):
    assert either_lib.TF_GetNumberAttrForOpListInput(b"AddN", 0) == b"N"
    assert either_lib.TF_GetNumberAttrForOpListInput(b"ParseExample", 2) == b"Nsparse"
    for op in b"Add", b"IdentityN", b"Absent":
        with fails_with(Code.NOT_FOUND, op.decode()):
            either_lib.TF_GetNumberAttrForOpListInput(op, 0)
    for index in -1, 2:
        with fails_with(Code.INVALID_ARGUMENT, "Add"):
            either_lib.TF_GetNumberAttrForOpListInput(b"Add", index)


def test_whether_an_op_is_stateful(either_lib):
    assert [either_lib.TF_OpIsStateful(op) for op in (b"Add", b"RandomUniform")] == [0, 1]
    with fails_with(Code.NOT_FOUND, "Absent"):
        either_lib.TF_OpIsStateful(b"Absent")


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        *[("TF_CreateConfig", arguments) for arguments in [(0, 0, 0), (0, 1, 3), (0, 2, 2**32 - 1)]],
        *[("TF_CreateRunOptions", [trace]) for trace in (0, 1)],
    ],
)
def test_ready_made_options_are_tensorflows(lib, reference, function, arguments):
    ours, theirs = (library.read_buffer(getattr(library, function)(*arguments)) for library in (lib, reference))
    assert ours == theirs


def test_config_can_ask_for_xla(lib):
    """TensorFlow is not asked, since it would turn XLA on for the whole process."""
    options = tf.compat.v1.ConfigProto.FromString(lib.read_buffer(lib.TF_CreateConfig(1, 0, 1))).graph_options
    assert options.optimizer_options.global_jit_level == tf.compat.v1.OptimizerOptions.ON_1


def test_internal_error_status(either_lib):
    status = either_lib.TF_NewStatus()
    either_lib.TF_MakeInternalErrorStatus(status, b"100%s")
    assert (either_lib.TF_GetCode(status), either_lib.TF_Message(status)) == (Code.INTERNAL, b"100%s")
    either_lib.TF_DeleteStatus(status)


def test_init_main_leaves_the_arguments(lib):
    count, arguments = ctypes.c_int(2), ctypes.pointer(array_of(ctypes.c_char_p, [b"program", b"--flag"]))
    lib.TF_InitMain(b"usage", ctypes.byref(count), ctypes.byref(arguments))
    assert arguments.contents[: count.value] == [b"program", b"--flag"]


def test_picked_port_can_be_bound(lib):
    port = lib.TF_PickUnusedPortOrDie()
    with socket.socket() as server:
        server.bind(("127.0.0.1", port))
        assert server.getsockname()[1] == port


def test_named_tensors_pass_through_the_nodes_of_their_number(either_lib):
    lib, graph = either_lib, Graph(either_lib)
    variable = graph.add("VarHandleOp", dtype=tf.float32, shape=[2], shared_name="v")
    argument = graph.placeholder(tf.float32, name="arg_tensor_enqueue_3")
    graph.add("AssignVariableOp", variable, argument, name="fifo_queue_enqueue_3")
    graph.add("ReadVariableOp", variable, name="fifo_queue_dequeue_3", dtype=tf.float32)
    graph.add("NoOp", name="fifo_queue_enqueue_4")
    session, tensor = Session(graph), lib.new_tensor(np.float32([1, 2]))

    lib.TF_EnqueueNamedTensor(session.pointer, 3, tensor)

    assert lib.take_tensor(lib.TF_DequeueNamedTensor(session.pointer, 3)).tolist() == [1, 2]
    for number in 4, 5:
        with fails_with(Code.INTERNAL, "enqueue"):
            lib.TF_EnqueueNamedTensor(session.pointer, number, tensor)
        with fails_with(Code.INTERNAL, "dequeue"):
            lib.TF_DequeueNamedTensor(session.pointer, number)
    assert lib.take_tensor(tensor).tolist() == [1, 2]

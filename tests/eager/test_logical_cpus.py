import numpy as np
import pytest
import tensorflow as tf

from support.client import Code
from support.devices import copy_to, full_name, packed, run_on, shape_of
from support.eager import CPU, Context, fails, int64s
from support.gradients import Tape

CPU1, CPU2 = full_name("CPU:1"), full_name("CPU:2")
X = np.float32([1, 2])
EXPLICIT, SILENT_FOR_INT32 = 0, 3


@pytest.fixture
def three(either_lib):
    with Context(either_lib, device_count={"CPU": 3, "GPU": 0}) as context:
        yield context


@pytest.fixture
def tfc_three(lib):
    with Context(lib, device_count={"CPU": 3}) as context:
        yield context


def listed(context):
    lib = context.lib
    devices = context.own(lib.TFE_ContextListDevices(context.pointer), lib.TF_DeleteDeviceList)
    indices = range(lib.TF_DeviceListCount(devices))
    assert {lib.TF_DeviceListType(devices, index) for index in indices} == {b"CPU"}
    assert len({lib.TF_DeviceListIncarnation(devices, index) for index in indices}) == len(indices)
    return [lib.TF_DeviceListName(devices, index) for index in indices]


def variable_on(context, device, value=None):
    handle = run_on(context, device, "VarHandleOp", dtype=tf.float32, shape=None, shared_name="v")
    if value is not None:
        context.start("AssignVariableOp", handle, np.float32(value))
    return handle


def test_the_config_counts_cpus(three):
    assert listed(three) == [CPU, CPU1, CPU2]
    with fails(Code.NOT_FOUND):
        Context(three.lib, device_count={"CPU": 0})


def test_cpus_are_added_once(ctx):
    ctx.lib.TFE_SetLogicalCpuDevices(ctx.pointer, -1, None)
    ctx.lib.TFE_SetLogicalCpuDevices(ctx.pointer, 2, None)
    with fails(Code.INVALID_ARGUMENT, "CPU:1"):
        ctx.lib.TFE_SetLogicalCpuDevices(ctx.pointer, 3, b"")
    ctx.lib.TFE_SetLogicalCpuDevices(ctx.pointer, 2, b"/job:x/replica:0/task:1")

    assert listed(ctx) == [CPU, CPU1, b"/job:x/replica:0/task:1/device:CPU:1"]


@pytest.mark.parametrize(("count", "prefix", "match"), [(2**31 - 1, None, "at most 256"), (2, b"host", "full device")])
def test_bad_requests_add_nothing(tfc_ctx, count, prefix, match):
    with fails(Code.INVALID_ARGUMENT, match):
        tfc_ctx.lib.TFE_SetLogicalCpuDevices(tfc_ctx.pointer, count, prefix)

    assert listed(tfc_ctx) == [CPU]


def test_a_copy_lies_on_its_device(three):
    lib, copy = three.lib, copy_to(three, X, b"CPU:1")

    assert lib.TFE_TensorHandleDeviceName(copy) == lib.TFE_TensorHandleBackingDeviceName(copy) == CPU1
    assert (lib.TFE_TensorHandleDeviceType(copy), lib.TFE_TensorHandleDeviceID(copy)) == (b"CPU", 1)
    assert three.value(copy) == [1, 2]
    assert lib.TFE_TensorHandleDeviceName(copy_to(three, copy, CPU)) == CPU
    with fails(Code.INVALID_ARGUMENT, "CPU:3"):
        copy_to(three, X, b"/device:CPU:3")


def test_lent_memory_lies_on_its_device(tfc_three):
    lib, arguments = tfc_three.lib, (1, int64s(2), 1, X.ctypes.data, X.nbytes, None, None)
    handle = tfc_three.own(lib.TFE_NewTensorHandleFromDeviceMemory(tfc_three.pointer, CPU2, *arguments))

    assert (lib.TFE_TensorHandleDeviceName(handle), tfc_three.value(handle)) == (CPU2, [1, 2])


def test_ops_and_functions_run_where_they_are_placed(three):
    lib, x = three.lib, copy_to(three, X, CPU1)
    function = three.add_traced(lambda x: x + 1, tf.TensorSpec([2]))
    op = three.op("AddV2", x, X)
    lib.TFE_OpSetDevice(op, b"/cpu:2")
    [total] = three.execute(op)

    assert (lib.TFE_OpGetDevice(op), lib.TFE_TensorHandleDeviceName(total), three.value(total)) == (CPU2, CPU2, [2, 4])
    assert lib.TFE_TensorHandleDeviceName(run_on(three, CPU2, function, x)) == CPU2
    assert lib.TFE_TensorHandleDeviceName(three.start("Neg", x)) == CPU
    with fails(Code.INVALID_ARGUMENT, "CPU:5"):
        run_on(three, b"/cpu:5", "Neg", x)


def test_a_replaced_function_is_planned_again_on_every_cpu(tfc_three):
    for addend in (1, 2):
        definition = tf.function(lambda x, k=addend: x + k).get_concrete_function(tf.TensorSpec([2])).function_def
        definition.signature.name = "f"
        tfc_three.add_function(definition)
        assert tfc_three.value(run_on(tfc_three, CPU2, "f", X)) == [1 + addend, 2 + addend]
        tfc_three.lib.TFE_ContextRemoveFunction(tfc_three.pointer, b"f")


def test_each_cpu_has_its_own_variables_and_runs_their_ops(three):
    first, second = variable_on(three, CPU, 1), variable_on(three, CPU1, 2)
    value = run_on(three, CPU2, "ReadVariableOp", second, dtype=tf.float32)

    assert [three.read(first), three.value(value), three.read(variable_on(three, CPU1))] == [1, 2, 2]
    assert three.lib.TFE_TensorHandleDeviceName(value) == three.lib.TFE_TensorHandleDeviceName(second) == CPU1
    assert three.lib.TFE_TensorHandleBackingDeviceName(second) == CPU


@pytest.mark.parametrize("policy", [EXPLICIT, SILENT_FOR_INT32])
def test_a_strict_policy_refuses_inputs_from_other_cpus(either_lib, policy):
    with Context(either_lib, policy=policy, device_count={"CPU": 2}) as context:
        with fails(Code.INVALID_ARGUMENT, "CPU:1"):
            run_on(context, CPU1, "Neg", X)
        assert context.value(run_on(context, CPU1, "Neg", run_on(context, CPU1, "Identity", X))) == [-1, -2]
        if policy == SILENT_FOR_INT32:
            assert context.value(run_on(context, CPU1, "Neg", np.int32(1))) == -1


def test_queued_ops_and_handles_that_outlive_their_context(lib):
    with Context(lib, is_async=True, device_count={"CPU": 2}) as context:
        kept = lib.TFE_TensorHandleCopySharingTensor(run_on(context, CPU1, "Neg", X))

    with Context(lib) as context:
        assert (lib.TFE_TensorHandleDeviceName(context.own(kept)), context.run("Neg", kept)) == (CPU1, [1, 2])


def test_a_gradient_passes_through_a_copy(tfc_three):
    x = tfc_three.handle(X)
    with Tape(tfc_three, x) as tape:
        y = run_on(tfc_three, CPU1, "Square", copy_to(tfc_three, x, CPU1))

    assert tfc_three.value(tape.gradient([y], [x])[0]) == [2, 4]


def test_a_packed_handle_lies_on_a_composite_device(three):
    lib, a, b = three.lib, three.handle(X), copy_to(three, X, CPU1)
    handles = [packed(three, a, b), packed(three, b, a), packed(three, a, b)]

    assert [lib.TFE_TensorHandleDeviceName(h) for h in handles] == [full_name(f"COMPOSITE:{n}") for n in (0, 1, 0)]
    assert (lib.TFE_TensorHandleDeviceType(handles[1]), lib.TFE_TensorHandleDeviceID(handles[1])) == (b"COMPOSITE", 1)
    assert (lib.TFE_TensorHandleDataType(handles[0]), shape_of(lib, handles[0])) == (1, [2])
    for refused in (lib.TFE_TensorHandleResolve, lib.TFE_TensorHandleDevicePointer):
        with fails(Code.INVALID_ARGUMENT):
            refused(handles[0])
    assert listed(three) == [CPU, CPU1, CPU2]


def test_an_op_reads_the_part_on_its_own_cpu(tfc_three):
    context = tfc_three
    both = packed(context, variable_on(context, CPU, 1), variable_on(context, CPU1, 2))
    function = context.add_traced(lambda x: -x, tf.TensorSpec([2]))

    assert [context.value(run_on(context, on, "ReadVariableOp", both, dtype=tf.float32)) for on in (CPU, CPU1)] == [
        1,
        2,
    ]
    with fails(Code.INVALID_ARGUMENT, "no part on .*CPU:2"):
        run_on(context, CPU2, "ReadVariableOp", both, dtype=tf.float32)
    with fails(Code.UNIMPLEMENTED, "packed"):
        context.start(function, packed(context, context.handle(X)))


def test_what_cannot_be_packed(tfc_ctx):
    x = tfc_ctx.handle(X)
    for handles in [(), (x, None), (x, tfc_ctx.handle(np.int32(1))), (packed(tfc_ctx, x),)]:
        with fails(Code.INVALID_ARGUMENT):
            packed(tfc_ctx, *handles)

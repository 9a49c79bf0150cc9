from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code
from support.eager import CPU, Context, fails

EXPLICIT, WARN, SILENT = range(3)
ONE = np.float32(1)


def test_has_one_cpu(ctx):
    lib = ctx.lib
    devices = ctx.own(lib.TFE_ContextListDevices(ctx.pointer), lib.TF_DeleteDeviceList)
    assert lib.TF_DeviceListCount(devices) == 1
    assert (lib.TF_DeviceListName(devices, 0), lib.TF_DeviceListType(devices, 0)) == (CPU, b"CPU")
    with lib.buffer() as buffer:
        lib.TFE_HostAddressSpace(ctx.pointer, buffer)
        assert lib.read_buffer(buffer) == b"/job:localhost/replica:0/task:0"


def test_refuses_a_damaged_config(ctx):
    options = ctx.own(ctx.lib.TFE_NewContextOptions(), ctx.lib.TFE_DeleteContextOptions)
    with fails(Code.INVALID_ARGUMENT):
        ctx.lib.TFE_ContextOptionsSetConfig(options, b"\xff\xff", 2)


def test_the_placement_policy_is_silent_by_default(ctx):
    assert ctx.lib.TFE_ContextGetDevicePlacementPolicy(ctx.pointer) == SILENT


def test_each_thread_has_its_own_placement_policy(either_lib):
    with Context(either_lib, policy=WARN) as ctx, ThreadPoolExecutor(1) as other:
        either_lib.TFE_ContextSetThreadLocalDevicePlacementPolicy(ctx.pointer, EXPLICIT)
        assert either_lib.TFE_ContextGetDevicePlacementPolicy(ctx.pointer) == EXPLICIT
        assert other.submit(either_lib.TFE_ContextGetDevicePlacementPolicy, ctx.pointer).result() == WARN


def negation_on(ctx, device):
    op = ctx.op("Neg", ONE)
    ctx.lib.TFE_OpSetDevice(op, device)
    return op


@pytest.mark.parametrize("device", [b"", CPU, b"/cpu:0", b"/device:CPU:0", b"/device:CPU:*", b"/task:0"])
def test_an_op_names_its_device_in_full_once_it_has_run(ctx, device):
    op = negation_on(ctx, device)
    assert ctx.results(op) == [-1]
    assert ctx.lib.TFE_OpGetDevice(op) == CPU


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        (None, b""),
        (CPU, CPU),
        (b"/CPU:0", b"/device:CPU:0"),
        (b"/gpu:1", b"/device:GPU:1"),
        (b"/device:CPU", b"/device:CPU:*"),
        (b"/task:0/job:a/replica:*", b"/job:a/task:0"),
    ],
)
def test_device_names_are_made_canonical(ctx, given, shown):
    assert ctx.lib.TFE_OpGetDevice(negation_on(ctx, given)) == shown


@pytest.mark.parametrize("device", [b"/nonsense", b"CPU:0", b"/task:x"])
def test_refuses_a_malformed_device(ctx, device):
    with fails(Code.INVALID_ARGUMENT):
        negation_on(ctx, device)


@pytest.mark.parametrize("device", [b"/device:GPU:0", b"/device:CPU:1"])
def test_an_absent_device_needs_soft_placement(ctx, device):
    with fails(Code.INVALID_ARGUMENT):
        ctx.execute(negation_on(ctx, device))
    ctx.lib.TFE_ContextSetSoftDevicePlacement(ctx.pointer, True)
    assert ctx.results(negation_on(ctx, device)) == [-1]


def test_the_config_can_ask_for_soft_placement(either_lib):
    with Context(either_lib, allow_soft_placement=True) as ctx:
        assert ctx.results(negation_on(ctx, b"/device:GPU:0")) == [-1]


def test_switches_for_other_runtimes_change_no_result(ctx):
    lib = ctx.lib
    lib.TFE_ContextOptionsSetTfrt(ctx.own(lib.TFE_NewContextOptions(), lib.TFE_DeleteContextOptions), False)
    lib.TFE_ContextSetRunEagerOpAsFunction(ctx.pointer, True)
    lib.TFE_ContextSetJitCompileRewrite(ctx.pointer, False)
    lib.TFE_ContextSetLogDevicePlacement(ctx.pointer, False)
    lib.TFE_ContextStartStep(ctx.pointer)
    assert ctx.run("Neg", ONE) == -1
    lib.TFE_ContextEndStep(ctx.pointer)
    with lib.buffer() as names:
        lib.TFE_GetExecutedOpNames(ctx.pointer, names)
        assert lib.read_buffer(names) == b""


def exported(ctx):
    return ctx.lib.proto(tf.compat.v1.RunMetadata, "TFE_ContextExportRunMetadata", ctx.pointer)


@pytest.mark.parametrize("switch", ["RunMetadata", "GraphCollection"])
def test_records_the_functions_that_run_while_enabled(ctx, switch):
    name = ctx.add_traced(lambda x: -x, tf.TensorSpec([]))
    getattr(ctx.lib, f"TFE_ContextEnable{switch}")(ctx.pointer)
    ctx.run(name, ONE)
    assert len(exported(ctx).function_graphs) == 1
    assert not exported(ctx).function_graphs

    ctx.run(ctx.add_traced(lambda x: x + x, tf.TensorSpec([])), ONE)
    getattr(ctx.lib, f"TFE_ContextDisable{switch}")(ctx.pointer)
    ctx.run(name, ONE)
    assert not exported(ctx).function_graphs


def test_run_metadata_names_each_op(tfc_ctx):
    tfc_ctx.lib.TFE_ContextEnableRunMetadata(tfc_ctx.pointer)
    tfc_ctx.run("Abs", tfc_ctx.start("Neg", ONE))
    [device] = exported(tfc_ctx).step_stats.dev_stats
    assert (device.device.encode(), [node.node_name for node in device.node_stats]) == (CPU, ["Neg", "Abs"])

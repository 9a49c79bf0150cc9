import numpy as np
import pytest
import tensorflow as tf

from support.client import Code
from support.command import ROOT, output_of
from support.devices import WrappingDevice, copy_to, full_name, packed, run_on, shape_of
from support.eager import CPU, Context, fails
from support.gradients import Tape

X = np.float32([[1, 2, 3]])


@pytest.fixture
def device(ctx):
    return WrappingDevice(ctx).register()


def ops_seen(device):
    return [entry[0] for entry in device.log if isinstance(entry, tuple)]


def test_a_registered_device_is_known_but_not_listed(ctx, device):
    devices = ctx.own(ctx.lib.TFE_ContextListDevices(ctx.pointer), ctx.lib.TF_DeleteDeviceList)
    names = [device.name, CPU, full_name("CUSTOM:1"), b"/device:CUSTOM:0"]

    assert [ctx.lib.TFE_IsCustomDevice(ctx.pointer, name) for name in names] == [True, False, False, False]
    assert ctx.lib.TF_DeviceListCount(devices) == 1


@pytest.mark.parametrize(
    ("name", "code"),
    [(full_name("CUSTOM:0"), Code.ALREADY_EXISTS), (CPU, Code.ALREADY_EXISTS), (b"/device:X:0", Code.INVALID_ARGUMENT)],
)
def test_a_refused_device_is_deleted(ctx, device, name, code):
    refused = WrappingDevice(ctx)
    refused.name = name
    with fails(code):
        refused.register()

    assert (refused.log, device.log) == (["deleted"], [])


@pytest.mark.parametrize(
    "member", ["version", "copy_tensor_to_device", "copy_tensor_from_device", "execute", "delete_device"]
)
def test_a_malformed_device_is_refused(tfc_ctx, member):
    refused = WrappingDevice(tfc_ctx, **{member: 0})
    with fails(Code.INVALID_ARGUMENT, member):
        refused.register()

    assert refused.log == ["deleted"] * (member != "delete_device")
    assert not tfc_ctx.lib.TFE_IsCustomDevice(tfc_ctx.pointer, refused.name)


@pytest.mark.parametrize("member", ["version", "num_dims", "dim", "deallocator"])
def test_a_malformed_handle_is_refused(tfc_ctx, member):
    device = WrappingDevice(tfc_ctx).register()
    device.members[member], inner = 0, tfc_ctx.handle(X)
    with fails(Code.INVALID_ARGUMENT, member):
        device.wrap(inner if member == "deallocator" else tfc_ctx.lib.TFE_TensorHandleCopySharingTensor(inner))

    assert device.log == ["free"] * (member != "deallocator")


def test_a_handle_for_an_unknown_device_is_deallocated(ctx):
    device = WrappingDevice(ctx)
    with fails(Code.INVALID_ARGUMENT, "CUSTOM:0"):
        device.wrap(ctx.lib.TFE_TensorHandleCopySharingTensor(ctx.handle(X)))

    assert device.log == ["free"]


def test_handles_are_freed_once_and_the_device_with_its_context(either_lib):
    with Context(either_lib) as context:
        device = WrappingDevice(context).register()
        context.own(either_lib.TFE_TensorHandleCopySharingTensor(copy_to(context, X, device.name)))

    assert device.log == ["in", "free", "deleted"]


def test_a_handle_describes_itself(ctx, device):
    lib, x = ctx.lib, copy_to(ctx, X, device.name)

    assert lib.TFE_TensorHandleDeviceName(x) == lib.TFE_TensorHandleBackingDeviceName(x) == device.name
    assert (lib.TFE_TensorHandleDeviceType(x), lib.TFE_TensorHandleDeviceID(x)) == (b"CUSTOM", 0)
    assert (lib.TFE_TensorHandleDataType(x), device.log) == (1, ["in"])
    assert (shape_of(lib, x), lib.TFE_TensorHandleNumElements(x)) == ([1, 3], 3)
    assert lib.TFE_TensorHandleDeviceName(lib.TFE_TensorHandleDevicePointer(x)) == CPU


def test_resolving_and_copying_bring_a_tensor_back(ctx, device):
    x = copy_to(ctx, X, device.name)

    assert ctx.value(x) == ctx.value(copy_to(ctx, x, CPU)) == X.tolist()
    assert device.log == ["in", ("out", CPU), ("out", CPU)]


def test_ops_follow_their_placement_or_else_their_inputs(ctx, device):
    x = run_on(ctx, device.name, "Neg", X)
    total = ctx.start("AddN", [X, x, x])
    product = run_on(ctx, CPU, "MatMul", total, X, transpose_b=True)

    assert device.log[:3] == [("Neg", device.name), ("AddN", b""), ("out", CPU)]
    assert [ctx.lib.TFE_TensorHandleDeviceName(handle) for handle in (total, product)] == [device.name, CPU]
    assert ctx.value(product) == [[-14]]


def test_attributes_functions_and_errors_pass_through(ctx, device):
    x, function = copy_to(ctx, X, device.name), ctx.add_traced(lambda x: [x + 1, x * 2], tf.TensorSpec([1, 3]))

    assert ctx.run("MatMul", x, x, transpose_b=True) == [[14]]
    assert ctx.results(ctx.op(function, x)) == [[[2, 3, 4]], [[2, 4, 6]]]
    with fails(Code.INVALID_ARGUMENT):
        ctx.start("MatMul", x, x)
    assert [name for name in ops_seen(device) if name != "out"] == ["MatMul", function, "MatMul"]


def test_a_resource_decides_where_its_ops_run(ctx, device):
    own, plain = run_on(ctx, device.name, "VarHandleOp", dtype=tf.float32, shape=None), ctx.variable()
    run_on(ctx, CPU, "AssignVariableOp", own, X)
    ctx.start("AssignVariableOp", plain, ctx.start("ReadVariableOp", own, dtype=tf.float32))

    assert ctx.read(plain) == X.tolist()
    assert ops_seen(device) == ["VarHandleOp", "AssignVariableOp", "ReadVariableOp", "out"]


def test_inputs_on_two_custom_devices_are_refused(ctx, device):
    other = WrappingDevice(ctx, "CUSTOM:1").register()
    with fails(Code.INVALID_ARGUMENT, "CUSTOM:0.*CUSTOM:1"):
        ctx.start("AddV2", copy_to(ctx, X, device.name), copy_to(ctx, X, other.name))


@pytest.mark.parametrize("pins", [False, True])
def test_a_device_may_choose_its_ops(ctx, pins):
    device = WrappingDevice(ctx, shall_pin_to_this_device=lambda *_: pins).register()
    x = copy_to(ctx, X, device.name)

    names = {ctx.lib.TFE_TensorHandleDeviceName(run_on(ctx, asked, "Neg", x)) for asked in (b"", CPU)}

    assert names == {device.name if pins else CPU}


def test_a_device_may_pack(ctx, device):
    def last(context, handles, count, status, _):
        return ctx.lib.TFE_TensorHandleCopySharingTensor(handles[count - 1])

    packer = WrappingDevice(ctx, "CUSTOM:1", pack=last).register()

    assert ctx.value(packed(ctx, copy_to(ctx, X, packer.name), ctx.handle(-X))) == (-X).tolist()
    with fails(Code.UNIMPLEMENTED):
        packed(ctx, copy_to(ctx, X, device.name))


@pytest.mark.parametrize(
    ("given", "count", "match"),
    [([X], 1, "1 outputs in place of 2"), ([X, X], 3, "3 outputs"), ([X, None], 2, "NULL"), ([X, 1.0], 2, "float64")],
)
def test_wrong_outputs_give_a_status_and_are_freed(tfc_ctx, given, count, match):
    def execute(op, output_count, outputs, *_):
        output_count[0] = count
        for index, value in enumerate(given):
            if value is not None:
                outputs[index] = device.wrap(tfc_ctx.lib.TFE_TensorHandleCopySharingTensor(tfc_ctx.handle(value)))

    device = WrappingDevice(tfc_ctx, execute=execute).register()
    with fails(Code.INTERNAL, match):
        run_on(tfc_ctx, device.name, "IdentityN", [X, X])

    assert device.log == ["free"] * sum(value is not None for value in given)


def test_wrong_copies_give_a_status(tfc_ctx):
    def same(context, handle, *_):
        return tfc_ctx.lib.TFE_TensorHandleCopySharingTensor(handle)

    device = WrappingDevice(tfc_ctx, copy_tensor_to_device=lambda *_: None, copy_tensor_from_device=same).register()

    with fails(Code.INTERNAL, "NULL"):
        copy_to(tfc_ctx, X, device.name)
    with fails(Code.INTERNAL, "in place of .*CPU:0"):
        tfc_ctx.value(run_on(tfc_ctx, device.name, "Neg", X))


@pytest.mark.parametrize("members", [{"num_dims": lambda *_: 17}, {"num_dims": lambda *_: -2}, {"dim": lambda *_: -2}])
def test_an_impossible_shape_gives_a_status(tfc_ctx, members):
    device = WrappingDevice(tfc_ctx, **{"dim": lambda *_: 1} | members).register()
    with fails(Code.INVALID_ARGUMENT, "shape of a tensor on .*CUSTOM:0"):
        tfc_ctx.lib.TFE_TensorHandleNumElements(copy_to(tfc_ctx, X, device.name))


def test_a_handle_that_outlives_its_device_gives_statuses(lib, tfc_ctx):
    with Context(lib) as context:
        device = WrappingDevice(context).register()
        kept = tfc_ctx.own(lib.TFE_TensorHandleCopySharingTensor(copy_to(context, X, device.name)))

    assert lib.TFE_TensorHandleDeviceName(kept) == device.name
    with fails(Code.FAILED_PRECONDITION, "deleted"):
        tfc_ctx.value(kept)
    with fails(Code.INVALID_ARGUMENT, "CUSTOM:0"):
        tfc_ctx.start("Neg", kept)
    with fails(Code.INVALID_ARGUMENT, "CUSTOM:0"):
        lib.TFE_HandleToDLPack(kept)


def test_the_threads_device_takes_unplaced_ops_but_not_its_own(tfc_ctx):
    lib, device = tfc_ctx.lib, WrappingDevice(tfc_ctx).register()
    lib.TFC_ContextSetDeviceForThread(tfc_ctx.pointer, b"/device:CUSTOM:0")
    with fails(Code.INVALID_ARGUMENT, "no device"):
        lib.TFC_ContextSetDeviceForThread(tfc_ctx.pointer, b"/device:CUSTOM:1")
    tfc_ctx.start("Neg", X)
    run_on(tfc_ctx, CPU, "Square", X)
    assert lib.TFC_ContextGetDeviceForThread(tfc_ctx.pointer) == device.name
    lib.TFC_ContextSetDeviceForThread(tfc_ctx.pointer, None)
    tfc_ctx.start("Abs", X)

    assert (device.log, lib.TFC_ContextGetDeviceForThread(tfc_ctx.pointer)) == ([("Neg", device.name)], b"")


def test_a_tape_differentiates_ops_and_copies_on_the_device(tfc_ctx):
    device, x = WrappingDevice(tfc_ctx).register(), tfc_ctx.handle(X)
    with Tape(tfc_ctx, x) as tape:
        y = tfc_ctx.start("Sum", tfc_ctx.start("Square", copy_to(tfc_ctx, x, device.name)), np.int32(1))
    [gradient] = tape.gradient([y], [x])

    assert tfc_ctx.lib.TFE_TensorHandleDeviceName(gradient) == device.name
    assert tfc_ctx.value(gradient) == [[2, 4, 6]]


def test_in_cpp_the_structs_start_with_their_defaults():
    source = """#include "tensorflow/c/eager/c_api_experimental.h"
        constexpr TFE_CustomDevice device{};
        constexpr TFE_CustomDeviceTensorHandle methods{};
        static_assert(device.version == 4 && methods.version == 4);"""

    assert output_of("g++", "-xc++", "-std=c++17", f"-I{ROOT}/include", "-fsyntax-only", "-", input=source) == ""

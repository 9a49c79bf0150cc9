import ctypes

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code
from support.eager import CPU, Context, Deallocator, fails, int64s

FLOAT = tf.float32.as_datatype_enum
MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)
GETTERS = "NumDims NumElements DeviceName BackingDeviceName DeviceType DeviceID Resolve CopySharingTensor DevicePointer"


def test_describes_its_tensor(ctx):
    lib, handle = ctx.lib, ctx.handle(MATRIX)
    assert lib.TFE_TensorHandleDataType(handle) == FLOAT
    assert [lib.TFE_TensorHandleDim(handle, axis) for axis in range(lib.TFE_TensorHandleNumDims(handle))] == [2, 3]
    assert (lib.TFE_TensorHandleNumElements(handle), lib.TFE_TensorHandleDeviceMemorySize(handle)) == (6, 24)
    assert lib.TFE_TensorHandleDeviceName(handle) == lib.TFE_TensorHandleBackingDeviceName(handle) == CPU
    assert (lib.TFE_TensorHandleDeviceType(handle), lib.TFE_TensorHandleDeviceID(handle)) == (b"CPU", 0)
    info = ctx.own(lib.TFE_TensorHandleTensorDebugInfo(handle), lib.TFE_DeleteTensorDebugInfo)
    assert (lib.TFE_TensorDebugInfoOnDeviceNumDims(info), lib.TFE_TensorDebugInfoOnDeviceDim(info, 1)) == (2, 3)


@pytest.mark.parametrize("getter", [*GETTERS.split(), "DeviceMemorySize"])
def test_getters_refuse_null(either_lib, getter):
    with fails(Code.INVALID_ARGUMENT):
        getattr(either_lib, f"TFE_TensorHandle{getter}")(None)


@pytest.mark.parametrize("axis", [-1, 2])
def test_refuses_an_absent_axis(tfc_ctx, axis):
    with fails(Code.INVALID_ARGUMENT, "no dimension"):
        tfc_ctx.lib.TFE_TensorHandleDim(tfc_ctx.handle(MATRIX), axis)


def test_shares_the_memory_of_its_tensor(ctx):
    lib = ctx.lib
    tensor = ctx.own(lib.TFE_AllocateHostTensor(ctx.pointer, FLOAT, int64s(2, 3), 2), lib.TF_DeleteTensor)
    assert lib.TF_TensorByteSize(tensor) == 24
    first = ctx.own(lib.TFE_NewTensorHandle(tensor))
    for handle in (
        first,
        ctx.own(lib.TFE_NewTensorHandleFromTensor(ctx.pointer, tensor)),
        ctx.own(lib.TFE_TensorHandleCopySharingTensor(first)),
        ctx.own(lib.TFE_TensorHandleCopyToDevice(first, ctx.pointer, b"CPU:0")),
        ctx.start("Identity", first),
    ):
        resolved = ctx.own(lib.TFE_TensorHandleResolve(handle), lib.TF_DeleteTensor)
        assert lib.TF_TensorData(resolved) == lib.TFE_TensorHandleDevicePointer(handle) == lib.TF_TensorData(tensor)
    assert lib.TF_TensorMaybeMove(tensor) is None


def test_cannot_be_copied_to_an_absent_device(ctx):
    with fails(Code.INVALID_ARGUMENT):
        ctx.lib.TFE_TensorHandleCopyToDevice(ctx.handle(MATRIX), ctx.pointer, b"/device:GPU:0")


def test_copies_a_scalar(ctx):
    number = ctypes.c_float(2.5)
    handle = ctx.own(ctx.lib.TFE_NewTensorHandleFromScalar(FLOAT, ctypes.byref(number), 4))
    number.value = 0
    assert ctx.value(handle) == 2.5


def test_holds_strings(ctx):
    texts = [b"", b"short", b"long enough to need memory of its own"]
    assert ctx.run("Identity", np.array(texts, object)) == texts


def test_outlives_its_context(either_lib):
    with Context(either_lib) as ctx:
        handle = either_lib.TFE_TensorHandleCopySharingTensor(ctx.start("Neg", MATRIX))
    assert ctx.value(handle) == (-MATRIX).tolist()
    either_lib.TFE_DeleteTensorHandle(handle)


def test_lent_memory_goes_back_with_the_last_reference(ctx):
    lib, returned = ctx.lib, []
    data = lib.TFE_TensorHandleDevicePointer(ctx.handle(MATRIX))
    give_back = Deallocator(lambda *arguments: returned.append(arguments))
    handle = lib.TFE_NewTensorHandleFromDeviceMemory(ctx.pointer, CPU, FLOAT, int64s(6), 1, data, 24, give_back, 7)
    op = ctx.op("Neg", handle)
    lib.TFE_DeleteTensorHandle(handle)
    assert returned == []
    assert ctx.results(op) == [(-MATRIX).ravel().tolist()]
    assert returned == [(data, 24, 7)]
    assert np.frombuffer(ctypes.string_at(data, 24), np.float32).tolist() == list(range(6))


def test_lent_memory_goes_back_when_the_device_is_absent(ctx):
    returned = []
    give_back = Deallocator(lambda *arguments: returned.append(arguments))
    with fails(Code.INVALID_ARGUMENT):
        ctx.lib.TFE_NewTensorHandleFromDeviceMemory(ctx.pointer, b"GPU:0", FLOAT, None, 0, 64, 4, give_back, 7)
    assert returned == [(64, 4, 7)]


def test_lent_memory_may_be_misaligned_but_not_short(tfc_ctx):
    memory = ctypes.create_string_buffer(b"." + MATRIX.tobytes())
    arguments = tfc_ctx.pointer, CPU, FLOAT, int64s(2, 3), 2, ctypes.addressof(memory) + 1
    handle = tfc_ctx.own(tfc_ctx.lib.TFE_NewTensorHandleFromDeviceMemory(*arguments, 24, None, None))
    assert tfc_ctx.run("MatMul", handle, handle, transpose_b=True) == (MATRIX @ MATRIX.T).tolist()
    with fails(Code.INVALID_ARGUMENT, "too few"):
        tfc_ctx.lib.TFE_NewTensorHandleFromDeviceMemory(*arguments, 23, None, None)

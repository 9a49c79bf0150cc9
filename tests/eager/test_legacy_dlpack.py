"""DLPack under TensorFlow's C++ names, against NumPy. tests/c/api/test_dlpack.c has what only tfc does."""

import ctypes
import weakref

import numpy as np
import pytest

from support.client import Code

POINTER = ctypes.c_void_p
capsule_pointer = ctypes.PYFUNCTYPE(POINTER, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
rename_capsule = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_SetName", ctypes.pythonapi)
)
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, POINTER, ctypes.c_char_p, POINTER)(
    ("PyCapsule_New", ctypes.pythonapi)
)
FRESH, USED = b"dltensor", b"used_dltensor"
PARAMETERS = {
    "TFE_GetDLDevice": "P16TFE_TensorHandleP10TSL_Status",
    "TFE_HandleToDLPack": "P16TFE_TensorHandleP10TSL_Status",
    "TFE_HandleFromDLPack": "PvP10TSL_StatusP11TFE_Context",
    "TFE_CallDLManagedTensorDeleter": "Pv",
}


def call(ctx, name, *arguments):
    function = ctypes.CDLL(ctx.lib.path)[f"_ZN10tensorflow{len(name)}{name}E{PARAMETERS[name]}"]
    function.restype = POINTER
    return function(*map(POINTER, arguments))


@pytest.fixture
def status(ctx):
    return ctx.own(ctx.lib.TF_NewStatus(), ctx.lib.TF_DeleteStatus)


def take_over(ctx, array, status):
    capsule = array.__dlpack__()
    handle = call(ctx, "TFE_HandleFromDLPack", capsule_pointer(capsule, FRESH), status, ctx.pointer)
    if handle:
        rename_capsule(capsule, USED)
    return handle


class Producer:
    def __init__(self, managed):
        self.capsule = new_capsule(managed, FRESH, None)

    def __dlpack__(self, **_):
        return self.capsule


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int64", "float16", "float32", "complex128"])
def test_an_export_shares_memory(ctx, status, dtype):
    value = np.arange(6).reshape(2, 3).astype(dtype)
    handle = ctx.start("Identity", value)
    array = np.from_dlpack(Producer(call(ctx, "TFE_HandleToDLPack", handle, status)))
    np.testing.assert_array_equal(array, value, strict=True)
    assert array.ctypes.data == ctx.lib.TFE_TensorHandleDevicePointer(handle)


def test_an_import_shares_memory_until_the_last_export_goes(ctx, status):
    array = np.arange(6.0)
    handle, alive = take_over(ctx, array, status), weakref.ref(array)
    assert ctx.lib.TFE_TensorHandleDevicePointer(handle) == array.ctypes.data
    exported = call(ctx, "TFE_HandleToDLPack", handle, status)
    ctx.lib.TFE_DeleteTensorHandle(handle)
    del array
    assert alive() is not None
    call(ctx, "TFE_CallDLManagedTensorDeleter", exported)
    assert alive() is None


def test_strides_are_refused(ctx, status):
    assert take_over(ctx, np.zeros((2, 3)).T, status) is None
    assert ctx.lib.TF_GetCode(status) == Code.INVALID_ARGUMENT


def test_the_device_is_the_cpu(ctx, status):
    device = call(ctx, "TFE_GetDLDevice", ctx.handle(np.float32(1)), status)
    assert list((ctypes.c_int32 * 2).from_address(device)) == [1, 0]
    ctypes.CDLL(None).free(POINTER(device))

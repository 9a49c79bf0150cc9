"""A custom device written in Python, for tfc or for TensorFlow."""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int64, c_void_p

from support.client import CustomDevice, CustomHandleMethods
from support.eager import CPU, pointers

HOST = "/job:localhost/replica:0/task:0"
SIGNATURES = {
    "copy_tensor_to_device": (c_void_p, c_void_p, c_void_p, c_void_p, c_void_p),
    "copy_tensor_from_device": (c_void_p, c_void_p, c_void_p, c_char_p, c_void_p, c_void_p),
    "execute": (None, c_void_p, POINTER(c_int), POINTER(c_void_p), c_void_p, c_void_p),
    "delete_device": (None, c_void_p),
    "pack": (c_void_p, c_void_p, POINTER(c_void_p), c_int, c_void_p, c_void_p),
    "shall_pin_to_this_device": (c_bool, c_void_p, c_void_p),
    "num_dims": (c_int, c_void_p, c_void_p),
    "dim": (c_int64, c_void_p, c_int, c_void_p),
    "deallocator": (None, c_void_p),
}
CALLBACKS = []  # C may call them until the context and all its handles are gone.


def full_name(device):
    return f"{HOST}/device:{device}".encode()


def run_on(context, device, name, *inputs, **attrs):
    """The first output, if there is one."""
    op = context.op(name, *inputs, **attrs)
    context.lib.TFE_OpSetDevice(op, device)
    return next(iter(context.execute(op)), None)


def copy_to(context, value, device):
    return context.own(context.lib.TFE_TensorHandleCopyToDevice(context.handle(value), context.pointer, device))


def packed(context, *handles):
    count = ctypes.byref(c_int(len(handles)))
    return context.own(context.lib.TFE_CreatePackedTensorHandle(context.pointer, pointers(handles), count))


def shape_of(lib, handle):
    return [lib.TFE_TensorHandleDim(handle, axis) for axis in range(lib.TFE_TensorHandleNumDims(handle))]


class WrappingDevice:
    """Its tensors wrap handles on the CPU. `log` lists its calls. Keywords replace members of the two structs."""

    def __init__(self, context, name="CUSTOM:0", **members):
        self.context, self.lib, self.name, self.members, self.log = context, context.lib, full_name(name), members, []

    def struct(self, kind):
        struct = kind(version=self.members.get("version", 4))
        for field, _ in kind._fields_[1:]:
            if method := self.members.get(field, getattr(self, field, None)):
                CALLBACKS.append(ctypes.CFUNCTYPE(*SIGNATURES[field])(method))
                setattr(struct, field, ctypes.cast(CALLBACKS[-1], c_void_p))
        return struct

    def register(self):
        self.lib.TFE_RegisterCustomDevice(self.context.pointer, self.struct(CustomDevice), self.name, None)
        return self

    def wrap(self, inner):
        dtype, methods = self.lib.TFE_TensorHandleDataType(inner), self.struct(CustomHandleMethods)
        return self.lib.TFE_NewCustomDeviceTensorHandle(self.context.pointer, self.name, dtype, inner, methods)

    def unwrap(self, handle):
        is_own = self.lib.TFE_TensorHandleDeviceName(handle) == self.name
        return self.lib.TFE_TensorHandleDevicePointer(handle) if is_own else handle

    def num_dims(self, inner, status):
        self.log.append("rank")
        return self.lib.TFE_TensorHandleNumDims(inner, status)

    def dim(self, inner, axis, status):
        return self.lib.TFE_TensorHandleDim(inner, axis, status)

    def deallocator(self, inner):
        self.log.append("free")
        self.lib.TFE_DeleteTensorHandle(inner)

    def copy_tensor_to_device(self, context, handle, status, _):
        self.log.append("in")
        return self.wrap(self.lib.TFE_TensorHandleCopyToDevice(self.unwrap(handle), context, CPU, status))

    def copy_tensor_from_device(self, context, handle, target, status, _):
        self.log.append(("out", target))
        return self.lib.TFE_TensorHandleCopyToDevice(self.unwrap(handle), context, target, status)

    def execute(self, op, count, outputs, status, _):
        lib = self.lib
        self.log.append((lib.TFE_OpGetName(op).decode(), lib.TFE_OpGetDevice(op)))
        inner = lib.TFE_NewOp(lib.TFE_OpGetContext(op), lib.TFE_OpGetName(op))
        lib.TFE_OpAddAttrs(inner, lib.TFE_OpGetAttrs(op))
        for index in range(lib.TFE_OpGetFlatInputCount(op)):
            lib.TFE_OpAddInput(inner, self.unwrap(lib.TFE_OpGetFlatInput(op, index)))
        lib.TFE_Execute(inner, outputs, count, status)
        lib.TFE_DeleteOp(inner)
        for index in range(0 if lib.TF_GetCode(status) else count[0]):
            outputs[index] = self.wrap(outputs[index])

    def delete_device(self, _):
        self.log.append("deleted")

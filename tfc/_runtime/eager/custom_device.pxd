# Devices that a client implements. Each call into one checks what comes back, and gives TF_INTERNAL if that is wrong.

from libc.stdint cimport int64_t

from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.devices cimport Device
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.eager.op cimport EagerOp


cdef extern from "tensorflow/c/eager/c_api_experimental.h":
    ctypedef struct CustomMethods "TFE_CustomDevice":
        int version
        Handle* (*copy_tensor_to_device)(EagerContext* context, Handle* tensor, Status* status,
                                         void* info) noexcept nogil
        Handle* (*copy_tensor_from_device)(EagerContext* context, Handle* tensor, const char* target, Status* status,
                                           void* info) noexcept nogil
        void (*execute)(const EagerOp* op, int* count, Handle** outputs, Status* status, void* info) noexcept nogil
        void (*delete_device)(void* info) noexcept nogil
        Handle* (*pack)(EagerContext* context, Handle** handles, int count, Status* status, void* info) noexcept nogil
        bint (*shall_pin_to_this_device)(const EagerOp* op, Status* status) noexcept nogil

cdef struct CustomDevice:
    Device device
    CustomMethods methods
    void* info
    EagerContext* context
    int64_t is_deleted

# Takes over the info, and deletes it on failure.
cdef extern bint custom_register(EagerContext* context, const CustomMethods* methods, const char* name, void* info,
                                 Status* status) noexcept nogil

# Does not wait for the context's last reference, since a device may hold ops, which hold the context.
cdef extern void context_delete_custom_devices(EagerContext* context) noexcept nogil

# The device's own choice for an op with inputs on it: 1 or 0, or UNKNOWN if it leaves that to the usual rules.
cdef extern bint custom_wants_op(Device* device, const EagerOp* op, int* choice, Status* status) noexcept nogil

# The outputs must be as many as expected, and of those dtypes.
cdef extern bint custom_execute(Device* device, const EagerOp* op, const Tensor* expected, int count, Handle** outputs,
                                Status* status) noexcept nogil

# These give new references.
cdef extern Handle* custom_copy_in(Device* device, Handle* handle, Status* status) noexcept nogil
cdef extern Handle* custom_copy_out(Handle* handle, const Device* cpu, Status* status) noexcept nogil
cdef extern Handle* custom_pack(Device* device, Handle** handles, int count, Status* status) noexcept nogil

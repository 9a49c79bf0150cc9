# Handles that have no elements of their own, but something that their device understands.

from libc.stdint cimport int64_t

from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.devices cimport Device
from tfc._runtime.eager.handle cimport Handle


cdef extern from "tensorflow/c/eager/c_api_experimental.h":
    enum:
        TFE_CUSTOM_DEVICE_VERSION
    ctypedef struct WrappedMethods "TFE_CustomDeviceTensorHandle":
        int version
        int (*num_dims)(void* data, Status* status) noexcept nogil
        int64_t (*dim)(void* data, int dim_index, Status* status) noexcept nogil
        void (*deallocator)(void* data) noexcept nogil

cdef struct Wrapped:
    void* data
    WrappedMethods methods
    int64_t has_shape

# Takes over the data, and deallocates it on failure.
cdef extern Handle* handle_wrapping(Device* device, TF_DataType dtype, void* data, const WrappedMethods* methods,
                                    Status* status) noexcept nogil

# Gives the handle's value its shape, which the device is asked for only until it has answered.
cdef extern bint wrapped_describe(Handle* handle, Status* status) noexcept nogil
cdef extern void wrapped_delete(Wrapped* wrapped) noexcept nogil

# A tensor that ops share, and that may be yet to be computed.

from libc.stdint cimport int64_t

from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor


cdef struct Handle "TFE_TensorHandle":
    Object header
    Tensor value  # While it is pending, and if it fails, only the dtype counts.
    Status failure
    int64_t pending_epoch  # 0 unless a queued op is to fill it in: then 1 + the monitor's epoch at the time.

cdef extern Handle* handle_new(TF_DataType dtype, Status* status) noexcept nogil

# Takes over the value, and releases it on failure.
cdef extern Handle* handle_of(Tensor* value, Status* status) noexcept nogil

# Takes over the value, but leaves the dtype alone, since other threads may be reading it.
cdef inline void handle_fill(Handle* handle, const Tensor* value) noexcept nogil:
    handle.value.size = value.size
    handle.value.data = value.data
    handle.value.storage = value.storage
    handle.value.shape = value.shape

# Waits for the value, or gives the failure. Also fails for a NULL handle.
cdef extern Tensor* handle_value(Handle* handle, Status* status) noexcept nogil

cdef extern void handles_release(Handle** handles, int count) noexcept nogil

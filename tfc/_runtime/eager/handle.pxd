# A tensor that ops share, and that may be yet to be computed.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport pointer_load
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.graph.graph cimport Graph, TF_Output


# What differentiation knows a handle by, also after the handle is gone.
cdef struct Identity:
    Object header
    Identity* address  # Its own, for hash maps to point at. The rest are counters.
    int64_t has_handle
    int64_t readers  # The records, on any tape, that have it as an input.
    int64_t keepers  # Those that have it as an output, and hold the handle.
    int64_t is_frozen  # A variable that tapes do not watch unasked.

cdef struct Handle "TFE_TensorHandle":
    Object header
    Tensor value  # While it is pending, and if it fails, only the dtype counts.
    Status failure
    int64_t pending_epoch  # 0 unless a queued op is to fill it in: then 1 + the monitor's epoch at the time.
    void* identity  # An Identity, once one was asked for.
    void* device  # A Device, which it retains. NULL for CPU:0.
    void* wrapped  # A Wrapped, on a device that is no CPU. The value then has no data, and a shape once described.
    # A symbol stands for an output in a graph, which it retains. Its value is what is known of that output.
    Graph* graph
    TF_Output symbol

cdef extern Handle* handle_new(TF_DataType dtype, Status* status) noexcept nogil

# Takes over the value, and releases it on failure.
cdef extern Handle* handle_of(Tensor* value, Status* status) noexcept nogil

# Takes over the value, but leaves the dtype alone, since other threads may be reading it.
cdef inline void handle_fill(Handle* handle, const Tensor* value) noexcept nogil:
    handle.value.size = value.size
    handle.value.data = value.data
    handle.value.storage = value.storage
    handle.value.shape = value.shape

# Waits for the value, or gives the failure. Also fails for a NULL handle, a symbol and a wrapped handle.
cdef extern Tensor* handle_value(Handle* handle, Status* status) noexcept nogil

# The same for a caller that needs only the shape, which those two have as well, at least in part.
cdef extern Tensor* handle_description(Handle* handle, Status* status) noexcept nogil

# Borrowed. The first makes one if there is none.
cdef extern Identity* handle_identify(Handle* handle, Status* status) noexcept nogil

cdef inline Identity* identity_of(Handle* handle) noexcept nogil:
    return <Identity*>pointer_load(&handle.identity)

cdef extern void handles_release(Handle** handles, int count) noexcept nogil

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Vector
from tfc._runtime.core.objects cimport Object
from tfc._runtime.eager.public_types cimport TFE_CancelCallback


cdef struct Cancellation "TFE_CancellationManager":
    Object header
    int64_t has_begun  # 0, or 1 + the monitor's epoch at the time.
    int64_t has_ended
    int64_t tokens
    Vector callbacks  # Under the monitor until cancelling begins.

cdef extern Cancellation* cancellation_new() noexcept nogil
cdef extern void cancellation_start(Cancellation* self) noexcept nogil

# These return false once cancelling has begun.
cdef extern bint cancellation_register(Cancellation* self, int64_t token, TFE_CancelCallback callback) noexcept nogil
cdef extern bint cancellation_deregister(Cancellation* self, int64_t token, bint awaits_callbacks) noexcept nogil

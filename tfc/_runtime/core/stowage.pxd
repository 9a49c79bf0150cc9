# A value that never changes, and that may be held only in the packed form which a plan made of it. So weights are
# resident once. Safe for any number of threads.

from tfc._runtime.core.base cimport Compute, Mutex, Slice
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor


# Writes the elements, given a packed form and the bytes that describe it.
ctypedef void (*Unpacker)(const void* layout, const void* packed, void* elements) noexcept nogil

cdef struct Stowage:
    Object header
    Mutex lock
    Tensor plain  # Without data while only the packed form is held.
    Tensor packed
    Unpacker unpack
    void* layout

# Takes over the value's data.
cdef extern Stowage* stowage_new(Tensor* value, Status* status) noexcept nogil

# Shares the value. If that takes unpacking, both forms are held from then on.
cdef extern bint stowage_read(Stowage* self, Tensor* value, Status* status) noexcept nogil

# Gives storage to packed floats that lie in scratch memory. They take the place of the plain form, unless something
# else holds that anyway.
cdef extern bint stowage_offer(Stowage* self, Compute* compute, Tensor* packed, Unpacker unpack, Slice layout,
                               Status* status) noexcept nogil

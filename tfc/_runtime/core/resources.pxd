# The named state of one session: variables and the like. A zeroed table is empty.

from tfc._runtime.core.base cimport Arena, HashMap, Mutex, Slice, slice_equal, slice_of
from tfc._runtime.core.objects cimport ObjectKind
from tfc._runtime.core.status cimport Status


cdef struct Resources:
    Mutex lock
    HashMap by_key
    Arena keys

# Returns a new object, or NULL with the status set. The name lasts only for the call.
ctypedef void* (*ResourceFactory)(Slice name, Status* status) noexcept nogil

# The object of this kind, container and name, made first if need be. The table keeps it alive until it is freed.
cdef extern void* resources_obtain(Resources* resources, ObjectKind kind, Slice container, Slice name,
                                   ResourceFactory create, Status* status) noexcept nogil

# The shared name that asks for a new resource each time, which lives only as long as handles to it do.
cdef inline Slice anonymous_resource_name() noexcept nogil:
    return slice_of("cd2c89b7-88b7-44c8-ad83-06c2a9158347")

cdef inline bint resource_name_is_anonymous(Slice name) noexcept nogil:
    return slice_equal(name, anonymous_resource_name())

cdef extern void resources_free(Resources* resources) noexcept nogil

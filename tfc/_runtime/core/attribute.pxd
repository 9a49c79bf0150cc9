# Attributes of nodes. They own nothing: everything lies in an arena, or in the message that they were parsed from.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Arena, Fingerprint, Slice, slice_equal
from tfc._runtime.core.public_types cimport TF_AttrType
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.status cimport Status


cdef struct AttrMap:
    Attr* items
    int count

cdef struct FunctionRef:
    Slice name
    AttrMap attrs

cdef union AttrValues:
    void* any
    int64_t* ints  # Also bools and types.
    float* floats
    Slice* strings  # Also a placeholder's name, and tensors as serialized TensorProtos.
    Shape* shapes
    FunctionRef* functions

cdef struct Attr:
    Slice name
    TF_AttrType type
    bint is_list
    int count  # 1 unless it is a list. 0 also for an attribute that was given no value.
    AttrValues values

# NULL if absent.
cdef inline Attr* attrs_find(AttrMap attrs, Slice name) noexcept nogil:
    cdef int i
    for i in range(attrs.count - 1, -1, -1):  # Of two with one name, the later counts.
        if slice_equal(attrs.items[i].name, name):
            return &attrs.items[i]
    return NULL

# Makes room for `count` zeroed values.
cdef extern bint attr_allocate(Attr* attr, TF_AttrType type, bint is_list, int64_t count, Arena* arena,
                               Status* status) noexcept nogil

# Fills an attribute from an array of the C type that the API uses for its kind of number.
cdef extern void attr_set_numbers(Attr* attr, const void* values) noexcept nogil

# As "int" or "list(int)".
cdef extern const char* attr_type_name(TF_AttrType type, bint is_list) noexcept nogil

# Adds the values, but not the names. A long tensor counts by its address, so that weights are never read for this.
cdef extern void attrs_fingerprint(AttrMap attrs, Fingerprint* fingerprint) noexcept nogil

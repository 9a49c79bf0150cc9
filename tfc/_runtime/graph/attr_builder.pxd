# Attributes that a client sets one by one, for a node or an eager op. A zeroed builder is empty.

from libc.stdint cimport int64_t

from tfc._runtime.core.attribute cimport Attr, AttrMap
from tfc._runtime.core.base cimport Arena, Slice, Vector
from tfc._runtime.core.public_types cimport TF_AttrType, TF_DataType
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.op_def cimport ArgDef, OpDef


cdef struct AttrBuilder:
    Arena arena
    Vector attrs  # Of Attr.
    Status problem  # The last failure of a call that has no status of its own.

cdef inline AttrMap built_attrs(const AttrBuilder* builder) noexcept nogil:
    return AttrMap(items=<Attr*>builder.attrs.items, count=<int>builder.attrs.count)

cdef extern void attr_builder_free(AttrBuilder* builder) noexcept nogil

# A copy in the arena, with a NUL after it.
cdef extern Slice attr_builder_keep(AttrBuilder* builder, Slice bytes) noexcept nogil

# Adds an attribute with `count` zeroed values for the caller to fill in, or returns NULL. The name is not copied.
cdef extern Attr* attr_builder_add(AttrBuilder* builder, Slice name, TF_AttrType type, bint is_list, int count,
                                   Status* status) noexcept nogil

# Sets the attributes that an argument's tensors imply, unless they are set. Element i's dtype is dtype_at(items, i).
cdef extern void attr_builder_infer(AttrBuilder* builder, const OpDef* op, const ArgDef* arg, const void* items,
                                    int count, TF_DataType (*dtype_at)(const void*, int) noexcept nogil) noexcept nogil

# Each of these sets a list, or with is_list false the one value that `values` points to. They do nothing if the builder
# is NULL, and add nothing if they fail.
cdef extern void build_numbers(AttrBuilder* builder, const char* name, TF_AttrType type, bint is_list,
                               const void* values, int count) noexcept nogil
cdef extern void build_strings(AttrBuilder* builder, const char* name, TF_AttrType type, bint is_list,
                               const void* const* values, const size_t* lengths, int count) noexcept nogil
cdef extern void build_function_name(AttrBuilder* builder, const char* name, Slice function_name) noexcept nogil
cdef extern void build_shapes(AttrBuilder* builder, const char* name, bint is_list, const int64_t* const* dims,
                              const int* ranks, int count, Status* status) noexcept nogil
cdef extern void build_shape_protos(AttrBuilder* builder, const char* name, bint is_list, const void* const* protos,
                                    const size_t* lengths, int count, Status* status) noexcept nogil
cdef extern void build_tensors(AttrBuilder* builder, const char* name, bint is_list, Tensor* const* tensors, int count,
                               Status* status) noexcept nogil

# From a serialized AttrValue.
cdef extern void build_from_proto(AttrBuilder* builder, const char* name, Slice proto, Status* status) noexcept nogil

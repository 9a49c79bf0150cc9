# Lookup tables. A static one is filled once; a mutable one starts empty and can be used at once.
# Every function takes the table's lock itself, and lookups share it.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport HashMap, SharedLock, Slice
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor


cdef struct TableType:
    TF_DataType key_dtype
    TF_DataType value_dtype
    Shape value_shape
    bint is_mutable

cdef struct LookupTable:
    Object header
    SharedLock lock
    TableType type  # Fixed by lookup_settle_type.
    int64_t has_type
    bint is_filled
    HashMap entries  # Each is one block, of a value and then the bytes of its key.

# A ResourceFactory.
cdef extern void* lookup_new(Slice name, Status* status) noexcept nogil

# Gives a new table its type, which must come before all else. Fails if it already has another.
cdef extern bint lookup_settle_type(LookupTable* self, const TableType* type, Status* status) noexcept nogil

cdef extern int64_t lookup_size(LookupTable* self) noexcept nogil

# For the rest, tensors have the table's dtypes, and values have the keys' shape followed by the value shape.

# `defaults` is one value, or one for each key.
cdef extern bint lookup_find(LookupTable* self, const Tensor* keys, const Tensor* defaults, Tensor* values, int threads,
                             Status* status) noexcept nogil

# Allocates both tensors, whose entries come in no particular order.
cdef extern bint lookup_export(LookupTable* self, Tensor* keys, Tensor* values, Status* status) noexcept nogil

# Replaces all entries, or none on failure. A static table takes no key with two values, and stays as it is once filled.
cdef extern bint lookup_fill(LookupTable* self, const Tensor* keys, const Tensor* values, Status* status) noexcept nogil

# Only for mutable tables.
cdef extern bint lookup_insert(LookupTable* self, const Tensor* keys, const Tensor* values,
                               Status* status) noexcept nogil
cdef extern void lookup_remove(LookupTable* self, const Tensor* keys) noexcept nogil

# The index of a checkpoint that is being made. A zeroed one is empty.

from tfc._runtime.core.base cimport Arena, HashMap, Slice
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.status cimport Status
from tfc._runtime.formats.checkpoint_shard cimport ShardEntry


cdef struct IndexEntry:
    TF_DataType dtype
    Slice shape  # A TensorShapeProto.
    int shard
    ShardEntry place
    Slice slices  # For a partitioned tensor, a BundleEntryProto of which only the slices count.

cdef struct NewIndex:
    HashMap values  # Of WireWriter*, by key.
    Arena arena

# Copies what it is given. TF_INVALID_ARGUMENT if the key is taken, unless both entries list slices of one tensor.
cdef extern bint index_add(NewIndex* index, Slice key, const IndexEntry* entry, Status* status) noexcept nogil

cdef extern bint index_write(const NewIndex* index, int shard_count, const char* path, Status* status) noexcept nogil
cdef extern void index_free(NewIndex* index) noexcept nogil

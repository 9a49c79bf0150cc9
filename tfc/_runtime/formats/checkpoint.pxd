# Checkpoints in the tensor bundle format: PREFIX.index lists the tensors that lie in PREFIX.data-*.
# Failures name the file. Several threads may read from one checkpoint at once.

from libc.stdint cimport uint32_t

from tfc._runtime.core.base cimport Arena, Slice, Vector, slice_width, wire_get_value
from tfc._runtime.core.status cimport Status, status_prefix
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.checkpoint_shard cimport ShardEntry
from tfc._runtime.formats.tensor_slice cimport TensorSlice


cdef enum:
    BUNDLE_SHARD_COUNT = 1  # The fields of BundleHeaderProto, which is the value of the empty key.
    BUNDLE_IS_BIG_ENDIAN = 2
    BUNDLE_VERSIONS = 3

cdef enum:
    BUNDLE_VERSION = 1

cdef enum:
    ENTRY_DTYPE = 1  # The fields of BundleEntryProto, which is the value of every other key.
    ENTRY_SHAPE = 2
    ENTRY_SHARD = 3
    ENTRY_OFFSET = 4
    ENTRY_SIZE = 5
    ENTRY_CRC = 6
    ENTRY_SLICE = 7

cdef struct Checkpoint:
    Slice prefix
    const char* index_path
    Slice index
    Vector rows  # Of TableRow, sorted: the header, the slices, and the tensors by name.
    int shard_count
    Arena arena

# Reads and verifies the index. The checkpoint needs closing whether or not this succeeds.
cdef extern bint checkpoint_open(Checkpoint* checkpoint, Slice prefix, Status* status) noexcept nogil
cdef extern void checkpoint_close(Checkpoint* checkpoint) noexcept nogil

# The dtype and the shape, as a tensor without data. TF_NOT_FOUND if there is no tensor of this name.
cdef extern bint checkpoint_describe(const Checkpoint* checkpoint, Slice name, Tensor* tensor,
                                     Status* status) noexcept nogil

# Reads a tensor, or only a part of it unless that is NULL, however it was partitioned. Overwrites `tensor`.
cdef extern bint checkpoint_read(const Checkpoint* checkpoint, Slice name, const TensorSlice* part, int threads,
                                 Tensor* tensor, Status* status) noexcept nogil

# Where a BundleEntryProto says that its bytes lie.
cdef inline ShardEntry entry_place(Slice entry) noexcept nogil:
    return ShardEntry(offset=wire_get_value(entry, ENTRY_OFFSET), size=wire_get_value(entry, ENTRY_SIZE),
                      masked_crc=<uint32_t>wire_get_value(entry, ENTRY_CRC))

# Puts the tensor's name in front of the status's message, and returns false.
cdef inline bint blame_tensor(Slice name, Status* status) noexcept nogil:
    return status_prefix(status, "tensor '%.*s'", slice_width(name), name.data)

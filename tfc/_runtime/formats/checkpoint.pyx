from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport (
    Arena, Slice, Vector, WireReader, WireWriter, arena_empty, arena_free, memory_free, slice_make, slice_of,
    vector_empty, vector_free, vector_push, wire_count, wire_find, wire_get_bytes, wire_get_value, wire_is_valid,
    wire_reader, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.dtype cimport dtype_size
from tfc._runtime.core.file cimport file_read_whole, path_join
from tfc._runtime.core.public_types cimport (
    TF_DATA_LOSS, TF_INVALID_ARGUMENT, TF_NOT_FOUND, TF_UNIMPLEMENTED, TF_DataType,
)
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_equal, shape_size, shape_text
from tfc._runtime.core.status cimport Status, allocated, status_fail, status_out_of_memory, status_prefix
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate_data, tensor_of_type, tensor_release
from tfc._runtime.formats.checkpoint_shard cimport ShardSuffix, shard_read, shard_suffix
from tfc._runtime.formats.graph_def cimport VERSIONS_MIN_CONSUMER
from tfc._runtime.formats.sorted_table cimport TableRow, table_find, table_parse
from tfc._runtime.formats.tensor_proto cimport shape_proto_parse
from tfc._runtime.formats.tensor_slice cimport (
    TensorSlice, tensor_slice_copy, tensor_slice_of_all, tensor_slice_overlap, tensor_slice_parse_proto,
    tensor_slice_shape, tensor_slice_write_key,
)


cdef bint read_header(Checkpoint* self, Status* status) noexcept nogil:
    cdef const TableRow* header = table_find(&self.rows, slice_of(""))
    if header == NULL or not wire_is_valid(header.value):
        return status_fail(status, TF_DATA_LOSS, "damaged: the header is missing or malformed")
    if wire_get_value(header.value, BUNDLE_IS_BIG_ENDIAN):
        return status_fail(status, TF_UNIMPLEMENTED, "checkpoints from big-endian machines are not supported")
    if <int>wire_get_value(wire_get_bytes(header.value, BUNDLE_VERSIONS), VERSIONS_MIN_CONSUMER) > BUNDLE_VERSION:
        return status_fail(status, TF_INVALID_ARGUMENT, "the checkpoint needs a reader of a later version")
    self.shard_count = <int>wire_get_value(header.value, BUNDLE_SHARD_COUNT)
    return True


cdef bint checkpoint_open(Checkpoint* self, Slice prefix, Status* status) noexcept nogil:
    memset(self, 0, sizeof(Checkpoint))
    self.index_path = path_join(prefix, ".", slice_of("index"), &self.arena, status)
    self.prefix = slice_make(self.index_path, prefix.size)
    if self.index_path == NULL or not file_read_whole(self.index_path, &self.index, status):
        return False
    return ((table_parse(self.index, &self.rows, &self.arena, status) and read_header(self, status))
            or status_prefix(status, "%s", self.index_path))


cdef void checkpoint_close(Checkpoint* self) noexcept nogil:
    memory_free(<void*>self.index.data)
    vector_free(&self.rows)
    arena_free(&self.arena)


cdef bint damaged(const Checkpoint* self, const char* symptom, Status* status) noexcept nogil:
    return status_fail(status, TF_DATA_LOSS, "%s: damaged: %s", self.index_path, symptom)


cdef bint find_entry(const Checkpoint* self, Slice key, Slice* entry, Tensor* described, Status* status) noexcept nogil:
    cdef const TableRow* row = table_find(&self.rows, key)
    cdef Shape shape
    if row == NULL or key.size == 0:
        return status_fail(status, TF_NOT_FOUND, "%s does not list it", self.index_path)
    entry[0] = row.value
    if not shape_proto_parse(wire_get_bytes(row.value, ENTRY_SHAPE), &shape, status):
        return status_prefix(status, "%s", self.index_path)
    described[0] = tensor_of_type(<TF_DataType>wire_get_value(row.value, ENTRY_DTYPE), &shape)
    if not wire_is_valid(row.value) or described.size == UNKNOWN or dtype_size(described.dtype) == 0:
        return damaged(self, "the entry is malformed", status)
    return True


cdef bint read_entry(const Checkpoint* self, Slice entry, int threads, Tensor* tensor, Status* status) noexcept nogil:
    cdef ShardSuffix suffix = shard_suffix(<int>wire_get_value(entry, ENTRY_SHARD), self.shard_count)
    cdef Arena scratch = arena_empty()
    cdef const char* path = path_join(self.prefix, ".", slice_of(suffix.chars), &scratch, status)
    try:
        return path != NULL and shard_read(path, entry_place(entry), threads, tensor, status)
    finally:
        arena_free(&scratch)


cdef bint copy_from_entry(const Checkpoint* self, Slice key, const TensorSlice* stored, const TensorSlice* wanted,
                          int threads, Tensor* tensor, Status* status) noexcept nogil:
    cdef Shape shape = tensor_slice_shape(stored)
    cdef Tensor piece
    cdef Slice entry
    if not find_entry(self, key, &entry, &piece, status):
        return False
    if piece.dtype != tensor.dtype or not shape_equal(&piece.shape, &shape):
        return damaged(self, "a slice does not fit its tensor", status)
    try:
        return (read_entry(self, entry, threads, &piece, status)
                and tensor_slice_copy(tensor, wanted, &piece, stored, status))
    finally:
        tensor_release(&piece)


cdef int64_t overlap_size(const TensorSlice* a, const TensorSlice* b) noexcept nogil:
    cdef TensorSlice common = tensor_slice_overlap(a, b)
    cdef Shape shape = tensor_slice_shape(&common)
    return shape_size(&shape)


cdef bint list_slices(const Checkpoint* self, Slice entry, const TensorSlice* wanted, Vector* slices,
                      Status* status) noexcept nogil:
    """Finds the stored slices that overlap the wanted one. They must cover it exactly once."""
    cdef WireReader reader = wire_reader(entry)
    cdef int64_t missing = overlap_size(wanted, wanted)
    cdef TensorSlice stored
    cdef size_t i
    while wire_find(&reader, ENTRY_SLICE):
        if not tensor_slice_parse_proto(reader.bytes, &wanted.whole, &stored):
            return damaged(self, "a slice lies outside its tensor", status)
        if overlap_size(&stored, wanted) == 0:
            continue
        for i in range(slices.count):
            if overlap_size(&stored, <const TensorSlice*>slices.items + i) > 0:
                return damaged(self, "two slices overlap", status)
        if vector_push(slices, sizeof(TensorSlice)) == NULL:
            return status_out_of_memory(status)
        (<TensorSlice*>slices.items)[slices.count - 1] = stored
        missing -= overlap_size(&stored, wanted)
    return missing == 0 or status_fail(status, TF_INVALID_ARGUMENT, "%s lists only some of its slices", self.index_path)


cdef bint assemble(const Checkpoint* self, Slice name, Slice entry, const TensorSlice* wanted, int threads,
                   Tensor* tensor, Status* status) noexcept nogil:
    cdef Vector slices = vector_empty()
    cdef WireWriter key = wire_writer()
    cdef const TensorSlice* stored
    cdef size_t i
    try:
        if not (list_slices(self, entry, wanted, &slices, status) and tensor_allocate_data(tensor, status)):
            return False
        for i in range(slices.count):
            stored = <const TensorSlice*>slices.items + i
            key.bytes.count = 0
            tensor_slice_write_key(&key, name, stored)
            if not (allocated(not key.out_of_memory, status)
                    and copy_from_entry(self, wire_written(&key), stored, wanted, threads, tensor, status)):
                return False
        return True
    finally:
        vector_free(&slices)
        wire_writer_free(&key)


cdef bint read_part(const Checkpoint* self, Slice name, const TensorSlice* part, int threads, Tensor* tensor,
                    Status* status) noexcept nogil:
    cdef TensorSlice everything
    cdef Slice entry
    if not find_entry(self, name, &entry, tensor, status):
        return False
    everything = tensor_slice_of_all(&tensor.shape)
    if part == NULL:
        part = &everything
    if not shape_equal(&part.whole, &tensor.shape):
        return status_fail(status, TF_INVALID_ARGUMENT, "%s lists it with shape %s, not %s", self.index_path,
                           shape_text(&tensor.shape).chars, shape_text(&part.whole).chars)
    tensor.shape = tensor_slice_shape(part)
    if wire_count(entry, ENTRY_SLICE) > 0:
        return assemble(self, name, entry, part, threads, tensor, status)
    if shape_equal(&part.whole, &tensor.shape):
        return read_entry(self, entry, threads, tensor, status)
    return (tensor_allocate_data(tensor, status)
            and copy_from_entry(self, name, &everything, part, threads, tensor, status))


cdef bint checkpoint_describe(const Checkpoint* self, Slice name, Tensor* tensor, Status* status) noexcept nogil:
    cdef Slice entry
    return find_entry(self, name, &entry, tensor, status) or blame_tensor(name, status)


cdef bint checkpoint_read(const Checkpoint* self, Slice name, const TensorSlice* part, int threads, Tensor* tensor,
                          Status* status) noexcept nogil:
    tensor.storage = NULL
    if read_part(self, name, part, threads, tensor, status):
        return True
    tensor_release(tensor)
    return blame_tensor(name, status)

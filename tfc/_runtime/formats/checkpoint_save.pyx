from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport (
    Slice, WireWriter, slice_of, wire_begin, wire_end, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.file cimport File
from tfc._runtime.core.file_writing cimport file_create_afresh, file_finish, file_sync
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.shape cimport Shape, shape_equal, shape_text
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_string
from tfc._runtime.formats.checkpoint cimport ENTRY_SLICE, blame_tensor
from tfc._runtime.formats.checkpoint_draft cimport (
    CheckpointDraft, draft_add_shard, draft_close, draft_open, draft_publish,
)
from tfc._runtime.formats.checkpoint_index cimport IndexEntry, NewIndex, index_add
from tfc._runtime.formats.checkpoint_shard cimport ShardEntry, shard_append
from tfc._runtime.formats.tensor_proto cimport shape_proto_write
from tfc._runtime.formats.tensor_slice cimport (
    TensorSlice, tensor_slice_of_all, tensor_slice_parse_text, tensor_slice_shape, tensor_slice_write_key,
    tensor_slice_write_proto,
)


cdef bint list_tensor(NewIndex* index, Slice key, TF_DataType dtype, const Shape* shape, ShardEntry place,
                      Slice slices, Status* status) noexcept nogil:
    cdef WireWriter shape_proto = wire_writer()
    cdef IndexEntry entry
    shape_proto_write(&shape_proto, shape)
    entry = IndexEntry(dtype=dtype, shape=wire_written(&shape_proto), shard=0, place=place, slices=slices)
    try:
        return allocated(not shape_proto.out_of_memory, status) and index_add(index, key, &entry, status)
    finally:
        wire_writer_free(&shape_proto)


cdef bint store(NewIndex* index, File* shard, Slice key, const Tensor* tensor, Status* status) noexcept nogil:
    cdef ShardEntry place
    return (shard_append(shard, tensor, &place, status)
            and list_tensor(index, key, tensor.dtype, &tensor.shape, place, slice_of(""), status))


cdef bint store_slice(NewIndex* index, File* shard, Slice name, const TensorSlice* part, const Tensor* tensor,
                      Status* status) noexcept nogil:
    cdef WireWriter key = wire_writer(), slices = wire_writer()
    cdef size_t begun = wire_begin(&slices, ENTRY_SLICE)
    tensor_slice_write_proto(&slices, part)
    wire_end(&slices, begun)
    tensor_slice_write_key(&key, name, part)
    try:
        return (allocated(not (key.out_of_memory or slices.out_of_memory), status)
                and list_tensor(index, name, tensor.dtype, &part.whole, ShardEntry(offset=0, size=0, masked_crc=0),
                                wire_written(&slices), status)
                and store(index, shard, wire_written(&key), tensor, status))
    finally:
        wire_writer_free(&key)
        wire_writer_free(&slices)


cdef bint save_tensor(NewIndex* index, File* shard, Slice name, Slice slice_text, const Tensor* tensor,
                      Status* status) noexcept nogil:
    cdef TensorSlice part = tensor_slice_of_all(&tensor.shape)
    cdef Shape shape
    if name.size == 0:
        return status_fail(status, TF_INVALID_ARGUMENT, "the name is empty")
    if slice_text.size > 0 and not tensor_slice_parse_text(slice_text, &part, status):
        return False
    shape = tensor_slice_shape(&part)
    if not shape_equal(&shape, &tensor.shape):
        return status_fail(status, TF_INVALID_ARGUMENT, "it has shape %s, but its slice has shape %s",
                           shape_text(&tensor.shape).chars, shape_text(&shape).chars)
    if shape_equal(&shape, &part.whole):
        return store(index, shard, name, tensor, status)
    return store_slice(index, shard, name, &part, tensor, status)


cdef bint fill_shard(NewIndex* index, File* shard, const Tensor* names, const Tensor* slices, Tensor** tensors,
                     Status* status) noexcept nogil:
    cdef int64_t i
    for i in range(names.size):
        if not save_tensor(index, shard, tensor_string(names, i), tensor_string(slices, i), tensors[i], status):
            return blame_tensor(tensor_string(names, i), status)
    return file_sync(shard, status)


cdef bint checkpoint_save(Slice prefix, const Tensor* names, const Tensor* slices, Tensor** tensors,
                          Status* status) noexcept nogil:
    cdef CheckpointDraft draft
    cdef const char* path = draft_add_shard(&draft, status) if draft_open(&draft, prefix, status) else NULL
    cdef File shard
    try:
        return (path != NULL and file_create_afresh(&shard, path, status)
                and file_finish(&shard, fill_shard(&draft.index, &shard, names, slices, tensors, status), status)
                and draft_publish(&draft, status))
    finally:
        draft_close(&draft)

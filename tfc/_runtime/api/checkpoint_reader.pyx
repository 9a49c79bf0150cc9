from libc.stdint cimport int64_t

from tfc._runtime.api.support cimport begin_call, tensor_for_client
from tfc._runtime.core.base cimport copy_bytes, default_thread_count, memory_alloc_zeroed, memory_free, slice_of
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.status cimport Status, allocated, not_null, status_clear, status_fail, status_ok
from tfc._runtime.core.tensor cimport Tensor, tensor_of_type
from tfc._runtime.formats.checkpoint cimport (
    Checkpoint, checkpoint_close, checkpoint_describe, checkpoint_open, checkpoint_read,
)
from tfc._runtime.formats.sorted_table cimport TableRow, table_find


cdef struct CheckpointReader "TF_CheckpointReader":
    Checkpoint checkpoint
    size_t first_named_row  # The keys before it are the header's and the slices', which all start with a NUL.


cdef const TableRow* row_at(const CheckpointReader* reader, size_t index) noexcept nogil:
    return <const TableRow*>reader.checkpoint.rows.items + index


cdef public CheckpointReader* TF_NewCheckpointReader(const char* prefix, Status* status) noexcept nogil:
    cdef CheckpointReader* reader
    if not begin_call(prefix, "the prefix", status):
        return NULL
    reader = <CheckpointReader*>memory_alloc_zeroed(1, sizeof(CheckpointReader))
    if not (allocated(reader != NULL, status) and checkpoint_open(&reader.checkpoint, slice_of(prefix), status)):
        TF_DeleteCheckpointReader(reader)
        return NULL
    while TF_CheckpointReaderSize(reader) > 0 and row_at(reader, reader.first_named_row).key.data[0] == 0:
        reader.first_named_row += 1
    return reader


cdef public void TF_DeleteCheckpointReader(CheckpointReader* reader) noexcept nogil:
    if reader != NULL:
        checkpoint_close(&reader.checkpoint)
        memory_free(reader)


cdef public int TF_CheckpointReaderSize(CheckpointReader* reader) noexcept nogil:
    return 0 if reader == NULL else <int>(reader.checkpoint.rows.count - reader.first_named_row)


cdef public const char* TF_CheckpointReaderGetVariable(CheckpointReader* reader, int index) noexcept nogil:
    if not 0 <= index < TF_CheckpointReaderSize(reader):
        return NULL
    return row_at(reader, reader.first_named_row + index).key.data


cdef public int TF_CheckpointReaderHasTensor(CheckpointReader* reader, const char* name) noexcept nogil:
    return reader != NULL and slice_of(name).size > 0 and table_find(&reader.checkpoint.rows, slice_of(name)) != NULL


cdef bint begin_lookup(const CheckpointReader* reader, const char* name, Status* status) noexcept nogil:
    return begin_call(reader, "the reader", status) and not_null(name, "the name", status)


cdef Tensor described(const CheckpointReader* reader, const char* name) noexcept nogil:
    """Of unknown dtype and rank if there is no such tensor."""
    cdef Status ignored = status_ok()
    cdef Tensor tensor
    if not (begin_lookup(reader, name, &ignored)
            and checkpoint_describe(&reader.checkpoint, slice_of(name), &tensor, &ignored)):
        tensor = tensor_of_type(<TF_DataType>0, NULL)
    status_clear(&ignored)
    return tensor


cdef public TF_DataType TF_CheckpointReaderGetVariableDataType(CheckpointReader* reader,
                                                               const char* name) noexcept nogil:
    return described(reader, name).dtype


cdef public int TF_CheckpointReaderGetVariableNumDims(CheckpointReader* reader, const char* name) noexcept nogil:
    return described(reader, name).shape.rank


cdef public void TF_CheckpointReaderGetVariableShape(CheckpointReader* reader, const char* name, int64_t* dims,
                                                     int rank, Status* status) noexcept nogil:
    cdef Tensor tensor
    if not (begin_lookup(reader, name, status)
            and checkpoint_describe(&reader.checkpoint, slice_of(name), &tensor, status)):
        return
    if rank != tensor.shape.rank:
        status_fail(status, TF_INVALID_ARGUMENT, "tensor '%s' has rank %d, not %d", name, tensor.shape.rank, rank)
    elif rank == 0 or not_null(dims, "the array for the dimensions", status):
        copy_bytes(dims, tensor.shape.dims, rank * sizeof(int64_t))


cdef public Tensor* TF_CheckpointReaderGetTensor(CheckpointReader* reader, const char* name,
                                                 Status* status) noexcept nogil:
    cdef Tensor tensor
    if not (begin_lookup(reader, name, status)
            and checkpoint_read(&reader.checkpoint, slice_of(name), NULL, default_thread_count(), &tensor, status)):
        return NULL
    return tensor_for_client(&tensor, status)

from libc.string cimport memset

from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.base cimport (
    Slice, WireWriter, memory_alloc, memory_alloc_zeroed, memory_free, wire_append, wire_writer, wire_writer_free,
)
from tfc._runtime.core.objects cimport object_is_unshared
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_OK, TF_UNIMPLEMENTED, TF_Buffer
from tfc._runtime.core.status cimport Status, allocated, not_null, status_clear, status_fail, status_out_of_memory
from tfc._runtime.core.tensor cimport (
    ACCESS_EXPOSED, Tensor, storage_is_clients, tensor_clone, tensor_move, tensor_release,
)
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.formats.config cimport SessionConfig
from tfc._runtime.formats.tensor_proto cimport tensor_proto_parse
from tfc._runtime.graph.request cimport Request, request_check
from tfc._runtime.plan.session cimport Session


cdef bint options_config(const SessionOptions* options, SessionConfig* config, Status* status) noexcept nogil:
    memset(config, 0, sizeof(SessionConfig))
    if options == NULL:
        return True
    config[0] = options.config
    return not options.has_remote_target or status_fail(
        status, TF_UNIMPLEMENTED, "tfc runs sessions only in this process, so their target must be empty")


cdef void free_data(void* data, size_t length) noexcept nogil:
    memory_free(data)


cdef bint buffer_check_empty(const TF_Buffer* buffer, Status* status) noexcept nogil:
    return not_null(buffer, "the buffer for the result", status) and (
        buffer.data == NULL or status_fail(status, TF_INVALID_ARGUMENT, "the buffer for the result already holds data"))


cdef bint buffer_fill(TF_Buffer* buffer, WireWriter* writer, Status* status) noexcept nogil:
    if not (buffer_check_empty(buffer, status) and allocated(not writer.out_of_memory, status)):
        wire_writer_free(writer)
        return False
    buffer[0] = TF_Buffer(data=writer.bytes.items, length=writer.bytes.count, data_deallocator=free_data)
    return True


cdef bint buffer_copy(TF_Buffer* buffer, Slice bytes, Status* status) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    wire_append(&writer, bytes)
    return buffer_fill(buffer, &writer, status)


cdef TF_Buffer* buffer_from(WireWriter* writer, Status* status) noexcept nogil:
    cdef TF_Buffer* buffer = <TF_Buffer*>memory_alloc_zeroed(1, sizeof(TF_Buffer))
    if buffer_fill(buffer, writer, status):
        return buffer
    memory_free(buffer)
    status_out_of_memory(status)
    return NULL


cdef void buffer_delete(TF_Buffer* buffer) noexcept nogil:
    if buffer != NULL and buffer.data_deallocator != NULL:
        buffer.data_deallocator(<void*>buffer.data, buffer.length)
    memory_free(buffer)


cdef Tensor* tensor_for_client(Tensor* value, Status* status) noexcept nogil:
    cdef Tensor* tensor = <Tensor*>memory_alloc(sizeof(Tensor))
    if not allocated(tensor != NULL, status):
        pass
    elif storage_is_clients(value.storage) or object_is_unshared(value.storage):
        tensor_move(tensor, value)
    elif not tensor_clone(tensor, value, status):
        memory_free(tensor)
        tensor = NULL
    tensor_release(value)
    if tensor != NULL and not storage_is_clients(tensor.storage):
        tensor.storage.access = ACCESS_EXPOSED
    return tensor


cdef bint tensors_for_client(Tensor* values, Tensor** tensors, int count, Status* status) noexcept nogil:
    cdef bint succeeded = True
    cdef int i
    for i in range(count):
        tensors[i] = tensor_for_client(&values[i], status)
        succeeded &= tensors[i] != NULL
    if not succeeded:
        client_tensors_delete(tensors, count)
    return succeeded


cdef void attr_tensors_for_client(const Attr* attr, Tensor** values, int count, Status* status) noexcept nogil:
    cdef Tensor parsed
    cdef int i
    for i in range(count):
        values[i] = NULL
        if tensor_proto_parse(attr.values.strings[i], &parsed, status):
            values[i] = tensor_for_client(&parsed, status)
        if values[i] == NULL:
            client_tensors_delete(values, i)
            return


cdef void client_tensors_delete(Tensor** tensors, int count) noexcept nogil:
    cdef int i
    for i in range(count):
        if tensors[i] != NULL:
            tensor_release(tensors[i])
            memory_free(tensors[i])
            tensors[i] = NULL


cdef bint begin_client_run(const Session* session, const Request* request, Tensor** output_values,
                           Status* status) noexcept nogil:
    status_clear(status)
    if request.fetch_count > 0:
        if not not_null(output_values, "the array for the outputs", status):
            return False
        memset(output_values, 0, request.fetch_count * sizeof(Tensor*))
    return not_null(session, "the session", status) and request_check(session.engine.graph, request, status)


cdef bint check_array(const void* items, int count, const char* what, Status* status) noexcept nogil:
    if count < 0:
        return status_fail(status, TF_INVALID_ARGUMENT, "the number of %s is negative", what)
    return count == 0 or items != NULL or status_fail(status, TF_INVALID_ARGUMENT, "the array of %s is NULL", what)


cdef bint check_handles(Handle* const* handles, int count, const char* what, Status* status) noexcept nogil:
    cdef int i
    for i in range(count if check_array(handles, count, what, status) else 0):
        if handles[i] == NULL:
            return status_fail(status, TF_INVALID_ARGUMENT, "entry %d of the %s is NULL", i, what)
    return status.code == TF_OK

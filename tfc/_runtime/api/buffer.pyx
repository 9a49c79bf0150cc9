from tfc._runtime.api.support cimport buffer_delete, buffer_from
from tfc._runtime.core.base cimport WireWriter, memory_alloc_zeroed, slice_make, wire_append, wire_writer
from tfc._runtime.core.public_types cimport TF_Buffer
from tfc._runtime.core.status cimport Status, status_ok


cdef public TF_Buffer* TF_NewBuffer() noexcept nogil:
    return <TF_Buffer*>memory_alloc_zeroed(1, sizeof(TF_Buffer))


cdef public TF_Buffer* TF_NewBufferFromString(const void* proto, size_t proto_len) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    cdef Status ignored = status_ok()
    wire_append(&writer, slice_make(proto, 0 if proto == NULL else proto_len))
    return buffer_from(&writer, &ignored)


cdef public void TF_DeleteBuffer(TF_Buffer* buffer) noexcept nogil:
    buffer_delete(buffer)


cdef public TF_Buffer TF_GetBuffer(TF_Buffer* buffer) noexcept nogil:
    return TF_Buffer(data=NULL, length=0, data_deallocator=NULL) if buffer == NULL else buffer[0]

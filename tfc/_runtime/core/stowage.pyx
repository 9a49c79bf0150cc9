from tfc._runtime.core.base cimport Slice, copy_bytes, memory_alloc, memory_free, mutex_lock, mutex_unlock
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_is_unshared, object_new
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport (
    Tensor, storage_keep, tensor_allocate_data, tensor_move, tensor_release, tensor_share,
)


cdef void finalize(void* instance) noexcept nogil:
    cdef Stowage* self = <Stowage*>instance
    tensor_release(&self.plain)
    tensor_release(&self.packed)
    memory_free(self.layout)


cdef Stowage* stowage_new(Tensor* value, Status* status) noexcept nogil:
    cdef Stowage* self = <Stowage*>object_new(sizeof(Stowage), OBJECT_INTERNAL, finalize, status)
    if self != NULL:
        tensor_move(&self.plain, value)
    return self


cdef bint stowage_read(Stowage* self, Tensor* value, Status* status) noexcept nogil:
    mutex_lock(&self.lock)
    if self.plain.data == NULL and tensor_allocate_data(&self.plain, status):
        self.unpack(self.layout, self.packed.data, self.plain.data)
        storage_keep(self.plain.storage)
    tensor_share(value, &self.plain)
    mutex_unlock(&self.lock)
    return value.data != NULL


cdef void stowage_offer(Stowage* self, const Tensor* packed, Unpacker unpack, Slice layout) noexcept nogil:
    mutex_lock(&self.lock)
    if self.layout == NULL and object_is_unshared(self.plain.storage):
        self.layout = memory_alloc(layout.size)
        if self.layout != NULL:
            copy_bytes(self.layout, layout.data, layout.size)
            self.unpack = unpack
            tensor_share(&self.packed, packed)
            tensor_release(&self.plain)
    mutex_unlock(&self.lock)

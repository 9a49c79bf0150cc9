from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Compute, Slice, copy_bytes, memory_alloc, memory_free, mutex_lock, mutex_unlock
from tfc._runtime.core.copy cimport copy_strided
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_is_unshared, object_new, object_retain
from tfc._runtime.core.status cimport Status, allocated
from tfc._runtime.core.tensor cimport (
    Storage, Tensor, storage_keep, tensor_allocate_data, tensor_bytes, tensor_clone, tensor_move, tensor_release,
    tensor_share,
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


cdef bint overwrite_plain(Stowage* self, Compute* compute, const Tensor* packed) noexcept nogil:
    """Fresh memory costs more to fault in than this copy does."""
    cdef Storage* storage = self.plain.storage
    cdef size_t room = storage.bytes + storage.spare_bytes
    cdef int64_t stride = 1
    if tensor_bytes(packed) > room:
        return False
    copy_strided(compute, sizeof(float), 1, &packed.size, packed.data, &stride, storage.data, &stride)
    storage.count, storage.bytes, storage.spare_bytes = packed.size, tensor_bytes(packed), room - tensor_bytes(packed)
    self.packed = packed[0]
    self.packed.data, self.packed.storage = storage.data, <Storage*>object_retain(storage)
    return True


cdef bint stowage_offer(Stowage* self, Compute* compute, Tensor* packed, Unpacker unpack, Slice layout,
                        Status* status) noexcept nogil:
    cdef Tensor offered = packed[0]
    cdef void* kept_layout = NULL
    mutex_lock(&self.lock)
    try:
        if self.layout != NULL or not object_is_unshared(self.plain.storage):
            return tensor_clone(packed, &offered, status)
        kept_layout = memory_alloc(layout.size)
        if not (allocated(kept_layout != NULL, status)
                and (overwrite_plain(self, compute, &offered) or tensor_clone(&self.packed, &offered, status))):
            memory_free(kept_layout)
            return False
        copy_bytes(kept_layout, layout.data, layout.size)
        self.layout, self.unpack = kept_layout, unpack
        tensor_release(&self.plain)
        tensor_share(packed, &self.packed)
        return True
    finally:
        mutex_unlock(&self.lock)

from tfc._runtime.core.base cimport (
    Slice, WireWriter, arena_free, hash_map_free, hash_map_get, hash_map_put, hash_map_reserve, mutex_lock,
    mutex_unlock, slice_make, slice_of, wire_append, wire_put_bytes, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.objects cimport ObjectKind, object_release
from tfc._runtime.core.status cimport Status, allocated, arena_text


cdef void* add(Resources* resources, Slice key, Slice name, ResourceFactory create, Status* status) noexcept nogil:
    cdef const char* kept_key = arena_text(&resources.keys, key, status)
    cdef void* instance
    if kept_key == NULL or not allocated(hash_map_reserve(&resources.by_key, 1), status):
        return NULL
    instance = create(name, status)
    if instance != NULL:
        hash_map_put(&resources.by_key, slice_make(kept_key, key.size), instance)
    return instance


cdef void* resources_obtain(Resources* resources, ObjectKind kind, Slice container, Slice name,
                            ResourceFactory create, Status* status) noexcept nogil:
    cdef WireWriter key = wire_writer()
    cdef void* instance = NULL
    wire_put_bytes(&key, kind, container if container.size else slice_of("localhost"))
    wire_append(&key, name)
    if allocated(not key.out_of_memory, status):
        mutex_lock(&resources.lock)
        instance = hash_map_get(&resources.by_key, wire_written(&key))
        if instance == NULL:
            instance = add(resources, wire_written(&key), name, create, status)
        mutex_unlock(&resources.lock)
    wire_writer_free(&key)
    return instance


cdef void resources_free(Resources* resources) noexcept nogil:
    cdef size_t i
    for i in range(resources.by_key.capacity):
        object_release(resources.by_key.entries[i].value)
    hash_map_free(&resources.by_key)
    arena_free(&resources.keys)

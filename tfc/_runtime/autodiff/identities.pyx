from tfc._runtime.core.base cimport HashEntry, HashMap, counter_load, hash_map_free, hash_map_put, hash_map_remove
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.status cimport Status, allocated
from tfc._runtime.eager.handle cimport Identity


cdef bint identity_set_add(HashMap* identities, Identity* identity, Status* status) noexcept nogil:
    if identity == NULL or identity_set_has(identities, identity):
        return identity != NULL
    if not allocated(hash_map_put(identities, identity_key(identity), identity), status):
        return False
    object_retain(identity)
    return True


cdef void identity_map_sweep(HashMap* map) noexcept nogil:
    cdef HashEntry entry
    cdef size_t i = 0
    while i < map.capacity:
        entry = map.entries[i]
        if entry.value == NULL or counter_load(&(<Identity**>entry.key.data)[0].has_handle):
            i += 1
        else:  # Another entry may move into its place.
            hash_map_remove(map, entry.key)
            object_release(entry.value)


cdef void identity_map_free(HashMap* map) noexcept nogil:
    cdef size_t i
    for i in range(map.capacity):
        object_release(map.entries[i].value)
    hash_map_free(map)

# Hash maps whose keys are identities. Each value is a counted object that keeps its key alive, and in a set it is the
# identity itself.

from tfc._runtime.core.base cimport HashMap, Slice, hash_map_get, slice_make
from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.handle cimport Identity


cdef inline Slice identity_key(const Identity* identity) noexcept nogil:
    return slice_make(&identity.address, sizeof(identity.address))

# NULL also for a NULL identity.
cdef inline void* identity_lookup(const HashMap* map, const Identity* identity) noexcept nogil:
    return NULL if identity == NULL else hash_map_get(map, identity_key(identity))

cdef inline bint identity_set_has(const HashMap* identities, const Identity* identity) noexcept nogil:
    return identity_lookup(identities, identity) != NULL

# False for NULL, which stands for a failure that has set the status.
cdef extern bint identity_set_add(HashMap* identities, Identity* identity, Status* status) noexcept nogil

# Releases the entries whose handles are gone.
cdef extern void identity_map_sweep(HashMap* map) noexcept nogil

cdef extern void identity_map_free(HashMap* map) noexcept nogil

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport arena_free, counter_add
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport tensor_release
from tfc._runtime.plan.ir cimport bodies_free, frozen_variables_free


cdef int64_t last_id


cdef void finalize(void* instance) noexcept nogil:
    cdef Plan* plan = <Plan*>instance
    cdef int i
    for i in range(plan.slot_count):
        tensor_release(&plan.slots[i].tensor)
    frozen_variables_free(&plan.frozen)
    bodies_free(&plan.bodies)
    arena_free(&plan.arena)


cdef Plan* plan_new(Status* status) noexcept nogil:
    cdef Plan* plan = <Plan*>object_new(sizeof(Plan), OBJECT_INTERNAL, finalize, status)
    if plan != NULL:
        plan.id = counter_add(&last_id, 1)
    return plan

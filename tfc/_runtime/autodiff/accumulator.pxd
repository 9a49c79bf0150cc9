# Forward mode: as each op runs, the tangents of its outputs follow from those of its inputs.

from tfc._runtime.core.base cimport HashMap
from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.tracing.observers cimport Observer


cdef struct Accumulator "TFC_ForwardAccumulator":
    Observer observer
    HashMap tangents  # By identity.
    size_t weight  # Of the tangents that were added since the last sweep,
    size_t sweep_weight  # and that at which those of deleted tensors are next looked for.

cdef extern Accumulator* accumulator_new(EagerContext* context, Status* status) noexcept nogil

# A second tangent for the same primal is added to the first.
cdef extern bint accumulator_watch(Accumulator* self, Handle* primal, Handle* tangent, Status* status) noexcept nogil

# Borrowed. NULL if the tensor does not depend on what is watched.
cdef extern Handle* accumulator_tangent(const Accumulator* self, Handle* primal) noexcept nogil

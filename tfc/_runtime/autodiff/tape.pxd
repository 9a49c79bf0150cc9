# The ops that depend on some watched tensors, in the order in which they ran.

from libc.stdint cimport int64_t

from tfc._runtime.autodiff.record cimport Record
from tfc._runtime.core.base cimport HashMap, Vector, vector_pointer
from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.tracing.observers cimport Observer
from tfc._runtime.tracing.op_call cimport OpCall


cdef struct Tape "TFC_Tape":
    Observer observer
    bint is_persistent
    bint watches_variables
    bint is_spent  # It was not persistent, and has given gradients.
    int64_t followed_types
    HashMap followed  # An identity set.
    Vector records
    Vector variables  # Of Handle*, each retained: the watched resources.
    size_t weight  # Of the records,
    size_t sweep_weight  # and that at which the dead ones are next looked for.

cdef extern Tape* tape_new(EagerContext* context, Status* status) noexcept nogil

# A tensor that cannot have a gradient is ignored.
cdef extern bint tape_watch(Tape* self, Handle* handle, Status* status) noexcept nogil

# Records the call if a gradient could flow through it to something watched.
cdef extern bint tape_observe(Observer* tape, const OpCall* call, Status* status) noexcept nogil

# Drops the records and the identities that nobody can reach any more.
cdef extern void tape_sweep(Tape* self) noexcept nogil

# Forgets every record, and all that is watched but for the list of variables.
cdef extern void tape_clear(Tape* self) noexcept nogil

cdef inline Record* tape_record(const Tape* self, size_t index) noexcept nogil:
    return <Record*>vector_pointer(&self.records, index)

# These add to an identity set what depends on its members, and what they depend on.
cdef extern bint tape_spread_forward(const Tape* self, HashMap* identities, Status* status) noexcept nogil
cdef extern bint tape_spread_backward(const Tape* self, HashMap* identities, Status* status) noexcept nogil

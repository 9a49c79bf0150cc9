# Constants that read a stowed value only if their data is needed, which it is not once their packed form exists.

from tfc._runtime.core.base cimport Fingerprint
from tfc._runtime.core.stowage cimport Stowage
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.plan.ir cimport Ir, Value


# The stowage must outlast the IR.
cdef extern Value* ir_add_stowed(Ir* ir, Stowage* stowage, const Tensor* like, Fingerprint fingerprint) noexcept nogil

# The stowage whose elements a constant has, in the same order; else NULL.
cdef extern Stowage* stowage_behind(const Value* value) noexcept nogil

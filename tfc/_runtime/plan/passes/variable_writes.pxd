# Which variables a plan may write: those whose handles go anywhere but to an op that only reads, or to a loop or a
# branch that does no more.

from tfc._runtime.core.base cimport HashMap
from tfc._runtime.core.variable cimport Variable
from tfc._runtime.plan.ir cimport Ir, Value


cdef struct VariableWrites:
    HashMap positions
    bint could_be_any  # Some handle is known only at run time.


# NULL unless the value is a constant handle to a variable.
cdef extern Variable* variable_behind(const Value* value) noexcept nogil

# Whether it is a handle that is known only at run time, and could be a variable's.
cdef extern bint may_be_any_variable(const Value* handle) noexcept nogil

# Fills an empty record, whose map the caller frees.
cdef extern bint find_variable_writes(Ir* ir, VariableWrites* writes) noexcept nogil

# The position of the first node that may write the variable, or SIZE_MAX.
cdef extern size_t first_write(const VariableWrites* writes, const Variable* variable) noexcept nogil

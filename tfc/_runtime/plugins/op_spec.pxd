# The strings that describe an op's attributes and arguments, as ops.h explains them.

from tfc._runtime.core.base cimport Slice, WireWriter
from tfc._runtime.core.status cimport Status


cdef enum:  # More fields of an OpDef.
    OP_DEPRECATION = 8
    OP_IS_AGGREGATE = 16
    OP_IS_COMMUTATIVE = 18
    OP_ALLOWS_UNINITIALIZED_INPUT = 19
    DEPRECATION_VERSION = 1
    DEPRECATION_EXPLANATION = 2

# Turns a draft into an OpDef. A draft is an OpDef with those strings in place of its attributes and arguments, and in
# which the last of a flag's values counts. Mistakes are TF_INVALID_ARGUMENT.
cdef extern bint op_spec_compile(Slice draft, WireWriter* proto, Status* status) noexcept nogil

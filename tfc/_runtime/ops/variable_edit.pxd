# Ops that change variables in place. Their first inputs are the handles.

from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OpContext


cdef enum:
    MAX_EDITED_VARIABLES = 3

# Changes the elements of the values, but not their shapes. It must fail before it changes any, if it can.
ctypedef bint (*VariableEdit)(OpContext* ctx, Tensor** values) noexcept nogil

# Applies the edit to all the variables in one atomic step. A value is copied first only if a snapshot of it is held.
cdef extern bint edit_variables(OpContext* ctx, int count, TF_DataType dtype, VariableEdit edit) noexcept nogil

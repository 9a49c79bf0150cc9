from libc.stdint cimport uintptr_t

from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.core.variable cimport Variable, variable_begin_edit, variable_end_edit, variable_of
from tfc._runtime.ops.kernel cimport OpContext


cdef Variable* next_to_lock(Variable** variables, int count, const Variable* previous) noexcept nogil:
    """Locking by address keeps two edits from waiting for each other, and takes a repeated variable once."""
    cdef Variable* following = NULL
    cdef int i
    for i in range(count):
        if <uintptr_t>variables[i] > <uintptr_t>previous and (
                following == NULL or <uintptr_t>variables[i] < <uintptr_t>following):
            following = variables[i]
    return following


cdef bint edit_after(OpContext* ctx, Variable** variables, int count, const Variable* locked, TF_DataType dtype,
                     VariableEdit edit) noexcept nogil:
    cdef Variable* variable = next_to_lock(variables, count, locked)
    cdef (Tensor*)[MAX_EDITED_VARIABLES] values
    cdef bint succeeded
    cdef int i
    if variable == NULL:
        for i in range(count):
            values[i] = &variables[i].value
        return edit(ctx, values)
    if not variable_begin_edit(variable, dtype, ctx.status):
        return False
    succeeded = edit_after(ctx, variables, count, variable, dtype, edit)
    variable_end_edit(variable)
    return succeeded


cdef bint edit_variables(OpContext* ctx, int count, TF_DataType dtype, VariableEdit edit) noexcept nogil:
    cdef (Variable*)[MAX_EDITED_VARIABLES] variables
    cdef int i
    for i in range(count):
        variables[i] = variable_of(ctx.inputs[i], ctx.status)
        if variables[i] == NULL:
            return False
    return edit_after(ctx, variables, count, NULL, dtype, edit)

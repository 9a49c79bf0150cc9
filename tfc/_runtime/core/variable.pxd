# Resource variables. Whoever has read a value holds a snapshot, since only one that nobody else holds is edited.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Mutex, Slice
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.stowage cimport Stowage
from tfc._runtime.core.tensor cimport Tensor


cdef struct Variable:
    Object header
    char* name
    bint is_anonymous  # No table of resources has it.
    Mutex lock
    Tensor value  # Without data until it is assigned, and while it is stowed.
    Stowage* stowage
    int64_t version  # Changes with every assignment and edit; no two values in the process ever share one.
    int64_t shape_version  # Changes whenever the value is replaced by one of another shape, or by none.
    int64_t stale_plans  # How many plans were thrown away because they had taken the value for a constant.

# A ResourceFactory.
cdef extern void* variable_new(Slice name, Status* status) noexcept nogil

# The variable that a resource tensor refers to, or NULL with TF_INVALID_ARGUMENT.
cdef extern Variable* variable_of(const Tensor* handle, Status* status) noexcept nogil

# Gives the value's dtype and shape, and returns its version, which is 0 before the first assignment.
cdef extern int64_t variable_describe(Variable* variable, Tensor* value) noexcept nogil

# The same, for a plan that takes the value for a constant. It also gets a share of the data or, if this may be weights
# worth packing, a reference to the stowage that then holds it until the variable is next read or written.
cdef extern int64_t variable_stow(Variable* variable, Tensor* value, Stowage** stowage) noexcept nogil

# TF_FAILED_PRECONDITION before the first assignment.
cdef extern bint variable_check_initialized(const Variable* variable, Status* status) noexcept nogil

# Shares the value. Fails unless there is one of this dtype.
cdef extern bint variable_read(Variable* variable, TF_DataType dtype, Tensor* value, Status* status) noexcept nogil

# Fails if the dtype would change, or the shape while `keep_shape` is set.
cdef extern bint variable_assign(Variable* variable, const Tensor* value, bint keep_shape,
                                 Status* status) noexcept nogil

# Makes it as it was before the first assignment. Returns whether it had a value.
cdef extern bint variable_clear(Variable* variable) noexcept nogil

# Locks the variable and gives it a value of its own, whose elements may change until the edit ends. Fails, leaving it
# unlocked, unless there is a value of this dtype; with TF_NOT_FOUND if there is none.
cdef extern bint variable_begin_edit(Variable* variable, TF_DataType dtype, Status* status) noexcept nogil
cdef extern void variable_end_edit(Variable* variable) noexcept nogil

# The variables that a plug-in's kernel is changing in place. It locks all those among its inputs at once, so that no
# order of asking for them can deadlock. A lock belongs to a thread, so the others get TF_FAILED_PRECONDITION.

from tfc._runtime.core.base cimport Vector, vector_empty
from tfc._runtime.core.objects cimport OBJECT_VARIABLE, Object
from tfc._runtime.core.public_types cimport TF_RESOURCE, TF_DataType
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.core.variable cimport Variable
from tfc._runtime.ops.kernel cimport OpContext


cdef extern from "<pthread.h>" nogil:
    ctypedef unsigned long ThreadId "pthread_t"
    ThreadId current_thread "pthread_self"()

cdef struct HeldVariables:
    ThreadId thread
    Vector variables  # Of Variable*, each in an edit.

cdef inline HeldVariables held_variables_none() noexcept nogil:
    return HeldVariables(thread=current_thread(), variables=vector_empty())

# Unless it has done so already. Variables without a value are left out.
cdef extern bint held_variables_lock(HeldVariables* self, const OpContext* ctx, Status* status) noexcept nogil
cdef extern void held_variables_unlock(HeldVariables* self) noexcept nogil

# Unlocks if this is the right thread, and nothing else has a share of the values.
cdef extern void held_variables_try_unlock(HeldVariables* self) noexcept nogil

# Locks, and gives the value of the variable behind one of the inputs; or NULL.
cdef extern Tensor* held_variables_edit(HeldVariables* self, const OpContext* ctx, const Tensor* handle,
                                        Status* status) noexcept nogil

# As variable_describe, variable_read and variable_assign, whether or not the variable is locked. The last unlocks.
cdef extern bint held_variables_describe(HeldVariables* self, const Tensor* handle, Tensor* value,
                                         Status* status) noexcept nogil
cdef extern bint held_variables_read(HeldVariables* self, const Tensor* handle, TF_DataType dtype, Tensor* value,
                                     Status* status) noexcept nogil
cdef extern bint held_variables_assign(HeldVariables* self, const Tensor* handle, const Tensor* value, bint keep_shape,
                                       Status* status) noexcept nogil

# For a tensor of any dtype.
cdef inline Variable* variable_behind_handle(const Tensor* handle) noexcept nogil:
    cdef Object* instance = (<Object**>handle.data)[0] if handle.dtype == TF_RESOURCE and handle.size > 0 else NULL
    return <Variable*>instance if instance != NULL and instance.kind == OBJECT_VARIABLE else NULL

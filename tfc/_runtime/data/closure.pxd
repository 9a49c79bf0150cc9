# A function with the inputs that it captured. It is known by its name and fingerprint, and each call looks for it in
# the engine of the caller, which also keeps its plans.

from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor_tuple cimport TensorTuple
from tfc._runtime.data.dataset cimport Cursor
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.plan.engine cimport Run


# A counted object for the function that an attribute names, or NULL. The op must have a run. It takes over the
# captures, and passes NULL for them on.
cdef extern void* closure_new(OpContext* ctx, const char* attr_name, TensorTuple* captures) noexcept nogil

# The results for the items of two tuples and then the captures, or NULL. It frees both tuples; either may be NULL.
cdef extern TensorTuple* closure_call(void* closure, Run* run, TensorTuple* first, TensorTuple* second) noexcept nogil

# Opens the one dataset that a function has returned, and frees the results. Passes NULL on.
cdef extern Cursor* open_returned_dataset(TensorTuple* results, Status* status) noexcept nogil

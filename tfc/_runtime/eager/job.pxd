# One execution of an op or a function, with all that it needs checked. It borrows what it points to.

from tfc._runtime.core.attribute cimport AttrMap
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.cancellation cimport Cancellation
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.devices cimport Device
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.ops.registry cimport OpType


cdef struct Job:
    EagerContext* context
    Device* device
    bint is_replica  # Then the thread that waits for it holds the context's plans.
    OpType type
    AttrMap attrs  # Complete.
    Handle** inputs
    Tensor** input_tensors  # Those of the handles.
    int input_count
    Handle** outputs
    Tensor* output_tensors  # With their dtypes.
    int output_count
    Cancellation* cancellation

# Waits for the inputs, and gives the output handles their values.
cdef extern bint job_run(Job* job, Status* status) noexcept nogil

from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.plan.engine cimport Run
from tfc._runtime.plan.plan cimport Plan


# Runs a plan. The arguments suit it; they are shared, or moved from if `consumes`. On success `results` holds tensors
# with storage of their own, for the caller to release. They may be the very structs that the arguments point to.
cdef extern bint plan_execute(Run* run, const Plan* plan, Tensor** arguments, bint consumes,
                              Tensor* results) noexcept nogil

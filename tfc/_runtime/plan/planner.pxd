from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.plan.engine cimport Run
from tfc._runtime.plan.ir cimport Ir
from tfc._runtime.plan.lowering cimport Origin
from tfc._runtime.plan.plan cimport Plan


# Makes a plan for arguments like these: of their dtypes and, unless `any_shapes`, their shapes.
# Needs the engine's planning lock.
cdef extern Plan* plan_build(Run* run, Origin origin, Tensor** arguments, int argument_count,
                             bint any_shapes) noexcept nogil

# The passes before and after fuse_loops, for the body of a loop that it is fusing. The IR keeps the plan.
cdef extern bint specialize_body(Ir* ir) noexcept nogil
cdef extern Plan* plan_build_body(Ir* ir) noexcept nogil

from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.plan.engine cimport Run
from tfc._runtime.plan.lowering cimport Origin
from tfc._runtime.plan.plan cimport Plan


# Makes a plan for arguments like these: of their dtypes and, unless `any_shapes`, their shapes.
# Needs the engine's planning lock.
cdef extern Plan* plan_build(Run* run, Origin origin, Tensor** arguments, int argument_count,
                             bint any_shapes) noexcept nogil

# Gives known shapes to the reads of variables that are not frozen, as those of a training step are, up to the first
# node that might change one. A run that then finds another shape fails.

from libc.stdint cimport int64_t

from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.core.variable cimport Variable
from tfc._runtime.plan.ir cimport FrozenVariable, Ir
from tfc._runtime.plan.passes.variable_writes cimport VariableWrites


# For constant handles. The plan is retired when the shape changes. `writes` may be NULL.
cdef extern bint assume_variable_shapes(Ir* ir, const VariableWrites* writes) noexcept nogil

# For handles among the arguments. The plan's key must hold the steady_shape of each.
cdef extern bint assume_argument_shapes(Ir* ir, Tensor** arguments) noexcept nogil

# The shape of a variable that has kept its first. For any other resource the rank is UNKNOWN.
cdef extern Shape steady_shape(const Tensor* handle) noexcept nogil

# Retires the plan once the counter no longer has this version. NULL if memory runs out.
cdef extern FrozenVariable* rely_on_variable(Ir* ir, Variable* variable, const int64_t* counter,
                                             int64_t version) noexcept nogil

# The first form of a plan's IR: the part of a graph that a request needs, or the body of a function.

from tfc._runtime.core.base cimport Fingerprint
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.graph.request cimport Request
from tfc._runtime.plan.inlining cimport Callee
from tfc._runtime.plan.ir cimport Ir


# A function that control flow calls. Some of its arguments may be the same constants on every call.
cdef struct Branch:
    Callee callee
    int argument_count
    const Fingerprint** constants  # For each argument, NULL unless it is one.
    Fingerprint identity  # Of all the above.

# Exactly one of the two is set.
cdef struct Origin:
    const Request* request
    const Branch* branch

# Takes the arguments' dtypes, their shapes unless `any_shapes`, and the data of those that are constants.
cdef extern bint lower(Ir* ir, Origin origin, Tensor** arguments, int argument_count, bint any_shapes) noexcept nogil

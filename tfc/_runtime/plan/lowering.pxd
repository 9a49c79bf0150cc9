# The first form of a plan's IR: the part of a graph that a request needs, the body of a function, or one eager op.

from tfc._runtime.core.base cimport Fingerprint, Slice
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.graph.request cimport Request
from tfc._runtime.ops.registry cimport OpType
from tfc._runtime.plan.inlining cimport Callee
from tfc._runtime.plan.ir cimport Ir
from tfc._runtime.plan.schedule cimport DataflowLoop


# What control flow calls. Some of its arguments may be the same constants on every call.
cdef struct Branch:
    Callee callee
    const DataflowLoop* loop  # If set, it is one pass of this loop, and there is no callee.
    int argument_count
    const Fingerprint** constants  # For each argument, NULL unless it is one.
    Fingerprint identity  # Of all the above.

# One eager op that calls functions, or is one.
cdef struct Invocation:
    OpType type
    Slice attrs  # Serialized as a NodeDef's.

# Exactly one of these is set.
cdef struct Origin:
    const Request* request
    const Branch* branch
    const Invocation* invocation

cdef inline Origin origin_of_request(const Request* request) noexcept nogil:
    return Origin(request=request, branch=NULL, invocation=NULL)

cdef inline Origin origin_of_branch(const Branch* branch) noexcept nogil:
    return Origin(request=NULL, branch=branch, invocation=NULL)

cdef inline Origin origin_of_invocation(const Invocation* invocation) noexcept nogil:
    return Origin(request=NULL, branch=NULL, invocation=invocation)

# Takes the arguments' dtypes, their shapes unless `any_shapes`, and the data of those that are constants.
cdef extern bint lower(Ir* ir, Origin origin, Tensor** arguments, int argument_count, bint any_shapes) noexcept nogil

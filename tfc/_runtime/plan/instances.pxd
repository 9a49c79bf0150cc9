# A function that uses TF1's control flow, as operations of no graph, so that it can be lowered as a graph is.
# It lasts until the engine's plans are freed.

from tfc._runtime.formats.graph_def cimport FunctionBody
from tfc._runtime.graph.request cimport Request
from tfc._runtime.plan.inlining cimport Callee
from tfc._runtime.plan.ir cimport Ir


# The request whose feeds are the arguments and whose fetches are the results. Needs the engine's planning lock.
cdef extern const Request* instance_obtain(Ir* ir, const Callee* callee, const FunctionBody* body) noexcept nogil

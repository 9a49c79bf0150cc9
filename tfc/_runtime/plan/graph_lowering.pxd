# Turning a graph's operations into IR. The IR's arguments are there already.

from tfc._runtime.graph.request cimport Request
from tfc._runtime.plan.inlining cimport Values
from tfc._runtime.plan.ir cimport Ir, Value
from tfc._runtime.plan.schedule cimport DataflowLoop


cdef extern bint lower_request(Ir* ir, const Request* request) noexcept nogil

# The body of a function, as instance_obtain gives it. `depth` counts the calls that enclose it.
cdef extern bint lower_instance(Ir* ir, const Request* instance, Value** arguments, int depth,
                                Values* results) noexcept nogil

# One pass of a loop, given a value for each Enter. The results are whether to go on, whether the exits are live, the
# value of each Exit, and that of each NextIteration.
cdef extern bint lower_iteration(Ir* ir, const DataflowLoop* loop, Value** arguments) noexcept nogil

cdef enum:
    RESULT_GOES_ON = 0
    RESULT_EXITS = 1
    FIRST_EXIT_RESULT = 2

# Puts the nodes of a graph on a tape, in an order in which they could have run. TF1's loops get twins for that.

from libc.stdint cimport int64_t

from tfc._runtime.autodiff.backpropagation cimport Question
from tfc._runtime.autodiff.tape cimport Tape
from tfc._runtime.core.status cimport Status
from tfc._runtime.tracing.tracer cimport Tracer


# A persistent tape of what lies between the sources and the targets, which are symbols of the tracer. NULL on failure.
cdef extern Tape* graph_tape(Tracer* tracer, Question question, int64_t followed_types, Status* status) noexcept nogil

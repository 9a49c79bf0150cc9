# A record of the ops that a context runs, in the form of a RunMetadata. A zeroed one records nothing.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Mutex, WireWriter, counter_load, monotonic_ns
from tfc._runtime.ops.registry cimport OpType


cdef struct Trace:
    int64_t times_ops
    int64_t collects_functions
    int64_t logs_ops
    Mutex lock
    WireWriter ops
    WireWriter functions

# The time for trace_op, or 0 if nothing is recorded.
cdef inline int64_t trace_begin(const Trace* trace) noexcept nogil:
    if counter_load(&trace.times_ops) or counter_load(&trace.collects_functions) or counter_load(&trace.logs_ops):
        return monotonic_ns()
    return 0

cdef extern void trace_op(Trace* trace, const OpType* type, const char* device, int64_t began_ns) noexcept nogil

# Writes what has been recorded, and forgets it.
cdef extern void trace_export(Trace* trace, WireWriter* writer) noexcept nogil

# Records no more, and forgets the record.
cdef extern void trace_stop(Trace* trace) noexcept nogil
cdef extern void trace_free(Trace* trace) noexcept nogil

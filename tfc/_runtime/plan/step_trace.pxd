# Times the steps of one run. Its clock stands still while it writes, so that a loop is not charged for the record.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport monotonic_ns
from tfc._runtime.plan.engine cimport Frame, Run, StepTrace
from tfc._runtime.plan.plan cimport Step


cdef extern StepTrace step_trace_start() noexcept nogil

# After a step has run, with its tensors' shapes still in place. Steps within a loop come before the loop itself.
cdef extern void step_trace_record(Run* run, const Step* step, const Frame* frame, int64_t start_ns) noexcept nogil

cdef inline int64_t step_trace_now(const StepTrace* trace) noexcept nogil:
    return monotonic_ns() + trace.clock_offset

# Integers that change by the same amount on each pass, and the number of passes that follows from them.

from libc.stdint cimport int64_t

from tfc._runtime.plan.ir cimport Value
from tfc._runtime.plan.loops.counted_loop cimport CountedLoop, Progression


# Marks the carried values that start from a constant and to which the body adds one.
cdef extern void find_counters(CountedLoop* loop) noexcept nogil

# For a constant, a counter, or a sum or difference of the two.
cdef extern bint progression_of(const CountedLoop* loop, const Value* value, Progression* progression) noexcept nogil

# Sets the number of passes from the condition's result. It is at least 1, and no counter leaves the range of int32.
cdef extern bint count_passes(CountedLoop* loop, const Value* condition) noexcept nogil

# Whether the value is a constant integer scalar within the range of int32.
cdef extern bint known_integer(const Value* value, int64_t* number) noexcept nogil


cdef inline int64_t progression_at(Progression progression, int64_t passes) noexcept nogil:
    return progression.first + progression.step * passes

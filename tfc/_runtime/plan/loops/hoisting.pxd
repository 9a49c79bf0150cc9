from tfc._runtime.plan.loops.counted_loop cimport CountedLoop


# Moves out of the body what does not depend on earlier passes: invariant work is done once, and products and float32
# formulas of sequences are done for all passes together. Each leaves a port in its place.
cdef extern bint hoist_nodes(CountedLoop* loop) noexcept nogil

from tfc._runtime.plan.loops.counted_loop cimport CountedLoop, LoopStep


# Plans a body of any ops, whose arguments and results are rows of the loop's own inputs and outputs.
cdef extern bint make_body_step(CountedLoop* loop, LoopStep* step) noexcept nogil

from tfc._runtime.plan.loops.counted_loop cimport CountedLoop, LoopStep


# Compiles a body into a cell, if it has only float32 formulas, products with constants, choices of rows and slices of
# columns, and if its outputs are matrices of one shape. Otherwise the body stays as it is.
cdef extern bint make_cell_step(CountedLoop* loop, LoopStep* step) noexcept nogil

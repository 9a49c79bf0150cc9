from tfc._runtime.ops.kernel cimport Kernel


# For a node whose state is a Branch with a loop.
cdef extern Kernel dataflow_loop_kernel() noexcept nogil

from tfc._runtime.plan.ir cimport Ir


# Makes one step with dense inputs and outputs of each While whose number of passes is known, and specializes the nodes
# after it for the shapes that are then known. The nodes that it adds cannot be specialized again.
cdef extern bint fuse_loops(Ir* ir) noexcept nogil

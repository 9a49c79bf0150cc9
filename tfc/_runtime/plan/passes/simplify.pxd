from tfc._runtime.plan.ir cimport Ir


# Drops nodes that change nothing, and makes views of those that change only the shape.
cdef extern bint simplify_nodes(Ir* ir) noexcept nogil

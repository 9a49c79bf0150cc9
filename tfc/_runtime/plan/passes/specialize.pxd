from tfc._runtime.plan.ir cimport Ir, Node


# Infers every shape and fingerprint and, if `folds`, marks what can be computed before the run as constant.
cdef extern bint specialize(Ir* ir, bint folds) noexcept nogil
cdef extern bint specialize_node(Ir* ir, Node* node, bint folds) noexcept nogil

from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.graph.graph cimport TF_Output


# Computes an output that follows from constants and known shapes; for any other, leaves `value` without data.
# Fails if an op does. Needs the graph's lock.
cdef extern bint graph_evaluate(TF_Output output, Tensor* value, Status* status) noexcept nogil

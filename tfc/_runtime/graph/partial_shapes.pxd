# Graphs take shapes apart and put them together again, and often only the batch size is unknown. This follows single
# sizes through such ops, where inference alone would know nothing of a vector that has one unknown element.

from tfc._runtime.core.base cimport Arena
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport Operation


# After inference on an operation: fills in its small integer outputs if every element can be traced, and adds to its
# output's shape what is known of an input that spells it. Fails only for want of memory.
cdef extern bint use_partial_shapes(Operation* operation, Arena* arena, Status* status) noexcept nogil

# What a resource or variant refers to, as clients describe it in a HandleData. Runs never read it.
# These need the graph's lock.

from tfc._runtime.core.base cimport Slice, WireWriter
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport TF_Output


cdef extern bint handle_data_set(TF_Output output, Slice proto, Status* status) noexcept nogil

# Says only that it refers to a tensor of this shape.
cdef extern bint handle_data_set_shape(TF_Output output, const Shape* shape, Status* status) noexcept nogil

# False, writing nothing, if nothing is known.
cdef extern bint handle_data_write(WireWriter* writer, TF_Output output) noexcept nogil

# The shape of the first tensor that it describes.
cdef extern Shape handle_data_shape(TF_Output output) noexcept nogil

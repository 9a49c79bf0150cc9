# Making an operation, ready to be added to a graph.

from tfc._runtime.core.base cimport Arena, Slice
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.status cimport Status
from tfc._runtime.formats.op_def cimport ArgDefs
from tfc._runtime.graph.graph cimport Operation, TF_Output


# Takes one whose name, type, given attributes and input edges are set. Completes the attributes, checks the inputs
# and infers the outputs. An edge whose source is still NULL is the back edge of a loop, to be checked later.
cdef extern bint operation_complete(Operation* operation, Arena* arena, Status* status) noexcept nogil

# Checks the dtypes of the inputs, and that those which must be references are.
cdef extern bint operation_check_inputs(const Operation* operation, Status* status) noexcept nogil

# Adds to what is known of an output's shape, or changes nothing and fails.
cdef extern bint output_refine_shape(TF_Output output, const Shape* shape, Status* status) noexcept nogil

# An entry of the annotation _class is "loc:@" and a node's name. The leader of any other text is empty.
cdef extern bint colocation_group(const Operation* leader, Slice* group, Arena* arena, Status* status) noexcept nogil
cdef extern Slice colocation_leader(Slice group) noexcept nogil

# The dtype as clients see it, where a reference has a number of its own.
cdef extern TF_DataType operation_arg_dtype(const Operation* operation, ArgDefs args, int position) noexcept nogil

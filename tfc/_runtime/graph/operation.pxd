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

# The steps of operation_complete. The first makes new attributes, and outputs of which only the dtypes are known.
cdef extern bint operation_describe(Operation* operation, Arena* arena, Status* status) noexcept nogil
cdef extern bint operation_infer(Operation* operation, Arena* arena, Status* status) noexcept nogil

# Checks the number and the dtypes of the inputs, and that those which must be references are.
cdef extern bint operation_check_inputs(const Operation* operation, Status* status) noexcept nogil

# The same for what would feed one input. TF_OUT_OF_RANGE if the attributes call for no such input.
cdef extern bint operation_check_input(const Operation* operation, int position, TF_Output source,
                                       Status* status) noexcept nogil

# Before anything trusts its attributes and inputs: fails if it is generic, or if edits have left it incomplete.
cdef extern bint operation_check_runnable(const Operation* operation, Status* status) noexcept nogil

# Adds to what is known of an output's shape, or changes nothing and fails.
cdef extern bint output_refine_shape(TF_Output output, const Shape* shape, Status* status) noexcept nogil

# An entry of the annotation _class is "loc:@" and a node's name. The leader of any other text is empty.
cdef extern bint colocation_group(const Operation* leader, Slice* group, Arena* arena, Status* status) noexcept nogil
cdef extern Slice colocation_leader(Slice group) noexcept nogil

# The dtype as clients see it, where a reference has a number of its own.
cdef extern TF_DataType operation_arg_dtype(const Operation* operation, ArgDefs args, int position) noexcept nogil

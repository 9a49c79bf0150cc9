# The parts that ops play in TF1's control flow. An op's form for references plays the same.

from tfc._runtime.core.shape cimport UNKNOWN, Shape
from tfc._runtime.ops.kernel cimport OP_LOWERED
from tfc._runtime.ops.registry cimport OpType


cdef enum DataflowRole:
    DATAFLOW_NONE = 0
    DATAFLOW_SWITCH
    DATAFLOW_MERGE
    DATAFLOW_ENTER
    DATAFLOW_EXIT
    DATAFLOW_NEXT_ITERATION
    DATAFLOW_FORWARD  # Passes its input on.
    DATAFLOW_TRIGGER  # Runs even if its control inputs are dead.

cdef inline DataflowRole dataflow_role(const OpType* type) noexcept nogil:
    if type.kernel == NULL or not type.kernel.flags & OP_LOWERED:
        return DATAFLOW_NONE
    return <DataflowRole>type.kernel.variant

# Keeps only what is true of the other shape too.
cdef inline void shape_generalize(Shape* shape, const Shape* other) noexcept nogil:
    cdef int axis
    if shape.rank != other.rank:
        shape.rank = UNKNOWN
    for axis in range(shape.rank):
        if shape.dims[axis] != other.dims[axis]:
            shape.dims[axis] = UNKNOWN

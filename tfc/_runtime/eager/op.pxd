# A call of an op or a function, as a client puts it together.

from libc.stdint cimport int64_t

from tfc._runtime.core.attribute cimport Attr, AttrMap
from tfc._runtime.core.base cimport Arena, Slice, Vector, WireWriter, arena_empty, arena_free
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, status_fail, status_prefix
from tfc._runtime.eager.cancellation cimport Cancellation
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.graph.attr_builder cimport AttrBuilder
from tfc._runtime.graph.function cimport Function
from tfc._runtime.ops.registry cimport OpType
from tfc._runtime.ops.signature cimport args_length


cdef enum:
    FEW_INPUTS = 6
    FEW_ATTRS = 6
    FEW_VALUES = 24

cdef struct EagerOp "TFE_Op":
    AttrBuilder builder
    EagerContext* context
    OpType type
    Function* function  # Keeps the type alive, unless it is an op.
    const char* device  # As it was asked for.
    const char* last_device  # Where it ran, or NULL.
    Arena device_memory
    Vector inputs  # Of Handle*, each retained.
    int next_argument  # Of the signature, as long as the inputs have followed it.
    Cancellation* cancellation
    # Room for a usual op, so that it takes one allocation.
    Handle* few_inputs[FEW_INPUTS]
    Attr few_attrs[FEW_ATTRS]
    int64_t few_values[FEW_VALUES]

cdef extern EagerOp* op_new(EagerContext* context, Slice type_name, Status* status) noexcept nogil
cdef extern void op_delete(EagerOp* op) noexcept nogil

# Back to a new op, unless there is no such type.
cdef extern bint op_reset(EagerOp* op, Slice type_name, Status* status) noexcept nogil

# Takes over the arena, which holds the name unless that is static.
cdef inline void op_place(EagerOp* op, const char* device, Arena* arena) noexcept nogil:
    arena_free(&op.device_memory)
    op.device, op.device_memory, arena[0] = device, arena[0], arena_empty()
    op.last_device = NULL

cdef extern bint op_add_inputs(EagerOp* op, Handle** inputs, int count, bint is_list, Status* status) noexcept nogil
cdef extern void op_drop_inputs(EagerOp* op) noexcept nogil

# Whether it is set, or else its default; NULL if neither.
cdef extern const Attr* op_attr(const EagerOp* op, int attr_index) noexcept nogil

# As signature_complete_attrs, but TF_NOT_FOUND for one that is missing, unless it is the type of an input.
cdef extern bint op_complete_attrs(const EagerOp* op, AttrMap* attrs, Arena* arena, Status* status) noexcept nogil

# Fails if they are more than the client has room for.
cdef inline bint op_count_outputs(const EagerOp* op, AttrMap attrs, int room, int* count,
                                  Status* status) noexcept nogil:
    count[0] = args_length(op.type.signature.outputs, attrs)
    return count[0] <= room or status_fail(status, TF_INVALID_ARGUMENT,
                                           "it has %d outputs, but there is room for only %d", count[0], room)

# As a NameAttrList, with defaults filled in.
cdef extern void op_write(WireWriter* writer, const EagerOp* op) noexcept nogil

cdef inline bint blame_op(Status* status, const OpType* type) noexcept nogil:
    return status_prefix(status, "%s", type.signature.name)

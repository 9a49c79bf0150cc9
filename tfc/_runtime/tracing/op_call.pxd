# One use of an op or a function on handles, which may be tensors or symbols. It borrows what it points to.

from tfc._runtime.core.attribute cimport Attr, AttrMap, FunctionRef, attrs_find
from tfc._runtime.core.base cimport Arena, Vector, slice_of
from tfc._runtime.core.public_types cimport TF_AttrType
from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.eager.op cimport EagerOp
from tfc._runtime.ops.registry cimport OpType


cdef struct OpCall:
    OpType type
    AttrMap attrs  # Complete.
    const char* name  # What a node for it is named after. May be NULL.
    const EagerOp* origin  # The client's op, for its device and its cancellation. May be NULL.
    Handle** inputs
    int input_count
    Handle** outputs  # NULL before and after a failure, and the caller's to release after a success.
    int output_count
    void* custom_gradient  # A CustomGradient that replaces the op's rule. May be NULL.

cdef enum ControlKind:
    NOT_CONTROL
    PLAIN_CALL
    CHOICE  # An If or a Case.
    LOOP

# Completes the attributes and makes room for the outputs.
cdef extern bint op_call_prepare(OpCall* call, const OpType* type, AttrMap attrs, Handle** inputs, int input_count,
                                 Arena* arena, Status* status) noexcept nogil

cdef extern void op_call_drop_outputs(OpCall* call) noexcept nogil

cdef extern ControlKind control_kind(const OpType* type) noexcept nogil

# The function of a PLAIN_CALL, or a branch of a CHOICE. For an If, 0 is the branch for true.
cdef extern FunctionRef called_function(const OpType* type, AttrMap attrs, int branch) noexcept nogil
cdef extern int called_function_count(const OpType* type, AttrMap attrs) noexcept nogil

cdef inline FunctionRef function_in(AttrMap attrs, const char* name) noexcept nogil:
    return attrs_find(attrs, slice_of(name)).values.functions[0]

# An attribute that borrows its value, which has the form that AttrValues gives its type.
cdef inline Attr single_attr(const char* name, TF_AttrType type, const void* value) noexcept nogil:
    cdef Attr attr
    attr.name, attr.type, attr.is_list, attr.count = slice_of(name), type, False, 1
    attr.values.any = <void*>value
    return attr

# Releases a vector of counted objects, and frees it.
cdef extern void objects_release(Vector* objects) noexcept nogil

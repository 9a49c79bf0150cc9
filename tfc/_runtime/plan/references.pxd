# TF1's references, lowered to resources. A reference's value is a handle although the graph gives it another dtype.
# It is read only by the op that needs its elements, which therefore sees earlier updates, as in TensorFlow.

from tfc._runtime.core.public_types cimport TF_RESOURCE
from tfc._runtime.graph.graph cimport Operation, TF_Output, output_tensor
from tfc._runtime.ops.registry cimport OpType
from tfc._runtime.plan.inlining cimport Values
from tfc._runtime.plan.ir cimport Ir, Value


cdef inline bint is_reference(const Value* value, TF_Output source) noexcept nogil:
    return value.tensor.dtype == TF_RESOURCE and output_tensor(source).dtype != TF_RESOURCE

# The value itself unless it is a reference. NULL on failure.
cdef extern Value* dereference(Ir* ir, Value* value, TF_Output source) noexcept nogil

# For an op that takes or makes a reference, the op that does the same with a resource. False if there is none.
cdef extern bint find_resource_form(const OpType* type, OpType* found) noexcept nogil

cdef extern bint lower_as_resource_form(Ir* ir, const Operation* operation, const OpType* form, Values inputs,
                                        bint is_awaited, Values* outputs) noexcept nogil

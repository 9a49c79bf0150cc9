# Questions that the rewriting passes ask of nodes. They need the counts that ir_prune leaves, and every node's kernel.

from tfc._runtime.core.public_types cimport TF_FLOAT
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.bindings.elementwise cimport Formula
from tfc._runtime.ops.kernel cimport OP_VIEW
from tfc._runtime.plan.ir cimport Ir, Node, Value, node_has_flag


# An input of a formula: a value, or else a number.
cdef struct Term:
    Value* value
    float number

cdef struct Arithmetic:
    Formula formula
    Term a
    Term b  # A zero if the formula takes only one.

# The node as one formula over broadcast inputs, if it is one and is float work. Known scalars become numbers.
cdef extern bint match_arithmetic(Ir* ir, Node* node, Arithmetic* arithmetic) noexcept nogil

# If the node multiplies or divides a value by a normal number: gives the value, and does the same to the scale.
cdef extern Value* scaled_operand(Ir* ir, Node* node, float* scale) noexcept nogil

# The one element that fills the value, or NULL if none is known to.
cdef extern const void* uniform_element(Ir* ir, Value* value) noexcept nogil

# Whether a few roundings to float32 explain the difference.
cdef extern bint is_about(double number, double exact) noexcept nogil


# Whether the value's shape is known and allows it to be taken for a dense array of floats.
cdef inline bint is_float_array(const Value* value) noexcept nogil:
    return value.tensor.dtype == TF_FLOAT and value.tensor.size > 0

# Whether nothing about the node's shapes is left to check when it runs.
cdef inline bint node_is_settled(const Node* node) noexcept nogil:
    return node != NULL and not node.needs_inference

cdef inline bint node_is_settled_view(const Node* node) noexcept nogil:
    return node_is_settled(node) and node_has_flag(node, OP_VIEW)

# The one node that reads the value, if it is settled and the value is not a result; else NULL.
cdef inline Node* sole_reader(const Value* value) noexcept nogil:
    return value.consumer if value.uses == 1 and node_is_settled(value.consumer) else NULL

# The value whose data this one shares.
cdef inline Value* before_views(Value* value) noexcept nogil:
    while not value.is_constant and node_is_settled_view(value.producer):
        value = value.producer.inputs[0]
    return value

# The node that computes the value, if nothing else reads it, even through views; else NULL.
cdef inline Node* sole_source(const Value* value) noexcept nogil:
    while value.uses == 1 and not value.is_constant and node_is_settled_view(value.producer):
        value = value.producer.inputs[0]
    return value.producer if value.uses == 1 and not value.is_constant else NULL


# The last of the views that alone read the value, one after the other; or the value itself.
cdef inline Value* after_views(Value* value) noexcept nogil:
    while node_is_settled_view(sole_reader(value)) and value.consumer.inputs[0] == value:
        value = value.consumer.outputs
    return value


# The input's elements if it is a constant that has them at hand, as small ones do; else NULL.
cdef inline const Tensor* known_input(const Node* node, int index) noexcept nogil:
    cdef const Value* value = node.inputs[index]
    return value.tensor if value.is_constant and value.tensor.data != NULL else NULL

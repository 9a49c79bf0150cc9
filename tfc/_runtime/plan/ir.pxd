# The planner's own form of a computation. Nodes are in the order in which they will run, and that order is all that
# is left of control edges: a pass may move only nodes without side effects.

from libc.stdint cimport int64_t
from libc.string cimport strcmp

from tfc._runtime.core.attribute cimport AttrMap
from tfc._runtime.core.base cimport Arena, Fingerprint, Vector, vector_pointer
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.stowage cimport Stowage
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.core.variable cimport Variable
from tfc._runtime.ops.kernel cimport Kernel, OpContext, OpFunction
from tfc._runtime.ops.registry cimport OpType
from tfc._runtime.plan.engine cimport Run


cdef struct Value:
    Tensor* tensor  # What is known of it. A constant may have its data.
    Node* producer  # NULL for an argument, and for a constant that has had its data from the start.
    Value* replacement  # What readers are to use instead, once ir_prune has redirected them.
    bint is_constant
    bint is_recomputable  # Its data came from its producer, and no plan has taken it yet.
    bint is_only_read  # A constant handle to a variable that nothing in the plan writes.
    Fingerprint fingerprint  # Equal for values that are certain to be equal. A constant's holds across plans.
    int uses  # By nodes and as a result; counted by ir_prune.
    Node* consumer  # One of the nodes that use it.
    int slot  # 1 + its index in the plan, once it has one.

cdef struct Node:
    const char* name
    const char* op_name  # For messages.
    OpType type
    const Kernel* kernel  # NULL if there is none for these attributes.
    AttrMap attrs
    void* state
    double flops  # For profiles, in a node of the planner's own: see flops.pxd.
    Value** inputs
    Tensor** input_tensors  # Room for node_context.
    int input_count
    Value* outputs
    Tensor* output_tensors
    int output_count
    Value* guard  # A bool that must be true for it to run, or NULL. Wherever it is read, the reader's guard implies it.
    bint is_required  # Runs even if nothing reads it.
    bint needs_inference  # Its shape function must run again, with the real inputs.

cdef struct FrozenVariable:
    Variable* variable
    const int64_t* counter  # Its version or, if only the shape counts, that of its shape.
    int64_t version
    Stowage* stowage  # Retained, if the value is in one.

cdef struct Ir:
    Run* run
    Status* status
    Arena kept  # What a plan goes on pointing at: names, attributes, states.
    Arena scratch
    Vector nodes
    Value* guard  # For the nodes that are added next.
    size_t inlined_nodes
    size_t folded_bytes  # Of the constants that the plan will hold and that it had to compute.
    Value** arguments
    int argument_count
    Value** results
    int result_count
    Vector frozen  # Of FrozenVariable, each retained.
    Vector bodies  # Of Plan*, each retained: those that fused loops run.
    Vector held  # Of Tensor*: all that may have storage, to be released with the IR.

cdef extern void frozen_variables_free(Vector* frozen) noexcept nogil
cdef extern void bodies_free(Vector* bodies) noexcept nogil

cdef extern Ir ir_empty(Run* run) noexcept nogil
cdef extern void ir_free(Ir* ir) noexcept nogil

cdef extern void* ir_new(Ir* ir, size_t count, size_t item_size) noexcept nogil

# A value with no producer, which has only the tensor's dtype and shape.
cdef extern Value* ir_add_value(Ir* ir, const Tensor* like) noexcept nogil

# Makes a value a constant that shares this data.
cdef extern bint ir_set_constant(Ir* ir, Value* value, const Tensor* data, Fingerprint fingerprint) noexcept nogil

# Appends a node. The attributes are complete, and the inputs are known to suit them.
cdef extern Node* ir_add_node(Ir* ir, const char* name, const OpType* type, AttrMap attrs, Value** inputs,
                              int input_count) noexcept nogil

# Appends a node of the planner's own, which is never folded or merged. The caller sets its outputs' dtypes.
cdef extern Node* ir_add_private_node(Ir* ir, const char* name, const char* op_name, Kernel kernel, Value** inputs,
                                      int input_count, int output_count) noexcept nogil

cdef inline Kernel private_kernel(OpFunction infer, OpFunction compute, int flags, int variant) noexcept nogil:
    return Kernel(infer=infer, compute=compute, types=0, flags=flags, variant=variant, formula=0)

# A constant of type int64 or bool.
cdef extern Value* ir_add_scalar(Ir* ir, TF_DataType dtype, int64_t number) noexcept nogil

# Turns a node into another kernel that gives the same outputs. The inputs are copied.
cdef extern bint node_rewrite(Ir* ir, Node* node, const char* op_name, const Kernel* kernel, Value** inputs,
                              int input_count) noexcept nogil

# Makes the node's inputs skip replaced values.
cdef extern void node_redirect(Node* node) noexcept nogil

cdef extern OpContext node_context(Ir* ir, Node* node) noexcept nogil

# Redirects all inputs, drops the nodes that nothing needs or whose outputs are constants, and counts uses.
cdef extern void ir_prune(Ir* ir) noexcept nogil

cdef inline Node* ir_node(const Ir* ir, size_t index) noexcept nogil:
    return <Node*>vector_pointer(&ir.nodes, index)

cdef inline bint node_is(const Node* node, const char* op_name) noexcept nogil:
    return node != NULL and node.kernel != NULL and strcmp(node.op_name, op_name) == 0

cdef inline bint node_has_flag(const Node* node, int flag) noexcept nogil:
    return node != NULL and node.kernel != NULL and node.kernel.flags & flag != 0

cdef inline Value* value_resolved(Value* value) noexcept nogil:
    while value.replacement != NULL:
        value = value.replacement
    return value

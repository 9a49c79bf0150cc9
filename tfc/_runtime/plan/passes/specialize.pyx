from libc.stdint cimport int64_t, uintptr_t

from tfc._runtime.core.attribute cimport attrs_fingerprint
from tfc._runtime.core.base cimport (
    Fingerprint, fingerprint_add, fingerprint_add_bytes, fingerprint_combine, fingerprint_start, saturating_add,
    saturating_mul, slice_make,
)
from tfc._runtime.core.dtype cimport OBJECT_TYPES, dtype_in
from tfc._runtime.core.public_types cimport TF_RESOURCE_EXHAUSTED
from tfc._runtime.core.shape cimport UNKNOWN
from tfc._runtime.core.status cimport status_clear
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes, tensor_of_type, tensor_release
from tfc._runtime.ops.invoke cimport blame_node, kernel_reads_only_shapes, may_determine_shapes, op_infer
from tfc._runtime.ops.kernel cimport OP_CALLS_FUNCTIONS, OP_READS_SHAPES, OpContext
from tfc._runtime.ops.registry cimport op_type_is_pure
from tfc._runtime.plan.branches cimport CONTROL_DATASET
from tfc._runtime.plan.constants cimport constant_compute
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_node, node_context, node_has_flag


cdef enum:
    LARGEST_EXPANSION = 1 << 20  # Bytes that a folded value may have beyond those of its inputs.


cdef Fingerprint fingerprint_of_node(Node* node) noexcept nogil:
    cdef Fingerprint fingerprint = fingerprint_start()
    cdef int i
    if not op_type_is_pure(&node.type):
        fingerprint_add(&fingerprint, <uintptr_t>node)
        return fingerprint
    fingerprint_add(&fingerprint, <uintptr_t>node.kernel)
    attrs_fingerprint(node.attrs, &fingerprint)
    for i in range(node.input_count):
        add_type(&fingerprint, node.inputs[i].tensor)
        if not kernel_reads_only_shapes(node.kernel, node.output_tensors) or node.inputs[i].tensor.size == UNKNOWN:
            fingerprint_combine(&fingerprint, node.inputs[i].fingerprint)
    return fingerprint


cdef void add_type(Fingerprint* fingerprint, const Tensor* tensor) noexcept nogil:
    fingerprint_add(fingerprint, tensor.dtype)
    fingerprint_add_bytes(fingerprint, slice_make(tensor.shape.dims, max(tensor.shape.rank, 0) * sizeof(int64_t)))


cdef bint infer(Ir* ir, Node* node) noexcept nogil:
    cdef OpContext ctx = node_context(ir, node)
    cdef int i
    if not op_infer(&ctx):
        return blame_node(ir.status, node.name, node.op_name)
    node.needs_inference = ctx.lacked_value
    for i in range(node.input_count):
        node.needs_inference |= ctx.inputs[i].size == UNKNOWN
    for i in range(node.output_count):
        node.needs_inference |= ctx.outputs[i].size == UNKNOWN
    return True


cdef bint can_fold(const Node* node) noexcept nogil:
    cdef const Value* value
    cdef int i
    if not op_type_is_pure(&node.type):
        return False
    for i in range(node.input_count):
        value = node.inputs[i]
        if not (value.tensor.size != UNKNOWN if node_has_flag(node, OP_READS_SHAPES) else value.is_constant):
            return False
    for i in range(node.output_count):
        if dtype_in(node.output_tensors[i].dtype, OBJECT_TYPES):
            return False
    return node.output_count > 0


cdef bint expands_too_much(const Node* node) noexcept nogil:
    cdef size_t allowed = LARGEST_EXPANSION
    cdef int i
    for i in range(0 if node_has_flag(node, OP_READS_SHAPES) else node.input_count):
        allowed = saturating_add(allowed, saturating_mul(tensor_bytes(node.inputs[i].tensor), 4))
    for i in range(node.output_count):
        if node.output_tensors[i].size != UNKNOWN and tensor_bytes(&node.output_tensors[i]) > allowed:
            return node.input_count > 0
    return False


cdef bint fold(Ir* ir, Node* node) noexcept nogil:
    cdef Value* output
    cdef int i
    if node.needs_inference and not node_has_flag(node, OP_READS_SHAPES):
        for i in range(node.input_count):
            if not constant_compute(ir, node.inputs[i]):
                return False
        if not infer(ir, node):
            return False
    if expands_too_much(node):
        return True
    for i in range(node.output_count):
        output = &node.outputs[i]
        output.is_constant = True
        if (output.tensor.size == UNKNOWN or may_determine_shapes(output.tensor)) and not constant_compute(ir, output):
            return False
        if may_determine_shapes(output.tensor):
            output.fingerprint = fingerprint_start()
            add_type(&output.fingerprint, output.tensor)
            fingerprint_add_bytes(&output.fingerprint, slice_make(output.tensor.data, tensor_bytes(output.tensor)))
    return True


cdef bint defer_failure(Ir* ir, Node* node) noexcept nogil:
    """A node on a branch is at fault only if that branch is taken."""
    cdef int i
    if node.guard == NULL or ir.status.code == TF_RESOURCE_EXHAUSTED:
        return False
    status_clear(ir.status)
    node.needs_inference = True
    for i in range(node.output_count):
        tensor_release(&node.output_tensors[i])
        node.output_tensors[i] = tensor_of_type(node.output_tensors[i].dtype, NULL)
        node.outputs[i].is_constant = node.outputs[i].is_recomputable = False
    return True


cdef bint specialize_node(Ir* ir, Node* node, bint folds) noexcept nogil:
    cdef Fingerprint fingerprint = fingerprint_of_node(node)
    cdef int i
    for i in range(node.output_count):
        node.outputs[i].fingerprint = fingerprint
        fingerprint_add(&node.outputs[i].fingerprint, i)
    if node_has_flag(node, OP_CALLS_FUNCTIONS) and node.kernel.variant != CONTROL_DATASET:
        return True  # The shapes that control flow declares are hints, which nothing enforces.
    return (infer(ir, node) and (not (folds and can_fold(node)) or fold(ir, node))) or defer_failure(ir, node)


cdef bint specialize(Ir* ir, bint folds) noexcept nogil:
    cdef size_t position
    for position in range(ir.nodes.count):
        if not specialize_node(ir, ir_node(ir, position), folds):
            return False
    return True

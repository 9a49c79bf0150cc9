from libc.stdint cimport SIZE_MAX, int64_t, uintptr_t

from tfc._runtime.core.base cimport (
    Fingerprint, counter_load, fingerprint_add, fingerprint_start, hash_map_empty, hash_map_free, slice_of,
)
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport TF_INT64, TF_RESOURCE, TF_DataType
from tfc._runtime.core.resources cimport resource_name_is_anonymous
from tfc._runtime.core.stowage cimport Stowage
from tfc._runtime.core.tensor cimport Tensor, tensor_of_type, tensor_release
from tfc._runtime.core.variable cimport Variable, variable_stow
from tfc._runtime.ops.context cimport attr_int, attr_string
from tfc._runtime.ops.invoke cimport blame_node, op_compute, op_infer
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport registry_find
from tfc._runtime.plan.ir cimport (
    FrozenVariable, Ir, Node, Value, ir_add_scalar, ir_add_value, ir_node, ir_set_constant, node_context, node_is,
    node_rewrite,
)
from tfc._runtime.plan.passes.variable_shapes cimport assume_variable_shapes, rely_on_variable
from tfc._runtime.plan.passes.variable_writes cimport VariableWrites, find_variable_writes, first_write, variable_behind
from tfc._runtime.plan.stowed_constants cimport ir_add_stowed


cdef enum:
    MAX_STALE_PLANS = 2  # A variable that changes more often than this is not worth planning anew for.


cdef Fingerprint fingerprint_of(const Variable* variable, int64_t version) noexcept nogil:
    cdef Fingerprint fingerprint = fingerprint_start()
    fingerprint_add(&fingerprint, <uintptr_t>variable)
    fingerprint_add(&fingerprint, version)
    return fingerprint


cdef bint resolve_handle(Ir* ir, Node* node) noexcept nogil:
    """A named handle refers to the same variable on every run."""
    cdef OpContext ctx = node_context(ir, node)
    cdef Tensor handle = tensor_of_type(TF_RESOURCE, NULL)
    cdef bint succeeded
    if resource_name_is_anonymous(attr_string(&ctx, "shared_name")):
        return True
    ctx.outputs = &handle
    if not (op_infer(&ctx) and op_compute(&ctx)):
        return blame_node(ir.status, node.name, node.op_name)
    succeeded = ir_set_constant(ir, node.outputs, &handle, fingerprint_of((<Variable**>handle.data)[0], 0))
    tensor_release(&handle)
    return succeeded


cdef bint freeze(Ir* ir, Variable* variable, TF_DataType dtype, Value** frozen) noexcept nogil:
    """Leaves `frozen` alone if reading the variable would fail, so that the run reports why."""
    cdef FrozenVariable* record
    cdef Stowage* stowage
    cdef Tensor snapshot
    cdef int64_t version = variable_stow(variable, &snapshot, &stowage)
    try:
        if version == 0 or snapshot.dtype != dtype:
            return True
        record = rely_on_variable(ir, variable, &variable.version, version)
        if record == NULL:
            return False
        if stowage != NULL:
            record.stowage = <Stowage*>object_retain(stowage)
            frozen[0] = ir_add_stowed(ir, stowage, &snapshot, fingerprint_of(variable, version))
            return frozen[0] != NULL
        frozen[0] = ir_add_value(ir, &snapshot)
        return frozen[0] != NULL and ir_set_constant(ir, frozen[0], &snapshot, fingerprint_of(variable, version))
    finally:
        object_release(stowage)
        tensor_release(&snapshot)


cdef bint gather_from_constant(Ir* ir, Node* node, Value* table, int64_t batch_dims) noexcept nogil:
    cdef Value* inputs[3]
    inputs[:] = [table, node.inputs[1], ir_add_scalar(ir, TF_INT64, batch_dims)]
    return (inputs[2] != NULL and registry_find(slice_of("GatherV2"), &node.type, ir.status)
            and node_rewrite(ir, node, node.op_name, node.type.kernel, inputs, 3))


cdef bint freeze_read(Ir* ir, Node* node) noexcept nogil:
    cdef Variable* variable = variable_behind(node.inputs[0])
    cdef OpContext ctx = node_context(ir, node)
    cdef Value* frozen = NULL
    if attr_int(&ctx, "batch_dims") < 0 or counter_load(&variable.stale_plans) > MAX_STALE_PLANS:
        return True
    if not freeze(ir, variable, node.output_tensors[0].dtype, &frozen):
        return False
    if frozen != NULL and node_is(node, "ResourceGather"):
        return gather_from_constant(ir, node, frozen, attr_int(&ctx, "batch_dims"))
    node.outputs[0].replacement = frozen
    node.is_required &= frozen == NULL
    return True


cdef bint freeze_reads(Ir* ir) noexcept nogil:
    cdef Node* node
    cdef size_t position
    for position in range(ir.nodes.count):
        node = ir_node(ir, position)
        if (node_is(node, "ReadVariableOp") or node_is(node, "ResourceGather")) and node.inputs[0].is_only_read:
            if not freeze_read(ir, node):
                return False
    return True


cdef void mark_handles(Ir* ir, const VariableWrites* writes) noexcept nogil:
    cdef const Variable* variable
    cdef Node* node
    cdef size_t position
    cdef int i
    for position in range(ir.nodes.count):
        node = ir_node(ir, position)
        for i in range(node.input_count):
            variable = variable_behind(node.inputs[i])
            node.inputs[i].is_only_read = variable != NULL and first_write(writes, variable) == SIZE_MAX


cdef bint freeze_variables(Ir* ir) noexcept nogil:
    cdef VariableWrites writes = VariableWrites(positions=hash_map_empty(), could_be_any=False)
    cdef Node* node
    cdef size_t position
    try:
        for position in range(ir.nodes.count):
            node = ir_node(ir, position)
            if node_is(node, "VarHandleOp") and not resolve_handle(ir, node):
                return False
        if not find_variable_writes(ir, &writes):
            return False
        if writes.could_be_any:
            return assume_variable_shapes(ir, NULL)
        mark_handles(ir, &writes)
        return freeze_reads(ir) and assume_variable_shapes(ir, &writes)
    finally:
        hash_map_free(&writes.positions)

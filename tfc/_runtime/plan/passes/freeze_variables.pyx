from libc.stdint cimport int64_t, uintptr_t
from libc.string cimport strlen

from tfc._runtime.core.base cimport (
    Fingerprint, HashMap, Slice, counter_load, fingerprint_add, fingerprint_start, hash_map_empty, hash_map_free,
    hash_map_get, hash_map_put, mutex_lock, mutex_unlock, slice_make, slice_of, vector_pointer, vector_push,
)
from tfc._runtime.core.objects cimport OBJECT_VARIABLE, Object, object_retain
from tfc._runtime.core.public_types cimport TF_INT64, TF_RESOURCE, TF_DataType
from tfc._runtime.core.resources cimport resource_name_is_anonymous
from tfc._runtime.core.status cimport allocated, status_out_of_memory
from tfc._runtime.core.tensor cimport Tensor, tensor_of_type, tensor_release
from tfc._runtime.core.variable cimport Variable, variable_snapshot
from tfc._runtime.formats.graph_def cimport FunctionDef
from tfc._runtime.graph.graph cimport Graph
from tfc._runtime.ops.context cimport attr_int, attr_string
from tfc._runtime.ops.invoke cimport blame_node, op_compute, op_infer
from tfc._runtime.ops.kernel cimport OP_CALLS_FUNCTIONS, OP_READS_RESOURCE, OpContext
from tfc._runtime.ops.registry cimport registry_find
from tfc._runtime.plan.ir cimport (
    FrozenVariable, Ir, Node, Value, ir_add_scalar, ir_add_value, ir_node, ir_set_constant, node_context, node_has_flag,
    node_is, node_rewrite,
)


cdef extern from "<string.h>" nogil:
    void* memmem(const void* haystack, size_t haystack_size, const void* needle, size_t needle_size)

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


cdef Variable* variable_behind(const Value* value) noexcept nogil:
    cdef Object* instance
    if value.tensor.dtype != TF_RESOURCE or value.tensor.data == NULL or value.tensor.shape.rank != 0:
        return NULL
    instance = (<Object**>value.tensor.data)[0]
    return <Variable*>instance if instance != NULL and instance.kind == OBJECT_VARIABLE else NULL


cdef Slice key_of(const Variable* variable) noexcept nogil:
    return slice_make(&variable.name, sizeof(char*))


cdef bint functions_make_handles(Graph* graph) noexcept nogil:
    cdef Slice proto
    cdef bint found = False
    cdef size_t i
    mutex_lock(&graph.lock)
    for i in range(graph.functions.count):
        proto = (<const FunctionDef*>vector_pointer(&graph.functions, i)).proto
        found = found or memmem(proto.data, proto.size, b"VarHandleOp", strlen("VarHandleOp")) != NULL
    mutex_unlock(&graph.lock)
    return found


cdef bint may_be_any_variable(const Value* handle) noexcept nogil:
    cdef const Node* maker = handle.producer
    return handle.tensor.dtype == TF_RESOURCE and (maker == NULL or not (
        maker.input_count == 0 or node_is(maker, "TensorArrayV3") or node_is(maker, "TensorArrayGradV3")
        or node_is(maker, "StackV2")))


cdef bint find_written(Ir* ir, HashMap* written, bint* could_be_any) noexcept nogil:
    """Finds the variables that the plan may write: those whose handles go anywhere but to an op that only reads."""
    cdef bint calls_functions = False
    cdef const Value* handle
    cdef Node* node
    cdef size_t position
    cdef int i
    for position in range(ir.nodes.count):
        node = ir_node(ir, position)
        calls_functions |= node_has_flag(node, OP_CALLS_FUNCTIONS)
        for i in range(0 if node_has_flag(node, OP_READS_RESOURCE) else node.input_count):
            handle = node.inputs[i]
            if variable_behind(handle) != NULL:
                if not hash_map_put(written, key_of(variable_behind(handle)), handle):
                    return status_out_of_memory(ir.status)
            elif may_be_any_variable(handle):
                could_be_any[0] = True
    could_be_any[0] |= calls_functions and functions_make_handles(ir.run.engine.graph)
    return True


cdef bint freeze(Ir* ir, Variable* variable, TF_DataType dtype, Value** frozen) noexcept nogil:
    """Leaves `frozen` alone if reading the variable would fail, so that the run reports why."""
    cdef FrozenVariable* record
    cdef Tensor snapshot
    cdef int64_t version = variable_snapshot(variable, &snapshot)
    try:
        if snapshot.data == NULL or snapshot.dtype != dtype:
            return True
        record = <FrozenVariable*>vector_push(&ir.frozen, sizeof(FrozenVariable))
        if not allocated(record != NULL, ir.status):
            return False
        record[0] = FrozenVariable(variable=<Variable*>object_retain(variable), version=version)
        frozen[0] = ir_add_value(ir, &snapshot)
        return frozen[0] != NULL and ir_set_constant(ir, frozen[0], &snapshot, fingerprint_of(variable, version))
    finally:
        tensor_release(&snapshot)


cdef bint gather_from_constant(Ir* ir, Node* node, Value* table, int64_t batch_dims) noexcept nogil:
    cdef Value* inputs[3]
    inputs[:] = [table, node.inputs[1], ir_add_scalar(ir, TF_INT64, batch_dims)]
    return (inputs[2] != NULL and registry_find(slice_of("GatherV2"), &node.type, ir.status)
            and node_rewrite(ir, node, node.op_name, node.type.kernel, inputs, 3))


cdef bint freeze_read(Ir* ir, Node* node, const HashMap* written) noexcept nogil:
    cdef Variable* variable = variable_behind(node.inputs[0])
    cdef OpContext ctx = node_context(ir, node)
    cdef Value* frozen = NULL
    if (variable == NULL or hash_map_get(written, key_of(variable)) != NULL or attr_int(&ctx, "batch_dims") < 0
            or counter_load(&variable.stale_plans) > MAX_STALE_PLANS):
        return True
    if not freeze(ir, variable, node.output_tensors[0].dtype, &frozen):
        return False
    if frozen != NULL and node_is(node, "ResourceGather"):
        return gather_from_constant(ir, node, frozen, attr_int(&ctx, "batch_dims"))
    node.outputs[0].replacement = frozen
    node.is_required &= frozen == NULL
    return True


cdef bint freeze_variables(Ir* ir) noexcept nogil:
    cdef HashMap written = hash_map_empty()
    cdef bint could_be_any = False
    cdef Node* node
    cdef size_t position
    try:
        for position in range(ir.nodes.count):
            node = ir_node(ir, position)
            if node_is(node, "VarHandleOp") and not resolve_handle(ir, node):
                return False
        if not find_written(ir, &written, &could_be_any):
            return False
        for position in range(0 if could_be_any else ir.nodes.count):
            node = ir_node(ir, position)
            if node_is(node, "ReadVariableOp") or node_is(node, "ResourceGather"):
                if not freeze_read(ir, node, &written):
                    return False
        return True
    finally:
        hash_map_free(&written)

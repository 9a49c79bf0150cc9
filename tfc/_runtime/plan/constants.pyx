from tfc._runtime.core.base cimport (
    Fingerprint, HashMap, Slice, Vector, hash_map_free, hash_map_get, hash_map_put, hash_map_remove, hash_map_reserve,
    memory_alloc, memory_free, slice_make, vector_empty, vector_free, vector_pointer, vector_push_pointer,
    vector_reserve,
)
from tfc._runtime.core.objects cimport object_is_unshared
from tfc._runtime.core.shape cimport shape_equal
from tfc._runtime.core.status cimport allocated, status_out_of_memory
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes, tensor_move, tensor_of_type, tensor_release, tensor_share
from tfc._runtime.ops.invoke cimport blame_node, op_compute
from tfc._runtime.ops.kernel cimport OP_READS_SHAPES, OpContext
from tfc._runtime.plan.engine cimport Engine
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_new, node_context, node_has_flag
from tfc._runtime.plan.stowed_constants cimport stowage_behind


cdef enum:
    LARGE_BYTES = 16 * 1024

cdef struct SharedConstant:
    Fingerprint fingerprint
    Tensor tensor


cdef Slice key_of(const Fingerprint* fingerprint) noexcept nogil:
    return slice_make(fingerprint, sizeof(Fingerprint))


cdef void constant_forget(Value* value) noexcept nogil:
    if value.is_recomputable and tensor_bytes(value.tensor) >= LARGE_BYTES:
        tensor_release(value.tensor)
        value.is_recomputable = False


cdef bint compute_node(Ir* ir, Node* node, Vector* computed) noexcept nogil:
    cdef OpContext ctx = node_context(ir, node)
    cdef Value* output
    cdef int i
    # Some of the outputs may have their data already, so these start afresh.
    ctx.outputs = <Tensor*>ir_new(ir, node.output_count, sizeof(Tensor))
    if ctx.outputs == NULL or not allocated(vector_reserve(&ir.held, node.output_count, sizeof(void*))
                                            and vector_reserve(computed, node.output_count, sizeof(void*)), ir.status):
        return False
    for i in range(node.output_count):
        ctx.outputs[i] = tensor_of_type(node.output_tensors[i].dtype, &node.output_tensors[i].shape)
    if not op_compute(&ctx):
        return blame_node(ir.status, node.name, node.op_name)
    for i in range(node.output_count):
        output = &node.outputs[i]
        if output.tensor.data == NULL:
            tensor_move(output.tensor, &ctx.outputs[i])
            output.is_recomputable = True
            vector_push_pointer(&ir.held, output.tensor)
            vector_push_pointer(computed, output)
        tensor_release(&ctx.outputs[i])
    return True


cdef bint compute_pending(Ir* ir, Vector* pending, Vector* computed) noexcept nogil:
    cdef Value* value
    cdef Node* node
    cdef size_t waiting
    cdef int i
    while pending.count > 0:
        waiting = pending.count
        value = <Value*>vector_pointer(pending, waiting - 1)
        node = value.producer
        if value.tensor.data != NULL:
            pending.count -= 1
            continue
        for i in range(0 if node_has_flag(node, OP_READS_SHAPES) else node.input_count):
            if node.inputs[i].tensor.data == NULL and not vector_push_pointer(pending, node.inputs[i]):
                return status_out_of_memory(ir.status)
        if pending.count == waiting and not compute_node(ir, node, computed):
            return False
    return True


cdef bint constant_compute(Ir* ir, Value* value) noexcept nogil:
    cdef Vector pending = vector_empty()
    cdef Vector computed = vector_empty()
    cdef bint succeeded
    cdef size_t i
    if value.tensor.data != NULL:
        return True
    succeeded = allocated(vector_push_pointer(&pending, value), ir.status) and compute_pending(ir, &pending, &computed)
    for i in range(computed.count):
        if vector_pointer(&computed, i) != value:
            constant_forget(<Value*>vector_pointer(&computed, i))
    vector_free(&pending)
    vector_free(&computed)
    return succeeded


cdef bint constant_recall(Ir* ir, Value* value) noexcept nogil:
    cdef const SharedConstant* shared = <const SharedConstant*>hash_map_get(&ir.run.engine.constants,
                                                                            key_of(&value.fingerprint))
    if (shared == NULL or shared.tensor.dtype != value.tensor.dtype
            or not shape_equal(&shared.tensor.shape, &value.tensor.shape)
            or not vector_push_pointer(&ir.held, value.tensor)):
        return False
    tensor_release(value.tensor)
    tensor_share(value.tensor, &shared.tensor)
    return True


cdef bint constant_publish(Ir* ir, const Value* value) noexcept nogil:
    cdef HashMap* constants = &ir.run.engine.constants
    cdef SharedConstant* shared
    if hash_map_get(constants, key_of(&value.fingerprint)) != NULL:
        return True
    shared = <SharedConstant*>memory_alloc(sizeof(SharedConstant)) if hash_map_reserve(constants, 1) else NULL
    if shared == NULL:
        return status_out_of_memory(ir.status)
    shared.fingerprint = value.fingerprint
    tensor_share(&shared.tensor, value.tensor)
    return hash_map_put(constants, key_of(&shared.fingerprint), shared)


cdef bint constant_pin(Ir* ir, Value* value) noexcept nogil:
    cdef bint is_large = tensor_bytes(value.tensor) >= LARGE_BYTES
    if not (is_large and constant_recall(ir, value)):
        if not constant_compute(ir, value):
            return False
        # Data that the graph or a variable holds too would never look unused to the sweep.
        if is_large and object_is_unshared(value.tensor.storage) and not constant_publish(ir, value):
            return False
    ir.folded_bytes += tensor_bytes(value.tensor) if value.is_recomputable and stowage_behind(value) == NULL else 0
    value.is_recomputable = False
    return True


cdef void constants_sweep(Engine* engine) noexcept nogil:
    cdef SharedConstant* shared
    cdef size_t i = 0
    while i < engine.constants.capacity:
        shared = <SharedConstant*>engine.constants.entries[i].value
        if shared != NULL and object_is_unshared(shared.tensor.storage):
            hash_map_remove(&engine.constants, key_of(&shared.fingerprint))  # Another may move into its place.
            tensor_release(&shared.tensor)
            memory_free(shared)
        else:
            i += 1


cdef void constants_free(Engine* engine) noexcept nogil:
    cdef SharedConstant* shared
    cdef size_t i
    for i in range(engine.constants.capacity):
        shared = <SharedConstant*>engine.constants.entries[i].value
        if shared != NULL:
            tensor_release(&shared.tensor)
            memory_free(shared)
    hash_map_free(&engine.constants)

from libc.stdint cimport int64_t, uintptr_t
from libc.string cimport memcpy, memset

from tfc._runtime.core.attribute cimport AttrMap
from tfc._runtime.core.base cimport (
    Fingerprint, Vector, arena_free, copy_bytes, fingerprint_add, fingerprint_start, vector_free, vector_pointer,
    vector_push_pointer,
)
from tfc._runtime.core.dtype cimport dtype_size
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank
from tfc._runtime.core.status cimport allocated, arena_new
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate, tensor_of_type, tensor_release, tensor_share
from tfc._runtime.formats.op_def cimport OpDef
from tfc._runtime.ops.invoke cimport op_context
from tfc._runtime.ops.kernel cimport Kernel, OpContext
from tfc._runtime.ops.plugin_table cimport PluginKernel, kernel_is_plugins
from tfc._runtime.ops.registry cimport OpType
from tfc._runtime.ops.signature cimport args_describe, args_length, declared_attrs, kernel_for
from tfc._runtime.plan.engine cimport Run
from tfc._runtime.plan.plugin_node cimport PluginNode


cdef void frozen_variables_free(Vector* frozen) noexcept nogil:
    cdef size_t i
    for i in range(frozen.count):
        object_release((<FrozenVariable*>frozen.items)[i].variable)
        object_release((<FrozenVariable*>frozen.items)[i].stowage)
    vector_free(frozen)


cdef void bodies_free(Vector* bodies) noexcept nogil:
    cdef size_t i
    for i in range(bodies.count):
        object_release(vector_pointer(bodies, i))
    vector_free(bodies)


cdef Ir ir_empty(Run* run) noexcept nogil:
    cdef Ir ir
    memset(&ir, 0, sizeof(ir))
    ir.run = run
    ir.status = run.status
    return ir


cdef void ir_free(Ir* ir) noexcept nogil:
    cdef size_t i
    for i in range(ir.held.count):
        tensor_release(<Tensor*>vector_pointer(&ir.held, i))
    vector_free(&ir.held)
    frozen_variables_free(&ir.frozen)
    bodies_free(&ir.bodies)
    vector_free(&ir.nodes)
    arena_free(&ir.scratch)
    arena_free(&ir.kept)


cdef void* ir_new(Ir* ir, size_t count, size_t item_size) noexcept nogil:
    return arena_new(&ir.scratch, count, item_size, ir.status)


cdef Value* ir_add_value(Ir* ir, const Tensor* like) noexcept nogil:
    cdef Value* value = <Value*>ir_new(ir, 1, sizeof(Value) + sizeof(Tensor))
    if value != NULL:
        value.tensor = <Tensor*>(value + 1)
        value.tensor[0] = tensor_of_type(like.dtype, &like.shape)
        value.fingerprint = fingerprint_start()
        fingerprint_add(&value.fingerprint, <uintptr_t>value)
    return value


cdef bint ir_set_constant(Ir* ir, Value* value, const Tensor* data, Fingerprint fingerprint) noexcept nogil:
    if not allocated(vector_push_pointer(&ir.held, value.tensor), ir.status):
        return False
    tensor_share(value.tensor, data)
    value.is_constant = True
    value.fingerprint = fingerprint
    return True


cdef bint node_rewrite(Ir* ir, Node* node, const char* op_name, const Kernel* kernel, Value** inputs,
                       int input_count) noexcept nogil:
    cdef Value** copied = <Value**>ir_new(ir, input_count, sizeof(Value*) + sizeof(Tensor*))
    if copied == NULL:
        return False
    copy_bytes(copied, inputs, input_count * sizeof(Value*))
    node.op_name = op_name
    node.kernel = kernel
    node.inputs = copied
    node.input_tensors = <Tensor**>(copied + input_count)
    node.input_count = input_count
    return True


cdef Value* ir_add_scalar(Ir* ir, TF_DataType dtype, int64_t number) noexcept nogil:
    cdef Shape scalar = shape_of_rank(0)
    cdef Fingerprint fingerprint = fingerprint_start()
    cdef Value* value
    cdef Tensor data
    if not tensor_allocate(&data, dtype, &scalar, ir.status):
        return NULL
    memcpy(data.data, &number, dtype_size(dtype))
    fingerprint_add(&fingerprint, number)
    value = ir_add_value(ir, &data)
    if value != NULL and not ir_set_constant(ir, value, &data, fingerprint):
        value = NULL
    tensor_release(&data)
    return value


cdef Node* append_node(Ir* ir, const char* name, const char* op_name, const Kernel* kernel, Value** inputs,
                       int input_count, int output_count) noexcept nogil:
    cdef Node* node = <Node*>ir_new(ir, 1, sizeof(Node) + output_count * (sizeof(Value) + sizeof(Tensor)))
    cdef int i
    if not (node != NULL and node_rewrite(ir, node, op_name, kernel, inputs, input_count)
            and allocated(vector_push_pointer(&ir.nodes, node), ir.status)):
        return NULL
    node.name = name
    node.guard = ir.guard
    node.output_count = output_count
    node.outputs = <Value*>(node + 1)
    node.output_tensors = <Tensor*>(node.outputs + output_count)
    node.needs_inference = True
    for i in range(output_count):
        node.output_tensors[i].shape.rank = node.output_tensors[i].size = UNKNOWN
        node.outputs[i].tensor = &node.output_tensors[i]
        node.outputs[i].producer = node
    return node


cdef Node* ir_add_node(Ir* ir, const char* name, const OpType* type, AttrMap attrs, Value** inputs,
                       int input_count) noexcept nogil:
    cdef Node* node = append_node(ir, name, type.signature.name, kernel_for(type, attrs), inputs, input_count,
                                  args_length(type.signature.outputs, attrs))
    if node == NULL:
        return NULL
    node.type = type[0]
    node.attrs = declared_attrs(type.signature, attrs)
    args_describe(type.signature.outputs, attrs, node.output_tensors)
    return node if not kernel_is_plugins(node.kernel) or hide_from_passes(ir, node, attrs) else NULL


cdef bint hide_from_passes(Ir* ir, Node* node, AttrMap attrs) noexcept nogil:
    """Nothing that tfc knows about an op need hold for a plug-in's kernel, so it is never folded, merged or fused."""
    node.type.kernel = NULL
    node.op_name = (<const PluginKernel*>node.kernel).step_name
    node.state = arena_new(&ir.kept, 1, sizeof(PluginNode), ir.status)
    if node.state != NULL:
        (<PluginNode*>node.state).attrs = attrs
    return node.state != NULL


cdef Node* ir_add_private_node(Ir* ir, const char* name, const char* op_name, Kernel kernel, Value** inputs,
                               int input_count, int output_count) noexcept nogil:
    cdef Kernel* kept = <Kernel*>arena_new(&ir.kept, 1, sizeof(Kernel), ir.status)
    cdef OpDef* signature = <OpDef*>ir_new(ir, 1, sizeof(OpDef))
    cdef Node* node = NULL
    if kept != NULL and signature != NULL:
        kept[0] = kernel
        signature.name, signature.is_stateful = op_name, True
        node = append_node(ir, name, op_name, kept, inputs, input_count, output_count)
    if node != NULL:
        node.type = OpType(signature=signature, kernel=kept, function=NULL)
    return node


cdef void node_redirect(Node* node) noexcept nogil:
    cdef int i
    for i in range(node.input_count):
        node.inputs[i] = value_resolved(node.inputs[i])


cdef OpContext node_context(Ir* ir, Node* node) noexcept nogil:
    cdef OpContext ctx = op_context(node.kernel, node.name, node.attrs, node.input_tensors, node.input_count,
                                    node.output_tensors, node.output_count, ir.status)
    cdef int i
    for i in range(node.input_count):
        node.input_tensors[i] = node.inputs[i].tensor
    ctx.compute = &ir.run.compute
    ctx.resources = &ir.run.engine.owner.resources
    ctx.state = node.state
    return ctx


cdef bint is_live(const Node* node) noexcept nogil:
    cdef int i
    for i in range(node.output_count):
        if not node.outputs[i].is_constant and (node.is_required or node.outputs[i].uses > 0):
            return True
    return node.is_required and node.output_count == 0


cdef void ir_prune(Ir* ir) noexcept nogil:
    cdef Node** nodes = <Node**>ir.nodes.items
    cdef size_t position, first_kept = ir.nodes.count
    cdef Node* node
    cdef int i
    for position in range(ir.nodes.count):
        for i in range(nodes[position].output_count):
            nodes[position].outputs[i].uses = 0
    for i in range(ir.argument_count):
        ir.arguments[i].uses = 0
    for i in range(ir.result_count):
        ir.results[i] = value_resolved(ir.results[i])
        ir.results[i].uses += 1
        ir.results[i].consumer = NULL
    for position in range(ir.nodes.count, 0, -1):
        node = nodes[position - 1]
        if is_live(node):
            node_redirect(node)
            for i in range(node.input_count):
                node.inputs[i].uses += 1
                node.inputs[i].consumer = node
            if node.guard != NULL:
                node.guard.uses += 1
            first_kept -= 1
            nodes[first_kept] = node
    ir.nodes.count -= first_kept
    for position in range(ir.nodes.count):
        nodes[position] = nodes[first_kept + position]

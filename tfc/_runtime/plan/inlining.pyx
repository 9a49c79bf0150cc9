from libc.string cimport memset

from tfc._runtime.core.attribute cimport AttrMap, FunctionRef, attrs_find
from tfc._runtime.core.base cimport (
    Arena, HashMap, Slice, Vector, arena_alloc, arena_free, copy_bytes, hash_map_free, hash_map_get, hash_map_put,
    hash_map_reserve, mutex_lock, mutex_unlock, slice_of, vector_free, vector_push_pointer,
)
from tfc._runtime.core.public_types cimport TF_NOT_FOUND, TF_RESOURCE_EXHAUSTED
from tfc._runtime.core.status cimport Status, allocated, arena_text, status_fail, status_out_of_memory, status_prefix
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.attr_value cimport attr_map_parse
from tfc._runtime.formats.graph_def cimport (
    CONTROL_SLOT, NODE_ATTR, FunctionBody, InputName, NodeDef, function_body_parse,
)
from tfc._runtime.formats.op_def cimport ArgDefs, OpDef
from tfc._runtime.graph.function_operations cimport fill_placeholders, has_dataflow, narrow_to_index
from tfc._runtime.graph.graph cimport Graph, graph_find_type
from tfc._runtime.graph.ordering cimport nodes_index, nodes_order
from tfc._runtime.graph.request cimport Request
from tfc._runtime.ops.invoke cimport blame_node
from tfc._runtime.ops.plugin_table cimport plugin_has_kernels
from tfc._runtime.ops.registry cimport OpType, op_type_has_effects, op_type_is_call
from tfc._runtime.ops.signature cimport arg_length, args_check, args_find, signature_complete_attrs
from tfc._runtime.plan.graph_lowering cimport lower_instance
from tfc._runtime.plan.instances cimport instance_obtain
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_add_node, ir_new
from tfc._runtime.plan.plugin_node cimport last_plugin_node


cdef enum:
    MAX_INLINING_DEPTH = 100
    MAX_INLINED_NODES = 2000000  # A few functions that each call the next twice would otherwise never end.

# What a name in a function's body stands for: an argument, or the outputs of a node.
cdef struct Binding:
    Values values
    const OpDef* signature  # NULL for an argument.
    AttrMap attrs

cdef struct Call:
    Ir* ir
    const Callee* callee
    int depth
    Arena scratch
    FunctionBody body
    HashMap nodes_by_name
    HashMap effects
    HashMap bindings
    Vector gathered  # Of Value*.


cdef bint find_node_type(Ir* ir, Slice name, OpType* type) noexcept nogil:
    cdef Graph* graph = ir.run.engine.graph
    cdef bint found
    mutex_lock(&graph.lock)
    found = graph_find_type(graph, name, type, ir.status)
    mutex_unlock(&graph.lock)
    return found


cdef bint callee_find(Ir* ir, const FunctionRef* reference, Callee* callee) noexcept nogil:
    cdef OpType type
    if not find_node_type(ir, reference.name, &type):
        return False
    if type.function == NULL:
        return status_fail(ir.status, TF_NOT_FOUND, "'%s' is an op, not a function", type.signature.name)
    callee.function = type.function
    return (signature_complete_attrs(type.signature, reference.attrs, &callee.attrs, &ir.kept, ir.status)
            or status_prefix(ir.status, "function '%s'", type.signature.name))


cdef bint values_check(Ir* ir, Values values, ArgDefs args, AttrMap attrs) noexcept nogil:
    cdef Tensor** tensors = <Tensor**>ir_new(ir, values.count, sizeof(Tensor*))
    cdef int i
    if tensors == NULL:
        return False
    for i in range(values.count):
        tensors[i] = values.items[i].tensor
    return args_check(args, attrs, tensors, values.count, ir.status)


cdef bint bind(Call* call, Slice name, Values values, const OpDef* signature, AttrMap attrs) noexcept nogil:
    cdef Binding* binding = <Binding*>arena_alloc(&call.scratch, 1, sizeof(Binding))
    if binding == NULL or not hash_map_put(&call.bindings, name, binding):
        return status_out_of_memory(call.ir.status)
    binding[0] = Binding(values=values, signature=signature, attrs=attrs)
    return True


cdef bint gather(Call* call, const InputName* name) noexcept nogil:
    """Appends the values that a name stands for: a whole list, unless it has an index."""
    cdef const Binding* binding = <const Binding*>hash_map_get(&call.bindings, name.node)
    cdef int i, start = 0, length = 0
    cdef bint found = binding != NULL
    if found and binding.signature == NULL:
        length = binding.values.count
    elif found:
        found = args_find(binding.signature.outputs, binding.attrs, name.output, &start, &length)
    if not narrow_to_index(name, found, &start, &length, call.ir.status):
        return False
    for i in range(start, start + length):
        if not vector_push_pointer(&call.gathered, binding.values.items[i]):
            return status_out_of_memory(call.ir.status)
    return True


cdef bint gather_all(Call* call, const InputName* names, int count, Values* values) noexcept nogil:
    cdef int i
    call.gathered.count = 0
    for i in range(count):
        if names[i].index != CONTROL_SLOT and not gather(call, &names[i]):
            return False
    values.count = <int>call.gathered.count
    values.items = <Value**>ir_new(call.ir, values.count, sizeof(Value*))
    if values.items != NULL:
        copy_bytes(values.items, call.gathered.items, values.count * sizeof(Value*))
    return values.items != NULL


cdef bint lower_body_node(Call* call, const NodeDef* node) noexcept nogil:
    cdef Ir* ir = call.ir
    cdef const char* name = arena_text(&ir.kept, node.name, ir.status)
    cdef Values inputs, outputs
    cdef AttrMap attrs
    cdef OpType type
    cdef bint is_required
    if name == NULL:
        return False
    if not (find_node_type(ir, node.op, &type)
            and attr_map_parse(node.proto, NODE_ATTR, plugin_has_kernels(node.op), &attrs, &ir.kept, ir.status)):
        return status_prefix(ir.status, "function '%s': node '%s'", call.callee.function.signature.name, name)
    fill_placeholders(attrs, call.callee.attrs)
    if not (signature_complete_attrs(type.signature, attrs, &attrs, &ir.kept, ir.status)
            and gather_all(call, node.inputs, node.input_count, &inputs)
            and values_check(ir, inputs, type.signature.inputs, attrs)):
        blame_node(ir.status, name, type.signature.name)
        return blame_function(call)
    is_required = op_type_has_effects(&type) or hash_map_get(&call.effects, node.name) != NULL
    if not lower_node(ir, name, &type, attrs, inputs, is_required, call.depth, &outputs):
        return False
    if type.function == NULL and not op_type_is_call(&type) and last_plugin_node(ir) != NULL:
        last_plugin_node(ir).function_name = call.callee.function.signature.name
        last_plugin_node(ir).definition = node.proto
    return bind(call, node.name, outputs, type.signature, attrs)


cdef bint blame_function(const Call* call) noexcept nogil:
    return status_prefix(call.ir.status, "function '%s'", call.callee.function.signature.name)


cdef const NodeDef** open_body(Call* call, Values inputs) noexcept nogil:
    cdef ArgDefs parameters = call.callee.function.signature.inputs
    cdef AttrMap attrs = call.callee.attrs
    cdef Status* status = call.ir.status
    cdef Values argument = Values(items=inputs.items, count=0)
    cdef size_t effect
    cdef int i
    if not (values_check(call.ir, inputs, parameters, attrs)
            and function_body_parse(call.callee.function, &call.body, &call.scratch, status)
            and nodes_index(call.body.nodes, &call.nodes_by_name, status)
            and allocated(hash_map_reserve(&call.effects, call.body.effect_count), status)):
        return NULL
    call.ir.inlined_nodes += call.body.nodes.count + 1
    if call.depth > MAX_INLINING_DEPTH:
        status_fail(status, TF_RESOURCE_EXHAUSTED, "calls nest more than %d deep", MAX_INLINING_DEPTH)
        return NULL
    if call.ir.inlined_nodes > MAX_INLINED_NODES:
        status_fail(status, TF_RESOURCE_EXHAUSTED, "calls add up to more than %d nodes", MAX_INLINED_NODES)
        return NULL
    for effect in range(call.body.effect_count):
        hash_map_put(&call.effects, call.body.effects[effect], call)
    for i in range(parameters.count):
        argument = Values(items=argument.items + argument.count, count=arg_length(&parameters.items[i], attrs))
        if not bind(call, parameters.items[i].name, argument, NULL, attrs):
            return NULL
    return nodes_order(call.body.nodes, &call.nodes_by_name, &call.scratch, status)


cdef bint lower_body(Call* call, const NodeDef** order, Values inputs, Values* outputs) noexcept nogil:
    cdef const Request* instance
    cdef size_t i
    if has_dataflow(&call.body):
        instance = instance_obtain(call.ir, call.callee, &call.body)
        if instance == NULL:
            return blame_function(call)
        return lower_instance(call.ir, instance, inputs.items, call.depth, outputs)
    for i in range(call.body.nodes.count):
        if not lower_body_node(call, order[i]):
            return False
    return (gather_all(call, call.body.results, call.callee.function.signature.outputs.count, outputs)
            or blame_function(call))


cdef bint lower_call(Ir* ir, const Callee* callee, Values inputs, int depth, Values* outputs) noexcept nogil:
    cdef const NodeDef** order
    cdef Call call
    memset(&call, 0, sizeof(call))
    call.ir = ir
    call.callee = callee
    call.depth = depth + 1
    try:
        order = open_body(&call, inputs)
        if order == NULL:
            return blame_function(&call)
        return lower_body(&call, order, inputs, outputs) and (
            values_check(ir, outputs[0], callee.function.signature.outputs, callee.attrs) or blame_function(&call))
    finally:
        arena_free(&call.scratch)
        hash_map_free(&call.nodes_by_name)
        hash_map_free(&call.effects)
        hash_map_free(&call.bindings)
        vector_free(&call.gathered)


cdef bint lower_node(Ir* ir, const char* name, const OpType* type, AttrMap attrs, Values inputs, bint is_required,
                     int depth, Values* outputs) noexcept nogil:
    cdef Callee callee = Callee(function=type.function, attrs=attrs)
    cdef Node* node
    cdef int i
    if op_type_is_call(type):
        if not callee_find(ir, attrs_find(attrs, slice_of("f")).values.functions, &callee):
            return blame_node(ir.status, name, type.signature.name)
    if callee.function != NULL:
        return lower_call(ir, &callee, inputs, depth, outputs) and (
            values_check(ir, outputs[0], type.signature.outputs, attrs)
            or blame_node(ir.status, name, type.signature.name))
    node = ir_add_node(ir, name, type, attrs, inputs.items, inputs.count)
    if node == NULL:
        return False
    node.is_required = is_required
    outputs[0] = Values(items=<Value**>ir_new(ir, node.output_count, sizeof(Value*)), count=node.output_count)
    if outputs.items == NULL:
        return False
    for i in range(node.output_count):
        outputs.items[i] = &node.outputs[i]
    return True

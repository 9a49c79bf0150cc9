from libc.string cimport memset, strstr

from tfc._runtime.core.attribute cimport AttrMap
from tfc._runtime.core.base cimport (
    HashMap, Slice, hash_map_free, hash_map_get, hash_map_put, slice_make, slice_of, vector_pointer,
)
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport allocated, arena_text, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_of_type
from tfc._runtime.formats.attr_value cimport attr_map_parse
from tfc._runtime.formats.graph_def cimport NODE_ATTR
from tfc._runtime.formats.op_def cimport OpDef
from tfc._runtime.graph.graph cimport Operation, TF_Output, node_name_is_valid, output_tensor
from tfc._runtime.graph.request cimport (
    Request, Selection, operation_key, request_select, selection_feed, selection_free,
)
from tfc._runtime.ops.invoke cimport blame_node
from tfc._runtime.ops.registry cimport op_type_has_effects
from tfc._runtime.ops.signature cimport signature_complete_attrs
from tfc._runtime.plan.inlining cimport Values, lower_call, lower_node
from tfc._runtime.plan.ir cimport Ir, Value, ir_add_value, ir_new, ir_set_constant


cdef struct Lowering:
    Ir* ir
    const Request* request
    Selection selection
    HashMap outputs  # Each lowered operation's Value**.
    HashMap awaited  # The operations that are targets or control inputs.


cdef bint check_placement(Ir* ir, const Operation* operation) noexcept nogil:
    cdef const char* device = operation.device
    if not node_name_is_valid(slice_of(operation.name)):
        return status_fail(ir.status, TF_INVALID_ARGUMENT, "this is not a valid name for a node")
    if (ir.run.engine.config.allows_soft_placement or strstr(device, "CPU") != NULL or strstr(device, "cpu") != NULL
            or (strstr(device, "device:") == NULL and strstr(device, "gpu:") == NULL
                and strstr(device, "GPU:") == NULL)):
        return True
    return status_fail(ir.status, TF_INVALID_ARGUMENT,
                       "it is placed on '%s', but there is only the CPU; set allow_soft_placement to run it there",
                       device)


cdef Value* value_of(Lowering* self, const TF_Output* output) noexcept nogil:
    cdef const TF_Output* feed = selection_feed(&self.selection, output)
    cdef Value** outputs = <Value**>hash_map_get(&self.outputs, operation_key(output.oper))
    cdef Tensor unknown
    if feed != NULL:
        return self.ir.arguments[feed - self.request.feeds]
    if outputs != NULL:
        return outputs[output.index]
    unknown = tensor_of_type(output_tensor(output[0]).dtype, NULL)
    return ir_add_value(self.ir, &unknown)  # The back edge of a loop, whose Merge has no kernel to read it.


cdef bint find_awaited(Lowering* self) noexcept nogil:
    cdef const Operation* operation
    cdef const Operation* source
    cdef size_t position
    cdef int i
    for i in range(self.request.target_count):
        if not hash_map_put(&self.awaited, operation_key(self.request.targets[i]), self):
            return False
    for position in range(self.selection.operations.count):
        operation = <const Operation*>vector_pointer(&self.selection.operations, position)
        for i in range(operation.control_count):
            source = operation.inputs[operation.input_count + i].source.oper
            if not hash_map_put(&self.awaited, operation_key(source), self):
                return False
    return True


cdef bint lower_operation(Lowering* self, const Operation* operation) noexcept nogil:
    cdef Values outputs, inputs = Values(items=<Value**>ir_new(self.ir, operation.input_count, sizeof(Value*)),
                                         count=operation.input_count)
    cdef bint is_required = (op_type_has_effects(&operation.type)
                             or hash_map_get(&self.awaited, operation_key(operation)) != NULL)
    cdef int i
    if inputs.items == NULL or not check_placement(self.ir, operation):
        return blame_node(self.ir.status, operation.name, operation.type.signature.name)
    for i in range(inputs.count):
        inputs.items[i] = value_of(self, &operation.inputs[i].source)
        if inputs.items[i] == NULL:
            return False
    return (lower_node(self.ir, operation.name, &operation.type, operation.attrs, inputs, is_required, 0, &outputs)
            and allocated(hash_map_put(&self.outputs, operation_key(operation), outputs.items), self.ir.status))


cdef bint lower_selection(Lowering* self) noexcept nogil:
    cdef Ir* ir = self.ir
    cdef const TF_Output* fetch
    cdef size_t position
    ir.results = <Value**>ir_new(ir, self.request.fetch_count, sizeof(Value*))
    if not (ir.results != NULL and request_select(self.request, &self.selection, ir.status)
            and allocated(find_awaited(self), ir.status)):
        return False
    for position in range(self.selection.operations.count):
        if not lower_operation(self, <const Operation*>vector_pointer(&self.selection.operations, position)):
            return False
    while ir.result_count < self.request.fetch_count:
        fetch = &self.request.fetches[ir.result_count]
        if selection_feed(&self.selection, fetch) != NULL:
            return status_fail(ir.status, TF_INVALID_ARGUMENT, "'%s:%d' is both fed and fetched", fetch.oper.name,
                               fetch.index)
        ir.results[ir.result_count] = value_of(self, fetch)
        ir.result_count += 1
    return True


cdef bint lower_request(Ir* ir, const Request* request) noexcept nogil:
    cdef Lowering self
    cdef bint succeeded
    memset(&self, 0, sizeof(self))
    self.ir = ir
    self.request = request
    succeeded = lower_selection(&self)
    selection_free(&self.selection)
    hash_map_free(&self.outputs)
    hash_map_free(&self.awaited)
    return succeeded


cdef bint lower_branch(Ir* ir, const Branch* branch, Tensor** arguments) noexcept nogil:
    cdef Values results, inputs = Values(items=<Value**>ir_new(ir, ir.argument_count, sizeof(Value*)),
                                         count=ir.argument_count)
    cdef int i
    if inputs.items == NULL:
        return False
    for i in range(inputs.count):
        inputs.items[i] = ir.arguments[i]
        if branch.constants != NULL and branch.constants[i] != NULL:
            inputs.items[i] = ir_add_value(ir, arguments[i])
            if (inputs.items[i] == NULL
                    or not ir_set_constant(ir, inputs.items[i], arguments[i], branch.constants[i][0])):
                return False
    if not lower_call(ir, &branch.callee, inputs, 0, &results):
        return False
    ir.results = results.items
    ir.result_count = results.count
    return True


cdef bint lower_invocation(Ir* ir, const Invocation* invocation) noexcept nogil:
    cdef const OpDef* signature = invocation.type.signature
    cdef Slice proto = slice_make(arena_text(&ir.kept, invocation.attrs, ir.status), invocation.attrs.size)
    cdef Values results
    cdef AttrMap attrs
    if not (proto.data != NULL and attr_map_parse(proto, NODE_ATTR, False, &attrs, &ir.kept, ir.status)
            and signature_complete_attrs(signature, attrs, &attrs, &ir.kept, ir.status)
            and lower_node(ir, signature.name, &invocation.type, attrs,
                           Values(items=ir.arguments, count=ir.argument_count), True, 0, &results)):
        return False
    ir.results = results.items
    ir.result_count = results.count
    return True


cdef bint lower(Ir* ir, Origin origin, Tensor** arguments, int argument_count, bint any_shapes) noexcept nogil:
    cdef Tensor like
    ir.arguments = <Value**>ir_new(ir, argument_count, sizeof(Value*))
    if ir.arguments == NULL:
        return False
    while ir.argument_count < argument_count:
        like = tensor_of_type(arguments[ir.argument_count].dtype,
                              NULL if any_shapes else &arguments[ir.argument_count].shape)
        ir.arguments[ir.argument_count] = ir_add_value(ir, &like)
        if ir.arguments[ir.argument_count] == NULL:
            return False
        ir.argument_count += 1
    if origin.request != NULL:
        return lower_request(ir, origin.request)
    if origin.invocation != NULL:
        return lower_invocation(ir, origin.invocation)
    return lower_branch(ir, origin.branch, arguments)

from tfc._runtime.core.attribute cimport AttrMap
from tfc._runtime.core.base cimport Slice, slice_make
from tfc._runtime.core.status cimport arena_text
from tfc._runtime.core.tensor cimport Tensor, tensor_of_type
from tfc._runtime.formats.attr_value cimport attr_map_parse
from tfc._runtime.formats.graph_def cimport NODE_ATTR
from tfc._runtime.formats.op_def cimport OpDef
from tfc._runtime.ops.signature cimport signature_complete_attrs
from tfc._runtime.plan.graph_lowering cimport lower_iteration, lower_request
from tfc._runtime.plan.inlining cimport Values, lower_call, lower_node
from tfc._runtime.plan.ir cimport Ir, Value, ir_add_value, ir_new, ir_set_constant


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
    if branch.loop != NULL:
        return lower_iteration(ir, branch.loop, inputs.items)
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

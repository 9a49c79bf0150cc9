from libc.stdint cimport uint64_t
from libc.stdio cimport snprintf
from libc.string cimport memcmp, strlen

from tfc._runtime.core.attribute cimport Attr, AttrMap
from tfc._runtime.core.base cimport (
    Arena, Compute, Slice, arena_copy, compute_free, compute_make, copy_bytes, counter_load, float_mode_enter,
    float_mode_restore, slice_make, slice_of, slice_width,
)
from tfc._runtime.core.dtype cimport REF_TYPE_OFFSET, dtype_name
from tfc._runtime.core.public_types cimport (
    TF_ATTR_PLACEHOLDER, TF_INVALID_ARGUMENT, TF_OK, TF_OUT_OF_RANGE, TF_RESOURCE_EXHAUSTED, TF_DataType,
)
from tfc._runtime.core.shape cimport Shape, shape_check, shape_merge, shape_size, shape_text
from tfc._runtime.core.status cimport Status, arena_new, either, status_clear, status_fail, status_ok
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes, tensor_of_type, tensor_release
from tfc._runtime.formats.op_def cimport NO_ATTR, ArgDef, ArgDefs, AttrDef, OpDef, op_def_find_attr
from tfc._runtime.graph.graph cimport Edge, Operation, TF_Output, output_tensor
from tfc._runtime.graph.handle_data cimport handle_data_shape
from tfc._runtime.graph.partial_shapes cimport use_partial_shapes
from tfc._runtime.ops.context cimport attr_named
from tfc._runtime.ops.invoke cimport may_determine_shapes, op_compute, op_context, op_infer, op_inputs_are_known
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport op_type_is, op_type_is_placeholder, op_type_is_pure
from tfc._runtime.ops.signature cimport (
    arg_dtype, arg_length, args_describe, args_length, declared_attrs, kernel_for, signature_complete_attrs,
)


cdef bint colocation_group(const Operation* leader, Slice* group, Arena* arena, Status* status) noexcept nogil:
    cdef size_t size = strlen("loc:@") + strlen(leader.name) + 1
    cdef char* text = <char*>arena_new(arena, size, 1, status)
    if text != NULL:
        snprintf(text, size, "loc:@%s", leader.name)
        group[0] = slice_of(text)
    return text != NULL


cdef Slice colocation_leader(Slice group) noexcept nogil:
    cdef Slice marker = slice_of("loc:@")
    if group.size > marker.size and memcmp(group.data, marker.data, marker.size) == 0:
        return slice_make(group.data + marker.size, group.size - marker.size)
    return slice_of("")


cdef TF_DataType operation_arg_dtype(const Operation* operation, ArgDefs args, int position) noexcept nogil:
    cdef const ArgDef* arg = args.items
    while position >= arg_length(arg, operation.attrs):
        position -= arg_length(arg, operation.attrs)
        arg += 1
    return <TF_DataType>(<int>arg_dtype(arg, operation.attrs, position) + (REF_TYPE_OFFSET if arg.is_ref else 0))


cdef bint output_refine_shape(TF_Output output, const Shape* shape, Status* status) noexcept nogil:
    cdef Tensor* tensor = output_tensor(output)
    cdef Shape merged = tensor.shape
    if not shape_merge(&merged, shape):
        return status_fail(status, TF_INVALID_ARGUMENT, "'%s:%d' has shape %s, which conflicts with %s",
                           output.oper.name, output.index, shape_text(&merged).chars, shape_text(shape).chars)
    if not shape_check(&merged, status):
        return False
    tensor.shape = merged
    tensor.size = shape_size(&merged)
    return True


cdef bint check_input(const Operation* operation, const ArgDef* arg, int index, TF_Output source,
                      Status* status) noexcept nogil:
    cdef TF_DataType expected = arg_dtype(arg, operation.attrs, index)
    if output_tensor(source).dtype != expected:
        return status_fail(status, TF_INVALID_ARGUMENT, "input '%.*s' must be %s, but '%s:%d' is %s",
                           slice_width(arg.name), arg.name.data, dtype_name(expected), source.oper.name, source.index,
                           dtype_name(output_tensor(source).dtype))
    if arg.is_ref and operation_arg_dtype(source.oper, source.oper.type.signature.outputs, source.index) == expected:
        return status_fail(status, TF_INVALID_ARGUMENT, "input '%.*s' must be a reference, but '%s:%d' is not",
                           slice_width(arg.name), arg.name.data, source.oper.name, source.index)
    return True


cdef bint operation_check_inputs(const Operation* operation, Status* status) noexcept nogil:
    cdef ArgDefs args = operation.type.signature.inputs
    cdef const Edge* edge = operation.inputs
    cdef int i, index
    if operation.input_count != args_length(args, operation.attrs):
        return status_fail(status, TF_INVALID_ARGUMENT, "it takes %d inputs, but has %d",
                           args_length(args, operation.attrs), operation.input_count)
    for i in range(args.count):
        for index in range(arg_length(&args.items[i], operation.attrs)):
            if edge.source.oper != NULL and not check_input(operation, &args.items[i], index, edge.source, status):
                return False
            edge += 1
    return True


cdef bint operation_check_input(const Operation* operation, int position, TF_Output source,
                                Status* status) noexcept nogil:
    cdef const ArgDef* arg = operation.type.signature.inputs.items
    if not 0 <= position < args_length(operation.type.signature.inputs, operation.attrs):
        return status_fail(status, TF_OUT_OF_RANGE, "its attributes call for no input of index %d", position)
    while position >= arg_length(arg, operation.attrs):
        position -= arg_length(arg, operation.attrs)
        arg += 1
    return check_input(operation, arg, position, source, status)


cdef bint operation_check_runnable(const Operation* operation, Status* status) noexcept nogil:
    if operation.is_generic:
        return status_fail(status, TF_INVALID_ARGUMENT, "an attribute is a placeholder, which only a function fills in")
    if operation.refused_edit != TF_OK:
        return status_fail(status, operation.refused_edit, "an edit of it was not made, because %s",
                           either(operation.refused_edit == TF_RESOURCE_EXHAUSTED, "memory ran out",
                                  "the control input was NULL or in another graph, or the full type was malformed"))
    return (operation.graph == NULL or counter_load(&operation.graph.revision) == 0
            or operation_check_inputs(operation, status))


cdef void fold_small_constants(OpContext* ctx, Arena* arena) noexcept nogil:
    """Keeps the values that later shape functions may want. A failure here is left for a run to report."""
    cdef Compute compute = compute_make(1)
    cdef Status ignored = status_ok()
    cdef Tensor* output
    cdef void* kept
    cdef uint64_t float_mode
    cdef int i
    for i in range(ctx.output_count):
        if not may_determine_shapes(&ctx.outputs[i]):
            return
    ctx.compute = &compute
    ctx.status = &ignored
    float_mode = float_mode_enter()
    if op_compute(ctx):
        for i in range(ctx.output_count):
            output = &ctx.outputs[i]
            kept = arena_copy(arena, slice_make(output.data, tensor_bytes(output)))
            tensor_release(output)
            output.data = kept
    float_mode_restore(float_mode)
    compute_free(&compute)
    status_clear(&ignored)


cdef void apply_declared_variable_shape(Operation* read) noexcept nogil:
    """Only for clients to see: a run takes the shape of the value that the variable then has."""
    cdef Shape shape = handle_data_shape(read.inputs[0].source)
    read.outputs[0] = tensor_of_type(read.outputs[0].dtype, &shape)


cdef bint operation_infer(Operation* operation, Arena* arena, Status* status) noexcept nogil:
    cdef Tensor** inputs = <Tensor**>arena_new(arena, operation.input_count, sizeof(Tensor*), status)
    cdef AttrMap attrs = declared_attrs(operation.type.signature, operation.attrs)
    cdef OpContext ctx = op_context(operation.type.kernel, operation.name, attrs, inputs, operation.input_count,
                                    operation.outputs, operation.output_count, status)
    cdef int i
    if inputs == NULL or operation.type.kernel == NULL or operation.is_generic:
        return inputs != NULL
    for i in range(operation.input_count):
        if operation.inputs[i].source.oper == NULL:
            return True
        inputs[i] = output_tensor(operation.inputs[i].source)
    if not op_infer(&ctx):
        return False
    if op_type_is_placeholder(&operation.type):  # It is there to be fed, so a default says nothing.
        operation.outputs[0] = tensor_of_type(operation.outputs[0].dtype, attr_named(&ctx, "shape").values.shapes)
    elif op_type_is(&operation.type, "ReadVariableOp"):
        apply_declared_variable_shape(operation)
    elif (op_type_is_pure(&operation.type) and kernel_for(&operation.type, operation.attrs) == ctx.kernel
          and op_inputs_are_known(&ctx)):
        fold_small_constants(&ctx, arena)
    return use_partial_shapes(operation, arena, status)


cdef bint shapes_arguments(ArgDefs args, int attr) noexcept nogil:
    cdef int i
    for i in range(args.count):
        if attr in (args.items[i].type_attr, args.items[i].number_attr, args.items[i].type_list_attr):
            return True
    return False


cdef int open_attr(const OpDef* signature, const Attr* attr) noexcept nogil:
    """The declared attribute that this placeholder leaves open, or NO_ATTR. The arguments' types must be known now."""
    cdef int index = op_def_find_attr(signature, attr.name) if attr.type == TF_ATTR_PLACEHOLDER else NO_ATTR
    if index == NO_ATTR or shapes_arguments(signature.inputs, index) or shapes_arguments(signature.outputs, index):
        return NO_ATTR
    return index


cdef bint complete_generic_attrs(Operation* operation, Arena* arena, Status* status) noexcept nogil:
    """Under a signature whose defaults are the placeholders, since those escape validation."""
    cdef OpDef lenient = operation.type.signature[0]
    cdef AttrMap rest = AttrMap(items=<Attr*>arena_new(arena, operation.attrs.count, sizeof(Attr), status), count=0)
    cdef int i, index
    lenient.defaults = NULL
    lenient.attrs = <AttrDef*>arena_new(arena, lenient.attr_count, sizeof(AttrDef), status)
    if rest.items == NULL or lenient.attrs == NULL:
        return False
    copy_bytes(lenient.attrs, operation.type.signature.attrs, lenient.attr_count * sizeof(AttrDef))
    for i in range(operation.attrs.count):
        index = open_attr(&lenient, &operation.attrs.items[i])
        if index == NO_ATTR:
            rest.items[rest.count] = operation.attrs.items[i]
            rest.count += 1
        else:
            lenient.attrs[index].default = operation.attrs.items[i]
            lenient.attrs[index].default_is_valid = True
    return signature_complete_attrs(&lenient, rest, &operation.attrs, arena, status)


cdef bint operation_describe(Operation* operation, Arena* arena, Status* status) noexcept nogil:
    cdef const OpDef* signature = operation.type.signature
    cdef int i
    operation.is_generic = False
    for i in range(operation.attrs.count):
        operation.is_generic |= open_attr(signature, &operation.attrs.items[i]) != NO_ATTR
    if not (complete_generic_attrs(operation, arena, status) if operation.is_generic
            else signature_complete_attrs(signature, operation.attrs, &operation.attrs, arena, status)):
        return False
    operation.output_count = args_length(signature.outputs, operation.attrs)
    operation.outputs = <Tensor*>arena_new(arena, operation.output_count, sizeof(Tensor), status)
    if operation.outputs == NULL:
        return False
    args_describe(signature.outputs, operation.attrs, operation.outputs)
    return True


cdef bint operation_complete(Operation* operation, Arena* arena, Status* status) noexcept nogil:
    return (operation_describe(operation, arena, status) and operation_check_inputs(operation, status)
            and operation_infer(operation, arena, status))

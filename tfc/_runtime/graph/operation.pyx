from libc.stdint cimport uint64_t
from libc.stdio cimport snprintf
from libc.string cimport memcmp, strlen

from tfc._runtime.core.attribute cimport AttrMap, attrs_find
from tfc._runtime.core.base cimport (
    Arena, Compute, Slice, arena_copy, compute_free, compute_make, float_mode_enter, float_mode_restore, slice_make,
    slice_of, slice_width,
)
from tfc._runtime.core.dtype cimport REF_TYPE_OFFSET, dtype_name
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.shape cimport Shape, shape_check, shape_merge, shape_size, shape_text
from tfc._runtime.core.status cimport Status, arena_new, status_clear, status_fail, status_ok
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes, tensor_of_type, tensor_release
from tfc._runtime.formats.op_def cimport ArgDef, ArgDefs, OpDef
from tfc._runtime.graph.graph cimport Edge, Operation, TF_Output, output_tensor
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
    cdef const Operation* handle = read.inputs[0].source.oper
    if op_type_is(&handle.type, "VarHandleOp"):
        read.outputs[0] = tensor_of_type(read.outputs[0].dtype,
                                         attrs_find(handle.attrs, slice_of("shape")).values.shapes)


cdef bint infer_outputs(Operation* operation, Arena* arena, Status* status) noexcept nogil:
    cdef Tensor** inputs = <Tensor**>arena_new(arena, operation.input_count, sizeof(Tensor*), status)
    cdef AttrMap attrs = declared_attrs(operation.type.signature, operation.attrs)
    cdef OpContext ctx = op_context(operation.type.kernel, operation.name, attrs, inputs, operation.input_count,
                                    operation.outputs, operation.output_count, status)
    cdef int i
    if inputs == NULL:
        return False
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
    elif op_type_is_pure(&operation.type) and kernel_for(&operation.type, attrs) != NULL and op_inputs_are_known(&ctx):
        fold_small_constants(&ctx, arena)
    return use_partial_shapes(operation, arena, status)


cdef bint operation_complete(Operation* operation, Arena* arena, Status* status) noexcept nogil:
    cdef const OpDef* signature = operation.type.signature
    if not (signature_complete_attrs(signature, operation.attrs, &operation.attrs, arena, status)
            and operation_check_inputs(operation, status)):
        return False
    operation.output_count = args_length(signature.outputs, operation.attrs)
    operation.outputs = <Tensor*>arena_new(arena, operation.output_count, sizeof(Tensor), status)
    if operation.outputs == NULL:
        return False
    args_describe(signature.outputs, operation.attrs, operation.outputs)
    return operation.type.kernel == NULL or infer_outputs(operation, arena, status)

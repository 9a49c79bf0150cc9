from tfc._runtime.core.attribute cimport Attr, AttrMap, attrs_find
from tfc._runtime.core.base cimport (
    Arena, Slice, WireWriter, arena_empty, arena_free, arena_over, memory_alloc, memory_free, slice_of, slice_width,
    vector_free, vector_over, vector_reserve, wire_put_bytes,
)
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_NOT_FOUND, TF_DataType
from tfc._runtime.core.status cimport Status, allocated, not_null, status_clear, status_fail, status_ok, status_pass_on
from tfc._runtime.eager.context cimport EagerContext, context_find_function
from tfc._runtime.eager.handle cimport Handle, handles_release
from tfc._runtime.formats.attr_value cimport FUNCTION_REF_ATTRS, FUNCTION_REF_NAME, attr_map_write
from tfc._runtime.formats.op_def cimport NO_ATTR, ArgDef, ArgDefs, AttrDef, OpDef, arg_is_list
from tfc._runtime.graph.attr_builder cimport attr_builder_free, attr_builder_infer, built_attrs
from tfc._runtime.graph.function cimport Function
from tfc._runtime.ops.registry cimport OpType, op_type_of_function, registry_find
from tfc._runtime.ops.signature cimport signature_complete_attrs


cdef enum:
    PAST_ALL_ARGUMENTS = 1 << 30


cdef void op_drop_inputs(EagerOp* op) noexcept nogil:
    handles_release(<Handle**>op.inputs.items, <int>op.inputs.count)
    op.inputs.count = op.next_argument = 0


cdef void clear(EagerOp* op) noexcept nogil:
    op_drop_inputs(op)
    attr_builder_free(&op.builder)
    object_release(op.function)
    object_release(op.cancellation)
    vector_free(&op.inputs)
    arena_free(&op.device_memory)


cdef void start(EagerOp* op, const OpType* type, Function* function) noexcept nogil:
    op.builder.arena = arena_over(op.few_values, sizeof(op.few_values))
    op.builder.attrs = vector_over(op.few_attrs, FEW_ATTRS)
    op.builder.problem = status_ok()
    op.inputs = vector_over(op.few_inputs, FEW_INPUTS)
    op.type, op.function, op.next_argument, op.cancellation = type[0], function, 0, NULL
    op.device_memory = arena_empty()
    op.device = ""
    op.last_device = NULL


cdef bint find_type(EagerContext* context, Slice name, OpType* type, Function** function,
                    Status* status) noexcept nogil:
    function[0] = NULL
    if registry_find(name, type, status):
        return True
    function[0] = context_find_function(context, name)
    if function[0] != NULL:
        status_clear(status)
        type[0] = op_type_of_function(&function[0].definition)
    return function[0] != NULL


cdef bint op_reset(EagerOp* op, Slice type_name, Status* status) noexcept nogil:
    cdef Function* function
    cdef OpType type
    if not find_type(op.context, type_name, &type, &function, status):
        return False
    clear(op)
    start(op, &type, function)
    return True


cdef EagerOp* op_new(EagerContext* context, Slice type_name, Status* status) noexcept nogil:
    cdef EagerOp* op = <EagerOp*>memory_alloc(sizeof(EagerOp))
    cdef Function* function
    cdef OpType type
    if not (allocated(op != NULL, status) and find_type(context, type_name, &type, &function, status)):
        memory_free(op)
        return NULL
    op.context = <EagerContext*>object_retain(context)
    start(op, &type, function)
    return op


cdef void op_delete(EagerOp* op) noexcept nogil:
    if op != NULL:
        clear(op)
        object_release(op.context)
        memory_free(op)


cdef TF_DataType dtype_of_handle(const void* handles, int index) noexcept nogil:
    return (<Handle**>handles)[index].value.dtype


cdef bint repeats_type(const ArgDef* arg) noexcept nogil:
    """Whether the argument before has already set the type."""
    return arg.type_attr == (arg - 1).type_attr and not arg_is_list(arg - 1)


cdef bint op_add_inputs(EagerOp* op, Handle** inputs, int count, bint is_list, Status* status) noexcept nogil:
    cdef ArgDefs args = op.type.signature.inputs
    cdef int i
    if count < 0 or (count > 0 and inputs == NULL):
        return status_fail(status, TF_INVALID_ARGUMENT, "there is no list of %d inputs", count)
    for i in range(count):
        if not not_null(inputs[i], "the input's handle", status):
            return False
    if not allocated(vector_reserve(&op.inputs, count, sizeof(Handle*)), status):
        return False
    for i in range(count):
        (<void**>op.inputs.items)[op.inputs.count + i] = object_retain(inputs[i])
    op.inputs.count += count
    if op.next_argument < args.count and is_list == arg_is_list(&args.items[op.next_argument]):
        if is_list or op.next_argument == 0 or not repeats_type(&args.items[op.next_argument]):
            attr_builder_infer(&op.builder, op.type.signature, &args.items[op.next_argument], inputs, count,
                               dtype_of_handle)
        op.next_argument += 1
    else:
        op.next_argument = PAST_ALL_ARGUMENTS
    return True


cdef const Attr* op_attr(const EagerOp* op, int attr_index) noexcept nogil:
    cdef const AttrDef* declared = &op.type.signature.attrs[attr_index]
    cdef const Attr* attr = attrs_find(built_attrs(&op.builder), declared.name)
    return &declared.default if attr == NULL and declared.has_default else attr


cdef bint lacks_an_input_type(const EagerOp* op) noexcept nogil:
    cdef ArgDefs args = op.type.signature.inputs
    cdef int i
    for i in range(args.count):
        if args.items[i].type_attr != NO_ATTR and op_attr(op, args.items[i].type_attr) == NULL:
            return True
    return False


cdef bint op_complete_attrs(const EagerOp* op, AttrMap* attrs, Arena* arena, Status* status) noexcept nogil:
    cdef Slice name
    cdef int i
    if not status_pass_on(&op.builder.problem, status):
        return False
    if signature_complete_attrs(op.type.signature, built_attrs(&op.builder), attrs, arena, status):
        return True
    for i in range(op.type.signature.attr_count):
        if op_attr(op, i) == NULL:
            name = op.type.signature.attrs[i].name
            return status_fail(status, TF_INVALID_ARGUMENT if lacks_an_input_type(op) else TF_NOT_FOUND,
                               "attribute '%.*s' is not set, and has no default", slice_width(name), name.data)
    return False


cdef void op_write(WireWriter* writer, const EagerOp* op) noexcept nogil:
    cdef const OpDef* signature = op.type.signature
    cdef int i
    wire_put_bytes(writer, FUNCTION_REF_NAME, slice_of(signature.name))
    attr_map_write(writer, FUNCTION_REF_ATTRS, built_attrs(&op.builder))
    for i in range(signature.attr_count):
        if op_attr(op, i) == &signature.attrs[i].default:
            attr_map_write(writer, FUNCTION_REF_ATTRS, AttrMap(items=&signature.attrs[i].default, count=1))

"""The unified API's ops, and the tensors that they take and give."""

from libc.limits cimport INT_MAX
from libc.string cimport memset

from tfc._runtime.api.support cimport begin_call, check_handles, clear_handles
from tfc._runtime.api.unified cimport (
    OutputList, TF_AbstractTensor, TF_ExecutionContext, UnifiedContext, unified_check_symbols, unified_context_find,
)
from tfc._runtime.autodiff.builder cimport (
    Builder, Draft, Term, builder_clear, builder_is_ok, builder_start, draft_finish, draft_give, draft_new, nth,
    term_of_handle,
)
from tfc._runtime.core.attribute cimport AttrMap, attrs_find
from tfc._runtime.core.base cimport (
    Slice, Vector, memory_alloc_zeroed, memory_free, slice_of, vector_free, vector_pointer, vector_reserve,
)
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport (
    TF_ATTR_TYPE, TF_FAILED_PRECONDITION, TF_INVALID_ARGUMENT, TF_Code, TF_DataType,
)
from tfc._runtime.core.status cimport Status, allocated, arena_text, not_null, status_fail, status_pass_on
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.eager.op cimport EagerOp, op_add_inputs, op_delete, op_drop_inputs, op_new, op_reset
from tfc._runtime.formats.op_def cimport ArgDefs, arg_is_list
from tfc._runtime.graph.attr_builder cimport AttrBuilder, attr_builder_free, build_numbers, built_attrs
from tfc._runtime.graph.graph cimport node_name_is_valid
from tfc._runtime.ops.registry cimport OpType, registry_find
from tfc._runtime.tracing.observers cimport Observer, current_tracer, innermost_observer
from tfc._runtime.tracing.tracer cimport Site, Tracer


cdef extern from "api/public_headers.h" nogil:
    void TFE_OpSetAttrType(EagerOp* op, const char* name, TF_DataType value)
    void TFE_Execute(EagerOp* op, Handle** results, int* count, Status* status)


cdef struct AbstractOp "TF_AbstractOp":
    TF_ExecutionContext* context
    EagerOp* eager  # In an eager context, once it has a type. The rest is for tracing.
    OpType type  # Its signature is NULL until it is set.
    const char* name  # In the attributes' arena.
    AttrBuilder attrs

ctypedef bint (*TextSetter)(AbstractOp* op, UnifiedContext* context, Slice text, Status* status) noexcept nogil


cdef public TF_AbstractTensor* TF_CreateAbstractTensorFromEagerTensor(Handle* handle, Status* status) noexcept nogil:
    begin_call(handle, "the tensor handle", status)
    return <TF_AbstractTensor*>handle


cdef public Handle* TF_AbstractTensorGetEagerTensor(TF_AbstractTensor* tensor, Status* status) noexcept nogil:
    """Under TFC_BeginTrace, symbols are what an eager context gives."""
    cdef Handle* handle = <Handle*>tensor
    cdef Observer* observer = innermost_observer()
    if not begin_call(tensor, "the tensor", status):
        return NULL
    if handle.graph == NULL or (observer != NULL and current_tracer(observer.context) != NULL):
        return handle
    status_fail(status, TF_INVALID_ARGUMENT, "the tensor is a symbol of a trace, and not eager")
    return NULL


cdef public void TF_DeleteAbstractTensor(TF_AbstractTensor* tensor) noexcept nogil:
    object_release(tensor)


cdef public OutputList* TF_NewOutputList() noexcept nogil:
    return <OutputList*>memory_alloc_zeroed(1, sizeof(OutputList))


cdef public void TF_DeleteOutputList(OutputList* outputs) noexcept nogil:
    if outputs != NULL:
        vector_free(&outputs.handles)
        memory_free(outputs)


cdef bint lengthen(OutputList* outputs, size_t count, Status* status) noexcept nogil:
    """With NULLs, unless it is that long already."""
    cdef Vector* handles = &outputs.handles
    if count <= handles.count:
        return True
    if not allocated(count <= INT_MAX and vector_reserve(handles, count - handles.count, sizeof(Handle*)), status):
        return False
    memset(<Handle**>handles.items + handles.count, 0, (count - handles.count) * sizeof(Handle*))
    handles.count = count
    return True


cdef public void TF_OutputListSetNumOutputs(OutputList* outputs, int count, Status* status) noexcept nogil:
    if not begin_call(outputs, "the list", status):
        return
    if count < 0:
        status_fail(status, TF_INVALID_ARGUMENT, "a list cannot have %d outputs", count)
    elif lengthen(outputs, count, status):
        outputs.handles.count = count
        clear_handles(<Handle**>outputs.handles.items, count)


cdef public int TF_OutputListNumOutputs(OutputList* outputs) noexcept nogil:
    return 0 if outputs == NULL else <int>outputs.handles.count


cdef public TF_AbstractTensor* TF_OutputListGet(OutputList* outputs, int index) noexcept nogil:
    if not 0 <= index < TF_OutputListNumOutputs(outputs):
        return NULL
    return <TF_AbstractTensor*>vector_pointer(&outputs.handles, index)


cdef public void TF_OutputListPushBack(OutputList* outputs, TF_AbstractTensor* tensor, Status* status) noexcept nogil:
    if (begin_call(outputs, "the list", status) and not_null(tensor, "the tensor", status)
            and lengthen(outputs, outputs.handles.count + 1, status)):
        (<void**>outputs.handles.items)[outputs.handles.count - 1] = tensor


cdef public AbstractOp* TF_NewAbstractOp(TF_ExecutionContext* context) noexcept nogil:
    cdef AbstractOp* op = NULL if context == NULL else <AbstractOp*>memory_alloc_zeroed(1, sizeof(AbstractOp))
    if op != NULL:
        op.context = context
    return op


cdef void forget_name_and_attrs(AbstractOp* op) noexcept nogil:
    attr_builder_free(&op.attrs)
    memset(&op.attrs, 0, sizeof(AttrBuilder))
    op.name = NULL


cdef public void TF_DeleteAbstractOp(AbstractOp* op) noexcept nogil:
    if op != NULL:
        op_delete(op.eager)
        forget_name_and_attrs(op)
        memory_free(op)


cdef void set_text(AbstractOp* op, TextSetter setter, const char* text, const char* what,
                   Status* status) noexcept nogil:
    cdef UnifiedContext* context
    if begin_call(op, "the op", status) and not_null(text, what, status):
        context = unified_context_find(op.context, status)
        if context != NULL:
            setter(op, context, slice_of(text), status)
        object_release(context)


cdef bint set_type(AbstractOp* op, UnifiedContext* context, Slice name, Status* status) noexcept nogil:
    cdef OpType type
    if op.eager != NULL:
        return op_reset(op.eager, name, status)
    if context.eager != NULL:
        op.eager = op_new(context.eager, name, status)
        return op.eager != NULL
    if op.name != NULL:
        return status_fail(status, TF_FAILED_PRECONDITION, "the op's type cannot change once it has a name")
    if not registry_find(name, &type, status):
        return False
    op.type = type
    return True


cdef bint set_name(AbstractOp* op, UnifiedContext* context, Slice name, Status* status) noexcept nogil:
    if context.eager != NULL:
        return status_fail(status, TF_INVALID_ARGUMENT, "an eager op takes no name")
    if op.name != NULL or op.type.signature == NULL:
        return status_fail(status, TF_FAILED_PRECONDITION, "an op is named once, after it has been given a type")
    if not node_name_is_valid(name):
        return status_fail(status, TF_INVALID_ARGUMENT, "'%s' is not a valid name for a node", name.data)
    op.name = arena_text(&op.attrs.arena, name, status)
    return op.name != NULL


cdef public void TF_AbstractOpSetOpType(AbstractOp* op, const char* type, Status* status) noexcept nogil:
    set_text(op, set_type, type, "the op's type", status)


cdef public void TF_AbstractOpSetOpName(AbstractOp* op, const char* name, Status* status) noexcept nogil:
    set_text(op, set_name, name, "the op's name", status)


cdef bint check_described(const AbstractOp* op, TF_Code code, Status* status) noexcept nogil:
    return begin_call(op, "the op", status) and (op.eager != NULL or op.name != NULL or status_fail(
        status, code, "the op needs a type first, and in a trace also a name"))


cdef public void TF_AbstractOpSetAttrType(AbstractOp* op, const char* name, TF_DataType value,
                                          Status* status) noexcept nogil:
    if not (check_described(op, TF_FAILED_PRECONDITION, status) and not_null(name, "the attribute's name", status)):
        return
    if op.eager != NULL:
        TFE_OpSetAttrType(op.eager, name, value)
    elif attrs_find(built_attrs(&op.attrs), slice_of(name)) == NULL:
        build_numbers(&op.attrs, name, TF_ATTR_TYPE, False, &value, 1)


cdef bint add_inputs(EagerOp* op, Handle** inputs, int count, Status* status) noexcept nogil:
    """As in a trace, the list arguments share the inputs that the others leave."""
    cdef ArgDefs args = op.type.signature.inputs
    cdef int i, length, lists = 0
    for i in range(args.count):
        lists += arg_is_list(&args.items[i])
    cdef int left = count - (args.count - lists)
    if left < 0 or (left % lists if lists > 0 else left) != 0:
        return status_fail(status, TF_INVALID_ARGUMENT, "%s cannot take %d inputs", op.type.signature.name, count)
    for i in range(args.count):
        length = left // lists if arg_is_list(&args.items[i]) else 1
        if not op_add_inputs(op, inputs, length, arg_is_list(&args.items[i]), status):
            return False
        inputs += length
    return True


cdef void execute(EagerOp* op, Handle** inputs, int count, OutputList* outputs, Status* status) noexcept nogil:
    cdef int room = <int>outputs.handles.count
    if add_inputs(op, inputs, count, status):
        TFE_Execute(op, <Handle**>outputs.handles.items, &room, status)
    op_drop_inputs(op)


cdef void trace(AbstractOp* op, Tracer* tracer, Handle** inputs, int count, OutputList* outputs,
                Status* status) noexcept nogil:
    cdef AttrMap attrs = built_attrs(&op.attrs)
    cdef TF_DataType dtype
    cdef Builder builder
    cdef int i
    builder_start(&builder, Site(NULL, tracer, 0), status)
    cdef Draft* node = draft_new(&builder, op.type.signature.name)
    for i in range(attrs.count if builder_is_ok(&builder) else 0):
        dtype = <TF_DataType>attrs.items[i].values.ints[0]
        build_numbers(&node.attrs, attrs.items[i].name.data, TF_ATTR_TYPE, False, &dtype, 1)
    for i in range(count):
        draft_give(node, term_of_handle(&builder, inputs[i]))
    tracer.scope = op.name
    cdef Term* first = draft_finish(node)
    tracer.scope = NULL
    if builder_is_ok(&builder) and lengthen(outputs, node.output_count, status):
        for i in range(node.output_count):
            (<void**>outputs.handles.items)[i] = object_retain(nth(first, i).handle)
    builder_clear(&builder)


cdef public void TF_ExecuteOperation(AbstractOp* op, int count, TF_AbstractTensor* const* inputs, OutputList* outputs,
                                     Status* status) noexcept nogil:
    cdef UnifiedContext* context
    if not (check_described(op, TF_INVALID_ARGUMENT, status) and not_null(outputs, "the list of outputs", status)
            and check_handles(<Handle**>inputs, count, "inputs", status)):
        return
    if op.eager != NULL:
        execute(op.eager, <Handle**>inputs, count, outputs, status)
        return
    context = unified_context_find(op.context, status)
    if context != NULL and unified_check_symbols(context.tracer, <Handle**>inputs, count, TF_INVALID_ARGUMENT, "input",
                                                 status):
        if status_pass_on(&op.attrs.problem, status):
            trace(op, context.tracer, <Handle**>inputs, count, outputs, status)
        forget_name_and_attrs(op)
    object_release(context)

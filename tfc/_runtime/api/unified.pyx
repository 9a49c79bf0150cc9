"""The unified API's contexts, and the functions that they trace."""

from libc.stdint cimport uintptr_t
from libc.string cimport strcmp

from tfc._runtime.api.support cimport begin_call, check_array
from tfc._runtime.core.base cimport monitor_enter, monitor_leave, slice_of
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new, object_release, object_retain
from tfc._runtime.core.public_types cimport (
    TF_FAILED_PRECONDITION, TF_INVALID_ARGUMENT, TF_UNIMPLEMENTED, TF_Code, TF_DataType,
)
from tfc._runtime.core.shape cimport Shape, shape_from_dims
from tfc._runtime.core.status cimport Status, arena_text, either, not_null, status_clear, status_fail
from tfc._runtime.eager.context cimport ContextOptions, EagerContext, context_add_function
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.graph.function cimport Function
from tfc._runtime.tracing.traced_function cimport tracer_finish
from tfc._runtime.tracing.tracer cimport Tracer, tracer_new, tracer_parameter


cdef extern from "api/public_headers.h" nogil:
    EagerContext* TFE_NewContext(const ContextOptions* options, Status* status)
    void TFE_DeleteContext(EagerContext* context)


# These are used inside the monitor, which survives a fork.
cdef UnifiedContext* newest
cdef uintptr_t last_serial


cdef void finalize(void* instance) noexcept nogil:
    TFE_DeleteContext((<UnifiedContext*>instance).eager)
    object_release((<UnifiedContext*>instance).tracer)


cdef TF_ExecutionContext* hand_out(UnifiedContext* context, bint is_complete) noexcept nogil:
    global newest, last_serial
    if not is_complete:
        object_release(context)
        return NULL
    monitor_enter()
    last_serial += 1
    context.serial, context.older = <TF_ExecutionContext*>last_serial, newest
    newest = context
    monitor_leave()
    return context.serial


cdef UnifiedContext** link_to(TF_ExecutionContext* serial) noexcept nogil:
    cdef UnifiedContext** link = &newest
    while link[0] != NULL and link[0].serial != serial:
        link = &link[0].older
    return link


cdef UnifiedContext* unified_context_find(TF_ExecutionContext* serial, Status* status) noexcept nogil:
    if not begin_call(serial, "the context", status):
        return NULL
    monitor_enter()
    cdef UnifiedContext* context = <UnifiedContext*>object_retain(link_to(serial)[0])
    monitor_leave()
    if context == NULL:
        status_fail(status, TF_FAILED_PRECONDITION, "the context has been finalised or deleted")
    return context


cdef bint unified_check_symbols(const Tracer* tracer, Handle** handles, int count, TF_Code code, const char* what,
                                Status* status) noexcept nogil:
    cdef int i
    for i in range(count):
        if handles[i] == NULL:
            return status_fail(status, TF_INVALID_ARGUMENT, "%s %d is NULL", what, i)
        if handles[i].graph != tracer.graph:
            return status_fail(status, code, "%s %d is %s, and not of this trace", what, i,
                               either(handles[i].graph == NULL, "an eager tensor", "a symbol of another trace"))
    return True


cdef UnifiedContext* new_context(Status* status) noexcept nogil:
    status_clear(status)
    return <UnifiedContext*>object_new(sizeof(UnifiedContext), OBJECT_INTERNAL, finalize, status)


cdef public TF_ExecutionContext* TF_NewEagerExecutionContext(ContextOptions* options, Status* status) noexcept nogil:
    cdef UnifiedContext* context = new_context(status)
    if context == NULL:
        return NULL
    context.eager = TFE_NewContext(options, status)
    return hand_out(context, context.eager != NULL)


cdef public TF_ExecutionContext* TF_CreateFunction(const char* name, Status* status) noexcept nogil:
    cdef UnifiedContext* context = new_context(status) if begin_call(name, "the function's name", status) else NULL
    if context == NULL:
        return NULL
    context.tracer = tracer_new(NULL, NULL, status)
    if context.tracer != NULL:
        context.function_name = arena_text(&context.tracer.arena, slice_of(name), status)
    return hand_out(context, context.function_name != NULL)


cdef public void TF_DeleteExecutionContext(TF_ExecutionContext* serial) noexcept nogil:
    monitor_enter()
    cdef UnifiedContext** link = link_to(serial)
    cdef UnifiedContext* context = link[0]
    if context != NULL:
        link[0] = context.older
    monitor_leave()
    object_release(context)


cdef public EagerContext* TF_ExecutionContextGetTFEContext(TF_ExecutionContext* serial, Status* status) noexcept nogil:
    cdef UnifiedContext* context = unified_context_find(serial, status)
    cdef EagerContext* eager = NULL if context == NULL else context.eager
    if context != NULL and eager == NULL:
        status_fail(status, TF_INVALID_ARGUMENT, "the context is tracing, and not eager")
    object_release(context)
    return eager


cdef public void TF_SetTracingImplementation(const char* name, Status* status) noexcept nogil:
    if begin_call(name, "the name", status) and strcmp(name, "graphdef") != 0 and strcmp(name, "mlir") != 0:
        status_fail(status, TF_INVALID_ARGUMENT, "the tracing implementations are graphdef and mlir, not '%s'", name)


cdef UnifiedContext* find_tracing(TF_ExecutionContext* serial, Status* status) noexcept nogil:
    cdef UnifiedContext* context = unified_context_find(serial, status)
    if context == NULL or context.tracer != NULL:
        return context
    status_fail(status, TF_INVALID_ARGUMENT, "the context is eager, and traces no function")
    object_release(context)
    return NULL


cdef public TF_AbstractTensor* TF_AddFunctionParameter(TF_ExecutionContext* serial, TF_DataType dtype, TF_Shape sizes,
                                                       Status* status) noexcept nogil:
    cdef UnifiedContext* context = find_tracing(serial, status)
    cdef void* symbol = NULL
    cdef Shape shape
    if (context != NULL and check_array(sizes.dim_sizes, max(sizes.num_dims, 0), "dimensions", status)
            and shape_from_dims(&shape, sizes.dim_sizes, sizes.num_dims, status)):
        symbol = object_retain(tracer_parameter(context.tracer, dtype, &shape, NULL, status))
    object_release(context)
    return <TF_AbstractTensor*>symbol


cdef public TF_AbstractFunction* TF_FinalizeFunction(TF_ExecutionContext* serial, OutputList* results,
                                                     Status* status) noexcept nogil:
    cdef UnifiedContext* context = find_tracing(serial, status)
    cdef Function* function = NULL
    if context == NULL:
        return NULL
    TF_DeleteExecutionContext(serial)
    if not_null(results, "the list of results", status) and unified_check_symbols(
            context.tracer, <Handle**>results.handles.items, <int>results.handles.count, TF_UNIMPLEMENTED, "result",
            status):
        function = tracer_finish(context.tracer, context.function_name, <Handle**>results.handles.items,
                                 <int>results.handles.count, status)
    object_release(context)
    return <TF_AbstractFunction*>function


cdef public void TF_ExecutionContextRegisterFunction(TF_ExecutionContext* serial, TF_AbstractFunction* function,
                                                     Status* status) noexcept nogil:
    cdef UnifiedContext* context = unified_context_find(serial, status)
    if context != NULL and not_null(function, "the function", status):
        if context.eager == NULL:
            status_fail(status, TF_UNIMPLEMENTED, "only an eager context takes functions")
        else:
            context_add_function(context.eager, (<Function*>function).definition.proto, status)
    object_release(context)


cdef public void TF_DeleteAbstractFunction(TF_AbstractFunction* function) noexcept nogil:
    object_release(function)

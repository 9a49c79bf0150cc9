"""Tracing eager ops into functions."""

from libc.stdint cimport int64_t

from tfc._runtime.api.support cimport begin_call, check_array, check_handles
from tfc._runtime.core.base cimport Vector, vector_free, vector_pointer, vector_push_pointer
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new, object_release, object_retain
from tfc._runtime.core.public_types cimport TF_FAILED_PRECONDITION, CBool, TF_DataType
from tfc._runtime.core.shape cimport Shape, shape_from_dims
from tfc._runtime.core.status cimport Status, not_null, status_fail, status_out_of_memory
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.graph.function cimport Function
from tfc._runtime.tracing.observers cimport Observer, current_tracer, observer_delete, observer_start, observer_stop
from tfc._runtime.tracing.traced_function cimport tracer_finish
from tfc._runtime.tracing.tracer cimport Capture, tracer_capture, tracer_new, tracer_parameter


cdef struct ClientTrace "TFC_Trace":
    Observer observer
    bint has_ended
    Vector captures  # Of Handle*, which the tracer holds.


cdef void finalize(void* instance) noexcept nogil:
    cdef ClientTrace* trace = <ClientTrace*>instance
    vector_free(&trace.captures)
    object_release(trace.observer.tracer)


cdef public ClientTrace* TFC_BeginTrace(EagerContext* context, Status* status) noexcept nogil:
    cdef ClientTrace* trace = NULL
    if begin_call(context, "the context", status):
        trace = <ClientTrace*>object_new(sizeof(ClientTrace), OBJECT_INTERNAL, finalize, status)
    if trace == NULL:
        return NULL
    trace.observer.context, trace.observer.tracer = context, tracer_new(context, NULL, status)
    if trace.observer.tracer != NULL and observer_start(&trace.observer, status):
        trace.observer.tracer.is_clients = True
        return trace
    object_release(trace)
    return NULL


cdef public void TFC_DeleteTrace(ClientTrace* trace) noexcept nogil:
    observer_delete(<Observer*>trace)


cdef bint check_open(const ClientTrace* trace, Status* status) noexcept nogil:
    return begin_call(trace, "the trace", status) and (
        not trace.has_ended or status_fail(status, TF_FAILED_PRECONDITION, "the trace has ended"))


cdef public Handle* TFC_TraceAddParameter(ClientTrace* trace, TF_DataType dtype, const int64_t* dims, int rank,
                                          Status* status) noexcept nogil:
    cdef Shape shape
    if not (check_open(trace, status) and check_array(dims, max(rank, 0), "dimensions", status)
            and shape_from_dims(&shape, dims, rank, status)):
        return NULL
    return <Handle*>object_retain(tracer_parameter(trace.observer.tracer, dtype, &shape, NULL, status))


cdef bint list_captures(ClientTrace* trace, Status* status) noexcept nogil:
    cdef const Capture* capture
    cdef size_t i
    for i in range(trace.observer.tracer.captures.count):
        capture = tracer_capture(trace.observer.tracer, i)
        if capture.is_parameter and not vector_push_pointer(&trace.captures, capture.outer):
            return status_out_of_memory(status)
    return True


cdef public Function* TFC_EndTrace(ClientTrace* trace, const char* name, Handle* const* results, int result_count,
                                   Status* status) noexcept nogil:
    cdef Function* function
    if not (check_open(trace, status) and not_null(name, "the name", status)
            and check_handles(results, result_count, "results", status) and observer_stop(&trace.observer, status)):
        return NULL
    trace.has_ended = True
    function = tracer_finish(trace.observer.tracer, name, <Handle**>results, result_count, status)
    if function != NULL and list_captures(trace, status):
        return function
    object_release(function)
    return NULL


cdef public int TFC_TraceNumCaptures(const ClientTrace* trace) noexcept nogil:
    return 0 if trace == NULL else <int>trace.captures.count


cdef public Handle* TFC_TraceCapture(const ClientTrace* trace, int index) noexcept nogil:
    if not 0 <= index < TFC_TraceNumCaptures(trace):
        return NULL
    return <Handle*>object_retain(vector_pointer(&trace.captures, index))


cdef public CBool TFC_IsTracing(EagerContext* context) noexcept nogil:
    return context != NULL and current_tracer(context) != NULL


cdef public CBool TFC_TensorHandleIsSymbolic(Handle* handle) noexcept nogil:
    return handle != NULL and handle.graph != NULL

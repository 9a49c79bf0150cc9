from libc.stdint cimport int64_t

from tfc._runtime.api.open_sessions cimport open_sessions_add, open_sessions_close, open_sessions_remove
from tfc._runtime.api.support cimport (
    SessionOptions, begin_call, begin_client_run, buffer_bytes, buffer_check_empty, buffer_fill, client_bytes,
    client_tensors_delete, options_config, tensors_for_client,
)
from tfc._runtime.core.base cimport (
    WireWriter, counter_store, memory_alloc, memory_alloc_zeroed, memory_free, slice_of, wire_writer, wire_writer_free,
)
from tfc._runtime.core.public_types cimport TF_Buffer
from tfc._runtime.core.status cimport Status, allocated, not_null, status_clear
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.config cimport SessionConfig, config_parse, run_options_ask_for_trace, run_options_parse
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output
from tfc._runtime.graph.request cimport Request, request_check_purpose, request_of
from tfc._runtime.plan.engine cimport StepTrace
from tfc._runtime.plan.session cimport Session, session_delete, session_new, session_run
from tfc._runtime.plan.step_stats cimport step_stats_write
from tfc._runtime.plan.step_trace cimport step_trace_start


cdef enum:
    RESULTS_ON_STACK = 32


cdef public SessionOptions* TF_NewSessionOptions() noexcept nogil:
    return <SessionOptions*>memory_alloc_zeroed(1, sizeof(SessionOptions))


cdef public void TF_DeleteSessionOptions(SessionOptions* options) noexcept nogil:
    memory_free(options)


cdef public void TF_SetTarget(SessionOptions* options, const char* target) noexcept nogil:
    if options != NULL:
        options.has_remote_target = slice_of(target).size > 0


cdef public void TF_SetConfig(SessionOptions* options, const void* proto, size_t length, Status* status) noexcept nogil:
    if begin_call(options, "the options", status):
        config_parse(client_bytes(proto, length), &options.config, status)


cdef public Session* TF_NewSession(Graph* graph, const SessionOptions* options, Status* status) noexcept nogil:
    cdef SessionConfig config
    if begin_call(graph, "the graph", status) and options_config(options, &config, status):
        return open_sessions_add(session_new(graph, &config, status))
    return NULL


cdef public void TF_ExtendSession(Session* session, Status* status) noexcept nogil:
    status_clear(status)
    not_null(session, "the session", status)  # Runs read the graph itself, so there is nothing to take in.


cdef public void TF_CloseSession(Session* session, Status* status) noexcept nogil:
    if begin_call(session, "the session", status):
        counter_store(&session.engine.is_closed, True)


cdef public void TF_DeleteSession(Session* session, Status* status) noexcept nogil:
    if status != NULL:
        status_clear(status)
    open_sessions_remove(session)
    session_delete(session)


cdef public void TF_Reset(const SessionOptions* options, const char** containers, int container_count,
                          Status* status) noexcept nogil:
    cdef SessionConfig config
    status_clear(status)
    if options_config(options, &config, status):
        open_sessions_close()  # State belongs to a session, so this puts every container out of reach.


cdef void run_traced(Session* session, const Request* request, Tensor** values, Tensor* results, Tensor** output_values,
                     int64_t timeout_ms, TF_Buffer* run_metadata, Status* status) noexcept nogil:
    cdef StepTrace trace = step_trace_start()
    cdef WireWriter metadata = wire_writer()
    if (session_run(session, request, values, results, timeout_ms, &trace, status)
            and tensors_for_client(results, output_values, request.fetch_count, status)):
        step_stats_write(&metadata, &trace.nodes)
        if not buffer_fill(run_metadata, &metadata, status):
            client_tensors_delete(output_values, request.fetch_count)
    wire_writer_free(&trace.nodes)

cdef public void TF_SessionRun(Session* session, const TF_Buffer* run_options, const TF_Output* inputs,
                               Tensor* const* input_values, int input_count, const TF_Output* outputs,
                               Tensor** output_values, int output_count, const Operation* const* targets,
                               int target_count, TF_Buffer* run_metadata, Status* status) noexcept nogil:
    cdef Request request = request_of(inputs, input_count, outputs, output_count, targets, target_count)
    cdef Tensor few[RESULTS_ON_STACK]
    cdef Tensor* results = few
    cdef int64_t timeout_ms
    if not (begin_client_run(session, &request, output_values, status) and request_check_purpose(&request, status)):
        return
    if output_count > RESULTS_ON_STACK:
        results = <Tensor*>memory_alloc(output_count * sizeof(Tensor))
    timeout_ms = session.engine.config.timeout_ms
    # An empty buffer is a valid RunMetadata, with nothing traced.
    if (allocated(results != NULL, status) and (run_metadata == NULL or buffer_check_empty(run_metadata, status))
            and run_options_parse(buffer_bytes(run_options), &timeout_ms, status)):
        if run_metadata != NULL and run_options_ask_for_trace(buffer_bytes(run_options)):
            run_traced(session, &request, <Tensor**>input_values, results, output_values, timeout_ms, run_metadata,
                       status)
        elif session_run(session, &request, <Tensor**>input_values, results, timeout_ms, NULL, status):
            tensors_for_client(results, output_values, output_count, status)
    if results != few:
        memory_free(results)

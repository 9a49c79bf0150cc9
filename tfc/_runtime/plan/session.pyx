from libc.stdint cimport int64_t, uint64_t

from tfc._runtime.core.base cimport (
    counter_add, float_mode_enter, float_mode_restore, hash_map_free, memory_alloc_zeroed, memory_free,
)
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.config cimport SessionConfig
from tfc._runtime.graph.graph cimport Graph, TF_Output, output_tensor
from tfc._runtime.graph.request cimport Request
from tfc._runtime.plan.cache cimport plan_obtain, plans_free
from tfc._runtime.plan.engine cimport (
    Engine, Run, StepTrace, engine_free, engine_start, run_begin, run_end, run_may_continue,
)
from tfc._runtime.plan.executor cimport plan_execute
from tfc._runtime.plan.lowering cimport origin_of_request
from tfc._runtime.plan.optimized_runs cimport (
    OptimizedRun, optimized_run_obtain, optimized_runs_free, sessions_have_optimizer,
)
from tfc._runtime.plan.plan cimport Plan


cdef int64_t last_id


cdef Session* session_new(Graph* graph, const SessionConfig* config, Status* status) noexcept nogil:
    cdef Session* session = <Session*>memory_alloc_zeroed(1, sizeof(Session))
    if allocated(session != NULL, status):
        engine_start(&session.engine, graph, config)
        session.id = counter_add(&last_id, 1)
    return session


cdef void session_delete(Session* session) noexcept nogil:
    cdef size_t i
    if session == NULL:
        return
    for i in range(session.partial_runs.capacity):
        object_release(session.partial_runs.entries[i].value)
    hash_map_free(&session.partial_runs)
    optimized_runs_free(&session.engine.optimized_runs)
    plans_free(&session.engine)
    engine_free(&session.engine)
    memory_free(session)


cdef bint feeds_check(const Request* request, Tensor** values, Status* status) noexcept nogil:
    cdef TF_Output feed
    cdef int i
    for i in range(request.feed_count):
        feed = request.feeds[i]
        if values == NULL or values[i] == NULL:
            return status_fail(status, TF_INVALID_ARGUMENT, "the tensor for '%s:%d' is NULL", feed.oper.name,
                               feed.index)
        if values[i].dtype != output_tensor(feed).dtype:
            return status_fail(status, TF_INVALID_ARGUMENT, "'%s:%d' takes %s, but was fed %s", feed.oper.name,
                               feed.index, dtype_name(output_tensor(feed).dtype), dtype_name(values[i].dtype))
    return True


cdef bint run_request(Engine* engine, const Request* request, Tensor** values, Tensor* results, int64_t timeout_ms,
                      StepTrace* trace, Status* status) noexcept nogil:
    cdef Run* run = run_begin(engine, timeout_ms, status)
    cdef Plan* plan = NULL
    cdef uint64_t float_mode
    cdef bint succeeded
    if run == NULL:
        return False
    float_mode = float_mode_enter()
    if run_may_continue(run) and feeds_check(request, values, status):
        plan = plan_obtain(run, origin_of_request(request), values, request.feed_count, False)
    run.trace = trace
    succeeded = plan != NULL and plan_execute(run, plan, values, False, results)
    run.trace = NULL
    object_release(plan)
    float_mode_restore(float_mode)
    run_end(run)
    return succeeded


cdef bint session_run(Session* session, const Request* request, Tensor** values, Tensor* results, int64_t timeout_ms,
                      StepTrace* trace, Status* status) noexcept nogil:
    cdef OptimizedRun* optimized
    if not sessions_have_optimizer() or request.finished_count > 0:
        return run_request(&session.engine, request, values, results, timeout_ms, trace, status)
    optimized = optimized_run_obtain(&session.engine, request, status)
    try:
        return optimized != NULL and run_request(&optimized.engine, &optimized.request, values, results, timeout_ms,
                                                 trace, status)
    finally:
        object_release(optimized)

from libc.stdint cimport int64_t
from libc.stdio cimport snprintf
from libc.string cimport memcpy, memset

from tfc._runtime.core.base cimport (
    Mutex, Vector, counter_add, hash_map_get, hash_map_put, hash_map_remove, memory_alloc, memory_alloc_zeroed,
    memory_free, mutex_lock, mutex_unlock, slice_of, vector_free, vector_push, vector_push_pointer,
)
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, Object, object_new, object_release, object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, allocated, status_fail, status_out_of_memory
from tfc._runtime.core.tensor cimport Tensor, tensor_move
from tfc._runtime.graph.graph cimport Operation, TF_Output
from tfc._runtime.graph.request cimport Request, request_of
from tfc._runtime.plan.engine cimport engine_check_open
from tfc._runtime.plan.progress cimport (
    ROLE_TO_BE_FED, NodeProgress, OutputProgress, Progress, output_is_awaited, progress_begin_step, progress_declare,
    progress_end_step, progress_free, progress_node, progress_of_output,
)
from tfc._runtime.plan.session cimport Session, feeds_check, session_run


cdef enum:
    HANDLE_SIZE = 32

cdef struct PartialRun:
    Object header
    char handle[HANDLE_SIZE]
    Mutex lock  # Held throughout a step.
    Progress progress
    bint is_over

# The ordinary run that makes one step. A zeroed one is empty.
cdef struct Stage:
    Vector feeds  # Of TF_Output, like the fetches.
    Vector values
    Vector fetches
    Vector targets
    Vector finished

cdef int64_t last_handle


cdef void finalize(void* instance) noexcept nogil:
    progress_free(&(<PartialRun*>instance).progress)


cdef bint enrol(Session* session, PartialRun* run, Status* status) noexcept nogil:
    cdef bint succeeded
    mutex_lock(&session.engine.lock)
    succeeded = hash_map_put(&session.partial_runs, slice_of(run.handle), run)
    mutex_unlock(&session.engine.lock)
    return allocated(succeeded, status)


cdef char* partial_run_start(Session* session, const Request* declared, Status* status) noexcept nogil:
    cdef PartialRun* run = <PartialRun*>object_new(sizeof(PartialRun), OBJECT_INTERNAL, finalize, status)
    cdef char* handle = <char*>memory_alloc(HANDLE_SIZE)
    if run != NULL and allocated(handle != NULL, status) and engine_check_open(&session.engine, status):
        snprintf(run.handle, HANDLE_SIZE, "run %ld", counter_add(&last_handle, 1))
        memcpy(handle, run.handle, HANDLE_SIZE)
        if progress_declare(&run.progress, declared, status) and enrol(session, run, status):
            return handle
    object_release(run)
    memory_free(handle)
    return NULL


cdef bint push_output(Vector* outputs, TF_Output output) noexcept nogil:
    cdef TF_Output* added = <TF_Output*>vector_push(outputs, sizeof(TF_Output))
    if added != NULL:
        added[0] = output
    return added != NULL


cdef bint stage_node(Stage* stage, const NodeProgress* node) noexcept nogil:
    cdef const OutputProgress* output
    cdef int i
    for i in range(node.operation.output_count):
        output = &node.outputs[i]
        if output.value.data != NULL:
            if not (push_output(&stage.feeds, TF_Output(node.operation, i))
                    and vector_push_pointer(&stage.values, &output.value)):
                return False
        elif node.is_due and output.role != ROLE_TO_BE_FED and output_is_awaited(output):
            if not push_output(&stage.fetches, TF_Output(node.operation, i)):
                return False
    if node.is_finished:
        return vector_push_pointer(&stage.finished, node.operation)
    return not (node.is_due and node.is_awaited) or vector_push_pointer(&stage.targets, node.operation)


cdef bint run_stage(Session* session, Progress* progress, const Stage* stage, Status* status) noexcept nogil:
    cdef Request request = request_of(<const TF_Output*>stage.feeds.items, <int>stage.feeds.count,
                                      <const TF_Output*>stage.fetches.items, <int>stage.fetches.count,
                                      <const Operation* const*>stage.targets.items, <int>stage.targets.count)
    cdef Tensor* results = <Tensor*>memory_alloc_zeroed(request.fetch_count, sizeof(Tensor))
    cdef bint succeeded
    cdef int i
    request.finished = <const Operation**>stage.finished.items
    request.finished_count = <int>stage.finished.count
    succeeded = allocated(results != NULL, status) and session_run(
        session, &request, <Tensor**>stage.values.items, results, session.engine.config.timeout_ms, NULL, status)
    for i in range(request.fetch_count if succeeded else 0):
        tensor_move(&progress_of_output(progress, request.fetches[i]).value, &results[i])
    memory_free(results)
    return succeeded


cdef bint run_due(Session* session, Progress* progress, Status* status) noexcept nogil:
    cdef Stage stage
    cdef size_t position
    memset(&stage, 0, sizeof(stage))
    try:
        for position in range(progress.nodes.count):
            if not stage_node(&stage, progress_node(progress, position)):
                return status_out_of_memory(status)
        return run_stage(session, progress, &stage, status)
    finally:
        vector_free(&stage.feeds)
        vector_free(&stage.values)
        vector_free(&stage.fetches)
        vector_free(&stage.targets)
        vector_free(&stage.finished)


cdef bint refuse_handle(const char* handle, Status* status) noexcept nogil:
    return status_fail(status, TF_INVALID_ARGUMENT, "the partial run '%s' is over, or was never set up in this session",
                       handle)


cdef bint advance(Session* session, PartialRun* run, const Request* step, Tensor** values, Tensor* results,
                  Status* status) noexcept nogil:
    cdef bint succeeded
    if run.is_over:
        return refuse_handle(run.handle, status)
    if not (feeds_check(step, values, status) and progress_begin_step(&run.progress, step, values, status)):
        return False
    succeeded = run_due(session, &run.progress, status)
    if succeeded:
        progress_end_step(&run.progress, step, results)
    run.is_over = not succeeded or run.progress.outstanding == 0
    if run.is_over:
        mutex_lock(&session.engine.lock)
        hash_map_remove(&session.partial_runs, slice_of(run.handle))
        mutex_unlock(&session.engine.lock)
        object_release(run)  # The session's reference; the caller has another.
    return succeeded


cdef bint partial_run_step(Session* session, const char* handle, const Request* step, Tensor** values, Tensor* results,
                           Status* status) noexcept nogil:
    cdef PartialRun* run
    cdef bint succeeded
    mutex_lock(&session.engine.lock)
    run = <PartialRun*>object_retain(hash_map_get(&session.partial_runs, slice_of(handle)))
    mutex_unlock(&session.engine.lock)
    if run == NULL:
        return refuse_handle(handle, status)
    mutex_lock(&run.lock)
    succeeded = advance(session, run, step, values, results, status)
    mutex_unlock(&run.lock)
    object_release(run)
    return succeeded

from libc.stdint cimport int64_t
from libc.stdlib cimport getenv
from libc.string cimport strcmp, strstr

from tfc._runtime.core.base cimport (
    MAX_THREADS, compute_free, compute_make, counter_add, counter_load, default_thread_count, memory_alloc_zeroed,
    memory_free, monotonic_ns, mutex_lock, mutex_unlock, vector_free, vector_pointer, wire_writer_free,
)
from tfc._runtime.core.confinement cimport file_scope_enter, file_scope_leave
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport TF_CANCELLED, TF_DEADLINE_EXCEEDED
from tfc._runtime.core.resources cimport resources_free
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.formats.config cimport SessionConfig
from tfc._runtime.graph.graph cimport Graph
from tfc._runtime.ops.bindings.conv cimport BFLOAT16_ABSENT, BFLOAT16_FAST, bfloat16_support


cdef enum:
    PASS_COUNT = 16


cdef int passes_in_use() noexcept nogil:
    """All but those that TFC_DISABLE_PASSES names."""
    cdef const char* names[PASS_COUNT]
    cdef const char* disabled = getenv("TFC_DISABLE_PASSES")
    cdef int i, passes = 0
    names[:] = ["forward_identities", "inline_branches", "freeze_variables", "fold_constants", "merge_duplicates",
                "simplify", "fuse_contractions", "fuse_elementwise", "plan_memory", "skip_unread_pixels",
                "fuse_pooling", "chain_convolutions", "fuse_concatenations", "fuse_loops", "fuse_normalization",
                "fuse_attention"]
    for i in range(PASS_COUNT):
        if disabled == NULL or (strstr(disabled, names[i]) == NULL and strcmp(disabled, "all") != 0):
            passes |= 1 << i
    return passes


cdef bint bfloat16_is_allowed() noexcept nogil:
    cdef const char* setting = getenv("TFC_BFLOAT16")
    if setting != NULL and strcmp(setting, "always") == 0:
        return bfloat16_support() != BFLOAT16_ABSENT
    return setting != NULL and strcmp(setting, "1") == 0 and bfloat16_support() == BFLOAT16_FAST


cdef void engine_start(Engine* engine, Graph* graph, const SessionConfig* config) noexcept nogil:
    engine.graph = <Graph*>object_retain(graph)
    engine.config, engine.owner = config[0], engine
    # More threads than cores would only take turns.
    engine.config.threads = min(config.threads or <int>MAX_THREADS, default_thread_count())
    engine.passes = passes_in_use()
    engine.allows_bfloat16 = bfloat16_is_allowed()


cdef void free_run(Run* run) noexcept nogil:
    cdef size_t i
    for i in range(run.frames.count):
        memory_free((<Frame*>vector_pointer(&run.frames, i)).block)
        memory_free(vector_pointer(&run.frames, i))
    vector_free(&run.frames)
    wire_writer_free(&run.key)
    compute_free(&run.compute)
    memory_free(run)


cdef void engine_free(Engine* engine) noexcept nogil:
    cdef Run* run
    while engine.idle_runs != NULL:
        run = engine.idle_runs
        engine.idle_runs = run.next_idle
        free_run(run)
    if engine.main_run != NULL:
        free_run(engine.main_run)
    resources_free(&engine.resources)
    object_release(engine.graph)


cdef Run* new_run(Engine* engine, bint is_main) noexcept nogil:
    cdef Run* run = <Run*>memory_alloc_zeroed(1, sizeof(Run))
    if run != NULL:
        run.engine, run.is_main = engine, is_main
        run.compute = compute_make(engine.config.threads)
    return run


cdef Run* take_run(Engine* engine) noexcept nogil:
    cdef Run* run
    if counter_add(&engine.main_run_claims, 1) == 1:
        if engine.main_run == NULL:
            engine.main_run = new_run(engine, True)
        if engine.main_run != NULL:
            return engine.main_run
    counter_add(&engine.main_run_claims, -1)
    mutex_lock(&engine.lock)
    run = engine.idle_runs
    if run != NULL:
        engine.idle_runs = run.next_idle
    mutex_unlock(&engine.lock)
    return new_run(engine, False) if run == NULL else run


cdef Run* run_begin(Engine* engine, int64_t timeout_ms, Status* status) noexcept nogil:
    cdef Run* run = take_run(engine)
    if not allocated(run != NULL, status):
        return NULL
    if not file_scope_enter(&run.files, &engine.config.files, status):
        give_back_run(run)
        return NULL
    run.status = status
    run.is_cancelled = NULL
    run.id = 0
    run.deadline_ns = monotonic_ns() + min(timeout_ms, <int64_t>1 << 40) * 1000000 if timeout_ms > 0 else 0
    return run


cdef void run_end(Run* run) noexcept nogil:
    file_scope_leave(&run.files)
    give_back_run(run)


cdef void give_back_run(Run* run) noexcept nogil:
    cdef Engine* engine = run.engine
    if run.is_main:
        counter_add(&engine.main_run_claims, -1)
        return
    mutex_lock(&engine.lock)
    run.next_idle = engine.idle_runs
    engine.idle_runs = run
    mutex_unlock(&engine.lock)


cdef bint engine_check_open(const Engine* engine, Status* status) noexcept nogil:
    return not counter_load(&engine.owner.is_closed) or status_fail(status, TF_CANCELLED, "the session has been closed")


cdef bint run_may_continue(Run* run) noexcept nogil:
    if not engine_check_open(run.engine, run.status):
        return False
    if run.is_cancelled != NULL and counter_load(run.is_cancelled):
        return status_fail(run.status, TF_CANCELLED, "the op has been cancelled")
    if run.deadline_ns != 0 and monotonic_ns() > run.deadline_ns:
        return status_fail(run.status, TF_DEADLINE_EXCEEDED, "the run took longer than its timeout")
    return True

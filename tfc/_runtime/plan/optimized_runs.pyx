from tfc._runtime.core.base cimport (
    WIRE_VARINT, HashMap, Slice, WireWriter, arena_copy, arena_free, counter_load, hash_map_empty, hash_map_free,
    hash_map_get, hash_map_put, mutex_lock, mutex_unlock, pointer_load, pointer_publish, wire_put_number, wire_writer,
    wire_writer_free, wire_written,
)
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new, object_release, object_retain
from tfc._runtime.core.status cimport Status, allocated
from tfc._runtime.graph.graph cimport Graph
from tfc._runtime.graph.request cimport Request
from tfc._runtime.plan.cache cimport plans_free, request_write_key
from tfc._runtime.plan.engine cimport Engine, engine_free, engine_start


cdef enum:
    MAX_OPTIMIZED_RUNS = 64  # One more empties the cache.

cdef void* the_optimizer


cdef void sessions_use_optimizer(RequestOptimizer optimizer) noexcept nogil:
    pointer_publish(&the_optimizer, <void*>optimizer)


cdef bint sessions_have_optimizer() noexcept nogil:
    return pointer_load(&the_optimizer) != NULL


cdef void finalize(void* instance) noexcept nogil:
    cdef OptimizedRun* self = <OptimizedRun*>instance
    plans_free(&self.engine)
    engine_free(&self.engine)
    arena_free(&self.arena)


cdef void optimized_runs_free(HashMap* runs) noexcept nogil:
    cdef size_t i
    for i in range(runs.capacity):
        object_release(runs.entries[i].value)
    hash_map_free(runs)


cdef OptimizedRun* keep(Engine* session, Slice key, OptimizedRun* run) noexcept nogil:
    """Gives the one to use, since another thread may have been quicker. If memory runs out, it is just not kept."""
    cdef HashMap evicted = hash_map_empty()
    cdef OptimizedRun* earlier
    key.data = arena_copy(&run.arena, key)
    mutex_lock(&session.lock)
    if session.optimized_runs.count >= MAX_OPTIMIZED_RUNS:
        evicted, session.optimized_runs = session.optimized_runs, evicted
    earlier = NULL if key.data == NULL else <OptimizedRun*>object_retain(hash_map_get(&session.optimized_runs, key))
    if key.data != NULL and earlier == NULL and hash_map_put(&session.optimized_runs, key, run):
        object_retain(run)
    mutex_unlock(&session.lock)
    optimized_runs_free(&evicted)
    object_release(NULL if earlier == NULL else run)
    return run if earlier == NULL else earlier


cdef OptimizedRun* make(Engine* session, const Request* request, Slice key, Status* status) noexcept nogil:
    cdef OptimizedRun* self = <OptimizedRun*>object_new(sizeof(OptimizedRun), OBJECT_INTERNAL, finalize, status)
    cdef RequestOptimizer optimize = <RequestOptimizer>pointer_load(&the_optimizer)
    cdef Graph* graph = NULL if self == NULL else optimize(session.graph, request, &self.request, &self.arena, status)
    if graph == NULL:
        object_release(self)
        return NULL
    engine_start(&self.engine, graph, &session.config)
    self.engine.owner = session
    object_release(graph)
    return keep(session, key, self)


cdef OptimizedRun* optimized_run_obtain(Engine* session, const Request* request, Status* status) noexcept nogil:
    cdef WireWriter key = wire_writer()
    cdef OptimizedRun* run = NULL
    wire_put_number(&key, 1, WIRE_VARINT, counter_load(&session.graph.revision))
    wire_put_number(&key, 1, WIRE_VARINT, request.feed_count)
    wire_put_number(&key, 1, WIRE_VARINT, request.fetch_count)
    request_write_key(&key, request)
    if allocated(not key.out_of_memory, status):
        mutex_lock(&session.lock)
        run = <OptimizedRun*>object_retain(hash_map_get(&session.optimized_runs, wire_written(&key)))
        mutex_unlock(&session.lock)
        run = make(session, request, wire_written(&key), status) if run == NULL else run
    wire_writer_free(&key)
    return run

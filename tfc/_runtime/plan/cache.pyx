from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport (
    WIRE_VARINT, Fingerprint, Slice, WireWriter, arena_copy, arena_free, counter_add, counter_load, hash_map_free,
    hash_map_get, hash_map_put, hash_map_remove, mutex_lock, mutex_unlock, slice_equal, slice_make, wire_append,
    wire_append_number, wire_put_bytes, wire_written,
)
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport TF_RESOURCE, TF_DataType
from tfc._runtime.core.shape cimport UNKNOWN, Shape
from tfc._runtime.core.status cimport allocated
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.graph_def cimport NODE_ATTR
from tfc._runtime.graph.request cimport Request, output_key
from tfc._runtime.plan.constants cimport constants_free, constants_sweep
from tfc._runtime.plan.engine cimport Engine, Run
from tfc._runtime.plan.ir cimport FrozenVariable
from tfc._runtime.plan.lowering cimport Origin
from tfc._runtime.plan.passes.variable_shapes cimport steady_shape
from tfc._runtime.plan.plan cimport Plan, plan_is_fresh
from tfc._runtime.plan.planner cimport plan_build


cdef enum:
    MAX_PLANS = 512
    MAX_FOOTPRINT = 64 << 20
    PLANS_ALWAYS_KEPT = 16  # However large, so that one model's plans do not keep evicting each other.


cdef void write_words(WireWriter* key, const void* words, int64_t count) noexcept nogil:
    wire_append(key, slice_make(&count, sizeof(count)))
    wire_append(key, slice_make(words, max(count, 0) * sizeof(int64_t)))


cdef void request_write_key(WireWriter* key, const Request* request) noexcept nogil:
    cdef int i
    for i in range(request.feed_count):
        wire_append(key, output_key(&request.feeds[i]))
    for i in range(request.fetch_count):
        wire_append(key, output_key(&request.fetches[i]))
    write_words(key, request.targets, request.target_count)
    write_words(key, request.finished, request.finished_count)


cdef void write_key(Run* run, Origin origin, Tensor** arguments, int argument_count, bint any_shapes) noexcept nogil:
    cdef const Request* request = origin.request
    cdef WireWriter* key = &run.key
    cdef Shape referred
    cdef int counts[2]
    cdef int i
    key.bytes.count = key.out_of_memory = 0
    counts[:] = [argument_count, request.fetch_count if request != NULL else -1 if origin.branch != NULL else -2]
    wire_append(key, slice_make(counts, sizeof(counts)))
    if origin.invocation != NULL:
        wire_append(key, slice_make(&origin.invocation.type.signature, sizeof(void*)))
        wire_put_bytes(key, NODE_ATTR, origin.invocation.attrs)
    elif origin.branch != NULL:
        wire_append(key, slice_make(&origin.branch.callee.function, sizeof(void*)))
        wire_append(key, slice_make(&origin.branch.identity, sizeof(Fingerprint)))
    else:
        request_write_key(key, request)
    for i in range(argument_count):
        wire_append(key, slice_make(&arguments[i].dtype, sizeof(TF_DataType)))
        write_words(key, arguments[i].shape.dims, UNKNOWN if any_shapes else arguments[i].shape.rank)
        if arguments[i].dtype == TF_RESOURCE and not any_shapes:
            referred = steady_shape(arguments[i])
            write_words(key, referred.dims, referred.rank)
    wire_append_number(key, WIRE_VARINT, counter_load(&run.engine.graph.revision))


cdef Plan* find_fresh(Engine* engine, Slice key) noexcept nogil:
    cdef Plan* plan
    mutex_lock(&engine.lock)
    plan = <Plan*>object_retain(hash_map_get(&engine.plans, key))
    if plan != NULL:
        engine.plan_clock += 1
        plan.last_used = engine.plan_clock
    mutex_unlock(&engine.lock)
    if plan == NULL or plan_is_fresh(plan):
        return plan
    object_release(plan)
    return NULL


cdef void note_changed_variables(Engine* engine, Slice key) noexcept nogil:
    """Counts, against the variables at fault, that the plan with this key has to be made again."""
    cdef const Plan* plan = <const Plan*>hash_map_get(&engine.plans, key)
    cdef const FrozenVariable* frozen
    cdef size_t i
    for i in range(0 if plan == NULL else plan.frozen.count):
        frozen = <const FrozenVariable*>plan.frozen.items + i
        if counter_load(frozen.counter) != frozen.version:
            counter_add(&frozen.variable.stale_plans, 1)


cdef Plan* next_to_evict(const Engine* engine, Slice replaced) noexcept nogil:
    cdef Plan* oldest = NULL
    cdef Plan* plan
    cdef size_t i, footprint = 0
    for i in range(engine.plans.capacity):
        plan = <Plan*>engine.plans.entries[i].value
        if plan == NULL:
            continue
        if slice_equal(plan.key, replaced) or not plan_is_fresh(plan):
            return plan
        footprint += plan.footprint
        if oldest == NULL or plan.last_used < oldest.last_used:
            oldest = plan
    if engine.plans.count >= MAX_PLANS or (footprint > MAX_FOOTPRINT and engine.plans.count >= PLANS_ALWAYS_KEPT):
        return oldest
    return NULL


cdef void insert(Engine* engine, Plan* plan) noexcept nogil:
    """If memory runs out, the plan simply is not kept."""
    cdef Plan* evicted = plan
    while evicted != NULL:
        mutex_lock(&engine.lock)
        evicted = next_to_evict(engine, plan.key)
        if evicted != NULL:
            hash_map_remove(&engine.plans, evicted.key)
        elif hash_map_put(&engine.plans, plan.key, plan):
            engine.plan_clock += 1
            plan.last_used = engine.plan_clock
            object_retain(plan)
        mutex_unlock(&engine.lock)
        object_release(evicted)


cdef Plan* plan_obtain(Run* run, Origin origin, Tensor** arguments, int argument_count, bint any_shapes) noexcept nogil:
    cdef Engine* engine = run.engine
    cdef Plan* plan
    cdef Slice key
    write_key(run, origin, arguments, argument_count, any_shapes)
    if not allocated(not run.key.out_of_memory, run.status):
        return NULL
    key = wire_written(&run.key)
    plan = find_fresh(engine, key)
    if plan != NULL:
        return plan
    mutex_lock(&engine.planning)  # Only its holder changes the map of plans, so it can read that freely.
    plan = find_fresh(engine, key)
    if plan == NULL:
        note_changed_variables(engine, key)
        plan = plan_build(run, origin, arguments, argument_count, any_shapes)
        if plan != NULL:
            plan.key = slice_make(arena_copy(&plan.arena, key), key.size)
            write_key(run, origin, arguments, argument_count, any_shapes)  # A variable's shape may have changed.
            if plan.key.data != NULL and slice_equal(plan.key, wire_written(&run.key)):
                insert(engine, plan)
        constants_sweep(engine)
    mutex_unlock(&engine.planning)
    return plan


cdef void plans_free(Engine* engine) noexcept nogil:
    cdef size_t i
    for i in range(engine.plans.capacity):
        object_release(engine.plans.entries[i].value)
    hash_map_free(&engine.plans)
    constants_free(engine)
    hash_map_free(&engine.instances)
    arena_free(&engine.instance_memory)

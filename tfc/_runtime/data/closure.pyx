from libc.stdint cimport int64_t

from tfc._runtime.core.attribute cimport FunctionRef
from tfc._runtime.core.base cimport (
    Arena, Fingerprint, Vector, WireWriter, arena_free, counter_add, counter_load, counter_store, fingerprint_add_bytes,
    fingerprint_equal, fingerprint_start, hash_map_get, mutex_lock, mutex_unlock, slice_of, vector_free, vector_over,
    vector_push_pointer, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, Object, object_new, object_release
from tfc._runtime.core.public_types cimport TF_FAILED_PRECONDITION, TF_INVALID_ARGUMENT, TF_NOT_FOUND
from tfc._runtime.core.status cimport Status, allocated, arena_text, status_fail, status_out_of_memory
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.core.tensor_tuple cimport TensorTuple, tuple_free, tuple_new, tuple_share
from tfc._runtime.data.dataset cimport Cursor, Dataset, cursor_open, dataset_in
from tfc._runtime.formats.attr_value cimport attr_map_write
from tfc._runtime.formats.graph_def cimport NODE_ATTR, FunctionDef
from tfc._runtime.graph.graph cimport Graph
from tfc._runtime.ops.context cimport attr_named
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport OpType, op_type_of_function
from tfc._runtime.plan.cache cimport plan_obtain
from tfc._runtime.plan.engine cimport Engine, Run
from tfc._runtime.plan.executor cimport plan_execute
from tfc._runtime.plan.lowering cimport Invocation, origin_of_invocation
from tfc._runtime.plan.plan cimport Plan


cdef enum:
    MAX_SPECIALIZED_PLANS = 8  # If the elements' shapes keep changing, the calls go on with a plan that takes any.
    ARGUMENTS_ON_STACK = 16

cdef struct Closure:
    Object header
    Arena arena
    const char* name
    WireWriter attrs  # As a NodeDef's.
    Fingerprint definition
    TensorTuple* captures
    # Atomic, since cursors on several threads share these:
    int64_t last_plan_id
    int64_t newest_plan_id
    int64_t plans_seen


cdef bint has_function(Graph* graph, const char* name, OpType* type) noexcept nogil:
    cdef const FunctionDef* function
    mutex_lock(&graph.lock)
    function = <const FunctionDef*>hash_map_get(&graph.functions_by_name, slice_of(name))
    mutex_unlock(&graph.lock)
    if function != NULL:
        type[0] = op_type_of_function(function)
    return function != NULL


cdef Engine* find_function(Run* run, const char* name, OpType* type) noexcept nogil:
    """The engine whose graph has it. The session's comes first, since an optimiser gives each request its own graph."""
    if has_function(run.engine.owner.graph, name, type):
        return run.engine.owner
    if has_function(run.engine.graph, name, type):
        return run.engine
    status_fail(run.status, TF_NOT_FOUND, "the dataset's function '%s' is not in this session or context", name)
    return NULL


cdef Fingerprint fingerprint_of(const FunctionDef* function) noexcept nogil:
    cdef Fingerprint fingerprint = fingerprint_start()
    fingerprint_add_bytes(&fingerprint, function.proto)
    return fingerprint


cdef void finalize(void* instance) noexcept nogil:
    cdef Closure* self = <Closure*>instance
    tuple_free(self.captures)
    wire_writer_free(&self.attrs)
    arena_free(&self.arena)


cdef void* closure_new(OpContext* ctx, const char* attr_name, TensorTuple* captures) noexcept nogil:
    cdef const FunctionRef* reference = attr_named(ctx, attr_name).values.functions
    cdef Closure* self = NULL
    cdef OpType type
    if captures != NULL:
        self = <Closure*>object_new(sizeof(Closure), OBJECT_INTERNAL, finalize, ctx.status)
    if self == NULL:
        tuple_free(captures)
        return NULL
    self.attrs, self.captures = wire_writer(), captures
    attr_map_write(&self.attrs, NODE_ATTR, reference.attrs)
    self.name = arena_text(&self.arena, reference.name, ctx.status)
    if (self.name != NULL and allocated(not self.attrs.out_of_memory, ctx.status)
            and find_function(<Run*>ctx.run, self.name, &type) != NULL):
        self.definition = fingerprint_of(type.function)
        return self
    object_release(self)
    return NULL


cdef bint note_plan(Closure* self, const Plan* plan, const FunctionDef* function, Status* status) noexcept nogil:
    """Another definition would have another plan, so a warm call need not read the definition."""
    if plan.id == counter_load(&self.last_plan_id):
        return True
    if not fingerprint_equal(fingerprint_of(function), self.definition):
        return status_fail(status, TF_FAILED_PRECONDITION, "the function '%s' is not the one that the dataset was "
                           "made with", self.name)
    counter_store(&self.last_plan_id, plan.id)
    if plan.id > counter_load(&self.newest_plan_id):
        counter_store(&self.newest_plan_id, plan.id)
        counter_add(&self.plans_seen, 1)
    return True


cdef TensorTuple* execute(Closure* self, Run* run, Tensor** arguments, int count) noexcept nogil:
    cdef TensorTuple* results = NULL
    cdef Invocation invocation
    cdef Engine* caller = run.engine
    cdef Engine* home = find_function(run, self.name, &invocation.type)
    cdef Plan* plan
    if home == NULL:
        return NULL
    invocation.attrs, run.engine = wire_written(&self.attrs), home
    plan = plan_obtain(run, origin_of_invocation(&invocation), arguments, count,
                       counter_load(&self.plans_seen) >= MAX_SPECIALIZED_PLANS)
    if plan != NULL and note_plan(self, plan, invocation.type.function, run.status):
        results = tuple_new(plan.result_count, run.status)
    if results != NULL and not plan_execute(run, plan, arguments, True, results.items):
        tuple_free(results)
        results = NULL
    object_release(plan)
    run.engine = caller
    return results


cdef bint gather(Vector* arguments, TensorTuple* part, Status* status) noexcept nogil:
    cdef int i
    for i in range(0 if part == NULL else part.count):
        if not vector_push_pointer(arguments, &part.items[i]):
            return status_out_of_memory(status)
    return True


cdef TensorTuple* closure_call(void* closure, Run* run, TensorTuple* first, TensorTuple* second) noexcept nogil:
    cdef Closure* self = <Closure*>closure
    cdef TensorTuple* captures = tuple_share(self.captures, 0, self.captures.count, run.status)
    cdef TensorTuple* results = NULL
    cdef void* on_stack[ARGUMENTS_ON_STACK]
    cdef Vector arguments = vector_over(on_stack, ARGUMENTS_ON_STACK)
    if (captures != NULL and gather(&arguments, first, run.status) and gather(&arguments, second, run.status)
            and gather(&arguments, captures, run.status)):
        results = execute(self, run, <Tensor**>arguments.items, <int>arguments.count)
    vector_free(&arguments)
    tuple_free(first)
    tuple_free(second)
    tuple_free(captures)
    return results


cdef Cursor* open_returned_dataset(TensorTuple* results, Status* status) noexcept nogil:
    cdef const Dataset* dataset = NULL
    cdef Cursor* cursor
    if results == NULL:
        return NULL
    if results.count == 1:
        dataset = dataset_in(results.items, status)
    else:
        status_fail(status, TF_INVALID_ARGUMENT, "the function must return one dataset, not %d tensors", results.count)
    cursor = NULL if dataset == NULL else cursor_open(dataset, status)
    tuple_free(results)
    return cursor

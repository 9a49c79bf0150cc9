"""The resources through which runs take turns at a cursor."""

from libc.stdint cimport int64_t
from libc.stdio cimport snprintf

from tfc._runtime.core.base cimport (
    HashMap, Mutex, Slice, counter_add, hash_map_free, hash_map_get, hash_map_put, hash_map_remove, hash_map_reserve,
    monitor_enter, monitor_epoch, monitor_leave, monitor_notify, monitor_wait_until, monotonic_ns, mutex_lock,
    mutex_unlock, pointer_load, pointer_publish, slice_of,
)
from tfc._runtime.core.objects cimport (
    OBJECT_INTERNAL, OBJECT_ITERATOR, Object, object_new, object_release, object_retain,
)
from tfc._runtime.core.public_types cimport (
    TF_FAILED_PRECONDITION, TF_INVALID_ARGUMENT, TF_OK, TF_OUT_OF_RANGE, TF_TString,
)
from tfc._runtime.core.resources cimport Resources, resource_name_is_anonymous, resources_obtain
from tfc._runtime.core.status cimport Status, allocated, either, status_fail, status_prefix
from tfc._runtime.core.tensor cimport storage_keep, string_assign, tensor_string
from tfc._runtime.core.tensor_tuple cimport TensorTuple, tuple_check, tuple_free, tuple_new
from tfc._runtime.data.closure cimport closure_call, closure_new, open_returned_dataset
from tfc._runtime.data.dataset cimport (
    Cursor, Dataset, cursor_next, cursor_open, dataset_in, declared_element, define_dataset_op, define_running_op,
)
from tfc._runtime.ops.context cimport attr_string, check_rank, scalar_shapes
from tfc._runtime.ops.handles cimport node_resource, output_resource
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.optionals cimport declared_component_shapes, optional_new, output_components
from tfc._runtime.plan.engine cimport Run, run_may_continue


cdef enum:
    NAME_SIZE = 32
    NS_BETWEEN_LOOKS = 10000000  # At whether a run that waits for its turn may continue.

# An element may take for ever, and a mutex would hold up forks and timeouts meanwhile. So turns go by the monitor.
cdef struct Traversal:
    Object header
    Cursor* cursor
    const Run* reader  # NULL unless one has its turn.
    int64_t reader_epoch
    int waiters

cdef struct IteratorState:
    Object header
    void* declared  # A TensorTuple, published once.
    Traversal* traversal  # Under the monitor.
    char name[NAME_SIZE]  # Its string handle, if it has one. These two are under `listing`.
    const Resources* owner

# What a resource handle refers to. One that came from a string shares the state of the original, which is listed for
# as long as it lives. So a string does not keep an iterator alive.
cdef struct Iterator:
    Object header
    IteratorState* state
    bint is_listed

cdef Mutex listing
cdef HashMap states_by_name
cdef int64_t last_name


cdef void finalize_traversal(void* instance) noexcept nogil:
    cdef Traversal* self = <Traversal*>instance
    object_release(self.cursor)


cdef void finalize_state(void* instance) noexcept nogil:
    cdef IteratorState* self = <IteratorState*>instance
    object_release(self.traversal)
    tuple_free(<TensorTuple*>self.declared)


cdef void finalize_iterator(void* instance) noexcept nogil:
    cdef Iterator* self = <Iterator*>instance
    if self.is_listed:
        mutex_lock(&listing)
        hash_map_remove(&states_by_name, slice_of(self.state.name))
        if states_by_name.count == 0:
            hash_map_free(&states_by_name)
        mutex_unlock(&listing)
    object_release(self.state)


cdef Iterator* iterator_over(void* state, Status* status) noexcept nogil:
    """Takes over the reference, and passes NULL on."""
    cdef Iterator* self = NULL
    if state != NULL:
        self = <Iterator*>object_new(sizeof(Iterator), OBJECT_ITERATOR, finalize_iterator, status)
    if self == NULL:
        object_release(state)
    else:
        self.state = <IteratorState*>state
    return self


cdef void* iterator_new(Slice name, Status* status) noexcept nogil:
    return iterator_over(object_new(sizeof(IteratorState), OBJECT_INTERNAL, finalize_state, status), status)


cdef IteratorState* output_iterator(OpContext* ctx, void* iterator) noexcept nogil:
    """The first op to reach an iterator declares its elements, and later ones must agree unless they declare none."""
    cdef TensorTuple* declared = declared_element(ctx) if output_resource(ctx, iterator) else NULL
    cdef const TensorTuple* settled
    cdef IteratorState* state
    if declared == NULL:
        return NULL
    state = (<Iterator*>iterator).state
    settled = <TensorTuple*>pointer_publish(&state.declared, declared)
    if settled != declared:
        if declared.count > 0 and not tuple_check(settled, declared.items, declared.count, ctx.status):
            state = NULL
        tuple_free(declared)
    return state


cdef IteratorState* output_named_iterator(OpContext* ctx) noexcept nogil:
    cdef Slice name = attr_string(ctx, "shared_name")
    if resource_name_is_anonymous(name):
        return output_iterator(ctx, iterator_new(name, ctx.status))
    if name.size == 0:
        return output_iterator(ctx, object_retain(node_resource(ctx, OBJECT_ITERATOR, iterator_new)))
    return output_iterator(ctx, object_retain(resources_obtain(
        ctx.resources, OBJECT_ITERATOR, attr_string(ctx, "container"), name, iterator_new, ctx.status)))


cdef bint named_compute(OpContext* ctx) noexcept nogil:
    return output_named_iterator(ctx) != NULL


cdef bint anonymous_compute(OpContext* ctx) noexcept nogil:
    return output_iterator(ctx, iterator_new(slice_of(""), ctx.status)) != NULL


cdef Iterator* input_iterator(OpContext* ctx, int index) noexcept nogil:
    cdef Iterator* found = (<Iterator**>ctx.inputs[index].data)[0] if ctx.inputs[index].size > 0 else NULL
    if found != NULL and found.header.kind == OBJECT_ITERATOR:
        return found
    status_fail(ctx.status, TF_INVALID_ARGUMENT, "the resource handle does not refer to an iterator")
    return NULL


cdef bint start_traversal(IteratorState* state, Cursor* cursor, bint replaces, Status* status) noexcept nogil:
    """Takes over the cursor, and passes NULL on. Runs that are reading an earlier traversal finish with that."""
    cdef const TensorTuple* declared = <TensorTuple*>pointer_load(&state.declared)
    cdef Traversal* traversal = NULL
    if cursor != NULL and (tuple_check(cursor.dataset.declared, declared.items, declared.count, status)
                           or status_prefix(status, "the dataset does not suit the iterator")):
        traversal = <Traversal*>object_new(sizeof(Traversal), OBJECT_INTERNAL, finalize_traversal, status)
    if traversal == NULL:
        object_release(cursor)
        return False
    traversal.cursor = cursor
    monitor_enter()
    if replaces or state.traversal == NULL:
        state.traversal, traversal = traversal, state.traversal
    monitor_leave()
    object_release(traversal)
    return True


cdef bint make_compute(OpContext* ctx) noexcept nogil:
    cdef const Dataset* dataset = dataset_in(ctx.inputs[0], ctx.status)
    cdef Iterator* iterator = NULL if dataset == NULL else input_iterator(ctx, 1)
    return iterator != NULL and start_traversal(iterator.state, cursor_open(dataset, ctx.status), True, ctx.status)


cdef bint one_shot_compute(OpContext* ctx) noexcept nogil:
    cdef IteratorState* state = output_named_iterator(ctx)
    cdef TensorTuple* results
    cdef bint has_started
    cdef void* factory
    if state == NULL:
        return False
    monitor_enter()
    has_started = state.traversal != NULL
    monitor_leave()
    if has_started:
        return True
    factory = closure_new(ctx, "dataset_factory", tuple_new(0, ctx.status))
    results = NULL if factory == NULL else closure_call(factory, <Run*>ctx.run, NULL, NULL)
    object_release(factory)
    return start_traversal(state, open_returned_dataset(results, ctx.status), False, ctx.status)


cdef bint delete_compute(OpContext* ctx) noexcept nogil:
    """As in TensorFlow, an iterator goes with its last handle."""
    return input_iterator(ctx, 0) != NULL


cdef bint await_turn(Traversal* self, Run* run) noexcept nogil:
    """In the monitor."""
    while self.reader != NULL:
        if self.reader_epoch != monitor_epoch():
            return status_fail(run.status, TF_FAILED_PRECONDITION, "another thread was reading the iterator when the "
                               "process forked, so it must be initialized again")
        if self.reader == run:
            return status_fail(run.status, TF_FAILED_PRECONDITION, "the iterator is read by its own dataset")
        if not run_may_continue(run):
            return False
        self.waiters += 1
        monitor_wait_until(monotonic_ns() + NS_BETWEEN_LOOKS)
        self.waiters -= 1
    self.reader, self.reader_epoch = run, monitor_epoch()
    return True


cdef TensorTuple* next_of_input(OpContext* ctx) noexcept nogil:
    """As cursor_next."""
    cdef Iterator* iterator = input_iterator(ctx, 0)
    cdef TensorTuple* element = NULL
    cdef Traversal* traversal
    cdef bint has_turn
    if iterator == NULL:
        return NULL
    monitor_enter()
    traversal = <Traversal*>object_retain(iterator.state.traversal)
    if traversal != NULL:
        has_turn = await_turn(traversal, <Run*>ctx.run)
    else:
        has_turn = status_fail(ctx.status, TF_FAILED_PRECONDITION, "the iterator has not been initialized: run its "
                               "MakeIterator first")
    monitor_leave()
    if has_turn:
        element = cursor_next(traversal.cursor, <Run*>ctx.run)
        monitor_enter()
        traversal.reader = NULL
        if traversal.waiters > 0:
            monitor_notify()
        monitor_leave()
    object_release(traversal)
    return element


cdef bint get_next_compute(OpContext* ctx) noexcept nogil:
    cdef TensorTuple* element = next_of_input(ctx)
    cdef bint succeeded = element != NULL and output_components(ctx, element)
    tuple_free(element)
    return succeeded or (ctx.status.code == TF_OK and status_fail(ctx.status, TF_OUT_OF_RANGE, "End of sequence"))


cdef bint get_optional_compute(OpContext* ctx) noexcept nogil:
    cdef TensorTuple* declared = declared_element(ctx)
    cdef TensorTuple* element = NULL if declared == NULL else next_of_input(ctx)
    cdef int i
    for i in range(0 if element == NULL else element.count):
        storage_keep(element.items[i].storage)
    if element != NULL and not tuple_check(element, declared.items, declared.count, ctx.status):
        tuple_free(element)
    tuple_free(declared)
    return ctx.status.code == TF_OK and output_resource(ctx, optional_new(element, ctx.status))


cdef bint to_string_compute(OpContext* ctx) noexcept nogil:
    cdef Iterator* iterator = input_iterator(ctx, 0)
    cdef IteratorState* state
    cdef bint has_name
    if iterator == NULL:
        return False
    state = iterator.state
    mutex_lock(&listing)
    if state.owner == NULL and hash_map_reserve(&states_by_name, 1):
        snprintf(state.name, NAME_SIZE, "iterator %ld", counter_add(&last_name, 1))
        hash_map_put(&states_by_name, slice_of(state.name), state)
        state.owner, iterator.is_listed = ctx.resources, True
    has_name = state.owner != NULL
    mutex_unlock(&listing)
    return allocated(has_name, ctx.status) and string_assign(<TF_TString*>ctx.outputs[0].data, slice_of(state.name),
                                                             ctx.status)


cdef bint from_string_compute(OpContext* ctx) noexcept nogil:
    cdef IteratorState* state
    if not check_rank(ctx, 0, 0, 0, "string_handle"):
        return False
    mutex_lock(&listing)
    state = <IteratorState*>hash_map_get(&states_by_name, tensor_string(ctx.inputs[0], 0))
    state = <IteratorState*>object_retain(state) if state != NULL and state.owner == ctx.resources else NULL
    mutex_unlock(&listing)
    if state == NULL:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "string_handle names no iterator of this session or "
                           "context")
    return output_iterator(ctx, iterator_over(state, ctx.status)) != NULL


cdef bint single_element_compute(OpContext* ctx) noexcept nogil:
    cdef const Dataset* dataset = dataset_in(ctx.inputs[0], ctx.status)
    cdef Cursor* cursor = NULL if dataset == NULL else cursor_open(dataset, ctx.status)
    cdef TensorTuple* element = NULL if cursor == NULL else cursor_next(cursor, <Run*>ctx.run)
    cdef TensorTuple* surplus = NULL if element == NULL else cursor_next(cursor, <Run*>ctx.run)
    if ctx.status.code == TF_OK and (element == NULL or surplus != NULL):
        status_fail(ctx.status, TF_INVALID_ARGUMENT, "the dataset has %s",
                    either(element == NULL, "no element", "more than one element"))
    elif ctx.status.code == TF_OK:
        output_components(ctx, element)
    tuple_free(element)
    tuple_free(surplus)
    object_release(cursor)
    return ctx.status.code == TF_OK


cdef public void define_iterator_ops() noexcept nogil:
    define_dataset_op("Iterator", named_compute)
    define_dataset_op("IteratorV2", named_compute)
    define_dataset_op("AnonymousIterator", anonymous_compute)
    define_dataset_op("AnonymousIteratorV2", anonymous_compute)
    define_dataset_op("AnonymousIteratorV3", anonymous_compute)
    define_dataset_op("MakeIterator", make_compute)
    define_dataset_op("DeleteIterator", delete_compute)
    define_dataset_op("IteratorToStringHandle", to_string_compute)
    define_dataset_op("IteratorFromStringHandle", from_string_compute)
    define_dataset_op("IteratorFromStringHandleV2", from_string_compute)
    define_running_op("OneShotIterator", scalar_shapes, one_shot_compute, 0)
    define_running_op("IteratorGetNext", declared_component_shapes, get_next_compute, OP_OWN_OUTPUTS)
    define_running_op("IteratorGetNextSync", declared_component_shapes, get_next_compute, OP_OWN_OUTPUTS)
    define_running_op("IteratorGetNextAsOptional", scalar_shapes, get_optional_compute, 0)
    define_running_op("DatasetToSingleElement", declared_component_shapes, single_element_compute, OP_OWN_OUTPUTS)

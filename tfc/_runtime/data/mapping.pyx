"""Datasets that call a function for each element. One with the option keeps its input's cardinality."""

from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_BOOL, TF_INVALID_ARGUMENT, TF_OUT_OF_RANGE
from tfc._runtime.core.status cimport Status, status_clear, status_fail, status_message
from tfc._runtime.core.tensor cimport storage_keep, tensor_int, tensor_move, tensor_release
from tfc._runtime.core.tensor_tuple cimport TensorTuple, tuple_free, tuple_keep, tuple_share
from tfc._runtime.data.closure cimport closure_call, closure_new, open_returned_dataset
from tfc._runtime.data.dataset cimport (
    UNKNOWN_CARDINALITY, Cursor, Dataset, NextElement, capture_inputs, check_parallelism, cursor_drop_helper,
    cursor_next, cursor_open, cursor_pull, dataset_in, define_running_op, output_dataset, run_has_failed,
)
from tfc._runtime.ops.context cimport attr_int, attr_named, scalar_shapes
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.optionals cimport declared_component_shapes, output_components
from tfc._runtime.plan.engine cimport Run


cdef TensorTuple* call_function(Cursor* cursor, Run* run, TensorTuple* state, TensorTuple* element,
                                bint may_end) noexcept nogil:
    """A function that runs out of range either ends the dataset, or fails in a way that cannot be taken for that."""
    cdef TensorTuple* results = closure_call(cursor.dataset.helper, run, state, element)
    if run.status.code == TF_OUT_OF_RANGE and may_end:
        status_clear(run.status)
    elif run.status.code == TF_OUT_OF_RANGE:
        status_fail(run.status, TF_INVALID_ARGUMENT, "the dataset's function ran out of range: %s",
                    status_message(run.status))
    return results


cdef Dataset* output_calling(OpContext* ctx, NextElement produce, const char* attr_name,
                             int first_capture) noexcept nogil:
    """An input after the captures is num_parallel_calls."""
    cdef Dataset* self = output_dataset(ctx, produce, 1)
    cdef int end = first_capture + attr_named(ctx, "Targuments").count
    if self == NULL or not (end == ctx.input_count or check_parallelism(ctx, end)):
        return NULL
    self.option = attr_int(ctx, "preserve_cardinality")
    if not self.option:
        self.cardinality = UNKNOWN_CARDINALITY
    self.helper = closure_new(ctx, attr_name, capture_inputs(ctx, first_capture, end - first_capture))
    return NULL if self.helper == NULL else self


cdef TensorTuple* map_next(Cursor* cursor, Run* run) noexcept nogil:
    cdef TensorTuple* element = cursor_pull(cursor, 0, run)
    return NULL if element == NULL else call_function(cursor, run, NULL, element, not cursor.dataset.option)


cdef bint satisfies_predicate(Cursor* cursor, Run* run, const TensorTuple* element) noexcept nogil:
    """False on failure too."""
    cdef TensorTuple* arguments = tuple_share(element, 0, element.count, run.status)
    cdef TensorTuple* results = NULL if arguments == NULL else call_function(cursor, run, NULL, arguments, False)
    cdef bint verdict
    if results == NULL:
        return False
    if results.count == 1 and results.items[0].dtype == TF_BOOL and results.items[0].size == 1:
        verdict = tensor_int(results.items, 0) != 0
    else:
        verdict = status_fail(run.status, TF_INVALID_ARGUMENT, "the predicate must return one bool")
    tuple_free(results)
    return verdict


cdef TensorTuple* filter_next(Cursor* cursor, Run* run) noexcept nogil:
    cdef TensorTuple* element = cursor_pull(cursor, 0, run)
    while element != NULL and not satisfies_predicate(cursor, run, element):
        tuple_free(element)
        element = NULL if run_has_failed(run) else cursor_pull(cursor, 0, run)
    return element


cdef TensorTuple* take_while_next(Cursor* cursor, Run* run) noexcept nogil:
    cdef TensorTuple* element = cursor_pull(cursor, 0, run)
    if element != NULL and satisfies_predicate(cursor, run, element):
        return element
    tuple_free(element)
    return NULL


cdef TensorTuple* flat_map_next(Cursor* cursor, Run* run) noexcept nogil:
    """The cursor's helper is the cursor of the dataset that the function last returned."""
    cdef TensorTuple* element
    while True:
        if cursor.helper == NULL:
            element = cursor_pull(cursor, 0, run)
            if element != NULL:
                cursor.helper = open_returned_dataset(call_function(cursor, run, NULL, element, False), run.status)
            if cursor.helper == NULL:
                return NULL
        element = cursor_next(<Cursor*>cursor.helper, run)
        if element != NULL or run_has_failed(run):
            return element
        cursor_drop_helper(cursor)


cdef bint begin_scan(Cursor* cursor, Status* status) noexcept nogil:
    cursor.tensors = tuple_share(cursor.dataset.tensors, 0, cursor.dataset.tensors.count, status)
    return cursor.tensors != NULL


cdef TensorTuple* scan_next(Cursor* cursor, Run* run) noexcept nogil:
    """The function returns the next state and then the element."""
    cdef int i, width = cursor.tensors.count
    cdef TensorTuple* element = cursor_pull(cursor, 0, run)
    cdef TensorTuple* state = NULL if element == NULL else tuple_share(cursor.tensors, 0, width, run.status)
    cdef TensorTuple* results
    if state == NULL:
        tuple_free(element)
        return NULL
    results, element = call_function(cursor, run, state, element, not cursor.dataset.option), NULL
    if results != NULL and results.count != width + cursor.dataset.declared.count:
        status_fail(run.status, TF_INVALID_ARGUMENT, "the function must return %d tensors, not %d",
                    width + cursor.dataset.declared.count, results.count)
    elif results != NULL:
        element = tuple_share(results, width, results.count - width, run.status)
        for i in range(width):
            tensor_release(&cursor.tensors.items[i])
            tensor_move(&cursor.tensors.items[i], &results.items[i])
            storage_keep(cursor.tensors.items[i].storage)  # The element may share it, and go to a client.
    tuple_free(results)
    return element


cdef bint map_compute(OpContext* ctx) noexcept nogil:
    return output_calling(ctx, map_next, "f", 1) != NULL


cdef bint filter_compute(OpContext* ctx) noexcept nogil:
    return output_calling(ctx, filter_next, "predicate", 1) != NULL


cdef bint take_while_compute(OpContext* ctx) noexcept nogil:
    return output_calling(ctx, take_while_next, "predicate", 1) != NULL


cdef bint flat_map_compute(OpContext* ctx) noexcept nogil:
    return output_calling(ctx, flat_map_next, "f", 1) != NULL


cdef bint scan_compute(OpContext* ctx) noexcept nogil:
    cdef int width = attr_named(ctx, "Tstate").count
    cdef Dataset* self = output_calling(ctx, scan_next, "f", 1 + width)
    if self == NULL:
        return False
    self.prepare, self.tensors = begin_scan, capture_inputs(ctx, 1, width)
    return self.tensors != NULL


cdef bint reduce_compute(OpContext* ctx) noexcept nogil:
    cdef Run* run = <Run*>ctx.run
    cdef int width = attr_named(ctx, "Tstate").count, capture_count = ctx.input_count - 1 - width
    cdef const Dataset* dataset = dataset_in(ctx.inputs[0], ctx.status)
    cdef TensorTuple* captures = NULL if dataset == NULL else tuple_keep(ctx.inputs + 1 + width, capture_count,
                                                                         ctx.status)
    cdef void* function = closure_new(ctx, "f", captures)
    cdef Cursor* cursor = NULL if function == NULL else cursor_open(dataset, ctx.status)
    cdef TensorTuple* state = NULL if cursor == NULL else tuple_keep(ctx.inputs + 1, width, ctx.status)
    cdef TensorTuple* element
    cdef bint succeeded
    while state != NULL:
        element = cursor_next(cursor, run)
        if element == NULL:
            break
        state = closure_call(function, run, state, element)
    succeeded = not run_has_failed(run) and output_components(ctx, state)
    tuple_free(state)
    object_release(cursor)
    object_release(function)
    return succeeded


cdef public void define_dataset_mapping_ops() noexcept nogil:
    define_running_op("MapDataset", scalar_shapes, map_compute, 0)
    define_running_op("ParallelMapDataset", scalar_shapes, map_compute, 0)
    define_running_op("ParallelMapDatasetV2", scalar_shapes, map_compute, 0)
    define_running_op("FilterDataset", scalar_shapes, filter_compute, 0)
    define_running_op("ParallelFilterDataset", scalar_shapes, filter_compute, 0)
    define_running_op("TakeWhileDataset", scalar_shapes, take_while_compute, 0)
    define_running_op("ExperimentalTakeWhileDataset", scalar_shapes, take_while_compute, 0)
    define_running_op("FlatMapDataset", scalar_shapes, flat_map_compute, 0)
    define_running_op("ScanDataset", scalar_shapes, scan_compute, 0)
    define_running_op("ExperimentalScanDataset", scalar_shapes, scan_compute, 0)
    define_running_op("ReduceDataset", declared_component_shapes, reduce_compute, OP_OWN_OUTPUTS)

"""Datasets that select, repeat, join and batch the elements of others, and those that only give advice on speed."""

from libc.stdint cimport INT64_MIN, int64_t

from tfc._runtime.core.base cimport (
    Vector, checked_add, checked_mul, copy_bytes, vector_empty, vector_free, vector_pointer, vector_push_pointer,
    vector_reserve,
)
from tfc._runtime.core.objects cimport object_retain
from tfc._runtime.core.public_types cimport TF_OK
from tfc._runtime.core.shape cimport Shape, shape_check_rank, shape_of_rank
from tfc._runtime.core.status cimport Status, allocated, status_clear, status_ok, status_prefix
from tfc._runtime.core.tensor cimport (
    Tensor, copy_elements, tensor_allocate, tensor_element, tensor_move, tensor_set_int,
)
from tfc._runtime.core.tensor_tuple cimport TensorTuple, tuple_check, tuple_free, tuple_new
from tfc._runtime.data.dataset cimport (
    INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, Cursor, Dataset, NextElement, check_parallelism, cursor_close_input,
    cursor_open, cursor_pull, dataset_in, define_dataset_op, input_setting, output_dataset, run_has_failed,
    wrap_output_dataset,
)
from tfc._runtime.ops.handles cimport output_resource
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.plan.engine cimport Run


cdef enum Advice:
    ADVICE_UNCHECKED
    ADVICE_BUFFER_SIZE
    ADVICE_THREADS


cdef Dataset* output_counted(OpContext* ctx, NextElement produce) noexcept nogil:
    """A negative count means all."""
    cdef Dataset* self = output_dataset(ctx, produce, 1)
    return self if self != NULL and input_setting(ctx, 1, "count", INT64_MIN, &self.count) else NULL


cdef TensorTuple* take_next(Cursor* cursor, Run* run) noexcept nogil:
    cdef TensorTuple* element = NULL if cursor.position == cursor.dataset.count else cursor_pull(cursor, 0, run)
    cursor.position += element != NULL
    return element


cdef bint take_compute(OpContext* ctx) noexcept nogil:
    cdef Dataset* self = output_counted(ctx, take_next)
    if self == NULL:
        return False
    if self.count >= 0 and (self.cardinality == INFINITE_CARDINALITY or self.cardinality > self.count):
        self.cardinality = self.count
    self.prompt_inputs = self.count != 0
    return True


cdef TensorTuple* skip_next(Cursor* cursor, Run* run) noexcept nogil:
    cdef TensorTuple* element = NULL if cursor.dataset.count < 0 else cursor_pull(cursor, 0, run)
    while element != NULL and cursor.position < cursor.dataset.count:
        tuple_free(element)
        cursor.position += 1
        element = cursor_pull(cursor, 0, run)
    return element


cdef bint skip_compute(OpContext* ctx) noexcept nogil:
    cdef Dataset* self = output_counted(ctx, skip_next)
    if self == NULL:
        return False
    if self.cardinality >= 0:
        self.cardinality = 0 if self.count < 0 else max(self.cardinality - self.count, 0)
    self.prompt_inputs = self.count >= 0
    return True


cdef TensorTuple* repeat_next(Cursor* cursor, Run* run) noexcept nogil:
    """With the option, the input is opened once more after the last epoch, and so draws seeds as in TensorFlow."""
    cdef const Dataset* dataset = cursor.dataset
    cdef TensorTuple* element
    cdef bint epoch_is_new
    while cursor.position != dataset.count:
        epoch_is_new = cursor.inputs[0] == NULL
        element = cursor_pull(cursor, 0, run)
        if element != NULL or run_has_failed(run) or (epoch_is_new and dataset.count < 0):
            return element
        cursor_close_input(cursor, 0)
        cursor.position += 1
    if dataset.option:
        cursor.inputs[0] = cursor_open(dataset.inputs[0], run.status)
    return NULL


cdef bint repeat_output_dataset(OpContext* ctx, int64_t count) noexcept nogil:
    cdef Dataset* self = wrap_output_dataset(ctx, repeat_next)
    cdef bint is_shuffled
    if self == NULL:
        return False
    is_shuffled = self.inputs[0].is_shuffled  # TensorFlow then fuses the two into one.
    self.count, self.option = count, count > 1 and not is_shuffled
    self.prompt_inputs = count > 0 or (count < 0 and is_shuffled)
    if count == 0 or self.cardinality == 0:
        self.cardinality = 0
    elif count < 0:
        self.cardinality = INFINITE_CARDINALITY
    elif self.cardinality > 0 and not checked_mul(self.cardinality, count, &self.cardinality):
        self.cardinality = UNKNOWN_CARDINALITY
    return True


cdef bint pass_on_input(OpContext* ctx) noexcept nogil:
    return output_resource(ctx, object_retain(dataset_in(ctx.inputs[0], ctx.status)))


cdef bint repeat_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t count
    return (input_setting(ctx, 1, "count", INT64_MIN, &count) and pass_on_input(ctx)
            and repeat_output_dataset(ctx, count))


cdef TensorTuple* concatenation_next(Cursor* cursor, Run* run) noexcept nogil:
    cdef TensorTuple* element = cursor_pull(cursor, 0, run)
    return element if element != NULL or run_has_failed(run) else cursor_pull(cursor, 1, run)


cdef bint concatenate_compute(OpContext* ctx) noexcept nogil:
    cdef Dataset* self = output_dataset(ctx, concatenation_next, 2)
    cdef int64_t first, second
    cdef int i
    if self == NULL:
        return False
    for i in range(2):
        if not tuple_check(self.inputs[i].declared, self.declared.items, self.declared.count, ctx.status):
            return status_prefix(ctx.status, "input %d", i)
    first, second = self.inputs[0].cardinality, self.inputs[1].cardinality
    if first == INFINITE_CARDINALITY or second == INFINITE_CARDINALITY:
        self.cardinality = INFINITE_CARDINALITY
    elif first < 0 or second < 0 or not checked_add(first, second, &self.cardinality):
        self.cardinality = UNKNOWN_CARDINALITY
    self.prompt_inputs = 1
    return True


cdef inline TensorTuple* tuple_at(const Vector* tuples, size_t index) noexcept nogil:
    return <TensorTuple*>vector_pointer(tuples, index)


cdef void free_tuples(Vector* tuples) noexcept nogil:
    cdef size_t i
    for i in range(tuples.count):
        tuple_free(tuple_at(tuples, i))
    vector_free(tuples)


cdef bint pull_into(Vector* tuples, Cursor* cursor, int index, Run* run) noexcept nogil:
    cdef bint has_room = allocated(vector_reserve(tuples, 1, sizeof(void*)), run.status)
    cdef TensorTuple* element = cursor_pull(cursor, index, run) if has_room else NULL
    return element != NULL and vector_push_pointer(tuples, element)


cdef TensorTuple* join_parts(const Vector* parts, Status* status) noexcept nogil:
    cdef TensorTuple* joined
    cdef int i, count = 0
    cdef size_t part
    for part in range(parts.count):
        count += tuple_at(parts, part).count
    joined = tuple_new(count, status)
    count = 0
    for part in range(0 if joined == NULL else parts.count):
        for i in range(tuple_at(parts, part).count):
            tensor_move(&joined.items[count], &tuple_at(parts, part).items[i])
            count += 1
    return joined


cdef TensorTuple* zip_next(Cursor* cursor, Run* run) noexcept nogil:
    """Every input advances even if one fails, so that they stay in step. The first failure is the one reported."""
    cdef Status* status = run.status
    cdef Status later_failure = status_ok()
    cdef Vector parts = vector_empty()
    cdef TensorTuple* element
    cdef int i, count = cursor.dataset.input_count
    for i in range(count):
        run.status = status if status.code == TF_OK else &later_failure
        pull_into(&parts, cursor, i, run)
        status_clear(&later_failure)
    run.status = status
    element = join_parts(&parts, status) if parts.count == <size_t>count else NULL
    free_tuples(&parts)
    return element


cdef bint zip_compute(OpContext* ctx) noexcept nogil:
    cdef Dataset* self = output_dataset(ctx, zip_next, ctx.input_count)
    cdef int64_t length
    cdef int i
    for i in range(0 if self == NULL else self.input_count):
        length = self.inputs[i].cardinality
        if self.cardinality == INFINITE_CARDINALITY or (length != INFINITE_CARDINALITY and length < self.cardinality):
            self.cardinality = length
    return self != NULL


cdef bint stack_component(Tensor* stacked, const Vector* rows, int index, Status* status) noexcept nogil:
    cdef const Tensor* first = &tuple_at(rows, 0).items[index]
    cdef Shape shape
    cdef size_t row
    if not shape_check_rank(first.shape.rank + 1, status):
        return False
    shape = shape_of_rank(first.shape.rank + 1)
    shape.dims[0] = rows.count
    copy_bytes(&shape.dims[1], first.shape.dims, first.shape.rank * sizeof(int64_t))
    if not tensor_allocate(stacked, first.dtype, &shape, status):
        return False
    for row in range(rows.count):
        if not copy_elements(first.dtype, tensor_element(stacked, row * first.size),
                             tuple_at(rows, row).items[index].data, first.size, status):
            return False
    return True


cdef TensorTuple* stack_rows(const Vector* rows, Status* status) noexcept nogil:
    cdef const TensorTuple* first = tuple_at(rows, 0)
    cdef TensorTuple* batch
    cdef size_t row
    cdef int i
    for row in range(1, rows.count):
        if not tuple_check(tuple_at(rows, row), first.items, first.count, status):
            status_prefix(status, "element %zu of the batch is unlike the first", row)
            return NULL
    batch = tuple_new(first.count, status)
    for i in range(0 if batch == NULL else first.count):
        if not stack_component(&batch.items[i], rows, i, status):
            tuple_free(batch)
            return NULL
    return batch


cdef TensorTuple* batch_next(Cursor* cursor, Run* run) noexcept nogil:
    """The option drops a short batch."""
    cdef size_t size = cursor.dataset.count
    cdef Vector rows = vector_empty()
    cdef TensorTuple* batch = NULL
    while rows.count < size and pull_into(&rows, cursor, 0, run):
        pass
    if not run_has_failed(run) and rows.count >= (size if cursor.dataset.option else 1):
        batch = stack_rows(&rows, run.status)
    free_tuples(&rows)
    return batch


cdef bint batch_compute(OpContext* ctx) noexcept nogil:
    cdef Dataset* self = output_dataset(ctx, batch_next, 1)
    cdef int64_t drops = False
    if not (self != NULL and input_setting(ctx, 1, "batch_size", 1, &self.count)
            and (ctx.input_count < 3 or input_setting(ctx, ctx.input_count - 1, "drop_remainder", 0, &drops))
            and (ctx.input_count < 4 or check_parallelism(ctx, 2))):
        return False
    self.option = drops != 0
    if self.cardinality > 0:
        self.cardinality = self.cardinality // self.count + (not drops and self.cardinality % self.count != 0)
    return True


cdef bint advice_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t amount
    if ctx.kernel.variant == ADVICE_BUFFER_SIZE and not input_setting(ctx, 1, "buffer_size", -1, &amount):
        return False
    if ctx.kernel.variant == ADVICE_THREADS and not input_setting(ctx, 1, "the number of threads", 0, &amount):
        return False
    return pass_on_input(ctx)


cdef bint cardinality_compute(OpContext* ctx) noexcept nogil:
    cdef const Dataset* dataset = dataset_in(ctx.inputs[0], ctx.status)
    if dataset != NULL:
        tensor_set_int(ctx.outputs, 0, dataset.cardinality)
    return dataset != NULL


cdef public void define_dataset_sequencing_ops() noexcept nogil:
    define_dataset_op("TakeDataset", take_compute)
    define_dataset_op("SkipDataset", skip_compute)
    define_dataset_op("RepeatDataset", repeat_compute)
    define_dataset_op("ConcatenateDataset", concatenate_compute)
    define_dataset_op("ZipDataset", zip_compute)
    define_dataset_op("BatchDataset", batch_compute)
    define_dataset_op("BatchDatasetV2", batch_compute)
    define_dataset_op("ParallelBatchDataset", batch_compute)
    define_dataset_op("DatasetCardinality", cardinality_compute)
    define_dataset_op("ExperimentalDatasetCardinality", cardinality_compute)
    define_dataset_op("OptionsDataset", advice_compute)
    define_dataset_op("FinalizeDataset", advice_compute)
    define_dataset_op("ModelDataset", advice_compute)
    define_dataset_op("RewriteDataset", advice_compute)
    define_dataset_op("OptimizeDataset", advice_compute)
    define_dataset_op("OptimizeDatasetV2", advice_compute)
    define_dataset_op("PrefetchDataset", advice_compute).variant = ADVICE_BUFFER_SIZE
    define_dataset_op("MaxIntraOpParallelismDataset", advice_compute).variant = ADVICE_THREADS
    define_dataset_op("ExperimentalMaxIntraOpParallelismDataset", advice_compute).variant = ADVICE_THREADS
    define_dataset_op("PrivateThreadPoolDataset", advice_compute).variant = ADVICE_THREADS
    define_dataset_op("ExperimentalPrivateThreadPoolDataset", advice_compute).variant = ADVICE_THREADS

"""Datasets of numbers in a range, of tensors, and of the records in files."""

from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint16_t, uint64_t
from libc.string cimport memcpy

from tfc._runtime.core.base cimport Slice, bfloat16_from_float, copy_bytes, half_from_float, slice_is, slice_width
from tfc._runtime.core.dtype cimport REAL_TYPES, dtype_in, dtype_size
from tfc._runtime.core.public_types cimport (
    TF_BFLOAT16, TF_DOUBLE, TF_FLOAT, TF_HALF, TF_INVALID_ARGUMENT, TF_STRING, TF_TString,
)
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_merge, shape_of_rank, shape_text
from tfc._runtime.core.status cimport Status, status_fail
from tfc._runtime.core.tensor cimport (
    Tensor, copy_elements, string_assign, tensor_allocate, tensor_element, tensor_int, tensor_string,
)
from tfc._runtime.core.tensor_tuple cimport TensorTuple, tuple_check, tuple_free, tuple_new, tuple_share
from tfc._runtime.data.dataset cimport (
    INFINITE_CARDINALITY, Cursor, Dataset, capture_inputs, cursor_drop_helper, define_dataset_op, input_setting,
    output_dataset, run_has_failed, scalar_element,
)
from tfc._runtime.formats.record_file cimport (
    COMPRESSION_GZIP, COMPRESSION_NONE, COMPRESSION_ZLIB, Compression, record_file_next, record_file_open,
)
from tfc._runtime.ops.context cimport check_rank, input_shape, merge_dim
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.plan.engine cimport Run, run_may_continue


cdef enum:
    RANGE_START
    RANGE_STOP
    RANGE_STEP

cdef enum:
    RECORD_PATHS
    RECORD_COMPRESSION
    RECORD_BUFFER_SIZE
    RECORD_OFFSETS


cdef void store_number(Tensor* scalar, int64_t number) noexcept nogil:
    if scalar.dtype == TF_DOUBLE:
        (<double*>scalar.data)[0] = <double>number
    elif scalar.dtype == TF_FLOAT:
        (<float*>scalar.data)[0] = <float>number
    elif scalar.dtype == TF_HALF:
        (<uint16_t*>scalar.data)[0] = half_from_float(<float>number)
    elif scalar.dtype == TF_BFLOAT16:
        (<uint16_t*>scalar.data)[0] = bfloat16_from_float(<float>number)
    else:
        memcpy(scalar.data, &number, dtype_size(scalar.dtype))


cdef TensorTuple* range_next(Cursor* cursor, Run* run) noexcept nogil:
    """The count is unsigned."""
    cdef const Dataset* dataset = cursor.dataset
    cdef uint64_t start = tensor_int(&dataset.tensors.items[RANGE_START], 0)
    cdef uint64_t step = tensor_int(&dataset.tensors.items[RANGE_STEP], 0)
    cdef TensorTuple* element
    if cursor.position == dataset.count:
        return NULL
    element = scalar_element(dataset.declared.items[0].dtype, run.status)
    if element != NULL:
        store_number(element.items, <int64_t>(start + step * <uint64_t>cursor.position))
        cursor.position += 1
    return element


cdef uint64_t range_length(int64_t start, int64_t stop, int64_t step) noexcept nogil:
    if step > 0:
        return (<uint64_t>stop - <uint64_t>start - 1) // <uint64_t>step + 1 if start < stop else 0
    return (<uint64_t>start - <uint64_t>stop - 1) // (0 - <uint64_t>step) + 1 if start > stop else 0


cdef bint range_compute(OpContext* ctx) noexcept nogil:
    cdef Dataset* self = output_dataset(ctx, range_next, 0)
    cdef int64_t start, stop, step
    if not (self != NULL and input_setting(ctx, RANGE_START, "start", INT64_MIN, &start)
            and input_setting(ctx, RANGE_STOP, "stop", INT64_MIN, &stop)
            and input_setting(ctx, RANGE_STEP, "step", INT64_MIN, &step)):
        return False
    if step == 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "step cannot be 0")
    if self.declared.count != 1 or not dtype_in(self.declared.items[0].dtype, REAL_TYPES):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "output_types must be one integer or floating-point type")
    self.count = <int64_t>range_length(start, stop, step)
    if stop == INT64_MAX and step > 0:  # How tf.data spells a counter.
        self.cardinality = INFINITE_CARDINALITY
    elif self.count >= 0:
        self.cardinality = self.count
    self.tensors = capture_inputs(ctx, 0, ctx.input_count)
    return self.tensors != NULL


cdef TensorTuple* tensors_next(Cursor* cursor, Run* run) noexcept nogil:
    cdef const TensorTuple* tensors = cursor.dataset.tensors
    cdef TensorTuple* element = tuple_share(tensors, 0, tensors.count, run.status) if cursor.position == 0 else NULL
    cursor.position += element != NULL
    return element


cdef bint tensors_compute(OpContext* ctx) noexcept nogil:
    cdef Dataset* self = output_dataset(ctx, tensors_next, 0)
    if self == NULL:
        return False
    self.cardinality = 1
    self.tensors = capture_inputs(ctx, 0, ctx.input_count)
    return self.tensors != NULL and tuple_check(self.tensors, self.declared.items, self.declared.count, ctx.status)


cdef Shape row_shape(const Tensor* whole) noexcept nogil:
    cdef Shape shape = shape_of_rank(whole.shape.rank - 1)
    copy_bytes(shape.dims, &whole.shape.dims[1], shape.rank * sizeof(int64_t))
    return shape


cdef bint copy_row(Tensor* row, const Tensor* whole, int64_t index, Status* status) noexcept nogil:
    cdef Shape shape = row_shape(whole)
    return (tensor_allocate(row, whole.dtype, &shape, status)
            and copy_elements(row.dtype, row.data, tensor_element(whole, index * row.size), row.size, status))


cdef TensorTuple* slices_next(Cursor* cursor, Run* run) noexcept nogil:
    cdef const TensorTuple* tensors = cursor.dataset.tensors
    cdef TensorTuple* element
    cdef int i
    if cursor.position == cursor.dataset.cardinality:
        return NULL
    element = tuple_new(tensors.count, run.status)
    for i in range(0 if element == NULL else tensors.count):
        if not copy_row(&element.items[i], &tensors.items[i], cursor.position, run.status):
            tuple_free(element)
            return NULL
    cursor.position += element != NULL
    return element


cdef bint slices_compute(OpContext* ctx) noexcept nogil:
    cdef Dataset* self = output_dataset(ctx, slices_next, 0)
    cdef int64_t rows = UNKNOWN
    cdef Shape shape
    cdef int i
    if self == NULL:
        return False
    for i in range(ctx.input_count):
        if not (check_rank(ctx, i, 1, MAX_RANK, "each component")
                and merge_dim(ctx, &rows, input_shape(ctx, i).dims[0], "the components' first dimensions")):
            return False
        shape = row_shape(ctx.inputs[i])
        if not shape_merge(&self.declared.items[i].shape, &shape):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the slices of component %d are %s, not %s", i,
                               shape_text(&shape).chars, shape_text(&self.declared.items[i].shape).chars)
    self.cardinality = rows
    self.tensors = capture_inputs(ctx, 0, ctx.input_count)
    return self.tensors != NULL


cdef bint open_next_file(Cursor* cursor, Status* status) noexcept nogil:
    """The count is the compression, and the option whether there are offsets."""
    cdef const Dataset* dataset = cursor.dataset
    cdef int64_t offset = tensor_int(&dataset.tensors.items[RECORD_OFFSETS], cursor.position) if dataset.option else 0
    cursor.helper = record_file_open(tensor_string(&dataset.tensors.items[RECORD_PATHS], cursor.position),
                                     <Compression>dataset.count, offset, status)
    cursor.position += cursor.helper != NULL
    return cursor.helper != NULL


cdef TensorTuple* records_next(Cursor* cursor, Run* run) noexcept nogil:
    """After a damaged record, the next call goes on with the next file."""
    cdef TensorTuple* element
    cdef Slice record
    while True:
        if cursor.helper == NULL and not (cursor.position < cursor.dataset.tensors.items[RECORD_PATHS].size
                                          and run_may_continue(run) and open_next_file(cursor, run.status)):
            return NULL
        if record_file_next(cursor.helper, &record, run.status) and record.data != NULL:
            break
        cursor_drop_helper(cursor)
        if run_has_failed(run):
            return NULL
    element = scalar_element(TF_STRING, run.status)
    if element != NULL and string_assign(<TF_TString*>element.items[0].data, record, run.status):
        return element
    tuple_free(element)
    return NULL


cdef bint read_compression(OpContext* ctx, int64_t* compression) noexcept nogil:
    cdef Slice name
    if not check_rank(ctx, RECORD_COMPRESSION, 0, 0, "compression_type"):
        return False
    name = tensor_string(ctx.inputs[RECORD_COMPRESSION], 0)
    compression[0] = (COMPRESSION_GZIP if slice_is(name, "GZIP") else COMPRESSION_ZLIB if slice_is(name, "ZLIB")
                      else COMPRESSION_NONE)
    return compression[0] != COMPRESSION_NONE or name.size == 0 or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "compression_type must be '', 'ZLIB' or 'GZIP', but is '%.*s'",
        slice_width(name), name.data)


cdef bint check_offsets(OpContext* ctx) noexcept nogil:
    cdef const Tensor* offsets = ctx.inputs[RECORD_OFFSETS]
    cdef int64_t i, count = offsets.size
    for i in range(count):
        if tensor_int(offsets, i) < 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "byte_offsets cannot be negative")
    return merge_dim(ctx, &count, ctx.inputs[RECORD_PATHS].size, "the numbers of byte_offsets and of filenames")


cdef bint records_compute(OpContext* ctx) noexcept nogil:
    cdef Dataset* self = output_dataset(ctx, records_next, 0)
    cdef int64_t buffer_size
    if not (self != NULL and check_rank(ctx, RECORD_PATHS, 0, 1, "filenames") and read_compression(ctx, &self.count)
            and input_setting(ctx, RECORD_BUFFER_SIZE, "buffer_size", -1, &buffer_size)):
        return False
    self.option = ctx.input_count > RECORD_OFFSETS
    if self.option and not check_offsets(ctx):
        return False
    self.tensors = capture_inputs(ctx, 0, ctx.input_count)
    return self.tensors != NULL


cdef public void define_dataset_source_ops() noexcept nogil:
    define_dataset_op("RangeDataset", range_compute)
    define_dataset_op("TensorDataset", tensors_compute)
    define_dataset_op("TensorSliceDataset", slices_compute)
    define_dataset_op("TFRecordDataset", records_compute)
    define_dataset_op("TFRecordDatasetV2", records_compute)

"""Reductions over those rows of a tensor that share a segment id."""

from libc.math cimport sqrt
from libc.stdint cimport int64_t, uint64_t

from tfc._runtime.core.dtype cimport (
    FLOAT_TYPES, HALF_TYPES, NUMBER_TYPES, REAL_TYPES, SIGNED_TYPES, dtype_in, dtype_size,
)
from tfc._runtime.core.public_types cimport TF_DOUBLE, TF_FLOAT, TF_HALF, TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_check, shape_of_vector
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate_data, tensor_int, tensor_of_type, tensor_release
from tfc._runtime.ops.context cimport check_rank, input_shape, merge_dim, same_shape_as_input, scratch_array
from tfc._runtime.ops.conversion cimport convert_numbers
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OP_WIDEN_INTEGERS, OpContext, OpFunction
from tfc._runtime.ops.region cimport fill_tensor
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.row_indices cimport indexed_rows_shape, input_as_count, read_rows, row_width
from tfc._runtime.ops.unit cimport Unit, unit_of
from tfc._runtime.ops.updates cimport (
    UPDATE_ADD, UPDATE_ASSIGN, UPDATE_DIVIDE, UPDATE_MAXIMUM_OR_NAN, UPDATE_MINIMUM_OR_NAN, UPDATE_MULTIPLY, RowPairs,
    UpdateKind, row_pairs, update_rows,
)
from tfc._runtime.ops.widen cimport narrow_elements, widened_dtype


# A kernel's variant is an UpdateKind and any of these.
cdef enum:
    KIND_MASK = 0xf
    OVER_COUNT = 1 << 4
    OVER_ROOT_OF_COUNT = 1 << 5
    SPARSE = 1 << 6  # Input 1 chooses the rows, and the ids follow it.
    UNSORTED = 1 << 7

cdef inline UpdateKind kind_of(const OpContext* ctx) noexcept nogil:
    return <UpdateKind>(ctx.kernel.variant & KIND_MASK)

cdef inline int ids_input(const OpContext* ctx) noexcept nogil:
    return 2 if ctx.kernel.variant & SPARSE else 1

cdef bint unsorted_segments_shape(OpContext* ctx) noexcept nogil:
    cdef int64_t segments
    return input_as_count(ctx, 2, "num_segments", &segments) and indexed_rows_shape(
        ctx, input_shape(ctx, 0), input_shape(ctx, 1), segments, "segment_ids", &ctx.outputs[0].shape)

cdef bint sorted_segments_shape(OpContext* ctx) noexcept nogil:
    """Without num_segments, compute finds the first size."""
    cdef int ids = ids_input(ctx)
    cdef int64_t count = ctx.inputs[ids].size
    if not (check_rank(ctx, 0, 1, MAX_RANK, "data") and check_rank(ctx, ids, 1, 1, "segment_ids")
            and (ids == 1 or check_rank(ctx, 1, 1, 1, "indices")) and same_shape_as_input(ctx)):
        return False
    ctx.outputs[0].shape.dims[0] = UNKNOWN
    return ((input_shape(ctx, ids - 1).rank == UNKNOWN
             or merge_dim(ctx, &count, input_shape(ctx, ids - 1).dims[0], "the numbers of segment_ids and of rows"))
            and (ctx.input_count < 4 or input_as_count(ctx, 3, "num_segments", ctx.outputs[0].shape.dims)))

cdef uint64_t extreme_bits(TF_DataType dtype, bint largest) noexcept nogil:
    """The largest or the least finite number of a real dtype."""
    cdef uint64_t sign = <uint64_t>1 << (8 * dtype_size(dtype) - 1)
    cdef int mantissa_bits = 52 if dtype == TF_DOUBLE else 23 if dtype == TF_FLOAT else 10 if dtype == TF_HALF else 7
    if dtype_in(dtype, FLOAT_TYPES):
        return sign - 1 - (<uint64_t>1 << mantissa_bits) + (0 if largest else sign)
    if dtype_in(dtype, SIGNED_TYPES):
        return sign - largest
    return 2 * sign - 1 if largest else 0

cdef bint start_segments(OpContext* ctx, Tensor* totals, RowPairs pairs) noexcept nogil:
    """Gives empty segments their result, and the others a value that their rows can be combined with."""
    cdef UpdateKind kind = kind_of(ctx)
    cdef uint64_t extreme
    cdef Unit one
    if kind == UPDATE_MULTIPLY:
        return fill_tensor(ctx, totals, unit_of(&one, totals.dtype).data)
    if kind != UPDATE_ADD and ctx.kernel.variant & UNSORTED:
        extreme = extreme_bits(totals.dtype, kind == UPDATE_MINIMUM_OR_NAN)
        return fill_tensor(ctx, totals, &extreme)
    return fill_tensor(ctx, totals, NULL) and (
        kind == UPDATE_ADD or update_rows(ctx, UPDATE_ASSIGN, totals, ctx.inputs[0], pairs))

cdef bint divide_by_counts(OpContext* ctx, Tensor* totals, int64_t* ids, int64_t count) noexcept nogil:
    """Overwrites the sorted ids, and twice as many words after them."""
    cdef RowPairs pairs = RowPairs(count=0, width=row_width(totals), targets=ids, sources=NULL, source_stride=1,
                                   spreads=True)
    cdef double* sizes = <double*>(ids + count)
    cdef int64_t i, start = 0
    for i in range(count):
        if i + 1 == count or ids[i + 1] != ids[i]:
            ids[pairs.count] = ids[i]
            sizes[pairs.count] = i + 1 - start if ctx.kernel.variant & OVER_COUNT else sqrt(i + 1 - start)
            pairs.count += 1
            start = i + 1
    cdef Shape shape = shape_of_vector(pairs.count)
    cdef Tensor divisors = tensor_of_type(widened_dtype(totals.dtype, OP_WIDEN_INTEGERS), &shape)
    divisors.data = sizes + pairs.count
    convert_numbers(TF_DOUBLE, sizes, divisors.dtype, divisors.data, pairs.count)
    return update_rows(ctx, UPDATE_DIVIDE, totals, &divisors, pairs)

cdef bint check_sorted(OpContext* ctx, const int64_t* ids, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(1, count):
        if ids[i] < ids[i - 1]:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "segment_ids must be sorted, but %ld follows %ld",
                               ids[i], ids[i - 1])
    return True

cdef bint reduce_segments(OpContext* ctx, Tensor* totals) noexcept nogil:
    cdef const Tensor* data = ctx.inputs[0]
    cdef const Tensor* segment_ids = ctx.inputs[ids_input(ctx)]
    cdef int variant = ctx.kernel.variant
    cdef bint divides = variant & (OVER_COUNT | OVER_ROOT_OF_COUNT)
    cdef int64_t count = 0 if variant & UNSORTED and data.size == 0 else segment_ids.size
    cdef int64_t* ids = <int64_t*>scratch_array(ctx, count, (4 if divides else 2) * sizeof(int64_t))
    cdef RowPairs pairs = row_pairs(count, row_width(totals), ids, NULL)
    if ids == NULL:
        return False
    if count > 0 and not (read_rows(ctx, segment_ids, totals.shape.dims[0], variant & UNSORTED, "segment_ids", ids)
                          and (variant & UNSORTED or check_sorted(ctx, ids, count))):
        return False
    if variant & SPARSE:
        pairs.sources = ids + count
        if not read_rows(ctx, ctx.inputs[1], data.shape.dims[0], False, "indices", ids + count):
            return False
    return (tensor_allocate_data(totals, ctx.status) and start_segments(ctx, totals, pairs)
            and update_rows(ctx, kind_of(ctx), totals, data, pairs)
            and (not divides or divide_by_counts(ctx, totals, ids, count)))

cdef bint segments_compute(OpContext* ctx) noexcept nogil:
    """Halves add up in float32. OP_WIDEN_HALVES would convert a whole embedding table to look up a few rows."""
    cdef const Tensor* ids = ctx.inputs[ids_input(ctx)]
    cdef Tensor* output = &ctx.outputs[0]
    if ctx.input_count == ids_input(ctx) + 1:
        output.shape.dims[0] = max(tensor_int(ids, ids.size - 1) + 1, 0) if ids.size else 0
    if not shape_check(&output.shape, ctx.status):
        return False
    if not (dtype_in(output.dtype, HALF_TYPES) and kind_of(ctx) in (UPDATE_ADD, UPDATE_MULTIPLY)):
        return reduce_segments(ctx, output)
    cdef Tensor totals = tensor_of_type(TF_FLOAT, &output.shape)
    cdef bint succeeded = reduce_segments(ctx, &totals) and tensor_allocate_data(output, ctx.status)
    if succeeded:
        narrow_elements(&totals, output)
    tensor_release(&totals)
    return succeeded

cdef void define_segments(const char* name, int variant, int64_t types) noexcept nogil:
    cdef OpFunction infer = sorted_segments_shape
    if variant & UNSORTED:
        infer = unsorted_segments_shape
    define_op(name, infer, segments_compute, types, OP_OWN_OUTPUTS).variant = variant

cdef public void define_segment_ops() noexcept nogil:
    cdef int sparse_sum = SPARSE | UPDATE_ADD
    define_segments("SegmentSum", UPDATE_ADD, NUMBER_TYPES)
    define_segments("SegmentMean", OVER_COUNT | UPDATE_ADD, NUMBER_TYPES)
    define_segments("SegmentProd", UPDATE_MULTIPLY, NUMBER_TYPES)
    define_segments("SegmentMin", UPDATE_MINIMUM_OR_NAN, REAL_TYPES)
    define_segments("SegmentMax", UPDATE_MAXIMUM_OR_NAN, REAL_TYPES)
    define_segments("UnsortedSegmentSum", UNSORTED | UPDATE_ADD, NUMBER_TYPES)
    define_segments("UnsortedSegmentProd", UNSORTED | UPDATE_MULTIPLY, NUMBER_TYPES)
    define_segments("UnsortedSegmentMin", UNSORTED | UPDATE_MINIMUM_OR_NAN, REAL_TYPES)
    define_segments("UnsortedSegmentMax", UNSORTED | UPDATE_MAXIMUM_OR_NAN, REAL_TYPES)
    define_segments("SparseSegmentSum", sparse_sum, REAL_TYPES)
    define_segments("SparseSegmentSumWithNumSegments", sparse_sum, REAL_TYPES)
    define_segments("SparseSegmentMean", sparse_sum | OVER_COUNT, FLOAT_TYPES)
    define_segments("SparseSegmentMeanWithNumSegments", sparse_sum | OVER_COUNT, FLOAT_TYPES)
    define_segments("SparseSegmentSqrtN", sparse_sum | OVER_ROOT_OF_COUNT, FLOAT_TYPES)
    define_segments("SparseSegmentSqrtNWithNumSegments", sparse_sum | OVER_ROOT_OF_COUNT, FLOAT_TYPES)

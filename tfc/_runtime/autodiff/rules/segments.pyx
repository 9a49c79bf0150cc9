"""Reductions over segments, and weighted counts."""

from libc.stdint cimport int64_t

from tfc._runtime.autodiff.algebra cimport (
    add, cast, concat, conjugate, dense_gradient, dim_of_term, divide, int32_scalar, mul, number_like, ones_like,
    rank_of_term, reshape_like, shape_of_term, size_of_term, sparse_gradient, sub, zero_gradient,
)
from tfc._runtime.autodiff.builder cimport Term, apply
from tfc._runtime.autodiff.pointwise cimport (
    at_least_one, compare_with_zero, counting_dtype, divide_by_count, flatten_term, int32_single, only_where,
    plus_number, range_below,
)
from tfc._runtime.autodiff.rule cimport LINEAR, USES_X0, USES_Y, Backward, define_rule, forward_attr, forward_int
from tfc._runtime.core.public_types cimport TF_INT32, TF_INT64
from tfc._runtime.core.shape cimport UNKNOWN
from tfc._runtime.core.tensor cimport Tensor, tensor_int


cdef enum Scaling:
    UNSCALED
    BY_COUNT
    BY_ROOT_OF_COUNT


cdef Term* take_rows(Term* x, Term* rows) noexcept nogil:
    return apply("GatherV2", x, rows, int32_scalar(x.builder, 0))


cdef Term* with_trailing_axes(Term* leading, Term* x) noexcept nogil:
    """Makes something with x's first axes broadcast against it."""
    cdef int i, rank = leading.tensor.shape.rank
    cdef Term* added
    if rank != UNKNOWN and x.tensor.shape.rank != UNKNOWN:
        for i in range(rank, x.tensor.shape.rank):
            leading = apply("ExpandDims", leading, int32_scalar(x.builder, i))
        return leading
    added = apply("Fill", flatten_term(sub(rank_of_term(x), rank_of_term(leading))), int32_scalar(x.builder, 1))
    return apply("Reshape", leading, concat(shape_of_term(leading), added))


cdef bint may_drop_rows(const Backward* op) noexcept nogil:
    """The unsorted ops, which have a third input, leave out the rows whose ids are negative."""
    cdef const Tensor* ids = op.x[1].tensor
    cdef int64_t i
    if op.input_count == 2 or ids.data == NULL:
        return op.input_count > 2
    for i in range(ids.size):
        if tensor_int(ids, i) < 0:
            return True
    return False


cdef Term* is_kept(Backward* op) noexcept nogil:
    return with_trailing_axes(compare_with_zero("GreaterEqual", op.x[1]), op.x[0])


cdef Term* spread(Backward* op, Term* by_segment) noexcept nogil:
    """Each row's segment's value, and zero for a row in none."""
    if by_segment.tensor.size == 0:
        return zero_gradient(op.x[0], by_segment.tensor.dtype)
    if not may_drop_rows(op):
        return take_rows(by_segment, op.x[1])
    return only_where(is_kept(op), take_rows(by_segment, apply("Maximum", op.x[1], number_like(op.x[1], 0))))


cdef Term* count_by_segment(Backward* op, Term* counted, Term* ids) noexcept nogil:
    return apply("UnsortedSegmentSum", cast(counted, TF_INT32), ids, dim_of_term(op.dy[0], 0))


cdef Term* scaled_gradient(Backward* op, Term* ids) noexcept nogil:
    cdef Term* counts
    if op.rule.variant == UNSCALED:
        return op.dy[0]
    counts = at_least_one(count_by_segment(op, ones_like(ids), ids))
    if op.rule.variant == BY_ROOT_OF_COUNT:
        counts = apply("Sqrt", cast(counts, counting_dtype(op.dy[0])))
    return divide_by_count(op.dy[0], with_trailing_axes(counts, op.dy[0]))


cdef void segment_sum_rule(Backward* op) noexcept nogil:
    op.dx[0] = spread(op, scaled_gradient(op, op.x[1]))


cdef void segment_extremum_rule(Backward* op) noexcept nogil:
    """Ties share equally."""
    cdef Term* is_extreme = apply("Equal", op.x[0], spread(op, op.y[0]))
    cdef Term* ties = at_least_one(count_by_segment(op, is_extreme, op.x[1]))
    op.dx[0] = only_where(is_extreme, spread(op, divide_by_count(op.dy[0], ties)))


cdef void segment_prod_rule(Backward* op) noexcept nogil:
    """An element is divided out of its product. A zero cannot be, so the products are taken again without those."""
    cdef Term* is_zero = compare_with_zero("Equal", op.x[0])
    cdef Term* nonzero = apply("SelectV2", is_zero, number_like(op.x[0], 1), op.x[0])
    cdef Term* has_one_zero = apply("Equal", count_by_segment(op, is_zero, op.x[1]), int32_scalar(op.builder, 1))
    cdef Term* bridged = apply(op.rule.op_name, nonzero, op.x[1], op.x[2] if op.input_count > 2 else NULL)
    cdef Term* others = apply("SelectV2", is_zero, spread(op, only_where(has_one_zero, bridged)),
                              divide(spread(op, op.y[0]), nonzero))
    op.dx[0] = mul(spread(op, op.dy[0]), conjugate(others))


cdef void sparse_segment_rule(Backward* op) noexcept nogil:
    cdef Term* gradient = sparse_gradient(take_rows(scaled_gradient(op, op.x[2]), op.x[2]), op.x[1], op.x[0])
    op.dx[0] = gradient if forward_int(op, "sparse_gradient") else dense_gradient(gradient)


cdef Term* weights_gradient(Backward* op, Term* rows, Term* values, Term* bin_count, Term* weights) noexcept nogil:
    """Each value is counted in its row of the output, unless it is beyond the bins. There may be no weights at all."""
    cdef Term* dy = flatten_term(op.dy[0])
    cdef Term* places = add(mul(rows, cast(bin_count, TF_INT32)), cast(values, TF_INT32))
    places = apply("SelectV2", apply("Less", values, bin_count), places, size_of_term(dy))
    places = apply("Slice", places, int32_single(op.builder, 0), flatten_term(size_of_term(weights)))
    return reshape_like(take_rows(concat(dy, flatten_term(number_like(dy, 0))), places), weights)


cdef bint counts_weights(const Backward* op) noexcept nogil:
    return forward_attr(op, "binary_output") == NULL or not forward_int(op, "binary_output")


cdef Term* whole_times(Term* total, Term* part) noexcept nogil:
    return apply("FloorDiv", total, at_least_one(part))


cdef void bincount_rule(Backward* op) noexcept nogil:
    cdef Term* value_count
    cdef Term* row_length
    if op.wanted[2] and counts_weights(op):
        value_count = size_of_term(op.x[0])
        row_length = whole_times(value_count, whole_times(size_of_term(op.y[0]), cast(op.x[1], TF_INT32)))
        op.dx[2] = weights_gradient(op, whole_times(range_below(value_count), row_length), flatten_term(op.x[0]),
                                    op.x[1], op.x[2])


cdef void ragged_bincount_rule(Backward* op) noexcept nogil:
    cdef Term* zero = int32_scalar(op.builder, 0)
    cdef Term* positions
    cdef Term* ends
    if op.wanted[3] and counts_weights(op):
        positions = cast(range_below(size_of_term(op.x[1])), TF_INT64)
        ends = apply("UpperBound", apply("ExpandDims", op.x[0], zero), apply("ExpandDims", positions, zero))
        op.dx[3] = weights_gradient(op, plus_number(flatten_term(ends), -1), flatten_term(op.x[1]), op.x[2], op.x[3])


cdef public void define_segment_rules() noexcept nogil:
    define_rule("SegmentSum", segment_sum_rule, LINEAR)
    define_rule("SegmentMean", segment_sum_rule, LINEAR).variant = BY_COUNT
    define_rule("SegmentMax", segment_extremum_rule, USES_X0 | USES_Y)
    define_rule("SegmentMin", segment_extremum_rule, USES_X0 | USES_Y)
    define_rule("SegmentProd", segment_prod_rule, USES_X0 | USES_Y)
    define_rule("UnsortedSegmentSum", segment_sum_rule, LINEAR)
    define_rule("UnsortedSegmentMax", segment_extremum_rule, USES_X0 | USES_Y)
    define_rule("UnsortedSegmentMin", segment_extremum_rule, USES_X0 | USES_Y)
    define_rule("UnsortedSegmentProd", segment_prod_rule, USES_X0 | USES_Y)
    define_rule("SparseSegmentSum", sparse_segment_rule, LINEAR)
    define_rule("SparseSegmentSumWithNumSegments", sparse_segment_rule, LINEAR)
    define_rule("SparseSegmentMean", sparse_segment_rule, LINEAR).variant = BY_COUNT
    define_rule("SparseSegmentMeanWithNumSegments", sparse_segment_rule, LINEAR).variant = BY_COUNT
    define_rule("SparseSegmentSqrtN", sparse_segment_rule, LINEAR).variant = BY_ROOT_OF_COUNT
    define_rule("SparseSegmentSqrtNWithNumSegments", sparse_segment_rule, LINEAR).variant = BY_ROOT_OF_COUNT
    define_rule("Bincount", bincount_rule, 0)
    define_rule("DenseBincount", bincount_rule, 0)
    define_rule("RaggedBincount", ragged_bincount_rule, 0)

"""Ops that pick or place elements by index, as those of sparse and ragged tensors also do."""

from libc.stdint cimport int64_t

from tfc._runtime.autodiff.algebra cimport (
    add, cast, conjugate, dense_gradient, dim_of_term, divide, int32_scalar, int_vector, mul, neg, number_like,
    ones_like, reshape_like, shape_of_term, shape_of_term_as, size_of_term, sparse_gradient, zeros_like,
)
from tfc._runtime.autodiff.builder cimport (
    Draft, Term, apply, draft, draft_finish, draft_give, draft_give_several, draft_new, nth, with_int,
)
from tfc._runtime.autodiff.indexing cimport (
    as_indices, axis_after, axis_within, count_up_to, differentiate_filler, int64_scalar, known_int, size_of_axes,
    size_product, vector_of_sizes,
)
from tfc._runtime.autodiff.rule cimport (
    BILINEAR, LINEAR, USES_X0, USES_X2, USES_Y, Backward, define_rule, dy_or_zeros, finish_like, forward_attr,
    forward_int,
)
from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.public_types cimport TF_INT32, TF_INT64, TF_DataType
from tfc._runtime.core.shape cimport Shape


cdef Term* reshape_to_sizes(Term* value, Term* a, Term* b, Term* c, Term* d=NULL) noexcept nogil:
    cdef (Term*)[4] sizes = [a, b, c, d]
    return apply("Reshape", value, vector_of_sizes(sizes, 3 + (d != NULL)))


cdef Term* ungather(Term* dy, Term* x, Term* indices, Term* axis, Term* batch_dims) noexcept nogil:
    """Sees x as [batch, outer, length, inner], and sums dy into its rows of `inner` elements."""
    cdef Term* zero = int32_scalar(x.builder, 0)
    cdef Term* one = int64_scalar(x.builder, 1)
    cdef Term* next_axis
    cdef Term* batch
    cdef Term* outer
    cdef Term* length
    cdef Term* picks
    cdef Term* lines
    cdef Term* rows
    if known_int(axis) == 0:
        return sparse_gradient(dy, indices, x)
    next_axis = axis_after(axis)
    batch, outer = size_of_axes(x, zero, batch_dims), size_of_axes(x, batch_dims, axis)
    length, picks = size_of_axes(x, axis, next_axis), size_of_axes(indices, batch_dims, NULL)
    lines = size_product(batch, outer)
    rows = add(reshape_to_sizes(mul(count_up_to(lines), length), batch, outer, one),
               reshape_to_sizes(cast(indices, TF_INT64), batch, one, picks))
    dy = reshape_to_sizes(dy, batch, outer, picks, size_of_axes(x, next_axis, NULL))
    return reshape_like(apply("UnsortedSegmentSum", dy, rows, size_product(lines, length)), x)


cdef void gather_rule(Backward* op) noexcept nogil:
    op.dx[0] = sparse_gradient(op.dy[0], op.x[1], op.x[0])


cdef void batched_gather_rule(Backward* op) noexcept nogil:
    cdef Term* batch_dims = axis_within(int32_scalar(op.builder, forward_int(op, "batch_dims")), op.x[1])
    cdef Term* axis = axis_within(op.x[2], op.x[0]) if op.input_count > 2 else batch_dims
    op.dx[0] = ungather(op.dy[0], op.x[0], op.x[1], axis, batch_dims)


cdef void top_k_rule(Backward* op) noexcept nogil:
    cdef Term* last = axis_within(int32_scalar(op.builder, -1), op.x[0])
    if op.dy[0] != NULL:
        op.dx[0] = dense_gradient(ungather(op.dy[0], op.x[0], op.y[1], last, last))


cdef void unique_rule(Backward* op) noexcept nogil:
    """The gradient of a value goes to its first occurrence. An empty list of axes means the first."""
    cdef Term* zero = int32_scalar(op.builder, 0)
    cdef Term* axis = zero
    cdef Term* firsts
    if op.dy[0] == NULL:
        return
    if op.input_count > 1:
        axis = axis_within(apply("Sum", op.x[1], zero), op.x[0])
    firsts = apply("UnsortedSegmentMin", count_up_to(size_of_term(op.y[1])), op.y[1],
                   size_of_axes(op.y[0], axis, axis_after(axis)))
    op.dx[0] = dense_gradient(ungather(op.dy[0], op.x[0], firsts, axis, zero))


cdef void list_diff_rule(Backward* op) noexcept nogil:
    if op.dy[0] != NULL and op.wanted[0]:
        op.dx[0] = dense_gradient(sparse_gradient(op.dy[0], op.y[1], op.x[0]))


cdef void gather_nd_rule(Backward* op) noexcept nogil:
    cdef const Shape* shape = &op.x[1].tensor.shape
    cdef Term* indices = as_indices(op.x[1])
    cdef Term* dy = op.dy[0]
    if shape.rank > 1 and shape.dims[shape.rank - 1] == 1:
        op.dx[0] = sparse_gradient(dy, indices, op.x[0])
        return
    if shape.rank < 2:  # TensorFlow's ScatterNd does not take a vector for one tuple.
        indices = apply("ExpandDims", indices, int32_scalar(op.builder, 0))
        dy = apply("ExpandDims", dy, int32_scalar(op.builder, 0))
    op.dx[0] = finish_like(op, draft("ScatterNd", indices, dy, shape_of_term_as(op.x[0], indices.tensor.dtype)))


cdef Term* at_tuples(Backward* op, Term* whole, Term* indices) noexcept nogil:
    return finish_like(op, draft("GatherNd", whole, as_indices(indices)))


cdef void scatter_nd_rule(Backward* op) noexcept nogil:
    op.dx[1] = at_tuples(op, op.dy[0], op.x[0])


cdef void scatter_add_rule(Backward* op) noexcept nogil:
    """The variant says whether it subtracts."""
    op.dx[0] = op.dy[0]
    if op.wanted[2]:
        op.dx[2] = at_tuples(op, op.dy[0], op.x[1])
        op.dx[2] = neg(op.dx[2]) if op.rule.variant else op.dx[2]


cdef void scatter_update_rule(Backward* op) noexcept nogil:
    if op.wanted[0]:
        op.dx[0] = finish_like(op, draft("TensorScatterUpdate", op.dy[0], op.x[1], zeros_like(op.x[2])))
    if op.wanted[2]:
        op.dx[2] = at_tuples(op, op.dy[0], op.x[1])


cdef void scatter_extreme_rule(Backward* op) noexcept nogil:
    """Values that tie share the gradient."""
    cdef TF_DataType dtype = op.y[0].tensor.dtype
    cdef Term* stayed = cast(apply("Equal", op.x[0], op.y[0]), dtype)
    cdef Term* won = cast(apply("Equal", op.x[2], at_tuples(op, op.y[0], op.x[1])), dtype)
    cdef Term* share = divide(op.dy[0], finish_like(op, draft("TensorScatterAdd", stayed, op.x[1], won)))
    if op.wanted[0]:
        op.dx[0] = mul(share, stayed)
    if op.wanted[2]:
        op.dx[2] = mul(at_tuples(op, share, op.x[1]), won)


cdef void one_hot_rule(Backward* op) noexcept nogil:
    differentiate_filler(op, 2)
    differentiate_filler(op, 3)


cdef Term* number_elements(Term* like, Term** total) noexcept nogil:
    """Consecutive int32 numbers from `total` on, which then is the next that is free."""
    cdef Term* start = total[0]
    total[0] = size_of_term(like) if known_int(start) == 0 else add(start, size_of_term(like))
    return reshape_like(apply("Range", start, total[0], number_like(start, 1)), like)


cdef void collect_by_number(Backward* op, Term* dy, Term* origins, Term* total) noexcept nogil:
    """Until now dx has held the numbers of each input's parts, and `origins` has the number of each part of dy."""
    cdef Term* sums = apply("UnsortedSegmentSum", dy, origins, total)
    cdef int i
    for i in range(op.input_count):
        if op.dx[i] != NULL:
            op.dx[i] = apply("GatherV2", sums, op.dx[i], int32_scalar(op.builder, 0))


cdef Term* number_if_wanted(Backward* op, int index, Term* like, Term** total) noexcept nogil:
    if not op.wanted[index]:
        return apply("Fill", shape_of_term(like), int32_scalar(op.builder, -1))
    op.dx[index] = number_elements(like, total)
    return op.dx[index]


cdef void stitch_rule(Backward* op) noexcept nogil:
    """A row that a later one overwrites gets no gradient."""
    cdef Term* total = int32_scalar(op.builder, 0)
    cdef Term* rows = count_up_to(dim_of_term(op.dy[0], 0))
    cdef int i, count = op.input_count // 2
    cdef Draft* stitching = draft_give_several(draft("DynamicStitch", rows), op.x, count)
    draft_give(stitching, apply("Fill", shape_of_term(rows), int32_scalar(op.builder, -1)))
    for i in range(count):
        draft_give(stitching, number_if_wanted(op, count + i, op.x[i], &total))
    collect_by_number(op, op.dy[0], draft_finish(stitching), total)


cdef void partition_rule(Backward* op) noexcept nogil:
    cdef Term* total = int32_scalar(op.builder, 0)
    cdef Term* origins = finish_like(op, draft("DynamicPartition", number_elements(op.x[1], &total), op.x[1]))
    cdef Draft* stitching = draft_new(op.builder, "DynamicStitch")
    cdef int i
    for i in range(op.output_count):
        draft_give(stitching, nth(origins, i))
    for i in range(op.output_count):
        draft_give(stitching, dy_or_zeros(op, i))
    op.dx[0] = reshape_like(draft_finish(stitching), op.x[0])


cdef void placement_rule(Backward* op) noexcept nogil:
    """Runs the op on the numbers of its values' elements, to see where each goes.

    The variant has a bit for each argument that holds values. SparseConcat's arguments are lists of equal length.
    """
    cdef const Attr* lists = forward_attr(op, "N")
    cdef int64_t argument, length = 1 if lists == NULL else lists.values.ints[0]
    cdef int i, output = op.output_count > 1
    cdef Term* total = int32_scalar(op.builder, 0)
    cdef Draft* placing = draft_new(op.builder, op.rule.op_name)
    if op.dy[output] == NULL:
        return
    for i in range(op.input_count):
        argument = i // length
        draft_give(placing, number_if_wanted(op, i, op.x[i], &total)
                   if argument < 4 and op.rule.variant >> argument & 1 else op.x[i])
    collect_by_number(op, op.dy[output], nth(finish_like(op, placing), output), total)


cdef void sparse_add_rule(Backward* op) noexcept nogil:
    op.dx[1] = apply("GatherNd", op.dy[0], op.x[0]) if op.wanted[1] else NULL
    op.dx[3] = op.dy[0]


cdef void sparse_sum_rule(Backward* op) noexcept nogil:
    cdef Term* rank = size_of_term(op.x[2])
    cdef Term* axes = apply("FloorMod", op.x[3], rank)
    cdef Term* is_kept = apply("Equal", apply("UnsortedSegmentSum", ones_like(axes), axes, rank), number_like(rank, 0))
    cdef Term* dy = apply("Reshape", op.dy[0], apply("SelectV2", is_kept, op.x[2], number_like(op.x[2], 1)))
    op.dx[1] = apply("GatherNd", dy, apply("SelectV2", is_kept, op.x[0], number_like(op.x[0], 0)))


cdef Term* transposed(const char* name, Term* matrix) noexcept nogil:
    cdef int64_t[2] swap = [1, 0]
    return apply(name, matrix, int_vector(matrix.builder, TF_INT32, swap, 2))


cdef void sparse_product_rule(Backward* op) noexcept nogil:
    cdef int adjoint_a = forward_int(op, "adjoint_a"), adjoint_b = forward_int(op, "adjoint_b")
    cdef Term* zero = int32_scalar(op.builder, 0)
    cdef Term* coordinates
    cdef Term* b
    if op.wanted[1]:
        coordinates = draft_finish(with_int(with_int(draft("Unpack", op.x[0]), "num", 2), "axis", 1))
        b = transposed("Transpose", op.x[3]) if adjoint_b else conjugate(op.x[3])
        op.dx[1] = apply("Sum", mul(apply("GatherV2", op.dy[0], nth(coordinates, adjoint_a), zero),
                                    apply("GatherV2", b, nth(coordinates, 1 - adjoint_a), zero)), number_like(zero, 1))
        op.dx[1] = conjugate(op.dx[1]) if adjoint_a else op.dx[1]
    if op.wanted[3]:
        op.dx[3] = draft_finish(with_int(draft("SparseTensorDenseMatMul", op.x[0], op.x[1], op.x[2], op.dy[0]),
                                         "adjoint_a", not adjoint_a))
        op.dx[3] = transposed("ConjugateTranspose", op.dx[3]) if adjoint_b else op.dx[3]


cdef public void define_gather_rules() noexcept nogil:
    define_rule("Gather", gather_rule, LINEAR)
    define_rule("GatherV2", batched_gather_rule, LINEAR)
    define_rule("ResourceGather", batched_gather_rule, 0)
    define_rule("GatherNd", gather_nd_rule, LINEAR)
    define_rule("ResourceGatherNd", gather_nd_rule, 0)
    define_rule("TopKV2", top_k_rule, 0)
    define_rule("Unique", unique_rule, 0)
    define_rule("UniqueV2", unique_rule, 0)
    define_rule("UniqueWithCounts", unique_rule, 0)
    define_rule("UniqueWithCountsV2", unique_rule, 0)
    define_rule("ListDiff", list_diff_rule, 0)
    define_rule("ScatterNd", scatter_nd_rule, LINEAR)
    define_rule("TensorScatterAdd", scatter_add_rule, LINEAR)
    define_rule("TensorScatterSub", scatter_add_rule, LINEAR).variant = True
    define_rule("TensorScatterUpdate", scatter_update_rule, LINEAR)
    define_rule("TensorScatterMax", scatter_extreme_rule, USES_X0 | USES_X2 | USES_Y)
    define_rule("TensorScatterMin", scatter_extreme_rule, USES_X0 | USES_X2 | USES_Y)
    define_rule("OneHot", one_hot_rule, LINEAR)
    define_rule("DynamicStitch", stitch_rule, LINEAR)
    define_rule("ParallelDynamicStitch", stitch_rule, LINEAR)
    define_rule("DynamicPartition", partition_rule, LINEAR)
    define_rule("SparseToDense", placement_rule, LINEAR).variant = 0b1100
    define_rule("SparseFillEmptyRows", placement_rule, LINEAR).variant = 0b1010
    define_rule("SparseReorder", placement_rule, LINEAR).variant = 0b10
    define_rule("SparseSlice", placement_rule, LINEAR).variant = 0b10
    define_rule("SparseConcat", placement_rule, LINEAR).variant = 0b10
    define_rule("RaggedTensorToTensor", placement_rule, LINEAR).variant = 0b110
    define_rule("SparseTensorDenseAdd", sparse_add_rule, LINEAR)
    define_rule("SparseReduceSum", sparse_sum_rule, LINEAR)
    define_rule("SparseTensorDenseMatMul", sparse_product_rule, BILINEAR)

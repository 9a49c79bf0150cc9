"""Ops that join, cut, pad, repeat or reorder tensors in a regular pattern."""

from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.autodiff.algebra cimport (
    cast, int32_scalar, int_vector, neg, number_like, reshape_like, shape_of_term, shape_of_term_as, size_of_term, sub,
    sum_to_shape_of, zeros_like,
)
from tfc._runtime.autodiff.builder cimport (
    Draft, Term, apply, builder_array, draft, draft_finish, draft_give, draft_new, nth, term_constant, with_int,
)
from tfc._runtime.autodiff.indexing cimport (
    apply_to_dy, as_indices, axis_after, axis_within, differentiate_filler, size_of_axes, vector_of_sizes,
)
from tfc._runtime.autodiff.rule cimport LINEAR, Backward, define_rule, dy_or_zeros, finish_like
from tfc._runtime.core.public_types cimport TF_INT32, TF_INT64, TF_DataType
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_of_rank
from tfc._runtime.core.status cimport either
from tfc._runtime.core.tensor cimport Tensor, tensor_int


cdef void own_adjoint_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply_to_dy(op, op.rule.op_name)


cdef void space_to_depth_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply_to_dy(op, either(op.rule.variant, "SpaceToDepth", "DepthToSpace"))


cdef void space_to_batch_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply_to_dy(op, either(op.rule.variant, "SpaceToBatchND", "BatchToSpaceND"))


cdef void mirror_pad_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply_to_dy(op, either(op.rule.variant, "MirrorPad", "MirrorPadGrad"))


cdef void roll_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply("Roll", op.dy[0], neg(op.x[1]), op.x[2])


cdef Term* inverse_permutation(Term* permutation) noexcept nogil:
    cdef int64_t i, count = permutation.tensor.size
    cdef int64_t inverse[MAX_RANK]
    if permutation.tensor.data == NULL or count > MAX_RANK:
        permutation = cast(permutation, TF_INT32)
        return apply("InvertPermutation", apply("FloorMod", permutation, size_of_term(permutation)))
    memset(inverse, 0, sizeof(inverse))
    for i in range(count):
        inverse[(tensor_int(permutation.tensor, i) % count + count) % count] = i
    return int_vector(permutation.builder, TF_INT32, inverse, count)


cdef void transpose_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply(op.rule.op_name, op.dy[0], inverse_permutation(op.x[1]))


cdef void split_among(Backward* op, int first, Term* axis) noexcept nogil:
    cdef int i, count = op.input_count - 1
    cdef Term** sizes = <Term**>builder_array(op.builder, count, sizeof(Term*))
    cdef Term* next_axis = axis_after(axis)
    cdef Term* parts
    if sizes == NULL:
        return
    for i in range(count):
        sizes[i] = size_of_axes(op.x[first + i], axis, next_axis)
    parts = draft_finish(with_int(draft("SplitV", op.dy[0], vector_of_sizes(sizes, count), axis), "num_split", count))
    for i in range(count):
        op.dx[first + i] = nth(parts, i)


cdef void slice_wanted(Backward* op, int first, Term* axis) noexcept nogil:
    cdef Draft* locating = draft("ConcatOffset", axis)
    cdef int i, count = op.input_count - 1
    cdef Term* offsets
    for i in range(first, first + count):
        draft_give(locating, shape_of_term(op.x[i]))
    offsets = draft_finish(locating)
    for i in range(first, first + count):
        if op.wanted[i]:
            op.dx[i] = apply("Slice", op.dy[0], nth(offsets, i - first), shape_of_term(op.x[i]))


cdef void concat_rule(Backward* op) noexcept nogil:
    """The variant is the position of the first value."""
    cdef int i, first = op.rule.variant
    cdef Term* axis = axis_within(op.x[0 if first == 1 else op.input_count - 1], op.y[0])
    for i in range(first, first + op.input_count - 1):
        if not op.wanted[i]:
            slice_wanted(op, first, axis)
            return
    split_among(op, first, axis)


cdef Draft* give_every_dy(Backward* op, Draft* joining) noexcept nogil:
    cdef int i
    for i in range(op.output_count):
        draft_give(joining, dy_or_zeros(op, i))
    return joining


cdef void split_rule(Backward* op) noexcept nogil:
    """The variant is the position of the value."""
    cdef Term* axis = op.x[0 if op.rule.variant == 1 else 2]
    op.dx[op.rule.variant] = op.dy[0] if op.output_count == 1 else draft_finish(
        draft_give(give_every_dy(op, draft_new(op.builder, "ConcatV2")), axis_within(axis, op.x[op.rule.variant])))


cdef void pack_rule(Backward* op) noexcept nogil:
    cdef Term* parts = finish_like(op, with_int(draft("Unpack", op.dy[0]), "num", op.input_count))
    cdef int i
    for i in range(op.input_count):
        op.dx[i] = nth(parts, i)


cdef void unpack_rule(Backward* op) noexcept nogil:
    op.dx[0] = finish_like(op, give_every_dy(op, draft_new(op.builder, "Pack")))


cdef Term* in_two_columns(Term* left, Term* right) noexcept nogil:
    return draft_finish(with_int(draft("Pack", left, right), "axis", 1))


cdef Term* margins_of_slice(Term* whole, Term* begin, Term* part) noexcept nogil:
    cdef Shape shape = shape_of_rank(2)
    cdef int64_t margins[2 * MAX_RANK]
    cdef int axis
    if begin.tensor.data == NULL or whole.tensor.size == UNKNOWN or part.tensor.size == UNKNOWN:
        return in_two_columns(begin, sub(sub(shape_of_term_as(whole, begin.tensor.dtype), begin),
                                         shape_of_term_as(part, begin.tensor.dtype)))
    shape.dims[0], shape.dims[1] = begin.tensor.size, 2
    for axis in range(begin.tensor.size):
        margins[2 * axis] = tensor_int(begin.tensor, axis)
        margins[2 * axis + 1] = whole.tensor.shape.dims[axis] - part.tensor.shape.dims[axis] - margins[2 * axis]
    return term_constant(whole.builder, TF_INT64, &shape, margins)


cdef void slice_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply("Pad", op.dy[0], margins_of_slice(op.x[0], op.x[1], op.y[0]))


cdef Term* first_column(Term* paddings) noexcept nogil:
    cdef int64_t axis, rank = paddings.tensor.size // 2
    cdef int64_t before[MAX_RANK]
    if paddings.tensor.data == NULL or rank > MAX_RANK:
        return draft_finish(with_int(with_int(draft("Unpack", paddings), "num", 2), "axis", 1))
    for axis in range(rank):
        before[axis] = tensor_int(paddings.tensor, 2 * axis)
    return int_vector(paddings.builder, paddings.tensor.dtype, before, rank)


cdef void pad_rule(Backward* op) noexcept nogil:
    if op.wanted[0]:
        op.dx[0] = apply("Slice", op.dy[0], first_column(op.x[1]), shape_of_term_as(op.x[0], op.x[1].tensor.dtype))
    if op.input_count > 2:
        differentiate_filler(op, 2)


cdef Term* with_strides(Backward* op, const char* name, Term* first, Term* last) noexcept nogil:
    return finish_like(op, draft(name, first, as_indices(op.x[1]), as_indices(op.x[2]), as_indices(op.x[3]), last))


cdef void strided_slice_rule(Backward* op) noexcept nogil:
    cdef TF_DataType dtype = TF_INT64 if op.x[1].tensor.dtype == TF_INT64 else TF_INT32
    op.dx[0] = with_strides(op, "StridedSliceGrad", shape_of_term_as(op.x[0], dtype), op.dy[0])


cdef void strided_slice_grad_rule(Backward* op) noexcept nogil:
    op.dx[4] = with_strides(op, "StridedSlice", op.dy[0], NULL)


cdef void strided_update_rule(Backward* op) noexcept nogil:
    if op.wanted[0]:
        op.dx[0] = with_strides(op, "TensorStridedSliceUpdate", op.dy[0], zeros_like(op.x[4]))
    if op.wanted[4]:
        op.dx[4] = sum_to_shape_of(with_strides(op, "StridedSlice", op.dy[0], NULL), op.x[4])


cdef void dynamic_update_rule(Backward* op) noexcept nogil:
    """The op moves a start that would put the update out of bounds."""
    cdef Term* begin
    cdef Term* size
    if op.wanted[0]:
        op.dx[0] = apply("XlaDynamicUpdateSlice", op.dy[0], zeros_like(op.x[1]), op.x[2])
    if op.wanted[1]:
        size = shape_of_term_as(op.x[1], op.x[2].tensor.dtype)
        begin = apply("Minimum", op.x[2], sub(shape_of_term_as(op.x[0], size.tensor.dtype), size))
        op.dx[1] = apply("Slice", op.dy[0], apply("Maximum", begin, number_like(begin, 0)), size)


cdef Term* sum_known_tiles(Term* tiled, const Tensor* multiples, const Shape* tile) noexcept nogil:
    """Axes that are not repeated join their neighbours, which keeps the rank low."""
    cdef int64_t dims[2 * MAX_RANK + 1]
    cdef int64_t repeated[MAX_RANK]
    cdef int axis, count = 0
    dims[0] = 1
    for axis in range(tile.rank):
        if tensor_int(multiples, axis) != 1:
            repeated[count] = 2 * count + 1
            count += 1
            dims[2 * count - 1], dims[2 * count] = tensor_int(multiples, axis), 1
        dims[2 * count] *= tile.dims[axis]
    if count == 0:
        return tiled
    return apply("Sum", apply("Reshape", tiled, int_vector(tiled.builder, TF_INT64, dims, 2 * count + 1)),
                 int_vector(tiled.builder, TF_INT32, repeated, count))


cdef void tile_rule(Backward* op) noexcept nogil:
    cdef int64_t rest = -1
    cdef Term* shape
    if op.x[1].tensor.data != NULL and op.x[0].tensor.size != UNKNOWN:
        op.dx[0] = reshape_like(sum_known_tiles(op.dy[0], op.x[1].tensor, &op.x[0].tensor.shape), op.x[0])
        return
    shape = apply("Reshape", in_two_columns(op.x[1], shape_of_term_as(op.x[0], op.x[1].tensor.dtype)),
                  int_vector(op.builder, TF_INT32, &rest, 1))
    op.dx[0] = apply("Sum", apply("Reshape", op.dy[0], shape),
                     apply("Range", int32_scalar(op.builder, 0), size_of_term(shape), int32_scalar(op.builder, 2)))


cdef void diag_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply(either(op.rule.variant, "Diag", "DiagPart"), op.dy[0])


cdef Term* read_diagonals(Backward* op, Term* matrices, int offsets_index) noexcept nogil:
    """The variant is the version of the op, and the versions differ in how they align diagonals."""
    if op.rule.variant == 1:
        return apply("MatrixDiagPart", matrices)
    return finish_like(op, draft(either(op.rule.variant == 2, "MatrixDiagPartV2", "MatrixDiagPartV3"), matrices,
                                 op.x[offsets_index], number_like(matrices, 0)))


cdef Term* write_diagonals(Backward* op, Term* matrices, Term* diagonals, int offsets_index) noexcept nogil:
    if op.rule.variant == 1:
        return apply("MatrixSetDiag", matrices, diagonals)
    return finish_like(op, draft(either(op.rule.variant == 2, "MatrixSetDiagV2", "MatrixSetDiagV3"), matrices,
                                 diagonals, op.x[offsets_index]))


cdef void matrix_diag_rule(Backward* op) noexcept nogil:
    if op.wanted[0]:
        op.dx[0] = read_diagonals(op, op.dy[0], 1)
    if op.rule.variant > 1:
        differentiate_filler(op, 4)


cdef void matrix_diag_part_rule(Backward* op) noexcept nogil:
    if op.wanted[0]:
        op.dx[0] = write_diagonals(op, zeros_like(op.x[0]), op.dy[0], 1)
    if op.rule.variant > 1:
        differentiate_filler(op, 2)


cdef void matrix_set_diag_rule(Backward* op) noexcept nogil:
    if op.wanted[0]:
        op.dx[0] = write_diagonals(op, op.dy[0], zeros_like(op.x[1]), 2)
    if op.wanted[1]:
        op.dx[1] = read_diagonals(op, op.dy[0], 2)


cdef public void define_layout_rules() noexcept nogil:
    define_rule("ReverseV2", own_adjoint_rule, LINEAR)
    define_rule("ReverseSequence", own_adjoint_rule, LINEAR)
    define_rule("MatrixBandPart", own_adjoint_rule, LINEAR)
    define_rule("SpaceToDepth", space_to_depth_rule, LINEAR)
    define_rule("DepthToSpace", space_to_depth_rule, LINEAR).variant = True
    define_rule("SpaceToBatchND", space_to_batch_rule, LINEAR)
    define_rule("BatchToSpaceND", space_to_batch_rule, LINEAR).variant = True
    define_rule("MirrorPad", mirror_pad_rule, LINEAR)
    define_rule("MirrorPadGrad", mirror_pad_rule, LINEAR).variant = True
    define_rule("Roll", roll_rule, LINEAR)
    define_rule("Transpose", transpose_rule, LINEAR)
    define_rule("ConjugateTranspose", transpose_rule, LINEAR)
    define_rule("Concat", concat_rule, LINEAR).variant = 1
    define_rule("ConcatV2", concat_rule, LINEAR)
    define_rule("Split", split_rule, LINEAR).variant = 1
    define_rule("SplitV", split_rule, LINEAR)
    define_rule("Pack", pack_rule, LINEAR)
    define_rule("Unpack", unpack_rule, LINEAR)
    define_rule("Slice", slice_rule, LINEAR)
    define_rule("Pad", pad_rule, LINEAR)
    define_rule("PadV2", pad_rule, LINEAR)
    define_rule("StridedSlice", strided_slice_rule, LINEAR)
    define_rule("StridedSliceGrad", strided_slice_grad_rule, LINEAR)
    define_rule("TensorStridedSliceUpdate", strided_update_rule, LINEAR)
    define_rule("XlaDynamicUpdateSlice", dynamic_update_rule, LINEAR)
    define_rule("Tile", tile_rule, LINEAR)
    define_rule("Diag", diag_rule, LINEAR)
    define_rule("DiagPart", diag_rule, LINEAR).variant = True
    define_rule("MatrixDiag", matrix_diag_rule, LINEAR).variant = 1
    define_rule("MatrixDiagV2", matrix_diag_rule, LINEAR).variant = 2
    define_rule("MatrixDiagV3", matrix_diag_rule, LINEAR).variant = 3
    define_rule("MatrixDiagPart", matrix_diag_part_rule, LINEAR).variant = 1
    define_rule("MatrixDiagPartV2", matrix_diag_part_rule, LINEAR).variant = 2
    define_rule("MatrixDiagPartV3", matrix_diag_part_rule, LINEAR).variant = 3
    define_rule("MatrixSetDiag", matrix_set_diag_rule, LINEAR).variant = 1
    define_rule("MatrixSetDiagV2", matrix_set_diag_rule, LINEAR).variant = 2
    define_rule("MatrixSetDiagV3", matrix_set_diag_rule, LINEAR).variant = 3

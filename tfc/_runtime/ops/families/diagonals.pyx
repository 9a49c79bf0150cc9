"""Ops that read and write diagonals."""

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Slice, slice_is
from tfc._runtime.core.dtype cimport COMPLEX_TYPES, INDEX_TYPES, NUMBER_TYPES
from tfc._runtime.core.public_types cimport TF_BOOL, TF_DOUBLE, TF_FLOAT, TF_HALF, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_merge, shape_of_rank, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.ops.context cimport (
    attr_string, check_rank, input_shape, input_value, merge_dim, same_shape_as_input, set_output_shape,
)
from tfc._runtime.ops.dimensions cimport dim_add, dims_replace
from tfc._runtime.ops.families.scatter cimport start_output_from_input
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.region cimport Region, copy_rows, fill_tensor, region_add_axis, region_copy, region_start
from tfc._runtime.ops.registry cimport define_op


# Neighbouring diagonals of some matrices. Packed, each takes a row, and the uppermost comes first.
cdef struct Band:
    bint is_known
    int64_t lower  # 0 is the main diagonal, and those above it are positive.
    int64_t upper

cdef bint diag_shape(OpContext* ctx) noexcept nogil:
    cdef const Shape* diagonal = input_shape(ctx, 0)
    return check_rank(ctx, 0, 1, MAX_RANK, "diagonal") and same_shape_as_input(ctx) and (
        diagonal.rank == UNKNOWN or dims_replace(ctx, &ctx.outputs[0].shape, 0, 0, diagonal.dims, diagonal.rank))

cdef bint diag_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t length = ctx.inputs[0].size
    return (fill_tensor(ctx, &ctx.outputs[0], NULL)
            and copy_rows(ctx, length, 1, &ctx.outputs[0], 0, length + 1, ctx.inputs[0], 0, 1))

cdef bint diag_part_shape(OpContext* ctx) noexcept nogil:
    cdef Shape shape = ctx.inputs[0].shape
    cdef int axis
    if shape.rank == UNKNOWN:
        return True
    if shape.rank == 0 or shape.rank % 2:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "input must have a positive, even rank, but has shape %s",
                           shape_text(&shape).chars)
    shape.rank //= 2
    for axis in range(shape.rank):
        if not merge_dim(ctx, &shape.dims[axis], shape.dims[shape.rank + axis], "the two halves of the shape"):
            return False
    return set_output_shape(ctx, 0, &shape)

cdef bint diag_part_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t length = ctx.outputs[0].size
    return copy_rows(ctx, length, 1, &ctx.outputs[0], 0, 1, ctx.inputs[0], 0, length + 1)

cdef bint read_band(OpContext* ctx, int index, Band* band) noexcept nogil:
    """The first versions of the ops lack the input, and mean the main diagonal."""
    cdef const Tensor* k
    band[0] = Band(is_known=index >= ctx.input_count, lower=0, upper=0)
    if band.is_known:
        return True
    k = input_value(ctx, index)
    if not check_rank(ctx, index, 0, 1, "k"):
        return False
    if k == NULL:
        return True
    if k.size not in (1, 2):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "k must have one or two elements, but has %ld", k.size)
    band[0] = Band(is_known=True, lower=tensor_int(k, 0), upper=tensor_int(k, k.size - 1))
    return band.lower <= band.upper or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "k must name the lower diagonal first, but is (%ld, %ld)", band.lower,
        band.upper)

cdef int64_t longest_diagonal(int64_t rows, int64_t cols, int64_t lower, int64_t upper) noexcept nogil:
    return min(rows + min(upper, 0), cols - max(lower, 0))

cdef bint packed_band_shape(OpContext* ctx, int k_index, Shape* packed) noexcept nogil:
    """Of the matrices in input 0."""
    cdef const Shape* matrices = input_shape(ctx, 0)
    cdef int64_t dims[2]
    cdef Band band
    packed[0] = shape_of_rank(UNKNOWN)
    if not (check_rank(ctx, 0, 2, MAX_RANK, "input") and read_band(ctx, k_index, &band)):
        return False
    if matrices.rank == UNKNOWN or not band.is_known:
        return True
    cdef int64_t rows = matrices.dims[matrices.rank - 2], cols = matrices.dims[matrices.rank - 1]
    cdef int first = band.lower == band.upper
    dims[:] = [band.upper - band.lower + 1, UNKNOWN]
    if rows != UNKNOWN and cols != UNKNOWN:
        dims[1] = longest_diagonal(rows, cols, band.lower, band.upper)
        if not ((band.lower == 0 or -rows < band.lower < cols) and (band.upper == 0 or -rows < band.upper < cols)):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "shape %s does not have the diagonals %ld to %ld",
                               shape_text(matrices).chars, band.lower, band.upper)
    packed[0] = matrices[0]
    return dims_replace(ctx, packed, matrices.rank - 2, matrices.rank, &dims[first], 2 - first)

cdef bint copy_band(OpContext* ctx, int k_index, const Tensor* matrices, const Tensor* packed) noexcept nogil:
    """Into whichever of the two is the output."""
    cdef int64_t rows = matrices.shape.dims[matrices.shape.rank - 2]
    cdef int64_t cols = matrices.shape.dims[matrices.shape.rank - 1]
    cdef int64_t k, length, longest = packed.shape.dims[packed.shape.rank - 1]
    cdef Slice align = attr_string(ctx, "align")
    cdef bint right_above = slice_is(align, "RIGHT_LEFT") or slice_is(align, "RIGHT_RIGHT")
    cdef bint right_below = slice_is(align, "LEFT_RIGHT") or slice_is(align, "RIGHT_RIGHT")
    cdef Region diagonal, row
    cdef Band band
    if matrices.size == 0 or packed.size == 0:
        return True
    read_band(ctx, k_index, &band)
    for k in range(max(band.lower, 1 - rows), min(band.upper + 1, cols)):
        length = longest_diagonal(rows, cols, k, k)
        region_start(&diagonal, matrices)
        diagonal.offset = k if k >= 0 else -k * cols
        region_add_axis(&diagonal, matrices.size // (rows * cols), rows * cols)
        region_add_axis(&diagonal, length, cols + 1)
        region_start(&row, packed)
        row.offset = (band.upper - k) * longest
        if (right_above or k < 0) and (right_below or k > 0):
            row.offset += longest - length
        region_add_axis(&row, diagonal.dims[0], (band.upper - band.lower + 1) * longest)
        region_add_axis(&row, length, 1)
        if not (region_copy(ctx, &row, &diagonal) if packed == ctx.outputs else region_copy(ctx, &diagonal, &row)):
            return False
    return True

cdef bint check_padding_value(OpContext* ctx) noexcept nogil:
    return ctx.input_count == 1 or check_rank(ctx, ctx.input_count - 1, 0, 0, "padding_value")

cdef bint fill_with_padding(OpContext* ctx) noexcept nogil:
    return fill_tensor(ctx, &ctx.outputs[0], NULL if ctx.input_count == 1 else ctx.inputs[ctx.input_count - 1].data)

cdef bint matrix_diag_part_shape(OpContext* ctx) noexcept nogil:
    return check_padding_value(ctx) and packed_band_shape(ctx, 1, &ctx.outputs[0].shape)

cdef bint matrix_diag_part_compute(OpContext* ctx) noexcept nogil:
    return fill_with_padding(ctx) and copy_band(ctx, 1, ctx.inputs[0], &ctx.outputs[0])

cdef bint matrix_set_diag_shape(OpContext* ctx) noexcept nogil:
    cdef Shape packed
    if not (check_rank(ctx, 1, 1, MAX_RANK, "diagonal") and packed_band_shape(ctx, 2, &packed)):
        return False
    if not shape_merge(&packed, input_shape(ctx, 1)):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "diagonal must have shape %s, but has %s",
                           shape_text(&packed).chars, shape_text(input_shape(ctx, 1)).chars)
    return same_shape_as_input(ctx)

cdef bint matrix_set_diag_compute(OpContext* ctx) noexcept nogil:
    return start_output_from_input(ctx) and copy_band(ctx, 2, &ctx.outputs[0], ctx.inputs[1])

cdef bint choose_matrix_size(OpContext* ctx, const Band* band, int64_t longest, int64_t* dims) noexcept nogil:
    cdef int64_t rows = -1, cols = -1, least_rows = longest, least_cols = longest
    if ctx.input_count > 1 and (input_value(ctx, 2) == NULL or input_value(ctx, 3) == NULL):
        return True
    if ctx.input_count > 1:
        rows, cols = tensor_int(ctx.inputs[2], 0), tensor_int(ctx.inputs[3], 0)
    if not (dim_add(ctx, &least_rows, max(-band.upper, 0)) and dim_add(ctx, &least_cols, max(band.lower, 0))):
        return False
    if rows == -1 and cols == -1:
        rows = cols = max(least_rows, least_cols)
    dims[0] = least_rows if rows == -1 else rows
    dims[1] = least_cols if cols == -1 else cols
    return min(dims[0] - least_rows, dims[1] - least_cols) == 0 or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "in a matrix of %ld by %ld, the longest of the diagonals %ld to %ld does not "
        "have %ld elements", dims[0], dims[1], band.lower, band.upper, longest)

cdef bint matrix_diag_shape(OpContext* ctx) noexcept nogil:
    cdef Shape shape = ctx.inputs[0].shape
    cdef int64_t[2] dims = [UNKNOWN, UNKNOWN]
    cdef Band band
    if not (read_band(ctx, 1, &band) and check_padding_value(ctx) and (
            ctx.input_count == 1 or check_rank(ctx, 2, 0, 0, "num_rows") and check_rank(ctx, 3, 0, 0, "num_cols"))):
        return False
    cdef int band_rank = 1 if band.lower == band.upper else 2
    if not check_rank(ctx, 0, band_rank, MAX_RANK, "diagonal"):
        return False
    if shape.rank == UNKNOWN or not band.is_known:
        return True
    return ((band_rank == 1 or merge_dim(ctx, &shape.dims[shape.rank - 2], band.upper - band.lower + 1,
                                         "the numbers of diagonals in diagonal and in k"))
            and (shape.dims[shape.rank - 1] == UNKNOWN
                 or choose_matrix_size(ctx, &band, shape.dims[shape.rank - 1], dims))
            and dims_replace(ctx, &shape, shape.rank - band_rank, shape.rank, dims, 2)
            and set_output_shape(ctx, 0, &shape))

cdef bint matrix_diag_compute(OpContext* ctx) noexcept nogil:
    return fill_with_padding(ctx) and copy_band(ctx, 1, &ctx.outputs[0], ctx.inputs[0])

cdef void define_matrix_diagonal_version(const char* diag, const char* part, const char* set_diag) noexcept nogil:
    cdef int64_t types = NUMBER_TYPES | 1 << TF_BOOL
    define_op(diag, matrix_diag_shape, matrix_diag_compute, types, 0)
    define_op(part, matrix_diag_part_shape, matrix_diag_part_compute, types, 0)
    define_op(set_diag, matrix_set_diag_shape, matrix_set_diag_compute, types, OP_OWN_OUTPUTS)

cdef public void define_diagonal_ops() noexcept nogil:
    cdef int64_t types = 1 << TF_HALF | 1 << TF_FLOAT | 1 << TF_DOUBLE | INDEX_TYPES | COMPLEX_TYPES
    define_op("Diag", diag_shape, diag_compute, types, 0)
    define_op("DiagPart", diag_part_shape, diag_part_compute, types, 0)
    define_matrix_diagonal_version("MatrixDiag", "MatrixDiagPart", "MatrixSetDiag")
    define_matrix_diagonal_version("MatrixDiagV2", "MatrixDiagPartV2", "MatrixSetDiagV2")
    define_matrix_diagonal_version("MatrixDiagV3", "MatrixDiagPartV3", "MatrixSetDiagV3")

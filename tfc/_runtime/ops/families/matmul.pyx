"""Matrix products, single and in batches."""

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport memory_alloc_aligned, memory_free
from tfc._runtime.core.dtype cimport dtype_in, dtype_name
from tfc._runtime.core.public_types cimport (
    TF_BFLOAT16, TF_FLOAT, TF_INT16, TF_INT32, TF_INT8, TF_INVALID_ARGUMENT, TF_UINT8, TF_DataType,
)
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_merge, shape_strides, shape_text
from tfc._runtime.core.status cimport allocated, either, status_fail, status_out_of_memory
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes
from tfc._runtime.ops.bindings.gemm cimport GemmBatch, Matrix, gemm_batch_f32
from tfc._runtime.ops.context cimport (
    attr_dtype, attr_int, broadcast_shapes, check_rank, input_shape, merge_dim, set_output_shape,
)
from tfc._runtime.ops.conversion cimport convert_numbers
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OP_WIDEN_INTEGERS, OpContext, OpFunction
from tfc._runtime.ops.matrix_products cimport (
    PRODUCT_TYPES, Factor, MatrixProducts, factor_of_matrix, matrix_products_compute,
)
from tfc._runtime.ops.registry cimport define_op


cdef enum MatMulKind:
    MATMUL_SINGLE
    MATMUL_EQUAL_BATCHES
    MATMUL_BROADCAST_BATCHES

cdef enum:
    BYTE_TYPES = 1 << TF_INT8 | 1 << TF_UINT8


cdef bint is_transposed(const OpContext* ctx, int index) noexcept nogil:
    if ctx.kernel.variant == MATMUL_SINGLE:
        return ctx.attrs.items[index].values.ints[0]  # The signature begins with transpose_a and transpose_b.
    return attr_int(ctx, either(index == 0, "adj_x", "adj_y"))


cdef bint split_operand(OpContext* ctx, int index, Shape* batch, int64_t* rows, int64_t* cols) noexcept nogil:
    """The rows and columns are those after any transposition."""
    cdef bint is_single = ctx.kernel.variant == MATMUL_SINGLE, transposed = is_transposed(ctx, index)
    if not check_rank(ctx, index, 2, 2 if is_single else MAX_RANK, "each factor"):
        return False
    batch[0] = ctx.inputs[index].shape
    if batch.rank == UNKNOWN:
        batch.rank = 0 if is_single else UNKNOWN
        rows[0] = cols[0] = UNKNOWN
    else:
        batch.rank -= 2
        rows[0] = batch.dims[batch.rank + transposed]
        cols[0] = batch.dims[batch.rank + 1 - transposed]
    return True


cdef bint product_sizes(OpContext* ctx, MatrixProducts* products) noexcept nogil:
    cdef Shape b_batch
    cdef int64_t b_rows = UNKNOWN
    if not (split_operand(ctx, 0, &products.batch, &products.rows, &products.depth)
            and split_operand(ctx, 1, &b_batch, &b_rows, &products.cols)
            and merge_dim(ctx, &products.depth, b_rows, "the inner sizes of the two factors")):
        return False
    if ctx.kernel.variant == MATMUL_BROADCAST_BATCHES:
        return broadcast_shapes(ctx, &products.batch, &b_batch, &products.batch)
    return shape_merge(&products.batch, &b_batch) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "the factors' batches must have equal shapes, but have %s and %s",
        shape_text(&products.batch).chars, shape_text(&b_batch).chars)


cdef bint is_plain_product(const OpContext* ctx, GemmBatch* product) noexcept nogil:
    """Describes a valid product of two float32 matrices. Being common and often tiny, it skips the batch machinery."""
    cdef const Tensor* a = ctx.inputs[0]
    cdef const Tensor* b = ctx.inputs[1]
    if not (ctx.kernel.variant == MATMUL_SINGLE and a.dtype == TF_FLOAT and a.shape.rank == b.shape.rank == 2
            and a.size > 0 and b.size > 0):
        return False
    cdef bint flips_a = is_transposed(ctx, 0), flips_b = is_transposed(ctx, 1)
    product.count, product.a_offsets, product.b_offsets = 1, NULL, NULL
    product.rows, product.depth = a.shape.dims[flips_a], a.shape.dims[1 - flips_a]
    product.cols = b.shape.dims[1 - flips_b]
    product.a, product.b = matrix_of(a, flips_a), matrix_of(b, flips_b)
    return <int64_t>product.depth == b.shape.dims[flips_b]


cdef Matrix matrix_of(const Tensor* tensor, bint transposed) noexcept nogil:
    cdef size_t cols = tensor.shape.dims[1]
    return Matrix(<const float*>tensor.data, 1 if transposed else cols, cols if transposed else 1)


cdef bint matmul_shape(OpContext* ctx) noexcept nogil:
    cdef MatrixProducts products
    cdef GemmBatch plain
    if is_plain_product(ctx, &plain):
        ctx.outputs[0].shape.rank = 2
        ctx.outputs[0].shape.dims[0], ctx.outputs[0].shape.dims[1] = plain.rows, plain.cols
        return True
    if not product_sizes(ctx, &products):
        return False
    cdef Shape output = products.batch
    if output.rank != UNKNOWN:
        output.dims[output.rank] = products.rows
        output.dims[output.rank + 1] = products.cols
        output.rank += 2
    return set_output_shape(ctx, 0, &output)


cdef Factor operand_factor(const OpContext* ctx, int index, const void* data, int batch_rank) noexcept nogil:
    cdef const Shape* shape = input_shape(ctx, index)
    cdef Factor factor = factor_of_matrix(data, shape.dims[shape.rank - 1], is_transposed(ctx, index))
    cdef int64_t[MAX_RANK] strides
    cdef int axis
    factor.conjugated = ctx.kernel.variant != MATMUL_SINGLE and is_transposed(ctx, index)
    shape_strides(shape, strides)
    for axis in range(shape.rank - 2):
        if shape.dims[axis] != 1:
            factor.batch_strides[axis + batch_rank + 2 - shape.rank] = strides[axis]
    return factor


cdef void join_batch_to_rows(MatrixProducts* products) noexcept nogil:
    """Matrices of a that follow each other and meet the same b make one taller product, which packs b only once."""
    cdef int axis
    for axis in range(products.batch.rank - 1, -1, -1):
        if products.batch.dims[axis] != 1 and (
                products.b.batch_strides[axis] != 0
                or products.a.batch_strides[axis] != products.rows * products.a.row_stride):
            return
        products.rows *= products.batch.dims[axis]
        products.batch.rank -= 1


cdef bint multiply(OpContext* ctx, const void* a, const void* b) noexcept nogil:
    cdef MatrixProducts products
    if not product_sizes(ctx, &products):
        return False
    products.dtype = ctx.outputs[0].dtype
    products.a = operand_factor(ctx, 0, a, products.batch.rank)
    products.b = operand_factor(ctx, 1, b, products.batch.rank)
    join_batch_to_rows(&products)
    return matrix_products_compute(ctx, &products, ctx.outputs[0].data)


cdef bint matmul_compute(OpContext* ctx) noexcept nogil:
    cdef GemmBatch plain
    if is_plain_product(ctx, &plain):
        return allocated(gemm_batch_f32(ctx.compute, &plain, <float*>ctx.outputs[0].data), ctx.status)
    return multiply(ctx, ctx.inputs[0].data, ctx.inputs[1].data)


cdef bint multiply_integers_with_floats(OpContext* ctx, int integer_index) noexcept nogil:
    cdef const Tensor* integers = ctx.inputs[integer_index]
    cdef float* floats = <float*>memory_alloc_aligned(tensor_bytes(integers))
    if floats == NULL:
        return status_out_of_memory(ctx.status)
    convert_numbers(integers.dtype, integers.data, TF_FLOAT, floats, integers.size)
    cdef bint succeeded = (multiply(ctx, floats, ctx.inputs[1].data) if integer_index == 0
                           else multiply(ctx, ctx.inputs[0].data, floats))
    memory_free(floats)
    return succeeded


cdef bint mixed_matmul_compute(OpContext* ctx) noexcept nogil:
    cdef TF_DataType a = attr_dtype(ctx, "Ta"), b = attr_dtype(ctx, "Tb"), result = attr_dtype(ctx, "Tout")
    cdef bint a_is_byte = dtype_in(a, BYTE_TYPES), b_is_byte = dtype_in(b, BYTE_TYPES)
    if a == b == result or (a_is_byte and b_is_byte and result == TF_INT32):
        return matmul_compute(ctx)
    if result == TF_BFLOAT16 and ((a_is_byte and b == result) or (b_is_byte and a == result)):
        return multiply_integers_with_floats(ctx, 0 if a_is_byte else 1)
    return status_fail(ctx.status, TF_INVALID_ARGUMENT, "there is no kernel that multiplies %s by %s to give %s",
                       dtype_name(a), dtype_name(b), dtype_name(result))


cdef void define_matmul(const char* name, MatMulKind kind, OpFunction compute, int64_t types) noexcept nogil:
    define_op(name, matmul_shape, compute, types, OP_WIDEN_HALVES | OP_WIDEN_INTEGERS).variant = kind


cdef public void define_matmul_ops() noexcept nogil:
    cdef int64_t types = PRODUCT_TYPES | 1 << TF_INT16
    define_matmul("MatMul", MATMUL_SINGLE, matmul_compute, types)
    define_matmul("BatchMatMul", MATMUL_EQUAL_BATCHES, matmul_compute, types)
    define_matmul("BatchMatMulV2", MATMUL_BROADCAST_BATCHES, matmul_compute, types)
    define_matmul("BatchMatMulV3", MATMUL_BROADCAST_BATCHES, mixed_matmul_compute, types | BYTE_TYPES)

"""The product of a sparse and a dense matrix."""

from libc.stdint cimport int32_t, int64_t

from tfc._runtime.core.copy cimport copy_strided
from tfc._runtime.core.dtype cimport COMPLEX_TYPES, FLOAT_TYPES, dtype_size
from tfc._runtime.core.public_types cimport TF_COMPLEX64, TF_DOUBLE, TF_FLOAT, TF_INT32, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport Shape, shape_of_rank
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.ops.conjugation cimport conjugate_tensor
from tfc._runtime.ops.context cimport attr_int, input_as_shape, input_with_rank, merge_dim, scratch_array
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OpContext
from tfc._runtime.ops.numbers cimport Complex, Complex128, Complex64
from tfc._runtime.ops.region cimport fill_tensor
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.sparse_layout cimport SparseLayout, sparse_layout_of


ctypedef fused Factor:
    float
    double
    int32_t
    Complex64
    Complex128

cdef bint sparse_matmul_shape(OpContext* ctx) noexcept nogil:
    cdef int adjoint_a = attr_int(ctx, "adjoint_a") != 0, adjoint_b = attr_int(ctx, "adjoint_b") != 0
    cdef SparseLayout layout
    cdef Shape a, b
    if not (sparse_layout_of(ctx, 0, 1, 2, &layout) and merge_dim(ctx, &layout.rank, 2, "the rank of a and 2")
            and input_as_shape(ctx, 2, "a_shape", &a) and input_with_rank(ctx, 3, 2, "b", &b)):
        return False
    ctx.outputs[0].shape = shape_of_rank(2)
    ctx.outputs[0].shape.dims[0], ctx.outputs[0].shape.dims[1] = a.dims[adjoint_a], b.dims[1 - adjoint_b]
    return merge_dim(ctx, &a.dims[1 - adjoint_a], b.dims[adjoint_b], "the inner sizes of a and b")

cdef void add_scaled_rows(const OpContext* ctx, Factor* b) noexcept nogil:
    cdef int adjoint_a = attr_int(ctx, "adjoint_a") != 0
    cdef int64_t i, col, cols = ctx.outputs[0].shape.dims[1]
    cdef Factor scale
    cdef Factor* dst
    cdef Factor* src
    for i in range(ctx.inputs[1].size):
        scale = (<Factor*>ctx.inputs[1].data)[i]
        if Factor in Complex:
            scale = scale.conjugate() if adjoint_a else scale
        dst = <Factor*>ctx.outputs[0].data + tensor_int(ctx.inputs[0], 2 * i + adjoint_a) * cols
        src = b + tensor_int(ctx.inputs[0], 2 * i + 1 - adjoint_a) * cols
        for col in range(cols):
            dst[col] = dst[col] + scale * src[col]

cdef bint check_entries(OpContext* ctx) noexcept nogil:
    cdef int64_t i, index, size
    for i in range(ctx.inputs[0].size):
        index, size = tensor_int(ctx.inputs[0], i), tensor_int(ctx.inputs[2], i % 2)
        if not 0 <= index < size:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "index %ld has %ld for axis %ld, which is not in "
                               "[0, %ld)", i // 2, index, i % 2, size)
    return True

cdef bint take_adjoint(OpContext* ctx, Tensor* matrix) noexcept nogil:
    """Points the tensor at a conjugated and transposed copy in the scratch memory."""
    cdef int64_t[2] dims = [matrix.shape.dims[1], matrix.shape.dims[0]]
    cdef int64_t[2] src_strides = [1, dims[0]]
    cdef int64_t[2] dst_strides = [dims[1], 1]
    cdef const void* src = matrix.data
    matrix.data = scratch_array(ctx, matrix.size, dtype_size(matrix.dtype))
    if matrix.data != NULL:
        copy_strided(ctx.compute, dtype_size(matrix.dtype), 2, dims, src, src_strides, matrix.data, dst_strides)
        conjugate_tensor(matrix)
    return matrix.data != NULL

cdef bint sparse_matmul_compute(OpContext* ctx) noexcept nogil:
    cdef Tensor b = ctx.inputs[3][0]
    if not (check_entries(ctx) and fill_tensor(ctx, &ctx.outputs[0], NULL)
            and (not attr_int(ctx, "adjoint_b") or take_adjoint(ctx, &b))):
        return False
    if b.dtype == TF_FLOAT:
        add_scaled_rows(ctx, <float*>b.data)
    elif b.dtype == TF_DOUBLE:
        add_scaled_rows(ctx, <double*>b.data)
    elif b.dtype == TF_INT32:
        add_scaled_rows(ctx, <int32_t*>b.data)
    elif b.dtype == TF_COMPLEX64:
        add_scaled_rows(ctx, <Complex64*>b.data)
    else:
        add_scaled_rows(ctx, <Complex128*>b.data)
    return True

cdef public void define_sparse_matmul_ops() noexcept nogil:
    define_op("SparseTensorDenseMatMul", sparse_matmul_shape, sparse_matmul_compute,
              FLOAT_TYPES | COMPLEX_TYPES | 1 << TF_INT32, OP_WIDEN_HALVES)

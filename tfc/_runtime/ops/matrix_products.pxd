# Batches of matrix products over strided operands, for every op that multiplies matrices.

from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.dtype cimport COMPLEX_TYPES, FLOAT_TYPES, INDEX_TYPES
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.shape cimport MAX_RANK, Shape
from tfc._runtime.ops.kernel cimport OpContext


cdef enum:
    PRODUCT_TYPES = FLOAT_TYPES | COMPLEX_TYPES | INDEX_TYPES  # The half types only once widened.

# Strides count elements. One of row_stride and col_stride is 1.
cdef struct Factor:
    const void* data
    int64_t row_stride
    int64_t col_stride
    bint conjugated
    int64_t batch_strides[MAX_RANK]

# For each index within `batch`, a (rows x depth) times b (depth x cols). Only the depth may be 0.
cdef struct MatrixProducts:
    TF_DataType dtype
    Shape batch
    int64_t rows
    int64_t depth
    int64_t cols
    Factor a
    Factor b

# Fills a dense [batch][rows][cols] output. Uses the context's scratch, so no operand may lie there.
cdef extern bint matrix_products_compute(OpContext* ctx, const MatrixProducts* products, void* output) noexcept nogil

# A dense matrix, or its transpose, with the same data for the whole batch. `cols` is that of the matrix in memory.
cdef inline Factor factor_of_matrix(const void* data, int64_t cols, bint transposed) noexcept nogil:
    cdef Factor factor
    memset(&factor, 0, sizeof(Factor))
    factor.data = data
    factor.row_stride = 1 if transposed else cols
    factor.col_stride = cols if transposed else 1
    return factor

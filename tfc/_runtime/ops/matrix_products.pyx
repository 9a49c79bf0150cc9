from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport Compute, parallel_for
from tfc._runtime.core.dtype cimport dtype_size
from tfc._runtime.core.public_types cimport TF_COMPLEX64, TF_DOUBLE, TF_FLOAT, TF_INT32, TF_INT64, TF_DataType
from tfc._runtime.core.shape cimport Shape, shape_size
from tfc._runtime.core.status cimport allocated
from tfc._runtime.ops.bindings.gemm cimport GemmBatch, Matrix, gemm_batch_f32
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.numbers cimport Complex128, Complex64


cdef enum:
    OFFSETS_AT_ONCE = 256  # Few enough for the stack, and enough to share between threads.

ctypedef fused Element:
    double
    int32_t
    int64_t
    Complex64
    Complex128

cdef struct PlainProducts:
    const MatrixProducts* products
    void* output


cdef size_t batch_offset(const Shape* batch, const Factor* factor, size_t index) noexcept nogil:
    cdef size_t offset = 0
    cdef int axis
    for axis in range(batch.rank - 1, -1, -1):
        offset += index % batch.dims[axis] * factor.batch_strides[axis]
        index //= batch.dims[axis]
    return offset


cdef bint multiply_f32(Compute* compute, const MatrixProducts* products, float* output) noexcept nogil:
    cdef size_t[OFFSETS_AT_ONCE] a_offsets, b_offsets
    cdef size_t i, done = 0, count = shape_size(&products.batch)
    cdef GemmBatch batch = GemmBatch(
        count=0, rows=products.rows, depth=products.depth, cols=products.cols,
        a_offsets=&a_offsets[0], b_offsets=&b_offsets[0],
        a=Matrix(<const float*>products.a.data, products.a.row_stride, products.a.col_stride),
        b=Matrix(<const float*>products.b.data, products.b.row_stride, products.b.col_stride))
    while done < count:
        batch.count = min(count - done, <size_t>OFFSETS_AT_ONCE)
        for i in range(batch.count):
            a_offsets[i] = batch_offset(&products.batch, &products.a, done + i)
            b_offsets[i] = batch_offset(&products.batch, &products.b, done + i)
        if not gemm_batch_f32(compute, &batch, output + done * batch.rows * batch.cols):
            return False
        done += batch.count
    return True


cdef inline Element conjugate_if(bint conjugated, Element value) noexcept nogil:
    if Element is double or Element is int32_t or Element is int64_t:
        return value
    else:
        return value.conjugate() if conjugated else value


cdef void multiply_row(const MatrixProducts* products, size_t index, Element* output) noexcept nogil:
    """Row `index` of the whole output. The inner loop follows the direction in which b is dense."""
    cdef size_t product = index // products.rows
    cdef const Element* a = <const Element*>products.a.data + batch_offset(&products.batch, &products.a, product)
    cdef const Element* b = <const Element*>products.b.data + batch_offset(&products.batch, &products.b, product)
    cdef int64_t k, j, cols = products.cols, depth = products.depth, a_step = products.a.col_stride
    cdef int64_t b_row_stride = products.b.row_stride, b_col_stride = products.b.col_stride
    cdef bint conjugate_a = products.a.conjugated, conjugate_b = products.b.conjugated
    cdef Element value
    a += index % products.rows * products.a.row_stride
    output += index * cols
    if b_row_stride == 1:
        for j in range(cols):
            value = 0
            for k in range(depth):
                value = value + (conjugate_if[Element](conjugate_a, a[k * a_step])
                                 * conjugate_if[Element](conjugate_b, b[j * b_col_stride + k]))
            output[j] = value
        return
    memset(output, 0, cols * sizeof(Element))
    for k in range(depth):
        value = conjugate_if[Element](conjugate_a, a[k * a_step])
        for j in range(cols):
            output[j] = output[j] + value * conjugate_if[Element](conjugate_b, b[k * b_row_stride + j])


cdef void multiply_rows(void* argument, size_t begin, size_t end, int thread) noexcept nogil:
    cdef const PlainProducts* job = <const PlainProducts*>argument
    cdef TF_DataType dtype = job.products.dtype
    cdef size_t index
    for index in range(begin, end):
        if dtype == TF_DOUBLE:
            multiply_row(job.products, index, <double*>job.output)
        elif dtype == TF_INT32:
            multiply_row(job.products, index, <int32_t*>job.output)
        elif dtype == TF_INT64:
            multiply_row(job.products, index, <int64_t*>job.output)
        elif dtype == TF_COMPLEX64:
            multiply_row(job.products, index, <Complex64*>job.output)
        else:
            multiply_row(job.products, index, <Complex128*>job.output)


cdef bint matrix_products_compute(OpContext* ctx, const MatrixProducts* products, void* output) noexcept nogil:
    cdef PlainProducts job = PlainProducts(products=products, output=output)
    cdef size_t rows = shape_size(&products.batch) * products.rows
    if products.depth == 0:
        memset(output, 0, rows * products.cols * dtype_size(products.dtype))
    elif products.dtype == TF_FLOAT:
        return allocated(multiply_f32(ctx.compute, products, <float*>output), ctx.status)
    else:
        parallel_for(ctx.compute.threads, rows, products.depth * products.cols, multiply_rows, &job)
    return True

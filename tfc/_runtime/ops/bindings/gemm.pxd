from tfc._runtime.core.base cimport Compute
from tfc._runtime.ops.bindings.elementwise cimport Program


cdef extern from "kernels/gemm.h" nogil:
    ctypedef struct Epilogue:
        const float* residual
        float low
        float high
        const Program* activation
        size_t output_stride
    ctypedef struct Matrix:
        const float* data
        size_t row_stride
        size_t col_stride
    ctypedef struct GemmBatch:
        size_t count
        size_t rows
        size_t depth
        size_t cols
        Matrix a
        Matrix b
        const size_t* a_offsets
        const size_t* b_offsets
    Epilogue epilogue_none()
    size_t gemm_packed_size(size_t depth, size_t cols)
    bint gemm_packs_losslessly(size_t depth)
    void gemm_unpack(size_t depth, size_t cols, const float* packed, float* weights, size_t row_stride,
                     size_t col_stride)
    void gemm_pack(Compute* compute, size_t depth, size_t cols, Matrix weights, const float* scale, const float* bias,
                   float* packed)
    bint gemm_packed_f32(Compute* compute, size_t rows, size_t depth, size_t cols, const float* input,
                         const float* packed, const Epilogue* epilogue, float* output)
    bint gemm_batch_f32(Compute* compute, const GemmBatch* batch, float* output)

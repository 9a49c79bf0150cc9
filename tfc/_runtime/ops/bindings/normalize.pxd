from tfc._runtime.core.base cimport Compute


cdef extern from "kernels/normalize.h" nogil:
    ctypedef struct Adjustment:
        float scale
        float floor
        float offset
    ctypedef struct RowDivisor:
        bint is_centered
        Adjustment before_root
        Adjustment after_root
    ctypedef struct Normalization:
        size_t rows
        size_t cols
        bint subtracts_mean
        float gain
        RowDivisor divisor
        const float* gamma
        const float* beta
    void normalize_f32(Compute* compute, const Normalization* normalization, const float* input, float* output)

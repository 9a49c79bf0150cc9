from tfc._runtime.core.base cimport Compute


cdef extern from "kernels/reduce.h" nogil:
    ctypedef enum Reduction:
        REDUCTION_SUM, REDUCTION_MAX, REDUCTION_MIN
    void reduce_f32(Compute* compute, Reduction reduction, size_t outer, size_t count, size_t inner, float divisor,
                    const float* input, float* output)

from tfc._runtime.core.base cimport Compute


cdef extern from "kernels/softmax.h" nogil:
    void softmax_f32(Compute* compute, size_t rows, size_t cols, const float* input, float* output)
    void log_softmax_f32(Compute* compute, size_t rows, size_t cols, const float* input, float* output)

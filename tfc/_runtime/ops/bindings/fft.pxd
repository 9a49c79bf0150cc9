from tfc._runtime.core.base cimport Compute


cdef extern from "kernels/fft.h" nogil:
    enum:
        FFT_MAX_RANK

    ctypedef enum FftKind:
        FFT_FORWARD
        FFT_INVERSE
        FFT_FROM_REAL
        FFT_TO_REAL

    ctypedef struct Fft:
        FftKind kind
        bint is_double
        int rank
        size_t batch
        size_t lengths[FFT_MAX_RANK]
        size_t input_dims[FFT_MAX_RANK]

    bint fft_run(Compute* compute, const Fft* fft, const void* input, void* output)

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Compute


cdef extern from "kernels/copy.h" nogil:
    enum:
        COPY_MAX_RANK
    void copy_strided(Compute* compute, size_t element_size, int rank, const int64_t* dims, const void* src,
                      const int64_t* src_strides, void* dst, const int64_t* dst_strides)

from tfc._runtime.core.base cimport Compute
from tfc._runtime.ops.bindings.conv cimport WindowAxis


cdef extern from "kernels/pool.h" nogil:
    ctypedef struct ClippedWindow:
        size_t first
        size_t skipped
        size_t taps
    ClippedWindow clip_window(const WindowAxis* axis, size_t output)
    ctypedef struct PoolGeometry:
        size_t batch
        size_t channels
        WindowAxis depth
        WindowAxis height
        WindowAxis width
    void max_pool_f32(Compute* compute, const PoolGeometry* geometry, const float* input, float* output)
    void zero_padded_max_pool_f32(Compute* compute, const PoolGeometry* geometry, const float* input, float* output)
    void max_pool_gradient_f32(Compute* compute, const PoolGeometry* geometry, const float* input,
                               const float* gradient, float* result)
    void average_pool_f32(Compute* compute, const PoolGeometry* geometry, const float* input, float* output)

from tfc._runtime.core.base cimport Compute
from tfc._runtime.ops.bindings.gemm cimport Epilogue


cdef extern from "kernels/conv.h" nogil:
    ctypedef struct WindowAxis:
        size_t input
        size_t output
        size_t taps
        size_t stride
        size_t dilation
        size_t padding
    ctypedef struct ConvGeometry:
        size_t batch
        size_t in_channels
        size_t out_channels
        size_t groups
        WindowAxis depth
        WindowAxis height
        WindowAxis width
        bint allows_winograd
        size_t input_ring
        bint uses_bfloat16
        bint is_transposed
    ctypedef struct PackingKey:
        pass
    PackingKey conv_packing_key(const ConvGeometry* geometry)
    ctypedef enum Bfloat16Support:
        BFLOAT16_ABSENT, BFLOAT16_FAST
    Bfloat16Support bfloat16_support()
    bint conv_suits_bfloat16(const ConvGeometry* geometry)
    bint conv_can_stride_output(const ConvGeometry* geometry)
    bint conv_packs_losslessly(const ConvGeometry* geometry)
    void conv_unpack(const ConvGeometry* geometry, const float* packed, float* filter)
    size_t conv_packed_size(const ConvGeometry* geometry)
    bint conv_pack(Compute* compute, const ConvGeometry* geometry, const float* filter, const float* scale,
                   const float* bias, float* packed)
    bint conv_f32(Compute* compute, const ConvGeometry* geometry, const float* input, const float* packed,
                  const Epilogue* epilogue, float* output)

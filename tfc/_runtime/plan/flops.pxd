# Nominal work: twice the multiply-adds of the direct algorithm, whichever is really used.

from tfc._runtime.ops.bindings.conv cimport ConvGeometry
from tfc._runtime.ops.convolving cimport convolution_output_pixels
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.plan.fused cimport FusedContraction


# For a product or a convolution among TensorFlow's ops, once it has run. 0 for any other op.
cdef extern double op_flops(const char* op_name, OpContext* ctx) noexcept nogil

cdef inline double convolution_flops(const ConvGeometry* geometry) noexcept nogil:
    cdef size_t windows = convolution_output_pixels(geometry)
    if geometry.is_transposed:
        windows = geometry.batch * geometry.depth.input * geometry.height.input * geometry.width.input
    return (2.0 * windows * geometry.out_channels * (geometry.in_channels // geometry.groups) * geometry.depth.taps
            * geometry.height.taps * geometry.width.taps)

cdef inline double contraction_flops(const FusedContraction* contraction) noexcept nogil:
    cdef const ConvGeometry* geometry = &contraction.geometry
    if contraction.is_convolution:
        return convolution_flops(geometry)
    return 2.0 * geometry.batch * geometry.in_channels * geometry.out_channels

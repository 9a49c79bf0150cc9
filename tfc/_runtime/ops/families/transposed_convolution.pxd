from tfc._runtime.ops.bindings.conv cimport ConvGeometry
from tfc._runtime.ops.kernel cimport OpContext


# As conv_geometry_of, for a Conv2DBackpropInput, Conv3DBackpropInputV2 or DepthwiseConv2dNativeBackpropInput. The
# input of the geometry is the op's input 2.
cdef extern bint transposed_geometry_of(OpContext* ctx, ConvGeometry* geometry) noexcept nogil

cdef enum:
    LEAST_PHASE_CHANNELS = 16  # The images' channels fill the convolution kernel's vectors.

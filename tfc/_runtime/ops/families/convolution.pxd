from tfc._runtime.ops.bindings.conv cimport ConvGeometry
from tfc._runtime.ops.kernel cimport OpContext


# For a Conv2D, Conv3D or DepthwiseConv2dNative whose shape function has passed on fully known shapes: the geometry
# for conv_f32, whose filter is the op's as it lies in memory, with allows_winograd false. Returns false, leaving the
# status alone, if the op has channels first or if an input or the output is empty.
cdef extern bint conv_geometry_of(OpContext* ctx, ConvGeometry* geometry) noexcept nogil

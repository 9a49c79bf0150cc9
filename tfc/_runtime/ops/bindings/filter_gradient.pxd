from tfc._runtime.core.base cimport Compute
from tfc._runtime.ops.bindings.conv cimport ConvGeometry


cdef extern from "kernels/filter_gradient.h" nogil:
    bint filter_gradient_suits(const ConvGeometry* geometry)
    bint filter_gradient_f32(Compute* compute, const ConvGeometry* geometry, const float* images, const float* gradient,
                             float* filter)

# What convolutions and their gradients share. The kernel's variant is a ConvolutionKind.

from tfc._runtime.core.base cimport saturating_mul
from tfc._runtime.core.public_types cimport TF_Code
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.ops.bindings.conv cimport ConvGeometry
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.window cimport Window


cdef enum ConvolutionKind:
    CONVOLUTION_2D
    CONVOLUTION_3D
    CONVOLUTION_DEPTHWISE
    CONVOLUTION_GENERAL  # In two or three dimensions, after any number of batch axes.

# window_from_attrs. TensorFlow's ops differ in the code with which they refuse to step over images or channels.
cdef extern bint convolution_attrs(OpContext* ctx, TF_Code refusal, Window* window) noexcept nogil

# window_slide, with the filter's taps.
cdef extern bint convolution_slide(OpContext* ctx, Window* window, const Shape* images,
                                   const Shape* filter) noexcept nogil

# The same for a gradient, without groups. The shapes must fit out_backprop, input 2, and gain what follows from it.
cdef extern bint convolution_slide_back(OpContext* ctx, Window* window, Shape* images, Shape* filter) noexcept nogil

# Only if the images have channels and the filter is not empty.
cdef extern ConvGeometry convolution_geometry(const OpContext* ctx, const Window* window,
                                              const Shape* filter) noexcept nogil

# conv_f32 for a filter that is not packed, in output 0's dtype: float32 or, unless it is transposed, float64 or int32.
# Uses the context's scratch.
cdef extern bint convolution_run(OpContext* ctx, const ConvGeometry* geometry, const void* input, const void* filter,
                                 void* output) noexcept nogil

cdef inline size_t convolution_output_pixels(const ConvGeometry* geometry) noexcept nogil:
    return saturating_mul(saturating_mul(geometry.batch, geometry.depth.output),
                          saturating_mul(geometry.height.output, geometry.width.output))

"""Transposed convolution by its definition: each pixel of the gradient is spread over its window."""

from libc.string cimport memset

from tfc._runtime.core.base cimport parallel_for
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes
from tfc._runtime.ops.bindings.conv cimport ConvGeometry
from tfc._runtime.ops.convolving cimport convolution_geometry, convolution_output_pixels
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.pixel_window cimport PixelWindow, pixel_window, pixel_window_filter_tap, pixel_window_tap
from tfc._runtime.ops.window cimport Window


cdef struct Transposition:
    ConvGeometry forward
    const double* filter
    const double* gradient
    double* images


cdef void spread_tap(const Transposition* job, size_t index, size_t pixel, size_t tap) noexcept nogil:
    cdef size_t inputs = job.forward.in_channels // job.forward.groups, out_channels = job.forward.out_channels
    cdef size_t outputs = out_channels // job.forward.groups, group, i, j
    cdef const double* gradient = job.gradient + index * out_channels
    cdef const double* weights = job.filter + tap * inputs * out_channels
    cdef double total
    for group in range(job.forward.groups):
        for i in range(inputs):
            total = 0
            for j in range(group * outputs, (group + 1) * outputs):
                total += gradient[j] * weights[i * out_channels + j]
            job.images[pixel * job.forward.in_channels + group * inputs + i] += total


cdef void spread_images(void* argument, size_t begin, size_t end, int thread) noexcept nogil:
    cdef const Transposition* job = <const Transposition*>argument
    cdef const ConvGeometry* forward = &job.forward
    cdef size_t pixels = convolution_output_pixels(forward) // forward.batch, index, z, y, x, tap
    cdef PixelWindow window
    for index in range(begin * pixels, end * pixels):
        window = pixel_window(&forward.depth, &forward.height, &forward.width, index)
        for z in range(window.depth.taps):
            for y in range(window.height.taps):
                tap = pixel_window_filter_tap(&window, forward, z, y)
                for x in range(window.width.taps):
                    spread_tap(job, index, pixel_window_tap(&window, z, y, x), tap + x)


cdef bint transpose_plainly(OpContext* ctx, const Window* window, const void* gradient, void* images) noexcept nogil:
    cdef const Tensor* filter = ctx.inputs[1]
    cdef Transposition job = Transposition(convolution_geometry(ctx, window, &filter.shape), <const double*>filter.data,
                                           <const double*>gradient, <double*>images)
    memset(images, 0, tensor_bytes(&ctx.outputs[0]))
    parallel_for(ctx.compute.threads, window.batch,
                 convolution_output_pixels(&job.forward) // window.batch * filter.size, spread_images, &job)
    return True

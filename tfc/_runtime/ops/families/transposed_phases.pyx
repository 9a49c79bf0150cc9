"""Transposed convolution as ordinary convolutions.

Pixels of the images that lie a whole number of strides apart form a phase, and are all read by the same taps. So a
phase is the gradient convolved, at stride 1, with those taps in reverse order.
"""

from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport divide_up, memory_alloc_aligned, memory_free, saturating_mul
from tfc._runtime.core.dtype cimport dtype_size
from tfc._runtime.core.status cimport allocated
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes, tensor_element
from tfc._runtime.ops.bindings.conv cimport ConvGeometry, WindowAxis
from tfc._runtime.ops.bindings.copy cimport copy_strided
from tfc._runtime.ops.convolving cimport convolution_geometry, convolution_output_pixels, convolution_run
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.window cimport MAX_SPATIAL_RANK, Window, window_kernel_axes


cdef struct Phase:  # Along one axis.
    WindowAxis window  # Over the gradient.
    int64_t last_tap
    int64_t tap_step
    int64_t first_pixel
    int64_t skipped  # The window's first outputs, which fall in the padding of the images.

cdef struct Transposition:
    ConvGeometry forward
    WindowAxis axes[MAX_SPATIAL_RANK]  # The forward ones.
    Phase phases[MAX_SPATIAL_RANK]
    const Tensor* filter
    void* phase_filter
    const void* gradient
    void* images

cdef int64_t tap_period(const WindowAxis* axis) noexcept nogil:
    """Taps this far apart read the same phase."""
    cdef size_t divisor = axis.stride, rest = axis.dilation
    while rest != 0:
        divisor, rest = rest, divisor % rest
    return axis.stride // divisor

cdef bint find_phase(const WindowAxis* axis, int64_t first_tap, Phase* phase) noexcept nogil:
    """False if the taps never reach the phase's pixels."""
    cdef int64_t stride = axis.stride, dilation = axis.dilation, padding = axis.padding, period = tap_period(axis)
    cdef int64_t taps = divide_up(axis.taps - first_tap, period)
    phase.tap_step = period
    phase.last_tap = first_tap + (taps - 1) * period
    phase.first_pixel = ((first_tap * dilation - padding) % stride + stride) % stride
    cdef int64_t start = (phase.first_pixel + padding - phase.last_tap * dilation) // stride
    phase.skipped = max(start, 0)
    if phase.first_pixel >= <int64_t>axis.input or start >= <int64_t>axis.output:
        return False
    cdef int64_t pixels = divide_up(axis.input - phase.first_pixel, stride)
    phase.window = WindowAxis(input=axis.output, output=phase.skipped + pixels, taps=taps, stride=1,
                              dilation=dilation * period // stride, padding=max(-start, 0))
    return True

cdef void gather_filter(OpContext* ctx, const Transposition* job) noexcept nogil:
    """From [taps][inputs][groups][outputs] to [the phase's taps, reversed][outputs][groups][inputs]."""
    cdef int64_t groups = job.forward.groups
    cdef int64_t inputs = job.forward.in_channels // groups, outputs = job.forward.out_channels // groups
    cdef int64_t[6] dims = [0, 0, 0, outputs, groups, inputs]
    cdef int64_t[6] src_strides = [0, 0, 0, 1, outputs, groups * outputs]
    cdef int64_t[6] dst_strides = [0, 0, 0, groups * inputs, inputs, 1]
    cdef int64_t offset = 0, src_stride = inputs * groups * outputs, dst_stride = src_stride
    cdef int i
    for i in range(MAX_SPATIAL_RANK - 1, -1, -1):
        dims[i] = job.phases[i].window.taps
        src_strides[i] = -job.phases[i].tap_step * src_stride if dims[i] > 1 else 0
        dst_strides[i] = dst_stride
        offset += job.phases[i].last_tap * src_stride
        src_stride *= job.axes[i].taps
        dst_stride *= dims[i]
    copy_strided(ctx.compute, dtype_size(job.filter.dtype), 6, dims, tensor_element(job.filter, offset), src_strides,
                 job.phase_filter, dst_strides)

cdef void scatter_phase(OpContext* ctx, const Transposition* job, const void* pixels) noexcept nogil:
    cdef int64_t channels = job.forward.in_channels, size = dtype_size(job.filter.dtype)
    cdef int64_t[5] dims = [job.forward.batch, 0, 0, 0, channels]
    cdef int64_t[5] src_strides = [channels, 0, 0, 0, 1]
    cdef int64_t[5] dst_strides = [channels, 0, 0, 0, 1]
    cdef int64_t src_offset = 0, dst_offset = 0
    cdef const Phase* phase
    cdef int i
    for i in range(MAX_SPATIAL_RANK - 1, -1, -1):
        phase = &job.phases[i]
        dims[i + 1] = phase.window.output - phase.skipped
        src_strides[i + 1] = src_strides[0]
        dst_strides[i + 1] = dst_strides[0] * job.axes[i].stride if dims[i + 1] > 1 else 0
        src_offset += phase.skipped * src_strides[0]
        dst_offset += phase.first_pixel * dst_strides[0]
        src_strides[0] *= phase.window.output
        dst_strides[0] *= job.axes[i].input
    copy_strided(ctx.compute, size, 5, dims, <const char*>pixels + src_offset * size, src_strides,
                 <char*>job.images + dst_offset * size, dst_strides)

cdef bint has_one_phase(const Transposition* job) noexcept nogil:
    """Whether a single convolution gives exactly the images."""
    cdef Phase phase
    cdef int i
    for i in range(MAX_SPATIAL_RANK):
        if job.axes[i].stride != 1 or not find_phase(&job.axes[i], 0, &phase) or phase.skipped > 0:
            return False
    return True

cdef bint convolve_phase(OpContext* ctx, const Transposition* job) noexcept nogil:
    cdef ConvGeometry geometry = job.forward
    geometry.in_channels, geometry.out_channels = job.forward.out_channels, job.forward.in_channels
    geometry.depth, geometry.height, geometry.width = job.phases[0].window, job.phases[1].window, job.phases[2].window
    gather_filter(ctx, job)
    if has_one_phase(job):
        return convolution_run(ctx, &geometry, job.gradient, job.phase_filter, job.images)
    cdef void* pixels = memory_alloc_aligned(
        saturating_mul(convolution_output_pixels(&geometry), geometry.out_channels * dtype_size(job.filter.dtype)))
    cdef bint succeeded = (allocated(pixels != NULL, ctx.status)
                           and convolution_run(ctx, &geometry, job.gradient, job.phase_filter, pixels))
    if succeeded:
        scatter_phase(ctx, job, pixels)
    memory_free(pixels)
    return succeeded

cdef bint convolve_phases(OpContext* ctx, Transposition* job, int axis) noexcept nogil:
    """Every combination of the phases of this axis and the later ones."""
    cdef int64_t first_tap
    if axis == MAX_SPATIAL_RANK:
        return convolve_phase(ctx, job)
    for first_tap in range(min(tap_period(&job.axes[axis]), <int64_t>job.axes[axis].taps)):
        if find_phase(&job.axes[axis], first_tap, &job.phases[axis]) and not convolve_phases(ctx, job, axis + 1):
            return False
    return True

cdef bint transpose_by_phases(OpContext* ctx, const Window* window, const void* gradient, void* images) noexcept nogil:
    cdef Transposition job
    job.filter, job.gradient, job.images = ctx.inputs[1], gradient, images
    job.forward = convolution_geometry(ctx, window, &job.filter.shape)
    window_kernel_axes(window, &job.axes[0], &job.axes[1], &job.axes[2])
    if not has_one_phase(&job):
        memset(images, 0, tensor_bytes(&ctx.outputs[0]))
    job.phase_filter = memory_alloc_aligned(tensor_bytes(job.filter))
    cdef bint succeeded = allocated(job.phase_filter != NULL, ctx.status) and convolve_phases(ctx, &job, 0)
    memory_free(job.phase_filter)
    return succeeded

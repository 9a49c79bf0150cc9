"""The gradient of a maximum pooling's gradient: each window takes a value from where its first maximum lies."""

from libc.stdint cimport int32_t, int64_t, uint64_t

from tfc._runtime.core.base cimport parallel_for
from tfc._runtime.core.dtype cimport REAL_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.shape cimport Shape, shape_merge, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_release
from tfc._runtime.ops.bindings.pool cimport PoolGeometry
from tfc._runtime.ops.context cimport input_shape
from tfc._runtime.ops.families.pooling cimport (
    POOLING_3D, POOLING_3D_TYPES, POOLING_LIST_INPUTS, pooling_geometry, pooling_shape, pooling_window,
)
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OP_WIDEN_INTEGERS, OpContext
from tfc._runtime.ops.numbers cimport Real, dispatch_real
from tfc._runtime.ops.pixel_window cimport PixelWindow, pixel_window, pixel_window_tap
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.window cimport Window, window_compute, window_input


cdef struct Selection:
    PoolGeometry geometry
    TF_DataType dtype
    const void* input
    const void* maxima
    const void* values
    void* output
    size_t begin  # The output pixels to visit.
    size_t end


cdef bint has_shape(OpContext* ctx, int index, const char* what, Shape* expected) noexcept nogil:
    return shape_merge(expected, input_shape(ctx, index)) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "%s must have shape %s, but has %s", what, shape_text(expected).chars,
        shape_text(input_shape(ctx, index)).chars)


cdef bint selection_shape(OpContext* ctx) noexcept nogil:
    cdef Shape images = ctx.inputs[0].shape
    return pooling_shape(ctx) and has_shape(ctx, 1, "orig_output", &ctx.outputs[0].shape) and has_shape(
        ctx, 2, "grad", &images)


cdef Real value_at_maximum(const Selection* task, const PixelWindow* window, size_t channel,
                           Real maximum) noexcept nogil:
    cdef size_t z, y, x, offset
    for z in range(window.depth.taps):
        for y in range(window.height.taps):
            for x in range(window.width.taps):
                offset = pixel_window_tap(window, z, y, x) * task.geometry.channels + channel
                if (<const Real*>task.input)[offset] == maximum:
                    return (<const Real*>task.values)[offset]
    return 0


cdef void select_values(void* argument, Real* output) noexcept nogil:
    cdef const Selection* task = <const Selection*>argument
    cdef size_t pixel, i, channels = task.geometry.channels
    cdef const Real* maxima = <const Real*>task.maxima
    cdef PixelWindow window
    for pixel in range(task.begin, task.end):
        window = pixel_window(&task.geometry.depth, &task.geometry.height, &task.geometry.width, pixel)
        for i in range(channels):
            output[pixel * channels + i] = value_at_maximum(task, &window, i, <Real>maxima[pixel * channels + i])


cdef void select_pixels(void* argument, size_t begin, size_t end, int worker) noexcept nogil:
    cdef Selection task = (<Selection*>argument)[0]
    task.begin, task.end = begin, end
    dispatch_real(task.dtype, &task, task.output, select_values[float], select_values[double], select_values[int32_t],
                  select_values[int64_t], select_values[uint64_t])


cdef bint select_from(OpContext* ctx, const Window* window, const void* values, void* output) noexcept nogil:
    cdef Tensor input, maxima
    cdef Selection task
    if not window_input(ctx, window, 0, &input):
        return False
    cdef bint succeeded = window_input(ctx, window, 1, &maxima)
    if succeeded:
        task.geometry, task.dtype = pooling_geometry(window), input.dtype
        task.input, task.maxima, task.values, task.output = input.data, maxima.data, values, output
        parallel_for(ctx.compute.threads, maxima.size // window.channels, 8 * window.channels, select_pixels, &task)
        tensor_release(&maxima)
    tensor_release(&input)
    return succeeded


cdef bint selection_compute(OpContext* ctx) noexcept nogil:
    cdef Window window
    return pooling_window(ctx, input_shape(ctx, 0), &window) and window_compute(ctx, &window, 2, select_from)


cdef void define_selection(const char* name, int64_t types, int flags) noexcept nogil:
    define_op(name, selection_shape, selection_compute, types, OP_WIDEN_HALVES | OP_WIDEN_INTEGERS).variant = flags


cdef public void define_pooling_second_gradient_ops() noexcept nogil:
    define_selection("MaxPoolGradGrad", REAL_TYPES, 0)
    define_selection("MaxPoolGradGradV2", REAL_TYPES, POOLING_LIST_INPUTS)
    define_selection("MaxPool3DGradGrad", POOLING_3D_TYPES, POOLING_3D)

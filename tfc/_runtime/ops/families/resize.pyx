"""Resizing images. Positions are computed in float32, whose rounding decides which pixels are read."""

from libc.math cimport floorf, roundf
from libc.stdint cimport INT32_MAX, int16_t, int32_t, int64_t, int8_t, uint16_t, uint8_t
from libc.string cimport memcpy

from tfc._runtime.core.base cimport MEMORY_ALIGNMENT, align_up, parallel_for
from tfc._runtime.core.dtype cimport REAL_TYPES, dtype_size
from tfc._runtime.core.public_types cimport (
    TF_FLOAT, TF_INT16, TF_INT32, TF_INT64, TF_INT8, TF_INVALID_ARGUMENT, TF_UINT16, TF_UINT8, TF_DataType,
)
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_element
from tfc._runtime.ops.context cimport attr_int, input_as_shape, input_with_rank, scratch_array, set_output_shape
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OpContext
from tfc._runtime.ops.registry cimport define_op


cdef enum:
    NEAREST_SIZE_LIMIT = 1 << 24  # From here on, float32 cannot name every pixel.
    NO_ROW = -1

ctypedef fused Pixel:
    int8_t
    uint8_t
    int16_t
    uint16_t
    int32_t
    int64_t
    float
    double

cdef struct Resizing:
    const Tensor* images
    void* output
    int64_t height  # Of the output.
    int64_t width
    int64_t channels
    const Sample* rows
    const Sample* cols
    float* lines  # Two rows of the output's size for each thread.


cdef bint check_images(OpContext* ctx, const Shape* images) noexcept nogil:
    cdef int64_t limit = NEAREST_SIZE_LIMIT if ctx.kernel.variant == SAMPLING_NEAREST else INT32_MAX
    if images.dims[1] == 0 or images.dims[2] == 0 or images.dims[3] == 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "images of shape %s have no pixels or no channels",
                           shape_text(images).chars)
    return max(images.dims[1], images.dims[2]) < limit or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "the height and the width of %s must be below %ld", shape_text(images).chars,
        limit)


cdef bint resize_check_alignment(OpContext* ctx) noexcept nogil:
    return not (attr_int(ctx, "align_corners") and attr_int(ctx, "half_pixel_centers")) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "align_corners and half_pixel_centers exclude each other")


cdef bint resize_set_output(OpContext* ctx, Shape images, int size_index) noexcept nogil:
    cdef Shape size
    if not input_as_shape(ctx, size_index, "size", &size):
        return False
    if size.rank != UNKNOWN and size.rank != 2:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "size must have 2 elements, but has %d", size.rank)
    if size.dims[0] == 0 or size.dims[1] == 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "size must be positive, but is %s", shape_text(&size).chars)
    images.dims[1] = size.dims[0]
    images.dims[2] = size.dims[1]
    return set_output_shape(ctx, 0, &images)


cdef bint resize_shape(OpContext* ctx) noexcept nogil:
    cdef Shape images
    return (resize_check_alignment(ctx) and input_with_rank(ctx, 0, 4, "images", &images)
            and check_images(ctx, &images) and resize_set_output(ctx, images, 1))


cdef void resize_samples(const OpContext* ctx, int64_t source_size, int64_t size, Sample* samples) noexcept nogil:
    cdef int64_t i
    cdef bint aligns_corners = attr_int(ctx, "align_corners")
    cdef float scale = resize_scale(ctx, source_size, size)
    cdef float centre = 0.5 if attr_int(ctx, "half_pixel_centers") else 0
    cdef float scaled, position
    for i in range(size):
        scaled = rounded_product(<float>i + centre, scale)
        if ctx.kernel.variant == SAMPLING_NEAREST:
            samples[i].low = nearest_inside(roundf(scaled) if aligns_corners else floorf(scaled), source_size)
        else:
            position = scaled - centre
            samples[i] = sample_between(position, source_size)


cdef bint resize(OpContext* ctx, size_t line_count,
                 void (*fill_rows)(void*, size_t, size_t, int) noexcept nogil) noexcept nogil:
    cdef const int64_t* dims = ctx.outputs[0].shape.dims
    cdef size_t line_size = dims[2] * dims[3]
    cdef size_t sample_bytes = align_up((dims[1] + dims[2]) * sizeof(Sample), MEMORY_ALIGNMENT)
    cdef Sample* samples = <Sample*>scratch_array(ctx, sample_bytes + line_count * line_size * sizeof(float), 1)
    if samples == NULL:
        return False
    cdef Resizing job = Resizing(images=ctx.inputs[0], output=ctx.outputs[0].data, height=dims[1], width=dims[2],
                                 channels=dims[3], rows=samples, cols=samples + dims[1],
                                 lines=<float*>(<char*>samples + sample_bytes))
    resize_samples(ctx, job.images.shape.dims[1], dims[1], samples)
    resize_samples(ctx, job.images.shape.dims[2], dims[2], samples + dims[1])
    parallel_for(ctx.compute.threads, dims[0] * dims[1], line_size // 2 + 4 * dims[2], fill_rows, &job)
    return True


cdef inline int64_t source_row(const Resizing* job, int64_t row, int64_t y) noexcept nogil:
    """Row y of the image that an output row belongs to. Rows are numbered across the whole batch."""
    return row // job.height * job.images.shape.dims[1] + y


cdef inline void* source_line(const Resizing* job, int64_t row) noexcept nogil:
    return tensor_element(job.images, row * job.images.shape.dims[2] * job.channels)


cdef inline bint keeps_size(const Resizing* job) noexcept nogil:
    return job.height == job.images.shape.dims[1] and job.width == job.images.shape.dims[2]


cdef void copy_nearest_rows(void* argument, size_t begin, size_t end, int thread) noexcept nogil:
    cdef const Resizing* job = <const Resizing*>argument
    cdef size_t row, pixel_bytes = job.channels * dtype_size(job.images.dtype), line_bytes = job.width * pixel_bytes
    cdef const char* previous = NULL
    cdef const char* source
    cdef char* line
    cdef int64_t x
    for row in range(begin, end):
        line = <char*>job.output + row * line_bytes
        source = <const char*>source_line(job, source_row(job, row, job.rows[row % job.height].low))
        if source == previous:
            memcpy(line, line - line_bytes, line_bytes)
        else:
            for x in range(job.width):
                memcpy(line + x * pixel_bytes, source + job.cols[x].low * pixel_bytes, pixel_bytes)
        previous = source


cdef void stretch_pixels(const Resizing* job, Pixel* source, float* line) noexcept nogil:
    cdef int64_t x, i, channels = job.channels
    cdef const Pixel* low
    cdef const Pixel* high
    cdef float weight
    if keeps_size(job):  # Interpolation would turn infinities into NaN.
        for i in range(job.width * channels):
            line[i] = <float>source[i]
        return
    for x in range(job.width):
        low = source + job.cols[x].low * channels
        high = source + job.cols[x].high * channels
        weight = job.cols[x].weight
        for i in range(channels):
            line[x * channels + i] = <float>low[i] + (<float>high[i] - <float>low[i]) * weight


cdef void stretch_row(const Resizing* job, int64_t row, float* line) noexcept nogil:
    """Gives a row of the images the output's width."""
    cdef void* source = source_line(job, row)
    cdef TF_DataType dtype = job.images.dtype
    if dtype == TF_INT8:
        stretch_pixels(job, <int8_t*>source, line)
    elif dtype == TF_UINT8:
        stretch_pixels(job, <uint8_t*>source, line)
    elif dtype == TF_INT16:
        stretch_pixels(job, <int16_t*>source, line)
    elif dtype == TF_UINT16:
        stretch_pixels(job, <uint16_t*>source, line)
    elif dtype == TF_INT32:
        stretch_pixels(job, <int32_t*>source, line)
    elif dtype == TF_INT64:
        stretch_pixels(job, <int64_t*>source, line)
    elif dtype == TF_FLOAT:
        stretch_pixels(job, <float*>source, line)
    else:
        stretch_pixels(job, <double*>source, line)


cdef const float* stretched_row(const Resizing* job, int64_t row, float* lines, int64_t* held_rows) noexcept nogil:
    """Keeps one even and one odd row, as each output row mixes neighbours and the next often mixes the same ones."""
    cdef float* line = lines + row % 2 * job.width * job.channels
    if held_rows[row % 2] != row:
        held_rows[row % 2] = row
        stretch_row(job, row, line)
    return line


cdef void interpolate_rows(void* argument, size_t begin, size_t end, int thread) noexcept nogil:
    cdef const Resizing* job = <const Resizing*>argument
    cdef size_t row, i, line_size = job.width * job.channels
    cdef float* lines = job.lines + 2 * thread * line_size
    cdef int64_t[2] held_rows = [NO_ROW, NO_ROW]
    cdef const float* low
    cdef const float* high
    cdef float* line
    cdef Sample sample
    for row in range(begin, end):
        line = <float*>job.output + row * line_size
        if keeps_size(job):
            stretch_row(job, row, line)
            continue
        sample = job.rows[row % job.height]
        low = stretched_row(job, source_row(job, row, sample.low), lines, held_rows)
        high = stretched_row(job, source_row(job, row, sample.high), lines, held_rows)
        for i in range(line_size):
            line[i] = low[i] + (high[i] - low[i]) * sample.weight


cdef bint bilinear_compute(OpContext* ctx) noexcept nogil:
    return resize(ctx, 2 * ctx.compute.threads, interpolate_rows)


cdef bint nearest_compute(OpContext* ctx) noexcept nogil:
    return resize(ctx, 0, copy_nearest_rows)


cdef public void define_resize_ops() noexcept nogil:
    define_op("ResizeBilinear", resize_shape, bilinear_compute, REAL_TYPES, OP_WIDEN_HALVES).variant = SAMPLING_BILINEAR
    define_op("ResizeNearestNeighbor", resize_shape, nearest_compute, REAL_TYPES, 0).variant = SAMPLING_NEAREST

"""Transposed convolution by overlapping patches.

A matrix product turns each pixel of the gradient into a patch of the filter's size, and the patches are added to the
images where they overlap. That happens for a band of rows at a time, so that the patches stay in the cache.
Rows are numbered across the whole batch.
"""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport divide_up, memory_alloc_aligned, memory_free, parallel_for, saturating_mul
from tfc._runtime.core.dtype cimport dtype_size
from tfc._runtime.core.public_types cimport TF_DOUBLE, TF_FLOAT, TF_DataType
from tfc._runtime.core.shape cimport shape_of_rank
from tfc._runtime.core.status cimport allocated
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.matrix_products cimport MatrixProducts, factor_of_matrix, matrix_products_compute
from tfc._runtime.ops.window cimport SpatialAxis, Window


cdef enum:
    BAND_BYTES = 512 * 1024
    LEAST_BAND_PIXELS = 256  # Each band packs the filter again.

ctypedef fused Element:
    float
    double
    int32_t

cdef struct Band:
    const Window* window
    TF_DataType dtype
    void* patches  # [gradient row][x][filter row][filter column][channel]
    int64_t begin  # Rows of the gradient.
    int64_t end
    void* images
    int64_t first_row  # Rows of the images.
    int64_t cleared_rows


cdef void add_filter_row(const Window* window, const Element* patches, Element* line) noexcept nogil:
    """Adds one filter row of each patch of a gradient row."""
    cdef const SpatialAxis* width = &window.axes[1]
    cdef int64_t channels = window.channels, patch_size = window.axes[0].taps * width.taps * channels
    cdef int64_t x, tap, position, i
    for x in range(width.output):
        for tap in range(width.taps):
            position = x * width.stride + tap * width.dilation - width.before
            if 0 <= position < width.input:
                for i in range(channels):
                    line[position * channels + i] += patches[x * patch_size + tap * channels + i]


cdef void add_to_row(const Band* band, int64_t row, Element* images) noexcept nogil:
    cdef const SpatialAxis* height = &band.window.axes[0]
    cdef const SpatialAxis* width = &band.window.axes[1]
    cdef int64_t line_size = width.input * band.window.channels, tap, start, source
    cdef Element* line = images + row * line_size
    if row >= band.cleared_rows:
        memset(line, 0, line_size * sizeof(Element))
    for tap in range(height.taps):
        start = row % height.input + height.before - tap * height.dilation
        if start < 0 or start % height.stride != 0 or start // height.stride >= height.output:
            continue
        source = row // height.input * height.output + start // height.stride
        if band.begin <= source < band.end:
            source = ((source - band.begin) * width.output * height.taps + tap) * width.taps * band.window.channels
            add_filter_row[Element](band.window, <const Element*>band.patches + source, line)


cdef void add_to_rows(void* argument, size_t begin, size_t end, int thread) noexcept nogil:
    cdef const Band* band = <const Band*>argument
    cdef int64_t row
    for row in range(band.first_row + <int64_t>begin, band.first_row + <int64_t>end):
        if band.dtype == TF_FLOAT:
            add_to_row(band, row, <float*>band.images)
        elif band.dtype == TF_DOUBLE:
            add_to_row(band, row, <double*>band.images)
        else:
            add_to_row(band, row, <int32_t*>band.images)


cdef int64_t image_row(const SpatialAxis* height, int64_t gradient_row, int64_t offset) noexcept nogil:
    """The row at an offset from the start of a gradient row's window, or the nearer end of its image."""
    cdef int64_t y = gradient_row % height.output * height.stride + offset - height.before
    return gradient_row // height.output * height.input + min(max(y, 0), height.input)


cdef void add_band(OpContext* ctx, Band* band) noexcept nogil:
    """Also clears each row of the images on first passing it, whether or not a patch covers it."""
    cdef const Window* window = band.window
    cdef const SpatialAxis* height = &window.axes[0]
    cdef int64_t end_row = image_row(height, band.end - 1, (height.taps - 1) * height.dilation + 1)
    if band.end == window.batch * height.output:
        end_row = window.batch * height.input
    band.first_row = min(image_row(height, band.begin, 0), band.cleared_rows)
    parallel_for(ctx.compute.threads, end_row - band.first_row,
                 window.axes[1].output * window.axes[1].taps * window.channels, add_to_rows, band)
    band.cleared_rows = end_row


cdef bint transpose_by_patches(OpContext* ctx, const Window* window, const void* gradient, void* images) noexcept nogil:
    cdef const Tensor* filter = ctx.inputs[1]
    cdef int64_t width = window.axes[1].output, rows = window.batch * window.axes[0].output
    cdef int64_t depth = filter.shape.dims[3], patch_size = filter.size // depth
    cdef size_t element_size = dtype_size(filter.dtype), row_bytes = saturating_mul(width, patch_size * element_size)
    cdef int64_t band_rows = min(<int64_t>max(BAND_BYTES // row_bytes, divide_up(LEAST_BAND_PIXELS, width)), rows)
    cdef MatrixProducts products = MatrixProducts(
        dtype=filter.dtype, batch=shape_of_rank(0), rows=0, depth=depth, cols=patch_size,
        a=factor_of_matrix(gradient, depth, False), b=factor_of_matrix(filter.data, depth, True))
    cdef Band band = Band(window=window, dtype=filter.dtype, begin=0, end=0, images=images, first_row=0, cleared_rows=0,
                          patches=memory_alloc_aligned(saturating_mul(band_rows, row_bytes)))
    cdef bint succeeded = allocated(band.patches != NULL, ctx.status)
    while succeeded and band.begin < rows:
        band.end = min(band.begin + band_rows, rows)
        products.rows = (band.end - band.begin) * width
        products.a.data = <const char*>gradient + band.begin * width * depth * element_size
        succeeded = matrix_products_compute(ctx, &products, band.patches)
        if succeeded:
            add_band(ctx, &band)
        band.begin = band.end
    memory_free(band.patches)
    return succeeded

# The input pixels under one output pixel's window, for loops that have no C kernel. Pixels are numbered across the
# whole batch.

from tfc._runtime.ops.bindings.conv cimport ConvGeometry, WindowAxis
from tfc._runtime.ops.bindings.pool cimport ClippedWindow, clip_window


cdef struct PixelWindow:
    ClippedWindow depth
    ClippedWindow height
    ClippedWindow width
    size_t first
    size_t depth_step
    size_t height_step
    size_t width_step

cdef inline PixelWindow pixel_window(const WindowAxis* depth, const WindowAxis* height, const WindowAxis* width,
                                     size_t output_pixel) noexcept nogil:
    cdef size_t row = output_pixel // width.output, plane = row // height.output, image = plane // depth.output
    cdef PixelWindow window
    window.depth = clip_window(depth, plane % depth.output)
    window.height = clip_window(height, row % height.output)
    window.width = clip_window(width, output_pixel % width.output)
    window.first = (image * depth.input + window.depth.first) * height.input + window.height.first
    window.first = window.first * width.input + window.width.first
    window.depth_step = depth.dilation * height.input * width.input
    window.height_step = height.dilation * width.input
    window.width_step = width.dilation
    return window

# How many of the window's taps lie within the input.
cdef inline size_t pixel_window_size(const PixelWindow* window) noexcept nogil:
    return window.depth.taps * window.height.taps * window.width.taps

# Where the first of a row of those taps lies among all the taps of a filter.
cdef inline size_t pixel_window_filter_tap(const PixelWindow* window, const ConvGeometry* geometry, size_t z,
                                           size_t y) noexcept nogil:
    cdef size_t row = (window.depth.skipped + z) * geometry.height.taps + window.height.skipped + y
    return row * geometry.width.taps + window.width.skipped

# The input pixel of a tap, counted from the first one that lies within the input.
cdef inline size_t pixel_window_tap(const PixelWindow* window, size_t z, size_t y, size_t x) noexcept nogil:
    return window.first + z * window.depth_step + y * window.height_step + x * window.width_step

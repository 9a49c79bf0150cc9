# Uncompressed BMP files of 8, 24 or 32 bits a pixel. As in TensorFlow, 8 bits are a gray level, whatever the palette.

from libc.stdint cimport int64_t, uint8_t

from tfc._runtime.core.base cimport Slice
from tfc._runtime.core.status cimport Status


cdef struct Bmp:
    const uint8_t* top_row
    int64_t row_stride  # Negative in most files, which begin at the bottom.
    int64_t height
    int64_t width
    int64_t channels

cdef extern bint bmp_parse(Slice file, Bmp* bmp, Status* status) noexcept nogil

# As RGB or RGBA, or with the file's one channel.
cdef extern void bmp_read_pixels(const Bmp* bmp, int64_t channels, uint8_t* pixels) noexcept nogil

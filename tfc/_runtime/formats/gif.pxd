# GIF files, read as TensorFlow reads them: the canvas is as large as the largest frame, whatever the header says, it
# starts black, and each frame is drawn over the one before. A damaged file ends with its last whole frame.

from libc.stdint cimport int64_t, uint8_t

from tfc._runtime.core.base cimport Slice
from tfc._runtime.core.status cimport Status


cdef struct Gif:
    Slice blocks  # All that follows the header and its palette.
    Slice palette  # May be empty.
    int64_t frames
    int64_t height
    int64_t width

# Takes time in proportion to the file's size, and no memory. Succeeds only if the data hold a frame's every pixel.
cdef extern bint gif_parse(Slice file, Gif* gif, Status* status) noexcept nogil

# The first gif.frames frames as RGB. The caller may have lowered that number.
cdef extern bint gif_read_pixels(const Gif* gif, uint8_t* pixels, Status* status) noexcept nogil

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from tfc._runtime.core.base cimport Slice, align_up
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, status_fail


cdef enum:
    PIXELS_OFFSET_AT = 10
    WIDTH_AT = 18
    HEIGHT_AT = 22
    BITS_AT = 28
    SHORTEST_HEADER = 32
    PIXEL_LIMIT = (1 << 28) - 1


cdef int64_t int32_at(Slice file, size_t offset) noexcept nogil:
    cdef int32_t value
    memcpy(&value, file.data + offset, sizeof(value))
    return value


cdef bint bmp_parse(Slice file, Bmp* bmp, Status* status) noexcept nogil:
    if file.size < SHORTEST_HEADER:
        return status_fail(status, TF_INVALID_ARGUMENT, "the BMP's header is cut short")
    cdef int64_t start = int32_at(file, PIXELS_OFFSET_AT), height = int32_at(file, HEIGHT_AT)
    cdef int bits = <int16_t>int32_at(file, BITS_AT)
    bmp.height = max(height, -height)
    bmp.width = int32_at(file, WIDTH_AT)
    bmp.channels = bits // 8
    if bmp.channels not in (1, 3, 4):
        return status_fail(status, TF_INVALID_ARGUMENT, "a BMP must have 8, 24 or 32 bits a pixel, but has %d", bits)
    if not 0 < bmp.height * bmp.width < PIXEL_LIMIT:
        return status_fail(status, TF_INVALID_ARGUMENT,
                           "a BMP of %ld by %ld is empty or too large: it must have fewer than 2^28 - 1 pixels",
                           bmp.width, bmp.height)
    cdef int64_t row_size = align_up(bmp.width * bmp.channels, 4)
    if start < 0 or start + bmp.height * row_size != <int64_t>file.size:
        return status_fail(status, TF_INVALID_ARGUMENT, "the BMP has %zu bytes, but its header calls for %ld",
                           file.size, start + bmp.height * row_size)
    bmp.top_row = <const uint8_t*>file.data + start + (0 if height < 0 else (height - 1) * row_size)
    bmp.row_stride = row_size if height < 0 else -row_size
    return True


cdef void bmp_read_pixels(const Bmp* bmp, int64_t channels, uint8_t* pixels) noexcept nogil:
    cdef const uint8_t* source
    cdef int64_t y, x, i
    for y in range(bmp.height):
        for x in range(bmp.width):
            source = bmp.top_row + y * bmp.row_stride + x * bmp.channels
            for i in range(min(channels, 3)):
                pixels[i] = source[0 if bmp.channels == 1 else 2 - i]
            if channels == 4:
                pixels[3] = source[3] if bmp.channels == 4 else 255
            pixels += channels

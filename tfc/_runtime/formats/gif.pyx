from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy, memset

from tfc._runtime.core.base cimport Slice, divide_up
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, status_fail
from tfc._runtime.formats.gif_lzw cimport (
    LZW_CODES, LzwReader, gif_take, gif_take_block, lzw_expand, lzw_next, lzw_start,
)


cdef enum:
    HEADER_SIZE = 13
    HEADER_FLAGS_AT = 10
    DESCRIPTOR_SIZE = 9
    DESCRIPTOR_FLAGS_AT = 8
    CONTROL_SIZE = 4
    PIXEL_LIMIT = 1 << 29  # Of all frames together.

cdef enum:
    EXTENSION_MARK = 0x21
    FRAME_MARK = 0x2C
    CONTROL_LABEL = 0xF9

cdef enum:
    HAS_PALETTE = 0x80
    IS_INTERLACED = 0x40
    HAS_TRANSPARENCY = 0x01


cdef struct GifFrame:
    int64_t left
    int64_t top
    int64_t width
    int64_t height
    bint is_interlaced
    int transparent_index  # -1 for none.
    Slice palette
    int literal_width
    Slice codes


cdef int byte_at(Slice bytes, size_t offset) noexcept nogil:
    return <uint8_t>bytes.data[offset]


cdef int uint16_at(Slice bytes, size_t offset) noexcept nogil:
    return byte_at(bytes, offset) | byte_at(bytes, offset + 1) << 8


cdef bint take_palette(Slice* input, int flags, Slice* palette) noexcept nogil:
    return not flags & HAS_PALETTE or gif_take(input, 3 * (2 << (flags & 7)), palette)


cdef bint take_chain(Slice* input, Slice* first) noexcept nogil:
    if not gif_take_block(input, first):
        return False
    cdef Slice block = first[0]
    while block.size:
        if not gif_take_block(input, &block):
            return False
    return True


cdef bint take_extensions(Slice* input, int* transparent_index) noexcept nogil:
    """Whether a frame follows them. Of several graphic controls, the first counts."""
    cdef Slice mark, label, block
    cdef bint has_control = False
    transparent_index[0] = -1
    while gif_take(input, 1, &mark):
        if byte_at(mark, 0) != EXTENSION_MARK:
            return byte_at(mark, 0) == FRAME_MARK
        if not (gif_take(input, 1, &label) and take_chain(input, &block)):
            return False
        if byte_at(label, 0) == CONTROL_LABEL and block.size and not has_control:
            has_control = True
            if block.size == CONTROL_SIZE and byte_at(block, 0) & HAS_TRANSPARENCY:
                transparent_index[0] = byte_at(block, 3)
    return False


cdef bint take_frame(const Gif* gif, Slice* input, GifFrame* frame) noexcept nogil:
    cdef Slice descriptor, literal_width, block
    frame.palette = gif.palette
    if not (take_extensions(input, &frame.transparent_index) and gif_take(input, DESCRIPTOR_SIZE, &descriptor)
            and take_palette(input, byte_at(descriptor, DESCRIPTOR_FLAGS_AT), &frame.palette)
            and gif_take(input, 1, &literal_width)):
        return False
    frame.left, frame.top = uint16_at(descriptor, 0), uint16_at(descriptor, 2)
    frame.width, frame.height = uint16_at(descriptor, 4), uint16_at(descriptor, 6)
    frame.is_interlaced = byte_at(descriptor, DESCRIPTOR_FLAGS_AT) & IS_INTERLACED
    frame.literal_width = byte_at(literal_width, 0)
    frame.codes = input[0]
    return frame.width > 0 and frame.height > 0 and frame.literal_width <= 8 and take_chain(input, &block)


cdef bint has_every_pixel(const GifFrame* frame) noexcept nogil:
    cdef int64_t missing = frame.width * frame.height
    cdef int length = 1
    cdef LzwReader reader
    lzw_start(&reader, frame.literal_width, frame.codes)
    while missing > 0 and length > 0:
        length = lzw_next(&reader)
        missing -= length
    return missing <= 0


cdef bint gif_parse(Slice file, Gif* gif, Status* status) noexcept nogil:
    cdef Slice header
    cdef GifFrame frame
    memset(gif, 0, sizeof(Gif))
    if not (gif_take(&file, HEADER_SIZE, &header)
            and take_palette(&file, byte_at(header, HEADER_FLAGS_AT), &gif.palette)):
        return status_fail(status, TF_INVALID_ARGUMENT, "the GIF's header is cut short")
    gif.blocks = file
    while take_frame(gif, &file, &frame) and has_every_pixel(&frame):
        gif.frames += 1
        gif.height, gif.width = max(gif.height, frame.height), max(gif.width, frame.width)
        if gif.frames * gif.height * gif.width >= PIXEL_LIMIT:
            return status_fail(status, TF_INVALID_ARGUMENT, "a GIF of %ld or more frames of %ld by %ld is too large: "
                               "it must have fewer than 2^29 pixels", gif.frames, gif.width, gif.height)
    return gif.frames > 0 or status_fail(status, TF_INVALID_ARGUMENT,
                                         "the GIF's first frame is missing, damaged or cut short")


cdef int64_t place_of_row(const GifFrame* frame, int64_t stored_row) noexcept nogil:
    """Interlacing stores every eighth row, and then three times the rows halfway between those that it has."""
    cdef int64_t first = 0, step = 8, count = divide_up(frame.height, 8)
    if not frame.is_interlaced:
        return stored_row
    while stored_row >= count:
        stored_row -= count
        step = first or 8
        first = step // 2
        count = (frame.height - first + step - 1) // step
    return first + stored_row * step


cdef bint draw_frame(const Gif* gif, const GifFrame* frame, uint8_t* canvas, Status* status) noexcept nogil:
    cdef uint8_t indices[LZW_CODES]
    cdef int index, used = 0, length = 0
    cdef int64_t row, y, x
    cdef LzwReader reader
    if frame.palette.size == 0:
        return status_fail(status, TF_INVALID_ARGUMENT, "a frame of the GIF has no palette")
    lzw_start(&reader, frame.literal_width, frame.codes)
    for row in range(frame.height):
        y = frame.top + place_of_row(frame, row)
        for x in range(frame.left, frame.left + frame.width):
            if used == length:
                used, length = 0, lzw_next(&reader)
                lzw_expand(&reader, indices)
            index = indices[used]
            used += 1
            if y >= gif.height or x >= gif.width or index == frame.transparent_index:
                continue
            if <size_t>(3 * index) >= frame.palette.size:
                return status_fail(status, TF_INVALID_ARGUMENT, "the GIF uses colour %d of a palette of %zu", index,
                                   frame.palette.size // 3)
            memcpy(canvas + 3 * (y * gif.width + x), frame.palette.data + 3 * index, 3)
    return True


cdef bint gif_read_pixels(const Gif* gif, uint8_t* pixels, Status* status) noexcept nogil:
    cdef size_t size = 3 * gif.height * gif.width
    cdef Slice input = gif.blocks
    cdef GifFrame frame
    cdef int64_t i
    memset(pixels, 0, size)
    for i in range(gif.frames):
        if i > 0:
            memcpy(pixels + i * size, pixels + (i - 1) * size, size)
        if not (take_frame(gif, &input, &frame) and draw_frame(gif, &frame, pixels + i * size, status)):
            return False
    return True

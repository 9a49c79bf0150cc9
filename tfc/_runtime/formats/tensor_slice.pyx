from libc.stdint cimport int64_t, uint8_t

from tfc._runtime.core.base cimport (
    WIRE_VARINT, Slice, WireReader, WireWriter, checked_add, checked_mul, slice_make, slice_width, wire_append,
    wire_begin, wire_count, wire_end, wire_find, wire_get_value, wire_put_number, wire_reader,
)
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport MAX_RANK, Shape, shape_check, shape_of_rank, shape_size
from tfc._runtime.core.status cimport Status, status_fail
from tfc._runtime.core.tensor cimport Tensor, copy_elements, tensor_element


cdef enum:
    SLICE_EXTENT = 1
    EXTENT_START = 1
    EXTENT_LENGTH = 2


cdef TensorSlice tensor_slice_of_all(const Shape* whole) noexcept nogil:
    cdef TensorSlice part
    cdef int axis
    part.whole = whole[0]
    for axis in range(MAX_RANK):
        part.starts[axis] = 0
        part.lengths[axis] = WHOLE_AXIS
    return part


cdef Shape tensor_slice_shape(const TensorSlice* part) noexcept nogil:
    cdef Shape shape = part.whole
    cdef int axis
    for axis in range(shape.rank):
        if part.lengths[axis] != WHOLE_AXIS:
            shape.dims[axis] = part.lengths[axis]
    return shape


cdef bint lies_within_whole(const TensorSlice* part) noexcept nogil:
    cdef Shape shape = tensor_slice_shape(part)
    cdef int axis
    for axis in range(shape.rank):
        if min(part.starts[axis], shape.dims[axis]) < 0 or part.starts[axis] > part.whole.dims[axis] - shape.dims[axis]:
            return False
    return True


cdef bint take_letter(Slice* text, char letter) noexcept nogil:
    if text.size == 0 or text.data[0] != letter:
        return False
    text[0] = slice_make(text.data + 1, text.size - 1)
    return True


cdef bint take_number(Slice* text, int64_t* number) noexcept nogil:
    cdef size_t digits = 0
    number[0] = 0
    while digits < text.size and c"0" <= text.data[digits] <= c"9":
        if not (checked_mul(number[0], 10, number) and checked_add(number[0], text.data[digits] - c"0", number)):
            return False
        digits += 1
    text[0] = slice_make(text.data + digits, text.size - digits)
    return digits > 0


cdef bint read_text(Slice text, TensorSlice* part) noexcept nogil:
    cdef Shape whole = shape_of_rank(0)
    cdef Slice rest = text
    cdef int axis
    while whole.rank < MAX_RANK and take_number(&rest, &whole.dims[whole.rank]) and take_letter(&rest, c" "):
        whole.rank += 1
        text = rest
    part[0] = tensor_slice_of_all(&whole)
    for axis in range(whole.rank):
        if axis > 0 and not take_letter(&text, c":"):
            return False
        if not (take_letter(&text, c"-") or (take_number(&text, &part.starts[axis]) and take_letter(&text, c",")
                                             and take_number(&text, &part.lengths[axis]) and part.lengths[axis] > 0)):
            return False
    return text.size == 0 and lies_within_whole(part)


cdef bint tensor_slice_parse_text(Slice text, TensorSlice* part, Status* status) noexcept nogil:
    if not read_text(text, part):
        return status_fail(status, TF_INVALID_ARGUMENT, "'%.*s' is not a shape and a slice of it, like '4 5 0,2:-'",
                           slice_width(text), text.data)
    return shape_check(&part.whole, status)


cdef bint tensor_slice_parse_proto(Slice proto, const Shape* whole, TensorSlice* part) noexcept nogil:
    cdef WireReader extents = wire_reader(proto)
    cdef int axis
    part[0] = tensor_slice_of_all(whole)
    for axis in range(whole.rank):
        if not wire_find(&extents, SLICE_EXTENT):
            return False
        part.starts[axis] = <int64_t>wire_get_value(extents.bytes, EXTENT_START)
        if wire_count(extents.bytes, EXTENT_LENGTH) > 0:
            part.lengths[axis] = <int64_t>wire_get_value(extents.bytes, EXTENT_LENGTH)
    return not wire_find(&extents, SLICE_EXTENT) and lies_within_whole(part)


cdef void tensor_slice_write_proto(WireWriter* writer, const TensorSlice* part) noexcept nogil:
    cdef size_t begun
    cdef int axis
    for axis in range(part.whole.rank):
        begun = wire_begin(writer, SLICE_EXTENT)
        if part.starts[axis] != 0:
            wire_put_number(writer, EXTENT_START, WIRE_VARINT, part.starts[axis])
        if part.lengths[axis] != WHOLE_AXIS:
            wire_put_number(writer, EXTENT_LENGTH, WIRE_VARINT, part.lengths[axis])
        wire_end(writer, begun)


cdef void write_byte(WireWriter* writer, uint8_t byte) noexcept nogil:
    wire_append(writer, slice_make(&byte, 1))


cdef void write_ordered_number(WireWriter* writer, int64_t number) noexcept nogil:
    """Big-endian in as few bytes as leave seven bits in each, with one leading bit inverted for every byte."""
    cdef int64_t magnitude = ~number if number < 0 else number
    cdef int i, size = 1
    while size < 10 and magnitude >> (7 * size - 1) != 0:
        size += 1
    for i in range(size):
        write_byte(writer, <uint8_t>((number >> min(8 * (size - 1 - i), 63))
                                     ^ (0xff00 >> min(max(size - 8 * i, 0), 8))))


cdef void tensor_slice_write_key(WireWriter* writer, Slice name, const TensorSlice* part) noexcept nogil:
    cdef uint8_t byte
    cdef size_t i
    cdef int axis
    write_byte(writer, 0)
    for i in range(name.size):
        byte = <uint8_t>name.data[i]
        write_byte(writer, byte)
        if byte == 0 or byte == 0xff:
            write_byte(writer, byte ^ 0xff)
    wire_append(writer, slice_make(<const char*>b"\0\1", 2))
    write_byte(writer, part.whole.rank > 0)  # How many bytes the rank takes.
    if part.whole.rank > 0:
        write_byte(writer, part.whole.rank)
    for axis in range(part.whole.rank):
        write_ordered_number(writer, part.starts[axis])
        write_ordered_number(writer, part.lengths[axis])


cdef TensorSlice tensor_slice_overlap(const TensorSlice* a, const TensorSlice* b) noexcept nogil:
    cdef Shape a_shape = tensor_slice_shape(a), b_shape = tensor_slice_shape(b)
    cdef TensorSlice common = a[0]
    cdef int64_t end
    cdef int axis
    for axis in range(common.whole.rank):
        end = min(a.starts[axis] + a_shape.dims[axis], b.starts[axis] + b_shape.dims[axis])
        common.starts[axis] = max(a.starts[axis], b.starts[axis])
        common.lengths[axis] = max(end - common.starts[axis], 0)
    return common


cdef void* locate(const Tensor* tensor, const TensorSlice* held, const TensorSlice* inner,
                  int64_t position) noexcept nogil:
    """The address of an element of `inner`, in a tensor that holds a part around it."""
    cdef int64_t offset = 0, stride = 1
    cdef int axis
    for axis in range(tensor.shape.rank - 1, -1, -1):
        offset += (inner.starts[axis] - held.starts[axis] + position % inner.lengths[axis]) * stride
        position //= inner.lengths[axis]
        stride *= tensor.shape.dims[axis]
    return tensor_element(tensor, offset)


cdef bint tensor_slice_copy(Tensor* target, const TensorSlice* target_part, const Tensor* source,
                            const TensorSlice* source_part, Status* status) noexcept nogil:
    cdef TensorSlice common = tensor_slice_overlap(target_part, source_part)
    cdef Shape shape = tensor_slice_shape(&common)
    cdef int64_t done = 0, size = shape_size(&shape), row = shape.dims[shape.rank - 1] if shape.rank else 1
    while done < size:
        if not copy_elements(target.dtype, locate(target, target_part, &common, done),
                             locate(source, source_part, &common, done), row, status):
            return False
        done += row
    return True

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, memset

from tfc._runtime.core.base cimport (
    WIRE_FIXED32, WIRE_FIXED64, WIRE_VARINT, Slice, WireNumbers, WireReader, WireWriter, copy_bytes, saturating_mul,
    slice_make, wire_begin, wire_count, wire_end, wire_find, wire_get_bytes, wire_get_value, wire_is_valid,
    wire_next_number, wire_numbers, wire_put_bytes, wire_put_number, wire_reader, wire_take,
)
from tfc._runtime.core.dtype cimport COMPLEX_TYPES, HALF_TYPES, OBJECT_TYPES, dtype_in, dtype_name, dtype_size
from tfc._runtime.core.memory_limit cimport memory_limit, status_no_room_for
from tfc._runtime.core.public_types cimport (
    TF_BOOL, TF_COMPLEX128, TF_COMPLEX64, TF_DOUBLE, TF_FLOAT, TF_INT64, TF_INVALID_ARGUMENT, TF_STRING, TF_UINT32,
    TF_UINT64, TF_UNIMPLEMENTED, TF_DataType, TF_TString,
)
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_check, shape_check_rank, shape_text
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.core.tensor cimport (
    Tensor, copy_elements, string_assign, tensor_allocate_data, tensor_bytes, tensor_element, tensor_of_type,
    tensor_release, tensor_string,
)


cdef enum:
    SHAPE_DIM = 2
    SHAPE_UNKNOWN_RANK = 3
    DIM_SIZE = 1

cdef enum:
    TENSOR_DTYPE = 1
    TENSOR_SHAPE = 2
    TENSOR_CONTENT = 4
    TENSOR_FLOATS = 5
    TENSOR_DOUBLES = 6
    TENSOR_INTS = 7
    TENSOR_STRINGS = 8
    TENSOR_COMPLEX64S = 9
    TENSOR_INT64S = 10
    TENSOR_BOOLS = 11
    TENSOR_COMPLEX128S = 12
    TENSOR_HALVES = 13
    TENSOR_UINT32S = 16
    TENSOR_UINT64S = 17
    TENSOR_FLOAT8S = 18


cdef bint shape_proto_parse(Slice proto, Shape* shape, Status* status) noexcept nogil:
    cdef WireReader reader = wire_reader(proto)
    if not shape_check_rank(wire_count(proto, SHAPE_DIM), status):
        return False
    shape.rank = 0
    while wire_find(&reader, SHAPE_DIM):
        reader.malformed = not wire_is_valid(reader.bytes)
        shape.dims[shape.rank] = <int64_t>wire_get_value(reader.bytes, DIM_SIZE)
        shape.rank += 1
    if reader.malformed:
        return malformed(status, "TensorShapeProto")
    if wire_get_value(proto, SHAPE_UNKNOWN_RANK):
        shape.rank = UNKNOWN
    return shape_check(shape, status)


cdef void shape_proto_write(WireWriter* writer, const Shape* shape) noexcept nogil:
    cdef size_t begun
    cdef int axis
    if shape.rank == UNKNOWN:
        wire_put_number(writer, SHAPE_UNKNOWN_RANK, WIRE_VARINT, 1)
    for axis in range(shape.rank):
        begun = wire_begin(writer, SHAPE_DIM)
        if shape.dims[axis] != 0:
            wire_put_number(writer, DIM_SIZE, WIRE_VARINT, shape.dims[axis])
        wire_end(writer, begun)


cdef bint tensor_proto_describe(Slice proto, Tensor* tensor, Status* status) noexcept nogil:
    cdef Shape shape
    if not wire_is_valid(proto):
        return malformed(status, "TensorProto")
    if not shape_proto_parse(wire_get_bytes(proto, TENSOR_SHAPE), &shape, status):
        return False
    tensor[0] = tensor_of_type(<TF_DataType>wire_get_value(proto, TENSOR_DTYPE), &shape)
    if tensor.size == UNKNOWN or dtype_size(tensor.dtype) == 0:
        return status_fail(status, TF_INVALID_ARGUMENT, "a TensorProto cannot have type %s and shape %s",
                           dtype_name(tensor.dtype), shape_text(&shape).chars)
    return True


cdef WireNumbers listed_numbers(Slice proto, TF_DataType dtype) noexcept nogil:
    if dtype == TF_FLOAT or dtype == TF_COMPLEX64:
        return wire_numbers(proto, TENSOR_FLOATS if dtype == TF_FLOAT else TENSOR_COMPLEX64S, WIRE_FIXED32)
    if dtype == TF_DOUBLE or dtype == TF_COMPLEX128:
        return wire_numbers(proto, TENSOR_DOUBLES if dtype == TF_DOUBLE else TENSOR_COMPLEX128S, WIRE_FIXED64)
    if dtype == TF_UINT32 or dtype == TF_UINT64:
        return wire_numbers(proto, TENSOR_UINT32S if dtype == TF_UINT32 else TENSOR_UINT64S, WIRE_VARINT)
    if dtype == TF_INT64 or dtype == TF_BOOL:
        return wire_numbers(proto, TENSOR_INT64S if dtype == TF_INT64 else TENSOR_BOOLS, WIRE_VARINT)
    return wire_numbers(proto, TENSOR_HALVES if dtype_in(dtype, HALF_TYPES) else TENSOR_INTS, WIRE_VARINT)


# These two return how many elements were listed, or -1 on failure.
cdef int64_t read_listed_numbers(Slice proto, Tensor* tensor, Status* status) noexcept nogil:
    cdef WireNumbers numbers = listed_numbers(proto, tensor.dtype)
    cdef int parts = 2 if dtype_in(tensor.dtype, COMPLEX_TYPES) else 1
    cdef size_t part_size = dtype_size(tensor.dtype) // parts
    cdef Slice float8s = wire_get_bytes(proto, TENSOR_FLOAT8S)
    cdef int64_t count = 0
    cdef uint64_t value
    if float8s.size > 0 and part_size == 1:
        count = min(<int64_t>float8s.size, tensor.size)
        copy_bytes(tensor.data, float8s.data, count)
        return count
    while count < tensor.size * parts and wire_next_number(&numbers):
        value = numbers.value != 0 if tensor.dtype == TF_BOOL else numbers.value
        memcpy(<char*>tensor.data + count * part_size, &value, part_size)
        count += 1
    if numbers.fields.malformed:
        malformed(status, "TensorProto")
        return -1
    return count // parts


cdef int64_t read_listed_strings(Slice proto, Tensor* tensor, Status* status) noexcept nogil:
    cdef WireReader reader = wire_reader(proto)
    cdef int64_t count = 0
    while count < tensor.size and wire_find(&reader, TENSOR_STRINGS):
        if not string_assign(<TF_TString*>tensor.data + count, reader.bytes, status):
            return -1
        count += 1
    return count


cdef bint check_repeated_string(const Tensor* tensor, int64_t listed, Status* status) noexcept nogil:
    """Each copy is a small block of its own, so the allocator would not notice their sum."""
    cdef size_t size = saturating_mul(tensor_string(tensor, listed - 1).size, tensor.size - listed)
    return size == 0 or size <= memory_limit() or status_no_room_for(status, "a tensor", size)


cdef bint read_listed(Slice proto, Tensor* tensor, Status* status) noexcept nogil:
    """A short list is continued by repeating its last element, and an empty one means zeros."""
    cdef int64_t done, first_repeat, count
    if tensor.dtype == TF_STRING:
        done = read_listed_strings(proto, tensor, status)
    else:
        done = read_listed_numbers(proto, tensor, status)
    if done <= 0:
        if done == 0:
            memset(tensor.data, 0, tensor_bytes(tensor))
        return done == 0
    if tensor.dtype == TF_STRING and not check_repeated_string(tensor, done, status):
        return False
    first_repeat = done - 1
    while done < tensor.size:
        count = min(done - first_repeat, tensor.size - done)
        if not copy_elements(tensor.dtype, tensor_element(tensor, done), tensor_element(tensor, first_repeat), count,
                             status):
            return False
        done += count
    return True


cdef bint read_string_content(Slice content, Tensor* tensor, Status* status) noexcept nogil:
    """All the lengths as varints, then all the bytes."""
    cdef Slice lengths = content
    cdef uint64_t length = 0
    cdef int64_t i, _
    for _ in range(tensor.size):
        if not wire_take(&content, WIRE_VARINT, &length):
            return malformed(status, "TensorProto")
    for i in range(tensor.size):
        wire_take(&lengths, WIRE_VARINT, &length)
        if length > content.size:
            return malformed(status, "TensorProto")
        if not string_assign(<TF_TString*>tensor.data + i, slice_make(content.data, length), status):
            return False
        content = slice_make(content.data + length, content.size - length)
    return content.size == 0 or malformed(status, "TensorProto")


cdef bint read_elements(Slice proto, Tensor* tensor, Status* status) noexcept nogil:
    cdef Slice content = wire_get_bytes(proto, TENSOR_CONTENT)
    if content.size == 0 or tensor.size == 0:
        return read_listed(proto, tensor, status)
    if tensor.dtype == TF_STRING:
        return read_string_content(content, tensor, status)
    memcpy(tensor.data, content.data, content.size)
    return True


cdef bint check_content_size(Slice proto, const Tensor* tensor, Status* status) noexcept nogil:
    """Before any memory is taken on the word of the shape. A string takes at least the byte of its length."""
    cdef size_t size = wire_get_bytes(proto, TENSOR_CONTENT).size
    if size == 0 or tensor.size == 0:
        return True
    if tensor.dtype == TF_STRING:
        return size >= <size_t>tensor.size or malformed(status, "TensorProto")
    return size == tensor_bytes(tensor) or status_fail(
        status, TF_INVALID_ARGUMENT, "a TensorProto of %s%s holds %zu bytes instead of %zu", dtype_name(tensor.dtype),
        shape_text(&tensor.shape).chars, size, tensor_bytes(tensor))


cdef bint check_serializable(TF_DataType dtype, Status* status) noexcept nogil:
    if dtype_in(dtype, OBJECT_TYPES):
        return status_fail(status, TF_UNIMPLEMENTED, "serialized %s tensors are not supported", dtype_name(dtype))
    return True


cdef bint tensor_proto_parse(Slice proto, Tensor* tensor, Status* status) noexcept nogil:
    cdef Tensor parsed
    if not (tensor_proto_describe(proto, &parsed, status) and check_serializable(parsed.dtype, status)
            and check_content_size(proto, &parsed, status) and tensor_allocate_data(&parsed, status)):
        return False
    if not read_elements(proto, &parsed, status):
        tensor_release(&parsed)
        return False
    tensor[0] = parsed
    return True


cdef bint tensor_proto_write(WireWriter* writer, const Tensor* tensor, Status* status) noexcept nogil:
    cdef size_t begun
    cdef int64_t i
    if not check_serializable(tensor.dtype, status):
        return False
    wire_put_number(writer, TENSOR_DTYPE, WIRE_VARINT, tensor.dtype)
    begun = wire_begin(writer, TENSOR_SHAPE)
    shape_proto_write(writer, &tensor.shape)
    wire_end(writer, begun)
    if tensor.dtype == TF_STRING:
        for i in range(tensor.size):
            wire_put_bytes(writer, TENSOR_STRINGS, tensor_string(tensor, i))
    elif tensor.size > 0:
        wire_put_bytes(writer, TENSOR_CONTENT, slice_make(tensor.data, tensor_bytes(tensor)))
    return allocated(not writer.out_of_memory, status)

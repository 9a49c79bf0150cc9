"""Ops between tensors and their bytes, either raw or as a TensorProto."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memset

from tfc._runtime.core.base cimport Slice, WireWriter, copy_bytes
from tfc._runtime.core.dtype cimport ALL_TYPES, COMPLEX_TYPES, dtype_in, dtype_name, dtype_size
from tfc._runtime.core.public_types cimport TF_BOOL, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes, tensor_int, tensor_string
from tfc._runtime.formats.tensor_proto cimport tensor_proto_describe, tensor_proto_parse, tensor_proto_write
from tfc._runtime.ops.context cimport (
    allocate_output, attr_int, check_rank, input_shape, input_value, merge_dim, scalar_shapes,
)
from tfc._runtime.ops.dimensions cimport dim_divide, dims_replace
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.region cimport STORED_TYPES
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.string_elements cimport strings_make


cdef bint raw_shape_for(OpContext* ctx, int64_t byte_count, Shape* shape) noexcept nogil:
    shape[0] = input_shape(ctx, 0)[0]
    return (dim_divide(ctx, &byte_count, dtype_size(ctx.outputs[0].dtype), "the number of bytes")
            and (shape.rank == UNKNOWN or dims_replace(ctx, shape, shape.rank, shape.rank, &byte_count, 1)))


cdef bint raw_shape(OpContext* ctx) noexcept nogil:
    return raw_shape_for(ctx, UNKNOWN, &ctx.outputs[0].shape)


cdef bint padded_raw_shape(OpContext* ctx) noexcept nogil:
    cdef const Tensor* length = input_value(ctx, 1)
    if not check_rank(ctx, 1, 0, 0, "fixed_length"):
        return False
    if length != NULL and tensor_int(length, 0) <= 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "fixed_length must be positive")
    return raw_shape_for(ctx, UNKNOWN if length == NULL else tensor_int(length, 0), &ctx.outputs[0].shape)


cdef void reverse_words(uint8_t* data, size_t size, size_t word_size) noexcept nogil:
    cdef uint8_t* word
    cdef size_t i, j
    for i in range(size // word_size):
        word = data + i * word_size
        for j in range(word_size // 2):
            word[j], word[word_size - 1 - j] = word[word_size - 1 - j], word[j]


cdef bint copy_raw(OpContext* ctx) noexcept nogil:
    """Cuts each string to the output's row, or pads it with zeros."""
    cdef Tensor* output = &ctx.outputs[0]
    cdef uint8_t* data = <uint8_t*>output.data
    cdef size_t at, element_size = dtype_size(output.dtype)
    cdef size_t row_size = output.shape.dims[output.shape.rank - 1] * element_size
    cdef Slice string
    cdef int64_t i
    for i in range(ctx.inputs[0].size):
        string = tensor_string(ctx.inputs[0], i)
        string.size = min(string.size, row_size)
        copy_bytes(data + i * row_size, string.data, string.size)
        memset(data + i * row_size + string.size, 0, row_size - string.size)
    if output.dtype == TF_BOOL:
        for at in range(tensor_bytes(output)):
            data[at] = data[at] != 0
    elif not attr_int(ctx, "little_endian"):
        reverse_words(data, tensor_bytes(output), element_size // (2 if dtype_in(output.dtype, COMPLEX_TYPES) else 1))
    return True


cdef bint raw_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t i, size = tensor_string(ctx.inputs[0], 0).size if ctx.inputs[0].size else 0
    cdef Shape shape
    for i in range(ctx.inputs[0].size):
        if not merge_dim(ctx, &size, tensor_string(ctx.inputs[0], i).size, "the lengths of the strings"):
            return False
    return raw_shape_for(ctx, size, &shape) and allocate_output(ctx, 0, &shape) and copy_raw(ctx)


cdef bint parse_tensor_shape(OpContext* ctx) noexcept nogil:
    return check_rank(ctx, 0, 0, 0, "the serialized tensor")


cdef bint parse_tensor_compute(OpContext* ctx) noexcept nogil:
    cdef Slice proto = tensor_string(ctx.inputs[0], 0)
    cdef Tensor described
    if not tensor_proto_describe(proto, &described, ctx.status):
        return False
    if described.dtype != ctx.outputs[0].dtype:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the serialized tensor is %s, but out_type is %s",
                           dtype_name(described.dtype), dtype_name(ctx.outputs[0].dtype))
    return tensor_proto_parse(proto, &ctx.outputs[0], ctx.status)


cdef bint write_proto(OpContext* ctx, int64_t index, WireWriter* proto, void* argument) noexcept nogil:
    return tensor_proto_write(proto, ctx.inputs[0], ctx.status)


cdef bint serialize_tensor_compute(OpContext* ctx) noexcept nogil:
    return strings_make(ctx, write_proto, NULL)


cdef public void define_serialization_ops() noexcept nogil:
    define_op("DecodeRaw", raw_shape, raw_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("DecodePaddedRaw", padded_raw_shape, copy_raw, ALL_TYPES, 0)
    define_op("ParseTensor", parse_tensor_shape, parse_tensor_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("SerializeTensor", scalar_shapes, serialize_tensor_compute, STORED_TYPES, 0)

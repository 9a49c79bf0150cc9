"""Ops that measure strings and cut pieces from them. A UTF-8 character is a byte with its continuation bytes."""

from libc.stdint cimport int32_t, int64_t

from tfc._runtime.core.base cimport Slice, slice_is, slice_make, slice_width
from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_UNIMPLEMENTED
from tfc._runtime.core.shape cimport Shape, shape_equal, shape_merge, shape_size, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int, tensor_string
from tfc._runtime.ops.bindings.text cimport text_strip, utf8_is_continuation
from tfc._runtime.ops.context cimport attr_string, broadcast_shapes, input_shape, same_shape_as_input
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.string_elements cimport string_store_bytes


cdef bint counts_characters(OpContext* ctx) noexcept nogil:
    return slice_is(attr_string(ctx, "unit"), "UTF8_CHAR")


cdef bint length_compute(OpContext* ctx) noexcept nogil:
    cdef bint in_characters = counts_characters(ctx)
    cdef size_t at, length
    cdef Slice text
    cdef int64_t i
    for i in range(ctx.inputs[0].size):
        text = tensor_string(ctx.inputs[0], i)
        length = text.size
        if in_characters:
            for at in range(text.size):
                length -= utf8_is_continuation(text.data[at])
        (<int32_t*>ctx.outputs[0].data)[i] = <int32_t>length
    return True


cdef bint strip_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t i
    for i in range(ctx.inputs[0].size):
        if not string_store_bytes(&ctx.outputs[0], i, text_strip(tensor_string(ctx.inputs[0], i)), ctx.status):
            return False
    return True


cdef bint move_by_characters(Slice text, int64_t count, size_t* offset) noexcept nogil:
    """Backwards for a negative count. False if it stopped short at an end of the text."""
    cdef int step = 1 if count > 0 else -1
    cdef size_t limit = text.size if count > 0 else 0
    while count != 0 and offset[0] != limit:
        offset[0] += step
        while offset[0] != limit and utf8_is_continuation(text.data[offset[0]]):
            offset[0] += step
        count -= step
    return count == 0


cdef bint cut_characters(Slice* text, int64_t position, int64_t length) noexcept nogil:
    cdef size_t end, begin = 0 if position >= 0 else text.size
    if not move_by_characters(text[0], position, &begin) or (position < 0 and length < 0):
        return False
    end = begin
    move_by_characters(text[0], max(length, 0), &end)
    text[0] = slice_make(text.data + begin, end - begin)
    return True


cdef bint cut_bytes(Slice* text, int64_t position, int64_t length) noexcept nogil:
    cdef size_t begin = position if position >= 0 else text.size + position
    if begin > text.size:
        return False
    text[0] = slice_make(text.data + begin, min(<size_t>length, text.size - begin))
    return True


cdef bint substr_shape(OpContext* ctx) noexcept nogil:
    cdef Shape positions = input_shape(ctx, 1)[0]
    if not shape_merge(&positions, input_shape(ctx, 2)):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "pos and len must have one shape, but have %s and %s",
                           shape_text(&positions).chars, shape_text(input_shape(ctx, 2)).chars)
    if shape_size(&positions) == 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "pos and len cannot be empty")
    return broadcast_shapes(ctx, input_shape(ctx, 0), &positions, &ctx.outputs[0].shape)


cdef int64_t index_before_broadcast(const Tensor* input, const Tensor* output, int64_t index) noexcept nogil:
    """The output is a matrix, unless the input is as large as it or has one element."""
    if input.size == output.size or input.size == 1:
        return index % input.size
    if input.shape.dims[input.shape.rank - 1] == 1:
        return index // output.shape.dims[1]
    return index % output.shape.dims[1]


cdef bint substr_compute(OpContext* ctx) noexcept nogil:
    cdef Tensor* output = &ctx.outputs[0]
    cdef bint in_characters = counts_characters(ctx)
    cdef int64_t i, at, position, length
    cdef Slice text
    if output.shape.rank > 2 and input_shape(ctx, 1).rank and not shape_equal(input_shape(ctx, 0), input_shape(ctx, 1)):
        return status_fail(ctx.status, TF_UNIMPLEMENTED, "pos and len can be broadcast only up to rank 2")
    for i in range(output.size):
        text = tensor_string(ctx.inputs[0], index_before_broadcast(ctx.inputs[0], output, i))
        at = index_before_broadcast(ctx.inputs[1], output, i)
        position = tensor_int(ctx.inputs[1], at)
        length = tensor_int(ctx.inputs[2], at)
        if not (cut_characters(&text, position, length) if in_characters else cut_bytes(&text, position, length)):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "pos %ld with len %ld is out of range for '%.*s'",
                               position, length, slice_width(text), text.data)
        if not string_store_bytes(output, i, text, ctx.status):
            return False
    return True


cdef public void define_substring_ops() noexcept nogil:
    define_op("StringLength", same_shape_as_input, length_compute, ALL_TYPES, 0)
    define_op("StringStrip", same_shape_as_input, strip_compute, ALL_TYPES, 0)
    define_op("Substr", substr_shape, substr_compute, ALL_TYPES, 0)

"""Base64, in the alphabet that is safe in URLs."""

from libc.stdint cimport int64_t, uint32_t, uint8_t
from libc.string cimport memchr

from tfc._runtime.core.base cimport Slice, WireWriter
from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport either, status_fail
from tfc._runtime.core.tensor cimport tensor_string
from tfc._runtime.ops.bindings.text cimport text_add, text_add_byte
from tfc._runtime.ops.context cimport attr_int, same_shape_as_input
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.string_elements cimport strings_make


cdef const char* alphabet() noexcept nogil:
    return "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"


cdef bint encode(OpContext* ctx, int64_t index, WireWriter* text, void* pads) noexcept nogil:
    cdef Slice plain = tensor_string(ctx.inputs[0], index)
    cdef uint32_t bits = 0
    cdef int pending = 0
    cdef size_t i
    for i in range(plain.size):
        bits = bits << 8 | <uint8_t>plain.data[i]
        pending += 8
        while pending >= 6:
            pending -= 6
            text_add_byte(text, alphabet()[bits >> pending & 63])
    if pending:
        text_add_byte(text, alphabet()[bits << (6 - pending) & 63])
        if (<bint*>pads)[0]:
            text_add(text, either(pending == 2, "==", "="))
    return True


cdef bint encode_compute(OpContext* ctx) noexcept nogil:
    cdef bint pads = attr_int(ctx, "pad") != 0
    return strings_make(ctx, encode, &pads)


cdef bint decode(OpContext* ctx, int64_t index, WireWriter* text, void* argument) noexcept nogil:
    cdef Slice encoded = tensor_string(ctx.inputs[0], index)
    cdef const char* digit
    cdef uint32_t bits = 0
    cdef int pending = 0
    cdef size_t i
    if encoded.size and encoded.size % 4 == 0 and encoded.data[encoded.size - 1] == c"=":
        encoded.size -= 1 + (encoded.data[encoded.size - 2] == c"=")
    if encoded.size % 4 == 1:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "string %ld has a length that no base64 has", index)
    for i in range(encoded.size):
        digit = <const char*>memchr(alphabet(), encoded.data[i], 64)
        if digit == NULL:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "byte %zu of string %ld is not web-safe base64, "
                               "which has - and _ in place of + and /", i, index)
        bits = bits << 6 | <uint32_t>(digit - alphabet())
        pending += 6
        if pending >= 8:
            pending -= 8
            text_add_byte(text, <char>(bits >> pending))
    return True


cdef bint decode_compute(OpContext* ctx) noexcept nogil:
    return strings_make(ctx, decode, NULL)


cdef public void define_base64_ops() noexcept nogil:
    define_op("EncodeBase64", same_shape_as_input, encode_compute, ALL_TYPES, 0)
    define_op("DecodeBase64", same_shape_as_input, decode_compute, ALL_TYPES, 0)

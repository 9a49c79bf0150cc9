from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport (
    Slice, WireWriter, slice_of, slice_width, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.dtype cimport FLOAT_TYPES, SIGNED_TYPES, dtype_in, dtype_name, dtype_size
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_element
from tfc._runtime.ops.bindings.text cimport text_to_integer, text_to_real
from tfc._runtime.ops.kernel cimport OpContext


cdef bint string_store(Tensor* tensor, int64_t index, WireWriter* text, Status* status) noexcept nogil:
    cdef Slice written = wire_written(text) if text.bytes.count else slice_of("")
    text.bytes.count = 0
    return allocated(not text.out_of_memory, status) and string_store_bytes(tensor, index, written, status)


cdef bint strings_make(OpContext* ctx, StringMaker make, void* argument) noexcept nogil:
    cdef WireWriter text = wire_writer()
    cdef int64_t i = 0
    while (i < ctx.outputs[0].size and make(ctx, i, &text, argument)
           and string_store(&ctx.outputs[0], i, &text, ctx.status)):
        i += 1
    wire_writer_free(&text)
    return i == ctx.outputs[0].size


cdef bint string_store_number(Tensor* tensor, int64_t index, Slice text, WireWriter* scratch,
                              Status* status) noexcept nogil:
    cdef size_t size = dtype_size(tensor.dtype)
    cdef void* element = tensor_element(tensor, index)
    if (text_to_real(text, size, element, scratch) if dtype_in(tensor.dtype, FLOAT_TYPES)
            else text_to_integer(text, dtype_in(tensor.dtype, SIGNED_TYPES), size, element)):
        return True
    return allocated(not scratch.out_of_memory, status) and status_fail(
        status, TF_INVALID_ARGUMENT, "'%.*s' is not a valid %s", slice_width(text), text.data, dtype_name(tensor.dtype))

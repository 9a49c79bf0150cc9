"""Ops that convert between numbers and their text."""

from libc.stdint cimport INT32_MAX, int64_t
from libc.stdio cimport snprintf

from tfc._runtime.core.base cimport (
    Slice, WireWriter, slice_is, slice_of, slice_width, wire_append, wire_writer, wire_writer_free,
)
from tfc._runtime.core.dtype cimport (
    ALL_TYPES, COMPLEX_TYPES, FLOAT_TYPES, INTEGER_TYPES, SIGNED_TYPES, dtype_in, dtype_name,
)
from tfc._runtime.core.public_types cimport (
    TF_BOOL, TF_COMPLEX128, TF_DOUBLE, TF_INVALID_ARGUMENT, TF_STRING, TF_DataType,
)
from tfc._runtime.core.status cimport either, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_element, tensor_int, tensor_string
from tfc._runtime.ops.bindings.text cimport text_add, text_find, text_format
from tfc._runtime.ops.context cimport attr_int, attr_string, same_shape_as_input
from tfc._runtime.ops.conversion cimport convert_numbers
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.string_elements cimport string_store_number, strings_make


cdef struct Notation:
    char format[8]  # For printf, taking a width, a precision and the number.
    int width
    int precision
    bint aligns_left


cdef bint as_string_shape(OpContext* ctx) noexcept nogil:
    cdef TF_DataType dtype = ctx.inputs[0].dtype
    cdef Slice fill = attr_string(ctx, "fill")
    cdef int64_t notations = attr_int(ctx, "scientific") + attr_int(ctx, "shortest")
    cdef int64_t precision = attr_int(ctx, "precision")
    if (notations or precision >= 0) and not dtype_in(dtype, FLOAT_TYPES | COMPLEX_TYPES | 1 << TF_STRING):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "precision, scientific and shortest do not apply to %s",
                           dtype_name(dtype))
    if notations > 1:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "scientific and shortest exclude each other")
    if fill.size > 1 or (fill.size and text_find(slice_of(" +-0#"), fill) == 5):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "fill must be a space or one of +-0#, but is '%.*s'",
                           slice_width(fill), fill.data)
    if max(precision, attr_int(ctx, "width")) > INT32_MAX:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the width or the precision is too large for an int32")
    return same_shape_as_input(ctx)


cdef void add_aligned(const Notation* notation, Slice string, WireWriter* text) noexcept nogil:
    cdef int padding
    if notation.width > 0 and notation.precision >= 0:
        string.size = min(string.size, <size_t>notation.precision)
    padding = <int>max(notation.width - <int64_t>string.size, 0)
    if not notation.aligns_left:
        text_format(text, "%*s", padding, "")
    wire_append(text, string)
    if notation.aligns_left:
        text_format(text, "%*s", padding, "")


cdef bint add_element(OpContext* ctx, int64_t index, WireWriter* text, void* argument) noexcept nogil:
    cdef const Notation* notation = <Notation*>argument
    cdef const Tensor* input = ctx.inputs[0]
    cdef double parts[2]
    if input.dtype == TF_STRING:
        add_aligned(notation, tensor_string(input, index), text)
    elif input.dtype == TF_BOOL:
        text_add(text, either(tensor_int(input, index) != 0, "true", "false"))
    elif dtype_in(input.dtype, INTEGER_TYPES):
        text_format(text, notation.format, notation.width, notation.precision, tensor_int(input, index))
    elif dtype_in(input.dtype, FLOAT_TYPES):
        convert_numbers(input.dtype, tensor_element(input, index), TF_DOUBLE, parts, 1)
        text_format(text, notation.format, notation.width, notation.precision, parts[0])
    elif dtype_in(input.dtype, COMPLEX_TYPES):
        convert_numbers(input.dtype, tensor_element(input, index), TF_COMPLEX128, parts, 1)
        text_add(text, "(")
        text_format(text, notation.format, notation.width, notation.precision, parts[0])
        text_add(text, ",")
        text_format(text, notation.format, notation.width, notation.precision, parts[1])
        text_add(text, ")")
    else:
        text_format(text, "<%s>", dtype_name(input.dtype))
    return True


cdef bint as_string_compute(OpContext* ctx) noexcept nogil:
    cdef Slice fill = attr_string(ctx, "fill")
    cdef const char* conversion = either(attr_int(ctx, "shortest") != 0, "g",
                                         either(attr_int(ctx, "scientific") != 0, "e", "f"))
    cdef Notation notation
    if dtype_in(ctx.inputs[0].dtype, INTEGER_TYPES):
        conversion = either(dtype_in(ctx.inputs[0].dtype, SIGNED_TYPES), "ld", "lu")
    snprintf(notation.format, sizeof(notation.format), "%%%.*s*.*%s", fill.size != 0, fill.data, conversion)
    notation.width = <int>max(attr_int(ctx, "width"), 0)
    notation.precision = <int>max(attr_int(ctx, "precision"), -1)
    notation.aligns_left = slice_is(fill, "-")
    return strings_make(ctx, add_element, &notation)


cdef bint to_number_compute(OpContext* ctx) noexcept nogil:
    cdef WireWriter scratch = wire_writer()
    cdef int64_t i = 0
    while i < ctx.inputs[0].size and string_store_number(&ctx.outputs[0], i, tensor_string(ctx.inputs[0], i), &scratch,
                                                         ctx.status):
        i += 1
    wire_writer_free(&scratch)
    return i == ctx.inputs[0].size


cdef public void define_number_string_ops() noexcept nogil:
    define_op("AsString", as_string_shape, as_string_compute, ALL_TYPES, 0)
    define_op("StringToNumber", same_shape_as_input, to_number_compute, ALL_TYPES, 0)

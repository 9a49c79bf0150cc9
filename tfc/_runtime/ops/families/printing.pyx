"""Ops that lay tensors out for people to read, and print text."""

from libc.errno cimport errno
from libc.math cimport isnan, signbit
from libc.stdint cimport int64_t, uint8_t
from libc.stdio cimport FILE, fclose, fflush, fopen, fwrite, stderr, stdout
from libc.string cimport memchr, strlen

from tfc._runtime.core.base cimport (
    Arena, Slice, WireWriter, arena_empty, arena_free, slice_is, slice_make, slice_of, slice_width, wire_append,
    wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.confinement cimport confinement_check
from tfc._runtime.core.dtype cimport (
    ALL_TYPES, HALF_TYPES, INTEGER_TYPES, OBJECT_TYPES, QUANTIZED_TYPES, dtype_in, dtype_name,
)
from tfc._runtime.core.file cimport path_join
from tfc._runtime.core.log cimport log_tell_listeners
from tfc._runtime.core.public_types cimport (
    TF_BOOL, TF_DOUBLE, TF_FLOAT, TF_FLOAT8_E4M3FN, TF_FLOAT8_E5M2, TF_INT16, TF_INT64, TF_INT8, TF_INVALID_ARGUMENT,
    TF_QINT16, TF_QINT32, TF_QINT8, TF_QUINT16, TF_QUINT8, TF_STRING, TF_UINT16, TF_UINT64, TF_UINT8, TF_DataType,
)
from tfc._runtime.core.status cimport Status, allocated, arena_text, either, status_fail, status_from_errno
from tfc._runtime.core.tensor cimport Tensor, tensor_element, tensor_string
from tfc._runtime.ops.bindings.text cimport (
    text_add, text_add_byte, text_find, text_format, text_from, text_starts_with, text_to_real,
)
from tfc._runtime.ops.context cimport attr_int, attr_string, check_rank, scalar_shapes
from tfc._runtime.ops.conversion cimport convert_numbers
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.region cimport NIBBLE_TYPES
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.string_elements cimport strings_make


cdef enum:
    SMALL_FLOAT_TYPES = HALF_TYPES | 1 << TF_FLOAT | 1 << TF_FLOAT8_E5M2 | 1 << TF_FLOAT8_E4M3FN
    SHOWN_INTEGER_TYPES = INTEGER_TYPES | NIBBLE_TYPES | 1 << TF_BOOL | QUANTIZED_TYPES & ~(1 << TF_QINT32)
    SHOWN_TYPES = SHOWN_INTEGER_TYPES | SMALL_FLOAT_TYPES | 1 << TF_DOUBLE | 1 << TF_STRING | OBJECT_TYPES


cdef void add_quoted(WireWriter* text, Slice string) noexcept nogil:
    cdef const char* escaped = "\n\r\t\"'\\"
    cdef const char* letters = "nrt\"'\\"
    cdef const char* found
    cdef uint8_t byte
    cdef size_t i
    text_add(text, '"')
    for i in range(string.size):
        byte = string.data[i]
        found = <const char*>memchr(escaped, byte, strlen(escaped))
        if found != NULL:
            text_format(text, "\\%c", letters[found - escaped])
        elif byte < 0x20 or byte == 0x7f:
            text_format(text, "\\%03o", byte)
        else:
            text_add_byte(text, byte)
    text_add(text, '"')


cdef void add_real(WireWriter* text, double value, bint is_double) noexcept nogil:
    """With the digits that the type always keeps if those identify the number, else with those that always do."""
    cdef WireWriter scratch = wire_writer()
    cdef size_t start = text.bytes.count
    cdef double as_double = 0
    cdef float as_float = 0
    if isnan(value):
        text_add(text, either(signbit(value), "-nan", "nan"))
        return
    text_format(text, either(is_double, "%.15g", "%.6g"), value)
    if text.out_of_memory:
        return
    text_to_real(text_from(wire_written(text), start), sizeof(double) if is_double else sizeof(float),
                 <void*>&as_double if is_double else <void*>&as_float, &scratch)
    text.out_of_memory = scratch.out_of_memory
    wire_writer_free(&scratch)
    if value != (as_double if is_double else as_float):
        text.bytes.count = start
        text_format(text, either(is_double, "%.17g", "%.9g"), value)


cdef TF_DataType without_quantization(TF_DataType dtype) noexcept nogil:
    if dtype == TF_QINT8 or dtype == TF_QUINT8:
        return TF_INT8 if dtype == TF_QINT8 else TF_UINT8
    return TF_INT16 if dtype == TF_QINT16 else TF_UINT16 if dtype == TF_QUINT16 else dtype


cdef void add_element(WireWriter* text, const Tensor* tensor, int64_t index) noexcept nogil:
    cdef int64_t integer
    cdef double real
    if tensor.dtype == TF_STRING:
        add_quoted(text, tensor_string(tensor, index))
    elif not dtype_in(tensor.dtype, SHOWN_TYPES):
        text_add(text, "?")
    elif dtype_in(tensor.dtype, OBJECT_TYPES):
        text_format(text, "<%s>", dtype_name(tensor.dtype))
    elif dtype_in(tensor.dtype, SMALL_FLOAT_TYPES | 1 << TF_DOUBLE):
        convert_numbers(tensor.dtype, tensor_element(tensor, index), TF_DOUBLE, &real, 1)
        add_real(text, real, tensor.dtype == TF_DOUBLE)
    else:
        convert_numbers(without_quantization(tensor.dtype), tensor_element(tensor, index), TF_INT64, &integer, 1)
        text_format(text, either(tensor.dtype == TF_UINT64, "%lu", "%ld"), integer)


cdef void add_gap(WireWriter* text, int axis, int rank) noexcept nogil:
    cdef int _, indent = 1 if axis == rank - 1 else axis + 1
    for _ in range(rank - 1 - axis):
        text_add(text, "\n")
    text_format(text, "%*s", indent, "")


cdef void add_nested(WireWriter* text, const Tensor* tensor, int axis, int64_t position, int64_t edge) noexcept nogil:
    """Shows `edge` items at each end of every axis. The position counts the blocks of this axis and those within."""
    cdef int64_t i = 0, count
    if axis == tensor.shape.rank:
        add_element(text, tensor, position)
        return
    count = tensor.shape.dims[axis]
    text_add(text, "[")
    while i < count:
        if i > 0 or edge == 0:
            add_gap(text, axis, tensor.shape.rank)
        if edge <= i < count - edge:
            text_add(text, "...")
            i = count - edge
        else:
            add_nested(text, tensor, axis + 1, position * count + i, edge)
            i += 1
    text_add(text, "]")


cdef void add_tensor(WireWriter* text, const Tensor* tensor, int64_t summarize) noexcept nogil:
    cdef int64_t i, shown = tensor.size if summarize < 0 else min(summarize, tensor.size)
    if tensor.dtype == TF_BOOL and shown == 0:  # TensorFlow leaves out even the brackets.
        return
    if tensor.shape.rank and dtype_in(tensor.dtype, SHOWN_TYPES & ~OBJECT_TYPES):
        add_nested(text, tensor, 0, 0, shown)
        return
    text_add(text, either(tensor.shape.rank, "[", ""))
    for i in range(shown):
        text_add(text, either(i > 0, " ", ""))
        add_element(text, tensor, i)
    text_add(text, either(shown < tensor.size, "...", ""))
    text_add(text, either(tensor.shape.rank, "]", ""))


cdef bint take_literal(Slice* template, Slice placeholder, Slice* literal) noexcept nogil:
    """Whether a placeholder follows it. An empty placeholder lies between any two bytes."""
    cdef size_t size = text_find(template[0], placeholder) if placeholder.size else <size_t>(template.size > 0)
    literal[0] = slice_make(template.data, size)
    if size == template.size:
        return False
    template[0] = text_from(template[0], size + placeholder.size)
    return True


cdef bint format_shape(OpContext* ctx) noexcept nogil:
    cdef Slice literal, template = attr_string(ctx, "template")
    cdef int64_t count = 0
    while take_literal(&template, attr_string(ctx, "placeholder"), &literal):
        count += 1
    if count != ctx.input_count:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the template has %ld placeholders for %d inputs", count,
                           ctx.input_count)
    return scalar_shapes(ctx)


cdef bint fill_template(OpContext* ctx, int64_t index, WireWriter* text, void* argument) noexcept nogil:
    cdef Slice literal, template = attr_string(ctx, "template")
    cdef int i = 0
    while take_literal(&template, attr_string(ctx, "placeholder"), &literal):
        wire_append(text, literal)
        add_tensor(text, ctx.inputs[i], attr_int(ctx, "summarize"))
        i += 1
    wire_append(text, literal)
    return True


cdef bint format_compute(OpContext* ctx) noexcept nogil:
    return strings_make(ctx, fill_template, NULL)


cdef bint is_log(Slice stream) noexcept nogil:
    return slice_is(stream, "log(info)") or slice_is(stream, "log(warning)") or slice_is(stream, "log(error)")


cdef bint print_shape(OpContext* ctx) noexcept nogil:
    cdef Slice stream = attr_string(ctx, "output_stream")
    if not (slice_is(stream, "stdout") or slice_is(stream, "stderr") or is_log(stream)
            or text_starts_with(stream, "file://")):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the output stream must be stdout, stderr, log(info), "
                           "log(warning), log(error) or file://PATH, but is '%.*s'", slice_width(stream), stream.data)
    return check_rank(ctx, 0, 0, 0, "the text")


cdef bint append_to_file(Slice name, Slice text, Arena* arena, Status* status) noexcept nogil:
    cdef const char* path = path_join(name, "", slice_of(""), arena, status)
    cdef FILE* file
    cdef bint written
    if path == NULL or not confinement_check(path, status):
        return False
    file = fopen(path, "ae")
    if file == NULL:
        return status_from_errno(status, errno, path)
    written = text.size == 0 or fwrite(text.data, text.size, 1, file) == 1
    return (fclose(file) == 0 and written) or status_from_errno(status, errno, path)


cdef bint print_compute(OpContext* ctx) noexcept nogil:
    cdef Slice stream = attr_string(ctx, "output_stream")
    cdef FILE* console = stdout if slice_is(stream, "stdout") else stderr
    cdef WireWriter text = wire_writer()
    cdef Arena arena = arena_empty()
    cdef const char* terminated
    cdef bint succeeded
    wire_append(&text, tensor_string(ctx.inputs[0], 0))  # One write keeps the lines of several threads apart.
    wire_append(&text, slice_of("\n") if is_log(stream) else attr_string(ctx, "end"))
    succeeded = allocated(not text.out_of_memory, ctx.status)
    if succeeded and text_starts_with(stream, "file://"):
        succeeded = append_to_file(text_from(stream, strlen("file://")), wire_written(&text), &arena, ctx.status)
    elif succeeded and text.bytes.count:
        terminated = arena_text(&arena, wire_written(&text), ctx.status)
        succeeded = terminated != NULL
        if succeeded and not log_tell_listeners(terminated):
            fwrite(terminated, text.bytes.count, 1, console)
            fflush(console)
    arena_free(&arena)
    wire_writer_free(&text)
    return succeeded


cdef public void define_printing_ops() noexcept nogil:
    define_op("StringFormat", format_shape, format_compute, ALL_TYPES, 0)
    define_op("PrintV2", print_shape, print_compute, ALL_TYPES, 0)

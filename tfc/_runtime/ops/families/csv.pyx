"""Reading lines of comma-separated values into one tensor for each column."""

from libc.stdint cimport int64_t

from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.base cimport (
    Slice, WireWriter, slice_equal, slice_make, slice_of, wire_append, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_STRING
from tfc._runtime.core.status cimport Status, allocated, status_fail, status_prefix
from tfc._runtime.core.tensor cimport Tensor, copy_elements, tensor_element, tensor_string
from tfc._runtime.ops.bindings.text cimport text_add, text_find, text_from, text_starts_with
from tfc._runtime.ops.context cimport attr_int, attr_named, attr_string, check_rank, input_shape, set_output_shape
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.string_elements cimport string_store_bytes, string_store_number


cdef struct CsvReader:
    OpContext* ctx
    char delimiter
    bint has_quotes
    Slice missing_value
    const Attr* selected  # Empty for all columns.
    Slice rest
    WireWriter field
    WireWriter scratch


cdef bint csv_shape(OpContext* ctx) noexcept nogil:
    cdef const Attr* selected = attr_named(ctx, "select_cols")
    cdef int i
    if attr_string(ctx, "field_delim").size != 1:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "field_delim must be one byte")
    if selected.count and selected.count != ctx.output_count:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "there are %d select_cols for %d defaults", selected.count,
                           ctx.output_count)
    for i in range(ctx.output_count):
        if selected.count and selected.values.ints[i] <= (selected.values.ints[i - 1] if i else -1):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "select_cols must rise, and cannot be negative")
        if ctx.inputs[1 + i].size > 1:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "field %d has more than one default", i)
        if not check_rank(ctx, 1 + i, 0, 1, "a default"):
            return False
        set_output_shape(ctx, i, input_shape(ctx, 0))
    return True


cdef bint is_line_break(char byte) noexcept nogil:
    return byte == c"\n" or byte == c"\r"


cdef bint take_quoted(CsvReader* reader) noexcept nogil:
    cdef size_t size
    while True:
        size = 1 + text_find(text_from(reader.rest, 1), slice_of('"'))
        if size == reader.rest.size:
            return status_fail(reader.ctx.status, TF_INVALID_ARGUMENT, "a quoted field has no closing quote")
        wire_append(&reader.field, slice_make(reader.rest.data + 1, size - 1))
        reader.rest = text_from(reader.rest, size + 1)
        if reader.rest.size == 0 or reader.rest.data[0] == reader.delimiter:
            return True
        if reader.rest.data[0] != c'"':
            return status_fail(reader.ctx.status, TF_INVALID_ARGUMENT, "a quote within a field must be doubled")
        text_add(&reader.field, '"')


cdef bint take_field(CsvReader* reader) noexcept nogil:
    """Stops before the delimiter."""
    cdef size_t i, size
    if reader.has_quotes and text_starts_with(reader.rest, '"'):
        return take_quoted(reader)
    size = text_find(reader.rest, slice_make(&reader.delimiter, 1))
    for i in range(size):
        if is_line_break(reader.rest.data[i]) or (reader.has_quotes and reader.rest.data[i] == c'"'):
            return status_fail(reader.ctx.status, TF_INVALID_ARGUMENT, "a field with a quote or a line break in it "
                               "must be quoted")
    wire_append(&reader.field, slice_make(reader.rest.data, size))
    reader.rest = text_from(reader.rest, size)
    return True


cdef bint store_field(CsvReader* reader, Tensor* output, int64_t record, const Tensor* fallback) noexcept nogil:
    cdef Status* status = reader.ctx.status
    cdef Slice field = wire_written(&reader.field)
    if not allocated(not reader.field.out_of_memory, status):
        return False
    if field.size == 0 or slice_equal(field, reader.missing_value):
        if fallback.size == 0:
            return status_fail(status, TF_INVALID_ARGUMENT, "it is missing, and has no default")
        return copy_elements(output.dtype, tensor_element(output, record), fallback.data, 1, status)
    if output.dtype == TF_STRING:
        return string_store_bytes(output, record, field, status)
    return string_store_number(output, record, field, &reader.scratch, status)


cdef bint read_record(CsvReader* reader, int64_t record) noexcept nogil:
    cdef OpContext* ctx = reader.ctx
    cdef int64_t column = 0, kept = 0
    cdef bint has_more
    reader.rest = tensor_string(ctx.inputs[0], record)
    has_more = reader.rest.size > 0
    while has_more and not 0 < reader.selected.count == kept:
        if reader.rest.size and is_line_break(reader.rest.data[0]):
            reader.rest = text_from(reader.rest, 1)
            has_more = reader.rest.size > 0
            continue
        reader.field.bytes.count = 0
        if not take_field(reader):
            return status_prefix(ctx.status, "field %ld", column)
        if reader.selected.count == 0 or reader.selected.values.ints[kept] == column:
            if kept < ctx.output_count and not store_field(reader, &ctx.outputs[kept], record, ctx.inputs[1 + kept]):
                return status_prefix(ctx.status, "field %ld", column)
            kept += 1
        column += 1
        has_more = reader.rest.size > 0
        reader.rest = text_from(reader.rest, has_more)
    return kept == ctx.output_count or status_fail(ctx.status, TF_INVALID_ARGUMENT, "expected %d fields, but found %ld",
                                                   ctx.output_count, kept)


cdef bint csv_compute(OpContext* ctx) noexcept nogil:
    cdef CsvReader reader = CsvReader(
        ctx=ctx, delimiter=attr_string(ctx, "field_delim").data[0], has_quotes=attr_int(ctx, "use_quote_delim") != 0,
        missing_value=attr_string(ctx, "na_value"), selected=attr_named(ctx, "select_cols"), rest=slice_of(""),
        field=wire_writer(), scratch=wire_writer())
    cdef int64_t record = 0
    while record < ctx.inputs[0].size and read_record(&reader, record):
        record += 1
    wire_writer_free(&reader.field)
    wire_writer_free(&reader.scratch)
    return record == ctx.inputs[0].size or status_prefix(ctx.status, "record %ld", record)


cdef public void define_csv_ops() noexcept nogil:
    define_op("DecodeCSV", csv_shape, csv_compute, ALL_TYPES, 0)

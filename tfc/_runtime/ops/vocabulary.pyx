from libc.stdint cimport int64_t
from libc.string cimport memchr

from tfc._runtime.core.base cimport (
    Arena, Slice, WireWriter, arena_empty, arena_free, memory_free, slice_make, slice_of, slice_width, wire_writer,
    wire_writer_free,
)
from tfc._runtime.core.dtype cimport INDEX_TYPES, dtype_in, dtype_name, dtype_size
from tfc._runtime.core.file cimport file_read_whole, path_join
from tfc._runtime.core.public_types cimport (
    TF_DOUBLE, TF_FLOAT, TF_INT32, TF_INT64, TF_INVALID_ARGUMENT, TF_OUT_OF_RANGE, TF_STRING, TF_DataType, TF_TString,
)
from tfc._runtime.core.shape cimport shape_of_vector
from tfc._runtime.core.status cimport Status, allocated, either, status_fail, status_prefix
from tfc._runtime.core.tensor cimport (
    Tensor, string_assign, tensor_allocate_data, tensor_element, tensor_int, tensor_set_int,
)
from tfc._runtime.ops.bindings.text cimport text_to_integer, text_to_real


cdef bint take_until(Slice* rest, char separator, Slice* piece) noexcept nogil:
    """Whether the separator was there."""
    cdef const char* end = <const char*>memchr(rest.data, separator, rest.size)
    cdef size_t taken = rest.size if end == NULL else end - rest.data + 1
    piece[0] = slice_make(rest.data, taken - (end != NULL))
    rest[0] = slice_make(rest.data + taken, rest.size - taken)
    return end != NULL


cdef bint take_line(Slice* rest, Slice* line) noexcept nogil:
    cdef bint is_ended = take_until(rest, c"\n", line)
    if line.size > 0 and line.data[line.size - 1] == c"\r":
        line.size -= 1
    return is_ended or line.size > 0


cdef bint check_column(int64_t column, TF_DataType dtype, Status* status) noexcept nogil:
    cdef int64_t types = INDEX_TYPES | 1 << TF_STRING | (1 << TF_FLOAT | 1 << TF_DOUBLE if column >= 0 else 0)
    return dtype_in(dtype, 1 << TF_INT64 if column == COLUMN_LINE_NUMBER else types) or status_fail(
        status, TF_INVALID_ARGUMENT, "%s cannot be read as %s",
        either(column >= 0, "a column", either(column == COLUMN_LINE_NUMBER, "the line number", "a whole line")),
        dtype_name(dtype))


cdef bint parse_number(Slice field, TF_DataType dtype, void* number, Status* status) noexcept nogil:
    cdef WireWriter scratch = wire_writer()
    cdef bint is_valid = (text_to_integer(field, True, dtype_size(dtype), number) if dtype_in(dtype, INDEX_TYPES)
                          else text_to_real(field, dtype_size(dtype), number, &scratch))
    cdef bint had_memory = allocated(not scratch.out_of_memory, status)
    wire_writer_free(&scratch)
    return had_memory and (is_valid or status_fail(status, TF_INVALID_ARGUMENT, "'%.*s' is not a valid %s",
                                                   slice_width(field), field.data, dtype_name(dtype)))


cdef bint store_field(const VocabularyFormat* format, Slice line, int64_t column, Tensor* target, int64_t row,
                      Status* status) noexcept nogil:
    cdef Slice field = line
    cdef int64_t _
    if column == COLUMN_LINE_NUMBER:
        tensor_set_int(target, row, row + format.offset)
        return True
    for _ in range(column):
        if not take_until(&line, format.delimiter.data[0], &field):
            return status_fail(status, TF_INVALID_ARGUMENT, "column %ld is missing", column)
    if column >= 0:
        take_until(&line, format.delimiter.data[0], &field)
    if target.dtype == TF_STRING:
        return string_assign(<TF_TString*>target.data + row, field, status)
    if not parse_number(field, target.dtype, tensor_element(target, row), status):
        return False
    if target.dtype == TF_INT32:
        tensor_set_int(target, row, tensor_int(target, row) + format.offset)
    return True


cdef bint parse(Slice text, const VocabularyFormat* format, Tensor* keys, Tensor* values,
                Status* status) noexcept nogil:
    cdef Slice line, rest = text
    cdef int64_t row, count = 0
    while count != format.line_count and take_line(&rest, &line):
        count += 1
    if count < format.line_count:
        return status_fail(status, TF_INVALID_ARGUMENT, "vocab_size is %ld, but there are only %ld lines",
                           format.line_count, count)
    if count == 0:
        return status_fail(status, TF_OUT_OF_RANGE, "there is no line to read")
    keys.shape = values.shape = shape_of_vector(count)
    if not (tensor_allocate_data(keys, status) and tensor_allocate_data(values, status)):
        return False
    for row in range(count):
        take_line(&text, &line)
        if line.size == 0:
            return status_fail(status, TF_INVALID_ARGUMENT, "line %ld is empty", row + 1)
        if not (store_field(format, line, format.key_column, keys, row, status)
                and store_field(format, line, format.value_column, values, row, status)):
            return status_prefix(status, "line %ld", row + 1)
    return True


cdef bint vocabulary_read(Slice path, const VocabularyFormat* format, Tensor* keys, Tensor* values,
                          Status* status) noexcept nogil:
    cdef Arena arena = arena_empty()
    cdef Slice text = slice_make(NULL, 0)
    cdef const char* name
    if path.size == 0:
        return status_fail(status, TF_INVALID_ARGUMENT, "the file name is empty")
    if format.delimiter.size != 1:
        return status_fail(status, TF_INVALID_ARGUMENT, "the delimiter must be one byte")
    try:
        name = path_join(path, "", slice_of(""), &arena, status)
        return (name != NULL and check_column(format.key_column, keys.dtype, status)
                and check_column(format.value_column, values.dtype, status) and file_read_whole(name, &text, status)
                and (parse(text, format, keys, values, status) or status_prefix(status, "%s", name)))
    finally:
        memory_free(<void*>text.data)
        arena_free(&arena)
